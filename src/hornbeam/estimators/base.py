"""What all the estimators share: `fit` encodes and learns, and the tree does the rest."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.metrics import r2_score
from sklearn.utils.metadata_routing import UNUSED

from hornbeam.arrays import Array, Floats, offsets
from hornbeam.codes import DEFAULT_ALGORITHM
from hornbeam.errors import HornbeamError
from hornbeam.learners.base import Learner
from hornbeam.learners.recipe import Recipe, is_dask
from hornbeam.learners.registry import LEARNERS
from hornbeam.model.tree import Tree
from hornbeam.outcomes.base import Outcome
from hornbeam.outcomes.classes import Classes
from hornbeam.outcomes.numbers import Numbers
from hornbeam.table.dataset import Extras
from hornbeam.table.events import KEYWORDS
from hornbeam.table.frames import remark_on_row_labels
from hornbeam.table.targets import encode_frequency, encode_truth
from hornbeam.tree.data import TreeData

# Ensembles pass `check_input` to their trees; it is nothing for scikit-learn to route.
NOT_METADATA = {"check_input": UNUSED}
GROUPS = {"groups": True}
Estimator = TypeVar("Estimator", bound="TreeEstimator")


class TreeEstimator(BaseEstimator):  # type: ignore[misc]
    """A subclass names its learner, and lists that learner's parameters in its constructor."""

    __metadata_request__predict: ClassVar = NOT_METADATA
    # Our own keywords can mean only one thing, so they are routed here without being asked for.
    __metadata_request__fit: ClassVar = {"frequency": True}
    __metadata_request__score: ClassVar = {"frequency": True}
    _learner: ClassVar[Learner] = LEARNERS[DEFAULT_ALGORITHM]
    _outcome: ClassVar[type[Outcome]]

    n_jobs: int | None
    tree_: Tree

    def _store(self, given: dict[str, Any]) -> None:
        """Keep the constructor's arguments untouched, as scikit-learn's cloning requires."""
        self.__dict__.update({name: value for name, value in given.items() if value is not self})

    def __hornbeam_recipe__(self) -> Recipe:
        """What this estimator learns, for the functions that grow more trees like its own."""
        names = [*self._learner.all_parameters(self._outcome), "categorical_features"]
        given = {name: getattr(self, name) for name in names if hasattr(self, name)}
        return Recipe(self._learner, self._outcome, given, type(self).__name__)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, frequency: Any = None) -> Self:
        """Learn a tree from a table and its target.

        A row of weight zero counts as absent, and one with a `frequency` as that many rows.
        """
        return self._fit(X, y, sample_weight, None, Extras(frequency))

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any, extras: Extras) -> Self:
        recipe = self.__hornbeam_recipe__()
        with open_table(recipe, X, y, sample_weight, groups, extras) as table:
            return set_fitted(self, recipe.learn(table), y)

    def _fitted(self) -> Tree:
        if "tree_" not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self.tree_

    def _on_cluster(self, X: Any, method: str) -> Any:
        from hornbeam.cluster.predicting import predict_on_cluster

        return predict_on_cluster(self._fitted(), X, method)

    def _score(
        self, metric: Callable[..., float], X: Any, y: Any, sample_weight: Any, frequency: Any
    ) -> float:
        if not is_dask(X):
            remark_on_row_labels(X, y, sample_weight, frequency)
            said, targets = self.predict(X), self.tree_.targets
            truth, predicted = (encode_truth(each, len(said), targets) for each in (y, said))
            weights = None if sample_weight is None else np.asarray(sample_weight, float)
            if (counts := encode_frequency(frequency, len(said))) is not None:
                weights = counts * (1 if weights is None else weights)
            return float(metric(truth, predicted, sample_weight=weights))
        if frequency is not None:
            raise HornbeamError("With Dask input, pass the frequencies as sample_weight.")
        from hornbeam.cluster.predicting import condensed_predictions

        truth, predicted, weights = condensed_predictions(self._fitted(), X, y, sample_weight).T
        return float(metric(truth, predicted, sample_weight=weights))

    def predict(self, X: Any, check_input: bool = True) -> Any:
        """The predicted class or number for each row. Input is always checked."""
        if is_dask(X):
            return self._on_cluster(X, "predict")
        return self._predict_encoded(self._fitted().encode(X))

    def _predict_encoded(self, values: Floats) -> Array:
        return self.tree_.predict_encoded(values, self.n_jobs)

    def apply(self, X: Any, check_input: bool = True) -> Any:
        """The number of the leaf that each row reaches; the heaviest, if it reaches several."""
        if is_dask(X):
            return self._on_cluster(X, "apply")
        tree = self._fitted()
        return tree.router.leaves(tree.encode(X), self.n_jobs).astype(np.intp)

    def decision_path(self, X: Any, check_input: bool = True) -> csr_matrix:
        """A sparse matrix with a 1 for each node on each row's way to its leaf."""
        if is_dask(X):
            raise HornbeamError("decision_path does not take Dask input; use apply, or compute().")
        tree, nodes = self._fitted(), self.apply(X)
        starts = offsets(tree.node_depth[nodes] + 1)
        visited, places = np.empty(starts[-1], np.intp), starts[1:] - 1
        while len(nodes):
            visited[places] = nodes
            nodes, places = tree.parent[nodes[nodes > 0]], places[nodes > 0] - 1
        return csr_matrix((np.ones_like(visited), visited, starts), (len(starts) - 1, tree.n_nodes))

    def get_depth(self) -> int:
        """The number of questions on the longest path."""
        return self._fitted().depth

    def get_n_leaves(self) -> int:
        """The number of leaves."""
        return self._fitted().n_leaves

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the impurity that the splits remove."""
        return self._fitted().importances()

    def __sklearn_is_fitted__(self) -> bool:
        return "tree_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        """A notebook shows a fitted estimator's tree."""
        if "tree_" in vars(self) and len(self.tree_.targets) == 1:
            return {"text/plain": repr(self), "image/svg+xml": self.tree_._repr_svg_()}
        return super()._repr_mimebundle_(**kwargs)


class TreeClassifier(ClassifierMixin, TreeEstimator):  # type: ignore[misc]
    __metadata_request__predict_proba: ClassVar = NOT_METADATA
    _outcome = Classes
    classes_: Any

    def _predict_encoded(self, values: Floats) -> Array:
        tree, classes = self.tree_, self.classes_
        if len(tree.targets) > 1:
            return tree.predict_encoded(values, self.n_jobs)
        if tree.blends or len(values) < tree.n_nodes:
            return np.asarray(classes[tree.decisions(values, self.n_jobs)[:, 0]])
        leaves = tree.router.leaves(values, self.n_jobs)
        return np.asarray(classes[tree.decision[:, 0]].take(leaves))

    def predict_proba(self, X: Any, check_input: bool = True) -> Any:
        """Each row's probabilities, in the order of `classes_`. Costs do not change them."""
        if is_dask(X):
            return self._on_cluster(X, "predict_proba")
        tree = self._fitted()
        return tree.chances_encoded(tree.encode(X), self.n_jobs)

    def predict_log_proba(self, X: Any) -> Any:
        """The natural logarithms of `predict_proba`."""
        chances = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return list(map(np.log, chances)) if isinstance(chances, list) else np.log(chances)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, frequency: Any = None) -> float:
        """The share of the rows that are predicted correctly."""
        return self._score(_share_right, X, y, sample_weight, frequency)


class TreeRegressor(RegressorMixin, TreeEstimator):  # type: ignore[misc]
    _outcome: ClassVar[type[Outcome]] = Numbers

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, frequency: Any = None) -> float:
        """R²: the share of the target's variance that the predictions account for."""
        return self._score(r2_score, X, y, sample_weight, frequency)


def _share_right(truth: Floats, predicted: Floats, sample_weight: Floats | None) -> float:
    """With several targets, a row is right if all of them are."""
    is_right = (truth == predicted).reshape(len(truth), -1).all(axis=1)
    return float(np.average(is_right, weights=sample_weight))


def open_table(
    recipe: Recipe, X: Any, y: Any, weights: Any, groups: Any, extras: Extras
) -> AbstractContextManager[Any]:
    """A table ready to learn from: on the active cluster if it is Dask's, or else in memory."""
    if not (is_dask(X) and recipe.learner.on_clusters):
        return nullcontext(recipe.encode(X, y, weights, groups, extras))
    if extras.frequency is not None or recipe.outcome.task in KEYWORDS:
        raise HornbeamError(
            "Frequencies, rates and survival need a table in memory; call compute()."
        )
    from hornbeam.cluster.table import open_dask_table

    return open_dask_table(recipe, X, y, weights, groups)


def set_fitted(model: Estimator, tree: TreeData, y: Any) -> Estimator:
    """Give an estimator a tree, and the attributes that scikit-learn expects beside it."""
    for stale in ("feature_names_in_", "pruning_table_"):
        model.__dict__.pop(stale, None)
    model.tree_ = Tree.of(tree)
    model.n_features_in_, model.n_outputs_ = len(tree.schema.columns), len(tree.targets)
    is_category = np.array([column.is_category for column in tree.schema.columns])
    model.is_categorical_ = is_category if is_category.any() else None
    if tree.schema.named:
        model.feature_names_in_ = np.array(tree.schema.names, dtype=object)
    if tree.pruning_table:
        model.pruning_table_ = list(tree.pruning_table)
    model.__dict__.update(tree.outcome.fitted_attributes(y))
    return model
