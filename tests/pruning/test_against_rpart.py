"""The pruning tables that rpart 4.1.19 printed with cp=0.01, minsplit=20 and minbucket=7.

Our table differs from rpart's in a few cells, for five reasons:

- `floor`: rpart's table ends at its `cp` setting. It reports 0.01 for the last tree, and so tests
  that tree at another alpha.
- `below`: rpart asks `x < midpoint` where we ask `x <= midpoint`, so a held-out value that falls on
  a midpoint goes the other way.
- `shortcut`: rpart approximates the weakest link, and so underprices some splits.
- `stop`: rpart stops growing where it expects nothing above its `cp`, and so lacks some splits.
- `surrogate`: a held-out category that a node never saw follows a split on another column in
  rpart, and the heavier child here.

Given those habits, our trees yield every printed digit; and each habit listed is needed.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from support import data_path, real_table

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor
from hornbeam.pruning.cost_complexity import collapse_values
from hornbeam.table.encoding import encode
from hornbeam.tree.builder import collapse

CP = 0.01
CAUSES = {
    "iris": {"floor"},
    "car-evaluation": {"floor"},
    "abalone": {"floor", "below"},
    "german-credit": {"shortcut", "surrogate"},
    "banknote": {"floor", "below", "shortcut", "stop"},
}


@cache
def grown(name):
    """The table, its folds, the tree of all rows, and each fold's tree."""
    X, y = real_table(name)
    fold = np.arange(len(y)) % 10
    folds = [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in range(10)]
    trees = [learner(name).fit(X.iloc[train], y.iloc[train]).tree_ for train, _ in folds]
    return X, y, folds, learner(name).fit(X, y).tree_, trees


def learner(name, **others):
    kind = DecisionTreeRegressor if name == "abalone" else DecisionTreeClassifier
    return kind(min_samples_split=20, min_samples_leaf=7, **others)


def shortcut_values(tree):
    """Price each split by the risk that its subtree saves for each split in it.

    A child's subtree is left out if its price is lower, but is otherwise counted whole. The exact
    method would also leave out the cheaper splits deeper inside it.
    """
    risks = tree.outcome.risks("error")
    price, saved, splits = np.zeros((3, tree.n_nodes))
    for node in np.flatnonzero(tree.n_children)[::-1]:
        saved[node], splits[node] = risks[node] - risks[tree.children(node)].sum(), 1
        for child in sorted(tree.children(node), key=lambda child: -price[child]):
            if price[child] >= saved[node] / splits[node]:
                saved[node] += saved[child]
                splits[node] += splits[child]
        price[node] = saved[node] / splits[node]
    for node in range(1, tree.n_nodes):
        price[node] = min(price[node], price[tree.parent[node]])
    return price


def stopped_early(tree, alpha):
    """Stop where a branch could no longer pay alpha for each split on the way to it.

    A child's allowance is at most its parent's risk; for the child that leans to the later class,
    it is that risk less its sibling's.
    """
    risks, leaning = tree.outcome.risks("error"), tree.value[:, -1]
    allowance = risks.copy()
    for node in np.flatnonzero(tree.n_children):
        first, second = sorted(tree.children(node), key=lambda child: leaning[child])
        for child, most in ((first, risks[node]), (second, risks[node] - risks[first])):
            allowance[child] = min(risks[child], min(most, allowance[node]) - alpha)
    return collapse(tree, allowance <= alpha)


def surrogate_branch(tree, node, trained, row):
    """Where the split on another column that best mimics the node's would send a row."""
    paths = [tree.path(leaf) for leaf in tree.router.leaves(trained)]
    values = trained[[node in path for path in paths]]
    went = np.array([tree.children(node)[1] in path for path in paths if node in path])
    mimics = []
    for at, (column, cells) in enumerate(zip(tree.schema.columns, values.T, strict=True)):
        distinct = np.unique(cells)
        cuts = (distinct[1:] + distinct[:-1]) / 2
        if column.is_category:
            right = [level for level in distinct if went[cells == level].mean() > 0.5]
            sides = [(np.isin(cells, right), row[at] in right)]
        else:
            sides = [(s * cells > s * cut, s * row[at] > s * cut) for cut in cuts for s in (1, -1)]
        if at != tree.column[node]:
            mimics += [((own == went).sum(), side) for own, side in sides]
    return int(max(mimics, key=lambda mimic: mimic[0])[1])


def leaves_by_surrogates(tree, trained, values):
    nodes = np.zeros(len(values), int)
    while len(rows := np.flatnonzero(tree.n_children[nodes])):
        at = nodes[rows]
        branch, is_absent = tree.router.branches(at, values[rows, tree.column[at]])
        for each in np.flatnonzero(is_absent):
            branch[each] = surrogate_branch(tree, at[each], trained, values[rows[each]])
        nodes[rows] = tree.first_child[at] + branch
    return nodes


def table_with(habits, name):
    """The rows with a cp of 0.01 or more, and the one after, worked out fold by fold."""
    X, y, folds, whole, fold_trees = grown(name)
    prices = shortcut_values if "shortcut" in habits else lambda t: collapse_values(t, "error")
    root_risk, values = whole.outcome.risks("error")[0], encode(X, whole.schema)
    if "stop" in habits:
        whole, *fold_trees = (
            stopped_early(tree, CP * root_risk * tree.rows[0] / len(y))
            for tree in (whole, *fold_trees)
        )

    def pruned(tree, cp):
        if "below" in habits:
            tree = replace(tree, threshold=np.nextafter(tree.threshold, -np.inf))
        return collapse(tree, prices(tree) <= cp * root_risk * tree.rows[0] / len(y) * (1 + 1e-10))

    def losses(tree, train, test):
        if "surrogate" in habits:
            leaves = leaves_by_surrogates(tree, values[train], values[test])
        else:
            leaves = tree.router.leaves(values[test])
        predicted, true = tree.prediction[leaves], y.to_numpy()[test]
        return predicted != true if tree.is_classifier else (predicted - true) ** 2

    cps = np.unique(prices(whole))[::-1] / root_risk
    cps = cps[: np.count_nonzero(cps > CP + 1e-10) + 1]
    cps = np.maximum(cps, CP) if "floor" in habits else cps
    rows = []
    for cp, trial in zip(cps, [10 * cps[0], *np.sqrt(cps[1:] * cps[:-1])], strict=True):
        pairs = zip(fold_trees, folds, strict=True)
        held = np.concatenate([losses(pruned(tree, trial), *fold) for tree, fold in pairs])
        tree = pruned(whole, cp)
        figures = losses(tree, ..., ...).sum(), held.sum(), held.std() * np.sqrt(len(y))
        rows.append([cp, tree.n_leaves - 1, *np.array(figures) / root_risk])
    return np.array(rows)


def printed(name):
    return pd.read_csv(data_path(f"reference/rpart/{name}.csv")).to_numpy()


def to_printed_digits(table):
    return [[float(f"{cell:.8g}") for cell in row] for row in table]


@pytest.mark.parametrize("name", CAUSES)
def test_our_table_has_rparts_trees_and_none_of_its_habits(name):
    X, y, folds, *_ = grown(name)
    model = learner(name, prune="cv", cv=folds).fit(X, y)
    ours = pd.DataFrame(model.pruning_table_).to_numpy()[: len(printed(name))]
    assert to_printed_digits(ours[:, 1:3]) == printed(name)[:, 1:3].tolist()
    np.testing.assert_allclose(ours, table_with(set(), name)[: len(ours)], rtol=1e-12)


@pytest.mark.parametrize("name", CAUSES)
def test_with_rparts_habits_every_digit_agrees(name):
    assert to_printed_digits(table_with(CAUSES[name], name)) == printed(name).tolist()
    for habit in CAUSES[name]:
        assert to_printed_digits(table_with(CAUSES[name] - {habit}, name)) != printed(name).tolist()
