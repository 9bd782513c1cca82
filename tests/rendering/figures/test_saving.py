import io
import subprocess
import warnings
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.image import imread
from pictures import HOSTILE, need_chinese_font
from support import program

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError, ID3Classifier
from hornbeam.rendering.figures import saving
from hornbeam.rendering.figures.saving import picture_bytes

SVG = "{http://www.w3.org/2000/svg}"


def svg_texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def one_leaf_each(levels, column="R&D <5%"):
    X = pd.DataFrame({column: levels})
    return ID3Classifier().fit(X, pd.Series(levels, name="$y$"))


@pytest.mark.parametrize(
    ("format", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")]
)
def test_the_same_tree_gives_the_same_file(penguins, format, start):
    content = picture_bytes(penguins[0], format, max_depth=1)
    assert content.startswith(start)
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight"}):
        assert content == picture_bytes(penguins[0], format, max_depth=1)
    assert pyplot.get_fignums() == []


def test_an_unknown_format_is_refused(penguins):
    with pytest.raises(HornbeamError, match="jpg"):
        picture_bytes(penguins[0], "jpg")


def test_nothing_touches_the_edge_of_a_png(penguins):
    pixels = imread(io.BytesIO(picture_bytes(penguins[0], "png")))
    assert (pixels[20:-20, 20:-20] < 1).any()
    pixels[20:-20, 20:-20] = 1
    assert (pixels == 1).all()


def test_a_huge_png_has_fewer_pixels_to_the_inch(penguins, monkeypatch):
    monkeypatch.setattr(saving, "MOST_PIXELS", 250_000)
    height, width, _ = imread(io.BytesIO(picture_bytes(penguins[0], "png"))).shape
    assert 245_000 < height * width <= 251_000


@pytest.mark.parametrize("orientation", ["top-down", "left-right"])
def test_hostile_labels_stay_text_in_svg(orientation):
    svg = picture_bytes(one_leaf_each(HOSTILE), "svg", orientation=orientation)
    expected = {"R&D <5%", "Predicting $y$", *HOSTILE, *(f'"{each}"' for each in HOSTILE[:6])}
    assert expected <= set(svg_texts(svg))
    tags = {each.tag.removeprefix(SVG) for each in ElementTree.fromstring(svg).iter()}
    assert tags <= {"svg", "defs", "style", "g", "path", "use", "text", "metadata"}


def test_characters_that_xml_forbids_are_written_out():
    model = one_leaf_each(["a\x00b", "two\nlines", "\uffff", ""], column="\x1b[31m")
    shown = set(svg_texts(picture_bytes(model, "svg")))
    assert {r"a\x00b", r"two\nlines", r"\uffff", '""', r"\x1b[31m"} <= shown


@pytest.mark.filterwarnings("error:Glyph", "error:No installed font")
@pytest.mark.parametrize("city", ["Zürich", "北京"])
def test_a_pdf_has_searchable_text(city):
    levels = [*HOSTILE, city]
    if city == "北京":
        need_chinese_font()
        if matplotlib.__version_info__ < (3, 11):
            pytest.skip("needs Matplotlib 3.11, which first writes Chinese in a PDF as text")
    pdf = picture_bytes(one_leaf_each(levels), "pdf", orientation="left-right")
    text = subprocess.check_output([program("pdftotext"), "-", "-"], input=pdf).decode()
    assert [each for each in [*levels, "R&D <5%"] if each not in text] == []


def test_a_notebook_draws_a_tree(penguins):
    svg = penguins[0].tree_._repr_svg_()
    assert svg.startswith("<svg")
    assert "flipper_length_mm" in svg_texts(svg)


def test_a_notebook_folds_sooner_but_shows_the_first_split():
    x = np.arange(256.0)
    shown = svg_texts(DecisionTreeRegressor().fit(x[:, None], x).tree_._repr_svg_())
    assert shown.count("8 leaves folded") == 32
    wide = one_leaf_each([f"v{at}" for at in range(40)])
    assert '"v39"' in svg_texts(wide.tree_._repr_svg_())


def test_a_notebook_prints_a_tree_of_several_targets():
    assert DecisionTreeClassifier().fit([[0], [1]], [[0, 1], [1, 0]]).tree_._repr_svg_() is None


@pytest.mark.parametrize("plot", ["plot_tree", "plot_regions", "plot_pruning"])
def test_a_missing_font_gives_one_warning_that_names_the_fix(plot, monkeypatch):
    monkeypatch.setattr("hornbeam.rendering.figures.fonts.CJK_FONTS", ())
    X = pd.DataFrame({"年龄": [1, 2, 3, 4], "城市": ["北京", "上海"] * 2})
    model = DecisionTreeClassifier().fit(X, pd.Series(["是", "是", "否", "否"], name="客户购买"))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        getattr(hornbeam, plot)(model)
        pyplot.savefig(io.BytesIO(), format="png")
    [message] = [str(each.message) for each in caught]
    assert "Install one that does (Noto Sans CJK" in message
