"""CART: split a node in two where that lowers impurity most, then do the same to each half.

This is the definition, in plain NumPy. It grows textbook-sized tables and every criterion that has
no kernel, and it lists the cuts that `explain` shows. `fast_cart` grows the same trees at speed.
"""

import heapq
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hornbeam.arrays import Array, Ints
from hornbeam.growing.nodes import Node, Split, best_places
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset, Profile
from hornbeam.tree.builder import Builder
from hornbeam.tree.conditions import level_conditions
from hornbeam.tree.data import TreeData

FEW_LEVELS = 10  # up to this many, every subset of a column's levels can be tried
# The settings that only the engine knows.
ENGINE_ONLY = "search", "splitter", "max_features", "monotonic_cst", "level_penalty"


def grow(data: Dataset, settings: Settings, profile: Profile) -> TreeData:
    """An unpruned tree. The leaf that gains most goes first, in case leaves are limited."""
    tree = Builder(data, settings)
    root = Node(data, settings, np.arange(len(data)), narrow=data.values.dtype == np.float32)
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
    is_small = len(node.rows) < node.settings.min_samples_split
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
    values, group = np.unique(node.cells(column), return_inverse=True)
    if (n_groups := len(values)) < 2:
        return []
    has_gaps = math.isnan(values[-1])
    ways = {1 if has_gaps else None: node.criterion.of_cuts(group, n_groups)}
    if has_gaps:
        ways[0] = node.criterion.of_cuts((group + 1) % n_groups, n_groups)[1:]
    found = {}
    for gap_branch, tallies in ways.items():
        objections = node.objections(column, tallies)
        merits = np.where(objections == "", -tallies.weighted_impurity, -np.inf)
        places = best_places(merits, most, node.criterion.margin)
        thresholds = node.thresholds(column, values[places], values[places + 1])
        for at, threshold in zip(places.tolist(), thresholds, strict=True):
            conditions = node.cut(column, threshold, gap_branch)
            found[at, gap_branch == 0] = node.scored(conditions, tallies[at], objections[at])
    return [found[place] for place in sorted(found)]


def subsets(node: Node, column: int) -> Iterator[Split]:
    """Ways to part a column's levels in two. Gaps count as one more level.

    With two classes or a number, the best is a cut of the levels in order of rate or mean
    (Breiman and others, 1984), unless a limit on the size of leaves rules that cut out.
    """
    codes, group = node.levels(column)
    orderings, is_few = node.criterion.orderings(group, len(codes)), len(codes) <= FEW_LEVELS
    must_try_all = len(orderings) > 1
    for keys in () if must_try_all and is_few else orderings:
        rank = np.argsort(np.argsort(keys, kind="stable"))
        for size in range(1, len(codes)):
            yield (split := parting(node, column, codes, rank < size))
            must_try_all |= bool(split.objection)
    for members in range(1, 2 ** (len(codes) - 1)) if must_try_all and is_few else ():
        yield parting(node, column, codes, members >> np.arange(len(codes)) & 1)


def parting(node: Node, column: int, codes: Ints, side: Array) -> Split:
    """The split that keeps together the levels of one `side`, with the first level on the left."""
    is_left = side == side[0]
    return node.split(level_conditions(column, [codes[is_left].tolist(), codes[~is_left].tolist()]))
