"""The learners by name, and the one way from a table to a tree."""

from typing import TYPE_CHECKING

from hornbeam.errors import HornbeamError, not_found
from hornbeam.learners.auto import Auto
from hornbeam.learners.base import Learner, Options
from hornbeam.learners.cart import Cart
from hornbeam.learners.conditional import Conditional
from hornbeam.learners.multiway import C45, Id3
from hornbeam.outcomes.registry import outcome_of
from hornbeam.settings import Settings
from hornbeam.table.dataset import Dataset
from hornbeam.tree.data import TreeData
from hornbeam.tree.distributions import with_distributions

if TYPE_CHECKING:
    from hornbeam.learners.tables import Table

LEARNERS: dict[str, Learner] = {
    each.defaults.algorithm: each for each in (Cart(), Id3(), C45(), Auto(), Conditional())
}


def learner_of(settings: Settings) -> Learner:
    if settings.algorithm not in LEARNERS:
        raise not_found("algorithm", settings.algorithm, LEARNERS)
    return LEARNERS[settings.algorithm]


def kind_name(settings: Settings) -> str:
    """What to call a tree. Its learner may have had no part in one that was edited."""
    return "Edited" if settings.edited else learner_of(settings).name


def learn(table: "Dataset | Table", settings: Settings, options: Options | None = None) -> TreeData:
    """Grow, size and shrink a tree. A `Dataset` has its sample weights, but no class weights."""
    outcome = outcome_of(settings.criterion)
    if outcome.task != table.targets[0].task:  # kernels check no bounds
        raise HornbeamError(f'The criterion "{settings.criterion}" does not suit the target.')
    options = options or Options()
    table = outcome.for_training(table) if isinstance(table, Dataset) else table
    tree = learner_of(settings).learn(table, settings, options)
    return with_distributions(tree, table, options.n_jobs) if isinstance(table, Dataset) else tree
