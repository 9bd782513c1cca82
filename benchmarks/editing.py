"""How long the editor's server takes to answer each action, on 100,000 rows of 30 columns."""

import json
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification, make_friedman1

from benchmarks.measuring import print_table, seconds, timed_once

ROWS, ROUNDS = 100_000, 5
EXPORTS = {"png": "a PNG picture", "sql": "SQL", "xlsx": "a workbook", "html": "the report"}


def numbers_only():
    X, y = make_classification(ROWS, 30, n_informative=12, flip_y=0.1, random_state=0)
    return pd.DataFrame(X).add_prefix("x").assign(y=np.where(y, "yes", "no")), []


def mixed():
    """Twenty columns of numbers and ten of up to 50 categories, a third of them with gaps."""
    rng = np.random.default_rng(0)
    X, y = make_friedman1(ROWS, 20, noise=1, random_state=0)
    table = pd.DataFrame(X).add_prefix("x")
    for at in range(10):
        codes = rng.integers(n_levels := 5 * at + 5, size=ROWS)
        table[f"c{at}"], y = (
            np.char.add("level ", codes.astype(str)),
            y + rng.normal(size=n_levels)[codes],
        )
    for name in table.columns[1::3]:
        table[name] = table[name].mask(rng.random(ROWS) < 0.1)
    return table, (y - y.mean()) / y.std(), rng


def rare_class():
    table, risk, rng = mixed()
    return table.assign(y=np.where(rng.logistic(3.3, size=ROWS) < risk, "bad", "good")), []


def amounts():
    table, risk, _ = mixed()
    return table.assign(y=np.exp(risk / 2)), []


def survival():
    table, risk, rng = mixed()
    times, ends = rng.exponential(365 * np.exp(-risk / 2)), rng.uniform(0, 730, ROWS)
    table = table.assign(y=np.ceil(np.minimum(times, ends)), event=(times < ends) * 1)
    return table, ["--event", "event"]


class Page:
    """Asks as the page does, and keeps the time of each answer."""

    def __init__(self, address):
        self.address, self.revision, self.times = address, -1, defaultdict(list)

    def ask(self, name, path, **body):
        content = json.dumps({"revision": self.revision, **body}).encode()
        url = self.address.replace("/?", f"/{path}?")
        spent, answer = timed_once(lambda: urlopen(url, content).read())
        self.times[name].append(spent)
        if path != "export":
            answer = json.loads(answer)
            assert "error" not in answer, answer
            self.revision = answer.get("revision", self.revision)
        return answer

    def step(self, name, action, node, **more):
        self.ask(name, "step", step={"action": action, "node": node, **more})


def one_round(page, turn):
    """Each round has a new cut, so that no search of its nodes has been made before."""
    cut = {"column": 0, "threshold": str(0.9 + turn / 100)}
    page.ask("Preview a cut", "preview", step={"action": "split", "node": 0, **cut})
    page.step("Make the root a leaf", "collapse", 0)
    page.step("Grow the root to 8 leaves", "grow", 0, leaves=8)
    page.ask("Undo", "undo")
    page.step("Split", "split", 0, **cut)
    page.ask("Select a new node of most rows", "view", node=1)
    page.ask("Show another column", "view", node=1, column=turn + 20)
    page.step("Name", "name", 2, text="A segment")
    page.step("Decide", "decide", 2, **({"label": 0} if page.has_classes else {"text": "1"}))
    page.step("Grow it to 32 leaves", "grow", 1, leaves=32)
    page.step("Move the root's cut", "move", 0, column=0, threshold=str(0.905 + turn / 100))
    page.ask("Undo", "undo")
    page.ask("Redo", "redo")
    page.ask("Save", "save")
    for format, name in EXPORTS.items():
        page.ask(f"Export {name}", "export", format=format)


def measure(table, flags):
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(path := Path(folder) / "table.csv", index=False)
        command = [sys.executable, "-m", "hornbeam", "edit", path, "--target", "y", *flags]
        command += ["-o", Path(folder) / "model.json", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                spent, address = timed_once(lambda: server.stdout.readline().decode().strip())
                page = Page(address)
                page.times["Start, with the automatic tree"].append(spent)
                page.has_classes = not pd.api.types.is_numeric_dtype(table["y"])
                page.ask("Show the page", "view")
                for turn in range(ROUNDS):
                    one_round(page, turn)
            finally:
                server.kill()
    return page.times


def main():
    tables = {
        "Two classes": numbers_only,
        "A rare class, mixed": rare_class,
        "Amounts, mixed": amounts,
        "Survival, mixed": survival,
    }
    found = [measure(*make()) for make in tables.values()]
    lines = ([name, *(seconds(statistics.median(x[name])) for x in found)] for name in found[0])
    print_table(["Action", *tables], lines)
