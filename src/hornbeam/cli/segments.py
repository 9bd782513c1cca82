"""`hornbeam segments`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from hornbeam.cli.flags import (
    OUTPUT,
    AsJson,
    CountedPath,
    ModelPath,
    Positive,
    ReadingFlags,
    check_outputs,
)
from hornbeam.cli.messages import note, say, say_json
from hornbeam.errors import HornbeamError, quoted
from hornbeam.presentation.terminal import Screen
from hornbeam.wording import counted

_OUTPUT = Option(
    *OUTPUT, metavar="FILE", help="Write an .xlsx, .csv, .tsv or .parquet file; - prints CSV."
)
_ORDER = Option(help="By the rate in the rows counted, or by the tree's prediction.")


def segments(
    model: ModelPath,
    data: CountedPath = None,
    positive: Positive = None,
    output: Annotated[Path | None, _OUTPUT] = None,
    order: Annotated[Literal["rate", "prediction"], _ORDER] = "rate",
    as_json: AsJson = False,
    *,
    reading: ReadingFlags,
) -> None:
    """List a tree's leaves from the highest rate down, with sizes, intervals and lift."""
    from hornbeam.cli.inputs import read_counts
    from hornbeam.explanation.segments import segment_table
    from hornbeam.model.file import load
    from hornbeam.tree.data import single_target

    if (is_piped := str(output) == "-") and as_json:
        raise HornbeamError("--json does not go with -o -, which prints CSV.")
    if output is not None and output.suffix.lower() == ".json":
        raise HornbeamError("-o writes a workbook or a CSV file; --json prints JSON.")
    check_outputs([None if is_piped else output], [model, data])
    tree = single_target(load(model), "A list of segments")
    focus = tree.outcome.focus(positive)
    table = segment_table(read_counts(tree, data, reading), positive, order)
    if positive is None and len(tree.outcome.foci) > 1:
        note(f"Rates are of {quoted(tree.classes[focus])}, the rarest; --positive picks a class.")
    if output is not None:
        from hornbeam.cli.segment_files import write_segments

        write_segments(table, output, model, data)
        if is_piped:
            return
        note(f"Wrote {counted(len(table.segments), 'segment')} to {output}.")
    if as_json:
        say_json(table.segments)
    else:
        say(table.text(Screen.of(sys.stdout), "-o FILE writes them all"))
