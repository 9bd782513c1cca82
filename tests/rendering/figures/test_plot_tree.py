import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from matplotlib import pyplot
from pictures import assert_legible, new_axes, prose, texts
from support import EXAMPLES, example_table

from hornbeam import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    HornbeamError,
    ID3Classifier,
    UnknownCategoryWarning,
    plot_tree,
    save,
)
from hornbeam.rendering.figures.folding import fold
from hornbeam.rendering.figures.histograms import histogram
from hornbeam.rendering.figures.registry import style_of
from hornbeam.rendering.figures.rows import Labels, samples
from hornbeam.rendering.palette import PAPER
from hornbeam.table.dataset import NO_EXTRAS

GOLF_SCRIPT = """
import matplotlib.pyplot as plt
import pandas as pd
from sklearn.metrics import accuracy_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, plot_tree

golf = pd.get_dummies(pd.read_csv(path), columns=["Outlook"], prefix="", prefix_sep="", dtype=int)
golf["Wind"] = golf["Wind"].astype(int)
X = golf[["sunny", "overcast", "rainy", "Temperature", "Humidity", "Wind"]]
y = (golf["Play"] == "Yes").astype(int)
X_train, X_test, y_train, y_test = train_test_split(X, y, train_size=0.5, shuffle=False)

model = DecisionTreeClassifier()
model.fit(X_train, y_train)
accuracy = accuracy_score(y_test, model.predict(X_test))

plt.figure(figsize=(20, 10))
plot_tree(
    model, filled=True, feature_names=X.columns, class_names=["Not Play", "Play"], impurity=False
)
"""


def drawn(model, *data, **options):
    return plot_tree(model, *data, ax=new_axes(), **options)


def on_the_path(labels):
    """The highlighted answers, which are white on a dark ground and not bold as verdicts are."""
    white = [each for each in labels if each.get_color() == PAPER]
    return prose([each for each in white if each.get_fontweight() == "normal"])


@pytest.mark.parametrize("library", ["sklearn.tree", "hornbeam"])
def test_the_golf_script_runs_with_only_its_import_changed(library):
    script = {"path": EXAMPLES / "golf.csv"}
    exec(GOLF_SCRIPT.replace("from sklearn.tree", f"from {library}"), script)
    assert len(pyplot.get_fignums()) == 1
    labels = list(pyplot.gca().texts)
    assert "overcast" in prose(labels)
    if library == "hornbeam":
        assert script["accuracy"] == 10 / 14
        shown = texts(labels)
        assert (shown.count("overcast"), shown.count("Temperature")) == (1, 4)
        for cut in (0.5, 77.5, 66.5, 70.5, 73.5):
            assert shown.count(f"≤ {cut}") == shown.count(f"> {cut}") == 1
        assert shown.count("100% Play") == shown.count("100% Not Play") == 3
        assert_legible(labels)


def test_takes_every_keyword_of_scikit_learn():
    theirs = inspect.signature(sklearn.tree.plot_tree).parameters
    assert set(theirs) <= set(inspect.signature(plot_tree).parameters)


@pytest.mark.parametrize(
    ("options", "shown", "absent"),
    [
        ({}, "#0 · 344 rows", "gini"),
        ({"impurity": True}, "gini 0.636", None),
        ({"impurity": True, "precision": 1}, "gini 0.6", "gini 0.63"),
        ({"proportion": True}, "#0 · 100.0% of rows", "#0 · 344"),
        ({"node_ids": False}, "344 rows", "#"),
        ({"label": "root"}, "#0 · 344 rows", "129 rows"),
        ({"label": "none"}, "#0 · 344", "· 344 rows"),
        ({"feature_names": list("abcdefg")}, "d", "flipper"),
        ({"class_names": ["A", "C", "G"]}, "100% G", "Gentoo"),
        ({"class_names": True}, "100% Gentoo", None),
        ({"title": "Which penguin?"}, "Which penguin?", "Predicting"),
        ({"title": ""}, "Adelie", "learnt from"),
        ({"max_depth": 0}, "5 leaves folded", "flipper"),
        ({"max_depth": 1}, "3 leaves folded", "bill_length"),
        ({"max_leaves": 3}, "bill_length_mm", "Biscoe"),
    ],
)
def test_keywords(penguins, options, shown, absent):
    labels = drawn(penguins[0], **options)
    assert shown in texts(labels)
    assert absent is None or absent not in prose(labels)


def test_fill_colors(penguins):
    ax = new_axes()
    plot_tree(penguins[0], fill_colors=["red", "lime", "blue"], ax=ax)
    fills = {tuple(colour) for colour in ax.collections[0].get_facecolors()}
    assert {(1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)} <= fills


@pytest.mark.parametrize("orientation", ["top-down", "left-right"])
def test_every_branch_has_its_answer(orientation):
    X, y = example_table("golf")
    model = ID3Classifier(max_depth=1).fit(X[["Outlook"]], y)
    shown = texts(drawn(model, orientation=orientation))
    assert {"Outlook", '"sunny"', '"overcast"', '"rainy"'} <= set(shown)


def test_a_branch_for_gaps_alone():
    model = DecisionTreeClassifier().fit(pd.DataFrame({"x": [7, 7, None, None]}), [0, 0, 1, 1])
    assert {"present", "missing"} <= set(texts(drawn(model)))


def test_a_long_answer_keeps_its_end():
    levels = [f"quite a long name for level {at} of this column" for at in range(7)]
    X = pd.DataFrame({"kind": [*levels, None, "other"]})
    labels = drawn(DecisionTreeClassifier().fit(X, [0] * 8 + [1]))
    assert "others, or missing" in prose(labels)


def test_a_cut_is_shown_in_full_on_one_line():
    cut = -1.2345678901234567e-100
    model = DecisionTreeClassifier(thresholds="observed").fit([[-1], [cut]], [0, 1])
    assert f"≥ {cut}" in texts(drawn(model))


def test_the_cost_line_is_where_predict_turns():
    x = np.repeat(np.arange(4.0), 100)[:, None]
    y = np.concatenate([np.arange(100) < bad for bad in (2, 16, 17, 40)])
    model = DecisionTreeClassifier(costs={(True, False): 5}).fit(x, y)
    assert model.predict([[1], [2]]).tolist() == [False, True]
    assert style_of(model.tree_).axis([]).threshold == pytest.approx(1 / 6)
    assert "predicts y = True when its share is over 17%" in prose(drawn(model))


def test_weights_are_not_passed_off_as_rows():
    model = DecisionTreeClassifier().fit([[0], [0], [1]], ["a", "b", "b"], sample_weight=[9, 1, 90])
    labels = drawn(model)
    assert {"#1 · 2 rows", "90.0% a", "#2 · 1 row"} <= set(texts(labels))
    assert "weighted shares" in prose(labels)


@pytest.mark.parametrize("form", ["position", "dict", "series", "list"])
def test_a_rows_path(penguins, form):
    model, X, _ = penguins
    cells = X.iloc[200]
    row = {"position": 200, "dict": cells.to_dict(), "series": cells, "list": list(cells)}[form]
    labels = drawn(model, X, row=row)
    assert on_the_path(labels) == '> 206.5 "Biscoe"'
    assert f"Its prediction: {model.predict(X[200:201])[0]}" in prose(labels)
    assert f"this row: {cells['flipper_length_mm']:.0f}" in texts(labels)


def test_a_new_category_shows_why_it_went_its_way():
    X = pd.DataFrame({"colour": ["red", "red", "red", "blue"]})
    model = DecisionTreeClassifier().fit(X, [0, 0, 0, 1])
    with pytest.warns(UnknownCategoryWarning):
        assert model.predict([{"colour": "green"}]) == [0]
    labels = drawn(model, row={"colour": "green"})
    assert on_the_path(labels) == '"red", or missing'
    assert "this row: green (new, so taken as missing)" in prose(labels)


def test_a_blended_row_takes_every_branch():
    X = pd.DataFrame({"colour": ["red"] * 6 + ["blue"] * 2})
    labels = drawn(C45Classifier(prune=False).fit(X, [0] * 6 + [1] * 2), row={"colour": None})
    assert on_the_path(labels) == '"blue" (25% of this row) "red" (75% of this row)'


def test_folding_keeps_a_rows_path_open():
    X = np.random.default_rng(0).random((400, 2))
    model = DecisionTreeRegressor().fit(X, X[:, 0] ** 8)
    leaf = model.apply(X[:1])[0]
    labels = drawn(model, row=X[0], max_leaves=model.tree_.node_depth[leaf] + 1)
    assert f"#{leaf}" in prose(labels).split()


@pytest.mark.parametrize("model", [DecisionTreeClassifier(max_depth=4), C45Classifier()])
def test_histograms_hold_the_rows_that_training_counted(model):
    X, y = example_table("penguins", "species")
    tree = model.fit(X, y).tree_
    found = samples(
        tree,
        fold(tree, None, 64),
        values := tree.encode(X),
        Labels.of(tree, values, None, NO_EXTRAS),
    )
    assert sorted(found) == np.flatnonzero(tree.n_children).tolist()
    assert [found[node].share.sum() for node in found] == pytest.approx(tree.rows[list(found)])


@pytest.mark.parametrize("thresholds", ["midpoint", "observed"])
def test_no_bar_lies_across_the_cut(thresholds):
    x = np.arange(101.0)[:, None]
    tree = DecisionTreeClassifier(thresholds=thresholds).fit(x, x[:, 0] >= 37).tree_
    style = style_of(tree)
    sample = samples(tree, fold(tree, None, 2), x, Labels.of(tree, x, x[:, 0] >= 37, NO_EXTRAS))[0]
    shapes = histogram(style, 0, sample, None).shapes
    cut = next(shape for shape in shapes if shape.dashed).path.vertices[0, 0]
    low, high = ([s.path.get_extents() for s in shapes if s.fill == c] for c in style.class_colours)
    assert max(bar.x1 for bar in low) < cut < min(bar.x0 for bar in high)
    heights = [sum(bar.height for bar in bars) for bars in (low, high)]
    assert heights[0] / heights[1] == pytest.approx(37 / 64)


def test_histograms_of_other_rows(penguins):
    model, X, y = penguins
    labels = drawn(model, X[:4], ["Emperor", *y[1:4]])
    assert "no row of X gets here" in texts(labels)
    assert_legible(labels)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature_names": ["a"]}, "feature_names needs one entry for each column: 7, not 1"),
        ({"class_names": "abc"}, "class_names needs one entry for each class: 3, not 1"),
        ({"fill_colors": ["red", "blue", "grean"]}, "grean"),
        ({"label": "some"}, "label"),
        ({"orientation": "topdown"}, "top-down"),
        ({"max_depth": -1}, "max_depth"),
        ({"max_leaves": 0}, "max_leaves"),
        ({"precision": 1.5}, "precision"),
        ({"fontsize": 0}, "fontsize"),
        ({"y": [1]}, "without X"),
        ({"row": 3}, "X is not given"),
        ({"row": {"island": "Dream"}}, "flipper_length_mm"),
    ],
)
def test_bad_arguments_are_named_and_leave_the_axes_alone(penguins, options, message):
    ax = new_axes()
    line = ax.plot([1, 2])[0]
    with pytest.raises(HornbeamError, match=message):
        plot_tree(penguins[0], ax=ax, **options)
    assert list(ax.lines) == [line]


def test_bad_models_and_tables(penguins):
    model, X, y = penguins
    with pytest.raises(HornbeamError, match="not fitted"):
        drawn(DecisionTreeClassifier())
    with pytest.raises(HornbeamError, match="one target"):
        drawn(DecisionTreeRegressor().fit([[0], [1]], [[0, 1], [1, 0]]))
    with pytest.raises(HornbeamError, match="no row 344"):
        drawn(model, X, row=344)
    with pytest.raises(HornbeamError, match="344"):
        drawn(model, X, y[:10])


def test_drawing_a_saved_tree_needs_no_learner(penguins, tmp_path):
    save(penguins[0], tmp_path / "tree.json")
    code = (
        "import sys, hornbeam; hornbeam.load(sys.argv[1])._repr_svg_();"
        "print({'sklearn', 'numba', 'pandas', 'matplotlib.pyplot'} & set(sys.modules))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "tree.json"], text=True
    )
    assert output == "set()\n"
