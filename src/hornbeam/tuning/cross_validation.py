"""Trying one recipe: grow it on every fold, and find the size at which it does best."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from msgspec import structs

from hornbeam.arrays import Floats, Ints
from hornbeam.kernels.sums import sum_up
from hornbeam.learners.recipe import Recipe
from hornbeam.learners.tables import MemoryTable
from hornbeam.pruning.cost_complexity import TIE, collapse_values, prune_to_size, pruning_sequence
from hornbeam.pruning.held_out import FoldTree, leaf_sums, node_losses
from hornbeam.pruning.shrinkage import amounts_for, best_amount, shrink, shrunk_values
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.threads import map_threads
from hornbeam.tree.data import TreeData
from hornbeam.tuning.guided import GuidedTree
from hornbeam.tuning.refinement import refined_on_own_rows

Learnt = TypeVar("Learnt")

DOUBLING_MUST_SAVE = 0.01  # of the error, or twice the leaves are not worth reading
WITHIN_A_LIMIT = 0.001  # the same, where the user has said what size is worth reading
ENOUGH_TESTS = 5_000  # rows; a smaller table is dealt into folds again, to steady its scores
MOST_DEALS = 3
LOOKAHEAD_DEALS = 2
FEWEST_FOLDS = 3  # for a slow trial on a long table, where so many hold enough rows
STARTING_FOLDS = 2  # whose trees, from each trial, refinement may start from
LOOKAHEAD_EFFORT, GUIDE_EFFORT = 5, 100  # how much longer their kernel calls are than greedy's
NO_ERROR = 1e-9


@dataclass(frozen=True)
class Curve:
    """Losses on each fold's held-out rows, relative to those of a single leaf."""

    leaves: Ints  # of each size, largest first
    errors: Floats  # by fold, amount of shrinkage and size

    def with_fewer_leaves(self, size: int, n_leaves: int) -> "Curve":
        """After refinement has taken one size down to `n_leaves`, past any sizes between."""
        leaves = self.leaves.copy()
        kept = (np.arange(len(leaves)) <= size) | (leaves < n_leaves)
        leaves[size] = n_leaves
        return Curve(leaves[kept], self.errors[:, :, kept])


@dataclass(frozen=True)
class Contender:
    """A recipe's trees, its curve, and its best place on that curve."""

    recipe: Recipe
    tree: TreeData  # of all the rows, not yet cut back
    fold_trees: list[TreeData]
    curve: Curve
    must_save: float
    guided: GuidedTree | None = None  # of all the rows
    most_leaves: float = np.inf  # that the guide may choose

    @cached_property
    def charged(self) -> Floats:
        """The errors, raised by a charge for size."""
        charge = (1 + self.must_save) ** np.log2(self.curve.leaves)
        return (self.curve.errors + NO_ERROR) * charge

    @cached_property
    def place(self) -> tuple[int, int]:
        """The position of the best amount of shrinkage, and of the best size."""
        if self.guided is not None:
            return 0, self.guided.best_size(self.tree, self.most_leaves)
        means = self.charged.mean(axis=0)
        amount, size = np.argwhere(means <= means.min() * (1 + NO_ERROR))[0]
        return int(amount), int(size)

    @property
    def leaves(self) -> int:
        return int(self.curve.leaves[self.place[1]])


class CrossValidator:
    """One table, encoded, binned and dealt into folds once for all the recipes."""

    def __init__(self, data: Dataset, settings: Settings, cv: Any, n_jobs: int | None) -> None:
        self.table, self.settings = MemoryTable.of(data, settings, n_jobs), settings
        self.data, self.folds = self.table.data, self.table.folds(cv, settings.seed)
        self.n_folds = self.enough_folds = len(self.folds)
        if isinstance(cv, Integral) and self.folds:
            self.enough_folds = max(
                FEWEST_FOLDS, -(-ENOUGH_TESTS * self.n_folds // self.data.n_rows)
            )
            for again in range(1, min(MOST_DEALS, -(-ENOUGH_TESTS // self.data.n_rows))):
                self.folds += self.table.folds(self.n_folds, settings.seed + again)
        self.tests = [test.data for _, test in self.folds]
        is_limited = settings.max_depth or settings.max_leaf_nodes
        self.must_save = WITHIN_A_LIMIT if is_limited else DOUBLING_MUST_SAVE
        # Shrinkage changes numbers, so it is chosen with the size. For classes it comes after.
        self.shrinks_first = not data.targets[0].classes

    @cached_property
    def _of_one_leaf(self) -> Floats:
        """The loss in each fold of the tree with no split."""
        no_split = structs.replace(self.settings, max_depth=0, max_leaf_nodes=None)
        trees = [train.grow(no_split) for train, _ in self.folds]
        return np.array(list(map(_whole_loss, trees, self.tests)))

    def try_sizes(self, recipe: Recipe) -> Contender:
        """Try every tree of CART's pruning sequence."""
        settings = self._settings_of(recipe)
        effort, n_folds = 1, None
        if settings.search == "lookahead":
            effort, n_folds = LOOKAHEAD_EFFORT, self._folds_if_slow(LOOKAHEAD_DEALS)
        tree, *fold_trees = self._with_each_part(lambda rows: rows.grow(settings), effort, n_folds)
        curve = self._curve_of_sizes(tree, fold_trees, self._amounts(tree))
        return Contender(recipe, tree, fold_trees, curve, self.must_save)

    def try_guided(self, recipe: Recipe, n_blends: int) -> Contender | None:
        """Try the same for a guided tree, with a guide of its own in each fold."""
        settings = self._settings_of(recipe)

        def learn(rows: MemoryTable) -> tuple[GuidedTree | None, TreeData] | None:
            """A fold's guide is not kept."""
            if (guided := GuidedTree.of(rows.data, settings, n_blends)) is None:
                return None
            return guided if rows.rows is None else None, guided.tree

        parts = self._with_each_part(learn, GUIDE_EFFORT, self._folds_if_slow(deals=1))
        if len(learnt := list(filter(None, parts))) < len(parts):
            return None
        (guided, tree), fold_trees = learnt[0], [tree for _, tree in learnt[1:]]
        curve = self._curve_of_sizes(tree, fold_trees, np.zeros(1))
        return Contender(recipe, tree, fold_trees, curve, self.must_save, guided)

    def _folds_if_slow(self, deals: int) -> int:
        return min(deals * self.n_folds, self.enough_folds)

    def _settings_of(self, recipe: Recipe) -> Settings:
        settings = recipe.resolve(self.data.census)[0]
        return structs.replace(settings, prune="cv", folds=self.n_folds, tuned=True)

    def _amounts(self, tree: TreeData) -> Floats:
        """Of shrinkage, which would undo a monotonic constraint."""
        return amounts_for(tree)[: 1 if self.settings.monotonic_cst else None]

    def _curve_of_sizes(self, tree: TreeData, fold_trees: list[TreeData], amounts: Floats) -> Curve:
        sequence = pruning_sequence(tree, "error")
        alphas = sequence.typical_alphas / tree.weight[0]
        losses = [
            self._pruned_losses(grown, test, alphas * grown.weight[0], amounts)
            for grown, test in zip(fold_trees, self.tests, strict=False)
        ]
        return Curve(sequence.n_leaves, self._relative(np.maximum(losses, 0)))

    def _relative(self, losses: Floats) -> Floats:
        return losses / (float(self._of_one_leaf[: len(losses)].mean()) or 1.0)

    def try_as_it_is(self, recipe: Recipe) -> Contender:
        """Try a learner that prunes itself, and so has just one size."""

        def learn(rows: MemoryTable) -> TreeData:
            tree = recipe.learn(rows.data)
            return prune_to_size(tree, self.settings.max_leaf_nodes or tree.n_leaves)

        tree, *fold_trees = self._with_each_part(learn)
        curve = self._curve_of([tree], [fold_trees])
        return Contender(recipe, tree.with_settings(tuned=True), fold_trees, curve, self.must_save)

    def beats(self, contender: Contender, rival: Contender, margin: float) -> bool:
        """Whether it does better, by more than `margin` standard errors of the difference."""
        shared = min(len(each.fold_trees) for each in (contender, rival))
        ours, theirs = (each.charged[:shared, *each.place] for each in (contender, rival))
        saved, spread = self.mean_and_spread(theirs - ours)
        return bool(saved > margin * spread + NO_ERROR * theirs.mean())

    def finish(self, contender: Contender, tried: list[Contender]) -> tuple[TreeData, Curve]:
        """The winner's tree, cut back, refined and shrunk, and its curve at that shrinkage."""
        tree, (amount, size) = contender.tree, contender.place
        if tree.settings.prune != "cv":
            return tree, self._halvings(contender)
        curve = replace(contender.curve, errors=contender.curve.errors[:, amount : amount + 1])
        sequence = pruning_sequence(tree, "error")
        final = sequence.subtree(tree, size, *self.mean_and_spread(curve.errors[:, 0]))
        others = [
            grown
            for each in tried
            if each.tree.settings.prune == "cv"
            for grown in (each.tree, *each.fold_trees[:STARTING_FOLDS])
        ]
        if contender.guided is not None:
            final = contender.guided.finished(final, others)
        elif self.shrinks_first or self.settings.monotonic_cst:
            final = shrink(refined_on_own_rows(final, others, self.data), amounts_for(tree)[amount])
        else:
            folds = list(map(FoldTree.of, contender.fold_trees, self.tests))
            best = best_amount(tree, folds, float(sequence.typical_alphas[size]))
            final = _shrink_keeping_decisions(refined_on_own_rows(final, others, self.data), best)
        return final, curve.with_fewer_leaves(size, final.n_leaves)

    def mean_and_spread(self, errors: Floats) -> tuple[Floats, Floats]:
        """Over the folds. Dealing the same rows again is no reason for a smaller standard error."""
        n_folds = min(self.n_folds, len(errors))
        spread = errors.std(axis=0, ddof=min(1, len(errors) - 1)) / np.sqrt(n_folds)
        return errors.mean(axis=0), spread

    def _with_each_part(
        self, learn: Callable[[MemoryTable], Learnt], effort: int = 1, n_folds: int | None = None
    ) -> list[Learnt]:
        """Learn from all the rows, and from each fold's training rows."""
        parts = [self.table, *(train for train, _ in self.folds[:n_folds])]
        threads = self.table.engine.threads_for(2 * effort * len(self.data))
        return map_threads(lambda rows: learn(rows.on_one_thread()), parts, threads)

    def _pruned_losses(
        self, tree: TreeData, test: Dataset, alphas: Floats, amounts: Floats
    ) -> Floats:
        """The losses of a fold's tree for each amount of shrinkage and each price on a leaf."""
        if self.shrinks_first:
            of_nodes = _squared_errors(tree, test, amounts)
        else:
            of_nodes = node_losses(tree, test).T[:1]
        values = collapse_values(tree, "error")
        return np.array([leaf_sums(tree, values, alphas * (1 + TIE), each) for each in of_nodes])

    def _halvings(self, contender: Contender) -> Curve:
        limits = [contender.leaves >> times for times in range(1, contender.leaves.bit_length())]
        smaller = {cut.n_leaves: cut for cut in (prune_to_size(contender.tree, n) for n in limits)}
        of_folds = [[prune_to_size(tree, n) for tree in contender.fold_trees] for n in smaller]
        return self._curve_of(
            [contender.tree, *smaller.values()], [contender.fold_trees, *of_folds]
        )

    def _curve_of(self, trees: list[TreeData], fold_trees: list[list[TreeData]]) -> Curve:
        losses = np.array([list(map(_whole_loss, each, self.tests)) for each in fold_trees])
        leaves = np.array([tree.n_leaves for tree in trees])
        return Curve(leaves, self._relative(losses.T[:, None]))


def _whole_loss(tree: TreeData, test: Dataset) -> float:
    """The loss of a tree as it stands, with any leaves blended."""
    outputs = tree.outputs(test.values, 1)
    losses = tree.outcome.row_losses("error", outputs, np.arange(len(test)), test)
    return float(losses @ test.row_weights())


def _shrink_keeping_decisions(tree: TreeData, most: float) -> TreeData:
    """Better probabilities must not undo the decisions on which the tree was judged."""
    amounts, leaves = amounts_for(tree), tree.n_children == 0
    options = (shrink(tree, amount) for amount in amounts[amounts <= most][::-1])
    return next(each for each in options if (each.decision == tree.decision)[leaves].all())


def _squared_errors(tree: TreeData, test: Dataset, amounts: Floats) -> Floats:
    """For each amount of shrinkage, each node's loss as a leaf."""
    centre, weights = tree.value[0, 0], test.row_weights()
    leaves = tree.router.leaves(test.values, 1)
    powers = [weights * (test.y[:, 0] - centre) ** power for power in range(3)]
    sums = np.stack([np.bincount(leaves, each, tree.n_nodes) for each in powers], axis=1)
    sum_up(tree.parent, sums)
    values = np.array([shrunk_values(tree, amount)[:, 0] for amount in amounts]) - centre
    return sums[:, 2] + values * (values * sums[:, 0] - 2 * sums[:, 1])  # type: ignore[no-any-return]
