"""A tree as text: one line for each node, with its condition on the left and its figures beside."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from msgspec.structs import replace as replace_field

from hornbeam.codes import BLEND
from hornbeam.errors import check_count, one_each
from hornbeam.presentation.base import PrintedColumn, Wording
from hornbeam.presentation.registry import wording_of
from hornbeam.presentation.terminal import DIM, Screen, aligned, display_width, wrapped
from hornbeam.tree.conditions import Visit, describe, is_range, walk
from hornbeam.tree.data import TreeData, as_tree

MOST_LINES = 130  # a tree of more nodes than this is folded,
FOLDED_LINES = 64  # to about a screenful
MOST_LEVELS = 12  # a longer list is folded,
FOLDED_LEVELS = 4  # to a few examples and a count
EASY_CONDITION = 30  # cells of width
NARROWEST_CONDITION = 16

Depth = int | Literal["auto"] | None


@dataclass(frozen=True)
class Hints:
    """How the reader can see what was folded away."""

    deeper: str = "max_depth={depth}"
    levels: str = "rules(model)"


def export_text(
    decision_tree: Any,
    *,
    feature_names: Iterable[object] | None = None,
    class_names: Iterable[object] | None = None,
    max_depth: Depth = "auto",
    spacing: int = 3,
    decimals: int | None = None,
    show_weights: bool = False,
) -> str:
    """The tree as plain text, in ASCII if standard output can show nothing else.

    >>> print(export_text(model, max_depth=2))

    Args:
        decision_tree: A fitted estimator or a `Tree`.
        feature_names: Names to show in place of the columns' own.
        class_names: Names to show in place of the classes, in their sorted order.
        max_depth: Fold the tree below this many questions. "auto" folds only a large tree, and
            None folds nothing.
        spacing: The width of each step of indentation.
        decimals: Decimal places of rates and means. Thresholds are always printed in full.
        show_weights: Add each class's weight in each node.
    """
    tree = as_tree(decision_tree)
    check_count("spacing", spacing, 1, optional=False)
    check_count("decimals", decimals, 0)
    if max_depth not in ("auto", None):
        check_count("max_depth", max_depth, 0)
    if feature_names is not None:
        names = one_each("feature_names", feature_names, len(tree.schema.columns), "column")
        columns = zip(tree.schema.columns, names, strict=True)
        renamed = tuple(replace_field(column, name=str(name)) for column, name in columns)
        tree = replace(tree, schema=replace_field(tree.schema, columns=renamed))
    if class_names is not None and len(tree.targets) == 1:
        tree = replace(tree, targets=(tree.targets[0].shown_as(class_names),))
    wording = wording_of(tree, Screen.for_strings(), decimals=decimals, show_weights=show_weights)
    return tree_text(wording, max_depth, spacing=spacing) + "\n"


def tree_text(
    wording: Wording, max_depth: Depth, *, spacing: int = 3, hints: Hints | None = None
) -> str:
    """The lines of a tree and its footnotes, fitted to the wording's screen."""
    tree, screen = wording.tree, wording.screen
    depth = readable_depth(tree) if max_depth == "auto" else max_depth
    if screen.is_terminal:  # a narrow one gives up the bars, and then the deepest questions
        deepest = tree.depth if depth is None else min(depth, tree.depth)
        if _steps_that_fit(wording, depth, EASY_CONDITION, spacing) < deepest:
            wording = replace(wording, has_bars=False)
        fitting = _steps_that_fit(wording, depth, NARROWEST_CONDITION, spacing)
        if max_depth == "auto" and fitting < deepest:
            depth = max(1, fitting - 1)  # one less, to make room for the counts of folded leaves
    visits, (header, *cells), sides, room = _beside_conditions(wording, depth)
    narrowest = NARROWEST_CONDITION if screen.is_terminal else EASY_CONDITION

    rows = [["", *(screen.paint(title, DIM) for title in header)]]
    stems = _stems(tree, visits, spacing)
    for visit, (stem, below), beside in zip(visits, stems, cells, strict=True):
        number = f"{visit.node} "
        width = max(room - len(stem + number), narrowest)
        first, *rest = _condition_lines(wording, visit, width)
        rows.append([screen.paint(screen.spell(stem) + number, DIM) + first, *beside])
        opens = "│" if tree.n_children[visit.node] and visit.depth != depth else ""
        margin = screen.paint(screen.spell(below + opens.ljust(len(number))), DIM)
        rows += [[margin + line] for line in rest]
    lines = aligned(rows, "<" + sides)
    notes = [*wording.footnotes(), *filter(None, [wording.guesses])]
    notes += _footnotes(tree, visits, depth, hints or Hints())
    return "\n".join([*lines, "", *notes] if notes else lines)


def readable_depth(tree: TreeData) -> int | None:
    """The depth at which a large tree folds; None for a tree small enough to show whole."""
    if tree.n_nodes <= MOST_LINES:
        return None
    return max(1, sum(nodes.stop <= FOLDED_LINES for nodes in tree.generations) - 1)


def _beside_conditions(
    wording: Wording, depth: int | None
) -> tuple[list[Visit], list[list[str]], str, int]:
    """The nodes to show; a table of their figures, and its alignment; and the width left over."""
    tree, screen, n_targets = wording.tree, wording.screen, len(wording.tree.targets)
    own = wording.columns() if n_targets == 1 else map(wording.target_column, range(n_targets))
    columns, visits = [*wording.size_columns(), *own], list(walk(tree, depth))
    if tree.significance.size and tree.n_leaves > 1:
        cell = wording.significance
        columns.insert(0, PrintedColumn("p", lambda node: cell(node).removeprefix("p = ")))
    if tree.overruled:
        columns.append(PrintedColumn("", lambda node: "*" * (node in tree.overruled), "<"))
    table = [[screen.show(column.title) for column in columns]]
    for visit in visits:
        node, is_leaf = visit.node, not tree.n_children[visit.node]
        table.append([c.cell(node) if is_leaf or not c.leaves_only else "" for c in columns])
        if visit.depth == depth and not is_leaf:
            count = screen.spell(f"… {tree.leaves_below[node]:,} leaves")
            table[-1][-1] = screen.paint(count + wording.when_folded(node), DIM)
    sides = "".join(column.side for column in columns)
    return visits, table, sides, screen.width - max(map(display_width, aligned(table, sides))) - 2


def _steps_that_fit(wording: Wording, depth: int | None, width: int, spacing: int) -> int:
    """How many steps of indentation leave `width` for a condition."""
    visits, *_, room = _beside_conditions(wording, depth)
    return (room - len(f"{max(visit.node for visit in visits)} ") - width) // spacing


def _stems(tree: TreeData, visits: list[Visit], spacing: int) -> Iterator[tuple[str, str]]:
    """The lines drawn before each node, and those that continue below it."""
    yield "", ""
    margins = [""]
    for visit in visits[1:]:
        is_last = visit.node == tree.children(tree.parent[visit.node])[-1]
        margin = margins[visit.depth - 1]
        below = margin + ("" if is_last else "│").ljust(spacing)
        margins[visit.depth :] = [below]
        yield margin + (("└" if is_last else "├") + "─" * (spacing - 2)).ljust(spacing), below


def _condition_lines(wording: Wording, visit: Visit, width: int) -> list[str]:
    """A name follows the condition, or goes under it."""
    tree, words = wording.tree, "all rows"
    if visit.branch is not None:
        most = FOLDED_LEVELS if _is_long(tree, visit) else None
        words = describe(tree, visit.branch, max_levels=most, briefly=True)
        if by_user := wording.chosen_by(tree.parent[visit.node]):
            words += f" ({by_user})"
    lines = wrapped(wording.screen.show(words), width)
    if visit.node not in tree.names:
        return lines
    name = wording.screen.show(f"[{tree.names[visit.node]}]")
    if display_width(last := f"{lines[-1]} {name}") <= width:
        return [*lines[:-1], last]
    return lines + wrapped(name, width)


def _is_long(tree: TreeData, visit: Visit) -> bool:
    if visit.branch is None or is_range(tree, visit.branch):
        return False
    return len(visit.branch.levels or ()) > MOST_LEVELS


def _footnotes(
    tree: TreeData, visits: list[Visit], depth: int | None, hints: Hints
) -> Iterator[str]:
    if tree.significance.size and tree.n_leaves > 1:
        yield "p is that of the split below the node, adjusted for the number of columns tested."
    if any(visit.node in tree.overruled for visit in visits):
        yield "A decision marked * was set by hand."
    if depth is not None and depth < tree.depth:
        way = hints.deeper.format(depth=tree.depth)
        yield f"Folded below depth {depth}; {way} shows all {tree.n_leaves:,} leaves."
    if any(_is_long(tree, visit) for visit in visits):
        yield f"Long lists of categories are cut short; {hints.levels} gives them whole."
    opened = [visit.node for visit in visits if visit.depth != depth]
    if np.any(tree.saw_missing[opened] & (tree.missing_branch[opened] == BLEND)):
        yield "A row with a gap is shared among the branches, so counts can be fractions."
