"""What a column's values plainly are: steps on a scale, or whole numbers."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.errors import HornbeamError, not_found, quoted
from hornbeam.table.cells import level_code
from hornbeam.table.dataset import Dataset
from hornbeam.table.inference import listed_categories
from hornbeam.table.schema import Column, Label
from hornbeam.wording import listed

FEWEST_STEPS, MOST_STEPS = 3, 100

_STRONGER = "strongly", "very", "extremely", "completely", "totally", "highly", "v"
_WEAKER = {"moderately": 0.75, "mostly": 0.75, "somewhat": 0.5, "fairly": 0.5, "slightly": 0.25}
_MIDDLE = "neutral|neither|undecided|medium|med|mid|middle|moderate|average|normal|fair|ok"
_OPPOSITES = (
    "disagree agree, dissatisfied satisfied, unsatisfied satisfied, unlikely likely, low high, "
    "unimportant important, unhappy happy, small large, small big, bad good, poor good, "
    "negative positive, difficult easy, oppose support, disapprove approve, weak strong, short long"
)
_LADDERS = (  # lowest first; a bar joins the words for one step
    "never, rarely|seldom, occasionally, sometimes, often|frequently, very often|usually, always",
    "never, yearly|annually, quarterly, monthly, weekly, daily",
    "terrible, very poor|very bad, poor|bad, fair|below average, average, above average, good, "
    "very good|better, excellent|best, outstanding",
    "none|no, minimal, mild|minor|low, moderate|medium, severe|major|high, very severe|very high, "
    "critical|extreme",
    "not at all, slightly|a little, somewhat, moderately, very|a lot, extremely",
    "xxs, xs, s, m, l, xl, xxl, xxxl",
    "bronze, silver, gold, platinum, diamond",
    "beginner|novice, intermediate, advanced, expert",
    "aaa, aa, a, bbb, bb, b, ccc, cc, c, d",
)
_NUMBER = re.compile(r"(?:(?<![\w.])-)?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?([km]\b)?")
_BELOW = re.compile(r"<|≤|\b(lt|under|below|less|fewer|up to|younger)\b")
_ABOVE = re.compile(r">|≥|\+|(?<![a-z])(gt|over|above|more|older|up)\b")
_BETWEEN = re.compile(r"\s*(-|–|—|to|,|\.\.)\s*[$€£]?")
_GRADE = re.compile(r"([A-Z])([1-9]|[+-]?)")


def scale_order(levels: Sequence[Label]) -> list[Label] | None:
    """The levels from lowest to highest, if they are plainly a scale."""
    if not FEWEST_STEPS <= len(levels) <= MOST_STEPS or not all(isinstance(x, str) for x in levels):
        return None
    texts = [str(level).strip() for level in levels]
    places = _by_words(texts) or _by_grades(texts) or _by_ranges(texts)
    if places is None or len(set(places)) < len(places):
        return None
    return [level for _, level in sorted(zip(places, levels, strict=True))]


def with_scales(data: Dataset, categorical: Any = None) -> Dataset:
    """With every scale in its order, but for the columns that `categorical` lists."""
    columns, listed_by_user = data.schema.columns, listed_categories(categorical, data.schema.names)
    found = {
        at: scale_order(column.levels)
        for at, column in enumerate(columns)
        if not column.ordered and at not in listed_by_user
    }
    return _reordered(data, {at: levels for at, levels in found.items() if levels})


def with_orders(data: Dataset, orders: Mapping[str, Sequence[Label] | None]) -> Dataset:
    """With the named columns' levels in these orders; for None, in that of their scale or text."""
    found: dict[int, Sequence[Label]] = {}
    for name, given in orders.items():
        column = data.schema.columns[at := data.schema.position(name)]
        if given and not column.is_category:
            raise HornbeamError(
                f"{quoted(name)} holds {column.kind}s, which have an order of their own."
            )
        if given or (column.is_category and not column.ordered):
            found[at] = order_of(column, given)
    return _reordered(data, found)


def order_of(column: Column, given: Sequence[Label] | None) -> Sequence[Label]:
    if given:
        return _checked_order(column, given)
    return scale_order(column.levels) or sorted(column.levels, key=_natural_key)


def with_whole_numbers(data: Dataset) -> Dataset:
    """With a note of each column that holds nothing else, so that its cuts are whole too."""

    def is_whole(column: Column, cells: Any) -> bool:
        parts = (cells[:256], cells) if column.kind == "number" else ()
        return bool(parts) and not any((np.floor(part) < part).any() for part in parts)

    pairs = zip(data.schema.columns, data.values.T, strict=True)
    columns = tuple(structs.replace(each, whole=is_whole(each, cells)) for each, cells in pairs)
    return replace(data, schema=structs.replace(data.schema, columns=columns))


def _checked_order(column: Column, given: Sequence[Label]) -> list[Label]:
    """Levels that the table lacks may be listed, since later tables may have them."""
    codes = [level_code(column, level) for level in given]
    order = [
        each if at is None else column.levels[at] for each, at in zip(given, codes, strict=True)
    ]
    if absent := [level for level in column.levels if level not in order]:
        if None in codes:
            raise not_found(
                f"level of {quoted(column.name)} called", given[codes.index(None)], absent
            )
        raise HornbeamError(f"The order of {quoted(column.name)} leaves out {listed(absent)}.")
    if len(set(order)) < len(order):
        raise HornbeamError(f"The order of {quoted(column.name)} lists a level twice.")
    return order


def _reordered(data: Dataset, orders: Mapping[int, Sequence[Label]]) -> Dataset:
    if not orders:
        return data
    columns, values = list(data.schema.columns), data.values.copy(order="K")
    for at, levels in orders.items():
        old = columns[at]
        columns[at] = Column(old.name, "category", tuple(levels), True, convention=old.convention)
        codes = np.array([*(columns[at].codes[level] for level in old.levels), np.nan])
        values[:, at] = codes[np.nan_to_num(values[:, at], nan=-1).astype(np.intp)]
    return replace(data, schema=structs.replace(data.schema, columns=tuple(columns)), values=values)


def _natural_key(level: Label) -> tuple[Any, ...]:
    """Numbers first, and then text in which "step 2" comes before "step 10"."""
    if not isinstance(level, str):
        return 0, level
    parts = re.split(r"(\d+)", level.casefold())
    return 1, [float(part) if at % 2 else part for at, part in enumerate(parts)]


@cache
def _vocabularies() -> list[dict[str, float]]:
    """For each scale, the place of each phrase, spelt without spaces."""
    scales: list[dict[str, float]] = []
    for low, high in map(str.split, _OPPOSITES.split(", ")):
        middles = [*_MIDDLE.split("|"), f"neither{low}nor{high}", f"neither{high}nor{low}"]
        scale = dict.fromkeys(middles, 0.0) | {f"not{high}": -1.0, f"notatall{high}": -2.0}
        scale |= {"none": -3.0} if low in ("low", "small", "weak") else {}
        for adverb, strength in ({"": 1.0} | dict.fromkeys(_STRONGER, 2.0) | _WEAKER).items():
            for word, sign in ((low, -1), (high, 1)):
                scale[adverb + word] = scale[word + adverb] = sign * strength
        scales.append(scale)
    for ladder in _LADDERS:
        steps = enumerate(ladder.replace(" ", "").split(","))
        scales.append({word: place for place, words in steps for word in words.split("|")})
    return scales


def _by_words(texts: list[str]) -> list[Any] | None:
    phrases = [re.sub(r"^\d+\W+|[\s_]|(?<=\w)-(?=\w)", "", text.casefold()) for text in texts]
    if all(len(phrase) == 1 for phrase in phrases) and set(phrases) != {"s", "m", "l"}:
        return None  # bare letters are more often names
    each = ([scale.get(phrase) for phrase in phrases] for scale in _vocabularies())
    return next((places for places in each if len({*places} - {None}) == len(places)), None)


def _by_grades(texts: list[str]) -> list[Any] | None:
    """`A1` to `G5`, or `A+` to `F`: most steps of some letters from A."""
    found = [match.groups() for text in texts if (match := _GRADE.fullmatch(text))]
    letters, steps = ({each[part] for each in found} for part in (0, 1))
    if len(found) < len(texts) or min(len(letters), len(steps)) < 2 or min(letters) != "A":
        return None
    is_dense = 2 * len(texts) >= (ord(max(letters)) - ord("A") + 1) * len(steps)
    is_blood = steps == {"+", "-"}
    if not is_dense or is_blood or len({step.isdigit() for step in steps}) > 1:
        return None
    return [(letter, {"+": "0", "": "1", "-": "2"}.get(step, step)) for letter, step in found]


def _by_ranges(texts: list[str]) -> list[Any] | None:
    """`18-24`, `65+`, `under $10,000`, `3 years`: amounts that do not overlap, in one unit."""
    found = [each for text in texts if (each := _range_of(text.casefold()))]
    spans, units = sorted(span for span, _ in found), {unit for _, unit in found} - {""}
    if len(found) < len(texts) or len(units) > 1 or all(low == high for low, high in spans):
        return None
    return None if any(a[1] > b[0] for a, b in pairwise(spans)) else [span for span, _ in found]


def _range_of(text: str) -> tuple[tuple[float, float], str] | None:
    """The least and greatest amount that a level stands for, and its unit."""
    numbers = list(_NUMBER.finditer(text))
    ends = [
        float(each[0].replace(",", "").replace("k", "e3").replace("m", "e6")) for each in numbers
    ]
    if len(ends) == 2 and _BETWEEN.fullmatch(text[numbers[0].end() : numbers[1].start()]):
        low, high = ends
        factor = {"k": 1e3, "m": 1e6}.get(numbers[1][1], 1) if not numbers[0][1] else 1
        low *= factor if low * factor <= high else 1  # as in 10-20k
    elif len(ends) == 1:
        low = -math.inf if _BELOW.search(text) else ends[0]
        high = math.inf if low > -math.inf and _ABOVE.search(text) else ends[0]
    else:
        return None
    words = re.findall("[a-z]+", _ABOVE.sub(" ", _BELOW.sub(" ", _NUMBER.sub(" ", text))))
    unit = " ".join(
        word.removesuffix("s") for word in words if word not in ("to", "than", "or", "and")
    )
    return ((low, high), unit) if low <= high else None
