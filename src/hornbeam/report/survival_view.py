"""Survival in a report: Kaplan-Meier curves, medians, and how well risks put rows in order."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.evaluation.scores import Evaluation
from hornbeam.outcomes.base import Predictions
from hornbeam.outcomes.curves import LifeTable
from hornbeam.outcomes.survival import life_table_of
from hornbeam.presentation.survival import SurvivalWording
from hornbeam.rendering.palette import class_colour
from hornbeam.report.axes import Axis, Line, percent_tick, round_axis
from hornbeam.report.rate_view import RateView
from hornbeam.table.events import EVENTS
from hornbeam.tree.data import TreeData
from hornbeam.wording import amount, counted

CONCORDANCE = "Concordance (Harrell’s C)"
MOST_CURVES = 8
LABEL_ROOM = 11  # percent of the chart's width, on a phone
DETAIL, PANEL_DETAIL = 300, 60  # steps along a curve


@dataclass(frozen=True)
class Curve:
    node: int
    colour: str
    line: Line
    band: Line
    median: str
    at_risk: list[str]  # at each tick


@dataclass(frozen=True)
class Curves:
    across: Axis
    up: Axis
    curves: list[Curve]
    caption: str

    @property
    def labels(self) -> list[tuple[float, float, int]]:
        """Each leaf's number, far along its curve, where there is room beside the others'."""
        placed: list[tuple[float, float, int]] = []
        for curve in self.curves:
            points = curve.line.points
            for x, y in sorted(points, key=lambda point: abs(point[1] - points[-1][1] * 2 / 3)):
                if all(
                    abs(x - a) > LABEL_ROOM or abs(y - b) > LABEL_ROOM / 2 for a, b, _ in placed
                ):
                    placed.append((x, y, curve.node))
                    break
        return placed


class SurvivalView(RateView):
    loss_name, is_rate = "Pairs in the wrong order", True
    over_folds, rate_measure = "the tests’ average", "How often it orders two rows correctly"
    wording: SurvivalWording

    @cached_property
    def _axes(self) -> tuple[Axis, Axis]:
        horizon = float(self.wording.curve(0).times[-1])
        up = round_axis("Still without the event", 0, 1, percent_tick)
        return round_axis(self.tree.targets[0].name, 0, horizon), up

    def _curve(self, node: int, table: LifeTable, colour: str, detail: int) -> Curve:
        across, up = self._axes
        times, line, low, high = table.steps(across.high / detail)
        times = times.clip(max=across.high)
        outline = np.append(times, times[::-1]), up, np.append(low, high[::-1])
        marks = np.array([place * across.high for place, _ in across.ticks]).round(9)
        return Curve(
            node,
            colour,
            Line.through("", "", across, times, up, line),
            Line.through("", "", across, *outline),
            self.wording.median_within(table),
            list(map(amount, table.rows_at_risk(marks))),
        )

    def support(self, node: int) -> str:
        events = counted(self.tree.events[node, 0], "event")
        return f". Its rows had {events}{self.by_weight}. {self.wording.distribution(node)}"

    def contents(self, nodes: list[int]) -> Iterator[dict[str, Any]]:
        caption = "The Kaplan-Meier curve of its training rows, with its 95% band."
        for node in nodes:
            if not self.tree.weight[node]:
                yield {}
                continue
            curve = self._curve(node, self.wording.curve(node), class_colour(0), PANEL_DETAIL)
            yield {"curves": Curves(*self._axes, [curve], caption)}

    def _of_leaves(self) -> Curves:
        """Of the largest leaves, from the highest risk down; on new rows if there are any."""
        tree, test = self.tree, self.test
        largest = tree.leaves[np.argsort(-tree.rows[tree.leaves], kind="stable")][:MOST_CURVES]
        tables = {leaf: self.wording.curve(leaf) for leaf in largest.tolist() if tree.weight[leaf]}
        if not test.is_training_table:
            reached = tree.router.leaves(test.data.values)
            tables = {
                x: life_table_of(test.data.take(reached == x)) for x in tables if x in reached
            }
        order = sorted(tables, key=lambda leaf: -tree.value[leaf, 0])
        curves = [self._curve(x, tables[x], class_colour(at), DETAIL) for at, x in enumerate(order)]
        which = (
            "each leaf" if len(largest) == tree.n_leaves else f"the {MOST_CURVES} largest leaves"
        )
        caption = f"Kaplan-Meier estimates for the new rows of {which}."
        if test.is_training_table:
            caption = (
                f"Kaplan-Meier estimates for the training rows of {which}. The leaves were chosen "
                "on these rows, so new rows will differ less."
            )
        return Curves(*self._axes, curves, caption)

    def page_parts(self) -> dict[str, Any]:
        return {"curves": self._of_leaves()}

    def diagram_parts(self) -> dict[str, Any]:
        caption = (
            "Figures and bars show the risk of the event, where 1 is that of all the rows, beside "
            f"the events and the median {self.tree.targets[0].name} of the training rows there"
            f"{self.by_weight}."
        )
        heading = "Relative risk; events and median"
        return {"heading": heading, "caption": caption}

    def rule_note(self) -> str:
        return "Each predicts a relative risk, where 1 is that of all the rows."

    def on_rows(self, rows: Predictions) -> str:
        median = LifeTable.of_rows(rows.truth, rows.weights, rows.copies()).median
        events = counted(float(rows.weights @ rows.truth[:, EVENTS]), "event")
        return f"{events}, median {self.wording.time(median)}"

    def losses(self, result: Evaluation) -> tuple[float, float]:
        return 1 - result.mean, 1 - result.baseline

    def remembered_loss(self, tree: TreeData) -> float:
        return 1 - tree.outcome.training_score(tree.leaves, True)

    def lead_could_be_luck(self) -> bool:
        return self.wording.could_be_luck(self.test.result)

    def claim(self, figure: str) -> str:
        return f"it tells which of two rows has the event first {figure} of the time"

    def constant(self) -> str:
        return "the same risk"

    def scores(self, result: Evaluation) -> dict[str, str]:
        return {CONCORDANCE: self.wording.score(result.mean)} | super().scores(result)

    def baselines(self, result: Evaluation) -> dict[str, str]:
        return {CONCORDANCE: self.wording.score(result.baseline)} | super().baselines(result)

    def _figures(self, d2: float | None, deviance: float | None) -> dict[str, str]:
        return {}

    def remembered_scores(self) -> dict[str, str]:
        return {CONCORDANCE: self.wording.score(1 - self.remembered_loss(self.tree))}
