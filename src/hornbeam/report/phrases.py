"""Conditions in the page's words. A long list of categories folds, and can be opened."""

from collections.abc import Iterable
from dataclasses import dataclass

from hornbeam.errors import quoted
from hornbeam.evaluation.segments import shared_gaps
from hornbeam.rendering.figures.style import MOST_LEVELS
from hornbeam.tree.conditions import Condition, describe, is_range
from hornbeam.tree.data import TreeData
from hornbeam.wording import series, with_signs

MOST_OPENED = 1_000  # levels


@dataclass(frozen=True)
class Phrase:
    """`colour` | ` is "red", "blue"` | `or 12 others` | those others | `, or missing`."""

    name: str
    values: str
    fold: str
    folded: str
    gaps: str


def in_words(
    tree: TreeData, condition: Condition, *, every_route: bool = False, most: int = MOST_LEVELS
) -> str:
    """`describe`, with ≤ and ≥. A column's name or a level may hold anything, and is left alone."""
    name = tree.schema.columns[condition.column].name
    words = describe(tree, condition, every_route=every_route, max_levels=most, briefly=True)
    if condition.levels is not None:
        return words
    return name + with_signs(words.removeprefix(name))


def phrases(
    tree: TreeData, conditions: Iterable[Condition], every_route: bool = True
) -> list[Phrase]:
    return [phrase(tree, condition, every_route) for condition in conditions]


def phrase(tree: TreeData, condition: Condition, every_route: bool) -> Phrase:
    column, whole = (
        tree.schema.columns[condition.column],
        in_words(tree, condition, every_route=every_route),
    )
    values = whole.removesuffix(", or missing")
    gaps, fold, folded = whole.removeprefix(values), "", ""
    gaps += shared_gaps(condition) * (not every_route)
    rest = sorted(condition.levels or ())[MOST_LEVELS:]
    if len(rest) > 1 and not is_range(tree, condition):
        fold = f"or {len(rest):,} others"
        folded = series([quoted(column.levels[code]) for code in rest], MOST_OPENED, "or")
        values = values.removesuffix(fold)
    return Phrase(column.name, values.removeprefix(column.name), fold, folded, gaps)
