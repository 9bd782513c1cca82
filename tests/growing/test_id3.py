import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from slow_classics import assert_same_tree, samples, slow_id3
from support import example_table

from hornbeam import ID3Classifier, UnknownCategoryWarning, export_dict
from hornbeam.growing.id3 import Id3Grower
from hornbeam.learners.recipe import recipe_of
from hornbeam.tree.validation import first_fault


@settings(max_examples=200)
@given(samples, st.sampled_from([None, None, 2]), st.sampled_from([2, 2, 7]))
def test_the_tree_is_that_of_the_slow_version(sample, max_depth, min_samples_split):
    model = ID3Classifier(max_depth=max_depth, min_samples_split=min_samples_split)
    tree = model.fit(sample.X, sample.y, sample.weights).tree_
    assert first_fault(tree) is None
    assert_same_tree(tree, slow_id3(sample.cases, sample.levels, max_depth, min_samples_split))
    arrived = np.bincount(model.apply(sample.X), minlength=tree.n_nodes)
    assert np.array_equal(arrived, np.where(tree.n_children, 0, tree.rows))


def test_the_contest_on_the_fish_table():
    X, y = example_table("fish")
    model = ID3Classifier().fit(X, y)
    contest = Id3Grower(recipe_of(model).encode(X, y), model.tree_.settings).contest(np.arange(5))
    assert contest.gain.round(3).tolist() == [0.420, 0.171]
    assert contest.winner == 0


def test_the_contest_gives_cuts_as_the_tree_stores_them():
    X, y = pd.DataFrame({"x": [step / 10 for step in range(12)]}), [0] * 2 + [1] * 10
    model = ID3Classifier().fit(X, y)
    contest = Id3Grower(recipe_of(model).encode(X, y), model.tree_.settings).contest(np.arange(12))
    assert contest.threshold.tolist() == [0.15] == [model.tree_.threshold[0]]


def test_identical_rows_give_the_most_frequent_label():
    assert export_dict(ID3Classifier().fit([[1, 1]] * 3, ["no", "no", "yes"])) == "no"


def test_no_gain_makes_a_leaf():
    assert ID3Classifier().fit([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]).get_n_leaves() == 1


def test_a_gap_is_one_more_category_and_takes_unknown_ones():
    model = ID3Classifier().fit(
        pd.DataFrame({"colour": ["red", "red", "blue", None]}), list("aabc")
    )
    assert export_dict(model) == {"colour": {"blue": "b", "red": "a", None: "c"}}
    with pytest.warns(UnknownCategoryWarning, match="green"):
        assert model.predict(pd.DataFrame({"colour": ["green", None]})).tolist() == ["c", "c"]


def test_gaps_alone_can_be_the_question_about_a_number():
    model = ID3Classifier().fit(pd.DataFrame({"x": [*range(11), None, None]}), [0] * 11 + [1] * 2)
    assert export_dict(model) == {"x": {"present": 0, None: 1}}


@pytest.mark.parametrize(("n_values", "n_branches"), [(10, 10), (11, 2)])
def test_ten_numbers_are_categories_and_eleven_are_cut(n_values, n_branches):
    x = np.repeat(np.arange(n_values) / 2, 40)  # the last values lie beyond the first glance
    tree = ID3Classifier().fit(x[:, None], x > 2).tree_
    assert tree.n_children[0] == n_branches


def test_rows_of_weight_zero_add_no_number():
    x, weights = np.arange(12.0)[:, None], [1] * 10 + [0] * 2
    tree = ID3Classifier().fit(x, x[:, 0] > 4, weights).tree_
    assert tree.schema.columns[0].levels == tuple(range(10))


def test_the_users_array_is_left_alone():
    X = np.array([[5.0], [7.0], [9.0]])
    model = ID3Classifier().fit(X, [0, 1, 0])
    assert X.ravel().tolist() == [5, 7, 9]
    assert model.predict(X).tolist() == [0, 1, 0]


def test_folds_share_the_schema_of_the_whole_table():
    X, y = pd.DataFrame({"few": [1, 2, 3] * 4, "many": range(12)}), [0, 1, 1] * 4
    model = ID3Classifier()
    data = recipe_of(model).encode(X, y)
    tree = recipe_of(model).learn(data.take(np.array([0, 1, 3, 4])))
    assert [column.levels for column in tree.schema.columns] == [(1, 2, 3), ()]
    assert tree.predict_encoded(data.values[:2]).tolist() == [0, 1]
