"""Numbers as a target: a node keeps their mean and spread, and predicts a typical one."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

import numpy as np

from hornbeam.arrays import Flags, Floats, Ints, ratio
from hornbeam.codes import Metric, Task
from hornbeam.errors import HornbeamError, quoted
from hornbeam.outcomes.base import (
    CLOSE,
    Facts,
    Outcome,
    Predictions,
    Statistics,
    chance_change,
    inherited,
    mean_of,
)
from hornbeam.outcomes.criteria import AbsoluteError, Poisson, SquaredError, Tally
from hornbeam.outcomes.moments import CONFIDENCE, Moments
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.table.schema import Target

if TYPE_CHECKING:
    from hornbeam.outcomes.sums import NodeSums, RangeSums

ROWS_FOR_A_WILD_ONE, WILD_SPANS = 200, 3  # wild is that many spans of the others beyond them
FEWEST_FOR_A_VARIANCE = 30  # rows
FEWEST_FOR_R2 = 20  # rows; with fewer, even its uncertainty is uncertain
LARGEST_DECISION = 1e150  # whose square is still a number


class Numbers(Outcome):
    task: ClassVar[Task] = "regression"
    metric: ClassVar[Metric] = "r2"
    criteria: ClassVar[dict[str, type[SquaredError]]] = {
        "squared_error": SquaredError,
        "absolute_error": AbsoluteError,
        "poisson": Poisson,
    }
    aliases: ClassVar = {"friedman_mse": "squared_error"}
    has_quartiles, ranking_metric = True, "correlation"

    @classmethod
    def of_sums(cls, sums: "NodeSums", targets: tuple[Target, ...], settings: Settings) -> Self:
        # A second pass about the first one's means loses no digits.
        rough = sums.totals(True, np.zeros((len(sums.leaves), len(targets))))
        centres = ratio(rough[:, 1::2], rough[:, :1])
        fine = sums.totals(True, centres)
        leaf_weight, shifts = fine[:, :1], ratio(fine[:, 1::2], fine[:, :1])
        weight = sums.upward(leaf_weight)
        mean = ratio(sums.upward(leaf_weight * (centres + shifts)), weight)
        mean[sums.leaves] = centres + shifts
        # A node's squares are its leaves' own, plus those between siblings below it.
        between = np.zeros_like(mean)
        for left, right in sums.sibling_pairs():
            balance = ratio(weight[left], weight[sums.parent[left]]) * weight[right]
            np.add.at(between, sums.parent[left], balance * (mean[left] - mean[right]) ** 2)
        within = np.maximum(fine[:, 2::2] - leaf_weight * shifts**2, 0)
        variance, weight = ratio(sums.upward(within, between), weight), weight[:, 0]
        own = cls.criteria[settings.criterion].at_nodes(cast("RangeSums", sums), mean, weight)
        return cls(
            targets=targets,
            settings=settings,
            rows=sums.rows,
            weight=weight,
            class_rows=mean[:, :0],
            class_weights=mean[:, :0],
            mean=inherited(mean, weight, sums.parent),
            spread=np.sqrt(variance),
            value=inherited(own.get("value", mean), weight, sums.parent),
            impurity=own.get("impurity", variance.mean(axis=1)),
        )

    @staticmethod
    def tamed(data: Dataset) -> Dataset:
        n_rows, order = data.n_rows, np.argsort(data.y[:, 0])
        n_wild = min(1 + n_rows // ROWS_FOR_A_WILD_ONE, (n_rows - 1) // 2)
        ends = np.searchsorted(data.copies()[order].cumsum(), [n_wild + 1, n_rows - n_wild])
        low, high = data.y[order[ends], 0]
        reach = WILD_SPANS * (high - low)
        y = data.y.clip(low - reach, high + reach)
        return data if not reach or np.array_equal(y, data.y) else replace(data, y=y)

    def agrees_with(self, other: Statistics) -> Flags:
        noise = CLOSE * self.scale + 1e-14 * np.abs(self.mean)
        is_close = (np.abs(other.mean - self.mean) <= noise).all(axis=1)
        return np.asarray(is_close | (self.weight == 0))

    def faults(self) -> Iterator[tuple[object, str]]:
        yield from super().faults()
        yield self.outputs_if_overruled() == self.value, "a decision is not its leaf's value"

    def encode_decision(self, label: Any) -> float:
        is_count = issubclass(self.criterion, Poisson)
        with suppress(TypeError, ValueError, OverflowError):
            if (0 if is_count else -LARGEST_DECISION) < float(label) < LARGEST_DECISION:
                return float(label)
        raise HornbeamError(
            f"This tree predicts numbers{' above 0' * is_count}, and {quoted(label)} is not one."
        )

    def outputs_if_overruled(self) -> Floats:
        return self.node_decisions

    @property
    def observed(self) -> Floats:
        return self.mean

    @property
    def scale(self) -> float:
        return float(self.spread[0, 0])

    def is_pure(self, node: int) -> bool:
        return not self.spread[node].any()

    def facts(self, node: int) -> Facts:
        mean, spread = float(self.mean[node, 0]), float(self.spread[node, 0])
        return Facts(mean=mean, spread=spread, quartiles=self._quartiles(node))

    def _quartiles(self, node: int) -> tuple[float, ...] | None:
        return tuple(self.quartiles[node].tolist()) or None if self.rows[node] else None

    def branch_facts(self, tally: Tally) -> dict[str, Any]:
        return {"means": tuple(np.where(tally.rows > 0, tally.mean, np.array(None)))}

    def record(self, node: int) -> dict[str, Any]:
        mean, spread = self.mean[node].squeeze(), self.spread[node].squeeze()
        return {"mean": mean, "sd": spread, "quartiles": self._quartiles(node)}

    def row_losses(self, by: str, outputs: Floats, nodes: Ints, data: Dataset) -> Floats:
        losses = self.criteria[self.settings.criterion].losses(data.y, outputs[nodes])
        return np.asarray(losses.mean(axis=1))

    def constants(self, training: Dataset | None = None) -> tuple[Floats, Floats]:
        mean = self.mean[0] if training is None else np.average(training.y, 0, training.weights)
        return mean, mean

    def errors(self, truth: Floats, predicted: Floats) -> Floats:
        return (truth - predicted) ** 2

    def training_error(self, leaves: Ints) -> float:
        squares = (self.spread**2 + (self.mean - self.value) ** 2)[leaves, 0]
        return mean_of(squares, self.weight[leaves])

    @property
    def is_pruned_by_error(self) -> bool:
        return self.settings.criterion == "squared_error"

    def score(self, fold: Predictions, answers: Floats, pooled: Predictions) -> float:
        """The share of variance explained, averaged over targets. A constant has none."""
        variance = _variance(fold)
        if not variance.all():  # as in a fold of one row
            variance = np.where(variance > 0, variance, _variance(pooled))
        squared = np.average((fold.truth - answers) ** 2, axis=0, weights=fold.weights)
        unexplained = np.divide(squared, variance, np.ones_like(variance), where=variance > 0)
        return float(1 - unexplained.mean())

    def mean_errors(self, pooled: Predictions) -> dict[str, float]:
        found = {}
        for whose, each in {"": pooled.predicted, "baseline_": pooled.zero_rule}.items():
            found[f"{whose}rmse"] = mean_of(self.errors(pooled.truth, each), pooled.weights) ** 0.5
            found[f"{whose}r2"] = self.score(pooled, each, pooled)
        return found

    def details(self, folds: Sequence[Predictions], pooled: Predictions) -> dict[str, Any]:
        return {
            "mae": mean_of(np.abs(pooled.truth - pooled.predicted), pooled.weights),
            "baseline_mae": mean_of(np.abs(pooled.truth - pooled.zero_rule), pooled.weights),
        }

    def condensed(self, truth: Floats, predicted: Floats, weights: Floats) -> Floats:
        """Two rows, with the same mean, variance and squared error."""
        mean = truth[0] + mean_of(truth - truth[0], weights)
        spread, error = (mean_of((truth - each) ** 2, weights) ** 0.5 for each in (mean, predicted))
        return np.array([(y, y + error, weights.sum() / 2) for y in (mean - spread, mean + spread)])

    def focus(self, label: Any = None) -> int:
        if label is not None:
            raise HornbeamError("This tree predicts no classes, so it has no positive class.")
        return 0

    def moments(self, focus: int, weighted: bool = True) -> Moments:
        mean = np.where(self.weight > 0, self.mean[:, 0], 0)
        return Moments(self.rows, self.weight, self.effective_sizes(), mean, self.spread[:, 0] ** 2)

    @staticmethod
    def interval(groups: Moments) -> tuple[Floats, Floats]:
        """Student's."""
        from scipy.special import stdtrit

        freedom = np.where(groups.effective > 1 + CLOSE, groups.effective - 1, np.nan)
        reach = stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(groups.variance / freedom)
        return groups.mean - reach, groups.mean + reach

    @staticmethod
    def ranking(covariance: float, variance: float, rank_variance: float) -> float:
        return covariance / math.sqrt(variance * rank_variance) if rank_variance else 0.0

    def yardstick(self, means: Floats) -> Floats:
        """Skewed amounts can double within a fraction of their standard deviation."""
        are_amounts = (self.mean >= 0).all()
        return np.minimum(means, self.scale) if are_amounts else np.full_like(means, self.scale)

    def rates(self, weighted: bool) -> tuple[Floats, Floats]:
        return self.mean[:, 0], self.spread[:, 0] ** 2

    def row_rates(self, truth: Floats, leaves: Ints) -> tuple[Floats, Floats]:
        return self.value[:, 0], truth

    def chance_rate_change(self, old: Floats, new: Floats) -> Floats:
        # A small leaf's own variance says little, so there the target's is the least.
        least = self.scale**2 * np.minimum(FEWEST_FOR_A_VARIANCE / np.minimum(old[0], new[0]), 1)
        return chance_change(np.maximum(np.maximum(old[2], new[2]), least), old[0], new[0])

    def training_score(self, leaves: Ints, weighted: bool) -> float:
        return _explained(self.training_error(leaves), self.null_error)

    @property
    def null_error(self) -> float:
        """The mean of `errors` on the training rows, for their best constant answer."""
        return self.scale**2

    def null_errors(self, rows: Predictions) -> Floats:
        """Each of some other rows' `errors`, for theirs."""
        shifted = rows.truth - rows.truth[0]  # so that a constant has no variance at all
        return np.asarray((shifted - mean_of(shifted, rows.weights)) ** 2)

    def optimism(self, relative_error: float) -> float:
        return relative_error

    def new_score(
        self, rows: Predictions, training: float, weighted: bool
    ) -> tuple[float, float, Floats]:
        mean = partial(mean_of, weights=rows.weights)
        deviations, errors = self.null_errors(rows), self.errors(rows.truth, rows.predicted)
        variance, worth = mean(deviations) or self.null_error, rows.worth()
        # If the score were unchanged, the errors would be this part of the deviations, on average.
        excess = (errors - (1 - training) * deviations) / (variance or 1)
        by_chance = chance_change(mean((excess - mean(excess)) ** 2), self.rows[0], worth)
        return (
            _explained(mean(errors), variance),
            _explained(mean(self.errors(rows.truth, self.mean[0])), variance),
            by_chance if worth >= FEWEST_FOR_R2 else np.array(np.inf),
        )


def _variance(rows: Predictions) -> Floats:
    shifted = rows.truth - rows.truth[rows.weights.argmax()]  # so that a constant gives exactly 0
    centred = shifted - np.average(shifted, axis=0, weights=rows.weights)
    return np.asarray(np.average(centred**2, axis=0, weights=rows.weights))


def _explained(squared_error: float, variance: float) -> float:
    """R². As in scikit-learn, a constant target is explained in full or not at all."""
    return 1 - squared_error / variance if variance else float(squared_error == 0)
