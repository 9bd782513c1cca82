"""Each step of editing, as a function from one tree to the next."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.codes import Mark
from hornbeam.editing.branches import best_first, grown_from, spare_leaves
from hornbeam.editing.counting import tests_of, unreached_leaves, with_changes, with_counts
from hornbeam.editing.questions import (
    Branches,
    asked_branches,
    refuse_against_constraint,
    refuse_empty_branch,
    with_gap_route,
)
from hornbeam.errors import HornbeamError, HornbeamTypeError, check_count, quoted
from hornbeam.explanation.ranking import Ranker
from hornbeam.growing.cart import best_split
from hornbeam.growing.nodes import Node
from hornbeam.learners.base import Options
from hornbeam.outcomes.annotations import Annotation
from hornbeam.presentation.registry import wording_of
from hornbeam.settings import Settings
from hornbeam.table.cells import plain
from hornbeam.tree.builder import Builder
from hornbeam.tree.conditions import branch_conditions, describe, walk
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted

LEVELS_SHOWN = 4

Change = tuple[TreeData, str]  # the next tree, and the step in words


@dataclass(frozen=True)
class Stage:
    """One tree, with the rows that its nodes count. Its steps leave it as it is."""

    ranker: Ranker

    @property
    def tree(self) -> TreeData:
        return self.ranker.tree

    def rows_at(self, node: int) -> Node:
        return self.ranker.replay.node(node)

    def question(self, node: int, at: int, threshold: Any, levels: Any, missing: Any) -> Branches:
        """The branches that `split` would make."""
        rows = self._filled(node)
        branches = asked_branches(rows, at, threshold, levels, missing) or self._best(node, at)
        return self._checked(node, rows, with_gap_route(rows, branches, missing))

    def moved_question(self, node: int, threshold: Any, levels: Any, missing: Any) -> Branches:
        """The branches that `move` would make. Gaps keep their route unless they are sent."""
        tree = self.tree
        if (n_children := tree.n_children[node]) != 2:
            why = f"has {n_children} branches" if n_children else "is a leaf"
            raise HornbeamError(f"Node {node} {why}, so it has no cut to move. Split it instead.")
        rows, now = self._filled(node), tuple(branch_conditions(tree, node))
        branches = asked_branches(rows, now[0].column, threshold, levels, missing)
        if branches is None and missing is None:
            raise HornbeamError("Say where to move the cut, with a threshold or levels.")
        if branches is not None and not any(each.gaps for each in branches):
            pairs = zip(branches, now, strict=True)
            branches = tuple(
                replace(new, gaps=old.gaps, blended=old.blended, saw_gaps=old.saw_gaps)
                for new, old in pairs
            )
        return self._checked(node, rows, with_gap_route(rows, branches or now, missing))

    def split(self, node: int, branches: Branches) -> Change:
        builder = self._builder()
        children = builder.split(node, branches)
        builder.nodes["mark"][[node, *children]] = Mark.BY_HAND
        return self._counted(builder, node), f"Split node {node} on {self._words(branches)}"

    def move(self, node: int, branches: Branches) -> Change:
        builder, first_child = self._builder(), self.tree.first_child[node]
        builder.split(node, branches)
        builder.nodes["first_child"][node], builder.nodes["mark"][node] = first_child, Mark.BY_HAND
        tree = self._counted(builder, node)
        _refuse_dead_branch(self.tree, tree)
        if remark := unreached_leaves(tree, tree.leaves[self.tree.weight[tree.leaves] > 0]):
            warnings.warn(remark, stacklevel=3)
        return tree, f"Moved the cut of node {node} to {self._words(branches)}"

    def collapse(self, node: int) -> Change:
        if not self.tree.n_children[node]:
            raise HornbeamError(f"Node {node} is a leaf already.")
        builder = self._builder()
        builder.collapse(node)
        builder.nodes["mark"][node] = Mark.BY_HAND
        return self._counted(builder, node), f"Made node {node} a leaf"

    def grow(
        self, node: int, max_leaf_nodes: int | None, without: Sequence[int], options: Options
    ) -> Change:
        check_count("max_leaf_nodes", max_leaf_nodes, least=2)
        tree, max_depth = self.tree, self.tree.settings.max_depth
        spare, leaves = spare_leaves(tree, node, max_leaf_nodes), tree.leaves
        leaves = leaves[tree.is_under(node)[leaves]]
        if max_depth is not None and tree.node_depth[leaves].min() >= max_depth:
            if max_leaf_nodes is None:
                raise HornbeamError(
                    f"The branch has reached max_depth={max_depth}. To go deeper, give "
                    "max_leaf_nodes."
                )
            max_depth = None
        open_leaves = [x for x in leaves.tolist() if x == node or x not in tree.overruled]
        limits = spare, max_depth, without, options
        tried = {x: grown_from(tree, x, self.rows_at(x), *limits) for x in open_leaves}
        found = best_first(tree, {leaf: each for leaf, each in tried.items() if each}, spare)
        if not (branches := {leaf: each for leaf, each in found.items() if each.n_leaves > 1}):
            raise HornbeamError(
                f"The learner finds nothing more to split under node {node}. It can still be "
                "split by hand."
            )
        builder, tests = self._builder(), tests_of(tree)
        for leaf, branch in branches.items():
            builder.graft(leaf, Builder.of(branch))
            tests[leaf] = (own := tests_of(branch))[0]
            tests = np.concatenate([tests, own[1:]])
        grown = with_counts(builder, self.ranker.replay.data, tree, tests)
        size = counted(grown.leaves_below[node], "leaf", "leaves")
        return grown, f"Grew node {node} to {size}"

    def name(self, node: int, text: str | None) -> Change:
        if not isinstance(text, str | None):
            raise HornbeamTypeError(f"A name is text, not {quoted(text)}.")
        if (name := (text or "").strip() or None) and ("\0" in name or not _is_unicode(name)):
            raise HornbeamError(f"{name!a} cannot be a name: it is not valid text.")
        said = f"Named node {node} {quoted(name)}" if name else f"Took the name off node {node}"
        return replace(self.tree, annotations=self._annotated(node, name=name)), said

    def decide(self, node: int, label: Any) -> Change:
        if self.tree.n_children[node]:
            raise HornbeamError(f"Node {node} is a split. Only a leaf has a decision to overrule.")
        decision = None if label is None else self.tree.outcome.encode_decision(label)
        builder = self._builder()
        builder.annotations = self._annotated(node, decision=decision)
        tree = self._counted(builder, node)
        if decision is None:
            return tree, f"Let leaf {node} decide for itself"
        words = wording_of(tree).conclusion(plain(tree.prediction[node]), node)
        return tree, f"Made leaf {node} predict {words}"

    def _filled(self, node: int) -> Node:
        if not self.tree.weight[node]:
            raise HornbeamError(f"No row reaches node {node}, so it cannot be split.")
        return self.rows_at(node)

    def _best(self, node: int, at: int) -> Branches:
        """The learner's best split of a column; or, if its limits allow none, the best there is."""
        offered = (split for split in self.ranker.by_column(node).splits if split.column == at)
        rows, settings = self.rows_at(node), self.tree.settings
        free = Settings(
            criterion=settings.criterion, thresholds=settings.thresholds, costs=settings.costs
        )
        if split := next(offered, None) or best_split(replace(rows, settings=free), [at]):
            return split.conditions
        name = quoted(rows.column(at).name)
        raise HornbeamError(
            f"No split of {name} is possible at node {node}: its rows are too alike."
        )

    def _checked(self, node: int, rows: Node, branches: Branches) -> Branches:
        refuse_empty_branch(self.tree, node, rows, branches)
        refuse_against_constraint(rows, branches)
        return branches

    def _words(self, branches: Branches) -> str:
        if len(branches) > 2:
            return self.tree.schema.names[branches[0].column]
        return describe(self.tree, branches[0], max_levels=LEVELS_SHOWN, briefly=True)

    def _builder(self) -> Builder:
        return with_changes(self.tree, edited=True)

    def _counted(self, builder: Builder, node: int) -> TreeData:
        """`node` is the one that was changed, and so has no test."""
        tests = np.zeros((builder.n_nodes, 2))
        tests[: self.tree.n_nodes], tests[node] = tests_of(self.tree), 0
        return with_counts(builder, self.ranker.replay.data, self.tree, tests)

    def _annotated(self, node: int, **changes: Any) -> tuple[Annotation, ...]:
        by_node = {each.node: each for each in self.tree.annotations}
        by_node[node] = structs.replace(by_node.get(node, Annotation(int(node))), **changes)
        return tuple(each for at, each in sorted(by_node.items()) if each != Annotation(at))


def _is_unicode(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def _refuse_dead_branch(before: TreeData, after: TreeData) -> None:
    """A cut must not pass one below it on the same column, which no row could then answer."""
    if after.weight.all():
        return
    for old, new in zip(walk(before), walk(after), strict=True):
        is_dead = new.branch and not new.branch.admits_values and not after.weight[new.node]
        if is_dead and old.branch and old.branch.admits_values:
            raise HornbeamError(
                f"That would leave no way into node {new.node}, where "
                f"{describe(before, old.branch, max_levels=LEVELS_SHOWN)}. First move the cut of "
                f"node {after.parent[new.node]}, or make it a leaf."
            )
