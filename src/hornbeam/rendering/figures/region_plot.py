"""A map of what a tree predicts over two columns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.patches import Rectangle
from matplotlib.text import Annotation

from hornbeam.arrays import Flags, Floats, Ints
from hornbeam.errors import HornbeamError, quoted
from hornbeam.rendering.figures.charts import (
    chart_axes,
    finish_chart,
    marker,
    name_chart,
    wrapped_label,
)
from hornbeam.rendering.figures.painting import room
from hornbeam.rendering.figures.regions import ColumnAxis, Span, tile
from hornbeam.rendering.figures.registry import style_of
from hornbeam.rendering.figures.rows import Labels, follow
from hornbeam.rendering.figures.sketch import SMALL
from hornbeam.rendering.figures.style import Style
from hornbeam.rendering.palette import INK, MUTED, PAPER, tint
from hornbeam.table.cells import format_cell
from hornbeam.table.dataset import Extras
from hornbeam.table.encoding import encode
from hornbeam.tree.data import single_target
from hornbeam.wording import series

MOST_LABELS = 48  # on the largest rectangles
MOST_POINTS = 3_000


def plot_regions(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    columns: Sequence[str | int] | None = None,
    row: Any = None,
    feature_names: Iterable[Any] | None = None,
    class_names: Iterable[Any] | None = None,
    fill_colors: Iterable[Any] | None = None,
    ax: Axes | None = None,
    exposure: Any = None,
    event: Any = None,
) -> Axes:
    """Draw the exact rectangles in which a tree predicts each outcome, and return the axes.

    >>> hornbeam.plot_regions(model, X, y, columns=["bill_length_mm", "flipper_length_mm"])

    Args:
        model: A fitted estimator, or a `Tree`.
        X, y: A table adds its rows as points, and its target colours them.
        columns: The two to draw, by name or position; by default the two most important.
        row: Cells, or a position in X. The tree's other columns are held at this row's values;
            without it, at the median or commonest value in X.
        feature_names, class_names, fill_colors: As for `plot_tree`.
        ax: The axes to draw on; by default those of a new figure.
        exposure, event: Those that go with y, as for `fit`.
    """
    style = style_of(tree := single_target(model, "plot_regions"), locals())
    pair = _two_columns(style, columns)
    others = [column for column in tree.used_columns if column not in pair]
    if X is None and y is not None:
        raise HornbeamError("y is given without X. Points need X, and y colours them.")
    values = None if X is None else encode(X, tree.schema, [*pair, *others], tree.profile)
    truth = None if values is None else Labels.of(tree, values, y, Extras(None, exposure, event))[0]
    if isinstance(row, Mapping) and tree.schema.named:  # it need not have the two that are drawn
        row = {**row, **{tree.schema.names[at]: None for at in pair}}
    held = _typical_row(style, others, values) if row is None else follow(tree, row, X).values
    across, up = (ColumnAxis.of(tree, at, None if values is None else values[:, at]) for at in pair)
    spans = {pair[0]: across.spans, pair[1]: up.spans}
    rectangles, rows = tile(tree, spans, held.astype(np.float64))

    is_new, ax = ax is None, chart_axes(ax)
    ax.set(xlim=across.limits, ylim=up.limits)
    ax.grid(visible=False)
    across.mark(ax.xaxis, 0.85 * room(ax)[0])
    up.mark(ax.yaxis, room(ax)[1])
    _draw_rectangles(ax, style, rectangles, tree.decisions(rows)[:, 0], tree.router.leaves(rows))
    cells = [
        f"{style.columns[at]} = {format_cell(tree.schema.columns[at], held[at])}" for at in others
    ]
    given = f", given {series(cells, most=4)}" if others else ""
    remarks = [f"Shading shows the tree's prediction{given}."]
    if values is not None:
        remarks += draw_rows(ax, style, {pair[0]: across, pair[1]: up}, values, truth, held)
    names = [style.columns[at] for at in pair]
    name_chart(ax, f"Predicting {style.target}", " ".join(remarks), *names)
    style.add_region_key(ax)
    return finish_chart(ax, is_new)


def _two_columns(style: Style, columns: Sequence[str | int] | None) -> list[int]:
    tree = style.tree
    if len(style.columns) < 2:
        raise HornbeamError("plot_regions needs two columns, but this tree was fitted on one.")
    if columns is None:
        unused = ~np.isin(np.arange(len(style.columns)), tree.used_columns)
        return sorted(np.lexsort((-tree.importances(), unused))[:2].tolist())
    given = list(columns) if np.iterable(columns) and not isinstance(columns, str) else [columns]
    pair = [
        style.columns.index(c) if c in style.columns else tree.schema.position(c) for c in given
    ]
    if len(pair) != 2 or pair[0] == pair[1]:
        raise HornbeamError(f"columns must name two different columns, not {columns!r}.")
    return pair


def _typical_row(style: Style, others: list[int], values: Floats | None) -> Floats:
    """The median or the commonest level of each of the other columns."""
    held = np.full(len(style.columns), np.nan)
    for at in others:
        if values is None:
            raise HornbeamError(
                f"The tree also asks about {series([quoted(style.columns[at]) for at in others])}. "
                "Pass X to hold the other columns at typical values, or row to choose the values."
            )
        known = values[~np.isnan(values[:, at]), at]
        if len(known) and style.tree.schema.columns[at].is_category:
            held[at] = np.bincount(known.astype(int)).argmax()
        elif len(known):
            held[at] = np.quantile(known, 0.5, method="lower")
    return held


def _draw_rectangles(
    ax: Axes, style: Style, rectangles: list[tuple[Span, ...]], decisions: Floats, leaves: Ints
) -> None:
    edge = 1.2 if len(rectangles) <= 64 else 0.3
    areas = np.array([(x.high - x.low) * (y.high - y.low) for x, y in rectangles])
    largest = set(np.argsort(-areas)[:MOST_LABELS].tolist())
    for at, (x, y) in enumerate(rectangles):
        colour = tint(style.decision_colour(decisions[at]), style.region_tint)
        size = x.high - x.low, y.high - y.low
        shaded = Rectangle((x.low, y.low), *size, fc=colour, ec=PAPER, lw=edge, zorder=0.5)
        shaded.set(gid=f"leaf-{leaves[at]}", in_layout=False)
        ax.add_artist(shaded)
        if at in largest:
            words = style.tree.segment_names.get(leaves[at]), style.outcome(decisions[at])
            ax.add_artist(CornerLabel(": ".join(x for x in words if x is not None), shaded))


class CornerLabel(Annotation):
    """Words in the corner of a rectangle, left out whenever the rectangle is too small for them."""

    def __init__(self, text: str, rectangle: Rectangle) -> None:
        text, keywords = wrapped_label(text, SMALL, 150, bold=True)
        placing: dict[str, Any] = {"xycoords": rectangle, "textcoords": "offset points"}
        super().__init__(text, (0, 1), (4, -4), va="top", **placing, **keywords)
        veil = {"fc": rectangle.get_facecolor(), "lw": 0, "pad": 1, "alpha": 0.55}  # over points
        self.set(color=INK, in_layout=False, bbox=veil)
        self.rectangle = rectangle

    def draw(self, renderer: RendererBase) -> None:
        words = self.get_window_extent(renderer)
        if self.rectangle.get_window_extent(renderer).contains(words.x1, words.y0):
            super().draw(renderer)


def draw_rows(
    ax: Axes,
    style: Style,
    axes: dict[int, ColumnAxis],
    values: Floats,
    truth: Floats | None,
    held: Floats,
) -> list[str]:
    """Draw the rows, or a sample of many, and return the sentences that explain the points.

    The shading is for the `held` row's other columns. A row whose own other columns give it another
    prediction is hollow, so that it does not pass for one of the tree's errors.
    """
    random = np.random.default_rng(0)
    inside = np.all([axis.holds(values[:, at]) for at, axis in axes.items()], axis=0)
    drawn = random.permutation(np.flatnonzero(inside))[:MOST_POINTS]
    rows = values[drawn].astype(np.float64)
    as_shaded = np.where(np.isin(np.arange(len(held)), list(axes)), rows, held)
    hollow = style.tree.predict_encoded(rows) != style.tree.predict_encoded(as_shaded)
    places = np.column_stack([axis.places(rows[:, at], random) for at, axis in axes.items()])
    _scatter(ax, style, places, None if truth is None else truth[drawn], hollow)

    some = f"{len(drawn):,} of the {len(values):,} " if len(drawn) < len(values) else ""
    coloured = "" if truth is None else f", coloured by their true {style.wording.scale_name}"
    remarks = [f"Points are {some}rows{coloured}."]
    if not inside.all():
        remarks.append(f"Outliers beyond the axes: {np.count_nonzero(~inside):,}.")
    if hollow.any():
        remarks.append("Hollow points are predicted otherwise, because their other columns differ.")
    return remarks


def _scatter(ax: Axes, style: Style, places: Floats, truth: Floats | None, hollow: Flags) -> None:
    size = 24 if len(places) <= 500 else 11
    colours, kinds = [MUTED] * len(places), np.zeros(len(places), int)
    if truth is not None:
        colours, kinds = style.point_colours(truth)
    solid: dict[str, Any] = {"edgecolors": PAPER, "linewidths": size / 48, "zorder": 2}
    distinct, counts = np.unique(kinds, return_counts=True)
    for kind in distinct[np.argsort(-counts)]:  # rare classes on top
        for is_hollow in (True, False):
            chosen = np.flatnonzero((kinds == kind) & (hollow == is_hollow))
            own = [colours[at] for at in chosen]
            paint: dict[str, Any] = {"facecolors": own, **solid}
            if is_hollow:
                paint = {"facecolors": PAPER, "edgecolors": own, "linewidths": 0.8, "zorder": 1}
            if own:
                xs, ys = places[chosen].T
                ax.scatter(xs, ys, s=size, marker=marker(kind), **paint)
