"""Which nodes a picture has room for."""

import heapq
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

from hornbeam.tree.conditions import Condition, visit_path
from hornbeam.tree.data import TreeData


@dataclass(frozen=True)
class TreeTop:
    """The top of a tree. Its ends are leaves, and splits whose subtrees are folded away."""

    nodes: list[int]  # in reading order: a parent, then each of its subtrees
    children: dict[int, range]  # of the splits that are open
    branch: dict[int, Condition]  # what leads to each node but the root

    @property
    def ends(self) -> list[int]:
        return [node for node in self.nodes if node not in self.children]


def fold(
    tree: TreeData, max_depth: int | None, max_ends: int, first: Container[int] = ()
) -> TreeTop:
    """Open the `first` splits and then those with the most rows, while the ends are few enough."""
    children: dict[int, range] = {}
    waiting, ends = [(False, 0.0, 0)], 1
    while waiting:
        *_, node = heapq.heappop(waiting)
        below = tree.children(node)
        if below and tree.node_depth[node] != max_depth and ends + len(below) - 1 <= max_ends:
            children[node] = below
            ends += len(below) - 1
            for child in below:
                heapq.heappush(waiting, (child not in first, -tree.rows[child], child))

    nodes = list(reading_order(children))
    branch = {
        visit.node: visit.branch
        for end in nodes
        if end not in children
        for visit in visit_path(tree, end)
        if visit.branch is not None
    }
    return TreeTop(nodes, children, branch)


def reading_order(opened: Mapping[int, Sequence[int]]) -> Iterator[int]:
    """The root, and then the subtree of each of its `opened` children in turn."""
    waiting = [0]
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(opened.get(node, ()))
