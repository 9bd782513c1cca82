"""The measures of impurity. Each tallies the branches of one split, or of all cuts at once."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from hornbeam.arrays import Array, Flags, Floats, Ints, ratio
from hornbeam.errors import HornbeamError
from hornbeam.table.dataset import Dataset

if TYPE_CHECKING:
    from hornbeam.outcomes.sums import RangeSums

GAIN_TIE = 1e-11  # gains this close, relative to the node's scale, are tied


@dataclass(frozen=True)
class Tally:
    """The size and impurity of branches: arrays over branches, or over splits and then branches."""

    rows: Floats
    weight: Floats  # as growth sees it, so with any costs
    impurity: Floats
    mean: Floats  # of the target; or the last class's share of the weight
    counts: Floats  # the rows of each class, along one more axis

    def __getitem__(self, part: int | slice) -> "Tally":
        arrays = self.rows, self.weight, self.impurity, self.mean, self.counts
        return Tally(*(array[part] for array in arrays))

    @property
    def weighted_impurity(self) -> Floats:
        return ratio((self.weight * self.impurity).sum(axis=-1), self.weight.sum(axis=-1))


@dataclass(frozen=True)
class Criterion(ABC):
    """A measure of impurity, applied to the rows at one node."""

    measure: ClassVar[str]  # its name in a sentence
    unit: ClassVar[str] = ""

    y: Floats
    share: Floats  # how much of each row is here
    weight: Floats  # which includes that share
    n_classes: int = 0

    @abstractmethod
    def sums(self, group: Ints, n_groups: int) -> Floats:
        """A line of sums for each group of rows. Adding two lines must merge their groups."""

    @abstractmethod
    def tally(self, sums: Floats) -> Tally:
        """The size and impurity of the rows behind each line of sums."""

    @property
    def margin(self) -> float:
        """Gains this close are tied."""
        return GAIN_TIE

    @staticmethod
    def check_target(data: Dataset) -> None:
        """Refuse a target that this criterion cannot learn."""
        return

    def is_unpredictable(self, tally: Tally) -> Flags:
        """Which splits leave a branch for which there is no valid prediction."""
        return np.zeros(tally.rows.shape[:-1], bool)

    def orderings(self, group: Ints, n_groups: int) -> list[Floats]:
        """Keys to sort groups by. If there is only one, a cut of that order is the best split."""
        return [self.of_branches(group, n_groups).mean]

    def of_branches(self, branch: Ints, n_branches: int) -> Tally:
        """One split, given each row's branch."""
        return self.tally(self.sums(branch, n_branches))

    def of_cuts(self, group: Ints, n_groups: int) -> Tally:
        """Each split of the groups into the first few and the rest. No group is empty."""
        sums = self.sums(group, n_groups)
        lefts, rights = sums.cumsum(axis=0)[:-1], sums[::-1].cumsum(axis=0)[-2::-1]
        return self.tally(np.stack([lefts, rights], axis=1))

    @cached_property
    def whole(self) -> Tally:
        """The node as a single branch."""
        return self.of_branches(np.zeros(len(self.y), np.intp), 1)

    @property
    def impurity(self) -> float:
        return float(self.whole.impurity[0])

    @property
    def total(self) -> float:
        return float(self.whole.weight[0])

    def gain(self, tally: Tally) -> float:
        """How far one split lowers the impurity."""
        gain = self.impurity - float(tally.weighted_impurity)
        return gain if gain > self.margin else 0.0

    def take(self, rows: Array) -> Self:
        return replace(self, y=self.y[rows], share=self.share[rows], weight=self.weight[rows])


class ClassCriterion(Criterion):
    """An impurity that is a sum of one term for each class."""

    @staticmethod
    @abstractmethod
    def terms(shares: Floats) -> Floats:
        """Each class's part of the impurity, given its share of the weight."""

    @staticmethod
    @abstractmethod
    def formula(shares: list[str]) -> str:
        """The arithmetic, given each share as a fraction."""

    @classmethod
    def of_weights(cls, class_weights: Floats) -> Floats:
        """The impurity of each line of class weights."""
        shares = ratio(class_weights, class_weights.sum(axis=-1, keepdims=True))
        return cls.terms(shares).sum(axis=-1) + 0.0

    def sums(self, group: Ints, n_groups: int) -> Floats:
        slots, size = group * self.n_classes + self.y.astype(np.intp), n_groups * self.n_classes
        both = (np.bincount(slots, each, size) for each in (self.share, self.weight))
        return np.hstack([each.reshape(n_groups, -1) for each in both])

    def tally(self, sums: Floats) -> Tally:
        counts, weights = sums[..., : self.n_classes], sums[..., self.n_classes :]
        weight = weights.sum(axis=-1)
        rate = ratio(weights[..., -1], weight)
        return Tally(counts.sum(-1), weight, self.of_weights(weights), rate, counts)

    def orderings(self, group: Ints, n_groups: int) -> list[Floats]:
        weights = self.sums(group, n_groups)[:, self.n_classes :]
        rates = [each / weights.sum(axis=1) for each in weights.T[::-1] if each.any()]
        return rates[:1] if len(rates) <= 2 else rates


class Gini(ClassCriterion):
    """The chance that two rows drawn at random have different classes."""

    measure = "Gini impurity"

    @staticmethod
    def terms(shares: Floats) -> Floats:
        return shares * (1 - shares)

    @staticmethod
    def formula(shares: list[str]) -> str:
        return f"1 - {' - '.join(f'({share})²' for share in shares)}"


class Entropy(ClassCriterion):
    """The bits that it takes to name a row's class."""

    measure, unit = "entropy", " bits"

    @staticmethod
    def terms(shares: Floats) -> Floats:
        return -xlogy(shares, shares) / np.log(2)  # type: ignore[no-any-return]

    @staticmethod
    def formula(shares: list[str]) -> str:
        return f"-({' + '.join(f'{share} × log2({share})' for share in shares)})"


class SquaredError(Criterion):
    """The variance. Sums are taken about the node's mean, so that they lose no digits."""

    measure = "squared error"

    @staticmethod
    def losses(y: Floats, predicted: Floats) -> Floats:
        return (y - predicted) ** 2

    @staticmethod
    def at_nodes(rows: "RangeSums", mean: Floats, weight: Floats) -> dict[str, Floats]:
        """The `value` and `impurity` of a tree's nodes, where they are not mean and variance."""
        return {}

    @cached_property
    def centre(self) -> float:
        return float(self.y[0] + np.average(self.y - self.y[0], weights=self.weight))

    @property
    def margin(self) -> float:
        return GAIN_TIE * self.impurity

    def amounts(self) -> tuple[Floats, Floats]:
        """The two amounts of each row whose weighted means give the impurity."""
        return self.y - self.centre, (self.y - self.centre) ** 2

    def sums(self, group: Ints, n_groups: int) -> Floats:
        amounts = (self.share, self.weight, *(self.weight * each for each in self.amounts()))
        return np.stack([np.bincount(group, each, n_groups) for each in amounts], axis=1)

    def tally(self, sums: Floats) -> Tally:
        first, second = (ratio(sums[..., at], sums[..., 1]) for at in (2, 3))
        mean, impurity, scale = self.from_means(first, second)
        impurity = np.where(impurity <= 1e-14 * np.abs(scale), 0.0, impurity)
        return Tally(sums[..., 0], sums[..., 1], impurity, mean, sums[..., :0])

    def from_means(self, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
        """The target's mean, the impurity, and the size of number whose rounding blurs it."""
        return self.centre + first, second - first**2, second


class Poisson(SquaredError):  # noqa: N818
    """Half the Poisson deviance, for counts."""

    measure = "half Poisson deviance"

    @staticmethod
    def check_target(data: Dataset) -> None:
        if data.y.min() < 0 or not data.present().y.any(axis=0).all():
            raise HornbeamError("Poisson regression needs a target of at least 0, not all zero.")

    @staticmethod
    def losses(y: Floats, predicted: Floats) -> Floats:
        return xlogy(y, y / np.maximum(predicted, np.finfo(float).tiny)) - y + predicted

    @staticmethod
    def at_nodes(rows: "RangeSums", mean: Floats, weight: Floats) -> dict[str, Floats]:
        mean_logs = rows.means_of(xlogy(rows.data.y, rows.data.y))
        return {"impurity": np.maximum(mean_logs - xlogy(mean, mean), 0).mean(axis=1)}

    @property
    def margin(self) -> float:
        return GAIN_TIE * self.centre

    def is_unpredictable(self, tally: Tally) -> Flags:
        return np.asarray(tally.mean.min(axis=-1) <= 0)

    def amounts(self) -> tuple[Floats, Floats]:
        return self.y, xlogy(self.y, self.y / (self.centre or 1))

    def from_means(self, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
        return first, second - xlogy(first, first / (self.centre or 1)), first


class AbsoluteError(SquaredError):
    """The mean distance from the median, which sums alone cannot give."""

    measure = "absolute error"

    @staticmethod
    def losses(y: Floats, predicted: Floats) -> Floats:
        return np.abs(y - predicted)

    @staticmethod
    def at_nodes(rows: "RangeSums", mean: Floats, weight: Floats) -> dict[str, Floats]:
        found = rows.medians()
        return {"value": found[..., 0].T, "impurity": ratio(found[..., 1].mean(axis=0), weight)}

    def of_branches(self, branch: Ints, n_branches: int) -> Tally:
        order = np.argsort(self.y, kind="stable")
        distances = [self._mean_distance(order[branch[order] == at]) for at in range(n_branches)]
        return self._with_impurity(super().of_branches(branch, n_branches), np.array(distances))

    def of_cuts(self, group: Ints, n_groups: int) -> Tally:
        order, cuts = np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1]
        starts = np.stack([np.zeros_like(cuts), cuts], axis=1)
        ends = np.stack([cuts, np.full_like(cuts, len(order))], axis=1)
        losses = _median_losses(self.y[order] - self.centre, self.weight[order], starts, ends)
        tally = super().of_cuts(group, n_groups)
        return self._with_impurity(tally, losses / tally.weight)

    def _with_impurity(self, tally: Tally, impurity: Floats) -> Tally:
        is_noise = impurity <= 1e-14 * np.abs(tally.mean - self.centre)
        return replace(tally, impurity=np.where(is_noise, 0.0, impurity))

    def _mean_distance(self, rows: Ints) -> float:
        """The mean distance from their median of some rows, given in order of target."""
        if not len(rows):
            return 0.0
        y, weight = self.y[rows], self.weight[rows]
        median = y[np.searchsorted(weight.cumsum(), weight.sum() / 2)]
        return float(np.average(np.abs(y - median), weights=weight))


def xlogy(x: Floats, y: Floats) -> Floats:
    """`x log y`, and 0 where x is."""
    from scipy import special  # slow to import, and predicting never needs it

    return special.xlogy(x, y)  # type: ignore[no-any-return]


def _median_losses(y: Floats, weight: Floats, starts: Ints, ends: Ints) -> Floats:
    """The absolute error about its weighted median of each run `y[start:end]`.

    All runs find their median's rank together, one bit at a time, as in a wavelet matrix: the
    rows are parted stably by that bit, and each run follows the half that holds its median.
    """

    def in_runs(amounts: Array) -> Array:
        before = np.concatenate([[0], amounts.cumsum()])
        return before[ends] - before[starts]  # type: ignore[no-any-return]

    rank = np.argsort(np.argsort(y, kind="stable"))
    total_weight, total = in_runs(weight), in_runs(weight * y)
    below_weight, below = np.zeros(starts.shape), np.zeros(starts.shape)
    for bit in reversed(range(len(y).bit_length())):
        is_low = (rank >> bit & 1) == 0
        low_weight, low_sum = in_runs(weight * is_low), in_runs(weight * y * is_low)
        is_higher = (below_weight + low_weight < total_weight / 2) & (in_runs(~is_low) > 0)
        below_weight += low_weight * is_higher
        below += low_sum * is_higher
        lows = np.concatenate([[0], is_low.cumsum()])
        starts, ends = (
            np.where(is_higher, lows[-1] + at - lows[at], lows[at]) for at in (starts, ends)
        )
        parted = np.argsort(~is_low, kind="stable")
        y, weight, rank = y[parted], weight[parted], rank[parted]
    return total - 2 * below - y[starts] * (total_weight - 2 * below_weight)
