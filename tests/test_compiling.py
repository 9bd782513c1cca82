import os
import subprocess
import sys

from support import ROOT

WORK = (ROOT / "tests" / "every_kernel.py").read_text()
WATCHED = f"""
from numba.core import event

with event.install_recorder("numba:compile") as compiled:
    exec({WORK!r})
print(sorted({{each.data["dispatcher"].__name__ for _, each in compiled.buffer}}))
"""


def test_a_second_process_compiles_nothing():
    exec(WORK, {})
    assert subprocess.check_output([sys.executable, "-c", WATCHED], text=True).strip() == "[]"


STEPPED = """
import hornbeam
from engine_paths import PATHS, awkward_table, engine_path

def show(model, X, *rest):
    tree = hornbeam.prune(model.fit(X, *rest), max_leaf_nodes=9)
    print(tree.column, tree.threshold.tolist(), tree.apply(X).sum(), tree.value.sum().round(9))

for seed, path in enumerate(list(PATHS) * 3):
    criterion = ("gini", "entropy", "squared_error")[seed % 3]
    X, y, w, categorical = awkward_table(seed, criterion, most_rows=700)
    kind = hornbeam.DecisionTreeRegressor if seed % 3 == 2 else hornbeam.DecisionTreeClassifier
    with engine_path(path):
        model = kind(criterion=criterion, max_depth=3, categorical_features=categorical)
        show(model, X, y, w if seed % 2 else None)
X, y, w, categorical = awkward_table(3, "poisson", most_rows=90)
for model in (
    hornbeam.DecisionTreeRegressor(criterion="absolute_error", prune="cv", cv=2),
    hornbeam.DecisionTreeRegressor(criterion="poisson", splitter="random", max_features=1),
    hornbeam.DecisionTreeClassifier(search="lookahead", max_leaf_nodes=4),
    hornbeam.ID3Classifier(),
    hornbeam.C45Classifier(),
):
    show(model.set_params(categorical_features=categorical), X, y, w)
"""


def test_kernels_run_as_plain_python_and_grow_the_same_trees(capsys):
    exec(STEPPED, {})
    settings = {**os.environ, "NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(ROOT / "tests")}
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", STEPPED]
    assert subprocess.check_output(command, env=settings, text=True) == capsys.readouterr().out
