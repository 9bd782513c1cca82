"""Choosing how likely a class must be to be predicted, from a share, a recall or a precision."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from hornbeam.errors import HornbeamError, listed_choices, quoted
from hornbeam.evaluation.counts import NodeCounts
from hornbeam.evaluation.gains import RankedGroups, steps_down
from hornbeam.outcomes.annotations import Annotation
from hornbeam.outcomes.base import TIE
from hornbeam.outcomes.classes import reaches
from hornbeam.outcomes.moments import Moments
from hornbeam.settings import Cutoff
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted, exact_percent, percent, series

AIMS = "chance", "top", "recall", "precision"
SLACK = 1e-9  # so that rounding does not put 3 rows of 10 over 30%


@dataclass(frozen=True)
class Reached:
    """What a cut-off does to some rows. The last two need labels, and something to divide by."""

    chance: float
    segments: int
    rows: float
    share: float
    recall: float | None
    precision: float | None


class Ladder:
    """Every cut-off that whole leaves allow, from that which flags least."""

    def __init__(self, counts: NodeCounts, focus: int) -> None:
        self.counts, self.focus, tree = counts, focus, counts.tree
        self._of_leaves = tree.value[tree.leaves, focus]
        self._ranking = RankedGroups.of(self._of_leaves, counts.leaves(focus))
        if tree.blends and (data := counts.data) is not None:  # a row is flagged whole, or not
            amounts = tree.outcome.amounts(data.y[:, 0], focus)
            rows = Moments.of_rows(amounts, data.row_weights(), data.frequency)
            self._ranking = RankedGroups.of(tree.outputs(data.values)[:, focus], rows)
        steps = steps_down(self._of_leaves)[0]
        seen = np.unique(np.concatenate([[-1], steps, self._ranking.predicted]))
        self.chances = np.array(
            list(map(_roundest, steps, seen[seen.searchsorted(steps - TIE) - 1]))
        )

    def reached(self, chance: float) -> Reached:
        groups = self._ranking.groups
        flagged = groups.take(reaches(self._ranking.predicted, chance))
        weight, found = float(flagged.weight.sum()), float(flagged.total.sum())
        has_labels, wanted = self.counts.has_labels, float(groups.total.sum())
        return Reached(
            chance,
            int(reaches(self._of_leaves, chance).sum()),
            float(flagged.rows.sum()),
            weight / float(groups.weight.sum()),
            found / wanted if has_labels and wanted else None,
            found / weight if has_labels and weight else None,
        )

    def chance_for(self, aim: str, target: float) -> float:
        """Raises if no step of the ladder meets the target."""
        if aim == "chance":
            return target
        if aim != "top" and not self.counts.has_labels:
            raise HornbeamError(f"A {aim} needs the rows' labels, and these have none.")
        ranking = self._ranking
        taken = np.searchsorted(-ranking.predicted, TIE - self.chances, side="right")
        shares, gains, precisions = (
            np.append(0, each)[taken]
            for each in (ranking.shares, ranking.gains, ranking.precisions)
        )
        label = quoted(self.counts.tree.classes[self.focus])
        if aim != "top" and not gains[-1]:
            raise HornbeamError(f"None of these rows is {label}, so no {aim} can be reached.")
        if aim == "recall":
            return float(self.chances[np.argmax(gains >= target - SLACK)])
        meets = shares <= target + SLACK if aim == "top" else precisions >= target - SLACK
        if (meets := meets & (shares > 0)).any():
            return float(self.chances[np.flatnonzero(meets)[-1]])
        if aim == "top":
            asked = f"flag as few as {exact_percent(target)} of the rows"
            nearest = f"{_near(shares[shares > 0][0], math.ceil)}, the highest segment alone"
        else:
            asked = f"keep {exact_percent(target)} of the flagged rows {label}"
            share = percent(shares[best := precisions.argmax()], 1)
            nearest = f"{_near(precisions[best], math.floor)}, by flagging {share} of the rows"
        raise HornbeamError(f"Whole leaves cannot {asked}. The nearest is {nearest}.")

    def around(self, chance: float) -> tuple[Reached | None, Reached | None]:
        """What the next higher cut-off would reach, and the next lower."""
        taken = int(reaches(steps_down(self._of_leaves)[0], chance).sum())
        higher, lower = (
            self.reached(float(self.chances[at])) if 0 <= at < len(self.chances) else None
            for at in (taken - 2, taken)
        )
        return higher, lower


def flagged_class(tree: TreeData, positive: Any, argument: str = "positive") -> int:
    """The position of the class that a cut-off is for."""
    tree.outcome.require_chances(
        "A cut-off is for classes, and this tree predicts numbers. Its segments list the leaves "
        "from the highest down."
    )
    if len(tree.classes) == 1:
        raise HornbeamError("The tree has only one class, so a cut-off has nothing to decide.")
    if positive is None and tree.outcome.positive is None:
        choices = listed_choices(tree.classes)
        raise HornbeamError(f"Name the class to flag with {argument}. {choices}")
    return tree.outcome.focus(positive)


def one_aim(given: Mapping[str, Any], prefix: str = "") -> tuple[str, float]:
    """Which of AIMS was given, and its target."""
    aims = [aim for aim in AIMS if given[aim] is not None]
    if len(aims) != 1:
        names = series([prefix + aim for aim in AIMS], conjunction="or")
        raise HornbeamError(f"A cut-off takes exactly one of {names}.")
    target = given[aim := aims[0]]
    is_fraction = isinstance(target, Real) and 0 <= float(target) <= 1
    if isinstance(target, bool) or not is_fraction or (target == 0 and aim != "chance"):
        span = "from 0 to 1" if aim == "chance" else "above 0 and up to 1"
        raise HornbeamError(f"{prefix}{aim} must be a fraction {span}, not {quoted(target)}.")
    return aim, float(target)


def cut_at(tree: TreeData, focus: int, chance: float) -> TreeData:
    """The tree that flags a class from this chance up, and shows that class's rate."""
    if tree.overruled:
        lost = counted(len(tree.overruled), "decision")
        warnings.warn(f"The cut-off takes the place of the {lost} set by hand.", stacklevel=3)
        tree = replace(tree, annotations=tuple(Annotation(*each) for each in tree.names.items()))
    return tree.with_settings(cutoff=Cutoff(focus, chance), positive=focus)


def _near(share: float, rounding: Any) -> str:
    """A share rounded towards the side on which it could be asked for."""
    return exact_percent(rounding(round(share * 10_000, 6)) / 10_000)


def _roundest(flagged: float, spared: float) -> float:
    """The number of fewest digits that the one chance reaches and the other does not."""
    for places in range(2, 12):
        if (chance := math.floor((flagged + TIE / 2) * 10**places) / 10**places) > spared + 2 * TIE:
            return float(chance)
    return float(flagged)
