"""An imported tree's statistics, as far as scikit-learn's nodes tell them."""

from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.arrays import Array, Floats, ratio
from hornbeam.outcomes.base import CLOSE, TIE, Outcome
from hornbeam.outcomes.classes import Classes
from hornbeam.outcomes.numbers import Numbers
from hornbeam.table.schema import Target
from hornbeam.tree.questions import Questions

# The variance for an impurity and a mean: exact for squared error, and else for normal data.
_VARIANCES = {
    "squared_error": lambda impurity, mean: impurity,
    "absolute_error": lambda impurity, mean: impurity**2 * np.pi / 2,
    "poisson": lambda impurity, mean: 2 * impurity * np.abs(mean),
}


def outputs_of(values: Floats, targets: tuple[Target, ...]) -> Floats:
    """Our `value`, from scikit-learn's by node, target and class."""
    parts = [values[:, at, : len(each.classes) or 1].copy() for at, each in enumerate(targets)]
    for chances in parts if targets[0].classes else ():
        # We take nearly equal chances for a tie, and scikit-learn does not.
        picked, best = chances.argmax(axis=1), chances.max(axis=1, keepdims=True)
        nodes = np.flatnonzero((chances >= best - TIE).argmax(axis=1) != picked)
        chances[nodes, picked[nodes]] += 2 * TIE
    return np.hstack(parts)


def balancing_factors(records: Array, value: Floats) -> tuple[float, ...] | None:
    """The class weights that make each node's weights add up to its rows, if any do."""
    weights, rows = value * records["weighted_n_node_samples"][:, None], records["n_node_samples"]
    inverses = np.linalg.lstsq(weights, rows)[0]
    is_sound = (inverses > 0).all() and np.allclose(weights @ inverses, rows, rtol=CLOSE)
    return tuple((1 / inverses).tolist()) if is_sound else None


def statistics_of(
    records: Array, value: Floats, tree: Questions, targets: tuple[Target, ...]
) -> Outcome:
    """Its settings say whether the rows were weighted, and whether some figures are guesses."""
    rows, weight = records["n_node_samples"].astype(np.float64), records["weighted_n_node_samples"]
    read = _of_classes if targets[0].classes else _of_numbers
    outcome, weighted, is_exact = read(records, value, tree, targets)
    is_exact &= tree.settings.monotonic_cst is None  # which moves values from what was observed
    settings = structs.replace(tree.settings, weighted=weighted, guessed_statistics=not is_exact)
    impurity = np.nan_to_num(records["impurity"]).clip(0)
    own: dict[str, Any] = {"rows": rows, "weight": weight, "impurity": impurity}
    return replace(outcome, settings=settings, **own)


def _of_classes(
    records: Array, value: Floats, tree: Questions, targets: tuple[Target, ...]
) -> tuple[Outcome, bool, bool]:
    settings = tree.settings
    rows, weights = records["n_node_samples"], value * records["weighted_n_node_samples"][:, None]
    unweighted = ratio(weights, np.array(settings.class_weight or 1.0))
    totals = unweighted.sum(axis=1) / len(targets)
    weighted = not np.allclose(totals, rows, rtol=CLOSE)
    counts = unweighted * ratio(rows, totals)[:, None]
    if is_exact := not weighted and np.allclose(counts, counts.round(), rtol=CLOSE):
        counts = counts.round()
        weights = counts * np.array(settings.class_weight or 1.0)
    outcome = Classes.of_counts(targets, settings, tree.parent, rows, counts, weights)
    return replace(outcome, value=value), weighted, is_exact


def _of_numbers(
    records: Array, value: Floats, tree: Questions, targets: tuple[Target, ...]
) -> tuple[Outcome, bool, bool]:
    rows, weight = records["n_node_samples"], records["weighted_n_node_samples"]
    impurity, settings = np.nan_to_num(records["impurity"]).clip(0), tree.settings
    is_exact = settings.criterion == "squared_error" and len(targets) == 1
    if settings.criterion == "squared_error" and settings.monotonic_cst is None:
        # A booster writes its own steps into the leaves, and leaves the splits' values behind.
        totals = tree.sum_below(value * (weight * (tree.n_children == 0))[:, None])
        means = ratio(totals, weight[:, None])
        if not np.allclose(means, value, atol=CLOSE * np.abs(value).max()):
            value, is_exact = np.where(tree.n_children[:, None] > 0, means, value), False
    variance = _VARIANCES[settings.criterion](impurity[:, None], value)
    outcome = Numbers(
        targets=targets,
        settings=settings,
        rows=rows,
        weight=weight,
        class_rows=value[:, :0],
        class_weights=value[:, :0],
        mean=value,
        spread=np.sqrt(variance) * np.ones_like(value),
        value=value,
        impurity=impurity,
    )
    return outcome, bool((weight != rows).any()), is_exact
