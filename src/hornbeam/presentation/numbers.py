"""Numbers in words and in tables of text."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam.errors import HornbeamError, quoted
from hornbeam.evaluation.gains import TOP
from hornbeam.outcomes.base import CLOSE
from hornbeam.presentation.base import Goal, PrintedColumn, Wording
from hornbeam.table.dataset import Dataset
from hornbeam.wording import amount, estimate, percent, to_scale

if TYPE_CHECKING:
    from hornbeam.evaluation.scores import Evaluation, Fold


class NumberWording(Wording):
    noun, metric, rate_heading = "value", "R²", "mean"
    expected_name, ranking_name, interval_name = "predicts", "correlation", "Student's"

    def prediction(self, prediction: Any, node: int = 0) -> str:
        return estimate(prediction, float(self.tree.spread[node, 0] or self.tree.spread[0, 0]))

    def observation(self, node: int) -> str:
        mean, spread = float(self.tree.mean[node, 0]), float(self.tree.spread[node, 0])
        return f"mean {self.prediction(mean, node)}, sd {estimate(spread, spread)}{self.by_weight}"

    def overview(self, data: Dataset | None = None) -> str:
        mean, spread = self.tree.mean[0, 0], self.tree.spread[0, 0]
        if data is not None:
            mean = np.average(y := data.y[:, 0], weights=data.weights)
            spread = np.average((y - mean) ** 2, weights=data.weights) ** 0.5
        return f"mean {to_scale(mean, spread)}, sd {to_scale(spread, spread)}{self.by_weight}"

    def distribution(self, node: int) -> str:
        if (found := self.tree.outcome.facts(node).quartiles) is None or self.tree.rows[node] < 2:
            return ""
        low, median, high = (self.prediction(each, node) for each in found)
        return f"The median is {median}, and the middle half runs from {low} to {high}."

    def loss_name(self) -> str:
        return self.tree.outcome.criterion.measure.removeprefix("half ")

    def loss_saved(self, saved: float) -> str:
        return f"lowers the sum of squared errors by {amount(saved)}"

    def goal(self, to: Any, now: Any) -> Goal:
        ends = to if isinstance(to, tuple | list) else [to]
        if len(ends) not in (1, 2) or not all(
            (isinstance(end, Real) and end == end) or (end is None and len(ends) == 2)
            for end in ends
        ):
            raise HornbeamError(
                f"For a regression tree, `to` is a number or a (low, high) range, not {quoted(to)}."
            )
        if len(ends) == 1:
            ends = (ends[0], None) if ends[0] >= now else (None, ends[0])
        low = -math.inf if ends[0] is None else ends[0]
        if low > (high := math.inf if ends[1] is None else ends[1]):
            raise HornbeamError(
                f"The range from {low} to {high} is empty; put the lower end first."
            )
        bounds = zip(("at least", "at most"), ends, strict=True)
        words = [f"{side} {float(end):,.15g}" for side, end in bounds if end is not None]
        return lambda predicted: (low <= predicted) & (predicted <= high), " and ".join(words)

    def read_goal(self, text: str) -> Any:
        try:
            if ".." not in text:
                return float(text)
            low, high = (float(end) if end.strip() else None for end in text.split(".."))
        except ValueError:
            raise HornbeamError(
                f"This tree predicts numbers, so --to takes one, or a range such as 10..20, not "
                f"{quoted(text)}."
            ) from None
        return low, high

    def kind_of(self, prediction: Any) -> Any:
        return None

    def score(self, score: float) -> str:
        return f"{score:z.3f}"

    def rate(self, rate: float) -> str:
        return to_scale(rate, self._scales[0])

    def rate_name(self, focus: int) -> str:
        return "mean"

    def rate_title(self, focus: int) -> str:
        return f"Mean {self.tree.targets[0].name}"

    def rate_in_words(self, rate: float, focus: int) -> str:
        return f"mean {self.tree.targets[0].name} {self.rate(rate)}"

    def total_name(self, focus: int) -> str:
        return f"the total of {self.tree.targets[0].name}"

    @property
    def cell_format(self) -> str:
        if not 1e-4 <= self._scales[0] < 1e15:
            return "General"
        return f"#,##{self.rate(0)}"

    def leaf_prediction(self, prediction: Any) -> str:
        return self.rate(prediction)

    def score_sentence(self, result: "Evaluation", folds: "Sequence[Fold]", extent: str) -> str:
        """Of all the folds' rows together, since a small fold's own R² swings wildly."""
        r2 = result.r2 or 0
        rmse, baseline = (
            to_scale(x or 0, result.rmse or 0) for x in (result.rmse, result.baseline_rmse)
        )
        its_r2 = f" (R² {self.score(result.baseline_r2 or 0)})" * (r2 <= 0)
        return (
            f"Held-out R² {self.score(r2)} and RMSE {rmse}{extent}; "
            f"always the mean gets RMSE {baseline}{its_r2}."
        )

    def is_better(self, result: "Evaluation") -> bool:
        return (result.r2 or 0) > max(result.baseline_r2 or 0, 0)

    def warning(self, result: "Evaluation") -> str:
        is_worse = (result.rmse or 0) > (result.baseline_rmse or 0) * (1 + CLOSE)
        return "The tree is worse than always predicting the mean." * is_worse

    def verdict(self, result: "Evaluation", folds: "Sequence[Fold]", extent: str) -> list[str]:
        lines = super().verdict(result, folds, extent)
        if (share := self.total_in_top(result, folds)) is not None:
            lines.insert(0, f"On held-out rows, {self.ranking(share)}.")
        return lines

    def total_in_top(self, result: "Evaluation", folds: "Sequence[Fold]") -> float | None:
        """For skewed amounts, which can rank well though little of their variance is explained."""
        from hornbeam.evaluation.separation import share_in_top

        is_skewed = self.tree.spread[0, 0] > self.tree.mean[0, 0] > 0
        if is_skewed and self.is_better(result) and all(map(_are_amounts, folds)):
            each = (share_in_top(f.truth[:, 0], f.predicted[:, 0], f.weights) for f in folds)
            return sum(each) / len(folds)
        return None

    def ranking(self, share: float) -> str:
        return f"the top {percent(TOP)} hold {percent(share)} of the total"

    def score_tables(self, result: "Evaluation") -> Iterator[list[str]]:
        errors = [result.rmse, result.baseline_rmse, result.mae, result.baseline_mae]
        rmse, zero_rmse, mae, zero_mae = (to_scale(x or 0, result.mae or 0) for x in errors)
        r2, zero_r2 = (self.score(x or 0) for x in (result.r2, result.baseline_r2))
        rows = [["tree", rmse, mae, r2], ["zero rule", zero_rmse, zero_mae, zero_r2]]
        yield self.screen.table(["all rows", "RMSE", "MAE", self.screen.spell("R²")], rows, "<>>>")

    def columns(self) -> Iterator[PrintedColumn]:
        tree, number, values = self.tree, self._format(0), self.tree.value[:, 0]
        title = "weighted mean" if self.is_weighted else "mean"
        yield PrintedColumn(title, lambda n: number(tree.mean[n, 0]) if tree.weight[n] else "-")
        yield PrintedColumn("sd", lambda n: number(tree.spread[n, 0]) if tree.weight[n] else "-")
        if tree.quartiles.size:
            yield PrintedColumn("quartiles", partial(self._quartiles_at, number), leaves_only=True)
        if (low := values[tree.leaves].min()) < (high := values[tree.leaves].max()):
            yield self.bars((values - low) / (high - low))
        yield replace(self.target_column(0), title="predicts")

    def target_column(self, at: int) -> PrintedColumn:
        name, number, decided = self.tree.targets[at].name, self._format(at), self.tree.decision
        return PrintedColumn(name, lambda node: number(decided[node, at]), leaves_only=True)

    def _quartiles_at(self, number: Callable[[float], str], node: int) -> str:
        return " / ".join(map(number, self.tree.outcome.facts(node).quartiles or ()))

    def _format(self, target: int) -> Callable[[float], str]:
        if self.decimals is not None:
            return lambda value: f"{value:z,.{self.decimals}f}"
        return partial(to_scale, scale=self._scales[target])

    @cached_property
    def _scales(self) -> list[float]:
        """For each target, the size of number whose first three digits are worth showing."""
        typical, spread = np.median(np.abs(self.tree.value), axis=0), self.tree.spread[0]
        return [min(*each) or each[0] for each in zip(spread, typical, strict=True)]


def _are_amounts(fold: "Fold") -> bool:
    """Whether a fold has its very rows, and they have a total to take shares of."""
    return bool(len(fold.rows) and fold.truth.min() >= 0 < fold.weights @ fold.truth[:, 0])
