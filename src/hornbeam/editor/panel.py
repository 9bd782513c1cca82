"""The panel of the selected node: what it holds, what it could ask, and the cut being tried."""

from dataclasses import dataclass

import numpy as np

from hornbeam.codes import BLEND
from hornbeam.editing.questions import APART
from hornbeam.editing.steps import Stage
from hornbeam.editor import cuts
from hornbeam.explanation.ranking import Ranking
from hornbeam.growing.nodes import Split
from hornbeam.report.phrases import Phrase, phrases
from hornbeam.report.view import View
from hornbeam.table.cells import format_cell
from hornbeam.tree.conditions import Condition, branch_conditions, is_range, visit_path
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted, figure, p_value

MOST_OFFERS, LEVELS_SHOWN = 5, 3
GROWN_LEAVES = 4


@dataclass(frozen=True)
class Offer:
    """A column's best split. `strength` is its merit, as a share of the best one's."""

    column: int
    name: str
    answer: str
    strength: float
    merit: str
    is_current: bool
    moving: list[tuple[str, object]]  # for the node's own column, the fields of a move to it


@dataclass(frozen=True)
class CutForm:
    column: int
    name: str
    rate_title: str
    action: str  # "move" if the node has a cut of this column, and otherwise "split"
    sign: str  # of the first branch's comparison
    histogram: cuts.Histogram | None
    levels: cuts.Levels | None
    gaps: float  # how many rows have one
    missing: str  # as `Draft.split` takes it; empty leaves it to the draft


@dataclass(frozen=True)
class Panel:
    node: int
    is_leaf: bool
    summary: str
    conditions: list[Phrase]
    own_decision: str
    offers: list[Offer]
    cut: CutForm | None


def panel_of(view: View, stage: Stage, node: int, column: int | None) -> Panel:
    tree, ranking = view.tree, stage.ranker.by_column(node)
    if column is None or not 0 <= column < len(tree.schema.columns):
        best = ranking.splits[0].column if ranking.splits else 0
        column = int(tree.column[node]) if tree.n_children[node] else best
    shown = [x for at, x in enumerate(ranking.splits) if at < MOST_OFFERS or x.column == column]
    own = tree.decide(tree.value[[node]])[0, 0]
    return Panel(
        node,
        is_leaf=not tree.n_children[node],
        summary=", ".join(filter(None, size_and_rate(view, tree, node, focus_at(tree, node)))),
        conditions=phrases(tree, visit_path(tree, node)[-1].merged.values(), every_route=False),
        own_decision=""
        if node in tree.overruled and tree.outcome.predicts_outputs
        else view.style.outcome(own),
        offers=[_offer(view, ranking, split) for split in shown],
        cut=_cut_form(view, ranking, column) if tree.weight[node] else None,
    )


def focus_at(tree: TreeData, node: int) -> int:
    """The class whose rate the panel shows: where none stands out, the node's commonest."""
    positive = tree.outcome.positive
    return int(tree.observed[node].argmax()) if positive is None else positive


def size_and_rate(view: View, tree: TreeData, node: int, focus: int) -> tuple[str, str]:
    """`1,432 rows` and `14.2% "bad"`, in the view's tree or in one that is being tried."""
    rate = view.wording.rate_in_words(float(tree.observed[node, focus]), focus)
    return counted(round(tree.rows[node], 1), "row"), rate if tree.weight[node] else ""


def _offer(view: View, ranking: Ranking, split: Split) -> Offer:
    first, *others = split.conditions
    answer = view.style.answer(first, max_levels=LEVELS_SHOWN)
    if len(others) > 1:
        answer = f"{len(split.conditions):,} branches"
    elif 0 < len(others[0].levels or ()) < len(first.levels or ()) and not is_range(
        view.tree, first
    ):
        answer = view.style.answer(others[0], max_levels=LEVELS_SHOWN)
    merit = p_value(split.test.log_adjusted) if split.test else f"gain {figure(split.gain)}"
    strength = split.merit / (max(each.merit for each in ranking.splits) or 1)
    name = view.tree.schema.names[split.column]
    moving = _moving(view.tree, ranking.number, split)
    return Offer(split.column, name, answer, strength, merit, split is ranking.made, moving)


def _moving(tree: TreeData, node: int, split: Split) -> list[tuple[str, object]]:
    if not (
        tree.column[node] == split.column and tree.n_children[node] == len(split.conditions) == 2
    ):
        return []
    first, second = split.conditions
    if not second.admits_values:
        return [("missing", APART)]
    route = [("missing", name) for name, x in (("first", first), ("second", second)) if x.gaps]
    if first.levels is None:
        return [("threshold", format_cell(tree.asked(node), first.high)), *route]
    return [*(("levels", code) for code in sorted(first.levels)), *route]


def _cut_form(view: View, ranking: Ranking, at: int) -> CutForm:
    tree, node, rows = view.tree, ranking.number, ranking.node
    branches: tuple[Condition, ...] = next(
        (x.conditions for x in ranking.splits if x.column == at), ()
    )
    if is_own := tree.column[node] == at and tree.n_children[node] == 2:
        branches = tuple(branch_conditions(tree, node))
    first, column = next(iter(branches), None), tree.schema.columns[at]
    missing, focus = "", focus_at(tree, node)
    if len(branches) == 2 and not branches[1].admits_values:
        missing = APART
    elif is_own and tree.missing_branch[node] != BLEND:
        missing = ("first", "second")[tree.missing_branch[node]]
    is_gap, is_dragged = np.isnan(rows.cells(at)), cuts.is_cut_in_order(column, first)
    return CutForm(
        at,
        column.name,
        view.wording.rate_title(focus),
        "move" if is_own else "split",
        "up to" if column.is_category else "<" if tree.strict else "≤",
        cuts.histogram(view, rows, at, first, focus) if is_dragged else None,
        None if is_dragged else cuts.levels(view, rows, at, first, focus),
        float(rows.data.copies()[rows.rows[is_gap]].sum()),
        missing,
    )
