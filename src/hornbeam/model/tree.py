"""The public `Tree`, which adds printing, drawing and pickling to a tree's data; and `prune`."""

import warnings
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

from hornbeam.errors import HornbeamError
from hornbeam.tree.data import TreeData, as_tree
from hornbeam.tree.file import decode_tree, to_json

# What programs read from scikit-learn's `tree_`, and a `Tree` lacks.
_SKLEARN_ATTRIBUTES = (
    *("children_left", "children_right", "feature", "missing_go_to_left", "n_node_samples"),
    *("weighted_n_node_samples", "node_count", "capacity", "max_depth", "n_features", "n_outputs"),
    *("n_classes", "max_n_classes", "compute_feature_importances", "compute_node_depths"),
    *("compute_partial_dependence", "decision_path"),
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Tree(TreeData):
    """A fitted decision tree. It never changes, and needs no scikit-learn to predict.

    >>> tree = hornbeam.load("penguins.json")
    >>> print(tree)
    >>> tree.predict_one({"flipper_length_mm": 210, "island": "Biscoe"})

    `predict`, `predict_proba`, `predict_one`, `apply`, `classes`, `n_leaves` and `depth` are
    public; the other attributes are internal.
    """

    @classmethod
    def of(cls, data: TreeData) -> "Tree":
        if isinstance(data, cls):
            return data
        tree = object.__new__(cls)
        vars(tree).update(vars(data))
        return tree

    if not TYPE_CHECKING:  # or no misspelt attribute would be caught

        def __getattr__(self, name: str) -> Any:
            if name not in _SKLEARN_ATTRIBUTES:
                return object.__getattribute__(self, name)
            raise AttributeError(
                f"A Hornbeam Tree has no {name!r}, which is part of scikit-learn's tree_. For "
                "that, import the estimator from hornbeam.sklearn, or call hornbeam.to_sklearn."
            )

    def __str__(self) -> str:
        from hornbeam.rendering.text import export_text

        return export_text(self)

    def _repr_svg_(self) -> str | None:
        from hornbeam.rendering.figures.saving import tree_svg

        return tree_svg(self) if len(self.targets) == 1 else None

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self).rstrip())

    def __reduce__(self) -> tuple[Any, ...]:
        return from_json, (to_json(self),)


def from_json(text: bytes, name: str = "The model") -> Tree:
    """The tree in a model file's bytes. Pickles name this function, so it has to stay here."""
    return Tree.of(decode_tree(text, name))


def prune(model: Any, *, max_leaf_nodes: int | None = None, ccp_alpha: float | None = None) -> Tree:
    """Cut a fitted or loaded tree back, without its data. The original is left as it is.

    `max_leaf_nodes` gives the subtree with the least training error among those of at most that
    many leaves. `ccp_alpha` means what it does to the estimators. Give one of the two.

    >>> small = hornbeam.prune(model, max_leaf_nodes=8)
    """
    from hornbeam.pruning.cost_complexity import prune_by_alpha, prune_to_size

    tree = as_tree(model)
    if (max_leaf_nodes is None) == (ccp_alpha is None):
        raise HornbeamError("prune takes either max_leaf_nodes or ccp_alpha.")
    if ccp_alpha is not None:
        if not (isinstance(ccp_alpha, Real) and float(ccp_alpha) >= 0):
            raise HornbeamError(f"ccp_alpha must be a number of at least 0, not {ccp_alpha!r}.")
        return _pruned(prune_by_alpha(tree, ccp_alpha))
    if not (isinstance(max_leaf_nodes, Integral) and int(max_leaf_nodes) >= 1):
        raise HornbeamError(f"max_leaf_nodes must be at least 1, not {max_leaf_nodes!r}.")
    return _pruned(prune_to_size(tree, int(max_leaf_nodes)))


def _pruned(tree: TreeData) -> Tree:
    if tree.settings.cutoff is not None:
        from hornbeam.presentation.cutoff import flags_nothing

        if remark := flags_nothing(tree):
            warnings.warn(f"{remark} Set the cut-off again after pruning.", stacklevel=3)
    return Tree.of(tree)
