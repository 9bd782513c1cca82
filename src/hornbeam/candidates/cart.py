"""The splits that CART tries at a node: each column's best, from the engine, or all of them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from msgspec import structs

from hornbeam.candidates.search import Contenders, Search, count_cuts
from hornbeam.growing.cart import FEW_LEVELS, best_split, cuts, every_subset, ordered_subsets
from hornbeam.growing.engine.local import Engine
from hornbeam.growing.engine.problem import NO_LIMIT, changed
from hornbeam.growing.fast_cart import KERNEL_CRITERIA
from hornbeam.growing.nodes import Node, Split
from hornbeam.native.types import Record
from hornbeam.settings import HISTOGRAM_CRITERIA, RATE_CRITERIA
from hornbeam.threads import map_threads
from hornbeam.tree.conditions import Condition, level_conditions


class CartSearch(Search):
    """Limits on depth, node size and gain are lifted, so that a leaf shows what it passed up."""

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.replay.data, structs.replace(self.settings, splitter="best"))

    @cached_property
    def rules(self) -> Record:
        rules = self.engine.rules(self.settings, np.arange(len(self.replay.data)))
        return changed(rules, max_depth=NO_LIMIT, min_split=2, min_gain=-np.inf, random_cuts=False)

    def contenders(self, node: Node, every: bool, most: int | None) -> Contenders:
        best_of = {split.column: split for split in self._best_of_columns(node)}
        if not every:
            return Contenders(list(best_of.values()), len(best_of))
        splits, size = list[Split](), 0
        for column in range(len(self.tree.schema.columns)):
            has_sets, first = node.has_sets(column), best_of.get(column)
            own = self._subsets(node, column) if has_sets else cuts(node, column, most)
            n_own = len(own) if has_sets else count_cuts(node, column)
            # The engine settles ties between sets of levels; cuts are in its order already.
            if has_sets or not self._searched_fully(node, column):
                own = [each for each in own if not (first and node.same_split(each, first))]
                if not self._searched_fully(node, column):
                    own = [_unless_missed(each, first, node.criterion.margin) for each in own]
                own[:0] = filter(None, [first])
            splits, size = splits + own, size + max(n_own, len(own))
        return Contenders(splits, size)

    def score(self, node: Node, conditions: Sequence[Condition]) -> Split:
        return self._less_penalty(node, node.score_split(conditions))

    def other_grounds(self) -> str:
        return self.why_not_best() or ""

    def why_not_best(self) -> str | None:
        if not self.settings.refined:
            return None
        return (
            "The tree was refined after it grew: each split was judged again, by the training "
            "loss of the subtrees under it."
        )

    def _best_of_columns(self, node: Node) -> list[Split]:
        if self.settings.criterion not in KERNEL_CRITERIA:
            each = (best_split(node, [column]) for column in range(len(self.tree.schema.columns)))
            return list(filter(None, each))
        found = self.engine.best_by_column_of(self.rules, node.rows)

        def scored(split: Record) -> Split:
            column = int(split["column"])
            gap_branch = int(not split["gaps_left"]) if split["saw_gaps"] else None
            if split["n_levels"]:
                codes, sides = np.divmod(found.subset(split), 2)
                groups = [codes[sides == at].tolist() + [-1] * (at == gap_branch) for at in (0, 1)]
                return self.score(node, level_conditions(column, groups))
            [cut] = node.thresholds(column, np.array([split["low"]]), np.array([split["high"]]))
            return self.score(node, node.cut(column, cut, gap_branch))

        return map_threads(
            scored, list(found.records), self.engine.threads_for(len(node.rows) // 4)
        )

    def _searched_fully(self, node: Node, column: int) -> bool:
        """Whether the engine is sure to find the best of the splits that are listed as allowed."""
        if not node.has_sets(column):
            return not (self.engine.by_medians and self.settings.monotonic_cst)
        by_one_order = self.settings.criterion not in (*HISTOGRAM_CRITERIA, *RATE_CRITERIA)
        return not by_one_order and len(node.levels(column)[0]) <= FEW_LEVELS

    def _subsets(self, node: Node, column: int) -> list[Split]:
        """Every way to part a few levels; for many, the cuts of their order by rate or mean."""
        codes, level = node.levels(column)
        if len(codes) <= FEW_LEVELS:
            splits = every_subset(node, column, codes, first_bit=1)
        else:
            means = node.criterion.tally(node.criterion.sums(level, len(codes))).mean
            splits = ordered_subsets(node, column, codes, means)
        return [self._less_penalty(node, split) for split in splits]

    def _less_penalty(self, node: Node, split: Split) -> Split:
        """`level_penalty` takes from a set of levels' gain what they would gain by chance."""
        settings = self.settings
        if not (settings.level_penalty and node.has_sets(split.column)) or self.engine.by_medians:
            return split
        n_groups = len(node.levels(split.column)[0])
        chance = 0.5 / math.log(2) if settings.criterion == "entropy" else node.criterion.impurity
        weight = node.criterion.total / self.engine.units.weight
        penalty = settings.level_penalty * (n_groups - 2) * chance * 2 / math.pi / weight
        return replace(split, merit=split.gain - penalty, penalty=penalty)


def _unless_missed(split: Split, found: Split | None, margin: float) -> Split:
    if split.objection or (found is not None and split.merit <= found.merit + margin):
        return split
    return replace(split, objection="was not open to the search")
