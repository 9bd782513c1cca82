"""The layout for small trees: the root on top, and the leaves along one baseline.

Every subtree has a strip of the page to itself and every depth a band, so nothing can collide.
"""

from matplotlib.path import Path

from hornbeam.rendering.figures.cards import Cards
from hornbeam.rendering.figures.sketch import (
    END,
    MIDDLE,
    SMALL,
    Sketch,
    small,
    stack,
    words,
)
from hornbeam.rendering.palette import INK, MUTED

BROADEST = 22.0  # the breadth of a branch with all the rows
GAP = 14.0  # between strips
EVEN_PITCH = 100.0
BEND = 38.0  # the height in which a branch moves sideways
STEM = 9.0  # of branch above and below an answer
BAR_LENGTH, BAR_BREADTH = 76.0, 26.0
AXIS_MARGIN = 6.0


def top_down(cards: Cards) -> Sketch:
    shown, tree = cards.shown, cards.style.tree
    heads = {
        node: cards.question(node, flat=False)
        if node in shown.children
        else cards.verdict(node, 96, MIDDLE)
        for node in shown.nodes
    }
    answers = {node: cards.answer(node, 120, MIDDLE) for node in shown.branch}
    feet = {node: _foot(cards, node) for node in shown.ends}
    widths = {
        node: max(parts[node].width for parts in (heads, answers, feet) if node in parts) + GAP
        for node in shown.nodes
    }
    # Leaves look tidier when evenly spaced, but one wide leaf should not spread them all.
    pitch = min(max(widths[node] for node in feet), EVEN_PITCH)
    widths |= {node: max(widths[node], pitch) for node in feet}
    axis = _axis(cards)
    x, right = _centres(cards, widths, axis.width)

    # The top of each band's answers and of its cards, and where the bands end.
    answer_top, card_top = [0.0], [0.0]
    bottom: list[float] = []
    depth = {node: int(tree.node_depth[node]) for node in shown.nodes}
    for level in range(max(depth.values()) + 1):
        if level:
            tallest = max(answers[node].height for node in answers if depth[node] == level)
            answer_top.append(bottom[-1] + BEND + STEM / 2)
            card_top.append(answer_top[-1] + tallest + STEM)
        splits = [heads[node].height for node in shown.children if depth[node] == level]
        bottom.append(card_top[-1] + max(splits, default=0))
    baseline = bottom[-1] + max(heads[node].height for node in feet)
    top = {node: card_top[depth[node]] for node in shown.children}
    top |= {node: baseline - heads[node].height for node in feet}

    paths = {}
    for node, children in shown.children.items():
        edge = x[node] - cards.breadth(node, BROADEST) / 2
        for child in children:
            breadth = cards.breadth(child, BROADEST)
            start = edge + breadth / 2, top[node] + heads[node].height - 1
            paths[child] = _branch(start, bottom[depth[node]], (x[child], top[child] + 1))
            edge += breadth
    picture = Sketch(right, shapes=cards.branches(paths, BROADEST))
    for node, head in heads.items():
        picture.place(head, x[node], top[node], across=MIDDLE)
    for node, answer in answers.items():
        picture.place(answer, x[node], answer_top[depth[node]], across=MIDDLE)

    bars_top = baseline + 10
    picture.place(axis, 0, bars_top - AXIS_MARGIN)
    grid = cards.axis.grid(BAR_LENGTH, right - axis.width, upright=True)
    picture.place(grid, axis.width, bars_top)
    for node, foot in feet.items():
        picture.place(foot, x[node], bars_top, across=MIDDLE)
    if (threshold := cards.axis.threshold) is not None:
        y = bars_top + (1 - cards.axis.place(threshold)) * BAR_LENGTH
        label = cards.axis.mark_threshold(picture, (axis.width, y), (right, y))
        picture.place(label, right + 4, y, down=MIDDLE)
    return picture


def _centres(cards: Cards, widths: dict[int, float], left: float) -> tuple[dict[int, float], float]:
    """Each node's x, midway between its outer children; and the right edge of the whole tree."""
    shown = cards.shown
    before, after, shift = {}, {}, {0: 0.0}  # a strip's reach each side of its node; x from parent
    for node in reversed(shown.nodes):
        before[node] = after[node] = widths[node] / 2
        if children := shown.children.get(node):
            edge = 0.0
            for child in children:
                shift[child] = edge + before[child]
                edge = shift[child] + after[child]
            middle = (shift[children[0]] + shift[children[-1]]) / 2
            shift |= {child: shift[child] - middle for child in children}
            before[node], after[node] = max(before[node], middle), max(after[node], edge - middle)
    x = {0: left + before[0]}
    for node in shown.nodes[1:]:
        x[node] = x[cards.style.tree.parent[node]] + shift[node]
    return x, x[0] + after[0]


def _branch(start: tuple[float, float], bend_top: float, end: tuple[float, float]) -> Path:
    """Down, across in an S, and down again."""
    middle, bend_bottom = bend_top + BEND / 2, bend_top + BEND
    bend = [(start[0], bend_top), (start[0], middle), (end[0], middle), (end[0], bend_bottom)]
    codes = [Path.MOVETO, Path.LINETO, *[Path.CURVE4] * 3, Path.LINETO]
    return Path([start, *bend, end], codes)


def _foot(cards: Cards, node: int) -> Sketch:
    """What hangs under a verdict: the bar, its reading and the leaf's size."""
    style, tree = cards.style, cards.style.tree
    readings = [(cards.reading(node, alone=True), INK)]
    if style.headline(node) == cards.reading(node, alone=True):
        readings = []
    elif style.focus is not None and len(tree.classes) == 2 and tree.rows[node]:
        # Both classes, as the bar stacks them.
        readings = [
            (style.share_of(at, node), INK if at == tree.decision[node, 0] else MUTED)
            for at in (1 - style.focus, style.focus)
        ]
    if chance := style.chance(node):
        readings.append((f"chance {chance}", INK))
    lines = [words(text, SMALL, colour, width=104, align=MIDDLE) for text, colour in readings]
    facts = [stack(lines), small(cards.size(node)), small(style.impurity_of(node))]
    figures = stack([*facts, cards.name(node, 104, MIDDLE)], 2)
    return stack([cards.axis.upright(node, BAR_LENGTH, BAR_BREADTH), figures], 7)


def _axis(cards: Cards) -> Sketch:
    """The ticks' labels and any captions, in a sketch that starts a margin above the bars."""
    ticks = [(place, small(text)) for place, text in cards.axis.upright_ticks]
    captions = [words(x, SMALL, MUTED, width=60, most_lines=1) for x in cards.axis.upright_captions]
    width = max((label.width for label in (*(x for _, x in ticks), *captions)), default=0)
    axis, bottom = Sketch(width + 4, BAR_LENGTH + 2 * AXIS_MARGIN), AXIS_MARGIN + BAR_LENGTH
    for place, label in ticks:
        axis.place(label, width, bottom - place * BAR_LENGTH, across=END, down=MIDDLE)
    for caption, y in zip(captions, cards.axis.caption_tops(bottom), strict=False):
        axis.place(caption, width, y, across=END)
    return axis
