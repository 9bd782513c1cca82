"""A tree as nested dictionaries, the form in which textbooks print ID3's."""

from typing import Any

from hornbeam.learners.registry import learner_of
from hornbeam.tree.conditions import Condition, answer, walk
from hornbeam.tree.data import TreeData, single_target


def export_dict(model: Any) -> Any:
    """The tree as `{column: {answer: subtree or prediction}}`; a lone leaf is its prediction.

    The answer to a cut is text, such as `"<= 2.5"` or `"> 2.5, or missing"`. The answer about a
    category is the category itself, or a tuple of several, in which `None` stands for gaps and
    unknown categories. Gaps that no answer claims are shared among all the branches by C4.5, and
    follow the branch of greatest training weight in ID3.

    >>> export_dict(ID3Classifier().fit(fish, is_fish))
    {'no surfacing': {0: 'no', 1: {'flippers': {0: 'no', 1: 'yes'}}}}
    """
    tree = single_target(model, "export_dict")
    predictions = tree.prediction.tolist()
    whole = predictions[0]
    answers: dict[int, dict[Any, Any]] = {}
    for visit in walk(tree):
        node, entry = visit.node, predictions[visit.node]
        if tree.n_children[node]:
            answers[node] = {}
            entry = {tree.asked(node).name: answers[node]}
        if visit.branch is None:
            whole = entry
        else:
            answers[tree.parent[node]][_key(tree, visit.branch)] = entry
    return whole


def _key(tree: TreeData, condition: Condition) -> Any:
    if not condition.admits_values:
        return None
    if condition.levels is None:
        return answer(tree, condition, every_route=True)
    levels = tree.schema.columns[condition.column].levels
    members: list[Any] = [levels[code] for code in sorted(condition.levels)]
    if condition.gaps and not learner_of(tree.settings).multiway:
        members.append(None)
    return members[0] if len(members) == 1 else tuple(members)
