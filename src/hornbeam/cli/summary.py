"""A tree and its score, as sentences for people and as records for programs."""

import math
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from msgspec import structs

from hornbeam.cli.messages import shown
from hornbeam.codes import Mark
from hornbeam.learners.registry import kind_name, learner_of
from hornbeam.presentation.base import Wording
from hornbeam.presentation.registry import wording_of
from hornbeam.presentation.terminal import Screen
from hornbeam.rendering.text import Hints, tree_text
from hornbeam.settings import BUILT_IN_GUIDE
from hornbeam.table.dataset import Dataset
from hornbeam.tree.conditions import describe, walk
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted

if TYPE_CHECKING:  # it loads the engine, which showing a tree does not need
    from hornbeam.evaluation.scores import Evaluation, Fold


def printed(tree: TreeData) -> Wording:
    """A tree's wording for standard output."""
    return wording_of(tree, Screen.of(sys.stdout))


def table_sentence(source: str, data: Dataset, tree: TreeData) -> str:
    """`credit.csv: 1,000 rows, 20 columns. Predicting class (30% bad).`"""
    size = f"{counted(data.n_rows, 'row')}, {counted(len(data.schema.columns), 'column')}"
    if data.frequency is not None:
        size = size.replace(", ", f" (on {counted(len(data), 'line')}), ")
    about, subject = printed(tree).overview(data), printed(tree).subject
    return f"{shown(source)}: {size}. Predicting {shown(subject)} ({about})."


def target_sentence(tree: TreeData) -> str:
    """Like `table_sentence`, from what a tree remembers of its table."""
    names = shown(", ".join([printed(tree).subject, *(each.name for each in tree.targets[1:])]))
    about = counted(n, "target") if (n := len(tree.targets)) > 1 else printed(tree).overview()
    return f"Predicting {names} ({about}), {printed(tree).origin}."


def learner_sentence(tree: TreeData) -> str:
    """`CART, 4 leaves, size chosen by 10-fold cross-validation.`"""
    settings, learner = tree.settings, learner_of(tree.settings)
    size = counted(tree.n_leaves, "leaf", "leaves")
    if settings.reworked:
        return f"{kind_name(settings)}, {size}, depth {tree.depth}."
    name, usual = learner.name, next(iter(tree.outcome.criteria))
    if settings.criterion != usual and learner.takes(tree, "criterion"):
        name += f" ({settings.criterion.replace('_', ' ')})"
    parts = [name + " with lookahead" * (settings.search == "lookahead")]
    parts += ["refined"] * settings.refined + [size]
    by_folds = f"size chosen by {settings.folds}-fold cross-validation"
    sizing = {
        None: f"depth {tree.depth}",
        "cv": by_folds,
        "1se": f"{by_folds} and the one-standard-error rule",
        "holdout": "grown on two thirds of the rows and pruned on the rest",
        "pessimistic": f"pruned at confidence {settings.confidence:g}",
    }
    had_no_folds = settings.prune in ("cv", "1se") and not settings.folds
    parts.append(sizing[None if had_no_folds else settings.prune])
    if learner.by_tests:
        parts.append(f"alpha {settings.alpha:g}")
    if settings.guide:
        own = "following a guide" if settings.guided else "steadied by a guide"
        parts.append(
            own if settings.guide == BUILT_IN_GUIDE else f"imitating a {shown(settings.guide)}"
        )
    if settings.shrinkage:
        parts.append(f"shrinkage {settings.shrinkage:.3g}")
    return ", ".join(parts) + "."


def verdict_lines(tree: TreeData, result: "Evaluation | None", folds: "list[Fold]") -> list[str]:
    """What the tree is worth, with the gist in the first line."""
    wording, is_automatic = printed(tree), is_auto(tree)
    if tree.n_leaves == 1:
        why = ", since no split is clearly more than chance" if is_automatic else ""
        why = ", since no column is significant" if tree.significance.size else why
        why = why if may_split(tree) else ""
        scores = [wording.score_sentence(result, folds, _extent(result))] if result else []
        return [f"The tree is only its root{why}. It does no better than the baseline.", *scores]
    size = f"{tree.n_leaves:,} segments." * is_automatic
    return score_lines(wording, result, folds, size) if result else [size] * is_automatic


def is_auto(tree: TreeData) -> bool:
    """A guided tree from `tune` is not: it was sized for errors, and met no test of chance."""
    return learner_of(tree.settings).takes(tree, "guide") and not tree.settings.tuned


def may_split(tree: TreeData) -> bool:
    """Whether the root has rows enough, and more than one target among them."""
    least = max(tree.settings.min_samples_split, 2 * tree.settings.min_samples_leaf)
    return bool(tree.rows[0] >= least) and not tree.outcome.is_pure(0)


def score_lines(
    wording: Wording, result: "Evaluation", folds: "list[Fold]", size: str = ""
) -> list[str]:
    first, *rest = wording.verdict(result, folds, _extent(result))
    return [*filter(None, [wording.warning(result), f"{size} {first}".lstrip()]), *rest]


def _extent(result: "Evaluation") -> str:
    return "" if len(result.scores) > 1 else f" on {counted(result.rows, 'row')}"


def score_record(result: "Evaluation") -> dict[str, Any]:
    return {name: value for name, value in asdict(result).items() if value is not None}


def tree_lines(tree: TreeData, depth: int | None) -> str:
    """The tree, fitted to standard output."""
    hints = Hints("--depth {depth}", "hornbeam show --rules")
    return tree_text(printed(tree), "auto" if depth is None else depth, hints=hints)


def tree_record(tree: TreeData, depth: int | None = None) -> dict[str, Any]:

    nodes = []
    for visit in walk(tree, depth):
        node = visit.node
        record = {
            "node": node,
            "parent": tree.parent[node] if node else None,
            "condition": visit.branch and describe(tree, visit.branch, every_route=True),
            "is_leaf": not tree.n_children[node],
            "forced": tree.mark[node] == Mark.FORCED,
            "rows": tree.rows[node],
            "weight": tree.weight[node],
            "prediction": tree.prediction[node],
        }
        if tree.settings.edited or tree.annotations:
            record |= {"name": tree.names.get(node), "overruled": node in tree.overruled}
            record |= {"by_hand": tree.n_children[node] > 0 and tree.mark[node] == Mark.BY_HAND}
        if tree.is_tested(node):
            statistic, log_p = tree.significance[node]
            record |= {"statistic": statistic, "p_value": math.exp(log_p)}
        nodes.append(record | tree.outcome.record(node))
    return {
        "target": ", ".join(target.name for target in tree.targets),
        "task": tree.outcome.task,
        "classes": [label for target in tree.targets for label in target.classes],
        "columns": tree.schema.names,
        "settings": structs.asdict(tree.settings),
        "leaves": tree.n_leaves,
        "depth": tree.depth,
        "nodes": nodes,
    }
