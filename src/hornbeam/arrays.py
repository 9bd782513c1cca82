"""Short names for the array types used throughout."""

from collections.abc import Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Index: TypeAlias = int | np.integer[Any]


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges `start .. start + length`, end to end."""
    before = lengths.cumsum() - lengths
    shifts: Ints = (starts - before).repeat(lengths)
    return shifts + np.arange(len(shifts))


def offsets(lengths: Ints) -> Ints:
    """Where each of several runs starts when laid end to end, and then their total length."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts


def ratio(above: Array, below: Array | np.number[Any]) -> Floats:
    """`above / below`, or 0 where there is nothing to divide by."""
    if (is_positive := below > 0).all():  # much quicker than a masked division
        return above / below
    return np.divide(above, below, out=np.zeros(np.shape(above)), where=is_positive)


def as_bytes(records: Array) -> Array:
    """A view that NumPy copies a record at a time. It would copy fields one by one, slowly."""
    return records.view(_opaque(records.itemsize))


@cache
def _opaque(size: int) -> np.dtype[np.void]:
    return np.dtype((np.void, size))


def joined_records(parts: Sequence[Array]) -> Array:
    """A new array of all these records."""
    return np.concatenate(list(map(as_bytes, parts))).view(parts[0].dtype)


def runs_of(sizes: Ints, wanted: int) -> list[slice]:
    """Cut a list into at most `wanted` runs of about equal total size."""
    if wanted == 1:
        return [slice(0, len(sizes))]
    before = offsets(sizes)
    shares = np.arange(wanted + 1) * int(before[-1]) / max(wanted, 1)
    ends = sorted(set(before.searchsorted(shares).tolist()))
    return list(map(slice, ends[:-1], ends[1:]))
