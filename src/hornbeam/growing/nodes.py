"""The rows at one node, and the splits that can be tried on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hornbeam.arrays import Array, Flags, Floats, Ints
from hornbeam.growing.thresholds import thresholds_between
from hornbeam.outcomes.criteria import GAIN_TIE, Criterion, Tally
from hornbeam.outcomes.registry import outcome_of
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.table.schema import Column
from hornbeam.tree.conditions import Condition, branch_of, ranked_conditions
from hornbeam.wording import counted, percent


class ColumnTest(NamedTuple):
    """The test that a column and the target are independent. The p-values are logarithms."""

    statistic: float
    freedom: int
    log_p: float
    log_adjusted: float
    n_tested: int  # the columns that the adjustment allows for


@dataclass(frozen=True, eq=False)
class Split:
    """One way to split a node. A learner takes the greatest `merit` that has no `objection`."""

    conditions: tuple[Condition, ...]  # one for each branch
    tally: Tally
    gain: float
    merit: float
    objection: str = ""
    penalty: float = 0.0  # for the size of the search: C4.5's cuts, or CART's levels
    # C4.5 scores a test on the rows that have a value.
    known_impurity: float | None = None
    split_information: float | None = None
    test: ColumnTest | None = None  # a conditional tree's columns compete by their p-values

    @property
    def column(self) -> int:
        return self.conditions[0].column

    @property
    def threshold(self) -> float | None:
        high = self.conditions[0].high
        return high if math.isfinite(high) else None


@dataclass(frozen=True, eq=False)
class Node:
    """Some rows of a training table. `shares` says how much of each is here, if not all of it."""

    data: Dataset
    settings: Settings
    rows: Ints
    shares: Floats | None = None
    is_float32: bool | None = None  # as in `thresholds_between`

    @cached_property
    def criterion(self) -> Criterion:
        shares, data = np.ones(len(self.rows)) if self.shares is None else self.shares, self.data
        outcome, y = outcome_of(self.settings.criterion), data.y[self.rows]
        given = shares if data.weights is None else data.weights[self.rows] * shares
        weight = outcome.growth_weights(y, given, self.settings)
        assert weight is not None
        if data.frequency is not None:
            shares = shares * data.frequency[self.rows]
        kind, n_classes = outcome.criteria[self.settings.criterion], len(data.targets[0].classes)
        return kind(outcome.growth_targets(y)[:, 0], shares, weight, n_classes)

    @cached_property
    def n_rows(self) -> int:
        """How many rows these stand for, if all of each is here."""
        frequency = self.data.frequency
        return len(self.rows) if frequency is None else int(frequency[self.rows].sum())

    @cached_property
    def is_pure(self) -> bool:
        return bool((self.criterion.y == self.criterion.y[:1]).all())

    @cached_property
    def least_weight(self) -> float:
        """That a branch must have."""
        if not self.settings.min_weight_fraction_leaf:
            return 0.0
        root = Node(self.data, self.settings, np.arange(len(self.data))).criterion
        least = self.settings.least_weight(float(root.weight.sum()))
        return least - GAIN_TIE * self.criterion.total

    def part(self, chosen: Flags) -> "Node":
        return replace(self, rows=self.rows[chosen])

    def column(self, at: int) -> Column:
        return self.data.schema.columns[at]

    def cells(self, column: int) -> Floats:
        return np.asarray(self.data.values[self.rows, column], np.float64)

    def levels(self, column: int) -> tuple[Ints, Ints]:
        """The codes that are here, with -1 last for gaps; and each row's place among them."""
        n_levels = len(self.column(column).levels)
        slots = np.fmin(self.cells(column), n_levels).astype(np.intp)
        is_here = np.bincount(slots, minlength=n_levels + 1) > 0
        return np.append(np.arange(n_levels), -1)[is_here], (is_here.cumsum() - 1)[slots]

    def has_sets(self, column: int) -> bool:
        """Whether CART parts a column's values into sets, rather than cutting their order."""
        return self.column(column).is_category and not self.column(column).ordered

    def thresholds(self, column: int, low: Floats, high: Floats) -> list[float]:
        style = self.settings.thresholds
        found = thresholds_between(self.column(column), low, high, style, self.is_float32)
        return list(found.tolist())

    def cut(self, column: int, threshold: float, gap_branch: int | None) -> tuple[Condition, ...]:
        return ranked_conditions(self.data.schema, column, threshold, gap_branch)

    def sides(self, conditions: Sequence[Condition]) -> Ints:
        return branch_of(conditions, self.cells(conditions[0].column), self.settings.strict)

    def tally(self, conditions: Sequence[Condition]) -> Tally:
        """Of the branches, without the rows that none of them takes whole."""
        return self.criterion.of_branches(self.sides(conditions), len(conditions) + 1)[:-1]

    def score_split(self, conditions: Sequence[Condition]) -> Split:
        """Any split, scored as CART scores it."""
        tally = self.tally(conditions)
        return self.scored(conditions, tally, str(self.objections(conditions[0].column, tally)))

    def scored(self, conditions: Sequence[Condition], tally: Tally, objection: str = "") -> Split:
        gain = self.criterion.gain(tally)
        return Split(tuple(conditions), tally, gain, gain, objection)

    def objections(self, column: int, tally: Tally) -> Array:
        """For each split, in words, the first of CART's limits that it breaks."""
        settings, under = self.settings, "leaves a branch with under"
        breaches = {
            f"{under} {counted(settings.min_samples_leaf, 'row')}": (
                tally.rows.min(axis=-1) < settings.min_samples_leaf
            ),
            f"{under} {percent(settings.min_weight_fraction_leaf)} of all weight": (
                tally.weight.min(axis=-1) < self.least_weight
            ),
            "leaves a branch whose values are all zero": self.criterion.is_unpredictable(tally),
        }
        if settings.monotonic_cst and settings.criterion != "absolute_error":
            rise = np.diff(tally.mean, axis=-1)[..., 0] * settings.monotonic_cst[column]
            noise = GAIN_TIE * np.abs(tally.mean).sum(axis=-1)
            breaches["goes against the monotonic constraint"] = rise < -noise
        first = np.argmax([*breaches.values(), np.ones(tally.rows.shape[:-1], bool)], axis=0)
        return np.asarray(np.array([*breaches, ""], object)[first], object)

    def same_split(self, one: Split, other: Split) -> bool:
        """Whether two splits ask of the same column and part the rows alike."""
        sizes = [np.sort(each.tally.rows[each.tally.rows > 0]) for each in (one, other)]
        if one.column != other.column or sizes[0].shape != sizes[1].shape:
            return False
        if np.abs(sizes[0] - sizes[1]).max(initial=0) > 1e-9:
            return False
        ours, theirs = self.sides(one.conditions), self.sides(other.conditions)
        pairing = np.zeros(len(one.conditions) + 1, np.intp)
        pairing[ours] = theirs
        return bool((pairing[ours] == theirs).all())


def top_indices(merits: Floats, most: int | None, margin: float) -> Ints:
    """The places, in order, of the `most` greatest merits and of any that tie with those."""
    if most is None or len(merits) <= most:
        return np.arange(len(merits))
    order = np.argsort(-merits, kind="stable")
    tied = np.flatnonzero(merits >= merits[order[0]] - margin)
    return np.union1d(order[:most], tied[: most + 1])
