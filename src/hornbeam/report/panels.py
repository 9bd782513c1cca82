"""What the panel says of each drawn node: its rows, its route for gaps, and its rival splits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.candidates.replay import Replay
from hornbeam.codes import BLEND
from hornbeam.errors import quoted
from hornbeam.explanation.ranking import Ranker
from hornbeam.explanation.steps import step_at
from hornbeam.guidance.ranks import level_numbers
from hornbeam.report.diagram import DrawnNode
from hornbeam.report.phrases import Phrase, in_words, phrases
from hornbeam.report.view import View
from hornbeam.table.dataset import Dataset
from hornbeam.tree.conditions import branch_conditions
from hornbeam.tree.data import TreeData
from hornbeam.wording import amount, percent, series

MOST_RIVALS = 4
SHARED_BY = 3  # rows; a category that fewer hold might name a person


@dataclass(frozen=True)
class Rival:
    split: str
    arithmetic: str
    chosen: bool
    tag: str
    whole: Phrase | None  # the same split, with a list of categories that can be opened


@dataclass(frozen=True)
class Panel:
    node: int
    condition: str
    title: str
    rows: str
    conditions: list[Phrase]
    asked_above: str  # the column of its own branch, whose categories start unfolded
    outcome: str
    gaps: str
    classes: Sequence[tuple[str, str, str, float]] = ()  # name, colour, rows and share
    other_classes: Sequence[str] = ()
    histogram: Any = None
    curves: Any = None
    reason: str = ""
    impurity: str = ""
    rivals: list[Rival] = field(default_factory=list)


def node_panels(view: View, boxes: list[DrawnNode]) -> list[Panel]:
    test, tree = view.test, view.tree
    panels = [
        Panel(
            box.node,
            box.condition,
            title=_title(box),
            rows=_rows(tree, box.node),
            conditions=phrases(tree, box.visit.merged.values()),
            asked_above=tree.asked(tree.parent[box.node]).name if box.node else "",
            outcome=_outcome(view, box.node),
            gaps="" if box.kind == "leaf" else _gaps(tree, box.node),
            **contents,
        )
        for box, contents in zip(boxes, view.contents([box.node for box in boxes]), strict=True)
    ]
    replay = Replay(anonymised(tree, test.data), test.data) if test.can_replay else None
    if replay is None or replay.difference:
        reason = "The competing questions can only be worked out from the whole training table."
        return [replace(panel, reason=reason if panel.gaps else "") for panel in panels]
    ranker = Ranker(replay)
    return [_with_rivals(panel, ranker, box) for panel, box in zip(panels, boxes, strict=True)]


def _title(box: DrawnNode) -> str:
    node = f"{box.node} ({quoted(box.card.name)})" if box.card.name else box.node
    return f"Leaf {node}" if box.kind == "leaf" else f"Node {node} asks about {box.question}"


def _rows(tree: TreeData, node: int) -> str:
    if not node:
        return f"All {amount(tree.rows[0])} training rows start here."
    share = percent(tree.rows[node] / tree.rows[0])
    return f"{amount(round(tree.rows[node], 1))} of the training rows ({share}) came here."


def _outcome(view: View, node: int) -> str:
    opening = "As a leaf it would predict" if view.tree.n_children[node] else "It predicts"
    said = f"{opening} {view.in_sentence(view.tree.decision[node, 0])}"
    if not view.tree.weight[node]:
        return f"{said}. With no rows, it {view.wording.without_rows(node)}."
    return f"{said}{view.support(node)} {view.wording.adjustment(node)}".strip()


def _gaps(tree: TreeData, node: int) -> str:
    column, route = tree.asked(node), int(tree.missing_branch[node])
    row = f"A row whose {column.name} is missing" + " or unknown" * column.is_category
    if route == BLEND:
        children = [child for child in tree.children(node) if tree.share[child]]
        parts = series([f"{percent(tree.share[child])} to node {child}" for child in children])
        return f"{row} is shared among the branches: {parts}."
    child, branch = tree.first_child[node] + route, branch_conditions(tree, node)[route]
    if tree.saw_missing[node]:
        return f"{row} goes to node {child}, as the training rows with gaps did."
    words = in_words(tree, branch) if branch.levels is None else ""
    said = f"{row} goes to node {child}{f' ({words})' if words else ''}."
    return said if tree.settings.guessed_profile else f"{said} Training had no gaps here."


def anonymised(tree: TreeData, data: Dataset) -> TreeData:
    """The tree, with no names for the rare categories of the columns that it does not use.

    Such columns still compete at each node, and may hold people's names or account numbers.
    """
    columns = list(tree.schema.columns)
    for at, column in enumerate(columns):
        if column.is_category and at not in tree.used_columns:
            codes = data.values[:, at]
            sizes = np.bincount(level_numbers(codes), data.frequency, len(column.levels) + 1)[1:]
            levels = tuple(
                level if sizes[code] >= SHARED_BY else f"rare value {code + 1}"
                for code, level in enumerate(column.levels)
            )
            columns[at] = structs.replace(column, levels=levels)
    return replace(tree, schema=structs.replace(tree.schema, columns=tuple(columns)))


def _with_rivals(panel: Panel, ranker: Ranker, box: DrawnNode) -> Panel:
    """The categories of a column that the tree does not use stay folded, as they may be names."""
    step, tree = step_at(ranker, box.visit, False, MOST_RIVALS, at_leaves=False), ranker.tree
    opened = {}
    if any(each.split.removesuffix(", or missing").endswith(" others") for each in step.candidates):
        firsts = (
            split.conditions[0] for split in ranker.rank(box.visit, False, MOST_RIVALS).splits
        )
        used = phrases(
            tree, (x for x in firsts if x.levels and x.column in tree.used_columns), False
        )
        opened = {each.name: each for each in used}
    rivals = [
        Rival(x.split, x.arithmetic, x.chosen, x.remarks, opened.get(x.column))
        for x in step.candidates
    ]
    impurity = f"{step.measure} = {step.arithmetic}" if rivals else ""
    impurity *= not tree.significance.size
    return replace(panel, reason=step.verdict, impurity=impurity, rivals=rivals)
