"""Arguments and groups of flags that several commands share.

A group is a dataclass whose fields are each an `option` or a `switch`. A command takes the
dataclass as one parameter, and `spread_groups` shows Typer its fields instead.
"""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from hornbeam.errors import HornbeamError
from hornbeam.table.files.options import ReadOptions
from hornbeam.wording import flag_of

ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model file, such as the -o of auto or fit.")
]
DataPath = Annotated[
    Path,
    typer.Argument(
        metavar="DATA",
        help="A CSV, workbook, Parquet, JSON, ARFF, SPSS, Stata or SAS file; - is standard input.",
    ),
]
CountedPath = Annotated[
    Path | None,
    typer.Argument(metavar="[DATA]", help="The rows to count; by default those of training."),
]
Positive = Annotated[
    str | None,
    typer.Option(metavar="LABEL", help="The class to look for. Default: the one the tree shows."),
]
NEVER_OVERRULED = {"first_split"}  # a second one is meant as a second split, not as a correction
_JSON = "Print the results as JSON."
AsJson = Annotated[bool, typer.Option("--json", help=_JSON)]
OUTPUT = "--output", "-o"
_CLUSTER = "Work on Parquet files with Dask: start workers here, or join this scheduler."
Cluster = Annotated[str | None, typer.Option(metavar="local|ADDRESS", help=_CLUSTER)]


def option(
    help: str, metavar: str = "", *, names: Sequence[str] = (), default: Any = None, **more: Any
) -> Any:
    """A flag, named after its field unless `names` are given. `more` is for `typer.Option`."""
    declared = {"help": help, "metavar": metavar or None, **more}
    return field(default=default, metadata={"names": names, "declared": declared})


switch = partial(option, default=False)
json_switch = partial(switch, _JSON, names=["--json"])


class SectionedCommand(TyperCommand):
    """Plain help, with each flag under the heading that its `rich_help_panel` names."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """The parser keeps only the last value of a flag that takes one, and would not say so."""
        given: dict[str | None, tuple[str, str | None]] = {}
        flags = {name: each for each in self.params for name in (*each.opts, *each.secondary_opts)}
        for name, value in _flags_in(args, flags):
            earlier, flag = given.setdefault(flags[name].name, (name, value)), flags[name]
            is_same = earlier[1] == value and (earlier[0] in flag.opts) == (name in flag.opts)
            if flag.multiple or is_same:
                continue
            first, last = (" ".join(filter(None, each)) for each in (earlier, (name, value)))
            if flag.name in NEVER_OVERRULED:
                raise HornbeamError(f"Give only one of {first} and {last}.")
            warnings.warn(f"{last} overrules {first}, which is not used.", stacklevel=1)
            given[flag.name] = name, value
        return super().parse_args(ctx, args)

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        names = [each.metavar for each in self.params if each.param_type_name == "argument"]
        return [*filter(None, names), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                name, title = record[0], getattr(parameter, "rich_help_panel", None) or "Options"
                if parameter.param_type_name == "argument":
                    name, title = parameter.metavar or name, "Arguments"
                sections.setdefault(title, []).append((name, getattr(parameter, "help", "") or ""))
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)


def _flags_in(arguments: list[str], flags: dict[str, Any]) -> Iterator[tuple[str, str | None]]:
    """Each known flag, with its value if it takes one."""
    rest = iter(arguments)
    for argument in takewhile(lambda each: each != "--", rest):
        is_short = not argument.startswith("--")
        name, sign, value = (
            (argument[:2], argument[2:], argument[2:]) if is_short else argument.partition("=")
        )
        if name.startswith("-") and name in flags:
            yield name, None if flags[name].is_flag else value if sign else next(rest, None)


def spread_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command with each dataclass parameter replaced by that dataclass's fields."""
    parameters: list[Parameter] = []
    groups: dict[str, tuple[Any, list[str]]] = {}
    for name, parameter in signature(command, eval_str=True).parameters.items():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            members = fields(parameter.annotation)
            groups[name] = parameter.annotation, [member.name for member in members]
            parameters += map(_as_parameter, members)
        else:
            parameters.append(parameter)

    @wraps(command)
    def spread(**given: Any) -> None:
        gathered = {
            name: group(**{member: given.pop(member) for member in members})
            for name, (group, members) in groups.items()
        }
        command(**given, **gathered)

    by_keyword = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    spread.__signature__ = Signature(by_keyword)  # type: ignore[attr-defined]
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return spread


def _as_parameter(flag: Any) -> Parameter:
    names = flag.metadata["names"] or [flag_of(flag.name)]
    hint = Annotated[flag.type, typer.Option(*names, **flag.metadata["declared"])]
    return Parameter(flag.name, Parameter.KEYWORD_ONLY, default=flag.default, annotation=hint)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse an output that is also an input or another output, or that has nowhere to go."""
    read = [Path("/dev/stdin") if str(path) == "-" else path for path in inputs if path]
    written: list[Path] = []
    for path in outputs:
        if path is None:
            continue
        if path.is_dir():
            raise HornbeamError(f"Cannot write {path}: it is a folder. Name a file.")
        if not path.parent.is_dir():
            raise HornbeamError(f"Cannot write {path}: there is no folder {path.parent}.")
        is_stream = path.exists() and not path.is_file()
        if not is_stream and not os.access(path.resolve().parent, os.W_OK):
            raise HornbeamError(f"Cannot write {path}: its folder is read-only.")
        if any(_same_file(path, other) for other in read):
            raise HornbeamError(f"{path} is also an input, and would be lost. Choose another name.")
        if any(_same_file(path, other) for other in written):
            raise HornbeamError(f"Two results would both go to {path}. Give each its own name.")
        written.append(path)


def check_model_output(output: Path | None, inputs: Iterable[Path | None]) -> None:
    if str(output) == "-":
        raise HornbeamError("A model is not printed; name a file to save it in.")
    check_outputs([output], inputs)


def _same_file(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        return path.is_file() and path.samefile(other)
    return path.resolve() == other.resolve()


_reading = partial(option, rich_help_panel="Reading the file (seldom needed)")


@dataclass(frozen=True)
class ReadingFlags:
    categorical: list[str] | None = _reading(
        "Read this column as categories. Repeat for more.", "COLUMN"
    )
    numeric: list[str] | None = _reading(
        "Read this column as numbers, and other cells as missing.", "COLUMN"
    )
    missing: list[str] | None = _reading(
        "One more spelling of a missing value, such as -999.", "TEXT"
    )
    not_missing: list[str] | None = _reading(
        "A usual spelling of a gap, such as NA, that is a real value.", "TEXT"
    )
    ignore_case: bool = _reading("Join labels that differ only in letter case.", default=False)
    decimal: str | None = _reading('The decimal mark: "." or ",".', "MARK")
    day_first: bool | None = _reading(
        "How to read a date such as 01/02/2024.", names=["--day-first/--month-first"]
    )
    header: bool | None = _reading(
        "Whether the first row names the columns.", names=["--header/--no-header"]
    )
    header_rows: int | None = _reading("How many rows name the columns together.", "N", min=1)
    skip: int | None = _reading("Pass over this many lines above the table.", "N")
    skip_line: list[int] | None = _reading(
        "Leave out line N, such as a row of units or totals.", "N"
    )
    separator: str | None = _reading('The character between cells, "tab" or "space".', "TEXT")
    encoding: str | None = _reading("The encoding if not UTF-8, such as cp1252.", "NAME")
    sheet: str | None = _reading("A workbook's sheet, by name or number.", "NAME")

    def options(self) -> ReadOptions:
        return ReadOptions.of({**vars(self), "skip_lines": self.skip_line})


@dataclass(frozen=True)
class PredictionFlags:
    """What to write for each row, and where."""

    output: Path | None = option(
        "Write to this .csv, .tsv, .xlsx, .parquet or .json file.", "FILE", names=OUTPUT
    )
    proba: bool = switch("Add each class's probability.")
    at: list[float] | None = option(
        "For survival: add the chance of no event by this time. Repeat for more.", "TIME", min=0
    )
    leaf: bool = switch("Add the number of the leaf, and the name of its segment if any has one.")
    why: bool = switch("Add the reason for each prediction.")
    keep: list[str] | None = option("Copy this column into the output. Repeat for more.", "COLUMN")
    keep_all: bool = switch("Copy every column.")
    raw: bool = switch("Do not escape text that a spreadsheet would run as a formula.")
    as_json: bool = json_switch()


@dataclass(frozen=True)
class EditFlags:
    output: Path = option(
        "The file that the page's Save writes.", "MODEL", names=OUTPUT, default=...
    )
    model: Path | None = option("Start from this saved tree, not the automatic one.", "MODEL")
    from_root: bool = switch("Start from a single leaf.")
    test: Path | None = option("Score on this file. Default: hold out a fifth of DATA.", "FILE")
    port: int = option(
        "Listen on this port. Default: a free one.", "N", min=0, max=65535, default=0
    )
    no_browser: bool = switch("Print the page's address, and open no browser.")
