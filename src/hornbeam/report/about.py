"""The code that runs the tree, and the settings that made it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hornbeam.codes import Mark
from hornbeam.errors import HornbeamError, quoted
from hornbeam.exports.python import export_python
from hornbeam.exports.sql import export_sql
from hornbeam.learners.registry import learner_of
from hornbeam.presentation.cutoff import cutoff_rule
from hornbeam.presentation.registry import wording_of
from hornbeam.settings import BUILT_IN_GUIDE, Settings
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted, series

MOST_CODE = 60_000  # characters
MOST_CODE_NODES = 1_000

# Shown under their parameters' names, when they are not at their defaults.
_OPTIONAL = (
    *("max_depth", "max_leaf_nodes", "min_samples_split", "min_samples_leaf"),
    *("min_weight_fraction_leaf", "min_impurity_decrease", "max_features", "splitter", "search"),
    *("level_penalty", "prune_by", "ccp_alpha", "shrinkage"),
)


@dataclass(frozen=True)
class CodeSample:
    format: str
    language: str
    code: str = ""
    excuse: str = "This tree’s code is too long to include. To get it, run:"


def listings(tree: TreeData) -> list[CodeSample]:
    return [
        _listing(tree, "sql", "SQL (DuckDB)", export_sql),
        _listing(tree, "python", "Python", export_python),
    ]


def _listing(
    tree: TreeData, format: str, language: str, export: Callable[[TreeData], str]
) -> CodeSample:
    try:
        code = export(tree) if tree.n_nodes <= MOST_CODE_NODES else ""
    except HornbeamError as error:
        return CodeSample(format, language, excuse=str(error))
    return CodeSample(format, language, code if len(code) <= MOST_CODE else "")


def settings_lines(tree: TreeData) -> Iterator[tuple[str, str]]:
    settings, learner, columns = tree.settings, learner_of(tree.settings), tree.schema.columns
    yield "Algorithm", learner.name + ", for any split not made by hand" * settings.edited
    if settings.imported:
        yield "Imported", f"from scikit-learn. {wording_of(tree).guesses}".strip()
    measure = "gain ratio" if learner.by_ratio else tree.outcome.criterion.measure
    if learner.by_tests:
        measure = f"tests of independence, with adjusted p-values below {settings.alpha:g}"
    yield "Splits judged by", measure
    yield "Size", f"{counted(tree.n_leaves, 'leaf', 'leaves')}, depth {tree.depth}"
    if not settings.edited:
        yield "Pruning", _pruning(settings, learner.takes(tree, "guide"))
    if settings.guide:
        name = "a forest and boosted trees" if settings.guide == BUILT_IN_GUIDE else settings.guide
        role = "chose the splits" if settings.guided else "judged the splits"
        yield "Guide", f"{name}, which {role}"
    if settings.refined:
        yield "Refined", "each split was judged again, by the subtrees under it"
    if settings.set_aside:
        yield "Set aside", series([columns[at].name for at in settings.set_aside], 20)
    if ordered := [column.name for column in columns if column.ordered]:
        yield "Categories in order", series(ordered, 20)
    yield "Columns used", f"{len(tree.used_columns):,} of {len(columns):,}"
    usual = {
        "thresholds": ("Thresholds", settings.thresholds),
        "random_state": ("Seed", str(settings.seed)),
        "min_cases": ("min_cases", f"{settings.min_cases:g}"),
    }
    yield from (line for name, line in usual.items() if learner.takes(tree, name))
    for name in _OPTIONAL:
        if not settings.is_default(name):
            value = getattr(settings, name)
            label = "Lookahead lowers" if name == "prune_by" and settings.tuned else name
            yield label, f"{value:g}" if isinstance(value, float) else str(value)
    if forced := int((tree.mark == Mark.FORCED).sum()):
        yield "Forced splits", str(forced)
    if settings.edited:
        splits = counted(((tree.mark == Mark.BY_HAND) & (tree.n_children > 0)).sum(), "split")
        yield "Edited by hand", f"{splits} and {counted(len(tree.overruled), 'decision')}"
    if settings.recounted:
        yield "Recounted", "on other rows than those that chose its questions"
    if settings.monotonic_cst:
        ways = zip(columns, settings.monotonic_cst, strict=True)
        sign = -1 if (positive := tree.outcome.positive) == 0 else 1  # settings bind the second
        held = [
            f"{column.name} {'up' if sign * way > 0 else 'down'}" for column, way in ways if way
        ]
        of_what = (
            "" if positive is None else f", for the chance of {quoted(tree.classes[positive])}"
        )
        yield "monotonic_cst", series(held, 20) + of_what
    if settings.weighted:
        yield "Row weights", settings.weight_column or "given"
    if settings.frequency_column:
        yield "Rows counted by", settings.frequency_column
    if settings.group_column:
        yield "Rows grouped by", settings.group_column
    if settings.class_weight:
        weights = zip(tree.classes, settings.class_weight, strict=True)
        yield "Class weights", series([f"{quoted(c)} {weight:.3g}" for c, weight in weights], 20)
    if settings.costs:
        yield "Costs", costs_in_words(tree, 20)
    if settings.cutoff:
        yield "Decision", cutoff_rule(tree)


def _pruning(settings: Settings, is_automatic: bool) -> str:
    folds = f"{settings.folds}-fold cross-validation"
    if settings.tuned and settings.prune == "cv":
        return f"chosen by tuning, in {folds}"
    return {
        None: "each leaf had to earn its place" if is_automatic else "none",
        "cv": f"least error in {folds}",
        "1se": f"smallest tree within one standard error of the best, in {folds}",
        "holdout": "on rows held out from growth",
        "pessimistic": f"by estimated errors, at confidence {settings.confidence:g}",
    }[settings.prune]


def costs_in_words(tree: TreeData, most: int) -> str:
    costs, labels = tree.settings.costs or (), list(map(quoted, tree.classes))
    special = [
        f"{cost:g} for predicting {labels[said]} when it is {labels[true]}"
        for true, line in enumerate(costs)
        for said, cost in enumerate(line)
        if cost != (true != said)
    ]
    return f"{series(special, most)}; 1 for any other mistake" if special else "1 for any mistake"
