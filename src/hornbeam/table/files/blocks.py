"""The form in which every format hands over its rows."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hornbeam.arrays import Array
from hornbeam.errors import MAX_COLUMNS, HornbeamError
from hornbeam.table.arrow import Cells, without
from hornbeam.table.files.notes import Notes
from hornbeam.table.files.options import ReadOptions

Item = TypeVar("Item")

BLOCK_ROWS = 65_536
PADDING = " \t\r\n\0\xa0\u2007\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True)
class Request:
    """What a format is asked for. A fitted tree's column names help it to find the header."""

    label: str  # the file, as messages call it
    options: ReadOptions
    notes: Notes = field(default_factory=Notes)
    expected: Sequence[str] = ()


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


def concatenated(blocks: Iterable[Block]) -> Block:
    parts = list(blocks)
    table = pa.concat_tables([part.table for part in parts], promote_options="default")
    return Block(table, np.concatenate([part.lines for part in parts]))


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
