"""Conditional inference trees as scikit-learn estimators."""

from typing import Any

from hornbeam.estimators.base import TreeClassifier, TreeEstimator, TreeRegressor
from hornbeam.learners.registry import LEARNERS


class _Conditional(TreeEstimator):
    _learner = LEARNERS["ctree"]

    def __init__(
        self,
        *,
        alpha: float = 0.05,
        min_samples_split: float = 20,
        min_samples_leaf: float = 7,
        max_depth: int | None = None,
        thresholds: str = "midpoint",
        categorical_features: Any = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class ConditionalTreeClassifier(TreeClassifier, _Conditional):
    """A classification tree whose every split is significant, as partykit's `ctree` grows it.

    Each node tests every column against the target, and asks about the one of least p-value. So a
    column of many values has no advantage, and the tree needs no pruning. The classes of an ordered
    target are tested as a scale.

    alpha: a node is split only if its least p-value, adjusted for the number of columns, is below
        this.
    min_samples_leaf: each branch also needs 1% of its node's rows.
    The other parameters mean what they do to `DecisionTreeClassifier`.

    >>> model = ConditionalTreeClassifier().fit(X, y)
    >>> print(candidate_splits(model, X, y))
    """


class ConditionalTreeRegressor(TreeRegressor, _Conditional):
    """A regression tree that is grown as `ConditionalTreeClassifier` is.

    >>> model = ConditionalTreeRegressor(alpha=0.01).fit(X, y)
    """
