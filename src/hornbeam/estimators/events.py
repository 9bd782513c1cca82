"""Trees of events: how many there are for each unit of exposure, and how soon they come."""

from inspect import signature
from typing import Any, ClassVar, Self

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.codes import DEFAULT_ALGORITHM
from hornbeam.errors import HornbeamError, not_found, quoted
from hornbeam.estimators.base import GROUPS, TreeEstimator, TreeRegressor
from hornbeam.evaluation.scores import try_on
from hornbeam.learners.recipe import Recipe
from hornbeam.learners.registry import LEARNERS
from hornbeam.outcomes.rates import Rates
from hornbeam.outcomes.survival import Survival
from hornbeam.table.dataset import Extras

_HARMLESS = "algorithm", "categorical_features", "random_state"  # to a learner that has no use


class _Events(TreeEstimator):
    """A parameter that is None is left to the algorithm, and one that it lacks is refused."""

    algorithm: str

    def __hornbeam_recipe__(self) -> Recipe:
        known = [name for name, each in LEARNERS.items() if each.suits(self._outcome)]
        if self.algorithm not in known:
            raise not_found(f"algorithm for {type(self).__name__} called", self.algorithm, known)
        learner, given = LEARNERS[self.algorithm], self.get_params(deep=False)
        taken = {*learner.parameters(self._outcome), *_HARMLESS}
        for name, parameter in signature(type(self)).parameters.items():
            if name not in taken and not np.array_equal(given[name], parameter.default):
                raise HornbeamError(f"{name} does not apply to algorithm={quoted(self.algorithm)}.")
        given = {name: x for name, x in given.items() if name in taken and x is not None}
        return Recipe(learner, self._outcome, given, type(self).__name__)

    def _own_score(self, X: Any, y: Any, sample_weight: Any, extras: Extras) -> float:
        tree = self._fitted()
        data = tree.labelled(tree.encode(X), y, sample_weight, extras)
        rows = try_on(tree, None, data, np.arange(len(data)))
        return tree.outcome.score(rows, rows.predicted, rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = tags.target_tags.required = True
        return tags


class RateTree(_Events, TreeRegressor):
    """A tree of the number of events for each unit of exposure, as rpart's "poisson" grows it.

    Splits lower the Poisson deviance. A leaf predicts its events over its exposure, drawn a little
    towards the overall rate, so that no prediction is zero.

    algorithm: cart, or auto for the automatic tree.
    min_samples_split, min_samples_leaf, thresholds: None leaves them to the algorithm.
    The other parameters mean what they do to `DecisionTreeRegressor`.

    >>> model = RateTree(prune="cv").fit(X, claims, exposure=years)
    >>> model.predict(X) * years
    """

    __metadata_request__fit: ClassVar = {"exposure": True} | GROUPS
    __metadata_request__score: ClassVar = {"exposure": True}
    _outcome = Rates

    def __init__(
        self,
        *,
        algorithm: str = DEFAULT_ALGORITHM,
        max_depth: int | None = None,
        min_samples_split: float | None = None,
        min_samples_leaf: float | None = None,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        thresholds: str | None = None,
        prune: str | None = None,
        cv: Any = 10,
        forced_splits: dict[str, Any] | None = None,
        shrinkage: float | str = 0,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        exposure: Any = None,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
    ) -> Self:
        """Learn from each row's count of events, and its exposure; by default that is 1."""
        return self._fit(X, y, sample_weight, groups, Extras(frequency, exposure))

    def score(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        exposure: Any = None,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
    ) -> float:
        """D²: the share of the counts' Poisson deviance that the predictions account for."""
        return self._own_score(X, y, sample_weight, Extras(frequency, exposure))


class SurvivalTree(_Events):
    """A tree of the time to an event, where some rows' follow-up ended without one.

    `predict` gives relative risk, which is 1 for all the training rows together. Each leaf keeps
    its Kaplan-Meier curve.

    algorithm: cart, as rpart grows it with "exp"; ctree, by log-rank tests; or auto.
    alpha: for ctree, as in `ConditionalTreeClassifier`.
    min_samples_split, min_samples_leaf: by default 20 and 7.
    The other parameters mean what they do to `DecisionTreeRegressor`.

    >>> model = SurvivalTree(algorithm="ctree").fit(X, days, event=died)
    >>> model.predict_survival(X, [90, 365])
    """

    __metadata_request__fit: ClassVar = {"event": True} | GROUPS
    __metadata_request__score: ClassVar = {"event": True}
    _outcome = Survival

    def __init__(
        self,
        *,
        algorithm: str = DEFAULT_ALGORITHM,
        alpha: float = 0.05,
        max_depth: int | None = None,
        min_samples_split: float | None = None,
        min_samples_leaf: float | None = None,
        min_weight_fraction_leaf: float = 0.0,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        thresholds: str | None = None,
        prune: str | None = None,
        cv: Any = 10,
        forced_splits: dict[str, Any] | None = None,
        shrinkage: float | str = 0,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def fit(  # type: ignore[override]
        self,
        X: Any,
        y: Any,
        event: Any = None,
        *,
        sample_weight: Any = None,
        frequency: Any = None,
        groups: Any = None,
    ) -> Self:
        """Learn from times, or from scikit-survival's record array.

        `event` is True or 1 where the event happened at that time, and False or 0 where follow-up
        ended. By default every row had the event.
        """
        return self._fit(X, y, sample_weight, groups, Extras(frequency, event=event))

    def predict_survival(self, X: Any, times: Any) -> Floats:
        """For each row and each of the times, the chance of no event up to and including then."""
        return self._fitted().predict_survival(X, times)

    def score(
        self, X: Any, y: Any, event: Any = None, *, sample_weight: Any = None, frequency: Any = None
    ) -> float:
        """Harrell's C: how often, of two rows, the one at greater risk has its event first."""
        return self._own_score(X, y, sample_weight, Extras(frequency, event=event))
