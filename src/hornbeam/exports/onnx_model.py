"""A tree as an ONNX model: encoding the user's columns, routing rows, and answering from leaves.

Looking nodes up in arrays keeps every threshold a double, treats two branches and twenty alike,
can blend, and gives a runtime no tree to recurse on.
"""

import json
from typing import Any

import numpy as np
from onnx import ModelProto, TensorProto, ValueInfoProto, helper

from hornbeam.codes import BLEND, Test
from hornbeam.errors import HornbeamError, quoted
from hornbeam.exports.branches import headline
from hornbeam.exports.onnx_graph import ML_DOMAIN, Graph, Value, declared
from hornbeam.outcomes.base import TIE
from hornbeam.outcomes.classes import label_array
from hornbeam.table.schema import Column
from hornbeam.tree.data import TreeData
from hornbeam.version import __version__

# Those of ONNX 1.15, the first whose dictionaries take doubles. Later ones would shut out runtimes.
OPSETS = {"": 20, ML_DOMAIN: 4}
IR_VERSION = 9

NOT_A_TIME = np.iinfo(np.int64).min
UNITS = {
    "date": "Days since 1970",
    "datetime": "Microseconds since 1970 (in UTC, if there is a time zone)",
    "time": "Microseconds since midnight",
    "duration": "Microseconds",
}
ROWS = "rows"  # the name of the dimension
ACROSS = np.array([1], np.int64)  # the axes of a matrix other than its rows
UNLISTED = -2


def onnx_model(tree: TreeData) -> ModelProto:
    graph = Graph.avoiding(set(tree.schema.names))
    inputs, cells = _inputs(graph, tree)
    answers = _blended(graph, tree, cells) if tree.blends else _plain(graph, tree, cells)
    if tree.segment_names:
        names = [tree.segment_names.get(node, "") for node in range(tree.n_nodes)]
        answers["segment"] = graph.Gather(np.array(names, object), answers["leaf"])
    types: dict[str, tuple[Any, ...]] = {
        "prediction": (_labels(tree).dtype if tree.is_classifier else float, ROWS),
        "probabilities": (float, ROWS, len(tree.classes)),
        "leaf": (np.int64, ROWS),
        "segment": (object, ROWS),
    }
    outputs = []
    for name, value in answers.items():
        free_name = name
        while any(free_name == each.name for each in inputs):
            free_name += "_"
        outputs.append(declared(graph.Identity(value, name=free_name), *types[name]))
    model = helper.make_model(
        graph.finished("tree", inputs, outputs),
        opset_imports=[helper.make_opsetid(*opset) for opset in OPSETS.items()],
        ir_version=IR_VERSION,
        producer_name="hornbeam",
        producer_version=__version__,
        doc_string=headline(tree),
    )
    if tree.is_classifier:
        helper.set_model_props(model, {"classes": json.dumps(tree.classes)})
    return model


def _inputs(graph: Graph, tree: TreeData) -> tuple[list[ValueInfoProto], Value]:
    """The declared inputs, and the matrix of encoded cells of the columns that the tree uses."""
    columns = tree.schema.columns
    used = tree.used_columns or [0]  # even a lone leaf has to learn how many rows there are
    if not tree.schema.named and all(column.kind == "number" for column in columns):
        whole = declared("X", float, ROWS, len(columns), about="NaN is a gap.")
        return [whole], graph.Gather("X", np.array(used, np.int64), axis=1)
    inputs, encoded = zip(*(_input(graph, columns[at]) for at in used), strict=True)
    upright = [graph.Unsqueeze(cells, ACROSS) for cells in encoded]
    return list(inputs), graph.Concat(*upright, axis=1)


def _input(graph: Graph, column: Column) -> tuple[ValueInfoProto, Value]:
    name, levels = column.name, column.levels
    if not name:
        raise HornbeamError("ONNX cannot take a column without a name. Name it, and fit again.")
    if column.kind == "number":
        cells, written = name, column.convention
        for low, high in written.missing_ranges:
            is_marker = graph.And(graph.GreaterOrEqual(name, low), graph.LessOrEqual(name, high))
            cells = graph.Where(is_marker, np.nan, cells)
        unit = f"It is {written.in_words}. " * bool(written.unit)
        return declared(name, float, ROWS, about=f"{unit}NaN is a gap."), cells
    if column.is_temporal:
        about = f"{UNITS[column.kind]}. The least int64, NumPy's NaT, is a gap."
        return declared(name, np.int64, ROWS, about=about), _doubles(graph, name, NOT_A_TIME)
    if levels and all(not isinstance(level, str) and float(level) == level for level in levels):
        known = np.array(levels, float)
    else:
        known = np.array([str(level) for level in levels] or [""], object)
    if len(set(known)) < len(levels):
        raise HornbeamError(
            f"Column {quoted(name)} has a number and a text that are spelt alike, and ONNX takes "
            "both as text. Merge them, and fit again."
        )
    positions = np.array([*range(len(known)), *column.aliases.values()])
    known = np.append(known, np.array(list(column.aliases), known.dtype))
    codes = graph.look_up(name, known, positions, -1)
    about = "A category. Any value that training never saw is a gap."
    return declared(name, known.dtype, ROWS, about=about), _doubles(graph, codes, -1)


def _doubles(graph: Graph, whole_numbers: Value, gap: int) -> Value:
    is_gap = graph.Equal(whole_numbers, np.int64(gap))
    return graph.Where(is_gap, np.nan, graph.Cast(whole_numbers, to=TensorProto.DOUBLE))


def _plain(graph: Graph, tree: TreeData, cells: Value) -> dict[str, Value]:
    leaf = _leaves(graph, tree, cells)
    if not tree.is_classifier:
        return {"prediction": graph.Gather(tree.value[:, 0], leaf), "leaf": leaf}
    return {
        "prediction": graph.Gather(_labels(tree)[tree.decision[:, 0]], leaf),
        "probabilities": graph.Gather(tree.value, leaf),
        "leaf": leaf,
    }


def _blended(graph: Graph, tree: TreeData, cells: Value) -> dict[str, Value]:
    leaves = np.flatnonzero(tree.n_children == 0).astype(np.int64)
    shares = _shares(graph, tree, cells)
    leaf = graph.Gather(leaves, first_best(graph, shares, TIE / 2))
    blend = graph.MatMul(shares, tree.value[leaves])
    if not tree.is_classifier:
        return {"prediction": graph.Squeeze(blend, ACROSS), "leaf": leaf}
    decided = _decision(graph, tree, blend)
    if tree.overruled:
        by_hand = graph.Gather(np.isin(np.arange(tree.n_nodes), list(tree.overruled)), leaf)
        own = graph.Gather(tree.decision[:, 0].astype(np.int64), leaf)
        decided = graph.Where(by_hand, own, decided)
    return {
        "prediction": graph.Gather(_labels(tree), decided),
        "probabilities": blend,
        "leaf": leaf,
    }


def _decision(graph: Graph, tree: TreeData, chances: Value) -> Value:
    merits, allowance = chances, (TIE, 1.0)
    if tree.settings.costs is not None:
        costs = np.array(tree.settings.costs, float)
        merits, allowance = graph.MatMul(chances, -costs), (0.0, 1 + TIE)
    if (cutoff := tree.settings.cutoff) is None:
        return first_best(graph, merits, *allowance)
    flagged, is_barred = np.int64(cutoff.flagged), np.arange(len(tree.classes)) == cutoff.flagged
    otherwise = first_best(graph, graph.Where(is_barred, -np.inf, merits), *allowance)
    is_flagged = graph.GreaterOrEqual(graph.Gather(chances, flagged, axis=1), cutoff.chance - TIE)
    return graph.Where(is_flagged, flagged, otherwise)


def _labels(tree: TreeData) -> Any:
    """The classes in their own type, or as text if no ONNX type holds them all."""
    labels = label_array(tree.classes)
    return np.array(list(map(str, labels)), object) if labels.dtype == object else labels


def _leaves(graph: Graph, tree: TreeData, cells: Value) -> Value:
    """Each row's leaf. All rows step down together, and those at a leaf stay there."""
    step = graph.inner()
    turn, going, node = step.new_name(), step.new_name(), step.new_name()
    cell = step.GatherElements(cells, step.Gather(_places(tree), node), axis=1)
    first_child = np.where(tree.n_children > 0, tree.first_child, np.arange(tree.n_nodes))
    child = step.Add(
        step.Gather(first_child.astype(np.int64), node), _branch(step, tree, node, cell)
    )
    body = step.finished(
        "step",
        [declared(turn, np.int64), declared(going, bool), declared(node, np.int64, ROWS, 1)],
        [declared(step.Identity(going), bool), declared(child, np.int64, ROWS, 1)],
    )
    shape = graph.Concat(graph.Shape(cells, end=1), np.ones(1, np.int64), axis=0)
    roots = graph.Expand(np.int64(0), shape)
    return graph.Squeeze(graph.Loop(np.int64(tree.depth), True, roots, body=body), ACROSS)


def _shares(graph: Graph, tree: TreeData, cells: Value) -> Value:
    """How much of each row reaches each leaf: the product of what the branches above pass on."""
    nodes = np.arange(tree.n_nodes, dtype=np.int64)
    above = np.maximum(tree.parent, 0).astype(np.int64)
    asked = graph.Gather(cells, _places(tree)[above], axis=1)
    taken = _branch(graph, tree, graph.constant(above), asked)
    passed = graph.Where(
        graph.Equal(taken, np.int64(BLEND)),
        tree.share,
        graph.Cast(graph.Equal(taken, nodes - tree.first_child[above]), to=TensorProto.DOUBLE),
    )
    reached = graph.Where(nodes == 0, 1.0, passed)
    # Each round doubles the stretch of path that a node's product covers.
    for _ in range((tree.depth - 1).bit_length()):
        reached, above = graph.Mul(reached, graph.Gather(reached, above, axis=1)), above[above]
    return graph.Gather(reached, nodes[tree.n_children == 0], axis=1)


def first_best(graph: Graph, merits: Value, margin: float, factor: float = 1.0) -> Value:
    """The position in each row of the first merit of at least `factor` * greatest - `margin`."""
    enough = graph.Sub(graph.Mul(graph.ReduceMax(merits, ACROSS), factor), margin)
    is_best = graph.Cast(graph.GreaterOrEqual(merits, enough), to=TensorProto.INT32)
    return graph.ArgMax(is_best, axis=1, keepdims=0)


def _places(tree: TreeData) -> np.ndarray:
    """Where each node's column stands among those that the tree asks about."""
    return np.searchsorted(tree.used_columns, tree.column).astype(np.int64)


def _branch(graph: Graph, tree: TreeData, node: Value, cell: Value) -> Value:
    """The branch, or BLEND, that each cell takes at its node. At a leaf it is 0."""
    is_gap = graph.IsNaN(cell)
    branch = graph.Cast(graph.Greater(cell, graph.Gather(tree.limit, node)), to=TensorProto.INT64)
    if len(tree.level_code):
        code = graph.Cast(graph.Where(is_gap, 0.0, cell), to=TensorProto.INT64)
        by_level = graph.Gather(tree.test == Test.LEVELS, node)
        key = graph.Add(graph.Mul(node, np.int64(2**32)), graph.Where(by_level, code, np.int64(0)))
        listed = graph.look_up(key, tree.router.level_keys, tree.level_branch, UNLISTED)
        branch = graph.Where(by_level, listed, branch)
        is_gap = graph.Or(is_gap, graph.Equal(branch, np.int64(UNLISTED)))
    return graph.Where(is_gap, graph.Gather(tree.missing_branch.astype(np.int64), node), branch)
