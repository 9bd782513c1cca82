"""The style for each kind of target."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from hornbeam.outcomes.classes import Classes
from hornbeam.outcomes.numbers import Numbers
from hornbeam.outcomes.rates import Rates
from hornbeam.outcomes.registry import entry_for
from hornbeam.outcomes.survival import Survival
from hornbeam.rendering.figures.class_style import ClassStyle
from hornbeam.rendering.figures.number_style import NumberStyle
from hornbeam.rendering.figures.rate_style import RateStyle
from hornbeam.rendering.figures.style import Style
from hornbeam.rendering.figures.survival_style import SurvivalStyle
from hornbeam.tree.data import TreeData

STYLES: dict[type, type[Style]] = {
    Classes: ClassStyle,
    Numbers: NumberStyle,
    Rates: RateStyle,
    Survival: SurvivalStyle,
}


def style_of(tree: TreeData, arguments: Mapping[str, Any] | None = None) -> Style:
    """A tree's style, with those of a public function's `arguments` that are options of it."""
    given = {**(arguments or {}), "tree": tree}
    options = {each.name: given[each.name] for each in fields(Style) if each.name in given}
    return entry_for(tree.outcome, STYLES)(**options)
