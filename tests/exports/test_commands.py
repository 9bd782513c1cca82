"""`hornbeam export` and `hornbeam check`."""

import json
import sys

import pandas as pd
import pytest
from support import EXAMPLES, example_table

import hornbeam
from hornbeam.cli import main

PENGUINS = EXAMPLES / "penguins.csv"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds tree.json; gives its exit code and both outputs."""
    monkeypatch.chdir(tmp_path)
    X, y = example_table("penguins", "species")
    hornbeam.save(hornbeam.DecisionTreeClassifier(max_leaf_nodes=5).fit(X, y), "tree.json")

    def run(command, *arguments):
        return main([command, "tree.json", *map(str, arguments)]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("format", "export"),
    [("sql", "sql"), ("python", "python"), ("dot", "graphviz"), ("mermaid", "mermaid")],
)
def test_text_goes_to_standard_output(run, format, export):
    text = getattr(hornbeam, f"export_{export}")(hornbeam.load("tree.json"))
    assert run("export", "--to", format) == (0, text, "")
    assert json.loads(run("export", "--to", format, "--json")[1])["text"] == text


@pytest.mark.parametrize(
    ("name", "mark"),
    [
        ("t.py", b"def predict"),
        ("t.mmd", b"flowchart"),
        ("t.onnx", b"LabelEncoder"),
        ("t.svg", b"<svg"),
        ("t.PNG", b"\x89PNG"),
        ("t.pdf", b"%PDF"),
    ],
)
def test_the_files_name_gives_the_format(run, tmp_path, name, mark):
    assert run("export", "-o", name)[:2] == (0, "")
    assert mark in (tmp_path / name).read_bytes()


def test_sql_flags(run):
    flags = "--to sql --dialect postgres --table zoo.birds --keep id --proba --leaf"
    assert run("export", *flags.split())[1] == hornbeam.export_sql(
        hornbeam.load("tree.json"),
        "postgres",
        "zoo.birds",
        keep="id",
        probabilities=True,
        leaf=True,
    )


def test_picture_flags(run):
    assert "folded" in run("export", "--to", "svg", "--max-leaves", 2)[1]
    svg = run("export", "--to", "svg", "--depth", 1, "--data", PENGUINS)[1]
    assert "folded" in svg
    assert "chart" in svg


@pytest.mark.parametrize(
    ("model", "target"),
    [
        (hornbeam.DecisionTreeClassifier(), "species"),
        (hornbeam.DecisionTreeClassifier(min_samples_leaf=300), "species"),
        (hornbeam.DecisionTreeRegressor(max_depth=4), "year"),
        (hornbeam.ID3Classifier(), "year"),
        (hornbeam.C45Classifier(), "island"),
    ],
)
def test_verify_counts_the_rows_that_agree(run, model, target):
    hornbeam.save(model.fit(*example_table("penguins", target)), "tree.json")
    proba = ["--proba"] * model.tree_.is_classifier
    code, out, err = run("export", "--to", "sql", "--leaf", *proba, "--verify", PENGUINS)
    assert (code, out[:11]) == (0, "-- Predicts")
    assert "344 of 344 rows agree" in err


def test_a_query_that_fails_verification_is_not_written(run, tmp_path, monkeypatch):
    wrong = "SELECT 'Adelie' AS prediction FROM data"
    monkeypatch.setattr("hornbeam.exports.sql_check.export_sql", lambda *_, **__: wrong)
    predictions = hornbeam.load("tree.json").predict(pd.read_csv(PENGUINS))
    code, out, _ = run("export", "-o", "t.sql", "--verify", PENGUINS)
    assert code == 1
    assert f"{(predictions == 'Adelie').sum()} of 344 rows agree" in out
    assert not (tmp_path / "t.sql").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("export", "Name a format"),
        ("export --to pyton", 'Did you mean "python"'),
        ("export --to sql --dialect oracle", "no SQL dialect"),
        ("export --to python --table t", "--table is for sql"),
        ("export --to sql --depth 0", "--depth is for dot"),
        ("export --to sql -o tree.json", "also an input"),
        ("export --to onnx", "not text"),
        ("export --to sql --verify absent.csv", "absent.csv"),
        ("check absent.csv --max-unknown 5", "--max-unknown must be a number from 0 to 1"),
    ],
)
def test_bad_input_is_exit_2(run, monkeypatch, arguments, message):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    code, out, err = run(*arguments.split())
    assert (code, out) == (2, "")
    assert message in err


def test_check_passes_on_the_training_rows(run):
    code, out, _ = run("check", PENGUINS)
    assert code == 0
    assert out.startswith("344 rows. Accuracy 97.1%, against 97.1% on the training rows")
    assert out.endswith("Passed.\n")
    assert run("check", PENGUINS, "--min-score", 0.99)[0] == 1


def test_check_fails_on_a_respelt_category(run):
    table = pd.read_csv(PENGUINS).replace("Dream", "dream\x1b")
    table.drop(columns="species").to_csv("new.csv", index=False)
    code, out, _ = run("check", "new.csv", "--max-share-change", "inf")
    assert code == 1
    assert '"dream\\x1b"            124  did you mean "Dream"?' in out
    assert out.endswith("Failed: --max-unknown.\n")
    record = json.loads(run("check", "new.csv", "--json")[1])
    assert (record["passed"], record["score"], record["unknown"][0]["rows"]) == (False, None, 124)


@pytest.mark.parametrize("labelled", [0, 100])
def test_check_keeps_rows_that_have_no_label_yet(run, labelled):
    table = pd.read_csv(PENGUINS)
    table.assign(species=table["species"][:labelled]).to_csv("new.csv", index=False)
    record = json.loads(run("check", "new.csv", "--json")[1])
    assert (record["rows"], record["labelled_rows"]) == (344, labelled)


def test_check_folds_the_leaves_of_a_large_regression_tree(run):
    model = hornbeam.DecisionTreeRegressor(max_leaf_nodes=30)
    hornbeam.save(model.fit(*example_table("penguins", "year")), "tree.json")
    code, out, _ = run("check", PENGUINS)
    assert code == 0
    assert "and 10 that changed less" in out


def test_check_reads_gaps_as_training_did(run):
    pd.read_csv(PENGUINS).fillna({"flipper_length_mm": -999}).to_csv("old.csv", index=False)
    assert (
        main(
            [
                "fit",
                "old.csv",
                "--target",
                "species",
                "--missing=-999",
                "--no-score",
                "-o",
                "tree.json",
            ]
        )
        == 0
    )
    out = run("check", "old.csv", "--max-missing-change", 0)[1]
    assert "flipper_length_mm     0.6%         0.6%" in out
