"""Finishing small subtrees: their rows go to one worker, which runs the ordinary engine."""

import pickle
from collections.abc import Callable
from functools import partial
from operator import getitem

import numpy as np
from distributed import Future

from hornbeam.arrays import Array, Ints, offsets, runs_of, spans
from hornbeam.cluster.partition import Partition, StoredRows
from hornbeam.cluster.prepared import data_of, joined
from hornbeam.cluster.shards import ClusterShards, Growth, shard_of
from hornbeam.cluster.workers import note_pass, pack
from hornbeam.growing.engine.local import Engine
from hornbeam.growing.engine.problem import changed
from hornbeam.growing.engine.shard import Key
from hornbeam.growing.engine.splits import Splits
from hornbeam.table.dataset import Dataset

Piece = tuple[Dataset, Ints]  # rows of some nodes, node after node, and how many each node has


def finish_subtrees(
    shards: ClusterShards,
    nodes: Array,
    capacity: int,
    row_bytes: int,
    done: Callable[[Array], None],
) -> list[Splits]:
    """Grow `nodes` to the end, in bundles of about `capacity` rows, one a thread at a time."""
    workers, sizes = shards.workers, nodes["end"] - nodes["start"]
    keys = list(zip(nodes["depth"].tolist(), nodes["start"].tolist(), strict=True))
    bundles, found = runs_of(sizes, -(-int(sizes.sum()) // capacity)), []

    def start(wave: list[slice]) -> list[Future]:
        dealt = workers.send(_deal, shards.context, pack((shards.history, keys, wave)))
        return [
            workers.submit(
                _grow, shards.context, pack(nodes[bundle]),
                *(workers.submit(getitem, pieces, at) for pieces in dealt),
            )
            for at, bundle in enumerate(wave)
        ]  # fmt: skip

    while bundles:
        n_threads = workers.resources()[0]
        wave, bundles = bundles[:n_threads], bundles[n_threads:]
        found += workers.collect(partial(start, wave))
        whole = slice(wave[0].start, wave[-1].stop)
        done(nodes[whole])
        note_pass("Finishing", None, int(sizes[whole].sum()) * row_bytes)
    return found


def _deal(
    partitions: list[Partition], numbers: list[int], context: bytes, asked: bytes
) -> list[list[Piece]]:
    """For each bundle of a wave, its rows in each of these partitions."""
    growth, (history, keys, wave) = pickle.loads(context), pickle.loads(asked)
    pieces: list[list[Piece]] = [[] for _ in wave]
    for partition, number in zip(partitions, numbers, strict=True):
        rows, starts = _in_node_order(partition, number, growth, history, keys)
        data = rows.open()
        for own, bundle in zip(pieces, wave, strict=True):
            bounds = starts[bundle.start : bundle.stop + 1]
            own.append((data.take(np.arange(bounds[0], bounds[-1])), np.diff(bounds)))
    return pieces


def _in_node_order(
    partition: Partition, number: int, growth: Growth, history: list[bytes], keys: list[Key]
) -> tuple[StoredRows, Ints]:
    """A copy in which each node's rows lie together, so that every wave reads only its own."""

    def copy() -> tuple[StoredRows, Ints]:
        shard = shard_of(partition, number, growth, history)
        members = [shard.members(key) for key in keys]
        data = data_of(partition, number, growth.binning.coding).take(np.concatenate(members))
        return StoredRows(data), offsets(np.array(list(map(len, members))))

    return partition.remembered("in node order", growth.token, copy)


def _grow(context: bytes, packed_nodes: bytes, *groups: list[Piece]) -> Splits:
    growth: Growth = pickle.loads(context)
    nodes, settings = pickle.loads(packed_nodes), growth.binning.coding.settings
    data, rows = _joined([piece for group in groups for piece in group])
    starts, here = offsets(nodes["end"] - nodes["start"]), nodes.copy()
    here["start"], here["end"] = starts[:-1], starts[1:]

    # These rows alone may call for other units than the whole table's. Both are powers of two.
    engine, units = Engine(data, settings, n_jobs=1), growth.binning.units
    per_gain = engine.units.of_risk(settings, 1) / units.of_risk(settings, 1)
    rules = changed(
        engine.rules(settings, rows),
        max_depth=growth.rules["max_depth"],
        min_gain=growth.rules["min_gain"] / per_gain if per_gain else growth.rules["min_gain"],
        min_weight=growth.rules["min_weight"] * units.weight / engine.units.weight,
    )
    splits = engine.on_one_thread().grow(rules, rows, here)
    splits.records["gain"] *= per_gain
    node = np.searchsorted(starts, splits.records["start"], "right") - 1
    for field in ("start", "middle", "end"):
        splits.records[field] += (nodes["start"] - starts[:-1])[node]
    return splits


def _joined(pieces: list[Piece]) -> tuple[Dataset, Ints]:
    """The pieces as one dataset, and its rows listed node after node."""
    data = joined([data for data, _ in pieces])
    sizes = np.array([sizes for _, sizes in pieces])
    starts = offsets(sizes.ravel())[:-1].reshape(sizes.shape)
    return data, spans(starts.T.ravel(), sizes.T.ravel()).astype(np.uint32)
