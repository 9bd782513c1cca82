"""A tree's whole picture as one sketch, with the title, key and notes that a stranger needs."""

from collections.abc import Iterator
from typing import Any

from hornbeam.codes import Mark
from hornbeam.errors import HornbeamError, check_count, not_found
from hornbeam.learners.registry import kind_name
from hornbeam.rendering.figures.cards import Cards
from hornbeam.rendering.figures.folding import fold
from hornbeam.rendering.figures.left_right import left_right
from hornbeam.rendering.figures.rows import Labels, follow, samples
from hornbeam.rendering.figures.sketch import BODY, START, Sketch, framed, small, stack, words
from hornbeam.rendering.figures.slide import SLIDE_LEAVES, slide_of
from hornbeam.rendering.figures.style import Style
from hornbeam.rendering.figures.top_down import top_down
from hornbeam.rendering.palette import MUTED, PAPER
from hornbeam.table.dataset import NO_EXTRAS, Extras
from hornbeam.wording import counted

ORIENTATIONS = ("auto", "top-down", "left-right")
MOST_LEAVES = 64
MOST_LEAVES_TO_A_DEPTH = 256  # who names a depth wants to see all of it
SMALL_TREE = 12  # leaves
WIDEST_TOP_DOWN = 900.0  # points
CAPTION_WIDTHS = (320.0, 760.0)


def sketch_tree(
    style: Style,
    X: Any = None,
    y: Any = None,
    *,
    row: Any = None,
    max_depth: int | None = None,
    max_leaves: int | None = None,
    orientation: str = "auto",
    title: str | None = None,
    slide: bool = False,
    usual_leaves: int = MOST_LEAVES,
    extras: Extras = NO_EXTRAS,
) -> Sketch:
    """The arguments are those of `plot_tree`. `usual_leaves` is the limit if they set none."""
    check_count("max_depth", max_depth, least=0)
    check_count("max_leaves", max_leaves, least=1)
    if orientation not in ORIENTATIONS:
        raise not_found("orientation", orientation, ORIENTATIONS)
    if X is None and y is not None:
        raise HornbeamError("y is given without X. Histograms need X, and y colours them.")
    if slide and (max_leaves := max_leaves or SLIDE_LEAVES) > SLIDE_LEAVES:
        raise HornbeamError(f"A slide has room for {SLIDE_LEAVES} leaves, not {max_leaves:,}.")
    if slide and orientation == "top-down":
        raise HornbeamError("A slide is laid out from left to right.")
    tree = style.tree
    values = None if X is None else tree.encode(X)
    trail = None if row is None else follow(tree, row, X)
    if max_leaves is None:
        usual = usual_leaves if max_depth is None else MOST_LEAVES_TO_A_DEPTH
        max_leaves = max(usual, min(int(tree.n_children[0]), MOST_LEAVES_TO_A_DEPTH))
    shown = fold(tree, max_depth, max_leaves, first=() if trail is None else trail.share)
    if slide:
        cards = Cards(style, shown, {}, trail)
        remarks = [_trail_note(cards), *_decision_notes(cards), _folding_note(cards, "")]
        remarks += ["Each p-value is that of the split that follows."] * _has_tests(cards)
        return slide_of(cards, *_heading(style, title), " ".join(filter(None, remarks)))
    at_splits = {}
    if values is not None:
        at_splits = samples(tree, shown, values, Labels.of(tree, values, y, extras))
    cards = Cards(style, shown, at_splits, trail)

    body = _laid_out(cards, orientation)
    width = min(max(body.width, CAPTION_WIDTHS[0]), CAPTION_WIDTHS[1])
    parts = [header(cards, title, width), body, notes(cards, width)]
    return framed(stack(parts, 14, START), (16, 14), PAPER)


def _laid_out(cards: Cards, orientation: str) -> Sketch:
    if orientation == "top-down":
        return top_down(cards)
    if orientation == "auto" and len(cards.shown.ends) <= SMALL_TREE:
        body = top_down(cards)
        if body.width <= WIDEST_TOP_DOWN:
            return body
    return left_right(cards)


def _heading(style: Style, title: str | None) -> tuple[str, str]:
    """The title, and what kind of tree it is."""
    tree, title = style.tree, f"Predicting {style.target}" if title is None else title
    leaves = counted(tree.n_leaves, "leaf", "leaves")
    facts = f"{kind_name(tree.settings)} tree with {leaves}, {style.wording.origin}"
    return title, facts if title else ""


def header(cards: Cards, title: str | None, width: float) -> Sketch:
    title, facts = _heading(cards.style, title)
    lines = [
        words(title, BODY + 4, bold=True, width=width),
        words(facts, BODY, MUTED, width=width),
        words(_trail_note(cards).removesuffix("."), BODY, bold=True, width=width),
    ]
    return stack([stack(lines, 1, START), cards.style.key(width)], 6, START)


def _trail_note(cards: Cards) -> str:
    if cards.trail is None:
        return ""
    outcome = cards.style.outcome(cards.style.tree.decisions(cards.trail.values[None])[0, 0])
    return f"The dark line follows one row. Its prediction: {outcome}."


def _decision_notes(cards: Cards) -> Iterator[str]:
    style, settings = cards.style, cards.style.tree.settings
    if cards.axis.threshold is not None and style.focus is not None:
        name, line = style.classes[style.focus], f"{cards.axis.threshold_text}, the dashed line"
        if settings.cutoff is not None:
            yield f"A cut-off predicts {name} where its predicted chance reaches {line}."
        else:
            when = f"when its share is over {line}"
            yield f"Errors have unequal costs, so a leaf predicts {name} {when}."
    elif settings.costs is not None:
        yield "A leaf predicts the class of least expected cost, not always the commonest."
    if not style.tree.overruled.keys().isdisjoint(cards.shown.ends):
        yield "A decision marked * was set by hand."


def _has_tests(cards: Cards) -> bool:
    return any(map(cards.style.tree.is_tested, cards.shown.children))


def _folding_note(cards: Cards, advice: str) -> str:
    tree = cards.style.tree
    if not (folded := [node for node in cards.shown.ends if tree.n_children[node]]):
        return ""
    hidden = tree.leaves_below[folded].sum()
    return f"{hidden:,.0f} of the {tree.n_leaves:,} leaves are folded away.{advice}"


def notes(cards: Cards, width: float) -> Sketch:
    style, tree, shown = cards.style, cards.style.tree, cards.shown
    settings = tree.settings
    lines = []
    if shown.children:
        start = "Start at box #0" if style.node_ids else "Start at the first box"
        lines.append(f"{start} and follow the branch that fits. Wider branches carry more rows.")
    lines.append(style.bar_note())
    if cards.samples:
        lines.append(_chart_note(cards))
    lines += _decision_notes(cards)
    if _has_tests(cards):
        lines.append("Each p-value is adjusted for the number of columns that were tested.")
    if settings.shrinkage:
        lines.append("Predictions are shrunk towards those of the nodes above.")
    if settings.guide and shown.children and any(map(style.wording.leans, shown.ends)):
        lines.append("Figures are those of real rows. Predictions also lean on a guide model.")
    if any(tree.mark[node] == Mark.FORCED for node in shown.children):
        lines.append("A forced split was chosen by hand, not learnt.")
    if tree.blends and any(tree.saw_missing[node] for node in shown.children):
        lines.append(
            "A row with a missing value is shared among branches, so counts have fractions."
        )
    unreached = (style.wording.without_rows(node) for node in shown.ends if not tree.rows[node])
    lines += (f"A leaf with no rows {how}." for how in sorted(set(unreached)))
    lines.append(_folding_note(cards, " Raise the limit on depth or leaves to see more."))
    return stack((small(line, width) for line in lines), 1, START)


def _chart_note(cards: Cards) -> str:
    note = "The chart in a box counts the rows that reach it"
    if cards.samples[0].truth is not None:
        note += f", {cards.style.colouring()}"
    tree = cards.style.tree
    two_way = any(tree.n_children[node] == 2 for node in cards.samples)
    return f"{note}; a dashed line marks the cut." if two_way else f"{note}."
