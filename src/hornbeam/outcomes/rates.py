"""Rates as a target: a node keeps its events and its exposure, and predicts their ratio.

A row of `c` events in exposure `t` grows the tree as the rate `c / t` with weight `t` would, under
the Poisson criterion. As in rpart, a prediction is shrunk by one event's worth of the root's rate.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np

from hornbeam.arrays import Flags, Floats, Ints, ratio
from hornbeam.codes import Metric, Task
from hornbeam.errors import HornbeamError
from hornbeam.outcomes.base import (
    CLOSE,
    Facts,
    Predictions,
    Statistics,
    chance_change,
    inherited,
    mean_of,
)
from hornbeam.outcomes.criteria import Poisson, SquaredError, Tally, xlogy
from hornbeam.outcomes.moments import CONFIDENCE, Moments
from hornbeam.outcomes.numbers import Numbers
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.table.events import EVENTS, EXPOSURE, refuse_no_events
from hornbeam.table.schema import Target
from hornbeam.wording import int_if_whole

if TYPE_CHECKING:
    from hornbeam.outcomes.sums import NodeSums, RangeSums

LEAST_EXPOSURE = 1e-100  # a row with none still counts as a row, so it has to weigh something


class RateDeviance(Poisson):
    """Half the Poisson deviance, for each unit of exposure. A branch may have no events."""

    @staticmethod
    def check_target(data: Dataset) -> None:
        refuse_no_events(data.y, data.weights, data.targets[0])

    def is_unpredictable(self, tally: Tally) -> Flags:
        return np.zeros(tally.rows.shape[:-1], bool)


class Rates(Numbers):
    """`mean` is the observed rate, and `spread` that rate's standard error in one typical row."""

    task: ClassVar[Task] = "rate"
    metric: ClassVar[Metric] = "d2"
    has_quartiles = False
    criteria: ClassVar[dict[str, type[SquaredError]]] = {"rate": RateDeviance}
    aliases: ClassVar = {}

    @classmethod
    def of_sums(cls, sums: "NodeSums", targets: tuple[Target, ...], settings: Settings) -> Self:
        rows = cast("RangeSums", sums)
        c, t = rows.data.y[:, EVENTS], cls.exposures(rows.data.y)
        amounts = np.stack([c, rows.data.y[:, EXPOSURE], xlogy(c, c / t), c * c, c * t, t * t], 1)
        weight, events, exposure, logs, cc, ct, tt = rows.totals_of(amounts).T
        rate, none = ratio(events, exposure), np.empty((len(weight), 0))
        # Counts vary at least as Poisson's do, and a node with no events is not certain of that.
        squares = np.maximum(cc - 2 * rate * ct + rate**2 * tt, events + ratio(weight, sums.rows))
        shrunk = _shrunk(events, exposure, weight[0] / sums.rows[0]) if rate[0] else rate
        deviance = logs - xlogy(events, rate)
        deviance[deviance <= 1e-13 * (np.abs(logs) + events)] = 0
        return cls(
            targets=targets,
            settings=settings,
            rows=sums.rows,
            weight=weight,
            class_rows=none,
            class_weights=none,
            mean=inherited(rate[:, None], weight, sums.parent),
            spread=ratio(np.sqrt(squares * weight), exposure)[:, None],
            value=inherited(shrunk[:, None], weight, sums.parent),
            impurity=ratio(deviance, exposure),
            events=events[:, None],
            exposure=exposure[:, None],
        )

    @staticmethod
    def exposures(y: Floats) -> Floats:
        return np.maximum(y[:, EXPOSURE], LEAST_EXPOSURE)

    @classmethod
    def growth_targets(cls, y: Floats) -> Floats:
        return (y[:, EVENTS] / cls.exposures(y))[:, None]

    @classmethod
    def growth_weights(cls, y: Floats, weights: Floats | None, settings: Settings) -> Floats:
        return cls.exposures(y) * (1 if weights is None else weights)

    @classmethod
    def stand_in(cls, data: Dataset) -> Dataset:
        """Rates, weighing their exposures. Short weights are exact when multiplied by copies."""
        weights = data.with_frequency(None).row_weights() * data.y[:, EXPOSURE]
        weights = (weights / weights.max()).astype(np.float32) * data.copies()
        return as_numbers(replace(data, weights=weights), cls.growth_targets(data.y))

    def shifted(self, shift: Floats) -> Floats:
        return self.with_more_events(shift * self.exposure)

    def with_more_events(self, more: Floats) -> Floats:
        more[0] = 0  # all the rows together are their own best guide
        events = np.maximum(self.events + more, 0)
        return _shrunk(events, self.exposure, self.weight[0] / self.rows[0])

    def agrees_with(self, other: Statistics) -> Flags:
        ours, theirs = (np.hstack([each.events, each.exposure]) for each in (self, other))
        return np.asarray(np.isclose(ours, theirs, rtol=CLOSE, atol=0).all(axis=1))

    def faults(self) -> Iterator[tuple[object, str]]:
        yield from super().faults()
        yield len(self.targets) == 1 and self.events.size and self.exposure.size, "it lacks events"
        yield self.events[0] > 0 and self.exposure[0] > 0, "the root has no events"
        yield np.hstack([self.events, self.exposure, self.value]) >= 0, "a rate is negative"

    @property
    def growth_weight(self) -> Floats:
        return self.exposure[:, 0]

    cover = growth_weight

    @property
    def scale(self) -> float:
        return float(self.mean[0, 0])

    def is_pure(self, node: int) -> bool:
        return not self.impurity[node]

    def facts(self, node: int) -> Facts:
        low, high = (float(x[0]) for x in self.interval(self.moments(0).take(np.array([node]))))
        return Facts(
            mean=float(self.mean[node, 0]),
            events=int_if_whole(self.events[node, 0]),
            exposure=float(self.exposure[node, 0]),
            interval=(low, high) if self.exposure[node, 0] else None,
        )

    def record(self, node: int) -> dict[str, Any]:
        facts = self.facts(node)
        own = {"events": facts.events, "exposure": facts.exposure}
        return own | {"rate": facts.mean, "interval": facts.interval}

    def require_chances(self, otherwise: str = "") -> None:
        raise HornbeamError(otherwise or "This tree predicts rates, not probabilities.")

    def risks(self, by: str) -> Floats:
        """By "error", as in rpart, the deviance is that of the shrunk rate."""
        if by == "impurity":
            return super().risks(by)
        shrinking = Poisson.losses(self.mean[:, 0], self.value[:, 0])
        return np.asarray((self.impurity + shrinking) * self.growth_weight)

    def row_losses(self, by: str, outputs: Floats, nodes: Ints, data: Dataset) -> Floats:
        return self.errors(data.y, outputs[nodes])[:, 0] / 2

    def constants(self, training: Dataset | None = None) -> tuple[Floats, Floats]:
        rate = self.mean[0] if training is None else _rate_of(training.y, training.row_weights())
        return rate, rate

    def errors(self, truth: Floats, predicted: Floats) -> Floats:
        """Each row's deviance."""
        return 2 * Poisson.losses(truth[:, [EVENTS]], truth[:, [EXPOSURE]] * predicted[..., :1])

    def training_error(self, leaves: Ints) -> float:
        return float(2 * self.risks("error")[leaves].sum() / self.weight[leaves].sum())

    @property
    def is_pruned_by_error(self) -> bool:
        return self.settings.sized_by == "error"

    def null_errors(self, rows: Predictions) -> Floats:
        return self.errors(rows.truth, _rate_of(rows.truth, rows.weights))

    def score(self, fold: Predictions, answers: Floats, pooled: Predictions) -> float:
        """The share of deviance explained. A fold with no events has none of its own."""
        null, of_all = (mean_of(self.null_errors(x), x.weights) for x in (fold, pooled))
        null = null if null > CLOSE * of_all else of_all
        return 1 - mean_of(self.errors(fold.truth, answers), fold.weights) / null if null else 0.0

    def mean_errors(self, pooled: Predictions) -> dict[str, float]:
        found = {"events": int_if_whole(float(pooled.weights @ pooled.truth[:, EVENTS]))}
        for whose, each in {"": pooled.predicted, "baseline_": pooled.zero_rule}.items():
            found[f"{whose}deviance"] = mean_of(self.errors(pooled.truth, each), pooled.weights)
            found[f"{whose}d2"] = Rates.score(self, pooled, each, pooled)
        return found

    def details(self, folds: Sequence[Predictions], pooled: Predictions) -> dict[str, Any]:
        expected = pooled.truth[:, EXPOSURE] * pooled.predicted[:, 0]
        return {"expected_events": float(pooled.weights @ expected)}

    def moments(self, focus: int, weighted: bool = True) -> Moments:
        """A group weighs its exposure, on a scale on which its total is a count of real events."""
        sizes, rate = self.effective_sizes(), np.where(self.weight > 0, self.mean[:, 0], 0)
        exposure = self.exposure[:, 0] * (sizes[0] / self.weight[0])
        return Moments(self.rows, exposure, sizes, rate, self.spread[:, 0] ** 2)

    def row_moments(self, rows: Predictions, focus: int) -> Moments:
        weights = rows.weights * self.exposures(rows.truth) * (rows.worth() / rows.weights.sum())
        return Moments.of_rows(self.growth_targets(rows.truth)[:, 0], weights, rows.frequency)

    @staticmethod
    def interval(groups: Moments) -> tuple[Floats, Floats]:
        """The exact Poisson interval (Garwood's)."""
        from scipy.special import gammaincinv

        events, tail = groups.total, (1 - CONFIDENCE) / 2
        exposure = np.where(groups.weight > 0, groups.weight, np.nan)
        low = np.where(events > 0, gammaincinv(events, tail), 0)
        return low / exposure, gammaincinv(events + 1, 1 - tail) / exposure

    def yardstick(self, means: Floats) -> Floats:
        return means

    def chance_rate_change(self, old: Floats, new: Floats) -> Floats:
        return chance_change(np.maximum(old[2], new[2]), old[0], new[0])

    @property
    def null_error(self) -> float:
        return float(2 * self.risks("impurity")[0] / self.weight[0])


def as_numbers(data: Dataset, y: Floats) -> Dataset:
    return replace(data, targets=(Target(data.targets[0].name, ()),), y=y, means_only=True)


def _shrunk(events: Floats, exposure: Floats, mean_weight: float) -> Floats:
    """The added event weighs no more than a row, or it would swamp weights that add up to 1."""
    one = min(mean_weight, 1)
    return np.asarray((events + one) / (exposure + one * exposure[0] / events[0]))


def _rate_of(y: Floats, weights: Floats) -> Floats:
    return ratio(weights @ y[:, [EVENTS]], weights @ y[:, [EXPOSURE]])
