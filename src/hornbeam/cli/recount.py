"""`hornbeam recount`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from hornbeam.cli.flags import OUTPUT, AsJson, DataPath, ModelPath, ReadingFlags, check_model_output
from hornbeam.cli.messages import note, say, say_json, shown

if TYPE_CHECKING:
    from hornbeam.tree.data import TreeData

MOST_CHANGES = 10
_OUTPUT = Option(*OUTPUT, metavar="MODEL", help="Save the recounted tree in this file.")


def recount(
    model: ModelPath,
    data: DataPath,
    output: Annotated[Path, _OUTPUT],
    as_json: AsJson = False,
    *,
    reading: ReadingFlags,
) -> None:
    """Refresh a tree's counts and predictions on other rows, keeping its questions.

    Names and decisions that were set by hand stay. A leaf that no row reaches keeps its prediction.
    """
    check_model_output(output, [model, data])
    import hornbeam
    from hornbeam.cli.inputs import note_absent_weights, read_sample
    from hornbeam.cli.summary import target_sentence, tree_lines, tree_record
    from hornbeam.tree.data import single_target

    before = single_target(hornbeam.load(model), "recount")
    sample = read_sample(before, data, reading, labels="required", every_column=False)
    note_absent_weights(before, sample)
    tree = hornbeam.recount(before, sample.X, sample.y, sample.weights, **sample.extras._asdict())
    hornbeam.save(tree, output)
    if before.settings.guide and tree.settings.recounted:
        note("Predictions are now these rows' own figures, with no guide to steady small leaves.")
    note(f"Saved the tree in {output}.")
    if as_json:
        unreached = tree.leaves[tree.weight[tree.leaves] == 0]
        say_json({"rows": tree.rows[0], "unreached": unreached} | tree_record(tree))
    else:
        say("\n".join([target_sentence(tree), *_changes(before, tree), "", tree_lines(tree, None)]))


def _changes(before: "TreeData", after: "TreeData") -> Iterator[str]:
    """The leaves that predict another class."""
    from hornbeam.presentation.registry import wording_of

    wording, old, new = wording_of(after), before.prediction.tolist(), after.prediction.tolist()
    changed = [x for x in after.leaves if wording.kind_of(old[x]) != wording.kind_of(new[x])]
    for leaf in changed[:MOST_CHANGES]:
        now, then = wording.prediction(new[leaf]), wording.prediction(old[leaf])
        yield shown(f"{wording.leaf_title(leaf)} now predicts {now}, not {then}.")
    if rest := changed[MOST_CHANGES:]:
        yield f"The prediction changes in {len(rest):,} more."
