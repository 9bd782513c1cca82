"""scikit-learn's own tests of its trees, as installed, with our classes swapped in."""

import os
import re
import subprocess
import sys

from support import ROOT

MODULES = "test_tree", "test_monotonic_tree", "test_export"
TIES = "It expects the column that scikit-learn's seed picks among equals. We take the first."
HASHES = "A node holds a set of at most 256 levels. Beyond that scikit-learn splits by a hash."
# docs/scikit-learn.md gives the same list.
REASONS = {
    "test_almost_constant_feature": "We part values that are within 1e-7 of each other.",
    "test_huge_allocations": "It expects a vast max_leaf_nodes to fail. We reserve no room for it.",
    "test_1d_opposite_monotonicity_cst_data": "It needs a mean of 0 to be rounded just as there.",
    "test_export_text": TIES,
    "test_export_text_feature_class_names_array_support": TIES,
    "test_random_splitter_high_cardinality_categorical": HASHES,
    "test_random_splitter_categorical_no_empty_child_underfitting": HASHES,
}


def test_only_the_known_differences_fail(tmp_path):
    modules = [f"sklearn.tree.tests.{name}" for name in MODULES]
    command = [sys.executable, "-m", "pytest", "-q", "-rfE", "--tb=no", "-p", "swap_in", "--pyargs"]
    environment = os.environ | {"PYTHONPATH": str(ROOT / "tests"), "COLUMNS": "200"}
    run = subprocess.run(
        [*command, *modules], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    failed = re.findall(r"^(?:FAILED|ERROR) \S*?::(\w+)", run.stdout, re.MULTILINE)
    assert set(failed) <= set(REASONS), run.stdout
    assert len(failed) <= 20
    assert "test_huge_allocations" in failed, "which shows that our classes were the ones tested"
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) > 500


def test_the_docs_list_each_difference():
    page = (ROOT / "docs" / "scikit-learn.md").read_text(encoding="utf-8")
    assert set(re.findall(r"`(test_\w+)`", page)) == set(REASONS)
