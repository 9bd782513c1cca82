"""The table of segments: from the new rows if there are any, and otherwise from training's."""

from dataclasses import dataclass

from hornbeam.evaluation.counts import NodeCounts
from hornbeam.evaluation.segments import conditions_met
from hornbeam.presentation.segments import SegmentColumn, SegmentTable
from hornbeam.report.assessment import Assessment
from hornbeam.report.phrases import Phrase, phrases

MOST_SEGMENTS, SEGMENTS_OF_A_LARGE_TREE = 64, 24


@dataclass(frozen=True)
class SegmentLine:
    leaf: int
    conditions: list[Phrase]
    cells: list[str]


@dataclass(frozen=True)
class SegmentSection:
    caption: str
    caveats: str
    columns: list[SegmentColumn]
    lines: list[SegmentLine]


def counted_segments(test: Assessment) -> SegmentTable:
    tree = test.tree
    counts = NodeCounts.of(tree) if test.is_training_table else NodeCounts.of_rows(tree, test.data)
    return SegmentTable(counts, tree.outcome.focus())


def segment_section(
    table: SegmentTable, columns: list[SegmentColumn] | None = None
) -> SegmentSection | None:
    tree, shown, columns = table.counts.tree, table.segments, columns or list(table.columns())
    if tree.n_leaves == 1:
        return None
    caption = table.opening(with_top=False)
    if len(tree.outcome.foci) > 1:
        caption.insert(1, "The rates are those of the rarest class.")
    if len(shown) > MOST_SEGMENTS:
        shown = shown[:SEGMENTS_OF_A_LARGE_TREE]
        caption.append(f"These are the {len(shown)} highest; hornbeam segments lists them all.")
    met = dict(conditions_met(table.counts))
    lines = [
        SegmentLine(x.node, phrases(tree, met[x.node], False), [each.cell(x) for each in columns])
        for x in shown
    ]
    return SegmentSection(
        " ".join(caption), " ".join([*table.caveats(), *table.key(columns)]), columns, lines
    )
