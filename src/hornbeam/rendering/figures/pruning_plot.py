"""Error against size, along a tree's pruning sequence."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter

from hornbeam.arrays import Floats, Ints
from hornbeam.learners.registry import learner_of
from hornbeam.presentation.registry import wording_of
from hornbeam.rendering.figures.charts import add_key, chart_axes, finish_chart, name_chart
from hornbeam.rendering.palette import INK, MUTED, PAPER, WASH, class_colour
from hornbeam.tree.data import TreeData, single_target
from hornbeam.wording import counted

MOST_ON_A_PLAIN_AXIS = 24  # leaves; beyond that the axis is logarithmic
MOST_DOTS = 40
HELD_OUT = class_colour(0)


def plot_pruning(model: Any, *, ax: Axes | None = None) -> Axes:
    """Draw how error falls as the tree grows, and return the axes.

    A tree whose size was chosen by cross-validation shows the held-out error of every size that
    was tried. Any other shows the training error of the smaller trees that it can be cut back to.

    >>> hornbeam.plot_pruning(DecisionTreeClassifier(prune="1se").fit(X, y))

    `ax` is the axes to draw on; by default those of a new figure.
    """
    tree = single_target(model, "plot_pruning")
    leaves, training = _training_curve(tree)
    is_new, ax = ax is None, chart_axes(ax)
    marker = "o" if len(leaves) <= MOST_DOTS else ""
    dots: dict[str, Any] = {"marker": marker, "ms": 5, "mec": PAPER}
    key: dict[str, Artist] = {}
    if tree.pruning_table:
        errors, spreads = np.array([(row.cv_error, row.cv_se) for row in tree.pruning_table]).T
        ax.fill_between(leaves, errors - spreads, errors + spreads, fc=HELD_OUT, alpha=0.16)
        key["held out, ± one standard error"] = ax.plot(leaves, errors, c=HELD_OUT, lw=2, **dots)[0]
        if tree.settings.prune == "1se":
            best = np.flatnonzero(errors == errors.min())[0]
            bar = ax.axhline(errors[best] + spreads[best], c=HELD_OUT, lw=1, ls=":")
            key["least error + one standard error"] = bar
    key["training"] = ax.plot(leaves, training, c=MUTED, lw=1.4, **dots)[0]
    size = counted(tree.n_leaves, "leaf", "leaves")
    key[f"this tree: {size}"] = ax.axvline(tree.n_leaves, c=INK, lw=1, ls="--")

    if leaves.max() > MOST_ON_A_PLAIN_AXIS:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if leaves.max() < 5_000 else (1,)))
        ax.xaxis.set_minor_locator(NullLocator())
    else:
        ax.set_xlim(0.5, max(int(leaves.max()), tree.n_leaves) + 0.5)
        ax.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_ylim(0, max(ax.get_ylim()[1], 1.05))
    ax.grid(axis="y", color=WASH)
    ax.set_axisbelow(True)
    title = f"Error by size of tree, predicting {wording_of(tree).subject}"
    loss = f"{wording_of(tree).loss_name()}, relative to one leaf"
    name_chart(ax, title, _how_chosen(tree), "leaves", loss)
    add_key(ax, list(key.values()), list(key), loc="best")
    return finish_chart(ax, is_new)


def _how_chosen(tree: TreeData) -> str:
    if not tree.pruning_table:
        advice = ' Fit with prune="cv" to see the held-out error too.'
        can_fold = learner_of(tree.settings).takes(tree, "cv")
        return "Training error flatters large trees." + advice * can_fold
    if tree.settings.tuned:
        return "Tuning weighed held-out error against the number of leaves."

    from hornbeam.pruning.cost_complexity import TIE

    best = min(tree.pruning_table, key=lambda row: row.cv_error)
    one_se = tree.settings.prune == "1se"
    bar = best.cv_error + best.cv_se * one_se + TIE
    chosen = next(row.splits + 1 for row in tree.pruning_table if row.cv_error <= bar)
    rule = (
        "the smallest tree within one standard error of the best"
        if one_se
        else "the size with the least held-out error"
    )
    cut_back = " This tree was cut back further." * (tree.n_leaves < chosen)
    return f"Cross-validation chose {counted(chosen, 'leaf', 'leaves')}, {rule}.{cut_back}"


def _training_curve(tree: TreeData) -> tuple[Ints, Floats]:
    """The leaves of each tree in the sequence, smallest first, and its relative training error."""
    if table := tree.pruning_table:
        leaves = np.array([row.splits + 1 for row in table])
        return leaves, np.array([row.relative_error for row in table])

    from hornbeam.pruning.cost_complexity import pruning_sequence

    sequence = pruning_sequence(tree, tree.settings.sized_by)
    leaves, risks = sequence.n_leaves[::-1], sequence.risks[::-1]
    if leaves[-1] < tree.n_leaves:  # the sequence starts without the splits that save nothing
        leaves, risks = np.append(leaves, tree.n_leaves), np.append(risks, risks[-1])
    return leaves, risks / (tree.outcome.risks(tree.settings.sized_by)[0] or 1)
