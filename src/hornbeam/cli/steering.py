"""`--ordered` and `--monotone`, and what is said of the columns that have an order."""

import csv
from collections.abc import Sequence

import numpy as np

from hornbeam.cli.messages import note
from hornbeam.cli.recipes import column_and_rest
from hornbeam.errors import HornbeamError, quoted
from hornbeam.learners.recipe import Recipe
from hornbeam.outcomes.classes import rarest_class
from hornbeam.table.dataset import Dataset
from hornbeam.table.scales import scale_order
from hornbeam.table.schema import Column
from hornbeam.wording import listed, series

DIRECTIONS = {"up": 1, "down": -1}
MOST_NAMED = 3


def parse_ordered(entries: Sequence[str], columns: Sequence[str]) -> dict[str, list[str] | None]:
    """`COLUMN[=A,B,C]` entries. A level that holds a comma goes in double quotes, as in CSV."""
    orders: dict[str, list[str] | None] = {}
    for name, levels in (column_and_rest(entry, columns) for entry in entries):
        cells = (
            next(csv.reader([levels.replace("\n", " ")], skipinitialspace=True)) if levels else []
        )
        order = [cell.strip() for cell in cells] or None
        if orders.setdefault(name, order) != order:
            raise HornbeamError(f"--ordered gives {quoted(name)} two different orders.")
    return orders


def with_monotone(recipe: Recipe, entries: Sequence[str], data: Dataset) -> Recipe:
    """The recipe with `COLUMN=up|down` entries, which bind the rate that is shown."""
    ways: dict[str, int] = {}
    for entry in entries:
        name, word = column_and_rest(entry, data.schema.names)
        if (way := DIRECTIONS.get((word or "").lower())) is None:
            raise HornbeamError(f"--monotone takes COLUMN=up or COLUMN=down, not {quoted(entry)}.")
        if ways.setdefault(name, way) != way:
            raise HornbeamError(f"--monotone gives {quoted(name)} both directions.")
        if (
            column := data.schema.columns[data.schema.position(name)]
        ).is_category and not column.ordered:
            raise HornbeamError(
                f"--monotone needs an order, and {quoted(name)} has none. Give it one with "
                f"--ordered {quoted(name + '=A,B,C')}."
            )
    if len(classes := data.targets[0].classes) > 2:
        raise HornbeamError(
            f"--monotone needs two classes or numbers, and {quoted(data.targets[0].name)} has "
            f"{len(classes):,} classes."
        )
    if classes and "positive" not in recipe.parameters:  # or folds might each choose their own
        rows = np.bincount(data.strata, data.frequency, len(classes))
        recipe = recipe.changed(positive=classes[rarest_class(rows)])
    return recipe.changed(monotonic_cst=ways)


def tell_of_orders(recipe: Recipe, data: Dataset, declared: Sequence[str]) -> None:
    """Say which orders were guessed, or could be kept. `declared` columns came with theirs."""
    asked = recipe.parameters.get("ordered", {})
    columns = [each for each in data.schema.columns if each.name not in declared]
    for column in columns:
        if column.ordered and asked.get(column.name, ()) is None:
            flag = f"--ordered {quoted(column.name + '=A,B,C')}"
            note(f"Ordered {_span(column)}; {flag} gives another order.")
    if found := [each for each in columns if each.ordered and each.name not in asked]:
        note(
            f"Kept the order of {series(list(map(_span, found)), MOST_NAMED)}; "
            f"--categorical {quoted(found[0].name)} ignores {'it' if len(found) == 1 else 'one'}."
        )
    known = recipe.learner.parameters(recipe.outcome)
    scales = [each.name for each in columns if not each.ordered and scale_order(each.levels)]
    if scales and "ordered" in known and "guide" not in known:
        note(
            f"The levels of {listed(scales, MOST_NAMED)} look like a scale; "
            f"--ordered {quoted(scales[0])} keeps their order."
        )


def _span(column: Column) -> str:
    return f"{quoted(column.name)} (from {quoted(column.levels[0])} to {quoted(column.levels[-1])})"
