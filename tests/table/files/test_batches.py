"""At prediction the tree's schema decides each column's type."""

import io
import subprocess
import sys
from datetime import date

import pyarrow as pa
import pytest

from hornbeam import HornbeamError
from hornbeam.table.files.batches import read_batches, read_whole
from hornbeam.table.files.formats import delimited
from hornbeam.table.files.options import ReadOptions
from hornbeam.table.schema import Column, Schema, Target

AGENT = Column("agent", "category", ("007", "7", "NA", "Zoë O'Neil"))
SCHEMA = Schema((AGENT, Column("net pay")), named=True)


@pytest.fixture
def features(saved):
    def read_features(text, schema=SCHEMA, **options):
        batches = read_batches(saved(text), schema, ReadOptions(**options))
        return pa.concat_tables(batch.features for batch in batches).to_pydict()

    return read_features


@pytest.mark.parametrize(
    "text",
    [
        "agent,net pay\n007,1.5\n",
        "extra,net pay,agent\nx,1.5,007\n",
        " AGENT ;Net_Pay\n007;1,5\n",
        "New staff\nagent,net pay\n007,1.5\n",
        "007,1.5\n",
        "007,1.5,yes\n",
        '{"net pay": 1.5, "agent": "007"}\n',
    ],
)
def test_columns_are_found_and_007_stays_007(features, text):
    assert features(text) == {"agent": ["007"], "net pay": [1.5]}


def test_cells_are_respelt_as_the_trees_levels(features):
    cells = ["NA", "n/a", "7.0", "Zoe\u0308 O’Neil", "zoë o'neil"]
    text = "agent,net pay\n" + "".join(f"{cell},1\n" for cell in cells)
    assert features(text)["agent"] == ["NA", None, "7", "Zoë O'Neil", "zoë o'neil"]
    assert features(text, ignore_case=True)["agent"][-1] == "Zoë O'Neil"


def test_booleans_in_any_spelling(features):
    schema = Schema((Column("member", "category", (False, True)),), named=True)
    assert features("member\nTRUE\nno\n1\nF\n", schema) == {"member": [True, False, True, False]}


def test_a_single_column_may_hold_separators_and_gaps(features):
    schema = Schema((Column("x"),), named=True)
    assert features('x\n1,5\n""\n2,25\n', schema) == {"x": [1.5, None, 2.25]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agent,net pya\n7,1\n", 'lacks the column "net pay".* Is "net pya" meant'),
        ("agent,net pay\n7,1\n7,lots\n7,2\n", 'should hold numbers, but line 3 holds "lots"'),
        ("7,1,2,3\n7,1,2,3\n", "no header and 4 columns"),
    ],
)
def test_refusals(features, text, message):
    with pytest.raises(HornbeamError, match=message):
        features(text)


def test_a_tree_from_a_file_without_a_header_knows_its_columns_places(features):
    schema = Schema((Column("X2"), Column("X3")), named=True)
    for text in ("8,5\n", "1,8,5,0\n", "1,8,5\n"):
        assert features(text, schema) == {"X2": [8], "X3": [5]}


def test_a_header_alone_gives_no_rows(features):
    assert features("agent,net pay\n") == {"agent": [], "net pay": []}


def test_only_needed_columns_are_read_and_kept_ones_are_untouched(saved):
    [batch] = read_batches(saved("id,agent\n01.50,7\n"), SCHEMA, needed=[0], keep=["ID"])
    assert batch.features.to_pydict() == {"agent": ["7"]}
    assert batch.kept.to_pydict() == {"id": ["01.50"]}


def test_the_target_and_the_weights(saved):
    path = saved("agent,net pay,w,y\n7,1,2,1.0\n7,2,3,0\nTotal,3,5,\n")
    batch = read_whole(path, SCHEMA, target=Target("y", (0, 1)), weight="w")
    assert (batch.truth.to_pylist(), batch.weights.to_pylist()) == ([1, 0], [2, 3])


def test_later_blocks_are_read_as_earlier_ones_were(saved, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_ROWS", 1)
    schema = Schema((Column("x"), Column("day", "date")), named=True)
    _, second = read_batches(saved("x;day\n1,5;13/01/2024\n1,234;01/02/2024\n"), schema)
    assert second.features.to_pydict() == {"x": [1.234], "day": [date(2024, 2, 1)]}


def test_rows_stream_in_order(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_ROWS", 1000)
    content = ("agent,net pay\n" + "".join(f"7,{row}\n" for row in range(100_000))).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(source := io.BytesIO(content)))
    batches = read_batches("-", SCHEMA)
    first = next(batches)
    assert source.tell() < len(content) / 2
    pay = [x for batch in (first, *batches) for x in batch.features["net pay"].to_pylist()]
    assert pay == list(range(100_000))


def test_reading_and_writing_load_neither_pandas_nor_scikit_learn(saved):
    program = """
import sys
from hornbeam.table.files.batches import read_batches
from hornbeam.table.files.writing import table_writer
from hornbeam.table.schema import Column, Schema
from hornbeam.table.arrow import forgo_pandas
forgo_pandas()
columns = Column("x"), Column("day", "date"), Column("c", "category", (False, True))
with table_writer(None) as write:
    for batch in read_batches(sys.argv[1], Schema(columns, True)):
        write(batch.features)
assert not {"pandas", "sklearn"} & set(sys.modules)
"""
    path = saved("x;day;c\n1.200,5;13/01/2024;no\n?;;\n")
    output = subprocess.check_output([sys.executable, "-c", program, path], text=True)
    assert output == "x,day,c\n1200.5,2024-01-13,False\n,,\n"
