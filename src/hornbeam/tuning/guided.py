"""The guided trial: a tree that learns from the automatic tree's guide, and aims at few errors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from hornbeam.growing.engine.problem import unordered_levels
from hornbeam.guidance.guide import Guide
from hornbeam.guidance.lessons import Lessons, lessons_of
from hornbeam.guidance.student import leaning_values
from hornbeam.learners.automatic import AutoFit
from hornbeam.pruning.cost_complexity import pruning_sequence
from hornbeam.settings import BUILT_IN_GUIDE, Settings
from hornbeam.table.dataset import Dataset
from hornbeam.tree.builder import collapse, count_rows
from hornbeam.tree.data import TreeData
from hornbeam.tuning.refinement import Refiner, may_refine

OWN_TARGETS = 0.3  # the least that a real row's own target counts for, beside the guide's word
# The guide's labels flatter a larger tree, so these are steeper than cross-validation's charges.
DOUBLING_MUST_SAVE = 0.06  # of the error, times the share of it that the whole tree removes
LEAVES_POWER = 0.8  # the leaves, to this power, each cost one row's error under a single leaf
REFINING_MARGIN = 0.02  # of one such row's error
MOST_LEVELS = 32
LOOKAHEAD_LEAVES = 32  # a larger tree gains too little from it


@dataclass(frozen=True)
class GuidedTree:
    """What a guide has to teach about some rows, and the tree that learns it."""

    fit: AutoFit
    guide: Guide
    lessons: Lessons

    @classmethod
    def of(cls, data: Dataset, settings: Settings, n_blends: int) -> "GuidedTree | None":
        """None for a table that a guide does not suit, such as one with wild numbers to chase."""
        settings = structs.replace(settings, algorithm="auto", guide=BUILT_IN_GUIDE)
        fit = AutoFit(data, settings, 1)
        is_wild = fit.outcome.tamed(data) is not data
        if fit.cannot_split or is_wild or (guide := fit.guide()) is None:
            return None
        guide.strengthen()
        return cls(fit, guide, lessons_of(guide, fit.outcome, n_blends, OWN_TARGETS))

    @cached_property
    def tree(self) -> TreeData:
        """It has the lessons' statistics, by which it is pruned, and its final predictions."""
        tree = self._grown()
        real = count_rows(tree.router, self.fit.data)
        return replace(tree, value=leaning_values(tree, real, self.lessons.guide_rows))

    @property
    def is_steady(self) -> bool:
        """Whether the guide finds more than chance, and cannot learn rows by their levels."""
        is_narrow = unordered_levels(self.fit.data.schema).max() <= MOST_LEVELS
        return is_narrow and self.fit.has_pattern(self.guide.held_out, self.guide.task.data)

    def best_size(self, tree: TreeData, most_leaves: float) -> int:
        """A place in the pruning sequence, which the guide judges more steadily than folds do."""
        sequence = pruning_sequence(tree, "error")
        whole = count_rows(tree.router, self.fit.data).risks("error")[0] or 1.0
        left = np.maximum(1 - (sequence.risks[-1] - sequence.risks) / whole, 0)
        charge = (1 + DOUBLING_MUST_SAVE * (1 - left.min())) ** np.log2(sequence.n_leaves)
        left += sequence.n_leaves**LEAVES_POWER / self.fit.data.n_rows
        return int(np.argmin(np.where(sequence.n_leaves <= most_leaves, left * charge, np.inf)))

    def finished(self, pruned: TreeData, others: Sequence[TreeData]) -> TreeData:
        """The best tree to be had at the size of a subtree of `tree`, with real rows' counts."""
        tree = replace(pruned, value=pruned.observed)
        if is_refined := may_refine(tree, self.lessons.data):
            tree = self._refined(tree, others)
        finished = self.fit.finished(tree, self.lessons)
        finished = replace(finished, pruning_table=pruned.pruning_table)
        return finished.with_settings(prune=None, folds=None, refined=is_refined)

    def _refined(self, tree: TreeData, others: Sequence[TreeData]) -> TreeData:
        if (size := tree.n_leaves) <= LOOKAHEAD_LEAVES:
            others = [self._grown(search="lookahead", max_leaf_nodes=size), *others]
        best = Refiner(self.lessons.data, self.fit.data, REFINING_MARGIN).best_from(tree, others)
        sequence = pruning_sequence(best, "error")
        alpha = sequence.alphas[self.best_size(best, size)]
        return collapse(best, sequence.collapse_values <= alpha)

    @cached_property
    def _decided(self) -> Dataset:
        return self.lessons.decided(self.fit.settings)

    def _grown(self, **changes: object) -> TreeData:
        return self.fit.grown(self._decided, self.lessons, guided=True, **changes)
