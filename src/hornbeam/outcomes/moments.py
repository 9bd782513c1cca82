"""The size of some groups of rows, and the rate of one class in each or its mean target."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from hornbeam.arrays import Array, Floats, Ints, ratio

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Moments:
    """A rate is the mean of ones and zeros. A group with no weight has a mean of zero."""

    rows: Floats
    weight: Floats  # sample weights, and never class weights
    effective: Floats  # how many rows of equal weight each group is worth
    mean: Floats
    variance: Floats

    @classmethod
    def of_rows(cls, amounts: Floats, weights: Floats, copies: Floats | None = None) -> "Moments":
        """Each row, with its copies, as a group of its own."""
        rows = np.ones(len(amounts)) if copies is None else copies
        return cls(rows, weights, rows, amounts, 0 * rows)

    @classmethod
    def joined(cls, parts: Iterable["Moments"]) -> "Moments":
        return cls(*map(np.concatenate, zip(*(vars(x).values() for x in parts), strict=True)))

    @property
    def total(self) -> Floats:
        return self.weight * self.mean

    def take(self, groups: Array) -> "Moments":
        return Moments(*(each[groups] for each in vars(self).values()))

    def pooled(self, into: Ints) -> "Moments":
        """Larger groups, given the one that each of these joins."""
        weight = np.bincount(into, self.weight)
        share = ratio(self.weight, weight[into])
        mean = np.bincount(into, share * self.mean)
        variance = np.bincount(into, share * (self.variance + (self.mean - mean[into]) ** 2))
        squares = np.bincount(into, ratio(share**2, self.effective))
        effective = ratio(np.ones(len(weight)), squares)
        return Moments(np.bincount(into, self.rows), weight, effective, mean, variance)

    def whole(self) -> "Moments":
        return self.pooled(np.zeros(len(self.rows), np.intp))
