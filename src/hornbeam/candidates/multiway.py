"""The tests that ID3 and C4.5 try at a node. The scores come from the learners' own contests."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from hornbeam.candidates.replay import Replay
from hornbeam.candidates.search import Contenders, Search, count_cuts
from hornbeam.growing.c45 import C45Grower
from hornbeam.growing.cart import cuts
from hornbeam.growing.id3 import Id3Grower
from hornbeam.growing.nodes import Node, Split, top_indices
from hornbeam.kernels.information import ALMOST
from hornbeam.outcomes.criteria import Criterion, Entropy, Tally
from hornbeam.tree.conditions import Condition, cut_conditions, level_conditions
from hornbeam.wording import amount, counted


def _by_level(node: Node, column: int, with_gaps: bool) -> tuple[Condition, ...]:
    """A branch for each level that the node holds."""
    codes = node.levels(column)[0].tolist()
    return level_conditions(column, [[code] for code in codes if with_gaps or code >= 0])


class Id3Search(Search):
    """ID3 cuts numbers just as CART does with entropy."""

    @cached_property
    def grower(self) -> Id3Grower:
        return Id3Grower(self.replay.data, self.settings)

    def contenders(self, node: Node, every: bool, most: int | None) -> Contenders:
        contest, size = self.grower.contest(node.rows), 0
        assert contest.threshold is not None
        splits: list[Split] = []
        for column in np.flatnonzero(contest.scores["possible"]).tolist():
            if node.column(column).is_category:
                conditions = _by_level(node, column, with_gaps=True)
            elif every:
                splits, size = splits + cuts(node, column, most), size + count_cuts(node, column)
                continue
            else:
                has_gaps = np.isnan(node.cells(column)).any()
                gap_branch = int(not contest.scores["gaps_left"][column]) if has_gaps else None
                conditions = cut_conditions(column, float(contest.threshold[column]), gap_branch)
            gain = float(contest.gain[column])
            splits.append(Split(conditions, node.tally(conditions), gain, gain))
            size += 1
        return Contenders(splits, size)

    def score(self, node: Node, conditions: Sequence[Condition]) -> Split:
        return node.scored(conditions, node.tally(conditions))

    def why_no_split(self, splits: Sequence[Split], best: Split | None) -> str | None:
        return None if best and best.gain else "no column gains any information."


class C45Search(Search):
    """Each column enters one test, its cut chosen by gain; the tests compete by gain ratio."""

    every_cut_competes = False

    def __init__(self, replay: Replay) -> None:
        super().__init__(replay)
        grower = C45Grower(replay.data, self.settings)
        self._contest = lru_cache(1)(lambda node: grower.contest(node.rows, node.shares))
        self._known = lru_cache(1)(_with_values)

    def contenders(self, node: Node, every: bool, most: int | None) -> Contenders:
        contest, splits, size = self._contest(node), [], 0
        assert contest.threshold is not None
        for column in range(len(contest.scores["possible"])):
            entered = None
            if not node.column(column).is_category:
                if contest.scores["possible"][column]:
                    cut = cut_conditions(column, float(contest.threshold[column]), None)
                    entered = self._entered(node, cut)
            elif len(branches := _by_level(node, column, with_gaps=False)) > 1:
                entered = self._entered(node, branches)
            splits += [entered] if entered else []
            if every and not node.column(column).is_category:
                others = self._other_cuts(node, column, entered, most)
                splits, size = splits + others.splits, size + others.size
            else:
                size += bool(entered)
        return Contenders(splits, size, float(contest.average_gain))

    def score(self, node: Node, conditions: Sequence[Condition]) -> Split:
        """This matters only for a test that was raised here, and never entered the contest."""
        objection = "is not its column's best cut for these rows"
        return self._scored(node, conditions, node.tally(conditions), objection)

    def why_too_small(self, node: int) -> str | None:
        weight, cases = self.tree.weight[node], self.settings.min_cases
        if weight >= 2 * cases * ALMOST:
            return None
        return f"its weight of {amount(weight)} cannot give two branches {counted(cases, 'case')}."

    def why_no_split(self, splits: Sequence[Split], best: Split | None) -> str | None:
        return None if best else "no test has both enough cases in its branches and a gain."

    def why_pruned(self) -> str:
        if self.settings.prune is None:
            return "Its subtree got no more training rows right than a leaf does."
        return "Its subtree was not expected to make fewer errors than a leaf."

    def _scored(
        self, node: Node, conditions: Sequence[Condition], tally: Tally, objection: str
    ) -> Split:
        total, column = node.criterion.total, conditions[0].column
        known, before = float(tally.weight.sum()), self._known(node, column).impurity
        penalty = float(self._contest(node).cut_penalty[column])
        gain = known / total * (before - float(tally.weighted_impurity)) - penalty
        information = float(Entropy.of_weights(np.append(tally.weight, max(total - known, 0))))
        merit = gain / information if information else 0.0
        return Split(tuple(conditions), tally, gain, merit, objection, penalty, before, information)

    def _entered(self, node: Node, conditions: Sequence[Condition]) -> Split:
        contest, column = self._contest(node), conditions[0].column
        too_few = f"does not give two branches {counted(self.settings.min_cases, 'case')} each"
        split = self._scored(node, conditions, node.tally(conditions), too_few)
        if not contest.scores["possible"][column]:
            return split
        objection = ""
        if not contest.usable[column]:
            objection = "gains no more than its cut costs"
        elif contest.net_gain[column] <= node.criterion.margin:
            objection = "gains nothing"
        elif not contest.averaged.any():
            objection = "has too many levels to set an average gain"
        elif not contest.eligible[column]:
            objection = "gains less than the average"
        gain, merit = float(contest.net_gain[column]), float(contest.gain_ratio[column])
        return replace(split, gain=gain, merit=merit, objection=objection)

    def _other_cuts(
        self, node: Node, column: int, entered: Split | None, most: int | None
    ) -> Contenders:
        """The cuts that lost within their column, each shown at the value just below it."""
        cells, margin = node.cells(column), node.criterion.margin
        distinct, group = np.unique(cells[~np.isnan(cells)], return_inverse=True)
        if len(distinct) < 2:
            return Contenders([], 0)
        tallies, splits = self._known(node, column).of_cuts(group, len(distinct)), []
        for at in top_indices(-tallies.weighted_impurity, most, margin).tolist():
            cut = cut_conditions(column, float(distinct[at]), None)
            split = self._scored(node, cut, tallies[at], "lost to another cut of its column")
            if entered is None or split.gain > entered.gain + margin:
                splits.append(replace(split, objection="leaves too few cases on one side"))
            elif not node.same_split(split, entered):
                splits.append(split)
        return Contenders(splits, len(distinct) - 1)


def _with_values(node: Node, column: int) -> Criterion:
    """The rows that have a value in a column."""
    return node.criterion.take(~np.isnan(node.cells(column)))
