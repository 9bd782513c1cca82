"""Columns that merely name the row. A tree can split on them perfectly and learn nothing."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hornbeam.table.arrow import Cells, is_text, to_numpy

FEWEST_ROWS = 10  # a smaller table has too few rows to repeat anything
MANY_LABELS = 50
IDENTIFIER = re.compile(
    r"(?i:(.*[\s_.-])?(id|uuid|key)|(id)[\s_.-].*|index|idx|no\.?|nr|#|unnamed: 0"
    r"|(row|record|serial|case)[\s_.-]?(id|no\.?|num|number|names?)?)|.*[a-z]I[dD]"
)


def row_naming_columns(table: pa.Table) -> list[str]:
    """Row numbers, identifiers and names among a table's columns; never all of its columns."""
    if len(table) < FEWEST_ROWS:
        return []
    found = [
        name
        for at, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True))
        if (mostly_distinct(cells) if is_text(cells) else _numbers_rows(name, cells, at == 0))
    ]
    return found if len(found) < table.num_columns else []


def mostly_distinct(labels: Cells) -> bool:
    """Whether each row has its own label, or there are many that seldom recur."""
    distinct = len(pc.unique(labels.cast(pa.string())).drop_null())
    return distinct == len(labels) >= FEWEST_ROWS or distinct > max(MANY_LABELS, len(labels) / 2)


def _numbers_rows(name: str, cells: Cells, is_first: bool) -> bool:
    """A measurement may be distinct too, so a number needs a telling name or must count rows."""
    if not pa.types.is_integer(cells.type):
        return False
    if IDENTIFIER.fullmatch(name):
        return bool(pc.count_distinct(cells).as_py() >= 0.9 * len(cells))
    if not is_first or cells.null_count or pc.min(cells).as_py() not in (0, 1):
        return False
    numbers = to_numpy(cells.cast(pa.int64(), safe=False), np.int64)
    return bool((np.diff(np.sort(numbers)) == 1).all())
