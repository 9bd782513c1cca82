"""The one form of tree that every learner makes and every output reads."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec import structs

from hornbeam.arrays import Array, Floats, Ints
from hornbeam.errors import HornbeamError, HornbeamTypeError, kind_name
from hornbeam.outcomes.base import Outcome, Statistics, inherited
from hornbeam.outcomes.registry import outcome_of
from hornbeam.settings import PruningRow
from hornbeam.table.dataset import Dataset, Extras, encode_like
from hornbeam.table.encoding import UnknownLevel, encode, encode_quietly
from hornbeam.table.schema import Profile
from hornbeam.tree.one_row import RowPredictor
from hornbeam.tree.questions import Questions
from hornbeam.tree.router import Router

# The type of each array. All have one entry for each node, but for levels and the life table.
ARRAY_TYPES: dict[str, type] = {
    "n_children": np.int32,
    "test": np.int8,
    "column": np.int32,
    "threshold": np.float64,
    "missing_branch": np.int32,
    "saw_missing": np.bool_,
    "n_levels": np.int32,
    "level_code": np.int32,
    "level_branch": np.int32,
    "rows": np.float64,
    "weight": np.float64,
    "class_rows": np.float64,
    "class_weights": np.float64,
    "mean": np.float64,
    "spread": np.float64,
    "value": np.float64,
    "impurity": np.float64,
    "mark": np.int8,
    "lookahead_gain": np.float64,
    "quartiles": np.float64,
    "effective": np.float64,
    "events": np.float64,
    "exposure": np.float64,
    "significance": np.float64,
    "life_range": np.float64,
    "life_table": np.float64,
}
LATER_ARRAYS = "quartiles", "effective"  # that a tree of release 0.1 lacks


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TreeData(Questions, Statistics):
    """A fitted tree: its questions, and what training saw at each node. It never changes."""

    profile: Profile
    pruning_table: tuple[PruningRow, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, dtype in ARRAY_TYPES.items():
            array: Array = np.ascontiguousarray(getattr(self, name), dtype=dtype)
            array.setflags(write=False)
            object.__setattr__(self, name, array)

    def predict(self, X: Any) -> Array:
        """The predicted class or number for each row of a table."""
        return self.predict_encoded(self.encode(X))

    def predict_proba(self, X: Any) -> Any:
        """Each row's probabilities, in the order of `classes`; for several targets, a list."""
        self.outcome.require_chances()
        return self.chances_encoded(self.encode(X))

    def predict_survival(self, X: Any, times: Any) -> Floats:
        """For each row and each of the times, the chance of no event up to and including then.

        That is its leaf's Kaplan-Meier estimate, which stays level after the leaf's last time.
        """
        return self.survival_encoded(self.encode(X), times)

    def predict_one(self, row: Mapping[str, Any]) -> Any:
        """The prediction for one row, given as a dict from column names to values.

        The dict needs every column that the tree asks about. None or NaN is a gap.
        """
        return self._row_predictor(row)

    def apply(self, X: Any) -> Ints:
        """The number of the leaf that each row reaches; the heaviest, if it reaches several."""
        return self.router.leaves(self.encode(X)).astype(np.intp)

    @cached_property
    def outcome(self) -> Outcome:
        return outcome_of(self.settings.criterion)(**self._parts(Statistics))

    @cached_property
    def router(self) -> Router:
        return Router(Questions(**self._parts(Questions)), self.share)

    def _parts(self, base: Any) -> dict[str, Any]:
        """Helpers get the arrays and not the tree, so that it is freed as soon as it is dropped."""
        return {each.name: getattr(self, each.name) for each in fields(base)}

    @cached_property
    def share(self) -> Floats:
        return self.shares_by(self.weight)

    @property
    def routes(self) -> Any:
        return self.router.routes

    @cached_property
    def _row_predictor(self) -> RowPredictor:
        return RowPredictor(self, self.prediction, self.predict_encoded)

    @property
    def is_classifier(self) -> bool:
        return bool(self.classes)

    @property
    def observed(self) -> Floats:
        return self.outcome.observed

    @property
    def growth_weight(self) -> Floats:
        return self.outcome.growth_weight

    @cached_property
    def decision(self) -> Array:
        """Each node's encoded prediction, with one column for each target."""
        return self.outcome.node_decisions

    @cached_property
    def prediction(self) -> Array:
        """What each node predicts, in the user's own labels."""
        return self.decoded(self.decision)

    @cached_property
    def segment_names(self) -> dict[int, str]:
        """For each leaf that has one, its name or else that of the nearest named node above it."""
        found = dict(self.names)
        for node in range(1, self.n_nodes) if found else ():
            if node not in found and (above := found.get(int(self.parent[node]))) is not None:
                found[node] = above
        return {node: name for node, name in sorted(found.items()) if not self.n_children[node]}

    def is_tested(self, node: int) -> bool:
        """Whether the node is a split with a p-value, as an edited one is not."""
        return bool(self.significance.size and self.n_children[node] and self.significance[node, 0])

    def importances(self) -> Floats:
        """Each column's share of all the impurity that the tree's splits remove."""
        risk, splits = self.outcome.risks("impurity"), self.n_children > 0
        removed = risk - np.bincount(self.parent[1:], risk[1:], self.n_nodes)
        by_column = np.zeros(len(self.schema.columns))
        np.add.at(by_column, self.column[splits], np.maximum(removed[splits], 0))
        return by_column / (by_column.sum() or 1)

    def encode(self, X: Any) -> Floats:
        """Encode the columns that this tree asks about."""
        return encode(X, self.schema, self.used_columns, self.profile)

    def encode_quietly(
        self, X: Any, every_column: bool = False
    ) -> tuple[Floats, list[UnknownLevel]]:
        """The same, with the unknown categories in place of a warning."""
        needed = None if every_column else self.used_columns
        return encode_quietly(X, self.schema, needed, self.profile)

    def labelled(self, values: Floats, y: Any, weights: Any, extras: Extras) -> Dataset:
        """Encoded rows with a user's labels. A class that training lacked is -1."""
        data = encode_like(self.schema, self.targets, values, y, weights, extras)
        return self.outcome.aligned(data)

    def outputs(self, values: Floats, n_jobs: int | None = None) -> Floats:
        """Each encoded row's probabilities or values."""
        return self.router.average(self.value, values, n_jobs)

    def decide(self, chances: Floats) -> Array:
        """Rows of outputs as encoded predictions."""
        return self.outcome.decide(chances)

    def decoded(self, decisions: Array) -> Array:
        """Encoded predictions in the user's own labels."""
        predictions = self.outcome.decode(decisions)
        return predictions[:, 0] if len(self.targets) == 1 else predictions

    def decisions(self, values: Floats, n_jobs: int | None = None) -> Array:
        """Each encoded row's encoded prediction.

        A blended row is decided by its blend, unless its heaviest leaf was overruled.
        """
        if not self.blends:
            return self.decision.take(self.router.leaves(values, n_jobs), axis=0)
        decided = self.decide(self.outputs(values, n_jobs))
        if self.overruled and not self.outcome.predicts_outputs:
            leaves = self.router.leaves(values, n_jobs)
            by_hand = np.isin(leaves, list(self.overruled))
            decided[by_hand] = self.decision[leaves[by_hand]]
        return decided

    def predict_encoded(self, values: Floats, n_jobs: int | None = None) -> Array:
        if self.blends:
            return self.decoded(self.decisions(values, n_jobs))
        return self.prediction.take(self.router.leaves(values, n_jobs), axis=0)

    def survival_encoded(self, values: Floats, times: Any) -> Floats:
        """A leaf that no row reached has the curve of the nearest node above that some did."""
        counted = inherited(np.arange(self.n_nodes), self.weight, self.parent)
        return self.outcome.survival_at(counted[self.router.leaves(values)], times)

    def chances_encoded(self, values: Floats, n_jobs: int | None = None) -> Any:
        return self.outcome.by_target(self.outputs(values, n_jobs))

    def with_settings(self, **changes: Any) -> Self:
        return replace(self, settings=structs.replace(self.settings, **changes))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TreeData):
            return NotImplemented
        pairs = zip(self._essentials(), other._essentials(), strict=True)
        return all(np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b for a, b in pairs)

    def _essentials(self) -> list[Any]:
        """A tree is the same in an older file, and from a table that was written another way."""
        parts = {name: x for name, x in self._parts(self).items() if name not in LATER_ARRAYS}
        parts |= {"schema": self.schema.bare(), "targets": [x.bare() for x in self.targets]}
        return list(parts.values())

    def __hash__(self) -> int:
        return hash((tuple(self.schema.names), self.column.tobytes()))

    def __getstate__(self) -> dict[str, Any]:
        return self._parts(self)

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __repr__(self) -> str:
        names = ", ".join(target.name for target in self.targets)
        return f"<Tree predicting {names}: {self.n_leaves} leaves, depth {self.depth}>"


def as_tree(model: Any) -> TreeData:
    """The tree of a fitted estimator, or the tree itself."""
    tree = getattr(model, "tree_", model)
    if isinstance(tree, TreeData):
        return tree
    if tree is not model and hasattr(model, "__hornbeam_tree__"):
        return as_tree(model.__hornbeam_tree__())
    if type(model).__module__.startswith("hornbeam."):
        raise HornbeamError(f"This {type(model).__name__} is not fitted yet. Call fit first.")
    kind = kind_name(model)
    way = " Convert it with hornbeam.from_sklearn." * kind.startswith("sklearn.tree.")
    raise HornbeamTypeError(
        f"Expected a Hornbeam tree or a fitted Hornbeam estimator, not {kind}.{way}"
    )


def single_target(model: Any, action: str) -> TreeData:
    """Like `as_tree`, for the outputs that can show only one target."""
    tree = as_tree(model)
    if len(tree.targets) > 1:
        raise HornbeamError(f"{action} needs a tree with one target; this has {len(tree.targets)}.")
    return tree
