"""A tree's branches, arranged for the exports that are programs.

A program need not nest the last branch of a question: "if a: ... else: (if b: ...)" is the flat
list "if a: ...; if b: ...". So the branch that would nest deepest goes last. A block then nests
deeper only where two subtrees are equally bushy, that is, at most log2(leaves) times however deep
the tree is, and code may recurse on blocks.
"""

from dataclasses import dataclass

from hornbeam.codes import BLEND
from hornbeam.errors import quoted
from hornbeam.presentation.registry import wording_of
from hornbeam.tree.conditions import Condition, walk
from hornbeam.tree.data import TreeData
from hornbeam.version import __version__
from hornbeam.wording import counted, printable


@dataclass(frozen=True)
class Branch:
    """The way into `node`, for rows that have reached its parent."""

    node: int
    condition: Condition
    gap_share: float  # how much of a row with a gap comes this way
    gaps_arrive: bool  # whether a row with a gap in this column can reach the parent at all
    sibling_levels: frozenset[int]  # the levels that can reach the parent, `condition`'s included

    @property
    def other_levels(self) -> frozenset[int]:
        """The levels that take another branch."""
        return self.sibling_levels - (self.condition.levels or frozenset())


@dataclass(frozen=True)
class Cases:
    """Tests to try in order, each with the block it leads to, and the leaf if none passes."""

    cases: list[tuple[Branch, "Cases"]]
    otherwise: int


def open_branches(tree: TreeData) -> dict[int, list[Branch]]:
    """The branches of each question, without those that no row can take."""
    conditions, gaps_arrive = {}, {}
    for visit in walk(tree):
        if visit.branch is not None:
            conditions[visit.node] = visit.branch
        if tree.n_children[visit.node]:
            above = visit.merged.get(int(tree.column[visit.node]))
            gaps_arrive[visit.node] = above is None or above.gaps
    found: dict[int, list[Branch]] = {}
    reachable = {0}
    for node in sorted(gaps_arrive):
        if node not in reachable:
            continue
        children = tree.children(node)
        levels = frozenset[int]().union(*(conditions[child].levels or () for child in children))
        found[node] = [
            Branch(child, conditions[child], gap_share(tree, child), gaps_arrive[node], levels)
            for child in children
            if conditions[child].admits_values or conditions[child].gaps
        ]
        reachable.update(branch.node for branch in found[node])
    return found


def gap_share(tree: TreeData, child: int) -> float:
    """The part of a row that goes from a node's parent to the node when the answer is missing."""
    parent = tree.parent[child]
    route = tree.missing_branch[parent]
    return float(tree.share[child] if route == BLEND else tree.first_child[parent] + route == child)


def as_cases(tree: TreeData) -> Cases:
    """A tree that does not blend, as nested lists of tests."""
    blocks: dict[int, Cases] = {}
    nesting: dict[int, int] = {}
    for node, branches in reversed(open_branches(tree).items()):
        # Of equals, the branch for gaps goes last: the other tests then need not mention them.
        last = max(reversed(branches), key=lambda b: (nesting.get(b.node, 0), b.condition.gaps))
        tested = [branch for branch in branches if branch is not last]
        rest = blocks.pop(last.node, Cases([], last.node))
        rest.cases[:0] = [(b, blocks.pop(b.node, Cases([], b.node))) for b in tested]
        blocks[node] = rest
        nesting[node] = max(nesting.get(b.node, 0) + (b is not last) for b in branches)
    return blocks.get(0, Cases([], 0))


def expectations(tree: TreeData) -> list[str]:
    """A sentence for each column whose numbers have a unit."""
    columns = (tree.schema.columns[at] for at in tree.used_columns)
    return [f"{quoted(c.name)} is {c.convention.in_words}." for c in columns if c.convention.unit]


def headline(tree: TreeData) -> str:
    """What an exported file holds, for its opening comment."""
    leaves = counted(tree.n_leaves, "leaf", "leaves")
    target = printable(wording_of(tree).exported)
    return f"Predicts {target} with a decision tree of {leaves}, from Hornbeam {__version__}."
