"""A tree grown on worker processes is the tree that one machine grows."""

import logging
import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from cluster_support import PATHS, assert_same_tree, cluster_path, features, mixed_table, spread
from engine_paths import awkward_table
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone, is_classifier

from hornbeam import DecisionTreeClassifier, DecisionTreeRegressor, HornbeamError, progress
from hornbeam.cluster import holdout, workers
from hornbeam.table import folds

pytestmark = pytest.mark.usefixtures("client")

TABLE = mixed_table()
UNEVEN = [0, 1, 1, 40, 700, 900]


def check(model, frame=TABLE, cuts=UNEVEN, weighted=False):
    def fitted(table):
        y = table["label" if is_classifier(model) else "amount"]
        return clone(model).fit(features(table), y, table["weight"] if weighted else None).tree_

    tree = fitted(spread(frame, cuts))
    assert_same_tree(tree, fitted(frame))
    return tree


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_every_way_of_growing_gives_the_local_tree(kind, path):
    with cluster_path(path):
        tree = check(kind(max_depth=4), weighted=kind is DecisionTreeRegressor)
    assert tree.depth == 4


@pytest.mark.parametrize("order", ["label", "town", "size"])
def test_sorted_partitions_lack_classes_and_levels_or_hold_only_gaps(order):
    with cluster_path("shared, then subtrees"):
        check(DecisionTreeClassifier(), TABLE.sort_values(order), [100, 300, 600, 860])


def test_partitions_that_weigh_nothing():
    check(DecisionTreeClassifier(max_depth=3), TABLE.sort_values("weight"), [50, 400], True)


def test_partitions_with_categories_of_their_own():
    frame = TABLE.assign(town=[f"town {at // 3}" for at in range(len(TABLE))])
    parts = spread(frame, [200, 500]).astype({"town": "category"})
    with cluster_path("all shared"):
        model = DecisionTreeRegressor(max_depth=2)
        tree = clone(model).fit(features(parts), parts.amount).tree_
    assert_same_tree(tree, model.fit(features(frame), frame.amount).tree_)
    assert len(tree.schema.columns[2].levels) == 300


@pytest.mark.parametrize(
    "model",
    [
        DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=9, thresholds="round"),
        DecisionTreeClassifier(class_weight="balanced", min_weight_fraction_leaf=0.05),
        DecisionTreeClassifier(class_weight={"low": 0, "high": 3}, min_samples_leaf=0.04),
        DecisionTreeClassifier(costs={("low", "high"): 5}, prune="holdout", random_state=3),
        DecisionTreeClassifier(ccp_alpha=0.005, categorical_features=["count"], level_penalty=1),
        DecisionTreeRegressor(min_impurity_decrease=0.01, thresholds="observed", shrinkage=10),
        DecisionTreeRegressor(prune="holdout", min_samples_split=30),
    ],
    ids=repr,
)
def test_parameters_mean_the_same(model):
    with cluster_path("shared, then subtrees"):
        assert check(model, weighted=True).n_leaves > 3


@pytest.mark.parametrize("frame", [TABLE, TABLE.iloc[np.arange(900) % 5]], ids=["varied", "alike"])
def test_a_large_table_holds_out_the_same_rows(monkeypatch, frame):
    monkeypatch.setattr(folds, "SMALL_CELLS", 0)
    monkeypatch.setattr(holdout, "STRETCH_ROWS", 130)
    assert check(DecisionTreeClassifier(prune="holdout"), frame).rows[0] == pytest.approx(600, 0.01)


def test_too_few_rows_to_hold_any_out():
    check(DecisionTreeClassifier(prune="holdout"), TABLE[:2], [1])


@settings(max_examples=8)
@given(
    st.integers(0, 10**6),
    st.sampled_from(["gini", "entropy", "squared_error"]),
    st.sampled_from(["all shared", "shared, then subtrees"]),
    st.lists(st.floats(0, 1), max_size=4),
)
def test_any_chunks_of_an_awkward_array_give_the_local_tree(seed, criterion, path, cuts):
    X, y, weights, categorical = awkward_table(seed, criterion)
    kind = DecisionTreeRegressor if criterion == "squared_error" else DecisionTreeClassifier
    model = kind(criterion=criterion, max_depth=4, categorical_features=categorical)
    chunks = tuple(np.diff([0, *sorted(int(cut * len(X)) for cut in cuts), len(X)]).tolist())
    with cluster_path(path):
        tree = clone(model).fit(da.from_array(X, (chunks, 2)), da.from_array(y, 17), weights).tree_
    assert_same_tree(tree, model.fit(X, y, weights).tree_)


def test_parquet_files_filtered_and_in_float32(tmp_path):
    frame = TABLE[["size", "count", "label"]].astype({"size": "float32"})
    for at in range(3):
        frame[300 * at : 300 * at + 300].to_parquet(tmp_path / f"{at}.parquet")
    parts, frame = (each[each["count"] > 0] for each in (dd.read_parquet(tmp_path), frame))
    model = DecisionTreeClassifier(max_depth=3).fit(parts[["size", "count"]], parts.label)
    assert_same_tree(model.tree_, clone(model).fit(frame[["size", "count"]], frame.label).tree_)
    assert list(model.feature_names_in_) == ["size", "count"]
    assert list(model.classes_) == ["high", "low", "middle"]


def test_answers_are_merged_on_the_way(monkeypatch, client):
    monkeypatch.setattr(workers, "FAN_IN", 2)
    monkeypatch.setattr(client, "nthreads", lambda real=client.nthreads: dict.fromkeys(real(), 3))
    with cluster_path("all shared"):
        check(DecisionTreeRegressor(max_depth=2))


def test_far_less_than_the_table_travels(caplog):
    X = np.random.default_rng(0).normal(size=(200_000, 10))
    y = X[:, 0] + X[:, 1] > 0
    with caplog.at_level(logging.DEBUG, "hornbeam.cluster"):
        model = DecisionTreeClassifier(max_depth=2).fit(da.from_array(X, (50_000, 10)), y)
    assert 0 < sum(getattr(record, "bytes", 0) for record in caplog.records) < X.nbytes / 5
    assert_same_tree(model.tree_, clone(model).fit(X, y).tree_)


def test_progress_reaches_the_end():
    done = {}

    @contextmanager
    def listen(title, total):
        amounts = []
        yield amounts.append
        done[title] = sum(amounts) / total

    parts = spread(TABLE, UNEVEN)
    with progress.reported_to(listen), cluster_path("shared, then subtrees"):
        DecisionTreeClassifier().fit(features(parts), parts.label)
    assert done == {"Reading": 1, "Binning": 1, "Growing": 1}


def test_the_workers_keep_no_files(client):
    def files(dask_worker):
        return list(Path(dask_worker.local_directory).glob("hornbeam-*"))

    check(DecisionTreeClassifier(max_depth=2))
    for _ in range(200):
        if not any(client.run(files).values()):
            break
        time.sleep(0.05)
    assert not any(client.run(files).values())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame.assign(size=np.inf), 'Column "size" holds infinity'),
        (lambda frame: frame.assign(label=None), 'target "label" is missing'),
        (lambda frame: frame.assign(count="many"), 'Column "count" holds a category in one'),
        (lambda frame: frame.assign(weight=-1.0), "Weights cannot be negative"),
    ],
)
def test_one_bad_partition_is_named(spoil, message):
    parts = dd.from_map(
        lambda at: spoil(TABLE) if at else TABLE, [0, 1], meta=TABLE[:0], enforce_metadata=False
    )
    with pytest.raises(HornbeamError, match=message):
        DecisionTreeClassifier().fit(features(parts), parts.label, parts.weight)


def test_tables_that_do_not_match_or_are_empty():
    X, fit = features(spread(TABLE, [300])), DecisionTreeClassifier().fit
    with pytest.raises(HornbeamError, match="partitioned alike"):
        fit(X, spread(TABLE, [400]).label)
    with pytest.raises(HornbeamError, match="X has 900 rows, but y or sample_weight has 5"):
        fit(X, pd.Series(range(5)))
    with pytest.raises(HornbeamError, match="no rows"):
        fit(features(spread(TABLE[:0], [0])), spread(TABLE[:0], [0]).label)


def test_partitions_that_dask_spills_or_copies_change_nothing(client, monkeypatch):
    def spill(dask_worker):
        while dask_worker.data.fast:
            dask_worker.data.evict()

    def disturb_and_collect(self, start, collect=workers.Workers.collect):
        client.replicate(list(self.partitions.values()))
        client.run(spill)
        return collect(self, start)

    monkeypatch.setattr(workers.Workers, "collect", disturb_and_collect)
    with cluster_path("all shared"):
        check(DecisionTreeClassifier(max_depth=2), cuts=[400], weighted=True)


def test_a_killed_worker_changes_nothing(client, monkeypatch):
    """One dies with a pass of the search under way, and another as subtrees are handed out."""
    send, killed, n_sent = workers.Workers.send, {}, []

    def send_and_kill(self, work, context, asked):
        n_sent.append(work)
        if len(n_sent) != 9 and (work.__name__ != "_deal" or "_deal" in killed):
            return send(self, work, context, asked)
        victim = self._groups[0].worker
        killed[work.__name__] = victim
        process = client.run(os.getpid, workers=[victim])[victim]
        os.kill(process, signal.SIGSTOP)  # so that it cannot answer first
        try:
            return send(self, work, context, asked)
        finally:
            os.kill(process, signal.SIGKILL)

    monkeypatch.setattr(workers.Workers, "send", send_and_kill)
    with cluster_path("shared, then subtrees"):
        check(DecisionTreeClassifier(), cuts=[150, 300, 450, 600, 750], weighted=True)
    assert set(killed) == {"_answer", "_deal"}
    assert not set(killed.values()) & set(client.nthreads())
    client.wait_for_workers(2)
