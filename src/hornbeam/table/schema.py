"""What a tree knows of its table: each column's name, kind and levels, and the target."""

import re
from collections.abc import Iterable
from numbers import Integral
from typing import Any, Literal, TypeAlias

import numpy as np
from msgspec import Struct, structs

from hornbeam.codes import Task
from hornbeam.errors import not_found, one_each

Label: TypeAlias = str | bool | int | float
Kind: TypeAlias = Literal["number", "category", "date", "datetime", "time", "duration"]


class Convention(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How a column's cells were written, beyond what their type says."""

    unit: str = ""  # or a currency's sign, or "%"
    fraction: bool = False  # 12% is 0.12, as in a workbook, and not 12
    size: float = 0.0  # of the largest percentage
    decimal: Literal[".", ","] | None = None  # None if the numbers were written plainly
    separator: str = ""  # between the cells of the file that had that mark
    lenient: bool = False  # a cell that is no number is a gap
    day_first: bool | None = None
    zone: str = ""  # a name or an offset, unless it was UTC
    aliases: tuple[tuple[str, str], ...] = ()  # a code or another spelling, and its level
    any_case: bool = False
    missing: tuple[str, ...] = ()  # text that stands for a gap
    missing_ranges: tuple[tuple[float, float], ...] = ()  # numbers that do, ends included

    @property
    def in_words(self) -> str:
        if self.unit != "%":
            return f"in {self.unit}"
        return "a fraction (12% is 0.12)" if self.fraction else "in percent (12% is 12)"

    def changed(self, **changes: Any) -> "Convention":
        changed = structs.replace(self, **changes)
        return PLAIN if changed == PLAIN else changed


PLAIN = Convention()


class Column(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, dict=True):
    """One input column.

    Encoded, every cell is a float and a gap is NaN. A category is its position in `levels` (a
    boolean column has the levels False and True). A date is days since 1970, a datetime is
    microseconds since then, and a time of day or a duration is microseconds.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[Label, ...] = ()
    ordered: bool = False
    utc: bool = False  # a datetime column whose values had a time zone
    whole: bool = False  # training had only whole numbers, and the cuts are whole too
    convention: Convention = PLAIN

    @property
    def is_category(self) -> bool:
        return self.kind == "category"

    @property
    def is_temporal(self) -> bool:
        return self.kind not in ("number", "category")

    def bare(self) -> "Column":
        return self if self.convention is PLAIN else structs.replace(self, convention=PLAIN)

    @property
    def holds_numbers(self) -> bool:
        """Whether its values are numbers, though a learner may have taken them for categories."""
        are_numbers = bool(self.levels) and not isinstance(self.levels[-1], str | bool)
        return self.kind == "number" or are_numbers

    @property
    def aliases(self) -> dict[str, int]:
        """The position of the level that each alias stands for. If one is a level, none counts."""
        if "_aliases" not in self.__dict__:
            codes = self.codes
            pairs = [(alias, level) for alias, level in self.convention.aliases if alias != level]
            found = {alias: codes[level] for alias, level in pairs if level in codes}
            self.__dict__["_aliases"] = {} if codes.keys() & found else found
        aliases: dict[str, int] = self.__dict__["_aliases"]
        return aliases

    @property
    def codes(self) -> dict[Label, int]:
        """Each level's position."""
        if "_codes" not in self.__dict__:
            self.__dict__["_codes"] = {level: code for code, level in enumerate(self.levels)}
        codes: dict[Label, int] = self.__dict__["_codes"]
        return codes


class Schema(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The input columns. A table without names gets x0, x1, ... and is matched by position."""

    columns: tuple[Column, ...]
    named: bool
    numbered: bool = False  # they were a frame's columns 0, 1, ..., and are found by those labels

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def position(self, column: str | int) -> int:
        """Where a column stands, given its name or its position."""
        return position_of(column, self.names)

    def bare(self) -> "Schema":
        """Without the record of how the table was written."""
        return Schema(tuple(column.bare() for column in self.columns), self.named)


def name_of(label: Any) -> str:
    """A frame's label for a column as text. The levels of ("Spring", "rain") are joined."""
    if not isinstance(label, tuple):
        return str(label)
    parts = (
        str(part) for part in label if not re.fullmatch(r"|nan|Unnamed: \d+_level_\d+", str(part))
    )
    return " ".join(parts) or str(label)


def untupled(name: str) -> str:
    """Arrow and Parquet write that same label as "('Spring', 'rain')"."""
    is_tuple = re.fullmatch(r"\('[^']*'(, '[^']*')+\)", name)
    return name_of(tuple(name[2:-2].split("', '"))) if is_tuple else name


def position_of(column: Any, names: list[str]) -> int:
    """A whole number is a position if it can be one, and otherwise a label, as 2021 is."""
    if isinstance(column, Integral) and 0 <= int(column) < len(names):
        return int(column)
    if name_of(column) not in names:
        raise not_found("column", column, names)
    return names.index(name_of(column))


class Profile(Struct, frozen=True, forbid_unknown_fields=True):
    """Each column's share of gaps in training, and its least and greatest encoded value."""

    missing: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]

    def size(self, at: int) -> float:
        return max(-self.low[at], self.high[at])

    @np.errstate(over="ignore")
    def was_float32(self, at: int) -> bool:
        """Whether a column's extremes are like 0.10000000149, so that rounding changes no cell."""
        ends = self.low[at], self.high[at]
        are_kept = all(float(np.float32(end)) == end for end in ends)
        return are_kept and any(end % 1 and float(str(np.float32(end))) != end for end in ends)


class Counting(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """How a target counts events: over each row's exposure, or as the time to a row's only one."""

    task: Task
    # That of the exposures; or of the events, with the label of an event as its last level.
    column: Column | None = None


class Target(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One predicted column. A numeric target has no classes."""

    name: str
    classes: tuple[Label, ...]  # sorted
    order: tuple[int, ...] = ()  # their positions as they are shown, if they came with an order
    convention: Convention = PLAIN
    ordered: bool = False  # the classes are a scale
    counting: Counting | None = None

    @property
    def shown(self) -> tuple[int, ...]:
        """The classes' positions, in the order in which they are shown."""
        return self.order or tuple(range(len(self.classes)))

    def bare(self) -> "Target":
        return Target(self.name, self.classes, counting=self.counting and Counting(self.task))

    @property
    def column(self) -> Column:
        """The target as a column, for reading its cells."""
        kind: Kind = "category" if self.classes else "number"
        return Column(self.name, kind, self.classes, convention=self.convention)

    def shown_as(self, names: Iterable[object]) -> "Target":
        """With other names for its classes, if it has any."""
        if not self.classes:
            return self
        renamed = one_each("class_names", names, len(self.classes), "class")
        return Target(self.name, tuple(map(str, renamed)), self.order)

    @property
    def task(self) -> Task:
        if self.counting is not None:
            return self.counting.task
        return "classification" if self.classes else "regression"

    @property
    def strata(self) -> tuple[Label, ...]:
        """The groups that folds keep in balance: the classes, or else just one."""
        return self.classes or ("",)
