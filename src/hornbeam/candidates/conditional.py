"""Every column's test at a node of a conditional tree, each with that column's best cut."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from hornbeam.candidates.search import Contenders, Search
from hornbeam.growing.conditional import COLUMNS_TRIED, Cut, best_cut, least_rows
from hornbeam.growing.independence import TIE, Tester, Tests
from hornbeam.growing.nodes import ColumnTest, Node, Split
from hornbeam.tree.conditions import Condition, level_conditions
from hornbeam.wording import counted, p_value


class ConditionalSearch(Search):
    every_cut_competes = False

    @cached_property
    def tester(self) -> Tester:
        data = self.replay.data
        return Tester(data, type(self.tree.outcome), data.profile())

    def _tests(self, node: Node) -> Tests:
        return self.tester.tests(node.rows.astype(np.uint32), np.array([[0, len(node.rows)]]))

    def contenders(self, node: Node, every: bool, most: int | None) -> Contenders:
        tests, rows, splits = self._tests(node), node.rows.astype(np.uint32), list[Split]()
        least, tried = least_rows(node.n_rows, self.settings), tests.in_order(COLUMNS_TRIED)[0]
        columns = np.flatnonzero(tests.freedom[0]).tolist()
        cuts = {column: best_cut(self.tester, rows, column, least) for column in columns}
        for column in columns:
            test = tests.at(0, column)
            objections = {
                "is not significant": not self._is_significant(test),
                f"has no cut with {counted(least, 'row')} a side": not cuts[column],
                f"is not among the best {COLUMNS_TRIED}": not any(map(cuts.get, tried)),
            }
            objection = next((words for words, holds in objections.items() if holds), "")
            if cut := cuts[column] or best_cut(self.tester, rows, column, 0):
                conditions = _conditions(node, cut)
                split = node.scored(conditions, node.tally(conditions), objection)
                splits.append(replace(split, merit=-test.log_p, test=test))
        return Contenders(splits, len(splits))

    def score(self, node: Node, conditions: Sequence[Condition]) -> Split:
        """This matters only on other rows than the tree's own."""
        split = node.scored(conditions, node.tally(conditions), "is not these rows' best cut")
        test = self._tests(node).at(0, split.column)
        return replace(split, merit=-test.log_p, test=test if test.freedom else None)

    def _is_significant(self, test: ColumnTest) -> bool:
        return test.log_adjusted < math.log(self.settings.alpha)

    def margin(self, node: Node) -> float:
        return TIE

    def why_no_split(self, splits: Sequence[Split], best: Split | None) -> str | None:
        splits = sorted(splits, key=lambda each: -each.merit)
        if best is not None or not splits or (test := splits[0].test) is None:
            return None if splits else "no column can be tested, since none varies with the target."
        name, alpha = self.tree.schema.names[splits[0].column], self.settings.alpha
        if self._is_significant(test):
            return f"its most significant column, {name}, {splits[0].objection}."
        return (
            f"no column is significant. The best is {name}, with an adjusted "
            f"{p_value(test.log_adjusted)}, and alpha is {alpha:g}."
        )


def _conditions(node: Node, cut: Cut) -> tuple[Condition, ...]:
    if node.has_sets(cut.column):
        sides = ([*map(int, cut.side(at)), *[-1] * (at == cut.gap_branch)] for at in (0, 1))
        return level_conditions(cut.column, list(sides))
    [threshold] = node.thresholds(cut.column, cut.side(0)[-1:], cut.side(1)[:1])
    return node.cut(cut.column, threshold, cut.gap_branch)
