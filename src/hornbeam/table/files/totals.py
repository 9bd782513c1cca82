"""A last row that sums up the others."""

import math
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hornbeam.errors import quoted
from hornbeam.table.arrow import Cells
from hornbeam.table.files.blocks import Block
from hornbeam.table.files.columns import ColumnReader
from hornbeam.table.files.numbers import parse_numbers, plain_numbers

TOTAL = re.compile(
    r"((grand |sub)?total(s|e|es)?|sum|summe|gesamt|totaal|average|mean|итого|合计|总计|合計):?",
    re.IGNORECASE,
)
COLUMNS_TRIED = 20
FEWEST_ROWS = 6  # among fewer, a sum may be chance


def without_totals(block: Block, reader: ColumnReader) -> Block:
    """Leave out a last row that is called a total and is one; remark on one that may be."""
    if len(block.lines) < 3 or reader.source.typed:
        return block
    label = total_label(block)
    if label is None and len(block.lines) < FEWEST_ROWS:
        return block
    sums = 0
    for cells in block.table.columns[:COLUMNS_TRIED]:
        verdict = _ends_in_sum(cells, reader)
        if verdict is False and label is None:
            return block
        sums += bool(verdict)
    if label is not None and sums:
        line = block.lines[-1]
        reader.request.notes.say(
            f"Left out {reader.source.unit} {line}, which holds totals.", warn=True
        )
        return block.where(np.asarray(block.lines != line))
    if label is not None or sums:
        remark_on_totals(block, label, reader)
    return block


def total_label(block: Block) -> str | None:
    """A word such as "Total" that opens the last row and stands in no other."""
    for cells in block.table.columns if len(block.lines) else ():
        if (cell := cells[-1].as_py()) is not None:
            if not (isinstance(cell, str) and TOTAL.fullmatch(cell)):
                return None
            return cell if pc.sum(pc.equal(cells, cells[-1])).as_py() == 1 else None
    return None


def remark_on_totals(block: Block, label: str | None, reader: ColumnReader) -> None:
    line = block.lines[-1]
    place = f"{reader.source.unit.capitalize()} {line}" + (f" ({quoted(label)})" if label else "")
    reader.request.notes.say(
        f"{place} may hold totals; --skip-line {line} leaves it out.", warn=True
    )


def _ends_in_sum(cells: Cells, reader: ColumnReader) -> bool | None:
    """Whether the last cell is the sum of those above; None if that tells nothing."""
    decimal, likely = reader.request.options.decimal, reader.usual_decimal or "."
    last = parse_numbers(cells[-1:], decimal, likely).values[0].as_py()
    if not last:
        return None
    above = plain_numbers(cells[:-1]) if (decimal or likely) == "." else None
    if above is None:
        above = parse_numbers(cells[:-1], decimal, likely).values
    above = above.cast(pa.float64(), safe=False)
    if pc.max(above).as_py() == last:
        return None if pc.sum(above).as_py() == last else False
    return math.isclose(pc.sum(above).as_py() or 0, last, rel_tol=1e-4)
