"""The tree at each size that the slider offers, and the curve of error by size."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from hornbeam.arrays import Flags, Floats, Ints
from hornbeam.evaluation.scores import Fold
from hornbeam.pruning.cost_complexity import pruning_sequence
from hornbeam.report.assessment import Basis
from hornbeam.report.axes import Line, LineChart, count_axis, percent_tick, round_axis, short_number
from hornbeam.report.view import View
from hornbeam.tree.builder import collapse
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted

EVERY_SIZE_UP_TO = 12  # steps; the rest are thinned
FURTHER_STEPS = 16


class Subtrees:
    """A tree's nested best subtrees, from the smallest up to the tree itself."""

    def __init__(self, tree: TreeData) -> None:
        sequence = pruning_sequence(tree, tree.settings.sized_by)
        smaller = sequence.n_leaves < tree.n_leaves
        self.tree, self.worth = tree, sequence.collapse_values
        self.alphas = np.append(sequence.alphas[smaller][::-1], -1.0)
        self.n_leaves = np.append(sequence.n_leaves[smaller][::-1], tree.n_leaves)

    def within(self, n_leaves: int) -> TreeData:
        """The largest that has at most this many leaves, or else the smallest."""
        step = max(0, int(np.searchsorted(self.n_leaves, n_leaves, side="right")) - 1)
        return collapse(self.tree, self.worth <= self.alphas[step])


class Sizes:
    """The slider's steps, and the loss at each."""

    def __init__(self, view: View) -> None:
        self.view, test, tree = view, view.test, view.tree
        own = Subtrees(tree)
        steps = _thinned(len(own.alphas))
        self.worth, self.leaves = own.worth, own.n_leaves[steps]
        self.opens_at = np.searchsorted(-own.alphas[steps], -own.worth, side="right")
        self.opens_at[tree.n_children == 0] = 0
        if test.is_training_table:
            self.training = self._losses([test.on_training])
        elif view.by_ranking:  # which the leaves' counts alone do not give
            self.training = np.empty(0)
        else:
            self.training = np.array([view.remembered_loss(own.within(n)) for n in self.leaves])
        self.held_out = None if test.basis is Basis.TRAINING else self._losses(list(test.folds))
        self.held_out_name = "held-out rows" if test.by_other_trees else "these rows"

    def nodes_within(self, n_leaves: int) -> Flags:
        """The nodes that some step of at most this many leaves keeps."""
        steps = np.searchsorted(self.leaves, n_leaves, side="right")
        tree, is_cut = self.view.tree, self.opens_at >= steps
        return np.append(True, ~is_cut[tree.parent[1:]])

    def _losses(self, folds: list[Fold]) -> Floats:
        """At each size the folds' trees are cut back alike; at the last they stand as they are."""
        view = self.view
        parts = [(Subtrees(f.tree), f, view.test.data.values[f.rows]) for f in folds]

        def answered_by(tree: TreeData, fold: Fold, X: Floats) -> Fold:
            return replace(fold, predicted=tree.decisions(X), outputs=partial(tree.outputs, X))

        smaller = (
            [answered_by(own.within(n), fold, X) for own, fold, X in parts]
            for n in self.leaves[:-1]
        )
        return np.array(list(map(view.loss_of, chain(smaller, [folds]))))

    def steps(self, curve: LineChart | None) -> list[dict[str, Any]]:
        """What the script shows at each position of the slider."""
        shown = self.training if self.held_out is None else self.held_out
        rows = "training rows" if self.held_out is None else self.held_out_name
        measure = self.view.curve_name.lower()
        places = curve.across.place(self.leaves * 1.0) if curve else np.zeros(1)
        return [
            {
                "leaves": leaves,
                "x": round(100 * place, 2),
                "words": f"{counted(leaves, 'leaf', 'leaves')}: {measure} "
                f"{self.view.loss_text(loss)} on {rows}",
            }
            for leaves, place, loss in zip(self.leaves.tolist(), places, shown, strict=True)
        ]

    def _enough(self, losses: Floats) -> str:
        saved = losses[0] - losses
        if saved[-1] > 0 and self.leaves[0] == 1:
            enough = self.leaves[np.argmax(saved >= 0.9 * saved[-1])]
            if enough < self.leaves[-1]:
                return f"{enough:,} leaves already give at least 90% of the improvement."
        return "Where the blue line levels off, further leaves add little."

    def curve(self) -> LineChart | None:
        if len(self.leaves) == 1:
            return None
        view = self.view
        series = [("training", "Training rows", self.leaves, self.training)][: len(self.training)]
        caption = "The error as the tree is cut back; lower is better. "
        if self.held_out is None:
            caption += "On training rows more leaves always look better, which proves little."
        else:
            series.append(("held-out", self.held_out_name.capitalize(), self.leaves, self.held_out))
            caption += self._enough(self.held_out)
        if (search := _search(view)) is not None:
            series.insert(0, ("search", "While choosing the size", *search))
            caption += (
                " The dashed orange line is the search that chose the size; its lowest point is a "
                "little optimistic, having been picked."
            )
        across = count_axis("Leaves", int(max(leaves[-1] for *_, leaves, _ in series)))
        highest = max(float(losses.max()) for *_, losses in series)
        up = round_axis(view.curve_name, 0, highest, percent_tick if view.is_rate else short_number)
        lines = [Line.through(kind, name, across, x * 1.0, up, y) for kind, name, x, y in series]
        return LineChart(across, up, lines, caption)


def _thinned(count: int) -> Ints:
    """Positions among `count`: all of the first few, then ever fewer, and always the last."""
    if count <= EVERY_SIZE_UP_TO + FURTHER_STEPS:
        return np.arange(count)
    further = np.geomspace(EVERY_SIZE_UP_TO, count - 1, FURTHER_STEPS).round().astype(int)
    return np.union1d(np.arange(EVERY_SIZE_UP_TO), further)


def _search(view: View) -> tuple[Ints, Floats] | None:
    """The pruning table as leaves and losses, if it measured what the report measures."""
    tree, table = view.tree, view.tree.pruning_table
    if len(table) < 2 or view.by_ranking or not tree.outcome.is_pruned_by_error:
        return None
    rows = [table[at] for at in _thinned(len(table))]
    errors = np.array([row.cv_error for row in rows]) * tree.outcome.training_error(np.array([0]))
    return np.array([row.splits + 1 for row in rows]), view.as_loss(errors)
