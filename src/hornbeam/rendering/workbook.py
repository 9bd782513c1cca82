"""A table of segments as a workbook to send on: the table, its gains, and how it was made."""

import math
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from hornbeam.errors import HornbeamError
from hornbeam.evaluation.segments import Segment
from hornbeam.learners.registry import kind_name
from hornbeam.presentation.segments import SegmentTable
from hornbeam.presentation.terminal import display_width, wrapped
from hornbeam.rendering.palette import LINE, MUTED, WASH, class_colour
from hornbeam.table.files.workbooks import HEADING, MOST_ROWS, workbook_at, write_cell
from hornbeam.version import __version__
from hornbeam.wording import counted, printable

SHEET, NOTES = "Segments", "How it was made"
NAME_WIDTH, RULE_WIDTH, NOTE_WIDTH = 20, 60, 100  # characters
LINE_HEIGHT, TALLEST = 15, 409  # points
MOST_MARKERS, MOST_POINTS = 40, 200
QUARTILES = "lower_quartile", "median", "upper_quartile"
SHARE = "0.0%"


class Field(NamedTuple):
    key: str  # of `segment_record`
    title: str
    format: str
    meaning: str
    width: int = 11


def segment_record(segment: Segment) -> dict[str, Any]:
    """A segment with one figure to a column, for files."""
    record = dict(vars(segment))
    quartiles = record.pop("quartiles") or (None, None, None)
    return record | dict(zip(QUARTILES, quartiles, strict=True))


def write_workbook(
    table: SegmentTable, path: str | os.PathLike[str], sources: dict[str, str]
) -> None:
    """`sources` names the files that it came from."""
    if len(table.segments) >= MOST_ROWS:
        raise HornbeamError("The tree has more leaves than a sheet has rows. Name a .csv file.")
    with workbook_at(path, in_order=False) as book:
        fill_workbook(book, table, sources)


def fill_workbook(book: Any, table: SegmentTable, sources: dict[str, str]) -> None:
    records = list(map(segment_record, table.segments))
    fields = [each for each in _fields(table) if any(x[each.key] is not None for x in records)]
    _add_table(book, sheet := book.add_worksheet(SHEET), fields, records)
    notes = book.add_worksheet(NOTES)
    meanings = [(each.title, each.meaning) for each in fields]
    _add_notes(book, notes, lines := [*_method(table, sources), None, *meanings])
    if table.has_gains:
        corner = (len(records) + 2, 1) if len(records) <= MOST_MARKERS else (1, len(fields) + 1)
        chart = _gains_chart(book, notes, len(lines) + 1, table)
        sheet.insert_chart(*corner, chart, {"object_position": 2})


def _fields(table: SegmentTable) -> Iterator[Field]:
    wording, focus = table.wording, table.focus
    rate, total = wording.cell_format, wording.total_name(focus)
    is_whole = all(isinstance(each.rows, int) for each in table.segments)
    yield Field("node", "Segment", "0", "The leaf's number, as in the tree and its predictions.")
    yield Field("name", "Name", "@", "The name that the segment was given.", NAME_WIDTH)
    yield Field("rule", "Rule", "@", "The conditions, all of which its rows meet.", RULE_WIDTH)
    yield Field("rows", "Rows", "#,##0" if is_whole else "#,##0.0", "How many rows it has.", 9)
    yield Field("share", "Share", SHARE, f"Its share of all the {wording.bulk}.", 9)
    yield Field("events", "Events", "General", "How many events its rows had.", 9)
    yield Field("exposure", "Exposure", "#,##0.00", "The sum of its rows' exposures.", 13)
    halfway = "When its Kaplan-Meier curve falls to a half; empty if it never does."
    yield Field("median_time", "Median time", "General", halfway)
    yield Field("rate", wording.rate_title(focus), rate, "As found in the segment's rows.", 13)
    interval = f"of the 95% interval for that figure ({wording.interval_name})."
    yield Field("low", "95% low", rate, f"The lower end {interval}")
    yield Field("high", "95% high", rate, f"The upper end {interval}")
    yield Field("lower_quartile", "Lower quartile", rate, "A quarter of its rows are below this.")
    yield Field("median", "Median", rate, "Half of its rows are below this.")
    yield Field("upper_quartile", "Upper quartile", rate, "A quarter of its rows are above this.")
    yield Field("lift", "Lift", "0.00", "Its figure divided by that of all the rows.", 8)
    above = "this segment and those above it"
    yield Field(
        "cumulative_share", "Cumulative share", SHARE, f"The {wording.bulk} in {above}.", 13
    )
    yield Field(
        "cumulative_gain", "Cumulative gain", SHARE, f"How much of {total} is in {above}.", 13
    )
    yield Field("expected", "Expected", rate, "The figure that the tree predicts for a new row.")
    if table.has_decisions:
        yield Field("prediction", "Predicts", "General", "The tree's decision.", 14)


def _add_table(book: Any, sheet: Any, fields: list[Field], records: list[dict[str, Any]]) -> None:
    styles = []
    for at, field in enumerate(fields):
        side = "left" if field.key in ("node", "name", "rule", "prediction") else "right"
        look = {"align": side, "text_wrap": True, "indent": int(field.key == "prediction")}
        lines = {"valign": "top", "bottom": 1, "bottom_color": WASH}
        styles.append(book.add_format(look | lines | {"num_format": field.format}))
        sheet.set_column(at, at, field.width)
        write_cell(sheet, 0, at, field.title, book.add_format(HEADING | look))
    sheet.set_row(0, max(_height(field.title, field.width - 2) for field in fields))
    for row, record in enumerate(records, 1):
        heights = _height(record["rule"], RULE_WIDTH), _height(record["name"] or "", NAME_WIDTH)
        sheet.set_row(row, max(heights))
        for at, field in enumerate(fields):
            write_cell(sheet, row, at, record[field.key], styles[at])
    sheet.freeze_panes(1, 1)
    sheet.repeat_rows(0)
    _fit_to_page(sheet)


def _gains_chart(book: Any, notes: Any, row: int, table: SegmentTable) -> Any:
    """Its points go in the notes, from `row` down, so that sorting the table leaves it whole."""
    ranking = table.ranking.coarsened(MOST_POINTS)
    points = {f"Chart: share of {table.wording.bulk}": ranking.shares, "Chart: gain": ranking.gains}
    heading, style = (
        book.add_format(HEADING),
        book.add_format({"num_format": SHARE, "align": "left"}),
    )
    for at, (title, shares) in enumerate(points.items()):
        write_cell(notes, row, at, title, heading)
        notes.write_column(row + 1, at, [0, *shares.tolist()], style)
    chart = book.add_chart({"type": "scatter", "subtype": "straight"})
    share, gain = ([NOTES, row + 1, at, row + 1 + len(ranking.shares), at] for at in (0, 1))
    colour = class_colour(0)
    dots = {"type": "circle", "size": 5, "fill": {"color": colour}, "border": {"color": colour}}
    own = {
        "line": {"color": colour, "width": 2},
        "marker": dots if len(ranking.shares) <= MOST_MARKERS else {},
    }
    chart.add_series(
        {"name": "Segments, by expected figure", "categories": share, "values": gain, **own}
    )
    dashed = {"line": {"color": MUTED, "width": 1, "dash_type": "dash"}}
    chart.add_series({"name": "Picking at random", "categories": share, "values": share, **dashed})
    axis = {"min": 0, "max": 1, "major_unit": 0.2, "num_format": "0%", "line": {"color": LINE}}
    axis["major_gridlines"] = {"visible": True, "line": {"color": WASH}}
    # No title starts with a user's text, which the library would read as a formula after "=".
    chart.set_title({"name": "Gains", "name_font": {"size": 13}})
    chart.set_x_axis(axis | {"name": f"Share of the {table.wording.bulk}"})
    chart.set_y_axis(
        axis | {"name": f"Share of {printable(table.wording.total_name(table.focus))}"}
    )
    chart.set_legend({"position": "bottom"})
    chart.set_size({"width": 560, "height": 400})
    return chart


def _method(table: SegmentTable, sources: dict[str, str]) -> Iterator[tuple[str, str]]:
    tree = table.counts.tree
    yield "Predicting", table.wording.subject
    yield "Summary", " ".join(table.opening())
    yield from (("Caution", caveat) for caveat in table.caveats())
    by_own = table.by_prediction or not table.counts.has_labels
    yield "Order", f"By the {'expected figure' if by_own else 'figure found'}, highest first."
    yield from sources.items()
    size = f"{counted(tree.n_leaves, 'leaf', 'leaves')}, {table.wording.origin}"
    yield "Tree", f"{kind_name(tree.settings)}, with {size}."
    if table.counts.is_weighted:
        weights = tree.settings.weight_column or "Sample weights"
        yield "Weights", f"{weights}, which count in every figure but the rows."
    yield (
        "Gaps",
        'A rule says "or missing" where rows with gaps came. Every other gap has a route too, '
        "which hornbeam show --rules gives.",
    )
    yield "Made with", f"Hornbeam {__version__}"


def _add_notes(book: Any, sheet: Any, lines: list[tuple[str, str] | None]) -> None:
    look = {"text_wrap": True, "valign": "top"}
    name, text = book.add_format(look | {"bold": True}), book.add_format(look)
    sheet.set_column(0, 0, 22)
    sheet.set_column(1, 1, NOTE_WIDTH)
    for row, line in enumerate(lines):
        if line is not None:
            sheet.set_row(row, max(_height(line[0], 20), _height(line[1], NOTE_WIDTH)))
            write_cell(sheet, row, 0, line[0], name)
            write_cell(sheet, row, 1, line[1], text)
    _fit_to_page(sheet)


def _height(text: str, width: int) -> float:
    """Of a row that has this text wrapped in it. Not every spreadsheet works that out itself."""
    lines = max(len(wrapped(text, width)), math.ceil(display_width(text) / width), 1)
    return min(LINE_HEIGHT * lines + 3, TALLEST)


def _fit_to_page(sheet: Any) -> None:
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
