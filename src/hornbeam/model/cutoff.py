"""The public `with_cutoff`."""

import warnings
from typing import Any

from hornbeam.evaluation.counts import NodeCounts
from hornbeam.evaluation.cutoff import Ladder, cut_at, flagged_class, one_aim
from hornbeam.model.tree import Tree
from hornbeam.presentation.cutoff import flags_nothing
from hornbeam.table.dataset import Extras
from hornbeam.tree.data import single_target


def with_cutoff(
    model: Any,
    X: Any = None,
    y: Any = None,
    positive: Any = None,
    *,
    chance: float | None = None,
    top: float | None = None,
    recall: float | None = None,
    precision: float | None = None,
    sample_weight: Any = None,
    frequency: Any = None,
) -> Tree:
    """A tree that predicts `positive` in its likeliest leaves, and nowhere else.

    Give one of the four targets, as a fraction. Whole leaves are taken, in order of predicted
    chance, and leaves of equal chance go together. The chances and the original stay as they are.
    Printing the new tree says what it reaches in training, and printing its `segments` on any rows.

    >>> flagging = with_cutoff(model, top=0.2)
    >>> print(segments(flagging, X_new, y_new))

    Args:
        X, y: The rows to meet the target on; by default training's. `top` needs no `y`.
        positive: The class to flag; by default the one whose rate the tree shows.
        chance: Flag the leaves with at least this chance.
        top: Flag as many leaves as fit within this share of the rows.
        recall: Flag the fewest leaves that hold this share of the positive rows.
        precision: Flag as many leaves as keep this share of the flagged rows positive.

    Raises:
        HornbeamError: Whole leaves cannot meet the target. The message has the nearest they can.
    """
    tree = single_target(model, "A cut-off")
    aim, target = one_aim(locals())
    focus = flagged_class(tree, positive)
    ladder = Ladder(NodeCounts.of(tree, X, y, sample_weight, Extras(frequency)), focus)
    tree = cut_at(tree, focus, ladder.chance_for(aim, target))
    if remark := flags_nothing(tree):
        warnings.warn(remark, stacklevel=2)
    return Tree.of(tree)
