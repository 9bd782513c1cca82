"""Every column's test at a node of a conditional tree, each with that column's best cut."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from hornbeam.candidates.search import Contenders, Search
from hornbeam.growing.conditional import COLUMNS_TRIED, best_cut, is_significant, least_rows
from hornbeam.growing.independence import TIE, Tester
from hornbeam.growing.nodes import Node, Split
from hornbeam.tree.conditions import Condition
from hornbeam.wording import counted, p_value


class ConditionalSearch(Search):
    every_cut_competes = False

    @cached_property
    def tester(self) -> Tester:
        data = self.replay.data
        return Tester(data, type(self.tree.outcome), data.profile())

    def contenders(self, node: Node, every: bool, most: int | None) -> Contenders:
        tests = self.tester.tests(responses := self.tester.responses(node.rows))
        splits, least = dict[int, Split](), least_rows(node)
        for place, at in enumerate(tests.in_order().tolist()):
            column, test = int(tests.columns[at]), tests[at]
            allowed = best_cut(node, column, responses, least)
            objections = {
                "is not significant": not is_significant(test, self.settings),
                f"has no cut with {counted(least, 'row')} a side": not allowed,
                f"is not among the best {COLUMNS_TRIED}": place >= COLUMNS_TRIED
                and all(each.objection for each in splits.values()),
            }
            objection = next((words for words, holds in objections.items() if holds), "")
            conditions = allowed or best_cut(node, column, responses, 0)
            split = node.scored(conditions, node.tally(conditions), objection)
            splits[column] = replace(split, merit=-test.log_p, test=test)
        return Contenders([splits[column] for column in sorted(splits)], len(splits))

    def score(self, node: Node, conditions: Sequence[Condition]) -> Split:
        """This matters only on other rows than the tree's own."""
        split = node.scored(conditions, node.tally(conditions), "is not these rows' best cut")
        tests = self.tester.tests(self.tester.responses(node.rows))
        for at in (tests.columns == split.column).nonzero()[0].tolist():
            return replace(split, merit=-tests[at].log_p, test=tests[at])
        return replace(split, merit=0.0)

    def margin(self, node: Node) -> float:
        return TIE

    def why_no_split(self, splits: Sequence[Split], best: Split | None) -> str | None:
        splits = sorted(splits, key=lambda each: -each.merit)
        if best is not None or not splits or (test := splits[0].test) is None:
            return None if splits else "no column can be tested, since none varies with the target."
        name, alpha = self.tree.schema.names[splits[0].column], self.settings.alpha
        if is_significant(test, self.settings):
            return f"its most significant column, {name}, {splits[0].objection}."
        return (
            f"no column is significant. The best is {name}, with an adjusted "
            f"{p_value(test.log_adjusted)}, and alpha is {alpha:g}."
        )
