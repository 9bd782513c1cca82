"""Groups of rows in the order of their predictions: what each step gains, and how true it is."""

from dataclasses import dataclass

import numpy as np

from hornbeam.arrays import Floats, Ints, ratio
from hornbeam.outcomes.base import TIE, Outcome
from hornbeam.outcomes.moments import Moments

TOP = 0.2  # of the rows
CALIBRATION_GROUPS = 16


@dataclass(frozen=True)
class RankedGroups:
    """Groups from the highest prediction down. Those with the same prediction are one group."""

    predicted: Floats
    groups: Moments

    @classmethod
    def of(cls, predicted: Floats, groups: Moments) -> "RankedGroups":
        steps, step = steps_down(predicted)
        return cls(steps, groups.pooled(step))

    @property
    def shares(self) -> Floats:
        """Of all rows, by weight: those of each group and all before it."""
        return running_share(self.groups.weight)

    @property
    def gains(self) -> Floats:
        """Likewise of the positive rows, or of the target's total."""
        return running_share(self.groups.total)

    @property
    def precisions(self) -> Floats:
        return ratio(self.groups.total.cumsum(), self.groups.weight.cumsum())

    def gain_at(self, share: Floats | float) -> Floats:
        """The gain from some share of the rows. A group that is cut counts in proportion."""
        return np.asarray(np.interp(share, np.append(0, self.shares), np.append(0, self.gains)))

    def strength(self, outcome: Outcome) -> tuple[float, float] | None:
        """The outcome's measure of ranking, with its standard error; None if all rows are alike."""
        groups, whole = self.groups, self.groups.whole()
        if np.sqrt(variance := float(whole.variance[0])) <= TIE * abs(whole.mean[0]):
            return None
        share, excess = groups.weight / whole.weight, groups.mean - whole.mean
        rank = 0.5 - self.shares + share / 2
        spread = float(share @ rank**2) if np.count_nonzero(share) > 1 else 0.0
        # Few rows can hide how uneven the groups' variances are, so equal ones are the least.
        noise = max(variance * spread, share @ (rank**2 * (groups.variance + excess**2)))
        covariances = share @ (rank * excess), np.sqrt(noise / whole.effective[0]), 0.0
        found, error, nothing = (outcome.ranking(float(x), variance, spread) for x in covariances)
        return found, error - nothing

    def coarsened(self, most: int) -> "RankedGroups":
        """Without empty groups; and if over `most` are left, in that many of about equal size."""
        filled = self.groups.weight > 0
        groups, predicted = self.groups.take(filled), self.predicted[filled]
        if len(predicted) <= most:
            return RankedGroups(predicted, groups)
        middles = (groups.weight.cumsum() - groups.weight / 2) / groups.weight.sum()
        into = np.unique((middles * most).astype(int), return_inverse=True)[1]
        pooled = groups.pooled(into)
        return RankedGroups(np.bincount(into, groups.weight * predicted) / pooled.weight, pooled)


def steps_down(predicted: Floats) -> tuple[Floats, Ints]:
    """The distinct predictions, highest first, and the place of each prediction among them."""
    distinct, place = np.unique(-predicted, return_inverse=True)
    is_new = np.diff(distinct, prepend=-np.inf) > TIE * np.abs(distinct).max()
    return -distinct[is_new] + 0.0, (is_new.cumsum() - 1)[place]


def running_share(amounts: Floats) -> Floats:
    running = amounts.cumsum()
    return ratio(running, running[-1:])


def has_gains(groups: Moments) -> bool:
    """Whether there is a total to take shares of, which negative amounts would make nonsense."""
    return bool((groups.mean >= 0).all() and groups.total.any())
