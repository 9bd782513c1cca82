"""Weka's ARFF, through liac-arff."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from hornbeam.errors import HornbeamError
from hornbeam.table.arrow import Cells, from_texts
from hornbeam.table.files.blocks import BLOCK_ROWS, Block, Request, Source, refuse_too_wide, runs
from hornbeam.table.files.dates import parse_dates
from hornbeam.table.files.formats.text import Lines
from hornbeam.table.files.names import column_names, composed

ATTRIBUTE = re.compile(r"""@attribute\s+('.*?'|".*?"|[^\s{]+)\s*(.*)""", re.IGNORECASE)


def read_arff(lines: Lines, request: Request) -> Source:
    return Source(_blocks(lines, request), typed=True)


def _blocks(lines: Lines, request: Request) -> Iterator[Block]:
    import arff

    kinds: list[str] = []
    try:
        file = arff.load(_adapted(lines, kinds, request), True, arff.DENSE_GEN)
        refuse_too_wide(len(file["attributes"]), request)
        names = column_names([name for name, _ in file["attributes"]], request.notes)
        levels = [declared for _, declared in file["attributes"]]
        rows = ((lines.count, row) for row in file["data"])
        for run in map(dict, runs(rows, BLOCK_ROWS)):
            cells = zip(*run.values(), strict=True) if run else [()] * len(names)
            columns = list(map(_column, cells, kinds, levels))
            yield Block(pa.Table.from_arrays(columns, names), np.array(list(run), np.int64))
    except HornbeamError:
        raise
    except (arff.ArffException, ValueError, IndexError, TypeError) as error:
        reason = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
        reason = reason if isinstance(error, arff.ArffException) else "bad layout"
        raise HornbeamError(
            f"Line {lines.count} of {request.label} is not valid ARFF ({reason}). Fix the line, "
            f"or pass --skip-line {lines.count}."
        ) from None


def _adapted(lines: Lines, kinds: list[str], request: Request) -> Iterator[str]:
    """The lines, noting each attribute's kind. liac-arff knows no dates and cuts off integers."""
    for line in lines:
        if lines.count in request.options.skip_lines:
            continue
        line = line.strip()
        if attribute := ATTRIBUTE.fullmatch(line):
            name, declared = attribute.groups()
            kinds.append(re.split(r"[\s%]", declared.lower())[0])
            simpler = {"date": "string", "integer": "real", "real": "real", "numeric": "real"}
            line = f"@attribute {name} {simpler.get(kinds[-1], declared)}"
        yield re.sub(r"^(@\w+)\s", r"\1 ", line)


def _column(cells: tuple[Any, ...], kind: str, levels: Any) -> Cells:
    if kind in ("date", "string"):
        texts = from_texts(cells)
        dates = parse_dates(texts, day_first=None) if kind == "date" else None
        whole = dates and not dates.ambiguous.any() and dates.values.null_count == texts.null_count
        return dates.values if dates and whole else texts
    numbers = np.array(cells, dtype=np.float64)
    known = ~np.isnan(numbers)
    if not isinstance(levels, list):
        return pa.array(numbers, mask=~known)
    codes = pa.array(np.nan_to_num(numbers).astype(np.int32), mask=~known)
    return pa.DictionaryArray.from_arrays(codes, from_texts([composed(str(x)) for x in levels]))
