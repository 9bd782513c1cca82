"""What the commands that learn do with a table, in memory or on a cluster: score, keep, print."""

import shlex
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hornbeam.cli.advice import offer_cutoff
from hornbeam.cli.flags import ReadingFlags
from hornbeam.cli.learning import ProblemFlags, ResultFlags
from hornbeam.cli.messages import note, say, say_json, warn
from hornbeam.cli.recipes import recipe_for
from hornbeam.cli.roles import Roles
from hornbeam.cli.steering import parse_ordered, tell_of_orders, with_monotone
from hornbeam.cli.summary import (
    learner_sentence,
    score_record,
    table_sentence,
    tree_lines,
    tree_record,
    verdict_lines,
)
from hornbeam.cli.training_file import TrainingFile, read_training_file
from hornbeam.errors import EventCodingError, HornbeamError, quoted
from hornbeam.evaluation.leaks import perfect_predictors
from hornbeam.evaluation.scores import (
    Evaluation,
    Fold,
    one_hold_out,
    quiet_folds,
    run_folds,
    summarise,
)
from hornbeam.evaluation.separation import separation_of
from hornbeam.growing.forced import parse_forced
from hornbeam.learners.recipe import Recipe
from hornbeam.model.file import save
from hornbeam.table.dataset import Dataset
from hornbeam.table.files.names import find_columns
from hornbeam.table.files.options import ReadOptions
from hornbeam.table.folds import make_folds
from hornbeam.threads import thread_count
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted, listed

KINDS = {"number": "numeric", "category": "categorical"}  # the rest are dates and times


@dataclass(frozen=True)
class Training(ABC):
    """A recipe, and a table to try it on."""

    recipe: Recipe
    table: Any
    roles: Roles
    options: ReadOptions
    seed: int

    def learn(self) -> TreeData:
        return self.roles.stamp(self.recipe.learn(self.table), self.options)

    @abstractmethod
    def score(self, large: int, in_detail: bool) -> tuple[Evaluation, list[Fold]] | None:
        """By five folds, or one hold-out from `large` rows up. None if the table is too small."""

    @abstractmethod
    def describe(self, tree: TreeData) -> str: ...


@dataclass(frozen=True)
class FileTraining(Training):
    table: Dataset
    name: str
    came_ordered: list[str]  # the columns whose order the file itself declares

    @classmethod
    def of(cls, source: TrainingFile, flags: ProblemFlags) -> "FileTraining":
        names = (X := source.parts[0]).column_names
        recipe = recipe_for(flags, source.task, source.classes, names)
        if flags.ordered:
            orders = parse_ordered(flags.ordered, source.all_names)
            recipe = recipe.changed(ordered={x: orders[x] for x in orders if x in names})
        if "keep" in recipe.learner.parameters(recipe.outcome):  # it makes guesses of its own
            keep, unordered = (
                [name for name in find_columns(given or (), source.all_names) if name in names]
                for given in (flags.keep, source.options.categorical)
            )
            recipe = recipe.changed(keep=keep, categorical_features=unordered)
        try:
            with source.lines.in_errors():
                data = recipe.changed(event_label=source.roles.event_label).encode(*source.parts)
        except EventCodingError as error:
            advice = error.advising(
                lambda x: "--event " + shlex.quote(f"{source.roles.beside.event}={x}")
            )
            raise HornbeamError(advice) from None
        data = data.present()
        if flags.monotone:
            recipe = with_monotone(recipe, flags.monotone, data)
        try:
            parse_forced(recipe.parameters.get("forced_splits"), data.schema)
        except HornbeamError as error:
            raise HornbeamError(f"The cut in --first-split does not fit. {error}") from None
        ordered = [field.name for field in X.schema if getattr(field.type, "ordered", False)]
        return cls(recipe, data, source.roles, source.options, flags.seed, source.name, ordered)

    def score(self, large: int, in_detail: bool) -> tuple[Evaluation, list[Fold]] | None:
        data, seed = self.table, self.seed
        with warnings.catch_warnings(record=True) as caught:
            splits = one_hold_out(data, seed) if data.n_rows >= large else make_folds(5, data, seed)
        for warning in caught:
            note(f"For the held-out score: {warning.message}")
        recipe, threads = self.recipe, 0
        if recipe.learner.is_mostly_serial and len(splits) > 1:
            threads = thread_count(recipe.parameters.get("n_jobs"))
            recipe = recipe.changed(n_jobs=1)
        with quiet_folds():
            folds = run_folds(recipe.learn, data, splits, threads)
        return (summarise(folds, in_detail=in_detail), folds) if folds else None

    def describe(self, tree: TreeData) -> str:
        return table_sentence(self.name, self.table, tree)

    def offer_smaller(self, tree: TreeData) -> None:
        """The user chose the size; say so if cross-validation would choose a smaller one."""
        with quiet_folds():
            preferred = self.recipe.changed(prune="cv").learn(self.table).n_leaves
        if preferred < tree.n_leaves:
            note(
                f"Cross-validation prefers {counted(preferred, 'leaf', 'leaves')} to these "
                f"{tree.n_leaves:,}; --prune cv cuts the tree back."
            )


def open_file(path: Path, flags: ProblemFlags, reading: ReadingFlags) -> FileTraining:
    training = FileTraining.of(read_training_file(path, flags, reading), flags)
    tell_how_it_was_read(training)
    return training


def tell_how_it_was_read(training: FileTraining) -> None:
    """Count the kinds of column, name the scales, and warn of any that gives the target away."""
    data = training.table
    kinds = Counter(KINDS.get(column.kind, "date or time") for column in data.schema.columns)
    parts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    gaps = int(np.isnan(data.values).any(axis=0).sum())
    note(f"Columns: {parts}" + (f"; gaps in {gaps:,}." if gaps else "."))
    tell_of_orders(training.recipe, data, training.came_ordered)
    if (target := data.targets[0]).ordered and training.recipe.learner.by_tests:
        scale = listed([target.classes[at] for at in target.shown])
        note(f"Testing {quoted(target.name)} as a scale, in the order {scale}.")
    if leaks := perfect_predictors(data):
        warn(
            f"{listed(leaks)} {'alone predicts' if len(leaks) == 1 else 'each predict'} "
            f"{quoted(data.targets[0].name)} perfectly. If a column is known only after the "
            f"outcome, leave it out: --drop {quoted(leaks[0])}."
        )


def keep(tree: TreeData, path: Path | None) -> None:
    if path is not None:
        save(tree, path)
        note(f"Saved the tree in {path}.")


def deliver(
    training: Training,
    tree: TreeData,
    flags: ResultFlags,
    large: int,
    more_lines: Sequence[str] = (),
    **more_fields: Any,
) -> bool:
    """Write the files, and only then print, so that a closed pipe loses nothing.

    Returns whether the tree got a held-out score.
    """
    # A cluster can be lost while it scores, so its tree is kept first.
    keep(tree, None if isinstance(training, FileTraining) else flags.output)
    result, folds = (not flags.no_score and training.score(large, flags.as_json)) or (None, [])
    if isinstance(training, FileTraining):
        keep(tree, flags.output)
        if flags.report is not None:
            from hornbeam.report.assessment import assess_folds
            from hornbeam.report.page import write_page

            assessment = assess_folds(tree, training.table, folds, training.recipe)
            write_page(assessment, flags.report, source=training.name)
            note(f"Wrote the report to {flags.report}.")
    if flags.as_json:
        record: dict[str, Any] = {
            "rows": training.table.census.n_rows,
            "held_out": result and score_record(result),
        }
        record["ranking"] = (
            separation_of(folds, tree.outcome.positive) if result and result.auc else None
        )
        say_json(record | more_fields | tree_record(tree, flags.depth))
    else:
        verdict = verdict_lines(tree, result, folds)
        say("\n".join([training.describe(tree), *verdict, learner_sentence(tree), *more_lines, ""]))
        say(tree_lines(tree, flags.depth))
        offer_cutoff(tree, flags.output)
    return bool(folds)
