"""A tree's cut-off in words: the rule, and what it reaches."""

from typing import TYPE_CHECKING

from hornbeam.errors import quoted
from hornbeam.outcomes.classes import reaches
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted, exact_percent, of_class, percent

if TYPE_CHECKING:
    from hornbeam.evaluation.counts import NodeCounts
    from hornbeam.evaluation.cutoff import Reached


def cutoff_rule(tree: TreeData) -> str:
    """`A cut-off predicts "bad" where its chance is 10% or more.` Empty if the tree has none."""
    if (cutoff := tree.settings.cutoff) is None:
        return ""
    label, least = quoted(tree.classes[cutoff.flagged]), exact_percent(cutoff.chance)
    but = ", except where a decision was set by hand" * bool(tree.overruled)
    return f"A cut-off predicts {label} where its chance is {least} or more{but}."


def cutoff_sentences(counts: "NodeCounts", reached: "Reached | None" = None) -> list[str]:
    """The rule, and then what it does to the rows. Empty if the tree has no cut-off."""
    if (cutoff := counts.tree.settings.cutoff) is None:
        return []
    if counts.tree.overruled:  # the ladder's steps know nothing of decisions set by hand
        return [cutoff_rule(counts.tree)]
    from hornbeam.evaluation.cutoff import Ladder

    reached = reached or Ladder(counts, cutoff.flagged).reached(cutoff.chance)
    return [cutoff_rule(counts.tree), _reach(counts, reached, counts.tree.classes[cutoff.flagged])]


def _reach(counts: "NodeCounts", reached: "Reached", label: object) -> str:
    said = f"It flags {counted(reached.segments, 'segment')}, with {percent(reached.share, 1)} of "
    said += f"the {counts.extent}."
    if reached.recall is None or reached.precision is None:
        return said
    return (
        f"{said} Of those, {of_class(percent(reached.precision, 1), label, verb=True)} "
        f"(precision), and they are {percent(reached.recall, 1)} of all such rows (recall)."
    )


def flags_nothing(tree: TreeData) -> str:
    """A warning, if no leaf reaches the cut-off."""
    if (cutoff := tree.settings.cutoff) is None:
        return ""
    if reaches(highest := tree.value[tree.leaves, cutoff.flagged].max(), cutoff.chance):
        return ""
    return (
        f"No leaf has a chance of {exact_percent(cutoff.chance)}, so nothing is flagged. The "
        f"nearest is {percent(highest, 1)}."
    )
