"""Random trees, and the rows most likely to send an export astray."""

import warnings
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cache

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st
from random_edits import edited

import hornbeam
from hornbeam.codes import BLEND
from hornbeam.codes import Test as Asks
from hornbeam.table.cells import decode_cell

HOSTILE = [
    "Leeds, UK",
    "O'Fallon",
    "</script>",
    "$5 to $9",
    "[red]",
    "=1+1",
    'say "hi"',
    "back\\slash\\",
    "two\nlines",
    "-- 100%s {0}",
    "红色",
    "red",
    "Red",
    "",
]
CLASSES = {
    "text": ["O'Neil", 'a "b"\n\\', "中 <i>&amp;"],
    "whole": [-1, 0, 7],
    "boolean": [False, True],
}
NOON = datetime(2025, 6, 15, 12)


def _moments(rng, n):
    steps = rng.choice([1, 500_000, 10**6, 86_400 * 10**6], n) * rng.integers(-9, 9, n)
    return [timedelta(microseconds=int(step)) for step in steps]


# Each column's name, its type, and how to draw its cells.
COLUMNS = {
    "R&D <5%": (pa.float64(), lambda rng, n: rng.normal(size=n)),
    'a "b" `c` [d]': (pa.float64(), lambda rng, n: rng.integers(-40, 40, n) / 100),
    "scaled": (pa.float64(), lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-290, 290)),
    "select": (pa.float32(), lambda rng, n: rng.integers(0, 30, n).astype("f4") / np.float32(10)),
    "2 seconds": (pa.int64(), lambda rng, n: 1_750_000_000 + rng.integers(0, 30, n)),
    "long": (pa.int64(), lambda rng, n: 2**60 + 256 * rng.integers(0, 30, n)),
    "row": (pa.int64(), lambda rng, n: rng.integers(0, 4, n)),
    "it's\n地方": (pa.string(), lambda rng, n: rng.choice(HOSTILE, n)),
    "colour": (pa.string(), lambda rng, n: rng.choice(["red", "green", "blue"], n)),
    "code": (pa.int64(), lambda rng, n: rng.choice([-3, 7, 10, 2**40], n)),
    "dose": (pa.float64(), lambda rng, n: rng.choice([0.1, 0.25, 3.0], n)),
    "class": (pa.bool_(), lambda rng, n: rng.random(n) < 0.5),
    "date": (pa.date32(), lambda rng, n: [(NOON + m * 9).date() for m in _moments(rng, n)]),
    "seen": (pa.timestamp("us"), lambda rng, n: [NOON + m for m in _moments(rng, n)]),
    "paid": (
        pa.timestamp("us", "UTC"),
        lambda rng, n: [NOON.replace(tzinfo=UTC) + m for m in _moments(rng, n)],
    ),
    "time": (pa.time64("us"), lambda rng, n: [(NOON + m).time() for m in _moments(rng, n)]),
    "wait": (pa.duration("us"), _moments),
}
NUMBERS = list(COLUMNS)[:7]
LISTED = ("code", "dose")
LEARNERS = ("cart", "costs", "regression", "id3", "c45", "mixed", "statistical", "edited")


def specimens(learners=LEARNERS, without=(), names=tuple(COLUMNS)):
    """A strategy for a tree and a table of awkward rows."""
    names = [name for name in names if name not in without]
    return st.builds(
        specimen,
        st.sampled_from(learners),
        st.lists(st.sampled_from(names), min_size=1, max_size=4, unique=True),
        st.integers(0, 10**6),
    )


def specimen(learner, names, seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([12, 40, 90]))
    gap_rate = rng.choice([0, 0.2])
    X = pa.table({name: _cells(name, rng, n, gap_rate) for name in names})
    tree = _learn(learner, X, rng)
    rows = awkward_rows(tree, X, rng)
    if tree.classes and not tree.overruled and rng.random() < 0.5:  # at some leaf's very chance
        at = rng.integers(len(tree.classes))
        chance = tree.value[rng.choice(tree.leaves), at]
        tree = hornbeam.with_cutoff(tree, positive=tree.classes[at], chance=min(chance, 1))
    return tree, rows


def _cells(name, rng, n, gap_rate):
    kind, draw = COLUMNS[name]
    gaps = rng.random(n) < gap_rate
    gaps[0] = False
    cells = draw(rng, n)
    cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
    return pa.array([None if gap else cell for cell, gap in zip(cells, gaps, strict=True)], kind)


def _learn(learner, X, rng):
    if learner == "edited":
        tree = _learn(rng.choice(["costs", "regression", "id3", "c45", "c45"]), X, rng)
        y = rng.permutation(tree.predict(X))
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return edited(hornbeam.edit(tree, X, y), rng.integers(10**6))
    listed = {"categorical_features": [name for name in X.column_names if name in LISTED]}
    cart = listed | {
        "thresholds": str(rng.choice(["midpoint", "observed", "round"])),
        "shrinkage": int(rng.choice([0, 5])),
        "max_depth": [2, 4, None][rng.integers(3)],
    }
    labels = CLASSES[rng.choice(list(CLASSES))]
    y = [*labels, *(labels[at] for at in rng.integers(len(labels), size=len(X) - len(labels)))]
    if learner == "regression" or (learner == "mixed" and rng.random() < 0.3):
        model, y = hornbeam.DecisionTreeRegressor(**cart), rng.normal(size=len(X))
    elif learner == "statistical":
        loose = listed | {"min_samples_split": 2, "min_samples_leaf": 1, "max_depth": 4}
        y, beside = (
            rng.poisson(2, len(X)) + 1,
            rng.integers(2, size=len(X)) | (np.arange(len(X)) < 1),
        )
        if rng.random() < 0.5:
            return hornbeam.RateTree(**loose).fit(X, y, beside + 0.5).tree_
        return hornbeam.SurvivalTree(algorithm="ctree", alpha=1, **loose).fit(X, y, beside).tree_
    elif learner == "id3":
        model = hornbeam.ID3Classifier(**listed)
    elif learner == "c45":
        model = hornbeam.C45Classifier(prune=False, min_cases=1, **listed)
    else:
        costly = learner == "costs" or (learner == "mixed" and rng.random() < 0.5)
        costs = {(labels[0], labels[1]): 3} if costly else None
        model = hornbeam.DecisionTreeClassifier(costs=costs, **cart)
    tree = model.fit(X, y).tree_
    return blending(tree, rng.random(tree.n_nodes) < 0.8) if learner == "mixed" else tree


def blending(tree, where=True):
    """A tree whose cuts blend gaps. No learner mixes routes like this, but a model file may."""
    blends = (tree.test == Asks.CUT) & where
    return replace(tree, missing_branch=np.where(blends, BLEND, tree.missing_branch))


def awkward_rows(tree, X, rng):
    """Training rows, each with one cell moved to a threshold, beside one, or out of knowledge."""
    original = X.to_pylist()
    rows = list(original)
    reached = tree.apply(X)
    paths = [set(tree.path(leaf)) for leaf in reached]
    for node in np.flatnonzero(tree.n_children):
        column = tree.schema.columns[tree.column[node]]
        here = [row for row, path in zip(original, paths, strict=True) if node in path] or original
        cells = _awkward_cells(column, X.schema.field(column.name).type, tree.threshold[node])
        rows += [here[rng.integers(len(here))] | {column.name: cell} for cell in [None, *cells]]
    for row in original:
        rows.append({name: None if rng.random() < 0.5 else cell for name, cell in row.items()})
    return pa.Table.from_pylist(rows, X.schema)


def _awkward_cells(column, kind, threshold):
    if column.is_category:
        unknown = {pa.string(): ["RED", "red ", "new"], pa.bool_(): [False, True]}.get(kind, [99])
        return [*column.levels, *unknown, *([np.nan] if kind == pa.float64() else [])]
    if column.is_temporal:
        return [decode_cell(column, threshold + step) for step in (-1, 0, 1)]
    if kind == pa.int64():
        step = max(1, int(np.spacing(threshold)))
        return [int(threshold) + side * step for side in (-1, 0, 1)]
    at = np.dtype(kind.to_pandas_dtype()).type(threshold)
    beside = [np.nextafter(at, at.dtype.type(end)) for end in (-np.inf, np.inf)]
    return [*map(float, [at, *beside]), np.nan, np.inf, -np.inf]


def expected(tree, table):
    """What the tree itself says: predictions, probabilities (or None) and leaves."""
    with warnings.catch_warnings(action="ignore", category=hornbeam.UnknownCategoryWarning):
        chances = tree.predict_proba(table) if tree.is_classifier else None
        return tree.predict(table).tolist(), chances, tree.apply(table).tolist()


def assert_names_agree(tree, leaves, names):
    """Those of the segments, whatever stands for none."""
    by_leaf = {each.node: each.name for each in hornbeam.segments(tree)}
    assert [name or None for name in names] == [by_leaf[leaf] for leaf in leaves]


def assert_agrees(tree, table, predictions, chances, leaves):
    """Exactly; only the sums of a blend may differ in their last digits."""
    right_predictions, right_chances, right_leaves = expected(tree, table)
    slack = 1e-14 if tree.blends else 0
    assert list(leaves) == right_leaves
    if tree.is_classifier:
        assert list(predictions) == right_predictions
        np.testing.assert_allclose(chances, right_chances, rtol=0, atol=slack)
    else:
        np.testing.assert_allclose(predictions, right_predictions, rtol=0, atol=slack)


@cache
def deep_tree(depth=1500):
    """Alternating labels make a chain with one leaf at each depth."""
    x = np.arange(depth + 1.0)
    tree = hornbeam.DecisionTreeClassifier().fit(pa.table({"x": x}), x.astype(int) % 2).tree_
    assert tree.depth == depth
    return tree, pa.table({"x": [*x[::37], *(x[::41] + 0.5), x[-1], np.nan, None]})


@cache
def bushy_tree(depth=11):
    """Parity makes a complete tree, which no order of branches can flatten."""
    bits = np.arange(2**depth)[:, None] >> np.arange(depth) & 1
    X = pa.table({f"b{at}": bits[:, at] * 1.0 for at in range(depth)})
    tree = hornbeam.DecisionTreeClassifier().fit(X, bits.sum(axis=1) % 2).tree_
    assert tree.n_leaves == 2**depth
    cells = np.random.default_rng(0).choice([0, 1, 0.5, np.nan], (depth, 200))
    return tree, pa.table(dict(zip(X.column_names, cells, strict=True)))


def as_iso(cell):
    return cell.isoformat() if isinstance(cell, date | time) else cell
