"""Times to an event as a target: a tree of rates on a scale of time that makes the root's rate 1.

A node's rate is then its relative risk, and its exposure is the number of events that its rows
would have had at the risk of all the rows. Each node also has a life table.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.errors import HornbeamError
from hornbeam.outcomes.base import Facts, Predictions, chance_change
from hornbeam.outcomes.criteria import SquaredError
from hornbeam.outcomes.curves import LifeTable, concordance
from hornbeam.outcomes.rates import RateDeviance, Rates, as_numbers
from hornbeam.table.dataset import Dataset
from hornbeam.table.events import EVENTS, EXPOSURE, TIME, refuse_no_events

CONCORDANCE_VARIANCE = 1 / 9  # about that of Harrell's C by chance, times the number of events


class Survival(Rates):
    task, metric, has_curves, has_gains = "survival", "concordance", True, False
    criteria: ClassVar[dict[str, type[SquaredError]]] = {"survival": RateDeviance}
    # The deviance would otherwise spend its splits on single early events. These are rpart's.
    limits: ClassVar = {"min_samples_split": 20, "min_samples_leaf": 7}

    @staticmethod
    def for_training(data: Dataset) -> Dataset:
        refuse_no_events(data.y, data.weights, data.targets[0])
        return _on_scale_of(life_table_of(data), data)

    def aligned(self, data: Dataset) -> Dataset:
        return _on_scale_of(self._overall, data)

    @classmethod
    def stand_in(cls, data: Dataset) -> Dataset:
        """Log-rank scores: each row's event, less the Nelson-Aalen hazard up to its time."""
        scores = data.y[:, EVENTS] - life_table_of(data).nelson_aalen(data.y[:, TIME])
        return as_numbers(data, scores[:, None])

    @staticmethod
    def tamed(data: Dataset) -> Dataset:
        """Where events are rare, theirs would be taken for wild scores."""
        return data

    def shifted(self, shift: Floats) -> Floats:
        return self.with_more_events(shift * self.weight[:, None])

    def faults(self) -> Iterator[tuple[object, str]]:
        yield from super().faults()
        yield self.life_range.size and self.life_table.size, "it lacks its life table"
        start, end = self.life_range.T
        fits = (start >= 0) & (start <= end) & (end <= len(self.life_table))
        yield fits & (start % 1 == 0) & (end % 1 == 0), "a node's curve is not in the life table"
        _, events, leaving, _ = self.life_table.T
        yield (self.life_table >= 0).all() and (leaving > 0).all(), "the life table is negative"
        yield events[int(start[0]) : int(end[0])].any(), "the life table has no events"

    def curve(self, node: int) -> LifeTable:
        start, end = self.life_range[node].astype(int)
        worth = self.effective_sizes()[node] / self.weight[node] if self.weight[node] else 1.0
        return LifeTable.of(self.life_table[start:end], float(worth))

    @cached_property
    def _overall(self) -> LifeTable:
        return self.curve(0)

    def survival_at(self, nodes: Ints, times: Any) -> Floats:
        try:
            is_clock = np.asarray(times).dtype.kind in "mM"  # which would be read as its ticks
            moments = np.atleast_1d(np.asarray(np.nan if is_clock else times, float))
        except (TypeError, ValueError):
            moments = np.array([np.nan])
        if moments.ndim > 1 or not (moments >= 0).all():
            raise HornbeamError(
                f"times must be numbers of at least 0, in training's unit, not {times!r}."
            )
        distinct, place = np.unique(nodes, return_inverse=True)
        chances = [self.curve(node).survival_at(moments) for node in distinct]
        return np.reshape(chances, (len(distinct), len(moments)))[place]

    def facts(self, node: int) -> Facts:
        return replace(super().facts(node), exposure=None, median_time=self.curve(node).median)

    def record(self, node: int) -> dict[str, Any]:
        facts, curve = self.facts(node), self.curve(node)
        own = {"events": facts.events, "expected_events": self.exposure[node, 0]}
        own |= {"relative_risk": facts.mean, "interval": facts.interval}
        return own | {"median_time": curve.median, "median_interval": curve.median_interval}

    def require_chances(self, otherwise: str = "") -> None:
        raise HornbeamError(
            otherwise or "A survival tree has no classes; predict_survival gives its chances."
        )

    @property
    def is_pruned_by_error(self) -> bool:
        return False  # but by deviance, which is not its score

    def constants(self, training: Dataset | None = None) -> tuple[Floats, Floats]:
        return self.mean[0], self.mean[0]

    def score(self, fold: Predictions, answers: Floats, pooled: Predictions) -> float:
        risks = np.broadcast_to(answers[..., 0], len(fold.truth))
        return concordance(fold.truth[:, TIME], fold.truth[:, EVENTS] > 0, risks, fold.weights)

    def training_score(self, leaves: Ints, weighted: bool) -> float:
        """The leaves' life tables hold all that the training rows would say."""
        starts, ends = self.life_range[leaves].astype(int).T
        order = np.argsort(starts, kind="stable")
        risks = np.tile(self.value[leaves[order], 0].repeat((ends - starts)[order]), 2)
        times, events, leaving, _ = self.life_table.T
        is_event = np.arange(2 * len(times)) < len(times)
        return concordance(np.tile(times, 2), is_event, risks, np.append(events, leaving - events))

    def optimism(self, relative_error: float) -> float:
        return 0.0

    def new_score(
        self, rows: Predictions, training: float, weighted: bool
    ) -> tuple[float, float, Floats]:
        events = rows.worth(rows.truth[:, EVENTS] > 0)
        before = self.moments(0).total[0]
        by_chance = chance_change(CONCORDANCE_VARIANCE, before, events) if events else np.inf
        return self.score(rows, rows.predicted, rows), 0.5, np.asarray(by_chance)


def life_table_of(data: Dataset) -> LifeTable:
    return LifeTable.of_rows(data.y, data.row_weights(), data.copies())


def _on_scale_of(table: LifeTable, data: Dataset) -> Dataset:
    y = data.y.copy()
    y[:, EXPOSURE] = table.exposures(y[:, TIME])
    return replace(data, y=y)
