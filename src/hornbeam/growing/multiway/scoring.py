"""Scoring every column at some nodes, and the contest among them."""

from dataclasses import dataclass, field

import numpy as np

from hornbeam.arrays import Array, Flags, Floats, Ints, offsets, ratio
from hornbeam.kernels.branching import Entries, LabelledRows
from hornbeam.kernels.information import SCORE, Scorer, ValueBins, score_columns
from hornbeam.kernels.matrix import as_matrix
from hornbeam.kernels.sorting import new_sorter
from hornbeam.kernels.tree_nodes import NODE
from hornbeam.table.dataset import Dataset
from hornbeam.threads import map_threads, stop_if_abandoned

CELLS_PER_CALL = 2**22  # entries times columns
WORTH_THREADS = 200_000  # cells
WORTH_COUNTING = 1_024  # a numeric column's values times the classes; beyond this, it is sorted


def level_counts(data: Dataset) -> Ints:
    """The number of levels in each column; -1 for a column that is cut."""
    return np.array([len(c.levels) if c.is_category else -1 for c in data.schema.columns], np.int64)


def as_table(data: Dataset) -> LabelledRows:
    """The rows as the kernels read them. Their copies are in the shares of their entries."""
    weights = np.ascontiguousarray(data.with_frequency(None).row_weights())
    labels = data.y[:, 0].astype(np.uint32)
    return LabelledRows(as_matrix(data.values), labels, weights, level_counts(data))


def few_distinct(cells: Floats, most: int) -> Floats | None:
    """A column's values in order, if it has no more than `most`."""
    # The first rows are enough to rule out most columns.
    for some in (cells[: 4 * most], cells):
        distinct = np.unique(some[~np.isnan(some)])
        if len(distinct) > most:
            return None
    return distinct


def _bins(data: Dataset, n_classes: int) -> ValueBins:
    values: dict[int, Floats] = {}
    for at, column in enumerate(data.schema.columns):
        if column.is_category:
            values[at] = np.arange(len(column.levels), dtype=float)
        elif (few := few_distinct(data.values[:, at], WORTH_COUNTING // n_classes)) is not None:
            values[at] = few
    first = offsets(np.array([len(each) + 1 for each in values.values()], np.int64))
    bins = ValueBins(
        of_row=np.empty((len(data), len(values)), np.uint32),
        place=np.full(len(data.schema.columns), -1),
        first=first,
        value=np.zeros(first[-1]),
    )
    for place, (at, distinct) in enumerate(values.items()):
        cells = data.values[:, at]
        is_category = data.schema.columns[at].is_category
        rank = np.fmin(cells, len(distinct)) if is_category else np.searchsorted(distinct, cells)
        bins.of_row[:, place], bins.place[at] = first[place] + rank, place
        bins.value[first[place] : first[place + 1] - 1] = distinct
    return bins


class Scoring:
    """Scores the columns of one training table, at any nodes."""

    def __init__(self, data: Dataset, shares_gaps: bool, min_cases: float, threads: int) -> None:
        self.table, self.threads = as_table(data), threads
        self.n_classes = len(data.targets[0].classes)
        self.n_classes_held = int(np.count_nonzero(np.bincount(self.table.labels)))
        self.bins = _bins(data, self.n_classes)
        self.shares_gaps, self.min_cases = shares_gaps, float(min_cases) * shares_gaps

    def at_nodes(self, entries: Entries, nodes: Array) -> Array:
        """The `SCORE` of each column at each node."""
        sizes, n_columns = nodes["end"] - nodes["start"], len(self.table.n_levels)
        scores = np.zeros((len(nodes), n_columns), SCORE)

        def score(columns: Ints) -> None:
            stop_if_abandoned()
            places, scorer = self.bins.place[columns], self._scorer(int(sizes.max()))
            counted = places[places >= 0].astype(np.uint32)
            score_columns(self.table, self.bins, entries, nodes, columns, counted, scorer, scores)

        cells = int(sizes.sum()) * n_columns
        threads = self.threads if self.threads > 1 and cells >= WORTH_THREADS else 0
        n_calls = min(n_columns, max(threads, 1 + cells // CELLS_PER_CALL))
        # Sorted columns take longest, so they are dealt out first.
        columns = np.argsort(self.bins.place, kind="stable")
        map_threads(score, [columns[first::n_calls].copy() for first in range(n_calls)], threads)
        return scores

    def at_node(self, rows: Ints, shares: Floats | None) -> Array:
        """The `SCORE` of each column at the node that `shares` of `rows` reach."""
        shares = np.ones(len(rows)) if shares is None else np.array(shares, np.float64)
        node = np.zeros(1, NODE)
        node["end"] = len(rows)
        return self.at_nodes(Entries(rows.astype(np.uint32), shares), node)[0]  # type: ignore[no-any-return]

    def _scorer(self, capacity: int) -> Scorer:
        return Scorer(
            self.shares_gaps,
            self.min_cases,
            self.n_classes_held,
            np.zeros((len(self.bins.value), self.n_classes)),
            new_sorter(capacity),
            np.zeros(capacity, np.uint32),
            np.zeros(capacity),
            *np.empty((5, self.n_classes)),
        )


@dataclass(frozen=True)
class Contest:
    """How the columns fare at one node, or at each of several. Columns are the last axis.

    Gains and split information are in bits.
    """

    scores: Array  # of type `SCORE`
    usable: Flags  # the column offers a test, and is not dropped by the penalty
    eligible: Flags  # it gains enough to be chosen
    tied: Flags  # it is the best of those, or as good
    # These three are C4.5's.
    cut_penalty: Floats = field(default_factory=lambda: np.zeros(1))
    averaged: Flags = field(default_factory=lambda: np.zeros(1, bool))  # counts in the average
    average_gain: Floats = field(default_factory=lambda: np.zeros(1))  # one for each node
    threshold: Floats | None = None  # of each best cut; worked out only for a single node

    @property
    def winner(self) -> Ints:
        """Each node's first best column, or -1 if none is eligible."""
        return np.where(self.tied.any(axis=-1), self.tied.argmax(axis=-1), -1)

    @property
    def known(self) -> Floats:
        """The share of the node's weight on which the gain was measured."""
        return ratio(self.scores["known"], self.scores["weight"])

    @property
    def gain(self) -> Floats:
        """The fall in entropy, times `known`."""
        return self.scores["gain"]

    @property
    def net_gain(self) -> Floats:
        return self.gain - self.cut_penalty

    @property
    def split_information(self) -> Floats:
        return self.scores["split_information"]

    @property
    def gain_ratio(self) -> Floats:
        return ratio(self.net_gain, self.split_information)
