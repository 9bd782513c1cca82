"""The quartiles of every node, from one sort of the target.

An entry is a row's number, under the place at which its leaf's range starts. Dealing a node's
sorted entries to its children keeps them sorted.
"""

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.native.decorators import helper, kernel
from hornbeam.native.types import Float64s, Float64s2D, Int32s, Int64s, Int64s2D, UInt64s


@helper
def _window_mean(y: Floats, run: Ints, reached: Floats, n_rows: int, start: float) -> float:
    """The mean target over one average row's worth of weight, from `start` such rows in.

    With equal weights, that is the usual interpolation between two neighbours.
    """
    unit, at, last = reached[-1] / n_rows, 0, len(run) - 1
    low, high = start * unit, (start + 1) * unit
    while at < last:
        middle = (at + last) // 2
        at, last = (at, middle) if reached[middle] > low else (middle + 1, last)
    mean: float = y[np.uint32(run[at])]
    while at + 1 < len(run) and reached[at] < high:
        rise = y[np.uint32(run[at + 1])] - y[np.uint32(run[at])]
        mean += rise * ((high - reached[at]) / unit)
        at += 1
    return mean


@helper
def _bring_forward(run: Ints, spare: Ints, end: int) -> None:
    """Put first the entries of the leaves that start before `end`, in the order that they had."""
    bound, ahead, behind = np.uint64(end) << np.uint64(32), np.uintp(0), np.uintp(0)
    for entry in run:
        run[ahead] = spare[behind] = entry
        ahead += np.uintp(entry < bound)
        behind += np.uintp(entry >= bound)
    for at in range(behind):
        run[ahead + at] = spare[at]


@kernel
def node_quartiles(
    y: Float64s,
    weights: Float64s,
    entries: UInt64s,
    ranges: Int64s2D,
    sizes: Int64s,
    n_children: Int32s,
    spare: UInt64s,
    running: Float64s,
    found: Float64s2D,
) -> None:
    """`entries` ascend by `y`. `weights` and its work space, `running`, may both be empty.

    `sizes` has the rows that each node's entries stand for.
    """
    first_child = 1
    for node in range(len(ranges)):
        run = entries[ranges[node, 0] : ranges[node, 1]]
        reached, total = running[: len(run)], 0.0
        for at in range(len(reached)):
            total += weights[np.uint32(run[at])]
            reached[at] = total
        for quarter in range(3 if len(run) else 0):
            position, part = divmod((sizes[node] - 1) * (quarter + 1), 4)
            if len(reached):
                value = _window_mean(y, run, reached, sizes[node], position + part / 4)
            else:
                low, high = y[np.uint32(run[position])], y[np.uint32(run[position + (part > 0)])]
                value = low + (high - low) * part / 4
            # Rounding must not put them out of order.
            found[node, quarter] = max(value, found[node, quarter - 1]) if quarter else value
        for child in range(first_child, first_child + n_children[node] - 1):
            _bring_forward(entries[ranges[child, 0] : ranges[node, 1]], spare, ranges[child, 1])
        first_child += n_children[node]
