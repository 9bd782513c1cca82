"""Writing tables, a batch at a time, as CSV, Parquet or a workbook."""

import csv
import gzip
import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from hornbeam.atomic import replacing
from hornbeam.errors import HornbeamError
from hornbeam.table.arrow import Cells, as_text, from_texts

Write: TypeAlias = Callable[[pa.Table], None]

FORMULA = r"^([\t\r]|[\s\pZ]*[-+=@－＋＝＠])"
# A spreadsheet runs none of these: a signed number or amount, or signs with nothing to act on.
HARMLESS = (
    r"(?i)^([-+]\p{Sc}?[\d.,' ]*\d\.?(e[-+]?\d+)?( ?[%\p{Sc}])?|[-+]inf(inity)?|[-+/]+|[=@])$"
)
CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]"
NOT_WRITTEN = re.compile(r"\.(xls[xmb]?|ods|jsonl?|ndjson|arff|zip|bz2|xz|zst)")


@contextmanager
def table_writer(path: str | os.PathLike[str] | None, raw: bool = False) -> Iterator[Write]:
    """Yield `write(table)`, to call for each batch. A file appears only once it is whole.

    The name picks the format: .xlsx, .parquet, .tsv or else CSV, and .gz compresses text. With no
    path, or "-", CSV goes to standard output. Unless `raw`, text that a spreadsheet would run as a
    formula gets an apostrophe in front; a workbook needs none.
    """
    if path is None or os.fspath(path) == "-":
        sys.stdout.flush()
        yield _text_writer(sys.stdout.buffer, ",", raw, sys.stdout.isatty())
        sys.stdout.buffer.flush()
        return
    if is_workbook(path):
        from hornbeam.table.files.workbooks import sheet_writer

        with sheet_writer(path) as write:
            yield write
        return
    name = Path(path).name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if NOT_WRITTEN.fullmatch(suffix):
        raise HornbeamError(f"Cannot write {path}: name a .csv, .tsv, .xlsx or .parquet file.")
    with replacing(path) as draft, ExitStack() as stack:
        stream: Any = stack.enter_context(draft.open("wb"))
        if name.endswith(".gz"):
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, stream, mtime=0))
        if suffix in (".parquet", ".pq"):
            yield _parquet_writer(stream, stack)
        else:
            yield _text_writer(stream, "\t" if suffix == ".tsv" else ",", raw)


def is_workbook(path: str | os.PathLike[str] | None) -> bool:
    return path is not None and Path(path).suffix.lower() == ".xlsx"


def _parquet_writer(stream: Any, stack: ExitStack) -> Write:
    import pyarrow.parquet

    writer = None

    def write(table: pa.Table) -> None:
        nonlocal writer
        if writer is None:
            writer = stack.enter_context(pyarrow.parquet.ParquetWriter(stream, table.schema))
        writer.write_table(table if table.schema == writer.schema else table.cast(writer.schema))

    return write


def _text_writer(stream: Any, separator: str, raw: bool, to_terminal: bool = False) -> Write:
    has_header = False

    def write(table: pa.Table) -> None:
        nonlocal has_header
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, lineterminator="\n")
        if not has_header:
            writer.writerow(_written(from_texts(table.column_names), raw, to_terminal))
            has_header = True
        columns = [_written(column, raw, to_terminal) for column in table.columns]
        writer.writerows(zip(*columns, strict=True))
        stream.write(text.getvalue().encode())

    return write


def _written(cells: Cells, raw: bool, to_terminal: bool) -> Any:
    """A column's cells as a list for the CSV writer."""
    kind = cells.type
    if pa.types.is_boolean(kind) or pa.types.is_duration(kind):
        return cells.to_pylist()
    texts = as_text(cells)
    if not (pa.types.is_integer(kind) or pa.types.is_floating(kind)):
        if not raw:
            runs = pc.and_not(*(pc.match_substring_regex(texts, x) for x in (FORMULA, HARMLESS)))
            texts = pc.if_else(runs, pc.binary_replace_slice(texts, 0, 0, "'"), texts)
        # In early releases of Python 3.11, `csv` leaves a carriage return unquoted.
        texts = pc.replace_substring_regex(texts, "\r\n?", "\n")
        if to_terminal:
            texts = pc.replace_substring_regex(texts, CONTROL, "\ufffd")
    return texts.to_pylist()
