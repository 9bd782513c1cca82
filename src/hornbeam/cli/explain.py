"""`hornbeam explain`: one node's candidates, one row's reasons, or every step of growth."""

from typing import Annotated, Any

import typer

from hornbeam.cli.flags import AsJson, DataPath, ModelPath, ReadingFlags
from hornbeam.errors import HornbeamError


def _number(help: str, least: int = 0) -> Any:
    return typer.Option(metavar="N", min=least, help=help)


def explain(
    model: ModelPath,
    data: DataPath,
    reading: ReadingFlags,
    node: Annotated[int | None, _number("Show the splits that competed at node N.")] = None,
    row: Annotated[
        int | None, _number("Give the reasons for row N's prediction. The first row is 0.")
    ] = None,
    steps: Annotated[
        bool, typer.Option("--steps", help="Walk through the growth, from root to leaves.")
    ] = False,
    every: Annotated[
        bool, typer.Option("--all", help="List every split, not just each column's best.")
    ] = False,
    most: Annotated[
        int | None, _number("Show at most N candidates a node, or N changes to a row.", 1)
    ] = None,
    depth: Annotated[int | None, _number("With --steps: go no deeper than this.")] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="OUTCOME", help="With --row: the class, number or range LOW..HIGH to aim for."
        ),
    ] = None,
    fixed: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="With --row: a column not to change. Repeat for more."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Explain a node's split, a row's prediction, or the whole growth.

    --node and --steps need the table that the tree was fitted on. --row takes any table.
    """
    if (node is not None) + (row is not None) + steps != 1:
        raise HornbeamError("Give one of --node N, --row N and --steps.")
    misplaced = {
        "--to and --fixed go with --row.": row is None and (to is not None or fixed),
        "--depth goes with --steps.": depth is not None and not steps,
        "--all goes with --node or --steps.": every and row is not None,
    }
    for message, applies in misplaced.items():
        if applies:
            raise HornbeamError(message)

    from hornbeam.cli import explanations

    if row is None:
        explanations.print_growth(model, data, reading, node, every, most, depth, as_json)
    else:
        explanations.print_row(model, data, reading, row, to, fixed or [], most, as_json)
