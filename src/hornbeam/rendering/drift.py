"""What `check` found, as tables of text."""

import math
from collections.abc import Iterator

from hornbeam.errors import quoted
from hornbeam.evaluation.drift import Check, LeafChange
from hornbeam.evaluation.limits import Limit
from hornbeam.evaluation.segments import brief_rule
from hornbeam.presentation.base import Wording
from hornbeam.presentation.registry import wording_of
from hornbeam.presentation.terminal import Screen, spaced
from hornbeam.tree.conditions import visit_path
from hornbeam.tree.data import TreeData
from hornbeam.wording import amount, counted, flag_of, percent, series

MOST_ROWS = 20  # of each table
MOST_NAMED = 5  # segments that moved, with their rules


def check_text(tree: TreeData, result: Check, screen: Screen) -> str:
    """The scores, then the columns and leaves beside training, and last the limits."""
    wording = wording_of(tree)
    tables = [
        (_unknown(result), "<<><", "rarer ones"),
        (_columns(result), "<>>>>", "that changed less"),
        (_leaves(wording, result), "><>>>>><", "that changed less"),
        (_limits(result), "<>><<", ""),
    ]
    parts = [screen.paragraphs(_opening(wording, result))]
    for (header, *rows), sides, others in tables:
        if rows:
            cells = [list(map(screen.show, row)) for row in rows[:MOST_ROWS]]
            lines = screen.table([screen.show(screen.spell(cell)) for cell in header], cells, sides)
            if len(rows) > MOST_ROWS:
                lines.append(f"and {len(rows) - MOST_ROWS:,} {others} (--json lists all)")
            parts.append(lines)
    failed = [flag_of(limit.name) for limit in result.limits if not limit.passed]
    verdict = f"Failed: {', '.join(failed)}." if failed else "Passed."
    return spaced([*parts, screen.paragraphs(_moved(wording, result)), [verdict]])


def _opening(wording: Wording, result: Check) -> Iterator[str]:
    rows = counted(result.rows, "row")
    if result.score is None or result.baseline is None:
        yield f"{rows} without labels, so there is no score."
        return
    if result.labelled_rows < result.rows:
        rows += f", {result.labelled_rows:,} with labels"
    score, training, baseline = map(
        wording.score, (result.score, result.training_score, result.baseline)
    )
    tree, lines = wording.tree, [f"{wording.metric.capitalize()} {score}, against {training}"]
    # A tree of rates is judged by how it ranks, and was never meant to beat the zero rule.
    by_ranking = tree.outcome.positive is not None and result.ranking is not None
    is_for_rates = by_ranking and (tree.settings.cutoff or result.score == result.baseline)
    lines[0] += " on the training rows" + f"; the zero rule gets {baseline}" * (not is_for_rates)
    if result.ranking is not None:
        figures = f"{result.ranking:z.2f}, against {result.training_ranking:z.2f}"
        ranking = f"Ranking: {wording.ranking_name} {figures} on the training rows"
        lines.insert(0 if is_for_rates else 1, ranking)
    if result.rate is not None and result.training_rate is not None:
        now = wording.rate_in_words(result.rate, tree.outcome.focus())
        lines.append(f"Overall: {now}, against {wording.rate(result.training_rate)} in training")
    if result.score < result.baseline and not (by_ranking or tree.settings.costs):
        yield "On these rows the tree is worse than the zero rule."
    yield f"{rows}. {lines[0]}."
    yield from (f"{line}." for line in lines[1:])


def _rates(wording: Wording, leaf: LeafChange) -> list[str]:
    """Now and in training: the rate that the tree shows, or else how often the leaf is right."""
    rates = leaf.positive_rate, leaf.training_positive_rate
    if wording.tree.outcome.positive is None:
        rates = leaf.rate, leaf.training_rate
    return ["-" if rate is None else wording.rate(rate) for rate in rates]


def _is_about_other_classes(leaf: LeafChange) -> bool:
    """Whether how often it is right has changed more than the rate that the tree shows."""
    if leaf.positive_rate is None or leaf.training_positive_rate is None:
        return False
    of_positive = abs(leaf.positive_rate - leaf.training_positive_rate)
    return abs((leaf.rate or 0) - (leaf.training_rate or 0)) > of_positive + 1e-9


def _moved(wording: Wording, result: Check) -> Iterator[str]:
    tree, leaves = wording.tree, {leaf.leaf: leaf for leaf in result.leaves}
    for leaf in result.moved[:MOST_NAMED]:
        own, what = leaves[leaf], ""
        now, before = _rates(wording, own)
        if _is_about_other_classes(own):
            now, before = (wording.rate(x or 0) for x in (own.rate, own.training_rate))
            what = f" {wording.rate_heading}"
        rule = brief_rule(tree, visit_path(tree, leaf)[-1].merged.values())
        yield f"Segment {leaf} moved from {before} to {now}{what}: {rule}."
    if rest := result.moved[MOST_NAMED:]:
        yield f"Also moved: {series(list(map(str, rest)), MOST_ROWS)}."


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
        columns = sorted(
            columns, key=lambda c: -abs(c.missing - (c.training_missing or 0)) - c.unknown
        )
    shares = ((c.missing, c.training_missing, c.unknown, c.out_of_range) for c in columns)
    rows = [
        [c.column, *("-" if x is None else percent(x, 1) for x in own)]
        for c, own in zip(columns, shares, strict=True)
    ]
    return [["column", "missing", "in training", "unknown", "out of range"], *rows]


def _leaves(wording: Wording, result: Check) -> list[list[str]]:
    def row(leaf: LeafChange) -> list[str]:
        prediction = wording.leaf_prediction(leaf.prediction)
        shares = percent(leaf.share, 1), percent(leaf.training_share, 1)
        rates = [*_rates(wording, leaf), "MOVED" * leaf.moved] if result.labelled_rows else []
        return [str(leaf.leaf), prediction, amount(leaf.rows), *shares, *rates]

    leaves = result.leaves
    if len(leaves) > MOST_ROWS:
        leaves = sorted(leaves, key=lambda x: (not x.moved, -abs(x.share - x.training_share)))
    positive = wording.tree.outcome.positive
    heading = wording.rate_heading if positive is None else wording.rate_name(positive)
    rates = [heading, "in training"] * bool(result.labelled_rows)
    return [["leaf", "predicts", "rows", "share", "in training", *rates], *map(row, leaves)]


def _limits(result: Check) -> list[list[str]]:
    def row(limit: Limit) -> list[str]:
        allowed = f"{limit.allowed:.3f}" if math.isfinite(limit.allowed) else "any"
        verdict = "ok" if limit.passed else "FAILED"
        where = limit.where * (limit.found > 0)
        return [flag_of(limit.name), f"{limit.found:z.3f}", allowed, verdict, where]

    return [["limit", "found", "allowed", "", "where"], *map(row, result.limits)]
