"""Dask tables and arrays as partitions, each of X beside the same rows of y and the weights."""

import uuid
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd

from hornbeam.arrays import offsets
from hornbeam.errors import HornbeamError


def is_frame(collection: Any) -> bool:
    return isinstance(collection, dd.DataFrame | dd.Series)


def as_table(X: Any) -> Any:
    """A Dask DataFrame, or a Dask array whose blocks are whole rows."""
    if isinstance(X, dd.DataFrame):
        return X
    if isinstance(X, da.Array) and X.ndim == 2:
        return X.rechunk({1: -1}) if X.numblocks[1] > 1 else X
    raise HornbeamError(
        f"X must be a Dask DataFrame or a 2D Dask array, not this {type(X).__name__}."
    )


def map_rows(work: Callable[..., Any], X: Any, *columns: Any) -> list[Any]:
    """A delayed `work(X, *columns)` for each partition. Rows are matched by position."""
    X = as_table(X)
    # Fresh keys, so that no two calls share results or wait for each other's to be released.
    work = partial(_call, work, uuid.uuid4().hex)
    given = [each for each in (X, *columns) if each is not None]
    if all(is_frame(each) and each.npartitions == X.npartitions for each in given):
        # As one expression, so that a source which they share is read, or shuffled, only once.
        together = dd.map_partitions(
            work, X, *columns, meta=(None, object), enforce_metadata=False,
            align_dataframes=False, transform_divisions=False,
        )  # fmt: skip
        return _blocks(together)
    blocks = _blocks(X)
    bounds = _bounds(X, blocks)
    beside = [_cut_at(bounds, column) for column in columns]
    return [dask.delayed(work)(*parts) for parts in zip(blocks, *beside, strict=True)]


def _call(work: Callable[..., Any], token: str, *parts: Any) -> Any:
    return work(*parts)


def _blocks(collection: Any) -> list[Any]:
    if is_frame(collection):
        # Simplifying drops unused columns. Optimising would also merge files into large partitions.
        return list(collection.simplify().to_delayed(optimize_graph=False))
    return list(collection.to_delayed().ravel())


def _bounds(collection: Any, blocks: list[Any]) -> list[int]:
    """The row at which each block starts, and then the number of rows."""
    lengths = [np.nan] if is_frame(collection) else collection.chunks[0]
    if np.isnan(lengths).any():
        lengths = dask.compute(*map(dask.delayed(len), blocks))
    return offsets(np.array(lengths)).tolist()  # type: ignore[no-any-return]


def _cut_at(bounds: list[int], column: Any) -> list[Any]:
    """A column, whether in Dask or in memory, in pieces that start at the rows given."""
    if dask.is_dask_collection(column):
        blocks = _blocks(column)
        own = _bounds(column, blocks)
    elif np.ndim(column) == 0:
        return [column] * (len(bounds) - 1)
    else:
        whole = column if isinstance(column, pd.Series | pd.DataFrame) else np.asarray(column)
        blocks, own = [dask.delayed(whole, traverse=False)], [0, len(whole)]
    if own[-1] != bounds[-1]:
        raise HornbeamError(
            f"X has {bounds[-1]:,} rows, but y or sample_weight has {own[-1]:,} values."
        )
    if own == bounds:
        return blocks
    pieces = []
    for start, end in pairwise(bounds):
        first = min(int(np.searchsorted(own, start, "right")), len(blocks)) - 1
        last = max(int(np.searchsorted(own, end)), first + 1)
        pieces.append(dask.delayed(_join)(blocks[first:last], start - own[first], end - own[first]))
    return pieces


def _join(blocks: list[Any], start: int, end: int) -> Any:
    if isinstance(blocks[0], np.ndarray):
        return (np.concatenate(blocks) if len(blocks) > 1 else blocks[0])[start:end]
    return pd.concat(blocks).iloc[start:end]
