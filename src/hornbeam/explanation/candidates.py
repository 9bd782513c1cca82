"""The splits that competed at a node, each with its arithmetic."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from hornbeam.candidates.replay import Replay
from hornbeam.codes import NO_LOSS_SAVED, Mark
from hornbeam.errors import HornbeamError, check_count, quoted
from hornbeam.explanation.ranking import Ranker, Ranking
from hornbeam.growing.nodes import Split
from hornbeam.learners.registry import learner_of
from hornbeam.presentation.registry import wording_of
from hornbeam.table.cells import decode_cell
from hornbeam.table.dataset import Extras
from hornbeam.tree.conditions import answer, describe, visit_path
from hornbeam.tree.data import TreeData, single_target
from hornbeam.wording import Listing, amount, counted, figure, int_if_whole, p_value, probability

MOST_TERMS = 12
LEVELS_SHOWN = 6


@dataclass(frozen=True)
class Candidate:
    """One way to split a node. The tuples have an entry for each branch.

    For C4.5, the branches hold only the rows that have a value, and `gain` is net of the charge
    for choosing a cut.
    """

    column: str
    split: str  # the first branch's condition; for ID3's and C4.5's categories, the column
    threshold: Any  # None unless numbers, dates or times are cut
    weighted_impurity: float
    gain: float
    gain_ratio: float | None  # C4.5's
    chosen: bool  # this is the split that the tree has
    tied: bool  # it shares first place
    note: str  # why it could not win, or why it was chosen without having to
    branches: tuple[str, ...]
    rows: tuple[float, ...]
    weights: tuple[float, ...]  # with sample weights, class weights and costs
    counts: tuple[tuple[float, ...], ...] | None  # rows, in the order of the classes
    means: tuple[float | None, ...] | None
    impurities: tuple[float, ...]
    arithmetic: str
    # A conditional tree's columns compete by their tests, and the gain is only of interest.
    statistic: float | None = None
    freedom: int | None = None  # its degrees
    p_value: float | None = None
    adjusted_p_value: float | None = None
    log_adjusted_p_value: float | None = None  # for those that are too small for a float

    @property
    def remarks(self) -> str:
        return ", ".join(filter(None, ["chosen" * self.chosen, "tied" * self.tied, self.note]))

    def __str__(self) -> str:
        return f"{self.split}: {self.arithmetic}" + (f" [{self.remarks}]" if self.remarks else "")


def candidate_splits(
    model: Any,
    X: Any,
    y: Any,
    node: int = 0,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    frequency: Any = None,
    exposure: Any = None,
    event: Any = None,
    every: bool | None = None,
    most: int | None = None,
) -> list[Candidate]:
    """The splits that competed at a node, best first, worked out again from the training table.

    `every=True` lists every split and `every=False` each column's best. By default tables of up
    to 400 cells list every split, except under C4.5. `most` keeps the first few, and always the
    chosen one. Other rows than the training table's bring a `NotTrainingDataWarning`.
    `sample_weight`, `groups`, `frequency`, `exposure` and `event` are those that `fit` had. A
    conditional tree lists each column's test, with its best cut.

    >>> print(candidate_splits(model, X, y))
    >>> pandas.DataFrame(candidate_splits(model, X, y, node=2, every=True))
    """
    tree = single_target(model, "candidate_splits")
    check_node(tree, node)
    check_count("most", most, least=1)
    replay = Replay.of(tree, X, y, sample_weight, groups, Extras(frequency, exposure, event))
    ranking = Ranker(replay).rank(visit_path(tree, node)[-1], every, most)
    replay.warn_of_difference()
    return listed_candidates(ranking)


def listed_candidates(ranking: Ranking) -> list[Candidate]:
    """A list that says why, if it is empty."""
    if ranking.splits:
        return Listing(candidates_of(ranking))
    why_none = "its rows all have one outcome" if ranking.node.is_pure else "no split is possible"
    if not len(ranking.node.rows):
        why_none = "no row reaches it"
    return Listing(remark=f"Node {ranking.number} has no candidates: {why_none}.")


def check_node(tree: TreeData, node: Any) -> None:
    if not isinstance(node, Integral) or not 0 <= int(node) < tree.n_nodes:
        nodes = f"nodes 0 to {tree.n_nodes - 1}" if tree.n_nodes > 1 else "only node 0"
        raise HornbeamError(f"There is no node {quoted(node)}; this tree has {nodes}.")


def candidates_of(ranking: Ranking) -> list[Candidate]:
    """One for each of `ranking.splits`."""
    tied = set(ranking.leaders) if len(ranking.leaders) > 1 else set()
    return [_candidate(ranking, split, split in tied) for split in ranking.splits]


def split_words(tree: TreeData, split: Split) -> str:
    column = tree.schema.columns[split.column]
    if column.is_category and learner_of(tree.settings).multiway:
        return column.name
    return describe(tree, split.conditions[0], max_levels=LEVELS_SHOWN)


def _candidate(ranking: Ranking, split: Split, tied: bool) -> Candidate:
    tree, tally = ranking.search.tree, split.tally
    column, rows = tree.schema.columns[split.column], tuple(map(int_if_whole, tally.rows.tolist()))
    return Candidate(
        column=column.name,
        split=split_words(tree, split),
        threshold=None if split.threshold is None else decode_cell(column, split.threshold),
        weighted_impurity=float(tally.weighted_impurity),
        gain=split.gain,
        gain_ratio=None if split.split_information is None else split.merit,
        chosen=split is ranking.made,
        tied=tied,
        note=_note(ranking, split),
        branches=tuple(answer(tree, each, max_levels=LEVELS_SHOWN) for each in split.conditions),
        rows=rows,
        weights=tuple(tally.weight.tolist()),
        **{"counts": None, "means": None} | tree.outcome.branch_facts(tally),
        impurities=tuple(tally.impurity.tolist()),
        arithmetic=_arithmetic(ranking, split),
        **_test_facts(split),
    )


def _test_facts(split: Split) -> dict[str, Any]:
    if (test := split.test) is None:
        return {}
    found = {"p_value": math.exp(test.log_p), "adjusted_p_value": math.exp(test.log_adjusted)}
    found |= {"log_adjusted_p_value": test.log_adjusted}
    return found | {"statistic": test.statistic, "freedom": test.freedom}


def _note(ranking: Ranking, split: Split) -> str:
    tree, node = ranking.search.tree, ranking.number
    if split is ranking.made:
        return overruling_note(tree, node) or split.objection
    if split in ranking.leaders[:1] and loss_saved(tree, node) is not None:
        return "the greedy choice"
    return split.objection


def _arithmetic(ranking: Ranking, split: Split) -> str:
    """`0.940 - (5/14 × 0.971 + 4/14 × 0 + 5/14 × 0.971) = 0.247 bits`."""
    if (test := split.test) is not None:
        freedom = counted(test.freedom, "degree of freedom", "degrees of freedom")
        return (
            f"χ² = {figure(test.statistic)} on {freedom}, so {p_value(test.log_p)}; adjusted, "
            f"1 - (1 - p)^{test.n_tested} = {probability(test.log_adjusted)}"
        )
    criterion, tally = ranking.node.criterion, split.tally
    scale, total = ranking.scale, amount(float(tally.weight.sum()))
    branches = [pair for pair in zip(tally.weight, tally.impurity, strict=True) if pair[0]]
    terms = [f"{amount(w)}/{total} × {figure(each, scale)}" for w, each in branches[:MOST_TERMS]]
    if len(branches) > MOST_TERMS:
        terms[-1] = f"{len(branches) - MOST_TERMS + 1:,} more terms"
    before = criterion.impurity if split.known_impurity is None else split.known_impurity
    working = f"{figure(before, scale)} - ({' + '.join(terms) or 0})"
    gain = figure(split.gain, scale) + criterion.unit
    penalty = figure(split.penalty, scale)
    if split.split_information is None:
        charged = f"; less {penalty} for its levels = {figure(split.merit, scale)}"
        return f"{working} = {gain}{charged if split.penalty else ''}"
    if total != amount(criterion.total):
        working = f"{total}/{amount(criterion.total)} known × ({working})"
    if split.penalty:
        working += f" - {penalty} for the cut"
    ratio = f"{figure(split.gain, scale)} / {figure(split.split_information, 1)}"
    return f"{working} = {gain}; ratio {ratio} = {figure(split.merit, scale)}"


def loss_saved(tree: TreeData, node: int) -> float | None:
    """The training loss that lookahead saved at a node; None if it kept the greedy split."""
    saved = float(tree.lookahead_gain[node])
    return None if saved == 0 else 0.0 if saved <= NO_LOSS_SAVED else saved


def lookahead_margin(tree: TreeData, saved: float) -> str:
    """By how much one finished subtree beat another, to follow "this split"."""
    tie = "does as well in training, with purer or fewer leaves"
    return wording_of(tree).loss_saved(saved) if saved else tie


def is_raised(tree: TreeData, node: int) -> bool:
    """Whether C4.5's pruning moved the node up, alone or within a subtree, to meet more rows."""
    return bool((tree.mark[tree.path(node)] == Mark.RAISED).any())


def overruling_note(tree: TreeData, node: int) -> str:
    """A few words for the split that the tree has; empty if it simply won."""
    if (by_user := wording_of(tree).chosen_by(node)) or tree.settings.edited:
        return by_user
    if tree.settings.guided:
        return "by the guide"
    if tree.settings.refined:
        return "by refinement"
    if (saved := loss_saved(tree, node)) is not None:
        return f"by lookahead: {lookahead_margin(tree, saved)}"
    return "raised by pruning" if is_raised(tree, node) else ""
