"""The boxes and arrows of a tree, for the diagram languages. Words and colours match pictures."""

from collections.abc import Iterator
from dataclasses import dataclass

from hornbeam.errors import check_count
from hornbeam.presentation.terminal import harmless, wrapped
from hornbeam.rendering.figures.style import Style
from hornbeam.tree.conditions import Condition, answer, walk
from hornbeam.wording import with_signs

ANSWER_WIDTH = 32  # characters
BLENDING_NOTE = "A row with a missing value or an unknown category is shared among all branches."


@dataclass(frozen=True)
class Box:
    """A node, and the arrow into it. A box with no colour is a question."""

    node: int
    lines: list[str]
    colour: str | None
    parent: int  # -1 at the root, which has no answer either
    answer: list[str]


def boxes(style: Style, max_depth: int | None, signs: bool = True) -> Iterator[Box]:
    """Every node down to `max_depth`, parents first. `signs` writes ≤ for <=."""
    check_count("max_depth", max_depth, least=0)
    tree = style.tree

    for visit in walk(tree, max_depth):
        node = visit.node
        size = ", ".join(filter(None, [style.node_id(node), style.size(node)]))
        if not tree.n_children[node]:
            remark = style.leaf_remark(node) if tree.weight[node] else ""
            label = style.diagram_label(node) + " (set by hand)" * (node in tree.overruled)
            lines, colour = [label, size + remark], style.colour(node)
        elif visit.depth == max_depth:
            lines, colour = [f"{tree.leaves_below[node]:,} more leaves", size], style.colour(node)
        else:
            tested = filter(None, [style.wording.significance(node), style.wording.chosen_by(node)])
            lines, colour = [style.columns[tree.column[node]], *tested, size], None
        if node in tree.names:
            lines[:0] = wrapped(harmless(f"“{tree.names[node]}”"), ANSWER_WIDTH)
        if style.impurity:
            lines.append(style.impurity_of(node))
        words = [] if visit.branch is None else _answer(style, visit.branch, signs)
        yield Box(node, list(map(harmless, lines)), colour, int(tree.parent[node]), words)


def _answer(style: Style, condition: Condition, signs: bool) -> list[str]:
    text = harmless(answer(style.tree, condition, every_route=True))
    if condition.levels is not None:
        return wrapped(text, ANSWER_WIDTH)
    return [with_signs(text) if signs else text]
