import json
from datetime import datetime

import numpy as np
import pyarrow as pa
import pytest
from exports.onnx_runs import as_input, opened
from exports.specimens import (
    LEARNERS,
    assert_agrees,
    assert_names_agree,
    blending,
    deep_tree,
    specimens,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from hornbeam import DecisionTreeClassifier, HornbeamError, export_onnx

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.UnknownCategoryWarning")


def assert_runs_alike(tree, table):
    session = opened(tree)
    feed = {each.name: as_input(table[each.name], each.type) for each in session.get_inputs()}
    outputs = session.run(None, feed)
    if tree.names:
        assert_names_agree(tree, outputs[-2], outputs.pop())
    predictions, *chances, leaves = outputs
    assert_agrees(tree, table, predictions.tolist(), chances[0] if chances else None, leaves)


@pytest.mark.parametrize("learner", LEARNERS)
@settings(max_examples=14)
@given(data=st.data())
def test_no_row_disagrees(learner, data):
    assert_runs_alike(*data.draw(specimens([learner])))


@pytest.mark.parametrize("blend", [False, True])
def test_a_very_deep_tree(blend):
    tree, table = deep_tree()
    assert_runs_alike(blending(tree) if blend else tree, table)


@pytest.mark.parametrize("rows", [0, 1, 4])
def test_a_tree_fitted_on_an_array_takes_one(rows):
    X = np.column_stack([np.zeros(4), 1_750_000_000 + np.arange(0.0, 40, 10)])
    session = opened(DecisionTreeClassifier().fit(X, [0, 0, 1, 1]))
    assert session.run(["prediction"], {"X": X[:rows]})[0].tolist() == [0, 0, 1, 1][:rows]


def test_numpy_dates_go_in_as_they_are_stored():
    days = np.array(["2025-01-01", "2025-01-02", "NaT", "NaT"], "datetime64[us]")
    session = opened(DecisionTreeClassifier().fit(pa.table({"on": days}), [0, 0, 1, 1]))
    assert session.run(["prediction"], {"on": days.view("int64")})[0].tolist() == [0, 0, 1, 1]


def test_columns_may_have_the_names_of_outputs_and_inner_values():
    names = ["leaf", "leaf_", "v0", "v1"]
    X = pa.table(dict(zip(names, np.eye(5)[:4], strict=True)))
    tree = DecisionTreeClassifier().fit(X, list("abcde")).tree_
    assert [each.name for each in opened(tree).get_outputs()][-1] == "leaf__"
    assert_runs_alike(tree, X)


@pytest.mark.parametrize("cells", [[1.0, 2.0], ["a", "b"], [None, None], [datetime.min] * 2])
def test_one_leaf(cells):
    X = pa.table({"x": pa.array(cells, None if cells[0] else pa.string())})
    assert_runs_alike(DecisionTreeClassifier().fit(X, ["a", "a"]).tree_, X)


@pytest.mark.parametrize("levels", [[1, "a"], [2**60, 2**60 + 1]])
def test_categories_that_no_double_holds_go_in_as_text(levels):
    model = DecisionTreeClassifier(categorical_features=[0]).fit([[x] for x in levels], [0, 1])
    feed = {"x0": np.array(list(map(str, levels)), object)}
    assert opened(model).run(["prediction"], feed)[0].tolist() == [0, 1]


def test_the_order_of_the_classes_travels_with_the_model():
    session = opened(DecisionTreeClassifier().fit([[0], [1]], ["b", "a"]))
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == ["a", "b"]


def test_a_column_without_a_name_is_refused():
    with pytest.raises(HornbeamError, match="without a name"):
        export_onnx(DecisionTreeClassifier().fit(pa.table({"": [0, 1]}), [0, 1]))


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("hornbeam.exports.onnx_export.find_spec", lambda name: None)
    with pytest.raises(HornbeamError, match=r"hornbeam\[onnx\]"):
        export_onnx(DecisionTreeClassifier().fit([[0], [1]], [0, 1]))
