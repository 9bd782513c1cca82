"""No two labels overlap and none is clipped, measured on what Matplotlib draws."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from pictures import WORDS, assert_legible, boxes, labelled_table, new_axes, prose, texts
from support import real_table

from hornbeam import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, plot_tree, prune
from hornbeam.rendering.figures.fonts import text_width, wrap

# A glyph that no font has would be measured as an empty box.
pytestmark = pytest.mark.filterwarnings("error:Glyph", "error:No installed font")


def grown(X, y, leaves):
    kind = DecisionTreeRegressor if y.dtype.kind == "f" else DecisionTreeClassifier
    model = kind(max_leaf_nodes=max(leaves, 2)).fit(X, y)
    return prune(model, max_leaf_nodes=1) if leaves == 1 else model.tree_


@pytest.mark.parametrize(
    ("leaves", "words", "n_classes", "orientation", "with_data"),
    [
        (1, "long", 2, "auto", True),
        (1, "chinese", 0, "left-right", False),
        (2, "chinese", 2, "auto", True),
        (3, "unbroken", 0, "top-down", True),
        (5, "long", 28, "top-down", True),
        (8, "chinese", 3, "top-down", True),
        (8, "unbroken", 2, "left-right", True),
        (13, "long", 0, "auto", True),
        (21, "chinese", 0, "auto", False),
        (32, "long", 3, "top-down", False),
        (64, "long", 2, "auto", False),
        (64, "chinese", 5, "auto", False),
    ],
)
def test_labels_stay_apart(leaves, words, n_classes, orientation, with_data):
    X, y = labelled_table(WORDS[words], n_classes)
    tree = grown(X, y, leaves)
    assert tree.n_leaves == leaves
    data = {"X": X, "y": y, "row": 0, "impurity": True} if with_data else {}
    labels = plot_tree(tree, orientation=orientation, ax=new_axes(), **data)
    assert_legible(labels)
    assert min(label.get_fontsize() for label in labels) >= 8.5
    assert "folded" not in prose(labels)


def test_the_measure_catches_overlap_and_clipping():
    ax = new_axes()
    first = ax.text(0.5, 0.5, "first")
    with pytest.raises(AssertionError, match="second"):
        assert_legible([first, ax.text(0.51, 0.51, "second")])
    with pytest.raises(AssertionError, match="outside"):
        assert_legible([first, ax.text(1.2, 0.5, "outside")])


@pytest.mark.parametrize(
    ("table", "model"),
    [
        ("titanic", DecisionTreeClassifier(max_leaf_nodes=7)),
        ("german-credit", DecisionTreeClassifier(max_leaf_nodes=6, costs={("bad", "good"): 5})),
        ("soybean", C45Classifier()),
        ("auto-mpg", DecisionTreeRegressor(max_leaf_nodes=6)),
    ],
)
def test_real_tables(table, model):
    X, y = real_table(table)
    assert_legible(plot_tree(model.fit(X, y), X, y, row=5, max_leaves=24, ax=new_axes()))


@pytest.mark.parametrize("orientation", ["top-down", "left-right"])
@pytest.mark.parametrize(
    ("x", "y"),
    [
        (1750000000 + np.array([0, 10, 20, 30]), [0.0, 0, 1, 1]),
        ([1e-9, 2e-9, 7e-9, 8e-9], [1e-12, 1e-12, 3e-12, 4e-12]),
        ([-1e300, 0, 1, 1e300], 1e9 + np.array([0.0, 0, 1, 1])),
        ([3, 8, np.nan, np.nan], [-5e15, -5e15, 5e15, 5e15]),
        ([7, 7, np.nan, np.nan], [0.0, 0, 1, 1]),
        ([1, 2, 3, 4], [99.9] * 4),
    ],
)
def test_extreme_numbers(x, y, orientation):
    X = pd.DataFrame({"x": x})
    model = DecisionTreeRegressor().fit(X, y)
    labels = plot_tree(model, X, y, row=3, orientation=orientation, ax=new_axes())
    assert_legible(labels)
    assert not {"nan", "inf", "-inf"} & set(prose(labels).split())


def test_five_thousand_leaves_fold():
    X = np.random.default_rng(0).random((5_000, 3))
    model = DecisionTreeRegressor().fit(X, X.sum(axis=1))
    assert model.tree_.n_leaves == 5_000
    labels = plot_tree(model, ax=new_axes())
    assert_legible(labels)
    folds = [text.split()[0] for text in texts(labels) if text.endswith("leaves folded")]
    assert (len(folds), sum(map(int, folds))) == (64, 5_000)
    assert "5,000 of the 5,000 leaves are folded away" in prose(labels)


@pytest.mark.parametrize("fontsize", [6, 22])
def test_any_size_of_text(penguins, fontsize):
    labels = plot_tree(penguins[0], fontsize=fontsize, ax=new_axes())
    assert_legible(labels)
    assert next(each for each in labels if each.get_text() == "Gentoo").get_fontsize() < fontsize
    assert labels[0].get_fontsize() == pytest.approx(1.4 * fontsize)


@pytest.mark.parametrize("layout", [None, "tight", "constrained"])
def test_two_trees_share_a_figure(penguins, layout):
    figure = Figure(layout=layout)
    left, right = figure.subplots(1, 2)
    labels = plot_tree(penguins[0], ax=left, max_depth=1) + plot_tree(penguins[0], ax=right)
    figure.draw_without_rendering()
    assert_legible(labels)


def test_leaves_share_a_baseline(penguins):
    labels = plot_tree(penguins[0], ax=new_axes())
    verdicts = [each for each in labels[5:] if each.get_text() in penguins[0].classes_]
    assert len(verdicts) == 5
    assert len({each.get_position()[1] for each in verdicts}) == 1
    assert (np.diff(boxes(verdicts)[:, 0]) > 0).all()


@settings(max_examples=60)
@given(st.text('aW_ ",≤<é客', max_size=60), st.integers(20, 200))
def test_wrapping_fits_and_loses_nothing(text, width):
    lines = wrap(text, 10, False, width, most=100)
    assert all(text_width(line.rstrip(), 10) <= width for line in lines)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


def test_an_essay_ends_in_an_ellipsis():
    lines = wrap("word " * 100_000, 10, False, 100, most=3)
    assert len(lines) == 3
    assert lines[-1].endswith("…")
