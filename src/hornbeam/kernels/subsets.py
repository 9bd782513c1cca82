"""Parting the levels of a categorical column into two sets.

With two classes or one numeric target, the best set is a prefix of the levels in order of rate
or mean. Otherwise every subset is tried if there are few levels; with many, the orders by each
of the heaviest classes are, which is a heuristic. Gaps count as one more level.
"""

import math

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.kernels.cuts import clear
from hornbeam.kernels.gain import gain_of, gain_to_beat, is_allowed, offer_left
from hornbeam.kernels.records import ROWS, SLOTS, WEIGHT, Groups, Rules, Scratch, Search, Split
from hornbeam.kernels.sorting import sort
from hornbeam.native.decorators import helper, inlined

FEW_LEVELS = 10
MOST_ORDERS = 16
GRID = 2.0**30  # rates are rounded to this many steps, so that rounding error cannot reorder them
TRACE = 1e-9  # a class with less than this share of the weight is not there


@inlined
def splitmix(seed: np.uint64, salt: int) -> np.uint64:
    """The SplitMix64 hash: a stream of random bits that needs no shared state."""
    bits = seed + np.uint64(np.int64(salt + 1)) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(seed: np.uint64, salt: int) -> float:
    return float(splitmix(seed, salt) >> np.uint64(11)) / 2.0**53


@inlined
def key_levels(search: Search, rules: Rules, scratch: Scratch, n_groups: int, slot: int) -> None:
    """Make the groups ready to be sorted by one slot's rate, or at random."""
    statistics, sorter = scratch.groups.statistics, scratch.sorter
    mean = scratch.batch.total[slot] / search.weight
    spread = 1.0 if rules.classes else math.sqrt(abs(search.risk) / search.weight)
    if rules.zero_rates:  # whose unit of exposure may be any
        spread = mean
    for group in range(n_groups):
        rate = statistics[group, slot] / statistics[group, WEIGHT]
        key = np.rint((rate - mean) / spread * GRID)
        sorter.keys[group] = key if abs(key) < np.inf else 0.0
        if rules.random_cuts:
            sorter.keys[group] = uniform(search.seed, group)
        sorter.ids[group] = group


@inlined
def keep_prefix(search: Search, scratch: Scratch, n_groups: int, n_left: int) -> None:
    """Note the best subset: the first `n_left` groups in the sorter's order."""
    groups = scratch.groups
    for at in range(n_groups):
        group = scratch.sorter.ids[at]
        groups.best[group] = 2 * groups.code[group] + (at >= n_left)
    search.best_n_levels = n_groups


@inlined
def _add(left: Floats, statistics: Floats, group: int, sign: float) -> None:
    for at in range(len(left)):
        left[at] += sign * statistics[group, at]


@inlined
def _is_heavy(search: Search, rules: Rules, total: Floats, slot: int) -> bool:
    """Whether a slot is among those whose order of the levels is tried."""
    if not rules.classes:
        return True
    if total[slot] <= TRACE * search.weight:
        return False
    ahead = 0
    for other in range(SLOTS, SLOTS + rules.n_slots if rules.n_slots > MOST_ORDERS else 0):
        ahead += total[other] > total[slot] + (-search.margin if other < slot else search.margin)
    return ahead < MOST_ORDERS


@helper
def search_subsets(search: Search, rules: Rules, scratch: Scratch, n_groups: int) -> None:
    """Offer the best ways to part the first `n_groups` of `scratch.groups`."""
    batch, groups = scratch.batch, scratch.groups
    left, total, statistics = batch.left, batch.total, groups.statistics
    search.gaps_left = False
    # By chance alone, each level beyond two adds about this much to the best subset's gain.
    chance = 0.5 if rules.logs and rules.classes else search.risk / search.weight
    search.charge = rules.level_penalty * (n_groups - 2) * chance * 2 / math.pi

    n_present = 0
    for slot in range(SLOTS, SLOTS + rules.n_slots):
        n_present += not rules.classes or total[slot] > TRACE * search.weight
    one_order = n_present <= 1 + rules.classes or rules.random_cuts
    try_all = n_groups <= FEW_LEVELS and not one_order

    position = 0
    for slot in range(SLOTS + rules.n_slots - 1, SLOTS - 1, -1):
        if try_all or not _is_heavy(search, rules, total, slot):
            continue
        key_levels(search, rules, scratch, n_groups, slot)
        sort(scratch.sorter, n_groups)
        clear(left)
        n_left, blocked = 0, -np.inf
        for at in range(n_groups - 1):
            _add(left, statistics, scratch.sorter.ids[at], 1.0)
            position += 1
            gain = gain_of(search, rules, left, total, batch.logs)
            if gain - search.charge < gain_to_beat(search):
                continue
            if not is_allowed(search, rules, left[ROWS], left[WEIGHT]):
                blocked = max(blocked, gain)
            elif offer_left(search, rules, batch, gain, position):
                n_left = at + 1
        if n_left:
            keep_prefix(search, scratch, n_groups, n_left)
        if one_order:
            # A limit on leaf size can rule out the best prefix, and then the order proves nothing.
            beaten = blocked - search.charge > search.best_score + search.margin
            try_all = beaten and n_groups <= FEW_LEVELS and not rules.random_cuts
            break

    if try_all:
        # A Gray code moves one group at each step. The last group stays on the right.
        clear(left)
        for step in range(1, 1 << (n_groups - 1)):
            members, moved = step ^ (step >> 1), 0
            while not step >> moved & 1:
                moved += 1
            _add(left, statistics, moved, 1.0 if members >> moved & 1 else -1.0)
            gain = gain_of(search, rules, left, total, batch.logs)
            if gain - search.charge < gain_to_beat(search):
                continue
            if offer_left(search, rules, batch, gain, position + members):
                for group in range(n_groups):
                    groups.best[group] = 2 * groups.code[group] + 1 - (members >> group & 1)
                search.best_n_levels = n_groups
    search.charge = 0.0


@helper
def settle_sides(search: Search, groups: Groups, split: Split) -> None:
    """Turn the best subset so that the first level goes left, and note each level's side."""
    turned = groups.best[0] & 1
    split.saw_gaps = split.gaps_left = False
    split.n_levels = search.best_n_levels
    for group in range(search.best_n_levels):
        entry = groups.best[group] = groups.best[group] ^ turned
        groups.side[(entry >> 1) + 1] = entry & 1
        if entry < 0:
            split.saw_gaps, split.gaps_left = True, not entry & 1
            split.n_levels -= 1
