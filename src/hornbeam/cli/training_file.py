"""A file as a problem to learn: its target, its task and its columns, with each guess told."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hornbeam import progress
from hornbeam.cli.flags import ReadingFlags
from hornbeam.cli.inputs import complete_rows, group_labels
from hornbeam.cli.learning import LearningFlags, ProblemFlags
from hornbeam.cli.messages import note, warn
from hornbeam.cli.roles import Roles
from hornbeam.cli.steering import parse_ordered
from hornbeam.codes import Task
from hornbeam.errors import HornbeamError, quoted
from hornbeam.learners.registry import LEARNERS
from hornbeam.outcomes.registry import OUTCOMES, outcome_of
from hornbeam.table.arrow import forgo_pandas, is_numeric
from hornbeam.table.conventions import convention_of
from hornbeam.table.dataset import Extras
from hornbeam.table.events import KEYWORDS
from hornbeam.table.files.blocks import Lines
from hornbeam.table.files.options import ReadOptions
from hornbeam.table.files.reader import read
from hornbeam.table.scales import order_of
from hornbeam.table.schema import Column
from hornbeam.table.targets import encode_targets, encode_weights
from hornbeam.wording import counted

MOST_NUMBERED_CLASSES = 20


@dataclass(frozen=True)
class TrainingFile:
    """A file taken apart for learning."""

    name: str
    roles: Roles
    options: ReadOptions
    task: Task
    classes: tuple[Any, ...]
    parts: tuple[Any, ...]  # X, y, weights, groups and extras
    all_names: list[str]
    lines: Lines


def read_training_file(path: Path, flags: ProblemFlags, reading: ReadingFlags) -> TrainingFile:

    forgo_pandas()
    options = reading.options()
    with progress.task("Reading", 0):
        columns = flags.target, flags.weight, flags.group, flags.frequency, flags.exposure
        named = filter(None, [*columns, *(flags.keep or ())])
        found = read(path, options, flags.drop or (), list(named))
    for text in found.notes:
        note(text)
    roles = Roles.of(found.table.column_names, flags)
    target, weights, groups = roles.target, None, None
    needed = filter(None, [target, roles.beside.exposure, roles.beside.event])
    is_kept = complete_rows({name: found.table[name] for name in needed}, roles.beside.event)
    table = found.table if is_kept.all() else found.table.filter(is_kept)
    roles.doubt_event()
    X = roles.features(table, flags, options)
    task = task_of(table[target], target, flags, len(table))
    y = table.select([target])
    labels = as_target(y[target], task)
    labels = _in_order(labels, target, task, flags, table.column_names)
    y = y.set_column(0, y.field(0).with_type(labels.type), labels)
    try:
        (described,), _ = encode_targets(y, len(y), task)
    except HornbeamError as error:
        has_codes = bool(convention_of(y.field(0)).aliases)
        codes = f" --numeric {quoted(target)} gives its codes." * has_codes
        raise HornbeamError(f"{error}\n--target and --task say what to predict.{codes}") from None
    if len(described.classes) > max(MOST_NUMBERED_CLASSES, len(y) / 2):
        warn(
            f"{quoted(target)} has {len(described.classes):,} different values in {len(y):,} rows, "
            "so there is little to learn. Is it the right --target?"
        )
    if roles.weight:
        weights = checked_weights(table[roles.weight], roles.weight)
        if weights is not None and (absent := int((weights == 0).sum())):
            note(f"Left out {counted(absent, 'row')} of weight zero.")
    roles.offer_frequency(table)
    extras = Extras(*(name and table.select([name]) for name in roles.beside))
    for flag, name in (
        ("--frequency", roles.beside.frequency),
        ("--exposure", roles.beside.exposure),
    ):
        if name and not is_numeric(table[name]):
            raise HornbeamError(f"{flag} needs a column of numbers, and {quoted(name)} is not one.")
    if roles.group:
        if len((groups := group_labels(table[roles.group])).unique()) < 2:
            raise HornbeamError(
                f"--group needs at least two groups, and {quoted(roles.group)} has one."
            )
        groups = np.asarray(groups)
    name = "standard input" if str(path) == "-" else path.name
    parts = (X, y, weights, groups, extras), table.column_names, found.lines.where(is_kept)
    return TrainingFile(name, roles, options, task, described.classes, *parts)


def _in_order(labels: Any, target: str, task: Task, flags: ProblemFlags, names: list[str]) -> Any:
    """Classes in the order that --ordered gives them, if it does."""
    if target not in (orders := parse_ordered(flags.ordered or (), names)):
        return labels
    if task != "classification":
        raise HornbeamError(f"--ordered is for categories, and {quoted(target)} holds amounts.")
    known = tuple(labels.unique().to_pylist())
    order = order_of(Column(target, "category", known), orders[target])
    order = [label for label in order if label in known]
    codes = pc.index_in(labels, pa.array(order)).combine_chunks()
    return pa.DictionaryArray.from_arrays(codes, pa.array(order), ordered=True)


def task_of(y: Any, name: str, flags: ProblemFlags, n_rows: int) -> Task:
    """The task: as given, or as the other flags imply, or as the target's values suggest."""
    implied = _implied_tasks(flags)
    for task, flag in implied.items():
        if flags.task not in (None, task):
            raise HornbeamError(f"{flag} does not apply to --task {flags.task}.")
    if len(implied) > 1:
        raise HornbeamError("{} does not go with {}.".format(*implied.values()))
    if given := flags.task or next((task for task in implied if task != "classification"), None):
        return given
    if pa.types.is_temporal(y.type):
        raise HornbeamError(
            f"The target {quoted(name)} holds dates or times. Choose another with --target, or "
            "pass --task classification."
        )
    if not is_numeric(y):
        return "classification"
    count = len(distinct := y.unique())
    if count <= MOST_NUMBERED_CLASSES and _is_whole(y):
        low, high = (int(end(distinct.to_pylist())) for end in (min, max))
        is_dense = high - low < 2 * count
        # Numbers that seldom recur are no classes, unless they are a few small codes.
        most_codes = 10 if is_dense else 4 if high < 100 else 2
        if implied or count <= max(n_rows / 2, most_codes):
            are_counts = is_dense and low in (0, 1) and count > 5
            offer = f"if they are counts ({low} to {high}), " * are_counts
            note(
                f"{quoted(name)} holds {counted(count, 'whole number')}, taken as classes; "
                f"{offer}--task regression takes them as amounts."
            )
            return "classification"
    for flag in implied.values():
        raise HornbeamError(
            f"{flag} is for classes, but {quoted(name)} holds {count:,} different "
            "numbers. If they are labels, add --task classification."
        )
    note(f"{quoted(name)} holds amounts; --task classification takes them as classes.")
    return "regression"


def _implied_tasks(flags: ProblemFlags) -> dict[Task, str]:
    """For each task, a flag that was given and suits only that task."""
    implied: dict[Task, str] = {} if flags.positive is None else {"classification": "--positive"}
    implied |= {"classification": "--cost"} if flags.cost else {}
    of_events = {task: f"--{flag}" for task, flag in KEYWORDS.items() if getattr(flags, flag)}
    of_events |= (
        {flags.task: f"--task {flags.task}"} if flags.task in KEYWORDS and not of_events else {}
    )
    implied |= of_events
    if not isinstance(flags, LearningFlags):
        for flag in of_events.values():
            raise HornbeamError(f"tune is for classes and amounts. For {flag}, use auto or fit.")
    else:
        if flags.criterion and not (of_events and flags.criterion == "poisson"):
            implied[outcome_of(flags.criterion).task] = f"--criterion {flags.criterion}"
        kinds = list(filter(LEARNERS[flags.learner_name].suits, OUTCOMES))
        for task in of_events.keys() - {each.task for each in kinds}:
            raise HornbeamError(f"--algorithm {flags.algorithm} does not go with {implied[task]}.")
        if of_events and flags.search == "lookahead":
            raise HornbeamError(f"--search lookahead does not go with {min(of_events.values())}.")
        if len({each.task for each in kinds}) == 1:
            implied[kinds[0].task] = f"--algorithm {flags.algorithm}"
    return implied


def _is_whole(numbers: Any) -> bool:
    return all(float(x).is_integer() and abs(x) < 2**63 for x in numbers.unique().to_pylist())


def as_target(y: Any, task: Task) -> Any:
    """Where numbers are classes, whole ones stay numbers and others become text."""
    if task == "classification" and is_numeric(y):
        return y.cast("int64" if _is_whole(y) else "string")
    return y


def checked_weights(cells: Any, name: str) -> Any:

    if not is_numeric(cells):
        raise HornbeamError(f"--weight needs a column of numbers, and {quoted(name)} is not one.")
    try:
        return encode_weights(cells.cast("float64", safe=False).to_numpy(), len(cells))
    except HornbeamError as error:
        raise HornbeamError(f"In column {quoted(name)}: {error}") from None
