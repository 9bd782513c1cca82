"""A learner with a user's parameters: all that an estimator or a command asks for."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from msgspec import structs

from hornbeam.errors import HornbeamError
from hornbeam.learners.base import Learner, Options
from hornbeam.learners.registry import learn
from hornbeam.learners.tables import Table
from hornbeam.outcomes.base import Outcome
from hornbeam.settings import Settings
from hornbeam.table.dataset import NO_EXTRAS, Census, Dataset, Extras, Source, encode_dataset
from hornbeam.table.events import KEYWORDS
from hornbeam.table.scales import with_orders
from hornbeam.tree.data import TreeData


@dataclass(frozen=True)
class Recipe:
    """Unlike settings, parameters mean something for any table: a fraction is not yet a count."""

    learner: Learner
    outcome: type[Outcome]
    parameters: Mapping[str, Any]
    title: str = "This learner"  # for messages

    @property
    def several_targets(self) -> bool:
        return self.learner.several_targets and self.outcome.task not in KEYWORDS

    def changed(self, **parameters: Any) -> Self:
        return replace(self, parameters={**self.parameters, **parameters})

    def check(self) -> None:
        if not self.learner.suits(self.outcome):
            raise HornbeamError(
                f"{self.learner.name} trees cannot take a task of {self.outcome.task}."
            )
        for name, parameter in self.learner.parameters(self.outcome).items():
            if name in self.parameters:
                parameter.check(name, self.parameters[name])

    def encode(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        extras: Extras = NO_EXTRAS,
    ) -> Dataset:
        """Check the parameters and encode a table, which may then be dealt into folds."""
        self.check()
        if is_dask(X):
            raise HornbeamError("Only the CART estimators' fit takes Dask input; call compute().")
        given = self.parameters.get
        reading: dict[str, Any] = {
            "categorical": given("categorical_features"),
            "n_jobs": given("n_jobs"),
        }
        reading |= {"task": self.outcome.task, "event_label": given("event_label")}
        data = encode_dataset(X, y, sample_weight, extras, **reading)
        if not self.several_targets:
            if len(data.targets) > 1:
                raise HornbeamError(f"{self.title} takes one target, not {len(data.targets)}.")
            if isinstance(y, np.ndarray) and y.ndim == 2:
                from sklearn.exceptions import DataConversionWarning

                # scikit-learn's own words, which programs filter on.
                message = "A column-vector y was passed when a 1d array was expected."
                warnings.warn(message, DataConversionWarning, stacklevel=3)
        if self.learner.needs_source(self.parameters):
            data = replace(data, source=Source(X, y, np.arange(len(data)), data.n_rows))
        data = with_orders(data.grouped_by(groups), self.parameters.get("ordered", {}))
        return self.learner.prepare(data, self.parameters)

    def resolve(self, census: Census) -> tuple[Settings, Options]:
        """What the parameters mean for one table."""
        defaults, known = self.learner.defaults, self.learner.all_parameters(self.outcome)
        if defaults.criterion not in self.outcome.criteria:
            defaults = structs.replace(defaults, criterion=next(iter(self.outcome.criteria)))
        if self.outcome.limits:
            limits = {name: n for name, n in self.outcome.limits.items() if name in known}
            defaults = structs.replace(defaults, **limits)
        given = self.parameters
        found: dict[str, Any] = {"weighted": census.weighted}
        for name in sorted(known.keys() & defaults.__struct_fields__, key="class_weight".__ne__):
            found[name] = known[name].resolve(given.get(name, getattr(defaults, name)), census)
            if name == "class_weight":  # first, since it can take rows away from the fractions
                census = census.with_class_weights(found[name])
        if found.get("positive") == 0 and found.get("monotonic_cst"):  # settings bind the second
            found["monotonic_cst"] = tuple(-way for way in found["monotonic_cst"])
        return self.learner.resolve(structs.replace(defaults, **found), given, census)

    def learn(self, table: Dataset | Table) -> TreeData:
        return learn(table, *self.resolve(table.census))


def is_dask(X: Any) -> bool:
    return type(X).__module__.partition(".")[0] == "dask"


def recipe_of(estimator: Any) -> Recipe | None:
    """What an estimator of ours would learn; None for anything else."""
    is_ours = hasattr(estimator, "__hornbeam_recipe__") and not isinstance(estimator, type)
    return estimator.__hornbeam_recipe__() if is_ours else None
