"""The work of `hornbeam evaluate`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hornbeam.cli.flags import ReadingFlags
from hornbeam.cli.inputs import read_sample
from hornbeam.cli.learning import LearningFlags
from hornbeam.cli.messages import note, say, say_json, shown, warn
from hornbeam.cli.summary import printed, score_lines, score_record
from hornbeam.cli.training import FileTraining, tell_how_it_was_read
from hornbeam.cli.training_file import read_training_file
from hornbeam.errors import HornbeamError
from hornbeam.evaluation.scores import (
    Fold,
    quiet_folds,
    required_folds,
    run_folds,
    summarise,
    try_on,
)
from hornbeam.learners.registry import LEARNERS
from hornbeam.outcomes.classes import rarest_class
from hornbeam.outcomes.registry import outcome_for
from hornbeam.rendering.scores import comparison_text, evaluation_text
from hornbeam.wording import counted, flag_of


def print_scores(
    data: Path, learning: LearningFlags, reading: ReadingFlags, n_folds: int, test: Path | None, *,
    compare: bool, as_json: bool,
) -> None:  # fmt: skip
    learners = _rivals(learning) if compare else {LEARNERS[learning.learner_name].name: learning}
    source = read_training_file(data, learning, reading)
    outcome = outcome_for(source.task)
    if compare and not all(each.suits(outcome) for each in LEARNERS.values()):
        raise HornbeamError("--compare is for classes: ID3 and C4.5 cannot predict a number.")
    trainings = [FileTraining.of(source, flags) for flags in learners.values()]
    tell_how_it_was_read(trainings[0])
    learning.tell_defaults()
    if test is None:
        splits = required_folds(n_folds, trainings[0].table, learning.seed)
        with quiet_folds():
            runs = [run_folds(each.recipe.learn, each.table, splits) for each in trainings]
    else:
        runs = list(_on_test_table(trainings, test, reading))
    results = dict(zip(learners, map(summarise, runs), strict=True))
    if as_json:
        records = [{"learner": name, **score_record(result)} for name, result in results.items()]
        say_json(records if compare else records[0])
        return
    (name, result), tree = next(iter(results.items())), runs[0][0].tree
    if len(tree.classes) == 2 and learning.positive is None:  # a fold's rarer class may differ
        rows = np.bincount(trainings[0].table.strata, trainings[0].table.frequency, 2)
        tree = tree.with_settings(positive=rarest_class(rows))
    wording = printed(tree)
    say(trainings[0].describe(wording.tree))
    how = (
        f"{len(runs[0])}-fold cross-validation" if test is None else f"tested on {shown(test.name)}"
    )
    if compare:
        say(f"Each learner on the same rows: {how}.\n\n{comparison_text(results, wording)}")
    else:
        say("\n".join([*score_lines(wording, result, runs[0]), f"{name}, {how}.", ""]))
        say(evaluation_text(result, wording))


def _rivals(learning: LearningFlags) -> dict[str, LearningFlags]:
    """CART by each criterion, and every other learner with those of the flags that suit it."""
    for name in ("algorithm", "criterion", "cost", "exposure", "event"):
        if getattr(learning, name) is not None:
            raise HornbeamError(f"{flag_of(name)} does not go with --compare.")
    rivals = {"CART (Gini)": replace(learning, criterion="gini")}
    rivals["CART (entropy)"] = replace(learning, criterion="entropy")
    for algorithm in (name for name in LEARNERS if name != learning.learner_name):
        learner = LEARNERS[algorithm]
        unsuited: dict[str, Any] = dict.fromkeys(learning.unsuited(algorithm))
        if unsuited:
            note(f"{learner.name} runs without {', '.join(map(flag_of, unsuited))}.")
        rivals[learner.name] = replace(learning, algorithm=learner.defaults.algorithm, **unsuited)
    return rivals


def _on_test_table(
    trainings: list[FileTraining], path: Path, reading: ReadingFlags
) -> Iterator[list[Fold]]:
    """For each training, a single fold: all of its table to learn from, and the file to test."""
    trees = [training.learn() for training in trainings]
    sample = read_sample(trees[0], path, reading, labels="required")
    for tree, training in zip(trees, trainings, strict=True):
        tested = tree.labelled(tree.encode(sample.X), sample.y, sample.weights, sample.extras)
        if tree is trees[0] and (strangers := int(tested.copies() @ (tested.strata < 0))):
            warn(
                f"{counted(strangers, 'test row')} of a class that training lacks counted as wrong."
            )
        yield [try_on(tree, training.table, tested, np.arange(len(tested)))]
