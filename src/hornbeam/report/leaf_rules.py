"""The leaves as rules, with how each did in training and on held-out rows."""

from dataclasses import dataclass

import numpy as np

from hornbeam.presentation.registry import wording_of
from hornbeam.report.assessment import Assessment, Basis
from hornbeam.report.phrases import Phrase, phrases
from hornbeam.report.view import FEW_ROWS, NodeCard, View
from hornbeam.tree.conditions import visit_path
from hornbeam.tree.data import TreeData
from hornbeam.wording import amount, percent

MOST_RULES = 64
RULES_OF_A_LARGE_TREE = 24
RULES_OF_EACH_CLASS, MOST_FILTERED = 3, 30  # so that a large tree has some for the filter to show


@dataclass(frozen=True)
class RuleLine:
    leaf: int
    conditions: list[Phrase]
    kind: int  # which of the table's `kinds` it predicts
    card: NodeCard
    warning: str
    training: tuple[str, str]  # the rows, and how it did on them
    held_out: tuple[str, str]


@dataclass(frozen=True)
class RuleTable:
    caption: str
    held_out_heading: str
    lines: list[RuleLine]
    kinds: list[tuple[int, str]]  # the classes to filter by, with how many rules each has


def rule_table(view: View) -> RuleTable:
    test, tree, tested = view.test, view.tree, view.test.predictions
    leaves = tree.leaves[np.argsort(-tree.rows[tree.leaves], kind="stable")]
    kind = tree.decision[:, 0].astype(int) if view.shows_rates else np.zeros(tree.n_nodes, int)
    kinds, totals = np.unique(kind[leaves], return_counts=True)
    if len(leaves) > MOST_RULES:
        is_shown = np.arange(len(leaves)) < RULES_OF_A_LARGE_TREE
        for each in kinds if len(kinds) <= MOST_FILTERED else ():
            is_shown[np.flatnonzero(kind[leaves] == each)[:RULES_OF_EACH_CLASS]] = True
        leaves = leaves[is_shown]
    reached = tree.router.leaves(test.data.values)[test.rows]

    def line(leaf: int) -> RuleLine:
        own = np.flatnonzero(reached == leaf)
        rows = tested.take(own)
        is_unsteady = (
            test.by_other_trees and is_compared and len(own) > 0 and view.is_unsteady(leaf, rows)
        )
        in_training = view.in_training(leaf) if tree.weight[leaf] else ""
        return RuleLine(
            leaf,
            phrases(tree, visit_path(tree, leaf)[-1].merged.values()),
            int(kind[leaf]),
            view.card(leaf),
            _warning(tree, leaf, is_unsteady),
            (amount(round(tree.rows[leaf], 1)), in_training),
            (amount(float(rows.copies().sum())), whose + view.on_rows(rows) if len(own) else ""),
        )

    # A leaf's rate among held-out training rows is just its rate in training.
    is_compared = test.basis is Basis.NEW_ROWS or (test.by_other_trees and view.rated is None)
    heading, whose = (
        ("Other trees, on its rows", "they were ") if test.by_other_trees else ("New rows", "")
    )
    heading *= is_compared
    caption = _caption(test, len(leaves), float(tree.rows[leaves].sum() / tree.rows[0]))
    if heading and test.by_other_trees:
        caption += (
            " A rule has no held-out record of its own, since it saw every row. The last column "
            "scores other trees, each grown without the rows that it is tested on."
        )
    shown = dict(zip(*np.unique(kind[leaves], return_counts=True), strict=True))
    places = {at: place for place, at in enumerate(view.tree.targets[0].shown)}
    choices = [
        (
            int(at),
            f"{view.style.classes[at]} ({f'{shown[at]:,} of ' * int(shown[at] < total)}{total:,})",
        )
        for at, total in sorted(zip(kinds, totals, strict=True), key=lambda x: places.get(x[0], 0))
        if at in shown and len(shown) > 1
    ]
    return RuleTable(
        f"{caption} {view.rule_note()}".strip(),
        heading,
        list(map(line, leaves.tolist())),
        choices,
    )


def _warning(tree: TreeData, leaf: int, is_unsteady: bool) -> str:
    if not tree.weight[leaf]:
        return f"No training rows; {wording_of(tree).without_rows(leaf)}."
    by_costs = tree.settings.costs and not tree.settings.shrinkage
    said = [
        wording_of(tree).adjustment(leaf) if by_costs or leaf in tree.overruled else "",
        "Few rows." if tree.rows[leaf] < FEW_ROWS else "",
        "Unsteady." if is_unsteady else "",
    ]
    return " ".join(filter(None, said))


def _caption(test: Assessment, shown: int, covered: float) -> str:
    tree = test.tree
    said = ["Each leaf is a rule, listed from the largest."]
    if shown < tree.n_leaves:
        said = [
            f"{shown} of the largest of {tree.n_leaves:,} rules, which cover {percent(covered)} of "
            "the training rows; hornbeam show --rules lists them all."
        ]
    if tree.blends:
        said.append(
            "A row with a gap is shared among several rules, so training counts can be fractions; "
            "a tested row counts under the rule with most of it."
        )
    else:
        said.append("Every row, gaps and all, meets exactly one rule.")
    return " ".join(said)
