"""Limits on rows, where each row stands for some number of copies of itself.

Weights take care of the gains. The scans count rows, so a limit on copies is put in those terms.
"""

import numpy as np

from hornbeam.arrays import Ints
from hornbeam.kernels.records import ROWS, Batch, Rules, Scratch, Search
from hornbeam.native.decorators import helper


@helper
def count_copies(batch: Batch, run: Ints) -> int:
    total = 0.0
    for entry in run:
        total += batch.copies[np.uint32(entry)]
    return int(total)


@helper
def limit_sides(search: Search, rules: Rules, batch: Batch, run: Ints, n_ahead: int) -> None:
    """Find how many rows each end of a run needs, once its last `n_ahead` have gone in front."""
    length, left, right = len(run), 0.0, 0.0
    search.rows, search.least_left, search.least_right = length, 0, 0
    for at in range(length):
        if min(left, right) >= rules.min_leaf:
            break
        search.least_left += left < rules.min_leaf
        search.least_right += right < rules.min_leaf
        left += batch.copies[np.uint32(run[(at - n_ahead) % length])]
        right += batch.copies[np.uint32(run[(-1 - at - n_ahead) % length])]


@helper
def count_level_copies(
    search: Search, rules: Rules, scratch: Scratch, run: Ints, n_groups: int
) -> None:
    """Have the groups of levels, which lie in order along the run, count copies as their rows."""
    statistics, start = scratch.groups.statistics, 0
    search.rows, search.least_left, search.least_right = 0, rules.min_leaf, rules.min_leaf
    for group in range(n_groups):
        end = start + int(statistics[group, ROWS])
        statistics[group, ROWS] = copies = count_copies(scratch.batch, run[start:end])
        search.rows, start = search.rows + copies, end
