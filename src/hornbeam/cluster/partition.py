"""One partition of the user's table, as a worker reads and keeps it."""

import uuid
import weakref
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from distributed import get_worker

from hornbeam.arrays import Array, Flags, Floats, Ints
from hornbeam.codes import Task
from hornbeam.errors import HornbeamError
from hornbeam.table.dataset import Dataset
from hornbeam.table.encoding import encode_training
from hornbeam.table.inference import listed_categories
from hornbeam.table.schema import Schema, Target
from hornbeam.table.targets import encode_targets, encode_weights
from hornbeam.version import __version__

Result = TypeVar("Result")


@dataclass(frozen=True)
class PartitionSummary:
    """What the client needs to know of a partition, which has its own levels and classes."""

    schema: Schema
    targets: tuple[Target, ...]
    blank: Flags  # the columns with nothing but gaps here, whose kind this partition cannot tell
    is_float32: bool  # all columns fit float32
    float32_but_for_blanks: bool  # all but the blank ones do
    weighted: bool
    class_rows: Ints  # those that weigh something; a numeric target counts as one class
    checksum: int
    version: str


class StoredRows:
    """A dataset on disk. Arrays that it shares with `source`, which is `opened`, are not copied."""

    def __init__(
        self, data: Dataset, source: "StoredRows | None" = None, opened: Dataset | None = None
    ) -> None:
        self._coding, self._has_class_weights = (data.schema, data.targets), data.has_class_weights
        self._files: dict[str, OnDisk] = {}
        for name in ("values", "y", "weights"):
            if (array := getattr(data, name)) is not None:
                is_shared = source is not None and array is getattr(opened, name)
                self._files[name] = source._files[name] if source and is_shared else OnDisk(array)

    def open(self) -> Dataset:
        arrays = {name: file.open() for name, file in self._files.items()}
        values, y, weights = arrays["values"], arrays["y"], arrays.get("weights")
        return Dataset(*self._coding, values, y, weights, has_class_weights=self._has_class_weights)


class Partition:
    """The rows as first encoded, and whatever has been worked out from them on this worker."""

    def __init__(self, summary: PartitionSummary, rows: StoredRows) -> None:
        self.summary, self.rows = summary, rows
        self.memory: dict[str, Any] = {}

    def remembered(self, name: str, version: Hashable, work_out: Callable[[], Result]) -> Result:
        """The result kept under `name`, unless there is none or it is of another version."""
        kept = self.memory.get(name)
        if kept is None or kept[0] != version:
            kept = self.memory[name] = version, work_out()
        return kept[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return Partition, (self.summary, self.rows)


def read_partition(
    X: Any, y: Any, sample_weight: Any = None, *, task: Task, categorical: Any
) -> Partition | None:
    """Check and encode one partition. An empty one gives None."""
    check_lengths(X, y, sample_weight)
    if not len(X):
        return None
    try:
        schema, values = encode_training(X, categorical)
        targets, encoded = encode_targets(y, len(X), task)
        weights = partition_weights(sample_weight, len(X))
    except HornbeamError as error:
        raise type(error)(f"In one partition: {error}") from None

    blank = np.isnan(values[0])
    blank[blank] = [np.isnan(values[:, at]).all() for at in np.flatnonzero(blank)]
    is_float32 = float32_but_for_blanks = values.dtype == np.float32
    if blank.any() and not is_float32:
        told = {*listed_categories(categorical, schema.names), *np.flatnonzero(blank).tolist()}
        float32_but_for_blanks = encode_training(X, told)[1].dtype == np.float32
    data = Dataset(schema, targets, values, encoded, weights)
    summary = PartitionSummary(
        schema=schema,
        targets=targets,
        blank=blank,
        is_float32=is_float32,
        float32_but_for_blanks=float32_but_for_blanks,
        weighted=weights is not None,
        class_rows=np.bincount(data.strata, data.census.counts).astype(np.int64),
        checksum=_checksum(values, encoded, weights),
        version=__version__,
    )
    return Partition(summary, StoredRows(data))


def check_lengths(X: Any, y: Any, sample_weight: Any) -> None:
    for name, other in (("y", y), ("sample_weight", sample_weight)):
        if np.ndim(other) and len(other) != len(X):
            raise HornbeamError(
                f"A partition of X has {len(X):,} rows, but that of {name} has {len(other):,}. "
                "Take both from one Dask table, so that they are partitioned alike."
            )


def partition_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """Unlike a whole table, a partition may weigh nothing."""
    if sample_weight is not None and np.array_equal(np.asarray(sample_weight), np.zeros(n_rows)):
        return np.zeros(n_rows)
    return encode_weights(sample_weight, n_rows)


def _checksum(*arrays: Array | None) -> int:
    """Tells whether a partition that had to be read again is still the same."""
    bits = (each.view(f"u{each.itemsize}") for each in arrays if each is not None)
    return sum(int(each.sum(dtype=np.uint64)) for each in bits)


class OnDisk:
    """An array in a worker's scratch folder, so that a table need not fit in the workers' memory.

    The file lasts as long as this object. Pickling carries the cells along.
    """

    def __init__(self, array: Array, in_a_task: bool = True) -> None:
        self._cells: Array | Path = array
        if in_a_task:  # only there is the worker known; otherwise `open` will store it
            self._store()

    def open(self) -> Array:
        """The array, of which only the pages that are used are read, and only while it is held."""
        self._store()
        return self._read()

    def _read(self) -> Array:
        cells = self._cells
        return np.asarray(np.load(cells, "r")) if isinstance(cells, Path) else cells

    def _store(self) -> None:
        if isinstance(self._cells, Path):
            return
        path = Path(get_worker().local_directory, f"hornbeam-{uuid.uuid4().hex}.npy")
        weakref.finalize(self, _remove, path)
        try:
            np.save(path, self._cells)
        except OSError as error:
            raise HornbeamError(
                f"A worker cannot keep its rows in {path.parent}: {error.strerror or error}. "
                "Give the workers a local directory with more room."
            ) from error
        self._cells = path

    def __reduce__(self) -> tuple[Any, ...]:
        return OnDisk, (self._read(), False)


def _remove(path: Path) -> None:
    with suppress(OSError):
        path.unlink()
