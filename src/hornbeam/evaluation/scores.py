"""How well a learner does on rows that it never saw, beside the zero rule."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hornbeam import progress
from hornbeam.arrays import Ints
from hornbeam.codes import Metric
from hornbeam.errors import HornbeamError, HornbeamTypeError, kind_name
from hornbeam.learners.recipe import recipe_of
from hornbeam.outcomes.base import Predictions
from hornbeam.outcomes.classes import ClassScore
from hornbeam.table.dataset import Dataset, Extras
from hornbeam.table.events import require_beside
from hornbeam.table.folds import Rows, RowSplit, hold_out_split, make_folds, positions
from hornbeam.threads import map_threads
from hornbeam.tree.data import TreeData

SCORING_PARTS = 5  # one of which is held out, where one hold-out is enough


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """Held-out results. What does not apply to the task, or to several targets, is None.

    The zero rule always predicts its training rows' commonest class, or their mean, rate or risk.
    Sample weights count in every figure but `rows`.
    """

    metric: Metric
    scores: list[float]  # one for each fold
    mean: float
    spread: float  # the standard deviation of `scores`
    baseline: float  # the mean of `baseline_scores`
    baseline_scores: list[float]  # the zero rule's, on the same folds
    leaves: list[int]
    rows: int  # how many held-out predictions were made

    confusion: list[list[float]] | None = None  # [true][predicted], in the order of `per_class`
    per_class: list[ClassScore] | None = None
    auc: float | None = None  # the mean over folds; of each class against the rest
    cost: float | None = None  # for each row; a mistake costs 1 unless `costs` says otherwise
    baseline_cost: float | None = None  # of always giving the cheapest answer

    rmse: float | None = None  # these six pool the rows of all folds
    mae: float | None = None
    r2: float | None = None
    baseline_rmse: float | None = None
    baseline_mae: float | None = None
    baseline_r2: float | None = None

    events: float | None = None  # for rates and survival; these pool the rows too
    expected_events: float | None = None
    deviance: float | None = None  # Poisson's, for each row
    d2: float | None = None  # the share of it that is explained
    baseline_deviance: float | None = None
    baseline_d2: float | None = None

    def __str__(self) -> str:
        name = self.metric.capitalize()
        if (own := getattr(self, self.metric, None)) is not None:
            folds = f" over the rows of {len(self.scores)} folds" * (len(self.scores) > 1)
            baseline = getattr(self, f"baseline_{self.metric}")
            return f"{name} {own:z.3f}{folds}; the zero rule gets {baseline:z.3f}."
        spread = f" +/- {self.spread:.3f} over {len(self.scores)} folds" * (len(self.scores) > 1)
        return f"{name} {self.mean:.3f}{spread}; the zero rule gets {self.baseline:z.3f}."


@dataclass(frozen=True, kw_only=True)
class Fold(Predictions):
    """A tree, and its predictions for rows that it never saw."""

    tree: TreeData
    rows: Ints  # where those stand in their table


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    cv: Any = 5,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    random_state: int = 0,
    frequency: Any = None,
    exposure: Any = None,
    event: Any = None,
) -> Evaluation:
    """Cross-validate an estimator's settings. The estimator itself is left as it is.

    Pruning and tuning are repeated inside each fold, so the scores are honest.

    >>> result = evaluate(DecisionTreeClassifier(max_depth=3), X, y)
    >>> result.mean, result.baseline

    Args:
        cv: A number of shuffled folds, stratified for classes; or a scikit-learn splitter; or a
            list of (train, test) row positions.
        sample_weight: Counts in growing and in scoring.
        groups: A label for each row. Rows that share one stay in the same fold.
        random_state: Seeds the folds when `cv` is a number.
        frequency, exposure, event: As for `fit`.
    """
    if (recipe := recipe_of(estimator)) is None:
        raise HornbeamTypeError(
            "evaluate grows new trees, so it needs a Hornbeam estimator such as "
            f"hornbeam.DecisionTreeClassifier(), not {kind_name(estimator)}. To score a finished "
            "tree on new rows, use check."
        )
    data = recipe.encode(X, y, sample_weight, groups, Extras(frequency, exposure, event))
    if hasattr(estimator, "tree_") and (counting := data.targets[0].counting):
        require_beside(estimator.tree_.targets[0], counting.column)
    return summarise(run_folds(recipe.learn, data, required_folds(cv, data, random_state)))


def required_folds(cv: Any, data: Dataset, seed: int) -> list[RowSplit]:
    """Like `make_folds`, but a table too small for any is refused."""
    if splits := make_folds(cv, data, seed):
        return splits
    raise HornbeamError("Cross-validation needs at least two rows, or two groups of rows.")


def one_hold_out(data: Dataset, seed: int) -> list[RowSplit]:
    """A single split that holds out a fifth of the rows, which on a large table is plenty."""
    return [split] if (split := hold_out_split(data, SCORING_PARTS, seed)) else []


def quiet_folds() -> AbstractContextManager[None]:
    """Each part of a small table would warn that it prunes with fewer folds of its own."""
    return warnings.catch_warnings(action="ignore", category=UserWarning)


def run_folds(
    learn: Callable[[Dataset], TreeData],
    data: Dataset,
    splits: Sequence[RowSplit],
    threads: int = 0,
) -> list[Fold]:
    """Learn from each training part, with every choice made afresh, and predict its test part."""

    def run(split: RowSplit) -> Fold:
        if (training := data.take(split[0])).lacks_events and not data.lacks_events:
            raise HornbeamError(
                "There are too few events for a held-out score: one fold has them all, which "
                "leaves none to learn from."
            )
        fold = try_on(learn(training), training, data, split[1])
        advance(1)
        return fold

    with progress.task("Scoring on held-out rows", len(splits)) as advance:
        return map_threads(run, splits, threads)


def try_on(tree: TreeData, training: Dataset | None, data: Dataset, rows: Rows) -> Fold:
    """Predict some rows of `data`. With no `training` rows, the root gives the baseline."""
    tested = tree.outcome.aligned(replace(data, values=data.values[:, :0]).take(rows))
    places = positions(rows)
    return Fold(
        tested.y,
        tree.decisions(data.values[places]).astype(float),
        tested.row_weights(),
        *tree.outcome.constants(training),
        lambda: tree.outputs(data.values[places]),
        tested.frequency,
        tree=tree,
        rows=places,
    )


def own_fold(tree: TreeData, data: Dataset) -> Fold:
    """The tree's predictions, beside the zero rule that its root remembers."""
    return try_on(tree, None, data, np.flatnonzero(data.row_weights()))


def pooled(folds: Sequence[Predictions]) -> Predictions:
    """The rows of all folds, each with its own fold's constant answers."""
    each = []
    for fold in folds:
        *constants, predicted = np.broadcast_arrays(fold.zero_rule, fold.cheapest, fold.predicted)
        each.append((fold.truth, predicted, fold.weights, *constants, fold.copies()))
    truth, predicted, weights, zero_rule, cheapest, copies = map(
        np.concatenate, zip(*each, strict=True)
    )
    return Predictions(truth, predicted, weights, zero_rule, cheapest, None, copies)


def summarise(folds: Sequence[Fold], *, in_detail: bool = True) -> Evaluation:
    """Score each fold, and all of their rows together."""
    outcome, rows = folds[0].tree.outcome, pooled(folds)
    scores = [outcome.score(fold, fold.predicted, rows) for fold in folds]
    baselines = [outcome.score(fold, fold.zero_rule, rows) for fold in folds]
    details = outcome.details(folds, rows) if in_detail else {}
    return Evaluation(
        metric=outcome.metric,
        scores=scores,
        mean=float(np.mean(scores)),
        spread=float(np.std(scores, ddof=1)) if len(scores) > 1 else 0.0,
        baseline=float(np.mean(baselines)),
        baseline_scores=baselines,
        leaves=[fold.tree.n_leaves for fold in folds],
        rows=int(rows.copies() @ (rows.weights > 0)),
        **(outcome.mean_errors(rows) | details),
    )
