"""The form in which every format hands over its rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hornbeam.arrays import Array
from hornbeam.errors import MAX_COLUMNS, HornbeamError, RowError
from hornbeam.table.arrow import Cells, is_known, without
from hornbeam.table.files.notes import Notes
from hornbeam.table.files.options import ReadOptions
from hornbeam.table.schema import Convention
from hornbeam.wording import counted

Item = TypeVar("Item")

BLOCK_ROWS = 65_536
ROW_WEIGHT = "{weight}"  # the column for the weights that ARFF writes after its rows
PADDING = " \t\r\n\0\xa0\u2007\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Request:
    """What a format is asked for. A fitted tree's column names help it to find the header."""

    label: str  # the file, as messages call it
    options: ReadOptions
    notes: Notes = field(default_factory=Notes)
    expected: Sequence[str] = ()
    sought: Sequence[str] = ()  # the columns that it must have, which help to find the sheet
    measured: Sequence[str] | None = None  # a tree's columns in which a word is an error
    keeps_empty_rows: bool = False  # an answer is wanted for each row


@dataclass(frozen=True)
class Lines:
    """Where in their file some rows stand."""

    numbers: Array
    unit: str  # "line" or "row"

    def where(self, kept: Array) -> "Lines":
        return Lines(self.numbers[kept], self.unit)

    @contextmanager
    def in_errors(self) -> Iterator[None]:
        """Have an error about one of these rows name its line."""
        try:
            yield
        except RowError as error:
            raise HornbeamError(error.at(f"{self.unit} {self.numbers[error.row]:,}")) from None


@dataclass(frozen=True)
class Block:
    """Some consecutive rows, and the line of the file on which each begins."""

    table: pa.Table
    lines: Array

    def where(self, kept: Array) -> "Block":
        if kept.all():
            return self
        return Block(self.table.filter(pa.array(kept)), self.lines[kept])

    def named_or_filled(self, unnamed: frozenset[str]) -> list[str]:
        """The columns, less the empty ones that stray separators make."""
        pairs = zip(self.table.column_names, self.table.columns, strict=True)
        return [
            name for name, cells in pairs if name not in unnamed or cells.null_count < len(cells)
        ]


@dataclass(frozen=True)
class Source:
    """An open file. There is always a first block, though it may have no rows."""

    blocks: Iterator[Block]
    unit: str = "line"  # what the format calls the place of a row
    has_header: bool = True
    unnamed: frozenset[str] = frozenset()  # columns that count only if they hold something
    typed: bool = False  # the format declares its types; otherwise every cell is text
    separator: str | None = None
    conventions: Mapping[str, Convention] = field(default_factory=dict)  # that the format declares
    is_grid: bool = False  # it is laid out in cells, under which empty rows may be left
    durations: frozenset[str] = frozenset()  # columns in which 3:00 is no time of day


def concatenated(blocks: Iterable[Block]) -> Block:
    parts = list(blocks)
    table = pa.concat_tables([part.table for part in parts], promote_options="default")
    if (at := table.schema.get_field_index(ROW_WEIGHT)) >= 0 and table[at].type == pa.float64():
        table = table.set_column(at, ROW_WEIGHT, table[at].fill_null(1.0))
    return Block(table, np.concatenate([part.lines for part in parts]))


def without_last_empty_rows(blocks: Iterator[Block], request: Request) -> Iterator[Block]:
    """Spreadsheets leave empty rows under a table, so each waits for a filled one to follow."""
    waiting: list[Block] = []
    for block in blocks:
        filled = np.zeros(len(block.lines), bool)
        for cells in block.table.columns:
            if not (len(filled) and filled[-1]):
                filled |= is_known(cells)
        is_followed = np.logical_or.accumulate(filled[::-1])[::-1]
        if filled.any():
            yield concatenated([*waiting, block.where(is_followed)])
            waiting.clear()
        else:
            yield block.where(is_followed)
        waiting += [] if is_followed.all() else [block.where(~is_followed)]
    if count := sum(len(block.lines) for block in waiting):
        request.notes.say(f"Passed over {counted(count, 'empty row')} at the end.")


def runs(items: Iterator[Item], size: int) -> Iterator[list[Item]]:
    """The items, `size` at a time. There is always a first run."""
    yield list(islice(items, size))
    while run := list(islice(items, size)):
        yield run


def trimmed(texts: Cells) -> Cells:
    """Text without the spaces around it, and null where nothing else was there."""
    texts = pc.utf8_trim(texts, PADDING)
    return without(texts, pc.equal(texts, ""))


def refuse_too_wide(n_columns: int, request: Request) -> None:
    if n_columns > MAX_COLUMNS:
        raise HornbeamError(
            f"{request.label} has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. A table "
            "needs one row for each case, and one column for each thing known about it."
        )
