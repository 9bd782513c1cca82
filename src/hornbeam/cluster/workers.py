"""Passes over the partitions: a question goes to where they lie, and one merged answer returns.

Questions and answers travel as pickled bytes, which Dask neither searches for keys nor copies
piece by piece, and which can be counted.
"""

import asyncio
import concurrent.futures
import logging
import math
import pickle
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from distributed import Client, Future, as_completed, wait

from hornbeam import progress
from hornbeam.cluster.partition import Partition
from hornbeam.errors import HornbeamError

Answer = TypeVar("Answer")
Question: TypeAlias = Callable[..., Answer]  # of a Partition, its number, a context and more
Merge: TypeAlias = Callable[[Iterator[Answer]], Answer]

FAN_IN = 8  # no more answers than this meet in one place
PATIENCE = 0.5  # seconds between checks that the workers of a pass still live
ATTEMPTS = 5  # at one pass

DIED = (
    "Workers died again and again on the same task, most likely for want of memory. "
    "Use smaller partitions, or give each worker more memory."
)

log = logging.getLogger("hornbeam.cluster")


@dataclass(frozen=True)
class Group:
    """The numbers of the partitions that one thread of a worker answers for."""

    worker: str
    numbers: list[int]


class Workers:
    """The partitions of one table, by number, on the workers of a cluster."""

    def __init__(self, client: Client, partitions: Mapping[int, Future]) -> None:
        self.client, self.partitions = client, partitions
        self._groups: list[Group] = []

    def only(self, numbers: Iterable[int]) -> "Workers":
        return Workers(self.client, {number: self.partitions[number] for number in numbers})

    def share(self, context: Any) -> Future:
        """Send once what many questions need. As a task, it outlives the worker that holds it."""
        return self.submit(bytes, pack(context))

    def submit(self, work: Callable[..., Any], *arguments: Any, on: str | None = None) -> Future:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(work, *arguments, pure=False, workers=on and [on])

    def resources(self) -> tuple[int, float]:
        """The number of threads in the cluster, and the least memory that any of them may use."""
        each = self.client.run_on_scheduler(_resources)
        memory = min((limit / threads for threads, limit in each if limit), default=math.inf)
        return max(1, sum(threads for threads, _ in each)), memory

    def send(self, work: Callable[..., Any], context: Future, asked: bytes) -> list[Future]:
        """Start `work(partitions, numbers, context, asked)` for each group, inside `collect`."""
        return [
            self.submit(
                work, [self.partitions[number] for number in group.numbers], group.numbers,
                context, asked, on=group.worker,
            )
            for group in self._groups
        ]  # fmt: skip

    def collect(self, start: Callable[[], list[Future]]) -> list[Any]:
        """The results of the tasks that `start` submits, started afresh if a worker is lost.

        Left to itself, Dask would copy all of that worker's partitions to one other at once.
        """
        for _ in range(ATTEMPTS):
            while not self._groups:
                self._groups = self._find_groups()
            if (results := self._results(start())) is not None:
                return results
            self._groups = []
        raise HornbeamError(DIED)

    def ask(
        self, title: str, question: Question[Answer], merge: Merge[Answer], context: Future,
        *about: Any, depth: int | None = None,
    ) -> Answer:  # fmt: skip
        """Make one pass, and merge the partitions' answers."""
        asked = pack((question, merge, about))

        def start() -> list[Future]:
            answers = self.send(_answer, context, asked)
            while len(answers) > FAN_IN:
                answers = [
                    self.submit(_merged, merge, *answers[at : at + FAN_IN])
                    for at in range(0, len(answers), FAN_IN)
                ]
            return answers

        answers = self.collect(start)
        note_pass(title, depth, len(self._groups) * len(asked) + sum(map(len, answers)))
        return merge(map(pickle.loads, answers))

    def _find_groups(self) -> list[Group]:
        """A group for each thread that has partitions; none, if one was lost just now."""
        partitions = list(self.partitions.values())
        wait(partitions)
        for failed in (each for each in partitions if each.status == "error"):
            failed.result()
        holders, threads = self.client.who_has(partitions), self.client.nthreads()
        held = defaultdict(list)
        for number, partition in self.partitions.items():
            if not (living := threads.keys() & holders.get(partition.key, ())):
                return []
            held[min(living)].append(number)
        return [
            Group(worker, numbers[first :: threads[worker]])
            for worker, numbers in held.items()
            for first in range(min(threads[worker], len(numbers)))
        ]

    def _results(self, tasks: list[Future]) -> list[Any] | None:
        """None, as soon as the worker of some group is gone."""

        async def gather() -> Any:
            return await self.client.gather(tasks, asynchronous=True)

        arrival = asyncio.run_coroutine_threadsafe(gather(), self.client.loop.asyncio_loop)
        try:
            while not concurrent.futures.wait([arrival], PATIENCE).done:
                if {group.worker for group in self._groups} - self.client.nthreads().keys():
                    self.client.cancel(tasks)
                    return None
            return list(arrival.result())
        finally:
            arrival.cancel()


def wait_for(title: str, tasks: list[Future]) -> None:
    """Show the progress of some tasks, and fail as soon as one does."""
    with progress.task(title, len(tasks)) as advance:
        for task in as_completed(tasks):
            if task.status not in ("finished", "lost", "pending"):
                task.result()
            advance(1)


def results_of(title: str, tasks: list[Future]) -> list[Any]:
    wait_for(title, tasks)
    return list(tasks[0].client.gather(tasks))


def pack(value: Any) -> bytes:
    return pickle.dumps(value, protocol=5)


def note_pass(title: str, depth: int | None, n_bytes: int) -> None:
    where = "" if depth is None else f" at depth {depth}"
    figures = {"title": title, "depth": depth, "bytes": n_bytes}
    log.debug("%s%s: %d bytes moved", title, where, n_bytes, extra=figures)


def added(answers: Iterable[Any]) -> Any:
    """The sum of some answers, of which the first is overwritten."""
    each = iter(answers)
    total = next(each)
    for answer in each:
        total += answer
    return total


def _answer(partitions: list[Partition], numbers: list[int], context: bytes, asked: bytes) -> bytes:
    (question, merge, about), known = pickle.loads(asked), pickle.loads(context)
    each = zip(partitions, numbers, strict=True)
    return pack(merge(question(partition, number, known, *about) for partition, number in each))


def _merged(merge: Merge[Any], *answers: bytes) -> bytes:
    return pack(merge(map(pickle.loads, answers)))


def _resources(dask_scheduler: Any) -> list[tuple[int, int]]:
    return [(worker.nthreads, worker.memory_limit) for worker in dask_scheduler.workers.values()]
