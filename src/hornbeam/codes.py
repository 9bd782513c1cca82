"""The names and small codes in a tree. Model files hold them, so their values are fixed.

`--help` lists the names, so this imports no library.
"""

import sys
from enum import IntEnum
from typing import Literal

Algorithm = Literal["cart", "id3", "c45", "ctree", "auto"]
DEFAULT_ALGORITHM: Algorithm = "cart"
ChosenCriterion = Literal["gini", "entropy", "squared_error", "absolute_error", "poisson"]
CriterionName = Literal[ChosenCriterion, "rate", "survival"]  # those two come with their tasks
Task = Literal["classification", "regression", "rate", "survival"]
Metric = Literal["accuracy", "r2", "d2", "concordance"]

BLEND = -1  # as a missing branch: the row enters every branch, by the branches' shares
# As a lookahead gain: a split that won on purer or fewer leaves alone.
NO_LOSS_SAVED = sys.float_info.min


class Test(IntEnum):
    """What a node asks."""

    LEAF = 0
    CUT = 1  # is the value at most (or below) the threshold? Yes is branch 0, no is branch 1
    LEVELS = 2  # which category is it? The node's table gives the branch
    PRESENCE = 3  # is there a value? Yes is branch 0, a gap is branch 1


class Mark(IntEnum):
    """What happened to a node besides ordinary growth."""

    NONE = 0
    FORCED = 1  # the user chose this split
    PRUNED = 2  # this leaf had a subtree
    RAISED = 3  # C4.5 put this subtree in the place of its parent
    BY_HAND = 4  # a draft's step made or moved this split, or made this a leaf
