"""Which recipes are tried, and in what order.

Settings are improved one at a time, each from the best tree so far. The more that is tried, the
likelier a win by luck, so a setting that restrains growth must win by more than noise.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from hornbeam import progress
from hornbeam.growing.engine.problem import unordered_levels
from hornbeam.growing.lookahead import SMALL_TREE
from hornbeam.learners.parameters import seed_of
from hornbeam.learners.recipe import Recipe
from hornbeam.learners.registry import LEARNERS
from hornbeam.learners.tables import Table
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.tree.data import TreeData
from hornbeam.tree.distributions import with_distributions
from hornbeam.tuning.cross_validation import ENOUGH_TESTS, Contender, CrossValidator

LEVEL_PENALTIES = {1.0: 4, 3.0: 32}  # each is tried if a column has more levels than this
LEAF_SIZES = {5: 50, 25: 5_000}  # each is tried on more rows than this
# Lookahead costs some tens of greedy fits, and helps most where leaves are few.
LOOKAHEAD_LEAVES = 100
LOOKAHEAD_CELLS = 5_000_000
SMALL_CELLS = 10_000
NOISE = 0.5  # standard errors
# A guide helps where rows are few or noisy, unless each leaf has plenty of them.
FEW_CELLS, NOISY_ERROR, PLENTY_FOR_A_LEAF = 40_000, 0.45, 500
# Its tree varies less from sample to sample than a small table's folds can show, so there it keeps
# its place unless it loses by this many standard errors.
GUIDED_GRACE = 2.0
FEW_LEAVES, GUIDED_GROWTH = 8, 1.25  # it may have so many, or so many times the best other's
FEWEST_BLENDS, BLENDS_FOR_A_LEAF, MOST_BLENDS = 4_000, 100, 60_000
TIGHT = 0.75  # a limit on leaves is tight if the best tree has more than this share of them
STAGES = 6


@dataclass(frozen=True)
class Trial:
    """A learner at its best size. An error of 1 is that of a single leaf."""

    description: str
    leaves: int
    cv_error: float
    cv_se: float
    chosen: bool


@dataclass(frozen=True)
class Size:
    """The chosen learner, cut back to some number of leaves."""

    leaves: int
    cv_error: float
    cv_se: float


class Tuned(NamedTuple):
    tree: TreeData
    recipe: Recipe  # the winner
    trials: list[Trial]
    sizes: list[Size]


class Tuning(Recipe):
    """The best tree that cross-validation can find, starting from CART with these parameters."""

    @property
    def several_targets(self) -> bool:
        return False

    def learn(self, table: Dataset | Table) -> TreeData:
        assert isinstance(table, Dataset)
        return self.search(table).tree

    def search(self, data: Dataset) -> Tuned:
        given = {**self.parameters, "random_state": seed_of(self.parameters.get("random_state"))}
        cv, n_jobs = given.pop("cv", 5), given.get("n_jobs")
        plain = Recipe(self.learner, self.outcome, given | {"thresholds": "round"})
        validator = CrossValidator(data, plain.resolve(data.census)[0], cv, n_jobs)
        if not validator.folds:
            return Tuned(plain.learn(data), plain, [], [])
        winner, contenders = _contest(validator, plain)
        tree, curve = validator.finish(winner, contenders)

        def trial(contender: Contender) -> Trial:
            errors = contender.curve.errors[:, *contender.place]
            error, spread = map(float, validator.mean_and_spread(errors))
            leaves = tree.n_leaves if contender is winner else contender.leaves
            return Trial(_describe(contender), leaves, error, spread, contender is winner)

        columns = (curve.leaves, *validator.mean_and_spread(curve.errors[:, 0]))
        sizes = list(map(Size, *(column[::-1].tolist() for column in columns)))
        recipe = winner.recipe.changed(n_jobs=n_jobs)
        if winner.tree.settings.prune == "cv":
            recipe = recipe.changed(prune="cv", shrinkage=tree.settings.shrinkage)
        tree = with_distributions(tree, data, n_jobs)
        return Tuned(tree, recipe, list(map(trial, contenders)), sizes)


def _contest(validator: CrossValidator, plain: Recipe) -> tuple[Contender, list[Contender]]:
    """The winner, and all that were tried."""
    data, settings, best = validator.data, validator.settings, validator.try_sizes(plain)
    contenders = [best]
    criteria = [name for name in ("gini", "entropy") if name in plain.outcome.criteria]

    def challenge(contender: Contender, margin: float) -> None:
        nonlocal best
        contenders.append(contender)
        best = contender if validator.beats(contender, best, margin) else best

    def vary(start: Contender, changes: Iterator[dict[str, Any]], margin: float = 0.0) -> Contender:
        for change in changes:
            challenge(validator.try_sizes(start.recipe.changed(**change)), margin)
        advance(1)
        return best

    with progress.task("Searching", STAGES) as advance:
        most = unordered_levels(data.schema).max()
        penalties = (each for each, levels in LEVEL_PENALTIES.items() if most > levels)
        greedy = vary(best, ({"level_penalty": each} for each in penalties), NOISE)
        greedy = vary(greedy, ({"criterion": name} for name in criteria[1:]))
        sizes = (size for size, rows in LEAF_SIZES.items() if data.n_rows > rows)
        vary(greedy, ({"min_samples_leaf": size} for size in sizes), NOISE)
        guided = _guided_trial(validator, plain, greedy, best)
        advance(1)
        ways = _lookaheads(data, settings, greedy, criteria)
        if guided is not None and not settings.max_depth:  # which seldom leaves them a win
            ways = islice(ways, int(data.n_cells <= FEW_CELLS))
        vary(greedy, ways)
        # C4.5 knows no costs or constraints, and reads weights as numbers of cases.
        c45, is_special = (
            LEARNERS["c45"],
            settings.weighted or settings.costs or settings.monotonic_cst,
        )
        if issubclass(plain.outcome, c45.outcomes) and not is_special:
            shared = {
                key: plain.parameters[key]
                for key in ("max_depth", "categorical_features", "positive")
                if key in plain.parameters
            }
            rival = Recipe(c45, plain.outcome, shared | {"n_jobs": 1})
            challenge(validator.try_as_it_is(rival), 0.0)
        if guided is not None:
            guided = replace(guided, most_leaves=max(FEW_LEAVES, GUIDED_GROWTH * best.leaves))
            grace = NOISE if data.n_rows > ENOUGH_TESTS else GUIDED_GRACE
            challenge(guided, -grace if guided.guided and guided.guided.is_steady else NOISE)
        advance(1)
    return best, contenders


def _guided_trial(
    validator: CrossValidator, plain: Recipe, greedy: Contender, best: Contender
) -> Contender | None:
    """None where a guide is unlikely to repay its time."""
    data, limits = validator.data, validator.settings
    criterion = {"criterion": "entropy"} if "entropy" in plain.outcome.criteria else {}
    limit = min(limits.max_leaf_nodes or np.inf, 2.0 ** min(limits.max_depth or np.inf, 64))
    lookahead = _lookahead(data, limits, greedy)
    is_noisy = best.curve.errors[:, *best.place].mean() > NOISY_ERROR
    # A tree of classes too large for lookahead runs short of rows low down, which blends supply.
    may_help = is_noisy or data.n_cells <= FEW_CELLS or (criterion and not lookahead)
    if not may_help or data.n_rows > PLENTY_FOR_A_LEAF * min(limit, max(SMALL_TREE, best.leaves)):
        return None
    change: dict[str, Any] = {"max_leaf_nodes": int(min(limit, 4 * max(FEW_LEAVES, best.leaves)))}
    if limits.max_depth or best.leaves > TIGHT * limit:  # otherwise only the last tree needs it
        change |= lookahead
    change |= criterion | {
        "level_penalty": max(data.mean_weight, greedy.tree.settings.level_penalty)
    }
    n_blends = min(max(FEWEST_BLENDS, BLENDS_FOR_A_LEAF * best.leaves), MOST_BLENDS)
    return validator.try_guided(plain.changed(**change), n_blends)


def _lookaheads(
    data: Dataset, limits: Settings, greedy: Contender, criteria: list[str]
) -> Iterator[dict[str, Any]]:
    if not (change := _lookahead(data, limits, greedy)):
        return
    is_limited = limits.max_depth or limits.max_leaf_nodes
    if not (criteria and (is_limited or data.n_cells <= SMALL_CELLS)):
        yield change
        return
    # Where it is quick, or a limit leaves nothing else to choose, lookahead is tried more ways.
    for criterion in criteria:
        for aim in ("error", "impurity") if limits.max_depth else ("error",):
            yield change | {"criterion": criterion, "prune_by": aim}


def _lookahead(data: Dataset, limits: Settings, greedy: Contender) -> dict[str, Any]:
    """The parameters that turn lookahead on; none where it would be slow, or cannot be used."""
    size = _lookahead_size(limits, greedy)
    is_usable = data.n_cells <= LOOKAHEAD_CELLS and not limits.monotonic_cst
    return {"search": "lookahead", **size} if size is not None and is_usable else {}


def _lookahead_size(limits: Settings, greedy: Contender) -> dict[str, int] | None:
    """The limit that lookahead needs, where the user's is not tight; None if it would be slow."""
    if greedy.tree.n_leaves <= LOOKAHEAD_LEAVES:
        is_limited = limits.max_depth or limits.max_leaf_nodes
        return {} if is_limited else {"max_depth": 2 * greedy.tree.depth + 1}
    useful = min(max(SMALL_TREE, greedy.leaves * 3 // 2), limits.max_leaf_nodes or np.inf)
    return {"max_leaf_nodes": int(useful)} if useful <= LOOKAHEAD_LEAVES else None


def _describe(contender: Contender) -> str:
    settings, learner = contender.tree.settings, contender.recipe.learner
    aim = " for purity" if settings.prune_by == "impurity" else ""
    if settings.guided:
        return "Guided" + ", lookahead" * (settings.search == "lookahead")
    has_choice = learner.takes(contender.tree, "criterion")
    was_chosen = has_choice and settings.criterion != "squared_error"
    parts = {
        learner.name: True,
        settings.criterion.replace("gini", "Gini"): was_chosen,
        f"level penalty {settings.level_penalty:g}": settings.level_penalty > 0,
        f"{settings.min_samples_leaf} rows a leaf": settings.min_samples_leaf > 1,
        f"lookahead{aim}": settings.search == "lookahead",
    }
    return ", ".join(part for part, applies in parts.items() if applies)
