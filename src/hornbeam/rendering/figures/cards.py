"""The parts of a tree's picture: a question in each split, an answer on each branch, verdicts."""

import math
from dataclasses import dataclass
from functools import cached_property

from matplotlib.path import Path

from hornbeam.rendering.figures.folding import TreeTop
from hornbeam.rendering.figures.fonts import MOST_LINES, wrap
from hornbeam.rendering.figures.histograms import histogram
from hornbeam.rendering.figures.rows import RowPath, SplitRows
from hornbeam.rendering.figures.sketch import (
    BODY,
    MIDDLE,
    SMALL,
    START,
    Shape,
    Sketch,
    beside,
    framed,
    small,
    stack,
    words,
)
from hornbeam.rendering.figures.style import MOST_LEVELS, LeafAxis, Style
from hornbeam.rendering.palette import INK, LINE, MUTED, PAPER, WASH, ink_on, line_colour, mix, tint
from hornbeam.wording import counted, percent

THINNEST = 1.2  # branch
LONGEST_CUT = 160.0  # room for any float, which must not break across lines


@dataclass(frozen=True)
class Cards:
    """Makes the parts that both layouts arrange."""

    style: Style
    shown: TreeTop
    samples: dict[int, SplitRows]
    trail: RowPath | None

    @cached_property
    def axis(self) -> LeafAxis:
        return self.style.axis(self.shown.ends)

    def reading(self, node: int, *, alone: bool) -> str:
        return self.axis.reading(node, alone=alone) if self.style.tree.rows[node] else ""

    def on_trail(self, node: int) -> bool:
        return self.trail is not None and node in self.trail.share

    def question(self, node: int, *, flat: bool) -> Sketch:
        """A split's card; if `flat`, with its words on one line."""
        style, tree = self.style, self.style.tree
        column = int(tree.column[node])
        align = START if flat else MIDDLE
        name = words(style.columns[column], BODY + 0.5, bold=True, width=190, align=align)
        rate = words(style.split_remark(node), SMALL, width=190, align=align)
        tested = words(style.wording.significance(node), SMALL)
        figures = [tested, small(self.size(node)), rate, small(style.impurity_of(node))]
        figures.insert(0, self.name(node, 190, align))
        if by_user := style.wording.chosen_by(node):
            figures.append(
                framed(words(by_user, SMALL, PAPER), (4, 0.5), MUTED, radius=style.radius)
            )
        chart = cell = Sketch()
        marked = None
        if self.trail is not None and self.on_trail(node):
            marked = float(self.trail.values[column])
            text = f"this row: {self.trail.texts[column]}"
            cell = words(text, SMALL, bold=True, width=150, align=align, most_lines=3)
        if node in self.samples:
            chart = histogram(style, node, self.samples[node], marked)
        if flat and not chart.height:
            return self._card(node, beside([name, *figures, cell], 7), (7, 2.5))
        if flat:
            content = beside([stack([name, *figures, cell], 1, START), chart], 10)
            return self._card(node, content, (8, 4))
        heading = stack([name, *figures], 1)
        parts = [heading, chart] if chart.height else self.axis.summed_up(node, heading)
        return self._card(node, stack([*parts, cell], 5), (10, 7))

    def _card(self, node: int, content: Sketch, padding: tuple[float, float]) -> Sketch:
        stroke, thickness = (INK, 1.5) if self.on_trail(node) else (LINE, 0.9)
        return framed(
            content, padding, PAPER, stroke, thickness=thickness, radius=self.style.radius
        )

    def name(self, node: int, width: float, align: float) -> Sketch:
        """The name that a node was given, if any."""
        text = f"“{names[node]}”" if node in (names := self.style.tree.names) else ""
        return words(text, BODY - 0.5, bold=True, width=width, align=align)

    def size(self, node: int) -> str:
        return " · ".join(filter(None, [self.style.node_id(node), self.style.size(node)]))

    def answer(self, node: int, width: float, align: float, *, named: bool = False) -> Sketch:
        """The label on the branch that leads to a node; if `named`, under its column's name."""
        style, condition = self.style, self.shown.branch[node]
        fill, colour, second, has_gap, part = PAPER, INK, MUTED, False, ""
        if self.trail is not None and self.on_trail(node):
            fill, colour, second = INK, PAPER, WASH
            has_gap = math.isnan(self.trail.values[condition.column])
            if (share := self.trail.share[node]) < 1 - 1e-9:
                part = f" ({percent(share)} of this row)"
        if condition.levels is None:
            width = max(width, LONGEST_CUT)
        # Long levels fold behind a count, so that the end of the answer is not cut off.
        for levels in range(MOST_LEVELS, 0, -1):
            text = style.answer(condition, every_route=has_gap, max_levels=levels) + part
            if len(wrap(text, BODY - 0.5, False, width, MOST_LINES + 1)) <= MOST_LINES:
                break
        column = style.columns[condition.column] if named else ""
        lines = [
            words(column, SMALL, second, width=width, most_lines=1),
            words(text, BODY - 0.5, colour, width=width, align=align),
        ]
        return framed(stack(lines, 0, align), (4, 1.5), fill, radius=style.radius)

    def verdict(self, node: int, width: float, align: float, *, slim: bool = False) -> Sketch:
        """What a leaf predicts, or how many leaves a folded split stands for."""
        style = self.style
        size, padding, lines = (BODY - 1, (5, 1.2), 1) if slim else (BODY, (7, 2.5), MOST_LINES)
        chosen = self.on_trail(node)
        if style.tree.n_children[node]:
            text = counted(style.tree.leaves_below[node], "leaf", "leaves") + " folded" * (not slim)
            label = words(text, size - 0.5, width=width, align=align)
            fill = tint(style.colour(node)) if style.filled else PAPER
            stroke = INK if chosen else MUTED
            return framed(label, padding, fill, stroke, radius=style.radius, dashed=True)
        fill = style.colour(node) if style.filled else WASH
        if ink_on(deeper := mix(fill, INK, 0.16)) == PAPER != ink_on(fill):
            fill = deeper  # on a middle tone, neither ink reads well
        text = (style.headline(node) or '""') + "\u00a0*" * (node in style.tree.overruled)
        width = width if style.wraps_verdicts else math.inf
        label = words(
            text, size, ink_on(fill), bold=True, width=width, align=align, most_lines=lines
        )
        stroke = INK if chosen else "none"
        return framed(label, padding, fill, stroke, thickness=2, radius=style.radius)

    def breadth(self, node: int, broadest: float) -> float:
        """A branch's share of the root's breadth."""
        return float(broadest * self.style.tree.rows[node] / self.style.tree.rows[0])

    def branches(self, paths: dict[int, Path], broadest: float) -> list[Shape]:
        """The branches that lead to nodes, with a highlighted row's on top."""
        shapes = []
        for node in sorted(paths, key=self.on_trail):
            colour = line_colour(self.style.colour(node)) if self.style.filled else LINE
            thickness = max(self.breadth(node, broadest), THINNEST)
            shapes.append(Shape(paths[node], stroke=colour, thickness=thickness))
            if self.on_trail(node):
                shapes.append(Shape(paths[node], stroke=INK, thickness=2))
        return shapes
