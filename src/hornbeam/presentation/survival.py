"""Times to an event in words and in tables of text."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from hornbeam.outcomes.curves import LifeTable
from hornbeam.outcomes.survival import CONCORDANCE_VARIANCE, Survival, life_table_of
from hornbeam.presentation.base import PrintedColumn
from hornbeam.presentation.rates import RateWording
from hornbeam.table.dataset import Dataset
from hornbeam.wording import amount, counted, estimate

if TYPE_CHECKING:
    from hornbeam.evaluation.scores import Evaluation, Fold

NOT_REACHED = "not reached"


class SurvivalWording(RateWording):
    noun, metric, rate_heading = "relative risk", "concordance", "risk"
    bulk, exposure_name, baseline_name = "rows", "expected events", "the overall risk of 1"

    def curve(self, node: int) -> LifeTable:
        return cast(Survival, self.tree.outcome).curve(node)

    @property
    def subject(self) -> str:
        """`time until status is 1`."""
        name, counting = self.tree.targets[0].name, self.tree.targets[0].counting
        if counting is None or (column := counting.column) is None:
            return f"{name} until the event"
        label = column.levels[-1]
        return f"{name} until {column.name}" + f" is {label}" * (label is not True)

    @property
    def scale_name(self) -> str:
        return self.noun

    @property
    def exported(self) -> str:
        return f"the relative risk for {super().exported}"

    def time(self, time: float | None) -> str:
        """A median, or an end of its interval."""
        return (
            NOT_REACHED if time is None else estimate(time, time) if time % 0.5 else f"{time:,.10g}"
        )

    def median(self, node: int) -> str:
        return self.time(self.curve(node).median)

    def observation(self, node: int) -> str:
        events = counted(self.tree.events[node, 0], "event")
        return f"{events}{self.by_weight}, median {self.median(node)}"

    def overview(self, data: Dataset | None = None) -> str:
        table = self.curve(0) if data is None else life_table_of(data)
        events = counted(float(table.events.sum()), "event")
        return f"{events}{self.by_weight}, median {self.time(table.median)}"

    def distribution(self, node: int) -> str:
        curve = self.curve(node)
        if not (said := super().distribution(node)):
            return ""
        if curve.median is None:
            return f"Over half were still without the event at {self.time(curve.times[-1])}. {said}"
        return f"The median time is {self.median_within(curve, '95% interval ')}. {said}"

    def median_within(self, curve: LifeTable, lead: str = "") -> str:
        """`177 (126 to 250)`."""
        (low, high), median = curve.median_interval, self.time(curve.median)
        if low is None:
            return median
        end = "or more" if high is None else f"to {self.time(high)}"
        return f"{median} ({lead}{self.time(low)} {end})"

    def rate_title(self, focus: int) -> str:
        return "Relative risk"

    def rate_in_words(self, rate: float, focus: int) -> str:
        return f"relative risk {self.rate(rate)}"

    def total_name(self, focus: int) -> str:
        return "all events"

    def counted_columns(self) -> dict[str, tuple[str, Callable[[Any], str]]]:
        return {"events": ("events", amount), "median_time": ("median", self.time)}

    def score_sentence(self, result: "Evaluation", folds: "Sequence[Fold]", extent: str) -> str:
        spread = f" ± {result.spread:.3f}" * (len(folds) > 1)
        luck = " The lead could be luck." * (self.is_better(result) and self.could_be_luck(result))
        return (
            f"Held-out concordance (Harrell's C) {self.score(result.mean)}{spread}{extent}; "
            f"one risk for all gets 0.500.{luck}"
        )

    def could_be_luck(self, result: "Evaluation") -> bool:
        events = (result.events or 0) * self.tree.outcome.effective_sizes()[0] / self.tree.weight[0]
        return result.mean - 0.5 < 2 * math.sqrt(CONCORDANCE_VARIANCE / (events or 1))

    def is_better(self, result: "Evaluation") -> bool:
        return result.mean > result.baseline + 1e-9

    def warning(self, result: "Evaluation") -> str:
        return ""

    def total_in_top(self, result: "Evaluation", folds: "Sequence[Fold]") -> float | None:
        return None

    def columns(self) -> Iterator[PrintedColumn]:
        number = self._format(0)
        yield PrintedColumn("events", lambda node: amount(self.tree.events[node, 0]))
        yield PrintedColumn("median", self.median)
        yield PrintedColumn("risk", lambda node: number(self.tree.mean[node, 0]))
        yield from self._last_columns("predicts")

    def footnotes(self) -> Iterator[str]:
        if self.tree.n_leaves > 1:
            yield "Median times are Kaplan-Meier's. Risks are relative to that of all rows."
        yield from super().footnotes()

    @cached_property
    def _scales(self) -> list[float]:
        return [min(1.0, 10 * float(self.tree.value.min()))]
