"""What holds for both of the multiway learners."""

import pickle
from datetime import date, datetime, timedelta
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from slow_classics import samples
from support import example_table

import hornbeam
from hornbeam import C45Classifier, HornbeamError, ID3Classifier
from hornbeam.growing.multiway import grower, scoring
from hornbeam.tree.validation import first_fault

both = pytest.mark.parametrize("learner", [ID3Classifier, C45Classifier])


@both
@settings(max_examples=40)
@given(samples)
def test_row_order_leaves_no_trace(learner, sample):
    order = np.random.default_rng(0).permutation(len(sample.y))
    shuffled = learner().fit(sample.X.iloc[order], sample.y[order], sample.weights[order])
    assert shuffled.tree_ == learner().fit(sample.X, sample.y, sample.weights).tree_


@both
def test_threads_and_batches_leave_no_trace(learner, monkeypatch):
    X, y = example_table("penguins", "year")
    weights = np.random.default_rng(0).uniform(1, 3, len(y))
    alone = learner(n_jobs=1).fit(X, y, weights).tree_
    monkeypatch.setattr(scoring, "WORTH_THREADS", 0)
    monkeypatch.setattr(grower, "CELLS_PER_CALL", 300)
    assert alone.n_leaves > 20
    assert learner(n_jobs=3).fit(X, y, weights).tree_ == alone


@both
@settings(max_examples=40)
@given(samples)
def test_sorting_a_column_finds_the_cuts_that_counting_does(learner, sample):
    counted = learner().fit(sample.X, sample.y, sample.weights).tree_
    with mock.patch.object(scoring, "WORTH_COUNTING", 0):
        assert learner().fit(sample.X, sample.y, sample.weights).tree_ == counted


@both
def test_rows_of_weight_zero_are_absent(learner):
    X, y = example_table("penguins", "species")
    kept = np.arange(len(y)) % 3 > 0
    assert learner().fit(X, y, kept * 2.0).tree_ == learner().fit(X[kept], y[kept], 2.0).tree_


@both
@pytest.mark.parametrize(
    "cells",
    [
        [1_750_000_000 + 10 * step for step in range(12)],
        [1e-9 * step for step in range(12)],
        [1 + step * 2.0**-52 for step in range(12)],
        [1.7e308 / 6 * step for step in range(-6, 6)],
        [date(2024, 2, 24) + timedelta(days=step) for step in range(12)],
        [datetime(2024, 5, 1) + timedelta(microseconds=step) for step in range(12)],
    ],
    ids=["large", "small", "adjacent", "huge", "dates", "times"],
)
def test_neighbours_are_parted_at_any_scale(learner, cells):
    y = [0] * 6 + [1] * 6
    model = learner().fit(pd.DataFrame({"x": cells}), y)
    assert first_fault(model.tree_) is None
    assert model.get_n_leaves() == 2
    assert model.predict(pd.DataFrame({"x": cells})).tolist() == y


@both
def test_ties_go_to_the_first_column(learner):
    X = pd.DataFrame({"a": range(12), "b": range(0, 120, 10)})
    assert learner().fit(X, [0] * 6 + [1] * 6).tree_.column[0] == 0


@both
@pytest.mark.parametrize(
    ("X", "y"),
    [
        (pd.DataFrame({"x": [1.0]}), ["a"]),
        (pd.DataFrame({"x": range(20)}), ["a"] * 20),
        (pd.DataFrame({"x": [None] * 6, "same": [7] * 6, "word": ["w"] * 6}), list("aaaabb")),
        (pd.DataFrame({"x": pd.Categorical([None] * 6)}), list("aaaabb")),
    ],
    ids=["one row", "one class", "no variety", "no levels"],
)
def test_nothing_to_learn_gives_one_leaf(learner, X, y):
    assert hornbeam.export_dict(learner().fit(X, y)) == "a"


@both
def test_sixty_levels_are_split_at_once(learner):
    levels = np.repeat(np.arange(60), 5)
    model = learner(categorical_features=[0]).fit(levels[:, None], levels % 3)
    assert (model.get_depth(), model.get_n_leaves()) == (1, 60)
    assert model.score(levels[:, None], levels % 3) == 1


@both
def test_a_tree_deeper_than_pythons_stack(learner):
    x = np.arange(1100)
    model = learner().fit(x[:, None], x % 2, np.full(len(x), 1e5))
    assert model.get_depth() > 1000
    assert model.score(x[:, None], x % 2) == 1


@both
def test_the_tree_survives_saving_and_pickling(learner, tmp_path):
    X, y = example_table("penguins", "species")
    model = learner().fit(X, y)
    hornbeam.save(model, tmp_path / "tree.json")
    loaded = hornbeam.load(tmp_path / "tree.json")
    assert loaded == model.tree_ == pickle.loads(pickle.dumps(model)).tree_
    assert [loaded.predict_one(row) for row in X.to_dict("records")] == model.predict(X).tolist()


@both
def test_infinity_is_refused_by_name(learner):
    with pytest.raises(HornbeamError, match='"x" holds infinity'):
        learner().fit(pd.DataFrame({"x": [1.0, 2.0, np.inf]}), [0, 1, 1])


@pytest.mark.parametrize("limit", ["MOST_COUNTS", "MOST_COPIES"])
def test_a_tree_too_large_to_hold_names_the_column(limit, monkeypatch):
    monkeypatch.setattr(grower, limit, 100)
    codes = [f"z{at // 5}" for at in range(200)] + [None] * 10
    with pytest.raises(HornbeamError, match=r'column "postcode" .* 40 categories'):
        C45Classifier().fit(pd.DataFrame({"postcode": codes}), np.arange(210) // 5 % 2)


@pytest.mark.parametrize(
    "model",
    [
        ID3Classifier(max_depth=0),
        ID3Classifier(min_samples_split=1),
        ID3Classifier(n_jobs=0),
        C45Classifier(prune="cv"),
        C45Classifier(prune="pessimistic"),
        C45Classifier(confidence=0),
        C45Classifier(confidence=0.95),
        C45Classifier(min_cases=0),
        C45Classifier(min_cases="2"),
    ],
    ids=repr,
)
def test_a_bad_parameter_is_named(model):
    name = repr(model).partition("(")[2].partition("=")[0]
    with pytest.raises(HornbeamError, match=f"^{name} must be"):
        model.fit([[0], [1]], [0, 1])
