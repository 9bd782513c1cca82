"""Counts, shares, numbers and lists as every message, picture and page words them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from hornbeam.errors import quoted

Entry = TypeVar("Entry")


def amount(count: float) -> str:
    """Rows or weight: `1,204`, `3.25`."""
    if not 0.01 <= count < 1e15:
        return f"{count:.3g}"
    return f"{count:,.2f}".rstrip("0").removesuffix(".")


def counted(count: float, noun: str, plural: str = "") -> str:
    """`1 row`, `2.5 rows`, `1,204 leaves`."""
    number = amount(count)
    return f"{number} {noun if number == '1' else plural or noun + 's'}"


def percent(share: float, places: int = 0) -> str:
    """A rate that reads 0% or 100% only when it is so."""
    step, rounding = 10.0 ** -(places + 2), 1e-12
    if rounding < share <= step / 2:
        return f"<{step:.{places}%}"
    if 1 - step / 2 <= share < 1 - rounding:
        return f">{1 - step:.{places}%}"
    return f"{share:.{places}%}"


def exact_percent(share: float) -> str:
    """A share that someone chose, with all its digits: `12.5%`."""
    return f"{100 * share:.10g}%"


def series(words: Sequence[str], most: int = 6, conjunction: str = "and") -> str:
    """`a, b and c`, with any beyond `most` behind a count."""
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def listed(values: Iterable[object], most: int = 5) -> str:
    """A series of users' names or values: `"a", "b" and 3`."""
    return series([quoted(value) for value in values], most)


def with_signs(comparison: str) -> str:
    """`≤ 3` for `<= 3`. A user's own names and values must not come through here."""
    return comparison.replace("<=", "≤").replace(">=", "≥")


class Listing(list[Entry]):
    """A list that prints one entry to a line, and then any remark, such as why it is empty."""

    def __init__(self, entries: Iterable[Entry] = (), remark: str = "") -> None:
        super().__init__(entries)
        self.remark = remark

    def __str__(self) -> str:
        return "\n".join(filter(None, [*map(str, self), self.remark]))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


def int_if_whole(rows: float) -> float:
    """A count as an int, unless C4.5 made it a fraction."""
    return round(rows) if abs(rows - round(rows)) < 1e-9 else float(rows)


def of_class(part: str, label: object, verb: bool = False) -> str:
    """`96% "Adelie"`; but `96% are 1`, so that two numbers never run together."""
    if isinstance(label, str | bool) and not verb:
        return f"{part} {quoted(label)}"
    return f"{part} {'is' if part == '1' else 'are'} {quoted(label)}"


def figure(number: float, scale: float | None = None) -> str:
    """A number to three decimals, or to as many as suit numbers the size of `scale`."""
    scale = abs(scale or number)
    if number == 0:
        return "0"
    if not 1e-5 <= scale < 1e15:
        return f"{number:.4g}"
    magnitude = math.floor(math.log10(scale))
    return f"{number:,.{max(0, 3 - magnitude) if magnitude >= 1 else max(3, 2 - magnitude)}f}"


def probability(log_p: float) -> str:
    """A p-value from its logarithm, however small: `0.041`, `1.4e-30`."""
    if log_p >= math.log(0.001):
        p, places = math.exp(log_p), 3 if log_p >= math.log(0.01) else 4
        while places < 8 and p < round(p, places) in (0.001, 0.01, 0.05, 0.1):
            places += 1  # so that it is seen to be below the usual levels
        return f"{p:.{places}f}"
    exponent = math.floor(digits := log_p / math.log(10))
    mantissa, _, carried = f"{10 ** (digits - exponent):.1e}".partition("e")
    return f"{mantissa}e{exponent + int(carried)}"


def p_value(log_p: float) -> str:
    return f"p = {probability(log_p)}"


def gain_scale(impurity: float, gains: Iterable[float]) -> float:
    """A scale for a node's figures, at which even a small best gain shows two digits."""
    best = max(gains, default=0)
    return min(impurity, max(10 * best, impurity / 1000)) if best > 0 else impurity


def estimate(number: float, spread: float) -> str:
    """A predicted number, with digits enough to see its spread however large it is."""
    text = figure(number, min(abs(number), 10 * spread))
    return text.rstrip("0").removesuffix(".") if "." in text and "e" not in text else text


def all_of(conditions: Sequence[str]) -> str:
    """Conditions joined by "and", with brackets round any that holds an "or"."""
    if len(conditions) == 1:
        return conditions[0]
    return " and ".join(f"({each})" if " or " in each else each for each in conditions)


def to_scale(value: float, scale: float) -> str:
    """A number with the decimals that three digits of `scale` need."""
    if not 1e-4 <= scale < 1e15:
        return f"{value:z.6g}" if scale else f"{value:z,.12g}"
    return f"{value:z,.{max(0, 2 - math.floor(math.log10(scale)))}f}"


def flag_of(field: str) -> str:
    return "--" + field.replace("_", "-")


def printable(text: object) -> str:
    """Text on one line, with line breaks and control characters written as escapes."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
