"""Files of every released format must open for ever. Add to the fixtures, but never rewrite one."""

import hashlib
import json
import struct

import numpy as np
import pytest
from model_kinds import FORMAT_1_KINDS, KINDS
from msgspec.structs import asdict
from support import ROOT

import hornbeam
from hornbeam.model.file import from_json
from hornbeam.outcomes.annotations import Annotation
from hornbeam.settings import Settings
from hornbeam.table.schema import Column, Convention, Counting, Schema, Target
from hornbeam.tree.data import ARRAY_TYPES
from hornbeam.tree.file import FORMAT_VERSION, to_json


def fixture(version, name):
    return ROOT / "tests" / "fixtures" / f"format-{version}" / f"{name}.json"


RECORDED = {
    version: json.loads(fixture(version, "predictions").read_bytes())
    for version in range(1, FORMAT_VERSION + 1)
}
kinds = pytest.mark.parametrize(
    ("version", "kind"), [(version, kind) for version in RECORDED for kind in RECORDED[version]]
)


def test_every_kind_of_tree_has_a_fixture():
    assert set(FORMAT_1_KINDS) <= set(RECORDED[1])
    assert set(KINDS) <= set(RECORDED[FORMAT_VERSION])


def test_every_field_of_the_format_is_in_a_fixture():
    """So a field that is added without a new format fails here."""
    keys = set()
    for kind in RECORDED[FORMAT_VERSION]:
        json.loads(fixture(FORMAT_VERSION, kind).read_bytes(), object_hook=keys.update)
    parts = Settings, Schema, Column, Convention, Target, Counting, Annotation
    assert {*ARRAY_TYPES, *(name for part in parts for name in part.__struct_fields__)} <= keys


@kinds
def test_the_file_opens_whole(version, kind):
    path = fixture(version, kind)
    tree = hornbeam.load(path)
    saved, again = json.loads(path.read_bytes()), json.loads(to_json(tree))
    assert (saved["version"], again["version"]) == (version, FORMAT_VERSION)
    assert (again["about"], again["nodes"]) == (saved["about"], saved["nodes"])
    # Settings at their defaults can be left out of a file, so the defaults are part of the format.
    settings = json.loads(json.dumps(asdict(tree.settings), default=asdict))
    assert RECORDED[version][kind]["settings"].items() <= settings.items()


@kinds
@pytest.mark.filterwarnings("ignore::hornbeam.UnknownCategoryWarning")
def test_the_tree_predicts_what_was_recorded(version, kind):
    tree, recorded = hornbeam.load(fixture(version, kind)), RECORDED[version][kind]
    rows = [dict(zip(recorded["columns"], cells, strict=True)) for cells in recorded["rows"]]
    for row in rows:
        if row.get("duration") is not None:
            row["duration"] = np.timedelta64(row["duration"], "us")
    assert tree.predict(rows).tolist() == list(map(tree.predict_one, rows)) == recorded["predict"]
    assert tree.apply(rows).tolist() == recorded["apply"]
    if tree.classes:
        chances = tree.predict_proba(rows)
        chances = np.hstack(chances) if isinstance(chances, list) else chances
        np.testing.assert_allclose(chances, recorded["predict_proba"], rtol=1e-14)
    if "times" in recorded:
        curves = tree.predict_survival(rows, recorded["times"])
        np.testing.assert_allclose(curves, recorded["predict_survival"], rtol=1e-14)


@kinds
def test_the_checksum_is_as_documented(version, kind):
    content = json.loads(fixture(version, kind).read_bytes())
    digest = hashlib.sha256(json.dumps(content["about"], sort_keys=True).encode())
    for numbers in content["nodes"].values():
        digest.update(struct.pack(f"<{len(numbers)}d", *numbers))
    assert digest.hexdigest() == content["checksum"]


def test_the_markers_of_missing_move_to_the_columns():
    """The command line of release 0.1 took -999 for a gap; now so does everything else."""
    tree = hornbeam.load(fixture(1, "missing-markers"))
    for each in (tree, from_json(to_json(tree))):
        assert each.settings.missing_markers == ("-999",)
        assert each.predict({"x": [-999, -998, None]}).tolist() == ["b", "a", "b"]
