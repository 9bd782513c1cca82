"""Life tables, and what follows from them: Kaplan-Meier curves, hazards and Harrell's C."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from hornbeam.arrays import Flags, Floats, Ints, ratio
from hornbeam.outcomes.moments import CONFIDENCE
from hornbeam.table.events import EVENTS, TIME

ROUNDING = 1e-9


@dataclass(frozen=True)
class LifeTable:
    """The distinct times of some rows, in order, and those whose follow-up ends at each."""

    times: Floats
    events: Floats  # by weight
    leaving: Floats  # by weight, with or without an event
    rows: Floats
    worth: float = 1.0  # how many rows of equal weight one unit of weight is worth

    @classmethod
    def of(cls, entries: Floats, worth: float = 1.0) -> "LifeTable":
        """From lines of the first four fields, in any order, which may share their times."""
        times, place = np.unique(entries[:, 0], return_inverse=True)
        events, leaving, rows = (np.bincount(place, each, len(times)) for each in entries.T[1:])
        return cls(times, events, leaving, rows, worth)

    @classmethod
    def of_rows(cls, y: Floats, weights: Floats, copies: Floats) -> "LifeTable":
        """From encoded targets. As in a `Dataset`, a weight is that of all a row's copies."""
        entries = np.stack([y[:, TIME], weights * y[:, EVENTS], weights, copies], axis=1)
        shares = ratio(weights, weights.sum())
        worth = ratio(np.ones(()), ratio(shares * weights, copies).sum())
        return cls.of(entries[weights > 0], float(worth))

    @cached_property
    def at_risk(self) -> Floats:
        return self.leaving[::-1].cumsum()[::-1]

    def rows_at_risk(self, times: Floats) -> Floats:
        return np.append(self.rows[::-1].cumsum()[::-1], 0)[np.searchsorted(self.times, times)]

    @cached_property
    def hazards(self) -> Floats:
        """At each time, the share of those at risk who have the event."""
        return ratio(self.events, self.at_risk).clip(max=1)

    @cached_property
    def survival(self) -> Floats:
        """The Kaplan-Meier estimate of the chance of no event up to and including each time."""
        return np.cumprod(1 - self.hazards)

    def survival_at(self, times: Floats) -> Floats:
        """After the last time, the curve stays as it was."""
        return np.append(1, self.survival)[np.searchsorted(self.times, times, "right")]

    @cached_property
    def band(self) -> tuple[Floats, Floats]:
        """A pointwise confidence band, by Greenwood's variance of the logarithm; NaN at zero."""
        variance = ratio(self.hazards, self.at_risk - self.events).cumsum() / self.worth
        reach = np.exp(NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * np.sqrt(variance))
        survival = np.where(self.survival > 0, self.survival, np.nan)
        return survival / reach, np.minimum(survival * reach, 1)

    def steps(self, finest: float) -> tuple[Floats, ...]:
        """The corners of the curve and of its band, for drawing: times, then three heights.

        Of the steps within a stretch of time as short as `finest`, only the last is kept.
        """
        falls = np.flatnonzero(self.events)
        falls = falls[np.diff(self.times[falls] // finest, append=np.inf) > 0]
        times = np.concatenate([[0], self.times[falls].repeat(2), self.times[-1:]])
        lines = (np.nan_to_num(each[falls]) for each in (self.survival, *self.band))
        return times, *(np.append(1, each).repeat(2) for each in lines)

    @property
    def median(self) -> float | None:
        """None if the curve stays above a half."""
        return self._halfway(self.survival)

    @property
    def median_interval(self) -> tuple[float | None, float | None]:
        return self._halfway(self.band[0]), self._halfway(self.band[1])

    def _halfway(self, curve: Floats) -> float | None:
        """When a curve falls to a half; the middle of the step, if it rests there for a while."""
        reached, passed = (self.times[curve < 0.5 + side * ROUNDING][:1] for side in (1, -1))
        return float(np.append(reached, passed).mean()) if len(reached) else None

    def nelson_aalen(self, times: Floats) -> Floats:
        """The cumulative hazard, in steps."""
        distinct, own = np.unique(times, return_inverse=True)
        steps = np.searchsorted(self.times, distinct, "right")
        return np.append(0, self.hazards.cumsum())[steps][own]

    def exposures(self, times: Floats) -> Floats:
        """The cumulative hazard in straight pieces, which end at each event's time, as in rpart.

        The last piece stretches to the greatest time, and goes on beyond it. The table's own rows
        then have as much exposure in all as they have events.
        """
        ends = self.times[self.events > 0]
        ends[-1] = self.times[-1] if ends[-1] else 0
        starts = np.append(0, ends[:-1])

        def place(times: Floats) -> tuple[Ints, Floats]:
            """Each time's piece, and how much of it has passed. Events at 0 have a piece of 0."""
            piece = np.searchsorted(ends, times).clip(max=len(ends) - 1)
            length = (ends - starts)[piece]
            return piece, np.where(length > 0, ratio(times - starts[piece], length), 1)

        piece, part = place(self.times)
        leaving = np.bincount(piece, self.leaving)
        outliving = np.append(leaving[:0:-1].cumsum()[::-1], 0)
        hazards = self.events[self.events > 0] / (
            np.bincount(piece, self.leaving * part) + outliving
        )
        distinct, own = np.unique(times, return_inverse=True)  # searches in order are far quicker
        piece, part = place(distinct)
        return np.asarray(np.append(0, hazards.cumsum())[piece] + hazards[piece] * part)[own]


def concordance(times: Floats, is_event: Flags, risks: Floats, weights: Floats) -> float:
    """Harrell's C: of the pairs in which one is known to have its event first, the share in which
    that one has the higher risk. Equal risks count a half, and so do no pairs at all.
    """
    # A row that is censored at the time of an event has outlived it.
    turn = 2 * np.unique(times, return_inverse=True)[1] + ~is_event
    rank, n_turns = np.unique(risks, return_inverse=True)[1], 2 * len(times)

    def pairs(group: Ints, earlier: Floats, later: Floats) -> float:
        """The weight of the pairs within each group."""
        keys = group * n_turns + turn
        order = np.argsort(keys)
        keys, before = keys[order], np.append(0, later[order].cumsum())
        first = np.searchsorted(keys, keys, "right")
        last = np.searchsorted(keys, (group[order] + 1) * n_turns)
        return float((earlier * is_event)[order] @ (before[last] - before[first]))

    # Two different ranks agree down to some bit, which the higher has and the lower lacks.
    bits = [(rank >> at + 1, rank >> at & 1) for at in range(int(rank.max()).bit_length())]
    right = sum(pairs(above, weights * bit, weights * (1 - bit)) for above, bit in bits)
    comparable = pairs(0 * rank, weights, weights)
    return (right + pairs(rank, weights, weights) / 2) / comparable if comparable else 0.5
