"""What is to be predicted, and how much each row counts."""

from functools import partial
from typing import Any

import numpy as np
from msgspec import structs

from hornbeam.arrays import Floats
from hornbeam.codes import Task
from hornbeam.errors import MAX_CLASSES, HornbeamError, RowError, quoted
from hornbeam.table.cells import as_level, is_marked_missing, kind_of
from hornbeam.table.encoding import UnknownLevel, encode_new_column
from hornbeam.table.frames import Frame, Measured, RawColumn, as_columns
from hornbeam.table.inference import as_coded
from hornbeam.table.schema import Column, Target

MOST_COPIES = 1e15  # that frequencies stand for, so that counts are still exact
LARGEST = 1e90  # of a target or a weight, so that weighted sums of squares are still floats


def encode_targets(y: Any, n_rows: int, task: Task) -> tuple[tuple[Target, ...], Floats]:
    """The targets, and a matrix with one column for each: class positions, or the numbers."""
    frame = _open(y, n_rows)
    single = frame.n_columns == 1
    names = frame.names or (["y"] if single else [f"y{at}" for at in range(frame.n_columns)])
    encoded = np.empty((n_rows, frame.n_columns))
    fill = _fill_classes if task == "classification" else partial(_fill_numbers, task=task)
    targets = (fill(encoded[:, at], name, frame.column(at)) for at, name in enumerate(names))
    written = (structs.replace(x, convention=frame.convention(at)) for at, x in enumerate(targets))
    return tuple(written), encoded


def encode_truth(y: Any, n_rows: int, targets: tuple[Target, ...]) -> Floats:
    """Labels for a fitted tree's targets. A class that training never saw is -1."""
    frame = _open(y, n_rows)
    if frame.n_columns != len(targets):
        raise HornbeamError(f"y has {frame.n_columns} columns; the tree predicts {len(targets)}.")
    encoded = np.empty((n_rows, len(targets)))
    names = [target.name for target in targets]
    given = frame.names if frame.names and set(frame.names) == set(names) else names
    for at, target in enumerate(targets):
        _fill_truth(encoded[:, at], target, frame, given.index(target.name))
        _refuse_gaps(target.name, np.isnan(encoded[:, at]))
    return encoded


def _fill_truth(out: Floats, target: Target, frame: Frame, source: int) -> list[UnknownLevel]:
    if unknown := encode_new_column(out, target.column, frame, source):
        coded = as_coded(frame.column(source))
        is_known = [not is_marked_missing(target.column, cell) for cell in coded.distinct]
        out[np.isnan(out) & np.array([*is_known, False])[coded.codes]] = -1
    _refuse_huge(target.name, out)
    return unknown


def encode_labels(y: Any, n_rows: int, target: Target) -> tuple[Floats, list[UnknownLevel]]:
    """Labels that may have gaps, which are NaN; and the classes, coded -1, that are new."""
    frame, truth = as_columns(y, target.name), np.empty(n_rows)
    if (frame.n_rows, frame.n_columns) != (n_rows, 1):
        raise HornbeamError(
            f"y needs one label for each of X's {n_rows:,} rows, but its shape is "
            f"({frame.n_rows}, {frame.n_columns})."
        )
    return truth, _fill_truth(truth, target, frame, 0)


def encode_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    """Checked weights, or None when every row counts once."""
    if sample_weight is None:
        return None
    try:
        weights = np.array(sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise HornbeamError(f"Weights must be numbers: {error}.") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise HornbeamError(f"The weights have shape {weights.shape}, but there are {n_rows} rows.")
    bad = ~((weights >= 0) & (weights <= LARGEST))
    if bad.any():
        row = int(bad.argmax())
        raise HornbeamError(
            f"Weights cannot be negative, missing or over 1e90, but row {row} has {weights[row]}."
        )
    if not weights.any():
        raise HornbeamError("Every weight is zero; at least one must be a non-zero number.")
    return None if (weights == 1).all() else weights


def encode_frequency(frequency: Any, n_rows: int) -> Floats | None:
    """Checked counts, or None when every row stands for one."""
    if frequency is None:
        return None
    frame = open_beside(frequency, "frequency", n_rows)
    counts = numbers_beside(frame, Column(name := (frame.names or ["frequency"])[0]))
    RowError.refuse(counts < 0, "A frequency cannot be negative", name, counts)
    with np.errstate(invalid="ignore"):
        rule = "A frequency is a whole number of rows, unlike a weight"
        RowError.refuse(counts % 1 != 0, rule, name, counts)
    if not 0 < counts.sum() <= MOST_COPIES:
        raise HornbeamError(
            f"The frequencies in {quoted(name)} add up to {counts.sum():g}, and must come to at "
            "least 1 and at most 1e15."
        )
    return None if (counts == 1).all() else counts


def open_beside(given: Any, keyword: str, n_rows: int) -> Frame:
    """An argument that has an entry for each row."""
    if isinstance(given, str) or not hasattr(given, "__len__") or getattr(given, "ndim", 1) == 0:
        raise HornbeamError(f"{keyword} must hold a value for each row, not {quoted(given)}.")
    frame = as_columns(given, None)
    if (frame.n_rows, frame.n_columns) != (n_rows, 1):
        raise HornbeamError(
            f"{keyword} needs one value for each of the {n_rows:,} rows, but its shape is "
            f"({frame.n_rows}, {frame.n_columns})."
        )
    return frame


def numbers_beside(frame: Frame, column: Column) -> Floats:
    numbers = np.empty(frame.n_rows)
    encode_new_column(numbers, column, frame, 0)
    return numbers


def _open(y: Any, n_rows: int) -> Frame:
    if y is None:
        raise HornbeamError("A tree requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        raise HornbeamError(f"y must hold the labels themselves, not the name {quoted(y)}.")
    frame = as_columns(y)
    if frame.n_rows != n_rows or frame.n_columns == 0:
        raise HornbeamError(f"X has {n_rows:,} rows, but y has {frame.n_rows:,} labels.")
    return frame


def _refuse_gaps(name: str, gaps: Any) -> None:
    if gaps.any():
        raise HornbeamError(
            f"The target {quoted(name)} is missing (NaN) in {int(gaps.sum()):,} of the rows, "
            f"first in row {int(gaps.argmax())}. Leave those rows out."
        )


def _fill_classes(out: Floats, name: str, raw: RawColumn) -> Target:
    coded = as_coded(raw)
    used = np.arange(len(coded.distinct))
    if not coded.full:
        _refuse_gaps(name, coded.codes < 0)
        used = np.flatnonzero(np.bincount(coded.codes, minlength=len(coded.distinct)))
    cells = [coded.distinct[at] for at in used]
    labels = [cell if isinstance(cell, float) else as_level(cell) for cell in cells]
    fraction = next((x for x in labels if isinstance(x, float) and not x.is_integer()), None)
    if fraction is not None and not coded.declared:
        raise HornbeamError(
            f"Unknown label type: the target {quoted(name)} holds continuous values such as "
            f"{fraction}. Use a regression tree, or turn the labels into text."
        )
    if np.inf in labels or -np.inf in labels:  # which a model file could not hold
        raise HornbeamError(f"The target {quoted(name)} holds infinity. Turn its labels into text.")
    if len(labels) > MAX_CLASSES:
        raise HornbeamError(
            f"The target {quoted(name)} has {len(labels):,} different values, and the limit is "
            f"{MAX_CLASSES:,} classes. Is it the right column? If it holds numbers, use a "
            "regression tree; otherwise group its rare values."
        )
    if len({isinstance(label, str) for label in labels}) > 1:
        raise HornbeamError(f"The target {quoted(name)} mixes text and numbers; use one of them.")
    classes = tuple(sorted(set(labels)))
    places = {label: at for at, label in enumerate(classes)}
    codes = np.zeros(len(coded.distinct))
    codes[used] = [places[label] for label in labels]
    out[:] = coded.codes if (codes == np.arange(len(codes))).all() else codes.take(coded.codes)
    order = tuple(dict.fromkeys(places[label] for label in labels)) if coded.ordered else ()
    order = () if list(order) == sorted(order) else order
    return Target(name, classes, order, ordered=coded.ordered)


def _fill_numbers(out: Floats, name: str, raw: RawColumn, task: Task) -> Target:
    if isinstance(raw, Measured) and raw.kind == "number" and raw.gaps is None:
        out[:] = raw.cells
    else:
        coded = as_coded(raw)
        try:
            out[:] = np.array([*map(float, coded.distinct), np.nan])[coded.codes]
        except (TypeError, ValueError, OverflowError):
            odd = next((x for x in coded.distinct if kind_of(x) != "number"), coded.distinct[0])
            raise HornbeamError(
                f"A {task} tree needs numbers, but the target {quoted(name)} holds {quoted(odd)}."
                + " Give each time as a number of days, or of any one unit." * (task == "survival")
            ) from None
    _refuse_gaps(name, np.isnan(out))
    _refuse_huge(name, out)
    return Target(name, ())


def _refuse_huge(name: str, numbers: Floats) -> None:
    if max(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0)) > LARGEST:
        raise HornbeamError(f"The target {quoted(name)} holds infinity, or a value beyond 1e90.")
