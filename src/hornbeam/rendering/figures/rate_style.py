"""Rates in pictures: a dot on its interval for each leaf, beside its events and exposure."""

from collections.abc import Callable
from functools import cached_property

from hornbeam.presentation.rates import RateWording
from hornbeam.rendering.figures.number_style import NumberAxis, NumberStyle
from hornbeam.rendering.figures.sketch import Sketch, small, stack
from hornbeam.rendering.figures.style import LeafAxis
from hornbeam.wording import amount, counted


class RateStyle(NumberStyle):
    wording: RateWording

    def number(self, value: float) -> str:
        return self.wording.rate(value) if self.precision is None else super().number(value)

    def bar_note(self) -> str:
        return "A dot is a leaf's predicted rate, on the 95% interval of its observed one."

    def glance(self, node: int) -> str:
        return f"{self.wording.rate_heading} " * (not node) + self.number(self.tree.mean[node, 0])

    def diagram_label(self, node: int) -> str:
        return f"{self.wording.noun} {super().diagram_label(node)}"

    def counts(self, node: int) -> str:
        """`38 events in 197`."""
        exposure = self.wording.exposure(self.tree.exposure[node, 0])
        events = counted(self.tree.events[node, 0], "event")
        return f"{events} in {exposure}{self.wording.by_weight}"

    def leaf_remark(self, node: int) -> str:
        return f", {self.counts(node)}"

    def colouring(self) -> str:
        return f"coloured by their {self.wording.noun}"

    def axis(self, ends: list[int]) -> LeafAxis:
        return RateAxis(self, ends)


class RateAxis(NumberAxis):
    style: RateStyle

    @cached_property
    def extent(self) -> tuple[float, float]:
        """From zero. One tiny leaf's interval must not squash the others, so it may be cut."""
        highest = float(self.style.tree.value[self.ends].max())
        return 0.0, 1.05 * min(
            max(highest, *(self._interval(x)[1] for x in self.ends)), 2 * highest
        )

    def tick_label(self, mark: float) -> str:
        return self.style.wording.tick(round(mark, 12))

    def headings(self) -> tuple[str, str]:
        return "rate", "95% interval"

    def further_readings(self) -> dict[str, Callable[[int], str]]:
        tree, exposure = self.style.tree, self.style.wording.exposure
        events = {"events": lambda node: amount(tree.events[node, 0])}
        return events | {"exposure": lambda node: exposure(tree.exposure[node, 0])}

    def reading(self, node: int, *, alone: bool) -> str:
        interval = "\u00a0to\u00a0".join(map(self.style.number, self._interval(node)))
        return f"{self.style.counts(node)} ({interval})" if alone else interval

    def summed_up(self, node: int, heading: Sketch) -> list[Sketch]:
        rate = self.style.number(self.style.tree.mean[node, 0])
        return [stack([heading, small(f"rate {rate}")], 1)]

    def _interval(self, node: int) -> tuple[float, float]:
        value = float(self.style.tree.value[node, 0])
        return self.style.tree.outcome.facts(node).interval or (value, value)

    def _band(self, node: int) -> tuple[float, float]:
        low, high = self._interval(node)
        return min(low, self.extent[1]), min(high, self.extent[1])
