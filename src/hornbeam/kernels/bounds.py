"""How much any cut within a stretch of bins could gain, known from its ends alone.

Gain is convex in the left side's statistics. So if those must stay within a polygon, no cut gains
more than one of its corners would. `before` and `after` are the left side's statistics at the
two ends of the stretch.
"""

import math

from hornbeam.arrays import Floats
from hornbeam.kernels.gain import balance, gain_to_beat, log_term
from hornbeam.kernels.records import SLOTS, SQUARES, WEIGHT, Rules, Search
from hornbeam.native.decorators import helper, inlined

NO_EXPOSURE = 1e-300  # less than any row has, but with a logarithm


@inlined
def _squares_bound(
    search: Search, rules: Rules, before: Floats, after: Floats, total: Floats
) -> float:
    """For Gini; or for entropy, on Pearson's chi-square, which is never below the gain.

    Each class's term has four corners: its own rows and the others', each all left or right.
    """
    weight, bound = search.weight, 0.0
    for slot in range(SLOTS + rules.one_slot, SLOTS + rules.n_slots):
        whole, own = total[slot], after[slot] - before[slot]
        if whole <= 0:
            continue
        first = before[slot] * weight - whole * before[WEIGHT]
        last = after[slot] * weight - whole * after[WEIGHT]
        most = max(
            max(
                first**2 / balance(before[WEIGHT], weight), last**2 / balance(after[WEIGHT], weight)
            ),
            max(
                (first + own * (weight - whole)) ** 2 / balance(before[WEIGHT] + own, weight),
                (last - own * (weight - whole)) ** 2 / balance(after[WEIGHT] - own, weight),
            ),
        )
        bound += most / (whole if rules.logs else weight)
    return bound * (1 + rules.one_slot)  # type: ignore[no-any-return]


@inlined
def _entropy_bound(
    search: Search, rules: Rules, before: Floats, after: Floats, total: Floats, logs: Floats
) -> float:
    """The same four corners, of each class's term of the log-likelihood."""
    bound = -search.likelihood
    for slot in range(SLOTS, SLOTS + rules.n_slots):
        whole, own = total[slot], after[slot] - before[slot]
        others, most = after[WEIGHT] - before[WEIGHT] - own, -math.inf
        if whole <= 0:
            continue
        for corner in range(4):
            amount = before[slot] + own * (corner & 1)
            left_weight = before[WEIGHT] + own * (corner & 1) + others * (corner >> 1)
            most = max(most, log_term(amount, whole, left_weight, search.weight, logs))
        bound += most
    return bound  # type: ignore[no-any-return]


@inlined
def _squares_about(mean: float, weight: float, amount: float, squares: float) -> float:
    return squares - mean * (2 * amount - mean * weight)


@inlined
def _number_bound(search: Search, before: Floats, after: Floats, total: Floats) -> float:
    """A prefix of the stretch strays from its mean by no more than its variance allows."""
    weight, mean = search.weight, total[SLOTS] / search.weight
    own_weight, own = after[WEIGHT] - before[WEIGHT], after[SLOTS] - before[SLOTS]
    own_squares = after[SQUARES] - before[SQUARES] + search.margin
    stray = math.sqrt(max(own_squares * own_weight - own * own, 0.0)) / 2
    first = abs(before[SLOTS] - mean * before[WEIGHT]) + stray
    last = abs(after[SLOTS] - mean * after[WEIGHT]) + stray
    corners = weight * max(
        first * first / balance(before[WEIGHT], weight),
        last * last / balance(after[WEIGHT], weight),
    )
    # Near either end the corners say little, but a side cannot explain more than its own squares.
    left = _squares_about(mean, after[WEIGHT], after[SLOTS], after[SQUARES])
    right = search.risk - _squares_about(mean, before[WEIGHT], before[SLOTS], before[SQUARES])
    if after[WEIGHT] < 0.5 * weight:
        return min(corners, left * weight / (weight - after[WEIGHT]))  # type: ignore[no-any-return]
    if before[WEIGHT] > 0.5 * weight:
        return min(corners, right * weight / before[WEIGHT])  # type: ignore[no-any-return]
    return corners  # type: ignore[no-any-return]


@inlined
def _rate_bound(
    search: Search, before: Floats, after: Floats, total: Floats, logs: Floats
) -> float:
    """The corners are those of the stretch's events and its exposure, each all left or right."""
    most = -math.inf
    for corner in range(4):
        events = after[SLOTS] if corner & 1 else before[SLOTS]
        exposure = max(after[WEIGHT] if corner >> 1 else before[WEIGHT], NO_EXPOSURE)
        most = max(most, log_term(events, total[SLOTS], exposure, search.weight, logs))
    return most - search.likelihood  # type: ignore[no-any-return]


@helper
def gain_bound(
    search: Search, rules: Rules, before: Floats, after: Floats, total: Floats, logs: Floats
) -> float:
    if rules.zero_rates:
        return _rate_bound(search, before, after, total, logs)
    if not rules.classes:
        return _number_bound(search, before, after, total)
    bound = _squares_bound(search, rules, before, after, total)
    if rules.logs and bound >= gain_to_beat(search) - search.margin:
        return _entropy_bound(search, rules, before, after, total, logs)
    return bound
