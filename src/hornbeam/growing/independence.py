"""The tests of a conditional tree: is each column independent of the target, at a node?"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import gammaincc, gammaln

from hornbeam.arrays import Floats, Ints
from hornbeam.growing.engine.local import THREADED_CELLS
from hornbeam.growing.engine.problem import unordered_levels
from hornbeam.growing.nodes import ColumnTest
from hornbeam.kernels.association import Responses, associate, group_by_value, new_room
from hornbeam.kernels.matrix import as_matrix
from hornbeam.kernels.records import SLOTS
from hornbeam.kernels.sorting import new_sorter
from hornbeam.outcomes.base import Outcome
from hornbeam.table.dataset import Dataset
from hornbeam.table.schema import Profile
from hornbeam.threads import map_threads, stop_if_abandoned

TIE = 1e-9  # relative, between logarithms of p-values
ROUNDING = 1e-24  # a squared correlation below this is zero
UNDERFLOW = 1e-280
FRACTION_TERMS = 12
CELLS_PER_CALL = 2**25


@dataclass(frozen=True)
class Tests:
    """By node and column. A column that cannot be tested has no freedom, and a `log_p` of 1."""

    statistic: Floats
    freedom: Floats
    log_p: Floats
    log_adjusted: Floats

    def in_order(self, most: int) -> Ints:
        """Each node's first few columns, from the least p-value up. Ties go to the first column."""
        left, found = self.log_p.copy(), []
        for _ in range(min(most, left.shape[1])):
            least = left.min(axis=1, keepdims=True)
            found.append((left <= least + TIE * (1 - least)).argmax(axis=1))
            left[np.arange(len(left)), found[-1]] = np.inf
        return np.stack(found, axis=1)

    def at(self, node: int, column: int) -> ColumnTest:
        statistic, freedom, log_p, log_adjusted = (x[node, column] for x in vars(self).values())
        n_tested = int(np.count_nonzero(self.freedom[node]))
        return ColumnTest(
            float(statistic), int(freedom), float(log_p), float(log_adjusted), n_tested
        )


class Groups(NamedTuple):
    """A node's rows by their value in one column, in order, with any gaps last."""

    of_row: Ints
    values: Floats
    sums: Floats  # each group's rows, weight and slots


class Tester:
    """Tests the columns of one training table, at any nodes."""

    def __init__(
        self, data: Dataset, outcome: type[Outcome], profile: Profile, threads: int = 1
    ) -> None:
        target, y = (plain := outcome.stand_in(data)).targets[0], plain.y[:, 0]
        if target.ordered:
            y = np.argsort(target.shown)[data.strata] * 1.0
        # Two classes have the same statistic as the numbers 0 and 1 do.
        n_classes = 0 if target.ordered or len(target.classes) <= 2 else len(target.classes)
        n_levels, weights = unordered_levels(data.schema), data.row_weights()
        sizes = *map(profile.size, range(len(n_levels))), np.abs(y).max(), weights.max()
        scales = _scales(np.array(sizes))
        rows = y * (1 if n_classes else scales[-2]), weights * scales[-1], data.copies()
        self.table = Responses(as_matrix(data.values), n_levels, scales[:-2], *rows, n_classes)
        self._rooms = [new_room(self.table, len(data)) for _ in range(max(threads, 1))]
        self._sorter = new_sorter(len(data))

    def tests(self, order: Ints, ranges: Ints) -> Tests:
        """At each range of `order`: `n - 1` times the sum of the squared canonical correlations.

        With sample weights, `n` is the number of rows of equal weight that they are worth.
        """
        n_columns = len(self.table.n_levels)
        found, cells = np.zeros((len(ranges), n_columns, 3)), np.diff(ranges).sum() * n_columns
        threads = min(len(self._rooms), n_columns) if cells > THREADED_CELLS else 1

        def test(thread: int) -> None:
            columns = np.arange(thread, n_columns, threads)
            for some in np.array_split(columns, 1 + cells // CELLS_PER_CALL):
                stop_if_abandoned()
                associate(self.table, order, ranges, some, self._rooms[thread], found)

        map_threads(test, range(threads), threads if threads > 1 else 0)
        correlation, freedom, n_rows = found.transpose(2, 0, 1)
        correlation[correlation < ROUNDING] = 0
        statistic, is_tested = np.maximum(n_rows - 1, 0) * correlation, freedom > 0
        log_p = np.ones_like(statistic)
        log_p[is_tested] = log_tail(statistic[is_tested], freedom[is_tested])
        return Tests(statistic, freedom, log_p, adjusted(log_p, is_tested.sum(1, keepdims=True)))

    def groups(self, rows: Ints, column: int) -> Groups:
        n_levels, width = self.table.n_levels[column], SLOTS + (self.table.n_classes or 1)
        most = min(len(rows), n_levels + 1) if n_levels else len(rows)
        found = np.empty(len(rows), np.uint32), np.empty(most), np.zeros((most, width))
        count = group_by_value(self.table, rows, column, self._rooms[0], self._sorter, *found)
        return Groups(found[0], found[1][:count], found[2][:count])


def _scales(sizes: Floats) -> Floats:
    """Powers of two, which lose no digits, and keep any squares within a float's range."""
    return np.asarray(np.ldexp(2.0, -np.frexp(sizes)[1].clip(-1000)))


def log_tail(statistic: Floats, freedom: Floats) -> Floats:
    """The logarithm of chi-squared's upper tail, which may itself be too small for a float."""
    tail = gammaincc(freedom / 2, statistic / 2)
    logs: Floats = np.log(np.maximum(tail, UNDERFLOW))
    if (is_far := tail < UNDERFLOW).any():  # there, Legendre's continued fraction needs few terms
        a, x = freedom[is_far] / 2, statistic[is_far] / 2
        below = x + 2 * FRACTION_TERMS + 1 - a
        for term in range(FRACTION_TERMS, 0, -1):
            below = x + 2 * term - 1 - a - term * (term - a) / below
        logs[is_far] = a * np.log(x) - x - gammaln(a) - np.log(below)
    return logs


@np.errstate(divide="ignore", invalid="ignore")
def adjusted(log_p: Floats, n_tested: Ints) -> Floats:
    """The logarithm of `1 - (1 - p) ** m`: the chance that any of m tests would do as well."""
    p = np.exp(np.minimum(log_p, 0))
    logs = np.log(-np.expm1(n_tested * np.log1p(-p)))
    return np.where(p < UNDERFLOW, log_p + np.log(n_tested), np.where(p < 1, logs, 0))
