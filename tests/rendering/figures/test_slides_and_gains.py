import re
import subprocess

import numpy as np
import pytest
from cli_support import run
from pictures import WORDS, assert_legible, labelled_table, new_axes, prose, texts
from risk_tables import loans
from sklearn.metrics import roc_curve
from support import program, real_table

import hornbeam
from hornbeam import C45Classifier, DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError

X, Y, CHANCE = loans()
NEW_X, NEW_Y, _ = loans(seed=1)
MODEL = DecisionTreeClassifier(max_leaf_nodes=6, min_samples_leaf=40).fit(X, Y)


def assert_fills_a_slide(labels):
    assert labels[0].figure.get_size_inches() == pytest.approx((40 / 3, 7.5))
    assert min(label.get_fontsize() for label in labels) >= 12
    assert_legible(labels)


@pytest.mark.parametrize("pattern", ["c{}", *WORDS.values()])
@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize("leaves", [2, 16])
def test_awkward_trees_fit_a_slide(pattern, n_classes, leaves):
    learner = DecisionTreeClassifier if n_classes else DecisionTreeRegressor
    model = learner(max_leaf_nodes=leaves).fit(*labelled_table(pattern, n_classes))
    labels = hornbeam.plot_tree(model, slide=True)
    assert_fills_a_slide(labels)
    assert {f"#{rule.leaf}" for rule in hornbeam.rules(model)} <= set(texts(labels))


@pytest.mark.parametrize("name", ["lending-club", "attrition", "card-default"])
def test_a_real_tree_with_a_cutoff_is_whole_on_a_slide(name):
    model = hornbeam.AutoTreeClassifier(max_leaf_nodes=16).fit(*real_table(name, "data/decisions"))
    labels = hornbeam.plot_tree(hornbeam.with_cutoff(model, top=0.3), slide=True)
    assert_fills_a_slide(labels)
    assert "…" not in prose(labels) and "A cut-off predicts" in prose(labels)
    assert {f"{each.expected:.1%}" for each in hornbeam.segments(model)} <= set(texts(labels))


def test_chains_roots_and_large_trees_fit_too():
    x = np.arange(16)[:, None]
    for model in (
        DecisionTreeClassifier().fit(x, x[:, 0] % 2),
        DecisionTreeClassifier().fit(x * 0, x[:, 0] % 2),
        C45Classifier(prune=False).fit(*labelled_table("c{}", 3)),
    ):
        assert_fills_a_slide(labels := hornbeam.plot_tree(model, slide=True))
    assert "folded away" in prose(labels)
    with pytest.raises(HornbeamError, match="room for 16"):
        hornbeam.plot_tree(model, slide=True, max_leaves=17)


def test_the_files(tmp_path):
    hornbeam.save(MODEL, model := tmp_path / "model.json")
    run("export", model, "--slide", "-o", tmp_path / "slide.pdf")
    about = subprocess.check_output([program("pdfinfo"), tmp_path / "slide.pdf"], text=True)
    assert re.search(r"Page size: +960 x 540 pts", about)
    for chart in ("gains", "calibration"):
        svg = run("export", model, "--chart", chart, "--to", "svg").out
        assert f"{chart.capitalize()}, predicting loan" in svg and "2,000 training rows" in svg


@pytest.mark.parametrize("orientation", ["top-down", "left-right"])
def test_a_picture_follows_the_cutoff(orientation):
    tree = hornbeam.with_cutoff(MODEL, chance=0.125)
    labels = hornbeam.plot_tree(tree, orientation=orientation, ax=new_axes())
    flagged = sum(rule.prediction == "bad" for rule in hornbeam.rules(tree))
    assert texts(labels).count("bad") == flagged + 1 > 1  # once more in the key
    assert "12.5%" in texts(labels)
    assert_legible(labels)


def test_the_gains_curve_is_the_roc_curve_over_all_rows():
    shares, gains = hornbeam.plot_gains(MODEL, NEW_X, NEW_Y).lines[0].get_data()
    is_bad = NEW_Y == "bad"
    false, true, _ = roc_curve(is_bad, MODEL.predict_proba(NEW_X)[:, 0], drop_intermediate=False)
    np.testing.assert_allclose(gains, true)
    np.testing.assert_allclose(shares, true * is_bad.mean() + false * (~is_bad).mean())


def test_calibration_has_a_dot_for_each_segment_or_else_pools_them():
    dots = hornbeam.plot_calibration(MODEL, NEW_X, NEW_Y).collections[1].get_offsets()
    found = hornbeam.segments(MODEL, NEW_X, NEW_Y, order="prediction")
    np.testing.assert_allclose(dots, [(each.expected, each.rate) for each in found])
    deep = DecisionTreeRegressor().fit(X, noisy := CHANCE + np.arange(2000) / 1e5)
    x, y = hornbeam.plot_calibration(deep, X, noisy).collections[1].get_offsets().T
    assert len(x) == 16 and np.allclose(x, y)


def test_charts_refuse_what_they_cannot_show():
    with pytest.raises(HornbeamError, match="labels"):
        hornbeam.plot_calibration(MODEL, NEW_X)
    with pytest.raises(HornbeamError, match="below zero"):
        hornbeam.plot_gains(DecisionTreeRegressor(max_depth=2).fit(X, CHANCE - 0.1))
