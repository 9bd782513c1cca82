"""Tests, rates, survival and frequencies on the command line."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from cli_support import refusal, run, write_csv
from support import EXAMPLES, data_path, event_table

import hornbeam

PENGUINS = EXAMPLES / "penguins.csv", "--target", "species"
PROBLEMS = {
    "motor-claims": ("--exposure", "Holders"),
    "veteran": ("--event", "status"),
    "lung": ("--event", "status=1"),
    "housing-satisfaction": ("--frequency", "Freq"),
}


def table(name):
    return data_path(f"data/decisions/{name}.csv")


@pytest.mark.parametrize("command", ["auto", "fit", "fit --algorithm ctree"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_every_command_takes_every_kind(name, command, tmp_path):
    model, data = tmp_path / "model.json", table(name)
    learning = *command.split(), data, *PROBLEMS[name]
    if "ctree" in command and name == "motor-claims":
        assert "--algorithm ctree does not go with --exposure" in refusal(*learning)
        return
    record = run(*learning, "-o", model, "--json").json()
    assert record["held_out"]["mean"] > record["held_out"]["baseline"]
    assert ("p_value" in record["nodes"][0]) == ("ctree" in command)
    tree, (X, _, beside) = hornbeam.load(model), event_table(name)
    assert record["rows"] == tree.rows[0] == (1_681 if "frequency" in beside else len(X))
    predicted = pd.read_csv(io.StringIO(run("predict", model, data, "--why").out))
    assert list(predicted["prediction"]) == pytest.approx(list(tree.predict(X)))
    assert run("explain", model, data, "--steps", "--json").json()["training_data"]
    assert "Predicts" in run("explain", model, data, "--row", 0).out
    assert run("segments", model, data).out == run("segments", model).out
    checked = run("check", model, data, "--json").json()
    assert checked["score"] == pytest.approx(checked["training_score"])
    assert "trees grown" in run("stability", model, data, "--repeats", 3).out
    assert "cross-validation" in run("report", model, data, "-o", tmp_path / "page.html").err
    assert "agree with predict" in run("export", model, "--to", "sql", "--verify", data).err
    for flags in (["--data", data], ["--slide"], ["--chart", "calibration"]):
        assert "<svg" in run("export", model, "--to", "svg", *flags).out
    assert len(run("show", model, "--rules", "--json").json()) == tree.n_leaves


@pytest.mark.parametrize(
    ("name", "metric", "words"),
    [("motor-claims", "d2", "always the overall rate"), ("veteran", "concordance", "Harrell's C")],
)
def test_evaluate_has_a_fitting_score_and_baseline(name, metric, words):
    flags = table(name), *PROBLEMS[name], "--max-depth", 2, "--thresholds", "midpoint"
    X, y, beside = event_table(name)
    kind = hornbeam.RateTree if metric == "d2" else hornbeam.SurvivalTree
    record, model = run("evaluate", *flags, "--json").json(), kind(max_depth=2)
    assert record["metric"] == metric
    assert record["scores"] == pytest.approx(hornbeam.evaluate(model, X, y, **beside).scores)
    assert words in run("evaluate", *flags).out
    [score] = run("evaluate", *flags, "--test", table(name), "--json").json()["scores"]
    assert score == pytest.approx(model.fit(X, y, **beside).score(X, y, **beside))


def test_steps_show_every_columns_test(tmp_path):
    model, data = tmp_path / "model.json", table("attrition")
    run("fit", data, "--target", "Attrition", "--algorithm", "ctree", "--no-score", "-o", model)
    steps = run("explain", model, data, "--steps", "--json").json()["steps"]
    assert len(steps[0]["candidates"]) == 30
    assert steps[0]["candidates"][0]["statistic"] == pytest.approx(88.9833)
    assert all(step["candidates"] for step in steps)
    text = run("explain", model, data, "--steps").out
    assert "1 - (1 - p)^30 = 1.2e-19" in text
    assert "Leaf: no column is significant." in text


def test_alpha_and_an_ordered_target():
    flags = "fit", table("housing-satisfaction"), "--frequency", "Freq", "--algorithm", "ctree"
    outcome = run(*flags, "--ordered", "Sat", "--ordered", "Infl=Low,Medium,High", "--json")
    assert 'as a scale, in the order "Low", "Medium" and "High"' in outcome.err
    found = [node["p_value"] for node in outcome.json()["nodes"] if not node["is_leaf"]]
    partykit = (
        2.29219587e-23,
        8.49517337e-11,
        0.0498620416,
        1.2738958e-07,
        0.00447110889,
        0.00342684205,
    )
    assert found == pytest.approx(partykit, rel=1e-7, abs=0)
    assert "since no column is significant" in run(*flags, "--alpha", 1e-30).out


def test_counts_that_are_not_called_frequencies_get_a_word():
    data = table("housing-satisfaction")
    assert 'use --frequency "Freq"' in run("fit", data, "--weight", "Freq").err
    assert 'add --frequency "Freq"' in run("fit", data).err
    outcome = run("tune", data, "--frequency", "Freq", "--max-leaves", 4, "--no-score")
    assert "--frequency" not in outcome.err
    assert "1,681 rows (on 72 lines)" in outcome.out


@pytest.mark.parametrize("labels", [(1, 2), ("alive", "dead"), ("yes", "no"), (1, 0)])
def test_an_event_is_never_guessed_and_is_remembered(labels, tmp_path):
    lung, data, model = pd.read_csv(table("lung")), tmp_path / "lung.csv", tmp_path / "model.json"
    lung.assign(status=np.array(labels)[lung["status"]]).to_csv(data, index=False)
    if labels != (1, 0):
        assert "Say which value" in refusal("fit", data, "--event", "status")
    flags = "--algorithm", "ctree", "--json"
    nodes = run("fit", data, "--event", f"status={labels[1]}", *flags, "-o", model).json()["nodes"]
    assert nodes == run("fit", table("lung"), "--event", "status", *flags).json()["nodes"]
    assert run("segments", model, data).out == run("segments", model).out
    lung.assign(status=7).to_csv(data, index=False)
    assert 'in line 2, "status" holds' in refusal("check", model, data)


@pytest.mark.parametrize(
    ("flag", "beside", "y", "message"),
    [
        ("--exposure", [1, 1, 0, 1], [None, 1, 2, 0], 'some exposure, but in line 4, "b" holds 0'),
        ("--exposure", [1, 1, 1, 1], [None, 1, 2, -1], 'negative, but in line 5, "y" holds -1'),
        ("--exposure", list("abab"), [1, 1, 2, 1], '--exposure needs a column of numbers, and "b"'),
        ("--exposure", [1, 1, 1, 1], [0, 0, 0, 0], 'No row has an event in "y"'),
        ("--event", [1, 0, 1, 1], [3, -1, 2, 1], 'time cannot be negative, but in line 3, "y"'),
        ("--event", ["a", "b", None, "c"], [3, 1, 2, 1], 'in line 5, "b" holds a third, "c"'),
        ("--event", [1, None, 1, None], [3, 1, 2, 1], '"b" holds only 1 and gaps'),
        ("--event", [0, 0, 0, 0], [3, 1, 2, 1], 'No row has an event in "b"'),
        ("--frequency", [1, 2, 0.5, 1], [0, 1, 0, 1], 'in line 4, "b" holds 0.5'),
        ("--frequency", [1, None, 3, 1], [0, 1, 0, 1], 'in line 3, "b" holds nothing'),
    ],
)
def test_bad_cells_are_named_by_their_line(flag, beside, y, message, tmp_path):
    data = write_csv(tmp_path / "bad.csv", x=[1.5, 2, 3, 4], b=beside, y=y)
    assert message in refusal("fit", data, flag, "b")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("fit --event status --exposure age", "--exposure does not go with --event"),
        ("fit --event status --algorithm c45", "--algorithm c45 does not go with --event"),
        ("fit --event status --positive 1", "--positive does not go with --event"),
        ("fit --event status --criterion gini", "does not go with --criterion gini"),
        ("fit --event status --task regression", "--event does not apply to --task regression"),
        ("fit --event status --search lookahead --max-depth 2", "lookahead does not go with"),
        ("fit --event status=9", 'no value of "status" called "9"'),
        ("fit --event status --target status", "is the target"),
        ("fit --weight age --frequency age", 'cannot both name "age"'),
        ("fit --alpha 0.1", "--alpha does not apply to --algorithm cart; it is for ctree"),
        ("fit --algorithm ctree --alpha 5", "--alpha must be above 0 and at most 1"),
        ("fit --algorithm ctree --prune cv", "--prune cv does not apply"),
        ("fit --event status --cluster local", "--event"),
        ("tune --event status", "use auto or fit"),
        ("evaluate --event status --compare", "--event does not go with --compare"),
    ],
)
def test_what_cannot_apply_is_refused(flags, message):
    command, *rest = flags.split()
    assert message in refusal(command, table("veteran"), *rest)


def test_a_column_named_for_censoring_is_doubted(tmp_path):
    data = write_csv(tmp_path / "few.csv", x=[1.5, 2, 3, 4], censored=[0, 1, 0, 1], y=[3, 1, 2, 1])
    flags = "--max-depth", 1, "--no-score", "--event"
    assert "pass --event censored=0" in run("fit", data, *flags, "censored").err
    assert "Warning" not in run("fit", data, *flags, "censored=0").err


def test_new_tables_for_a_survival_tree(tmp_path):
    model, data = tmp_path / "model.json", tmp_path / "new.csv"
    run("fit", table("veteran"), "--event", "status", "--max-depth", 2, "-o", model)
    rows = pd.read_csv(table("veteran"))
    rows.drop(columns="status").to_csv(data, index=False)
    chances = pd.read_csv(io.StringIO(run("predict", model, data, "--at", 30, "--at", 100.5).out))
    expected = hornbeam.load(model).predict_survival(rows, [30, 100.5])
    np.testing.assert_allclose(chances[["survival_30", "survival_100.5"]], expected)
    assert "--at TIME" in refusal("predict", model, data, "--proba")
    assert 'lacks the column "status"' in refusal("segments", model, data)
    rows.assign(status=rows["status"].where(rows.index > 4)).to_csv(data, index=False)
    assert 'Left out 5 rows with no "status"' in run("segments", model, data).err
    assert "137 rows, 132 with labels" in run("check", model, data).out
    rows.drop(columns=["status", "time"]).to_csv(data, index=False)
    assert "without labels" in run("segments", model, data).out
    run("segments", model, "-o", tmp_path / "segments.xlsx")
    header, first, *_ = openpyxl.load_workbook(tmp_path / "segments.xlsx").active.values
    line = dict(zip(header, first, strict=True))
    assert (line["Rows"], line["Events"], line["Median time"]) == (10, 10, 9)
