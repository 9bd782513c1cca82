"""Writing Excel workbooks, in which text stays text and nothing is cut short unsaid."""

import datetime as dt
import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow as pa
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError, FileSizeError

from hornbeam.atomic import replacing
from hornbeam.errors import HornbeamError, quoted
from hornbeam.table.arrow import is_text

MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS = 1_048_576, 16_384, 32_767  # of a sheet, and of a cell
EXACT_DIGITS = 15  # a spreadsheet rounds a longer number
FIRST_DATE = dt.date(1900, 3, 1)  # before this, spreadsheets disagree on which day a number is
HEADING = {"bold": True, "bg_color": "#eef1f4", "bottom": 1, "valign": "bottom"}
ROWS_AT_ONCE = 10_000
NARROWEST, WIDEST, MEASURED_ROWS = 9, 70, 200  # characters of a column's width
# No leading zero, exponent or sign that a number would lose.
PLAIN_NUMBER = re.compile(r"0|-?(0\.[0-9]+|[1-9][0-9]*(\.[0-9]+)?)")
SPELT = {b"spelt": b"yes"}  # on the field of a column that is text only because its file was
_CLOCKS = {
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.date: "yyyy-mm-dd",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}
_INSTEAD = "Name a .csv or .parquet file instead."


@contextmanager
def workbook_at(path: str | os.PathLike[str], *, in_order: bool = True) -> Iterator[Any]:
    """Yield a workbook to fill. Rows that come `in_order` are not kept in memory."""
    with replacing(path) as draft, TemporaryDirectory() as folder, draft.open("wb") as stream:
        book = Workbook(stream, {"constant_memory": in_order, "tmpdir": folder})
        try:
            yield book
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None
        except FileSizeError:
            raise HornbeamError(f"{path} would be too large for a workbook. {_INSTEAD}") from None
        finally:
            for sheet in book.worksheets() if in_order else ():
                sheet.row_data_fh.close()


def write_cell(sheet: Any, row: int, column: int, cell: Any, style: Any = None) -> None:
    """A number or a truth value as it is, and anything else as text, never as a formula or link."""
    if cell is None or cell != cell:
        sheet.write_blank(row, column, None, style)
    elif isinstance(cell, bool):
        sheet.write_boolean(row, column, cell, style)
    elif _is_exact(cell):
        sheet.write_number(row, column, float(cell), style)
    elif len(text := str(cell).encode(errors="backslashreplace").decode()) <= MOST_CHARACTERS:
        sheet.write_string(row, column, text, style)
    else:
        raise HornbeamError(
            f"A cell of a workbook holds {MOST_CHARACTERS:,} characters, and the text that starts "
            f"{quoted(text[:20])} in row {row + 1:,} has {len(text):,}. {_INSTEAD}"
        )


def _is_exact(cell: Any) -> bool:
    if isinstance(cell, int | Decimal):
        return len(re.sub(r"\D", "", str(cell)).lstrip("0")) <= EXACT_DIGITS
    return isinstance(cell, float) and math.isfinite(cell)


@contextmanager
def sheet_writer(path: str | os.PathLike[str]) -> Iterator[Callable[[Any], None]]:
    """Yield `write(table)`. The batches wait, so that too many are refused before the slow part."""
    batches: list[Any] = []

    def write(table: Any) -> None:
        batches.append(table)
        _refuse_oversize(1 + sum(map(len, batches)), table.num_columns)

    yield write
    with workbook_at(path) as book:
        _fill(book, pa.concat_tables(batches, promote_options="permissive"))


def _fill(book: Any, table: Any) -> None:
    sheet, as_numbers = book.add_worksheet(), list(map(_holds_numbers, table.schema, table.columns))
    styles = {kind: book.add_format({"num_format": form}) for kind, form in _CLOCKS.items()}
    _start(sheet, table, book.add_format(HEADING))
    for start in range(0, len(table), ROWS_AT_ONCE):
        columns = map(_values, table.slice(start, ROWS_AT_ONCE).columns, as_numbers)
        for row, cells in enumerate(zip(*columns, strict=True), start + 1):
            for at, cell in enumerate(cells):
                if type(cell) in styles and _has_serial(cell):
                    sheet.write_datetime(row, at, cell, styles[type(cell)])
                else:
                    write_cell(sheet, row, at, cell)
    sheet.autofilter(0, 0, len(table), table.num_columns - 1)


def _refuse_oversize(n_rows: int, n_columns: int) -> None:
    if n_rows > MOST_ROWS:
        raise HornbeamError(
            f"A sheet holds {MOST_ROWS - 1:,} rows under its header, and this table has more. "
            + _INSTEAD
        )
    if n_columns > MOST_COLUMNS:
        raise HornbeamError(
            f"A sheet holds {MOST_COLUMNS:,} columns, and this table has {n_columns:,}. {_INSTEAD}"
        )


def _start(sheet: Any, table: Any, style: Any) -> None:
    sheet.freeze_panes(1, 0)
    for at, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
        write_cell(sheet, 0, at, name, style)
        seen = _values(cells[:MEASURED_ROWS], False)
        longest = max((len(str(x)) for x in seen if not isinstance(x, float)), default=0)
        sheet.set_column(at, at, min(max(NARROWEST, len(name) + 2, longest) + 2, WIDEST))


def _holds_numbers(field: Any, cells: Any) -> bool:
    """Whether a text file's column is mostly numbers, with no codes such as 007 among them."""
    if field.metadata != SPELT or not is_text(cells):
        return False
    texts = list(filter(None, cells.unique().to_pylist()))
    others = [text for text in texts if isinstance(_as_number(text), str)]
    return 2 * len(others) <= len(texts) and not any(map(str.isdigit, others))


def _as_number(text: str | None) -> Any:
    is_plain = text and PLAIN_NUMBER.fullmatch(text) and _is_exact(Decimal(text))
    return float(text) if text and is_plain else text or None


def _values(cells: Any, as_numbers: bool) -> list[Any]:
    if getattr(cells.type, "unit", "") == "ns":  # finer than Python's times, or a spreadsheet's
        kinds = {"timestamp": pa.timestamp("us", getattr(cells.type, "tz", None))}
        kinds |= {"time64": pa.time64("us"), "duration": pa.duration("us")}
        cells = cells.cast(kinds[str(cells.type).partition("[")[0]], safe=False)
    return list(map(_as_number, cells.to_pylist()) if as_numbers else cells.to_pylist())


def _has_serial(cell: Any) -> bool:
    """Whether a spreadsheet has a number for a date or time. It knows no time zones."""
    if isinstance(cell, dt.timedelta):
        return cell >= dt.timedelta(0)
    is_early = isinstance(cell, dt.date) and cell.toordinal() < FIRST_DATE.toordinal()
    return not is_early and getattr(cell, "tzinfo", None) is None
