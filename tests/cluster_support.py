"""Real clusters on the loopback interface, and ways to spread a table over them."""

import os
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from unittest.mock import patch

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from hornbeam.cluster import binned, growing
from hornbeam.tree.data import ARRAY_TYPES

PATHS = {
    "as it comes": {"WORTH_SPREADING": growing.WORTH_SPREADING},
    "all shared": {"SUBTREE_BYTES": 0},
    "shared, then subtrees": {"WORTH_SPREADING": 1},
    "short of memory": {"SUBTREE_BYTES": 4000, "HISTOGRAM_BYTES": 1, "GATHERED_ROWS": 150},
}
FIGURES = ("weight", "class_weights", "mean", "spread", "value", "impurity", "effective")


@contextmanager
def loopback_cluster(folder):
    """Two worker processes, which can import the tests' own helpers."""
    search_path = os.pathsep.join([str(Path(__file__).parent), os.environ.get("PYTHONPATH", "")])
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=str(folder),
            env={"PYTHONPATH": search_path},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@contextmanager
def cluster_path(name):
    """A tiny sample makes few and crowded bins, so that many rows are contested."""
    with patch.multiple(growing, **PATHS[name]), patch.object(binned, "SAMPLE_ROWS", 12):
        yield


def spread(frame, cuts):
    """A Dask DataFrame whose partitions start at these rows; repeats make empty ones."""
    parts = [frame.iloc[start:end] for start, end in pairwise([0, *cuts, len(frame)])]
    return dd.from_delayed([dask.delayed(part) for part in parts], frame[:0], verify_meta=False)


def mixed_table(n_rows=900, seed=0):
    """Every kind of column, with gaps; then the targets "label" and "amount", and "weight"."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "size": np.where(rng.random(n_rows) < 0.1, np.nan, rng.normal(size=n_rows)),
            "count": rng.integers(0, 6, n_rows),
            "town": rng.choice(["Ayr", "Bath", "Cork", "Diss", "Ely", None], n_rows),
            "grade": pd.Categorical.from_codes(rng.integers(0, 3, n_rows), list("cab"), True),
            "member": rng.random(n_rows) < 0.4,
            "day": np.datetime64("2024-01-01") + rng.integers(0, 300, n_rows),
        }
    )
    signal = (
        frame["size"].fillna(1.5)
        + frame.town.isin(["Bath", "Ely"])
        + frame.member * (frame["count"] > 2)
        + frame.grade.cat.codes / 2
        + (frame.day > "2024-06-01")
        + rng.normal(0, 0.5, n_rows)
    )
    return frame.assign(
        label=np.select([signal < 1, signal < 2.5], ["low", "middle"], "high"),
        amount=1e6 + signal,
        weight=rng.choice([0, 0.5, 1, 2.25], n_rows),
    )


def features(frame):
    return frame.drop(columns=["label", "amount", "weight"])


def assert_same_tree(tree, other):
    """The questions and counts are identical. Sums of floats may differ by their rounding."""
    for name in ("schema", "targets", "settings", "profile"):
        assert getattr(tree, name) == getattr(other, name), name
    for name in ARRAY_TYPES:
        ours, theirs = getattr(tree, name), getattr(other, name)
        if name in FIGURES:
            np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-20, err_msg=name)
        else:
            np.testing.assert_array_equal(ours, theirs, err_msg=name)
