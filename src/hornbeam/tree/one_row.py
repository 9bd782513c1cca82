"""Predicting a single row in plain Python, where arrays would cost more than the walk."""

import math
import warnings
from collections.abc import Callable, Mapping
from operator import itemgetter
from typing import Any

import numpy as np

from hornbeam.arrays import Array, Floats
from hornbeam.codes import BLEND, Test
from hornbeam.errors import HornbeamTypeError, UnknownCategoryWarning, not_found
from hornbeam.table.cells import encode_cell, has_zone, is_marked_missing, is_missing
from hornbeam.table.conventions import remark_on_zones
from hornbeam.table.encoding import UnknownLevel, unknown_message
from hornbeam.table.schema import PLAIN, name_of
from hornbeam.tree.questions import Questions


class RowPredictor:
    """A tree as nested tuples. A key that the row lacks is an error; None is a gap.

    A walk through a large tree mostly waits for memory, so each step holds the next ones itself.
    """

    def __init__(
        self, tree: Questions, predictions: Array, predict: Callable[[Floats], Array]
    ) -> None:
        """`predictions` are the nodes' own; `predict` serves the rows that get blended."""
        self.tree, self.predictions, self.predict = tree, predictions.tolist(), predict
        self.needed = [tree.schema.columns[at].name for at in tree.used_columns]
        # Of a single name, itemgetter would not make a tuple.
        self.cells_of = itemgetter(*self.needed, *self.needed[:1]) if self.needed else tuple
        places = {name: place for place, name in enumerate(self.needed)}
        steps: list[Any] = list(range(tree.n_nodes))  # a leaf stays its number
        for node in np.flatnonzero(tree.test != Test.LEAF)[::-1].tolist():
            column, table = tree.asked(node), tree.level_table(node)
            # Cells of this type need no encoding.
            is_ready = column.kind == "number" and not column.convention.missing_ranges
            limit = math.nan if table else float(tree.limit[node])
            below = [steps[child] for child in tree.children(node)]
            seldom = column, table, int(tree.missing_branch[node]), below
            place, ready = places[column.name], float if is_ready else None
            steps[node] = place, ready, limit, below[0], below[-1], seldom
        self.root = steps[0]

    def __call__(self, row: Mapping[str, Any]) -> Any:
        try:
            row = row if type(row) is dict else dict(row.items())
            cells = self.cells_of(row)
        except AttributeError:
            raise HornbeamTypeError(
                "predict_one takes a dict of column names and values."
            ) from None
        except KeyError:
            row = {name_of(label): cell for label, cell in row.items()}
            if lacking := self.needed - row.keys():
                raise not_found("value for column", min(lacking), row) from None
            cells = self.cells_of(row)
        step = self.root
        while type(step) is tuple:
            place, ready, limit, low, high, seldom = step
            cell = cells[place]
            if type(cell) is not ready:
                cell = self._encoded(seldom[0], cell)
            if cell <= limit:
                step = low
            elif cell > limit:
                step = high
            else:  # a gap, or a question about levels
                _, table, missing_branch, below = seldom
                if (branch := table.get(cell, missing_branch)) == BLEND:
                    return self._blended(row)
                step = below[branch]
        prediction = self.predictions[step]
        return prediction[:] if type(prediction) is list else prediction

    @staticmethod
    def _encoded(column: Any, cell: Any) -> float:
        is_plain = column.kind == "number" and column.convention is PLAIN
        if type(cell) is int and is_plain and cell.bit_length() < 64:
            return float(cell)
        if type(cell) is str and cell in (codes := column.codes):
            return codes[cell]  # type: ignore[no-any-return]
        number = encode_cell(column, cell)
        if number == number and column.kind in ("date", "datetime"):
            remark_on_zones(column, has_zone(cell))
        is_unknown = number != number and column.is_category and not is_missing(cell)
        if is_unknown and not is_marked_missing(column, cell):
            message = unknown_message([UnknownLevel(column, cell, 1)])
            warnings.warn(message, UnknownCategoryWarning, stacklevel=4)
        return number

    def _blended(self, row: Mapping[str, Any]) -> Any:
        columns = self.tree.schema.columns
        values = np.zeros((1, len(columns)))
        for at in self.tree.used_columns:
            values[0, at] = encode_cell(columns[at], row[columns[at].name])
        return self.predict(values).tolist()[0]
