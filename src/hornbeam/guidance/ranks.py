"""A table in one byte a cell, which is all that the built-in guide's trees need."""

import numpy as np

from hornbeam.arrays import Array, Floats, Ints
from hornbeam.kernels.random_trees import Ranks
from hornbeam.table.dataset import Dataset

FEW_LEVELS = 8  # a column with more is put in the order of its levels' means
SMOOTHING = 10  # rows' worth of the overall mean in each level's
PARTS = 5


def rank_table(data: Dataset, residuals: Floats) -> tuple[Ranks, Array]:
    """The cells to learn from, and the cells to predict from. The rows must be in random order.

    They differ where levels stand as their means: to learn from, a row's own target is left out.
    `residuals` are the targets as outputs, less their mean.
    """
    learning, predicting = np.zeros((2, *data.values.T.shape), np.uint8)
    is_unordered = np.zeros(len(learning), bool)
    for at, (column, cells) in enumerate(zip(data.schema.columns, data.values.T, strict=True)):
        if not column.is_category or column.ordered:
            learning[at] = predicting[at] = byte_ranks(cells.astype(np.float64))
        elif len(column.levels) <= FEW_LEVELS:
            learning[at] = predicting[at] = level_numbers(cells)
            is_unordered[at] = True
        else:
            means = _level_means(level_numbers(cells), residuals, data.row_weights())
            learning[at], predicting[at] = byte_ranks(means.ravel()).reshape(means.shape)
    return Ranks(learning, is_unordered), predicting


def level_numbers(codes: Floats) -> Ints:
    """Category codes counted from 1, with 0 for gaps."""
    return np.nan_to_num(codes + 1).astype(np.intp)


def byte_ranks(cells: Floats, copies: Floats | None = None) -> Array:
    """From 1 to 255. Half goes by rank and half by size, so that long tails are cut finely too."""
    values, place = np.unique(cells, return_inverse=True)
    counts = np.bincount(place, copies)
    known, ranks = ~np.isnan(values), np.zeros(len(values))
    if known.any():
        values, counts = values[known] / 2, counts[known]  # halved, so that no range overflows
        by_rank = (counts.cumsum() - counts / 2) / counts.sum()
        by_size = (values - values[0]) / (values[-1] - values[0] or 1)
        ranks[known] = 1 + 255 * (by_rank + by_size) / 2
    return ranks[place]


def _level_means(levels: Ints, residuals: Floats, weights: Floats) -> Floats:
    """Each row's level's smoothed mean: without the row's own part of the table, and with it."""
    weights, size = weights / weights.mean(), int(levels.max()) + 1
    sums = np.stack([np.bincount(levels, weights * each) for each in residuals.T], axis=1)
    totals = np.bincount(levels, weights) + SMOOTHING
    # Several classes become one number, along the line on which the levels differ most.
    line = np.linalg.svd(sums / np.sqrt(totals)[:, None], full_matrices=False)[2][0]
    line *= np.sign(line[np.abs(line).round(9).argmax()])
    cell = levels * PARTS + np.arange(len(levels)) % PARTS
    own_sum, own_weight = (
        np.bincount(cell, each, size * PARTS)[cell]
        for each in (weights * (residuals @ line), weights)
    )
    whole_sum, whole_weight = (sums @ line)[levels], totals[levels]
    return np.array([(whole_sum - own_sum) / (whole_weight - own_weight), whole_sum / whole_weight])
