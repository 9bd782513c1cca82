"""Whether other rows would give the same tree, where that can be found out with little wait."""

from dataclasses import dataclass, field

from hornbeam.errors import HornbeamError
from hornbeam.explanation.stability import REPEATS, stability_on
from hornbeam.explanation.stability_findings import (
    ColumnStability,
    notable_columns,
    stability_notes,
)
from hornbeam.report.assessment import Assessment
from hornbeam.report.panels import anonymised
from hornbeam.report.phrases import Phrase, phrases
from hornbeam.tree.conditions import visit_path

FEW_CELLS, MOST_CELLS, FEW_REPEATS = 20_000, 1_000_000, 10
MOST_SEGMENTS = 32


@dataclass(frozen=True)
class StabilitySection:
    """With no `notes`, the summary is the reason why it was not measured."""

    summary: str
    columns: list[ColumnStability] = field(default_factory=list)
    segments: list[tuple[int, list[Phrase], float]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def stability_section(test: Assessment) -> StabilitySection:
    tree, cells = test.tree, test.data.values.size
    if not test.by_other_trees:
        return StabilitySection("Finding out means growing more trees on the training table.")
    if cells > MOST_CELLS:
        return StabilitySection("Finding out takes a while on a table this large.")
    repeats = REPEATS if cells <= FEW_CELLS else FEW_REPEATS
    try:
        found = stability_on(anonymised(tree, test.data), test.data, repeats, seed=0)
    except HornbeamError as error:
        return StabilitySection(f"Its saved settings could not grow it again. {error}")
    largest = sorted(found.segments, key=lambda each: -each.rows)[:MOST_SEGMENTS]
    segments = [
        (x.node, phrases(tree, visit_path(tree, x.node)[-1].merged.values(), False), kept)
        for x in largest
        if (kept := x.kept_together) is not None
    ]
    return StabilitySection(found.summary, notable_columns(found), segments, stability_notes(found))
