"""scikit-learn's code for each category: its rank among the column's levels.

Its ColumnTransformer takes longer to fit than most trees do, so it gets only unusual tables.
"""

from copy import copy
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.preprocessing import OrdinalEncoder
from sklearn.utils import _safe_indexing, validation

from hornbeam.arrays import Array, Floats
from hornbeam.errors import HornbeamError
from hornbeam.table.frames import EXACT_INTEGERS, Measured, RawColumn, as_frame, is_a
from hornbeam.table.inference import as_coded
from hornbeam.threads import map_threads, thread_count

THREADED_CELLS = 1_000_000


class _Plain(NamedTuple):
    cells: Array
    levels: Array | None = None
    ranks: Array | None = None  # of each code in `cells`; gaps are last


def encode_categories(model: Any, X: Any, check_input: bool, counts: Any) -> Any:
    """The table with a code for each category, and the model ready to look them up again.

    `counts` is given if a forest has encoded X already: each column's number of levels, or -1.
    """
    model._categorical_encoder = model._preprocessor = None
    model._categorical_counts = counts
    if counts is not None:
        model.is_categorical_ = counts >= 0 if (counts >= 0).any() else None
        return X
    model.is_categorical_ = flags = _flags(X, model.categorical_features)
    if flags is None:
        return X
    if issparse(X):
        raise HornbeamError("scikit-learn's trees take no categories in a sparse matrix.")
    # Unchecked, the model's feature names are not this table's.
    if not check_input or (columns := _plain_columns(X, flags)) is None:
        return model._preprocess_X(X, reset=True)
    model._categorical_encoder = model._preprocessor = encoder = copy(_blank_encoder())
    encoder.categories_ = [each.levels for each in columns if each.levels is not None]
    encoder.n_features_in_ = len(encoder.categories_)
    if hasattr(model, "feature_names_in_"):
        encoder.feature_names_in_ = model.feature_names_in_[flags]
    model._categorical_counts = np.full(len(flags), -1, np.intp)
    model._categorical_counts[flags] = list(map(len, encoder.categories_))
    return _as_matrix(columns)


def look_up_categories(model: Any, X: Any) -> Floats:
    """New rows with their codes, by a model that has an encoder but no ColumnTransformer."""
    reading = {"ensure_all_finite": False}
    if not hasattr(X, "shape"):
        X = validation.check_array(X, dtype=object, **reading)
    flags = model.is_categorical_
    names = getattr(model, "feature_names_in_", None) if hasattr(X, "columns") else None

    def part(chosen: Array) -> Any:
        return _safe_indexing(X, chosen if names is None else names[chosen].tolist(), axis=1)

    values = np.empty((X.shape[0], len(flags)), np.float32)
    values[:, flags] = model._categorical_encoder.transform(part(flags))
    if not flags.all():
        values[:, ~flags] = validation.check_array(part(~flags), dtype=np.float32, **reading)
    return values


def _flags(X: Any, given: Any) -> Any:
    if isinstance(given, str) and is_a(X, "pandas", "DataFrame") and X.columns.is_unique:
        dtypes = X.dtypes.tolist()
        if not any(is_a(dtype, "pandas", "ArrowDtype") for dtype in dtypes):
            flags = np.array([is_a(dtype, "pandas", "CategoricalDtype") for dtype in dtypes])
            return flags if flags.any() else None
    return None if given is None else validation._check_categorical_features(X, given)


@cache
def _blank_encoder() -> Any:
    """NaN need not be among its levels, since an unknown level is a gap too."""
    encoder = OrdinalEncoder(
        dtype=np.float32, handle_unknown="use_encoded_value", unknown_value=np.nan
    )
    return encoder.set_output(transform="default").fit([[0]])


def _plain_columns(X: Any, flags: Array) -> list[_Plain] | None:
    if type(X) is not np.ndarray and not hasattr(X, "columns"):
        return None
    columns = []
    try:
        frame = as_frame(X)
        for at, is_categorical in enumerate(flags.tolist()):
            raw = frame.column(at)
            if (column := _ranked(X, at, raw) if is_categorical else _numbers(raw)) is None:
                return None
            columns.append(column)
    except HornbeamError:
        return None
    return columns


def _numbers(raw: RawColumn) -> _Plain | None:
    if isinstance(raw, Measured):
        cells = raw.cells if raw.gaps is None else np.where(raw.gaps, np.nan, raw.cells)
        return _Plain(cells) if raw.kind == "number" else None
    if raw.declared or not _are_exact_numbers(raw.distinct) or (raw.codes < 0).any():
        return None
    return _Plain(np.array(raw.distinct).take(raw.codes))


def _ranked(X: Any, at: int, raw: RawColumn) -> _Plain | None:
    coded = as_coded(raw)
    is_text = set(map(type, coded.distinct)) == {str}
    if not (is_text or _are_exact_numbers(coded.distinct)):
        return None
    is_used = np.zeros(len(coded.distinct) + 1, bool)
    is_used[coded.codes] = True
    order = sorted(np.flatnonzero(is_used[:-1]).tolist(), key=coded.distinct.__getitem__)
    levels = [coded.distinct[code] for code in order]
    ranks = np.full(len(is_used), np.nan, np.float32)
    ranks[order] = np.arange(len(order))
    has_only_nan = isinstance(raw, Measured) or (coded.declared and hasattr(X, "iloc"))
    if is_used[-1] and not has_only_nan:
        gaps = np.asarray(_safe_indexing(X, at, axis=1), object)[coded.codes < 0]
        if is_text and all(gap is None for gap in gaps):  # to scikit-learn, None is a level
            ranks[-1], levels = len(levels), [*levels, None]
        elif set(map(type, gaps)) != {float}:
            return None
    return (
        _Plain(coded.codes, np.array(levels, object if is_text else None), ranks) if order else None
    )


def _are_exact_numbers(cells: list[Any]) -> bool:
    return all(isinstance(cell, int | float) and abs(cell) < EXACT_INTEGERS for cell in cells)


def _as_matrix(columns: list[_Plain]) -> Floats:
    values = np.empty((len(columns[0].cells), len(columns)), np.float32, order="F")

    @np.errstate(over="ignore")
    def fill(at: int) -> None:
        cells, _, ranks = columns[at]
        if ranks is None:
            values[:, at] = cells
        else:
            ranks.take(cells, out=values[:, at], mode="wrap")

    map_threads(fill, range(len(columns)), thread_count(None) * (values.size >= THREADED_CELLS))
    return values
