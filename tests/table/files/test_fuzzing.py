"""Seeded fuzzing: what is written is read back, and no input gives anything but a clear error."""

import contextlib
import csv
import io
import random
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hornbeam import HornbeamError
from hornbeam.table.arrow import from_texts
from hornbeam.table.files.batches import read_batches
from hornbeam.table.files.dates import parse_dates
from hornbeam.table.files.formats import delimited
from hornbeam.table.files.numbers import parse_numbers
from hornbeam.table.schema import Column, Schema

ROUNDS = 120
SEEDS = {
    "t.csv": 'n,d,c,t\n1.5,2024-01-13,a,9:30\n"1,200",13/01/2024 1:00,"b\nc",\n?,,true,25:00:00\n',
    "t.txt": "Title\n\nn;d;c;t\n1,5 €;1.2.2024;007;1:00 pm\n(2);3 Mar 24;1;-\nTotal;;8;\n",
    "t.jsonl": '{"n": 1e3, "d": "2024-01-13", "c": {"e": [1]}, "t": null}\n{"n": 2, "c": true}\n',
    "t.arff": "@relation r\n@attribute n real\n@attribute d date\n@attribute c {a,'b c'}\n"
    "@attribute t string\n@data\n1,2024-01-13,a,x\n{0 2, 2 'b c'}\n",
}
SCRAPS = [
    *(bytes([byte]) for byte in b"\0\xff\r\n\t ,;|\"'.-+:/\\%{}[]()?09e"),
    *(text.encode() for text in ("9" * 25, "1e999", "inf", "\ufeff", "٣", "１", "\\ud800", "\n\n")),
]
SCHEMA = Schema(
    (Column("n"), Column("d", "datetime"), Column("c", "category", (1, 7)), Column("t", "time")),
    named=True,
)


def mutated(content, chance):
    for _ in range(chance.randint(1, 5)):
        at = chance.randrange(len(content) + 1)
        scrap = chance.choice([*SCRAPS, b"", content[chance.randint(0, at) : at]])
        content = content[:at] + scrap + content[at + chance.choice([0, 0, 1, 3, 20]) :]
    return content


@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_gives_a_table_or_a_clear_error(reading, saved, name):
    chance, tables = random.Random(0), 0
    for _ in range(ROUNDS):
        content = mutated(SEEDS[name].encode(), chance)
        with contextlib.suppress(HornbeamError):
            tables += bool(reading(content, name)[0])
        with contextlib.suppress(HornbeamError):
            list(read_batches(saved(content, name), SCHEMA, keep="all"))
    assert 0 < tables < ROUNDS


@pytest.mark.parametrize("separator", ",;\t|")
def test_what_the_csv_module_writes_is_read_back(reading, separator):
    chance = random.Random(1)

    def cell():
        return "x" + "".join(chance.choices("ab ,;\t|\"'\n\\é", k=chance.randint(0, 3))) + "y"

    for _ in range(ROUNDS // 10):
        table = {name: [cell() for _ in range(12)] for name in ("one", "two", "three")}
        rows = [list(table), *zip(*table.values(), strict=True)]
        csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
        assert reading(text.getvalue())[0] == table


def test_the_quick_splitter_agrees_with_the_csv_module():
    chance, compared = random.Random(2), 0
    for _ in range(12 * ROUNDS):
        text = "".join(chance.choices('ab",,\n ', k=chance.randint(1, 12)))
        run = text.splitlines(keepends=True)
        if (columns := delimited._split_even_rows(run, ",", 2)) is not None:
            ours = zip(*(column.to_pylist() for column in columns), strict=True)
            for row, theirs in zip(ours, csv.reader(run, skipinitialspace=True), strict=True):
                assert [(x or "").strip() for x in row] == [x.strip() for x in theirs or ["", ""]]
            compared += 1
    assert compared > ROUNDS / 2


@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1),
    st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]),
)
def test_amounts_are_read_back(cents, marks):
    texts = [f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents]
    assert parse_numbers(from_texts(texts), None).values.to_pylist() == [x / 100 for x in cents]


@given(
    st.lists(st.datetimes(datetime(1000, 1, 1)), min_size=1),
    st.sampled_from(["%Y-%m-%dT%H:%M:%S.%f", "%d/%m/%Y %I:%M:%S.%f %p", "%B %d, %Y %H:%M:%S.%f"]),
)
def test_moments_are_read_back(moments, form):
    texts = from_texts([moment.strftime(form) for moment in moments])
    assert parse_dates(texts, day_first=True).values.cast("timestamp[us]").to_pylist() == moments
