"""The automatic tree's parameters. `automatic.py` has its steps, and `guidance/` their parts."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from msgspec import structs

from hornbeam.errors import several
from hornbeam.guidance.imitation import is_model
from hornbeam.learners.base import Learner, Options
from hornbeam.learners.cart import Cart
from hornbeam.learners.parameters import NONE, Form, Parameter, one_of, seed_of
from hornbeam.outcomes.base import Outcome
from hornbeam.settings import BUILT_IN_GUIDE, Settings
from hornbeam.table.dataset import Census, Dataset
from hornbeam.table.scales import with_scales, with_whole_numbers
from hornbeam.table.schema import Column
from hornbeam.tree.data import TreeData

if TYPE_CHECKING:
    from hornbeam.candidates.replay import Replay
    from hornbeam.candidates.search import Search
    from hornbeam.learners.tables import Table

_AS_FOR_CART = (
    *("max_leaf_nodes", "max_depth", "min_samples_leaf", "monotonic_cst", "costs"),
    *("ordered", "random_state", "n_jobs"),
)
_GUIDE = Parameter(
    one_of(BUILT_IN_GUIDE),
    NONE,
    Form("a model with predict or predict_proba", is_model, lambda model: type(model).__name__),
)


class Auto(Learner):
    name, outcomes = "Automatic", (Outcome,)
    is_mostly_serial = True
    defaults = Settings(
        algorithm="auto",
        criterion="entropy",
        thresholds="round",
        max_leaf_nodes=32,
        min_samples_leaf=5,
        level_penalty=1.0,
        prune_by="impurity",
        guide=BUILT_IN_GUIDE,
    )

    def parameters(self, outcome: type[Outcome]) -> dict[str, Parameter]:
        of_cart = Cart().parameters(outcome)
        shared = {name: of_cart[name] for name in _AS_FOR_CART if name in of_cart}
        return {**shared, "guide": _GUIDE, "keep": Parameter()}

    def needs_source(self, given: Mapping[str, Any]) -> bool:
        return is_model(given.get("guide"))

    def prepare(self, data: Dataset, given: Mapping[str, Any]) -> Dataset:
        return with_whole_numbers(with_scales(data, given.get("categorical_features")))

    def resolve(
        self, settings: Settings, given: Mapping[str, Any], census: Census
    ) -> tuple[Settings, Options]:
        kept = [census.schema.position(column) for column in several(given.get("keep"))]
        if (
            settings.monotonic_cst
            and settings.positive is None
            and len(census.targets[0].classes) == 2
        ):
            settings = structs.replace(settings, positive=1)  # show the class that is bound
        seed = seed_of(given.get("random_state"))
        return structs.replace(settings, seed=seed), Options(given={**given, "keep": kept})

    def learn(self, table: "Dataset | Table", settings: Settings, options: Options) -> TreeData:
        from hornbeam.learners.automatic import fit_auto

        assert isinstance(table, Dataset)
        return fit_auto(table, settings, options)

    def at_root(self, data: Dataset, settings: Settings, options: Options) -> Settings:
        from hornbeam.learners.automatic import unguided_settings

        return unguided_settings(data, settings, options)

    def learn_branch(self, data: Dataset, settings: Settings, options: Options) -> TreeData:
        from hornbeam.learners.automatic import fit_branch

        return fit_branch(data, settings, options.is_size_given)

    def search(self, replay: "Replay") -> "Search":
        from hornbeam.candidates.auto import AutoSearch

        return AutoSearch(replay)


def why_set_aside(column: Column) -> str:
    if column.is_category:
        return f"whose {len(column.levels):,} categories differ no more than by chance"
    return "which seems only to count the rows"
