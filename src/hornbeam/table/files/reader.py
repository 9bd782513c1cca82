"""Reading a whole file to learn from, with each column's type guessed from its cells."""

import warnings
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hornbeam.errors import HornbeamError, quoted
from hornbeam.table.arrow import (
    Cells,
    as_text,
    from_texts,
    is_numeric,
    is_text,
    joined,
    to_numpy,
    without,
)
from hornbeam.table.conventions import KEY, READ, largest, metadata_of
from hornbeam.table.files.blocks import ROW_WEIGHT, Block, Lines, Request, concatenated, trimmed
from hornbeam.table.files.columns import ColumnReader, TextColumn
from hornbeam.table.files.formats.opening import FilePath, label_of, opened
from hornbeam.table.files.guessing import (
    declared_labels,
    forced_labels,
    forced_numbers,
    guess_column,
)
from hornbeam.table.files.names import find_columns
from hornbeam.table.files.options import ReadOptions
from hornbeam.table.files.totals import without_totals
from hornbeam.table.schema import PLAIN

DEFAULTS = ReadOptions()


@dataclass(frozen=True)
class Reading:
    """A table, and a sentence for each guess made in reading it."""

    table: pa.Table
    notes: tuple[str, ...]
    warnings: tuple[str, ...]  # the notes that could hide a misreading
    lines: Lines


def read_table(
    path: FilePath,
    *,
    separator: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    missing: str | float | Iterable[str | float] = (),
    not_missing: str | Iterable[str] = (),
    skip: int | None = None,
    skip_lines: int | Iterable[int] = (),
    header: bool | None = None,
    header_rows: int | None = None,
    sheet: str | int | None = None,
    categorical: str | Iterable[str] = (),
    numeric: str | Iterable[str] = (),
    day_first: bool | None = None,
    ignore_case: bool = False,
) -> pa.Table:
    """Read a CSV, Parquet, Excel, JSON, ARFF, SPSS, Stata or SAS file as the command line does.

    Args:
        path: The file, which may be compressed, or "-" for standard input.
        separator: The character between cells.
        encoding: The encoding of a text file, if it is not UTF-8.
        decimal: The decimal mark, "." or ",".
        missing: Cells to read as gaps, besides the usual ones such as "NA" and "?".
        not_missing: Usual spellings of a gap that are real values in this file.
        skip: How many lines stand above the table.
        skip_lines: Lines to leave out, counted from 1, such as a row of units.
        header: Whether the first row names the columns. Otherwise they are X1, X2, ...
        header_rows: How many rows name the columns together, as "Spring" above "rain" does.
        sheet: A workbook's sheet, by name or counted from 1.
        categorical: Columns to keep as text.
        numeric: Columns to read as numbers, with a gap for any other cell.
        day_first: Whether 01/02/2024 is the first of February.
        ignore_case: Whether labels that differ only in letter case are one label.

    Returns:
        A PyArrow table, which `fit` takes as it is. Its metadata tells the tree how each column
        was written.

    Warns:
        UserWarning: A guess could hide a misreading, such as leaving out a row of totals.

    Raises:
        HornbeamError: The file cannot be read, or could be read in two ways. The message names
            the flag that settles it; `--not-missing NA` is `not_missing="NA"` here.
    """
    reading = read(path, ReadOptions.of(locals()))
    for sentence in reading.warnings:
        warnings.warn(sentence, stacklevel=2)
    return reading.table


def read(
    path: FilePath,
    options: ReadOptions = DEFAULTS,
    unused: Collection[str] = (),
    sought: Sequence[str] = (),
) -> Reading:
    """Read a file. The `unused` columns are left as they are, so nothing in them is an error.

    Of a workbook, it reads the sheet that has the `sought` columns, or others that are named.
    """
    sought = [*sought, *unused, *options.categorical, *options.numeric]
    request = Request(label_of(path), options, sought=sought)
    with opened(path, request) as source:
        block = concatenated(source.blocks)
    block = Block(block.table.select(block.named_or_filled(source.unnamed)), block.lines)
    if not len(block.lines):
        raise HornbeamError(f"{request.label} has column names but no rows.")
    reader = ColumnReader(request, source)
    reader.observe(block)
    block = without_totals(block, reader)
    names = block.table.column_names
    categorical, numeric, untouched = (
        set(find_columns(wanted, names))
        for wanted in (options.categorical, options.numeric, unused)
    )
    for name in categorical & numeric:
        raise HornbeamError(f"Column {quoted(name)} cannot be both --categorical and --numeric.")
    columns = []
    for name, cells in zip(names, block.table.columns, strict=True):
        is_declared = pa.types.is_dictionary(cells.type) and is_text(cells)
        if name in untouched:
            columns.append(cells)
        elif name in numeric:
            columns.append(forced_numbers(text_column(name, cells, block, reader), reader))
        elif name in categorical and not is_declared:
            columns.append(forced_labels(text_column(name, cells, block, reader), reader))
        elif not source.typed:
            columns.append(guess_column(text_column(name, cells, block, reader), reader))
        elif is_text(cells) and not is_declared:
            columns.append(declared_labels(text_column(name, cells, block, reader), reader))
        else:
            columns.append(declared_values(cells, reader))
    if ROW_WEIGHT in names:
        request.notes.say(f"The rows' weights are in the column {quoted(ROW_WEIGHT)}.", warn=True)
    fields = [_field(name, cells, reader) for name, cells in zip(names, columns, strict=True)]
    table = pa.Table.from_arrays(columns, schema=pa.schema(fields, {KEY: READ}))
    notes = tuple(request.notes.take()), tuple(request.notes.warnings())
    return Reading(table, *notes, Lines(block.lines, source.unit))


def _field(name: str, cells: Cells, reader: ColumnReader) -> pa.Field:
    """A column's name and type, with the convention that a tree is to remember."""
    written = reader.convention(name)
    if is_numeric(cells):
        if reader.missing_numbers:
            ranges = {*written.missing_ranges, *reader.missing_numbers}
            written = written.changed(missing_ranges=tuple(sorted(ranges)))
        if written.unit == "%":
            written = written.changed(size=largest(to_numpy(cells, float)))
        if written.fraction:
            reader.request.notes.add("Percentages are fractions in ", name, ": 12% is 0.12.")
    elif written is not PLAIN:
        written = written.changed(unit="", fraction=False, decimal=None, separator="")
    return pa.field(name, cells.type, metadata=metadata_of(written))


def text_column(name: str, cells: Cells, block: Block, reader: ColumnReader) -> TextColumn:
    texts = trimmed(as_text(cells)) if reader.source.typed else cells
    return TextColumn(name, texts, block.lines, reader.source.unit)


def declared_values(cells: Cells, reader: ColumnReader) -> Cells:
    """A column whose type the format gives, less the values that --missing names."""
    kind, missing = cells.type, reader.request.options.missing
    if pa.types.is_decimal(kind):  # by way of text, which rounds correctly
        cells = cells.cast(pa.string()).cast(
            pa.int64() if kind.scale == 0 and kind.precision < 19 else pa.float64()
        )
    elif pa.types.is_null(kind) or pa.types.is_float16(kind):
        cells = cells.cast(pa.float64())
    if pa.types.is_floating(cells.type):
        cells = without(cells, pc.is_nan(cells))
    if is_numeric(cells):
        return reader.without_missing(cells)
    if pa.types.is_dictionary(kind) and is_text(cells) and missing:
        cells = joined(cells)
        codes = without(cells.indices, pc.is_in(as_text(cells), from_texts(missing)))
        return pa.DictionaryArray.from_arrays(codes, cells.dictionary, ordered=kind.ordered)
    return cells
