"""What `stability` found, as tables of text and the notes that explain them."""

from typing import TYPE_CHECKING

from hornbeam.evaluation.resampling import STEADY
from hornbeam.presentation.terminal import Screen
from hornbeam.wording import amount, counted, percent

if TYPE_CHECKING:
    from hornbeam.explanation.stability import ColumnStability, Stability

OFTEN = 1 / 3  # of the refits
MOST_COLUMNS, MOST_SEGMENTS = 20, 40


def notable_columns(found: "Stability") -> list["ColumnStability"]:
    """The tree's own columns, and others that the refits often use."""
    return [x for x in found.columns if x.own_cut is not None or x.used >= OFTEN][:MOST_COLUMNS]


def stability_notes(found: "Stability") -> list[str]:
    least, most = min(found.leaves), max(found.leaves)
    sizes = f"{least:,} to " * (least < most) + counted(most, "leaf", "leaves")
    return [
        f"The refits have {sizes}. A column's cut is that of its largest split, and a range holds "
        "90% of the refits that use it.",
        "Kept together is the overlap of a segment's rows with the nearest node of a refit: those "
        f"in both, out of those in either. From {percent(STEADY)} up, it has come back.",
    ]


def stability_text(found: "Stability", screen: Screen) -> str:
    """The summary, then the columns and the segments."""
    columns = [
        [x.column, percent(x.used), percent(x.at_root), x.own_cut or "-", x.cuts or "-"]
        for x in notable_columns(found)
    ]
    segments = [
        [
            str(x.node),
            amount(x.rows),
            "-" if (kept := x.kept_together) is None else percent(kept),
            x.rule,
        ]
        for x in found.segments[:MOST_SEGMENTS]
    ]
    of_columns = ["column", "used", "at root", "its cut", "their cuts"]
    of_segments = ["segment", "rows", "kept together", "rule"]
    parts = [
        screen.paragraphs([f"Would other rows give the same tree? {found.summary}"]),
        screen.wordy_table(of_columns, columns, "<>><<", len(found.columns) - len(columns)),
        screen.wordy_table(of_segments, segments, "<>><", len(found.segments) - len(segments)),
        screen.paragraphs(stability_notes(found)),
    ]
    return "\n\n".join("\n".join(part) for part in parts if part)
