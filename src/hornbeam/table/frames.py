"""Arrays, rows and data frames taken apart into columns of two plain forms."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from hornbeam.arrays import Array, Ints
from hornbeam.errors import MAX_DENSE_BYTES, HornbeamError, HornbeamTypeError, quoted
from hornbeam.table.cells import is_missing, plain
from hornbeam.table.conventions import KEY, convention_of, warn
from hornbeam.table.schema import PLAIN, Convention, Kind, name_of

EXACT_INTEGERS = 2**53
_FLOAT64 = np.dtype(np.float64)


@dataclass(frozen=True)
class Measured:
    """Numbers, or NumPy dates and durations. `gaps` marks the gaps of an integer array."""

    cells: Array
    kind: Kind = "number"
    zone: str | None = None  # that the moments came in; they are held in UTC
    gaps: Array | None = None

    @cached_property
    def largest_integer(self) -> int:
        """The greatest size of a cell, if the cells are whole numbers."""
        return max(int(self.cells.max(initial=0)), -int(self.cells.min(initial=0)))


@dataclass(frozen=True)
class Coded:
    """Any other column: its distinct Python values, and each row's place among them or -1."""

    codes: Ints
    distinct: list[Any]
    declared: bool = False  # the frame's own type says that these are categories
    ordered: bool = False
    full: bool = False  # it is known that no row is a gap, and that every value has a row


RawColumn: TypeAlias = Measured | Coded


@dataclass(frozen=True)
class Frame:
    """A table whose columns are converted only when asked for."""

    n_rows: int
    n_columns: int
    names: list[str] | None
    column: Callable[[int], RawColumn]
    matrix: Array | None = None  # the whole table, if it is already one array of floats
    as_float64: Callable[[], Array | None] = lambda: None  # all at once, if that is how it encodes
    convention: Callable[[int], Convention] = lambda _: PLAIN
    mark: bytes | None = None  # of a table that was read from a file
    numbered: bool = False  # its columns have pandas' default labels, 0, 1, ...


def as_frame(X: Any) -> Frame:
    """Open an array, a sparse matrix, a list of rows, a dict of columns, or a data frame."""
    if isinstance(X, str | os.PathLike):
        raise HornbeamError(f"Expected a table, not {quoted(str(X))}. read_table opens a file.")
    sparse = sys.modules.get("scipy.sparse")
    if sparse is not None and sparse.issparse(X):
        return _array_frame(_made_dense(X))
    if isinstance(X, list | tuple):
        return _rows_frame(X)
    if isinstance(X, Mapping):
        return _columns_frame(X)
    if is_a(X, "pandas", "DataFrame"):
        return _pandas_frame(X)
    if is_a(X, "pyarrow", "Table"):
        names, schema = _names(X.column_names), X.schema
        return Frame(
            len(X),
            len(names),
            names,
            lambda at: _arrow_column(X.column(at), names[at]),
            convention=lambda at: convention_of(schema.field(at)),
            mark=(schema.metadata or {}).get(KEY),
        )
    if not isinstance(X, np.ndarray):
        import narwhals as nw

        frame = _from_native(X)
        if isinstance(frame, nw.LazyFrame):
            frame = frame.collect()
        if isinstance(frame, nw.DataFrame):
            keys = frame.columns
            return Frame(
                *frame.shape,
                _names_if_any(keys),
                lambda at: _series_column(frame.get_column(keys[at]), keys[at]),
            )
    return _array_frame(X if isinstance(X, np.ma.MaskedArray) else np.asarray(X))


def as_columns(y: Any, name: object = None) -> Frame:
    """Open a target, which may be a single column as well as a table."""
    if is_a(y, "pandas", "Series"):
        names = [y.name] if isinstance(y.name, str) and y.name else None
        return Frame(len(y), 1, names, lambda _: _pandas_column(y, name or "y"))
    if is_a(y, "pyarrow", "ChunkedArray"):
        # Only by way of pandas does PyArrow tell a column's name.
        title = y.to_pandas().name if name is None else None
        return Frame(len(y), 1, [title] if title else None, lambda _: _arrow_column(y, name or "y"))
    if is_a(y, "pyarrow", "Table") or isinstance(y, dict):
        return as_frame(y)
    if not isinstance(y, np.ndarray | list | tuple):
        import narwhals as nw

        series = _from_native(y)
        if isinstance(series, nw.Series):
            title = series.name
            names = [title] if title and isinstance(title, str) else None
            return Frame(len(series), 1, names, lambda _: _series_column(series, name or "y"))
        if isinstance(series, nw.DataFrame | nw.LazyFrame) or hasattr(y, "toarray"):
            return as_frame(y)
        if hasattr(y, "categories") and hasattr(y, "codes"):
            return Frame(len(y), 1, None, lambda _: _pandas_categories(y))
        if hasattr(y, "__arrow_c_array__"):
            return Frame(len(y), 1, None, lambda _: _arrow_column(y, name or "y"))
        y = np.asarray(y)
    if isinstance(y, np.ndarray):
        return _array_frame(y.reshape(-1, 1) if y.ndim == 1 else y)
    if len(y) and np.ndim(y[0]):
        return _rows_frame(y)
    return Frame(len(y), 1, None, lambda _: _object_column(y))


def remark_on_row_labels(X: Any, *others: Any) -> None:
    """Rows are paired by position, which is a mistake if pandas has them in different orders."""
    kinds = ("DataFrame", "Series")
    indexes = [x.index for x in (X, *others) if any(is_a(x, "pandas", kind) for kind in kinds)]
    for other in indexes[1:]:
        is_apart = len(other) == len(indexes[0]) and not other.equals(indexes[0])
        if is_apart and other.nlevels == indexes[0].nlevels and other.isin(indexes[0]).all():
            warn(
                "X and its labels or weights have the same index in different orders. The rows "
                "were paired by position; y.loc[X.index] pairs them by index."
            )


def is_a(given: Any, module: str, kind: str) -> bool:
    """pandas and Arrow are read directly: Narwhals would take longer than a small fit does."""
    return isinstance(given, getattr(sys.modules.get(module), kind, ()))


def _pandas_frame(X: Any) -> Frame:
    keys = np.asarray(X.columns, object).tolist()
    if not X.columns.is_unique:
        raise _shared_name(X.columns[X.columns.duplicated()][0])

    def as_float64() -> Array | None:
        dtypes = set(X.dtypes.tolist())
        if _FLOAT64 not in dtypes or not dtypes <= {_FLOAT64, np.dtype(np.int64)}:
            return None
        values: Array = X.to_numpy(_FLOAT64)
        if len(dtypes) > 1 and np.fmax.reduce(np.abs(values), None) >= EXACT_INTEGERS:
            return None  # an integer may have been rounded
        return values

    def column(at: int) -> RawColumn:
        return _pandas_column(X[keys[at]], keys[at])

    names = _names_if_any(keys)
    return Frame(len(X), len(keys), names, column, None, as_float64, numbered=names is None)


def _names_if_any(keys: Sequence[Any]) -> list[str] | None:
    """Any labels are names, but for the default ones."""
    if not keys or any(isinstance(key, str) for key in keys):
        return _names(keys)
    names = list(map(name_of, keys))
    if names == list(map(str, range(len(keys)))):
        return None
    return names if len(set(names)) == len(names) else _names(keys)


def _from_native(X: Any) -> Any:
    import narwhals as nw

    try:
        return nw.from_native(X, pass_through=True, allow_series=True)
    except nw.exceptions.DuplicateError as error:
        raise HornbeamError(f"Two columns share a name. {error}") from None


def _made_dense(X: Any) -> Array:
    size = int(np.prod(X.shape, dtype=object)) * (4 if X.dtype == np.float32 else 8)
    if size > MAX_DENSE_BYTES:
        raise HornbeamError(
            f"This sparse matrix would take {size / 2**30:,.1f} GiB as a dense table, and the "
            f"limit is {MAX_DENSE_BYTES // 2**30} GiB. Select fewer columns, or pass categories "
            "as they are instead of one-hot encoded."
        )
    return np.asarray((X if X.dtype == np.float32 else X.astype(np.float64)).toarray())


def _columns_frame(columns: Mapping[Any, Any]) -> Frame:
    frames: list[Frame] = []
    for name, cells in columns.items():
        if not _has_cells(cells):
            raise HornbeamError(
                f"A dict must hold whole columns, but {quoted(name)} is a single value. "
                "[row] is a table of one row."
            )
        frames.append(frame := as_columns(cells, name))
        if (frame.n_rows, frame.n_columns) != (frames[0].n_rows, 1):
            raise HornbeamError(f"{quoted(name)} is not one column of {frames[0].n_rows:,} cells.")
    n_rows = frames[0].n_rows if frames else 0
    return Frame(n_rows, len(frames), _names(columns), lambda at: frames[at].column(0))


def _rows_frame(rows: Sequence[Any]) -> Frame:
    if not rows:
        raise HornbeamError("The table has no rows.")
    if isinstance(rows[0], Mapping):
        if not all(isinstance(row, Mapping) for row in rows):
            raise HornbeamError("The first row is a dict, so every row has to be one.")
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return Frame(
            len(rows),
            len(keys),
            _names(keys),
            lambda at: _object_column([row.get(keys[at]) for row in rows]),
        )
    if not _has_cells(rows[0]):
        raise _not_a_table(1)
    width = len(rows[0])
    for number, row in enumerate(rows):
        if not _has_cells(row) or len(row) != width:
            raise HornbeamError(f"Row {number} does not have the {width} cells of the first row.")
    columns = list(zip(*rows, strict=True))
    return Frame(len(rows), width, None, lambda at: _object_column(columns[at]))


def _has_cells(given: Any) -> bool:
    return hasattr(given, "__len__") and not isinstance(given, str | Mapping)


def _names(keys: Iterable[Any]) -> list[str]:
    names = list(map(str, keys))
    if len(set(names)) < len(names):
        raise _shared_name(Counter(names).most_common(1)[0][0])
    return names


def _shared_name(name: object) -> HornbeamError:
    return HornbeamError(f"Two columns share a name: {quoted(name)}.")


def _not_a_table(dimensions: int) -> HornbeamError:
    return HornbeamError(
        f"Expected a 2D table of rows and columns, but got {dimensions}D data. Reshape your data: "
        "[row] is a table of one row, and array.reshape(-1, 1) is a table of one column."
    )


def _array_frame(X: Array) -> Frame:
    if X.ndim != 2:
        raise _not_a_table(X.ndim)
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.array(None), X.data.astype(object))
    matrix = X if X.dtype in (np.float32, np.float64) else None
    return Frame(len(X), X.shape[1], None, lambda at: _array_column(X[:, at]), matrix)


def _array_column(cells: Array) -> RawColumn:
    match cells.dtype.kind:
        case "f" | "i" | "u":
            return Measured(cells)
        case "b":
            return Coded(cells.astype(np.int8), [False, True])
        case "M":
            return Measured(cells, "date" if cells.dtype == "datetime64[D]" else "datetime")
        case "m":
            return Measured(cells, "duration")
        case "c":
            raise HornbeamError("Complex data not supported: a tree needs values with an order.")
        case "S":
            cells = cells.astype(str)
    return _object_column(cells.tolist())


def _object_column(cells: Sequence[Any]) -> RawColumn:
    if set(map(type, cells)) <= {float, np.float64}:
        return Measured(np.array(cells, dtype=np.float64))
    places: dict[Any, int] = {}
    try:
        codes = np.array([places.setdefault(cell, len(places)) for cell in cells], dtype=np.int64)
    except TypeError:
        odd = next(cell for cell in cells if type(cell).__hash__ is None or type(cell) is tuple)
        raise HornbeamTypeError(
            f"Each cell of the argument must be a string, a number or a date, not {quoted(odd)}."
        ) from None
    return _without_gaps(Coded(codes, list(places)))


def _without_gaps(column: Coded) -> Coded:
    known = np.array([not is_missing(cell) for cell in column.distinct] + [False])
    distinct = [plain(cell) for cell, kept in zip(column.distinct, known, strict=False) if kept]
    codes = column.codes
    if len(distinct) < len(column.distinct):
        codes = np.where(known, np.cumsum(known) - 1, -1)[codes]
    return Coded(codes, distinct, column.declared, column.ordered)


def _pandas_column(series: Any, name: object) -> RawColumn:
    if isinstance(dtype := series.dtype, np.dtype):
        return _array_column(series.to_numpy())
    if type(dtype).__name__ == "SparseDtype":
        return _array_column(np.asarray(series))
    if type(dtype).__name__ == "CategoricalDtype":
        return _pandas_categories(series.array)
    if type(dtype).__name__ == "PeriodDtype":
        codes, periods = series.factorize()
        return Coded(codes, list(map(plain, periods)))
    if type(dtype).__name__ == "IntervalDtype":
        held = series.astype("category").cat.as_ordered()
        return _pandas_categories(held.array)
    import pyarrow as pa

    return _arrow_column(pa.array(series.array, from_pandas=True), name)


def _series_column(series: Any, name: object) -> RawColumn:
    """A Narwhals series."""
    if series.implementation.is_pandas_like():
        return _pandas_column(series.to_pandas(), name)
    dtype = getattr(series.to_native(), "dtype", None)
    if type(dtype).__name__ in ("Object", "Int128", "UInt128"):  # Polars' types that Arrow lacks
        return _object_column(series.to_list())
    return _arrow_column(series.to_arrow(), name)


def _pandas_categories(held: Any) -> Coded:
    """Their levels may be any objects, which Arrow could not hold."""
    return Coded(held.codes, held.categories.tolist(), declared=True, ordered=held.ordered)


def _arrow_column(cells: Any, name: object) -> RawColumn:
    import pyarrow as pa

    from hornbeam.table.arrow import is_known, joined, to_numpy

    cells = joined(cells)
    kind, types = cells.type, pa.types
    if getattr(kind, "extension_name", "").startswith("pandas."):
        return _pandas_column(cells.to_pandas(), name)
    if types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
        raise HornbeamTypeError(
            f"Column {quoted(name)} holds values of type {kind}, which a tree cannot compare."
        )
    gaps = ~is_known(cells) if cells.null_count else None

    def filled(values: Array, gap: Any) -> Array:
        return values if gaps is None else np.where(gaps, np.array(gap, values.dtype), values)

    def ticks(counts: Any, dtype: str) -> Array:
        return filled(to_numpy(counts, np.int64).view(dtype), "NaT")

    if types.is_integer(kind) or types.is_null(kind):
        return Measured(to_numpy(cells, np.uint64 if kind == pa.uint64() else np.int64), gaps=gaps)
    if types.is_floating(kind):
        numbers = to_numpy(cells, np.float64 if types.is_float64(kind) else np.float32)
        return Measured(filled(numbers, np.nan))
    if types.is_timestamp(kind):
        return Measured(ticks(cells, f"M8[{kind.unit}]"), "datetime", kind.tz)
    if types.is_time(kind):
        return Measured(ticks(cells.cast(pa.time64("ns")), "m8[ns]"), "time")
    if types.is_date(kind):
        return Measured(ticks(cells.cast(pa.date32()).cast(pa.int32()), "M8[D]"), "date")
    if types.is_duration(kind):
        return Measured(ticks(cells, f"m8[{kind.unit}]"), "duration")
    declared = types.is_dictionary(kind)
    coded = cells if declared else cells.dictionary_encode()
    codes, distinct = filled(to_numpy(coded.indices, np.int32), -1), coded.dictionary.to_pylist()
    return _without_gaps(Coded(codes, distinct, declared, declared and kind.ordered))
