"""`hornbeam predict`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from hornbeam.cli.flags import AsJson, Cluster, DataPath, ModelPath, ReadingFlags, check_outputs
from hornbeam.errors import HornbeamError

TABLE_SUFFIXES = (".csv", ".tsv", ".gz", ".parquet", ".pq")


def predict(
    model: ModelPath,
    data: DataPath,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write to this .csv, .tsv, .parquet or .json file.",
        ),
    ] = None,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    why: Annotated[bool, Option("--why", help="Add the reason for each prediction.")] = False,
    keep: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Copy this column into the output. Repeat for more."),
    ] = None,
    keep_all: Annotated[bool, Option("--keep-all", help="Copy every column.")] = False,
    raw: Annotated[
        bool, Option("--raw", help="Do not escape text that a spreadsheet would run as a formula.")
    ] = False,
    as_json: AsJson = False,
    cluster: Cluster = None,
    *,
    reading: ReadingFlags,
) -> None:
    """Write a prediction for each row, as CSV or Parquet."""
    output = None if str(output) == "-" else output
    suffix = "" if output is None else output.suffix.lower()
    if as_json and suffix in TABLE_SUFFIXES:
        raise HornbeamError(f"--json does not go with the name {output}. Choose one ending .json.")
    as_json = as_json or suffix == ".json"
    from hornbeam.cli.inputs import as_in_training
    from hornbeam.cli.predictions import Predictor, write_predictions
    from hornbeam.model.file import load

    tree = load(model)
    reading = as_in_training(tree, reading)
    if proba:
        tree.outcome.require_chances("--proba is for classes, and this tree predicts a number.")
    kept: Literal["all"] | list[str] = "all" if keep_all else keep or []
    if cluster is not None:
        from hornbeam.cli.cluster.predict import predict_on_cluster

        if as_json:
            raise HornbeamError("--json does not work with --cluster.")
        predict_on_cluster(cluster, tree, data, output, reading, proba=proba, why=why, keep=kept)
        return
    check_outputs([output], [model, data])

    write_predictions(Predictor(tree, proba, why), data, output, reading, kept, as_json, raw)
