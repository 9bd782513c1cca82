"""How large a change `check` lets pass.

A limit that the user gives is applied as it stands. A default is widened to the change that chance
alone would seldom exceed, so that a small table does not raise a false alarm.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from hornbeam.arrays import ratio
from hornbeam.errors import HornbeamError

DEFAULT_LIMITS = {
    "max_score_drop": 0.1,
    "max_unknown": 0.05,
    "max_missing_change": 0.1,
    "max_share_change": 0.15,
    "max_ranking_drop": 0.05,
    # These two depend on the rate itself, so all of their default comes with the figures.
    "max_rate_change": 0.0,
    "max_overall_change": 0.0,
}
_UNBOUNDED = "max_score_drop", "max_rate_change", "max_overall_change"  # R2 and means roam


@dataclass(frozen=True)
class Limit:
    """A limit, by its argument's name, and the figure nearest to it or furthest past it."""

    name: str
    where: str
    found: float
    allowed: float
    passed: bool

    def __str__(self) -> str:
        where = f" at {self.where}" if self.where else ""
        verdict = "passed" if self.passed else "FAILED"
        return (
            f"{self.name} {verdict}: {self.found:z.3f}{where}, and the limit is {self.allowed:.3f}."
        )


def refuse_bad_limit(name: str, given: object, called: str | None = None) -> None:
    """Percentages are refused too: a limit of 5 on a share would never be passed."""
    if given is None or (given == math.inf and name != "min_score"):
        return
    least = -math.inf if name == "min_score" else 0
    most = math.inf if name in _UNBOUNDED else 1
    if not (isinstance(given, Real) and least <= float(given) <= most):
        span = "up to 1" if least else "from 0 to 1" if most == 1 else "from 0 up"
        raise HornbeamError(f"{called or name} must be a number {span}, not {given!r}.")


def exceeds(found: Any, allowed: Any) -> Any:
    """Rounding must not fail a limit of 0."""
    return found > allowed + 1e-12


def apply_limit(
    limits: Mapping[str, Any], name: str, found: Any, by_chance: Any, places: list[str]
) -> Limit:
    """The limit on a figure that has been measured in several places."""
    found, given = np.atleast_1d(found), limits[name]
    allowed = np.maximum(DEFAULT_LIMITS[name], by_chance) if given is None else given
    allowed = np.broadcast_to(allowed, found.shape)
    worst = int(np.argmax(found if given is not None else ratio(found, allowed)))
    passed = not exceeds(found[worst], allowed[worst])
    return Limit(name, places[worst], float(found[worst]), float(allowed[worst]), passed)
