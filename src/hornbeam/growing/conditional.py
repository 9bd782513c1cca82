"""Conditional inference (Hothorn, Hornik and Zeileis, 2006): first the column, and then its cut.

CART tries every cut of every column, so a column with many values wins by luck, and the tree has
to be pruned. Here each column is tested once, the least p-value wins, and growth stops where that
is not significant. `independence.py` has the tests.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hornbeam import progress
from hornbeam.arrays import Flags, Floats, Ints, offsets, ratio
from hornbeam.growing.engine.assembly import builder_of, outcome_at
from hornbeam.growing.engine.splits import Outline, Splits
from hornbeam.growing.independence import Groups, Tester
from hornbeam.kernels.records import ROWS, SLOTS, SPLIT, WEIGHT
from hornbeam.outcomes.registry import outcome_of
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.tree.data import TreeData

COLUMNS_TRIED = 2  # if the best has no cut that is allowed, the second has a turn
LEAST_SHARE = 0.01  # of a node's rows, in each branch
FEW_LEVELS = 14  # up to this many, every subset of a column's levels can be tried
TIE = 1e-10  # relative


class Cut(NamedTuple):
    """A column's values at a node, in two sides."""

    column: int
    groups: Groups
    is_left: Flags  # for each group

    @property
    def gap_branch(self) -> int | None:
        return int(not self.is_left[-1]) if math.isnan(self.groups.values[-1]) else None

    def side(self, branch: int) -> Floats:
        """The values that take a branch."""
        values = self.groups.values
        return values.compress((self.is_left != branch) & (values == values))


def grow(data: Dataset, settings: Settings, threads: int = 1) -> TreeData:
    """A level at a time. Each node is a range of `order`, in which its rows are then parted."""
    profile, order = data.profile(), np.arange(len(data), dtype=np.uint32)
    tester = Tester(data, outcome_of(settings.criterion), profile, threads)
    nodes, depth, splits, significance = np.array([[0, len(data)]]), 0, [], []
    with progress.task("Growing", 0):
        while len(nodes) and depth != settings.max_depth:
            sizes = _sizes(data, order, nodes)
            is_large = sizes >= max(settings.min_samples_split, 2 * settings.min_samples_leaf)
            nodes, sizes, children = nodes[is_large], sizes[is_large], []
            tests = tester.tests(order, nodes)
            is_significant = tests.log_adjusted < math.log(settings.alpha)
            for at, columns in enumerate(tests.in_order(COLUMNS_TRIED)):
                (start, end), least = nodes[at].tolist(), least_rows(sizes[at], settings)
                rows, tried = order[start:end], columns[is_significant[at, columns]].tolist()
                if cut := next(
                    filter(None, (best_cut(tester, rows, x, least) for x in tried)), None
                ):
                    goes_left = cut.is_left[cut.groups.of_row]
                    rows[:] = np.concatenate([rows.compress(goes_left), rows.compress(~goes_left)])
                    middle = start + int(np.count_nonzero(goes_left))
                    splits.append(_as_split(cut, tester, start, middle, end, depth))
                    place = at, cut.column
                    significance.append((tests.statistic[place], tests.log_adjusted[place]))
                    children += [(start, middle), (middle, end)]
            nodes, depth = np.array(children), depth + 1

    outline = Outline(Splits.joined(splits), 0, len(data))
    tree, at_nodes = (
        builder_of(outline, data, settings, data.is_float32),
        np.zeros((len(outline), 2)),
    )
    at_nodes[outline.split_nodes] = np.reshape(significance, (-1, 2))
    tree.outcome = replace(outcome_at(outline, data, settings, order), significance=at_nodes)
    return tree.freeze(profile)


def least_rows(n_rows: int, settings: Settings) -> int:
    return max(settings.min_samples_leaf, math.ceil(round(LEAST_SHARE * int(n_rows), 9)))


def best_cut(tester: Tester, rows: Ints, column: int, least: int) -> Cut | None:
    """The two sides of greatest statistic that have `least` rows with a value each, if any.

    Gaps then join the side on which they give the greater statistic.
    """
    groups = tester.groups(rows, column)
    known = groups.sums[:-1] if (has_gaps := math.isnan(groups.values[-1])) else groups.sums
    if tester.table.n_levels[column]:
        is_left = _best_subset(known, least)
    else:
        running = known.cumsum(axis=0)
        at = _first_best(_strength(running[:-1], running[-1], least))
        is_left = None if at is None else np.arange(len(known)) <= at
    if is_left is not None and has_gaps:
        lefts = known[is_left].sum(axis=0) + np.outer([0, 1], groups.sums[-1])
        is_left = np.append(is_left, _first_best(_strength(lefts, groups.sums.sum(axis=0), 0)) == 1)
    return None if is_left is None else Cut(column, groups, is_left)


def _strength(lefts: Floats, total: Floats, least: int) -> Floats:
    """The statistic of each two-way split, but for a factor; -1 if a side has too few rows."""
    share, totals = lefts[:, WEIGHT] / total[WEIGHT], total[SLOTS:]
    squares = np.square(lefts[:, SLOTS:] - share[:, None] * totals)
    excess = squares @ ratio(np.ones_like(totals), totals) if len(totals) > 1 else squares[:, 0]
    is_allowed = np.minimum(lefts[:, ROWS], total[ROWS] - lefts[:, ROWS]) >= least
    return np.where(is_allowed, ratio(excess, share * (1 - share)), -1.0)


def _first_best(strengths: Floats) -> int | None:
    best = strengths.max(initial=-1)
    return None if best < 0 else int((strengths >= best * (1 - TIE)).argmax())


def _best_subset(sums: Floats, least: int) -> Flags | None:
    """Which levels go left, with the first. As in CART, one order of them is often enough."""
    n_levels, total, orders = len(sums), sums.sum(axis=0), list(_orders(sums))
    lefts = np.concatenate([sums[order[:-1]].cumsum(axis=0) for order in orders])
    at = _first_best(_strength(lefts, total, 0))
    if at is None or len(orders) > 1 or not least <= lefts[at, ROWS] <= total[ROWS] - least:
        if n_levels <= FEW_LEVELS:
            subsets = np.arange(2, 2**n_levels, 2)[:, None] >> np.arange(n_levels) & 1 == 0
            at = _first_best(_strength(subsets @ sums, total, least))
            return None if at is None else subsets[at]
        if (at := _first_best(_strength(lefts, total, least))) is None:
            return None
    which, last = divmod(at, n_levels - 1)
    is_low = orders[which].argsort() <= last
    return np.asarray(is_low == is_low[0])


def _orders(sums: Floats) -> Iterator[Ints]:
    """Of the levels: by their mean, or by the rate of each class that is here."""
    slots = sums[:, SLOTS:]
    if slots.shape[1] > 1:
        slots = slots[:, slots.any(axis=0)]
        slots = slots[:, :1] if slots.shape[1] == 2 else slots
    for rates in slots.T / sums[:, WEIGHT]:  # rounding error must not put equal ones in order
        yield (rates / (np.abs(rates).max() or 1)).round(10).argsort(kind="stable")


def _sizes(data: Dataset, order: Ints, ranges: Ints) -> Ints:
    ends = ranges if data.frequency is None else offsets(data.frequency[order].astype(int))[ranges]
    return ends[:, 1] - ends[:, 0]


def _as_split(cut: Cut, tester: Tester, *place: int) -> Splits:
    """In the form in which CART's engine lists its splits."""
    split, levels, gaps = np.zeros(1, SPLIT), np.empty(0, np.int64), cut.gap_branch
    own = split[0]
    own["start"], own["middle"], own["end"], own["depth"] = place
    own["column"], own["saw_gaps"], own["gaps_left"] = cut.column, gaps is not None, gaps == 0
    if tester.table.n_levels[cut.column]:
        own["n_levels"] = known = len(cut.is_left) - (gaps is not None)
        levels = 2 * cut.groups.values[:known].astype(np.int64) + ~cut.is_left[:known]
    else:
        own["low"], own["high"] = cut.side(0)[-1], cut.side(1)[0]
    return Splits(split, levels)
