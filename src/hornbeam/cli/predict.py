"""`hornbeam predict`."""

from dataclasses import replace

from hornbeam.cli.flags import (
    Cluster,
    DataPath,
    ModelPath,
    PredictionFlags,
    ReadingFlags,
    check_outputs,
)
from hornbeam.errors import HornbeamError

TABLE_SUFFIXES = (".csv", ".tsv", ".gz", ".xlsx", ".parquet", ".pq")


def predict(
    model: ModelPath,
    data: DataPath,
    flags: PredictionFlags,
    cluster: Cluster = None,
    *,
    reading: ReadingFlags,
) -> None:
    """Write a prediction for each row, as CSV, Parquet or a workbook."""
    output = None if str(flags.output) == "-" else flags.output
    suffix = "" if output is None else output.suffix.lower()
    if flags.as_json and suffix in TABLE_SUFFIXES:
        raise HornbeamError(f"--json does not go with the name {output}. Choose one ending .json.")
    flags = replace(flags, output=output, as_json=flags.as_json or suffix == ".json")

    from hornbeam.cli.inputs import as_in_training
    from hornbeam.cli.predictions import write_predictions
    from hornbeam.model.file import load

    tree = load(model)
    if flags.proba:
        hint = " --at TIME gives the chance of surviving until then." * tree.outcome.has_curves
        tree.outcome.require_chances(
            "--proba is for classes, and this tree predicts a number." + hint
        )
    if flags.at and not tree.outcome.has_curves:
        raise HornbeamError("--at is for a survival tree, which --event makes.")
    if cluster is None:
        check_outputs([output], [model, data])
        write_predictions(tree, data, flags, as_in_training(tree, reading.options()))
    else:
        from hornbeam.cli.cluster.predict import predict_on_cluster

        predict_on_cluster(cluster, tree, data, flags, reading)
