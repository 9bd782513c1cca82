"""A draft's score, which says what rows it comes from."""

from dataclasses import dataclass
from typing import Literal
from weakref import WeakKeyDictionary

from hornbeam.evaluation.scores import Evaluation, own_fold, summarise
from hornbeam.table.dataset import Dataset
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted

MANY_EDITS = 10
OPTIMISTIC = "A held-out score that has guided many edits is optimistic."
SHAPED = "These rows shaped the tree, so expect it to do worse on new ones."


@dataclass(frozen=True, kw_only=True)
class Score(Evaluation):
    """The figures of an `Evaluation` with one fold."""

    on: Literal["test", "training"]
    caveat: str  # why new rows may give less; empty if there is no reason yet

    def __str__(self) -> str:
        area = "" if self.auc is None else f"AUC {self.auc:.3f}. "
        rows = counted(self.rows, f"{self.on} row")
        return f"On {rows}: {area}{super().__str__()} {self.caveat}".strip()


class Scorer:
    """Scores trees on the same rows, each tree only once."""

    def __init__(self, data: Dataset, is_test: bool) -> None:
        self.data, self.is_test = data, is_test
        self._known: WeakKeyDictionary[TreeData, Evaluation] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[object, ...]:
        return Scorer, (self.data, self.is_test)

    def score(self, tree: TreeData, n_edits: int) -> Score:
        if (result := self._known.get(tree)) is None:
            result = self._known[tree] = summarise([own_fold(tree, self.data)])
        if not self.is_test:
            return Score(**vars(result), on="training", caveat=SHAPED)
        return Score(**vars(result), on="test", caveat=OPTIMISTIC * (n_edits >= MANY_EDITS))
