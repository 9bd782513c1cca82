"""The growth of a tree, node by node: the candidates, the winner, and why each leaf stopped."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from hornbeam.candidates.search import Search
from hornbeam.codes import Mark
from hornbeam.explanation.candidates import (
    LEVELS_SHOWN,
    Candidate,
    candidates_of,
    check_node,
    is_raised,
    lookahead_margin,
    loss_saved,
    split_words,
)
from hornbeam.explanation.ranking import Ranker, Ranking
from hornbeam.growing.c45 import NEAR_AVERAGE
from hornbeam.growing.nodes import Split
from hornbeam.learners.registry import learner_of
from hornbeam.presentation.registry import wording_of
from hornbeam.settings import Settings
from hornbeam.table.cells import plain
from hornbeam.tree.conditions import Visit, describe, visit_path, walk
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted, figure, int_if_whole, probability, series

OTHER_ROWS = "The tree must have grown on other rows."
BY_USER = {Mark.FORCED: "This split was forced.", Mark.BY_HAND: "This split was made by hand."}


@dataclass(frozen=True)
class Step:
    """One node. Its own figures are the tree's; its candidates' come from the table."""

    node: int
    depth: int
    conditions: tuple[str, ...]
    rows: float
    counts: dict[Any, float] | None
    mean: float | None
    measure: str
    impurity: float
    arithmetic: str  # of the impurity
    prediction: Any
    is_leaf: bool
    verdict: str
    lookahead_gain: float | None  # the training loss saved, if greedy's choice was overruled
    n_candidates: int  # of which `candidates` may be only the best few
    candidates: tuple[Candidate, ...]


def steps_of(
    ranker: Ranker,
    nodes: Iterable[int] | None = None,
    *,
    most: int | None = 5,
    every: bool | None = False,
    max_depth: int | None = None,
) -> Iterator[Step]:
    """A leaf lists the candidates that it passed up only if it is asked for by number."""
    tree = ranker.tree
    if nodes is None:
        for visit in walk(tree, max_depth):
            yield step_at(ranker, visit, every, most, at_leaves=False)
        return
    for node in nodes:
        check_node(tree, node)
        yield step_at(ranker, visit_path(tree, node)[-1], every, most, at_leaves=True)


def step_at(
    ranker: Ranker, visit: Visit, every: bool | None, most: int | None, at_leaves: bool
) -> Step:
    tree, node = ranker.tree, visit.node
    rank = cache(lambda: ranker.rank(visit, every, most))
    is_leaf = not tree.n_children[node]
    is_listed = at_leaves or not is_leaf
    if learner_of(tree.settings).by_tests:  # a leaf's tests are why it is one
        is_listed = is_listed or _stopped_by_limit(ranker.search, node) is None
    conditions = (describe(tree, each, max_levels=LEVELS_SHOWN) for each in visit.merged.values())
    facts = tree.outcome.facts(node)
    verdict = why_stopped(ranker.search, node, rank) if is_leaf else why_split(tree, node, rank())
    return Step(
        node=node,
        depth=visit.depth,
        conditions=tuple(conditions),
        rows=int_if_whole(tree.rows[node]),
        counts=facts.counts,
        mean=facts.mean,
        measure=tree.outcome.criterion.measure,
        impurity=float(tree.impurity[node]),
        arithmetic=wording_of(tree).impurity(node),
        prediction=plain(tree.prediction[node]),
        is_leaf=is_leaf,
        verdict=verdict,
        lookahead_gain=loss_saved(tree, node),
        n_candidates=rank().size if is_listed else 0,
        candidates=tuple(candidates_of(rank())) if is_listed else (),
    )


def why_split(tree: TreeData, node: int, ranking: Ranking) -> str:
    made, leaders = ranking.made, ranking.leaders
    if made is None:
        return "No row of this table reaches the node."
    saved, grounds = loss_saved(tree, node), BY_USER.get(tree.mark[node])
    if grounds is None and not tree.settings.edited:
        grounds = ranking.search.other_grounds()
    by_merit = not grounds and saved is None
    said = [f"Split on {split_words(tree, made)}.", _standing(ranking, made, by_merit)]
    if grounds:
        said.insert(1, grounds)
    elif saved is not None:
        said.append(
            "Lookahead overruled the greedy choice: with a tree grown greedily under each, this "
            f"split {lookahead_margin(tree, saved)}."
        )
    elif made not in (leaders[:1] if is_raised(tree, node) else leaders):
        said.append(_why_not_best(tree, node, ranking))
    elif made.gain == 0:
        said.append("It gains nothing itself, but the splits below it may.")
    return " ".join(said)


def _standing(ranking: Ranking, made: Split, by_merit: bool) -> str:
    """How the tree's split compares with the best."""
    tree, leaders = ranking.search.tree, ranking.leaders
    if not leaders:
        return "No split qualifies for these rows."
    if made not in leaders:
        score = "gain ratio" if learner_of(tree.settings).by_ratio else "gain"
        score = score if leaders[0].test is None else "p-value"
        best, own = (_score(ranking, each) for each in (leaders[0], made))
        return (
            f"The best for these rows would be {split_words(tree, leaders[0])}, with a {score} of "
            f"{best} against {own}{f'; this split {made.objection}' if made.objection else ''}."
        )
    said = f"It has {_distinction(ranking, made)}."
    if rivals := [split_words(tree, each) for each in leaders if each is not made]:
        by_rule = by_merit and made is leaders[0]
        rule = "; ties go to the first column, then the lowest cut" if by_rule else ""
        said += f" It ties with {series(rivals, 4)}{rule}."
    return said


def _score(ranking: Ranking, split: Split) -> str:
    if split.test is not None:
        return probability(split.test.log_adjusted)
    return figure(split.merit, ranking.scale)


def _distinction(ranking: Ranking, made: Split) -> str:
    score = _score(ranking, made)
    if made.test is not None:
        ahead = [x for x in ranking.splits if x.objection and x.merit > made.merit]
        said = f"p-value, {score} after adjusting for {counted(made.test.n_tested, 'column')}"
        for passed_over in ahead[:1]:
            name = ranking.search.tree.schema.names[passed_over.column]
            return f"the second least {said}; {name} comes first, but {passed_over.objection}"
        return f"the least {said}"
    if ranking.average_gain is not None:
        average = figure(ranking.average_gain, ranking.scale)
        return (
            f"the best gain ratio, {score}, among the tests whose gain reaches the average, "
            f"{average} (or is within {NEAR_AVERAGE} of it)"
        )
    if ranking.search.tree.settings.level_penalty:
        return f"the greatest gain after the charge for levels, {score}"
    return f"the greatest gain, {score}"


def _why_not_best(tree: TreeData, node: int, ranking: Ranking) -> str:
    settings = tree.settings
    if ranking.search.replay.difference is not None or settings.recounted:
        return "The tree grew on other rows."
    if settings.edited:
        return "The tree was edited by hand."
    if reason := ranking.search.why_not_best():
        return reason
    if is_raised(tree, node):
        return "Pruning raised this test from lower down, where it had won on fewer rows."
    if settings.splitter == "random":
        return "The learner tried only one random split of each column."
    if settings.max_features is not None:
        return f"The learner drew only {counted(settings.max_features, 'column')} at random here."
    if settings.monotonic_cst is not None:
        return "The bounds that monotonic constraints set above this node ruled that out."
    if settings.search == "lookahead":
        return "Lookahead judged the splits by the finished trees under them."
    return OTHER_ROWS


def why_stopped(search: Search, node: int, rank: Callable[[], Ranking]) -> str:
    """`rank` is called only if the tree's own statistics do not settle it."""
    reason = _stopped_by_limit(search, node) or _stopped_by_search(search.tree, node, rank())
    return f"Leaf: {reason}"


def _stopped_by_limit(search: Search, node: int) -> str | None:
    tree = search.tree
    if tree.rows[node] == 0:
        return f"no training row came this way, so it {wording_of(tree).without_rows(node)}."
    if tree.mark[node] == Mark.BY_HAND:
        return "it was left as one by hand."
    if tree.outcome.is_pure(node):
        return f"pure, since all its rows have one {wording_of(tree).noun}."
    if tree.mark[node] == Mark.PRUNED:
        return f"pruned. {search.why_pruned()}"
    if tree.node_depth[node] == tree.settings.max_depth:
        return f"it is at the depth limit of {tree.settings.max_depth}."
    return search.why_too_small(node)


def _stopped_by_search(tree: TreeData, node: int, ranking: Ranking) -> str:
    settings, rows = tree.settings, ranking.node
    if not len(rows.rows) or rows.is_pure:
        return f"this table gives it nothing to split. {OTHER_ROWS}"
    columns = range(len(tree.schema.columns))
    if not ranking.leaders and all(len(np.unique(rows.cells(at))) == 1 for at in columns):
        return "its rows are alike in every column, so no question can part them."
    if reason := ranking.search.why_no_split(ranking.splits, next(iter(ranking.leaders), None)):
        return reason
    if not ranking.leaders:
        return f"every split is ruled out by {_limits(settings)}."
    best = ranking.leaders[0]
    decrease = best.gain * tree.growth_weight[node] / tree.growth_weight[0]
    if decrease < settings.min_impurity_decrease:
        return (
            f"its best split, {split_words(tree, best)}, would lower the whole tree's impurity by "
            f"{figure(decrease)}, and min_impurity_decrease is {settings.min_impurity_decrease:g}."
        )
    if settings.max_leaf_nodes is not None:
        if settings.search == "lookahead":
            return f"lookahead found no split here worth one of {settings.max_leaf_nodes:,} leaves."
        return f"the limit of {settings.max_leaf_nodes:,} leaves was better spent elsewhere."
    if is_raised(tree, node):
        return "it was one already before pruning raised its subtree and sent it more rows."
    return f"it could be split on {split_words(tree, best)}. {_why_not_best(tree, node, ranking)}"


def _limits(settings: Settings) -> str:
    limits = {
        f"min_samples_leaf={settings.min_samples_leaf}": settings.min_samples_leaf > 1,
        "min_weight_fraction_leaf": settings.min_weight_fraction_leaf,
        "the monotonic constraints": settings.monotonic_cst,
        "the need for a Poisson mean above zero": settings.criterion == "poisson",
    }
    return " or ".join(name for name, applies in limits.items() if applies) or "the settings"
