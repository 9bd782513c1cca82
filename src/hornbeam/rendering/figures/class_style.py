"""Classes in pictures: a colour for each, and bars of their shares."""

from functools import cached_property

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from hornbeam.arrays import Floats, Ints
from hornbeam.presentation.classes import ClassWording, rate_places, scale_end
from hornbeam.rendering.figures.charts import add_key, marker
from hornbeam.rendering.figures.rows import SplitRows
from hornbeam.rendering.figures.sketch import (
    BODY,
    Shape,
    Sketch,
    beside,
    box,
    flowing,
    small,
    words,
)
from hornbeam.rendering.figures.style import LeafAxis, Pieces, Style
from hornbeam.rendering.palette import LINE, WASH, tint
from hornbeam.wording import percent

PALEST = 0.15  # the tint of a rate of nothing
MOST_IN_KEY, MOST_IN_REGION_KEY = 24, 20


class ClassStyle(Style):
    region_tint, wraps_verdicts = 0.28, True

    def outcome(self, decision: float) -> str:
        return self.classes[int(decision)]

    @cached_property
    def by_rate(self) -> int | None:
        return self.focus if ClassWording(self.tree).is_unanimous else None

    def headline(self, node: int) -> str:
        has_rate = self.by_rate is not None and self.tree.rows[node]
        return self.split_remark(node) if has_rate else super().headline(node)

    def colour(self, node: int) -> str:
        if self.by_rate is None:
            return super().colour(node)
        rates = self.tree.observed[:, self.by_rate]
        strength = PALEST + (1 - PALEST) * rates[node] / (rates.max() or 1)
        return tint(self.class_colours[self.by_rate], strength)

    def split_remark(self, node: int) -> str:
        return "" if self.focus is None else self.share_of(self.focus, node)

    def glance(self, node: int) -> str:
        if self.focus is None or not node:
            return self.split_remark(node)
        return self.rate(self.tree.observed[node, self.focus])

    def chance(self, node: int) -> str:
        if self.focus is None or not self._decides_apart_from_rates:
            return ""
        return percent(self.tree.value[node, self.focus], max(1, rate_places(self.tree)))

    @cached_property
    def _decides_apart_from_rates(self) -> bool:
        has_line = self.axis([]).threshold is not None
        return has_line and not np.allclose(self.tree.value, self.tree.observed)

    def reading_name(self) -> str:
        return "" if self.focus is None else self.classes[self.focus]

    def bar_note(self) -> str:
        shares = "weighted shares" if self.tree.settings.by_weight else "shares"
        note = f"Bars show the classes' {shares} of the training rows that got there."
        if self.by_rate is None:
            return note
        decided = self.outcome(self.tree.decision[self.tree.leaves[0], 0])
        return f"{note} Every leaf predicts {decided}, so go by the rates."

    def colouring(self) -> str:
        return "by class"

    def leaf_remark(self, node: int) -> str:
        if self.by_rate is not None or self.tree.settings.cutoff:
            return f", {self.split_remark(node)}{' by weight' * self.tree.settings.by_weight}"
        rate = self.rate(self.tree.observed[node, self.tree.decision[node, 0]])
        return f", {rate} right{' by weight' * self.tree.settings.by_weight}"

    def decision_colour(self, decision: float) -> str:
        return self.class_colours[int(decision)]

    def point_colours(self, truth: Floats) -> tuple[list[str], Ints]:
        colours = [*self.class_colours, LINE]  # the last is for classes that training never saw
        return [colours[int(position)] for position in truth], truth.astype(int)

    def pieces(self, truth: Floats, rows: SplitRows, bar: Ints, n_bars: int) -> list[Pieces]:
        colours = [*self.class_colours, LINE]
        counts = np.zeros((n_bars, len(colours)))
        np.add.at(counts, (bar, truth.astype(int)), rows.share)
        held = (self.stacked(row, self.focus) for row in counts)
        return [
            [(row[at], colours[at]) for at in own] for row, own in zip(counts, held, strict=True)
        ]

    def stacked(self, counts: Floats, first: int | None) -> list[int]:
        """A bar's classes. One leads, unless they have an order and none is the focus."""
        target = self.tree.targets[0]
        held = [at for at in (*target.shown, len(target.classes)) if counts[at : at + 1].any()]
        return (
            held
            if target.order and self.focus is None
            else sorted(held, key=lambda at: at != first)
        )

    def key(self, width: float) -> Sketch:
        (shown, more), entries = self._commonest(MOST_IN_KEY), []
        for at in shown:
            swatch = Sketch(9, 9, [Shape(box(0, 0, 9, 9, self.radius / 2), self.class_colours[at])])
            entries.append(beside([swatch, words(self.classes[at], BODY - 1, width=200)], 4))
        return flowing([*entries, *map(small, more)], width, 12)

    def add_region_key(self, ax: Axes) -> None:
        shown, more = self._commonest(MOST_IN_REGION_KEY)
        handles = [
            Line2D([], [], ls="", marker=marker(at), c=self.class_colours[at]) for at in shown
        ]
        handles += [Line2D([], [], ls="") for _ in more]
        names = [*(self.classes[at] for at in shown), *more]
        add_key(ax, handles, names, loc="upper left", bbox_to_anchor=(1, 1), handletextpad=0.2)

    def _commonest(self, most: int) -> tuple[list[int], list[str]]:
        """The classes that a key has room for, and an entry for any others."""
        order = np.argsort(-self.tree.class_rows[0], kind="stable").tolist()
        kept = set(order[:most])
        shown = [at for at in self.tree.targets[0].shown if at in kept]
        return shown, [f"and {len(order) - most:,} more"] * (len(order) > most)

    def axis(self, ends: list[int]) -> LeafAxis:
        return RateAxis(self, ends)


class RateAxis(LeafAxis):
    style: ClassStyle

    @cached_property
    def extent(self) -> tuple[float, float]:
        """To 100%, or less if a class is so rare in every leaf that its bars could not be seen."""
        if (focus := self.style.focus) is None:
            return 0.0, 1.0
        highest = max(self.style.tree.observed[self.ends, focus].max(), self.threshold or 0)
        return 0.0, scale_end(float(highest))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return [(place, f"{100 * place * self.extent[1]:g}%") for place in (0, 0.5, 1)]

    @property
    def threshold(self) -> float | None:
        shown, costs = self.style.focus, self.style.tree.settings.costs
        if (cutoff := self.style.tree.settings.cutoff) is not None:
            return cutoff.chance
        if shown is None or costs is None or len(costs) != 2:
            return None
        other = 1 - shown
        false_alarm = costs[other][shown] - costs[other][other]
        miss = costs[shown][other] - costs[shown][shown]
        if min(false_alarm, miss) <= 0 or false_alarm == miss:
            return None
        return false_alarm / (false_alarm + miss)

    def headings(self) -> tuple[str, str]:
        if (focus := self.style.focus) is None:
            return "class shares", "right"
        return f"share of {self.style.classes[focus]}", "rate"

    def reading(self, node: int, *, alone: bool) -> str:
        style, first = self.style, self._first_class(node)
        if alone or (style.focus is None and style.tree.n_children[node]):
            return style.share_of(first, node)
        return style.rate(style.tree.observed[node, first])

    def draw(self, node: int, length: float, breadth: float) -> Sketch:
        """The node's classes, end to end."""
        style, bar, first, x = self.style, Sketch(length, breadth), self._first_class(node), 0.0
        bar.block(0, 0, length, breadth, WASH)
        for at in style.stacked(style.tree.class_rows[node], first):
            part = min(length * self.place(style.tree.observed[node, at]), length - x)
            colour, stands_out = style.class_colours[at], style.focus in (None, at)
            bar.block(x, 0, part, breadth, colour if stands_out else tint(colour, 0.4))
            x += part
        return bar

    def summed_up(self, node: int, heading: Sketch) -> list[Sketch]:
        return [heading, self.draw(node, max(heading.width, 60), 4)]

    def _first_class(self, node: int) -> int:
        focus = self.style.focus
        return int(self.style.tree.decision[node, 0]) if focus is None else focus
