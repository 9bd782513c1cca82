"""Telling real patterns from luck: in a column, and in a whole table."""

import re

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.guidance.ranks import level_numbers
from hornbeam.table.dataset import Dataset

MANY_LEVELS = 20  # a column with more must show that it matters
CLEAR_LEVELS = 4.0  # standard errors
# The same, for held-out predictions, which vary more than the formula allows for. Between these
# two leads, a permutation test at the level FALSE_ALARMS decides.
SLIGHT_LEAD, CLEAR_LEAD = 1.5, 4.5
FALSE_ALARMS = 0.02
SHUFFLES, BATCH = 1_999, 200
MOST_SHUFFLED_ROWS, MOST_PRODUCTS = 5_000, 2_000_000  # beyond these, predictions settle it alone
FEWEST_COUNTED = 30  # rows
_OF_TIME = re.compile(
    r"(?<![a-z])(t|time|hour|day|week|month|quarter|year|period|age)s?(?![a-z])", re.IGNORECASE
)


def row_counters(data: Dataset) -> list[int]:
    """The columns that count the rows: whole numbers from near 0, most of them used, none twice.

    In a table that was sorted by its target, such a column gives the target away. One that is
    named for a unit of time counts that.
    """

    def counts_rows(cells: Floats) -> bool:
        is_dense = 0 <= cells.min() <= len(cells) / 4 and cells.max() < 4 * len(cells)
        return bool(is_dense and np.bincount(cells.astype(np.intp)).max() == 1)

    columns = enumerate(data.schema.columns) if FEWEST_COUNTED <= len(data) == data.n_rows else ()
    suspects = (at for at, each in columns if each.whole and not _OF_TIME.search(each.name))
    return [at for at in suspects if counts_rows(data.values[:, at])]


def idle_categories(data: Dataset, truth: Floats) -> list[int]:
    """The columns of many levels whose levels differ no more than they would by chance."""
    columns = enumerate(data.schema.columns)
    wide = [at for at, each in columns if len(each.levels) > MANY_LEVELS and not each.ordered]
    scores, copies = _scores(truth, data) if wide else truth, data.copies()
    effects = (_level_effect(level_numbers(data.values[:, at]), scores, copies) for at in wide)
    return [at for at, effect in zip(wide, effects, strict=True) if effect < CLEAR_LEVELS]


def lead_over_chance(outputs: Floats, truth: Floats, rows: Dataset) -> float:
    """By how many standard errors held-out predictions rank the rows better than chance."""
    ours, theirs = _centred_ranks(outputs, rows.frequency), _centred_targets(truth, rows)
    agreement, copies = (ours * theirs).sum(axis=1), rows.copies()
    variance = ((ours.T * copies @ ours) * (theirs.T * copies @ theirs)).sum() / rows.n_rows
    excess = agreement - copies @ agreement / rows.n_rows
    if rows.means_only:  # the rows at the ends of the ranking may be those that vary most
        variance = max(variance, (copies * excess**2).sum())
    if rows.groups is not None:  # whose rows may agree or disagree all together
        group = np.unique(rows.groups, return_inverse=True)[1]
        variance = max(variance, np.square(np.bincount(group, copies * excess)).sum())
    return float(copies @ agreement / np.sqrt(variance)) if variance > 0 else 0.0


def beats_shuffles(data: Dataset, truth: Floats, seed: int) -> bool:
    """A permutation test: do the columns go with the target more than with shuffles of it?

    On a small table this finds weak patterns sooner than held-out predictions do.
    """
    if data.groups is not None:
        rows = np.unique(data.groups, return_index=True)[1]
        data, truth = data.take(rows), truth[rows]
    if len(data) > MOST_SHUFFLED_ROWS or data.values.size * truth.shape[1] > MOST_PRODUCTS:
        return False
    parts = [_indicators(data, at) for at in range(len(data.schema.columns))]
    table, starts = np.hstack(parts), np.cumsum([0, *(each.shape[1] for each in parts[:-1])])
    scores, random = _scores(truth, data).T, np.random.default_rng(seed)

    def strengths(orders: Ints) -> Floats:
        squares = sum((np.square(each[orders] @ table) for each in scores), 0 * table[:1])
        return np.asarray(np.add.reduceat(squares, starts, axis=1))

    in_order = np.arange(len(data))[None]
    found = strengths(in_order)
    while len(found) <= SHUFFLES:
        orders = random.permuted(in_order.repeat(min(BATCH, SHUFFLES + 1 - len(found)), 0), axis=1)
        found = np.vstack([found, strengths(orders)])
        # Squaring lets one strong column count as much as many weak ones.
        excess = np.maximum(found - found.mean(axis=0), 0) / (found.std(axis=0) + 1e-9)
        totals = np.square(excess).sum(axis=1)
        if (totals >= totals[0] - 1e-9).sum() > FALSE_ALARMS * (SHUFFLES + 1):
            return False
    return True


def _indicators(data: Dataset, at: int) -> Floats:
    """A column as a mark for each of its commoner levels, or as its ranks and a mark for gaps."""
    column, cells = data.schema.columns[at], data.values[:, at]
    if column.is_category and not column.ordered:
        levels = level_numbers(cells)
        commonest = np.argsort(-np.bincount(levels), kind="stable")[:MANY_LEVELS]
        return np.asarray(levels[:, None] == commonest, float)
    ranks, gaps = np.zeros(len(cells)), np.isnan(cells)
    ranks[~gaps] = _centred_ranks(cells[~gaps, None])[:, 0]
    return np.column_stack([ranks, gaps] if gaps.any() else [ranks])


def _centred_ranks(table: Floats, copies: Floats | None = None) -> Floats:
    """From -1 to 1 in each column. Ranks keep a few huge amounts from passing for a pattern."""
    ranks = np.empty(table.shape)
    for at, cells in enumerate(table.T):
        counts = np.bincount(place := np.unique(cells, return_inverse=True)[1], copies)
        ranks[:, at] = ((2 * counts.cumsum() - counts) / max(counts.sum(), 1) - 1)[place]
    return ranks


def _centred_targets(truth: Floats, rows: Dataset) -> Floats:
    """Ranks; or where those would tell of the rows' exposures, their weighted residuals."""
    if not rows.means_only:
        return _centred_ranks(truth, rows.frequency)
    residuals = truth - np.average(truth, axis=0, weights=rows.weights)
    return np.asarray(residuals * rows.with_frequency(None).row_weights()[:, None])


def _scores(truth: Floats, rows: Dataset) -> Floats:
    """The targets as uncorrelated columns, each of mean 0 and variance 1."""
    ranks = _centred_targets(truth, rows)
    variances, lines = np.linalg.eigh(ranks.T * rows.copies() @ ranks / rows.n_rows)
    kept = variances > 1e-9 * variances.max()
    return np.asarray(ranks @ lines[:, kept] / np.sqrt(variances[kept]))


def _level_effect(levels: Ints, scores: Floats, copies: Floats) -> float:
    """By how many standard errors the levels' chi-squared passes its mean under shuffling."""
    sizes, n_scores = np.bincount(levels, copies), scores.shape[1]
    used = sizes > 0
    totals = (np.bincount(levels, each * copies)[used] for each in scores.T)
    found = sum((each**2 / sizes[used]).sum() for each in totals)
    expected = (used.sum() - 1) * n_scores
    # A rare class makes small levels vary more than a chi-squared does.
    fourth = np.average(np.square(np.square(scores).sum(axis=1)), weights=copies)
    kurtosis = fourth - n_scores * (n_scores + 2)
    unevenness = (1 / sizes[used]).sum() - used.sum() ** 2 / copies.sum()
    return float((found - expected) / np.sqrt(2 * expected + max(kurtosis, 0) * unevenness + 1e-9))
