"""`segments`, `cutoff` and `stability`, and the workbooks that commands write."""

import datetime as dt
import io
from dataclasses import asdict

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from cli_support import refusal, run, write_csv
from support import EXAMPLES

import hornbeam

LOANS = EXAMPLES / "loans.csv"
TABLE = pd.read_csv(LOANS)
HOSTILE = ["=1+1", "+cmd|' /C calc'!A0", "{=SUM(A1)}", "http://example.org", "007", "<r>x</r>"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("loans") / "loans.json"
    outcome = run("auto", LOANS, "--max-leaves", 6, "--no-score", "-o", path)
    assert f"hornbeam cutoff {path} --top 20%" in outcome.err
    return path


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cells_of(path, sheet=0):
    return list(openpyxl.load_workbook(path).worksheets[sheet].iter_rows())


def test_every_form_of_the_table_has_the_same_figures(model):
    TABLE[:1500].to_csv("new.csv", index=False)
    found = hornbeam.segments(hornbeam.load(model), TABLE[:1500], TABLE.outcome[:1500])
    records = [asdict(each) for each in found]
    assert run("segments", model, "new.csv", "--json").json() == records
    printed = run("segments", model, "new.csv", "-o", "out.xlsx").out
    assert printed.split() == str(found).split()
    written = pd.read_csv(io.StringIO(run("segments", model, "new.csv", "-o", "-").out))
    figures = ["node", "rows", "share", "rate", "low", "high", "lift", "cumulative_gain"]
    pd.testing.assert_frame_equal(written[figures], pd.DataFrame(records)[figures])

    book = openpyxl.load_workbook("out.xlsx")
    header, *lines = book.worksheets[0].iter_rows()
    assert [cell.value for cell in header[:5]] == [
        "Segment",
        "Rule",
        "Rows",
        "Share",
        'Rate of "bad"',
    ]
    for each, line in zip(found, lines, strict=True):
        assert [cell.value for cell in line[:3]] == [each.node, each.rule, each.rows]
        assert (line[4].value, line[4].number_format) == (pytest.approx(each.rate), "0.0%")
    assert book.worksheets[0].freeze_panes == "B2" and len(book.worksheets[0]._charts) == 1
    notes = dict(line[:2] for line in book["How it was made"].values)
    assert notes["Rows counted"] == "new.csv" and "1,500 rows" in notes["Summary"]


def test_weights_come_from_trainings_column():
    weighted = TABLE.assign(w=1 + np.arange(len(TABLE)) % 4)
    weighted.to_csv("weighted.csv", index=False)
    run(
        "fit",
        "weighted.csv",
        "--target",
        "income",
        "--weight",
        "w",
        "--max-depth",
        2,
        "-o",
        "m.json",
    )
    kept, counted = (
        run("segments", "m.json", *data, "--json").json() for data in ([], ["weighted.csv"])
    )
    for ours, theirs in zip(kept, counted, strict=True):
        assert ours.pop("quartiles") == pytest.approx(theirs.pop("quartiles"))
        assert ours == pytest.approx(theirs)
    assert "every row counts once" in run("segments", "m.json", LOANS).err
    assert "median" in run("segments", "m.json", "-o", "-").out


def test_a_table_whose_labels_have_not_come_yet_gives_sizes(model):
    TABLE.assign(outcome=None).to_csv("new.csv", index=False)
    assert "without labels" in run("segments", model, "new.csv", "-o", "out.xlsx").out
    assert run("cutoff", model, "new.csv", "--top", "20%", "--json").json()["recall"] is None
    assert "needs the rows' labels" in refusal("cutoff", model, "new.csv", "--recall", "50%")
    TABLE.assign(outcome=TABLE.outcome.mask(TABLE.inquiries < 2)).to_csv("part.csv", index=False)
    whole, part = (
        run("cutoff", model, x, "--top", "20%", "--json").json() for x in (LOANS, "part.csv")
    )
    assert part["leaves"] == whole["leaves"]


def test_users_text_stays_text_in_workbooks():
    write_csv("odd.csv", **{"=name": HOSTILE * 6, "=target": ["=yes", "=no"] * 18})
    run("fit", "odd.csv", "--algorithm", "id3", "-o", "m.json")
    run("segments", "m.json", "-o", "segments.xlsx")
    run("predict", "m.json", "odd.csv", "--keep-all", "--why", "--proba", "-o", "rows.xlsx")
    for path, sheet in (("segments.xlsx", 0), ("segments.xlsx", 1), ("rows.xlsx", 0)):
        cells = [cell for line in cells_of(path, sheet) for cell in line]
        assert not any(cell.data_type == "f" or cell.hyperlink for cell in cells)
    assert [line[0].value for line in cells_of("rows.xlsx")] == ["=name", *HOSTILE * 6]
    assert cells_of("segments.xlsx")[1][1].value.startswith("=name is ")
    assert ",\"'=name is " in run("segments", "m.json", "-o", "-").out


def test_a_cutoff_is_saved_and_followed(model):
    found = run("cutoff", model, "--recall", "50%", "-o", "flag.json", "--json").json()
    rows = pd.read_csv(io.StringIO(run("predict", "flag.json", LOANS, "--leaf", "--why").out))
    flagged, is_bad = rows.prediction == "bad", TABLE.outcome == "bad"
    assert list(rows.leaf) == list(hornbeam.load(model).apply(TABLE))
    assert set(rows.leaf[flagged]) == set(found["leaves"])
    assert (found["share"], found["recall"], found["precision"]) == pytest.approx(
        (flagged.mean(), flagged[is_bad].mean(), is_bad[flagged].mean())
    )
    assert rows.why.str.contains("reaches the cut-off").equals(flagged)
    assert (
        "4,000 of 4,000 rows agree"
        in run("export", "flag.json", "--to", "sql", "--verify", LOANS).err
    )
    assert "A cut-off predicts" in run("show", "flag.json", "--rules").out
    assert "Node 0" in run("explain", "flag.json", LOANS, "--steps").out


def test_without_an_output_it_only_reports(model):
    before, outcome = model.read_bytes(), run("cutoff", model, "--top", "0.2")
    assert outcome.out == run("cutoff", model, "--top", "20%").out
    assert "a step lower" in outcome.out and "Nothing was saved" in outcome.err
    assert model.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cutoff"], "exactly one of --chance, --top, --recall or --precision"),
        (["cutoff", "--top", "20"], "written as 20% or 0.2"),
        (["cutoff", "--top", "1"], "1% or 100%"),
        (["cutoff", "--top", "9%", "-o", "rows.csv"], "run predict"),
        (["cutoff", "--top", "a fifth"], "written as 20% or 0.2"),
        (["cutoff", "--top", "1%", "-o", "out.json"], "The nearest is"),
        (["cutoff", "--top", "9%", "--positive", "Bad"], 'Did you mean "bad"'),
        (["segments", "-o", "out.xls"], ".xlsx"),
        (["segments", "-o", "out.json"], "--json"),
        (["export", "--chart", "gains", "--slide", "-o", "out.png"], "not a chart"),
        (["export", "--slide", "--to", "sql"], "--slide is for svg"),
    ],
)
def test_refusals_write_nothing(model, tmp_path, arguments, message):
    assert message in refusal(arguments[0], model, *arguments[1:])
    assert list(tmp_path.iterdir()) == []


def test_stability_is_pythons(model):
    found = hornbeam.stability(hornbeam.load(model), TABLE, TABLE.outcome, 3, 7)
    record = run("stability", model, LOANS, "--repeats", 3, "--seed", 7, "--json").json()
    assert record == asdict(found)


def test_check_names_the_segments_that_moved(model):
    TABLE.assign(outcome=TABLE.outcome.mask(TABLE.debt_ratio > 40, "good")).to_csv(
        "new.csv", index=False
    )
    printed = run("check", model, "new.csv", code=1).out
    assert "moved from 16.0% to 0.0%" in printed and "debt_ratio > 40" in printed


def test_predictions_in_a_workbook_keep_their_types(model):
    ids = {"code": [f"{n:04}" for n in range(50)], "card": [str(10**17 + n) for n in range(50)]}
    TABLE[:50].assign(**ids).to_csv("new.csv", index=False)
    run("predict", model, "new.csv", "--keep-all", "--proba", "--leaf", "-o", "out.xlsx")
    found = pd.read_excel("out.xlsx", dtype=object)
    assert found[list(ids)].to_dict("list") == ids
    np.testing.assert_array_equal(np.array(list(found.income)), TABLE.income[:50])
    chances = hornbeam.load(model).predict_proba(TABLE[:50])[:, 0]
    np.testing.assert_allclose(list(found.probability_bad), chances, rtol=1e-15)


def test_typed_cells_keep_their_meaning_in_a_workbook(model):
    moment = dt.datetime(2024, 5, 6, 7, 8, 9)
    kept = {
        "text": (["12"], "12"),
        "when": (pa.array([moment], pa.timestamp("ns")), moment),
        "zoned": (pa.array([moment], pa.timestamp("s", "UTC")), "2024-05-06 07:08:09+00:00"),
        "early": ([dt.date(1850, 1, 2)], "1850-01-02"),
        "long": ([2**60], str(2**60)),
        "endless": ([np.inf], "inf"),
        "true": ([True], True),
    }
    columns = TABLE[:1].to_dict("list") | {name: cells for name, (cells, _) in kept.items()}
    pq.write_table(pa.table(columns), "new.parquet")
    run("predict", model, "new.parquet", "--keep-all", "-o", "out.xlsx")
    found = {name.value: cell.value for name, cell in zip(*cells_of("out.xlsx"), strict=True)}
    assert {name: found[name] for name in kept} == {name: cell for name, (_, cell) in kept.items()}


def test_what_a_sheet_cannot_hold_is_refused_and_nothing_is_lost(tmp_path):
    run(
        "fit",
        write_csv("small.csv", x=[1, 2, 3, 4], y=list("aabb")),
        "--max-depth",
        1,
        "-o",
        "m.json",
    )
    (tmp_path / "out.xlsx").write_text("earlier")
    pq.write_table(pa.table({"x": np.ones(2**20, np.int8)}), "long.parquet")
    assert "1,048,575 rows" in refusal("predict", "m.json", "long.parquet", "-o", "out.xlsx")
    write_csv("wordy.csv", x=[1], essay=["word " * 8000])
    assert "32,767" in refusal("predict", "m.json", "wordy.csv", "--keep-all", "-o", "out.xlsx")
    assert (tmp_path / "out.xlsx").read_text() == "earlier"
