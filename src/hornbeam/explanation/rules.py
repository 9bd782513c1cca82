"""A tree as rules: one for each leaf, with one condition for each column on its path."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from hornbeam.errors import quoted
from hornbeam.presentation.registry import wording_of
from hornbeam.table.cells import plain
from hornbeam.tree.conditions import Condition, Visit, describe, walk
from hornbeam.tree.data import TreeData, single_target
from hornbeam.wording import Listing, all_of, int_if_whole, series

BLENDING = (
    "A row meets exactly one rule, unless it has a gap or an unknown category in a column that is "
    "asked about. It is then shared among the rules that it could meet, so counts of rows can be "
    "fractions."
)


@dataclass(frozen=True)
class Rule:
    """One leaf. `rate`, `mean` and `spread` were observed; `probability` is predicted."""

    leaf: int
    conditions: tuple[str, ...]
    prediction: Any
    rows: float  # of the training table; fractional where C4.5 shared them
    support: float  # those rows as a share of all
    rate: float | None  # the predicted class's share of the leaf's weight
    probability: float | None
    mean: float | None
    spread: float | None  # the standard deviation
    note: str
    text: str = field(repr=False)
    quartiles: tuple[float, ...] | None = None
    events: float | None = None  # for rates and survival, whose `mean` is the rate or the risk
    exposure: float | None = None
    median_time: float | None = None
    name: str | None = None  # of its segment

    @property
    def when(self) -> str:
        """The conditions as one phrase."""
        return all_of(self.conditions) or "always"

    def __str__(self) -> str:
        return self.text


def rules(model: Any) -> list[Rule]:
    """One rule for each leaf, in the order of the printed tree.

    Every row meets exactly one rule, since each condition says whether gaps pass. Only C4.5
    differs: it shares a row with a gap among several rules, and their `note` says so.

    >>> print(rules(model))
    >>> pandas.DataFrame(rules(model))
    """
    tree = single_target(model, "rules")
    worded = cache(partial(describe, tree, every_route=True))
    leaves = (visit for visit in walk(tree) if not tree.n_children[visit.node])
    return Listing((_rule(tree, visit, worded) for visit in leaves), BLENDING * tree.blends)


def _rule(tree: TreeData, visit: Visit, worded: Callable[[Condition], str]) -> Rule:
    leaf, prediction = visit.node, plain(tree.prediction[visit.node])
    conditions = tuple(map(worded, visit.merged.values()))
    facts, said = tree.outcome.facts(leaf), wording_of(tree)
    opening = f"if {all_of(conditions)} then" if conditions else "always"
    result = said.conclusion(prediction, leaf) + ", by hand" * (leaf in tree.overruled)
    notes = said.adjustment(leaf), said.cuts_by_hand(leaf), _blending(tree, visit)
    return Rule(
        leaf=leaf,
        conditions=conditions,
        prediction=prediction,
        rows=int_if_whole(tree.rows[leaf]),
        support=float(tree.rows[leaf] / tree.rows[0]),
        rate=facts.rate,
        probability=facts.probability,
        mean=facts.mean,
        spread=facts.spread,
        note=" ".join(filter(None, notes)),
        text=f"{said.leaf_title(leaf)}: {opening} {result} ({said.evidence(leaf)})",
        quartiles=facts.quartiles,
        events=facts.events,
        exposure=facts.exposure,
        median_time=facts.median_time,
        name=tree.segment_names.get(leaf),
    )


def _blending(tree: TreeData, visit: Visit) -> str:
    columns = tree.schema.columns
    blended = [quoted(columns[at].name) for at, each in visit.merged.items() if each.blended]
    if not blended or not tree.weight[visit.node]:
        return ""
    return f"Rows with gaps in {series(blended)} are shared between this rule and others."
