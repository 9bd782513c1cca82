"""How closely a tree that imitates a model follows it."""

import warnings
from dataclasses import replace

import numpy as np

from hornbeam.evaluation.scores import one_hold_out, pooled, run_folds
from hornbeam.guidance.imitation import ModelGuide
from hornbeam.learners.parameters import seed_of
from hornbeam.learners.recipe import Recipe
from hornbeam.table.dataset import Dataset
from hornbeam.table.folds import make_folds

LARGE = 5_000  # rows, from which one hold-out takes the place of five folds


def fidelity(recipe: Recipe, data: Dataset) -> float | None:
    """The score of trees against the guide's answers, on rows that each did not learn from."""
    data, seed = data.present(), seed_of(recipe.parameters.get("random_state"))
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of a rare class
        splits = one_hold_out(data, seed) if data.n_rows >= LARGE else make_folds(5, data, seed)
    if not (folds := run_folds(recipe.learn, data, splits)):
        return None
    rows = np.concatenate([fold.rows for fold in folds])
    sources = rows[:, None].repeat(len(data.schema.columns), axis=1)
    outputs = ModelGuide(recipe.parameters["guide"], data).outputs(sources)
    outcome = folds[0].tree.outcome
    against_guide = replace(pooled(folds), truth=outcome.decide(outputs))
    return outcome.score(against_guide, against_guide.predicted, against_guide)
