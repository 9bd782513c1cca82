"""Starting or joining a Dask cluster, and the files and flags that it can take."""

import logging
import pkgutil
from collections.abc import Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from pathlib import Path

from distributed import Client, KilledWorker, LocalCluster
from distributed.comm import CommClosedError
from distributed.utils import silence_logging_cmgr

from hornbeam import progress
from hornbeam.cli.flags import ReadingFlags
from hornbeam.cli.messages import note
from hornbeam.cluster.workers import DIED
from hornbeam.errors import HornbeamError, quoted, refuse_first
from hornbeam.table.files.options import ReadOptions
from hornbeam.table.files.pieces import find_files
from hornbeam.threads import thread_count
from hornbeam.wording import flag_of

LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 5
FIRST_WORKER_SECONDS = 60
# The others are for text files, or weigh the cells of a whole column against each other.
READING_FLAGS = ("categorical", "missing", "not_missing")


@contextmanager
def connected(address: str, jobs: int | None = None) -> Iterator[Client]:
    """The active client, of workers started here if the address is "local"."""
    with ExitStack() as stack:
        # Dask would log, with a traceback, each error that is about to be reported anyway.
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        with progress.task("Waiting for workers", 0):
            client = _start(jobs, stack) if address == "local" else _join(address, stack)
        try:
            yield client
        except KilledWorker as error:
            raise HornbeamError(DIED) from error
        except Exception as error:
            was_cut_off = isinstance(error, CancelledError | CommClosedError)
            if client.status == "running" and not was_cut_off:
                raise
            raise HornbeamError(f"The connection to the cluster ({address}) was lost.") from error


def _start(jobs: int | None, stack: ExitStack) -> Client:
    cluster = LocalCluster(
        n_workers=thread_count(jobs),
        threads_per_worker=1,
        host=LOOPBACK,
        dashboard_address=None,
        # Even with no dashboard, the scheduler serves HTTP.
        scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
        silence_logs=logging.CRITICAL,
    )
    return stack.enter_context(Client(stack.enter_context(cluster)))


def _join(address: str, stack: ExitStack) -> Client:
    try:
        client = stack.enter_context(Client(address, timeout=CONNECT_SECONDS))
    except (OSError, ValueError, TypeError) as error:
        raise HornbeamError(
            f"Cannot reach a Dask scheduler at {address}: {str(error) or 'no answer'}.\n"
            "Give its address as tcp://HOST:PORT, or use --cluster local."
        ) from error
    try:
        client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        for run in (client.run_on_scheduler, client.run):
            run(pkgutil.resolve_name, "hornbeam.version:__version__")
    except TimeoutError:
        raise HornbeamError(f"The scheduler at {address} has no workers.") from None
    except ImportError as error:
        raise HornbeamError("Install Hornbeam on the scheduler and on every worker.") from error
    return client


def refuse(flags: Mapping[str, bool]) -> None:
    """Name the first of these flags that was given."""
    refuse_first({f"{flag} does not work with --cluster.": given for flag, given in flags.items()})


def read_options(reading: ReadingFlags) -> ReadOptions:
    others = (field for field in fields(reading) if field.name not in READING_FLAGS)
    refuse({flag_of(each.name): getattr(reading, each.name) != each.default for each in others})
    return reading.options()


def data_files(data: Path) -> list[Path]:
    refuse({"Standard input": str(data) == "-"})
    files = find_files(data)
    if keyed := sorted({path.parent.name for path in files if "=" in path.parent.name}):
        note(f"Folder names such as {quoted(keyed[0])} are not read as columns.")
    return files
