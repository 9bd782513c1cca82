"""Which nodes are drawn, and what the picture says at each."""

import heapq
import re
from dataclasses import dataclass, field

from hornbeam.arrays import Flags, Floats
from hornbeam.rendering.figures.folding import reading_order
from hornbeam.report.phrases import in_words
from hornbeam.report.view import NodeCard, View
from hornbeam.tree.conditions import Visit, visits_below
from hornbeam.tree.data import TreeData

TOP_DOWN_LEAVES = 8  # more would not fit side by side
LINE_LENGTH = 96  # characters across the top-down layout
MOST_NODES = 127
MOST_UNFOLDED = 33
MOST_BRANCHES = 40  # of one node
MOST_DEPTH = 24  # what a phone can indent
WIDEST_EDGE = 13  # pixels


@dataclass
class DrawnNode:
    """One drawn node. Its `kind` is "leaf", "split", or "stub" if its children are not drawn."""

    visit: Visit
    kind: str
    card: NodeCard
    condition: str
    answer: str
    question: str
    leaves: int
    flow: float
    edge_start: float  # where the parent's middle lies, as a percentage of this subtree's width
    folded: bool
    top_down: bool
    # For each subtree that ends with this box, how many of its root's branches are not drawn.
    closes: list[int] = field(default_factory=list)

    @property
    def node(self) -> int:
        return self.visit.node


def top_down_leaves(view: View) -> int:
    """How many leaves fit side by side with no word of a class or a category broken."""
    columns = view.tree.schema.columns
    levels = (str(level) for at in view.tree.used_columns for level in columns[at].levels)
    words = re.split(r"[\s-]", " ".join([*view.style.classes, *levels]))
    return max(3, min(TOP_DOWN_LEAVES, LINE_LENGTH // (max(map(len, words)) + 3)))


def draw(view: View, worth: Floats, top_down: Flags) -> list[DrawnNode]:
    """The drawn nodes in reading order. Splits of most `worth` are the first to get room.

    `top_down` flags the nodes that remain once the tree is small enough for that layout.
    """
    tree = view.tree
    opened = _open_splits(tree, worth, MOST_NODES)
    unfolded = _open_splits(tree, worth, MOST_UNFOLDED)
    leaves = tree.leaves_below
    boxes, visits = [], {0: Visit(0, 0, None, {})}
    for node in reading_order(opened):
        visit, edge_start = visits.pop(node), 50.0
        if node in opened:
            visits |= {each.node: each for each in visits_below(tree, visit)}
        branch, parent = visit.branch, tree.parent[node]
        if node:
            before = leaves[tree.first_child[parent] : node].sum()
            edge_start = round(100 * (leaves[parent] / 2 - before) / leaves[node], 1)
        asks = tree.n_children[node] > 0
        box = DrawnNode(
            visit,
            kind="split" if node in opened else "stub" if asks else "leaf",
            card=view.card(node),
            condition=in_words(tree, branch) if branch else "All rows",
            answer=view.style.answer(branch) if branch else "",
            question=tree.asked(node).name if asks else "",
            leaves=int(leaves[node]),
            flow=round(1.5 + WIDEST_EDGE * tree.rows[node] / tree.rows[0], 1),
            edge_start=edge_start,
            folded=node in opened and node not in unfolded,
            top_down=bool(top_down[node]),
        )
        if node not in opened:
            while node and opened[parent := int(tree.parent[node])][-1] == node:
                box.closes.append(int(tree.n_children[parent]) - len(opened[parent]))
                node = parent
        boxes.append(box)
    return boxes


def _open_splits(tree: TreeData, worth: Floats, room: int) -> dict[int, list[int]]:
    """The splits that fit in `room` nodes, each with its drawn children. The root always fits."""
    opened: dict[int, list[int]] = {}
    waiting = [(0.0, 0.0, 0)]
    room -= 1
    while waiting:
        node = heapq.heappop(waiting)[-1]
        children = sorted(heapq.nlargest(MOST_BRANCHES, tree.children(node), tree.rows.__getitem__))
        if not children or (node and len(children) > room) or tree.node_depth[node] == MOST_DEPTH:
            continue
        opened[node] = children
        room -= len(children)
        for child in children:
            heapq.heappush(waiting, (-worth[child], -tree.rows[child], child))
    return opened
