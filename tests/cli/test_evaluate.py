import pandas as pd
import pytest
from cli_support import refusal, run
from support import EXAMPLES, example_table

import hornbeam

PENGUINS = (EXAMPLES / "penguins.csv", "--target", "species")


def test_the_scores_are_those_of_python():
    X, y = example_table("penguins", "species")
    estimator = hornbeam.DecisionTreeClassifier(max_depth=2, thresholds="round")
    expected = hornbeam.evaluate(estimator, X, y, cv=4, random_state=3)
    flags = *PENGUINS, "--max-depth", 2, "--folds", 4, "--seed", 3
    record = run("evaluate", *flags, "--json").json()
    assert (record["scores"], record["confusion"]) == (expected.scores, expected.confusion)
    lines = [line.split() for line in run("evaluate", *flags).out.splitlines()]
    assert ["mean", f"{expected.mean:.1%}", f"{expected.baseline:.1%}", "4"] in lines
    assert ["Gentoo", *map(str, expected.confusion[2])] in lines
    gentoo = expected.per_class[2]
    assert ["Gentoo", "124", f"{gentoo.precision:.1%}", f"{gentoo.recall:.1%}"] in lines


def test_regression_has_its_own_figures():
    flags = EXAMPLES / "penguins.csv", "--target", "body_mass_g", "--max-depth", 2
    record = run("evaluate", *flags, "--json").json()
    assert record["mae"] < record["rmse"] < record["baseline_rmse"] / 2
    assert f"{record['r2']:.3f}" in run("evaluate", *flags).out
    assert "--compare is for classes" in refusal("evaluate", *flags, "--compare")


def test_weights_are_not_passed_off_as_rows():
    flags = *PENGUINS, "--max-depth", 2
    assert "by weight" in run("evaluate", *flags, "--weight", "year").out
    assert "by weight" not in run("evaluate", *flags).out


def test_compare_gives_each_learner_the_flags_that_suit_it():
    outcome = run("evaluate", *PENGUINS, "--compare", "--max-leaves", 3, "--json")
    records = outcome.json()
    names = ["CART (Gini)", "CART (entropy)", "ID3", "C4.5", "Automatic", "Conditional inference"]
    assert [each["learner"] for each in records] == names
    assert [max(each["leaves"]) > 3 for each in records] == [False, False, True, True, False, True]
    assert len({tuple(each["baseline_scores"]) for each in records}) == 1
    assert "ID3 runs without --max-leaves" in outcome.err
    assert "zero rule" in run("evaluate", EXAMPLES / "golf.csv", "--compare").out


def test_a_test_table_gives_the_textbook_score(tmp_path):
    golf = pd.read_csv(EXAMPLES / "golf.csv")
    train, test = tmp_path / "train.csv", tmp_path / "test.csv"
    golf[:14].to_csv(train, index=False)
    golf[14:].iloc[:, ::-1].to_csv(test, index=False)
    flags = train, "--test", test, "--prune", "none", "--thresholds", "midpoint"
    assert run("evaluate", *flags, "--json").json()["scores"] == [pytest.approx(10 / 14)]
    assert "71.4% on 14 rows" in run("evaluate", *flags).out

    golf[14:].assign(**{golf.columns[-1]: "Maybe"}).to_csv(test, index=False)
    outcome = run("evaluate", *flags, "--json")
    assert outcome.json()["mean"] == 0
    assert "14 test rows of a class that training lacks" in outcome.err
    golf[14:].iloc[:, :-1].to_csv(test, index=False)
    assert "lacks the target column" in refusal("evaluate", *flags)


@pytest.mark.parametrize(
    "flags", ["--folds 1", "--folds 3 --test -", "--test absent.csv", "--algorithm id3 --compare"]
)
def test_flags_that_clash_are_named(flags):
    assert flags.split()[0] in refusal("evaluate", *PENGUINS, *flags.split())
