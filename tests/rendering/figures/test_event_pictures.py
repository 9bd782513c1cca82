"""What the leaves of rate and survival trees draw."""

import pytest
from pictures import assert_legible, new_axes, prose, texts
from support import event_table

import hornbeam

LAYOUTS = [{"orientation": "top-down"}, {"orientation": "left-right"}, {"slide": True}]


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
@pytest.mark.parametrize("leaves", [1, 4, 7, 16])
@pytest.mark.parametrize("name", ["motor-claims", "breast-recurrence"])
def test_no_labels_overlap(name, leaves, layout):
    X, y, beside = event_table(name)
    kind = hornbeam.RateTree if "exposure" in beside else hornbeam.SurvivalTree
    model = kind(max_leaf_nodes=16).fit(X, y, **beside, frequency=[1 + 99 * (leaves == 7)] * len(y))
    tree, data = hornbeam.prune(model, max_leaf_nodes=leaves), () if "slide" in layout else (X, y)
    assert_legible(hornbeam.plot_tree(tree, *data, ax=new_axes(), **layout, **beside))


@pytest.mark.parametrize("layout", LAYOUTS[:2], ids=str)
def test_survival_leaves_have_medians_and_numbers_at_risk(layout):
    X, y, beside = event_table("breast-recurrence")
    model = hornbeam.SurvivalTree(max_depth=2).fit(X, y, **beside)
    labels = hornbeam.plot_tree(model, ax=new_axes(), **layout)
    assert {"26", "207", "82", "37"} <= set(texts(labels))  # at 1,000 days
    for words in ("2,372", "1,701", "624", "not reached", "Kaplan-Meier"):
        assert words in prose(labels).replace("\u00a0", " ")


def test_rate_leaves_have_events_exposure_and_an_interval():
    X, y, beside = event_table("motor-claims")
    model = hornbeam.RateTree(max_depth=1).fit(X, y, **beside)
    said = prose(hornbeam.plot_tree(model, ax=new_axes())).replace("\u00a0", " ")
    assert "1,989 events in 16,410 (0.116 to 0.127)" in said
    axes = hornbeam.plot_regions(
        model, X, y, columns=["Group", "District"], ax=new_axes(), **beside
    )
    assert "Claims per unit of Holders" in " ".join(
        each.get_text() for each in axes.texts
    ) + axes.get_title("left")
