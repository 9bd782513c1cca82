"""`hornbeam check`."""

import sys
from dataclasses import asdict, dataclass
from functools import partial

from typer import Exit

from hornbeam.cli.flags import AsJson, DataPath, ModelPath, ReadingFlags, option
from hornbeam.cli.messages import note, say, say_json
from hornbeam.errors import quoted
from hornbeam.presentation.terminal import Screen
from hornbeam.wording import flag_of

_limit = partial(option, metavar="LIMIT")


@dataclass(frozen=True)
class LimitFlags:
    min_score: float | None = _limit("The least accuracy, R2, D2 or concordance, such as 0.9.")
    max_score_drop: float | None = _limit(
        "How far the score may fall below training's. Default: 0.1."
    )
    max_unknown: float | None = _limit(
        "The share of a column that may be unknown categories. Default: 0.05."
    )
    max_missing_change: float | None = _limit(
        "How far a column's share of gaps may move. Default: 0.1."
    )
    max_share_change: float | None = _limit(
        "How far a node's share of all rows may move. Default: 0.15."
    )
    max_rate_change: float | None = _limit(
        "How far a leaf's rate may move, or its mean in sd of the target. Default: a quarter of it."
    )
    max_ranking_drop: float | None = _limit(
        "How far the AUC, or for numbers the correlation, may fall below training's. Default: 0.05."
    )
    max_overall_change: float | None = _limit(
        "How far the rate or the mean of all the rows may move. Default: a quarter of it."
    )


def check(
    model: ModelPath,
    data: DataPath,
    *,
    limits: LimitFlags,
    as_json: AsJson = False,
    reading: ReadingFlags,
) -> None:
    """Score a tree on new data, and look for drift. Exit 1 past a limit.

    A limit that you give holds exactly, and inf lifts it. A default is widened where chance
    alone could pass it.
    """
    from hornbeam.cli.inputs import extras_in, read_batch
    from hornbeam.evaluation import drift
    from hornbeam.evaluation.limits import refuse_bad_limit
    from hornbeam.model.file import load
    from hornbeam.rendering.drift import check_text

    for name, limit in asdict(limits).items():
        refuse_bad_limit(name, limit, flag_of(name))
    tree = load(model)
    # Rows that have no label yet still count towards drift, so none is left out.
    batch = read_batch(tree, data, reading, tree.targets[0], needed=tree.used_columns)
    given = extras_in(batch, tree, data, batch.truth is not None)._asdict() | asdict(limits)
    if batch.truth is None:
        note(f"The table has no column {quoted(tree.targets[0].name)} to score against.")
    weights = None if batch.weights is None or batch.truth is None else batch.weights.to_numpy()
    if weights is not None:
        note("Weights count in the scores and the rates; the shares are of rows.")
    result = drift.check(tree, batch.features, batch.truth, sample_weight=weights, **given)
    if as_json:
        say_json(result)
    else:
        say(check_text(tree, result, Screen.of(sys.stdout)))
    if not result.passed:
        raise Exit(1)
