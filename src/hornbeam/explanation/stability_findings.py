"""What `stability` finds, and how that is printed."""

from dataclasses import dataclass, field
from typing import Any

from hornbeam.evaluation.resampling import STEADY
from hornbeam.presentation.terminal import Screen, spaced
from hornbeam.wording import amount, counted, percent

OFTEN = 1 / 3  # of the refits
MOST_COLUMNS, MOST_SEGMENTS = 20, 40


@dataclass(frozen=True)
class ColumnStability:
    """A column's main cut in a tree is that of its split with the most rows."""

    column: str
    used: float  # the share of the refits that ask about it
    at_root: float  # and that ask about it first
    low: Any  # the middle 90% of their main cuts; None for categories with no order
    high: Any
    cuts: str  # that range in words, or the commonest grouping of the categories
    own_cut: str | None  # None if the finished tree does not use the column


@dataclass(frozen=True)
class SegmentStability:
    """`kept_together` is its mean overlap (Jaccard index) with the nearest node of each refit."""

    node: int
    kept_together: float | None  # None if no row reaches it
    rows: float
    rule: str


@dataclass(frozen=True)
class Stability:
    """`agreement` is the mean share of the tree's top 20% of rows that is in a refit's too.

    Among several classes with no positive one, it is the share of rows that get the same class.
    """

    summary: str
    repeats: int
    agreement: float
    leaves: list[int] = field(repr=False)  # of each refit
    columns: list[ColumnStability]  # the most used first
    segments: list[SegmentStability]  # in the order of `segments`

    def __str__(self) -> str:
        return stability_text(self, Screen.for_strings())

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def notable_columns(found: Stability) -> list[ColumnStability]:
    """The tree's own columns, and others that the refits often use."""
    return [x for x in found.columns if x.own_cut is not None or x.used >= OFTEN][:MOST_COLUMNS]


def stability_notes(found: Stability) -> list[str]:
    least, most = min(found.leaves), max(found.leaves)
    sizes = f"{least:,} to " * (least < most) + counted(most, "leaf", "leaves")
    return [
        f"The refits have {sizes}. A column's cut is that of its largest split, and a range holds "
        "90% of the refits that use it.",
        "Kept together is the overlap of a segment's rows with the nearest node of a refit: those "
        f"in both, out of those in either. From {percent(STEADY)} up, it has come back.",
    ]


def stability_text(found: Stability, screen: Screen) -> str:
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
    return spaced(parts)
