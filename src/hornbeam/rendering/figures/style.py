"""The words, colours and bars of one tree's pictures. Each kind of target subclasses them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, ClassVar, TypeAlias

from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from hornbeam.arrays import Floats, Ints
from hornbeam.errors import HornbeamError, check_count, not_found, one_each
from hornbeam.presentation.classes import rate_places
from hornbeam.presentation.registry import wording_of
from hornbeam.rendering import palette
from hornbeam.rendering.figures.rows import SplitRows
from hornbeam.rendering.figures.sketch import (
    LINE_HEIGHT,
    SMALL,
    Point,
    Sketch,
    small,
    stood_up,
    words,
)
from hornbeam.table.cells import format_cell
from hornbeam.table.schema import Column
from hornbeam.tree.conditions import Condition, answer
from hornbeam.tree.data import TreeData
from hornbeam.wording import amount, exact_percent, percent, with_signs

MOST_LEVELS = 8  # named on one branch
Pieces: TypeAlias = list[tuple[float, str]]  # of one bar: their sizes and colours


@dataclass(frozen=True, kw_only=True)
class Style(ABC):
    """The options are those of `plot_tree`."""

    region_tint: ClassVar[float]  # how strongly the region plot is shaded
    wraps_verdicts: ClassVar[bool]

    tree: TreeData
    feature_names: Iterable[Any] | None = None
    class_names: Iterable[Any] | bool | None = None
    label: str = "all"
    filled: bool = True
    impurity: bool = False
    node_ids: bool = True
    proportion: bool = False
    rounded: bool = True
    precision: int | None = None
    fill_colors: Iterable[Any] | None = None

    def __post_init__(self) -> None:
        if self.label not in ("all", "root", "none"):
            raise not_found("label option", self.label, ("all", "root", "none"))
        check_count("precision", self.precision, least=0)
        _ = self.columns, self.classes, self.class_colours  # so that a bad list fails at once

    # Names

    @cached_property
    def columns(self) -> list[str]:
        names = self.tree.schema.names
        if self.feature_names is None:
            return names
        return list(map(str, one_each("feature_names", self.feature_names, len(names), "column")))

    @cached_property
    def wording(self) -> Any:
        return wording_of(self.tree)

    @property
    def target(self) -> str:
        return str(self.wording.subject)

    @cached_property
    def classes(self) -> list[str]:
        """A label such as 1 or True means nothing alone, so it comes with the target's name."""
        target, names = self.tree.targets[0], self.class_names
        if not (names is None or isinstance(names, bool)):
            target = target.shown_as(names)
        return [x if isinstance(x, str) else f"{target.name} = {x}" for x in target.classes]

    @cached_property
    def focus(self) -> int | None:
        """The class whose rate is shown."""
        return self.tree.outcome.positive

    @cached_property
    def by_rate(self) -> int | None:
        """Where all leaves predict alike, the class whose rate labels and colours them instead."""
        return None

    def answer(
        self, condition: Condition, *, every_route: bool = False, max_levels: int = MOST_LEVELS
    ) -> str:
        text = answer(
            self.tree, condition, every_route=every_route, max_levels=max_levels, briefly=True
        )
        return with_signs(text) if condition.levels is None else text

    @abstractmethod
    def outcome(self, decision: float) -> str:
        """An encoded prediction in words."""

    @abstractmethod
    def bar_note(self) -> str:
        """How to read the leaves' bars."""

    @abstractmethod
    def colouring(self) -> str:
        """What the colours of a split's histogram show."""

    def headline(self, node: int) -> str:
        """What a leaf is labelled with."""
        return self.outcome(self.tree.decision[node, 0])

    def diagram_label(self, node: int) -> str:
        """What a leaf is labelled with, where no key says what the figures are."""
        return self.outcome(self.tree.decision[node, 0])

    def split_remark(self, node: int) -> str:
        """What a split shows of its rows' targets, in words."""
        return ""

    def glance(self, node: int) -> str:
        """The same in one figure, where a heading says what of."""
        return ""

    def chance(self, node: int) -> str:
        """A node's predicted chance, if a line marks the decision but the bars show other rates."""
        return ""

    def reading_name(self) -> str:
        """The heading for the bars' readings, if it has to say what they are of."""
        return ""

    def leaf_remark(self, node: int) -> str:
        """What a diagram adds to a leaf's size."""
        return ""

    # Figures

    def rate(self, share: float) -> str:
        """A share of a class, with decimals enough for a rare one."""
        return percent(share, rate_places(self.tree))

    def share_of(self, position: int, node: int) -> str:
        return f"{self.rate(self.tree.observed[node, position])} {self.classes[position]}"

    def size(self, node: int, *, unit: bool = True) -> str:
        rows = self.tree.rows[node]
        if self.proportion:
            figure, name = percent(rows / self.tree.rows[0], 1), "of rows"
        else:
            figure, name = amount(rows), "row" if amount(rows) == "1" else "rows"
        return f"{figure} {name}" if unit and self._names_figures(node) else figure

    @property
    def criterion(self) -> str:
        return self.tree.settings.criterion.replace("_", " ")

    def impurity_of(self, node: int, *, unit: bool = True) -> str:
        if not self.impurity:
            return ""
        figure = f"{self.tree.impurity[node]:z,.{3 if self.precision is None else self.precision}f}"
        return f"{self.criterion} {figure}" if unit and self._names_figures(node) else figure

    def node_id(self, node: int) -> str:
        return f"#{node}" if self.node_ids else ""

    def _names_figures(self, node: int) -> bool:
        return self.label == "all" or (self.label == "root" and node == 0)

    # Colours

    @cached_property
    def class_colours(self) -> list[str]:
        n_classes = len(self.tree.classes)
        if self.fill_colors is None or not n_classes:
            return [palette.class_colour(position) for position in range(n_classes)]
        colours = one_each("fill_colors", self.fill_colors, n_classes, "class")
        try:
            return [to_hex(colour) for colour in colours]
        except ValueError as error:
            raise HornbeamError(f"fill_colors must hold Matplotlib colours: {error}.") from None

    def colour(self, node: int) -> str:
        """The colour of what a node predicts."""
        return self.decision_colour(self.tree.decision[node, 0])

    @abstractmethod
    def decision_colour(self, decision: float) -> str: ...

    @abstractmethod
    def point_colours(self, truth: Floats) -> tuple[list[str], Ints]:
        """For rows with these targets, each one's colour and the position of its marker."""

    @abstractmethod
    def pieces(self, truth: Floats, rows: SplitRows, bar: Ints, n_bars: int) -> list[Pieces]:
        """The bars of a histogram, given each row's bar."""

    @abstractmethod
    def key(self, width: float) -> Sketch:
        """What the colours mean, for a tree's picture."""

    @abstractmethod
    def add_region_key(self, ax: Axes) -> None: ...

    @abstractmethod
    def axis(self, ends: list[int]) -> "LeafAxis":
        """The axis for the bars of these nodes."""

    @property
    def radius(self) -> float:
        return 5.0 if self.rounded else 0.0


@dataclass(frozen=True)
class LeafAxis(ABC):
    """The one axis that all the leaves' bars share. Places on it run from 0 to 1."""

    style: Any
    ends: list[int]

    @property
    @abstractmethod
    def extent(self) -> tuple[float, float]: ...

    @property
    @abstractmethod
    def ticks(self) -> list[tuple[float, str]]: ...

    @abstractmethod
    def headings(self) -> tuple[str, str]:
        """Those over the bars, and over their readings."""

    @abstractmethod
    def reading(self, node: int, *, alone: bool) -> str:
        """A bar in words; `alone`, if they have no heading."""

    @abstractmethod
    def draw(self, node: int, length: float, breadth: float) -> Sketch:
        """A node's bar, lying down."""

    def further_readings(self) -> dict[str, Callable[[int], str]]:
        """More columns for a table, by their headings."""
        return {}

    def in_row(self, node: int, length: float, breadth: float) -> Sketch:
        """The same, where its line of a table can be as tall as it likes."""
        return self.draw(node, length, breadth)

    def upright(self, node: int, length: float, breadth: float) -> Sketch:
        """The same, standing up. Any labels hang below its `length`, level with the captions."""
        return stood_up(self.draw(node, length, breadth))

    @property
    def upright_ticks(self) -> list[tuple[float, str]]:
        return self.ticks

    @property
    def upright_captions(self) -> list[str]:
        return []

    @staticmethod
    def caption_tops(bottom: float) -> Iterator[float]:
        return count(bottom + 3, SMALL * LINE_HEIGHT)

    @property
    def widest_label(self) -> float:
        """Of those that stand at the ticks."""
        return max((small(text).width for _, text in self.ticks), default=0)

    @abstractmethod
    def summed_up(self, node: int, heading: Sketch) -> list[Sketch]:
        """A split's heading, with a glance at the node's rows."""

    @property
    def threshold(self) -> float | None:
        """The value at which the decision turns, if costs or a cut-off have moved it."""
        return None

    def place(self, value: float) -> float:
        low, high = self.extent
        return (value - low) / (high - low)

    def mark_threshold(self, picture: Sketch, start: Point, end: Point) -> Sketch:
        """Draw the threshold's line on a picture, and return its label."""
        picture.line(start, end, palette.PAPER, 2.4)
        picture.line(start, end, palette.INK, 1.2, dashed=True)
        return words(self.threshold_text, SMALL, bold=True)

    @property
    def threshold_text(self) -> str:
        if (cutoff := self.style.tree.settings.cutoff) is not None:
            return exact_percent(cutoff.chance)
        return str(self.style.rate(self.threshold))

    def grid(self, length: float, breadth: float, upright: bool = False) -> Sketch:
        """A line across all the bars at each tick."""
        grid, colour = Sketch(length, breadth), palette.tint(palette.LINE, 0.6)
        for place, _ in self.upright_ticks if upright else self.ticks:
            grid.line((place * length, 0), (place * length, breadth), colour)
        return stood_up(grid) if upright else grid


def tick_text(column: Column, cell: float) -> str:
    """A cell on an axis, where midnight goes without saying."""
    text = format_cell(column, cell)
    return text.replace(" 00:00:00", "") if column.kind == "datetime" else text
