import io
import re
from contextlib import redirect_stdout

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from support import example_table

import hornbeam
from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError, export_text
from hornbeam.presentation.registry import wording_of
from hornbeam.presentation.terminal import Screen, harmless, wrapped
from hornbeam.rendering.text import tree_text
from hornbeam.wording import percent


def fitted(
    y=("no", "no", "yes", "yes"), weights=None, kind=DecisionTreeClassifier, x=None, **options
):
    X = pd.DataFrame(x or {"x": range(len(y))})
    return kind(**options).fit(X, y, weights)


def words(model, **options):
    return [line.split() for line in export_text(model, **options).splitlines()]


def test_two_classes_are_told_by_the_rarer():
    x = {"age": [20, 25, 30, 35, 40, 45, None], "home": [*"aaabbab"]}
    model = fitted(["bad", "bad", "good", "good", "good", "good", "good"], x=x)
    assert export_text(model) == (
        "                             rows   bad              lift  predicts\n"
        "0 all rows                      7   29%\n"
        "├─ 1 age <= 27.5                2  100%  ██████████   3.5  bad\n"
        "└─ 2 age > 27.5, or missing     5    0%  ··········   0.0  good\n"
    )
    assert str(model.tree_).rstrip() == export_text(model).rstrip()


@settings(max_examples=30)
@given(st.lists(st.tuples(st.floats(-1e9, 1e9), st.integers(0, 5)), min_size=2, max_size=25))
def test_the_printed_tests_send_each_row_where_the_tree_does(rows):
    x, y = map(list, zip(*rows, strict=True))
    model = fitted(y, x={"x": x})
    text = export_text(model, max_depth=None)
    tests = re.findall(r"─ (\d+) x (<=|>)[^\d-]+([\d.e+-]+)", text)
    passes = {int(n): (np.array(x) <= float(cut)) == (sign == "<=") for n, sign, cut in tests}
    assert len(passes) == model.tree_.n_nodes - 1
    for row, leaf in enumerate(model.apply(pd.DataFrame({"x": x}))):
        assert all(passes[node][row] for node in model.tree_.path(leaf)[1:])


def test_wide_characters_stay_aligned():
    model = fitted(["好", "好", "坏的", "坏的"], x={"城市": ["北京", "北京", "é", "é"]})
    lines = export_text(model).splitlines()[1:]
    assert len({cell_len(line[: line.index("%")]) for line in lines}) == 1


def test_weights_are_never_passed_off_as_rows():
    header, root, *_ = words(fitted(weights=[1, 1, 4, 4.5]))
    assert header == ["rows", "weight", "yes", "by", "weight", "lift", "predicts"]
    assert root[3:] == ["4", "10.5", "81%"]
    assert words(fitted(class_weight={"yes": 3}))[1][3:] == ["4", "8", "75%"]


def test_costs_change_the_decision_but_not_the_rate():
    model = fitted(["no", "no", "no", "yes"], x={"x": [1] * 4}, costs={("yes", "no"): 9})
    assert words(model)[1] == ["0", "all", "rows", "4", "25%", "██▌·······", "yes"]


def test_shrinkage_shows_the_observed_rate_apart_from_the_predicted():
    header, *_, last = words(fitted(shrinkage=4))
    assert header[-3:] == ["lift", "chance", "predicts"]
    assert last[-5:] == ["100%", "██████████", "2.0", "75%", "yes"]
    last = words(fitted([0, 0, 8, 8], kind=DecisionTreeRegressor, shrinkage=4))[-1]
    assert (last[-9], last[-1]) == ("8.00", "6.00")


def test_a_forced_split_is_marked():
    text = export_text(fitted(forced_splits={"column": "x", "threshold": 0.5}))
    assert re.findall(r"(\d) x [^(\n]*\(forced\)", text) == ["1", "2"]


@pytest.mark.parametrize(("shift", "step"), [(1e9, 1), (0, 1e-9), (0, 1e20), (-5, 0.01)])
def test_means_keep_the_digits_that_tell_them_apart(shift, step):
    y = shift + step * np.array([1, 1, 2, 2])
    lines = words(fitted(y, kind=DecisionTreeRegressor))[2:]
    printed = np.array([float(line[-1].replace(",", "")) for line in lines])
    np.testing.assert_allclose((printed - shift) / step, [1, 2], rtol=1e-2)


def test_a_few_classes_have_a_column_each_and_many_share_one():
    assert words(fitted([*"abc"]))[0] == ["rows", "a", "b", "c", "predicts"]
    assert words(fitted([*"abcdef"]))[0] == ["rows", "right", "predicts"]
    assert "… 6 leaves, 38% c" in export_text(fitted([*"abcccdef"]), max_depth=0)


def test_several_targets_have_a_column_each():
    y = pd.DataFrame({"p": [0, 0, 1, 1], "q": [5, 6, 7, 7]})
    assert words(fitted(y, max_depth=1))[2][-4:] == ["0", "(100%)", "5", "(50%)"]
    header, _, first, _ = words(fitted(y, kind=DecisionTreeRegressor, max_depth=1), decimals=1)
    assert (header, first[-2:]) == (["rows", "p", "q"], ["0.0", "5.5"])


def test_multiway_splits_and_shared_rows():
    x = {"c": [*"aaabbbccc", None]}
    text = export_text(fitted([*"xxxyyyzzz", "x"], x=x, kind=hornbeam.C45Classifier))
    assert re.findall(r'([├└])─ \d c is "(.)" +3.33 ', text) == [("├", "a"), ("├", "b"), ("└", "c")]
    assert "counts can be fractions" in text


def test_dates_print_as_dates():
    days = pd.to_datetime(["2024-01-01", "2024-01-02", "2024-01-04", "2024-01-05"]).date
    assert "day <= 2024-01-03 " in export_text(fitted(x={"day": days}))


def test_a_large_tree_folds_and_says_how_to_see_the_rest():
    rng = np.random.default_rng(0)
    model = DecisionTreeRegressor().fit(rng.random((300, 2)), rng.random(300))
    text, tree = export_text(model), model.tree_
    assert text.count("\n") < 70
    assert f"max_depth={tree.depth} shows all 300 leaves" in text
    folded = sum(map(int, re.findall(r"… (\d+) leaves", text)))
    assert folded + len(re.findall("[█·▏▎▍▌▋▊▉]{10}", text)) == 300
    assert export_text(model, max_depth=tree.depth).count("─ ") == tree.n_nodes - 1


def test_depth_is_no_limit():
    model = fitted(np.arange(1200) % 2)
    assert model.get_depth() > 1000
    assert export_text(model, max_depth=None).count("─ ") == model.tree_.n_nodes - 1


def test_long_lists_of_levels_wrap_and_fold():
    levels = [f"level number {at:02}" for at in range(60)]
    text = export_text(fitted(np.arange(60) % 2, x={"c": levels}))
    assert text.count("or 26 others") == 2
    assert "rules(model)" in text
    whole = export_text(fitted(np.arange(24) % 2, x={"c": levels[:24]}))
    assert all(whole.count(f'"{level}"') == 1 for level in levels[:24])
    assert max(map(len, (text + whole).splitlines())) <= 100


@pytest.mark.parametrize(("width", "has_bars"), [(120, True), (80, False)])
def test_a_tree_fits_its_terminal(width, has_bars):
    tree = DecisionTreeClassifier(max_depth=4).fit(*example_table("penguins", "species")).tree_
    text = tree_text(wording_of(tree, Screen(width, is_terminal=True)), None)
    assert max(map(len, text.splitlines())) <= width
    assert ("█" in text) == has_bars


def test_a_tree_too_deep_for_its_terminal_folds():
    text = tree_text(
        wording_of(fitted(np.arange(40) % 2).tree_, Screen(80, is_terminal=True)), "auto"
    )
    assert max(map(len, text.splitlines())) <= 80
    assert "shows all 40 leaves" in text


def test_the_keywords_of_scikit_learn():
    X, y = example_table("ten-points")
    model = DecisionTreeClassifier().fit(X.to_numpy(), y)
    text = export_text(
        decision_tree=model,
        feature_names=np.array(["u", "v"]),
        class_names=["lo", "hi"],
        max_depth=10,
        spacing=5,
        decimals=1,
        show_weights=True,
    )
    cut = repr(float(model.tree_.threshold[0]))
    assert text.splitlines()[-1].split() == [
        *("└───", "2", "u", ">", cut, "5", "[0,", "5]", "100.0%", "██████████", "2.0", "hi")
    ]
    for bad in (
        {"feature_names": ["u"]},
        {"class_names": "abc"},
        {"spacing": 0},
        {"max_depth": -1},
    ):
        with pytest.raises(HornbeamError, match=next(iter(bad))):
            export_text(model, **bad)


def test_ascii_streams_get_aligned_ascii():
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding="ascii")):
        text = export_text(fitted(x={"größe": [1, 2, 3, 4]}))
    assert text.isascii()
    assert "`- 2 gr\\xf6\\xdfe > 2.5" in text
    assert len({line.index("%") for line in text.splitlines()[1:]}) == 1


def test_users_text_stays_text():
    x = {"R&D\n<5%": ["[red]", "[red]", "\x1b[2J\u202e", "\x1b[2J\u202e"]}
    text = export_text(fitted(x=x))
    assert 'R&D\\n<5% is "[red]"' in text
    assert '"\\x1b[2J\\u202e"' in text


@given(st.text('or <="\n好ab'), st.integers(1, 30))
def test_wrapping_loses_nothing_but_spaces(text, width):
    text = harmless(text)
    assert "".join(wrapped(text, width)).replace(" ", "") == text.replace(" ", "")


def test_a_rate_is_all_or_nothing_only_when_it_is():
    assert [percent(x) for x in (0, 0.001, 0.5, 0.999, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
