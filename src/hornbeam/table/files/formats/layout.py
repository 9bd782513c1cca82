"""Where the table begins in a grid of text, and whether its first row names the columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median_high

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hornbeam.arrays import Array
from hornbeam.errors import HornbeamError
from hornbeam.table.arrow import Cells, is_known, to_numpy
from hornbeam.table.files.blocks import PADDING, Block, Request, refuse_too_wide, trimmed
from hornbeam.table.files.names import column_names, folded, positional_name
from hornbeam.table.files.options import GAPS_AMONG_LABELS, USUAL_GAPS

HEAD_ROWS = 100
VOTING_COLUMNS = 300
# Loosely, a number, an amount, a date, a time or a boolean: what a column's name seldom is.
VALUE = re.compile(r"[-+−($€£¥ ]*\.?\d[-+\d.,:/' eETZ]*[%)$€£ ]*|true|false", re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    """One of the first rows. A quoted line break puts `next_line` more than one further on."""

    cells: list[str]
    line: int
    next_line: int

    @classmethod
    def of(cls, cells: Sequence[str | None], line: int, next_line: int) -> "Row":
        return cls([(cell or "").strip(PADDING) for cell in cells], line, next_line)

    @cached_property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Layout:
    names: list[str]
    unnamed: frozenset[str]
    has_header: bool
    first_line: int  # of the data
    header: Sequence[str] = ()  # as written


def find_layout(head: list[Row], request: Request, unit: str) -> Layout:
    """Judge from the first rows."""
    options, notes = request.options, request.notes
    rows = [row for row in head if row.filled and row.line not in options.skip_lines]
    if not rows:
        below = f" below {unit} {options.skip}" if options.skip else ""
        raise HornbeamError(f"{request.label} is empty{below}.")
    refuse_too_wide(max(len(row.cells) for row in rows), request)
    expected = {folded(name) for name in request.expected}
    if options.skip is None and (titles := _count_titles(rows, expected)):
        rows = rows[titles:]
        start = rows[0].line
        notes.say(f"The table starts on {unit} {start} (--skip {start - 1}).", warn=True)
    first = rows[0]
    has_header = options.header
    if has_header is None:
        has_header = _names_found(first, expected) > 0 or _is_header(first, rows[1:])
        _report_header(has_header, rows, request, unit)
    if not has_header:
        width = median_high(len(row.cells) for row in rows)
        names = [positional_name(at) for at in range(max(width, len(first.cells)))]
        used = max(at for row in rows for at, cell in enumerate(row.cells) if cell)
        return Layout(names, frozenset(names[used + 1 :]), False, first.line)
    if len(rows) > 2 and _may_be_units(rows[1], rows[2:]):
        notes.say(
            f"{unit.capitalize()} {rows[1].line} has no numbers and may hold units; "
            f"--skip-line {rows[1].line} leaves it out.",
            warn=True,
        )
    names = column_names(first.cells, notes)
    unnamed = frozenset(name for name, cell in zip(names, first.cells, strict=True) if not cell)
    return Layout(names, unnamed, True, first.next_line, first.cells)


def grid_block(
    columns: Sequence[Cells], lines: Array, layout: Layout, request: Request, unit: str
) -> Block:
    """Columns of text as a block, without padding, empty rows or repeats of the header."""
    tidy = [trimmed(column) for column in columns]
    block = Block(pa.Table.from_arrays(tidy, layout.names), lines)
    repeats = _repeats_of(layout.header, block)
    for line in np.setdiff1d(lines[repeats], request.options.skip_lines).tolist():
        request.notes.add(f"Left out the repeated header on {unit} ", line, ".", warn=True)
    if any(column.null_count == 0 for column in tidy):
        return block.where(~repeats)
    # In a table of one column, a quoted empty cell is how programs write a gap.
    filled = np.zeros(len(lines), dtype=bool)
    for column in columns if len(columns) == 1 else tidy:
        filled |= is_known(column)
    if request.expected and filled.any():  # a prediction is expected for each row
        for line in lines[~filled & (lines < lines[filled][-1])][:4].tolist():
            request.notes.add(f"Passed over the empty {unit} ", line, ".")
    return block.where(filled & ~repeats)


def _repeats_of(header: Sequence[str], block: Block) -> Array:
    """Which rows are the header again, as in files joined end to end."""
    named = [(at, cell) for at, cell in enumerate(header) if cell]
    # A row of data may well equal a single name, or names such as 0, 1, 2.
    is_telling = len(named) > 1 and not all(VALUE.fullmatch(cell) for _, cell in named)
    same = np.full(len(block.lines), is_telling)
    for at, cell in named:
        if not same.any():
            break
        same &= to_numpy(pc.equal(block.table.column(at), cell), bool)
    return same


def _names_found(row: Row, expected: set[str]) -> int:
    """How many of a tree's column names a row holds. One that looks like a value may be chance."""
    found = {cell for cell in row.filled if folded(cell) in expected} if expected else set()
    return len(found) if len(found) > 1 or not any(map(VALUE.fullmatch, found)) else 0


def _count_titles(rows: list[Row], expected: set[str]) -> int:
    """How many rows stand above the table: they are much emptier than it, and a header follows."""
    found = [_names_found(row, expected) for row in rows[:20]]
    best = found.index(max(found))
    if found[best] > 1 or found[0]:
        return best
    typical = median_high(len(row.filled) for row in rows[len(rows) // 2 :])

    def is_title(row: Row) -> bool:
        count = len(row.filled)
        lacks_only_corner = count == typical - 1 and not row.cells[0]
        sparse = count < typical and count <= max(2, typical / 2) and not lacks_only_corner
        return sparse or (row.cells[0].startswith("#") and count != typical)

    titles = next((at for at, row in enumerate(rows) if not is_title(row)), 0)
    if not titles:
        return 0
    above, first = rows[titles - 1], rows[titles]
    set_apart = first.line > above.next_line or len(above.cells) == 1
    is_prose = not any(VALUE.fullmatch(row.filled[0]) for row in rows[:titles])
    return titles if (set_apart and is_prose) or _is_header(first, rows[titles + 1 :]) else 0


def _is_header(first: Row, body: list[Row]) -> bool:
    """A header is unlike what lies below it: words above values, and labels that never recur."""
    body = [row for row in body if row.cells != first.cells] or body  # a header may be repeated
    words_above_values = recurring = labels = 0
    values_above_values = []
    for at, cell in enumerate(first.cells[:VOTING_COLUMNS]):
        below = [row.cells[at] for row in body if at < len(row.cells)]
        below = [other for other in below if other and other not in USUAL_GAPS]
        if not cell or cell in USUAL_GAPS:
            continue
        is_value = VALUE.fullmatch(cell) is not None
        if 2 * sum(VALUE.fullmatch(other) is not None for other in below) >= len(below):
            if is_value:
                values_above_values.append(cell)
            elif below:
                words_above_values += 1
        else:
            labels += 1
            recurring += cell in below
    if values_above_values:
        outvoted = len(values_above_values) > 2 * words_above_values and recurring > 0
        return (words_above_values > 0 and not outvoted) or _counts_up(values_above_values)
    repeats = len(set(first.filled)) < len(first.filled)
    like_data = recurring > 0 and (2 * recurring >= labels or repeats)
    return words_above_values > 0 or not like_data


def _may_be_units(row: Row, body: list[Row]) -> bool:
    """Whether a row has no value, but has other text above several columns of values."""
    pairs = zip(row.cells[:VOTING_COLUMNS], body[0].cells, strict=False)
    above_values = [cell for cell, below in pairs if cell and VALUE.fullmatch(below)]
    units = [cell for cell in above_values if cell not in GAPS_AMONG_LABELS]
    return len(units) > 1 and not any(map(VALUE.fullmatch, row.filled))


def _counts_up(cells: list[str]) -> bool:
    """Whether cells are names such as 0, 1, 2 or 2019, 2020."""
    if not all(cell.isdecimal() and len(cell) <= 4 for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    enough = 2 if numbers[0] >= 1900 else 3 if numbers[0] == 0 else 5
    return len(numbers) >= enough and all(after == one + 1 for one, after in pairwise(numbers))


def _report_header(has_header: bool, rows: list[Row], request: Request, unit: str) -> None:
    first = rows[0]
    place = f"{unit.capitalize()} {first.line}"
    if not has_header:
        if not request.expected:
            request.notes.say(
                f"{place} looks like data, so the columns are called X1, X2, ... "
                "(--header takes it as names).",
                warn=True,
            )
    elif len(rows) > 1 and 2 * len(first.filled) < len(rows[1].filled) <= len(first.cells):
        raise HornbeamError(
            f"{place} of {request.label} names only {len(first.filled)} of the columns. Pass "
            f"--skip {first.line} if it is a title, --no-header if it is data, or else --header."
        )
    elif not request.expected and any(VALUE.fullmatch(cell) for cell in first.filled):
        request.notes.say(
            f"{place} was taken as the column names (--no-header if it is data).", warn=True
        )
