"""hornbeam report: one HTML page about a saved tree."""

from pathlib import Path
from typing import Annotated

import typer

from hornbeam.cli.flags import DataPath, ModelPath, ReadingFlags, check_outputs
from hornbeam.cli.messages import note
from hornbeam.errors import HornbeamError


def report(
    model: ModelPath,
    data: DataPath,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The HTML file to write.")
    ],
    reading: ReadingFlags,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The page's heading.")] = None,
    folds: Annotated[
        int, typer.Option(min=2, metavar="N", help="Folds to use if DATA is the training table.")
    ] = 5,
    score: Annotated[
        bool, typer.Option(help="Cross-validate a training table, which means growing more trees.")
    ] = True,
) -> None:
    """Write one HTML page that explains a tree and scores it.

    If DATA is the table that the tree was trained on, its settings are cross-validated. Otherwise
    the tree is scored on DATA as new rows. The page works offline and holds no row of DATA.
    """
    from hornbeam.cli.inputs import read_sample
    from hornbeam.model.file import load
    from hornbeam.report.assessment import Basis, assess
    from hornbeam.report.page import write_page
    from hornbeam.report.summary import describe_basis
    from hornbeam.tree.data import single_target

    if str(output) == "-":
        raise HornbeamError("A report is not printed; name a file to write it in.")
    check_outputs([output], [model, data])
    tree = single_target(load(model), "A report")
    sample = read_sample(tree, data, reading, labels="required")
    cv = folds if score else None
    test = assess(tree, sample.X, sample.y, sample.weights, sample.groups, sample.extras, cv=cv)
    write_page(test, output, title=title, source="" if str(data) == "-" else data.name)
    note(f"Wrote {output}. {describe_basis(test)}")
    if test.doubt and test.basis is not Basis.TRAINING:
        note(test.doubt)
