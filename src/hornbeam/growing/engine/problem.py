"""A dataset and its settings in the form that the kernels read."""

import math
from dataclasses import dataclass

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.kernels.matrix import as_matrix
from hornbeam.kernels.records import RULES, Problem, new_record
from hornbeam.native.types import Record
from hornbeam.outcomes.registry import outcome_of
from hornbeam.outcomes.sums import NO_WEIGHTS
from hornbeam.settings import HISTOGRAM_CRITERIA, RATE_CRITERIA, Settings
from hornbeam.table.dataset import Dataset
from hornbeam.table.schema import Schema, Target

NO_LIMIT = 2**62


@dataclass(frozen=True)
class Units:
    """Powers of two that bring weights and targets near 1, so that their squares are floats."""

    weight: float = 1.0
    target: float = 1.0

    @staticmethod
    def for_largest(weight: float, target: float) -> "Units":
        def unit(largest: float) -> float:
            return 1.0 if 1e-9 < largest < 1e9 or not largest else 2.0 ** math.frexp(largest)[1]

        return Units(unit(weight), unit(target))

    @staticmethod
    def of(data: Dataset) -> "Units":
        weight = 1.0 if data.weights is None else float(data.weights.max())
        largest = 1.0 if data.targets[0].classes else float(max(data.y.max(), -data.y.min()))
        return Units.for_largest(weight, largest)

    def of_risk(self, settings: Settings, n_targets: int) -> float:
        """One unit of a kernel's gain, as weight times the criterion's impurity."""
        per_weight = {
            "gini": 1.0,
            "entropy": 1 / math.log(2),
            "squared_error": self.target**2,
        }.get(settings.criterion, self.target)
        return self.weight * per_weight / n_targets


def growth_weights(data: Dataset, settings: Settings) -> Floats | None:
    return outcome_of(settings.criterion).growth_weights(data.y, data.weights, settings)


def unordered_levels(schema: Schema) -> np.ndarray:
    """How many levels each column has to be parted into sets; 0 if it is cut instead."""
    return np.array([0 if c.ordered else len(c.levels) for c in schema.columns], np.int64)


def make_problem(data: Dataset, settings: Settings, units: Units) -> Problem:
    y = outcome_of(settings.criterion).growth_targets(data.slots)
    weights = growth_weights(data, settings)
    directions = settings.monotonic_cst or (0,) * len(data.schema.columns)
    return Problem(
        as_matrix(data.values),
        np.ascontiguousarray(y if units.target == 1 else y / units.target),
        NO_WEIGHTS if weights is None else weights / units.weight,
        unordered_levels(data.schema),
        np.array(directions, np.int64),
        copies=NO_WEIGHTS if data.frequency is None else data.frequency,
    )


def make_rules(
    settings: Settings, targets: tuple[Target, ...], units: Units, total_weight: float
) -> Record:
    """`total_weight` is that of the root, in the kernels' units."""
    rules = new_record(RULES)
    n_classes = sum(len(target.classes) for target in targets)
    rules["classes"] = n_classes > 0
    rules["zero_rates"] = targets[0].counting is not None
    rules["logs"] = rules["zero_rates"] or settings.criterion in ("entropy", "poisson")
    rules["one_slot"] = not rules["logs"] and len(targets) == 1 and n_classes in (0, 2)
    rules["many_classes"] = len(targets) == 1 and n_classes > 2
    rules["medians"] = settings.criterion == "absolute_error"
    rules["random_cuts"] = settings.splitter == "random"
    rules["constrained"] = settings.monotonic_cst is not None
    rules["n_slots"] = n_classes or len(targets)
    depth = settings.max_depth
    rules["max_depth"] = NO_LIMIT if depth is None else min(depth, NO_LIMIT)
    rules["min_leaf"] = min_leaf = min(settings.min_samples_leaf, NO_LIMIT)
    rules["min_split"] = min(max(settings.min_samples_split, 2 * min_leaf), NO_LIMIT)
    rules["max_features"] = settings.max_features or NO_LIMIT
    rules["seed"] = settings.seed
    rules["min_weight"] = settings.least_weight(total_weight)
    if settings.min_impurity_decrease:
        least = settings.min_impurity_decrease * total_weight * units.weight
        rules["min_gain"] = least / units.of_risk(settings, len(targets))
    else:
        rules["min_gain"] = -np.inf
    rules["level_penalty"] = settings.level_penalty
    return rules


def centre_for(rules: Record, typical_target: float) -> float:
    """What a histogram subtracts from the target, so that its sums of squares lose no digits."""
    return 0.0 if rules["classes"] or rules["logs"] else typical_target


def changed(rules: Record, **fields: float) -> Record:
    """A copy of the rules with some fields set."""
    copy = rules.copy()
    for name, value in fields.items():
        copy[name] = value
    return copy


def suits_histograms(settings: Settings, n_targets: int) -> bool:
    """Whether bounds are known for this search. Any other is done from sorted lists alone."""
    return (
        settings.criterion in (*HISTOGRAM_CRITERIA, *RATE_CRITERIA)
        and n_targets == 1
        and settings.splitter == "best"
        and settings.max_features is None
        and settings.monotonic_cst is None
    )
