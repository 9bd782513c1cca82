"""The rows on a cluster as a `Table`, from which `learn` takes CART's usual steps."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, Self, TypeAlias

from distributed import Client, KilledWorker, get_client

from hornbeam.cluster.agreement import agree
from hornbeam.cluster.alignment import as_table, map_rows
from hornbeam.cluster.binned import BinnedTable
from hornbeam.cluster.growing import grow_on_cluster
from hornbeam.cluster.holdout import hold_out_on_cluster
from hornbeam.cluster.partition import Partition, PartitionSummary, read_partition
from hornbeam.cluster.prepared import Binning, Coding, Selection, data_of, rows_of
from hornbeam.cluster.workers import DIED, Workers, added, wait_for
from hornbeam.errors import HornbeamError, quoted
from hornbeam.growing.forced import ForcedSplit
from hornbeam.learners.parameters import feature_count
from hornbeam.learners.recipe import Recipe
from hornbeam.learners.tables import Table
from hornbeam.settings import HISTOGRAM_CRITERIA, Settings
from hornbeam.table.dataset import Census, Dataset
from hornbeam.tree.data import TreeData
from hornbeam.tree.distributions import (
    Arrivals,
    distributions,
    lacks_distributions,
    listed_arrivals,
)

# A table not yet read. Given `work`, it lists a delayed `work(X, y, weights)` for each part.
Parts: TypeAlias = Callable[[Callable[..., Any]], list[Any]]
MOST_GATHERED = 2_000_000  # rows whose leaves and targets come to the client, for their quartiles
ADVICE = {"prune": 'Use prune="holdout"', "shrinkage": "Give a number"}


@dataclass(frozen=True)
class ClusterTable(Table):
    binned: BinnedTable
    n_jobs: int | None  # for the client
    rows: Selection = None

    @property
    def census(self) -> Census:
        """That of the whole table, whose weights and costs went into the bins."""
        return self.binned.agreement.census

    def grow(self, settings: Settings, forced: ForcedSplit | None = None) -> TreeData:
        return grow_on_cluster(self.binned, settings, self.rows, self.n_jobs)

    def hold_out(self, parts: int, seed: int) -> tuple[Self, Self] | None:
        if not (held := hold_out_on_cluster(self.binned, self.rows, parts, seed)).any():
            return None
        others = ~held if self.rows is None else self.rows & ~held
        return replace(self, rows=others), replace(self, rows=held)

    def sum_over_parts(self, function: Callable[[Dataset], Any]) -> Any:
        binned = self.binned
        return binned.workers.ask("Scoring", _ask, added, binned.context, self.rows, function)

    def with_distributions(self, tree: TreeData) -> TreeData:
        if not lacks_distributions(tree) or tree.rows[0] > MOST_GATHERED:
            return tree
        rows = Arrivals.joined(self.sum_over_parts(partial(listed_arrivals, tree)))
        return replace(tree, **distributions(tree, rows))


def _ask(
    partition: Partition, number: int, binning: Binning, rows: Selection, function: Any
) -> Any:
    data = data_of(partition, number, binning.coding)
    return function(data if rows is None else data.take(rows_of(data, number, binning, rows)))


@contextmanager
def spread_table(recipe: Recipe, parts: Parts) -> Iterator[ClusterTable]:
    """Read a table onto the active client's workers, which hold it until the block ends."""
    client, categorical = _active_client(), recipe.parameters.get("categorical_features")
    read = partial(read_partition, task=recipe.outcome.task, categorical=categorical)
    partitions = client.compute(parts(read))
    try:
        wait_for("Reading", partitions)
        everyone = Workers(client, dict(enumerate(partitions)))
        found = dict(sorted(everyone.ask("Describing", _summary, added, everyone.share(None))))
        workers = Workers(client, dict(enumerate(partitions[at] for at in found)))
        agreement = agree(list(found.values()))
        # Binning has no use for a seed, and must not draw one from the user's generator.
        settings, options = recipe.changed(random_state=0).resolve(agreement.census)
        coding = Coding(agreement, settings, [each.checksum for each in found.values()])
        yield ClusterTable(BinnedTable(workers, coding), options.n_jobs)
    except KilledWorker as error:
        raise HornbeamError(DIED) from error
    finally:
        if client.status == "running":
            client.cancel(partitions)


def open_dask_table(
    recipe: Recipe, X: Any, y: Any, weights: Any, groups: Any
) -> AbstractContextManager[ClusterTable]:
    recipe.check()
    if groups is not None:
        raise HornbeamError("groups cannot be honoured on a cluster.")
    _refuse_unsupported(recipe, as_table(X).shape[1])
    if y is None:
        raise HornbeamError("A tree requires y to be passed, but the target y is None.")
    if getattr(y, "ndim", 1) > 1 and y.shape[1] > 1:
        raise HornbeamError(f"A cluster learns one target, but y has {y.shape[1]} columns.")
    return spread_table(recipe, lambda work: map_rows(work, X, y, weights))


def _refuse_unsupported(recipe: Recipe, n_columns: int) -> None:
    """Name the first parameter whose value needs all the rows on one machine."""

    given = recipe.parameters
    refused = {
        "criterion": given["criterion"] not in (*HISTOGRAM_CRITERIA, *recipe.outcome.aliases),
        "splitter": given["splitter"] != "best",
        "max_features": feature_count(given["max_features"], n_columns) < n_columns,
        "monotonic_cst": given["monotonic_cst"] is not None,
        "forced_splits": given["forced_splits"] is not None,
        "search": given["search"] != "greedy",
        "prune": given["prune"] in ("cv", "1se"),
        "shrinkage": given["shrinkage"] == "cv",
        "cv": given["prune"] == "holdout" and not isinstance(given["cv"], Integral),
    }
    for name, is_refused in refused.items():
        if is_refused:
            value = f"={quoted(given[name])}" if isinstance(given[name], str) else ""
            raise HornbeamError(
                f"{name}{value} cannot be honoured on a cluster. "
                f"{ADVICE.get(name, 'Leave it at its default')}, or fit the table in memory."
            )


def _active_client() -> Client:
    try:
        return get_client()
    except ValueError:
        raise HornbeamError(
            "Fitting on a Dask table needs a cluster: create a distributed.Client first, "
            "or call compute() on the table to fit it in memory."
        ) from None


def _summary(
    partition: Partition | None, number: int, _: None
) -> list[tuple[int, PartitionSummary]]:
    return [] if partition is None else [(number, partition.summary)]
