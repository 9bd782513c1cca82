"""The layout that fills a slide: a line for each leaf, and each split's label between two lines.

Every node is labelled with its whole condition. A split stands at the border between its branches'
leaves, which no other split shares, so the height depends on the leaves alone.
"""

import math
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from hornbeam.rendering.figures.cards import Cards
from hornbeam.rendering.figures.fonts import text_width
from hornbeam.rendering.figures.left_right import bar_scale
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
    words,
)
from hornbeam.rendering.figures.style import MOST_LEVELS
from hornbeam.rendering.palette import INK, LINE, MUTED, PAPER

WIDTH, HEIGHT = 960.0, 540.0  # points: the usual 13.33 by 7.5 inches
LEAST_TEXT, GREATEST_TEXT = 12.01, 18.0  # points, of the smallest text
SLIDE_LEAVES = 16
MARGIN = 0.025  # of the width
LEAST_LINE, TALLEST_LINE = 17.0, 44.0
LEAST_INDENT, WIDEST_INDENT = 9.0, 36.0
BROADEST, GAP, BAR_BREADTH = 6.0, 9.0, 9.0
WIDEST_VERDICT = 110.0


def slide_of(cards: Cards, title: str, facts: str, note: str) -> Sketch:
    """A 16:9 sketch, to be scaled to WIDTH. Its text is as large as lets nothing be cut short."""
    for size in np.linspace(GREATEST_TEXT, LEAST_TEXT, 7):
        page = Sketch(WIDTH * SMALL / size, HEIGHT * SMALL / size)
        margin = MARGIN * page.width
        width = page.width - 2 * margin
        remark = words(facts, SMALL, MUTED, width=width / 2, most_lines=1)
        heading = words(title, BODY + 4, bold=True, width=width - remark.width - GAP, most_lines=1)
        foot = words(note, SMALL, MUTED, width=width, most_lines=2)
        top, bottom = margin / 2 + heading.height + 2, page.height - margin / 2 - foot.height - 2
        body, is_whole = _Body(cards, width, bottom - top).sketch()
        if is_whole:
            break
    page.place(heading, margin, margin / 2)
    page.place(remark, margin + width, margin / 2 + heading.height - 2, across=END, down=END)
    page.place(body, margin, (top + bottom) / 2, down=MIDDLE)
    page.place(foot, margin, page.height - margin / 2, down=END)
    return page


@dataclass(frozen=True)
class _Body:
    cards: Cards
    width: float
    height: float

    def sketch(self) -> tuple[Sketch, bool]:
        """And whether everything had room."""
        cards, shown, tree = self.cards, self.cards.shown, self.cards.style.tree
        table, y, line = self._table()
        for node in shown.children:
            above = shown.children[node][len(shown.children[node]) // 2 - 1]
            while above in shown.children:
                above = shown.children[above][-1]
            y[node] = y[above] + line / 2
        room = self.width - table.width - GAP
        labels = {node: self._label(node, math.inf) for node in shown.nodes}
        depth = max(int(tree.node_depth[node]) for node in shown.nodes) or 1

        # A leaf's label shares the width with those of the splits just above and below it.
        pairs = [
            (s, end) for s in shown.children for end in shown.ends if abs(y[s] - y[end]) < line
        ]
        spare = [
            (room - labels[s].width - labels[end].width - 2 * GAP) / max(tree.node_depth[s], 0.01)
            for s, end in pairs
        ]
        indent = float(np.clip(min(spare, default=0), LEAST_INDENT, WIDEST_INDENT))
        x = {node: indent * tree.node_depth[node] for node in shown.children}
        has_room = min(spare, default=math.inf) >= LEAST_INDENT
        for split, end in () if has_room else pairs:
            shared = room - x[split] - 2 * GAP
            for node, other in ((split, end), (end, split)):
                if labels[node].width > (most := max(shared - labels[other].width, shared / 2)):
                    labels[node] = self._label(node, most)
        x |= {end: room - labels[end].width for end in shown.ends}

        paths = {}
        for node, children in shown.children.items():
            for child in children:
                trunk = x[node] + LEAST_INDENT / 2
                corners = [(trunk, y[node]), (trunk, y[child]), (x[child], y[child])]
                paths[child] = elbows(corners, 4)
        picture = Sketch(self.width, shapes=cards.branches(paths, BROADEST))
        picture.place(table, self.width, 0, across=END)
        for node, label in labels.items():
            picture.place(label, x[node], y[node], down=MIDDLE)
        return picture, has_room and line >= LEAST_LINE

    def _label(self, node: int, width: float) -> Sketch:
        """A node's condition on one line, and a split's rate. Levels fold before text is cut."""
        style, is_split = self.cards.style, node in self.cards.shown.children
        rate = small(style.glance(node) * is_split)
        width -= rate.width + 12
        name, answer = "All rows", ""
        if (condition := self.cards.shown.branch.get(node)) is not None:
            name = style.columns[condition.column]
            for levels in range(MOST_LEVELS, 0, -1):
                answer = style.answer(condition, max_levels=levels)
                if text_width(f"{name} {answer}", SMALL, True) <= width:
                    break
        for_name = max(width - text_width(answer, SMALL, False), width / 3)
        named = words(name, SMALL, bold=True, width=for_name, most_lines=1)
        said = words(answer, SMALL, width=width - named.width + 1, most_lines=1)
        stroke = "none" if not is_split else INK if self.cards.on_trail(node) else LINE
        return framed(
            beside([named, said, rate], 3), (3, 1), PAPER, stroke, radius=style.radius / 2
        )

    def _table(self) -> tuple[Sketch, dict[int, float], float]:
        """The leaves' figures under their headings; where each leaf's line is, and its height."""
        cards, style, axis, ends = (
            self.cards,
            self.cards.style,
            self.cards.axis,
            self.cards.shown.ends,
        )
        scale, length = bar_scale(axis, shortest=90)
        over_readings = axis.headings()[1]

        def heading(text: str) -> Sketch:
            return words(text, SMALL, MUTED, bold=True, width=WIDEST_VERDICT, most_lines=1)

        def cells(texts: list[str], colour: str = INK) -> list[Sketch]:
            return [words(text, SMALL, colour, width=150, most_lines=1) for text in texts]

        verdicts = [cards.verdict(node, WIDEST_VERDICT, START, slim=True) for node in ends]
        columns = [
            (heading("predicts" if style.by_rate is None else over_readings), START, verdicts),
            (scale, MIDDLE, [axis.draw(node, length, BAR_BREADTH) for node in ends]),
        ]
        if style.by_rate is None:
            readings = [cards.reading(node, alone=False) for node in ends]
            columns.append((heading(style.reading_name() or over_readings), END, cells(readings)))
        columns.append((heading("rows"), END, cells([style.size(x, unit=False) for x in ends])))
        if style.node_ids:
            columns.append((heading("node"), END, cells(list(map(style.node_id, ends)), MUTED)))

        widths = [max(part.width for part in (head, *own)) for head, _, own in columns]
        lefts = list(accumulate((width + GAP for width in widths), initial=0.0))
        top = scale.height + 2
        below = scale.height + 2 if axis.threshold is not None else 0
        line = min((self.height - top - below) / len(ends), TALLEST_LINE)
        y, bottom = (
            {node: top + (at + 0.5) * line for at, node in enumerate(ends)},
            top + len(ends) * line,
        )
        table, bars_x = Sketch(), lefts[1] + (widths[1] - length) / 2
        table.place(axis.grid(length, bottom - top), bars_x, top)
        table.line((0, top), (lefts[-1] - GAP, top), LINE)
        for (head, align, own), left, width in zip(columns, lefts, widths, strict=False):
            table.place(head, left + align * width, 0, across=align)
            for node, cell in zip(ends, own, strict=True):
                table.place(cell, left + align * width, y[node], across=align, down=MIDDLE)
        if (threshold := axis.threshold) is not None:
            at_x = bars_x + axis.place(threshold) * length
            table.place(
                axis.mark_threshold(table, (at_x, top), (at_x, bottom)), at_x, bottom, across=MIDDLE
            )
        return table, y, line
