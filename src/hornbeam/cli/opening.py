"""The rows and the tree that `hornbeam edit` starts from."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np
from msgspec import Raw

from hornbeam.candidates.replay import Replay
from hornbeam.cli.flags import EditFlags, ReadingFlags
from hornbeam.cli.inputs import note_absent_weights, read_sample
from hornbeam.cli.learning import LearningFlags, ProblemFlags
from hornbeam.cli.messages import note, warn
from hornbeam.cli.training import FileTraining, open_file
from hornbeam.editing.counting import labelled_rows
from hornbeam.editing.draft import root_of, rows_to_score
from hornbeam.editing.scoring import OPTIMISTIC
from hornbeam.editor.journal import Entries, Journal, fingerprint, fingerprint_of_rows
from hornbeam.editor.workspace import Setting, Workspace
from hornbeam.errors import HornbeamError, quoted
from hornbeam.evaluation.scores import one_hold_out, quiet_folds
from hornbeam.model.file import load
from hornbeam.table.dataset import Dataset
from hornbeam.table.encoding import encode
from hornbeam.tree.data import TreeData, single_target
from hornbeam.tree.file import to_json
from hornbeam.wording import counted, flag_of, percent

MOST_SHARED = 0.25  # of the test rows
SEEN = "The saved tree may have learnt from those rows, which would flatter it."


def open_workspace(
    path: Path, flags: EditFlags, problem: ProblemFlags, reading: ReadingFlags
) -> Workspace:
    training = None
    if flags.model is None:
        training = open_file(path, LearningFlags(**vars(problem), algorithm="auto"), reading)
        whole, start = training.table, _root(training)
        origin = fingerprint(repr([start.settings, flags.from_root]).encode())
    else:
        start = single_target(load(flags.model), "edit")
        _refuse_learning_flags(start, problem)
        whole, origin = _rows_for(start, path, reading), fingerprint(to_json(start))

    data, test = _parted(start, whole, flags.test, reading, problem.seed)
    source = "standard input" if str(path) == "-" else path.name
    setting = Setting(source, flags.output, data, test, flags.test.name if flags.test else "")
    if flags.model and test and not flags.test and Replay(start, data).difference:
        setting = replace(setting, doubt=SEEN)
        note(f"{SEEN} --test gives it other rows.")

    if flags.test and test and (shared := _shared_rows(data, test)) > MOST_SHARED:
        doubt = f"Of the test rows, {percent(shared)} are like training rows in every cell."
        setting = replace(setting, doubt=doubt)
        warn(f"{doubt} If they are the same rows, the scores are too good.")

    journal, rows = Journal(flags.output), fingerprint_of_rows(data, test)
    if (entries := journal.resumable(rows, origin)) is not None:
        steps = counted(len(entries.steps) - entries.n_undone, "step")
        note(f"Resuming after {steps}; delete {journal.path} to start afresh.")
    elif training is None:
        entries = Entries(rows, origin, Raw(to_json(start)))
    else:
        automatic = (training := replace(training, table=data)).learn()
        start = _root(training) if flags.from_root else automatic
        entries = Entries(rows, origin, Raw(to_json(start)), Raw(to_json(automatic)))
    return Workspace(setting, journal, entries)


def _root(training: FileTraining) -> TreeData:
    return training.roles.stamp(root_of(training.recipe, training.table), training.options)


def _rows_for(tree: TreeData, path: Path, reading: ReadingFlags) -> Dataset:
    sample = read_sample(tree, path, reading, labels="required")
    note_absent_weights(tree, sample)
    values = encode(sample.X, tree.schema, None, tree.profile)
    data = labelled_rows(tree, values, sample.X, sample.y, sample.weights, sample.extras)
    return data.grouped_by(sample.groups).present()


def _parted(
    tree: TreeData, whole: Dataset, test_path: Path | None, reading: ReadingFlags, seed: int
) -> tuple[Dataset, Dataset | None]:
    """The rows to edit on, and those to score on."""
    if test_path is not None:
        sample = read_sample(tree, test_path, reading, labels="required")
        beside = {"sample_weight": sample.weights, **sample.extras._asdict()}
        data, test = whole, rows_to_score(tree, (sample.X, sample.y, beside))
        note(f"Scoring each step on the {counted(test.n_rows, 'row')} of {test_path}. {OPTIMISTIC}")
        return data, test
    with quiet_folds():
        splits = one_hold_out(whole, seed)
    if not splits:
        note("There are too few rows to hold any out, so the scores are of the training rows.")
        return whole, None
    data, test = map(whole.take, splits[0])
    note(f"Holding out {counted(test.n_rows, 'row')} to score each step. {OPTIMISTIC}")
    return data, test


def _shared_rows(data: Dataset, test: Dataset) -> float:
    """The share of test rows that training has too; 0 if its own rows often repeat by chance."""
    own, other = (
        [row.tobytes() for row in np.nan_to_num(np.hstack([x.values, x.y[:, :1]]), nan=np.inf)]
        for x in (data, test)
    )
    distinct = set(own)
    return sum(row in distinct for row in other) / len(other) * (len(distinct) > 0.9 * len(own))


def _refuse_learning_flags(tree: TreeData, problem: ProblemFlags) -> None:
    """A saved tree remembers what it learnt, and how."""
    target, usual = tree.targets[0].name, ProblemFlags()
    if problem.target is not None and problem.target != target:
        raise HornbeamError(f"The tree predicts {quoted(target)}, not {quoted(problem.target)}.")
    for name in (each.name for each in fields(problem)):
        if name not in ("target", "seed") and getattr(problem, name) != getattr(usual, name):
            raise HornbeamError(f"{flag_of(name)} is for a new tree; --model has its own settings.")
