"""The gains and calibration charts, from the same predictions as the scores."""

from dataclasses import dataclass

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.evaluation.gains import CALIBRATION_GROUPS, TOP, RankedGroups, has_gains
from hornbeam.evaluation.scores import Fold
from hornbeam.outcomes.moments import Moments
from hornbeam.presentation.segments import SegmentTable
from hornbeam.report.assessment import Assessment
from hornbeam.report.axes import Axis, Line, LineChart, percent_tick, round_axis, short_number
from hornbeam.report.view import View
from hornbeam.wording import percent

STEPS = np.linspace(0, 1, 101)  # shares of the rows
POOLED_GROUPS = 10  # of the predictions of several trees


@dataclass(frozen=True)
class Calibration:
    across: Axis
    up: Axis
    diagonal: Line
    dots: list[tuple[float, float, float, float]]  # percentages: x, y, and the interval's ends
    caption: str


def gains_chart(test: Assessment, table: SegmentTable) -> LineChart | None:
    """Several folds' curves are averaged, as their shares in the top rows are in the summary."""
    folds = [RankedGroups.of(*_rows_of(fold, table.focus)) for fold in test.folds]
    folds = [each for each in folds if has_gains(each.groups)]
    if not (folds and table.has_gains) or test.tree.n_leaves == 1:
        return None
    gains = np.mean([each.gain_at(STEPS) for each in folds], axis=0)
    total = table.wording.total_name(table.focus)
    across, up = (
        round_axis(title, 0, 1, percent_tick)
        for title in (f"Share of the {table.wording.bulk}, highest first", "Gain")
    )
    lines = [
        Line.through("chance", "Picking at random", across, STEPS[[0, -1]], up, STEPS[[0, -1]])
    ]
    if test.by_other_trees:
        lines.append(
            Line.through(
                "training", "Training rows", across, STEPS, up, table.ranking.gain_at(STEPS)
            )
        )
    lines.append(
        Line.through("held-out", f"{test.rows_name.capitalize()}s", across, STEPS, up, gains)
    )
    caption = (
        f"The share of {total} that is found by working from the highest prediction down. Among "
        f"{test.rows_name}s, the top {percent(TOP)} hold {percent(np.interp(TOP, STEPS, gains))}."
    )
    return LineChart(across, up, lines, caption)


def calibration_chart(view: View, table: SegmentTable) -> Calibration | None:
    test = view.test
    if test.tree.n_leaves == 1:
        return None
    predicted, rows = zip(*(_rows_of(fold, table.focus) for fold in test.folds), strict=True)
    ranking = RankedGroups.of(np.concatenate(predicted), Moments.joined(rows))
    points = ranking.coarsened(POOLED_GROUPS if len(rows) > 1 else CALIBRATION_GROUPS)
    observed = points.groups.mean
    low, high = np.where(
        np.isnan(ends := test.tree.outcome.interval(points.groups)), observed, ends
    )
    span = np.array([points.predicted.min(), points.predicted.max()])
    tick = percent_tick if view.shows_rates else short_number
    name = table.wording.rate_title(table.focus)
    across = round_axis("Predicted", span[0], span[1], tick)
    up = round_axis("Observed", min(low.min(), span[0]), max(high.max(), span[1]), tick)
    heights = (100 - 100 * up.place(each) for each in (observed, low, high))
    dots = np.round([100 * across.place(points.predicted), *heights], 2).T.tolist()
    caption = (
        f"{name} in groups of {test.rows_name}s with like predictions, with 95% intervals. A dot "
        "on the dashed line came out as predicted."
    )
    diagonal = Line.through("chance", "As predicted", across, span, up, span)
    return Calibration(across, up, diagonal, list(map(tuple, dots)), caption)


def _rows_of(fold: Fold, focus: int) -> tuple[Floats, Moments]:
    assert fold.outputs is not None
    return fold.outputs()[:, focus], fold.tree.outcome.row_moments(fold, focus)
