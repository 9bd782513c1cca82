"""Whether new rows' labels still bear a tree out: its ranking, its segments and the overall rate.

Training flatters a tree, since its leaves were chosen for what training's rows happened to show.
So these limits allow for that as well as for chance.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.errors import quoted
from hornbeam.evaluation.counts import NodeCounts
from hornbeam.evaluation.gains import RankedGroups
from hornbeam.evaluation.limits import Limit, apply_limit
from hornbeam.outcomes.base import deviations_by_chance
from hornbeam.outcomes.moments import Moments
from hornbeam.tree.data import TreeData

MATERIAL = 0.25  # of a rate or a mean: by default a smaller change passes, however certain
CHOSEN_ROWS = 0.5  # what a training row is worth in a leaf that it helped to choose
# The noise that the best of many splits fits, in rows' worth of its node's variance: this, or
# 2 ln(columns) if that is more. Parting k levels of pure noise at their mean explains 2/pi of k.
NOISE_IN_A_SPLIT, NOISE_IN_A_LEVEL = 4.0, 2 / np.pi
WITH_A_GUIDE = 0.4  # of that; on noisy public tables, such trees typically lose a third as much


@dataclass(frozen=True)
class Comparison:
    """Labelled new rows beside training's. `weighted` says whether training's weights count."""

    tree: TreeData
    counts: NodeCounts
    weighted: bool

    def moments(self, focus: int) -> tuple[Moments, Moments]:
        """Each node's, in training and now."""
        return self.tree.outcome.moments(focus, self.weighted), self.counts.seen.moments(focus)

    def figures(self) -> dict[str, Any]:
        """The fields of a `Check` that are about all the rows together."""
        found = dict(zip(("training_ranking", "ranking"), self.rankings or (), strict=False))
        if len(foci := self.tree.outcome.foci) == 1:
            old, new = self.moments(foci[0])
            found |= {"training_rate": float(old.mean[0]), "rate": float(new.mean[0])}
        return found

    @cached_property
    def rankings(self) -> tuple[float, float, float] | None:
        """In training and now, and the fall to allow for. Means over the classes that rank."""
        found = [own for focus in self.tree.outcome.foci if (own := self._ranking(focus))]
        return tuple(np.mean(found, axis=0).tolist()) if found else None

    def _ranking(self, focus: int) -> tuple[float, float, float] | None:
        tree, outcome = self.tree, self.tree.outcome
        old, new = self.moments(focus)
        predicted = tree.value[tree.leaves, focus]
        before, after = (
            RankedGroups.of(predicted, x.take(tree.leaves)).strength(outcome) for x in (old, new)
        )
        if before is None or after is None or tree.n_leaves == 1 or not outcome.has_gains:
            return None
        optimism = (before[0] - outcome.ranking(0.0, 1.0, 1.0)) * self._noise_fitted(old)
        by_chance = deviations_by_chance(1, sides=1) * np.hypot(before[1], after[1])
        return before[0], after[0], optimism + by_chance

    def _noise_fitted(self, nodes: Moments) -> float:
        """How much of what the tree explains in training it would have found in pure noise."""
        tree, leaves = self.tree, nodes.take(self.tree.leaves)
        is_ordered = np.array([column.ordered for column in tree.schema.columns])[tree.column]
        in_levels = NOISE_IN_A_LEVEL * tree.n_levels * ~is_ordered
        in_one = max(NOISE_IN_A_SPLIT, 2 * np.log(len(tree.schema.columns)))
        in_splits = in_one * np.maximum(tree.n_children - 1, 0) + in_levels
        noise = float(in_splits @ nodes.variance / nodes.effective[0])
        noise *= WITH_A_GUIDE if tree.settings.guide else 1
        explained = float(nodes.variance[0] - np.average(leaves.variance, weights=leaves.weight))
        return noise / explained if noise < explained else 1.0

    def ranking_limit(self, given: Mapping[str, Any]) -> Iterator[Limit]:
        if self.rankings is not None:
            before, after, by_chance = self.rankings
            yield apply_limit(given, "max_ranking_drop", before - after, by_chance, [""])

    def overall_limit(self, given: Mapping[str, Any]) -> Iterator[Limit]:
        """Where no class stands out, each has its turn."""
        outcome, foci = self.tree.outcome, self.tree.outcome.foci
        if outcome.scale:
            roots = [[_lines(each)[:, 0] for each in self.moments(focus)] for focus in foci]
            old, new = np.transpose(roots, (1, 2, 0))
            places = [f"class {quoted(self.tree.classes[at])}" for at in foci if len(foci) > 1]
            found, usual = self._changes(old, new)
            yield apply_limit(given, "max_overall_change", found, usual, places or [""])

    def leaf_changes(self, old: Floats, new: Floats, limit: float | None) -> tuple[Floats, Floats]:
        """How far each node's rate has moved, and how far it may; NaN where it has none.

        `old` and `new` are lines of the leaves' rows, `Outcome.rates` and their variances.
        """
        outcome = self.tree.outcome
        leaves = np.flatnonzero(np.isfinite(new[1] - old[1]) & (self.tree.weight > 0))
        changes, pairs = np.full((2, self.tree.n_nodes), np.nan), []
        if limit is None and len(outcome.foci) == 1:
            pairs.append(tuple(map(_lines, self.moments(outcome.foci[0]))))
        if not pairs or outcome.value.shape[1] > 2:  # one rate does not tell of several classes
            pairs.append((old, new))
        for before, after in pairs if len(leaves) and outcome.scale else ():
            chosen = before[:, leaves] * [[CHOSEN_ROWS], [1], [1]]
            found, usual = self._changes(chosen, after[:, leaves])
            own = np.array([found, usual if limit is None else np.full_like(found, limit)])
            is_milder = own[0] * changes[1, leaves] <= changes[0, leaves] * own[1]
            changes[:, leaves] = np.where(is_milder, changes[:, leaves], own)
        return changes[0], changes[1]

    def _changes(self, old: Floats, new: Floats) -> tuple[Floats, Floats]:
        """Those found, and those that a default allows, in units of the outcome's scale."""
        outcome = self.tree.outcome
        material = MATERIAL * outcome.yardstick(old[1])
        allowed = np.maximum(material, outcome.chance_rate_change(old, new))
        return abs(new[1] - old[1]) / outcome.scale, allowed / outcome.scale


def _lines(groups: Moments) -> Floats:
    return np.array([groups.effective, groups.mean, groups.variance])
