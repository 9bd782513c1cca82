"""What the charts with ordinary axes have in common."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.text import Text

from hornbeam.rendering.figures.fonts import text_style, warn_of_missing_glyphs, wrap
from hornbeam.rendering.figures.painting import room, whole_figure
from hornbeam.rendering.figures.sketch import BODY, SMALL
from hornbeam.rendering.palette import INK, LINE, MUTED, PAPER

PLOT_SIZE = 6.0, 4.0  # inches, of the axes of a new figure
MARGIN = 0.15
MARKERS = "os^DvP<X>"  # so that classes differ by more than colour


def chart_axes(ax: Axes | None) -> Axes:
    """The given axes, or those of a new figure, with a quiet frame."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=PLOT_SIZE, layout="none", facecolor=PAPER).add_subplot()
        ax.figure.subplots_adjust(0, 0, 1, 1)
    ax.set_facecolor(PAPER)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(LINE)
    style_ticks(ax)
    return ax


def style_ticks(ax: Axes) -> None:
    ax.tick_params(which="both", color=LINE, labelcolor=MUTED, labelsize=BODY - 1)
    ax.tick_params(labelfontfamily=text_style("", SMALL)["fontfamily"])


def finish_chart(ax: Axes, is_new: bool) -> Axes:
    """Check the fonts, and give a figure that `chart_axes` made room for its labels and key."""
    warn_of_missing_glyphs(text.get_text() for text in ax.findobj(Text))
    if not is_new:
        return ax
    figure = whole_figure(ax)
    key = ax.get_legend()
    width, height = PLOT_SIZE
    if key is not None:
        height = max(height, key.get_window_extent().height / figure.dpi + 0.2)
    figure.set_size_inches(width, height)
    whole = figure.get_tightbbox()
    figure.set_size_inches(whole.width + 2 * MARGIN, whole.height + 2 * MARGIN)
    figure.set_layout_engine("constrained", w_pad=MARGIN, h_pad=MARGIN)
    return ax


def wrapped_label(
    text: str, size: float, width: float, *, bold: bool = False, most: int = 3
) -> tuple[str, Any]:
    """Wrapped text, and the keywords to draw it with."""
    lines = wrap(text, size, bold, width, most)
    return "\n".join(lines), text_style(text, size, bold)


def name_chart(ax: Axes, title: str, subtitle: str, x_name: str, y_name: str) -> None:
    width = min(max(room(ax)[0], 220), 420)
    subtitle, style = wrapped_label(subtitle, BODY - 1, width, most=8)
    style |= {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
    ax.annotate(subtitle, (0, 1), (0, 8), color=MUTED, **style)
    title, style = wrapped_label(title, BODY + 3, width, bold=True)
    ax.set_title(title, loc="left", color=INK, pad=14 + 12 * len(subtitle.splitlines()), **style)
    for axis, name in ((ax.xaxis, x_name), (ax.yaxis, y_name)):
        name, style = wrapped_label(name, BODY, 240)
        axis.set_label_text(name, color=INK, **style)


def add_key(ax: Axes, handles: Sequence[Artist], names: Sequence[str], **placing: Any) -> None:
    # The names are set afterwards, because a legend drops those that start with an underscore.
    backing: dict[str, Any] = {"facecolor": PAPER, "edgecolor": PAPER, "framealpha": 0.9}
    key = ax.legend(handles, ["?"] * len(handles), fontsize=BODY - 1, **backing, **placing)
    for label, name in zip(key.get_texts(), names, strict=True):
        text, style = wrapped_label(name, BODY - 1, 190)
        label.set(text=text, color=INK, **style)


def marker(position: int) -> str:
    return MARKERS[position % len(MARKERS)]
