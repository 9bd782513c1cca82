"""Conditional inference (Hothorn, Hornik and Zeileis, 2006): first the column, and then its cut.

CART tries every cut of every column, so a column with many values wins by luck, and the tree has
to be pruned. Here each column is tested once, the least p-value wins, and growth stops where that
is not significant. `independence.py` has the tests.
"""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hornbeam import progress
from hornbeam.arrays import Flags, Floats, Ints, ratio
from hornbeam.growing.independence import Tester
from hornbeam.growing.nodes import ColumnTest, Node
from hornbeam.kernels.association import Responses
from hornbeam.outcomes.registry import outcome_of
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.tree.builder import Builder
from hornbeam.tree.conditions import Condition, level_conditions
from hornbeam.tree.data import TreeData

COLUMNS_TRIED = 2  # if the best has no cut that is allowed, the second has a turn
LEAST_SHARE = 0.01  # of a node's rows, in each branch
FEW_LEVELS = 14  # up to this many, every subset of a column's levels can be tried
TIE = 1e-10  # relative
ROWS, WEIGHT, SLOTS = 0, 1, 2  # places in a line of sums


def grow(data: Dataset, settings: Settings) -> TreeData:
    tree, profile = Builder(data, settings), data.profile()
    tester = Tester(data, outcome_of(settings.criterion), profile)
    root = Node(data, settings, np.arange(len(data)), is_float32=data.is_float32)
    waiting, significance = deque([(root, 0)]), list[tuple[float, float]]()
    with progress.task("Growing", len(data)) as advance:
        while waiting:  # breadth first, which is the order of the nodes' numbers
            node, depth = waiting.popleft()
            if depth == settings.max_depth or not (found := choose(node, tester)):
                significance.append((0.0, 0.0))
                advance(len(node.rows))
                continue
            test, conditions = found
            tree.split(len(significance), conditions)
            significance.append((test.statistic, test.log_adjusted))
            sides = node.sides(conditions)
            waiting += [(node.part(sides == side), depth + 1) for side in (0, 1)]
    tree.recount(data)
    return replace(tree.freeze(profile), significance=np.array(significance))


def choose(node: Node, tester: Tester) -> tuple[ColumnTest, tuple[Condition, ...]] | None:
    """The most significant column's test and its best cut; None if the node is a leaf."""
    settings = node.settings
    if node.n_rows < max(settings.min_samples_split, 2 * settings.min_samples_leaf):
        return None
    tests = tester.tests(responses := tester.responses(node.rows))
    for at in tests.in_order()[:COLUMNS_TRIED].tolist():
        if not is_significant(test := tests[at], settings):
            return None
        if conditions := best_cut(node, int(tests.columns[at]), responses, least_rows(node)):
            return test, conditions
    return None


def is_significant(test: ColumnTest, settings: Settings) -> bool:
    return test.log_adjusted < math.log(settings.alpha)


def least_rows(node: Node) -> int:
    return max(node.settings.min_samples_leaf, math.ceil(round(LEAST_SHARE * node.n_rows, 9)))


def best_cut(node: Node, column: int, responses: Responses, least: int) -> tuple[Condition, ...]:
    """The two branches of greatest statistic that have `least` rows with a value each, if any.

    Gaps then join the side on which they give the greater statistic.
    """
    values, group = np.unique(node.cells(column), return_inverse=True)
    sums = _sums(node, responses, group, len(values))
    known = sums[:-1] if (has_gaps := math.isnan(values[-1])) else sums
    total, are_classes = known.sum(axis=0), responses.n_classes > 0
    if node.has_sets(column):
        is_left = _best_subset(known, are_classes, least)
    else:
        at = _first_best(_strength(known.cumsum(axis=0)[:-1], total, are_classes, least))
        is_left = None if at is None else np.arange(len(known)) <= at
    if is_left is None:
        return ()
    gap_branch = None
    if has_gaps:
        lefts = known[is_left].sum(axis=0) + np.outer([0, 1], sums[-1])
        gap_branch = int(not _first_best(_strength(lefts, total + sums[-1], are_classes, 0)))
    if node.has_sets(column):
        codes = values[: len(known)].astype(int)
        sides = (codes[side].tolist() for side in (is_left, ~is_left))
        return level_conditions(
            column, [x + [-1] * (at == gap_branch) for at, x in enumerate(sides)]
        )
    above = np.count_nonzero(is_left)
    [threshold] = node.thresholds(column, values[above - 1 : above], values[above : above + 1])
    return node.cut(column, threshold, gap_branch)


def _sums(node: Node, responses: Responses, group: Ints, n_groups: int) -> Floats:
    """For each group: its rows, its weight, and its amount in each slot."""
    copies, n_slots = node.data.frequency, responses.n_classes or 1
    sums = np.empty((n_groups, SLOTS + n_slots))
    sums[:, ROWS] = np.bincount(group, None if copies is None else copies[node.rows])
    sums[:, WEIGHT] = np.bincount(group, responses.weight)
    slots = np.bincount(group * n_slots + responses.slot, responses.amount, n_groups * n_slots)
    sums[:, SLOTS:] = slots.reshape(n_groups, n_slots)
    return sums


def _strength(lefts: Floats, total: Floats, are_classes: bool, least: int) -> Floats:
    """The statistic of each two-way split, but for a factor; -1 if a side has too few rows."""
    share = lefts[:, WEIGHT] / total[WEIGHT]
    squares = np.square(lefts[:, SLOTS:] - share[:, None] * total[SLOTS:])
    excess = (
        squares @ ratio(np.ones(squares.shape[1]), total[SLOTS:]) if are_classes else squares[:, 0]
    )
    is_allowed = np.minimum(lefts[:, ROWS], total[ROWS] - lefts[:, ROWS]) >= least
    return np.where(is_allowed, ratio(excess, share * (1 - share)), -1.0)


def _first_best(strengths: Floats) -> int | None:
    best = strengths.max(initial=-1)
    return None if best < 0 else int((strengths >= best * (1 - TIE)).argmax())


def _best_subset(sums: Floats, are_classes: bool, least: int) -> Flags | None:
    """Which levels go left, with the first. As in CART, one order of them is often enough."""
    n_levels, total = len(sums), sums.sum(axis=0)
    orders = list(_orders(sums, are_classes))
    lefts = np.vstack([sums[order].cumsum(axis=0)[:-1] for order in orders])
    at = _first_best(_strength(lefts, total, are_classes, least))
    is_exact = len(orders) == 1 and at == _first_best(_strength(lefts, total, are_classes, 0))
    if not is_exact and n_levels <= FEW_LEVELS:
        subsets = np.arange(2, 2**n_levels, 2)[:, None] >> np.arange(n_levels) & 1 == 0
        at = _first_best(_strength(subsets @ sums, total, are_classes, least))
        return None if at is None else subsets[at]
    if at is None:
        return None
    which, last = divmod(at, n_levels - 1)
    is_low = np.argsort(orders[which]) <= last
    return np.asarray(is_low == is_low[0])


def _orders(sums: Floats, are_classes: bool) -> Iterator[Ints]:
    """Of the levels: by their mean, or by the rate of each class that is here."""
    slots = sums[:, SLOTS:]
    if are_classes:
        slots = slots[:, slots.any(axis=0)]
        slots = slots[:, :1] if slots.shape[1] == 2 else slots
    for rates in slots.T / sums[:, WEIGHT]:
        yield np.argsort(rates.round(12), kind="stable")
