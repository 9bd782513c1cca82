"""Excel and OpenDocument workbooks, through fastexcel."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hornbeam.arrays import Array
from hornbeam.errors import HornbeamError, not_found, quoted
from hornbeam.table.arrow import Cells, from_texts, is_known, matches, to_numpy, without
from hornbeam.table.files.blocks import Request, Source
from hornbeam.table.files.formats.layout import HEAD_ROWS, Row, find_layout, grid_block
from hornbeam.table.files.names import NameIndex
from hornbeam.wording import listed

OPEN_DOCUMENT = b"application/vnd.oasis.opendocument"  # such an archive starts by saying so
PANIC = "PanicException"


def read_spreadsheet(content: bytes, request: Request) -> Source:
    import fastexcel

    try:
        book = fastexcel.read_excel(content)
        name, texts = _choose_sheet(book, request)
        numbers = _load(book, name, "float").to_arrow()
        cells = texts.columns
        if OPEN_DOCUMENT in content[:100] or any(_overlong(column).any() for column in cells):
            cells = list(
                map(_with_durations, cells, _load(book, name, "duration").to_arrow().columns)
            )
    except BaseException as error:
        # Some damage makes the Rust code panic, with an exception that cannot be imported.
        if not isinstance(error, fastexcel.FastExcelError) and type(error).__name__ != PANIC:
            raise
        raise HornbeamError(
            f"Cannot read {request.label} as a workbook: {str(error).splitlines()[0]}. If it is "
            "a zip archive, unpack it; if it has a password, remove that."
        ) from None
    skip = min(request.options.skip or 0, len(texts))
    columns = [_as_typed(*pair) for pair in zip(cells, numbers.columns, strict=True)]
    filled = np.zeros(len(texts), dtype=bool)
    for column in columns:
        filled |= is_known(column)
    first_rows = np.flatnonzero(filled[skip:])[:HEAD_ROWS] + skip
    head = zip(*(column.take(pa.array(first_rows)).to_pylist() for column in columns), strict=True)
    rows = [Row.of(row, at + 1, at + 2) for at, row in zip(first_rows.tolist(), head, strict=True)]
    layout = find_layout(rows, request, "row")
    body = [column[layout.first_line - 1 :] for column in columns]
    block = grid_block(body, np.arange(layout.first_line, len(texts) + 1), layout, request, "row")
    return Source(iter([block]), "row", layout.has_header, layout.unnamed)


def _load(book: Any, name: str, dtype: str) -> Any:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)


def _choose_sheet(book: Any, request: Request) -> tuple[str, Any]:
    """The sheet asked for by name or number, or else the first that shows a table."""
    names, wanted = book.sheet_names, request.options.sheet
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        name = NameIndex(names).get(str(wanted)) or by_number.get(str(wanted))
        if name is None:
            raise not_found("sheet", wanted, names)
        return name, _load(book, name, "string").to_arrow()
    if not names:
        raise HornbeamError(f"{request.label} has no sheets.")
    sheets = (_load(book, name, "string") for name in names)
    tables = (s for s in sheets if s.visible == "visible" and s.width > 1 and s.height > 1)
    sheet = next(tables, None) or _load(book, names[0], "string")
    if others := [name for name in names if name != sheet.name]:
        request.notes.say(f"Read the sheet {quoted(sheet.name)}, not {listed(others)} (--sheet).")
    return sheet.name, sheet.to_arrow()


def _overlong(texts: Cells) -> Array:
    """Which cells are durations of a day or more, which load as dates in Excel's first year."""
    early = to_numpy(pc.starts_with(texts, "1900-"), bool)
    return early & (early.any() and matches(texts, r"^1899-12-3[01] \d\d:").any())


def _with_durations(texts: Cells, durations: Cells) -> Cells:
    """A column with its long durations, and OpenDocument's times, which do not load as text."""
    wanted = is_known(durations) & (_overlong(texts) | ~is_known(texts))
    if not wanted.any():
        return texts
    written = from_texts(list(map(str, durations.to_pylist())))
    return pc.if_else(pa.array(wanted), written, texts)


def _as_typed(texts: Cells, numbers: Cells) -> Cells:
    """A column as someone would type it.

    A column that has a name above numbers can only be loaded as text, for which fastexcel rounds
    to nine decimals, gives every date a time of day and every time of day a date.
    """
    is_number = matches(texts, r"^-?\d+(\.\d+)?$") & is_known(numbers)
    rounded = without(texts, pa.array(~is_number)).cast(pa.float64())
    differs = is_number & (to_numpy(rounded, float) != to_numpy(numbers, float))
    texts = pc.if_else(pa.array(differs), numbers.cast(pa.string()), texts)
    texts = pc.replace_substring_regex(texts, r"^1899-12-3[01] (\d\d:)", r"\1")
    return pc.replace_substring_regex(texts, r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1")
