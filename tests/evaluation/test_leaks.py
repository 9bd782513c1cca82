import numpy as np
import pandas as pd

from hornbeam.evaluation.leaks import perfect_predictors
from hornbeam.table.dataset import encode_dataset

NUMBERS = np.random.default_rng(0).random(2_000)


def found(y, classify, **columns):
    return perfect_predictors(
        encode_dataset(
            pd.DataFrame(columns), y, task="classification" if classify else "regression"
        )
    )


def test_a_cut_a_label_or_a_gap_can_give_classes_away():
    y = NUMBERS > 0.7
    but_one = NUMBERS.copy()
    but_one[np.flatnonzero(y)[1]] = 0.3
    assert found(
        y,
        True,
        cut=NUMBERS,
        label=np.where(y, "paid", "open"),
        gap=np.where(y, NUMBERS[::-1], np.nan),
        but_one=but_one,
        name=NUMBERS.astype(str),
        noise=NUMBERS[::-1],
        constant=1,
    ) == ["cut", "label", "gap"]


def test_a_number_is_given_away_by_any_steady_function_of_it():
    columns = {"cents": -100 * NUMBERS, "log": np.log(NUMBERS), "rough": NUMBERS.round(1)}
    assert found(NUMBERS, False, **columns) == ["cents", "log"]


def test_small_tables_and_constant_targets_prove_nothing():
    assert found(NUMBERS[:100] > 0.5, True, x=NUMBERS[:100]) == []
    assert found(NUMBERS > 2, True, x=NUMBERS) == []
    assert found(np.arange(300), True, x=NUMBERS[:300]) == []
