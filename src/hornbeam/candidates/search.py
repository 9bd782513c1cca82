"""What a learner provides so that its choice at any node can be explained."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hornbeam.candidates.replay import Replay
from hornbeam.growing.nodes import Node, Split
from hornbeam.tree.conditions import Condition
from hornbeam.wording import counted


@dataclass(frozen=True)
class Contenders:
    """The splits at a node, in the order in which they win ties. `size` counts any left out."""

    splits: list[Split]
    size: int
    average_gain: float | None = None  # which C4.5's tests must reach


class Search(ABC):
    """A learner's search for splits, made again on a replay of its training rows."""

    every_cut_competes: ClassVar[bool] = True  # and not just each column's best

    def __init__(self, replay: Replay) -> None:
        self.replay, self.tree, self.settings = replay, replay.tree, replay.tree.settings

    @abstractmethod
    def contenders(self, node: Node, every: bool, most: int | None) -> Contenders:
        """Each column's best split, or `every` split; of a column's many, the `most` best."""

    @abstractmethod
    def score(self, node: Node, conditions: Sequence[Condition]) -> Split:
        """A split that the tree has, whether or not it is among the contenders."""

    def other_grounds(self) -> str:
        """How the tree's splits were chosen, if not by their merit on the training rows."""
        return ""

    def why_not_best(self) -> str | None:
        """Why the tree may lack the best split, if the learner has a reason of its own."""
        return None

    def why_too_small(self, node: int) -> str | None:
        settings, rows = self.settings, counted(self.tree.rows[node], "row")
        if self.tree.rows[node] < settings.min_samples_split:
            return f"it has {rows}, and min_samples_split is {settings.min_samples_split:,}."
        if self.tree.rows[node] < 2 * settings.min_samples_leaf:
            return f"its {rows} cannot give two leaves {settings.min_samples_leaf:,} each."
        return None

    def margin(self, node: Node) -> float:
        """Merits this close are tied."""
        return node.criterion.margin

    def why_no_split(self, splits: Sequence[Split], best: Split | None) -> str | None:
        """Why a leaf's search came to nothing, if the learner has a reason of its own.

        `splits` are in order of merit, and `best` is the first that was allowed.
        """
        return None

    def why_pruned(self) -> str:
        settings = self.settings
        if settings.prune == "holdout":
            return "Its subtree did not do enough on the rows held out."
        if settings.prune is not None:
            by_rule = " and the one-standard-error rule" if settings.prune == "1se" else ""
            return f"Its subtree did not earn its leaves, judged by cross-validation{by_rule}."
        if settings.ccp_alpha:
            return f"Its subtree did not earn its leaves at ccp_alpha={settings.ccp_alpha:g}."
        return "Its subtree was removed when the tree was cut back."


def count_cuts(node: Node, column: int) -> int:
    """How many cuts `cart.cuts` tries."""
    values = np.unique(node.cells(column))
    return 2 * len(values) - 3 if len(values) > 1 and np.isnan(values[-1]) else len(values) - 1
