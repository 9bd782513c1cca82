"""`hornbeam stability`."""

import sys
from typing import Annotated

from typer import Option

from hornbeam.cli.flags import AsJson, DataPath, ModelPath, ReadingFlags
from hornbeam.cli.messages import say, say_json
from hornbeam.presentation.terminal import Screen


def stability(
    model: ModelPath,
    data: DataPath,
    repeats: Annotated[int, Option(min=2, metavar="N", help="Trees to grow. Default: 30.")] = 30,
    seed: Annotated[int, Option(min=0, metavar="N", help="Seeds the samples. Default: 0.")] = 0,
    as_json: AsJson = False,
    *,
    reading: ReadingFlags,
) -> None:
    """See whether other rows would give the same tree.

    The tree is grown again, with its saved settings, on bootstrap samples of DATA: its training
    table.
    """
    from hornbeam.cli.inputs import note_absent_weights, read_sample
    from hornbeam.explanation import stability as resampled
    from hornbeam.explanation.stability_findings import stability_text
    from hornbeam.model.file import load
    from hornbeam.tree.data import single_target

    tree = single_target(load(model), "Stability")
    rows = read_sample(tree, data, reading, labels="required")
    note_absent_weights(tree, rows)
    found = resampled.stability(
        tree,
        rows.X,
        rows.y,
        repeats,
        seed,
        sample_weight=rows.weights,
        groups=rows.groups,
        **rows.extras._asdict(),
    )
    if as_json:
        say_json(found)
    else:
        say(stability_text(found, Screen.of(sys.stdout)))
