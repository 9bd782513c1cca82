"""Rates in a report: events and exposure at each node, and the deviance."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from hornbeam.evaluation.scores import Evaluation
from hornbeam.outcomes.base import Predictions
from hornbeam.presentation.rates import RateWording
from hornbeam.rendering.figures.rate_style import RateStyle
from hornbeam.rendering.figures.style import Pieces
from hornbeam.report.number_view import NumberView
from hornbeam.table.events import EVENTS, EXPOSURE
from hornbeam.wording import amount, counted

D2, DEVIANCE = "Deviance explained (D²)", "Poisson deviance, for each row"


class RateView(NumberView):
    loss_name, rated = "Deviance", 0
    style: RateStyle
    wording: RateWording

    @cached_property
    def _ends(self) -> tuple[float, float]:
        return 0.0, self.style.value_range[1]

    def bar(self, node: int) -> tuple[Pieces, str, str]:
        piece = self.tree.value[node, 0] / self._ends[1], self.style.colour(node)
        counts = self.style.counts(node)
        return [piece], counts, counts

    def in_sentence(self, decision: float) -> str:
        return self.wording.conclusion(decision)

    def support(self, node: int) -> str:
        return f". Its rows had {self.wording.observation(node)}. {self.wording.distribution(node)}"

    def contents(self, nodes: list[int]) -> Iterator[dict[str, Any]]:
        return ({} for _ in nodes)

    def page_parts(self) -> dict[str, Any]:
        return {}

    def diagram_parts(self) -> dict[str, Any]:
        caption = (
            f"Bars show the predicted {self.target} on one scale, up to "
            f"{self.style.number(self._ends[1])}, beside the events and the exposure of the "
            f"training rows there{self.by_weight}."
        )
        return {"heading": "Rate, and events in exposure", "caption": caption}

    def rule_note(self) -> str:
        return "Under each count of rows are their events, in their exposure."

    def in_training(self, leaf: int) -> str:
        return self.style.counts(leaf)

    def on_rows(self, rows: Predictions) -> str:
        events, exposure = rows.weights @ rows.truth[:, [EVENTS, EXPOSURE]]
        return f"{counted(events, 'event')} in {self.wording.exposure(exposure)}"

    def losses(self, result: Evaluation) -> tuple[float, float]:
        return result.deviance or 0.0, result.baseline_deviance or 0.0

    def as_loss(self, error: Any) -> Any:
        return error

    def claim(self, figure: str) -> str:
        return f"its deviance is {figure} a row"

    def constant(self) -> str:
        return f"the overall rate, {self.style.number(self.tree.mean[0, 0])}"

    def scores(self, result: Evaluation) -> dict[str, str]:
        events = f"{amount(result.events or 0)} / {result.expected_events or 0:,.0f}"
        return self._figures(result.d2, result.deviance) | {"Events, seen / expected": events}

    def baselines(self, result: Evaluation) -> dict[str, str]:
        return self._figures(result.baseline_d2, result.baseline_deviance)

    def _figures(self, d2: float | None, deviance: float | None) -> dict[str, str]:
        return {D2: f"{d2 or 0:z.3f}", DEVIANCE: self.loss_text(deviance or 0)}

    def remembered_scores(self) -> dict[str, str]:
        d2 = self.tree.outcome.training_score(self.tree.leaves, True)
        return self._figures(d2, self.remembered_loss(self.tree))
