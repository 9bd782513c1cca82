"""The scores at the top of the page, each beside a reference and with its latest change."""

from collections.abc import Callable
from dataclasses import dataclass

from hornbeam.evaluation.scores import Evaluation
from hornbeam.presentation.registry import wording_of
from hornbeam.tree.data import TreeData

PLACES = 3  # that every measure is shown to


@dataclass(frozen=True)
class Measure:
    name: str
    value: float
    shown: Callable[[float], str]
    sign: int = 1  # of a change for the better


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    reference: str
    change: str  # empty if there is none to see
    is_better: bool


def figures(
    tree: TreeData, now: Evaluation, before: Evaluation, reference: Evaluation
) -> list[Figure]:
    found = []
    for own, earlier, other in zip(
        *(_measures(tree, x) for x in (now, before, reference)), strict=True
    ):
        change = round(own.value, PLACES) - round(earlier.value, PLACES)
        text = f"{'+' if change > 0 else '−'}{own.shown(abs(change))}" * bool(change)
        found.append(
            Figure(
                own.name, own.shown(own.value), own.shown(other.value), text, change * own.sign > 0
            )
        )
    return found


def _measures(tree: TreeData, result: Evaluation) -> list[Measure]:
    """How it ranks comes first where one class stands out, since splits may change no decision."""
    wording = wording_of(tree)
    own = [Measure(wording.metric, result.mean, wording.score)]
    if tree.settings.costs and result.cost is not None:
        own = [Measure("cost a row", result.cost, "{:,.3f}".format, sign=-1)]
    if result.auc is not None:
        area = Measure(wording.ranking_name, result.auc, "{:.3f}".format)
        own.insert(1 if tree.outcome.positive is None else 0, area)
    return own
