"""The one tree that can change. Every learner, and every edit, makes its tree here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from msgspec import structs

from hornbeam.arrays import Array, Flags, Floats, Ints, offsets, spans
from hornbeam.codes import BLEND, Mark, Test
from hornbeam.errors import HornbeamError, quoted
from hornbeam.kernels.assembling import Asked, heaviest_branches, list_questions
from hornbeam.kernels.tree_nodes import HEAVIEST, NODE
from hornbeam.outcomes.annotations import Annotation
from hornbeam.outcomes.base import STATISTICS, TIE, Outcome
from hornbeam.outcomes.registry import outcome_of
from hornbeam.settings import Settings
from hornbeam.table.dataset import Census, Dataset
from hornbeam.table.schema import Profile
from hornbeam.tree.conditions import Condition
from hornbeam.tree.data import ARRAY_TYPES, TreeData
from hornbeam.tree.questions import Questions
from hornbeam.tree.router import Router

AnyTree = TypeVar("AnyTree", bound=TreeData)


class Builder:
    """A tree in the making, which starts as one leaf unless it is given NODE records.

    A node keeps its number until `renumber`, which `recount` and `freeze` call.
    """

    def __init__(
        self,
        data: Census | Dataset | TreeData,
        settings: Settings,
        nodes: Array | None = None,
        levels: Ints | None = None,
    ) -> None:
        self.schema, self.targets, self.settings = data.schema, data.targets, settings
        self._room = np.zeros(1, NODE) if nodes is None else nodes
        self.n_nodes = len(self._room)
        # Lines of a level's code and its branch.
        self.levels: Ints = np.empty((0, 2), np.int64) if levels is None else levels
        self.outcome: Outcome | None = None  # the nodes' statistics, while they are up to date
        self.annotations: tuple[Annotation, ...] = ()

    @classmethod
    def of(cls, tree: TreeData) -> "Builder":
        nodes = np.zeros(tree.n_nodes, NODE)
        for name in (*Asked._fields, "first_child", "weight"):
            nodes[name] = getattr(tree, name)
        nodes["level_start"] = tree.level_start[:-1]
        levels = np.stack([tree.level_code, tree.level_branch], axis=1)
        builder = cls(tree, tree.settings, nodes, levels)
        builder.outcome, builder.annotations = tree.outcome, tree.annotations
        return builder

    @property
    def nodes(self) -> Array:
        """Records of type NODE, which kernels may change in place."""
        return self._room[: self.n_nodes]

    def split(self, node: int, conditions: Sequence[Condition]) -> range:
        """Give a node a branch for each condition, and return its new children."""
        question, first = np.zeros(1, NODE), conditions[0]
        column = self.schema.columns[first.column]
        if column.is_category:
            form, suits = "sets of levels", first.levels is not None
        else:
            form = "one cut, the lower side first"
            suits = first.levels is None and len(conditions) == 2 and first.low == -np.inf
        if not suits:
            raise HornbeamError(f"A split of {quoted(column.name)} takes {form}.")
        question["weight"] = self.nodes["weight"][node]
        question["column"], question["n_children"] = first.column, len(conditions)
        if first.levels is not None:
            listed = [
                (code, at) for at, each in enumerate(conditions) for code in each.levels or ()
            ]
            question["test"], question["n_levels"] = Test.LEVELS, len(listed)
            question["level_start"] = len(self.levels)
            self.levels = np.concatenate([self.levels, sorted(listed)])
        else:
            question["test"] = Test.CUT if first.high < np.inf else Test.PRESENCE
            question["threshold"] = first.high
        route = next((at for at, each in enumerate(conditions) if each.gaps), HEAVIEST)
        question["missing_branch"] = BLEND if first.blended else route
        question["saw_missing"] = any(each.saw_gaps for each in conditions)
        children = range(*self.split_many(np.array([node]), question))
        self.nodes["weight"][children] = 1
        return children

    def split_many(self, nodes: Ints, questions: Array) -> tuple[int, int]:
        """Give nodes these NODE records. Returns the start and end of all their new children."""
        starts = self.n_nodes + offsets(questions["n_children"])
        self._extend(starts[-1])
        self._room[nodes] = questions
        self._room["first_child"][nodes] = starts[:-1]
        return int(starts[0]), int(starts[-1])

    def collapse(self, nodes: Array | int) -> None:
        """Make leaves of some splits."""
        self.nodes["n_children"][nodes], self.nodes["mark"][nodes] = 0, Mark.PRUNED

    def raise_child(self, node: int, child: int) -> None:
        """Put a child, and all below it, in the place of its parent."""
        self.nodes[node], self.outcome = self.nodes[child], None

    def graft(self, node: int, other: "Builder") -> None:
        """Put a copy of another builder's tree in the place of a node and all below it."""
        nodes, shift = other.nodes.copy(), self.n_nodes - 1
        nodes["first_child"] += shift
        nodes["level_start"] += len(self.levels)
        nodes["weight"][0] = self.nodes["weight"][node]
        self._extend(shift + len(nodes))
        self.nodes[node], self.nodes[shift + 1 :] = nodes[0], nodes[1:]
        self.levels = np.concatenate([self.levels, other.levels])

    def recount(self, data: Dataset) -> None:
        """Work out the statistics of the rows that reach each node.

        Predictions become those of the rows themselves, with no shrinkage or monotonic bounds.
        """
        self.renumber()
        self.settings = structs.replace(self.settings, shrinkage=0.0)
        data, questions = data.with_class_weights(self.settings.class_weight), self.questions()
        router = Router(questions, questions.shares_by(self.nodes["weight"]))
        self.outcome = count_rows(router, data.present())
        self.nodes["weight"] = self.outcome.weight
        if (self.nodes["missing_branch"] == HEAVIEST).any():  # settling those may move some rows
            settled = self._question_arrays(self.outcome.weight)
            self.nodes["missing_branch"] = settled["missing_branch"]
            self.recount(data)

    def freeze(self, profile: Profile) -> TreeData:
        """The finished tree. Its statistics must be up to date."""
        return TreeData(**self.parts(), profile=profile)

    def parts(self) -> dict[str, Any]:
        """The fields of the finished tree that a builder knows."""
        self.renumber()
        assert self.outcome is not None, "a tree that was split or grafted needs a recount"
        statistics = {name: getattr(self.outcome, name) for name in STATISTICS}
        statistics |= {"targets": self.targets, "life_table": self.outcome.life_table}
        statistics |= {"annotations": tuple(self._standing_annotations())}
        return self._question_arrays(self.outcome.weight) | statistics

    def questions(self) -> Questions:
        """The questions alone, once renumbered. Gaps that have no route yet take the first."""
        return Questions(**self._question_arrays(np.ones(self.n_nodes)))

    def renumber(self) -> Ints | slice:
        """Drop the nodes that are cut off, and number the rest breadth-first.

        Returns the old number of each.
        """
        first_child, n_children = self.nodes["first_child"], self.nodes["n_children"]
        starts = offsets(n_children) + 1
        is_misplaced = (starts[:-1] != first_child) & (n_children > 0)
        if starts[-1] == self.n_nodes and not is_misplaced.any():
            return slice(None)
        generations: list[Ints] = [np.zeros(1, np.int64)]
        while len(last := generations[-1]):
            generations.append(spans(first_child[last], n_children[last]))
        order = np.concatenate(generations)
        self._room, self.n_nodes = self._room.take(order), len(order)
        self._room["first_child"] = offsets(self._room["n_children"])[:-1] + 1
        if self.outcome is not None:
            kept = {name: getattr(self.outcome, name)[order] for name in STATISTICS}
            self.outcome = replace(self.outcome, **kept)
        if by_node := {each.node: each for each in self.annotations}:
            stay = np.flatnonzero(np.isin(order, list(by_node))).tolist()
            self.annotations = tuple(structs.replace(by_node[order[at]], node=at) for at in stay)
        return order

    def _standing_annotations(self) -> Iterator[Annotation]:
        """A split may have a name, but only a leaf has a decision."""
        for each in self.annotations:
            if not self.nodes["n_children"][each.node]:
                yield each
            elif each.name is not None:
                yield structs.replace(each, decision=None)

    def _extend(self, n_nodes: int) -> None:
        if n_nodes > len(self._room):
            nodes, self._room = self.nodes, np.zeros(max(n_nodes, 2 * len(self._room)), NODE)
            self._room[: len(nodes)] = nodes
        self.n_nodes, self.outcome = int(n_nodes), None

    def _question_arrays(self, weight: Floats) -> dict[str, Any]:
        asked = Asked._make(np.zeros(self.n_nodes, ARRAY_TYPES[name]) for name in Asked._fields)
        levels = self.levels[:0]
        if list_questions(self.nodes, asked):
            levels = self.levels[spans(self.nodes["level_start"], asked.n_levels)]
        weight = np.ascontiguousarray(weight, np.float64)
        heaviest_branches(asked.n_children, weight, 1 / (1 + TIE), asked.missing_branch)
        codes, branches = levels.T.astype(np.int32, order="C")
        own = {"schema": self.schema, "settings": self.settings}
        return asked._asdict() | own | {"level_code": codes, "level_branch": branches}


def collapse(tree: AnyTree, flagged: Flags) -> AnyTree:
    """The tree in which the flagged nodes are leaves. The nodes that stay keep their order."""
    if not (splits := flagged & (tree.n_children > 0)).any():
        return tree
    builder = Builder.of(tree)
    builder.collapse(splits)
    return replace(tree, **builder.parts())


def count_rows(router: Router, data: Dataset, settings: Settings | None = None) -> Outcome:
    """The statistics of the rows that reach each node. Their classes must all be known."""
    from hornbeam.outcomes.sums import RangeSums

    tree, ends, shares = router.tree, router.ends(data.values), data.frequency
    settings = settings or tree.settings
    if tree.blends:
        data = replace(data, values=data.values[:, :0]).take(ends.row)
        data, shares = (
            replace(data, weights=data.row_weights() * ends.share),
            data.copies() * ends.share,
        )
    ranges = entry_ranges(tree, ends.node)
    order = np.argsort(ranges[ends.node, 0], kind="stable").astype(np.uint32)
    rows = tree.sum_below(np.bincount(ends.node, shares, tree.n_nodes))
    weighted = data.weights is not None
    sums = RangeSums(tree.parent, tree.leaves, rows, weighted, data, order, ranges, shares)
    return outcome_of(settings.criterion).of_sums(sums, data.targets, settings)


def entry_ranges(tree: Questions, leaves: Ints) -> Ints:
    """Where each node's rows start and end, if a child's follow those of its elder siblings."""
    sizes = tree.sum_below(np.bincount(leaves, minlength=tree.n_nodes)).astype(np.int64)
    before, starts = offsets(sizes), np.zeros(tree.n_nodes, np.int64)
    for nodes in tree.generations[1:]:
        parents = tree.parent[nodes]
        starts[nodes] = starts[parents] + before[nodes] - before[tree.first_child[parents]]
    return np.stack([starts, starts + sizes], axis=1)
