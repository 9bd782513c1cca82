"""Holding out on a cluster the very rows that `table.folds` holds out on one machine.

Each partition sorts its rows' hashes, and the client merges them, a bounded stretch at a time.
"""

import uuid
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hornbeam import progress
from hornbeam.arrays import Ints
from hornbeam.cluster.binned import BinnedTable
from hornbeam.cluster.partition import OnDisk, Partition
from hornbeam.cluster.prepared import Binning, Selection, data_of, joined, rows_of
from hornbeam.cluster.workers import added
from hornbeam.table.folds import SystematicSampler, hold_out, is_small, row_hashes

Bound: TypeAlias = tuple[int, int]  # a hash, and a row of the table to part equal hashes
Answers: TypeAlias = list[tuple[int, Any, Ints]]  # partitions' numbers, contents and their rows

STRETCH_ROWS = 2_000_000
MARKS = 8  # that a partition of the usual size sets in each stretch


@dataclass(frozen=True)
class _Draw:
    binning: Binning
    rows: Selection
    seed: int
    token: str = field(default_factory=lambda: uuid.uuid4().hex)


def hold_out_on_cluster(
    table: BinnedTable, rows: Selection, parts: int, seed: int
) -> NDArray[np.uint8]:
    """A selection of one in `parts` of some rows."""
    workers, n_rows = table.workers, table.size(rows).rows
    context = workers.share(_Draw(table.binning, rows, seed))
    held_out = np.zeros(-(-table.n_rows // 8), np.uint8)

    def include(chosen: Ints) -> None:
        np.bitwise_or.at(held_out, chosen >> 3, (128 >> (chosen & 7)).astype(np.uint8))

    def fetch(question: Any, *about: Any) -> tuple[list[Any], Ints]:
        found: Answers = workers.ask("Drawing", question, added, context, *about)
        _, contents, places = zip(*sorted(found, key=lambda entry: entry[0]), strict=True)
        return list(contents), np.concatenate(places)

    if is_small(n_rows, len(table.agreement.schema.columns)):
        data, places = fetch(_whole_rows)
        include(places[hold_out(joined(data), parts, seed)])
        return held_out

    step = max(1, STRETCH_ROWS // (MARKS * len(workers.partitions)))
    with progress.task("Drawing rows to hold out", n_rows) as advance:
        marked, places = fetch(_stretch, None, None, step)
        marks = np.concatenate(marked)
        ends = np.lexsort((places, marks))[:: STRETCH_ROWS // step][1:]
        bounds = zip(marks[ends].tolist(), places[ends].tolist(), strict=True)
        sampler = SystematicSampler(parts)
        for start, end in pairwise([None, *bounds, None]):
            stretch, places = fetch(_stretch, start, end, 1)
            include(places[sampler.take(np.concatenate(stretch))])
            advance(len(places))
    return held_out


def _whole_rows(partition: Partition, number: int, draw: _Draw) -> Answers:
    data = data_of(partition, number, draw.binning.coding)
    rows = rows_of(data, number, draw.binning, draw.rows)
    return [(number, data.take(rows), rows + draw.binning.first_rows[number])]


def _stretch(
    partition: Partition, number: int, draw: _Draw, start: Bound | None, end: Bound | None,
    step: int,
) -> Answers:  # fmt: skip
    """Every `step`-th hash between two bounds, in order."""

    def sort_hashes() -> tuple[OnDisk, OnDisk]:
        [(_, data, places)] = _whole_rows(partition, number, draw)
        own = row_hashes(data, draw.seed)
        order = np.argsort(own, kind="stable")
        return OnDisk(own[order]), OnDisk(places[order])

    own, places = (f.open() for f in partition.remembered("hashes", draw.token, sort_hashes))

    def position(bound: Bound) -> int:
        key = np.uint64(bound[0])
        first, last = own.searchsorted(key), own.searchsorted(key, "right")
        return int(first + places[first:last].searchsorted(bound[1]))

    wanted = slice(start and position(start), end and position(end), step)
    return [(number, own[wanted].copy(), places[wanted].copy())]
