"""The classes of `hornbeam.sklearn` beside our own estimators, and Shapley values beside SHAP's."""

from functools import partial

import shap

import hornbeam
import hornbeam.sklearn
from benchmarks import peers, tables
from benchmarks.fitting import TASKS
from benchmarks.measuring import print_table, seconds, timed_in_turn, times

WITH_CATEGORIES = {
    "german-credit, in full": lambda: peers.Task(*tables.public("german-credit")),
    "adult, in full": lambda: peers.Task(*tables.public("adult")),
    "diamonds, in full": lambda: peers.Task(*tables.public("diamonds"), criterion="squared_error"),
}
FITTED = TASKS | WITH_CATEGORIES
EXPLAINED = "500,000 × 20, depth 8", "Regression, 500,000 × 20, depth 10", "magic, in full"
EXPLAINED_ROWS = 2_000


def fitting_row(title):
    task = FITTED[title]()
    works = partial(peers.fit_hornbeam, task), partial(peers.fit_sklearn, task, hornbeam.sklearn)
    for work in works:
        work()
    own, dropped_in = timed_in_turn(*works)
    return title, seconds(own), seconds(dropped_in), f"**{dropped_in / own:.2f}**"


def shapley_row(title):
    task = TASKS[title]()
    model, X = peers.fit_hornbeam(task), task.X[:EXPLAINED_ROWS]
    explainer = shap.TreeExplainer(hornbeam.to_sklearn(model, X))
    works = partial(hornbeam.contributions, model, X), partial(explainer.shap_values, X)
    apart = abs(works[0]().values - works[1]()).max()
    ours, theirs = timed_in_turn(*works)
    return title, seconds(ours), seconds(theirs), f"**{times(theirs / ours)}**", f"{apart:.0e}"


def main():
    print_table(["Table", "Own estimator", "Drop-in", "Ratio"], map(fitting_row, FITTED))
    heads = ["Tree", "Hornbeam", "SHAP", "Our speed", "Largest difference"]
    print_table(heads, map(shapley_row, EXPLAINED))
