"""`hornbeam export`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Exit, Option

import hornbeam
from hornbeam.cli.flags import AsJson, ModelPath, ReadingFlags, check_outputs, option, switch
from hornbeam.cli.messages import note, say, say_json
from hornbeam.errors import HornbeamError, not_found, refuse_first
from hornbeam.wording import counted, flag_of, listed

PICTURES: tuple[str, ...] = ("svg", "png", "pdf")
FORMATS = ("sql", "python", "onnx", "dot", "mermaid", *PICTURES)
BINARY = ("onnx", "png", "pdf")
BY_ENDING = {name: name for name in FORMATS} | {"py": "python", "gv": "dot", "mmd": "mermaid"}


@dataclass(frozen=True)
class FormatFlags:
    dialect: str | None = option(
        "SQL for duckdb (the default), sqlite, postgres, mysql, bigquery, snowflake, "
        "spark or sqlserver.",
        "NAME",
    )
    table: str | None = option('The table that the SQL reads; by default "data".', "NAME")
    keep: list[str] | None = option(
        "Select this column, rather than all. Repeat for more.", "COLUMN"
    )
    proba: bool = switch("Also select each class's probability.")
    leaf: bool = switch("Also select the leaf's number, and its segment's name if any has one.")
    verify: Path | None = option(
        "Run the SQL on this file in DuckDB; count the rows that agree.", "DATA"
    )
    depth: int | None = option("Fold a picture or diagram below this depth.", "N", min=0)
    max_leaves: int | None = option("Fold a picture to this many leaves.", "N", min=1)
    data: Path | None = option(
        "Give each split of a picture a histogram of this file; or count a chart on it.", "DATA"
    )
    slide: bool = switch("Make a picture that fills a 16:9 slide, with up to 16 leaves.")
    chart: Literal["gains", "calibration"] | None = option("Draw this chart, and not the tree.")
    positive: str | None = option("The class that a chart is about.", "LABEL")

    def refuse_unused(self, format: str) -> None:
        suits = dict.fromkeys(("max_leaves", "data", "slide", "chart", "positive"), PICTURES)
        suits["depth"] = ("dot", "mermaid", *PICTURES)
        for name, value in vars(self).items():
            formats = suits.get(name, ("sql",))
            if value is not None and value is not False and format not in formats:
                raise HornbeamError(
                    f"{flag_of(name)} is for {', '.join(formats)}; not for {format}."
                )
        of_trees = self.slide or self.depth is not None or self.max_leaves
        mistakes = {
            "--slide, --depth and --max-leaves are for a tree, not a chart.": self.chart
            and of_trees,
            "--positive is for a --chart.": self.positive is not None and not self.chart,
            "A slide has no room for the histograms of --data.": self.slide and self.data,
        }
        refuse_first(mistakes)


def export(
    model: ModelPath,
    to: Annotated[
        str | None,
        Option(metavar="FORMAT", help=f"{', '.join(FORMATS)}. By default, as FILE's name ends."),
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Write to this file.")
    ] = None,
    *,
    flags: FormatFlags,
    as_json: AsJson = False,
    reading: ReadingFlags,
) -> None:
    """Write a saved tree as SQL, Python, ONNX, a diagram or a picture."""
    from hornbeam.atomic import replacing

    output = None if str(output) == "-" else output
    format = _format(to, output)
    flags.refuse_unused(format)
    check_outputs([output], [model, flags.verify, flags.data])
    if format in BINARY and output is None and (as_json or sys.stdout.isatty()):
        raise HornbeamError(f"{format.upper()} is not text. Name a file with -o.")
    tree = hornbeam.load(model)
    content = _content(tree, format, flags, reading)
    verified = None if flags.verify is None else _verify(tree, flags.verify, flags, reading)
    is_sound = verified is None or verified["agree"] == verified["rows"]
    if is_sound and output is not None:
        with replacing(output) as draft:
            draft.write_bytes(content)
        note(f"Wrote {output}.")
    elif is_sound and not as_json:
        sys.stdout.buffer.write(content)  # as UTF-8, whatever the terminal takes
    if as_json:
        text = None if format in BINARY or not is_sound else content.decode()
        say_json({"format": format, "text": text, "verified": verified})
    elif verified is not None:
        (note if output is None else say)(_verdict(verified))
    if not is_sound:
        raise Exit(1)


def _format(asked: str | None, output: Path | None) -> str:
    name = (output.suffix[1:] if asked is None and output else asked or "").lower()
    if name in BY_ENDING:
        return BY_ENDING[name]
    if asked is not None:
        raise not_found("format", asked, FORMATS)
    raise HornbeamError(f"Name a format with --to: {', '.join(FORMATS)}.")


def _content(tree: Any, format: str, flags: FormatFlags, reading: ReadingFlags) -> bytes:
    if format in PICTURES:
        return (_chart if flags.chart else _picture)(tree, format, flags, reading)
    if format == "onnx":
        return bytes(hornbeam.export_onnx(tree).SerializeToString())
    if format == "sql":
        text = hornbeam.export_sql(
            tree,
            "duckdb" if flags.dialect is None else flags.dialect,
            "data" if flags.table is None else flags.table,
            probabilities=flags.proba,
            leaf=flags.leaf,
            keep=flags.keep or "*",
        )
    elif format == "python":
        text = hornbeam.export_python(tree)
    elif format == "dot":
        text = str(hornbeam.export_graphviz(tree, max_depth=flags.depth))
    else:
        text = hornbeam.export_mermaid(tree, max_depth=flags.depth)
    return text.encode()


def _picture(tree: Any, format: str, flags: FormatFlags, reading: ReadingFlags) -> bytes:
    from hornbeam.cli.inputs import read_sample
    from hornbeam.rendering.figures.saving import picture_bytes

    options: dict[str, Any] = {"max_depth": flags.depth, "max_leaves": flags.max_leaves}
    if flags.data is not None:
        sample = read_sample(tree, flags.data, reading, every_column=False)
        options |= {"X": sample.X, "y": sample.y, "extras": sample.extras}
    return picture_bytes(tree, format, slide=flags.slide, **options)


def _chart(tree: Any, format: str, flags: FormatFlags, reading: ReadingFlags) -> bytes:
    from hornbeam.cli.inputs import read_counts
    from hornbeam.presentation.segments import SegmentTable
    from hornbeam.rendering.figures.gains_plot import draw_calibration, draw_gains
    from hornbeam.rendering.figures.saving import chart_bytes
    from hornbeam.tree.data import single_target

    focus = single_target(tree, "A chart").outcome.focus(flags.positive)
    table = SegmentTable(read_counts(tree, flags.data, reading), focus)
    draw = draw_gains if flags.chart == "gains" else draw_calibration
    return chart_bytes(lambda ax: draw(table, ax, is_new=True), format)


def _verify(tree: Any, data: Path, flags: FormatFlags, reading: ReadingFlags) -> dict[str, Any]:
    from hornbeam.cli.inputs import read_sample
    from hornbeam.exports.dialects import find_dialect
    from hornbeam.exports.sql_check import disagreeing_rows

    table = read_sample(tree, data, reading, labels="ignored", every_column=False).X
    if not len(table):
        raise HornbeamError(f"{data} has no rows to verify the query on.")
    if (dialect := find_dialect(flags.dialect or "duckdb")).key != "duckdb":
        note(f"--verify runs DuckDB's spelling of the query, not {dialect.title}'s.")
    strays = disagreeing_rows(tree, table, flags.proba, flags.leaf) + 1
    return {"rows": len(table), "agree": len(table) - len(strays), "disagree": strays.tolist()}


def _verdict(verified: dict[str, Any]) -> str:
    rows, agree, strays = verified.values()
    verdict = f"In DuckDB, {agree:,} of {counted(rows, 'row')} agree with predict."
    if strays:
        verdict += f" Rows that do not: {listed(strays)}. The query was not written."
    return verdict
