"""Arguments and groups of flags that several commands share.

A group is a dataclass whose fields are declared like Typer parameters. A command takes the
dataclass as one parameter, and `spread_groups` shows Typer its fields instead.
"""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from hornbeam.errors import HornbeamError
from hornbeam.table.files.options import ReadOptions

ModelPath = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model file, from fit -o or tune -o.")
]
DataPath = Annotated[
    Path,
    typer.Argument(
        metavar="DATA",
        help="A CSV, TSV, Parquet, xlsx, JSON Lines or ARFF file, or - for standard input.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the results as JSON.")]
Cluster = Annotated[
    str | None,
    typer.Option(
        metavar="local|ADDRESS",
        help="Work on Parquet files with Dask: start workers here, or join this scheduler.",
    ),
]


class SectionedCommand(TyperCommand):
    """Plain help, with each flag under the heading that its `rich_help_panel` names."""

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


def spread_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command with each dataclass parameter replaced by that dataclass's fields."""
    parameters: list[Parameter] = []
    groups: dict[str, tuple[Any, list[str]]] = {}
    for name, parameter in signature(command, eval_str=True).parameters.items():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            members = signature(parameter.annotation, eval_str=True).parameters
            groups[name] = parameter.annotation, list(members)
            parameters += members.values()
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


def _same_file(path: Path, other: Path) -> bool:
    if path.exists() and other.exists():
        return path.is_file() and path.samefile(other)
    return path.resolve() == other.resolve()


def _flag(*names: str, metavar: str | None = None, help: str) -> Any:
    panel = "Reading the file (seldom needed)"
    return typer.Option(
        *names, metavar=metavar, help=help, show_default=False, rich_help_panel=panel
    )


@dataclass(frozen=True)
class ReadingFlags:
    categorical: Annotated[
        list[str] | None,
        _flag(metavar="COLUMN", help="Read this column as categories. Repeat for more."),
    ] = None
    numeric: Annotated[
        list[str] | None,
        _flag(metavar="COLUMN", help="Read this column as numbers, and other cells as missing."),
    ] = None
    missing: Annotated[
        list[str] | None,
        _flag(metavar="TEXT", help="One more spelling of a missing value, such as -999."),
    ] = None
    not_missing: Annotated[
        list[str] | None,
        _flag(metavar="TEXT", help="A usual spelling of a gap, such as NA, that is a real value."),
    ] = None
    ignore_case: Annotated[
        bool, _flag("--ignore-case", help="Join labels that differ only in letter case.")
    ] = False
    decimal: Annotated[str | None, _flag(metavar="MARK", help='The decimal mark: "." or ",".')] = (
        None
    )
    day_first: Annotated[
        bool | None,
        _flag("--day-first/--month-first", help="How to read a date such as 01/02/2024."),
    ] = None
    header: Annotated[
        bool | None,
        _flag("--header/--no-header", help="Whether the first row names the columns."),
    ] = None
    skip: Annotated[
        int | None, _flag(metavar="N", help="Pass over this many lines above the table.")
    ] = None
    skip_line: Annotated[
        list[int] | None,
        _flag(metavar="N", help="Leave out line N, such as a row of units or totals."),
    ] = None
    separator: Annotated[
        str | None, _flag(metavar="TEXT", help='The character between cells, "tab" or "space".')
    ] = None
    encoding: Annotated[
        str | None, _flag(metavar="NAME", help="The encoding if not UTF-8, such as cp1252.")
    ] = None
    sheet: Annotated[
        str | None, _flag(metavar="NAME", help="A workbook's sheet, by name or number.")
    ] = None

    def options(self) -> ReadOptions:
        return ReadOptions.of({**vars(self), "skip_lines": self.skip_line})
