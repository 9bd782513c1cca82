"""Would other rows of the same kind give the same tree?"""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from hornbeam.errors import HornbeamError, check_count, quoted
from hornbeam.evaluation.counts import NodeCounts
from hornbeam.evaluation.gains import TOP
from hornbeam.evaluation.resampling import STEADY, Refit, main_cuts, refits_of, row_limits
from hornbeam.evaluation.segments import segments_of
from hornbeam.explanation.stability_findings import ColumnStability, SegmentStability, Stability
from hornbeam.learners.parameters import seed_of
from hornbeam.learners.recipe import Recipe, recipe_of
from hornbeam.learners.registry import learner_of
from hornbeam.learners.relearning import relearner
from hornbeam.table.cells import decode_cell, format_cell
from hornbeam.table.dataset import Dataset, Extras, Source
from hornbeam.table.encoding import encode
from hornbeam.threads import thread_count
from hornbeam.tree.conditions import Condition, answer
from hornbeam.tree.data import TreeData, single_target
from hornbeam.wording import percent

REPEATS = 30
ALL, MOST, SOME = 0.9, 2 / 3, 1 / 3  # of the refits, or of the rows
CUTS_SHOWN = 0.05, 0.95  # quantiles
MOST_LEVELS = 4
THREADED_CELLS = 2_000_000  # samples of a larger table are not held in memory side by side


def stability(
    model: Any,
    X: Any,
    y: Any,
    repeats: int = REPEATS,
    random_state: Any = None,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    frequency: Any = None,
    exposure: Any = None,
    event: Any = None,
) -> Stability:
    """Grow the tree again on resampled rows, and see which columns, cuts and segments come back.

    An estimator makes every choice afresh each time; a `Tree` is grown with its saved settings.

    >>> print(stability(model, X, y))

    Args:
        X, y: The training table, with all its columns.
        repeats: How many bootstrap samples to draw.
        random_state: Seeds the samples. None gives the same ones every time.
        groups: A label for each row. Rows that share one are drawn together.
        frequency, exposure, event: As for `fit`.
    """
    tree = single_target(model, "stability")
    check_count("repeats", repeats, 2, optional=False)
    values = encode(X, tree.schema, None, tree.profile)
    data = tree.labelled(values, y, sample_weight, Extras(frequency, exposure, event))
    data = data.grouped_by(groups)
    if (data.strata < 0).any():
        raise HornbeamError(
            f"The table has labels that are not classes of {quoted(tree.targets[0].name)}. "
            "Stability is judged on the table that the tree learnt from."
        )
    if (recipe := recipe_of(model)) and recipe.learner.needs_source(recipe.parameters):
        data = replace(data, source=Source(X, y, np.arange(len(data)), data.n_rows))
    return stability_on(tree, data, repeats, seed_of(random_state), recipe)


def stability_on(
    tree: TreeData, data: Dataset, repeats: int, seed: int, recipe: Recipe | None = None
) -> Stability:
    """With no recipe, the tree's own settings are used."""
    threads, n_jobs = 0, recipe.parameters.get("n_jobs") if recipe else None
    is_serial = learner_of(tree.settings).is_mostly_serial and data.source is None
    if is_serial and data.values.size < THREADED_CELLS:
        threads, n_jobs = thread_count(n_jobs), 1
    if recipe is None:
        learn = relearner(tree, data, n_jobs, **row_limits(tree))[0]
    else:  # a search finds limits of its own
        limits = {} if tree.settings.tuned else row_limits(tree)
        learn = recipe.changed(n_jobs=n_jobs, **limits).learn
    refits = refits_of(tree, data, learn, repeats, seed, threads)
    overlaps = np.mean([refit.overlaps for refit in refits], axis=0)
    kept = np.where(np.isnan(overlaps), np.array(None), overlaps)
    counts = NodeCounts.of_rows(tree, data)
    segments = [
        SegmentStability(x.node, kept[x.node], x.rows, x.rule)
        for x in segments_of(counts, tree.outcome.focus())
    ]
    agreement = float(np.mean([refit.agreement for refit in refits]))
    summary = _summary(tree, refits, segments, agreement)
    if not counts.is_training and tree.settings.prune != "holdout":  # whose nodes lack some rows
        summary += " These are not the rows that it learnt from."
    if tree.settings.edited:
        summary += " It was edited by hand, and the trees that it is compared with were not."
    sizes = [refit.n_leaves for refit in refits]
    return Stability(summary, repeats, agreement, sizes, _columns(tree, refits), segments)


def _columns(tree: TreeData, refits: list[Refit]) -> list[ColumnStability]:
    own, found = main_cuts(tree), []
    for at in sorted({*own, *(at for refit in refits for at in refit.cuts)}):
        cuts = [refit.cuts[at] for refit in refits if at in refit.cuts]
        at_root = sum(refit.root == at for refit in refits) / len(refits)
        places = [place for cut in cuts if (place := _place(tree, cut)) is not None]
        column, ends = tree.schema.columns[at], [None, None]
        words = _commonest([_cut_words(tree, cut) for cut in cuts])
        if places and 2 * len(places) >= len(cuts):
            low, high = np.quantile(places, CUTS_SHOWN, method="inverted_cdf").tolist()
            ends = [decode_cell(column, low), decode_cell(column, high)]
            words = " to ".join(_end_words(tree, at, end) for end in sorted({low, high}))
        own_cut = _cut_words(tree, own[at]) if at in own else None
        used = len(cuts) / len(refits)
        found.append(ColumnStability(column.name, used, at_root, ends[0], ends[1], words, own_cut))
    return sorted(found, key=lambda each: (-each.used, -each.at_root))


def _place(tree: TreeData, branches: list[Condition]) -> float | None:
    """Where a split cuts a scale: its threshold, or the last level of its lower side."""
    first = branches[0]
    if first.levels is None:
        return first.high if np.isfinite(first.high) else None
    is_ordered = tree.schema.columns[first.column].ordered and len(branches) == 2
    return max(first.levels) if is_ordered and first.levels and branches[1].levels else None


def _end_words(tree: TreeData, at: int, place: float) -> str:
    column = tree.schema.columns[at]
    return quoted(decode_cell(column, place)) if column.is_category else format_cell(column, place)


def _cut_words(tree: TreeData, branches: list[Condition]) -> str:
    if (place := _place(tree, branches)) is not None:
        return _end_words(tree, branches[0].column, place)
    if len(branches) > 2:
        return "a branch each"
    side = min(
        branches, key=lambda x: (len(x.levels or ()), x.admits_values, sorted(x.levels or ()))
    )
    return answer(tree, replace(side, gaps=False), max_levels=MOST_LEVELS)


def _commonest(cuts: list[str]) -> str:
    for words, times in Counter(cuts).most_common(1):
        if times < SOME * len(cuts):
            return "no usual grouping"
        return words + f" ({percent(times / len(cuts))} of them)" * (times < len(cuts))
    return ""


def _summary(
    tree: TreeData, refits: list[Refit], segments: list[SegmentStability], agreement: float
) -> str:
    same_root = sum(refit.root == tree.column[0] for refit in refits)
    grown = f"Of {len(refits):,} trees grown on resampled rows, {same_root or 'none'}"
    if tree.n_leaves == 1:
        verdict = "Yes." if same_root >= ALL * len(refits) else "Perhaps not."
        return f"{verdict} {grown} stayed a single leaf, as it is."
    steady = [each.node for each in segments if (each.kept_together or 0) >= STEADY]
    covered, start = tree.rows[steady].sum() / tree.rows[0], same_root / len(refits)
    shares = tree.importances()
    reused = np.mean([shares[list(refit.cuts)].sum() for refit in refits])
    verdicts = {
        "Yes, much the same tree.": covered >= ALL,
        "Mostly the same segments.": covered >= MOST,
        "In part: it starts the same way, but its details change.": start >= MOST,
        "In part: some segments come back.": covered >= SOME,
        "In part: it goes by the same columns, but cuts them differently.": reused >= ALL,
        "No, expect a different tree.": True,
    }
    back = f"None of its {len(segments):,} segments came back."
    if steady:
        back = f"{len(steady):,} of its {len(segments):,} segments came back"
        back += f", with {percent(covered)} of the rows."
    same = f"On average, {percent(agreement)} of the rows got the same class."
    if len(tree.outcome.foci) == 1:
        same = f"On average, {percent(agreement)} of its top {percent(TOP)} of rows stayed there."
    verdict = next(words for words, holds in verdicts.items() if holds)
    return f"{verdict} {grown} began with {quoted(tree.asked(0).name)}, as it does. {back} {same}"
