"""ID3 and C4.5 written as a textbook would, slowly and with recursion, and tables to try them on.

A case is (row, label, weight); a row is a list with None for a gap. `levels[column]` lists a
categorical column's values, and is None for a numeric column.
"""

import math
from collections import Counter
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

NOISE = 1e-9


@dataclass
class Node:
    cases: list
    column: int | None = None
    cut: float | None = None
    gap_branch: int | None = None
    children: list = field(default_factory=list)


def weight_of(cases):
    return sum(weight for _, _, weight in cases)


def class_weights(cases):
    weights = Counter()
    for _, label, weight in cases:
        weights[label] += weight
    return weights


def bits(weights):
    return -sum(w / sum(weights) * math.log2(w / sum(weights)) for w in weights if w > 0)


def gain_of(groups):
    whole = [case for group in groups for case in group]
    after = sum(weight_of(group) * bits(class_weights(group).values()) for group in groups)
    return bits(class_weights(whole).values()) - after / weight_of(whole)


def first_best(options, score):
    top = max(map(score, options))
    return next(option for option in options if score(option) >= top - NOISE)


def with_value(cases, column, holds):
    return [case for case in cases if case[0][column] is not None and holds(case[0][column])]


def with_gap(cases, column):
    return [case for case in cases if case[0][column] is None]


def groups_of(cases, column, levels, cut):
    if cut is None:
        return [with_value(cases, column, lambda x, v=v: x == v) for v in levels[column]]
    return [
        with_value(cases, column, lambda x: x <= cut),
        with_value(cases, column, lambda x: x > cut),
    ]


def values_of(cases, column):
    return sorted({row[column] for row, _, _ in cases} - {None})


# ID3


def slow_id3(table, levels, max_depth=None, min_samples_split=2):
    levels = [
        values_of(table, at) if given is None and len(values_of(table, at)) <= 10 else given
        for at, given in enumerate(levels)
    ]

    def tests(cases, column):
        """Each test of a column, as (column, cut, branch for gaps, groups)."""
        gaps = with_gap(cases, column)
        if levels[column] is not None:
            groups = groups_of(cases, column, levels, None)
            if with_gap(table, column):
                yield column, None, len(groups), [*groups, gaps]
            else:
                yield column, None, None, groups
            return
        for low, high in pairwise(values_of(cases, column)):
            left, right = groups_of(cases, column, levels, low)
            yield column, (low + high) / 2, 1 if gaps else None, [left, right + gaps]
            if gaps:
                yield column, (low + high) / 2, 0, [left + gaps, right]
        yield column, math.inf, 1, [with_value(cases, column, math.isfinite), gaps]

    def grow(cases, columns, depth):
        options = [test for column in columns for test in tests(cases, column)]
        if len(cases) < min_samples_split or depth == max_depth or not options:
            return Node(cases)
        column, cut, gap_branch, groups = first_best(options, lambda test: gain_of(test[3]))
        if gain_of(groups) < NOISE:
            return Node(cases)
        if gap_branch is None:
            gap_branch = first_best(range(len(groups)), lambda at: weight_of(groups[at]))
        rest = [other for other in columns if other != column or cut is not None]
        return Node(cases, column, cut, gap_branch, [grow(g, rest, depth + 1) for g in groups])

    return grow(table, range(len(levels)), 0)


# C4.5


def shared_out(cases, column, levels, cut):
    groups = groups_of(cases, column, levels, cut)
    shares = [weight_of(group) / sum(map(weight_of, groups)) for group in groups]
    return [
        group + [(row, label, w * share) for row, label, w in with_gap(cases, column) if share]
        for group, share in zip(groups, shares, strict=True)
    ]


def c45_test(table, cases, column, levels, min_cases):
    """A column's (gain, split information, cut), or None if it is not usable."""
    weight, unknown = weight_of(cases), weight_of(with_gap(cases, column))
    known, cut, penalty = weight - unknown, None, 0
    if levels[column] is None:
        least = 0.1 * known / len(class_weights(table))
        least = min_cases if least <= min_cases else min(least, 25)
        cuts = [
            (low, high)
            for low, high in pairwise(values_of(cases, column))
            if min(map(weight_of, groups_of(cases, column, levels, low))) >= least - NOISE
        ]
        if not cuts:
            return None
        low, high = first_best(cuts, lambda c: gain_of(groups_of(cases, column, levels, c[0])))
        middle = (Fraction(str(low)) + Fraction(str(high))) / 2
        cut = max(x for x in values_of(table, column) if Fraction(str(x)) <= middle)
        penalty = math.log2(len(cuts)) / weight
    groups = groups_of(cases, column, levels, cut)
    if sum(weight_of(group) >= min_cases - NOISE for group in groups) < 2:
        return None
    gain = known / weight * gain_of(groups) - penalty
    if cut is not None and gain < NOISE:
        return None
    return gain, bits([*map(weight_of, groups), unknown]), cut


def errors_of(cases):
    return weight_of(cases) - max(class_weights(cases).values(), default=0)


def estimated_errors(cases, confidence):
    n, z = weight_of(cases), NormalDist().inv_cdf(1 - confidence)

    def added(e):
        if e == 0:
            return n * (1 - confidence ** (1 / n))
        if e < 1:
            return added(0) + e * (added(1) - added(0))
        if e + 0.5 >= n:
            return max(n - e, 0)
        f = (e + 0.5) / n
        spread = z * math.sqrt(f / n - f * f / n + z * z / (4 * n * n))
        return n * (f + z * z / (2 * n) + spread) / (1 + z * z / n) - e

    return errors_of(cases) + added(errors_of(cases)) if cases else 0


def slow_c45(table, levels, prune=True, confidence=0.25, min_cases=2, max_depth=None):
    many = [given is not None and 10 * len(given) >= 3 * len(table) for given in levels]

    def grow(cases, depth):
        if weight_of(cases) < 2 * min_cases - NOISE or depth == max_depth:
            return Node(cases)
        tests = {at: c45_test(table, cases, at, levels, min_cases) for at in range(len(levels))}
        tests = {at: test for at, test in tests.items() if test}
        gains = [test[0] for at, test in tests.items() if all(many) or not many[at]]
        if not gains:
            return Node(cases)
        bar = max(sum(gains) / len(gains) - 0.001, NOISE)
        eligible = [at for at, test in tests.items() if test[0] >= bar]
        if not eligible:
            return Node(cases)
        column = first_best(eligible, lambda at: tests[at][0] / tests[at][1])
        groups = shared_out(cases, column, levels, tests[column][2])
        return Node(cases, column, tests[column][2], -1, [grow(g, depth + 1) for g in groups])

    def over_leaves(node, measure):
        if not node.children:
            return measure(node.cases)
        return sum(over_leaves(child, measure) for child in node.children)

    def collapsed(node):
        if over_leaves(node, errors_of) >= errors_of(node.cases) - 0.001:
            return Node(node.cases)
        return Node(node.cases, node.column, node.cut, -1, list(map(collapsed, node.children)))

    def fed(node, cases):
        if not node.children:
            return Node(cases)
        groups = shared_out(cases, node.column, levels, node.cut)
        return Node(cases, node.column, node.cut, -1, list(map(fed, node.children, groups)))

    def estimate(node):
        return over_leaves(node, lambda cases: estimated_errors(cases, confidence))

    def pruned(node):
        if not node.children:
            return node
        subtree = Node(node.cases, node.column, node.cut, -1, list(map(pruned, node.children)))
        heaviest = first_best(subtree.children[::-1], lambda child: weight_of(child.cases))
        leaf, raised = Node(node.cases), fed(heaviest, node.cases)
        if estimate(leaf) <= min(estimate(subtree), estimate(raised)) + 0.1:
            return leaf
        return pruned(raised) if estimate(raised) <= estimate(subtree) + 0.1 else subtree

    tree = collapsed(grow(table, 0))
    return pruned(tree) if prune else tree


def slow_chances(node, row, levels, classes, above=None):
    """C4.5's probabilities for a row."""
    weights = class_weights(node.cases)
    own = np.array([weights[c] for c in classes]) / weight_of(node.cases) if node.cases else above
    if not node.children:
        return own
    below = [slow_chances(child, row, levels, classes, own) for child in node.children]
    value = row[node.column]
    if value is None:
        return np.average(below, axis=0, weights=[weight_of(c.cases) for c in node.children])
    return below[levels[node.column].index(value) if node.cut is None else value > node.cut]


# Comparing


def assert_same_tree(tree, slow):
    waiting = [(0, slow)]
    while waiting:
        node, expected = waiting.pop()
        weights = class_weights(expected.cases)
        assert tree.class_weights[node] == pytest.approx([weights[c] for c in tree.classes])
        assert tree.n_children[node] == len(expected.children)
        if expected.children:
            assert tree.column[node] == expected.column
            assert tree.missing_branch[node] == expected.gap_branch
            if expected.cut is not None:
                assert tree.limit[node] == pytest.approx(expected.cut)
            waiting += zip(tree.children(node), expected.children, strict=True)


@dataclass
class Sample:
    X: pd.DataFrame
    y: np.ndarray
    weights: np.ndarray

    @cached_property
    def rows(self):
        return self.X.astype(object).where(self.X.notna(), None).to_numpy().tolist()

    @property
    def cases(self):
        cases = zip(self.rows, self.y.tolist(), self.weights.tolist(), strict=True)
        return [case for case in cases if case[2] > 0]

    @cached_property
    def levels(self):
        return [
            None if self.X[name].dtype == float else values_of(self.cases, at)
            for at, name in enumerate(self.X)
        ]


def random_sample(seed, n_rows, gap_rate=0.0, weighted=False):
    """Numbers with and without ties, and categories, all of which say something of the class."""
    random = np.random.default_rng(seed)
    signal, columns = random.normal(size=n_rows) * random.choice([0.2, 1.0]), {}
    for at in range(random.integers(1, 6)):
        if random.random() < 0.5:
            cells = random.normal(size=n_rows).round(random.integers(0, 3))
            signal += np.sin(cells * random.uniform(0.5, 3))
            cells = pd.Series(cells)
        else:
            codes = random.integers(0, random.choice([2, 3, 5, 12]), n_rows)
            signal += random.normal(size=12)[codes]
            cells = pd.Series([f"v{code}" for code in codes])
        has_gap = random.random(n_rows) < gap_rate * random.integers(0, 2)
        has_gap[0] = False
        columns[f"c{at}"] = cells.mask(has_gap)
    y = np.searchsorted(np.quantile(signal, np.sort(random.random(random.integers(1, 4)))), signal)
    weights = random.choice([0.25, 1.0, 1.7, 30.0], n_rows) if weighted else np.ones(n_rows)
    return Sample(pd.DataFrame(columns), y, weights)


samples = st.builds(
    random_sample,
    seed=st.integers(0, 2**32),
    n_rows=st.sampled_from([40, 90, 20, 60, 9, 4, 1]),
    gap_rate=st.sampled_from([0.0, 0.1, 0.5]),
    weighted=st.booleans(),
)
