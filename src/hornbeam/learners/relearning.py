"""Learning again as a finished tree was learnt, for tests that need more trees like it."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from msgspec import structs

from hornbeam.growing.forced import forced_splits_of
from hornbeam.learners.base import Options
from hornbeam.learners.registry import learn
from hornbeam.pruning.cost_complexity import prune_to_size
from hornbeam.table.dataset import Dataset
from hornbeam.tree.data import TreeData

Learn: TypeAlias = Callable[[Dataset], TreeData]


def relearner(
    tree: TreeData, data: Dataset, n_jobs: int | None = None, **changes: Any
) -> tuple[Learn, bool]:
    """A way to learn with the tree's settings, and whether it gives that very tree on `data`.

    The settings do not record a later `prune`, so a tree smaller than they make it is taken to
    have been cut back to its size. So is a tuned tree, whose size no setting would choose again.
    `changes` are to the settings of the trees to come.
    """
    settings = structs.replace(tree.settings, cutoff=None)
    given = {"n_jobs": n_jobs}
    options = Options(settings.folds or Options.cv, forced_splits_of(tree), given=given)
    if settings.tuned and settings.prune == "cv":
        settings = structs.replace(settings, prune=None)

    def learn_alike(rows: Dataset, changes: dict[str, Any] = changes) -> TreeData:
        weighted = settings.weighted or rows.is_weighted
        grown = learn(rows, structs.replace(settings, weighted=weighted, **changes), options)
        return grown.with_settings(cutoff=tree.settings.cutoff) if tree.settings.cutoff else grown

    def learn_and_cut(rows: Dataset) -> TreeData:
        return prune_to_size(learn_alike(rows), tree.n_leaves)

    if settings.tuned:
        return learn_and_cut, False
    cut = prune_to_size(again := learn_alike(data, {}), tree.n_leaves)
    same = np.array_equal(cut.column, tree.column) and np.allclose(cut.rows, tree.rows)
    return learn_alike if cut is again else learn_and_cut, same
