"""The first fit ever, the next one, and whole runs of the command line."""

import compileall
import os
import tempfile
from functools import partial
from pathlib import Path

import hornbeam
from benchmarks.measuring import print_table, python, seconds, timed

PENGUINS = Path(__file__).parent.parent / "examples" / "penguins.csv"
FIT = """
import time, hornbeam, hornbeam.progress
from benchmarks.tables import two_classes
X, y = two_classes({n_rows})
compiled = []
start = time.perf_counter()
with hornbeam.progress.on_compile(lambda: compiled.append(True)):
    hornbeam.DecisionTreeClassifier(max_depth=8).fit(X, y)
print(time.perf_counter() - start, bool(compiled))
"""


def first_fits(n_rows):
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty}
        runs = [python("-c", FIT.format(n_rows=n_rows), env=environment) for _ in range(2)]
    (first, _), (second, compiled) = (run.stdout.split() for run in runs)
    return f"{n_rows:,} × 20, depth 8", seconds(float(first)), seconds(float(second)), compiled


def command_rows(model):
    peer = timed(partial(python, "-c", "import sklearn.tree"))[0]
    yield '`python -c "import sklearn.tree"`', seconds(peer), "1"
    for command in (["--help"], ["predict", model, PENGUINS], ["show", model]):
        ours = timed(partial(python, "-m", "hornbeam", *command))[0]
        yield f"`hornbeam {command[0]}`", seconds(ours), f"**{ours / peer:.2f}**"


def main():
    compileall.compile_dir(Path(hornbeam.__file__).parent, quiet=1)
    heads = ["Table", "First fit ever", "In a second process", "Second process compiled"]
    print_table(heads, map(first_fits, (1_000, 500_000)))
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "penguins.json"
        python("-m", "hornbeam", "fit", PENGUINS, "--target", "species", "-o", model)
        print_table(["Command", "Whole run", "Against the import"], command_rows(model))
