"""The engine on one machine: which nodes are grown how, and on which thread."""

import threading
from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from hornbeam.arrays import Array, Floats, Ints, runs_of
from hornbeam.growing.engine.binned import (
    bin_table,
    histogram_shape,
    make_layout,
    make_plan,
    sample_rows,
)
from hornbeam.growing.engine.problem import (
    NO_LIMIT,
    Units,
    centre_for,
    changed,
    make_problem,
    make_rules,
    suits_histograms,
)
from hornbeam.growing.engine.shard import Key, Parting, Shard
from hornbeam.growing.engine.shared_nodes import OpenNode, SharedGrower
from hornbeam.growing.engine.splits import Splits
from hornbeam.growing.engine.subtrees import HistogramGrower, ListGrower
from hornbeam.kernels.histograms import Bins, Layout
from hornbeam.kernels.records import root_node
from hornbeam.native.types import Record
from hornbeam.progress import Advance
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.threads import Task, even_slices, map_threads, run_tasks, thread_count

# These choose among ways to the same tree. Tests lower them to take every way on tiny tables.
BINNED_ROWS = 3_000  # a table with more rows is binned
SMALL_ROWS = 256  # a node with no more is grown from sorted lists, whatever the histogram's size
THREADED_CELLS = 100_000  # less work than this stays on the calling thread
COUNTED_CELLS = 1_000_000  # a node with more has its histogram counted on all threads
SHARED_CELLS = 16_000_000  # a node with more is also searched and parted on all threads
MOST_OF_A_SHARE = 1.5  # a node with more than this many threads' fair shares of rows is shared
TASKS_PER_THREAD = 3
PACKED_CELLS = 1_300_000  # about what the processor's cache holds; a subtree so small is copied
PACKED_DEPTH = 8  # the fewest levels left to grow that repay the copy


def _silently(amount: float) -> None:
    """For callers that report no progress."""


class ThreadShards:
    """Shards that are slices of one node's rows, each on its own thread."""

    def __init__(self, shards: list[Shard]) -> None:
        self.shards = shards

    def ask(self, question: Callable[[Shard, Any], Any], about: Any) -> list[Any]:
        return map_threads(lambda shard: question(shard, about), self.shards, len(self.shards))

    def histograms(self, wanted: Sequence[tuple[Key, float]]) -> Floats:
        total, *others = self.ask(Shard.histograms, wanted)
        for other in others:
            total += other
        return total  # type: ignore[no-any-return]

    def part(self, partings: Sequence[Parting]) -> list[Floats]:
        self.shards = self.ask(Shard.parted, partings)
        return [shard.neighbours for shard in self.shards]


class Engine:
    """A table made ready once, from which any number of trees and subtrees can be grown.

    The settings given fix the costs and the kind of search; `rules` may vary the rest.
    """

    def __init__(self, data: Dataset, settings: Settings, n_jobs: int | None = None) -> None:
        self.data, self.n_jobs, self.is_inside_thread = data, n_jobs, False
        self.settings, self.units = settings, Units.of(data)
        self.problem = make_problem(data, settings, self.units)
        self.by_medians = settings.criterion == "absolute_error"
        self.binned: tuple[Layout, Bins] | None = None
        if len(data) > BINNED_ROWS and suits_histograms(settings, len(data.targets)):
            plan = make_plan(data.values[sample_rows(len(data))])
            bins, extent = bin_table(self.problem, plan, self.threads_for(len(data) // 4))
            self.profile = extent.as_profile(data.schema, len(data))
            self.binned = make_layout(plan, self.problem.n_levels, extent), bins
        if self.binned is None or data.frequency is not None:
            self.profile = data.profile()

    def threads_for(self, n_rows: int) -> int:
        """How many threads work on this many rows is worth; 0 for just the caller's own."""
        is_quick = n_rows * len(self.problem.n_levels) < THREADED_CELLS
        return 0 if is_quick or self.is_inside_thread else thread_count(self.n_jobs)

    def on_one_thread(self) -> "Engine":
        """The same engine, for callers that run several trees side by side."""
        twin = copy(self)
        twin.is_inside_thread = True
        return twin

    def with_frequency(self, frequency: Floats) -> "Engine":
        """The same engine, for other numbers of copies of its rows."""
        twin = copy(self)
        twin.data = self.data.with_frequency(frequency)
        twin.problem = make_problem(twin.data, self.settings, self.units)
        return twin

    def rules(self, settings: Settings, rows: Ints) -> Record:
        """The rules for a tree whose root has these rows."""
        weights = self.problem.weights
        needs_weight = settings.min_weight_fraction_leaf or settings.min_impurity_decrease
        total = float(weights[rows].sum()) if len(weights) and needs_weight else len(rows)
        rules = make_rules(settings, self.data.targets, self.units, total)
        # Weights alone stand for copies, unless those have to be counted. Histograms cannot do so.
        is_random = rules["random_cuts"] or settings.max_features is not None
        rules["counted"] = self.data.frequency is not None and (rules["min_split"] > 2 or is_random)
        binned = None if rules["counted"] else self.binned
        rules["small_rows"] = NO_LIMIT if binned is None else small_rows(binned[0], rules)
        return rules

    def grow(self, rules: Record, rows: Ints, nodes: Array, advance: Advance = _silently) -> Splits:
        """Grow each of `nodes` to the end, reordering `rows` to match the splits."""
        sizes = nodes["end"] - nodes["start"]
        threads, is_large = self.threads_for(int(sizes.sum())), sizes > rules["small_rows"]
        growth = _Growth(self, rules, rows, advance, threads, int(sizes.sum()))
        large, small = [], [nodes[~is_large]]
        for root in nodes[is_large]:
            splits, below = self._grow_shared(rules, rows, OpenNode(root), sizes.sum(), threads)
            growth.found.append(splits)
            for node in below:
                if node.record["is_leaf"] or not node.may_split(rules):
                    advance(node.n_rows)
                elif node.n_rows > rules["small_rows"]:
                    large.append(node)
                else:
                    small.append(np.array([node.record]))
        nodes = small[0] if len(small) == 1 else np.concatenate(small)
        run_tasks(growth.tasks_for(large, nodes), threads)
        return Splits.joined(growth.found)

    def best_by_column(self, rules: Record, rows: Ints, nodes: Array) -> Splits:
        """Each column's best split of each node."""
        reporting = changed(rules, best_by_column=True, max_features=NO_LIMIT, small_rows=NO_LIMIT)
        return self.grow(reporting, rows, nodes)

    def best_by_column_of(self, rules: Record, rows: Ints) -> Splits:
        """The same for one node, whose columns are shared among the threads."""
        problem, matrix = self.problem, self.problem.matrix

        def search(columns: slice) -> Splits:
            twin, first = self.on_one_thread(), columns.start * matrix.column_step
            twin.problem = problem._replace(
                matrix=matrix._replace(narrow=matrix.narrow[first:], wide=matrix.wide[first:]),
                n_levels=problem.n_levels[columns],
                directions=problem.directions[columns],
            )
            found = twin.best_by_column(rules, rows.astype(np.uint32), root_node(len(rows)))
            found.records["column"] += columns.start
            return found

        threads = min(self.threads_for(len(rows)), n_columns := len(problem.n_levels))
        return Splits.joined(map_threads(search, even_slices(n_columns, threads or 1), threads))

    def _grow_shared(
        self, rules: Record, rows: Ints, root: OpenNode, all_rows: int, threads: int
    ) -> tuple[Splits, list[OpenNode]]:
        """Work on all threads at once at each node so large that other threads would wait."""
        n_columns = len(self.problem.n_levels)
        limit = max(MOST_OF_A_SHARE * all_rows // max(threads, 1), int(rules["small_rows"]))
        if root.n_rows <= max(limit, COUNTED_CELLS // n_columns) or not root.may_split(rules):
            return Splits.joined([]), [root]
        assert self.binned is not None
        members = rows[root.record["start"] : root.record["end"]]
        root.record["centre"] = centre_for(rules, self.problem.y[members[0], 0])
        parts = [members[part] for part in even_slices(len(members), threads)]
        shards = ThreadShards(
            [Shard(self.problem, rules, *self.binned, p, {root.key: (0, len(p))}) for p in parts]
        )
        limit = int(max(limit, SHARED_CELLS // n_columns))
        grower = SharedGrower(shards, self.problem, rules, self.binned[0], limit, NO_LIMIT, threads)
        if not grower.is_shared(root):
            grower.count([root])
            return Splits.joined([]), [root]
        below: list[OpenNode] = []
        splits = grower.grow(root, below.append)
        for node in below:
            parts = [shard.members(node.key) for shard in shards.shards]
            np.concatenate(parts, out=rows[node.record["start"] : node.record["end"]])
        return splits, below


class _Growth:
    """One call's nodes, cut into tasks that are small enough to share out evenly."""

    def __init__(
        self, engine: Engine, rules: Record, rows: Ints, advance: Advance, threads: int, n_rows: int
    ) -> None:
        self.engine, self.rules, self.rows, self.advance = engine, rules, rows, advance
        self.found: list[Splits] = []
        self.own = threading.local()  # each thread's growers
        share = NO_LIMIT if threads < 2 else 1 + n_rows // (TASKS_PER_THREAD * threads)
        least = THREADED_CELLS // len(engine.problem.n_levels)
        # Sorted lists take several times as long for each row as histograms do.
        self.large_rows, self.small_rows = max(share, least), max(share, least // 4)
        self.packed_rows = PACKED_CELLS // len(engine.problem.n_levels)
        self.may_pack = len(engine.data) > 2 * self.packed_rows > 8 * int(rules["small_rows"])

    def tasks_for(self, large: list[OpenNode], small: Array) -> list[Task]:
        tasks = [Task(node.n_rows, partial(self._large, node)) for node in large]
        if len(small):
            sizes = small["end"] - small["start"]
            runs = runs_of(sizes, -(-int(sizes.sum()) // self.small_rows))
            tasks += [Task(int(sizes[run].sum()), partial(self._small, small[run])) for run in runs]
        return tasks

    def _large(self, node: OpenNode) -> list[Task]:
        """A node too large for one task is split just once, so that threads share the rest."""
        assert self.engine.binned is not None
        if not hasattr(self.own, "large"):
            table = self.engine.problem, self.rules, *self.engine.binned
            self.own.large = HistogramGrower(*table, self.rows, self.advance)
        packs = self.may_pack and self.rules["max_depth"] - node.record["depth"] >= PACKED_DEPTH
        if node.n_rows > self.large_rows or (packs and node.n_rows > self.packed_rows):
            grown = self.own.large.split_once(node)
        elif packs:
            grown = self.own.large.grow_packed(node)
        else:
            grown = self.own.large.grow(node)
        self.found.extend(grown.splits)
        return self.tasks_for(grown.large, grown.small)

    def _small(self, nodes: Array) -> list[Task]:
        if not hasattr(self.own, "small"):
            self.own.small = ListGrower(self.engine.problem, self.rules, self.rows, self.advance)
        self.found.extend(self.own.small.grow(nodes))
        return []


def small_rows(layout: Layout, rules: Record) -> int:
    """The size at which sorting a node's rows costs about as much as handling its histogram."""
    n_bins, width = histogram_shape(layout, rules)
    return max(SMALL_ROWS, SMALL_ROWS * n_bins * width // (len(layout.counted_at) * 256))
