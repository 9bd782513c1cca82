"""Folds and hold-outs that neither the order of the rows nor their machine can change.

A small table is shuffled from an order by content. The rows of a large hold-out are put in the
order of a seeded hash of their cells, and every so-many-th row of each class is taken: a cluster
can do that from the hashes.

The copies that a frequency stands for are dealt as they would be if each were a row.
"""

import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from hornbeam.arrays import Flags, Floats, Ints, offsets
from hornbeam.errors import HornbeamError, quoted
from hornbeam.table.dataset import Copies, Dataset

Rows: TypeAlias = Ints | Copies
RowSplit: TypeAlias = tuple[Rows, Rows]  # the rows to train on and the rows to test on
MOST_SHUFFLED = 5_000_000  # copies; beyond that, each row's are shared evenly among the folds
HOLDOUT_PARTS = 3  # reduced-error pruning holds out one of this many
SMALL_CELLS = 2_000_000  # no more than a cluster's client can fetch and shuffle itself
CLASS_BITS = np.uint64(0xFFF)  # the end of a row's hash; there is room for `MAX_CLASSES`
MIXERS = np.array([0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64)  # those of SplitMix64


def make_folds(cv: Any, data: Dataset, seed: int = 0) -> list[RowSplit]:
    """Folds from a count, a scikit-learn splitter or index pairs, less the rows of weight zero.

    A count gives shuffled folds, stratified by class, that keep each of `data.groups` whole. If
    there are too few rows for that many, there are fewer, with a warning; one row gives none.
    """
    is_present = data.row_weights() > 0
    if isinstance(cv, Integral) and not isinstance(cv, bool):
        if int(cv) < 2:
            raise HornbeamError(f"Cross-validation needs at least 2 folds, not {cv}.")
        rows = np.flatnonzero(is_present)
        n_folds = _possible_folds(int(cv), present := data.present())
        if _shares_copies(data):
            tested = np.zeros((n_folds, len(data)))
            tested[:, rows] = _copies_by_fold(present, n_folds, seed)
            whole = data.copies() * is_present
            pairs: list[RowSplit] = [(Copies.of(whole - x), Copies.of(x)) for x in tested]
        else:
            fold = assign_folds(present, n_folds, seed)
            pairs = [(rows[fold != each], rows[fold == each]) for each in range(fold.max() + 1)]
    else:
        given = _given_pairs(cv, data)
        pairs = [(train[is_present[train]], test[is_present[test]]) for train, test in given]
        if not any(len(train) and len(test) for train, test in pairs):
            raise HornbeamError("cv gives no fold with rows both to train on and to test on.")
    return [(train, test) for train, test in pairs if len(train) and len(test)]


def assign_folds(data: Dataset, n_folds: int, seed: int) -> Ints:
    """Each row's fold."""
    if data.groups is not None:
        _, group = np.unique(data.groups, return_inverse=True)
        return (np.random.default_rng(seed).permutation(int(group.max()) + 1) % n_folds)[group]
    order = shuffled_order(data, seed)
    order = order[np.argsort(data.strata[order].astype(np.uint16), kind="stable")]
    fold = np.empty(len(data), np.intp)
    fold[order] = np.arange(len(data)) % n_folds
    return fold


def _shares_copies(data: Dataset) -> bool:
    return data.frequency is not None and data.groups is None


def _copies_by_fold(data: Dataset, n_folds: int, seed: int) -> Floats:
    """For each fold, how many copies of each row it has."""
    is_shuffled = data.n_rows <= MOST_SHUFFLED
    order = shuffled_order(data if is_shuffled else data.with_frequency(None), seed)
    order = order[np.argsort(data.strata[order].astype(np.uint16), kind="stable")]
    if is_shuffled:
        each = (np.bincount(order[at::n_folds], minlength=len(data)) for at in range(n_folds))
        return np.array(list(each), float)
    dealt, ends = np.empty((n_folds, len(data))), offsets(data.copies()[order].astype(np.int64))
    dealt[:, order] = np.diff((ends + np.arange(n_folds)[::-1, None]) // n_folds)
    return dealt


def shuffled_order(data: Dataset, seed: int) -> Ints:
    """The rows in a random order, which does not depend on the order that they came in.

    Each comes once for each of its copies; of very many copies, there is only a sample.
    """
    order, random = _order_by_content(data), np.random.default_rng(seed)
    if data.frequency is not None:
        if data.n_rows > MOST_SHUFFLED:
            return random.choice(order, MOST_SHUFFLED, p=data.frequency[order] / data.n_rows)
        order = order.repeat(data.frequency[order].astype(np.intp))
    return order[random.permutation(len(order))]


def _contents(data: Dataset) -> tuple[Floats, ...]:
    """The columns by which one copy of a row differs from another."""
    return *data.values.T, *data.y.T, data.with_frequency(None).row_weights()


def _order_by_content(data: Dataset) -> Ints:
    """The rows sorted by their cells; each column is read only for the rows still tied."""
    order, tied = np.arange(len(data)), np.arange(len(data))
    run = np.zeros(len(data), np.intp)
    for column in _contents(data):
        _, rank = np.unique(column[order[tied]], return_inverse=True)
        keys = run * len(data) + rank
        moved = np.argsort(keys)
        order[tied], same = order[tied][moved], np.diff(keys[moved]) == 0
        still = np.append(same, False) | np.append(False, same)
        tied, run = tied[still], np.append(0, np.cumsum(~same))[still]
        if not len(tied):
            break
    return order


def _possible_folds(wanted: int, data: Dataset) -> int:
    most, cause = data.n_rows, f"the table has only {data.n_rows} rows"
    if data.groups is not None:
        most = len(np.unique(data.groups))
        cause = f"there are only {most} groups"
    else:
        counts = np.bincount(data.strata, data.frequency).astype(np.int64).tolist()
        sizes = zip(counts, data.targets[0].classes, strict=False)
        # No number of folds can both train and test on a class of one row.
        if usable := [(size, label) for size, label in sizes if size > 1]:
            most, label = min(usable)
            cause = f"class {quoted(label)} has only {most} rows"
    if 1 < most < wanted:
        warnings.warn(f"Using {most} folds instead of {wanted}, since {cause}.", stacklevel=2)
    return min(most, wanted)


def _given_pairs(cv: Any, data: Dataset) -> list[tuple[Ints, Ints]]:
    if hasattr(cv, "split") and not isinstance(cv, str):
        try:
            cv = list(cv.split(data.values, data.labels, data.groups))
        except ValueError as error:
            raise HornbeamError(f"The splitter in cv cannot split this table: {error}") from error
    if isinstance(cv, str) or not isinstance(cv, Iterable):
        raise HornbeamError(f"cv must be a number of folds, a splitter or index pairs, not {cv!r}.")
    rows = np.arange(len(data))
    try:
        return [(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in cv]
    except (IndexError, TypeError, ValueError) as error:
        raise HornbeamError(f"cv must list (train, test) pairs of row numbers: {error}.") from None


def hold_out_split(data: Dataset, parts: int, seed: int) -> RowSplit | None:
    """The rows that `hold_out` leaves and those that it takes; None if too few to spare any."""
    if not _shares_copies(data):
        is_held = hold_out(data, parts, seed)
        return (np.flatnonzero(~is_held), np.flatnonzero(is_held)) if is_held.any() else None
    if is_small(data.n_rows, len(data.schema.columns)):
        held = _copies_by_fold(data, parts, seed)[-1]
    else:
        order, held = np.argsort(row_hashes(data, seed), kind="stable"), np.empty(len(data))
        for own in (order[data.strata[order] == each] for each in np.unique(data.strata)):
            held[own] = np.diff(offsets(data.copies()[own].astype(np.int64)) // parts)
    return (Copies.of(data.copies() - held), Copies.of(held)) if held.any() else None


def positions(rows: Rows) -> Ints:
    return rows.rows if isinstance(rows, Copies) else rows


def hold_out(data: Dataset, parts: int, seed: int) -> Flags:
    """Which rows are held out: one in `parts`, stratified by class, with groups kept whole."""
    if data.groups is not None:
        fold = assign_folds(data, parts, seed)
        return fold == max(fold.max(), 1)  # type: ignore[no-any-return]
    if is_small(len(data), len(data.schema.columns)):
        return assign_folds(data, parts, seed) == parts - 1  # type: ignore[no-any-return]
    return SystematicSampler(parts).take(row_hashes(data, seed))


def is_small(n_rows: int, n_columns: int) -> bool:
    return n_rows * n_columns <= SMALL_CELLS


def row_hashes(data: Dataset, seed: int) -> Ints:
    """A number for each row that looks random, depends on that row alone, and ends in its class."""
    mixed = np.full(len(data), np.random.default_rng(seed).integers(2**63), np.uint64)
    for column in _contents(data):
        cells = np.add(column, 0.0, dtype=np.float64)  # which makes both zeros one
        cells[np.isnan(cells)] = np.nan
        mixed ^= cells.view(np.uint64)
        for factor in MIXERS:
            mixed ^= mixed >> np.uint64(31)
            mixed *= factor
    return mixed & ~CLASS_BITS | data.strata.astype(np.uint64)  # type: ignore[no-any-return]


class SystematicSampler:
    """Takes the last of every `parts` hashes of a class. They may come in ascending batches."""

    def __init__(self, parts: int) -> None:
        self.parts = parts
        self.seen = np.zeros(int(CLASS_BITS) + 1, np.int64)

    def take(self, hashes: Ints) -> Flags:
        order = np.argsort(hashes, kind="stable")
        classes = (hashes[order] & CLASS_BITS).astype(np.uint16)
        sizes = np.bincount(classes, minlength=len(self.seen))
        turn = np.arange(len(order)) + np.repeat(self.seen - (sizes.cumsum() - sizes), sizes)
        self.seen += sizes
        drawn = np.empty(len(order), dtype=bool)
        drawn[order[np.argsort(classes, kind="stable")]] = turn % self.parts == self.parts - 1
        return drawn
