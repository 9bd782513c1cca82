"""The wording for each kind of target."""

from typing import Any

from hornbeam.outcomes.classes import Classes
from hornbeam.outcomes.numbers import Numbers
from hornbeam.outcomes.rates import Rates
from hornbeam.outcomes.registry import entry_for
from hornbeam.outcomes.survival import Survival
from hornbeam.presentation.base import Wording
from hornbeam.presentation.classes import ClassWording
from hornbeam.presentation.numbers import NumberWording
from hornbeam.presentation.rates import RateWording
from hornbeam.presentation.survival import SurvivalWording
from hornbeam.presentation.terminal import Screen
from hornbeam.tree.data import TreeData

WORDINGS: dict[type, type[Wording]] = {
    Classes: ClassWording,
    Numbers: NumberWording,
    Rates: RateWording,
    Survival: SurvivalWording,
}


def wording_of(tree: TreeData, screen: Screen | None = None, **options: Any) -> Wording:
    return entry_for(tree.outcome, WORDINGS)(tree, screen or Screen(), **options)
