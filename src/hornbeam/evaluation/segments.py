"""A tree's leaves as a ranked list: how large each is, and how high its rate or mean."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hornbeam.arrays import Floats, ratio
from hornbeam.evaluation.counts import NodeCounts
from hornbeam.evaluation.gains import running_share, steps_down
from hornbeam.table.cells import plain
from hornbeam.tree.conditions import Condition, describe, walk
from hornbeam.tree.data import TreeData
from hornbeam.wording import int_if_whole

OF_EVENTS = "events", "exposure", "median_time"  # the fields that only some kinds of target fill


@dataclass(frozen=True)
class Segment:
    """One leaf. Weights count in all but `rows`. A figure that the rows cannot give is None."""

    node: int
    name: str | None
    rule: str
    rows: float  # fractional where C4.5 shared them
    share: float
    rate: float | None  # of the positive class or of events; or the mean, or the relative risk
    low: float | None  # the ends of its 95% interval
    high: float | None
    lift: float | None  # `rate` over that of all the rows
    cumulative_share: float  # this segment's and all above it
    cumulative_gain: float | None  # their share of the positive rows, or of the target's total
    expected: float  # the tree's own chance of the positive class, or its predicted number
    prediction: Any
    quartiles: tuple[float, ...] | None  # of a numeric target
    events: float | None = None  # for rates and survival
    exposure: float | None = None
    median_time: float | None = None  # None too if over half outlast the follow-up


def segments_of(counts: NodeCounts, focus: int, by_prediction: bool = False) -> list[Segment]:
    """Highest rate first, and empty leaves last; or else in the tree's own order."""
    tree, groups = counts.tree, counts.leaves(focus)
    is_known = (groups.weight > 0) & counts.has_labels
    keys = [steps_down(tree.value[tree.leaves, focus])[1]]
    keys.insert(0 if by_prediction else 1, steps_down(groups.mean)[1] * is_known)
    order = np.lexsort(keys if by_prediction else [*keys, ~is_known])
    leaves, groups, is_known = tree.leaves[order], groups.take(order), is_known[order]

    def figures(numbers: Floats, apply: Any) -> list[float | None]:
        return [None if x != x else x for x in np.where(apply, numbers, np.nan).tolist()]

    has_total = counts.has_gains(focus)
    # A survival tree's exposure is on a scale of its own, of which a share would mean nothing.
    sizes = groups.weight if tree.outcome.has_gains else counts.seen.weight[leaves]
    columns = {
        "node": leaves.tolist(),
        "name": map(tree.segment_names.get, leaves.tolist()),
        "rows": map(int_if_whole, groups.rows),
        "share": ratio(sizes, sizes.sum()).tolist(),
        "rate": figures(groups.mean, is_known),
        "lift": figures(groups.mean / (groups.whole().mean[0] or 1), is_known & has_total),
        "cumulative_share": running_share(sizes).tolist(),
        "cumulative_gain": figures(running_share(groups.total), has_total),
        "expected": tree.value[leaves, focus].tolist(),
        "prediction": map(plain, tree.prediction[leaves]),
        "quartiles": [
            tuple(own) if own and known else None
            for own, known in zip(counts.seen.quartiles[leaves].tolist(), is_known, strict=True)
        ],
    }
    for name, ends in zip(("low", "high"), tree.outcome.interval(groups), strict=True):
        columns[name] = figures(ends, is_known)
    if counts.seen.events.size and counts.has_labels:
        facts = list(map(counts.seen.facts, leaves))
        for name in OF_EVENTS:
            columns[name] = [getattr(each, name) for each in facts]
    rules = {leaf: brief_rule(tree, conditions) for leaf, conditions in conditions_met(counts)}
    lines = (dict(zip(columns, line, strict=True)) for line in zip(*columns.values(), strict=True))
    return [Segment(rule=rules[line["node"]], **line) for line in lines]


def brief_rule(tree: TreeData, conditions: Iterable[Condition]) -> str:
    """Semicolons part the conditions, which may have an "and" or an "or" of their own."""
    parts = (describe(tree, each, briefly=True) + shared_gaps(each) for each in conditions)
    return "; ".join(parts) or "all rows"


def shared_gaps(condition: Condition) -> str:
    """Words for the rows with gaps that C4.5 sent this way among others, which a segment counts."""
    return ", or missing in part" * (condition.blended and condition.saw_gaps)


def conditions_met(counts: NodeCounts) -> Iterator[tuple[int, list[Condition]]]:
    """Each leaf's conditions. They mention gaps where training's rows or these brought some."""
    tree, gaps = counts.tree, set[tuple[int, int]]()
    if counts.data is not None:
        values = counts.data.values
        rows, leaves, _ = tree.router.ends(values)
        for at in tree.used_columns:
            gaps |= {(leaf, at) for leaf in np.unique(leaves[np.isnan(values[rows, at])]).tolist()}
    for visit in walk(tree):
        if not tree.n_children[leaf := visit.node]:
            met = visit.merged.values()
            yield leaf, [replace(c, saw_gaps=True) if (leaf, c.column) in gaps else c for c in met]
