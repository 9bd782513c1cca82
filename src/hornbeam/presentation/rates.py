"""Rates of events in words and in tables of text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from hornbeam.evaluation.gains import TOP, RankedGroups
from hornbeam.outcomes.base import CLOSE
from hornbeam.presentation.base import PrintedColumn
from hornbeam.presentation.numbers import NumberWording
from hornbeam.table.dataset import Dataset
from hornbeam.table.events import EVENTS, EXPOSURE
from hornbeam.wording import amount, counted, percent, to_scale

if TYPE_CHECKING:
    from hornbeam.evaluation.scores import Evaluation, Fold

MOST_COMPARED = 200  # leaves


class RateWording(NumberWording):
    noun, metric, rate_heading = "rate", "D²", "rate"
    interval_name, bulk = "exact Poisson", "exposure"
    baseline_name = "the overall rate"

    @property
    def subject(self) -> str:
        return f"{self.tree.targets[0].name} per {self._unit}"

    @property
    def _unit(self) -> str:
        counting = self.tree.targets[0].counting
        return f"unit of {counting.column.name}" if counting and counting.column else "row"

    def prediction(self, prediction: Any, node: int = 0) -> str:
        return self.rate(prediction)

    def conclusion(self, prediction: Any, node: int = 0) -> str:
        return f"a {self.noun} of {self.rate(prediction)}"

    def observation(self, node: int) -> str:
        events, exposure = self.tree.events[node, 0], self.tree.exposure[node, 0]
        return f"{counted(events, 'event')} in an exposure of {amount(exposure)}{self.by_weight}"

    def overview(self, data: Dataset | None = None) -> str:
        events, exposure = self.tree.events[0, 0], self.tree.exposure[0, 0]
        if data is not None:
            events, exposure = data.row_weights() @ data.y[:, [EVENTS, EXPOSURE]]
        rate = self.rate(events / exposure)
        return f"{amount(events)} in {amount(exposure)}{self.by_weight}, a rate of {rate}"

    def distribution(self, node: int) -> str:
        if not (interval := self.interval(node)):
            return ""
        observed = self.rate(self.tree.mean[node, 0])
        return f"The observed {self.noun} is {observed} (95% interval {interval})."

    def interval(self, node: int) -> str:
        return " to ".join(map(self._format(0), self.tree.outcome.facts(node).interval or ()))

    def _own_adjustment(self, node: int) -> str:
        if not self.tree.weight[node] or self.rate(self.tree.value[node, 0]) == self.rate(
            self.tree.mean[node, 0]
        ):
            return ""
        drawn = f"The prediction is drawn a little towards {self.baseline_name}."
        settings = self.tree.settings
        leans = settings.guide or settings.shrinkage
        return (super()._own_adjustment(node) if leans else "") or drawn

    def footnotes(self) -> Iterator[str]:
        own = (leaf for leaf in self.tree.leaves[:MOST_COMPARED] if leaf not in self.tree.overruled)
        if any(map(self.adjustment, own)):
            yield '"predicts" is what to expect of new rows, allowing for luck in small leaves.'

    def loss_name(self) -> str:
        return "Poisson deviance"

    def rate_name(self, focus: int) -> str:
        return self.rate_heading

    def rate_title(self, focus: int) -> str:
        return f"Rate of {self.tree.targets[0].name}"

    def rate_in_words(self, rate: float, focus: int) -> str:
        return f"{self.rate(rate)} {self.subject}"

    def total_name(self, focus: int) -> str:
        return f"all {self.tree.targets[0].name}"

    def counted_columns(self) -> dict[str, tuple[str, Callable[[Any], str]]]:
        return {"events": ("events", amount), "exposure": ("exposure", self.exposure)}

    def exposure(self, exposure: float) -> str:
        is_whole = not (self.tree.exposure % 1).any() and not exposure % 1
        least = float(self.tree.exposure[self.tree.exposure > 0].min())
        return amount(exposure) if is_whole else to_scale(exposure, least)

    def score_sentence(self, result: "Evaluation", folds: "Sequence[Fold]", extent: str) -> str:
        own, baseline = (
            to_scale(x or 0, result.deviance or 0)
            for x in (result.deviance, result.baseline_deviance)
        )
        return (
            f"Held-out D² {self.score(result.d2 or 0)} and deviance {own} a row{extent}; "
            f"always the overall rate gets {baseline}."
        )

    def is_better(self, result: "Evaluation") -> bool:
        return (result.deviance or 0) < (result.baseline_deviance or 0) * (1 - CLOSE)

    def warning(self, result: "Evaluation") -> str:
        is_worse = (result.deviance or 0) > (result.baseline_deviance or 0) * (1 + CLOSE)
        return "The tree is worse than always predicting the overall rate." * is_worse

    def total_in_top(self, result: "Evaluation", folds: "Sequence[Fold]") -> float | None:
        """Chance hides most of a rate's differences from D², but not from a ranking."""
        rows = [(x.predicted[:, 0], x.tree.outcome.row_moments(x, 0)) for x in folds]
        gains = [float(RankedGroups.of(*x).gain_at(TOP)) for x in rows if x[1].total.any()]
        return sum(gains) / len(gains) if gains and self.is_better(result) else None

    def ranking(self, share: float) -> str:
        return f"the top {percent(TOP)} of the exposure holds {percent(share)} of the events"

    def score_tables(self, result: "Evaluation") -> Iterator[list[str]]:
        scores = {"tree": (result.deviance, result.d2)}
        scores["zero rule"] = result.baseline_deviance, result.baseline_d2
        rows = [
            [name, to_scale(deviance or 0, result.deviance or 0), self.score(d2 or 0)]
            for name, (deviance, d2) in scores.items()
        ]
        yield self.screen.table(["all rows", "deviance", self.screen.spell("D²")], rows, "<>>")
        expected = f"{result.expected_events or 0:,.1f}"
        yield [
            f"These rows had {counted(result.events or 0, 'event')}; the trees expected {expected}."
        ]

    def columns(self) -> Iterator[PrintedColumn]:
        tree, number = self.tree, self._format(0)
        yield PrintedColumn("events", lambda node: amount(tree.events[node, 0]))
        yield PrintedColumn("exposure", lambda node: self.exposure(tree.exposure[node, 0]))
        yield PrintedColumn("rate", lambda n: number(tree.mean[n, 0]) if tree.weight[n] else "-")
        yield from self._last_columns("predicts")

    def _last_columns(self, title: str) -> Iterator[PrintedColumn]:
        yield PrintedColumn("95% interval", self.interval, leaves_only=True)
        if self.tree.n_leaves > 1:
            yield self.bars(self.tree.value[:, 0] / self.tree.value[self.tree.leaves].max())
        yield replace(self.target_column(0), title=title)

    @cached_property
    def _scales(self) -> list[float]:
        return [min(self.tree.outcome.scale, 10 * float(self.tree.value.min()))]
