"""A partition under the agreed coding and bins. All of this runs on the workers."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from hornbeam.arrays import Floats, Ints
from hornbeam.cluster.agreement import Agreement
from hornbeam.cluster.partition import OnDisk, Partition, StoredRows
from hornbeam.errors import HornbeamError
from hornbeam.growing.engine.binned import Extent, bin_table, sample_rows
from hornbeam.growing.engine.problem import Units, growth_weights, make_problem
from hornbeam.kernels.binning import BinPlan
from hornbeam.kernels.histograms import Bins
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset

# Some of a table's rows, as one bit for each, packed as by `np.packbits`. None selects them all.
Selection: TypeAlias = NDArray[np.uint8] | None


@dataclass(frozen=True)
class Coding:
    """What every partition is told once all have been read."""

    agreement: Agreement
    settings: Settings
    checksums: list[int]


@dataclass(frozen=True)
class Binning:
    """What every partition is told once all have been sampled."""

    coding: Coding
    units: Units
    plan: BinPlan
    first_rows: Ints  # where each partition starts in the whole table


@dataclass(frozen=True)
class Survey:
    number: int
    n_rows: int
    largest_weight: float
    largest_target: float
    values: Floats  # of a sample of the rows
    y: Floats


def data_of(partition: Partition, number: int, coding: Coding) -> Dataset:
    """The rows that weigh something, with their class weights."""

    def prepare() -> StoredRows:
        if partition.summary.checksum != coding.checksums[number]:
            raise HornbeamError(
                "A partition was lost with its worker, and was different when read again. "
                "Fit on data that does not change, and seed any random step that makes it."
            )
        first = partition.rows.open()
        data = coding.agreement.recode(first).with_class_weights(coding.settings.class_weight)
        return StoredRows(data.present(), partition.rows, first)

    return partition.remembered("data", None, prepare).open()


def rows_of(data: Dataset, number: int, binning: Binning, selection: Selection) -> Ints:
    """Which of a partition's rows are selected."""
    if selection is None:
        return np.arange(len(data), dtype=np.uint32)
    byte, bit = divmod(int(binning.first_rows[number]), 8)
    flags = np.unpackbits(selection[byte:], count=bit + len(data))[bit:]
    return np.flatnonzero(flags).astype(np.uint32)


def bins_of(partition: Partition, number: int, binning: Binning) -> Bins:
    return Bins(*(file.open() for file in _binned(partition, number, binning)[0]))


def extent_of(partition: Partition, number: int, binning: Binning) -> Extent:
    return _binned(partition, number, binning)[1]


def _binned(partition: Partition, number: int, binning: Binning) -> tuple[list[OnDisk], Extent]:
    def bin_rows() -> tuple[list[OnDisk], Extent]:
        data = data_of(partition, number, binning.coding)
        problem = make_problem(data, binning.coding.settings, binning.units)
        bins, extent = bin_table(problem, binning.plan, threads=0)
        return list(map(OnDisk, bins)), extent

    return partition.remembered("bins", None, bin_rows)


def survey(partition: Partition, number: int, coding: Coding, share: float) -> list[Survey]:
    """The partition's size and scales, with `share` of its rows. Nothing, if no row is left."""
    data = data_of(partition, number, coding)
    if not len(data):
        return []
    sample = data.take(sample_rows(len(data), int(share * len(data)) + 1))
    largest_target = float(np.abs(data.y).max())
    largest_weight = float(data.row_weights().max())
    return [Survey(number, len(data), largest_weight, largest_target, sample.values, sample.y)]


def measure(partition: Partition, number: int, binning: Binning, selection: Selection) -> Floats:
    """The number of rows selected, their weight, and their weight as growth counts it."""
    data = data_of(partition, number, binning.coding)
    rows = rows_of(data, number, binning, selection)
    both = data.weights, growth_weights(data, binning.coding.settings)
    return np.array([len(rows), *(len(rows) if w is None else w[rows].sum() for w in both)], float)


def joined(parts: list[Dataset]) -> Dataset:
    """Rows of several partitions, end to end."""
    first = parts[0]
    return Dataset(
        first.schema,
        first.targets,
        np.concatenate([part.values for part in parts]),
        np.concatenate([part.y for part in parts]),
        None if first.weights is None else np.concatenate([part.row_weights() for part in parts]),
    )
