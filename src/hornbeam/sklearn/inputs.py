"""A table as scikit-learn reads it.

Its own checks would take longer than the whole fit, so they see only what is out of the ordinary.
"""

from typing import Any

import numpy as np
from msgspec import structs
from scipy.sparse import issparse
from sklearn.base import is_classifier
from sklearn.utils import validation
from sklearn.utils.multiclass import check_classification_targets

from hornbeam.arrays import Array, Floats
from hornbeam.errors import MAX_CLASSES, HornbeamError, refuse_first
from hornbeam.exports.sklearn_arrays import KNOWS_CATEGORIES
from hornbeam.sklearn.categories import THREADED_CELLS, encode_categories
from hornbeam.table.dataset import Dataset
from hornbeam.table.encoding import encode_training
from hornbeam.table.frames import as_columns, is_a
from hornbeam.table.inference import as_coded, distinct_cells
from hornbeam.table.schema import Column, Target
from hornbeam.table.targets import encode_targets, encode_weights
from hornbeam.threads import even_slices, map_threads, thread_count


def read_rows(model: Any, X: Any, y: Any, weights: Any, check_input: bool, counts: Any) -> Dataset:
    """Encode the rows, and give the model the attributes that describe them."""
    if check_input:
        _note_names(model, X)
    if KNOWS_CATEGORIES:
        X = encode_categories(model, X, check_input, counts)
        counts = model._categorical_counts
    schema, values = encode_training(_as_float32(model, X))
    model.n_features_in_ = values.shape[1]
    if counts is not None:
        columns = (
            Column(each.name, "category", tuple(range(n))) if n > 0 else each
            for each, n in zip(schema.columns, counts, strict=True)
        )
        schema = structs.replace(schema, columns=tuple(columns))
    if is_classifier(model):
        targets, encoded = _read_classes(model, y, len(values))
    else:
        targets, encoded = encode_targets(_as_array(model, y), len(values), "regression")
    model.n_outputs_ = len(targets)
    return Dataset(schema, targets, values, encoded, encode_weights(weights, len(values)))


def _note_names(model: Any, X: Any) -> None:
    names = np.array(X.columns, object) if is_a(X, "pandas", "DataFrame") else None
    if names is not None and set(map(type, names)) == {str} and X.columns.is_unique:
        model.feature_names_in_ = names
    elif type(X) is np.ndarray:
        vars(model).pop("feature_names_in_", None)
    else:
        validation._check_feature_names(model, X, reset=True)


def _are_numbers(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


@np.errstate(over="ignore")  # too large a number becomes infinite, and is refused as that
def _as_float32(model: Any, X: Any) -> Any:
    if is_a(X, "pandas", "DataFrame") and all(map(_are_numbers, dtypes := set(X.dtypes.tolist()))):
        X = X.to_numpy(None if len(dtypes) == 1 else np.float32)
    if not (type(X) is np.ndarray and _are_numbers(X.dtype)):
        reading = {"dtype": np.float32, "accept_sparse": "csc", "ensure_all_finite": False}
        X = validation.check_array(X, input_name="X", estimator=model, **reading)
        if issparse(X) and X.indices.dtype != np.intc:
            raise HornbeamError("scikit-learn's trees take no sparse matrix with 64-bit indices.")
        return X
    if X.dtype == np.float32 or X.size < THREADED_CELLS:
        return X.astype(np.float32, copy=False)
    narrow, threads = np.empty_like(X, np.float32), thread_count(None)

    @np.errstate(over="ignore")
    def convert(rows: slice) -> None:
        narrow[rows] = X[rows]

    map_threads(convert, even_slices(len(X), threads), threads)
    return narrow


def _as_array(model: Any, y: Any) -> Array:
    if _are_numbers(getattr(y, "dtype", None)) and np.ndim(y) == 1 and not issparse(y):
        return np.asarray(y)
    if y is None:
        raise HornbeamError("A tree requires y to be passed, but the target y is None.")
    checked = validation.check_array(
        y, ensure_2d=False, dtype=None, input_name="y", estimator=model
    )
    return np.asarray(checked)


def _read_classes(model: Any, y: Any, n_rows: int) -> tuple[tuple[Target, ...], Floats]:
    found = _text_classes(y) or _any_classes(_as_array(model, y))
    classes, codes = zip(*found, strict=True)
    most = max(map(len, classes))
    refuse_first(
        {
            f"X has {n_rows:,} rows, but y has {len(codes[0]):,} labels.": len(codes[0]) != n_rows,
            f"y has {most:,} classes, and the limit is {MAX_CLASSES:,}.": most > MAX_CLASSES,
        }
    )
    if 2 * most > n_rows:
        check_classification_targets(y)  # for its warning
    sizes = np.array(list(map(len, classes)), np.intp)
    model.classes_ = classes[0] if len(classes) == 1 else list(classes)
    model.n_classes_ = sizes[0] if len(classes) == 1 else sizes
    targets = (Target(f"y{at}", tuple(each.tolist())) for at, each in enumerate(classes))
    return tuple(targets), np.stack(codes, axis=1, dtype=np.float64)


def _text_classes(y: Any) -> list[tuple[Array, Array]] | None:
    """Labels that are all text are hashed, which is far quicker than sorting them."""
    is_column = (type(y) is np.ndarray and y.ndim == 1) or is_a(y, "pandas", "Series")
    if not is_column or y.dtype.kind not in "OU":
        return None
    coded = as_coded(as_columns(y).column(0))
    if coded.codes.min(initial=0) < 0 or set(map(type, coded.distinct)) != {str}:
        return None
    used, codes = distinct_cells(coded.codes)
    labels = np.array(coded.distinct, y.dtype if isinstance(y.dtype, np.dtype) else object)
    classes, places = np.unique(labels[used], return_inverse=True)
    return [(classes, places.astype(np.float64).take(codes))]


def _any_classes(y: Array) -> list[tuple[Array, Array]]:
    if not _are_numbers(y.dtype):
        check_classification_targets(y)
    found = list(map(distinct_cells, y.reshape(len(y), -1).T))
    with np.errstate(invalid="ignore"):
        if y.dtype.kind == "f" and any((classes % 1).any() for classes, _ in found):
            raise HornbeamError("Classes that are numbers must be whole numbers.")
    return found
