"""What if: the smallest changes to a row that `predict` confirms give it another outcome."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np

from hornbeam.arrays import Array, Flags, Floats
from hornbeam.errors import HornbeamError, check_count, quoted, several
from hornbeam.explanation.moves import Proposal, changed, combined, distance, into_leaves
from hornbeam.presentation.base import Goal
from hornbeam.presentation.registry import wording_of
from hornbeam.table.cells import decode_cell, plain
from hornbeam.tree.conditions import describe
from hornbeam.tree.data import TreeData, single_target
from hornbeam.tree.router import BLENDED_BATCH
from hornbeam.tree.rows import Rows, cell_words, encode_row
from hornbeam.wording import Listing, counted, int_if_whole, series


@dataclass(frozen=True)
class Change:
    """One cell's change. `new` is a short value that just meets `condition`."""

    column: str
    old: Any
    new: Any
    condition: str


@dataclass(frozen=True)
class Alternative:
    """Changes that together give another prediction.

    `distance` adds up how far each cell has to move, as a share of its column's range in
    training. Another category, or a gap filled or made, counts as 1.
    """

    changes: tuple[Change, ...]
    prediction: Any
    distance: float
    leaf: int
    rows: float  # the training rows in that leaf
    text: str = field(repr=False)

    @property
    def values(self) -> dict[str, Any]:
        """The new cells by column name, so that `{**row, **values}` is the changed row."""
        return {change.column: change.new for change in self.changes}

    def __str__(self) -> str:
        return self.text


def what_if(
    model: Any, row: Any, to: Any = None, fixed: Any = (), *, most: int | None = 3
) -> list[Alternative]:
    """The smallest changes to a row that give another prediction: fewest columns, then nearest.

    `to` is a class; for regression, a `(low, high)` range or a number to reach or pass. By
    default any other outcome will do. Columns in `fixed` stay as they are. There are up to `most`
    alternatives. If nothing works the list is empty, and prints as a sentence that says why.

    >>> print(what_if(model, applicant, to="good", fixed=["age"]))
    """
    tree = single_target(model, "what_if")
    check_count("most", most, least=1)
    rows = encode_row(tree, row)
    cells = rows.values[0].astype(np.float64)
    now = plain(tree.predict_encoded(rows.values)[0])
    is_wanted, goal = _goal(tree, to, now)
    held = _positions(tree, fixed)
    if is_wanted(tree.predict_encoded(rows.values))[0]:
        return Listing(remark=f"The row already gets {wording_of(tree).prediction(now)}.")

    proposals = into_leaves(tree, cells, is_wanted(tree.prediction), held)
    searched = None
    if tree.blends and np.isnan(cells[tree.used_columns]).any():
        more, searched = combined(tree, cells, held)
        proposals += more
    proposals.sort(key=lambda moves: (len(moves), round(distance(moves), 12)))

    found: Listing[Alternative] = Listing()
    kept: list[tuple[set[int], Any]] = []
    for moves, prediction in _confirmed(tree, cells, proposals, is_wanted):
        columns = {move.condition.column for move in moves}
        kind = wording_of(tree).kind_of(prediction)
        if not any(fewer <= columns and kind == same for fewer, same in kept):
            kept.append((columns, kind))
            found.append(_alternative(tree, rows, moves, prediction))
            if len(found) == most:
                break
    return found or Listing(remark=_none_found(tree, now, goal, held, searched))


def _positions(tree: TreeData, fixed: Any) -> set[int]:
    listed = several(fixed)
    if not all(isinstance(column, str | Integral) for column in listed):
        raise HornbeamError(f"`fixed` takes the names or positions of columns, not {fixed!r}.")
    return {tree.schema.position(column) for column in listed}


def _goal(tree: TreeData, to: Any, now: Any) -> Goal:
    if to is None:
        return lambda predictions: predictions != now, "another prediction"
    return wording_of(tree).goal(to, now)


def _none_found(tree: TreeData, now: Any, goal: str, held: set[int], searched: int | None) -> str:
    names = [quoted(tree.schema.columns[at].name) for at in sorted(held & {*tree.used_columns})]
    unless = f" with {series(names)} fixed" if names else ""
    stays = f"the prediction stays {wording_of(tree).prediction(now)}"
    if searched is None:
        return f"No change gives {goal}{unless}; {stays}."
    return (
        f"No change that gives {goal}{unless} was found; {stays}. The row is blended, and not "
        f"every way to change more than {counted(searched, 'column')} was tried."
    )


def _confirmed(
    tree: TreeData, cells: Floats, proposals: list[Proposal], is_wanted: Callable[[Array], Flags]
) -> Iterator[tuple[Proposal, Any]]:
    for start in range(0, len(proposals), BLENDED_BATCH):
        batch = proposals[start : start + BLENDED_BATCH]
        predictions = tree.predict_encoded(changed(cells, batch))
        for at in np.flatnonzero(is_wanted(predictions)):
            yield batch[at], plain(predictions[at])


def _alternative(tree: TreeData, rows: Rows, moves: Proposal, prediction: Any) -> Alternative:
    changes, phrases = [], []
    for move in moves:
        column = rows.columns[move.condition.column]
        old = float(rows.cells[0, move.condition.column])
        cells = decode_cell(column, old), decode_cell(column, move.cell)
        changes.append(Change(column.name, *cells, describe(tree, move.condition)))
        new_words, old_words = cell_words(column, move.cell), cell_words(column, old)
        phrases.append(f"{column.name} were {new_words} instead of {old_words}")
    values = changed(rows.values[0].astype(np.float64), [moves])
    ends, leaf = tree.router.reach(values), int(tree.router.leaves(values)[0])
    basis = f"leaf {leaf}: {wording_of(tree).evidence(leaf)}"
    if len(ends.node) > 1:
        basis = f"a blend of {len(ends.node):,} leaves"
    result = f"the tree would predict {wording_of(tree).prediction(prediction, leaf)} ({basis})"
    text = f"If {series(phrases, len(phrases))}, {result}."
    return Alternative(
        tuple(changes), prediction, distance(moves), leaf, int_if_whole(tree.rows[leaf]), text
    )
