"""Trees grown again on resampled rows, and how much of a finished tree each one repeats."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hornbeam import progress
from hornbeam.arrays import Array, Floats, Ints, ratio
from hornbeam.evaluation.gains import TOP, steps_down
from hornbeam.evaluation.scores import quiet_folds
from hornbeam.learners.registry import learner_of
from hornbeam.learners.relearning import Learn
from hornbeam.table.dataset import Dataset
from hornbeam.threads import map_threads
from hornbeam.tree.conditions import Condition, branch_conditions
from hornbeam.tree.data import TreeData

DISTINCT = 1 - 1 / np.e  # the share of the rows that a bootstrap sample has
STEADY = 0.75  # the mean overlap from which a segment counts as having come back


@dataclass(frozen=True)
class Refit:
    """One such tree, beside the finished one."""

    n_leaves: int
    root: int  # the column that it asks about first, or -1
    cuts: dict[int, list[Condition]]  # see `main_cuts`
    overlaps: Floats  # for each of the finished tree's nodes; see `_overlaps`
    agreement: float  # see `_agreement_with`


def refits_of(
    tree: TreeData, data: Dataset, learn: Learn, repeats: int, seed: int, threads: int = 0
) -> list[Refit]:
    """Learn from bootstrap samples of the rows, and compare the trees on all of them."""
    rows = data.present()
    leaves, agreement = tree.router.leaves(rows.values), _agreement_with(tree, rows)

    def refit(own_seed: np.random.SeedSequence) -> Refit:
        draw = partial(bootstrap, data, np.random.default_rng(own_seed), _takes_copies(tree))
        while (sample := draw()).lacks_events and not data.lacks_events:
            pass
        other = learn(sample)
        overlaps = _overlaps(tree, leaves, other, rows)
        found = main_cuts(other), overlaps, agreement(other)
        advance(1)
        return Refit(other.n_leaves, int(other.column[0]), *found)

    with progress.task("Growing on resampled rows", repeats) as advance, quiet_folds():
        return map_threads(refit, np.random.SeedSequence(seed).spawn(repeats), threads)


def bootstrap(data: Dataset, random: np.random.Generator, as_copies: bool = False) -> Dataset:
    """Rows, or whole groups of them, drawn with replacement.

    A row that is drawn twice weighs double, unless it is to come `as_copies`. Two copies would land
    in different folds, where each would vouch for the other.
    """
    if data.frequency is not None and data.groups is None:
        copies = data.frequency * (data.row_weights() > 0)
        draws = random.multinomial(int(copies.sum()), copies / copies.sum())
        # So many draws from a row's copies meet about this many different ones.
        distinct = np.rint(copies * (1 - (1 - 1 / copies.clip(1)) ** draws))
        sample = data.with_frequency(draws * 1.0)
        return sample if as_copies else replace(sample, frequency=distinct)
    present = np.flatnonzero(data.row_weights())
    unit = present if data.groups is None else data.groups[present]
    unit = np.unique(unit, return_inverse=True)[1]
    n_units, drawn = int(unit.max()) + 1, np.zeros(len(data))
    drawn[present] = np.bincount(random.integers(n_units, size=n_units), minlength=n_units)[unit]
    if as_copies:
        return data.with_frequency(data.copies() * drawn)
    return replace(data, weights=data.row_weights() * drawn)


def _takes_copies(tree: TreeData) -> bool:
    """Tests need no folds, and would lose power on the distinct rows alone."""
    return learner_of(tree.settings).by_tests


def row_limits(tree: TreeData) -> dict[str, int]:
    """The tree's limits on rows, as they should be for a sample that has only the distinct ones."""
    least = {"min_samples_leaf": 1, "min_samples_split": 2}
    given = {name: getattr(tree.settings, name) for name in least if not _takes_copies(tree)}
    return {
        name: max(round(DISTINCT * n), least[name]) for name, n in given.items() if n > least[name]
    }


def main_cuts(tree: TreeData) -> dict[int, list[Condition]]:
    """For each column in use, the branches of its split with the most rows."""
    by_size = np.argsort(-tree.rows, kind="stable")
    columns, first = np.unique(tree.column[by_size], return_index=True)
    pairs = zip(columns.tolist(), by_size[first].tolist(), strict=True)
    return {column: branch_conditions(tree, node) for column, node in pairs if column >= 0}


def _overlaps(tree: TreeData, leaves: Ints, other: TreeData, data: Dataset) -> Floats:
    """For each leaf, the greatest Jaccard index of its rows with those of a node of `other`.

    A segment that the other tree divides further has come back; one that it merges has not.
    """
    own = np.bincount(leaves, weights := data.row_weights(), tree.n_nodes)
    nodes = other.router.leaves(data.values).astype(np.int64)
    theirs = other.sum_below(np.bincount(nodes, weights, other.n_nodes))
    best, pairs = np.zeros(tree.n_nodes), nodes * tree.n_nodes + leaves
    for generation in other.generations[::-1]:
        pairs, place = np.unique(pairs, return_inverse=True)
        weights = np.bincount(place, weights)
        here = slice(np.searchsorted(pairs, generation.start * tree.n_nodes), None)
        (node, leaf), both = np.divmod(pairs[here], tree.n_nodes), weights[here]
        np.maximum.at(best, leaf, ratio(both, own[leaf] + theirs[node] - both))
        pairs[here] = other.parent[node] * tree.n_nodes + leaf
    return np.where(own > 0, best.clip(max=1), np.nan)


def _agreement_with(tree: TreeData, data: Dataset) -> Callable[[TreeData], float]:
    """How much of the tree's TOP rows is in another's; or how often their classes agree."""
    weights, foci = data.row_weights(), tree.outcome.foci

    def classes_of(each: TreeData) -> Array:
        return each.decisions(data.values)[:, 0]

    def top_of(each: TreeData) -> Floats:
        return _in_top(each.outputs(data.values)[:, foci[0]], weights)

    if len(foci) > 1:
        classes = classes_of(tree)
        return lambda other: float(np.average(classes == classes_of(other), weights=weights))
    top = top_of(tree)
    return lambda other: float(weights @ np.minimum(top, top_of(other)) / (weights @ top))


def _in_top(predicted: Floats, weights: Floats) -> Floats:
    """How much of each row is among the TOP. Tied rows count in proportion."""
    step = steps_down(predicted)[1]
    shares = np.bincount(step, weights) / weights.sum()
    return ratio(TOP - (shares.cumsum() - shares), shares).clip(0, 1)[step]
