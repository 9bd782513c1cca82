"""Moving each cut to a rounder number, where that costs next to nothing."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.codes import Test
from hornbeam.table.dataset import Dataset
from hornbeam.tree.builder import count_rows
from hornbeam.tree.data import TreeData

MOST_MOVED = 0.1  # of the smaller branch's weight
SLIGHT = 0.01  # of half a column's range
OF_THE_GAIN, OF_THE_LOSS = 0.01, 0.002  # the most that a move may cost


@np.errstate(over="ignore")  # in the squares of the losses, which are not used
def with_round_cuts(tree: TreeData, real: Dataset, lessons: Dataset) -> TreeData:
    """`tree` has the lessons' statistics, which the moves are too small to outdate."""
    outcome, weights = tree.outcome, lessons.row_weights()
    leaves, real_leaves = (tree.router.leaves(each.values, 1) for each in (lessons, real))
    losses = outcome.node_losses("impurity", tree.parent, leaves, lessons)[:, 0]
    seen = count_rows(tree.router, real).node_losses("impurity", tree.parent, real_leaves, real)
    spans = np.array(tree.profile.high) / 2 - np.array(tree.profile.low) / 2
    left_over = tree.sum_below(seen[:, 0] * (tree.n_children == 0))

    for node in np.flatnonzero(tree.test == Test.CUT).tolist():
        if tree.asked(node).is_temporal:
            continue
        children, here = list(tree.children(node)), np.flatnonzero(tree.is_under(node)[leaves])
        cells = lessons.values[here, tree.column[node]]
        gain = losses[node] - losses[children].sum()
        allowed = min(OF_THE_GAIN * gain, OF_THE_LOSS * left_over[node])
        for cut in _rounder(float(tree.threshold[node]), tree.asked(node).whole):
            rows = here[_between(cells, tree.threshold[node], cut)]
            if weights[rows].sum() > MOST_MOVED * tree.weight[children].min():
                continue
            if (
                not len(rows)
                and abs(cut - tree.threshold[node]) > SLIGHT * spans[tree.column[node]]
            ):
                continue  # in a wide gap between rows, the middle is the safest place
            trial = replace(
                tree, threshold=np.where(np.arange(tree.n_nodes) == node, cut, tree.threshold)
            )
            moved = lessons.take(rows)
            now = trial.router.leaves(moved.values, 1)
            before, after = (
                outcome.row_losses("impurity", tree.value, each, moved)
                for each in (leaves[rows], now)
            )
            if (after - before) @ weights[rows] > allowed:
                continue
            real_rows = _between(real.values[:, tree.column[node]], tree.threshold[node], cut)
            real_now = real_leaves.copy()
            real_now[real_rows] = trial.router.leaves(real.values[real_rows], 1)
            sizes = np.bincount(real_now, real.frequency, tree.n_nodes)[tree.leaves]
            if sizes.min() >= tree.settings.min_samples_leaf:
                tree, leaves[rows], real_leaves = trial, now, real_now
                break
    return tree


def _between(cells: Floats, *cuts: float) -> Ints:
    """The cells that two cuts send different ways."""
    low, high = np.sort(cuts)  # as 64-bit floats, whatever the cells are
    return np.flatnonzero((cells > low) & (cells <= high))


def _rounder(number: float, is_whole: bool) -> Iterator[float]:
    """The nearest multiples of 1,000, 500, 100, 50 and so on, short of the number itself."""
    if not 1e-12 < abs(number) < 1e15:
        return
    last, first_digit = None, math.floor(math.log10(abs(number)))
    for places in range(-first_digit, 1 if is_whole else 6 - first_digit):
        for parts in (1,) if is_whole and not places else (1, 2):
            if (cut := round(number * parts, places) / parts) == number:
                return
            if cut != last:
                yield (last := cut)
