"""Numbers in pictures: a scale of colour, and a dot on a band for each leaf."""

import math
from functools import cached_property

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator

from hornbeam.arrays import Floats, Ints, ratio
from hornbeam.rendering.figures.charts import style_ticks, wrapped_label
from hornbeam.rendering.figures.rows import SplitRows
from hornbeam.rendering.figures.sketch import BODY, Shape, Sketch, beside, small, stack
from hornbeam.rendering.figures.style import LeafAxis, Pieces, Style
from hornbeam.rendering.palette import INK, PAPER, mix, tint, value_colour


class NumberStyle(Style):
    region_tint, wraps_verdicts = 0.5, False

    @cached_property
    def value_range(self) -> tuple[float, float]:
        """The ends of the scale of colour: the least and the greatest prediction."""
        return float(self.tree.value[:, 0].min()), float(self.tree.value[:, 0].max())

    def number(self, value: float) -> str:
        """A value of the target, by default to a hundredth of the predictions' range or finer."""
        low, high = self.value_range
        extent = high - low or abs(high) or 1
        decimals = 2 - math.floor(math.log10(extent)) if self.precision is None else self.precision
        if self.precision is None and not -9 < decimals < 9:
            digits = math.floor(math.log10(max(abs(value), extent))) + decimals + 1
            return f"{value:.{digits}g}"
        return f"{value:z,.{max(decimals, 0)}f}"

    def outcome(self, decision: float) -> str:
        return self.number(decision)

    def bar_note(self) -> str:
        band = "its band is the mean ± one standard deviation"
        if self.tree.quartiles.size:
            band = "its band holds the middle half of the rows, with a line at the median"
        return f"A dot is a leaf's prediction, and {band}."

    def quartiles(self, node: int) -> str:
        return " / ".join(map(self.number, self.tree.quartiles[node]))

    def glance(self, node: int) -> str:
        return "mean " * (not node) + self.number(self.tree.mean[node, 0])

    def leaf_remark(self, node: int) -> str:
        return f", quartiles {self.quartiles(node)}" * bool(self.tree.quartiles.size)

    def colouring(self) -> str:
        return f"coloured by mean {self.target}"

    def value_colour(self, value: float) -> str:
        return value_colour(value, *self.value_range)

    def decision_colour(self, decision: float) -> str:
        return self.value_colour(decision)

    def point_colours(self, truth: Floats) -> tuple[list[str], Ints]:
        return [mix(self.value_colour(y), INK, 0.12) for y in truth], np.zeros(len(truth), int)

    def pieces(self, truth: Floats, rows: SplitRows, bar: Ints, n_bars: int) -> list[Pieces]:
        amounts = rows.share, rows.weight, rows.weight * truth
        sizes, weights, totals = (np.bincount(bar, each, n_bars) for each in amounts)
        pairs = zip(sizes, ratio(totals, weights), strict=True)
        return [[(size, self.value_colour(mean))] if size else [] for size, mean in pairs]

    def key(self, width: float) -> Sketch:
        (low, high), ramp = self.value_range, Sketch(72, 8)
        if low == high:
            return Sketch()
        for at, value in enumerate(np.linspace(low, high, 24)):
            ramp.block(3 * at, 0, 72 - 3 * at, 8, self.value_colour(value))
        return beside([small(self.number(low)), ramp, small(self.number(high))], 4)

    def add_region_key(self, ax: Axes) -> None:
        low, high = self.value_range
        if low == high:
            return
        colours = ListedColormap([self.value_colour(value) for value in np.linspace(low, high, 64)])
        room = ax.inset_axes((1.02, 0, 0.025, 1))
        key = ax.figure.colorbar(ScalarMappable(Normalize(low, high), colours), cax=room)
        key.ax.yaxis.set_major_formatter(lambda value, _: self.number(value))
        key.ax.spines[:].set_visible(False)
        style_ticks(key.ax)
        name, keywords = wrapped_label(self.wording.scale_name, BODY, 240)
        key.set_label(name, color=INK, **keywords)

    def axis(self, ends: list[int]) -> LeafAxis:
        return NumberAxis(self, ends)


class NumberAxis(LeafAxis):
    style: NumberStyle

    @cached_property
    def extent(self) -> tuple[float, float]:
        values = self.style.tree.value[:, 0]
        shown = [x for node in self.ends for x in (*self._band(node), values[node])]
        low, high = min(shown), max(shown)
        margin = 0.05 * (high - low or abs(high) or 1)
        return low - margin, high + margin

    @cached_property
    def ticks(self) -> list[tuple[float, str]]:
        marks = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(*self.extent)
        places = [(self.place(mark), self.tick_label(mark)) for mark in marks]
        return [(place, text) for place, text in places if -1e-9 <= place <= 1 + 1e-9]

    def tick_label(self, mark: float) -> str:
        return self.style.number(mark)

    def headings(self) -> tuple[str, str]:
        has_folds = self.style.tree.n_children[self.ends].any()
        if self.style.tree.quartiles.size:
            return self.style.target, "mean, quartiles" if has_folds else "quartiles"
        return self.style.target, "mean ± spread" if has_folds else "spread"

    def reading(self, node: int, *, alone: bool) -> str:
        tree, number = self.style.tree, self.style.number
        if tree.quartiles.size:
            mean = f"{'mean ' * alone}{number(tree.mean[node, 0])}, " * bool(tree.n_children[node])
            return mean + "quartiles " * alone + self.style.quartiles(node).replace(" ", "\u00a0")
        mean = f"{number(tree.mean[node, 0])} " if tree.n_children[node] else ""
        return f"{mean}± {number(tree.spread[node, 0])}"

    def draw(self, node: int, length: float, breadth: float) -> Sketch:
        """A dot at the node's prediction, on a band for its spread."""
        bar = Sketch(length, breadth)
        low, high = (length * self.place(x) for x in self._band(node))
        bar.block(low, breadth / 6, high - low, breadth * 2 / 3, tint(self.style.colour(node), 0.7))
        for median in self.style.tree.quartiles[node, 1:2]:
            x = length * self.place(median)
            bar.line((x, 0), (x, breadth), INK, 1)
        dot = Path.circle((length * self.place(self.style.tree.value[node, 0]), breadth / 2), 3.2)
        bar.shapes.append(Shape(dot, INK, PAPER, 0.9))
        return bar

    def summed_up(self, node: int, heading: Sketch) -> list[Sketch]:
        mean = self.style.number(self.style.tree.mean[node, 0])
        return [stack([heading, small(f"mean {mean}")], 1)]

    def _band(self, node: int) -> tuple[float, float]:
        if self.style.tree.quartiles.size and self.style.tree.rows[node]:
            return self.style.tree.quartiles[node, 0], self.style.tree.quartiles[node, 2]
        mean, spread = self.style.tree.mean[node, 0], self.style.tree.spread[node, 0]
        # Without quartiles the target's range is unknown, but amounts are seldom negative.
        least = 0 if self.style.tree.mean.min() >= 0 else -np.inf
        return max(mean - spread, least), mean + spread
