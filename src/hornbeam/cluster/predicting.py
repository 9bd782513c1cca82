"""Predicting and scoring a Dask table, partition by partition."""

import pickle
from functools import lru_cache, partial
from typing import Any

import dask
import numpy as np
import pandas as pd

from hornbeam.arrays import Floats
from hornbeam.cluster.alignment import as_table, is_frame, map_rows
from hornbeam.cluster.partition import check_lengths, partition_weights
from hornbeam.cluster.workers import added
from hornbeam.errors import HornbeamError
from hornbeam.table.dataset import Dataset
from hornbeam.table.targets import encode_truth
from hornbeam.tree.data import TreeData, single_target


def predict_on_cluster(tree: TreeData, X: Any, method: str) -> Any:
    """A tree's `predict`, `predict_proba` or `apply` of a Dask table, as a lazy result.

    A DataFrame gives a Series or DataFrame with the same index, and an array gives an array.
    """
    X = as_table(X)
    if method == "predict_proba" and len(tree.targets) > 1:
        raise HornbeamError("predict_proba of a Dask table needs a tree with one target.")
    # As bytes, because Dask would take a dataclass apart to look for lazy values in it.
    predict = partial(_predict_partition, pickle.dumps(tree), method)
    # Trying no rows gives the result's type, and names any absent column now rather than later.
    if is_frame(X):
        return X.map_partitions(predict, meta=predict(X._meta))
    meta = predict(np.empty((0, X.shape[1]), X.dtype))
    name = f"{method}-{dask.base.tokenize(X, predict)}"
    if meta.ndim == 1:
        return X.map_blocks(predict, drop_axis=1, meta=meta, dtype=meta.dtype, name=name)
    chunks = (X.chunks[0], meta.shape[1:])
    return X.map_blocks(predict, chunks=chunks, meta=meta, dtype=meta.dtype, name=name)


@lru_cache(maxsize=1)
def unpacked(tree: bytes) -> TreeData:
    """A pickled tree, loaded once for all of a worker's partitions."""
    return pickle.loads(tree)  # type: ignore[no-any-return]


def _predict_partition(packed: bytes, method: str, X: Any) -> Any:
    tree = unpacked(packed)
    result = getattr(tree, method)(X)
    if isinstance(X, np.ndarray):
        return result
    names = [target.name for target in tree.targets]
    if result.ndim == 1:
        name = "leaf" if method == "apply" else names[0]
        return pd.Series(result, X.index, result.dtype, name)
    columns = list(tree.classes) if method == "predict_proba" else names
    return pd.DataFrame(result, X.index, columns, result.dtype)


def condensed_predictions(tree: TreeData, X: Any, y: Any, sample_weight: Any) -> Floats:
    """`Outcome.condensed` of a tree's predictions for a Dask table."""
    packed = pickle.dumps(single_target(tree, "Scoring a Dask table"))
    parts = map_rows(partial(_condense_partition, packed), X, y, sample_weight)
    if lines := added(dask.compute(*parts)):
        return np.concatenate(lines)
    raise HornbeamError("The table has no rows to score, or none that weighs anything.")


def condense(tree: TreeData, data: Dataset) -> list[Floats]:
    """A list of one, or of none if the rows weigh nothing."""
    if not len(data := data.present()):
        return []
    predicted = tree.decisions(data.values, 1)[:, 0]
    return [tree.outcome.condensed(data.y[:, 0], predicted, data.row_weights())]


def _condense_partition(packed: bytes, X: Any, y: Any, sample_weight: Any) -> list[Floats]:
    check_lengths(X, y, sample_weight)
    if not len(X):
        return []
    tree, weights = unpacked(packed), partition_weights(sample_weight, len(X))
    truth = encode_truth(y, len(X), tree.targets)
    return condense(tree, Dataset(tree.schema, tree.targets, tree.encode(X), truth, weights))
