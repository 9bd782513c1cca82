"""Classes as a target: a node keeps each one's weight, and predicts the cheapest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from hornbeam.arrays import Array, Flags, Floats, Ints, ratio
from hornbeam.outcomes.base import (
    CLOSE,
    TIE,
    Facts,
    Outcome,
    Predictions,
    Statistics,
    chance_change,
    chance_share_change,
    inherited,
    mean_of,
)
from hornbeam.outcomes.criteria import ClassCriterion, Entropy, Gini, Tally
from hornbeam.outcomes.moments import CONFIDENCE, Moments
from hornbeam.settings import Settings
from hornbeam.table.cells import class_code
from hornbeam.table.dataset import Dataset, class_starts
from hornbeam.table.schema import Label, Target
from hornbeam.wording import int_if_whole

if TYPE_CHECKING:
    from hornbeam.outcomes.sums import NodeSums

WIDEST_STEP, NARROWED_STEP = 1e11, 1e6  # from one class weight to the next, while growing
DRAWS = 8  # of a class, for each row of chances of three or more


@dataclass(frozen=True)
class ClassScore:
    """Precision is None for a class never predicted, and recall for one that never occurs."""

    label: Label
    rows: int
    precision: float | None
    recall: float | None


class Classes(Outcome):
    task, metric = "classification", "accuracy"
    criteria: ClassVar[dict[str, type[ClassCriterion]]] = {"gini": Gini, "entropy": Entropy}
    aliases: ClassVar = {"log_loss": "entropy"}
    parameters = "class_weight", "costs", "positive"
    predicts_outputs, ranking_metric = False, "auc"

    @classmethod
    def of_sums(cls, sums: "NodeSums", targets: tuple[Target, ...], settings: Settings) -> Self:
        counts = weights = sums.upward(sums.totals(False))
        if sums.weighted:
            weights = sums.upward(sums.totals(True))
        return cls.of_counts(targets, settings, sums.parent, sums.rows, counts, weights)

    @classmethod
    def of_counts(
        cls,
        targets: tuple[Target, ...],
        settings: Settings,
        parent: Ints,
        rows: Floats,
        class_rows: Floats,
        class_weights: Floats,
    ) -> Self:
        parts = list(pairwise(class_starts(targets).tolist()))
        weight = class_weights[:, : parts[0][1]].sum(axis=1)
        steering = class_weights * growth_factors(settings, len(targets))
        impurity = cls.criteria[settings.criterion].of_weights
        return cls(
            targets=targets,
            settings=settings,
            rows=rows,
            weight=weight,
            class_rows=class_rows,
            class_weights=class_weights,
            mean=class_rows[:, :0],
            spread=class_rows[:, :0],
            value=inherited(ratio(class_weights, weight[:, None]), weight, parent),
            impurity=np.add.reduce([impurity(steering[:, a:b]) for a, b in parts]) / len(parts),
        )

    @classmethod
    def growth_weights(cls, y: Floats, weights: Floats | None, settings: Settings) -> Floats | None:
        if len(factors := growth_factors(settings, y.shape[1])) == 1:
            return weights
        return factors[y[:, 0].astype(np.intp)] * (1 if weights is None else weights)

    def agrees_with(self, other: Statistics) -> Flags:
        is_close = np.isclose(other.class_weights, self.class_weights, rtol=CLOSE, atol=0)
        return np.asarray(is_close.all(axis=1))

    def faults(self) -> Iterator[tuple[object, str]]:
        yield from super().faults()
        for part in self.class_slices:
            yield self.value[:, part] >= 0, "a probability is negative"
            yield np.isclose(self.value[:, part].sum(axis=1), 1), "probabilities do not add up to 1"
        yield (
            set(self.overruled.values()) <= set(range(len(self.classes))),
            "a decision is no class",
        )

    @staticmethod
    def truth(data: Dataset) -> Floats:
        return np.asarray(data.y == np.arange(len(data.targets[0].classes)), float)

    @staticmethod
    def as_rows(outputs: Floats, random: np.random.Generator) -> tuple[Ints, Floats, Floats]:
        """Many classes' chances are rounded at random to eighths, which makes fewer copies."""
        shares = outputs
        if outputs.shape[1] > 2:
            steps = np.floor(outputs.cumsum(axis=1) * DRAWS + random.random((len(outputs), 1)))
            shares = np.diff(steps, prepend=0) / DRAWS
        rows, classes = np.nonzero(shares > 1e-9)
        return rows, classes[:, None] * 1.0, shares[rows, classes]

    @property
    def positive(self) -> int | None:
        if self.settings.positive is None and len(self.targets) == 1 and len(self.classes) == 2:
            return rarest_class(self.class_rows[0])
        return self.settings.positive

    @cached_property
    def growth_weight(self) -> Floats:
        factors = growth_factors(self.settings, len(self.targets))
        return self.weight if len(factors) == 1 else self.class_weights @ factors

    @cached_property
    def observed(self) -> Floats:
        weight = self.weight[:, None]
        return np.divide(self.class_weights, weight, out=self.value.copy(), where=weight > 0)

    @property
    def scale(self) -> float:
        return 1.0

    @property
    def stratum_rows(self) -> Floats:
        return self.class_rows

    @cached_property
    def decision(self) -> Ints:
        """The position of each node's predicted class, for the first target."""
        return self.node_decisions[:, 0]

    @cached_property
    def sample_weights(self) -> Floats:
        """Each node's weight of each class, before class weights multiplied it."""
        factors, rows = np.array(self.settings.class_weight or 1.0), self.class_rows.copy()
        return np.asarray(np.divide(self.class_weights, factors, out=rows, where=factors > 0))

    @cached_property
    def _sample_weight(self) -> Floats:
        return np.asarray(self.sample_weights.sum(axis=1))

    def costs(self, n_classes: int) -> Floats:
        """By true class and then prediction. The last line is for classes that training lacked."""
        known = 1 - np.eye(n_classes) if self.settings.costs is None else self.settings.costs
        return np.vstack([known, np.ones(n_classes)])

    def is_pure(self, node: int) -> bool:
        return bool(np.count_nonzero(self.class_weights[node]) == len(self.targets))

    def facts(self, node: int) -> Facts:
        decided, rates = self.decision[node], self.observed[node].tolist()
        return Facts(
            counts=self.by_class(map(int_if_whole, self.class_rows[node])),
            rates=self.by_class(rates) if self.rows[node] else None,
            rate=rates[decided] if self.rows[node] else None,
            probability=float(self.value[node, decided]),
        )

    def branch_facts(self, tally: Tally) -> dict[str, Any]:
        return {"counts": tuple(tuple(map(int_if_whole, each)) for each in tally.counts.tolist())}

    def record(self, node: int) -> dict[str, Any]:
        return {"class_rows": self.class_rows[node], "probabilities": self.value[node]}

    def fitted_attributes(self, y: Any = None) -> dict[str, Any]:
        """The classes keep the NumPy type of `y`, if it has one."""
        classes = [label_array(target.classes) for target in self.targets]
        is_list = isinstance(y, list | tuple) and len(classes) == 1
        dtype = getattr(np.asarray(y) if is_list else y, "dtype", None)
        if isinstance(dtype, np.dtype) and dtype.kind in "iufUSM":
            classes = [labels.astype(dtype) for labels in classes]
        if len(classes) == 1:
            return {"classes_": classes[0], "n_classes_": len(classes[0])}
        return {"classes_": classes, "n_classes_": np.array(list(map(len, classes)))}

    def decide(self, outputs: Floats) -> Ints:
        """The class of least expected cost, unless a cut-off says otherwise."""
        if (cutoff := self.settings.cutoff) is None:
            return self._cheapest(outputs)
        is_flagged = reaches(outputs[:, [cutoff.flagged]], cutoff.chance)
        return np.where(is_flagged, cutoff.flagged, self._cheapest(outputs, cutoff.flagged))

    def encode_decision(self, label: Any) -> float:
        return float(class_code(self.targets[0], label))

    def _cheapest(self, outputs: Floats, barred: int | None = None) -> Ints:
        """Ties go to the first class."""
        picks, costs = [], self.settings.costs
        for part in self.class_slices:
            expected = -outputs[:, part] if costs is None else outputs @ np.array(costs)
            if barred is not None:
                expected[:, barred] = np.inf
            least = expected.min(axis=1, keepdims=True)
            # No cost is negative, so rounding goes with the sum, however large other costs are.
            picks.append((expected <= least + TIE * (1 if costs is None else least)).argmax(axis=1))
        return np.stack(picks, axis=1)

    def decode(self, decisions: Array) -> Array:
        labels = [label_array(t.classes)[p] for t, p in zip(self.targets, decisions.T, strict=True)]
        is_mixed = len({each.dtype for each in labels}) > 1
        return np.stack(labels, axis=1, dtype=object if is_mixed else None)

    def by_target(self, outputs: Floats) -> Any:
        return outputs if len(self.targets) == 1 else [outputs[..., x] for x in self.class_slices]

    def output_behind(self, decision: Any) -> int:
        return int(decision)

    def require_chances(self, otherwise: str = "") -> None:
        pass

    def valid_outputs(self, outputs: Floats) -> Floats:
        return outputs.clip(0, 1)

    def risks(self, by: str) -> Floats:
        if by == "impurity":
            return super().risks(by)
        if self.settings.costs is not None:
            return np.asarray((self.class_weights @ np.array(self.settings.costs)).min(axis=1))
        each = (self.class_weights[:, part] for part in self.class_slices)
        if self.settings.by_weight:  # taking a huge weight from the total would leave nothing
            return np.asarray(np.mean([np.sort(part)[:, :-1].sum(axis=1) for part in each], axis=0))
        return np.asarray(np.mean([part.sum(axis=1) - part.max(axis=1) for part in each], axis=0))

    def root_loss(self, by: str) -> float:
        return float((self._losses_by_class(by, self.value[:1]) * self.class_weights[:1]).sum())

    def row_losses(self, by: str, outputs: Floats, nodes: Ints, data: Dataset) -> Floats:
        losses = self._losses_by_class(by, outputs)[nodes[:, None], data.slots.astype(np.intp)]
        return np.asarray(losses.sum(axis=1))

    def node_losses(self, by: str, parent: Ints, leaves: Ints, data: Dataset) -> Floats:
        if len(self.targets) > 1:
            return super().node_losses(by, parent, leaves, data)
        from hornbeam.kernels.sums import sum_up

        cells = leaves.astype(np.intp) * len(self.classes) + data.strata
        counted = np.bincount(cells, data.weights, self.value.size)
        sum_up(parent, arrived := counted.astype(float).reshape(self.value.shape))
        losses = self._losses_by_class(by, self.value)
        return np.stack([(arrived * losses).sum(axis=1), (arrived * losses**2).sum(axis=1)], axis=1)

    def _losses_by_class(self, by: str, chances: Floats) -> Floats:
        """For each row of predicted chances, the loss if each class were the true one.

        By "error" that is the cost of the decision. By "impurity" it is the Brier score, for
        entropy too, since a pure leaf's log loss would be infinite.
        """
        losses, decisions = np.empty_like(chances), self.decide(chances) if by == "error" else None
        for at, part in enumerate(self.class_slices):
            own = chances[:, part]
            if decisions is None:
                losses[:, part] = 1 - 2 * own + (own**2).sum(axis=1, keepdims=True)
            else:
                losses[:, part] = self.costs(own.shape[1])[:-1].T[decisions[:, at]]
        return losses / len(self.targets)

    def constants(self, training: Dataset | None = None) -> tuple[Floats, Floats]:
        totals = self.sample_weights[0]
        if training is not None:
            weights = np.repeat(training.row_weights(), len(self.targets))
            totals = np.bincount(training.slots.astype(np.intp).ravel(), weights, len(totals))
        commonest = np.array([totals[part].argmax() for part in self.class_slices], float)
        rates = totals / totals[self.class_slices[0]].sum()
        return commonest, self._cheapest(rates[None])[0].astype(float)

    def errors(self, truth: Floats, predicted: Floats) -> Floats:
        return np.asarray(self.costs(len(self.classes))[truth.astype(int), predicted.astype(int)])

    def training_error(self, leaves: Ints) -> float:
        costs = self.costs(len(self.classes))[:-1].T[self.decision[leaves]]
        weights = self.sample_weights[leaves]
        return float((weights * costs).sum() / weights.sum())

    @property
    def is_pruned_by_error(self) -> bool:
        return self.settings.sized_by == "error" and self.settings.class_weight is None

    def score(self, fold: Predictions, answers: Floats, pooled: Predictions) -> float:
        return mean_of((fold.truth == answers).all(axis=1), fold.weights)

    def mean_errors(self, pooled: Predictions) -> dict[str, Any]:
        if len(self.targets) > 1:
            return {}
        costs = self._confusion(pooled) * self.costs(len(self.classes))
        cost = costs.sum() / pooled.weights.sum()
        baseline = self.errors(pooled.truth[:, 0], pooled.cheapest[:, 0])
        return {"cost": float(cost), "baseline_cost": mean_of(baseline, pooled.weights)}

    def details(self, folds: Sequence[Predictions], pooled: Predictions) -> dict[str, Any]:
        if len(self.targets) > 1:
            return {}
        confusion, true = self._confusion(pooled), pooled.truth[:, 0].astype(int)
        counts = pooled.copies() * (pooled.weights > 0)
        rows = np.bincount(true + 1, counts, len(self.classes) + 1)[1:].astype(int)
        precision = map(_share, confusion.diagonal(), confusion.sum(axis=0))
        recall = map(_share, confusion.diagonal(), confusion.sum(axis=1))
        is_count = (pooled.weights == pooled.copies()).all()
        areas = [area for area in map(_mean_auc, folds) if area is not None]
        return {
            "confusion": confusion[:-1].astype(int if is_count else float).tolist(),
            "per_class": list(map(ClassScore, self.classes, rows.tolist(), precision, recall)),
            "auc": float(np.mean(areas)) if areas else None,
        }

    def _confusion(self, rows: Predictions) -> Floats:
        """Weights, laid out as `costs` are."""
        confusion = np.zeros((len(self.classes) + 1, len(self.classes)))
        cells = rows.truth[:, 0].astype(int), rows.predicted[:, 0].astype(int)
        np.add.at(confusion, cells, rows.weights)
        return confusion

    def condensed(self, truth: Floats, predicted: Floats, weights: Floats) -> Floats:
        pairs, pair = np.unique((truth + 1) * len(self.classes) + predicted, return_inverse=True)
        shifted, said = np.divmod(pairs, len(self.classes))
        return np.stack([shifted - 1, said, np.bincount(pair, weights)], axis=1)

    def focus(self, label: Any = None) -> int:
        """Where no class stands out, the rarest."""
        if label is None:
            return rarest_class(self.class_rows[0]) if self.positive is None else self.positive
        return class_code(self.targets[0], label)

    @property
    def foci(self) -> list[int]:
        return list(range(len(self.classes))) if self.positive is None else [self.positive]

    def moments(self, focus: int, weighted: bool = True) -> Moments:
        counts = self._counts(weighted)
        weight = self.rows if counts is self.class_rows else self._sample_weight
        rate = ratio(counts[:, focus], weight).clip(max=1)
        return Moments(self.rows, weight, self.effective_sizes(weighted), rate, rate * (1 - rate))

    @staticmethod
    def amounts(truth: Floats, focus: int) -> Floats:
        return np.asarray(truth == focus, float)

    @staticmethod
    def interval(groups: Moments) -> tuple[Floats, Floats]:
        """Wilson's."""
        rows, rate = np.where(groups.effective > 0, groups.effective, np.nan), groups.mean
        pull = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / rows
        middle = (rate + pull / 2) / (1 + pull)
        reach = np.sqrt(pull * (groups.variance + pull / 4)) / (1 + pull)
        return (middle - reach).clip(0, rate), (middle + reach).clip(rate, 1)

    @staticmethod
    def ranking(covariance: float, variance: float, rank_variance: float) -> float:
        return 0.5 + covariance / variance

    def yardstick(self, means: Floats) -> Floats:
        return np.minimum(means, 1 - means)

    def _counts(self, weighted: bool) -> Floats:
        """Class weights never count, and sample weights only if `weighted`."""
        return self.sample_weights if weighted and self.settings.weighted else self.class_rows

    @np.errstate(invalid="ignore")
    def rates(self, weighted: bool) -> tuple[Floats, Floats]:
        counts = self._counts(weighted)
        rate = counts[np.arange(len(counts)), self.decision] / counts.sum(axis=1)
        return rate, rate * (1 - rate)

    def row_rates(self, truth: Floats, leaves: Ints) -> tuple[Floats, Floats]:
        return np.zeros(len(self.rows)), truth == self.decision[leaves]

    def chance_rate_change(self, old: Floats, new: Floats) -> Floats:
        """By the likelihood ratio, which unlike a normal curve holds for a few rare events."""
        rows, rates = np.array([old[0], new[0]]), np.array([old[1], new[1]]).clip(0, 1)
        pooled, gap = np.average(rates, axis=0, weights=rows), (new[1] - old[1]) ** 2
        deviance = sum(
            2 * (rows * own * np.log(ratio(own, common).clip(TIE))).sum(axis=0)
            for own, common in ((rates, pooled), (1 - rates, 1 - pooled))
        )
        per_row = (1 / rows).sum(axis=0)
        variance = np.where(deviance > CLOSE, ratio(gap, deviance * per_row), pooled * (1 - pooled))
        return np.asarray(chance_change(variance, *rows) + per_row / 4)

    def training_score(self, leaves: Ints, weighted: bool) -> float:
        counts = self._counts(weighted)
        return float(counts[leaves, self.decision[leaves]].sum() / counts[0].sum())

    def optimism(self, relative_error: float) -> float:
        return 0.0 if self.settings.costs else relative_error * float(1 - self.observed[0].max())

    def new_score(
        self, rows: Predictions, training: float, weighted: bool
    ) -> tuple[float, float, Floats]:
        commonest = self._counts(weighted)[:1].argmax(axis=1).astype(float)
        score, baseline = (self.score(rows, each, rows) for each in (rows.predicted, commonest))
        return score, baseline, chance_share_change(training, self.rows[0], score, rows.worth())


def reaches(chances: Floats, least: float) -> Flags:
    """Whether chances meet a cut-off. Rounding in a blend of leaves must not tip the decision."""
    return chances >= least - TIE


def rarest_class(rows: Array) -> int:
    """The class with fewest rows; of several, the last."""
    return len(rows) - 1 - int(rows[::-1].argmin())


def growth_factors(settings: Settings, n_targets: int = 1) -> Floats:
    """What each class's weight is multiplied by while growing; a lone 1 if by nothing."""
    factors, weights = cost_factors(settings), np.array(settings.class_weight or 1.0)
    if n_targets > 1 or weights.max() <= WIDEST_STEP * weights.min():
        return factors
    # Beside so heavy a class, rounding would hide the others. A smaller step ranks splits alike.
    sizes, place = np.unique(weights, return_inverse=True)
    steps = np.append(1, ratio(sizes[1:], sizes[:-1]))
    relief = np.cumprod(np.where(steps > WIDEST_STEP, NARROWED_STEP / steps.clip(1), 1))
    return factors * relief[place] if relief[-1] < 1 else factors


def cost_factors(settings: Settings) -> Floats:
    """How much more each class counts while growing: its mean cost of being mistaken."""
    if settings.costs is None or (n_classes := len(settings.costs)) == 1:
        return np.ones(1)
    costs = np.array(settings.costs)
    mistaken: Floats = (costs.sum(axis=1) - costs.diagonal() * n_classes) / (n_classes - 1)
    # A class that is free to mistake still has to weigh something, or its rows would vanish.
    return np.maximum(mistaken, 1e-6 * mistaken.max())


def label_array(labels: tuple[Any, ...]) -> Array:
    """Labels in an array that gives each back unchanged."""
    if not isinstance(labels[0], str) and np.array(labels).tolist() == list(labels):
        return np.array(labels)
    return np.array(labels, dtype=object)


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _mean_auc(fold: Predictions) -> float | None:
    """The area under the ROC curve of each class against the rest, averaged over those present."""
    truth, weights = fold.truth[:, 0], fold.weights
    if len(present := np.unique(truth[weights > 0]).astype(int)) < 2 or fold.outputs is None:
        return None
    chances = fold.outputs()
    return float(np.mean([auc(truth == at, chances[:, at], weights) for at in present if at >= 0]))


def auc(is_member: Flags, chances: Floats, weights: Floats) -> float:
    """How often a member outranks another row; a tie is half. scikit-learn is slow to import."""
    rank = np.unique(chances, return_inverse=True)[1]
    members, others = (np.bincount(rank, weights * side) for side in (is_member, ~is_member))
    return float(members / members.sum() @ (others.cumsum() - others / 2) / others.sum())
