"""A saved tree together with a table read under its schema."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from hornbeam.arrays import Flags
from hornbeam.cli.flags import ReadingFlags
from hornbeam.cli.messages import note
from hornbeam.errors import HornbeamError, quoted
from hornbeam.table.arrow import forgo_pandas, to_numpy
from hornbeam.table.dataset import NO_EXTRAS, Extras, completed
from hornbeam.table.events import KEYWORDS
from hornbeam.table.files.batches import Batch, read_whole
from hornbeam.table.files.names import NameIndex
from hornbeam.table.files.options import ReadOptions
from hornbeam.table.schema import Column, Target
from hornbeam.table.targets import encode_frequency, encode_labels
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted, listed

if TYPE_CHECKING:
    from hornbeam.evaluation.counts import NodeCounts

Labels = Literal["required", "optional", "if any", "if all", "ignored"]


@dataclass(frozen=True)
class Sample:
    """Rows of a file. A part is None where the file or the tree has no such column."""

    X: Any
    y: Any = None
    weights: Any = None
    groups: Any = None
    extras: Extras = NO_EXTRAS


def as_in_training(tree: TreeData, options: ReadOptions) -> ReadOptions:
    """The options with training's --missing and --encoding. Each column remembers the rest."""
    forgo_pandas()
    given = [*options.missing, *options.not_missing]
    if recalled := [each for each in tree.settings.missing_markers if each not in given]:
        note(
            f"Reading {listed(recalled)} as missing, as in training; --not-missing overrules that."
        )
    missing = (*options.missing, *recalled)
    return replace(options, missing=missing, training_encoding=tree.settings.encoding)


def read_sample(
    tree: TreeData,
    path: Path,
    reading: ReadingFlags,
    *,
    labels: Labels = "optional",
    every_column: bool = True,
) -> Sample:
    """Read the tree's columns, or only those it asks about.

    Rows without a target are left out, as in training, unless labels are "ignored". With "if any"
    or "if all", a target column with fewer values than that is as good as none.
    """

    target = None if labels == "ignored" else tree.targets[0]
    group = tree.settings.group_column if target else None
    needed = None if every_column else tree.used_columns
    # A new table need not have the groups.
    batch = read_batch(tree, path, reading, target, needed=needed, keep="all" if group else ())
    if target is None:
        return Sample(batch.features)
    if batch.truth is None and labels == "required":
        raise HornbeamError(f"{path} lacks the target column {quoted(target.name)}.")
    X, y, weights = batch.features, batch.truth, batch.weights
    if y is not None and y.null_count >= {"if any": len(y), "if all": 1}.get(labels, math.inf):
        y = None
    group = group and NameIndex(batch.kept.column_names).get(group)
    groups = group_labels(batch.kept[group]) if group else None
    parts = [X, y, weights, groups, *extras_in(batch, tree, path, y is not None)]
    if y is not None:
        others = {x.column_names[0]: x[0] for x in parts[-2:] if x is not None}
        event = None if parts[-1] is None else parts[-1].column_names[0]
        if not (is_kept := complete_rows({target.name: y, **others}, event)).all():
            parts = [None if part is None else part.filter(is_kept) for part in parts]
    weights, groups = (None if part is None else part.to_numpy() for part in parts[2:4])
    return Sample(parts[0], parts[1], weights, groups, Extras(*parts[4:]))


def read_batch(
    tree: TreeData, path: Path, reading: ReadingFlags, target: Target | None, **wanted: Any
) -> Batch:
    """The whole file. With a target, it has all that went with that in training, if it can."""
    if target is not None:
        beside = list(filter(None, _columns_beside(tree)))
        wanted |= {"target": target, "weight": tree.settings.weight_column, "beside": beside}
    options = as_in_training(tree, reading.options())
    return read_whole(path, tree.schema, options, profile=tree.profile, on_note=note, **wanted)


def _columns_beside(tree: TreeData) -> Extras:
    frequency, counting = tree.settings.frequency_column, tree.targets[0].counting
    own = {KEYWORDS[counting.task]: counting.column} if counting else {}
    return Extras(Column(frequency) if frequency else None, **own)


def extras_in(batch: Batch, tree: TreeData, path: Path, has_labels: bool) -> Extras:
    """The file's frequencies and its exposures or events, checked while lines can be named."""
    columns, names = _columns_beside(tree), batch.beside.column_names
    found = Extras(
        *(batch.beside.select([x.name]) if x and x.name in names else None for x in columns)
    )
    if columns.frequency and found.frequency is None:
        name = quoted(columns.frequency.name)
        note(f"The table lacks the frequencies in {name}, so every row counts once.")
    target, n_rows = tree.targets[0], len(batch.lines.numbers)
    if has_labels and (column := columns.for_task(target.task)) and column.name not in names:
        what = f"the {KEYWORDS[target.task]}s that go with {quoted(target.name)}"
        raise HornbeamError(f"{path} lacks the column {quoted(column.name)}, of {what}.")
    with batch.lines.in_errors():
        encode_frequency(found.frequency if n_rows else None, n_rows)
        if target.counting:
            own = encode_labels(batch.truth, n_rows, target)[0] if has_labels else np.zeros(n_rows)
            completed(own[:, None], target, found)
    return found


def read_counts(
    tree: TreeData, path: Path | None, reading: ReadingFlags, labels: Labels = "if any"
) -> "NodeCounts":
    """A file's rows at the tree's nodes; with no file, training's."""
    from hornbeam.evaluation.counts import NodeCounts

    if path is None:
        return NodeCounts.of(tree)
    sample = read_sample(tree, path, reading, labels=labels, every_column=False)
    if sample.y is None:
        which = "Not every row has" if labels == "if all" else "No row has"
        note(f"{which} a value of {quoted(tree.targets[0].name)}, so there are no rates.")
    note_absent_weights(tree, sample)
    return NodeCounts.of(tree, sample.X, sample.y, sample.weights, sample.extras)


def note_absent_weights(tree: TreeData, sample: Sample) -> None:
    if (column := tree.settings.weight_column) and sample.weights is None:
        note(f"The table lacks the weights in {quoted(column)}, so every row counts once.")


def group_labels(cells: Any) -> Any:
    """The column that --group names, as text. Its gaps make one group."""
    return cells.cast("string").fill_null("")


def complete_rows(columns: dict[str, Any], event: str | None) -> Flags:
    """The rows that have a target, and any exposure or event after it. A note counts the rest."""
    (target, y), *_ = columns.items()
    if not len(is_kept := np.ones(len(y), bool)):
        raise HornbeamError("The table has no rows.")
    for name, cells in ((name, cells) for name, cells in columns.items() if cells.null_count):
        is_gap = is_kept & to_numpy(cells.is_null(), bool)
        if not (is_kept := is_kept & ~is_gap).any():
            which = "the target column" if name == target else "the column"
            raise HornbeamError(f"No row has a value in {which} {quoted(name)}.")
        if name == event and is_gap.any() and len(labels := cells.drop_null().unique()) == 1:
            raise HornbeamError(  # leaving them out would bias every curve
                f"{quoted(name)} holds only {quoted(labels[0].as_py())} and gaps. If a gap stands "
                "for the other outcome, write that in; if not, remove those rows."
            )
        if is_gap.any():
            note(f"Left out {counted(int(is_gap.sum()), 'row')} with no {quoted(name)}.")
    return is_kept
