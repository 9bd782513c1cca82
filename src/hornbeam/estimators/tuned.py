"""Estimators that choose their own learner, settings and size by cross-validation."""

from typing import Any, ClassVar, Self

from hornbeam.estimators.base import (
    GROUPS,
    TreeClassifier,
    TreeEstimator,
    TreeRegressor,
    set_fitted,
)
from hornbeam.estimators.c45 import C45Classifier
from hornbeam.estimators.cart import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.table.dataset import Extras
from hornbeam.tuning.search import Size, Trial, Tuning

# Pickles of release 0.1 look for Size and Trial here.
__all__ = ["Size", "Trial", "TunedTreeClassifier", "TunedTreeRegressor"]


class _Tuned(TreeEstimator):
    __metadata_request__fit: ClassVar = GROUPS
    _contenders: ClassVar[tuple[type[TreeEstimator], ...]]

    def __hornbeam_recipe__(self) -> Tuning:
        return Tuning(**vars(super().__hornbeam_recipe__()))

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        frequency: Any = None,
    ) -> Self:
        """Search for the best tree. Rows with the same entry in `groups` stay in the same fold."""
        tuning = self.__hornbeam_recipe__()
        data = tuning.encode(X, y, sample_weight, groups, Extras(frequency))
        tree, winner, self.trials_, self.size_table_ = tuning.search(data)
        blanks = (kind() for kind in self._contenders)
        best = next(each for each in blanks if each.__hornbeam_recipe__().learner is winner.learner)
        self.best_estimator_ = set_fitted(best.set_params(**winner.parameters), tree, y)
        return set_fitted(self, self.best_estimator_.tree_, y)


class TunedTreeClassifier(TreeClassifier, _Tuned):
    """The most accurate classification tree that cross-validation can find within a size.

    It chooses among CART and C4.5, criteria, leaf sizes, penalties on many-level columns, greedy
    and lookahead search, guided growth, shrinkage and size, and then refines the winner's splits.
    A larger tree has to earn its extra leaves.

    The parameters mean what they do to `DecisionTreeClassifier`; `cv` gives the search's folds.

    After `fit`, `tree_` is the tree, `best_estimator_` the learner that made it, `trials_` lists
    what was tried and `size_table_` the winner's error at each size. Those errors steered the
    search, so they flatter it; `evaluate` gives an honest score.

    >>> model = TunedTreeClassifier(max_leaf_nodes=16).fit(X, y)
    >>> print(model.tree_)
    """

    _contenders = DecisionTreeClassifier, C45Classifier

    def __init__(
        self,
        *,
        max_leaf_nodes: int | None = None,
        max_depth: int | None = None,
        cv: Any = 5,
        costs: dict[tuple[Any, Any], float] | None = None,
        categorical_features: Any = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class TunedTreeRegressor(TreeRegressor, _Tuned):
    """The regression tree of least squared error that cross-validation can find within a size.

    It searches as `TunedTreeClassifier` does, and has the same attributes.

    >>> model = TunedTreeRegressor(max_depth=4).fit(X, y)
    """

    _contenders = (DecisionTreeRegressor,)

    def __init__(
        self,
        *,
        max_leaf_nodes: int | None = None,
        max_depth: int | None = None,
        cv: Any = 5,
        categorical_features: Any = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
