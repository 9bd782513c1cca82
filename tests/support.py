"""Tables and programs that tests share."""

import json
import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"


def data_path(relative):
    """A file under HORNBEAM_DATA; skips the test when that folder is not given."""
    folder = os.environ.get("HORNBEAM_DATA")
    if not folder:
        pytest.skip("needs the public tables and reference outputs: set HORNBEAM_DATA")
    return Path(folder) / relative


def program(name):
    """The path of a system program; skips the test when it is not installed."""
    return shutil.which(name) or pytest.skip(f"needs the program {name}")


def real_table(name, folder="data"):
    """X and y of a public table, with its categorical columns typed as categories."""
    entries = json.loads(data_path(f"{folder}/datasets.json").read_text())
    entry = next(each for each in entries if each["name"] == name)
    path = data_path(folder) / entry["file"]
    if path.suffix == ".parquet":
        table = pd.read_parquet(path)
    else:
        table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    table = table.astype(dict.fromkeys(entry["categorical"], "category"))
    return table.drop(columns=entry["target"]), table[entry["target"]]


def example_table(name, target=None):
    """X and y of a table in examples/; the target is the last column unless named."""
    table = pd.read_csv(EXAMPLES / f"{name}.csv")
    target = target or table.columns[-1]
    return table.drop(columns=target), table[target]


def event_table(name):
    """X, y and the keyword of `fit` that a public table of rates, survival or counts needs."""
    X, y = real_table(name, "data/decisions")
    entries = json.loads(data_path("data/decisions/datasets.json").read_text())
    entry = next(each for each in entries if each["name"] == name)
    beside = {key: X.pop(entry[key]) for key in ("exposure", "event", "frequency") if key in entry}
    return X, y, beside
