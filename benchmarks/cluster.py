"""A tree of depth 8 from Parquet files that are twice the size of the workers' memory. Linux only.

The files and the workers' copies go in a temporary folder: about 400 bytes of disk for each row.
"""

import argparse
import logging
import math
import multiprocessing
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from logging.handlers import BufferingHandler
from pathlib import Path

import numpy as np

from benchmarks.measuring import megabytes, print_table, seconds, timed_once, times

COLUMNS = [f"x{at}" for at in range(20)]
ROW_BYTES = 8 * len(COLUMNS)
FILE_ROWS = 250_000
DEPTH = 8
WORKERS = 2
LEAST_CAP = 1e9  # Dask spills at 70% of a cap, and a worker's libraries take much of that
BILLION = 10**9
GATHERED_ROW_BYTES = 16  # a value and a target


@dataclass(frozen=True)
class Run:
    rows: int
    seconds: float
    cap: float  # of all workers together, as is their peak
    workers_peak: int
    workers_lost: int
    client_peak: int
    passes: list  # the title, depth and bytes of each
    tree: object


def write_files(folder, n_rows, file_rows=FILE_ROWS):
    """Two classes of two clouds each: 10 telling columns, 4 mixtures of them and 6 of noise."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)
    centres, shapes = random.choice([-1.0, 1.0], (4, 10)), random.uniform(-1, 1, (4, 10, 10))
    mixtures = random.uniform(-1, 1, (10, 4))
    folder.mkdir()
    for start in range(0, n_rows, file_rows):
        size = min(file_rows, n_rows - start)
        X, cloud = random.normal(size=(size, len(COLUMNS))), random.integers(4, size=size)
        for each in range(4):
            X[cloud == each, :10] = X[cloud == each, :10] @ shapes[each] + centres[each]
        X[:, 10:14] = X[:, :10] @ mixtures
        y = np.where(random.random(size) < 0.05, random.integers(2, size=size), cloud % 2)
        table = pa.table([*X.T, y], [*COLUMNS, "y"])
        pq.write_table(table, folder / f"{start:012}.parquet", use_dictionary=False)
    return folder


def peak_memory():
    """The most that this process has had resident, counting the pages of mapped files."""
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def fit_on_cluster(folder, warm_up, n_rows):
    import dask.dataframe as dd
    from distributed import Client, LocalCluster

    from hornbeam import DecisionTreeClassifier

    def fit(files):
        table = dd.read_parquet(files)
        return DecisionTreeClassifier(max_depth=DEPTH).fit(table[COLUMNS], table["y"]).tree_

    cap = max(n_rows * ROW_BYTES / 2, WORKERS * LEAST_CAP)
    cluster = LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=1,
        memory_limit=int(cap / WORKERS),
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=str(folder.parent),
    )
    with cluster, Client(cluster) as client:
        fit(warm_up)
        log, passes = logging.getLogger("hornbeam.cluster"), BufferingHandler(math.inf)
        log.addHandler(passes)
        log.setLevel(logging.DEBUG)
        before = set(client.nthreads())
        took, tree = timed_once(lambda: fit(folder))
        peaks = client.run(peak_memory)
    moved = [(each.title, each.depth, each.bytes) for each in passes.buffer]
    lost = len(before - set(peaks))
    return Run(n_rows, took, cap, sum(peaks.values()), lost, peak_memory(), moved, tree)


def in_fresh_process(work, *arguments):
    """So that the peak of memory is this work's alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def print_sizes(small, large):
    print(
        f"{WORKERS} workers of one thread. Times include reading the files. The client's process "
        f"also runs the scheduler. The cap is half the table, but at least {megabytes(LEAST_CAP)} "
        "a worker.\n"
    )
    print_table(
        ["Rows", "Table", "Workers' cap", "Their peak", "Restarted", "Client's peak", "Time"],
        (
            [
                f"{run.rows:,}",
                *map(megabytes, (run.rows * ROW_BYTES, run.cap, run.workers_peak)),
                run.workers_lost,
                megabytes(run.client_peak),
                seconds(run.seconds),
            ]
            for run in (small, large)
        ),
    )
    growth = times(large.seconds / small.seconds)
    print(f"{times(large.rows / small.rows)} the rows take {growth} the time.\n")


def print_rivals(folder, run):
    import pandas as pd
    from sklearn.tree import DecisionTreeClassifier as ScikitTree

    from hornbeam import DecisionTreeClassifier

    table = pd.read_parquet(folder)
    X, y = table[COLUMNS], table["y"]
    DecisionTreeClassifier(max_depth=DEPTH).fit(X[:FILE_ROWS], y[:FILE_ROWS])
    ours, local = timed_once(lambda: DecisionTreeClassifier(max_depth=DEPTH).fit(X, y))
    theirs, _ = timed_once(lambda: ScikitTree(max_depth=DEPTH).fit(X, y))
    took = {
        "scikit-learn, already in memory": theirs,
        "Hornbeam, already in memory": ours,
        "Hornbeam on the cluster, from Parquet": run.seconds,
    }
    print_table(
        [f"{run.rows:,} rows", "Time", "Speed against scikit-learn"],
        ([name, seconds(each), times(theirs / each)] for name, each in took.items()),
    )
    if local.tree_ != run.tree:
        raise SystemExit("The cluster's tree differs from the one grown in memory.")
    print("The cluster's tree is identical to the one grown in memory.\n")


def traffic(passes):
    """The number of passes, the bytes that grow with the table, and the other bytes."""
    rows = sum(size for title, _, size in passes if title in ("Gathering", "Finishing"))
    return len(passes), rows, sum(size for *_, size in passes) - rows


def print_levels(run):
    def line(name, passes):
        count, *sizes = traffic(passes)
        return [name, count, *(f"{size / 1e6:,.1f} MB" for size in sizes)]

    lines = [
        line("Before and after" if depth is None else depth, passes)
        for depth in (*range(DEPTH), None)
        if (passes := [each for each in run.passes if each[1] == depth])
    ]
    print_table(
        [f"Level, {run.rows:,} rows", "Passes", "Rows moved", "Statistics moved"],
        [*lines, line("In all", run.passes)],
    )


def print_estimate(run):
    from hornbeam.cluster.growing import GATHERED_ROWS

    scale, (count, rows, statistics) = BILLION / run.rows, traffic(run.passes)
    gathers = sum(title == "Gathering" for title, *_ in run.passes)
    count += max(0, math.ceil(rows * scale / GATHERED_ROW_BYTES / GATHERED_ROWS) - gathers)
    print(
        "**Estimate, not measured.** Rows moved grow with the table, and statistics with the "
        "workers. Time is scaled by the rows for each worker, which leaves out the network, disks "
        "slower than this machine's file cache, and the client's share, so it is a lower bound.\n"
    )
    print_table(
        ["Workers, a billion rows (estimate)", "Passes", "Moved", "Disk for each", "Time"],
        (
            [
                workers,
                count,
                f"{(rows * scale + statistics * workers / WORKERS) / 1e9:.1f} GB",
                f"{BILLION * (ROW_BYTES + 2 * len(COLUMNS) + 8) / workers / 1e9:.0f} GB",
                f"{run.seconds * scale * WORKERS / workers / 60:.0f} min",
            ]
            for workers in (WORKERS, 16)
        ),
    )


def main(n_rows=30_000_000):
    print(f"{os.cpu_count()} cores; {len(COLUMNS)} float64 columns, two classes, depth {DEPTH}.\n")
    with tempfile.TemporaryDirectory() as scratch:
        warm_up = write_files(Path(scratch, "warm-up"), 100_000, 12_500)  # for every worker
        folders = {n: write_files(Path(scratch, str(n)), n) for n in (n_rows // 10, n_rows)}
        in_fresh_process(fit_on_cluster, warm_up, warm_up, n_rows * 10)  # compiling needs room
        small, large = (
            in_fresh_process(fit_on_cluster, folder, warm_up, n) for n, folder in folders.items()
        )
        print_sizes(small, large)
        print_levels(large)
        print_estimate(large)
        print_rivals(folders[small.rows], small)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cluster", description=__doc__)
    parser.add_argument(
        "--rows", type=int, default=30_000_000, help="of the larger table; the other has a tenth"
    )
    main(parser.parse_args().rows)
