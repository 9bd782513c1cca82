"""Why a row gets its prediction: the conditions it met, and the evidence where it ended."""

from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.errors import nearest, quoted
from hornbeam.presentation.registry import wording_of
from hornbeam.table.cells import decode_cell, plain
from hornbeam.table.schema import Column
from hornbeam.tree.conditions import Condition, answer, describe, visit_path, walk
from hornbeam.tree.data import TreeData, single_target
from hornbeam.tree.router import WORTH_COMPILING
from hornbeam.tree.rows import Rows, cell_words, encode_row, encode_rows
from hornbeam.wording import int_if_whole, percent

# A gap; a category that training never saw; one that it saw, but not at this question.
Flag: TypeAlias = Literal["missing", "unknown", "unseen"]
# The columns in which a row took the route for gaps, each with its category or None.
Detours: TypeAlias = dict[int, Any]

LEVELS_SHOWN = 5
LEAVES_SHOWN = 5


@dataclass(frozen=True)
class Reason:
    """All that the tree asked of one column. `flag` is set if the route for gaps was taken."""

    column: str
    value: Any
    condition: str
    flag: Flag | None
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Evidence:
    """The training rows of a leaf that the row reached. All of it is observed, not predicted."""

    leaf: int
    share: float  # of the row; below 1 only where C4.5 blends
    conditions: tuple[str, ...]
    rows: float
    counts: dict[Any, float] | None
    rates: dict[Any, float] | None  # by weight
    mean: float | None
    spread: float | None
    quartiles: tuple[float, ...] | None = None
    events: float | None = None  # for rates and survival, whose `mean` is the rate or the risk
    exposure: float | None = None
    median_time: float | None = None


@dataclass(frozen=True)
class Explanation:
    """`leaf`, `path` and `reasons` are those of the heaviest leaf, if the row reached several."""

    prediction: Any
    probabilities: dict[Any, float] | None
    leaf: int
    path: tuple[int, ...]
    reasons: tuple[Reason, ...]
    evidence: tuple[Evidence, ...]
    lines: tuple[str, ...] = field(repr=False)
    segment: str | None = None  # the name of that leaf's
    contributions: dict[str, float] | None = None  # to the number, or the predicted class's chance
    base: float | None = None  # what they start from

    def __str__(self) -> str:
        return "\n".join(self.lines)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def explain(model: Any, row: Any, *, contributions: bool = False) -> Explanation:
    """Why the tree predicts what it does for one row.

    The row is a dict, a pandas Series, a list of cells or a table of one row. With
    `contributions`, each column's Shapley value is listed too.

    >>> print(explain(model, X.iloc[0]))
    """
    tree = single_target(model, "explain")
    rows = encode_row(tree, row)
    ends = tree.router.reach(rows.values)
    order = np.lexsort((ends.node, -ends.share.round(12)))
    leaves, shares = ends.node[order].tolist(), ends.share[order].tolist()
    reasons = [_reasons(tree, rows, leaf) for leaf in leaves]
    found = tuple(_evidence(tree, *each) for each in zip(leaves, shares, reasons, strict=True))
    outputs = tree.outputs(rows.values)
    prediction = plain(tree.predict_encoded(rows.values)[0])
    chances = tree.outcome.by_class(outputs[0].tolist())

    wording = wording_of(tree)
    lines = [f"Predicts {wording.conclusion(prediction, leaves[0])} for {wording.subject}"]
    if chances is not None:
        lines[0] += f" (chance {percent(chances[prediction])})"
    if len(found) == 1:
        lines[0] += ", because" if reasons[0] else ", as it does for every row."
        lines += [f"  {reason}" for reason in reasons[0]]
        lines.append(f"{wording.leaf_title(leaves[0])} had {wording.evidence(leaves[0])}.")
        remarks = wording.distribution, wording.adjustment, wording.cuts_by_hand
        lines += filter(None, (remark(leaves[0]) for remark in remarks))
    else:
        lines[0] += f", by blending {len(found):,} leaves."
        lines += _blend_lines(tree, found, reasons)
        if leaves[0] in tree.overruled:
            lines.append(f"Leaf {leaves[0]} has most of the row, and its decision was set by hand.")
        else:
            lines += filter(None, [wording.overruling(outputs[0])])
    path, name = tuple(tree.path(leaves[0])), tree.segment_names.get(leaves[0])
    said = Explanation(prediction, chances, leaves[0], path, reasons[0], found, tuple(lines), name)
    return _with_contributions(said, tree, rows) if contributions else said


def _with_contributions(said: Explanation, tree: TreeData, rows: Rows) -> Explanation:
    from hornbeam.explanation.contributions import shapley_values

    focus = tree.outcome.output_behind(tree.decisions(rows.values)[0, 0])
    values, bases = shapley_values(tree, rows.values)
    shares, base, wording = values[0, :, focus].tolist(), float(bases[focus]), wording_of(tree)
    ranked = sorted(tree.used_columns, key=lambda at: -abs(shares[at]))
    what = wording.output_name(focus)
    start, end = wording.rate(base), wording.rate(float(tree.outputs(rows.values)[0, focus]))
    lines = [f"From the average {what}, {start}, to this row's {end}, by Shapley values:"]
    for at in ranked:
        column, cell = rows.columns[at], float(rows.cells[0, at])
        lines.append(f"  {wording.shift(shares[at])}: {column.name} is {cell_words(column, cell)}")
    by_name = {tree.schema.columns[at].name: shares[at] for at in ranked}
    shown = (*said.lines, *lines) if ranked else said.lines
    return replace(said, lines=shown, contributions=by_name, base=base)


def _blend_lines(
    tree: TreeData, found: tuple[Evidence, ...], reasons: list[tuple[Reason, ...]]
) -> list[str]:
    lines = []
    for end, its_reasons in zip(found[:LEAVES_SHOWN], reasons, strict=False):
        predicts = f"predicts {wording_of(tree).prediction(plain(tree.prediction[end.leaf]))}"
        if (name := tree.segment_names.get(end.leaf)) is not None:
            predicts = f"{quoted(name)}; {predicts}"
        lines.append(f"{percent(end.share)} of the row goes to leaf {end.leaf} ({predicts}):")
        lines += [f"  {reason}" for reason in its_reasons]
        lines.append(f"  The leaf had {wording_of(tree).evidence(end.leaf)}.")
    if rest := found[LEAVES_SHOWN:]:
        share = percent(sum(end.share for end in rest))
        lines.append(f"The last {share} goes to {len(rest):,} more.")
    return lines


def _evidence(tree: TreeData, leaf: int, share: float, reasons: tuple[Reason, ...]) -> Evidence:
    conditions, facts = tuple(reason.condition for reason in reasons), tree.outcome.facts(leaf)
    rows = int_if_whole(tree.rows[leaf])
    figures = facts.counts, facts.rates, facts.mean, facts.spread, facts.quartiles
    return Evidence(
        leaf, share, conditions, rows, *figures, facts.events, facts.exposure, facts.median_time
    )


def _reasons(tree: TreeData, rows: Rows, leaf: int) -> tuple[Reason, ...]:
    story, stories = _detours(tree, rows, np.array([leaf]))
    detours, reasons = stories[story[0]], []
    for at, condition in visit_path(tree, leaf)[-1].merged.items():
        column, cell = rows.columns[at], float(rows.cells[0, at])
        value, flag = decode_cell(column, cell), None
        if at in detours:
            flag = _flag(tree.schema.columns[at], value)
            text = _detour_words(tree, condition, value)
            match = nearest(value, tree.schema.columns[at].levels) if flag == "unknown" else None
            text += "" if match is None else f"; did you mean {quoted(match)}?"
        else:
            condition = replace(condition, gaps=False)
            is_fraction = column.whole and cell % 1 != 0  # which ">= 3" would not describe
            text = describe(tree, condition, every_route=is_fraction, max_levels=LEVELS_SHOWN)
            if condition.levels is None or len(condition.levels) > 1:
                text += f" (it is {cell_words(column, cell)})"
        worded = describe(tree, condition, every_route=True)
        reasons.append(Reason(column.name, value, worded, flag, text))
    return tuple(reasons)


def _flag(column: Column, value: Any) -> Flag:
    return "missing" if value is None else "unseen" if value in column.codes else "unknown"


def _detour_words(tree: TreeData, condition: Condition, value: Any) -> str:
    """A condition that was met by taking the route for gaps."""
    column = tree.schema.columns[condition.column]
    flag = _flag(column, value)
    if flag == "unseen":
        return f"{column.name} is {quoted(value)} (no training row here was; routed as missing)"
    fact = f"{column.name} is {'missing' if value is None else quoted(value)}"
    remarks = ["an unknown category"] if flag == "unknown" else []
    company = answer(tree, replace(condition, gaps=False), max_levels=LEVELS_SHOWN)
    if condition.blended:
        remarks.append(f"shared among the branches, of which this is {company}")
    elif condition.admits_values:
        remarks.append(f"treated as {company}")
    elif remarks:
        remarks.append("routed as missing")
    return f"{fact} ({', '.join(remarks)})" if remarks else fact


def _detours(tree: TreeData, rows: Rows, leaves: Ints) -> tuple[Ints, list[Detours]]:
    """Climb from each row's leaf, noting its detours. Rows with the same ones share a story."""
    story = np.zeros(len(leaves), np.int64)
    stories: list[Detours] = [{}]
    n_codes = 1 + max(len(column.levels) for column in rows.columns)
    climbing = np.flatnonzero(leaves)
    nodes = tree.parent[leaves[climbing]]
    while len(climbing):
        cells = rows.cells[climbing, tree.column[nodes]]
        as_missing = tree.router.branches(nodes, cells)[1]
        codes = np.nan_to_num(cells[as_missing], nan=-1).astype(np.int64) + 1
        events, event = np.unique(
            tree.column[nodes[as_missing]] * np.int64(n_codes) + codes, return_inverse=True
        )
        flagged = climbing[as_missing]
        longer, place = np.unique(story[flagged] * len(events) + event, return_inverse=True)
        story[flagged] = len(stories) + place
        for key in longer.tolist():
            at, code = divmod(int(events[key % len(events)]), n_codes)
            value = rows.columns[at].levels[code - 1] if code else None
            stories.append({**stories[key // len(events)], at: value})
        climbing, nodes = climbing[nodes > 0], tree.parent[nodes[nodes > 0]]
    return story, stories


class Reasoner:
    """Gives each row of a table one short reason. Keep one over many batches of rows."""

    def __init__(self, model: Any) -> None:
        self.tree = tree = single_target(model, "Giving reasons")
        self._wording = wording_of(tree)
        self._worded = cache(
            lambda met: describe(tree, replace(met, gaps=False), max_levels=LEVELS_SHOWN)
        )

    @cached_property
    def _conditions(self) -> dict[int, dict[int, Condition]]:
        return {v.node: v.merged for v in walk(self.tree) if not self.tree.n_children[v.node]}

    def short(self, X: Any) -> list[str]:
        """One line for each row: the conditions that decided, and the evidence of its leaf."""
        rows = encode_rows(self.tree, X)
        leaves = _deciding_leaves(self.tree, rows.values)
        story, stories = _detours(self.tree, rows, leaves)
        n_nodes = self.tree.n_nodes
        kinds, kind = np.unique(story * n_nodes + leaves, return_inverse=True)
        texts = [self._text(key % n_nodes, stories[key // n_nodes]) for key in kinds.tolist()]
        return [texts[at] for at in kind.tolist()]

    def _text(self, leaf: int, detours: Detours) -> str:
        parts = (
            _detour_words(self.tree, met, detours[at]) if at in detours else self._worded(met)
            for at, met in self._conditions[leaf].items()
        )
        conditions = "; ".join(parts) or "The tree asks nothing"
        tree, wording = self.tree, self._wording
        said = f"{conditions}. {wording.leaf_title(leaf)} had {wording.evidence(leaf)}."
        is_ruled = leaf in tree.overruled or (
            tree.settings.cutoff and not (detours and tree.blends)
        )
        return f"{said} {wording.ruling(leaf)}".rstrip() if is_ruled else said


def _deciding_leaves(tree: TreeData, values: Floats) -> Ints:
    """Each row's leaf; for a blended row, the one that adds most to its predicted output."""
    leaves, size = np.zeros(len(values), np.int64), WORTH_COMPILING - 1
    for start in range(0, len(values), size):
        batch = values[start : start + size]
        decided = tree.decisions(batch)[:, 0].astype(np.intp) if tree.blends else None
        for ends in tree.router.reach_in_batches(batch):
            if decided is not None:
                ends = ends.best(ends.share * tree.value[ends.node, decided[ends.row]])
            leaves[start + ends.row] = ends.node
    if tree.blends and tree.overruled:
        heaviest = tree.router.leaves(values)
        return np.where(np.isin(heaviest, list(tree.overruled)), heaviest, leaves)
    return leaves
