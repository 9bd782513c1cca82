"""Drawings of known size, and ways to put them side by side.

Lengths are points, and y runs downwards. A sketch's labels lie inside its width and height, so
sketches that do not overlap have labels that do not overlap.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np
from matplotlib.path import Path

from hornbeam.rendering.figures.fonts import MOST_LINES, text_width, wrap
from hornbeam.rendering.palette import INK, MUTED

Point: TypeAlias = tuple[float, float]

BODY = 10.0  # sizes of text
SMALL = 8.5
LINE_HEIGHT = 1.32
START, MIDDLE, END = 0.0, 0.5, 1.0  # alignments


@dataclass(frozen=True)
class TextLine:
    """One line of text. `x` is its start, middle or end, as `align` says; `y` is its baseline."""

    text: str
    x: float
    y: float
    size: float
    bold: bool
    colour: str
    align: float


@dataclass(frozen=True)
class Shape:
    path: Path
    fill: str = "none"
    stroke: str = "none"
    thickness: float = 0.0
    dashed: bool = False


@dataclass
class Sketch:
    """Shapes, painted in order, under labels."""

    width: float = 0.0
    height: float = 0.0
    shapes: list[Shape] = field(default_factory=list)
    labels: list[TextLine] = field(default_factory=list)

    def place(self, part: "Sketch", x: float, y: float, across: float = 0, down: float = 0) -> None:
        """Add a part, growing to hold it. `across` and `down` say which point of it is at x, y."""
        x, y = x - across * part.width, y - down * part.height
        for shape in part.shapes:
            moved = Path(np.add(shape.path.vertices, (x, y)), shape.path.codes)
            self.shapes.append(replace(shape, path=moved))
        self.labels += [replace(label, x=label.x + x, y=label.y + y) for label in part.labels]
        self.width = max(self.width, x + part.width)
        self.height = max(self.height, y + part.height)

    def block(self, x: float, y: float, width: float, height: float, fill: str) -> None:
        self.shapes.append(Shape(box(x, y, width, height), fill))

    def line(
        self, start: Point, end: Point, stroke: str, thickness: float = 0.6, dashed: bool = False
    ) -> None:
        self.shapes.append(Shape(Path([start, end]), "none", stroke, thickness, dashed))


def box(x: float, y: float, width: float, height: float, radius: float = 0) -> Path:
    """A rectangle, with its corners rounded by `radius`."""
    corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
    if not radius:
        return Path([*corners, corners[0]], closed=True)
    top = (x + width / 2, y)
    outline = elbows([top, *corners[1:], corners[0], top], min(radius, width / 2, height / 2))
    vertices, codes = np.asarray(outline.vertices), np.asarray(outline.codes)
    return Path([*vertices, top], [*codes, Path.CLOSEPOLY])


def elbows(points: Sequence[Point], radius: float) -> Path:
    """A line through points, turning each corner in a curve."""

    def towards(corner: Point, other: Point) -> Point:
        share = radius / max(math.dist(corner, other), radius)
        x, y = corner
        return x + share * (other[0] - x), y + share * (other[1] - y)

    vertices, codes = [points[0]], [Path.MOVETO]
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        vertices += [towards(corner, before), corner, towards(corner, after)]
        codes += [Path.LINETO, Path.CURVE3, Path.CURVE3]
    return Path([*vertices, points[-1]], [*codes, Path.LINETO])


def words(
    text: str,
    size: float = BODY,
    colour: str = INK,
    *,
    bold: bool = False,
    width: float = math.inf,
    align: float = START,
    most_lines: int = MOST_LINES,
) -> Sketch:
    """Text, wrapped to at most `width`."""
    if not text:
        return Sketch()
    lines = wrap(text, size, bold, width, most_lines)
    widest = max(text_width(line, size, bold) for line in lines)
    step = size * LINE_HEIGHT
    labels = [
        TextLine(line, align * widest, at * step + size, size, bold, colour, align)
        for at, line in enumerate(lines)
    ]
    return Sketch(widest, len(lines) * step, labels=labels)


def small(text: str, width: float = math.inf, align: float = START) -> Sketch:
    """Text of second rank."""
    return words(text, SMALL, MUTED, width=width, align=align)


def stack(parts: Iterable[Sketch], gap: float = 0, align: float = MIDDLE) -> Sketch:
    """Parts one under another. Empty ones take no room."""
    kept = [part for part in parts if part.height]
    whole, y = Sketch(max((part.width for part in kept), default=0)), 0.0
    for part in kept:
        whole.place(part, align * whole.width, y, across=align)
        y += part.height + gap
    return whole


def beside(parts: Iterable[Sketch], gap: float = 0, align: float = MIDDLE) -> Sketch:
    """Parts from left to right. Empty ones take no room."""
    kept = [part for part in parts if part.width]
    whole, x = Sketch(0, max((part.height for part in kept), default=0)), 0.0
    for part in kept:
        whole.place(part, x, align * whole.height, down=align)
        x += part.width + gap
    return whole


def flowing(parts: Iterable[Sketch], width: float, gap: float) -> Sketch:
    """Parts from left to right, in as many rows as they need."""
    rows: list[list[Sketch]] = [[]]
    for part in parts:
        if sum(each.width + gap for each in rows[-1]) + part.width > width:
            rows.append([])
        rows[-1].append(part)
    return stack((beside(row, gap) for row in rows), 3, START)


def framed(
    part: Sketch,
    padding: Point,
    fill: str,
    stroke: str = "none",
    *,
    thickness: float = 0.8,
    radius: float = 0,
    dashed: bool = False,
) -> Sketch:
    """A part on a background of its own."""
    width, height = part.width + 2 * padding[0], part.height + 2 * padding[1]
    outline = box(0, 0, width, height, radius)
    whole = Sketch(width, height, [Shape(outline, fill, stroke, thickness, dashed)])
    whole.place(part, *padding)
    return whole


def stood_up(sketch: Sketch) -> Sketch:
    """Shapes turned so that what ran to the right runs upwards."""
    upright = Sketch(sketch.height, sketch.width)
    for shape in sketch.shapes:
        x, y = np.transpose(shape.path.vertices)
        path = Path(np.column_stack([y, sketch.width - x]), shape.path.codes)
        upright.shapes.append(Shape(path, shape.fill, shape.stroke, shape.thickness, shape.dashed))
    return upright
