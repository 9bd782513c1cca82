"""The quartiles of every node, from one sort of the target.

An entry is a row's number, under the place at which its leaf's range starts. Dealing a node's
sorted entries to its children keeps them sorted.
"""

import numpy as np

from hornbeam.arrays import Floats, Ints
from hornbeam.native.decorators import helper, inlined, kernel
from hornbeam.native.types import Float64s, Float64s2D, Int32s, Int64s2D, UInt64s


@inlined
def _value_at(y: Floats, run: Ints, reached: Floats, position: int) -> float:
    """The target of the row at a position. With weights, rows take up room in proportion."""
    low, high = (0, len(run) - 1) if len(reached) else (position, position)
    while low < high:
        middle = (low + high) // 2
        if reached[middle] > (position + 0.5) * reached[-1] / len(run):
            high = middle
        else:
            low = middle + 1
    return y[np.uint32(run[low])]  # type: ignore[no-any-return]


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
    n_children: Int32s,
    spare: UInt64s,
    running: Float64s,
    found: Float64s2D,
) -> None:
    """`entries` ascend by `y`. `weights` and its work space, `running`, may both be empty."""
    first_child = 1
    for node in range(len(ranges)):
        run = entries[ranges[node, 0] : ranges[node, 1]]
        reached, total = running[: len(run)], 0.0
        for at in range(len(reached)):
            total += weights[np.uint32(run[at])]
            reached[at] = total
        for quarter in range(3 if len(run) else 0):
            position, part = divmod((len(run) - 1) * (quarter + 1), 4)
            low = _value_at(y, run, reached, position)
            high = _value_at(y, run, reached, position + (part > 0))
            found[node, quarter] = low + (high - low) * part / 4
        for child in range(first_child, first_child + n_children[node] - 1):
            _bring_forward(entries[ranges[child, 0] : ranges[node, 1]], spare, ranges[child, 1])
        first_child += n_children[node]
