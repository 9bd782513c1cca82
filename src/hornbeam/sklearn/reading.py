"""A fitted scikit-learn tree's columns, targets and questions, in our own form."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier

from hornbeam.arrays import Array, Flags, Ints, offsets
from hornbeam.codes import Test
from hornbeam.errors import HornbeamError, quoted
from hornbeam.exports.sklearn_arrays import NO_CHILD, sklearn_tree
from hornbeam.kernels.tree_nodes import NODE
from hornbeam.table.cells import as_level, is_missing, plain
from hornbeam.table.frames import Coded, Frame
from hornbeam.table.matching import source_positions
from hornbeam.table.schema import Column, Schema, Target
from hornbeam.tree.float32 import float32_cuts


def levels_of(model: Any) -> dict[int, list[Any]]:
    """Each categorical column's values, in the order of their codes."""
    if getattr(model, "is_categorical_", None) is None:
        return {}
    counts, found = model._categorical_counts.tolist(), {}
    encoder = model._categorical_encoder  # a forest's trees have none, and take the codes
    for rank, at in enumerate(np.flatnonzero(model.is_categorical_).tolist()):
        known = range(counts[at]) if encoder is None else encoder.categories_[rank][: counts[at]]
        found[at] = list(map(plain, known))
    return found


def names_of(frame: Frame | None, count: int) -> list[str] | None:
    return list(frame.names) if frame and frame.names and frame.n_columns == count else None


def schema_of(model: Any, frame: Frame | None) -> Schema:
    """A table gives the names if the model has none, and tells which columns are booleans."""
    names = list(getattr(model, "feature_names_in_", ())) or names_of(frame, model.n_features_in_)
    columns = [Column(name) for name in names or (f"x{at}" for at in range(model.n_features_in_))]
    if frame is not None and frame.matrix is None:
        plain_schema = Schema(tuple(columns), named=names is not None)
        for at, source in enumerate(source_positions(frame, plain_schema, range(len(columns)))):
            raw = frame.column(source)
            if isinstance(raw, Coded) and set(map(type, raw.distinct)) == {bool}:
                columns[at] = Column(columns[at].name, "category", (False, True))
    for at, known in levels_of(model).items():
        levels = tuple(as_level(level) for level in known if not is_missing(level))
        columns[at] = Column(columns[at].name, "category", levels)
    return Schema(tuple(columns), named=names is not None)


def targets_of(model: Any, names: list[str] | None) -> tuple[Target, ...]:
    if model.n_outputs_ == 1:
        names, classes = names or ["y"], [model.classes_ if is_classifier(model) else ()]
    else:
        names = names or [f"y{at}" for at in range(model.n_outputs_)]
        classes = model.classes_ if is_classifier(model) else [()] * model.n_outputs_
    return tuple(map(Target, names, (tuple(map(plain, each)) for each in classes)))


def breadth_first(structure: Any) -> Ints:
    """scikit-learn's number for each of our nodes."""
    children = np.stack([structure.children_left, structure.children_right], axis=1)
    generations = [np.zeros(1, np.intp)]
    while len(last := generations[-1]):
        generations.append((below := children[last].ravel())[below != NO_CHILD])
    return np.concatenate(generations)


def questions_of(model: Any, schema: Schema, records: Array) -> tuple[Array, Ints]:
    """A `Builder`'s nodes and levels, from scikit-learn's nodes in breadth-first order."""
    nodes, is_split = np.zeros(len(records), NODE), records["left_child"] != NO_CHILD
    nodes["n_children"], nodes["column"] = 2 * is_split, records["feature"]
    nodes["first_child"] = offsets(nodes["n_children"])[:-1] + 1
    nodes["missing_branch"] = records["missing_go_to_left"] == 0
    levels = levels_of(model)
    categories = [at for at, column in enumerate(schema.columns) if column.is_category]
    by_level = is_split & np.isin(records["feature"], categories)
    by_presence = (records["threshold"] == np.inf) & (nodes["missing_branch"] == 1)
    nodes["test"] = np.select([by_level, by_presence], [Test.LEVELS, Test.PRESENCE], Test.CUT)
    is_cut = is_split & (nodes["test"] == Test.CUT)
    nodes["threshold"][is_cut] = float32_cuts(records["threshold"][is_cut])
    nodes["saw_missing"] = is_split & _surely_saw_gaps(records, nodes)

    lines = [np.empty((0, 2), np.int64)]
    for node in np.flatnonzero(by_level):
        known = levels.get(at := int(records["feature"][node]), [False, True])
        branches = _branches(records[node], len(known), at in levels)
        is_gap = np.array(list(map(is_missing, known)), bool)
        if (branches[is_gap] != nodes["missing_branch"][node]).any():
            raise HornbeamError(
                f"This tree tells None from NaN in {quoted(schema.columns[at].name)}, and to "
                "Hornbeam both are gaps. Replace None with NaN or with text, and fit again."
            )
        nodes["n_levels"][node] = (~is_gap).sum()
        lines.append(np.stack([np.arange((~is_gap).sum()), branches[~is_gap]], axis=1))
    nodes["level_start"] = offsets(nodes["n_levels"])[:-1]
    return nodes, np.concatenate(lines)


def _surely_saw_gaps(records: Array, nodes: Array) -> Flags:
    """Gaps that training never saw go to the child with more rows, or else to the right."""
    rows, first = np.append(records["n_node_samples"], [0, 0]), nodes["first_child"]
    is_unusual = nodes["missing_branch"] != (rows[first] <= rows[first + 1])
    return np.asarray(is_unusual | (records["threshold"] == np.inf))


def _branches(split: Any, n_levels: int, is_categorical: bool) -> Ints:
    """Where scikit-learn itself sends each level: by a set of them, by a hash or by a cut."""
    stump = np.repeat(split, 3)
    stump["feature"] = 0
    stump["left_child"], stump["right_child"] = (1, NO_CHILD, NO_CHILD), (2, NO_CHILD, NO_CHILD)
    structure = sklearn_tree(
        stump, np.zeros((3, 1, 1)), 1, [1], [n_levels if is_categorical else -1]
    )
    return np.asarray(structure.apply(np.arange(n_levels, dtype=np.float32)[:, None]) - 1)
