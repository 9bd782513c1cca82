"""A workbook's sheets: choosing one, and undoing its merged cells."""

from dataclasses import replace
from datetime import timedelta
from itertools import islice
from typing import Any

from hornbeam.errors import HornbeamError, not_found, quoted
from hornbeam.table.files.blocks import Request
from hornbeam.table.files.formats.headers import Row
from hornbeam.table.files.formats.layout import HEAD_ROWS, Layout, find_layout
from hornbeam.table.files.names import NameIndex, folded
from hornbeam.table.files.notes import Notes
from hornbeam.wording import listed


class Sheet:
    """A sheet's values from A1 on. A cell that is merged downwards is in each of its rows."""

    def __init__(self, book: Any, name: str) -> None:
        from python_calamine import MergedCellsNotSupported

        try:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            merges = sheet.merged_cell_ranges
        except MergedCellsNotSupported:  # OpenDocument's come with its formats
            sheet, merges = book.get_sheet_by_name(name, load_merged_cells=False), []
        self.name, self.rows = name, sheet.to_python(skip_empty_area=False)
        self.width = len(self.rows[0]) if self.rows else 0
        self.is_table = sheet.width > 1 and sheet.height > 1
        self.across: dict[int, list[range]] = {}  # by row, the columns of its wide cells
        self.passed_over: set[int] = set()  # the rows, from 1, that are none of the table's
        self.merge(merges)

    def merge(self, merges: list[Any]) -> None:
        bare = set()
        for (top, _), (bottom, _) in merges:
            below = range(top + 1, min(bottom + 1, len(self.rows)))
            bare |= {row for row in below if all(cell == "" for cell in self.rows[row])}
        for (top, left), (bottom, right) in merges:
            span = range(left, min(right + 1, self.width))
            for row in range(top, min(bottom + 1, len(self.rows))) if span else ():
                # Merging hides what the other cells held.
                self.rows[row][left : span.stop] = [self.rows[top][left], *[""] * (len(span) - 1)]
                if len(span) > 1:
                    self.across.setdefault(row, []).append(span)
        # A row that is merged into the one above in every column only makes that one taller.
        self.passed_over |= {row + 1 for row in bare if self.rows[row] == self.rows[row - 1]}

    def layout(self, request: Request) -> Layout:
        below = islice(enumerate(self.rows), request.options.skip or 0, None)
        numbered = ((at, row) for at, row in below if at + 1 not in self.passed_over)
        filled = ((at, row) for at, row in numbered if any(cell != "" for cell in row))
        head = [
            Row.of(list(map(as_typed, row)), at + 1, at + 2, self.across.get(at, ()))
            for at, row in islice(filled, HEAD_ROWS)
        ]
        return find_layout(head, request, "row")

    def spread_across(self, layout: Layout, request: Request) -> None:
        """Give a wide cell's value to each named column under it, unless it is only a remark."""
        named = [at for at, name in enumerate(layout.names) if name not in layout.unnamed]
        for at, spans in sorted(self.across.items()):
            for span in spans if at + 1 >= layout.first_line else ():
                covered, row = [column for column in named if column in span], self.rows[at]
                is_text, is_alone = isinstance(row[span.start], str), row.count("") + 1 == len(row)
                if is_text and is_alone and len(covered) > max(1, len(named) / 2):
                    self.passed_over.add(at + 1)
                    before = "Left out the heading or remark that spans the table in row "
                    request.notes.add(before, at + 1, ".", warn=True)
                for column in covered:
                    # "Total" may reach over a column of numbers.
                    if not is_text or isinstance(self.rows[layout.first_line - 1][column], str):
                        row[column] = row[span.start]


def choose_sheet(book: Any, request: Request) -> Sheet:
    """The sheet asked for; or else the first that has a column sought, or any table."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names, wanted = book.sheet_names, request.options.sheet
    if wanted is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        name = NameIndex(names).get(str(wanted)) or by_number.get(str(wanted))
        if name is None:
            raise not_found("sheet", wanted, names)
        return Sheet(book, name)
    if not names:
        raise HornbeamError(f"{request.label} has no sheets.")
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    first, why = None, ""
    for name in (each.name for each in book.sheets_metadata if (each.typ, each.visible) == shown):
        found = _columns_found(sheet := Sheet(book, name), request)
        if found or (sheet.is_table and not request.sought):
            why = f", which has {listed(found, 3)}" * bool(first)
            break
        first = first or (sheet if sheet.is_table else None)
    else:
        sheet = first or Sheet(book, names[0])
    if others := [name for name in names if name != sheet.name]:
        request.notes.say(
            f"Read the sheet {quoted(sheet.name)}{why}, not {listed(others)} (--sheet)."
        )
    return sheet


def _columns_found(sheet: Sheet, request: Request) -> list[str]:
    """Those that are sought; or else a tree's others, if so many that the sheet must be meant."""
    try:
        names = set(map(folded, sheet.layout(replace(request, notes=Notes())).names))
    except HornbeamError:
        return []
    sought, others = (
        [x for x in each if folded(x) in names] for each in (request.sought, request.expected)
    )
    return sought or others * (2 * len(others) >= len(request.expected))


def as_typed(cell: Any) -> str:
    if type(cell) is float:
        return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 1e21 else repr(cell)
    if type(cell) is timedelta:
        hours, rest = divmod(abs(cell), timedelta(hours=1))
        return f"{'-' * (cell.days < 0)}{hours}{str(rest)[1:]}"
    return str(cell).lower() if type(cell) is bool else str(cell)
