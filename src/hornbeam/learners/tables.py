"""Training rows made ready for CART, which may be in memory or on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, Self

import numpy as np

from hornbeam.arrays import Ints
from hornbeam.errors import HornbeamError
from hornbeam.growing import cart
from hornbeam.growing.engine.local import Engine
from hornbeam.growing.fast_cart import KERNEL_CRITERIA, grow_cart
from hornbeam.growing.forced import ForcedSplit
from hornbeam.native import library
from hornbeam.outcomes.registry import outcome_of
from hornbeam.settings import Settings
from hornbeam.table.dataset import Census, Copies, Dataset
from hornbeam.table.folds import Rows, hold_out_split, make_folds, positions
from hornbeam.table.schema import Target
from hornbeam.tree.data import TreeData
from hornbeam.tree.distributions import lacks_distributions, with_distributions
from hornbeam.wording import series

TEXTBOOK_CELLS = 128
PLAIN_FITS = 3  # after this many, a program that fits tiny tables gains by waiting for the engine
_textbook_fits = count()


class Table(ABC):
    """Some rows, with their class weights, from which any number of trees can be grown."""

    @property
    @abstractmethod
    def census(self) -> Census: ...

    @property
    def targets(self) -> tuple[Target, ...]:
        return self.census.targets

    @abstractmethod
    def grow(self, settings: Settings, forced: ForcedSplit | None = None) -> TreeData:
        """An unpruned tree."""

    @abstractmethod
    def hold_out(self, parts: int, seed: int) -> tuple[Self, Self] | None:
        """Rows to train on, and one in `parts` to test on; None if too few to spare any."""

    @abstractmethod
    def sum_over_parts(self, function: Callable[[Dataset], Any]) -> Any:
        """The sum of a function's answers over the parts in which the rows are kept."""

    @abstractmethod
    def with_distributions(self, tree: TreeData) -> TreeData:
        """A tree that was grown on these rows, with their quartiles and effective sizes."""

    def folds(self, cv: Any, seed: int) -> "list[tuple[MemoryTable, MemoryTable]]":
        raise HornbeamError("Cross-validation needs the whole table in memory.")


@dataclass(frozen=True)
class MemoryTable(Table):
    given: Dataset  # with the rows of weight zero, which a user's folds still count
    engine: Engine
    rows: Ints | None = None  # of the engine's data; None for all

    @classmethod
    def of(cls, data: Dataset, settings: Settings, n_jobs: int | None) -> Self:
        data = data.with_class_weights(settings.class_weight)
        outcome_of(settings.criterion).criteria[settings.criterion].check_target(data)
        return cls(data, Engine(data.present(), settings, n_jobs))

    @cached_property
    def data(self) -> Dataset:
        return self.engine.data if self.rows is None else self.engine.data.take(self.rows)

    @property
    def census(self) -> Census:
        return self.data.census

    def grow(self, settings: Settings, forced: ForcedSplit | None = None) -> TreeData:
        extras = [name for name in cart.ENGINE_ONLY if not settings.is_default(name)]
        extras += ["forced_splits"] if forced else []
        extras += ["several targets"] if len(self.given.targets) > 1 else []
        if settings.criterion in KERNEL_CRITERIA and (extras or not self._is_textbook(settings)):
            return grow_cart(self.engine, settings, self.rows, forced)
        if extras:
            raise HornbeamError(
                f'The criterion "{settings.criterion}" cannot take {series(extras)}.'
            )
        return cart.grow(self.data, settings, self.engine.profile)

    def hold_out(self, parts: int, seed: int) -> tuple[Self, Self] | None:
        if (split := hold_out_split(self.data, parts, seed)) is None:
            return None
        place = np.arange(len(self.data)) if self.rows is None else self.rows
        return self._part(split[0], place), self._part(split[1], place)

    def _part(self, rows: Rows, place: Ints) -> Self:
        """`place` says where each of the rows that were split stands among the engine's."""
        part = replace(self, rows=place[positions(rows)])
        if not isinstance(rows, Copies):
            return part
        frequency = np.bincount(place[rows.rows], rows.counts, len(self.engine.data))
        return replace(part, engine=self.engine.with_frequency(frequency))

    def sum_over_parts(self, function: Callable[[Dataset], Any]) -> Any:
        return function(self.data)

    def with_distributions(self, tree: TreeData) -> TreeData:
        is_due = lacks_distributions(tree)  # or a part's rows would be copied for nothing
        return with_distributions(tree, self.data, self.engine.n_jobs) if is_due else tree

    def folds(self, cv: Any, seed: int) -> "list[tuple[MemoryTable, MemoryTable]]":
        place = np.cumsum(self.given.row_weights() > 0) - 1
        return [
            (self._part(train, place), self._part(test, place))
            for train, test in make_folds(cv, self.given, seed)
        ]

    def on_one_thread(self) -> "MemoryTable":
        """The same rows, for callers that grow several trees side by side."""
        return replace(self, engine=self.engine.on_one_thread())

    def _is_textbook(self, settings: Settings) -> bool:
        """Whether this is one of the first tables that a student could work by hand.

        With no built kernels, plain CART grows it sooner than the engine can be compiled. Its gains
        are ratios of small counts, so rounding cannot make the engine choose otherwise.
        """
        data = self.engine.data
        return (
            library.built() is None
            and self.rows is None
            and data.n_cells <= TEXTBOOK_CELLS
            and settings.criterion in ("gini", "entropy")
            and not (settings.by_weight or settings.costs)
            and all(len(column.levels) < cart.FEW_LEVELS for column in data.schema.columns)
            and next(_textbook_fits) < PLAIN_FITS
        )
