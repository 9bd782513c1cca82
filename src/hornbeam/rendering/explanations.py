"""Rules, candidate splits and the steps of growth as text for a terminal."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from hornbeam.explanation.rules import BLENDING, rules
from hornbeam.learners.registry import learner_of
from hornbeam.presentation.cutoff import cutoff_rule
from hornbeam.presentation.registry import wording_of
from hornbeam.presentation.terminal import aligned, display_width, harmless, wrapped
from hornbeam.tree.data import TreeData, single_target
from hornbeam.wording import (
    all_of,
    amount,
    counted,
    figure,
    gain_scale,
    of_class,
    percent,
    probability,
    series,
)

if TYPE_CHECKING:  # these load the engine, which showing rules does not need
    from hornbeam.explanation.candidates import Candidate
    from hornbeam.explanation.steps import Step

MOST_BRANCHES = 12
MOST_CLASSES = 6


def rules_text(model: Any, width: int = 100) -> str:
    """Every rule, with a line for each condition."""
    said = wording_of(tree := single_target(model, "Showing rules"))
    lines = [f"{counted(tree.n_leaves, 'rule')} for {harmless(said.subject)}."]
    if tree.blends:
        lines += _paragraph(BLENDING, width)
    elif tree.n_leaves > 1:
        lines[0] += " Every row meets exactly one; an unknown category counts as missing."
    lines += _paragraph(cutoff_rule(tree), width)
    for rule in rules(tree):
        lines += [
            "",
            f"{harmless(said.leaf_title(rule.leaf))}, {percent(rule.support)} of the rows",
        ]
        for at, condition in enumerate(rule.conditions):
            lines += _paragraph(condition, width, "  and  " if at else "  if   ")
        result = f"{said.conclusion(rule.prediction, rule.leaf)} ({said.evidence(rule.leaf)})"
        lines += _paragraph(result, width, "  then " if rule.conditions else "  always ")
        for remark in (said.distribution, said.adjustment, said.cuts_by_hand):
            lines += _paragraph(remark(rule.leaf), width, " " * 7)
    return "\n".join(lines)


def sentences_text(lines: Iterable[str], width: int = 100) -> str:
    """Lines wrapped to a width, each keeping its indent."""
    indents = ((line.lstrip(" "), " " * (len(line) - len(line.lstrip(" ")))) for line in lines)
    return "\n".join(part for line, indent in indents for part in _paragraph(line, width, indent))


def steps_text(
    tree: TreeData, steps: Iterable["Step"], width: int = 100, *, in_full: int = 0
) -> Iterator[str]:
    """A block of text for each step. The chosen split and the first `in_full` show their sums."""
    if preface := _weighting(tree):
        yield "\n".join(_paragraph(preface, width))
    for step in steps:
        where = all_of(step.conditions) or "the root"
        lines = _paragraph(where, width, f"Node {step.node}: ")
        lines += _paragraph(_contents(tree, step), width, "  ")
        if step.impurity and not learner_of(tree.settings).by_tests:
            lines += _paragraph(f"{step.measure} = {step.arithmetic}", width, "  ")
        if step.candidates:
            scale = gain_scale(step.impurity, (each.gain for each in step.candidates))
            lines += ["", *_candidate_table(tree, step, scale, width), ""]
            for at, candidate in enumerate(step.candidates):
                if candidate.chosen or at < in_full:
                    lines += [*_working(tree, step, candidate, scale, width), ""]
        lines += _paragraph(step.verdict, width, "  ")
        if step.is_leaf:
            predicts = f"Predicts {wording_of(tree).conclusion(step.prediction, step.node)}."
            adjustment = wording_of(tree).adjustment(step.node)
            lines += _paragraph(f"{predicts} {adjustment}".strip(), width, "  ")
        yield "\n".join(lines)


def _weighting(tree: TreeData) -> str:
    sources = {
        "sample weights": tree.settings.weighted,
        "class weights": tree.settings.class_weight,
        "each class's cost of being mistaken": tree.settings.costs,
    }
    if learner_of(tree.settings).by_tests:
        return "Counts are of rows. The tests allow for sample weights." * tree.settings.weighted
    sources[wording_of(tree).exposure_name] = tree.exposure.size > 0
    if not (used := [name for name, applies in sources.items() if applies]):
        return ""
    return f"Counts are of rows. Impurities and the fractions in sums allow for {series(used)}."


def _contents(tree: TreeData, step: "Step") -> str:
    if step.counts is None or not step.rows:
        return wording_of(tree).evidence(step.node)
    labels = (tree.classes[at] for at in tree.targets[0].shown)
    held = [of_class(amount(rows), label) for label in labels if (rows := step.counts[label])]
    return f"{counted(step.rows, 'row')}: {series(held, 2 * MOST_CLASSES)}"


def _candidate_table(tree: TreeData, step: "Step", scale: float, width: int) -> list[str]:
    learner = learner_of(tree.settings)
    headings = "impurity", "gain", "ratio" * learner.by_ratio
    headings = ("statistic", "df", "adjusted p") if learner.by_tests else headings
    table = [["", "candidate", "rows", *headings, ""]]
    for each in step.candidates:
        sizes = [amount(rows) for rows in each.rows if rows]
        gains = (each.weighted_impurity, each.gain, each.gain_ratio)
        figures = ["" if x is None else figure(x, scale) for x in gains]
        if learner.by_tests:
            log_p = probability(each.log_adjusted_p_value or 0)
            figures = [f"{each.statistic or 0:,.2f}", f"{each.freedom or 0:,}", log_p]
        table.append(
            [
                "*" if each.chosen else " ",
                harmless(each.split),
                " | ".join(sizes) if len(sizes) <= 3 else f"{len(sizes):,} branches",
                *figures,
                each.remarks.partition(":")[0],  # the verdict gives the rest
            ]
        )
    lines = [f"  {line}" for line in _fitted(table, "<<>>>><", 1, width - 2)]
    if rest := step.n_candidates - len(step.candidates):
        lines.append(f"     and {rest:,} more")
    return lines


def _working(
    tree: TreeData, step: "Step", candidate: "Candidate", scale: float, width: int
) -> list[str]:
    """A candidate's branches, and the sum that gives its gain."""
    counts = list((step.counts or {}).values())
    held = [at for at in tree.targets[0].shown if counts[at]]
    shown = held if len(held) <= MOST_CLASSES else []
    by_gain, has_exposure = candidate.statistic is None, tree.exposure.size > 0
    is_steered = tree.settings.by_weight or tree.settings.costs is not None or has_exposure
    headings = [harmless(tree.classes[at]) for at in shown]
    headings += [wording_of(tree).rate_heading] * bool(candidate.means)
    weight = (wording_of(tree).exposure_name if has_exposure else "weight") * is_steered
    table = [[harmless(candidate.column), "rows", *headings, weight, "impurity" * by_gain]]
    filled = [at for at, rows in enumerate(candidate.rows) if rows]
    for at in filled[:MOST_BRANCHES]:
        outcomes = [amount(candidate.counts[at][k]) for k in shown] if candidate.counts else []
        if candidate.means:
            outcomes.append(wording_of(tree).prediction(candidate.means[at], step.node))
        table.append(
            [
                f"  {harmless(candidate.branches[at])}",
                amount(candidate.rows[at]),
                *outcomes,
                amount(candidate.weights[at]) * is_steered,
                figure(candidate.impurities[at], scale) * by_gain,
            ]
        )
    lines = _fitted(table, "<" + ">" * (len(table[0]) - 1), 0, width - 2)
    if rest := filled[MOST_BRANCHES:]:
        lines.append(f"  and {len(rest):,} more")
    opening = "  gain = " if by_gain else "  "
    return [*(f"  {line}" for line in lines), *_paragraph(candidate.arithmetic, width, opening)]


def _fitted(table: list[list[str]], sides: str, wordy: int, width: int) -> list[str]:
    """Aligned rows, in which one column wraps if they would be too wide."""
    excess = max(map(display_width, aligned(table, sides))) - width
    room = max(max(display_width(row[wordy]) for row in table) - excess, 32)
    rows = []
    for row in table:
        first, *rest = wrapped(row[wordy], room)
        rows.append([*row[:wordy], first, *row[wordy + 1 :]])
        rows += ([*[""] * wordy, f"  {line}"] for line in rest)
    return aligned(rows, sides)


def _paragraph(text: str, width: int, opening: str = "") -> list[str]:
    """Text made harmless and wrapped, with later lines hanging under the first."""
    if not text:
        return []
    first, *rest = wrapped(harmless(text), width - len(opening))
    return [opening + first, *(" " * len(opening) + line for line in rest)]
