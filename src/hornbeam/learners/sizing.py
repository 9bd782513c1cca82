"""One CART fit from start to end: grow, choose a size, and shrink."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

from msgspec import structs

from hornbeam import progress
from hornbeam.growing.forced import ForcedSplit
from hornbeam.learners.base import Options
from hornbeam.learners.tables import MemoryTable, Table
from hornbeam.pruning.cost_complexity import prune_by_alpha
from hornbeam.pruning.held_out import FoldTree, node_losses, prune_by_folds, prune_by_losses
from hornbeam.pruning.shrinkage import best_amount, shrink
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.table.folds import HOLDOUT_PARTS
from hornbeam.threads import map_threads
from hornbeam.tree.data import TreeData


def fit_cart(rows: Dataset | Table, settings: Settings, options: Options) -> TreeData:
    table = rows if isinstance(rows, Table) else MemoryTable.of(rows, settings, options.n_jobs)
    # An iterator of folds may have to be read twice.
    cv = list(options.cv) if isinstance(options.cv, Iterator) else options.cv
    by_folds = settings.prune in ("cv", "1se")
    folds = table.folds(cv, settings.seed) if by_folds or options.choose_shrinkage else []
    settings = structs.replace(settings, folds=len(folds) or None)

    def grow(rows: Table, forced: ForcedSplit | None) -> TreeData:
        return prune_by_alpha(rows.grow(settings, forced), settings.ccp_alpha)

    def test_fold(fold: tuple[MemoryTable, MemoryTable]) -> FoldTree:
        forced = options.forced and replace(options.forced, optional=True)
        tested = FoldTree.of(grow(fold[0].on_one_thread(), forced), fold[1].data)
        advance(1)
        return tested

    if settings.prune == "holdout" and (parts := _hold_out(table, cv, settings.seed)):
        tree = grow(parts[0], options.forced)
        tree = prune_by_losses(tree, parts[1].sum_over_parts(partial(node_losses, tree))[:, 0])
        table = parts[0]  # whose rows the nodes count
    else:
        tree = grow(table, options.forced)
    if not folds:
        return table.with_distributions(shrink(tree, settings.shrinkage))
    with progress.task("Cross-validating", len(folds)) as advance:
        threads = folds[0][0].engine.threads_for(rows.census.n_rows * len(folds))
        tested = map_threads(test_fold, folds, threads)
    tree, alpha = prune_by_folds(tree, tested) if by_folds else (tree, None)
    amount = best_amount(tree, tested, alpha) if options.choose_shrinkage else settings.shrinkage
    return table.with_distributions(shrink(tree, amount))


def _hold_out(table: Table, cv: Any, seed: int) -> tuple[Table, Table] | None:
    """A third of the rows; or the last split of a splitter, which for time is the latest rows."""
    is_count = isinstance(cv, Integral)
    return table.hold_out(HOLDOUT_PARTS, seed) if is_count else table.folds(cv, seed)[-1]
