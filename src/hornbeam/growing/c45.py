"""C4.5: ID3 made fit for real tables, with the rules of Weka's J48.

Gain favours columns with many values, so C4.5 divides it by the information in the split itself.
A row with a gap enters every branch in part. Splits that correct no training error are undone.
"""

from statistics import NormalDist

import numpy as np

from hornbeam.arrays import Array, Flags, Floats, Ints, ratio
from hornbeam.growing.multiway.grower import Grower, whole_rows
from hornbeam.growing.multiway.scoring import Contest
from hornbeam.kernels.branching import Entries, NodeCounts, new_workspace
from hornbeam.kernels.information import ALMOST, TIE
from hornbeam.kernels.pessimistic import PRUNE, STEP, WALK, Pruner, prune_some
from hornbeam.threads import stop_if_abandoned
from hornbeam.tree.builder import Builder, collapse
from hornbeam.tree.data import TreeData

MANY_LEVELS = 0.3  # for each training row
NEAR_AVERAGE = 1e-3  # bits
NO_BETTER = 1e-3  # errors


class C45Grower(Grower):
    shares_gaps = True

    def grow(self) -> TreeData:
        """The tree, pruned if the settings say so."""
        tree = self.grow_in_full()
        errors = tree.outcome.risks("error")
        subtree_errors = tree.sum_below(np.where(tree.n_children == 0, errors, 0))
        tree = collapse(tree, subtree_errors >= errors - NO_BETTER)
        return self.prune(tree) if self.settings.prune else tree

    def can_split(self, rows: Floats, weight: Floats) -> Flags:
        return weight >= ALMOST * 2 * self.settings.min_cases

    def compare_columns(self, scores: Array) -> Contest:
        """The best gain ratio wins, among the columns of at least average gain."""
        # A cut pays for the bits that it takes to say which of the admissible cuts it is.
        is_cut = scores["n_cuts"] > 0
        cut_penalty = ratio(np.log2(np.maximum(scores["n_cuts"], 1)), scores["weight"])
        gain, split_information = scores["gain"] - cut_penalty, scores["split_information"]
        usable = scores["possible"] & ((gain > TIE) | ~is_cut)
        # Columns with nearly a level for each row would inflate the average gain.
        has_few = self.table.n_levels < MANY_LEVELS * self.data.n_rows * ALMOST
        averaged = usable & (has_few | ~has_few.any())
        # Without this minimum, a test that barely splits would win by its tiny split information.
        average = ratio((gain * averaged).sum(axis=-1), averaged.sum(axis=-1))
        eligible = usable & (gain > TIE) & (gain >= average[..., None] - NEAR_AVERAGE)
        eligible &= averaged.any(axis=-1, keepdims=True)
        best = ratio(gain * eligible, split_information).max(axis=-1, keepdims=True)
        tied = eligible & (gain >= best * split_information - TIE)
        return Contest(scores, usable, eligible, tied, cut_penalty, averaged, average)

    def thresholds(self, columns: Ints, low: Floats, high: Floats) -> Floats:
        """For each cut, the greatest value in the whole table that is not above its midpoint."""
        threshold = np.empty(len(columns))
        for at in np.unique(columns):
            own, seen = columns == at, np.sort(self.data.values[:, at])
            below, above = low[own], high[own]
            middle = below / 2 + above / 2
            # 1.2 is halfway from 1.1 to 1.3, whichever way the three were rounded. Whole numbers
            # were not rounded at all.
            rounding = np.spacing(np.maximum(np.abs(below), np.abs(above)).astype(seen.dtype))
            middle += np.where((below % 1 == 0) & (above % 1 == 0), 0, rounding)
            middle = np.clip(middle, below, np.nextafter(above, -np.inf))
            threshold[own] = seen[np.searchsorted(seen, middle, side="right") - 1]
        return threshold

    def prune(self, grown: TreeData) -> TreeData:
        """Replace a subtree by a leaf, or by its largest branch, unless that would err more.

        A leaf's errors are estimated by their upper confidence limit, so no rows are held out. The
        walk from the leaves up is in `kernels/pessimistic.py`; here is only its work space.
        """
        tree, n_rows, confidence = Builder.of(grown), len(self.data), self.settings.confidence
        entries, counts = whole_rows(self.data, 2 * n_rows), np.zeros((2, *grown.class_rows.shape))
        tallies = NodeCounts(tree.nodes, *counts)
        workspace = new_workspace(self.table, len(grown.classes))
        tree.nodes["end"][0] = n_rows
        pruner = Pruner(
            walk=np.array([(1, 0.0, confidence, -NormalDist().inv_cdf(confidence))], WALK),
            steps=np.zeros(tree.n_nodes + 1, STEP),  # no node waits twice
            weight=np.zeros(tree.n_nodes),
            as_leaf=np.zeros(tree.n_nodes),
            as_subtree=np.zeros(tree.n_nodes),
            if_raised=NodeCounts(tree.nodes, *np.empty_like(counts)),
        )
        pruner.steps[0] = PRUNE, 0, n_rows
        while pruner.walk["n_steps"][0]:
            stop_if_abandoned()
            if needed := prune_some(self.table, entries, tallies, workspace, pruner):
                room = needed + needed // 2
                entries = Entries(np.resize(entries.rows, room), np.resize(entries.shares, room))
        return self.finish(tree, counts)
