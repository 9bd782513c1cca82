"""How well predictions rank rows, which is what a tree of rates is judged by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.evaluation.gains import TOP, RankedGroups
from hornbeam.outcomes.base import Predictions
from hornbeam.outcomes.classes import auc
from hornbeam.outcomes.moments import Moments


@dataclass(frozen=True)
class Separation:
    """Means over folds. Of several classes with none singled out, means over those too."""

    auc: float
    spread: float | None  # the standard deviation over the folds, if there are several
    in_top: float  # the share of the class that the TOP rows hold
    in_bottom: float  # the share of all other rows that as many at the bottom hold
    lead: float  # of `auc` over a half, in the standard errors of a ranking by chance

    @property
    def is_clear(self) -> bool:
        return self.lead >= 2

    @property
    def is_useless(self) -> bool:
        return self.lead < 1


def separation_of(folds: Sequence[Predictions], positive: int | None) -> Separation | None:
    """None unless some fold has chances, and rows both in a class and out of it."""
    found = [own for fold in folds if (own := _by_class(fold, positive))]
    if not found:
        return None
    areas, in_top, in_bottom, variances = np.array([np.mean(own, axis=0) for own in found]).T
    spread = float(areas.std(ddof=1)) if len(areas) > 1 else None
    lead = (areas - 0.5).sum() / np.sqrt(variances.sum())
    shares = float(in_top.mean()), float(in_bottom.mean())
    return Separation(float(areas.mean()), spread, *shares, float(lead))


def share_in_top(amounts: Floats, scores: Floats, weights: Floats) -> float:
    """The share of all amounts that the TOP rows by score hold. Tied rows count in proportion."""
    return float(RankedGroups.of(scores, Moments.of_rows(amounts, weights)).gain_at(TOP))


def _by_class(fold: Predictions, positive: int | None) -> list[tuple[float, ...]]:
    if fold.outputs is None or fold.truth.shape[1] > 1:
        return []
    chances, weights, found = fold.outputs(), fold.weights, list[tuple[float, ...]]()
    for at in range(chances.shape[1]) if positive is None else [positive]:
        is_member = fold.truth[:, 0] == at
        if weights[is_member].any() and weights[~is_member].any():
            variance = sum(1 / fold.worth(side) for side in (is_member, ~is_member))
            in_top = share_in_top(is_member * 1.0, chances[:, at], weights)
            in_bottom = share_in_top(~is_member * 1.0, -chances[:, at], weights)
            found.append(
                (auc(is_member, chances[:, at], weights), in_top, in_bottom, variance / 12)
            )
    return found
