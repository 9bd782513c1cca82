"""The layout for larger trees: the root on the left, and the leaves as the rows of a table.

Each split has a row of its own too, between the rows of its children. Nothing else is in that row,
so its card may reach over the subtrees, and a step down the tree costs only an answer's width.
"""

from collections.abc import Callable
from itertools import accumulate

from hornbeam.rendering.figures.cards import Cards
from hornbeam.rendering.figures.folding import TreeTop
from hornbeam.rendering.figures.sketch import (
    BODY,
    END,
    MIDDLE,
    SMALL,
    START,
    Sketch,
    elbows,
    small,
    stack,
    words,
)
from hornbeam.rendering.figures.style import LeafAxis
from hornbeam.rendering.palette import LINE, MUTED

BROADEST = 14.0  # the breadth of a branch with all the rows
INSET = 10.0  # from a card's left side to its branches
STEM = 12.0  # of branch before and after an answer
ROW_GAP, COLUMN_GAP = 2.5, 12.0
BAR_BREADTH = 11.0
NEAR = 4  # rows


def left_right(cards: Cards) -> Sketch:
    shown, tree = cards.shown, cards.style.tree
    questions = {node: cards.question(node, flat=True) for node in shown.children}
    rows = {node: at for at, node in enumerate(_rows(shown))}
    answers = {}
    for node in shown.branch:
        # An answer names its column if its question is far off, or if it stands before another.
        named = node in questions or abs(rows[node] - rows[int(tree.parent[node])]) > NEAR
        answers[node] = cards.answer(node, 130 if node in questions else 240, START, named=named)
    scale, length = bar_scale(cards.axis)
    headings, aligns, cells = _table(cards, scale, length)

    answer_x, x = {}, {0: 0.0}
    for node in shown.nodes[1:]:
        parent = int(tree.parent[node])
        answer_x[node] = x[parent] + INSET + cards.breadth(parent, BROADEST) + STEM
        x[node] = answer_x[node] + answers[node].width + STEM
    table_x = max(
        x[node] + (questions[node].width + STEM if node in questions else 0) for node in shown.nodes
    )
    widths = [
        max(heading.width, *(row[at].width for row in cells.values()))
        for at, heading in enumerate(headings)
    ]
    lefts = list(accumulate((width + COLUMN_GAP for width in widths), initial=table_x))

    top = max(heading.height for heading in headings)
    y, bottom = {}, top + 6
    for node in rows:
        labels = [each[node] for each in (questions, answers) if node in each]
        height = max(part.height for part in [*cells.get(node, ()), *labels])
        y[node] = bottom + height / 2
        bottom += height + ROW_GAP

    paths = {}
    for node, children in shown.children.items():
        above = [child for child in children if y[child] < y[node]]
        # The branch that goes furthest starts leftmost, so that none crosses another.
        for side in (above, children[len(above) :][::-1]):
            edge = x[node] + INSET
            for child in side:
                breadth = cards.breadth(child, BROADEST)
                trunk, end = edge + breadth / 2, x[child] if child in questions else table_x
                paths[child] = elbows(
                    [(trunk, y[node]), (trunk, y[child]), (end + 1, y[child])], 10
                )
                edge += breadth
    picture = Sketch(shapes=cards.branches(paths, BROADEST))
    for node, question in questions.items():
        picture.place(question, x[node], y[node], down=MIDDLE)
    for node, answer in answers.items():
        picture.place(answer, answer_x[node], y[node], down=MIDDLE)

    bars_x = lefts[1] + (widths[1] - length) / 2
    picture.place(cards.axis.grid(length, bottom - top - 2), bars_x, top + 2)
    picture.line((table_x, top + 2), (lefts[-1] - COLUMN_GAP, top + 2), LINE)
    for at, align in enumerate(aligns):
        anchor = lefts[at] + align * widths[at]
        picture.place(headings[at], anchor, top, across=align, down=END)
        for node, row in cells.items():
            picture.place(row[at], anchor, y[node], across=align, down=MIDDLE)
    if (threshold := cards.axis.threshold) is not None:
        at_x = bars_x + cards.axis.place(threshold) * length
        label = cards.axis.mark_threshold(picture, (at_x, top + 2), (at_x, bottom))
        picture.place(label, at_x, bottom + 2, across=MIDDLE)
    return picture


def _rows(shown: TreeTop) -> list[int]:
    """The nodes from top to bottom: each split after the first half of its children."""
    rows, waiting = [], [(0, False)]
    while waiting:
        node, is_due = waiting.pop()
        if is_due or node not in shown.children:
            rows.append(node)
            continue
        order = [(child, False) for child in shown.children[node]]
        order.insert(len(order) // 2, (node, True))
        waiting += reversed(order)
    return rows


def bar_scale(axis: LeafAxis, shortest: float = 120.0) -> tuple[Sketch, float]:
    """The ticks' labels, and the length of the bars under them, which keeps the labels apart."""
    ticks, length, widest = axis.ticks, shortest, axis.widest_label
    if len(ticks) > 1:
        length = max(shortest, (widest + 6) / (ticks[1][0] - ticks[0][0]))
    scale = Sketch(length + widest)
    for place, text in ticks:
        scale.place(small(text), widest / 2 + place * length, 0, across=MIDDLE)
    return scale, length


def _table(
    cards: Cards, scale: Sketch, length: float
) -> tuple[list[Sketch], list[float], dict[int, list[Sketch]]]:
    """The columns' headings and alignments, and each leaf's cells. The second holds the bars."""
    style, axis = cards.style, cards.axis
    over_bars, over_readings = axis.headings()

    def heading(text: str, width: float = 150) -> Sketch:
        return words(text, SMALL, MUTED, bold=True, width=width, align=MIDDLE)

    def reading(node: int) -> Sketch:
        return words(cards.reading(node, alone=False), BODY - 1, width=170, align=END)

    def further(read: Callable[[int], str]) -> Callable[[int], Sketch]:
        return lambda node: words(read(node), BODY - 1)

    columns: list[tuple[Sketch, float, Callable[[int], Sketch]]] = [
        (heading("predicts"), START, lambda node: cards.verdict(node, 170, START)),
        (
            stack([heading(over_bars, length), scale], 1),
            MIDDLE,
            lambda node: axis.in_row(node, length, BAR_BREADTH),
        ),
        (heading(over_readings), END, reading),
        *((heading(title), END, further(read)) for title, read in axis.further_readings().items()),
        (heading("rows"), END, lambda node: words(style.size(node, unit=False), BODY - 1)),
    ]
    if style.by_rate is not None:  # the label is the reading
        columns[0] = heading(over_readings), *columns[0][1:]
        del columns[2]
    if style.chance(0):
        columns.insert(
            -1, (heading("chance"), END, lambda node: words(style.chance(node), BODY - 1))
        )
    if style.impurity:
        columns.append(
            (heading(style.criterion), END, lambda node: small(style.impurity_of(node, unit=False)))
        )
    if not style.tree.names.keys().isdisjoint(cards.shown.ends):
        columns.append((heading("name"), START, lambda node: cards.name(node, 170, START)))
    if style.node_ids:
        columns.append((heading("node"), END, lambda node: small(style.node_id(node))))
    cells = {node: [make(node) for *_, make in columns] for node in cards.shown.ends}
    return [column[0] for column in columns], [column[1] for column in columns], cells
