"""From the engine's list of splits to a tree's questions and statistics."""

import numpy as np

from hornbeam.arrays import Ints, offsets
from hornbeam.codes import Test
from hornbeam.growing.engine.splits import Outline
from hornbeam.growing.thresholds import thresholds_of
from hornbeam.kernels.assembling import ask_questions
from hornbeam.kernels.tree_nodes import NODE
from hornbeam.outcomes.base import Outcome
from hornbeam.outcomes.registry import outcome_of
from hornbeam.outcomes.sums import RangeSums
from hornbeam.settings import Settings
from hornbeam.table.dataset import Census, Dataset
from hornbeam.tree.builder import Builder


def builder_of(
    outline: Outline, data: Census | Dataset, settings: Settings, is_float32: bool
) -> Builder:
    """`is_float32` says that the table came as float32."""
    records, levels = outline.splits.records, outline.splits.levels
    column, low = records["column"], records["low"].copy()
    above = np.where(records["n_levels"], np.inf, records["high"])  # a set has no threshold
    cuts = thresholds_of(data.schema, column, low, above, settings.thresholds, is_float32)
    ask_questions(records, outline.split_nodes, cuts, nodes := np.zeros(len(outline), NODE))
    for at, each in enumerate(data.schema.columns):
        if each.ordered:  # the engine cut the codes, and the tree lists every level
            own, codes = outline.split_nodes[is_own := column == at], np.arange(len(each.levels))
            nodes["test"][own], nodes["n_levels"][own] = Test.LEVELS, len(codes)
            nodes["level_start"][own] = len(levels) + len(codes) * np.arange(len(own))
            levels = np.concatenate([levels, (2 * codes + (codes > cuts[is_own, None])).ravel()])
    return Builder(data, settings, nodes, np.array(np.divmod(levels, 2)).T)


def outcome_at(
    outline: Outline, data: Dataset, settings: Settings, rows: Ints, threads: int = 0
) -> Outcome:
    """The statistics of an outline's nodes, whose ranges are of `rows`."""
    sizes, copies = outline.sizes, data.frequency
    if copies is not None:
        sizes = np.diff(offsets(copies[rows].astype(np.int64))[outline.ranges])[:, 0]
    shape = outline.parent, outline.leaves, sizes
    sums = RangeSums(*shape, data.weights is not None, data, rows, outline.ranges, copies, threads)
    return outcome_of(settings.criterion).of_sums(sums, data.targets, settings)
