"""The table of leaves at the right of a slide, with one line of text in each cell."""

from collections.abc import Iterable
from itertools import accumulate

from hornbeam.rendering.figures.cards import Cards
from hornbeam.rendering.figures.left_right import bar_scale
from hornbeam.rendering.figures.sketch import END, MIDDLE, SMALL, START, Sketch, words
from hornbeam.rendering.palette import INK, LINE, MUTED

GAP, SHORTEST_BAR, BAR_BREADTH = 9.0, 75.0, 9.0
WIDEST_NAME, WIDEST_FIGURE = 110.0, 170.0


class SlideTable:
    """It is measured first, and drawn once the leaves' lines have their places."""

    def __init__(self, cards: Cards) -> None:
        style, axis, ends = cards.style, cards.axis, cards.shown.ends
        scale, self.length = bar_scale(axis, SHORTEST_BAR)
        over_readings = axis.headings()[1]
        verdicts = [cards.verdict(node, WIDEST_NAME, START, slim=True) for node in ends]
        self.cards = cards
        self.columns = [
            (_heading("predicts" if style.by_rate is None else over_readings), START, verdicts),
            (scale, MIDDLE, [axis.draw(node, self.length, BAR_BREADTH) for node in ends]),
        ]
        if style.by_rate is None:
            readings = (cards.reading(node, alone=False) for node in ends)
            self._add(style.reading_name() or over_readings, readings)
        for title, read in axis.further_readings().items():
            self._add(title, map(read, ends))
        if style.chance(0):
            self._add("chance", map(style.chance, ends))
        self._add("rows", (style.size(node, unit=False) for node in ends))
        if not (names := style.tree.names | style.tree.segment_names).keys().isdisjoint(ends):
            self._add("name", (names.get(node, "") for node in ends), align=START)
        if style.node_ids:
            self._add("node", map(style.node_id, ends), MUTED)
        self.widths = [max(x.width for x in (head, *cells)) for head, _, cells in self.columns]
        self.width = sum(self.widths) + GAP * (len(self.widths) - 1)
        self.top = self.columns[0][0].height + 2
        self.margins = self.top * (1 + (axis.threshold is not None))  # above and below the lines

    def _add(self, title: str, texts: Iterable[str], colour: str = INK, align: float = END) -> None:
        cells = [words(text, SMALL, colour, width=WIDEST_FIGURE, most_lines=1) for text in texts]
        self.columns.append((_heading(title), align, cells))

    def sketch(self, y: dict[int, float], bottom: float) -> Sketch:
        table, axis, top = Sketch(), self.cards.axis, self.top
        lefts = list(accumulate((width + GAP for width in self.widths), initial=0.0))
        bars_x = lefts[1] + (self.widths[1] - self.length) / 2
        table.place(axis.grid(self.length, bottom - top), bars_x, top)
        table.line((0, top), (self.width, top), LINE)
        for (head, align, cells), left, width in zip(
            self.columns, lefts, self.widths, strict=False
        ):
            table.place(head, anchor := left + align * width, 0, across=align)
            for node, cell in zip(self.cards.shown.ends, cells, strict=True):
                table.place(cell, anchor, y[node], across=align, down=MIDDLE)
        if (threshold := axis.threshold) is not None:
            x = bars_x + axis.place(threshold) * self.length
            table.place(axis.mark_threshold(table, (x, top), (x, bottom)), x, bottom, across=MIDDLE)
        return table


def _heading(text: str) -> Sketch:
    return words(text, SMALL, MUTED, bold=True, width=WIDEST_NAME, most_lines=1)
