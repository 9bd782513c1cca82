"""A table on a cluster, read once and binned for any number of trees."""

from typing import NamedTuple

import numpy as np

from hornbeam import progress
from hornbeam.arrays import offsets
from hornbeam.cluster import prepared
from hornbeam.cluster.prepared import Binning, Coding, Selection
from hornbeam.cluster.workers import Workers, added
from hornbeam.growing.engine.binned import SAMPLE_ROWS, make_layout, make_plan
from hornbeam.growing.engine.problem import Units, make_problem


class Totals(NamedTuple):
    rows: int
    weight: float
    growth_weight: float


class BinnedTable:
    """What `Engine` is to one machine. The settings fix the weights and the costs."""

    def __init__(self, workers: Workers, coding: Coding) -> None:
        self.agreement = coding.agreement
        with progress.task("Binning", 2) as advance:
            share = SAMPLE_ROWS / self.agreement.class_rows.sum()
            surveys = workers.ask("Sampling", prepared.survey, added, workers.share(coding), share)
            surveys.sort(key=lambda each: each.number)
            self.workers = workers = workers.only(each.number for each in surveys)
            lengths = np.zeros(len(coding.checksums), np.int64)
            lengths[list(workers.partitions)] = [each.n_rows for each in surveys]
            advance(1)

            self.units = Units.for_largest(
                max(each.largest_weight for each in surveys),
                max(each.largest_target for each in surveys),
            )
            plan = make_plan(np.concatenate([each.values for each in surveys]))
            self.binning = Binning(coding, self.units, plan, offsets(lengths))
            self.context = workers.share(self.binning)
            extent = workers.ask("Binning", prepared.extent_of, added, self.context)
            advance(1)

        self.n_rows = int(lengths.sum())
        self.typical_target = float(np.concatenate([each.y for each in surveys]).mean())
        self.profile = extent.as_profile(self.agreement.schema, self.n_rows)
        # The client's search reads a problem's form, never its rows.
        template = self.agreement.template(coding.settings.class_weight is not None)
        self.problem = make_problem(template, coding.settings, self.units)
        self.layout = make_layout(plan, self.problem.n_levels, extent)

    def size(self, selection: Selection) -> Totals:
        if selection is None and not len(self.problem.weights):
            return Totals(self.n_rows, self.n_rows, self.n_rows)
        rows, *weights = self.workers.ask(
            "Weighing", prepared.measure, added, self.context, selection
        )
        return Totals(int(rows), *weights)
