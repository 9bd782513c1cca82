"""The rows that a report judges a tree on, and how far their verdict can be trusted."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.arrays import Floats, Ints
from hornbeam.candidates.replay import Replay
from hornbeam.errors import HornbeamError, UnknownCategoryWarning, quoted
from hornbeam.evaluation.counts import OVERLAP, may_overlap_training
from hornbeam.evaluation.scores import Evaluation, Fold, own_fold, pooled, run_folds, summarise
from hornbeam.learners.recipe import Recipe, recipe_of
from hornbeam.learners.relearning import relearner
from hornbeam.outcomes.base import Predictions
from hornbeam.table.dataset import NO_EXTRAS, Dataset, Extras
from hornbeam.table.encoding import unknown_message
from hornbeam.table.events import EVENTS
from hornbeam.table.folds import make_folds
from hornbeam.table.frames import remark_on_row_labels
from hornbeam.tree.builder import count_rows
from hornbeam.tree.data import TreeData, single_target
from hornbeam.tuning.search import Tuning

TELLING_COUNTS = 6  # fewer counts than this may all agree with training's by chance
_TUNED = (
    "Tuning chose its settings and size on these same rows, so the score is optimistic; a report "
    "written while tuning, or on new rows, has a fair one."
)
_UNFAITHFUL = (
    "The saved settings do not grow this very tree again, so the score is that of similar trees "
    "and only a guide."
)


class Basis(Enum):
    """Where the scores come from."""

    TRAINING = auto()  # the tree, on its own training rows
    LEARNER = auto()  # other trees, each fitted from the start without the rows that test it
    SETTINGS = auto()  # the same, but with the settings that the finished tree keeps
    NEW_ROWS = auto()  # the tree, on some other table


@dataclass(frozen=True)
class Assessment:
    """Predictions for the rows of `data`. Unless other trees made them, there is a single fold."""

    tree: TreeData
    data: Dataset
    basis: Basis
    folds: Sequence[Fold]
    doubt: str = ""  # what, beyond the basis, weakens the scores
    can_replay: bool = True  # `data` is the training table in full, weights and all
    unknown_cells: int = 0
    recipe: Recipe | None = None  # that grew the folds, if the tree's settings did not

    @property
    def is_training_table(self) -> bool:
        return self.basis is not Basis.NEW_ROWS

    @property
    def by_other_trees(self) -> bool:
        return self.basis in (Basis.LEARNER, Basis.SETTINGS)

    @property
    def rows_name(self) -> str:
        """What one of the rows that are scored is called."""
        if self.by_other_trees:
            return "held-out row"
        return "training row" if self.is_training_table else "new row"

    @cached_property
    def result(self) -> Evaluation:
        return summarise(self.folds)

    @cached_property
    def on_training(self) -> Fold:
        """The tree's own predictions for `data`."""
        return own_fold(self.tree, self.data) if self.by_other_trees else self.folds[0]

    @cached_property
    def predictions(self) -> Predictions:
        return pooled(self.folds)

    @property
    def rows(self) -> Ints:
        """The row of `data` behind each of the `predictions`."""
        return np.concatenate([fold.rows for fold in self.folds])


def assess_folds(
    tree: TreeData, data: Dataset, folds: Sequence[Fold], recipe: Recipe
) -> Assessment:
    """From trees that were each learnt without some rows of the training table."""
    basis = Basis.LEARNER if folds else Basis.TRAINING
    return Assessment(tree, data, basis, folds or [own_fold(tree, data)], recipe=recipe)


def assess(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any = None,
    extras: Extras = NO_EXTRAS,
    *,
    cv: Any,
) -> Assessment:
    """Score the tree on a new table, or cross-validate its learner on the training table."""
    tree = single_target(model, "A report")
    given, has_every_column, unknown_cells = _encode(tree, X, y, sample_weight, extras)
    given = given.grouped_by(groups)
    data = given.present()
    is_whole = has_every_column and not np.isinf(data.values).any()
    has_events = not tree.events.size or data.y[:, EVENTS].any()
    can_replay = bool(is_whole and has_events) and not Replay(tree, data).difference
    had_splitter = is_whole and not isinstance(getattr(model, "cv", 0), Integral)
    if not (can_replay or (had_splitter and adds_held_out_rows(tree, data))):
        return replace(_other_table(tree, data, has_every_column), unknown_cells=unknown_cells)

    test = Assessment(tree, data, Basis.TRAINING, [own_fold(tree, data)], can_replay=can_replay)
    if tree.settings.reworked:
        how = "edited by hand" if tree.settings.edited else "grown on other rows"
        return replace(test, doubt=f"it was {how} and cannot be grown again from these")
    if cv is None:
        return test
    splits = make_folds(cv, given, tree.settings.seed)
    if not splits:
        return replace(test, doubt="there are too few rows")
    # A search's `best_estimator_` has the winning settings, but would not repeat the search.
    recipe = recipe_of(model)
    by_settings = recipe is None or (tree.settings.tuned and not isinstance(recipe, Tuning))
    try:
        learn, is_faithful = (
            (recipe.learn, True) if recipe and not by_settings else relearner(tree, data)
        )
        folds = run_folds(learn, given, splits)
    except HornbeamError as error:
        warnings.warn(f"The report shows training scores only. {error}", stacklevel=3)
        return replace(test, doubt="its settings do not work on part of the table")
    place = np.cumsum(given.row_weights() > 0) - 1
    return replace(
        test,
        basis=Basis.SETTINGS if by_settings else Basis.LEARNER,
        folds=[replace(fold, rows=place[fold.rows]) for fold in folds],
        doubt=_doubt_of_settings(tree, data, is_faithful) if by_settings else "",
        recipe=None if by_settings else recipe,
    )


def _doubt_of_settings(tree: TreeData, data: Dataset, is_faithful: bool) -> str:
    if (column := tree.settings.group_column) and data.groups is None:
        return (
            f"Training kept each {quoted(column)} in one fold, but these tests could not, so the "
            "score may be far too good."
        )
    if tree.settings.tuned:
        return _TUNED
    return "" if is_faithful else _UNFAITHFUL


def _other_table(tree: TreeData, data: Dataset, has_every_column: bool) -> Assessment:
    """New rows; or the training rows with something left out, which must not pass for new."""
    extra = extra_rows(tree, data)
    test = Assessment(tree, data, Basis.NEW_ROWS, [own_fold(tree, data)], can_replay=False)
    if not extra.any() and extra.size >= TELLING_COUNTS:
        doubt = "the table's weights or some of its values differ from those of training"
        if not has_every_column:
            doubt = "the table lacks some columns that training had"
        return replace(test, basis=Basis.TRAINING, doubt=doubt)
    return replace(test, doubt=OVERLAP if may_overlap_training(tree, extra) else "")


def _encode(
    tree: TreeData, X: Any, y: Any, sample_weight: Any, extras: Extras
) -> tuple[Dataset, bool, int]:
    """The table, whether it has even the unused columns, and its count of unknown categories."""
    values, unknown = tree.encode_quietly(X)
    remark_on_row_labels(X, y, sample_weight, *extras)
    if unknown:
        warnings.warn(unknown_message(unknown), UnknownCategoryWarning, stacklevel=4)
    try:
        values, has_every_column = tree.encode_quietly(X, every_column=True)[0], True
    except HornbeamError:
        has_every_column = False
    data = tree.labelled(values, y, sample_weight, extras)
    if (data.strata < 0).all():
        classes = ", ".join(map(str, tree.classes[:8]))
        raise HornbeamError(f"No label in y is one of the tree's classes ({classes}).")
    return data, has_every_column, sum(level.rows for level in unknown)


def extra_rows(tree: TreeData, data: Dataset) -> Floats:
    """For each leaf and class, how many more rows the table has than training had."""
    # Training had no row of an unknown class, nor of a class whose weight was zero.
    known = data.take(data.strata >= 0).with_class_weights(tree.settings.class_weight).present()
    seen = count_rows(tree.router, known)
    extra = np.hstack([seen.stratum_rows - tree.outcome.stratum_rows, seen.events - tree.events])
    return np.asarray(extra[tree.leaves].round(5))


def adds_held_out_rows(tree: TreeData, data: Dataset) -> bool:
    """Whether the table has the rows that grew the tree, and those that were held out to prune it.

    If a splitter chose them they cannot be told apart, but the tree's profile is of them all.
    """
    if tree.settings.prune != "holdout" or data.n_rows <= tree.rows[0]:
        return False
    ours, theirs = map(structs.astuple, (data.profile(), tree.profile))
    return np.allclose(ours, theirs, atol=0) and may_overlap_training(tree, extra_rows(tree, data))
