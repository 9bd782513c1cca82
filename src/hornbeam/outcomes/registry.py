"""The kinds of target. A tree's criterion says which kind it has."""

from collections.abc import Mapping
from typing import TypeVar

from hornbeam.codes import Task
from hornbeam.errors import not_found
from hornbeam.outcomes.base import Outcome
from hornbeam.outcomes.classes import Classes
from hornbeam.outcomes.numbers import Numbers
from hornbeam.outcomes.rates import Rates
from hornbeam.outcomes.survival import Survival

Entry = TypeVar("Entry")

OUTCOMES: list[type[Outcome]] = [Classes, Numbers, Rates, Survival]


def outcome_of(criterion: str) -> type[Outcome]:
    for outcome in OUTCOMES:
        if criterion in outcome.criteria:
            return outcome
    raise not_found("criterion", criterion, (name for each in OUTCOMES for name in each.criteria))


def outcome_for(task: Task) -> type[Outcome]:
    """The usual kind for a task."""
    return next(outcome for outcome in OUTCOMES if outcome.task == task)


def entry_for(outcome: Outcome, entries: Mapping[type, Entry]) -> Entry:
    """An outcome's entry in a table of kinds, or else that of the kind that it extends."""
    return next(entries[kind] for kind in type(outcome).__mro__ if kind in entries)
