"""What some rows, or else those of training, add up to at each node of a finished tree."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.arrays import Floats
from hornbeam.errors import HornbeamError, UnknownCategoryWarning, nearest, quoted
from hornbeam.evaluation.gains import has_gains
from hornbeam.outcomes.base import Outcome
from hornbeam.outcomes.moments import Moments
from hornbeam.settings import Settings
from hornbeam.table.dataset import NO_EXTRAS, Dataset, Extras, completed, weighed
from hornbeam.table.encoding import UnknownLevel
from hornbeam.table.frames import remark_on_row_labels
from hornbeam.table.targets import encode_labels
from hornbeam.tree.builder import count_rows
from hornbeam.tree.data import TreeData
from hornbeam.tree.distributions import arrivals, distributions
from hornbeam.wording import counted

OVERLAP = (
    "These rows fill the leaves much as the training rows did, so the two tables may share rows; "
    "if they do, the figures are too good."
)


@dataclass(frozen=True)
class NodeCounts:
    """`seen` has the rows' statistics. Without labels, only its rows and weights mean anything."""

    tree: TreeData
    seen: Outcome
    data: Dataset | None = None  # None for what the tree keeps of training
    has_labels: bool = True

    @classmethod
    def of(
        cls,
        tree: TreeData,
        X: Any = None,
        y: Any = None,
        weights: Any = None,
        extras: Extras = NO_EXTRAS,
    ) -> "NodeCounts":
        """From a user's arguments."""
        if X is None:
            if any(each is not None for each in (y, weights, *extras)):
                raise HornbeamError("Labels or weights are given without the table X.")
            return cls(tree, tree.outcome)
        if not len(values := tree.encode(X)):
            raise HornbeamError("The table has no rows.")
        remark_on_row_labels(X, y, weights, *extras)
        if y is None:
            blank = completed(np.zeros((len(values), 1)), tree.targets[0], extras)
            data = Dataset(tree.schema, tree.targets, values, np.nan_to_num(blank))
            return replace(
                cls.of_rows(tree, weighed(data, weights, extras.frequency)), has_labels=False
            )
        data = tree.labelled(values, y, weights, extras)
        if (strangers := data.strata < 0).any():
            message = _of_strangers(encode_labels(y, len(data), tree.targets[0])[1])
            if strangers.all():
                raise HornbeamError(message)
            message += " They count, as a class of their own."
            warnings.warn(message, UnknownCategoryWarning, stacklevel=3)
        return cls.of_rows(tree, data)

    @classmethod
    def of_rows(cls, tree: TreeData, data: Dataset) -> "NodeCounts":
        rows = data = data.present()
        if (strangers := data.strata < 0).any():
            target = structs.replace(tree.targets[0], classes=(*tree.classes, ""))
            y = np.where(strangers[:, None], len(tree.classes), data.y)
            rows = replace(data, targets=(target,), y=y)
        usual: Any = next(iter(tree.outcome.criteria))
        plain = Settings(criterion=usual, weighted=data.is_weighted)
        seen = count_rows(tree.router, rows, plain)
        return cls(tree, replace(seen, **distributions(tree, arrivals(tree, rows))), data)

    def leaves(self, focus: int) -> Moments:
        return self.seen.moments(focus).take(self.tree.leaves)

    def has_gains(self, focus: int) -> bool:
        return self.has_labels and self.seen.has_gains and has_gains(self.leaves(focus))

    @property
    def n_rows(self) -> int:
        return round(float(self.seen.rows[0]))

    @property
    def is_weighted(self) -> bool:
        return self.seen.settings.weighted

    @property
    def is_training(self) -> bool:
        """Whether these are the rows that the tree was fitted to, given again or not."""
        ours, theirs = self.seen.stratum_rows, self.tree.outcome.stratum_rows
        if self.has_labels and not np.allclose(self.seen.events, self.tree.events):
            return False  # tables of rates often have the very same cells, year after year
        if not self.has_labels:
            ours, theirs = self.seen.rows, self.tree.rows
        return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-9)

    @property
    def may_overlap_training(self) -> bool:
        ours, theirs = self.seen.stratum_rows, self.tree.outcome.stratum_rows
        if not self.has_labels or self.tree.n_leaves == 1:
            return False
        extra = np.hstack(
            [ours[:, : theirs.shape[1]] - theirs, self.seen.events - self.tree.events]
        )
        return may_overlap_training(self.tree, extra[self.tree.leaves].round(5))

    @property
    def extent(self) -> str:
        """`9,857 training rows, by weight`."""
        rows = counted(self.n_rows, "training row" if self.is_training else "row")
        return rows + ", by weight" * self.is_weighted


def may_overlap_training(tree: TreeData, extra: Floats) -> bool:
    """Whether a table looks like training's with rows added or taken away.

    `extra` is how many more rows it has, for each leaf and class.
    """
    ratio = 1 + extra.sum() / tree.rows[0]
    return bool((ratio < 2.1 and (extra >= 0).all()) or (ratio > 0.6 and (extra <= 0).all()))


def _of_strangers(unknown: list[UnknownLevel]) -> str:
    first, rows = unknown[0], counted(sum(level.rows for level in unknown), "row")
    match = nearest(first.value, first.column.levels)
    hint = "" if match is None else f" (did you mean {quoted(match)}?)"
    return (
        f"The tree has no class like {quoted(first.value)}{hint}, and labels of that kind fill "
        f"{rows} of {quoted(first.column.name)}."
    )
