"""Rows that are encoded so that an unknown category can still be named."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.arrays import Floats
from hornbeam.errors import HornbeamError, HornbeamTypeError, quoted
from hornbeam.table.cells import as_level, decode_cell, format_cell
from hornbeam.table.encoding import encode_quietly
from hornbeam.table.schema import Column, name_of
from hornbeam.tree.data import TreeData


@dataclass(frozen=True)
class Rows:
    """`values` is what the tree routes. In `cells`, unknown categories have codes of their own."""

    values: Floats
    cells: Floats
    columns: tuple[Column, ...]  # the schema's, with the unknown categories after the known ones


def encode_rows(tree: TreeData, X: Any) -> Rows:
    values, unknown = tree.encode_quietly(X)
    if not unknown:
        return Rows(values, values, tree.schema.columns)
    extra: dict[str, dict[Any, None]] = {}
    for level in unknown:
        extra.setdefault(level.column.name, {})[as_level(level.value)] = None
    columns = tuple(
        structs.replace(column, levels=(*column.levels, *extra.get(column.name, ())))
        for column in tree.schema.columns
    )
    widened = structs.replace(tree.schema, columns=columns)
    return Rows(values, encode_quietly(X, widened, tree.used_columns, tree.profile)[0], columns)


def encode_row(tree: TreeData, row: Any) -> Rows:
    """One row: a dict, a named tuple, a pandas Series, a list of cells or a table of one row."""
    if hasattr(row, "_asdict") and tree.schema.named:
        row = row._asdict()
    elif hasattr(row, "to_dict") and getattr(row, "ndim", None) == 1:
        row = (
            row.to_dict() if all(isinstance(name, str) for name in row.index) else row.to_frame().T
        )
    if isinstance(row, str) or not (hasattr(row, "__len__") or hasattr(row, "shape")):
        raise HornbeamTypeError(
            "A row is a dict of column names and values, a list of cells, or a table of one row, "
            f"not {type(row).__name__}. For a row of a data frame, pass X.iloc[number]."
        )
    if isinstance(row, Mapping):
        table: Any = [{name_of(label): cell for label, cell in row.items()}]
    elif isinstance(row, list | tuple):
        is_table = len(row) and isinstance(row[0], Mapping | list | tuple | np.ndarray)
        table = row if is_table else [row]
    else:
        table = row[None] if isinstance(row, np.ndarray) and row.ndim == 1 else row
    rows = encode_rows(tree, table)
    if len(rows.values) != 1:
        raise HornbeamError(f"Expected one row, but got a table of {len(rows.values):,}.")
    return rows


def cell_words(column: Column, cell: float) -> str:
    is_level = column.is_category and not math.isnan(cell)
    return quoted(decode_cell(column, cell)) if is_level else format_cell(column, cell)
