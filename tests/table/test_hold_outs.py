from dataclasses import replace

import numpy as np
import pytest

from hornbeam.table import folds
from hornbeam.table.dataset import encode_dataset
from hornbeam.table.folds import SystematicSampler, hold_out, row_hashes


@pytest.fixture(params=[0, 10**9], ids=["large", "small"])
def either_size(request, monkeypatch):
    monkeypatch.setattr(folds, "SMALL_CELLS", request.param)


def table(n_values):
    rng = np.random.default_rng(0)
    X = rng.integers(0, n_values, (3000, 2)).astype(float)
    return encode_dataset(X, rng.choice(3, 3000, p=[0.9, 0.09, 0.01]), task="classification")


def contents(data, held):
    return sorted(np.column_stack([data.values, data.y])[held].tolist())


@pytest.mark.parametrize("n_values", [2, 10**6])
def test_a_third_of_each_class_is_drawn_whatever_the_order(either_size, n_values):
    data = table(n_values)
    held, classes = hold_out(data, 3, 0), data.y[:, 0].astype(int)
    assert np.abs(np.bincount(classes, held) - np.bincount(classes) / 3).max() < 1
    shuffled = data.take(np.random.default_rng(1).permutation(len(data)))
    assert contents(shuffled, hold_out(shuffled, 3, 0)) == contents(data, held)


def test_equal_rows_fall_on_both_sides(either_size):
    data = table(2)
    held = hold_out(data, 3, 0)
    for cells in np.unique(data.values, axis=0):
        assert held[(data.values == cells).all(axis=1)].mean() == pytest.approx(1 / 3, abs=0.06)


def test_seeds_draw_independently(either_size):
    data = table(10**6)
    assert (hold_out(data, 3, 0) & hold_out(data, 3, 1)).mean() == pytest.approx(1 / 9, abs=0.02)


def test_tickets_depend_on_values_and_not_on_their_bits():
    data = encode_dataset(np.array([[0.0, np.nan, 1.5]]), [1.0], task="regression")
    same = replace(data, values=np.array([[-0.0, -np.nan, 1.5]], np.float32))
    assert row_hashes(data, 0) == row_hashes(same, 0)


def test_batches_are_drawn_like_the_whole():
    ordered, drawer = np.sort(row_hashes(table(20), 0)), SystematicSampler(3)
    in_batches = [drawer.take(batch) for batch in np.array_split(ordered, 7)]
    assert np.array_equal(np.concatenate(in_batches), SystematicSampler(3).take(ordered))


@pytest.mark.parametrize(("n_groups", "n_held"), [(1, 0), (2, 1), (10, 2)])
def test_whole_groups_are_held_out_but_never_all(either_size, n_groups, n_held):
    data = replace(table(20), groups=np.arange(3000) % n_groups)
    held = hold_out(data, 5, 0)
    assert len(set(data.groups[held])) == n_held
    assert not set(data.groups[held]) & set(data.groups[~held])
