"""The tests of a conditional tree: is each column independent of the target, at one node?"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincc, gammaln

from hornbeam.arrays import Floats, Ints
from hornbeam.growing.engine.problem import unordered_levels
from hornbeam.growing.nodes import ColumnTest
from hornbeam.kernels.association import Responses, Room, associate
from hornbeam.kernels.matrix import as_matrix
from hornbeam.outcomes.base import Outcome
from hornbeam.table.dataset import Dataset
from hornbeam.table.schema import Profile

TIE = 1e-9  # relative, between logarithms of p-values
UNDERFLOW = 1e-280
FRACTION_TERMS = 12


@dataclass(frozen=True)
class Tests:
    """Those of the columns that can be tested."""

    columns: Ints
    statistic: Floats
    freedom: Floats
    log_p: Floats

    def in_order(self) -> Ints:
        """Their places, from the least p-value up. Ties go to the first column."""
        order = np.argsort(self.log_p, kind="stable")
        ranked = self.log_p[order]
        is_new = np.append(True, ranked[1:] - ranked[:-1] > TIE * (1 - ranked[1:]))
        return order if is_new.all() else order[np.lexsort((order, is_new.cumsum()))]

    def __getitem__(self, at: int) -> ColumnTest:
        log_p, n_tested = float(self.log_p[at]), len(self.columns)
        statistic, freedom = float(self.statistic[at]), int(self.freedom[at])
        return ColumnTest(statistic, freedom, log_p, adjusted(log_p, n_tested), n_tested)


class Tester:
    """Tests the columns of one training table, at any nodes."""

    def __init__(self, data: Dataset, outcome: type[Outcome], profile: Profile) -> None:
        target, self.y = (plain := outcome.stand_in(data)).targets[0], plain.y[:, 0]
        self.n_classes = 0 if target.ordered else len(target.classes)
        if target.ordered:
            self.y = np.argsort(target.shown)[data.strata] * 1.0
        self.weights = data.row_weights() / data.row_weights().max()
        self.squares = self.weights**2 / data.copies()
        n_levels, n_slots = unordered_levels(data.schema), self.n_classes or 1
        # Powers of two lose no digits, and keep the squares of any cells within a float's range.
        units = np.ldexp(0.5, np.frexp(list(map(profile.size, range(len(n_levels)))))[1])
        self._table = as_matrix(data.values), n_levels, units
        sums = np.zeros((n_levels.max() + 1, n_slots + 1))
        self._room = Room(np.empty(len(data)), np.empty(n_slots), np.empty(n_slots), sums)

    def responses(self, rows: Ints) -> Responses:
        y, weight = self.y[rows], self.weights[rows]
        if self.n_classes:
            slot, amount = y.astype(np.uint32), weight
        else:
            y -= y[0]
            y /= np.abs(y).max() or 1
            y -= weight @ y / weight.sum()
            slot, amount = np.zeros(len(rows), np.uint32), weight * y
        numbers = rows.astype(np.uint32)
        return Responses(numbers, weight, self.squares[rows], slot, amount, y, self.n_classes)

    def tests(self, responses: Responses) -> Tests:
        """The statistic is `n - 1` times the sum of the squared canonical correlations.

        With sample weights, `n` is the number of rows of equal weight that they are worth.
        """
        found = np.zeros((len(self._table[1]), 3))
        associate(*self._table, responses, self._room, found)
        correlation, freedom, n_rows = found[columns := found[:, 1].nonzero()[0]].T
        statistic = np.maximum(n_rows - 1, 0) * correlation
        return Tests(columns, statistic, freedom, log_tail(statistic, freedom))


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


def adjusted(log_p: float, n_tested: int) -> float:
    """The logarithm of `1 - (1 - p) ** m`: the chance that any of m tests would do as well."""
    if (p := math.exp(log_p)) < UNDERFLOW:
        return log_p + math.log(n_tested)
    return math.log(-math.expm1(n_tested * math.log1p(-p))) if p < 1 else 0.0
