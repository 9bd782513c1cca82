"""The public `recount`."""

import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.editing.counting import (
    as_training,
    labelled_rows,
    unreached_leaves,
    with_changes,
    with_counts,
)
from hornbeam.errors import HornbeamError
from hornbeam.model.tree import Tree
from hornbeam.table.dataset import Dataset, Extras
from hornbeam.table.encoding import encode_quietly
from hornbeam.table.schema import Profile
from hornbeam.tree.data import TreeData, single_target


def recount(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    frequency: Any = None,
    exposure: Any = None,
    event: Any = None,
) -> Tree:
    """A tree with the same questions, and the counts and predictions of other rows.

    Names, decisions that were set by hand, costs and a cut-off all stay. A leaf that no row
    reaches keeps its prediction, and a warning names it. The original is left as it is.

    >>> refreshed = recount(model, X_june, y_june)

    Args:
        X: It needs only the columns that the tree asks about.
        sample_weight, frequency, exposure, event: As for `fit`.
    """
    tree = single_target(model, "recount")
    values, columns = tree.encode(X), tree.used_columns
    with suppress(HornbeamError):  # the other columns serve only for the tree's profile
        values = encode_quietly(X, tree.schema, None, tree.profile)[0]
        columns = list(range(len(tree.schema.columns)))
    data = labelled_rows(tree, values, X, y, sample_weight, Extras(frequency, exposure, event))
    return Tree.of(recounted(tree, data, columns))


def recounted(tree: TreeData, data: Dataset, columns: list[int]) -> TreeData:
    """`columns` are those of `data` that hold real cells."""
    builder = with_changes(tree, recounted=True, weighted=data.is_weighted)
    data = as_training(tree.settings, data)
    tree = replace(tree, profile=_profile(tree.profile, data, columns))
    tree = with_counts(builder, data, tree)
    if remark := unreached_leaves(tree, tree.leaves):
        warnings.warn(remark, stacklevel=3)
    return tree


def _profile(earlier: Profile, data: Dataset, columns: list[int]) -> Profile:
    figures = np.array(structs.astuple(earlier))
    figures[:, columns] = structs.astuple(data.select(columns).profile())
    return Profile(*map(tuple, figures.tolist()))
