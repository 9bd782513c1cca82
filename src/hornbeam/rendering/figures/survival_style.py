"""Survival in pictures: each leaf's Kaplan-Meier curve, over its numbers at risk."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from hornbeam.arrays import Floats
from hornbeam.presentation.survival import SurvivalWording
from hornbeam.rendering.figures.rate_style import RateStyle
from hornbeam.rendering.figures.sketch import MIDDLE, Shape, Sketch, small, stack
from hornbeam.rendering.figures.style import LeafAxis
from hornbeam.rendering.palette import INK, LINE, MUTED, line_colour, mix, tint
from hornbeam.wording import amount

SHORTEST, ROW_HEIGHT = 78.0, 34.0  # of a curve's axis of time; of a curve in a table
SLIDE_HEIGHT = 150.0  # that all the curves on a slide share
DETAIL = 200  # steps along a curve


class SurvivalStyle(RateStyle):
    wording: SurvivalWording

    def headline(self, node: int) -> str:
        return f"risk {super().headline(node)}"

    def bar_note(self) -> str:
        return (
            "A curve is the share still without the event (Kaplan-Meier, with its 95% band), and "
            "its dot is the median. A leaf's risk is its prediction, relative to all rows."
        )

    def counts(self, node: int) -> str:
        return self.wording.observation(node)

    def curve_colour(self, node: int) -> str:
        return mix(line_colour(self.colour(node)), INK, 0.25) if self.filled else INK

    def axis(self, ends: list[int]) -> LeafAxis:
        return SurvivalAxis(self, ends)


class SurvivalAxis(LeafAxis):
    """Time runs across, whichever way the tree is laid out."""

    style: SurvivalStyle

    @cached_property
    def extent(self) -> tuple[float, float]:
        return 0.0, float(self.style.wording.curve(0).times[-1]) or 1.0

    @cached_property
    def _marks(self) -> Floats:
        marks = MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(*self.extent)
        return np.array([mark for mark in marks if mark <= self.extent[1] * (1 + 1e-9)])

    @cached_property
    def ticks(self) -> list[tuple[float, str]]:
        return [(self.place(x), self.style.wording.tick(round(x, 12))) for x in self._marks]

    @property
    def upright_ticks(self) -> list[tuple[float, str]]:
        return [(0, ""), (0.5, "50%"), (1, "100%")]

    @property
    def upright_captions(self) -> list[str]:
        return [self.style.tree.targets[0].name, "at risk"]

    @cached_property
    def widest_label(self) -> float:
        return max(super().widest_label, small(amount(max(self.style.tree.rows[self.ends]))).width)

    def headings(self) -> tuple[str, str]:
        return f"{self.style.tree.targets[0].name}, and rows at risk", "median"

    def further_readings(self) -> dict[str, Callable[[int], str]]:
        return {"events": lambda node: amount(self.style.tree.events[node, 0])}

    def reading(self, node: int, *, alone: bool) -> str:
        if alone:
            return self.style.counts(node).replace("median ", "median\u00a0")
        return self.style.wording.median(node)

    def draw(self, node: int, length: float, breadth: float) -> Sketch:
        height = float(np.clip(SLIDE_HEIGHT / len(self.ends), breadth, ROW_HEIGHT))
        return self._curve(node, length, height)

    def in_row(self, node: int, length: float, breadth: float) -> Sketch:
        return self._over_labels(self._curve(node, length, ROW_HEIGHT), [self._at_risk(node)], 4)

    def upright(self, node: int, length: float, breadth: float) -> Sketch:
        step = self.ticks[1][0] if len(self.ticks) > 1 else 1
        curve = self._curve(node, max(SHORTEST, (self.widest_label + 4) / step), length)
        return self._over_labels(curve, [[text for _, text in self.ticks], self._at_risk(node)], 0)

    def summed_up(self, node: int, heading: Sketch) -> list[Sketch]:
        return [stack([heading, small(f"median {self.style.wording.median(node)}")], 1)]

    def _at_risk(self, node: int) -> list[str]:
        return list(map(amount, self.style.wording.curve(node).rows_at_risk(self._marks)))

    def _over_labels(self, curve: Sketch, lines: list[list[str]], top: float) -> Sketch:
        """The curve, with a margin on each side and a line of labels under its ticks for each."""
        chart, margin = Sketch(curve.width + self.widest_label), self.widest_label / 2
        chart.place(curve, margin, top)
        for y, texts in zip(self.caption_tops(top + curve.height), lines, strict=False):
            for (place, _), text in zip(self.ticks, texts, strict=True):
                chart.place(small(text), margin + place * curve.width, y, across=MIDDLE)
        return chart

    def _curve(self, node: int, width: float, height: float) -> Sketch:
        chart, table = Sketch(width, height), self.style.wording.curve(node)
        chart.line((0, height), (width, height), LINE)
        if not len(table.times):
            return chart
        times, *heights = table.steps(self.extent[1] / DETAIL)
        x, colour = width * times / self.extent[1], self.style.curve_colour(node)
        line, low, high = (np.column_stack([x, height * (1 - each)]) for each in heights)
        chart.shapes.append(
            Shape(Path([*low, *high[::-1], low[0]], closed=True), tint(colour, 0.25))
        )
        chart.shapes.append(Shape(Path(line), stroke=colour, thickness=1.3))
        if (median := table.median) is not None:
            at = width * self.place(median)
            chart.line((at, height / 2), (at, height), MUTED, 0.6, dashed=True)
            chart.shapes.append(Shape(Path.circle((at, height / 2), 1.9), INK))
        return chart
