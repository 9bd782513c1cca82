"""`hornbeam evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from hornbeam.cli.flags import AsJson, DataPath, ReadingFlags
from hornbeam.cli.learning import LearningFlags
from hornbeam.cli.messages import warn
from hornbeam.errors import HornbeamError


def evaluate(
    data: DataPath,
    folds: Annotated[
        int | None, Option(min=2, metavar="N", help="How many folds. Default: 5.")
    ] = None,
    test: Annotated[
        Path | None,
        Option(
            exists=True,
            allow_dash=True,
            metavar="FILE",
            help="Learn from all of DATA, and score on this table.",
        ),
    ] = None,
    compare: Annotated[
        bool, Option("--compare", help="Set all the algorithms side by side.")
    ] = False,
    as_json: AsJson = False,
    *,
    learning: LearningFlags,
    reading: ReadingFlags,
) -> None:
    """Cross-validate against the zero-rule baseline."""
    if test is not None and folds is not None:
        raise HornbeamError("--folds does not go with --test, which gives the rows to score on.")
    if test == data:
        warn("--test names the training table, so these scores are not held out and will flatter.")
    from hornbeam.cli.scoring import print_scores

    print_scores(data, learning, reading, folds or 5, test, compare=compare, as_json=as_json)
