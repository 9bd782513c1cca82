"""A tree's shape and the question at each node, without its statistics.

Nodes are numbered breadth-first from the root, 0, and siblings are adjacent. So a child always
comes after its parent, and a reverse sweep is a bottom-up pass: nothing needs to recurse.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hornbeam.arrays import Array, Flags, Floats, Index, Ints, offsets
from hornbeam.codes import BLEND, Test
from hornbeam.settings import Settings
from hornbeam.table.schema import Column, Schema


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Questions:
    """Each array has an entry for each node. A leaf has column -1, and zero in the others."""

    schema: Schema
    settings: Settings
    n_children: Ints
    test: Ints  # a `Test`
    column: Ints
    threshold: Floats
    missing_branch: Ints  # the branch for gaps and unlisted levels, or BLEND
    saw_missing: Flags  # whether training rows with a gap in the column came here
    n_levels: Ints  # how many entries of the next two arrays are this node's
    level_code: Ints  # ascending within a node
    level_branch: Ints
    mark: Ints  # a `Mark`
    lookahead_gain: Floats  # training loss saved by overruling the greedy split here

    @cached_property
    def leaves(self) -> Ints:
        return np.flatnonzero(self.n_children == 0)

    @property
    def n_leaves(self) -> int:
        """The number of leaves, and so of rules."""
        return len(self.leaves)

    @property
    def depth(self) -> int:
        """The number of questions on the longest path."""
        return len(self.generations) - 1

    @property
    def n_nodes(self) -> int:
        return len(self.n_children)

    @cached_property
    def first_child(self) -> Ints:
        return offsets(self.n_children)[:-1] + 1

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent; -1 for the root."""
        return np.concatenate([[-1], np.repeat(np.arange(self.n_nodes), self.n_children)])

    @cached_property
    def generations(self) -> list[slice]:
        """The nodes at each depth."""
        ends = self.first_child + self.n_children
        found = [slice(0, 1)]
        while (stop := found[-1].stop) < self.n_nodes:
            found.append(slice(stop, int(ends[stop - 1])))
        return found

    @cached_property
    def node_depth(self) -> Ints:
        sizes = [nodes.stop - nodes.start for nodes in self.generations]
        return np.repeat(np.arange(len(sizes)), sizes)

    @cached_property
    def leaves_below(self) -> Ints:
        """The number of leaves at or below each node."""
        return self.sum_below(self.n_children == 0).astype(np.int64)

    @cached_property
    def level_start(self) -> Ints:
        return offsets(self.n_levels)

    @cached_property
    def used_columns(self) -> list[int]:
        return [int(column) for column in np.unique(self.column[self.column >= 0])]

    @property
    def strict(self) -> bool:
        return self.settings.strict

    @cached_property
    def limit(self) -> Floats:
        """The greatest number that takes the first branch of each node."""
        limit = np.nextafter(self.threshold, -np.inf) if self.strict else self.threshold
        return np.where(self.test == Test.CUT, limit, np.inf)

    @cached_property
    def blends(self) -> bool:
        """Whether some node shares a row with a gap among its branches."""
        return bool((self.missing_branch == BLEND).any())

    def asked(self, node: Index) -> Column:
        """The column that a node asks about."""
        return self.schema.columns[int(self.column[node])]

    def listed_levels(self, node: Index) -> slice:
        """A node's part of `level_code` and `level_branch`."""
        return slice(self.level_start[node], self.level_start[node + 1])

    def level_table(self, node: Index) -> dict[int, int]:
        """The branch for each level that a node lists."""
        listed = self.listed_levels(node)
        codes, branches = self.level_code[listed].tolist(), self.level_branch[listed].tolist()
        return dict(zip(codes, branches, strict=True))

    def children(self, node: int) -> range:
        first = int(self.first_child[node])
        return range(first, first + int(self.n_children[node]))

    def path(self, node: int) -> list[int]:
        """The nodes from the root down to `node`."""
        nodes = [int(node)]
        while nodes[-1]:
            nodes.append(int(self.parent[nodes[-1]]))
        return nodes[::-1]

    def is_under(self, node: int) -> Flags:
        """Which nodes are this one, or below it."""
        flags: Flags = np.arange(self.n_nodes) == node
        for nodes in self.generations[self.node_depth[node] + 1 :]:
            flags[nodes] = flags[self.parent[nodes]]
        return flags

    def sum_below(self, amounts: Array) -> Floats:
        """For each node, its own amount plus those of all the nodes under it."""
        sums = np.array(amounts, dtype=np.float64)
        for nodes in self.generations[:0:-1]:
            np.add.at(sums, self.parent[nodes], sums[nodes].copy())
        return sums

    def shares_by(self, weight: Floats) -> Floats:
        """Each node's share of its siblings' weight and its own; an equal one if they have none."""
        siblings = np.bincount(above := self.parent[1:], weight[1:], self.n_nodes)[above]
        equal = 1 / self.n_children[above]
        return np.concatenate([[1.0], np.divide(weight[1:], siblings, equal, where=siblings > 0)])
