"""C4.5's blending as SQL arithmetic.

A branch passes on all of a row whose value it admits, none of a row with another value, and its
share of a row with a gap. So a node's probability is the sum, over its branches, of that factor
times the child's probability. Each node is written once, however many gaps a row has.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from hornbeam.arrays import Floats
from hornbeam.exports.branches import Branch, open_branches
from hornbeam.exports.dialects import Dialect
from hornbeam.exports.sql_conditions import SqlColumn
from hornbeam.outcomes.base import TIE
from hornbeam.tree.conditions import Condition
from hornbeam.tree.data import TreeData

Lines: TypeAlias = list[str]
Path: TypeAlias = dict[int, tuple[Condition, float]]  # by column: what passes, and a gap's share

# Engines limit how deep an expression goes, and a + b + c is three deep.
MAX_BRACKETS = 6
MAX_TERMS = 32


def indented(lines: Lines) -> Lines:
    return [f"  {line}" for line in lines]


def _in_groups(terms: list[Lines], join: Callable[[list[Lines]], Lines]) -> Lines:
    while len(terms) > MAX_TERMS:
        groups = (terms[at : at + MAX_TERMS] for at in range(0, len(terms), MAX_TERMS))
        terms = [["(", *indented(join(group)), ")"] for group in groups]
    return join(terms)


def _chained(sign: str, terms: list[Lines]) -> Lines:
    def join(group: list[Lines]) -> Lines:
        later = ([f"{sign} {first}", *rest] for first, *rest in group[1:])
        return [*group[0], *(line for term in later for line in term)]

    return _in_groups(terms, join)


def total(terms: list[Lines]) -> Lines:
    return _chained("+", terms)


def greatest(dialect: Dialect, terms: list[Lines]) -> Lines:
    def join(group: list[Lines]) -> Lines:
        if len(group) == 1:
            return group[0]
        before, around, after = dialect.greatest
        start, end = around.split("{}")
        if start:
            group = [[start, *indented(term), end] for term in group]
        listed = [line for *rest, last in group[:-1] for line in (*rest, f"{last},")]
        return [before, *indented([*listed, *group[-1]]), after]

    return _in_groups(terms, join)


@dataclass
class Blend:
    """Expressions over all the leaves that a row reaches."""

    tree: TreeData
    dialect: Dialect
    columns: dict[int, SqlColumn]

    def __post_init__(self) -> None:
        self.branches = open_branches(self.tree)
        self.paths: dict[int, Path] = {0: {}}
        for node, branches in self.branches.items():
            for branch in branches:
                condition, share = branch.condition, branch.gap_share
                if (above := self.paths[node].get(condition.column)) is not None:
                    condition, share = above[0] & condition, above[1] * share
                self.paths[branch.node] = self.paths[node] | {condition.column: (condition, share)}

    def average(self, values: Floats) -> Lines:
        """The leaves' values, weighted by the row's share in each."""
        return self._combined(values.tolist(), sum, total)

    def heaviest_share(self) -> Lines:
        ones = [1.0] * self.tree.n_nodes
        return self._combined(ones, max, lambda terms: greatest(self.dialect, terms))

    def heaviest_leaf(self, heaviest_share: str, outcome: Callable[[int], str]) -> Lines:
        """The `outcome` of the first leaf that holds as much of the row as any."""
        lines = []
        for leaf in sorted(self.paths.keys() - self.branches.keys()):
            share = _chained("*", self._path_factors(leaf))
            enough = f">= {heaviest_share} - {self.dialect.number(TIE / 2)} THEN {outcome(leaf)}"
            lines += ["WHEN", *indented([*share, enough])]
        return ["CASE", *indented(lines), "END"]

    def _combined(
        self,
        values: list[float],
        of_numbers: Callable[[list[float]], float],
        of_terms: Callable[[list[Lines]], Lines],
    ) -> Lines:
        """Subtrees below MAX_BRACKETS become terms of their own, under their whole path."""
        tops = [0]

        def below(node: int, brackets: int) -> Lines:
            leaves = [branch for branch in self.branches[node] if branch.node not in self.branches]
            terms = [self._leaf_values(leaves, values, of_numbers)] if leaves else []
            for branch in self.branches[node]:
                if branch.node not in self.branches:
                    continue
                if brackets == MAX_BRACKETS:
                    tops.append(branch.node)
                    continue
                factor = self._factor(branch.condition, branch.gap_share, branch.sibling_levels)
                inner = indented(below(branch.node, brackets + 1))
                terms.append([f"{factor} * (  -- node {branch.node}", *inner, ")"])
            return of_terms(terms or [["0"]])

        parts = [below(0, 0)]
        while len(parts) < len(tops):
            top = tops[len(parts)]
            subtree = [f"(  -- node {top}", *indented(below(top, 0)), ")"]
            parts.append(_chained("*", [*self._path_factors(top), subtree]))
        return of_terms(parts)

    def _leaf_values(
        self, leaves: list[Branch], values: list[float], of_numbers: Callable[[list[float]], float]
    ) -> Lines:
        """What the leaves directly under one node contribute."""
        at, number = leaves[0].condition.column, self.dialect.number
        lines = [
            f"WHEN {self.columns[at].admits(leaf.condition)} "
            f"THEN {number(values[leaf.node])}  -- leaf {leaf.node}"
            for leaf in leaves
            if leaf.condition.admits_values
        ]
        taken = frozenset[int]().union(*(leaf.condition.levels or () for leaf in leaves))
        if not lines or len(leaves) < self.tree.n_children[self.tree.parent[leaves[0].node]]:
            lines.append(f"WHEN {self._known(at, leaves[0].sibling_levels - taken)} THEN 0")
        blended = of_numbers([leaf.gap_share * values[leaf.node] for leaf in leaves])
        return ["CASE", *indented([*lines, f"ELSE {number(blended)}"]), "END"]

    def _path_factors(self, node: int) -> list[Lines]:
        return [
            [self._factor(condition, share, frozenset(range(len(self.columns[at].column.levels))))]
            for at, (condition, share) in self.paths[node].items()
        ]

    def _factor(self, condition: Condition, gap_share: float, levels: frozenset[int]) -> str:
        admitted = self.columns[condition.column].admits(condition)
        refused = self._known(condition.column, levels.difference(condition.levels or ()))
        share = self.dialect.number(gap_share)
        return f"CASE WHEN {admitted} THEN 1 WHEN {refused} THEN 0 ELSE {share} END"

    def _known(self, at: int, levels: frozenset[int]) -> str:
        column = self.columns[at]
        return column.among(levels) if column.column.is_category else column.admits(Condition(at))
