"""JSON Lines, and a JSON array of objects. Numbers stay as written until their column is typed."""

import json
from collections import deque
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from hornbeam.errors import HornbeamError
from hornbeam.table.arrow import from_texts
from hornbeam.table.files.blocks import (
    BLOCK_ROWS,
    Block,
    Request,
    Source,
    refuse_too_wide,
    runs,
    trimmed,
)
from hornbeam.table.files.formats.text import Lines
from hornbeam.table.files.names import composed

DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def read_json_lines(lines: Lines, request: Request) -> Source:
    skipped = request.options.skip_lines
    texts = (line for line in lines if line.strip() and lines.count not in skipped)
    if (first := next(texts, None)) is None:
        raise HornbeamError(f"{request.label} is empty.")
    records: Iterator[tuple[int, Any]]
    if first.lstrip().startswith("["):
        unit, line = "record", lines.count
        records = enumerate(_decode(first + "".join(lines), line, request), 1)
    else:
        unit = "line"
        records = (
            (lines.count, _decode(text.rstrip(), lines.count, request))
            for text in chain([first], texts)
        )
    return Source((_block(dict(run), unit, request) for run in runs(records, BLOCK_ROWS)), unit)


def _decode(text: str, line: int, request: Request) -> Any:
    try:
        return DECODER.decode(text)
    except json.JSONDecodeError as error:
        line, reason = line + error.lineno - 1, error.msg
    except RecursionError:
        reason = "nested too deeply"
    raise HornbeamError(
        f"Line {line} of {request.label} is not valid JSON ({reason}). A table is one object on "
        "each line, or one array of objects."
    )


def _block(records: dict[int, Any], unit: str, request: Request) -> Block:
    columns: dict[str, list[str | None]] = {}
    names: dict[str, str] = {}
    for at, (line, record) in enumerate(records.items()):
        if not isinstance(record, dict):
            raise HornbeamError(
                f"{unit.capitalize()} {line} of {request.label} is not an object of names and "
                f"values. Fix it, or pass --skip-line {line}."
            )
        for key, cell in _flattened(record):
            if key not in names:
                names[key] = composed(key.strip().encode(errors="backslashreplace").decode())
                columns.setdefault(names[key], [None] * len(records))
                refuse_too_wide(len(columns), request)
            columns[names[key]][at] = cell
    arrays = [trimmed(from_texts(cells)) for cells in columns.values()]
    if records and not arrays:
        raise HornbeamError(f"{request.label} holds only empty objects.")
    return Block(pa.Table.from_arrays(arrays, list(columns)), np.array(list(records), np.int64))


def _flattened(record: dict[str, Any]) -> Iterator[tuple[str, str | None]]:
    """Each value as text. A value inside another object is named "outer.inner"."""
    waiting = deque([("", record)])
    while waiting:
        prefix, fields = waiting.popleft()
        for key, value in fields.items():
            if isinstance(value, dict):
                waiting.append((f"{prefix}{key}.", value))
            elif value is None or isinstance(value, str):
                yield prefix + key, value
            else:
                yield prefix + key, json.dumps(value, ensure_ascii=False)
