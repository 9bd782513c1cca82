"""`hornbeam cutoff`."""

import sys
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from hornbeam.cli.flags import (
    OUTPUT,
    AsJson,
    CountedPath,
    ModelPath,
    Positive,
    ReadingFlags,
    check_model_output,
    option,
)
from hornbeam.cli.messages import note, say, say_json, warn
from hornbeam.cli.predict import TABLE_SUFFIXES
from hornbeam.errors import HornbeamError, quoted
from hornbeam.presentation.terminal import Screen

_aim = partial(
    option, metavar="SHARE", rich_help_panel="What to reach (one of these, as 20% or 0.2)"
)
_OUTPUT = Option(*OUTPUT, metavar="MODEL", help="Save the tree with its cut-off in this file.")


@dataclass(frozen=True)
class AimFlags:
    top: str | None = _aim("Flag as many leaves as fit within this share of the rows.")
    recall: str | None = _aim("Flag the fewest leaves that hold this share of the positive rows.")
    precision: str | None = _aim("Flag as many as keep this share of the flagged rows positive.")
    chance: str | None = _aim("Flag the leaves with at least this chance.")


def cutoff(
    model: ModelPath,
    data: CountedPath = None,
    positive: Positive = None,
    output: Annotated[Path | None, _OUTPUT] = None,
    as_json: AsJson = False,
    *,
    aims: AimFlags,
    reading: ReadingFlags,
) -> None:
    """Make a tree predict the positive class in its likeliest leaves.

    Whole leaves are flagged, in order of predicted chance. The saved tree decides that way in
    predictions, rules, pictures and exports; its chances stay as they are.
    """
    from hornbeam.cli.inputs import read_counts
    from hornbeam.evaluation.cutoff import Ladder, cut_at, flagged_class, one_aim
    from hornbeam.model.file import load, save
    from hornbeam.presentation.cutoff import flags_nothing
    from hornbeam.rendering.cutoff import cutoff_text
    from hornbeam.tree.data import single_target

    aim, target = one_aim({name: _share(name, text) for name, text in vars(aims).items()}, "--")
    if output is not None and output.suffix.lower() in TABLE_SUFFIXES:
        raise HornbeamError("-o saves the model, as .json. To list flagged rows, then run predict.")
    check_model_output(output, [model, data])
    tree = single_target(load(model), "A cut-off")
    focus = flagged_class(tree, positive, "--positive")
    # A share of the rows is of them all, with labels or without.
    counts = read_counts(tree, data, reading, "if all" if aim == "top" else "if any")
    ladder = Ladder(counts, focus)
    tree = cut_at(tree, focus, chance := ladder.chance_for(aim, target))
    if remark := flags_nothing(tree):
        warn(remark)
    if output is not None:
        save(tree, output)
    if as_json:
        flagged = tree.leaves[tree.decision[tree.leaves, 0] == focus]
        about = {"positive": tree.classes[focus], "leaves": flagged}
        say_json(about | vars(ladder.reached(chance)) | {"on_training": ladder.counts.is_training})
    else:
        say(cutoff_text(tree, ladder, Screen.of(sys.stdout)))
    note("Nothing was saved; add -o MODEL." if output is None else f"Saved the tree in {output}.")


def _share(name: str, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        share = Decimal(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
    except InvalidOperation:
        share = Decimal("NaN")
    if not (share.is_finite() and 0 <= share <= 1):
        raise HornbeamError(
            f"--{name} takes a share of at most 100%, written as 20% or 0.2; not {quoted(text)}."
        )
    if name == "top" and text.strip() == "1":
        raise HornbeamError("--top 1 could mean 1% or 100%. Write the one that you mean.")
    return float(share)
