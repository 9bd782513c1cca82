"""C4.5 gives the trees that Weka 3.6.14's J48 printed, counts included."""

import csv
import re
from collections import Counter

import pandas as pd
import pytest
from support import data_path, real_table

from hornbeam import C45Classifier, read_table
from hornbeam.tree.validation import first_fault

CSV_TABLES = [
    "banknote",
    "car-evaluation",
    "german-credit",
    "house-votes-84",
    "iris",
    "mushroom",
    "penguins",
    "soybean",
    "titanic",
]
ARFF_TABLES = ["labor", "weather.nominal"]
LINE = re.compile(r"((?:\|   )*)(\S+) (<=|>|=) (.*?)(?:: (.*) \(([\d.]+)(?:/([\d.]+))?\))?")


def arff_table(name):
    """J48 takes the categories of an ARFF file in their declared order."""
    header, body = data_path(f"data/as-published/{name}.arff").read_text().split("@data\n")
    declared = re.findall(r"^@attribute '?([\w-]+)'? (.*)", header, re.MULTILINE)
    lines = [line for line in body.splitlines() if line and not line.startswith("%")]
    table = pd.DataFrame(csv.reader(lines, quotechar="'"), columns=[name for name, _ in declared])
    for column, kind in declared:
        cells = table[column].where(table[column] != "?")
        levels = re.findall(r"[\w-]+", kind)
        is_number = kind.strip() == "numeric"
        table[column] = cells.astype(float if is_number else pd.CategoricalDtype(levels, True))
    return table.iloc[:, :-1], table.iloc[:, -1]


def printed_branches(text):
    """Each line of J48's tree: depth, column, sign, value and, for a leaf, class and counts."""
    branches = []
    for line in text.split("\n\n")[1].splitlines():
        indent, column, sign, value, label, weight, errors = LINE.fullmatch(line).groups()
        leaf = label and (label, float(weight), float(errors or 0))
        branches.append(
            (len(indent) // 4, column, sign, value if sign == "=" else float(value), leaf)
        )
    return branches


def own_branches(tree):
    """The same of our tree, to the six and two decimals that J48 prints."""
    branches, waiting = [], list(tree.children(0))[::-1]
    while waiting:
        node = waiting.pop()
        waiting += list(tree.children(node))[::-1]
        parent = tree.parent[node]
        column, branch = tree.schema.columns[tree.column[parent]], node - tree.first_child[parent]
        if column.is_category:
            sign, value = "=", str(column.levels[branch])
        else:
            sign, value = ("<=", ">")[branch], round(float(tree.threshold[parent]), 6)
        leaf = None
        if not tree.n_children[node]:
            weight = float(tree.weight[node])
            errors = weight - float(tree.class_weights[node].max())
            leaf = (str(tree.prediction[node]), round(weight, 2), round(errors, 2))
        branches.append((int(tree.node_depth[parent]), column.name, sign, value, leaf))
    return branches


@pytest.mark.parametrize("name", CSV_TABLES + ARFF_TABLES)
def test_the_tree_is_j48s(name):
    X, y = arff_table(name) if name in ARFF_TABLES else real_table(name)
    printed = data_path(f"reference/j48/{name}.txt").read_text()
    model = C45Classifier().fit(X, y)

    assert first_fault(model.tree_) is None
    assert own_branches(model.tree_) == printed_branches(printed)
    figures = [int(figure) for figure in re.findall(r":\s+(\d+)$", printed, re.MULTILINE)]
    assert figures == [model.get_n_leaves(), model.tree_.n_nodes, (model.predict(X) == y).sum()]


@pytest.mark.parametrize("name", ARFF_TABLES)
def test_an_arff_file_gives_the_same_branches_in_sorted_order(name):
    table = read_table(data_path(f"data/as-published/{name}.arff"))
    model = C45Classifier().fit(table.drop_columns(table.column_names[-1]), table.columns[-1])
    printed = data_path(f"reference/j48/{name}.txt").read_text()
    assert Counter(own_branches(model.tree_)) == Counter(printed_branches(printed))
