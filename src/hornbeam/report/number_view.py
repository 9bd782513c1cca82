"""Numbers in a report: their spread at each node, the typical error, and the residuals."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.evaluation.scores import Evaluation
from hornbeam.outcomes.base import Predictions, mean_of
from hornbeam.presentation.numbers import NumberWording
from hornbeam.rendering.figures.number_style import NumberStyle
from hornbeam.rendering.figures.style import Pieces
from hornbeam.report.axes import Axis, round_axis
from hornbeam.report.view import Lead, View

BINS = 20
GRID = (36, 21)  # of residuals; an odd height puts an error of zero in the middle of a cell
R2, RMSE, MAE = "Variation explained (R²)", "Typical error (RMSE)", "Average error (MAE)"


@dataclass(frozen=True)
class Histogram:
    heights: list[int]  # percentages of the tallest
    labels: list[str]
    caption: str


@dataclass(frozen=True)
class Residuals:
    across: Axis
    up: Axis
    shape: tuple[int, int]
    cells: list[tuple[int, int, float]]  # column, line from the top, and shade
    most: int
    beyond: int


class NumberView(View):
    css_class, loss_name = "amounts", "Typical error"
    over_folds = "that of all the tests’ rows together"
    style: NumberStyle
    wording: NumberWording

    @cached_property
    def _ends(self) -> tuple[float, float]:
        """Bars start at zero, unless that would leave them all looking alike."""
        low, high = self.style.value_range
        return (0.0 if 0 < low < 0.8 * high else low), high

    def bar(self, node: int) -> tuple[Pieces, str, str]:
        (low, high), value = self._ends, self.tree.value[node, 0]
        piece = (value - low) / (high - low or 1), self.style.colour(node)
        if self.tree.quartiles.size:
            quartiles = self.style.quartiles(node)
            return [piece], quartiles, quartiles
        spread = f"± {self.style.number(self.tree.spread[node, 0])}"
        return [piece], f"{self.style.number(value)} {spread}", spread

    def ranking(self) -> Lead | None:
        if (share := self.wording.total_in_top(self.test.result, self.test.folds)) is None:
            return None
        return Lead(self.wording.ranking(share))

    def in_sentence(self, decision: float) -> str:
        return self.style.number(decision)

    def support(self, node: int) -> str:
        mean, spread = map(self.style.number, (self.tree.mean[node, 0], self.tree.spread[node, 0]))
        said = f". Mean {mean}, standard deviation {spread}{self.by_weight}."
        return f"{said} {self.wording.distribution(node)}".strip()

    def contents(self, nodes: list[int]) -> Iterator[dict[str, Any]]:
        """A histogram of the target, in the same bins throughout."""
        tree, data = self.tree, self.test.data
        axis = round_axis(self.target, *np.quantile(data.y[:, 0], (0.005, 0.995)))
        counts = np.zeros((tree.n_nodes, BINS), int)
        places = tree.router.leaves(data.values), axis.bins(data.y[:, 0], BINS)
        np.add.at(counts, places, data.copies().astype(int))
        which = "training" if self.test.is_training_table else "new"
        caption = f"{self.target}, in the {which} rows here"
        if data.y.min() < axis.low or data.y.max() > axis.high:
            caption += "; the end bars take in what lies beyond"
        for own in tree.sum_below(counts)[nodes]:
            heights = np.ceil(100 * own / (own.max() or 1)).astype(int).tolist()
            histogram = Histogram(heights, [label for _, label in axis.ticks], caption)
            yield {"histogram": histogram if own.any() else None}

    def page_parts(self) -> dict[str, Any]:
        return {"residuals": self._residuals()}

    def diagram_parts(self) -> dict[str, Any]:
        low, high = map(self.style.number, self._ends)
        heading, figures = "Prediction ± spread", "± is the standard deviation"
        if self.tree.quartiles.size:
            heading, figures = "Prediction, and quartiles", "the figures are the three quartiles"
        caption = (
            f"Bars show the predicted {self.target} on one scale, from {low} to {high}; {figures} "
            f"of the training rows there{self.by_weight}."
        )
        return {"heading": heading, "caption": caption}

    def _residuals(self) -> Residuals:
        predicted = self.test.predictions.predicted[:, 0]
        errors = self.test.predictions.truth[:, 0] - predicted
        across = round_axis(f"Predicted {self.target}", *np.quantile(predicted, (0, 1)))
        reach = float(np.quantile(np.abs(errors), 0.99) or np.abs(errors).max()) or 1.0
        up, counts = round_axis("True minus predicted", -reach, reach), np.zeros(GRID, int)
        places = across.bins(predicted, GRID[0]), GRID[1] - 1 - up.bins(errors, GRID[1])
        np.add.at(counts, places, copies := self.test.predictions.copies().astype(int))
        most = int(counts.max())
        shades = (0.12 + 0.88 * (counts / most) ** 0.35).round(2)
        cells = [(x, y, float(shades[x, y])) for x, y in np.argwhere(counts).tolist()]
        return Residuals(across, up, GRID, cells, most, int(copies @ (np.abs(errors) > up.high)))

    def script_parts(self) -> dict[str, Any]:
        return {"outcome": list(map(self.style.outcome, self.tree.decision[:, 0]))}

    def rule_note(self) -> str:
        return "“Off by” is the typical (root mean squared) error."

    def in_training(self, leaf: int) -> str:
        squared_error = self.tree.outcome.training_error(np.array([leaf]))
        return f"off by {self.style.number(squared_error**0.5)}"

    def on_rows(self, rows: Predictions) -> str:
        squared_error = mean_of((rows.truth - rows.predicted) ** 2, rows.weights)
        return f"off by {self.style.number(squared_error**0.5)}"

    def losses(self, result: Evaluation) -> tuple[float, float]:
        return result.rmse or 0.0, result.baseline_rmse or 0.0

    def as_loss(self, error: Any) -> Any:
        return error**0.5

    def claim(self, figure: str) -> str:
        return f"it is typically off by {figure}"

    def constant(self) -> str:
        return f"the average, {self.style.number(self.tree.mean[0, 0])}"

    def rough_score(self, score: float) -> str:
        return f"{score:z.2f}"

    def scores(self, result: Evaluation) -> dict[str, str]:
        return self._column(result.r2 or 0, result.rmse, result.mae)

    def baselines(self, result: Evaluation) -> dict[str, str]:
        return self._column(result.baseline_r2 or 0, result.baseline_rmse, result.baseline_mae)

    def _column(self, r2: float, rmse: float | None, mae: float | None) -> dict[str, str]:
        return {R2: f"{r2:z.3f}", RMSE: self.loss_text(rmse or 0), MAE: self.loss_text(mae or 0)}

    def remembered_scores(self) -> dict[str, str]:
        return {RMSE: self.loss_text(self.remembered_loss(self.tree))}
