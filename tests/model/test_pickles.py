"""Pickles made by a release must load for ever. Add to the fixtures, but never rewrite one."""

import pickle

import numpy as np
import pytest
from model_kinds import FORMAT_1_KINDS, KINDS, fitted, penguins
from support import ROOT

import hornbeam
import hornbeam.sklearn

FIXTURES = ROOT / "tests" / "fixtures"
formats = pytest.mark.parametrize("version", [1, 2])
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def unpickled(name, version):
    path = FIXTURES / f"format-{version}" / "pickles" / f"{name}.pickle"
    return pickle.loads(path.read_bytes())


def loaded(name, version):
    return hornbeam.load(FIXTURES / f"format-{version}" / f"{name}.json")


@pytest.mark.parametrize("kind", [kind for kind in FORMAT_1_KINDS if kind != "tuned"])
def test_an_estimator_is_whole_and_the_same_settings_grow_the_same_tree(kind):
    old, (new, X) = unpickled(kind, 1), fitted(kind)
    assert type(old) is type(new)
    assert vars(old).keys() == vars(new).keys()
    assert old.get_params() == new.get_params()
    assert old.tree_ == new.tree_ == loaded(kind, 1)
    assert getattr(old, "pruning_table_", None) == getattr(new, "pruning_table_", None)
    assert old.predict(X).tolist() == new.predict(X).tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_so_is_one_of_format_2(kind):
    old, (new, X) = unpickled(kind, 2), fitted(kind)
    assert type(old) is type(new)
    assert vars(old).keys() == vars(new).keys()
    assert old.get_params() == new.get_params()
    assert old.tree_ == loaded(kind, 2)
    assert old.predict(X).tolist() == loaded(kind, 2).predict(X).tolist()
    if not kind.startswith(("automatic", "tuned")):  # which may find better trees
        assert old.apply(X).tolist() == new.apply(X).tolist()
        np.testing.assert_allclose(old.tree_.value, new.tree_.value, rtol=1e-12)


@formats
@pytest.mark.parametrize(
    ("name", "target"), [("tuned", "species"), ("tuned-regressor", "body_mass_g")]
)
def test_a_tuned_estimator_keeps_its_search(name, target, version):
    old, (X, y) = unpickled(name, version), penguins(target)
    assert [trial.leaves for trial in old.trials_ if trial.chosen] == [old.get_n_leaves()]
    assert old.size_table_[0].leaves == 1
    assert old.best_estimator_.tree_ == old.tree_
    assert old.score(X, y) > 0.7


@formats
def test_a_bare_tree_prints_itself(version):
    tree = unpickled("tree", version)
    assert type(tree) is hornbeam.Tree
    assert str(tree) == hornbeam.export_text(loaded("classifier", version))


@formats
def test_an_unfitted_estimator_can_be_fitted(version):
    assert unpickled("unfitted", version).fit(*penguins()).get_depth() == 2


def test_the_drop_in_classes_keep_their_names():
    """A fitted one holds scikit-learn's structure, which is for scikit-learn to keep readable."""
    models = unpickled("drop-in", 2)
    assert [type(each) for each in models] == [
        getattr(hornbeam.sklearn, name) for name in hornbeam.sklearn.__all__
    ]
    assert [each.fit([[0], [1], [2]], [0, 1, 2]).get_n_leaves() for each in models] == [2, 2]
