"""Everything a learner needs from the user's data, encoded once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from hornbeam.arrays import Array, Floats, Ints, offsets, ratio
from hornbeam.codes import Task
from hornbeam.errors import HornbeamError, quoted
from hornbeam.table.encoding import encode_training
from hornbeam.table.events import (
    EVENTS,
    KEYWORDS,
    apart,
    describe_events,
    refuse_incomplete,
    refuse_no_events,
    with_events,
)
from hornbeam.table.frames import remark_on_row_labels
from hornbeam.table.schema import Profile, Schema, Target
from hornbeam.table.targets import encode_frequency, encode_targets, encode_truth, encode_weights


@dataclass(frozen=True)
class Census:
    """All that parameters need to know of a table: its form, and how many rows have each label."""

    schema: Schema
    targets: tuple[Target, ...]
    n_rows: int  # that weigh something
    y: Floats
    counts: Array | None  # how many of those rows each row of `y` stands for; None for one each
    weighted: bool

    def with_class_weights(self, factors: Sequence[float] | None) -> "Census":
        """Less the rows whose class weighs nothing."""
        if factors is None:
            return self
        slots = (self.y + class_starts(self.targets)[:-1]).astype(np.intp)
        counts = np.array(factors)[slots].all(axis=1) * (1 if self.counts is None else self.counts)
        if not (n_rows := int(counts.sum())):
            raise HornbeamError("class_weight gives every row a weight of zero.")
        return replace(self, n_rows=n_rows, counts=counts)


class Source(NamedTuple):
    """A table as the user gave it, and where some encoded rows stand in it."""

    X: Any
    y: Any
    rows: Ints
    n_rows: int = 0  # that the whole table stands for


class Extras(NamedTuple):
    """What a user may give for each row besides its cells, its target and its weight."""

    frequency: Any = None
    exposure: Any = None
    event: Any = None

    def for_task(self, task: Task) -> Any:
        """The exposures or the events, whichever the task has a use for."""
        for name in ("exposure", "event"):
            if getattr(self, name) is not None and KEYWORDS.get(task) != name:
                kind = "a tree of rates" if name == "exposure" else "a survival tree"
                raise HornbeamError(f"{name} is only for {kind}, and this is not one.")
        return self.exposure if task == "rate" else self.event


NO_EXTRAS = Extras()


@dataclass(frozen=True)
class Copies:
    """So many of the copies that each of some rows stands for."""

    rows: Ints
    counts: Floats

    def __len__(self) -> int:
        return len(self.rows)

    @classmethod
    def of(cls, counts: Floats) -> "Copies":
        return cls(rows := np.flatnonzero(counts), counts[rows])


@dataclass(frozen=True)
class Dataset:
    """Encoded rows. `y` has a column for each target, or those that `table/events.py` lists.

    `weights` is None if all rows count once. A row with a `frequency` stands for that many copies
    of itself, and its weight is that of them all.
    """

    schema: Schema
    targets: tuple[Target, ...]
    values: Floats
    y: Floats
    weights: Floats | None = None
    groups: Array | None = None  # rows with the same entry are never parted by folds
    has_class_weights: bool = False  # they are in `weights` already
    source: Source | None = None  # kept only for a learner that hands rows to a user's model
    frequency: Floats | None = None
    # The targets stand in for events. Longer follow-up changes their spread, but not their mean.
    means_only: bool = False

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n_rows(self) -> int:
        """How many rows these stand for."""
        return len(self) if self.frequency is None else int(self.frequency.sum())

    @property
    def n_cells(self) -> int:
        return self.n_rows * len(self.schema.columns)

    @property
    def copy_weights(self) -> Floats | None:
        """The weight of one copy of each row; None if the frequencies are all the weight."""
        if self.weights is None or self.frequency is None:
            return self.weights
        is_plain = np.array_equal(self.weights, self.frequency)
        return None if is_plain else ratio(self.weights, self.frequency)

    @property
    def is_weighted(self) -> bool:
        return self.copy_weights is not None

    @property
    def census(self) -> Census:
        counts = None if self.weights is None else (self.weights > 0) * self.copies()
        n_rows = len(self) if counts is None else int(counts.sum())
        return Census(self.schema, self.targets, n_rows, self.y, counts, self.is_weighted)

    @property
    def is_float32(self) -> bool:
        return bool(self.values.dtype == np.float32)

    @property
    def labels(self) -> Array:
        """The first target, as scikit-learn's splitters expect it."""
        return self.strata if self.targets[0].classes else self.y[:, 0]

    @property
    def strata(self) -> Ints:
        """The groups that folds keep in balance: classes, or rows with and without events."""
        if self.targets[0].counting:
            return (self.y[:, EVENTS] > 0).astype(np.intp)
        has_classes = self.targets[0].classes
        return self.y[:, 0].astype(np.intp) if has_classes else np.zeros(len(self), np.intp)

    @property
    def slots(self) -> Floats:
        """`y`, with the classes of several targets numbered end to end."""
        return self.y if len(self.targets) == 1 else self.y + class_starts(self.targets)[:-1]

    def row_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def lacks_events(self) -> bool:
        """Whether the target counts events, and no row that weighs anything has one."""
        return bool(self.targets[0].counting) and not self.row_weights() @ self.strata

    @property
    def mean_weight(self) -> float:
        """Of a row; rounded, so that it is the same for copies as for their frequency."""
        return float(f"{self.row_weights().sum() / self.n_rows:.6g}")

    def copies(self) -> Floats:
        return np.ones(len(self)) if self.frequency is None else self.frequency

    def take(self, rows: Array | Copies) -> "Dataset":
        """The rows picked by positions or a mask, under the same schema and classes."""
        if isinstance(rows, Copies):
            return self.take(rows.rows).with_frequency(rows.counts)
        weights, groups, frequency = (
            None if each is None else each[rows]
            for each in (self.weights, self.groups, self.frequency)
        )
        parts = self.values[rows], self.y[rows], weights, groups, self.has_class_weights
        source = self.source and self.source._replace(rows=self.source.rows[rows])
        return Dataset(self.schema, self.targets, *parts, source, frequency, self.means_only)

    def with_frequency(self, frequency: Floats | None) -> "Dataset":
        """With so many copies of each row in place of those that it has; with None, just one."""
        if frequency is None:
            return replace(self, weights=self.copy_weights, frequency=None)
        weights = ratio(self.row_weights(), self.copies()) * frequency
        return replace(self, weights=weights, frequency=frequency)

    def select(self, columns: list[int]) -> "Dataset":
        schema = Schema(tuple(self.schema.columns[at] for at in columns), self.schema.named)
        return replace(self, schema=schema, values=self.values[:, columns])

    def grouped_by(self, groups: Any) -> "Dataset":
        if groups is None:
            return self
        if np.shape(groups) != (len(self),):
            raise HornbeamError(f"groups must have one entry for each of the {len(self):,} rows.")
        try:
            np.unique(groups)  # as dealing folds will
        except TypeError:
            raise HornbeamError("groups must be all text or all numbers, with no gaps.") from None
        return replace(self, groups=np.asarray(groups))

    def with_class_weights(self, factors: Sequence[float] | None) -> "Dataset":
        """`factors` has one for each class, those of several targets end to end."""
        if factors is None or self.has_class_weights:
            return self
        of_rows = np.array(factors)[self.slots.astype(np.intp)].prod(axis=1)
        return replace(self, weights=self.row_weights() * of_rows, has_class_weights=True)

    def present(self) -> "Dataset":
        """Without the rows of weight zero, which count as absent."""
        return self if self.weights is None or self.weights.all() else self.take(self.weights > 0)

    def profile(self) -> Profile:
        """Sum up each column, refusing infinities."""
        low, high = np.fmin.reduce(self.values), np.fmax.reduce(self.values)
        gaps: Floats = np.zeros(len(low))
        if (is_gap := np.isnan(self.values)).any():
            gaps = is_gap.sum(axis=0) if self.frequency is None else self.frequency @ is_gap
        return checked_profile(self.schema, gaps / self.n_rows, low, high)


def checked_profile(schema: Schema, missing: Floats, low: Floats, high: Floats) -> Profile:
    """A profile from each column's figures. A column of nothing but gaps spans 0 to 0."""
    ends = np.where(missing < 1, (low, high), 0.0) + 0.0
    if (infinite := np.isinf(ends)).any():
        name = schema.columns[int(infinite.any(axis=0).argmax())].name
        raise HornbeamError(
            f"Column {quoted(name)} holds infinity. Replace it with a large number, or with a gap."
        )
    return Profile(tuple(missing.tolist()), *map(tuple, ends.tolist()))


def class_starts(targets: Sequence[Target]) -> Ints:
    """Where each target's classes start when laid end to end, and then their total number."""
    return offsets(np.array([len(target.classes) for target in targets]))


def encode_dataset(
    X: Any,
    y: Any,
    weights: Any = None,
    extras: Extras = NO_EXTRAS,
    *,
    task: Task,
    categorical: Any = "auto",
    n_jobs: Any = 1,
    event_label: Any = None,
) -> Dataset:
    """Check and encode a training table. Rows of weight zero are still in it."""
    schema, values = encode_training(X, categorical, n_jobs)
    remark_on_row_labels(X, y, weights, *extras)
    y, beside = target_and_beside(y, extras, task)
    targets, encoded = encode_targets(y, len(values), task)
    if task in KEYWORDS and len(targets) == 1:
        targets = (describe_events(targets[0], task, beside, len(values), event_label),)
        refuse_incomplete(encoded := with_events(encoded, targets[0], beside), targets[0])
    data = weighed(Dataset(schema, targets, values, encoded), weights, extras.frequency)
    refuse_no_events(data.y, data.weights, targets[0])
    return data


def encode_like(
    schema: Schema,
    targets: tuple[Target, ...],
    values: Floats,
    y: Any,
    weights: Any,
    extras: Extras = NO_EXTRAS,
) -> Dataset:
    """Encoded rows with their labels for a fitted tree. A class that training lacked is -1."""
    if not len(values):
        raise HornbeamError("The table has no rows.")
    y, beside = target_and_beside(y, extras, targets[0].task)
    truth = with_events(encode_truth(y, len(values), targets), targets[0], beside)
    refuse_incomplete(truth, targets[0])
    return weighed(Dataset(schema, targets, values, truth), weights, extras.frequency)


def target_and_beside(y: Any, extras: Extras, task: Task) -> tuple[Any, Any]:
    """The target's own cells, and the exposures or events that go with them."""
    beside = extras.for_task(task)
    return apart(y, beside) if task == "survival" else (y, beside)


def completed(labels: Floats, target: Target, extras: Extras) -> Floats:
    """Labels that are only placeholders, in the form of a target with or without its extras."""
    if (beside := extras.for_task(target.task)) is None and target.counting:
        target = target.bare()
    return with_events(labels, target, beside)


def weighed(data: Dataset, weights: Any, frequency: Any) -> Dataset:
    """Rows with the weights and frequencies that a user gave."""
    data = replace(data, weights=encode_weights(weights, len(data)))
    if (counts := encode_frequency(frequency, len(data))) is None:
        return data
    if not (counts * data.row_weights()).any():
        raise HornbeamError("Every row has a weight or a frequency of zero.")
    return data.with_frequency(counts)
