"""What a tree's ranking is worth: the gains chart, and the calibration chart."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from hornbeam.errors import HornbeamError
from hornbeam.evaluation.counts import NodeCounts
from hornbeam.evaluation.cutoff import Ladder
from hornbeam.evaluation.gains import CALIBRATION_GROUPS, TOP
from hornbeam.presentation.segments import SegmentTable
from hornbeam.rendering.figures.charts import add_key, chart_axes, finish_chart, name_chart
from hornbeam.rendering.palette import INK, MUTED, PAPER, WASH, class_colour
from hornbeam.table.dataset import Extras
from hornbeam.tree.data import single_target
from hornbeam.wording import percent

MOST_DOTS = 40
OWN = class_colour(0)
SMALLEST_DOT, LARGEST_DOT = 16, 160  # square points


def plot_gains(
    model: Any,
    X: Any = None,
    y: Any = None,
    positive: Any = None,
    sample_weight: Any = None,
    *,
    ax: Axes | None = None,
    frequency: Any = None,
    exposure: Any = None,
    event: Any = None,
) -> Axes:
    """Draw how much of the positive class, or of the total, the highest segments hold.

    The segments come in the order of the tree's predictions. The arguments are those of `segments`,
    and `ax` is the axes to draw on; by default those of a new figure.

    >>> hornbeam.plot_gains(model, X_test, y_test)
    """
    tree = single_target(model, "plot_gains")
    counts = NodeCounts.of(tree, X, y, sample_weight, Extras(frequency, exposure, event))
    table = SegmentTable(counts, tree.outcome.focus(positive))
    return draw_gains(table, ax)


def plot_calibration(
    model: Any,
    X: Any = None,
    y: Any = None,
    positive: Any = None,
    sample_weight: Any = None,
    *,
    ax: Axes | None = None,
    frequency: Any = None,
    exposure: Any = None,
    event: Any = None,
) -> Axes:
    """Draw each segment's rate or mean against what the tree predicts for it, with 95% intervals.

    The arguments are those of `plot_gains`. Give rows that the tree has not seen.

    >>> hornbeam.plot_calibration(model, X_test, y_test)
    """
    tree = single_target(model, "plot_calibration")
    counts = NodeCounts.of(tree, X, y, sample_weight, Extras(frequency, exposure, event))
    table = SegmentTable(counts, tree.outcome.focus(positive))
    return draw_calibration(table, ax)


def draw_gains(table: SegmentTable, ax: Axes | None, is_new: bool = False) -> Axes:
    """`is_new` says that the given axes have their figure to themselves."""
    counts, ranking, total = table.counts, table.ranking, table.wording.total_name(table.focus)
    _require_labels(counts)
    if not counts.tree.outcome.has_gains:
        raise HornbeamError(
            "A gains chart does not suit a survival tree, whose rows were followed for different "
            "times. Its picture has each leaf's curve."
        )
    if not table.has_gains:
        raise HornbeamError(
            f"A gains chart shows shares of {total}, which here is nothing, or is below zero in "
            "some segment."
        )
    is_new, ax = is_new or ax is None, chart_axes(ax)
    key: dict[str, Artist] = {}
    dots: dict[str, Any] = {"ms": 5, "mec": PAPER, "clip_on": False, "zorder": 3}
    marker = "o" if len(ranking.shares) <= MOST_DOTS else ""
    shares, gains = np.append(0, ranking.shares), np.append(0, ranking.gains)
    ax.fill_between(shares, shares, gains, fc=OWN, alpha=0.1)
    key["the tree's segments"] = ax.plot(shares, gains, c=OWN, lw=2, marker=marker, **dots)[0]
    key["picking at random"] = ax.plot((0, 1), (0, 1), c=MUTED, lw=1, ls="--")[0]
    if (cutoff := counts.tree.settings.cutoff) is not None and cutoff.flagged == table.focus:
        reached = Ladder(counts, cutoff.flagged).reached(cutoff.chance)
        share, gain = reached.share, reached.recall or 0
        words = f"the cut-off: {percent(share)} hold {percent(gain)}"
        key[words] = ax.plot((share, share, 0), (0, gain, gain), c=INK, lw=1, ls=":")[0]
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set(xlim=(0, 1), ylim=(0, 1))
    gist = f"The top {percent(TOP)} hold {percent(float(ranking.gain_at(TOP)))} of {total}."
    flatter = " Training rows flatter a tree." * counts.is_training
    subtitle = f"{gist} Counted on {counts.extent}.{flatter}"
    across = f"share of the {table.wording.bulk}, highest first"
    name_chart(ax, _title("Gains", table), subtitle, across, f"share of {total}")
    return _finish(ax, key, "lower right", is_new)


def draw_calibration(table: SegmentTable, ax: Axes | None, is_new: bool = False) -> Axes:
    counts, wording = table.counts, table.wording
    _require_labels(counts)
    is_new, ax = is_new or ax is None, chart_axes(ax)
    points = table.ranking.coarsened(CALIBRATION_GROUPS)
    groups, (low, high) = points.groups, counts.tree.outcome.interval(points.groups)
    sizes = np.maximum(LARGEST_DOT * groups.weight / groups.weight.max(), SMALLEST_DOT)
    is_pooled = len(sizes) < np.count_nonzero(table.ranking.groups.weight)
    name = "segments of like predictions" if is_pooled else "a segment"
    ax.vlines(points.predicted, low, high, color=OWN, lw=1.2, alpha=0.55)
    measure = wording.exposure_name if counts.tree.exposure.size else "rows"
    key: dict[str, Artist] = {
        f"{name}, sized by {measure}": ax.scatter(
            points.predicted, groups.mean, sizes, OWN, ec=PAPER, zorder=3
        )
    }
    ends = points.predicted.min(), points.predicted.max()
    key["as predicted"] = ax.plot(ends, ends, c=MUTED, lw=1, ls="--")[0]
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(lambda value, _: wording.tick(value))
    flatter = " Training rows prove little here." * counts.is_training
    subtitle = f"Counted on {counts.extent}, with 95% intervals.{flatter}"
    found = wording.rate_title(table.focus)
    found = found[0].lower() + found[1:]
    name_chart(
        ax, _title("Calibration", table), subtitle, f"predicted {found}", f"observed {found}"
    )
    return _finish(ax, key, "upper left", is_new)


def _require_labels(counts: NodeCounts) -> None:
    if not counts.has_labels:
        raise HornbeamError("This chart needs the rows' labels, and these have none.")


def _title(chart: str, table: SegmentTable) -> str:
    return f"{chart}, predicting {table.wording.subject}"


def _finish(ax: Axes, key: dict[str, Artist], corner: str, is_new: bool) -> Axes:
    ax.grid(color=WASH)
    ax.set_axisbelow(True)
    add_key(ax, list(key.values()), list(key), loc=corner)
    return finish_chart(ax, is_new)
