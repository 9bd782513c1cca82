"""The layout that fills a slide: a line for each leaf, and each split's label between two lines.

Every node is labelled with its whole condition. A split stands at the border between its branches'
leaves, which no other split shares, so the height depends on the leaves alone.
"""

import math

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.rendering.figures.cards import Cards
from hornbeam.rendering.figures.folding import TreeTop
from hornbeam.rendering.figures.fonts import text_width
from hornbeam.rendering.figures.sketch import (
    BODY,
    END,
    MIDDLE,
    SMALL,
    START,
    Sketch,
    beside,
    elbows,
    framed,
    small,
    stack,
    words,
)
from hornbeam.rendering.figures.slide_table import GAP, SlideTable
from hornbeam.rendering.figures.style import MOST_LEVELS
from hornbeam.rendering.palette import INK, MUTED, WASH

WIDTH, HEIGHT = 960.0, 540.0  # points: the usual 13.33 by 7.5 inches
LEAST_TEXT, GREATEST_TEXT = 12.01, 18.0  # points, of the smallest text
SLIDE_LEAVES = 16
MARGIN = 0.025  # of the width
# From the middle of a leaf's line to its border: at least; clear of a split's label; at most.
LEAST_HALF, CLEAR_HALF, GREATEST_HALF = 7.6, 11.5, 22.0
LEAST_INDENT, WIDEST_INDENT = 13.0, 40.0
BROADEST, INSET = 6.0, 5.0
WIDEST_LIST = 330.0  # of levels, with their column's name


def slide_of(cards: Cards, title: str, facts: str, remarks: str) -> Sketch:
    """A 16:9 sketch, to be scaled to WIDTH. Its text is as large as lets nothing be cut short."""
    for size in np.linspace(GREATEST_TEXT, LEAST_TEXT, 7):
        page = Sketch(WIDTH * SMALL / size, HEIGHT * SMALL / size)
        margin = MARGIN * page.width
        width = page.width - 2 * margin
        remark = small(facts)
        heading = words(title, BODY + 4, bold=True, width=width - remark.width - GAP, most_lines=1)
        note = f"{remarks} {cards.style.bar_note()}".strip()
        note = remarks if remarks and text_width(note, SMALL, False) > width else note
        foot = words(note, SMALL, MUTED, width=width, most_lines=2)
        if len(cards.style.tree.outcome.foci) > 1:  # the bars have colours that no leaf may name
            key = cards.style.key(width)
            foot = stack([key, foot], 1, START) if key.height < 2 * BODY else foot
        top, bottom = margin / 2 + heading.height + 2, page.height - margin / 2 - foot.height - 2
        body, is_whole = _body(cards, width, bottom - top)
        if is_whole and heading.labels[:1] == words(title, BODY + 4, bold=True).labels[:1]:
            break
    page.place(heading, margin, margin / 2)
    page.place(remark, margin + width, margin / 2 + heading.height - 2, across=END, down=END)
    page.place(body, margin, (top + bottom) / 2, down=MIDDLE)
    page.place(foot, margin, page.height - margin / 2, down=END)
    return page


def _body(cards: Cards, width: float, height: float) -> tuple[Sketch, bool]:
    """The tree beside its table, and whether everything had room."""
    shown, depth, table = cards.shown, cards.style.tree.node_depth, SlideTable(cards)
    room, borders = width - table.width - GAP, _borders(cards.shown)
    whole = {node: _label(cards, node, math.inf).width for node in shown.nodes}
    # A split's label looks best when it ends before those of the leaves above and below it start.
    spare = [
        (room - whole[split] - GAP - max(whole[end] for end in shown.ends[at - 1 : at + 1]))
        / max(depth[split], 0.1)
        for split, at in borders.items()
    ]
    indent = float(np.clip(min(spare, default=0), LEAST_INDENT, WIDEST_INDENT))
    x = {node: indent * depth[node] for node in shown.nodes}
    widths = {node: room - x[node] for node in shown.nodes if x[node] + whole[node] > room}
    labels = {node: _label(cards, node, widths.get(node, math.inf)) for node in shown.nodes}
    x |= {end: room - labels[end].width for end in shown.ends}

    halves = np.full(2 * len(shown.ends), LEAST_HALF)
    for split, at in borders.items():
        for half, end in ((2 * at - 1, shown.ends[at - 1]), (2 * at, shown.ends[at])):
            if x[split] + labels[split].width > x[end]:
                halves[half] = CLEAR_HALF
    is_whole = not widths and halves.sum() + len(halves) <= height - table.margins
    places = table.top + np.append(0, _stretched(halves, height - table.margins).cumsum())
    y = {end: places[2 * at + 1] for at, end in enumerate(shown.ends)}
    y |= {split: places[2 * at] for split, at in borders.items()}

    paths = {}
    for node, children in shown.children.items():
        for child in children:
            trunk = x[node] + INSET
            paths[child] = elbows([(trunk, y[node]), (trunk, y[child]), (x[child], y[child])], 4)
    picture = Sketch(width, shapes=cards.branches(paths, BROADEST))
    picture.place(table.sketch(y, places[-1]), width, 0, across=END)
    for node, label in labels.items():
        picture.place(label, x[node], y[node], down=MIDDLE)
    return picture, bool(is_whole)


def _borders(shown: TreeTop) -> dict[int, int]:
    """For each split, how many lines are above it: up to the end of half of its branches."""
    borders = {}
    for split, children in shown.children.items():
        below = children[len(children) // 2]
        while below in shown.children:
            below = shown.children[below][0]
        borders[split] = shown.ends.index(below)
    return borders


def _stretched(least: Floats, total: float) -> Floats:
    """Lengths that add up to `total`, as even as their least allow; or all shrunk alike."""
    if least.sum() >= total:
        return np.asarray(least * total / least.sum())
    levels = np.array([LEAST_HALF, CLEAR_HALF, GREATEST_HALF])
    totals = [np.maximum(least, level).sum() for level in levels]
    return np.asarray(np.maximum(least, np.interp(total, totals, levels)))


def _label(cards: Cards, node: int, width: float) -> Sketch:
    """A node's condition on one line, and a split's rate. Levels fold before text is cut."""
    style, is_split = cards.style, node in cards.shown.children
    tested = style.wording.chosen_by(node) or style.wording.significance(node)
    remarks = (style.glance(node), tested) if is_split else ()
    rate = small(" ".join(f"· {remark}" for remark in remarks if remark))
    width -= rate.width + 12
    name, answer = "All rows", ""
    if (condition := cards.shown.branch.get(node)) is not None:
        name = style.columns[condition.column]
        for levels in range(MOST_LEVELS, 0, -1):
            answer = style.answer(condition, max_levels=levels)
            needed = text_width(name, SMALL, True) + text_width(answer, SMALL, False)
            if needed <= min(width, WIDEST_LIST):
                break
    for_name = max(width - text_width(answer, SMALL, False), width / 3)
    named = words(name, SMALL, bold=True, width=for_name, most_lines=1)
    said = words(answer, SMALL, width=width - named.width + 1, most_lines=1)
    fill = WASH if is_split else "none"
    stroke = INK if is_split and cards.on_trail(node) else "none"
    return framed(beside([named, said, rate], 3), (3, 0.3), fill, stroke, radius=style.radius / 2)
