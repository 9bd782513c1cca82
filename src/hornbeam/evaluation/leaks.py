"""Finding a column that gives the target away."""

from dataclasses import replace

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.table.dataset import Dataset
from hornbeam.table.events import TIME

ENOUGH_ROWS = 200  # on fewer, a perfect column may be luck or an easy problem
ENOUGH_EXCEPTIONS = 10  # rows outside the commonest outcome
ROWS_FOR_EACH_VALUE = 5  # a column of unique values "predicts" anything
FEWEST_ROWS, FEWEST_EXCEPTIONS = 20, 4  # to tell a copy of the target from luck
GLANCE = 256  # rows that rule out nearly every column, before all are sorted


def perfect_predictors(data: Dataset) -> list[str]:
    """The columns that alone settle the (first) target in every row; of few rows, its copies."""
    if data.targets[0].task == "survival":
        data = replace(data, y=data.y[:, [TIME]])
    y = data.y[:, 0]
    counts = np.unique(y, return_counts=True)[1]
    if len(y) < ENOUGH_ROWS or len(y) - counts.max() < ENOUGH_EXCEPTIONS:
        return _copies(data, len(counts)) if len(y) - counts.max() >= FEWEST_EXCEPTIONS else []
    most_values = len(y) // ROWS_FOR_EACH_VALUE
    runs = len(counts) if data.strata.any() else None
    if runs is not None and runs > most_values:  # any order sorts classes of one row into runs
        return []
    glance = slice(None, None, max(1, len(y) // GLANCE))
    return [
        column.name
        for column, cells in zip(data.schema.columns, data.values.T, strict=True)
        if all(
            _settles(cells[rows], y[rows], most_values, not column.is_category, runs)
            for rows in (glance, slice(None))
        )
    ]


def _copies(data: Dataset, distinct: int) -> list[str]:
    """The columns that have one value for each of the target's. Even few rows can show that."""
    y = data.y[:, 0]
    most_values = distinct + 1 if distinct <= len(y) // ROWS_FOR_EACH_VALUE else 0
    if len(y) < FEWEST_ROWS or (data.strata.any() and not most_values):
        return []
    return [
        column.name
        for column, cells in zip(data.schema.columns, data.values.T, strict=True)
        if len(np.unique(cells)) == distinct
        and _settles(cells, y, most_values, not column.is_category, None)
    ]


def _settles(cells: Floats, y: Floats, most_values: int, ordered: bool, runs: int | None) -> bool:
    """Whether equal cells have equal targets, for a reason other than that few cells are equal.

    With many different cells, their order must sort the target: into one run for each class, or
    for a number, steadily up or down.
    """
    cells = np.where(np.isnan(cells), np.inf, cells)
    order = np.argsort(cells)
    differs, steps = cells[order][1:] != cells[order][:-1], np.diff(y[order])
    if steps[~differs].any():
        return False
    if np.count_nonzero(differs) < most_values:
        return True
    if runs is not None:
        return ordered and int(np.count_nonzero(steps)) < runs
    return ordered and bool((steps >= 0).all() or (steps <= 0).all())
