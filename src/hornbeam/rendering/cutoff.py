"""What `hornbeam cutoff` reached, as text."""

from dataclasses import replace

from hornbeam.evaluation.counts import OVERLAP
from hornbeam.evaluation.cutoff import Ladder, Reached
from hornbeam.evaluation.segments import segments_of
from hornbeam.presentation.cutoff import cutoff_sentences
from hornbeam.presentation.registry import wording_of
from hornbeam.presentation.terminal import Screen, spaced
from hornbeam.tree.data import TreeData
from hornbeam.wording import amount, exact_percent, percent

MOST_FLAGGED = 20  # segments that are listed


def cutoff_text(tree: TreeData, ladder: Ladder, screen: Screen) -> str:
    """The cut-off beside those one step either way, and then the segments that it flags."""
    assert tree.settings.cutoff is not None
    counts, chance = replace(ladder.counts, tree=tree), tree.settings.cutoff.chance
    reached, (higher, lower) = ladder.reached(chance), ladder.around(chance)
    steps = {"a step higher": higher, "this cut-off": reached, "a step lower": lower}
    header = ["", "chance", "segments", "rows", "share", "precision", "recall"]
    lines = [[name, *_figures(each)] for name, each in steps.items() if each is not None]

    wording, flagged = wording_of(tree), []
    segments = segments_of(counts, ladder.focus, by_prediction=True)[: reached.segments]
    for each in segments[:MOST_FLAGGED]:
        rate = "-" if each.rate is None else wording.rate(each.rate)
        flagged.append(
            [str(each.node), amount(each.rows), rate, wording.rate(each.expected), each.rule]
        )
    titles = ["flagged", "rows", wording.rate_name(ladder.focus), "chance", "rule"]
    listed = screen.wordy_table(titles, flagged, "<>>><", len(segments) - len(flagged))
    caution = "Training rows flatter a tree; give other labelled rows as DATA for fair figures."
    parts = [
        screen.paragraphs(cutoff_sentences(counts, reached)),
        screen.table(header, lines, "<>>>>>>"),
        listed,
        screen.paragraphs(
            [caution] if counts.is_training else [OVERLAP] * counts.may_overlap_training
        ),
    ]
    return spaced(parts)


def _figures(reached: Reached) -> list[str]:
    shares = reached.share, reached.precision, reached.recall
    sizes = f"{reached.segments:,}", amount(reached.rows)
    return [
        exact_percent(reached.chance),
        *sizes,
        *("-" if x is None else percent(x, 1) for x in shares),
    ]
