"""A node's candidate splits in order of merit, with the one that the tree has among them."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hornbeam.candidates.replay import Replay
from hornbeam.candidates.search import Contenders, Search
from hornbeam.errors import HornbeamError
from hornbeam.growing.cart import cuts
from hornbeam.growing.nodes import Node, Split
from hornbeam.learners.registry import learner_of
from hornbeam.tree.conditions import Condition, Visit, branch_conditions, visit_path
from hornbeam.tree.data import TreeData
from hornbeam.wording import gain_scale

MAX_CANDIDATES = 200_000
SMALL_TABLE = 400  # cells
MOST_TIES = 8  # named within one column


@dataclass(frozen=True)
class Ranking:
    """`leaders` are the best split and all that tie with it, in the order that settles ties."""

    search: Search
    number: int
    node: Node
    splits: list[Split]
    size: int  # how many there were, if `splits` is only the first few
    leaders: list[Split]
    made: Split | None  # None at a leaf
    average_gain: float | None = None

    @cached_property
    def scale(self) -> float:
        """The size of number that the node's figures are rounded to suit."""
        return gain_scale(self.node.criterion.impurity, (split.gain for split in self.splits))


class Ranker:
    """Ranks the splits at any number of nodes from one encoding of the table."""

    def __init__(self, replay: Replay) -> None:
        self.replay, self.tree = replay, replay.tree
        self.search = learner_of(self.tree.settings).search(replay)
        is_small = replay.data.n_cells <= SMALL_TABLE
        self.lists_every_split = is_small and self.search.every_cut_competes
        self._by_path: dict[tuple[Condition | None, ...], Contenders] = {}

    def for_tree(self, tree: TreeData) -> "Ranker":
        """For another tree of the same rows and learner, without preparing the table again."""
        twin = copy(self)
        twin.tree, twin.replay = tree, self.replay.for_tree(tree)
        twin.search = copy(self.search)
        twin.search.tree, twin.search.replay = tree, twin.replay
        return twin

    def rank(self, visit: Visit, every: bool | None = None, most: int | None = None) -> Ranking:
        """With `every` None, small tables list every split, and others each column's best."""
        node = self.replay.node(visit.node)
        if not len(node.rows):
            return Ranking(self.search, visit.node, node, [], 0, [], None)
        every = self.lists_every_split if every is None else every
        if every and most is None:
            _refuse_too_many(node, visit.node)
        found = Contenders([], 0) if node.is_pure else self.search.contenders(node, every, most)
        ranked, leaders, made = self._with_own_split(visit, node, found)
        if leaders and not every and self.search.every_cut_competes:
            leaders[1:1] = _tied_cuts(node, leaders)
        kept = ranked[:most]
        if made is not None and made not in kept:
            kept[-1] = made
        size = max(found.size, len(ranked))
        return Ranking(self.search, visit.node, node, kept, size, leaders, made, found.average_gain)

    def by_column(self, number: int) -> Ranking:
        """Just one split for each column. The search is made once for all trees with that path."""
        visits, node = visit_path(self.tree, number), self.replay.node(number)
        if not len(node.rows) or node.is_pure:
            return Ranking(self.search, number, node, [], 0, [], None)
        if (path := tuple(visit.branch for visit in visits)) not in self._by_path:
            self._by_path[path] = self.search.contenders(node, False, None)
        ranked, leaders, made = self._with_own_split(visits[-1], node, found := self._by_path[path])
        best = {split.column: split for split in reversed(ranked)}
        kept = [split for split in ranked if split is best[split.column]]
        return Ranking(
            self.search, number, node, kept, len(kept), leaders, made, found.average_gain
        )

    def _with_own_split(
        self, visit: Visit, node: Node, found: Contenders
    ) -> tuple[list[Split], list[Split], Split | None]:
        """The splits in order of merit, those that lead, and the tree's own among them."""
        splits, made = list(found.splits), None
        if self.tree.n_children[visit.node]:
            made = _include(node, splits, self.search.score(node, _asked(self.tree, visit)))
        return *_in_order(splits, self.search.margin(node)), made


def _include(node: Node, splits: list[Split], made: Split) -> Split:
    """Put the tree's own split in the list, in place of the candidate that it came from."""
    for at, split in enumerate(splits):
        if node.same_split(split, made):
            splits[at] = replace(split, conditions=made.conditions, tally=made.tally)
            return splits[at]
    splits.append(made)
    return made


def _tied_cuts(node: Node, leaders: list[Split]) -> list[Split]:
    """Listing only each column's best would hide a tie within the winning column."""
    best = leaders[0]
    if node.column(best.column).is_category:
        return []
    return [
        cut
        for cut in cuts(node, best.column, MOST_TIES)
        if not cut.objection and abs(cut.merit - best.merit) <= node.criterion.margin
        if not any(node.same_split(cut, each) for each in leaders)
    ]


def _refuse_too_many(node: Node, number: int) -> None:
    columns = range(len(node.data.schema.columns))
    if len(node.rows) * len(columns) > MAX_CANDIDATES:
        count = sum(len(np.unique(node.cells(column))) - 1 for column in columns)
        if count > MAX_CANDIDATES:
            raise HornbeamError(
                f"Node {number} has about {count:,} candidates, and at most "
                f"{MAX_CANDIDATES:,} can be listed. Ask for the best few with most=100, or "
                "--most 100 on the command line."
            )


def _asked(tree: TreeData, visit: Visit) -> list[Condition]:
    """A node's branches as the printed tree has them, less the levels that cannot get there."""
    conditions = branch_conditions(tree, visit.node)
    above = visit.merged.get(conditions[0].column)
    if above is None or above.levels is None:
        return conditions
    return [replace(each, levels=above.levels & (each.levels or set())) for each in conditions]


def _in_order(splits: list[Split], margin: float) -> tuple[list[Split], list[Split]]:
    """The splits by merit, with those that could not win last; and the ones tied for first."""
    by_merit = sorted(enumerate(splits), key=lambda pair: (bool(pair[1].objection), -pair[1].merit))
    tiers: list[list[tuple[int, Split]]] = []
    for place, split in by_merit:
        head = tiers[-1][0][1] if tiers else None
        is_alike = head is not None and bool(head.objection) == bool(split.objection)
        if head is None or not is_alike or split.merit < head.merit - margin:
            tiers.append([])
        tiers[-1].append((place, split))
    ordered = [[split for _, split in sorted(tier, key=lambda pair: pair[0])] for tier in tiers]
    leaders = ordered[0] if ordered and not ordered[0][0].objection else []
    return [split for tier in ordered for split in tier], leaders
