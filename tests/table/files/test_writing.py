import csv
import sys

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from hornbeam import HornbeamError
from hornbeam.table.files.writing import table_writer

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "＝1", '=HYPERLINK("a","b")']
ORDINARY = ["+", "-", "<=50K", "-1.5", "+1e-3", "-$5", "-5%", "+/-", "Leeds, UK", 'a"b', "a\nb", ""]


def written(path, columns, **options):
    with table_writer(path, **options) as write:
        write(pa.table(columns))
    with path.open(newline="", encoding="utf-8") as file:
        return [cell for row in csv.reader(file) for cell in row]


def test_formulas_are_escaped_unless_raw(tmp_path):
    path, columns = tmp_path / "out.csv", {"=name": FORMULAS}
    assert written(path, columns) == [f"'{cell}" for cell in ["=name", *FORMULAS]]
    assert written(path, columns, raw=True) == ["=name", *FORMULAS]


def test_numbers_and_ordinary_labels_are_untouched(tmp_path):
    path = tmp_path / "out.csv"
    assert written(path, {"x": ORDINARY}) == ["x", *ORDINARY]
    assert written(path, {"x": [-0.1 - 0.2, None]}) == ["x", "-0.30000000000000004", ""]


def test_a_carriage_return_cannot_start_a_row(tmp_path):
    assert written(tmp_path / "out.csv", {"x": ["a\r=1"]}) == ["x", "a\n=1"]


@pytest.mark.parametrize(("name", "sep"), [("o.csv", ","), ("o.TSV", "\t"), ("o.csv.gz", ",")])
def test_batches_follow_one_header(tmp_path, name, sep):
    with table_writer(tmp_path / name) as write:
        for x in ([], [1], [2, 3]):
            write(pa.table({"x": x, "y": x}))
    assert pd.read_csv(tmp_path / name, sep=sep)["y"].tolist() == [1, 2, 3]


def test_parquet_holds_text_as_it_is(tmp_path):
    with table_writer(tmp_path / "out.parquet") as write:
        write(pa.table({"x": FORMULAS}))
        write(pa.table({"x": ORDINARY}))
    assert pq.read_table(tmp_path / "out.parquet")["x"].to_pylist() == FORMULAS + ORDINARY


@pytest.mark.parametrize(("is_terminal", "shown"), [(True, "\ufffd[2J"), (False, "\x1b[2J")])
def test_control_characters_do_not_reach_a_terminal(capsys, monkeypatch, is_terminal, shown):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    with table_writer(None) as write:
        write(pa.table({"x": ["\x1b[2J"]}))
    assert capsys.readouterr().out == f"x\n{shown}\n"


def test_a_failure_leaves_the_earlier_file_whole(saved):
    path = saved("earlier")
    with pytest.raises(KeyboardInterrupt), table_writer(path) as write:
        write(pa.table({"x": [1]}))
        raise KeyboardInterrupt
    assert [file.read_text() for file in path.parent.iterdir()] == ["earlier"]


def test_a_format_that_is_not_written_is_refused(tmp_path):
    with pytest.raises(HornbeamError, match=r"\.parquet"), table_writer(tmp_path / "out.xls"):
        pass
