"""The data that CART's kernels share.

A node is a range of an array of row numbers, which growth reorders so that each child is a range
too. Any set of rows is summed up by its *statistics*: its count, its weight, and one *slot* for
each class (its weight) or each numeric target (the weighted sum about some centre).
"""

from typing import Annotated, Any, NamedTuple, TypeAlias

import numpy as np

from hornbeam.arrays import Array, Ints
from hornbeam.kernels.matrix import Matrix
from hornbeam.kernels.sorting import Sorter, new_sorter
from hornbeam.native.types import (
    ArrayOf,
    Float64s,
    Float64s2D,
    Int64s,
    Record,
    UInt8s,
    UInt32s,
    UInt32s2D,
    fields,
    record_of,
)

ROWS, WEIGHT, SLOTS = 0, 1, 2  # places in a vector of statistics
SQUARES = 3  # a numeric target's histogram keeps the weighted sum of squares after its one slot
# A list entry packs a value's rank above its row's place in the batch.
RANK = np.uint64(32)
GAP_RANK = np.uint64(2**32 - 1)
_LOGS = np.log(np.maximum(np.arange(2.0**16), 1))


RULES = fields(
    classes="?",  # the slots are classes, not numeric targets
    logs="?",  # the criterion is entropy or Poisson deviance, not a sum of squares
    one_slot="?",  # one sum tells all: squared error of one target, or Gini of two classes
    many_classes="?",  # one target has more than two
    weighted="?",
    counted="?",  # the limits on rows, and the seeds, go by the copies that each row stands for
    zero_rates="?",  # a side may have no events, since its prediction is shrunk
    medians="?",  # the criterion is absolute error
    random_cuts="?",
    constrained="?",  # some column has a monotonic constraint
    given_cut="?",  # the column has two values, and only the side for gaps is open
    best_by_column="?",  # report each column's best split of a node instead of growing it
    n_slots="i8",
    max_depth="i8",
    min_split="i8",
    min_leaf="i8",
    max_features="i8",
    small_rows="i8",  # nodes up to this size are grown from sorted lists
    seed="u8",
    min_weight="f8",
    min_gain="f8",
    level_penalty="f8",
)

NODE = fields(
    start="i8",
    end="i8",
    depth="i8",
    repeats_before="i8",  # the copies of the rows before `start`, beyond one of each
    lower="f8",  # the range of predictions that monotonic constraints leave
    upper="f8",
    centre="f8",  # what the node's histogram subtracts from the target
    ancestor_weight="f8",  # the scale of the histograms that this one was subtracted from
    ancestor_squares="f8",
    rebuilt="?",  # the histogram was counted afresh about the node's own mean
    is_leaf="?",  # it was searched, and no split was worth making
    loaded="?",  # the node's rows are in the sorted lists
)

SPLIT = fields(
    start="i8",
    middle="i8",
    end="i8",
    depth="i8",
    column="i8",
    low="f8",  # the neighbours of a cut; `high` is not finite if only gaps go right
    high="f8",
    gain="f8",
    level_start="i8",  # where its entries of `Found.levels` are
    n_levels="i8",
    saw_gaps="?",
    gaps_left="?",
    forced="?",  # if the user gave the threshold too, it is both `low` and `high`
    lookahead_gain="f8",
)

SEARCH = fields(
    # The node being searched.
    rows="i8",
    weight="f8",
    risk="f8",  # its impurity times its weight; a gain is a fall in risk
    margin="f8",  # gains this close are tied
    likelihood="f8",
    centre="f8",
    lower="f8",
    upper="f8",
    # The column being searched.
    least_left="i8",  # the rows that each side needs
    least_right="i8",
    column="i8",
    gaps_left="?",
    direction="i8",  # its monotonic constraint
    only_position="i8",  # if not 0, the one cut that may be taken
    seed="u8",
    charge="f8",  # taken off its gains for having many levels
    # The best split so far; `best_column` is -1 until there is one.
    best_score="f8",
    best_gain="f8",
    best_column="i8",
    best_position="i8",  # how many rows with a value go left
    best_gaps_left="?",
    best_low="f8",
    best_middle="f8",  # halfway between the two sides' predictions
    best_n_levels="i8",
)

# Where a split falls among a column's bins. In `low_bin`, values up to `limit` go left.
CUT = fields(column="i8", low_bin="i8", high_bin="i8", limit="f8")

# How far a growing kernel has got.
COUNTERS = fields(
    n_waiting="i8",
    n_splits="i8",
    n_levels="i8",
    n_small="i8",
    settled="i8",
    first_row="i8",  # where the rows in the sorted lists start
    # If either is not 0, the kernel stopped for want of room for so many rows.
    to_gather="i8",
    to_sort="i8",
)


Rules: TypeAlias = Annotated[Record, record_of(RULES)]
Node: TypeAlias = Annotated[Record, record_of(NODE)]
Split: TypeAlias = Annotated[Record, record_of(SPLIT)]
Search: TypeAlias = Annotated[Record, record_of(SEARCH)]
Cut: TypeAlias = Annotated[Record, record_of(CUT)]
Counters: TypeAlias = Annotated[Record, record_of(COUNTERS)]
NodeArray: TypeAlias = Annotated[Array, ArrayOf(NODE)]
SplitArray: TypeAlias = Annotated[Array, ArrayOf(SPLIT)]


class Problem(NamedTuple):
    """The table. For classes, `y` holds slot numbers. No `weights` means that all are 1."""

    matrix: Matrix
    y: Float64s2D
    weights: Float64s
    n_levels: Int64s  # of each unordered categorical column; 0 for a column that is cut
    directions: Int64s
    # If these rows were packed from a larger table, each one's number in `matrix`.
    origin: UInt32s = np.empty(0, np.uint32)
    copies: Float64s = np.empty(0)  # that each row stands for; empty for one each


class Batch(NamedTuple):
    """The rows being scanned, copied close together, and the sums that a scan keeps."""

    weight: Float64s
    slot: UInt32s2D  # for each row and target
    amount: Float64s2D  # what the row adds to that slot
    residual: Float64s  # with `one_slot`, the row's weight times its distance from the node's mean
    total: Float64s  # the node's statistics
    left: Float64s  # those of the rows left of the cut
    terms: Float64s
    logs: Float64s  # of whole numbers; empty unless all weights are 1
    copies: Float64s  # empty unless the rules are `counted`


class Groups(NamedTuple):
    """The levels of one column that a node holds. Gaps come last, with code -1."""

    statistics: Float64s2D
    code: Int64s
    best: Int64s  # of the best subset so far: twice each code, plus 1 if it goes right
    side: UInt8s  # by code + 1, whether it goes right


class Found(NamedTuple):
    """What growth reports. `levels` is laid out as `Groups.best`, without the gaps."""

    splits: SplitArray
    levels: Int64s


class Scratch(NamedTuple):
    """One thread's work space for searching nodes."""

    batch: Batch
    groups: Groups
    sorter: Sorter


def new_scratch(problem: Problem, rules: Rules, capacity: int) -> Scratch:
    """Room to search nodes of up to `capacity` rows."""
    width, n_targets = SLOTS + int(rules["n_slots"]) + 1, problem.y.shape[1]
    most_levels = int(problem.n_levels.max()) + 1
    batch = Batch(
        np.empty(capacity),
        np.empty((capacity, n_targets), np.uint32),
        np.empty((capacity, n_targets)),
        np.empty(capacity),
        np.zeros(width),
        np.zeros(width),
        np.zeros(width),
        _LOGS if rules["classes"] and not len(problem.weights) else _LOGS[:0],
        np.empty(capacity if rules["counted"] else 0),
    )
    groups = Groups(
        np.empty((most_levels, width)),
        np.empty(most_levels, np.int64),
        np.empty(most_levels, np.int64),
        np.zeros(max(most_levels, 256), np.uint8),
    )
    return Scratch(batch, groups, new_sorter(max(capacity, most_levels)))


def new_record(dtype: np.dtype[Any]) -> Record:
    return np.zeros(1, dtype)[0]


def new_nodes(starts: Ints, ends: Ints, depths: Ints | int) -> Array:
    nodes = np.zeros(len(starts), NODE)
    nodes["start"], nodes["end"], nodes["depth"] = starts, ends, depths
    nodes["lower"], nodes["upper"] = -np.inf, np.inf
    return nodes


def root_node(n_rows: int) -> Array:
    """One node, which holds all the rows."""
    return new_nodes(np.array([0]), np.array([n_rows]), 0)
