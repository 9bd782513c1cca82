"""A tree's picture as a file of exactly its size. Pyplot and its open figures are left alone."""

import io
import math
from collections.abc import Callable
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hornbeam.errors import not_found
from hornbeam.rendering.figures.charts import PLOT_SIZE
from hornbeam.rendering.figures.painting import INCH, paint
from hornbeam.rendering.figures.picture import sketch_tree
from hornbeam.rendering.figures.registry import style_of
from hornbeam.rendering.figures.slide import HEIGHT, WIDTH
from hornbeam.rendering.palette import PAPER
from hornbeam.tree.data import TreeData, single_target

DPI = 192
MOST_PIXELS, LONGEST_SIDE = 40e6, 32_000  # of a PNG file
NOTEBOOK_LEAVES = 32

# Without a date, the same tree gives the same file.
_METADATA: dict[str, dict[str, None]] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "png": {"Software": None},
    "pdf": {"CreationDate": None},
}
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",  # text that can be searched, copied and read aloud
    "svg.hashsalt": "hornbeam",
    "savefig.bbox": "standard",
}


def picture_bytes(model: Any, format: str, **options: Any) -> bytes:
    """The content of an "svg", "png" or "pdf" file. The options are those of `sketch_tree`."""
    sketch = sketch_tree(style_of(single_target(model, "A picture")), **options)
    size = (WIDTH, HEIGHT) if options.get("slide") else (sketch.width, sketch.height)
    figure = _blank((size[0] / INCH, size[1] / INCH))
    paint(sketch, figure.add_axes((0, 0, 1, 1)), size[0] / sketch.width)
    return _file_of(figure, format)


def chart_bytes(draw: Callable[[Axes], object], format: str) -> bytes:
    """The same for a chart, which `draw` puts on axes that fill their figure."""
    figure = _blank(PLOT_SIZE)
    figure.subplots_adjust(0, 0, 1, 1)
    draw(figure.add_subplot())
    return _file_of(figure, format)


def _blank(inches: tuple[float, float]) -> Figure:
    figure = Figure(inches, facecolor=PAPER)
    figure.set_layout_engine("none")
    return figure


def _file_of(figure: Figure, format: str) -> bytes:
    if format not in _METADATA:
        raise not_found("picture format", format, _METADATA)
    width, height = figure.get_size_inches()
    dpi = min(DPI, math.sqrt(MOST_PIXELS / (width * height)), LONGEST_SIDE / max(width, height))
    content = io.BytesIO()
    with matplotlib.rc_context(_SETTINGS):
        figure.savefig(content, format=format, dpi=dpi, metadata=_METADATA[format])
    return content.getvalue()


def tree_svg(tree: TreeData) -> str:
    """The picture for a notebook."""
    svg = picture_bytes(tree, "svg", usual_leaves=NOTEBOOK_LEAVES).decode()
    return '<svg style="max-width: 100%; height: auto"' + svg.partition("<svg")[2]
