"""The public `recount`."""

import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.editing.counting import (
    as_training,
    has_same_rows,
    labelled_rows,
    unreached_leaves,
    with_changes,
    with_counts,
)
from hornbeam.errors import HornbeamError, UnknownCategoryWarning
from hornbeam.model.tree import Tree
from hornbeam.table.dataset import Dataset, Extras
from hornbeam.table.encoding import unknown_message
from hornbeam.table.schema import Profile, Schema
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
    values, unknown = tree.encode_quietly(X)
    if unknown:
        warnings.warn(unknown_message(unknown), UnknownCategoryWarning, stacklevel=2)
    columns = tree.used_columns
    with suppress(HornbeamError):  # the other columns serve only for the tree's profile
        values, unknown = tree.encode_quietly(X, every_column=True)
        columns = list(range(len(tree.schema.columns)))
    strange = {level.column.name for level in unknown}  # whose cells would pass for gaps there
    columns = [at for at in columns if tree.schema.columns[at].name not in strange]
    data = labelled_rows(tree, values, X, y, sample_weight, Extras(frequency, exposure, event))
    return Tree.of(recounted(tree, data, columns))


def recounted(earlier: TreeData, data: Dataset, columns: list[int]) -> TreeData:
    """The tree's profile is taken afresh for these `columns`."""
    builder = with_changes(
        earlier,
        weighted=data.is_weighted,
        guessed_profile=earlier.settings.guessed_profile and len(columns) < data.values.shape[1],
        guessed_statistics=False,
    )
    data = as_training(earlier.settings, data)
    builder.schema = _allowing_fractions(earlier.schema, data)
    tree = replace(
        with_counts(builder, data, earlier), profile=_profile(earlier.profile, data, columns)
    )
    if tree.outcome.positive != earlier.outcome.positive:  # the rarer class is now the other
        tree = tree.with_settings(positive=earlier.outcome.positive)
    if remark := unreached_leaves(tree, tree.leaves):
        warnings.warn(remark, stacklevel=3)
    if has_same_rows(tree.outcome, earlier).all():
        return replace(tree, pruning_table=earlier.pruning_table)
    return tree.with_settings(recounted=True)


def _profile(earlier: Profile, data: Dataset, columns: list[int]) -> Profile:
    figures = np.array(structs.astuple(earlier))
    figures[:, columns] = structs.astuple(data.select(columns).profile())
    return Profile(*map(tuple, figures.tolist()))


def _allowing_fractions(schema: Schema, data: Dataset) -> Schema:
    """In a column where these rows have fractions, "> 2" must not read as ">= 3"."""
    columns = (
        structs.replace(column, whole=False) if column.whole and (cells % 1 > 0).any() else column
        for column, cells in zip(schema.columns, data.values.T, strict=True)
    )
    return structs.replace(schema, columns=tuple(columns))
