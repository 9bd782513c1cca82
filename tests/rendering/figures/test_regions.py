import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from matplotlib.text import Text
from pictures import HOSTILE, WORDS, assert_legible, labelled_table, new_axes, prose, texts

from hornbeam import (
    C45Classifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    HornbeamError,
    ID3Classifier,
    plot_regions,
)
from hornbeam.rendering import palette

MODELS = {
    "cart": DecisionTreeClassifier(max_leaf_nodes=12),
    "strict": DecisionTreeClassifier(max_leaf_nodes=12, thresholds="observed"),
    "costs": DecisionTreeClassifier(max_leaf_nodes=12, costs={(0, 1): 4}),
    "regression": DecisionTreeRegressor(max_leaf_nodes=12),
    "id3": ID3Classifier(max_depth=3),
    "c45": C45Classifier(prune=False, max_depth=4),
}


def table_with_gaps(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "u": random.integers(-6, 6, 80) / 10,
            "v": random.integers(0, 9, 80) * 1.0,
            "kind": random.choice(list("abcd"), 80),
        }
    )
    return X.mask(random.random(X.shape) < 0.1), random.integers(0, 3, 80)


def cells_at(places, axis, column):
    """The cells that a reader would take places on an axis for, from its ticks alone."""
    ticks = dict(zip(texts(axis.get_ticklabels()), axis.get_ticklocs(), strict=True))
    in_strip = places > 2 * ticks["missing"] - axis.get_view_interval()[1] - 1e-9
    if column.is_category:
        middles = [ticks[str(level)] for level in column.levels]
        nearest = np.abs(places[:, None] - middles).argmin(axis=1)
        return np.where(in_strip, None, np.array(column.levels, object)[nearest])
    return np.where(in_strip, np.nan, places)


def shades(model, rows):
    predictions = model.predict(rows)
    if isinstance(model, DecisionTreeRegressor):
        ends = model.tree_.value.min(), model.tree_.value.max()
        return [palette.tint(palette.value_colour(each, *ends), 0.5) for each in predictions]
    return [palette.tint(palette.class_colour(each), 0.28) for each in predictions]


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=4)
@given(seed=st.integers(0, 1000), order=st.permutations(["u", "v", "kind"]))
def test_rectangles_agree_with_predict_and_tile_the_plane(name, seed, order):
    X, y = table_with_gaps(seed)
    model = MODELS[name].fit(X, y)
    across, up, other = order
    columns = dict(zip(X, model.tree_.schema.columns, strict=True))
    held = X[other].astype(object).where(X[other].notna(), None)[seed % 80]
    ax = plot_regions(model, X, columns=[across, up], row={other: held}, ax=new_axes())
    corners = np.array([patch.get_bbox().extents for patch in ax.patches])
    low, high = corners[:, :2], corners[:, 2:]

    # Just inside two opposite corners of every rectangle, and anywhere in it.
    for share in (1e-7, 1 - 1e-7, np.random.default_rng(seed).random(low.shape)):
        xs, ys = (low + share * (high - low)).T
        cells = cells_at(xs, ax.xaxis, columns[across]), cells_at(ys, ax.yaxis, columns[up])
        rows = pd.DataFrame({across: cells[0], up: cells[1], other: held})
        assert [to_hex(patch.get_facecolor()) for patch in ax.patches] == shades(model, rows)

    overlaps = np.minimum(high[:, None], high) - np.maximum(low[:, None], low)
    assert (overlaps > 1e-9).all(axis=2).sum() == len(corners)
    # Each axis is blank for 3 of its 113 parts, before the strip for gaps.
    whole = np.ptp(ax.get_xlim()) * np.ptp(ax.get_ylim()) * (110 / 113) ** 2
    assert (high - low).prod(axis=1).sum() == pytest.approx(whole)


def test_edges_are_the_cuts_themselves():
    X = pd.DataFrame({"t": 1750000000 + np.array([0, 10, 20, 30]), "other": 1.0})
    ax = plot_regions(DecisionTreeClassifier().fit(X, [0, 0, 1, 1]), ax=new_axes())
    assert max(patch.get_x() for patch in ax.patches) == 1750000015


def test_rows_that_the_shading_does_not_hold_for_are_hollow(penguins):
    model, X, y = penguins
    ax = plot_regions(model, X, y, ax=new_axes())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("bill_length_mm", "flipper_length_mm")
    assert "given island = Biscoe" in prose(ax.texts)
    counts = {True: 0, False: 0}
    for points in ax.collections:
        counts[to_hex(points.get_facecolor()[0]) == palette.PAPER] += len(points.get_offsets())
    otherwise = (model.predict(X) != model.predict(X.assign(island="Biscoe"))).sum()
    assert counts == {True: otherwise, False: len(X) - otherwise}
    assert otherwise > 0


def test_a_far_outlier_is_counted_not_drawn():
    X = np.random.default_rng(0).random((4_000, 2))
    X[0, 0] = 1e6
    ax = plot_regions(DecisionTreeClassifier().fit(X, X[:, 0] > 0.5), X, ax=new_axes())
    assert ax.get_xlim()[1] < 1.1
    assert "Points are 3,000 of the 4,000 rows. Outliers beyond the axes: 1." in prose(ax.texts)


def visible_labels(ax, monkeypatch):
    """The texts that are really drawn."""
    seen, draw = {}, Text.draw
    monkeypatch.setattr(Text, "draw", lambda self, r: (seen.update({self: None}), draw(self, r)))
    ax.figure.draw_without_rendering()
    return [label for label in seen if label.get_text() and label.get_visible()]


@pytest.mark.parametrize(
    ("words", "n_classes", "columns"),
    [("long", 3, [0, 1]), ("chinese", 0, [3, 0]), ("chinese", 25, [0, 2]), ("long", 2, [2, 3])],
)
def test_long_labels_stay_apart(words, n_classes, columns, monkeypatch):
    X, y = labelled_table(WORDS[words], n_classes)
    model = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(max_leaf_nodes=30)
    ax = plot_regions(model.fit(X, y), X, y, columns=columns)
    assert_legible(visible_labels(ax, monkeypatch))


def test_hostile_labels_stay_text(monkeypatch):
    X = pd.DataFrame({"R&D <5%": np.arange(8.0), "$\\bad{$": HOSTILE})
    labels = visible_labels(plot_regions(ID3Classifier().fit(X, HOSTILE), X), monkeypatch)
    assert {*X.columns, *HOSTILE} <= set(texts(labels))
    assert not any(each.get_parse_math() for each in labels if "$" in each.get_text())


@pytest.mark.parametrize(
    ("cells", "tick"),
    [
        (pd.date_range("2024-01-01", periods=4, freq="MS"), "2024-02-01"),
        (pd.date_range("2024-01-01", periods=4, freq="MS").date, "2024-02-01"),
        (pd.date_range("2024-01-01", periods=4, freq="4h").time, "04:00:00"),
        ([True, True, False, False], "True"),
        ([np.nan] * 4, "missing"),
    ],
)
def test_ticks_are_in_the_tables_own_terms(cells, tick):
    X = pd.DataFrame({"when": cells, "x": [1, 2, 3, 4]})
    ax = plot_regions(DecisionTreeClassifier().fit(X, [0, 0, 1, 1]), X, ax=new_axes())
    assert tick in texts(ax.get_xticklabels())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, '"island". Pass X'),
        ({"columns": ["island"]}, "two different columns"),
        ({"columns": ["island", 0]}, "two different columns"),
        ({"columns": ["iland", "sex"]}, "island"),
        ({"row": {"iland": "Dream"}}, "island"),
        ({"y": [1]}, "without X"),
    ],
)
def test_bad_arguments(penguins, options, message):
    with pytest.raises(HornbeamError, match=message):
        plot_regions(penguins[0], **options)


def test_one_column_is_not_a_plane():
    with pytest.raises(HornbeamError, match="two columns"):
        plot_regions(DecisionTreeClassifier().fit([[0], [1]], [0, 1]))
