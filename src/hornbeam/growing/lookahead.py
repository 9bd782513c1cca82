"""Lookahead: judge a split by the whole subtree that it leads to, not by its own gain.

Starting from the greedy tree, and one depth at a time, each node tries a few other splits,
finishes each greedily within the depth and the leaves it has, and keeps the subtree of least
training loss. A subtree gives way only to a better one, so the result is never worse than greedy.
The ideas are those of DPDT (KDD 2025) and LicketySPLIT (ICML 2025).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hornbeam import progress
from hornbeam.arrays import Array, Flags, Floats, Ints
from hornbeam.codes import NO_LOSS_SAVED
from hornbeam.growing.engine.assembly import outcome_at
from hornbeam.growing.engine.local import Engine
from hornbeam.growing.engine.problem import changed
from hornbeam.growing.engine.splits import Outline, Splits
from hornbeam.kernels.records import SPLIT, new_nodes
from hornbeam.kernels.subtrees import best_within
from hornbeam.kernels.sums import sum_up
from hornbeam.native.types import Record
from hornbeam.settings import Settings

PROBE_DEPTH = 3  # the splits of a greedy tree this deep are candidates
TOP_COLUMNS = 5  # and so is the best split of each of this many columns
SMALL_TREE = 16  # leaves; such a tree is quick to finish, so it gets twice as many candidates
WEAKEST_SHARE = 0.25  # under a leaf limit, finishing skips splits this much weaker than greedy's
TIE = 1e-12  # of the root's loss


@dataclass(frozen=True)
class _Candidates:
    """Candidate splits, each of its own copy of its node's rows."""

    rows: Ints
    splits: Splits
    node: Ints  # each one's place among the nodes being improved; the greedy split comes first


class _Losses(NamedTuple):
    """Of each node as a leaf."""

    rows: Floats
    weight: Floats  # that steers growth
    impurity: Floats  # times that weight
    loss: Floats  # whichever pruning would go by


class Lookahead:
    def __init__(self, engine: Engine, settings: Settings, rules: Record) -> None:
        self.engine, self.settings, self.rules = engine, settings, rules
        self.has_budget = settings.max_leaf_nodes is not None

    def improve(self, greedy: Outline, rows: Ints) -> Outline:
        """A tree at least as good, with `rows` reordered to match."""
        finishing, gains = self.rules, greedy.splits.records["gain"]
        if self.has_budget and len(gains):
            weakest = WEAKEST_SHARE * gains[np.isfinite(gains)].min(initial=np.inf)
            finishing = changed(self.rules, min_gain=max(self.rules["min_gain"], weakest))
        outline, depth, levels = greedy, 0, int(greedy.depth[-1])
        self.root, self.is_wide = self._losses(greedy, rows), len(greedy.leaves) <= SMALL_TREE
        with progress.task("Looking ahead", levels) as advance:
            while depth < outline.depth[-1]:
                outline = self._improve_depth(outline, rows, depth, finishing)
                advance(depth < levels)
                depth += 1
        return outline

    def _losses(self, outline: Outline, rows: Ints) -> _Losses:
        nodes = outcome_at(outline, self.engine.data, self.settings, rows)
        risks = map(nodes.risks, ("impurity", self.settings.prune_by))
        return _Losses(nodes.rows, nodes.growth_weight, *risks)

    def _scores(self, losses: _Losses) -> Floats:
        """Training loss, with ties going to purer leaves and then to fewer."""
        purity = losses.impurity / (self.root.impurity[0] or 1)
        return losses.loss / (self.root.loss[0] or 1) + 1e-8 * purity + 10 * TIE

    def _subtree_sums(self, outline: Outline, losses: _Losses, is_split: Flags) -> Floats:
        """For each node, the score, the loss and the number of the leaves under it."""
        is_leaf = ~is_split & ((outline.parent < 0) | is_split[outline.parent])
        sums = np.stack([self._scores(losses), losses.loss, np.ones(len(outline))], axis=1)
        sums *= is_leaf[:, None]
        sum_up(outline.parent, sums)
        return sums

    def _improve_depth(
        self, outline: Outline, rows: Ints, depth: int, finishing: Record
    ) -> Outline:
        records = outline.splits.records
        at_depth = np.flatnonzero((records["depth"] == depth) & ~records["forced"])
        if not len(at_depth):
            return outline
        present = self._subtree_sums(outline, self._losses(outline, rows), outline.is_split)
        present = present[outline.split_nodes[at_depth]]
        nodes = new_nodes(records["start"][at_depth], records["end"][at_depth], depth)
        candidates = self._candidates(rows, nodes, outline.splits[at_depth])
        finished, sums = self._finish(
            candidates, finishing, present[candidates.node, 2].astype(np.int64)
        )

        kept, added = np.ones(len(records), dtype=bool), []
        for at, node in enumerate(nodes):
            own = np.flatnonzero(candidates.node == at)
            best = own[(sums[own, 0] <= sums[own, 0].min() + TIE).argmax()]
            if not sums[best, 0] < present[at, 0] - TIE:
                continue
            root = candidates.splits.records[best]
            subtree = finished[finished.within(root["start"], root["end"], depth)]
            subtree = subtree.moved(node["start"] - root["start"])
            if best != own[0] and len(subtree):
                saved = min(present[at, 1], sums[own[0], 1]) - sums[best, 1]
                subtree.records["lookahead_gain"][0] = max(saved, NO_LOSS_SAVED)
            rows[node["start"] : node["end"]] = candidates.rows[root["start"] : root["end"]]
            kept &= ~outline.splits.within(node["start"], node["end"], depth)
            added.append(subtree)
        return Outline(Splits.joined([outline.splits[kept], *added]), 0, len(rows))

    def _candidates(self, rows: Ints, nodes: Array, greedy: Splits) -> _Candidates:
        depth = int(nodes["depth"][0])
        probing = changed(self.rules, max_depth=depth + PROBE_DEPTH + self.is_wide)
        probes = self.engine.grow(probing, rows.copy(), nodes.copy())
        probes = probes[np.lexsort((probes.records["start"], probes.records["depth"]))]
        bests = self.engine.best_by_column(self.rules, rows.copy(), nodes.copy())
        gains = np.round(bests.records["gain"] / (np.abs(bests.records["gain"]).max() or 1), 9)
        bests = bests[np.lexsort((bests.records["column"], -gains))]

        parts, splits, owners, start = [], [], [], 0
        for at, node in enumerate(nodes):
            members = rows[node["start"] : node["end"]]
            sources = (
                greedy[at : at + 1],
                probes[probes.within(node["start"], node["end"], depth + 1)],
                bests[bests.records["start"] == node["start"]][: TOP_COLUMNS << self.is_wide],
            )
            for split, left in self._distinct_partings(sources, members):
                place = start, start + np.count_nonzero(left), start + len(members), depth
                split.records[["start", "middle", "end", "depth"]][0] = place
                parts += [members.compress(left), members.compress(~left)]  # quicker than [left]
                splits.append(split)
                owners.append(at)
                start += len(members)
        return _Candidates(np.concatenate(parts), Splits.joined(splits), np.array(owners))

    def _distinct_partings(
        self, sources: tuple[Splits, ...], members: Ints
    ) -> Iterator[tuple[Splits, Flags]]:
        """Each split as it falls on these rows, which may be more than it was found on."""
        seen = set()
        for source in sources:
            for split in source.records:
                cells = self.engine.data.values[:, split["column"]][members]
                left = source.goes_left(split, cells)
                if (key := np.packbits(left == left[0]).tobytes()) not in seen:
                    seen.add(key)
                    yield _describe(split, cells, left), left

    def _finish(
        self, candidates: _Candidates, rules: Record, budgets: Ints
    ) -> tuple[Splits, Floats]:
        """Grow greedily under each candidate. Returns all splits, and each subtree's sums."""
        tops, depth = candidates.splits.records, int(candidates.splits.records["depth"][0])
        if self.has_budget:
            rules = changed(rules, max_depth=min(rules["max_depth"], depth + budgets.max() - 1))
        edges = np.append(np.stack([tops["start"], tops["middle"]], axis=1), tops["end"][-1])
        children = new_nodes(edges[:-1], edges[1:], depth + 1)
        if self.has_budget:
            children = children[np.repeat(budgets > 2, 2)]
        with progress.reported_to(None):
            below = self.engine.grow(rules, candidates.rows, children)
        forest = Outline(
            Splits.joined([candidates.splits, below]), tops["start"], tops["end"], depth
        )
        losses, is_split = self._losses(forest, candidates.rows), forest.is_split
        if self.has_budget:
            root = np.searchsorted(tops["start"], forest.ranges[:, 0], "right") - 1
            room = budgets[root] - (forest.depth - depth)
            is_split = best_within(forest.parent, self._scores(losses), room)
        sums = self._subtree_sums(forest, losses, is_split)[: len(tops)]
        sums[~self._obey_limits(forest, losses, len(tops)), 0] = np.inf
        return forest.splits[is_split[forest.split_nodes]], sums

    def _obey_limits(self, forest: Outline, losses: _Losses, n_roots: int) -> Flags:
        """A split that was found on other rows may be too lopsided or too weak on these."""
        sides, units = slice(n_roots, 3 * n_roots), self.engine.units
        sizes = losses.rows[sides].reshape(-1, 2).min(axis=1)
        lighter = losses.weight[sides].reshape(-1, 2).min(axis=1) / units.weight
        gain = losses.impurity[:n_roots] - losses.impurity[sides].reshape(-1, 2).sum(axis=1)
        gain /= units.of_risk(self.settings, len(self.engine.data.targets))
        return (  # type: ignore[no-any-return]
            (sizes >= self.rules["min_leaf"])
            & (lighter >= self.rules["min_weight"] * (1 - TIE))
            & (gain >= self.rules["min_gain"])
        )


def _describe(like: Record, cells: Floats, left: Flags) -> Splits:
    """The split that parts `cells` so, with their own neighbours or levels."""
    split, levels, gaps = np.zeros(1, SPLIT), np.empty(0, np.int64), np.isnan(cells)
    split["column"], split["saw_gaps"] = like["column"], gaps.any()
    if like["n_levels"]:
        levels = np.unique(2 * cells[~gaps].astype(np.int64) + ~left[~gaps])
        split["n_levels"] = len(levels)
    else:
        split["low"] = np.fmax.reduce(cells.compress(left))
        split["high"] = np.fmin.reduce(cells.compress(~left))
    split["gaps_left"] = like["gaps_left"]
    return Splits(split, levels)
