"""Whether other rows would give the same tree, where that can be found out with little wait."""

from dataclasses import dataclass, field

from hornbeam.errors import HornbeamError
from hornbeam.explanation.stability import REPEATS, stability_on
from hornbeam.explanation.stability_findings import (
    ColumnStability,
    SegmentStability,
    notable_columns,
    stability_notes,
)
from hornbeam.report.assessment import Assessment
from hornbeam.report.panels import anonymised
from hornbeam.tuning.search import Tuning

FEW_CELLS, MOST_CELLS, FEW_REPEATS = 100_000, 1_000_000, 10
MOST_SEGMENTS = 32


@dataclass(frozen=True)
class StabilitySection:
    """With no `notes`, the summary is the reason why it was not measured."""

    summary: str
    columns: list[ColumnStability] = field(default_factory=list)
    segments: list[SegmentStability] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def stability_section(test: Assessment) -> StabilitySection:
    tree, cells = test.tree, test.data.values.size
    if not test.by_other_trees:
        return StabilitySection("Finding out means growing more trees on the training table.")
    if cells > MOST_CELLS:
        return StabilitySection("Finding out takes a while on a table this large.")
    repeats = REPEATS if cells <= FEW_CELLS else FEW_REPEATS
    recipe = None if isinstance(test.recipe, Tuning) else test.recipe  # a search each is too slow
    try:
        found = stability_on(anonymised(tree, test.data), test.data, repeats, 0, recipe)
    except HornbeamError as error:
        return StabilitySection(f"It could not be grown again here. {error}")
    reached = (each for each in found.segments if each.kept_together is not None)
    segments = sorted(reached, key=lambda each: -each.rows)[:MOST_SEGMENTS]
    rough = " For a firmer answer, run hornbeam stability." * (repeats < REPEATS)
    return StabilitySection(
        found.summary + rough, notable_columns(found), segments, stability_notes(found)
    )
