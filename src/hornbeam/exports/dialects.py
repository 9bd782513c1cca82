"""What differs between SQL engines: names, literals, NaN and limits.

SQLGlot quotes names and text. The rest is spelled out here, because a translation that keeps the
syntax can still change the answer: engines disagree on what type 0.15 has, on whether NaN is
greater than 1, and on whether 'red' equals 'Red'.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction

from sqlglot import exp

from hornbeam.errors import HornbeamError, not_found, quoted
from hornbeam.table.schema import Label
from hornbeam.wording import printable

_STANDARD_CLOCKS = {
    "date": "DATE '{}'",
    "datetime": "TIMESTAMP '{}'",
    "utc": "TIMESTAMPTZ '{}+00:00'",
    "time": "TIME '{}'",
    "duration": "INTERVAL '{}'",
}
_ALIASES = {"postgresql": "postgres", "tsql": "sqlserver", "mssql": "sqlserver"}


@dataclass(frozen=True)
class Dialect:
    """One engine. In each template, {} stands for a column or a literal's text."""

    key: str  # SQLGlot's name for it
    title: str
    clocks: Mapping[str, str]  # the literal for each kind of date or time that the engine has
    cells: Mapping[str, str] = field(default_factory=dict)  # a column, made fit for comparing
    nan_tests: tuple[str, str] | None = None  # "is NaN" and "is not", where a column can hold NaN
    as_text: str = "CAST({} AS TEXT)"
    as_date: str = "CAST({} AS DATE)"
    double: str | None = None  # makes a literal a double; None where an exponent does that
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    greatest: str = "GREATEST"
    materialized: str = ""  # stops the engine from copying a step into each place that uses it
    max_nesting: int = 12  # of CASE in CASE
    max_characters: float = math.inf
    max_name_bytes: int | None = None  # longer names are cut short
    names_keep_case: bool = False

    def name(self, name: str) -> str:
        if not name or "\0" in name:
            raise HornbeamError(f'SQL cannot name a column or table "{printable(name)}".')
        return exp.to_identifier(name, quoted=True).sql(self.key)

    def name_key(self, name: str) -> bytes:
        """Equal for names that the engine cannot tell apart."""
        return (name if self.names_keep_case else name.lower()).encode()[: self.max_name_bytes]

    def text(self, text: str) -> str:
        if "\0" in text:
            raise HornbeamError(f'SQL text cannot hold the NUL character in "{printable(text)}".')
        literal = exp.National(this=text) if self.key == "tsql" else exp.Literal.string(text)
        return literal.sql(self.key)

    def number(self, number: float) -> str:
        """A literal that the engine reads as exactly this double."""
        digits = repr(number + 0.0)
        if self.double is not None:
            return self.double.format(digits)
        return digits if "e" in digits else f"{digits.removesuffix('.0')}e0"

    def threshold(self, number: float) -> str:
        """A number to compare with: bare, if every numeric type holds it exactly, like 206.5."""
        digits = repr(number + 0.0).removesuffix(".0")
        is_bare = len(digits) <= 7 and "e" not in digits and Fraction(digits) == number
        return digits if is_bare else self.number(number)

    def label(self, label: Label) -> str:
        if isinstance(label, str):
            return self.text(label)
        if isinstance(label, bool):
            return self.booleans[label]
        return str(label) if isinstance(label, int) else self.number(label)


class _Postgres(Dialect):
    def threshold(self, number: float) -> str:
        # A bare decimal is made a double to meet a real or a double, and is otherwise exact.
        digits = repr(number + 0.0).removesuffix(".0")
        return digits if abs(number) < 2**53 else self.number(number)


class _Sqlite(Dialect):
    def name(self, name: str) -> str:
        # In double quotes, the name of a column that the table lacks would silently be text.
        super().name(name)
        return "`{}`".format(name.replace("`", "``"))

    def number(self, number: float) -> str:
        """SQLite rounds twice as it reads a decimal; where that could matter, write a fraction."""
        digits = repr(number + 0.0)
        step = math.ulp(math.nextafter(abs(number), 0))
        is_clear = abs(Fraction(digits) - Fraction(number)) / Fraction(step) < 0.4995
        if is_clear and abs(int(Decimal(digits).as_tuple().exponent)) <= 22:
            return digits
        fraction, exponent = math.frexp(number)
        whole_steps, last_step = divmod(abs(exponent - 53), 62)
        sign = " * " if exponent > 53 else " / "
        powers = [2**last_step] + [2**62] * whole_steps
        return f"(CAST({int(fraction * 2**53)} AS REAL){sign}{sign.join(map(str, powers))})"


DIALECTS = {
    "duckdb": Dialect(
        "duckdb", "DuckDB", _STANDARD_CLOCKS, nan_tests=("isnan({})", "NOT isnan({})")
    ),
    "sqlite": _Sqlite(
        "sqlite",
        "SQLite",
        dict.fromkeys(("date", "datetime", "utc", "time"), "'{}'"),
        # Its date functions stop at milliseconds, so moments are compared as ISO text.
        cells={"datetime": "substr(replace(rtrim({}, 'Z'), 'T', ' '), 1, 26)"},
        as_date="date({})",
        booleans=("0", "1"),
        greatest="max",
        materialized="MATERIALIZED ",
    ),
    "postgres": _Postgres(
        "postgres",
        "PostgreSQL",
        _STANDARD_CLOCKS,
        nan_tests=("{} = 'NaN'::float8", "{} <> 'NaN'::float8"),
        double="{}::float8",
        materialized="MATERIALIZED ",
        max_name_bytes=63,
        names_keep_case=True,
    ),
    "mysql": Dialect(
        "mysql",
        "MySQL",
        {kind: _STANDARD_CLOCKS[kind] for kind in ("date", "datetime", "time")}
        | {"utc": "TIMESTAMP '{}+00:00'"},
        cells={"text": "CAST(CONVERT({} USING utf8mb4) AS BINARY)"},
        as_text="CAST({} AS CHAR)",
    ),
    "bigquery": Dialect(
        "bigquery",
        "BigQuery",
        _STANDARD_CLOCKS
        | {
            "datetime": "DATETIME '{}'",
            "utc": "TIMESTAMP '{}+00:00'",
            "duration": "INTERVAL '{}' HOUR TO SECOND",
        },
        nan_tests=("IS_NAN({})", "NOT IS_NAN({})"),
        as_text="CAST({} AS STRING)",
        double="{}",
        max_characters=1_024_000,
    ),
    "snowflake": Dialect(
        "snowflake",
        "Snowflake",
        {
            "date": "DATE '{}'",
            "datetime": "'{}'::TIMESTAMP_NTZ",
            "utc": "'{} +00:00'::TIMESTAMP_TZ",
            "time": "'{}'::TIME",
        },
        nan_tests=("{}::DOUBLE = 'NaN'", "{}::DOUBLE <> 'NaN'"),
        double="'{}'::DOUBLE",
        names_keep_case=True,
    ),
    "spark": Dialect(
        "spark",
        "Spark SQL",
        {
            "date": "DATE '{}'",
            "datetime": "TIMESTAMP '{}'",
            "utc": "TIMESTAMP '{}+00:00'",
            "duration": "INTERVAL '{}' HOUR TO SECOND",
        },
        nan_tests=("isnan({})", "NOT isnan({})"),
        as_text="CAST({} AS STRING)",
    ),
    "sqlserver": Dialect(
        "tsql",
        "SQL Server",
        {
            "date": "CAST('{}' AS DATE)",
            "datetime": "CAST('{}' AS DATETIME2)",
            "utc": "CAST('{} +00:00' AS DATETIMEOFFSET)",
            "time": "CAST('{}' AS TIME)",
        },
        cells={"text": "{} COLLATE Latin1_General_100_BIN2"},
        as_text="CAST({} AS NVARCHAR(MAX))",
        booleans=("0", "1"),
        max_nesting=10,
    ),
}


def find_dialect(name: str) -> Dialect:
    """The engine of that name, in any case and with or without spaces."""
    key = str(name).lower().replace(" ", "")
    found = DIALECTS.get(_ALIASES.get(key, key))
    if found is None:
        raise not_found("SQL dialect", name, DIALECTS)
    return found


def refuse_twins(dialect: Dialect, names: list[str], advice: str) -> None:
    """Two columns that the engine would take for one are an error."""
    seen: dict[bytes, str] = {}
    for name in names:
        if (key := dialect.name_key(name)) in seen:
            raise HornbeamError(
                f"{dialect.title} cannot tell the columns {quoted(seen[key])} and {quoted(name)} "
                f"apart. {advice}"
            )
        seen[key] = name
