"""The forms that a parameter may take, and what each means for a table."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np

from hornbeam.arrays import Array, Floats
from hornbeam.errors import HornbeamError, HornbeamTypeError, not_found, quoted
from hornbeam.table.cells import class_code, level_code
from hornbeam.table.dataset import Census
from hornbeam.table.schema import Target


@dataclass(frozen=True)
class Form:
    """One form that a parameter's value may take, and how it becomes a setting."""

    words: str
    holds: Callable[[Any], bool]
    convert: Callable[[Any], Any] = lambda value: value


class Parameter:
    """With no forms, any value passes the first check. `resolve` is for one that needs a table."""

    def __init__(self, *forms: Form, resolve: Callable[[Any, Census], Any] | None = None) -> None:
        self.forms, self._resolve = forms, resolve
        self._form_of_plain = lru_cache(maxsize=32, typed=True)(self._first_form)

    def form_of(self, value: Any) -> Form | None:
        is_plain = value is None or type(value) in (str, int, float)
        return self._form_of_plain(value) if is_plain else self._first_form(value)

    def _first_form(self, value: Any) -> Form | None:
        return next((form for form in self.forms if form.holds(value)), None)

    def check(self, name: str, value: Any) -> None:
        if self.forms and self.form_of(value) is None:
            choices = " or ".join(form.words for form in self.forms)
            raise HornbeamTypeError(f"{name} must be {choices}, not {quoted(value)}.")

    def resolve(self, value: Any, census: Census) -> Any:
        if self._resolve is not None:
            return self._resolve(value, census)
        return form.convert(value) if (form := self.form_of(value)) else value


def _is_number(value: Any, kind: type = Real) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def whole_number(least: int) -> Form:
    words = f"a whole number of at least {least}"
    return Form(words, lambda x: _is_number(x, Integral) and x >= least, int)


def number(least: float, most: float = math.inf) -> Form:
    span = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
    return Form(
        f"a number {span}",
        lambda x: _is_number(x) and least <= x <= most and x < math.inf,
        lambda x: float(x) + 0.0,
    )


def above_zero(words: str, most: float = math.inf) -> Form:
    return replace(form := number(0, most), words=words, holds=lambda x: form.holds(x) and x > 0)


def one_of(*words: str, **aliases: Any) -> Form:
    """Some words, and others that stand for some value."""
    known = {**{word: word for word in words}, **aliases}
    return Form(
        ", ".join(map(quoted, known)), lambda x: isinstance(x, str) and x in known, known.get
    )


NONE = Form("None", lambda x: x is None)
_FACTOR = number(0, 1e20)  # of a weight, which must still be safe to square
FRACTION = Form(
    "a fraction", lambda x: _is_number(x) and not _is_number(x, Integral) and 0 < x <= 1
)

N_JOBS = Parameter(
    NONE, Form("a whole number other than 0", lambda x: _is_number(x, Integral) and x != 0)
)
MAX_DEPTH = Parameter(NONE, whole_number(1))


def row_count(least: int) -> Parameter:
    """A count of rows, given as itself or as a fraction of the table."""

    def resolve(given: Any, census: Census) -> int:
        if isinstance(given, Integral):
            return int(given)
        return max(least, math.ceil(given * census.n_rows))

    return Parameter(whole_number(least), FRACTION, resolve=resolve)


def seed_of(random_state: Any) -> int:
    """With no `random_state` the seed is still fixed, so that results repeat."""
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return int(random_state or 0) % 2**63


def feature_count(given: Any, n_columns: int) -> int:
    if given is None or isinstance(given, Integral):
        return n_columns if given is None else int(given)
    if isinstance(given, str):
        return max(1, int(math.sqrt(n_columns) if given == "sqrt" else math.log2(n_columns)))
    return max(1, int(given * n_columns))


def cost_matrix(costs: Any, census: Census) -> tuple[tuple[float, ...], ...] | None:
    """`{(true, predicted): cost}` as a full matrix."""
    if costs is None or (isinstance(costs, Mapping) and not costs):
        return None
    target = census.targets[0]
    if len(census.targets) > 1:
        raise HornbeamError("costs needs a single target.")
    if not isinstance(costs, Mapping) or any(
        not isinstance(k, tuple) or len(k) != 2 for k in costs
    ):
        raise HornbeamError("costs must look like {(true_label, predicted_label): cost}.")
    matrix = 1 - np.eye(len(target.classes))
    for pair, cost in costs.items():
        true, predicted = (level_code(target.column, label) for label in pair)
        if true is None or predicted is None:
            raise not_found("class", pair[true is not None], target.classes)
        if not _FACTOR.holds(cost):
            raise HornbeamError(f"The cost of {pair} must be {_FACTOR.words}, not {cost!r}.")
        matrix[true, predicted] = cost
    if len(matrix) > 1 and (matrix.mean(axis=1) <= matrix.diagonal()).all():
        raise HornbeamError("With these costs no mistake is worse than being right.")
    return tuple(map(tuple, matrix.tolist()))


def class_position(label: Any, census: Census) -> int | None:
    return None if label is None else class_code(census.targets[0], label)


POSITIVE = Parameter(resolve=class_position)


def class_factors(class_weight: Any, census: Census) -> tuple[float, ...] | None:
    """The weight of each class, those of several targets end to end."""
    if class_weight is None:
        return None
    targets = census.targets
    each = class_weight if isinstance(class_weight, list) else [class_weight] * len(targets)
    if len(each) != len(targets) or (isinstance(class_weight, dict) and len(each) > 1):
        raise HornbeamError("class_weight needs a list with one dict for each target.")
    factors: list[float] = []
    for given, target, y in zip(each, targets, census.y.T, strict=True):
        sizes = np.bincount(y.astype(np.intp), census.counts, len(target.classes))
        factors += _factors_of(given, target, sizes).tolist()
    return tuple(factors)


def _factors_of(given: Any, target: Target, sizes: Array) -> Floats:
    if isinstance(given, str) and given == "balanced":
        return np.asarray(sizes.sum() / (np.count_nonzero(sizes) * np.maximum(sizes, 1)))
    if not isinstance(given, Mapping) or not all(map(_FACTOR.holds, given.values())):
        raise HornbeamError(f'class_weight must be "balanced", or give labels {_FACTOR.words}.')
    positions = {label: level_code(target.column, label) for label in given}
    factors = np.ones(len(target.classes))
    for label, position in positions.items():
        if position is not None:
            factors[position] = given[label]
        elif len(set(positions.values()) - {None}) < len(factors):
            # A spare label is fine if all others have weights: this sample may just lack it.
            raise not_found("class", label, target.classes)
    return factors


def directions(monotonic_cst: Any, census: Census) -> tuple[int, ...] | None:
    """Each column's monotonic constraint, from a list or from a dict of column names."""
    if monotonic_cst is None:
        return None
    columns = census.schema.columns
    if isinstance(monotonic_cst, Mapping):
        by_position = {census.schema.position(name): way for name, way in monotonic_cst.items()}
        monotonic_cst = [by_position.get(at, 0) for at in range(len(columns))]
    ways = np.asarray(monotonic_cst)
    if ways.shape != (len(columns),) or not np.isin(ways, (-1, 0, 1)).all():
        raise HornbeamError(
            f"monotonic_cst must give -1, 0 or 1 for each of the {len(columns)} columns."
        )
    if len(census.targets) > 1 or len(census.targets[0].classes) > 2:
        raise HornbeamError("monotonic_cst needs one target, with numbers or two classes.")
    for column, way in zip(columns, ways, strict=True):
        if way and column.is_category and not column.ordered:
            raise HornbeamError(
                f"monotonic_cst needs an order, and {quoted(column.name)} has none."
            )
    return tuple(map(int, ways)) if ways.any() else None
