"""Reading a file for a fitted tree, a block at a time. The tree's schema decides each type."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

from hornbeam.table.arrow import Cells
from hornbeam.table.conventions import KEY, SETTLED
from hornbeam.table.files.blocks import Block, Lines, Request, concatenated, without_last_empty_rows
from hornbeam.table.files.columns import ColumnReader
from hornbeam.table.files.formats.opening import FilePath, label_of, opened
from hornbeam.table.files.names import NameIndex, find_columns, match_columns
from hornbeam.table.files.options import ReadOptions
from hornbeam.table.files.reader import DEFAULTS
from hornbeam.table.files.recalled import RecalledReader
from hornbeam.table.files.totals import remark_on_totals, total_label, without_totals
from hornbeam.table.schema import Column, Profile, Schema, Target


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a file."""

    features: pa.Table  # under the schema's names
    kept: pa.Table  # as the file has them
    truth: Cells | None  # the target, if it was asked for and the file has it
    weights: Cells | None  # likewise
    typed: bool  # the file declares its columns' types
    beside: pa.Table  # those of the further columns asked for that the file has
    lines: Lines


def read_batches(
    path: FilePath,
    schema: Schema,
    options: ReadOptions = DEFAULTS,
    *,
    profile: Profile | None = None,
    needed: Sequence[int] | None = None,
    target: Target | None = None,
    weight: str | None = None,
    beside: Sequence[Column] = (),
    keep: Sequence[str] | Literal["all"] = (),
    on_note: Callable[[str], object] | None = None,
    whole: bool = False,
) -> Iterator[Batch]:
    """Every row of a file, in order, in at least one batch.

    `needed` are the positions in the schema of the columns to read, by default all. With `whole`
    there is just one batch, which like a table read for fitting has no row of totals. A row of
    empty cells is kept unless there is a `target`.
    """
    expected = [*schema.names, *([target.name] if target else [])]
    needed = range(len(schema.columns)) if needed is None else needed
    columns = [schema.columns[at] for at in needed]
    request = Request(
        label_of(path),
        options,
        expected=expected,
        sought=[column.name for column in columns],
        measured=[c.name for c in columns if not (c.is_category or c.convention.lenient)],
        keeps_empty_rows=target is None,
    )
    with opened(path, request) as source:
        reader = ColumnReader(request, source)
        converter, blocks = None, source.blocks
        if source.is_grid and request.keeps_empty_rows:
            blocks = without_last_empty_rows(blocks, request)
        for block in [concatenated(blocks)] if whole else blocks:
            reader.observe(block)
            if whole:
                block = without_totals(block, reader)
            converter = converter or _Converter(
                block, reader, schema, profile, needed, target, weight, beside, keep
            )
            batch = converter.convert(block)
            _pass_on(request, on_note)
            yield batch
        if not (whole or source.typed) and (label := total_label(block)):
            remark_on_totals(block, label, reader)
        _pass_on(request, on_note)


def read_whole(
    path: FilePath, schema: Schema, options: ReadOptions = DEFAULTS, **wanted: Any
) -> Batch:
    """A whole file as one batch. The keywords are those of `read_batches`."""
    [batch] = read_batches(path, schema, options, whole=True, **wanted)
    return batch


def _pass_on(request: Request, on_note: Callable[[str], object] | None) -> None:
    for note in request.notes.take():
        if on_note is not None:
            on_note(note)


class _Converter:
    """Matches the columns on seeing the first block, then turns each block into a batch."""

    def __init__(
        self,
        first: Block,
        reader: ColumnReader,
        schema: Schema,
        profile: Profile | None,
        needed: Sequence[int],
        target: Target | None,
        weight: str | None,
        beside: Sequence[Column],
        keep: Sequence[str] | Literal["all"],
    ) -> None:
        names, source, request = first.table.column_names, reader.source, reader.request
        self._reader = reader
        self._columns = [schema.columns[at] for at in needed]
        self._sources, self._truth_source = match_columns(
            names, source, schema, needed, target.name if target else None, request
        )
        self._truth = target.column if target and self._truth_source is not None else None
        self._weight = weight and NameIndex(names).get(weight)
        found = ((NameIndex(names).get(column.name), column) for column in beside)
        self._beside = [(name, column) for name, column in found if name]
        if keep == "all":
            self._kept = first.named_or_filled(source.unnamed)
        else:
            self._kept = list(dict.fromkeys(find_columns(keep, names)))
        sizes = {schema.columns[at].name: profile.size(at) for at in needed} if profile else {}
        self._recalled = RecalledReader(reader, sizes)

    def convert(self, block: Block) -> Batch:
        present = dict(zip(block.table.column_names, block.table.columns, strict=True))
        absent = pa.nulls(len(block.lines), pa.string())  # JSON may leave a name out for a while

        def values(name: str, column: Column) -> Cells:
            typed = self._recalled.read(name, present.get(name, absent), column, block)
            return typed if isinstance(typed, pa.ChunkedArray) else pa.chunked_array([typed])

        features = list(map(values, self._sources, self._columns))
        kept = [present.get(name, absent) for name in self._kept]
        names, truth, weights = [column.name for column in self._columns], None, None
        if self._truth is not None:
            truth = values(str(self._truth_source), self._truth)
        if self._weight:
            weights = values(self._weight, Column(self._weight)).cast(pa.float64(), safe=False)
        return Batch(
            _table(features, names, block, {KEY: SETTLED}),
            _table(kept, self._kept, block),
            truth,
            weights,
            self._reader.source.typed,
            _table(
                [values(*each) for each in self._beside],
                [column.name for _, column in self._beside],
                block,
                {KEY: SETTLED},
            ),
            Lines(block.lines, self._reader.source.unit),
        )


def _table(columns: list[Cells], names: list[str], block: Block, metadata: Any = None) -> pa.Table:
    """A table that knows its number of rows even if it has no columns."""
    return (
        pa.Table.from_arrays(columns, names, metadata=metadata)
        if columns
        else block.table.select([])
    )
