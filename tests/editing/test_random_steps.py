"""After any steps, a draft's tree counts its rows rightly, and is a tree like any other."""

import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from mixed_tables import LEARNERS, meets, random_case, seeds
from model_kinds import KINDS, fitted, training_rows
from random_edits import edited, try_step
from sklearn.base import clone

import hornbeam
from hornbeam.rendering.figures.saving import picture_bytes
from hornbeam.tree.file import to_json

pytestmark = pytest.mark.filterwarnings("ignore:No row reaches")
ONE_TARGET = [kind for kind in KINDS if not kind.startswith("two-")]


def rows_of(case):
    cells = case.X.astype(object).where(case.X.notna(), None)
    return cells.to_dict("records")


def assert_counts_follow_the_printed_rules(tree, case):
    weights = np.ones(len(case.y)) if case.weights is None else case.weights
    rows, arrived = rows_of(case), np.zeros((tree.n_nodes, len(case.y)), bool)
    for rule in hornbeam.rules(tree):
        is_in = [all(meets(each, row) for each in rule.conditions) for row in rows]
        arrived[tree.path(rule.leaf)] |= is_in & (weights > 0)
    assert arrived[tree.leaves].sum(axis=0).tolist() == (weights > 0).tolist()
    assert tree.rows.tolist() == arrived.sum(axis=1).tolist()
    for node in np.flatnonzero(tree.rows):
        y = case.y[arrived[node]]
        if tree.classes:
            assert tree.class_rows[node].tolist() == [(y == c).sum() for c in tree.classes]
        else:
            assert tree.mean[node, 0] == pytest.approx(
                np.average(y, weights=weights[arrived[node]])
            )


def assert_counts_are_c45s(tree, case):
    """A row with a gap is shared as the rows with a value go, unless the split has a route."""
    from hornbeam.tree.conditions import branch_conditions

    values = tree.encode(case.X)
    weights = np.ones(len(case.y)) if case.weights is None else case.weights
    shares = {0: (weights > 0) * 1.0}
    for node in range(tree.n_nodes):
        assert tree.rows[node] == pytest.approx(shares[node].sum())
        if not tree.n_children[node]:
            continue
        cells, branches = values[:, tree.column[node]], branch_conditions(tree, node)
        whole = np.array([[each.passes(x, tree.strict) for x in cells] for each in branches])
        known = whole @ (shares[node] * weights)
        parts = known / known.sum() if known.any() else tree.share[tree.children(node)]
        for child, own, part in zip(tree.children(node), whole, parts, strict=True):
            shares[child] = shares[node] * (own + ~whole.any(axis=0) * part)


@pytest.mark.parametrize("learner", LEARNERS)
@settings(max_examples=12)
@given(seed=seeds)
def test_counts_are_those_of_the_rows_and_undo_is_exact(learner, seed):
    case = random_case(seed, learner, max_depth=3)
    start = case.model if seed % 3 else clone(case.model)
    draft = hornbeam.edit(start, case.X, case.y, case.weights)
    files = [to_json(draft.tree)]
    for _ in range(14):
        before = draft.tree
        if try_step(draft, case.rng) is None:
            assert draft.tree is before
            assert len(draft.history) == len(files) - 1
            continue
        tree = draft.tree
        files.append(to_json(tree))
        assert type(tree) is hornbeam.Tree
        assert pickle.loads(pickle.dumps(tree)) == tree
        (assert_counts_are_c45s if tree.blends else assert_counts_follow_the_printed_rules)(
            tree, case
        )
    for file in reversed(files[:-1]):
        draft.undo()
        assert to_json(draft.tree) == file
    for file in files[1:]:
        draft.redo()
        assert to_json(draft.tree) == file


@pytest.mark.parametrize("kind", ONE_TARGET)
@pytest.mark.parametrize("seed", [0, 1])
def test_an_edited_tree_of_any_kind_has_every_output(kind, seed, tmp_path):
    model, _ = fitted(kind)
    X, y, beside = training_rows(kind)
    draft = hornbeam.edit(model if seed else clone(model), X, y, **beside)
    tree = edited(draft, seed, 20)
    hornbeam.save(tree, tmp_path / "model.json")
    assert hornbeam.load(tmp_path / "model.json") == tree
    by_leaf = np.bincount(tree.apply(X), minlength=tree.n_nodes)
    if not (tree.blends or "sample_weight" in beside):
        assert by_leaf[tree.leaves].tolist() == tree.rows[tree.leaves].tolist()
    for leaf, decision in tree.overruled.items():
        wanted = tree.classes[int(decision)] if tree.classes else decision
        assert set(tree.predict(X)[tree.apply(X) == leaf]) <= {wanted}

    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        assert "set by hand" in str(tree)
        assert len(hornbeam.rules(tree)) == len(hornbeam.segments(tree, X, y, **beside))
        assert hornbeam.explain(tree, pd.DataFrame(X).iloc[[0]]).prediction == tree.predict(X)[0]
        assert draft.score.rows == tree.rows[0]
        assert hornbeam.prune(tree, max_leaf_nodes=3).n_leaves <= max(3, tree.n_children[0])
        assert (
            b"set by hand" in picture_bytes(tree, "svg", slide=bool(seed), max_leaves=16)
            or tree.n_leaves > 16
        )
        hornbeam.write_report(tree, X, y, tmp_path / "report.html", **beside)
    assert "shaped by hand" in (tmp_path / "report.html").read_text()
