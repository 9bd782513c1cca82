import ast
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from exports.specimens import (
    LEARNERS,
    as_iso,
    assert_agrees,
    assert_names_agree,
    blending,
    deep_tree,
    expected,
    specimens,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from hornbeam import DecisionTreeClassifier, HornbeamError, export_python

pytestmark = pytest.mark.filterwarnings("ignore::hornbeam.UnknownCategoryWarning")


def loaded(model):
    module = {}
    exec(export_python(model), module)
    return module


def assert_runs_alike(tree, table, rows):
    module = loaded(tree)
    predictions, leaves = ([*map(module[name], rows)] for name in ("predict", "apply"))
    chances = [[*module["predict_proba"](row).values()] for row in rows if tree.is_classifier]
    assert_agrees(tree, table, predictions, chances, leaves)
    if tree.names:
        assert_names_agree(tree, leaves, map(module["segment"], rows))


@pytest.mark.parametrize("learner", LEARNERS)
@settings(max_examples=12)
@given(data=st.data())
def test_no_row_disagrees(learner, data):
    tree, table = data.draw(specimens([learner]))
    rows = table.to_pylist()
    assert_runs_alike(tree, table, rows)
    assert_runs_alike(tree, table, [{k: as_iso(cell) for k, cell in row.items()} for row in rows])
    assert [tree.predict_one(row) for row in rows] == expected(tree, table)[0]


@settings(max_examples=20)
@given(specimens())
def test_cells_from_pandas_and_numpy(case):
    tree, table = case
    assert_runs_alike(tree, table, table.to_pandas().to_dict("records"))
    columns = [column.to_numpy() for column in table.columns]
    rows = [dict(zip(table.column_names, row, strict=True)) for row in zip(*columns, strict=True)]
    assert_runs_alike(tree, table, rows)


@pytest.mark.parametrize("levels", [[7, 8], ["7", "8"], [False, True], [7.5, "x"], ["True", "1"]])
def test_a_category_may_be_spelled_in_any_way_that_predict_accepts(levels):
    cells = [7, "7", 7.0, "7.0", Decimal(7), np.int8(7), np.float32(7.5), "7.5", 8, "8", "x", "nan"]
    cells += [True, "true", "FALSE", np.True_, np.False_, 0, 1, 1.0, "1", np.inf, pd.NA, pd.NaT]
    for y in ([0, 0, 1], [1, 0, 0]):  # gaps go one way, then the other
        X = [[levels[0]], [levels[y[0]]], [levels[1]]]
        tree = DecisionTreeClassifier(categorical_features=[0]).fit(X, y).tree_
        predict = loaded(tree)["predict"]
        assert [predict({"x0": c}) for c in cells] == [tree.predict([[c]])[0] for c in cells]


@pytest.mark.parametrize("blend", [False, True])
def test_a_very_deep_tree(blend):
    tree, table = deep_tree()
    assert_runs_alike(blending(tree) if blend else tree, table, table.to_pylist())


@settings(max_examples=30)
@given(
    st.lists(
        st.text(max_size=4)
        | st.sampled_from(["None", "if", "_number", "a b", "a_b", "ﬁ", "fi", "²", "__debug__"]),
        min_size=3,
        max_size=3,
        unique=True,
    )
)
def test_any_names(names):
    X = pd.DataFrame([[0, 0], [0, 1], [1, 0], [1, 1]], columns=names[:2])
    y = pd.Series(["a", '"""\r', '"""\r', "a"], name=names[2] + '""')
    predict = loaded(DecisionTreeClassifier().fit(X, y))["predict"]
    assert [predict(row) for row in X.to_dict("records")] == y.tolist()


@settings(max_examples=15)
@given(specimens())
def test_it_imports_only_the_standard_library(case):
    nodes = list(ast.walk(ast.parse(export_python(case[0]))))
    assert not any(isinstance(node, ast.Import) for node in nodes)
    assert {n.module for n in nodes if isinstance(n, ast.ImportFrom)} <= sys.stdlib_module_names


def test_it_reads_like_code_written_by_hand():
    X = pa.table({"Pay (£)": [1, 2, 8, 9, None, None]})
    source = export_python(DecisionTreeClassifier().fit(X, ["no", "no", "yes", "yes", "no", "no"]))
    assert (
        '    Pay = _number(row["Pay (£)"])\n\n'
        "    if Pay is not None and Pay > 5:\n"
        "        return 2  # yes\n"
        "    return 1  # no\n"
    ) in source


def test_an_absent_column_is_an_error():
    with pytest.raises(KeyError, match="x0"):
        loaded(DecisionTreeClassifier().fit([[0], [1]], [0, 1]))["predict"]({})


def test_several_targets_are_refused():
    with pytest.raises(HornbeamError, match="one target"):
        export_python(DecisionTreeClassifier().fit([[0], [1]], [[0, 1], [1, 0]]))
