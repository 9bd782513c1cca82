"""A draft's score, which says what rows it comes from."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hornbeam.evaluation.scores import Evaluation, Fold, summarise, try_on
from hornbeam.table.dataset import Dataset
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted

MANY_EDITS = 10
OPTIMISTIC = "A held-out score that has guided many edits is optimistic."


@dataclass(frozen=True, kw_only=True)
class Score(Evaluation):
    """The figures of an `Evaluation` with one fold."""

    on: Literal["test", "training"]
    caveat: str  # why new rows may give less; empty if there is no reason yet

    def __str__(self) -> str:
        area = "" if self.auc is None else f"AUC {self.auc:.3f}. "
        rows = counted(self.rows, f"{self.on} row")
        return f"On {rows}: {area}{super().__str__()} {self.caveat}".strip()


def fold_of(tree: TreeData, data: Dataset) -> Fold:
    return try_on(tree, None, data, np.arange(len(data)))


def score_of(tree: TreeData, data: Dataset, is_test: bool, n_edits: int = 0) -> Score:
    figures = vars(summarise([fold_of(tree, data)]))
    if not is_test:
        return Score(**figures, on="training", caveat="These rows shaped the tree, so expect less.")
    return Score(**figures, on="test", caveat=OPTIMISTIC * (n_edits >= MANY_EDITS))
