"""Putting a sketch on Matplotlib axes, at its true size."""

from typing import Any, cast

from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, ScaledTranslation

from hornbeam.rendering.figures.fonts import text_style, warn_of_missing_glyphs
from hornbeam.rendering.figures.sketch import END, MIDDLE, START, Sketch
from hornbeam.rendering.palette import PAPER

INCH = 72  # points
_ALIGNMENTS = {START: "left", MIDDLE: "center", END: "right"}


def paint(sketch: Sketch, ax: Axes, scale: float = 1.0) -> list[Text]:
    """Draw in the middle of the axes, and return the labels.

    Positions are in points, as sizes of text are, so resizing the figure cannot crowd them.
    """
    warn_of_missing_glyphs(label.text for label in sketch.labels)
    ax.set_axis_off()
    to_middle = ScaledTranslation(0.5, 0.5, cast(Affine2D, ax.transAxes))
    centred = Affine2D().translate(-sketch.width / 2, -sketch.height / 2)
    in_inches = centred.scale(scale / INCH, -scale / INCH)
    on_axes = in_inches + whole_figure(ax).dpi_scale_trans + to_middle
    shared: dict[str, Any] = {"transform": on_axes, "clip_on": False}
    ax.add_artist(
        Rectangle((0, 0), sketch.width, sketch.height, fc=PAPER, lw=0, zorder=0, **shared)
    )
    shapes = PathCollection(
        [shape.path for shape in sketch.shapes],
        facecolors=[shape.fill for shape in sketch.shapes],
        edgecolors=[shape.stroke for shape in sketch.shapes],
        linewidths=[scale * shape.thickness for shape in sketch.shapes],
        linestyles=["dashed" if shape.dashed else "solid" for shape in sketch.shapes],
        capstyle="butt",
        in_layout=False,
        snap=False,
        **shared,
    )
    ax.add_collection(shapes, autolim=False)
    return [
        ax.text(
            label.x,
            label.y,
            label.text,
            color=label.colour,
            ha=_ALIGNMENTS[label.align],
            va="baseline",
            **text_style(label.text, scale * label.size, label.bold),
            **shared,
        )
        for label in sketch.labels
    ]


def room(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes, in points."""
    points = INCH / whole_figure(ax).dpi
    return ax.bbox.width * points, ax.bbox.height * points


def make_room(ax: Axes, width: float, height: float) -> None:
    """Grow the figure until the axes are at least this large."""
    figure = whole_figure(ax)
    has_width, has_height = room(ax)
    wider, taller = max(width / has_width, 1), max(height / has_height, 1)
    if wider == taller == 1:
        return
    old_width, old_height = figure.get_size_inches()
    if figure.axes != [ax] or figure.get_layout_engine() or ax.figure is not figure:
        figure.set_size_inches(old_width * wider, old_height * taller)
        return
    # Alone on their figure, the axes take all the new room and the margins stay as they were.
    place = ax.get_position()
    new_width = old_width * (1 + place.width * (wider - 1))
    new_height = old_height * (1 + place.height * (taller - 1))
    across, up = old_width / new_width, old_height / new_height
    figure.set_size_inches(new_width, new_height)
    ax.set_position(
        (place.x0 * across, place.y0 * up, place.width * wider * across, place.height * taller * up)
    )
    ax.set_in_layout(True)  # which set_position turns off


def whole_figure(ax: Axes) -> Figure:
    """The whole figure, also for axes in a subfigure."""
    figure = ax.figure
    while not isinstance(figure, Figure):
        figure = figure.figure
    return figure
