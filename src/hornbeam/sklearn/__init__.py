"""scikit-learn's own two tree classes, grown by Hornbeam's engine.

>>> from hornbeam.sklearn import DecisionTreeClassifier  # was: from sklearn.tree import ...

Pickles name these classes, so they have to stay in this file.
"""

from typing import TYPE_CHECKING, Any, Self

from sklearn import tree as theirs

from hornbeam.sklearn.categories import look_up_categories
from hornbeam.sklearn.fitting import check_parameters, fit_tree
from hornbeam.sklearn.onnx_conversion import tell_skl2onnx

if TYPE_CHECKING:
    from hornbeam.tree.data import TreeData

__all__ = ["DecisionTreeClassifier", "DecisionTreeRegressor"]


class _OnOurEngine:
    def fit(self, X: Any, y: Any, sample_weight: Any = None, check_input: bool = True) -> Self:
        """Grow a tree, from what scikit-learn's `fit` takes."""
        check_parameters(self)
        return self._fit(X, y, sample_weight, check_input)

    def _fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        check_input: bool = True,
        missing_values_in_feature_mask: Any = None,
        categorical_counts: Any = None,
    ) -> Self:
        """scikit-learn's forests call this, with a table that they have checked and encoded."""
        fit_tree(self, X, y, sample_weight, check_input, categorical_counts)
        return self

    def _preprocess_X(self: Any, X: Any, *, reset: bool) -> Any:  # noqa: N802
        if reset or self._preprocessor is not self._categorical_encoder:
            return super()._preprocess_X(X, reset=reset)  # type: ignore[misc]
        return look_up_categories(self, X)

    def __hornbeam_tree__(self) -> "TreeData":
        """So that Hornbeam's functions take these estimators too."""
        from hornbeam.sklearn.importing import from_sklearn

        return from_sklearn(self)


class DecisionTreeClassifier(_OnOurEngine, theirs.DecisionTreeClassifier):  # type: ignore[misc]
    """A subclass of `sklearn.tree.DecisionTreeClassifier`, with the same parameters and `tree_`."""


class DecisionTreeRegressor(_OnOurEngine, theirs.DecisionTreeRegressor):  # type: ignore[misc]
    """A subclass of `sklearn.tree.DecisionTreeRegressor`, with the same parameters and `tree_`."""


tell_skl2onnx(DecisionTreeClassifier, DecisionTreeRegressor)
