"""How good a split is, and the contest among a node's splits.

Gini impurity and squared error are both sums of squares; entropy and Poisson deviance are both
sums of `x log x`. So two formulas, each with one term for every slot, cover all four.
"""

import math

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.kernels.records import ROWS, SLOTS, WEIGHT, Batch, Rules, Search
from hornbeam.native.decorators import helper, inlined

TIE = 1e-11  # of the node's scale: well above rounding error, far below any real difference
LIGHTEST = 1e-13  # a side's weight is a difference of sums; below this share it is only noise


@inlined
def log(x: float, logs: Floats) -> float:
    """The logarithm, or 0 where there is none, so that 0 log 0 is 0."""
    if x <= 0:
        return 0.0
    return logs[np.uint32(x)] if x < len(logs) else math.log(x)


@inlined
def balance(left_weight: float, weight: float) -> float:
    """The product of the two sides' weights."""
    return max(left_weight * (weight - left_weight), LIGHTEST * weight * weight)


@inlined
def log_term(amount: float, total: float, left_weight: float, weight: float, logs: Floats) -> float:
    """One slot's part of the two sides' log-likelihood."""
    rest, right_weight = total - amount, max(weight - left_weight, LIGHTEST * weight)
    left = amount * (log(amount, logs) - log(left_weight, logs))
    return left + rest * (log(rest, logs) - log(right_weight, logs))


@helper
def log_likelihood(total: Floats, n_slots: int, logs: Floats) -> float:
    """The sum of `x log(x / weight)` over a node's slots."""
    likelihood, log_weight = 0.0, log(total[WEIGHT], logs)
    for slot in range(n_slots):
        likelihood += total[SLOTS + slot] * (log(total[SLOTS + slot], logs) - log_weight)
    return likelihood


@helper
def open_search(search: Search, rules: Rules, batch: Batch, squares: float) -> None:
    """Begin on a node whose statistics are in `batch.total`, with its sum of squares if numeric."""
    total, weight = batch.total, batch.total[WEIGHT]
    search.rows, search.weight = round(total[ROWS]), weight
    explained = 0.0
    for slot in range(rules.n_slots):
        explained += total[SLOTS + slot] ** 2 / weight
    if rules.logs:
        search.likelihood = log_likelihood(total, rules.n_slots, batch.logs)
    if rules.classes:
        mass = weight * batch.slot.shape[1]
        search.risk = -search.likelihood if rules.logs else mass - explained
        search.margin = TIE * mass * (1.0 if rules.logs else 0.1)
    elif rules.logs:
        search.risk = squares - search.likelihood  # here `squares` is the sum of y log y
        search.margin = TIE * math.sqrt(explained * weight)
    else:
        search.risk = squares - explained
        search.margin = TIE * search.risk
    search.least_left = search.least_right = rules.min_leaf
    search.direction = search.only_position = 0
    search.charge = 0.0
    search.best_column, search.best_score = -1, -np.inf


@inlined
def gain_to_beat(search: Search) -> float:
    """The gain that a split of the current column must reach to have a chance."""
    wins_ties = search.column <= search.best_column
    return search.best_score + (-search.margin if wins_ties else search.margin)  # type: ignore[no-any-return]


@inlined
def is_allowed(search: Search, rules: Rules, left_rows: float, left_weight: float) -> bool:
    """Whether both sides are large enough."""
    enough_rows = left_rows >= search.least_left and search.rows - left_rows >= search.least_right
    lighter = min(left_weight, search.weight - left_weight)
    return enough_rows and lighter >= rules.min_weight - TIE * search.weight  # type: ignore[no-any-return]


@helper
def offer(
    search: Search, gain: float, position: int, left_value: float, right_value: float
) -> bool:
    """Keep a split if it is the best so far. Ties go to the first column, then the lowest cut."""
    score = gain - search.charge
    if score < search.best_score - search.margin:
        return False
    if score <= search.best_score + search.margin:
        if search.column != search.best_column:
            if search.column > search.best_column:
                return False
        elif 2 * position + search.gaps_left >= 2 * search.best_position + search.best_gaps_left:
            return False
    if search.only_position and position != search.only_position:
        return False
    if search.direction:
        slack = LIGHTEST * (abs(left_value) + abs(right_value))
        if (
            (left_value - right_value) * search.direction > slack
            or min(left_value, right_value) < search.lower - slack
            or max(left_value, right_value) > search.upper + slack
        ):
            return False
    search.best_score, search.best_gain = score, gain
    search.best_column, search.best_position = search.column, position
    search.best_gaps_left = search.gaps_left
    search.best_low, search.best_middle = np.inf, (left_value + right_value) / 2
    search.best_n_levels = 0
    return True


@helper
def gain_of(search: Search, rules: Rules, left: Floats, total: Floats, logs: Floats) -> float:
    """The fall in risk when the rows with statistics `left` are parted from the rest."""
    weight, left_weight = search.weight, left[WEIGHT]
    gain = 0.0
    if not rules.logs:
        share = left_weight / weight
        for slot in range(rules.n_slots):
            gain += (left[SLOTS + slot] - share * total[SLOTS + slot]) ** 2
        return gain * weight / balance(left_weight, weight)  # type: ignore[no-any-return]
    for slot in range(rules.n_slots):
        amount, whole = left[SLOTS + slot], total[SLOTS + slot]
        if (
            not (rules.classes or rules.zero_rates)
            and min(amount, whole - amount) <= LIGHTEST * whole
        ):
            return -np.inf  # a Poisson model cannot predict zero
        gain += log_term(amount, whole, left_weight, weight, logs)
    return gain - search.likelihood  # type: ignore[no-any-return]


@inlined
def offer_left(search: Search, rules: Rules, batch: Batch, gain: float, position: int) -> bool:
    """Offer the split whose left side has the statistics `batch.left`."""
    left, last = batch.left, SLOTS + rules.n_slots - 1
    if gain == -np.inf or not is_allowed(search, rules, left[ROWS], left[WEIGHT]):
        return False
    left_value = search.centre + left[last] / left[WEIGHT]
    right_value = search.centre + (batch.total[last] - left[last]) / (search.weight - left[WEIGHT])
    return offer(search, gain, position, left_value, right_value)


@inlined
def is_worth_splitting(search: Search, rules: Rules) -> bool:
    return search.best_column >= 0 and search.best_gain >= rules.min_gain - search.margin  # type: ignore[no-any-return]


@inlined
def may_split(rules: Rules, n_rows: int, depth: int) -> bool:
    """Rows that stand for copies have those counted later."""
    return depth < rules.max_depth and n_rows >= (2 if rules.counted else rules.min_split)
