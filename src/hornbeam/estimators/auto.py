"""The automatic tree: small, useful on noisy data, with nothing to set."""

import warnings
from typing import Any, ClassVar, Self

from hornbeam.errors import quoted
from hornbeam.estimators.base import (
    GROUPS,
    TreeClassifier,
    TreeEstimator,
    TreeRegressor,
    set_fitted,
)
from hornbeam.evaluation.fidelity import fidelity
from hornbeam.guidance.imitation import fitted_for, is_model
from hornbeam.learners.auto import why_set_aside
from hornbeam.learners.registry import LEARNERS
from hornbeam.table.dataset import Extras


class _Auto(TreeEstimator):
    __metadata_request__fit: ClassVar = GROUPS
    _learner = LEARNERS["auto"]
    guide: Any

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        frequency: Any = None,
    ) -> Self:
        """Learn a tree. Rows with the same entry in `groups` are held out together."""
        recipe = self.__hornbeam_recipe__()
        data = recipe.encode(X, y, sample_weight, groups, Extras(frequency))
        self.fidelity_: float | None = None
        if is_model(self.guide):
            recipe = recipe.changed(guide=fitted_for(self.guide, data), refits_guide=False)
            self.fidelity_ = fidelity(recipe, data)
        tree = recipe.learn(data)
        for column in (tree.schema.columns[at] for at in tree.settings.set_aside):
            if not column.is_category:  # a guess, where idle categories were tested
                name = quoted(column.name)
                message = f"Set aside {name}, {why_set_aside(column)}; keep=[{name}] keeps it."
                warnings.warn(message, stacklevel=2)
        return set_fitted(self, tree, y)


class AutoTreeClassifier(TreeClassifier, _Auto):
    """A classification tree to show and act on, as large as the data can bear and no larger.

    It learns from the smooth predictions of a stronger model, the guide, so it finds differences
    in risk that pruning by error would throw away. Its counts are those of the real rows. Where
    no pattern is clearly more than chance, it is a single leaf.

    guide: "auto"; None, for CART sized by cross-validation; or a model of your own to imitate.
        One that is not fitted yet is copied and fitted. After `fit`, `fidelity_` is then the share
        of held-out rows on which tree and guide agree.
    positive: the class whose rate is shown; of two, by default the rarer.
    monotonic_cst: as in scikit-learn, of the chance of `positive`, or else of the second class.
    keep: columns to learn from even if they only count the rows, or have many idle categories.

    The other parameters mean what they do to `DecisionTreeClassifier`.

    >>> model = AutoTreeClassifier().fit(X, y)
    >>> print(model.tree_)
    """

    def __init__(
        self,
        *,
        max_leaf_nodes: int | None = 32,
        max_depth: int | None = None,
        min_samples_leaf: float = 5,
        guide: Any = "auto",
        positive: Any = None,
        monotonic_cst: Any = None,
        costs: dict[tuple[Any, Any], float] | None = None,
        categorical_features: Any = "auto",
        keep: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())


class AutoTreeRegressor(TreeRegressor, _Auto):
    """A regression tree to show and act on. It is grown as `AutoTreeClassifier` is.

    With a model of your own as the guide, `fidelity_` is the tree's R² on the guide's predictions
    for held-out rows.

    >>> model = AutoTreeRegressor(guide=forest, max_leaf_nodes=12).fit(X, y)
    >>> model.fidelity_
    """

    def __init__(
        self,
        *,
        max_leaf_nodes: int | None = 32,
        max_depth: int | None = None,
        min_samples_leaf: float = 5,
        guide: Any = "auto",
        monotonic_cst: Any = None,
        categorical_features: Any = "auto",
        keep: Any = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._store(locals())
