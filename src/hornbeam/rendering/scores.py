"""Held-out results as tables of text."""

from collections.abc import Mapping

from hornbeam.evaluation.scores import Evaluation
from hornbeam.presentation.base import Wording
from hornbeam.presentation.terminal import spaced


def evaluation_text(result: Evaluation, wording: Wording) -> str:
    """Each fold's score, and then the figures that suit the kind of target."""
    score, several = wording.score, len(result.scores) > 1
    each = zip(result.scores, result.baseline_scores, result.leaves, strict=True)
    rows = [
        [str(number) * several, score(own), score(baseline), f"{leaves:,}"]
        for number, (own, baseline, leaves) in enumerate(each, 1)
    ]
    if several:
        rows.append(["mean", score(result.mean), score(result.baseline), _mean_leaves(result)])
    header = ["fold" * several, wording.screen.spell(wording.metric), "zero rule", "leaves"]
    parts = [wording.screen.table(header, rows, "<>>>"), *wording.score_tables(result)]
    return spaced(parts)


def comparison_text(results: Mapping[str, Evaluation], wording: Wording) -> str:
    """Classifiers side by side, above the zero rule."""
    first = next(iter(results.values()))
    several = len(first.scores) > 1
    header, rows = ["", wording.metric, "sd" * several, "AUC", "leaves"], []
    for name, result in results.items():
        spread = f"{100 * result.spread:.1f}" * several
        auc = "-" if result.auc is None else f"{result.auc:.3f}"
        rows.append([name, wording.score(result.mean), spread, auc, _mean_leaves(result)])
    rows.append(["zero rule", wording.score(first.baseline), "", "0.500", "1"])
    return "\n".join(wording.screen.table(header, rows, "<>>>>"))


def _mean_leaves(result: Evaluation) -> str:
    return f"{sum(result.leaves) / len(result.leaves):,.1f}".removesuffix(".0")
