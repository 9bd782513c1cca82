"""A criterion, a learner and a kind of target can each be added as docs/architecture.md says."""

import re

import numpy as np
import pytest
from support import ROOT, example_table

import hornbeam
from hornbeam.candidates.cart import CartSearch
from hornbeam.estimators.base import TreeClassifier, TreeRegressor
from hornbeam.growing import cart
from hornbeam.growing.nodes import Node
from hornbeam.learners.base import Learner
from hornbeam.learners.parameters import Parameter, whole_number
from hornbeam.learners.registry import LEARNERS, learn
from hornbeam.outcomes.classes import Classes
from hornbeam.outcomes.criteria import ClassCriterion, SquaredError
from hornbeam.outcomes.numbers import Numbers
from hornbeam.outcomes.registry import OUTCOMES
from hornbeam.settings import Settings
from hornbeam.table.dataset import encode_dataset
from hornbeam.tree.builder import Builder

SOURCES = {
    path.relative_to(ROOT / "src" / "hornbeam").as_posix(): path.read_text()
    for path in (ROOT / "src" / "hornbeam").rglob("*")
    if path.suffix in (".py", ".html")
}


def files_with(pattern):
    return sorted(name for name, text in SOURCES.items() if re.search(pattern, text))


def every_output(model, X, y, folder):
    hornbeam.write_report(model, X, y, folder / "report.html", cv=2)
    assert hornbeam.check(model, X, y)
    assert "<svg" in model.tree_._repr_svg_()
    assert "SELECT" in hornbeam.export_sql(model)
    assert len(hornbeam.rules(model)) == model.get_n_leaves()
    assert (result := hornbeam.evaluate(model, X, y, cv=2)).mean > result.baseline
    assert hornbeam.candidate_splits(model, X, y)[0].chosen
    return (folder / "report.html").read_text()


def test_a_new_criterion(monkeypatch, tmp_path):
    class Misclassification(ClassCriterion):
        measure = "error rate"

        @staticmethod
        def terms(shares):
            return shares * (np.arange(shares.shape[-1]) != shares.argmax(axis=-1, keepdims=True))

        @staticmethod
        def formula(shares):
            return f"1 - max({', '.join(shares)})"

    monkeypatch.setitem(Classes.criteria, "errors", Misclassification)
    X, y = example_table("penguins", "species")
    model = hornbeam.DecisionTreeClassifier(criterion="errors", max_depth=2, prune="cv", cv=2).fit(
        X, y
    )
    assert model.tree_.impurity[0] == pytest.approx(1 - 152 / 344)
    assert "error rate = 1 - max(152/344, 68/344, 124/344)" in every_output(model, X, y, tmp_path)


@pytest.mark.parametrize(
    ("base", "usual", "target"),
    [
        (TreeClassifier, hornbeam.DecisionTreeClassifier, "species"),
        (TreeRegressor, hornbeam.DecisionTreeRegressor, "body_mass_g"),
    ],
)
def test_a_new_learner(base, usual, target, monkeypatch, tmp_path):
    class Stump(Learner):
        name, defaults = "One rule", Settings(algorithm="stump", max_depth=1)
        outcomes = Classes, Numbers

        def parameters(self, outcome):
            return {"n_columns": Parameter(whole_number(1))}

        def learn(self, table, settings, options):
            tree, root = Builder(table, settings), Node(table, settings, np.arange(len(table)))
            tree.split(0, cart.best_split(root, range(options.given["n_columns"])).conditions)
            tree.recount(table)
            return tree.freeze(table.profile())

        def search(self, replay):
            return CartSearch(replay)

    class StumpEstimator(base):
        _learner, n_jobs, n_columns = Stump(), None, 7

    monkeypatch.setitem(LEARNERS, "stump", Stump())
    X, y = example_table("penguins", target)
    X, y = X[y.notna()], y.dropna()
    model = StumpEstimator().fit(X, y)
    assert str(model.tree_) == str(usual(max_depth=1).fit(X, y).tree_)
    assert "One rule" in every_output(model, X, y, tmp_path)


def test_a_new_kind_of_target(monkeypatch, tmp_path):
    class Hundreds(Numbers):
        criteria = {"hundreds": SquaredError}  # noqa: RUF012

        def decide(self, outputs):
            return outputs.round(-2)

    class HundredsRegressor(hornbeam.DecisionTreeRegressor):
        _outcome = Hundreds

    monkeypatch.setattr("hornbeam.outcomes.registry.OUTCOMES", [*OUTCOMES, Hundreds])
    X, y = example_table("penguins", "body_mass_g")
    X, y = X[y.notna()], y.dropna()
    model = HundredsRegressor(criterion="hundreds", max_depth=2).fit(X, y)
    usual = hornbeam.DecisionTreeRegressor(max_depth=2).fit(X, y)
    assert model.predict(X).tolist() == usual.predict(X).round(-2).tolist()
    assert f"{model.predict(X).max():,.0f}\n" in str(model.tree_)
    assert "typically off by" in every_output(model, X, y, tmp_path)


def test_an_unknown_algorithm_is_refused_and_not_taken_for_another():
    tree = hornbeam.DecisionTreeClassifier().fit([[0], [1]], [0, 1]).tree_
    with pytest.raises(hornbeam.HornbeamError, match='no algorithm "oak"'):
        hornbeam.candidate_splits(tree.with_settings(algorithm="oak"), [[0], [1]], [0, 1])


def test_a_criterion_for_another_kind_of_target_never_reaches_a_kernel():
    with pytest.raises(hornbeam.HornbeamError, match='"gini" does not suit the target'):
        learn(encode_dataset(np.eye(200), np.arange(200), task="regression"), Settings())


def test_few_files_choose_between_classes_and_numbers():
    """The kernels' inner loops, which test a flag in their rules, are left aside."""
    by_name = r'\.is_classifier|[=!]= "(classification|regression)"|Classes: \w+, Numbers'
    by_classes = (
        r'(if|not|and|or) [\w.\[\]]*(?<!rules)\.classes( else|:|\n)|has_classes|"classes"\]'
    )
    found = [name for name in files_with(f"{by_name}|{by_classes}") if "kernels/" not in name]
    assert len(found) <= 15, found


def test_few_files_choose_between_algorithms():
    assert len(found := files_with(r'"(cart|id3|c45)"')) <= 5, found
    assert files_with(r"algorithm [=!]=") == []


def test_only_estimators_call_their_private_methods():
    names = re.findall(
        r"def (_[a-z]\w*)\(self", "".join(map(SOURCES.get, files_with("TreeEstimator")))
    )
    assert (
        files_with(rf"(?<!self)(?<!super\(\))\.({'|'.join(set(names) - {'_repr_mimebundle_'})})\(")
        == []
    )
