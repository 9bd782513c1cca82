import sqlite3
from dataclasses import replace
from datetime import date, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
import sqlglot
from exports.specimens import (
    HOSTILE,
    LEARNERS,
    assert_agrees,
    assert_names_agree,
    blending,
    bushy_tree,
    deep_tree,
    specimens,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlglot import exp
from support import example_table

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError, export_sql
from hornbeam.exports.dialects import DIALECTS

RUN = ["duckdb", "sqlite", "postgres", "mysql"]
PARSED = [name for name in DIALECTS if name not in RUN]


@pytest.fixture(params=RUN)
def engine(request):
    return request.param, request.getfixturevalue(f"{request.param}_engine")


def assert_runs_alike(engine, tree, table):
    dialect, run = engine
    sql = export_sql(tree, dialect, probabilities=tree.is_classifier, leaf=True, keep=[])
    result = run(table, sql)
    chances = np.transpose([result[f"probability_{label}"] for label in tree.classes])
    assert_agrees(tree, table, result["prediction"], chances, result["leaf"])
    if tree.names:
        assert_names_agree(tree, result["leaf"], result["segment"])
        alone = run(table, export_sql(tree, dialect, keep=[]))
        assert alone == {"prediction": result["prediction"]}


def fit(columns, y=(0, 0, 1, 1), **parameters):
    return DecisionTreeClassifier(**parameters).fit(pa.table(columns), list(y)).tree_


@pytest.mark.parametrize("learner", LEARNERS)
@settings(max_examples=14)
@given(data=st.data())
def test_no_row_disagrees(engine, learner, data):
    without = ["wait"] if engine[0] in ("sqlite", "mysql") else []
    assert_runs_alike(engine, *data.draw(specimens([learner], without)))


def test_a_very_deep_tree(engine):
    assert_runs_alike(engine, *deep_tree())


def test_a_very_deep_blend(engine):
    tree, table = deep_tree(300)
    assert_runs_alike(engine, blending(tree), table)


def test_tests_are_repeated_rather_than_nested_past_the_limit(engine, monkeypatch):
    monkeypatch.setitem(DIALECTS, engine[0], replace(DIALECTS[engine[0]], max_nesting=2))
    assert_runs_alike(engine, *bushy_tree(5))


def test_sqlite_parses_the_deepest_nesting(sqlite_engine):
    tree, table = bushy_tree(13)
    result = sqlite_engine(table, export_sql(tree, "sqlite"))
    assert result["prediction"] == tree.predict(table).tolist()


def test_sql_server_gets_ten_levels_of_case_at_most():
    lines = [line.split() for line in export_sql(bushy_tree(13)[0], "sqlserver").splitlines()]
    assert np.cumsum([(words[0] == "CASE") - (words[0] == "END") for words in lines]).max() == 10


def test_every_number_is_read_back_exactly(engine):
    rng = np.random.default_rng(0)
    numbers = [
        *rng.normal(size=300) * 10.0 ** rng.integers(-300, 300, 300),
        *rng.normal(size=600),
        *(rng.integers(10**9, size=600) / 10.0 ** rng.integers(0, 12, 600)),
        *(0.0, 5e-324, 2.2250738585072014e-308, 1.7976931348623157e308, 2.0**63, 1e22, 1e23),
    ]
    dialect, run = engine
    listed = ", ".join(
        f"{DIALECTS[dialect].number(float(x))} AS n{at}" for at, x in enumerate(numbers)
    )
    assert [x for (x,) in run(pa.table({"x": [1]}), f"SELECT {listed}").values()] == numbers


@pytest.mark.parametrize("dialect", PARSED)
@settings(max_examples=10)
@given(case=specimens(without=["wait", "time"]))
def test_other_dialects_parse_with_names_and_text_intact(dialect, case):
    tree = case[0]
    sql = export_sql(tree, dialect, "my db.it's", leaf=True)
    query = sqlglot.parse_one(sql, DIALECTS[dialect].key)
    names = {column.name for column in query.find_all(exp.Column)}
    assert {name for name in names if not name.startswith(("probability_", "leaf_share"))} <= {
        "term"
    } | {tree.schema.columns[at].name for at in tree.used_columns}
    assert ("my db", "it's") in {(table.db, table.name) for table in query.find_all(exp.Table)}
    assert {"prediction", "leaf"} & set(query.named_selects)


def spelt(node):
    """The text that a parsed expression of literals stands for."""
    if isinstance(node, exp.Introducer):
        return bytes.fromhex(node.expression.name).decode()
    if isinstance(node, exp.Chr):
        return chr(int(node.expressions[0].name))
    if isinstance(node, exp.Concat | exp.Add):
        return "".join(map(spelt, node.iter_expressions()))
    return node.name


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("text", [*HOSTILE[:-1], "a`b]c", "ends\\\nwell", "'"])
def test_text_stays_text(dialect, text):
    engine = DIALECTS[dialect]
    item = sqlglot.parse_one(f"SELECT {engine.text(text)} AS {engine.name(text)}", engine.key)
    assert (spelt(item.selects[0].this), item.selects[0].alias) == (text, text)


def test_it_reads_like_a_query_written_by_hand():
    X, y = example_table("penguins", "species")
    X = X[["island", "flipper_length_mm"]]
    tree = DecisionTreeClassifier(max_leaf_nodes=3, thresholds="round").fit(X, y)
    assert export_sql(tree, "sqlite", "zoo.penguins").splitlines()[2:] == [
        "SELECT",
        "  *,",
        "  CASE",
        "    WHEN `flipper_length_mm` > 206.5 THEN 'Gentoo'  -- leaf 2",
        "    WHEN `island` IN ('Biscoe', 'Torgersen') THEN 'Adelie'  -- leaf 3",
        "    ELSE 'Chinstrap'  -- leaf 4",
        "  END AS prediction",
        "FROM `zoo`.`penguins`",
    ]


@pytest.mark.parametrize("blend", [False, True])
def test_kept_columns_and_outputs(engine, blend):
    tree = fit({"x": [1.0, 2.0, 3.0, 4.0]})
    tree = blending(tree) if blend else tree
    dialect, run = engine
    table = pa.table({"id": [7, 8], "x": [0.0, 9.0]})
    assert run(table, export_sql(tree, dialect, keep="id")) == {"id": [7, 8], "prediction": [0, 1]}
    everything = run(table, export_sql(tree, dialect))
    assert [everything[name] for name in ("id", "x", "prediction")] == [[7, 8], [0, 9], [0, 1]]
    assert list(
        run(table, export_sql(tree, dialect, keep=["id"], leaf=True, probabilities=True))
    ) == ["id", "prediction", "probability_0", "probability_1", "leaf"]


def test_a_timestamp_in_a_column_of_dates_counts_as_its_day(engine):
    tree = fit({"day": [date(2025, 1, day) for day in (1, 2, 3, 4)]})
    assert_runs_alike(engine, tree, pa.table({"day": [datetime(2025, 1, 2, 18)]}))


def test_a_column_of_words_and_numbers(engine):
    tree = DecisionTreeClassifier(categorical_features=[0]).fit(
        [[1], ["a"], [2], ["b"]], [0, 0, 1, 1]
    )
    assert_runs_alike(engine, tree.tree_, pa.table({"x0": ["1", "2", "a", "b", "3", None]}))


def test_one_leaf(engine):
    assert_runs_alike(engine, fit({"x": [1, 1]}, ["a", "a"]), pa.table({"x": [1, None]}))


def test_sqlite_does_not_take_an_absent_column_for_text(sqlite_engine):
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        sqlite_engine(pa.table({"y": [1]}), export_sql(fit({"x": [1, 2, 3, 4]}), "sqlite"))


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"x": [1, 2, 3, 4]}, {"dialect": "postgress"}, 'Did you mean "postgres"'),
        ({"x": [1, 2, 3, 4]}, {"table": ""}, "cannot name"),
        ({"x": ["a\0", "a\0", "b", "b"]}, {}, "NUL"),
        ({"${x}": [1, 2, 3, 4]}, {"dialect": "spark"}, "for a variable"),
        ({"x": [0, 1, 0, 1], "X": [0, 0, 0, 1]}, {}, 'cannot tell the columns "x" and "X"'),
        ({"Prediction": [1, 2, 3, 4]}, {}, "name the columns to keep"),
        (
            {"x": [timedelta(n) for n in range(4)]},
            {"dialect": "sqlite"},
            "no type for the durations",
        ),
    ],
)
def test_refusals_give_the_reason(columns, options, message):
    with pytest.raises(HornbeamError, match=message):
        export_sql(fit(columns, [0, 1, 0, 0] if "X" in columns else [0, 0, 1, 1]), **options)


def test_a_query_too_long_for_bigquery_is_refused():
    with pytest.raises(HornbeamError, match="BigQuery takes at most"):
        export_sql(bushy_tree(13)[0], "bigquery", probabilities=True)


def test_regression_has_no_probabilities():
    with pytest.raises(HornbeamError, match="not probabilities"):
        export_sql(DecisionTreeRegressor().fit([[0], [1]], [0, 1]), probabilities=True)


def test_the_columns_to_keep_may_be_an_array():
    model = DecisionTreeClassifier().fit([[0], [1]], ["a", "b"])
    assert export_sql(model, keep=np.array(["id", "x0"])) == export_sql(model, keep=["id", "x0"])
