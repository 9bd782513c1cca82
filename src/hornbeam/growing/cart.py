"""CART: split a node in two where that lowers impurity most, then do the same to each half.

This is the definition, in plain NumPy. It grows a program's first textbook-sized tables and every
criterion that has no kernel, and it lists the splits that `explain` shows. `fast_cart` grows the
same trees at speed.
"""

import heapq
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from hornbeam.arrays import Array, Floats, Ints
from hornbeam.growing.nodes import Node, Split, top_indices
from hornbeam.outcomes.criteria import Tally
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.table.schema import Profile
from hornbeam.tree.builder import Builder
from hornbeam.tree.conditions import level_conditions
from hornbeam.tree.data import TreeData

LEFT, RIGHT = 0, 1
FEW_LEVELS = 10  # up to this many, every subset of a column's levels can be tried
# The settings that only the engine knows.
ENGINE_ONLY = "search", "splitter", "max_features", "monotonic_cst", "level_penalty"


def grow(data: Dataset, settings: Settings, profile: Profile) -> TreeData:
    """An unpruned tree. The leaf that gains most goes first, in case leaves are limited."""
    tree = Builder(data, settings)
    root = Node(data, settings, np.arange(len(data)), is_float32=data.is_float32)
    columns = range(len(data.schema.columns))
    waiting: list[tuple[Any, ...]] = []

    def consider(number: int, node: Node, path: tuple[int, ...]) -> None:
        if must_stop(node, depth=len(path)) or not (split := best_split(node, columns)):
            return
        share = node.criterion.total / root.criterion.total
        if share * (split.gain + node.criterion.margin) >= settings.min_impurity_decrease:
            priority = round(share * split.gain / root.criterion.impurity, 10)
            heapq.heappush(waiting, (-priority, len(path), path, number, node, split))

    consider(0, root, ())
    n_leaves = 1
    while waiting and n_leaves != settings.max_leaf_nodes:
        *_, path, number, node, split = heapq.heappop(waiting)
        sides = node.sides(split.conditions)
        for side, child in enumerate(tree.split(number, split.conditions)):
            consider(child, node.part(sides == side), (*path, side))
        n_leaves += 1
    tree.recount(data)
    return tree.freeze(profile)


def must_stop(node: Node, depth: int) -> bool:
    is_small = node.n_rows < node.settings.min_samples_split
    return is_small or node.is_pure or depth == node.settings.max_depth


def best_split(node: Node, columns: Iterable[int]) -> Split | None:
    """The split of greatest gain. Ties go to the first column, then to the lowest cut."""
    best = None
    for column in columns:
        for split in subsets(node, column) if node.has_sets(column) else cuts(node, column, 1):
            is_better = best is None or split.gain > best.gain + node.criterion.margin
            if is_better and not split.objection:
                best = split
    return best


def cuts(node: Node, column: int, most: int | None = None) -> list[Split]:
    """The cuts between a column's neighbouring values, lowest first; or only the best few.

    Gaps are tried on each side. They sort last, so the last cut parts them from all the values.
    """
    values, rank = np.unique(node.cells(column), return_inverse=True)
    if (n_values := len(values)) < 2:
        return []
    tallies_by_gap_branch: dict[int | None, Tally] = {None: node.criterion.of_cuts(rank, n_values)}
    if math.isnan(values[-1]):
        gaps_first = (rank + 1) % n_values  # so that they go left of every cut
        tallies_by_gap_branch = {
            RIGHT: tallies_by_gap_branch[None],
            LEFT: node.criterion.of_cuts(gaps_first, n_values)[1:],
        }

    found = {}
    for gap_branch, tallies in tallies_by_gap_branch.items():
        objections = node.objections(column, tallies)
        merits = np.where(objections == "", -tallies.weighted_impurity, -np.inf)
        best = top_indices(merits, most, node.criterion.margin)
        thresholds = node.thresholds(column, values[best], values[best + 1])
        for at, threshold in zip(best.tolist(), thresholds, strict=True):
            conditions = node.cut(column, threshold, gap_branch)
            found[at, gap_branch == LEFT] = node.scored(conditions, tallies[at], objections[at])
    return [found[place] for place in sorted(found)]


def subsets(node: Node, column: int) -> list[Split]:
    """Ways to part a column's levels in two. Gaps count as one more level.

    With two classes or a number, the best is a cut of the levels in order of rate or mean
    (Breiman and others, 1984), unless a limit on the size of leaves rules that cut out.
    """
    codes, level = node.levels(column)
    orderings, are_few = node.criterion.orderings(level, len(codes)), len(codes) <= FEW_LEVELS
    if are_few and len(orderings) > 1:
        return every_subset(node, column, codes)
    splits = [split for keys in orderings for split in ordered_subsets(node, column, codes, keys)]
    if are_few and any(split.objection for split in splits):
        splits += every_subset(node, column, codes)
    return splits


def ordered_subsets(node: Node, column: int, codes: Ints, keys: Floats) -> list[Split]:
    """The cuts of the levels once they are sorted by `keys`."""
    rank = np.argsort(np.argsort(keys, kind="stable"))
    return [subset_split(node, column, codes, rank < size) for size in range(1, len(codes))]


def every_subset(node: Node, column: int, codes: Ints, first_bit: int = 0) -> list[Split]:
    """The bits of a counter give each level's side. One level stays put, or each comes twice."""
    bits = np.arange(len(codes))
    counters = (count << first_bit for count in range(1, 2 ** (len(codes) - 1)))
    return [subset_split(node, column, codes, counter >> bits & 1) for counter in counters]


def subset_split(node: Node, column: int, codes: Ints, side: Array) -> Split:
    """The split that keeps together the levels of one `side`, with the first level on the left."""
    is_left = side == side[0]
    groups = [codes[is_left].tolist(), codes[~is_left].tolist()]
    return node.score_split(level_conditions(column, groups))
