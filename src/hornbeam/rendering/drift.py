"""What `check` found, as tables of text."""

import math

from hornbeam.errors import quoted
from hornbeam.evaluation.drift import Check, LeafChange
from hornbeam.evaluation.limits import Limit
from hornbeam.presentation.base import Wording
from hornbeam.presentation.registry import wording_of
from hornbeam.presentation.terminal import Screen
from hornbeam.tree.data import TreeData
from hornbeam.wording import amount, counted, flag_of, percent

MOST_ROWS = 20  # of each table


def check_text(tree: TreeData, result: Check, screen: Screen) -> str:
    """The score, then the columns and leaves beside training, and last the limits."""
    wording = wording_of(tree)
    tables = [
        (_unknown(result), "<<><", "rarer ones"),
        (_columns(result), "<>>>>", "that changed less"),
        (_leaves(wording, result), "><>>>>>", "that changed less"),
        (_limits(result), "<>><<", ""),
    ]
    parts = [_opening(wording, result)]
    for (header, *rows), sides, others in tables:
        if rows:
            cells = [list(map(screen.show, row)) for row in rows[:MOST_ROWS]]
            lines = screen.table([screen.show(screen.spell(cell)) for cell in header], cells, sides)
            if len(rows) > MOST_ROWS:
                lines.append(f"and {len(rows) - MOST_ROWS:,} {others} (--json lists all)")
            parts.append("\n".join(lines))
    failed = [flag_of(limit.name) for limit in result.limits if not limit.passed]
    return "\n\n".join([*parts, f"Failed: {', '.join(failed)}." if failed else "Passed."])


def _opening(wording: Wording, result: Check) -> str:
    rows = counted(result.rows, "row")
    if result.score is None or result.baseline is None:
        return f"{rows} without labels, so there is no score."
    if result.labelled_rows < result.rows:
        rows += f", {result.labelled_rows:,} with labels"
    score, training, baseline = map(
        wording.score, (result.score, result.training_score, result.baseline)
    )
    return (
        f"{rows}. {wording.metric.capitalize()} {score}, against {training} on the "
        f"training rows; the zero rule gets {baseline}."
    )


def _unknown(result: Check) -> list[list[str]]:
    rows = [
        [
            each.column,
            quoted(each.value),
            f"{each.rows:,}",
            "" if each.near_match is None else f"did you mean {quoted(each.near_match)}?",
        ]
        for each in result.unknown
    ]
    return [["column", "not seen in training", "rows"], *rows]


def _columns(result: Check) -> list[list[str]]:
    columns = result.columns
    if len(columns) > MOST_ROWS:
        columns = sorted(columns, key=lambda c: -abs(c.missing - c.training_missing) - c.unknown)
    shares = ((c.missing, c.training_missing, c.unknown, c.out_of_range) for c in columns)
    rows = [
        [c.column, *(percent(x, 1) for x in own)] for c, own in zip(columns, shares, strict=True)
    ]
    return [["column", "missing", "in training", "unknown", "out of range"], *rows]


def _leaves(wording: Wording, result: Check) -> list[list[str]]:
    def rate(figure: float | None) -> str:
        return "-" if figure is None else wording.rate(figure)

    def row(leaf: LeafChange) -> list[str]:
        prediction = wording.leaf_prediction(leaf.prediction)
        shares = percent(leaf.share, 1), percent(leaf.training_share, 1)
        rates = [rate(leaf.rate), rate(leaf.training_rate)] if result.labelled_rows else []
        return [str(leaf.leaf), prediction, amount(leaf.rows), *shares, *rates]

    leaves = result.leaves
    if len(leaves) > MOST_ROWS:
        blamed = {limit.where for limit in result.limits if not limit.passed}
        leaves = sorted(
            leaves, key=lambda x: (f"leaf {x.leaf}" not in blamed, -abs(x.share - x.training_share))
        )
    rates = [wording.rate_heading, "in training"] * bool(result.labelled_rows)
    return [["leaf", "predicts", "rows", "share", "in training", *rates], *map(row, leaves)]


def _limits(result: Check) -> list[list[str]]:
    def row(limit: Limit) -> list[str]:
        allowed = f"{limit.allowed:.3f}" if math.isfinite(limit.allowed) else "any"
        verdict = "ok" if limit.passed else "FAILED"
        where = limit.where * (limit.found > 0)
        return [flag_of(limit.name), f"{limit.found:z.3f}", allowed, verdict, where]

    return [["limit", "found", "allowed", "", "where"], *map(row, result.limits)]
