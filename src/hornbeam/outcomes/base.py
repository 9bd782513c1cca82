"""What a kind of target has to provide. Each kind is a subclass of `Outcome`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import pairwise
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from hornbeam.arrays import Array, Flags, Floats, Ints, ratio
from hornbeam.codes import Metric, Task
from hornbeam.errors import HornbeamError
from hornbeam.outcomes.annotations import Annotation
from hornbeam.outcomes.criteria import Criterion, Tally
from hornbeam.outcomes.moments import Moments
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset, class_starts
from hornbeam.table.schema import Target

if TYPE_CHECKING:
    from hornbeam.outcomes.sums import NodeSums

TIE = 1e-12  # chances, costs or weights that are this close, relatively, are tied
CLOSE = 1e-7  # sums of the same rows in another order agree far better than this
FALSE_ALARMS = 0.001  # the chance that a drift limit is passed though nothing has changed
# The columns of the statistics that not every tree has. One that lacks them has a width of 0.
OPTIONAL_WIDTHS = {
    "quartiles": 3,
    "effective": 1,
    "events": 1,
    "exposure": 1,
    "life_range": 2,
    "significance": 2,
}
STATISTICS = (
    *("rows", "weight", "class_rows", "class_weights", "mean", "spread", "value", "impurity"),
    *OPTIONAL_WIDTHS,
)
LIFE_COLUMNS = 4  # the first fields of a `LifeTable`


@cache
def _absent() -> Floats:
    return np.empty((0, LIFE_COLUMNS))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Statistics:
    """What training saw at each node. A kind of target leaves out the columns it has no use for."""

    targets: tuple[Target, ...]
    settings: Settings
    rows: Floats  # fractional only where C4.5 shared rows among branches
    weight: Floats  # sample weights times class weights; never costs
    class_rows: Floats  # the classes of several targets lie end to end
    class_weights: Floats
    mean: Floats
    spread: Floats  # the standard deviation
    value: Floats  # the node's outputs: class probabilities, or a number for each target
    impurity: Floats  # in the criterion's unit (entropy in bits), with classes weighted by costs
    events: Floats = field(default_factory=_absent)  # by weight, as is the exposure
    exposure: Floats = field(default_factory=_absent)
    significance: Floats = field(default_factory=_absent)  # statistic; log adjusted p-value
    # The rest are absent until `tree/distributions.py` fills them, and from older files.
    quartiles: Floats = field(default_factory=_absent)
    effective: Floats = field(default_factory=_absent)  # what weighted rows are worth, in rows
    life_table: Floats = field(default_factory=_absent)  # the leaves' tables, end to end
    life_range: Floats = field(default_factory=_absent)  # each node's lines of that table
    annotations: tuple[Annotation, ...] = ()  # in the order of their nodes

    def __post_init__(self) -> None:
        nothing = np.empty((len(self.rows), 0))
        for name in OPTIONAL_WIDTHS:
            if not vars(self)[name].size:
                vars(self)[name] = nothing

    @property
    def classes(self) -> tuple[Any, ...]:
        """The (first) target's labels; empty for regression."""
        return self.targets[0].classes

    @cached_property
    def names(self) -> dict[int, str]:
        """Of the nodes that were given one."""
        return {each.node: each.name for each in self.annotations if each.name is not None}

    @cached_property
    def overruled(self) -> dict[int, float]:
        """The encoded decisions that were set by hand, by leaf."""
        return {each.node: each.decision for each in self.annotations if each.decision is not None}

    @cached_property
    def class_slices(self) -> list[slice]:
        """Where each target's classes lie in the class arrays."""
        return [slice(*ends) for ends in pairwise(class_starts(self.targets).tolist())]


@dataclass(frozen=True)
class Facts:
    """One node in plain values, for users' programs. What does not apply is None."""

    counts: dict[Any, float] | None = None
    rates: dict[Any, float] | None = None  # by weight; None if no row came
    rate: float | None = None  # that of the class predicted
    probability: float | None = None
    mean: float | None = None
    spread: float | None = None
    quartiles: tuple[float, ...] | None = None
    events: float | None = None
    exposure: float | None = None
    interval: tuple[float, float] | None = None  # of a rate of events, or a relative risk
    median_time: float | None = None


@dataclass(frozen=True)
class Predictions:
    """Encoded answers for some rows, with a column for each target, beside constant answers."""

    truth: Floats  # -1 for a class that training lacked
    predicted: Floats
    weights: Floats
    zero_rule: Floats  # training's commonest class, or its mean
    cheapest: Floats  # the best constant answer, given the costs of mistakes
    outputs: Callable[[], Floats] | None = None  # what `predicted` was decided from
    frequency: Floats | None = None  # as in a `Dataset`

    def copies(self) -> Floats:
        return np.ones(len(self.weights)) if self.frequency is None else self.frequency

    def worth(self, chosen: Array | slice = slice(None)) -> float:
        """How many rows of equal weight some of these are worth."""
        weights = self.weights[chosen]
        squares = ratio(np.square(weights / (weights.sum() or 1)), self.copies()[chosen]).sum()
        return float(1 / squares) if squares else 0.0

    def take(self, rows: Array) -> "Predictions":
        """Some rows, whose constant answers must be those of `scores.pooled`."""
        parts = self.truth, self.predicted, self.weights, self.zero_rule, self.cheapest
        truth, predicted, weights, zero_rule, cheapest = (each[rows] for each in parts)
        return Predictions(
            truth, predicted, weights, zero_rule, cheapest, None, self.copies()[rows]
        )


class Outcome(Statistics, ABC):
    """The statistics of one tree's nodes, with all that depends on its kind of target.

    `by` is "error" or "impurity", as in the `prune_by` parameter.
    """

    task: ClassVar[Task]  # how a table's target is encoded
    metric: ClassVar[Metric]
    criteria: ClassVar[Mapping[str, type[Criterion]]]  # the first is the default
    aliases: ClassVar[Mapping[str, str]] = {}  # other names for criteria
    parameters: ClassVar[tuple[str, ...]] = ()  # those that no other kind takes
    limits: ClassVar[Mapping[str, int]] = {}  # defaults that overrule a learner's
    predicts_outputs: ClassVar[bool] = True  # so a decision by hand replaces its leaf's output
    has_quartiles: ClassVar[bool] = False
    has_curves: ClassVar[bool] = False
    has_gains: ClassVar[bool] = True  # a ranking can be judged by the total that it gathers early
    ranking_metric: ClassVar[Literal["auc", "correlation"]]

    # Summing rows

    @staticmethod
    def for_training(data: Dataset) -> Dataset:
        """The rows, with any part of their targets that depends on all of them."""
        return data

    def aligned(self, data: Dataset) -> Dataset:
        """Other rows, with that part as training would have given it to them."""
        return data

    @classmethod
    @abstractmethod
    def of_sums(cls, sums: "NodeSums", targets: tuple[Target, ...], settings: Settings) -> Self:
        """The statistics of the rows at each node."""

    @staticmethod
    def exposures(y: Floats) -> Floats:
        """How much each row counts in a node's rate or mean, apart from its weight."""
        return np.ones(len(y))

    @classmethod
    def growth_targets(cls, y: Floats) -> Floats:
        """The class or number of each row, for each target, by which splits are chosen."""
        return y

    @classmethod
    def growth_weights(cls, y: Floats, weights: Floats | None, settings: Settings) -> Floats | None:
        """How much each row counts when splits are chosen."""
        return weights

    @abstractmethod
    def agrees_with(self, other: Statistics) -> Flags:
        """The nodes at which other rows of the same weight have the same targets."""

    def faults(self) -> Iterator[tuple[object, str]]:
        """What must hold of a model file's statistics, each with the fault if it does not."""
        yield self.targets[0].task == self.task, "the criterion does not suit the target"

    # Learning from a guide

    @classmethod
    def stand_in(cls, data: Dataset) -> Dataset:
        """The rows with plain classes or numbers for a target, as guides and tests need."""
        return data

    def shifted(self, shift: Floats) -> Floats:
        """The nodes' outputs, if the mean of each one's stand-ins were greater by so much."""
        return self.value + shift

    @staticmethod
    def truth(data: Dataset) -> Floats:
        """The outputs that would predict each row perfectly."""
        return data.y

    @staticmethod
    def tamed(data: Dataset) -> Dataset:
        """The rows, with no target so wild that it would hide every pattern."""
        return data

    @staticmethod
    def as_rows(outputs: Floats, random: np.random.Generator) -> tuple[Ints, Floats, Floats]:
        """Targets that stand for rows of outputs: whose row each is, and its share of that row."""
        return np.arange(len(outputs)), outputs, np.ones(len(outputs))

    # Describing nodes

    @property
    def positive(self) -> int | None:
        """The position of the class whose rate is shown, if there is one."""
        return None

    @property
    def criterion(self) -> type[Criterion]:
        return self.criteria[self.settings.criterion]

    @property
    def growth_weight(self) -> Floats:
        """The weight that `impurity` was measured on."""
        return self.weight

    @property
    def cover(self) -> Floats:
        """The weight by which the children's means average to their parent's."""
        return self.weight

    @property
    @abstractmethod
    def observed(self) -> Floats:
        """Weighted class rates or means as seen in training, which `value` may differ from."""

    @property
    @abstractmethod
    def scale(self) -> float:
        """The size of a large difference between two outputs."""

    @property
    def stratum_rows(self) -> Floats:
        """Each node's rows in each of `Dataset.strata`."""
        return self.rows[:, None]

    @abstractmethod
    def is_pure(self, node: int) -> bool:
        """Whether all its rows have the same targets."""

    @abstractmethod
    def facts(self, node: int) -> Facts: ...

    @abstractmethod
    def branch_facts(self, tally: Tally) -> dict[str, Any]:
        """The fields of a `Candidate` that describe its branches' targets."""

    @abstractmethod
    def record(self, node: int) -> dict[str, Any]:
        """A node's fields in the command line's JSON."""

    def fitted_attributes(self, y: Any = None) -> dict[str, Any]:
        """What scikit-learn expects an estimator to say of the target `y` that it was fitted on."""
        return {}

    def by_class(self, amounts: Iterable[Any]) -> dict[Any, Any] | None:
        """Amounts under their classes' labels; None where there are no classes."""
        return dict(zip(self.classes, amounts, strict=False)) or None

    # Predicting

    def decide(self, outputs: Floats) -> Array:
        """Encoded predictions from rows of outputs, with a column for each target."""
        return outputs

    @cached_property
    def node_decisions(self) -> Array:
        """Each node's encoded prediction, with a column for each target."""
        decided = self.decide(self.value)
        if self.overruled:
            decided = decided.copy()
            decided[list(self.overruled), 0] = list(self.overruled.values())
        return decided

    @abstractmethod
    def encode_decision(self, label: Any) -> float:
        """A class or a number that a user wants a leaf to predict. Raises if it cannot be one."""

    def outputs_if_overruled(self) -> Floats:
        """The nodes' outputs. Only a number changes with its decision; chances stay as they are."""
        return self.value

    def decode(self, decisions: Array) -> Array:
        """Encoded predictions in the user's own labels."""
        return decisions

    def by_target(self, outputs: Floats) -> Any:
        """An array whose last axis is by output, in the form in which users get predictions."""
        return outputs if len(self.targets) > 1 else outputs.take(0, axis=-1)

    def output_behind(self, decision: Any) -> int:
        """The output that speaks for an encoded prediction."""
        return 0

    def require_chances(self, otherwise: str = "") -> None:
        """Refuse a request for probabilities, unless the outputs are probabilities."""
        raise HornbeamError(otherwise or "A regression tree predicts numbers, not probabilities.")

    def survival_at(self, nodes: Ints, times: Any) -> Floats:
        """For a row at each of the nodes, the chance of no event up to each time."""
        raise HornbeamError("Only a survival tree gives chances of surviving, and this is not one.")

    def valid_outputs(self, outputs: Floats) -> Floats:
        """Outputs that rounding may have pushed out of their range, put back in it."""
        return outputs

    # Losses, which pruning lowers

    def risks(self, by: str) -> Floats:
        """Each node's training loss as a leaf."""
        return self.impurity * self.growth_weight

    def root_loss(self, by: str) -> float:
        """The sum of `row_losses` over the training rows, for a tree with no split."""
        return float(self.risks(by)[0])

    @abstractmethod
    def row_losses(self, by: str, outputs: Floats, nodes: Ints, data: Dataset) -> Floats:
        """Each row's loss when it gets the outputs of its node."""

    def node_losses(self, by: str, parent: Ints, leaves: Ints, data: Dataset) -> Floats:
        """For each node as a leaf, the weighted sums of its rows' losses and of their squares."""
        sums, nodes = np.zeros((2, len(parent))), leaves
        data = replace(data, values=data.values[:, :0])
        while len(nodes):
            losses = self.row_losses(by, self.value, nodes, data)
            np.add.at(sums[0], nodes, data.row_weights() * losses)
            np.add.at(sums[1], nodes, data.row_weights() * losses**2)
            nodes, data = parent[nodes[nodes > 0]], data.take(nodes > 0)
        return sums.T

    # Scores, which users read

    @abstractmethod
    def constants(self, training: Dataset | None = None) -> tuple[Floats, Floats]:
        """The zero rule's answers and the cheapest, for some rows or else for the root's."""

    @abstractmethod
    def errors(self, truth: Floats, predicted: Floats) -> Floats:
        """Each prediction's cost, or squared error."""

    @abstractmethod
    def training_error(self, leaves: Ints) -> float:
        """The mean of `errors` on the training rows, from what the leaves keep of them."""

    @property
    @abstractmethod
    def is_pruned_by_error(self) -> bool:
        """Whether the pruning table measures the same as `errors`."""

    @abstractmethod
    def score(self, fold: Predictions, answers: Floats, pooled: Predictions) -> float:
        """The `metric` of some answers for one fold's rows."""

    @abstractmethod
    def mean_errors(self, pooled: Predictions) -> dict[str, Any]:
        """The fields of an `Evaluation` that give its mean error, and the baseline's."""

    @abstractmethod
    def details(self, folds: Sequence[Predictions], pooled: Predictions) -> dict[str, Any]:
        """The further fields of an `Evaluation`."""

    @abstractmethod
    def condensed(self, truth: Floats, predicted: Floats, weights: Floats) -> Floats:
        """A few lines of truth, prediction and weight that score as all of these rows do."""

    # Ranking. Rows are ranked by one column of the outputs, which is called the focus.

    @abstractmethod
    def focus(self, label: Any = None) -> int:
        """The column for a user's `positive`, or else the usual one."""

    @property
    def foci(self) -> list[int]:
        """The columns that the tree is judged by: one, unless no class of several stands out."""
        return [0]

    @abstractmethod
    def moments(self, focus: int, weighted: bool = True) -> Moments:
        """Of each node's rows. Sample weights count only if `weighted`, where that can be told."""

    def row_moments(self, rows: Predictions, focus: int) -> Moments:
        """Of each row by itself."""
        return Moments.of_rows(self.amounts(rows.truth[:, 0], focus), rows.weights, rows.frequency)

    def effective_sizes(self, weighted: bool = True) -> Floats:
        return self.effective[:, 0] if weighted and self.effective.size else self.rows

    @staticmethod
    def amounts(truth: Floats, focus: int) -> Floats:
        """What each row adds to the total that a good ranking gathers early."""
        return truth

    @staticmethod
    @abstractmethod
    def interval(groups: Moments) -> tuple[Floats, Floats]:
        """The ends of each mean's confidence interval; NaN where there are too few rows."""

    @staticmethod
    @abstractmethod
    def ranking(covariance: float, variance: float, rank_variance: float) -> float:
        """The `ranking_metric`, from how the amounts vary with their ranks, which span 0 to 1."""

    @abstractmethod
    def yardstick(self, means: Floats) -> Floats:
        """Beside each mean, the size that a change in it is large or small against."""

    # Drift. A node's rate is how often its class is right, or its mean target.

    @abstractmethod
    def rates(self, weighted: bool) -> tuple[Floats, Floats]:
        """Each node's rate in training, and the variance of its rows' own rates."""

    @abstractmethod
    def row_rates(self, truth: Floats, leaves: Ints) -> tuple[Floats, Floats]:
        """A typical rate for each node, and each row's own rate at its leaf."""

    @abstractmethod
    def chance_rate_change(self, old: Floats, new: Floats) -> Floats:
        """How far leaves' rates may move by chance, given lines of rows, rates and variances."""

    @abstractmethod
    def training_score(self, leaves: Ints, weighted: bool) -> float: ...

    @abstractmethod
    def optimism(self, relative_error: float) -> float:
        """The fall in score that matches a rise in the pruning table's error."""

    @abstractmethod
    def new_score(
        self, rows: Predictions, training: float, weighted: bool
    ) -> tuple[float, float, Floats]:
        """The score on new rows, the zero rule's, and how far chance could move the first."""


def inherited(outputs: Array, weight: Floats, parent: Ints) -> Array:
    """The outputs, where a node that no row reached takes those of the node above."""
    if weight.all():
        return outputs
    source = np.where((weight > 0) | (parent < 0), np.arange(len(parent)), parent)
    while (source[source] != source).any():
        source = source[source]
    return outputs[source]


def mean_of(amounts: Array, weights: Floats) -> float:
    """The weighted mean over rows, and then the plain one over targets."""
    return float(np.average(amounts, axis=0, weights=weights).mean())


def deviations_by_chance(n_tests: int, sides: int = 2) -> float:
    """How many standard errors the greatest of some figures may be off by chance (Bonferroni)."""
    return -NormalDist().inv_cdf(FALSE_ALARMS / sides / n_tests)


def chance_change(variance: Any, old_rows: Any, new_rows: Any) -> Floats:
    """How far two samples' means may differ by chance, wherever among these they are compared."""
    deviations = deviations_by_chance(np.size(variance))
    return np.asarray(deviations * np.sqrt(variance * (1 / old_rows + 1 / new_rows)))


def chance_share_change(old: Any, old_rows: Any, new: Any, new_rows: Any) -> Floats:
    """Likewise for shares, which move in steps of a row: hence Yates's half row on each side."""
    pooled = np.clip((old * old_rows + new * new_rows) / (old_rows + new_rows), 0, 1)
    half_rows = (1 / old_rows + 1 / new_rows) / 2
    return np.asarray(chance_change(pooled * (1 - pooled), old_rows, new_rows) + half_rows)
