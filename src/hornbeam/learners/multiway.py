"""ID3's and C4.5's parameters. `growing/id3.py` and `growing/c45.py` have the algorithms."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam.learners.base import Learner, Options
from hornbeam.learners.parameters import MAX_DEPTH, N_JOBS, Form, Parameter, above_zero, row_count
from hornbeam.outcomes.base import Outcome
from hornbeam.outcomes.classes import Classes
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.threads import thread_count
from hornbeam.tree.data import TreeData

if TYPE_CHECKING:
    from hornbeam.candidates.replay import Replay
    from hornbeam.candidates.search import Search


_SWITCH = Form("True or False", lambda x: isinstance(x, bool | np.bool_))
_OF_C45 = {
    "prune": Parameter(_SWITCH, resolve=lambda given, _: "pessimistic" if given else None),
    "confidence": Parameter(above_zero("above 0 and at most 0.5", 0.5)),
    "min_cases": Parameter(above_zero("a number above 0")),
    "max_depth": MAX_DEPTH,
    "n_jobs": N_JOBS,
}


class Id3(Learner):
    name, defaults = "ID3", Settings(algorithm="id3", criterion="entropy")
    outcomes, multiway = (Classes,), True

    def parameters(self, outcome: type[Outcome]) -> dict[str, Parameter]:
        return {"max_depth": MAX_DEPTH, "min_samples_split": row_count(2), "n_jobs": N_JOBS}

    def prepare(self, data: Dataset, given: Mapping[str, Any]) -> Dataset:
        from hornbeam.growing.id3 import few_numbers_as_categories

        return few_numbers_as_categories(data)

    def learn(self, table: Any, settings: Settings, options: Options) -> TreeData:
        from hornbeam.growing.id3 import Id3Grower

        return Id3Grower(table, settings, thread_count(options.n_jobs)).grow()

    def search(self, replay: "Replay") -> "Search":
        from hornbeam.candidates.multiway import Id3Search

        return Id3Search(replay)


class C45(Learner):
    name, defaults = "C4.5", Settings(algorithm="c45", criterion="entropy", prune="pessimistic")
    outcomes, multiway, by_ratio = (Classes,), True, True

    def parameters(self, outcome: type[Outcome]) -> dict[str, Parameter]:
        return _OF_C45

    def prepare(self, data: Dataset, given: Mapping[str, Any]) -> Dataset:
        """Weights that add up to 1, as boosting gives, are shares of the table."""
        if data.weights is not None and math.isclose(data.weights.sum(), 1):
            return replace(data, weights=data.weights * data.census.n_rows)
        return data

    def learn(self, table: Any, settings: Settings, options: Options) -> TreeData:
        from hornbeam.growing.c45 import C45Grower

        weights = table.row_weights()
        if weights.sum() < 2 * settings.min_cases <= table.census.n_rows:
            warnings.warn(
                f"C4.5 reads weights as numbers of cases. These add up to only {weights.sum():g}, "
                "too few to split; scale them up so that they average 1.",
                stacklevel=6,
            )
        return C45Grower(table, settings, thread_count(options.n_jobs)).grow()

    def search(self, replay: "Replay") -> "Search":
        from hornbeam.candidates.multiway import C45Search

        return C45Search(replay)
