"""The CART estimators, which take the place of scikit-learn's two trees."""

from typing import Any, ClassVar, Self

from sklearn.base import MultiOutputMixin
from sklearn.utils import Bunch

from hornbeam.estimators.base import (
    GROUPS,
    NOT_METADATA,
    TreeClassifier,
    TreeEstimator,
    TreeRegressor,
)
from hornbeam.learners.parameters import feature_count
from hornbeam.pruning.cost_complexity import pruning_sequence
from hornbeam.table.dataset import Extras


class _Cart(MultiOutputMixin, TreeEstimator):  # type: ignore[misc]
    __metadata_request__fit: ClassVar = NOT_METADATA | GROUPS

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        check_input: bool = True,
        *,
        groups: Any = None,
        frequency: Any = None,
    ) -> Self:
        """Learn a tree from a table and its target.

        A row of weight zero counts as absent, and one with a `frequency` as that many rows. Rows
        with the same entry in `groups` stay in the same fold while pruning. Input is checked
        whatever `check_input` says.
        """
        self._fit(X, y, sample_weight, groups, Extras(frequency))
        self.max_features_ = feature_count(self.max_features, self.n_features_in_)
        return self

    def cost_complexity_pruning_path(
        self, X: Any, y: Any, sample_weight: Any = None, *, frequency: Any = None
    ) -> Bunch:
        """The `ccp_alphas` at which the unpruned tree shrinks, and its `impurities` at each."""
        recipe = self.__hornbeam_recipe__()
        data = recipe.encode(X, y, sample_weight, None, Extras(frequency))
        tree = recipe.changed(prune=None, ccp_alpha=0.0, shrinkage=0.0).learn(data)
        sequence, weight = pruning_sequence(tree, "impurity"), tree.growth_weight[0]
        return Bunch(ccp_alphas=sequence.alphas / weight, impurities=sequence.risks / weight)


class DecisionTreeClassifier(TreeClassifier, _Cart):
    """A CART classification tree, grown exactly, from a table as it is.

    The parameters of scikit-learn's class mean the same here. The others:

    categorical_features: "auto" takes text, boolean and category columns; a list adds to them.
    thresholds: "midpoint"; "round", the shortest decimal near it; "observed", for `x < value`.
    prune: None; "cv", the least cross-validated error; "1se", a smaller tree within one standard
        error of that; "holdout", reduced-error pruning on a third of the rows.
    prune_by: "error", or "impurity" for probabilities and rare classes.
    cv: a number of folds, a scikit-learn splitter, or a list of index pairs.
    costs: `{(true_label, predicted_label): cost}`; other mistakes cost 1.
    forced_splits: `{"column": ..., "threshold": ..., "left": {...}, "right": {...}}`.
    search: "greedy", or "lookahead" for a better tree within `max_depth` or `max_leaf_nodes`.
    shrinkage: how far small nodes' predictions lean to their ancestors', in rows; or "cv".
    level_penalty: at 1, a categorical split is charged what its levels would gain by chance.
    n_jobs: the number of threads; by default, the cores this process may use.

    >>> model = DecisionTreeClassifier(prune="cv").fit(X, y)
    >>> print(model.tree_)
    """

    def __init__(
        self,
        *,
        criterion: str = "gini",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        thresholds: str = "midpoint",
        prune: str | None = None,
        prune_by: str = "error",
        cv: Any = 10,
        costs: dict[tuple[Any, Any], float] | None = None,
        forced_splits: dict[str, Any] | None = None,
        search: str = "greedy",
        shrinkage: float | str = 0,
        level_penalty: float = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class DecisionTreeRegressor(TreeRegressor, _Cart):
    """A CART regression tree, grown exactly, from a table as it is.

    It has the parameters of scikit-learn's class, and those that `DecisionTreeClassifier` adds,
    less `costs`.

    >>> model = DecisionTreeRegressor(max_leaf_nodes=12, shrinkage="cv").fit(X, y)
    """

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        splitter: str = "best",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        random_state: Any = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        thresholds: str = "midpoint",
        prune: str | None = None,
        prune_by: str = "error",
        cv: Any = 10,
        forced_splits: dict[str, Any] | None = None,
        search: str = "greedy",
        shrinkage: float | str = 0,
        level_penalty: float = 0.0,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
