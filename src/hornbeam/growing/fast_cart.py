"""The trees of `cart`, grown by the compiled engine, with every setting that CART takes."""

import heapq
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hornbeam import progress
from hornbeam.arrays import Floats, Ints, offsets
from hornbeam.growing.engine.assembly import builder_of, outcome_at
from hornbeam.growing.engine.local import Engine
from hornbeam.growing.engine.problem import changed
from hornbeam.growing.engine.splits import Outline, Splits
from hornbeam.growing.forced import ForcedSplit, force_splits
from hornbeam.growing.lookahead import Lookahead
from hornbeam.growing.monotonic import within_constraints
from hornbeam.native.types import Record
from hornbeam.settings import HISTOGRAM_CRITERIA, RATE_CRITERIA, Settings
from hornbeam.tree.data import TreeData

KERNEL_CRITERIA = *HISTOGRAM_CRITERIA, *RATE_CRITERIA, "absolute_error", "poisson"
TIED_DIGITS = 10
DEEPER = 2  # how many times as deep each further look goes


def grow_cart(
    engine: Engine, settings: Settings, rows: Ints | None = None, forced: ForcedSplit | None = None
) -> TreeData:
    """An unpruned tree for some of the engine's rows, or all of them."""
    data = engine.data
    rows = np.arange(len(data), dtype=np.uint32) if rows is None else rows.astype(np.uint32)
    rules = engine.rules(settings, rows)
    fixed, open_nodes = force_splits(engine, settings, rules, rows, forced)
    if data.frequency is not None:
        repeats = offsets(data.frequency[rows].astype(np.int64) - 1)
        open_nodes["repeats_before"] = repeats[open_nodes["start"]]

    def grow(rules: Record) -> Outline:
        with progress.task("Growing", len(rows)) as advance:
            found = engine.grow(rules, rows, open_nodes, advance)
        return Outline(Splits.joined([fixed, found]), 0, len(rows))

    outline = grow_best_first(grow, rules, settings.max_leaf_nodes)
    if settings.search == "lookahead":
        outline = Lookahead(engine, settings, rules).improve(outline, rows)
    tree = builder_of(outline, data, settings, data.is_float32)
    tree.outcome = outcome_at(outline, data, settings, rows, engine.threads_for(len(rows) // 8))
    if settings.monotonic_cst is not None:
        splits = outline.split_nodes, outline.splits.records["column"]
        value = within_constraints(*splits, tree.outcome.value, settings.monotonic_cst)
        tree.outcome = replace(tree.outcome, value=value)
    return tree.freeze(engine.profile)


def best_first_order(gains: Floats, split_of_node: Ints, n_splits: int) -> Ints:
    """The first splits to be made, as places in `gains`. Ties go to the earlier node.

    The nodes and the splits are each in breadth-first order, and a leaf's split is -1.
    """
    if not len(gains) or n_splits <= 0:
        return np.empty(0, np.intp)
    finite = np.abs(gains[np.isfinite(gains)])
    priority = (-np.round(gains / (finite.max(initial=0) or 1), TIED_DIGITS)).tolist()
    split_of = split_of_node.tolist()
    order: list[int] = []
    offered = [(priority[0], 0)]
    while offered and len(order) < n_splits:
        order.append(split := heapq.heappop(offered)[1])
        for below in split_of[2 * split + 1 : 2 * split + 3]:
            if below >= 0:
                heapq.heappush(offered, (priority[below], below))
    return np.array(order, np.intp)


def grow_best_first(
    grow: Callable[[Record], Outline], rules: Record, n_leaves: int | None
) -> Outline:
    """The tree of at most `n_leaves`, if that is given, always splitting the leaf that gains most.

    `grow(rules)` grows depth first. So it is asked for a tree that must contain the best-first one,
    and the order is then played out on that tree.
    """
    if n_leaves is None:
        return grow(rules)
    deepest = min(int(rules["max_depth"]), n_leaves - 1)
    reach, least_gain = (n_leaves - 1).bit_length() + 2, float(rules["min_gain"])
    while True:
        limit = min(deepest, reach)
        outline = grow(changed(rules, max_depth=limit, min_gain=least_gain))
        gains = outline.splits.records["gain"]
        split_of = outline.per_node(np.arange(len(gains)), -1)
        chosen = outline.splits[best_first_order(gains, split_of, n_leaves - 1)]
        if limit == deepest or not (chosen.records["depth"] == limit - 1).any():
            return Outline(chosen, *outline.ranges[0])
        # Deeper splits can only crowd out the weakest of these, so nothing weaker is needed.
        if len(chosen) == n_leaves - 1:
            least_gain = max(least_gain, float(chosen.records["gain"].min()) * (1 - 1e-9))
        reach = deepest if len(chosen) == n_leaves - 1 else reach * DEEPER
