"""The training rows sent down a finished tree again, and a check that they are those rows.

A tree keeps no rows, so its steps can only be worked out afresh from a table.
"""

import warnings
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.arrays import Flags, Floats
from hornbeam.errors import HornbeamError, NotTrainingDataWarning, quoted
from hornbeam.growing.nodes import Node
from hornbeam.outcomes.base import CLOSE
from hornbeam.table.dataset import NO_EXTRAS, Dataset, Extras
from hornbeam.table.folds import HOLDOUT_PARTS, hold_out_split
from hornbeam.tree.builder import count_rows
from hornbeam.tree.data import TreeData
from hornbeam.tree.router import Reach
from hornbeam.wording import amount, counted


class Replay:
    """`data` has the rows that the tree grew on, with their sample weights and class weights."""

    def __init__(self, tree: TreeData, data: Dataset, oddity: str = "") -> None:
        """From rows encoded under the tree's schema, without their class weights."""
        self.tree, self._oddity, settings = tree, oddity, tree.settings
        self._lacks_weights = settings.weighted and not data.is_weighted
        if (strangers := data.strata < 0).any():
            if strangers.all():
                raise HornbeamError(
                    f"None of the labels is a class of {quoted(tree.targets[0].name)}."
                )
            rows = counted(int(strangers.sum()), "row")
            left_out = f"{rows} with a class that training never saw had to be left out"
            self._oddity = oddity or left_out
            data = data.take(~strangers)
        if settings.criterion == "poisson" and data.y.min() < 0:
            raise HornbeamError("Poisson regression needs a target of at least 0.")
        if not len(data := data.with_class_weights(settings.class_weight).present()):
            raise HornbeamError("Every row has a weight of zero.")
        data, self._profile, self.n_held_out = tree.outcome.for_training(data), data.profile(), 0
        if settings.prune == "holdout" and data.n_rows > tree.rows[0]:
            split = hold_out_split(data, HOLDOUT_PARTS, settings.seed)
            if split and (grown_on := data.take(split[0])).n_rows == tree.rows[0]:
                self.n_held_out, data = data.n_rows - grown_on.n_rows, grown_on
        self.data, self._known = data, {0: Reach.root(len(data))}

    @classmethod
    def of(
        cls,
        tree: TreeData,
        X: Any,
        y: Any,
        weights: Any = None,
        groups: Any = None,
        extras: Extras = NO_EXTRAS,
    ) -> "Replay":
        values, unknown = tree.encode_quietly(X, every_column=True)
        data, oddity = tree.labelled(values, y, weights, extras), ""
        if unknown and tree.settings.class_weight is None and data.weights is None:
            first = unknown[0]
            oddity = f"training never saw {quoted(first.value)} in {quoted(first.column.name)}"
        return cls(tree, data.grouped_by(groups), oddity)

    def for_tree(self, tree: TreeData) -> "Replay":
        """The same rows, for another tree that counts them."""
        twin = copy(self)
        twin.tree, twin._known = tree, {0: self._known[0]}
        return twin

    def node(self, node: int) -> Node:
        """Only the latest path's rows are kept, so nodes are quickest taken in reading order."""
        tree = self.tree
        if node not in self._known:
            above = tree.path(node)[:-1]
            kept = {0, *(child for each in above for child in tree.children(each))}
            self._known = {each: rows for each, rows in self._known.items() if each in kept}
            for each in above:
                if tree.first_child[each] not in self._known:
                    self._known |= tree.router.children(self.data.values, each, self._known[each])
        return Node(self.data, tree.settings, self._known[node].row, self._known[node].share)

    # Is this the training table?

    @cached_property
    def difference(self) -> str | None:
        """How the table differs from the training table, as a sentence; None if it seems not to."""
        found = self._oddity or self._other_leaves() or self._other_columns()
        if not found:
            return None
        text = f"This is not the table that the tree grew on: {found}."
        if self._lacks_weights:
            text += " The tree was fitted with sample weights, and none were given."
        if self.tree.settings.prune == "holdout" and not self.n_held_out:
            text += (
                " If groups chose the rows held out, give the groups; if a splitter did, leave "
                "those rows out."
            )
        return text

    def warn_of_difference(self) -> None:
        if self.difference is not None:
            message = f"{self.difference} The figures are this table's, not the learner's."
            warnings.warn(message, NotTrainingDataWarning, stacklevel=3)

    def _other_leaves(self) -> str:
        tree, leaves = self.tree, self.tree.leaves
        if abs(self.data.n_rows - tree.rows[0]) > 0.5:
            return f"it has {counted(self.data.n_rows, 'row')}, not {amount(tree.rows[0])}"
        again = count_rows(tree.router, self.data)
        for leaf in leaves[~_close(again.rows, tree.rows)[leaves]]:
            found = counted(again.rows[leaf], "row")
            return f"leaf {leaf} gets {found}, not {amount(tree.rows[leaf])}"
        for leaf in leaves[~_close(again.weight, tree.weight)[leaves]]:
            return f"the rows of leaf {leaf} have other weights"
        for leaf in leaves[~tree.outcome.agrees_with(again)[leaves]]:
            return f"the rows of leaf {leaf} have other values of {quoted(tree.targets[0].name)}"
        return ""

    def _other_columns(self) -> str:
        """Columns that the tree never asks about still competed, so their ranges are compared."""
        settings = self.tree.settings
        if settings.guessed_profile or (settings.prune == "holdout" and not self.n_held_out):
            return ""
        ours, theirs = (np.array(structs.astuple(x)) for x in (self._profile, self.tree.profile))
        differs = ~_close(ours, theirs).all(axis=0)
        if not differs.any():
            return ""
        return f"column {quoted(self.tree.schema.names[int(differs.argmax())])} has other values"


def _close(ours: Floats, theirs: Floats) -> Flags:
    return np.isclose(ours, theirs, rtol=CLOSE, atol=0)
