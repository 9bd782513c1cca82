"""A tree on Matplotlib axes."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any, Literal

from matplotlib.axes import Axes
from matplotlib.text import Text

from hornbeam.errors import HornbeamError
from hornbeam.rendering.figures.painting import INCH, make_room, paint, room
from hornbeam.rendering.figures.picture import sketch_tree
from hornbeam.rendering.figures.registry import style_of
from hornbeam.rendering.figures.sketch import BODY
from hornbeam.rendering.figures.slide import HEIGHT, WIDTH
from hornbeam.table.dataset import Extras
from hornbeam.tree.data import single_target

LARGEST_SCALE = 2.0


class Labels(list[Text]):
    """A list that does not flood a notebook whose cell ends in `plot_tree`."""

    def __repr__(self) -> str:
        return f"<list of {len(self):,} Text labels>"


def plot_tree(
    decision_tree: Any,
    X: Any = None,
    y: Any = None,
    *,
    row: Any = None,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    orientation: Literal["auto", "top-down", "left-right"] = "auto",
    title: str | None = None,
    feature_names: Iterable[Any] | None = None,
    class_names: Iterable[Any] | bool | None = None,
    label: Literal["all", "root", "none"] = "all",
    filled: bool = True,
    impurity: bool = False,
    node_ids: bool = True,
    proportion: bool = False,
    rounded: bool = True,
    precision: int | None = None,
    ax: Axes | None = None,
    fontsize: float | None = None,
    fill_colors: Iterable[Any] | None = None,
    slide: bool = False,
    frequency: Any = None,
    exposure: Any = None,
    event: Any = None,
) -> list[Text]:
    """Draw a tree, and return its labels. The figure grows if the tree needs more room.

    >>> hornbeam.plot_tree(model)
    >>> hornbeam.plot_tree(model, X, y, row=0)

    Args:
        decision_tree: A fitted estimator, or a `Tree`.
        X, y: A table adds a histogram to each split, and its target colours them.
        row: A row whose path is highlighted: a dict, Series or list, or its position in X.
        max_depth: Splits at this depth are folded.
        max_leaves: The most leaves and folded splits to draw; 64, or 256 with `max_depth`.
        orientation: "auto" draws a small tree top-down and a larger one from left to right.
        title: Replaces "Predicting ..."; "" leaves the heading out.
        feature_names, class_names: Names to show instead of the tree's own.
        label: Which nodes name their figures ("rows", "gini"): "all", "root" or "none".
        filled: Colour the leaves and branches by what they predict.
        impurity: Show each node's impurity.
        node_ids: Show each node's number.
        proportion: Show sizes as shares of all rows.
        rounded: Round the corners of boxes.
        precision: Decimals of impurities and predicted numbers; cuts are always shown in full.
        ax: The axes to clear and draw on; by default the current ones.
        fontsize: The size of the main text; by default 10 points, or up to 20 if there is room.
        fill_colors: A Matplotlib colour for each class.
        slide: Fill a 16:9 slide with up to 16 leaves, in text of at least 12 points and without
            histograms. Unless `ax` is given, it gets a new figure of 13.33 by 7.5 inches.
        frequency, exposure, event: Those of the rows of X, as for `fit`.
    """
    if fontsize is not None and not (isinstance(fontsize, Real) and 0 < fontsize < math.inf):
        raise HornbeamError(f"fontsize must be None or a positive number, not {fontsize!r}.")
    style = style_of(single_target(decision_tree, "plot_tree"), locals())
    limits: dict[str, Any] = {"max_depth": max_depth, "max_leaves": max_leaves, "slide": slide}
    limits["extras"] = Extras(frequency, exposure, event)
    sketch = sketch_tree(style, X, y, row=row, orientation=orientation, title=title, **limits)
    if ax is None:
        from matplotlib import pyplot

        size = WIDTH / INCH, HEIGHT / INCH
        ax = (
            pyplot.figure(figsize=size, layout="none").add_axes((0, 0, 1, 1))
            if slide
            else pyplot.gca()
        )
    ax.clear()
    if slide and fontsize is None:
        scale = WIDTH / sketch.width * (1 - 1e-9)  # rounding must not make the figure grow
    elif fontsize is None:
        width, height = room(ax)
        scale = max(1.0, min(width / sketch.width, height / sketch.height, LARGEST_SCALE))
    else:
        scale = fontsize / BODY
    make_room(ax, scale * sketch.width, scale * sketch.height)
    return Labels(paint(sketch, ax, scale))
