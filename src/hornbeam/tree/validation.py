"""What must hold of a tree before a kernel, which checks no bounds, may follow it."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from hornbeam.codes import BLEND, Mark, Test
from hornbeam.errors import MAX_CLASSES, MAX_COLUMNS
from hornbeam.outcomes.base import OPTIONAL_WIDTHS
from hornbeam.table.cells import decode_cell
from hornbeam.tree.data import ARRAY_TYPES, TreeData

# Each check may rely on those before it, so they are made one at a time.
Checks: TypeAlias = Iterator[tuple[object, str]]


def first_fault(tree: TreeData) -> str | None:
    """What is wrong with a tree, or None."""
    in_order = _columns, _sizes, _shape, _questions, _levels, _annotations, _statistics, _settings
    for checks in in_order:
        for holds, fault in checks(tree):
            if not np.all(np.asarray(holds)):
                return fault
    return None


def _columns(tree: TreeData) -> Checks:
    columns, profile = tree.schema.columns, tree.profile
    yield 0 < len(columns) <= MAX_COLUMNS, "it has no columns, or too many"
    yield len(set(tree.schema.names)) == len(columns), "two columns share a name"
    yield [len(c.codes) == len(c.levels) for c in columns], "a column lists a level twice"
    yield [c.is_category or not c.levels for c in columns], "a column of numbers has levels"
    sizes = {len(profile.missing), len(profile.low), len(profile.high)}
    yield sizes == {len(columns)}, "the profile does not match the columns"
    yield [0 <= share <= 1 for share in profile.missing], "a share of gaps is impossible"
    yield len({bool(target.classes) for target in tree.targets}) == 1, "the targets are unusable"
    for target in tree.targets:
        yield len(set(target.classes)) == len(target.classes), "a class is listed twice"
        yield sorted(target.shown) == list(range(len(target.classes))), "classes have a bad order"
        yield len(target.classes) <= MAX_CLASSES, "it has too many classes"
        yield len({isinstance(c, str) for c in target.classes}) <= 1, "classes mix text and numbers"


def _sizes(tree: TreeData) -> Checks:
    n_classes = sum(len(target.classes) for target in tree.targets)
    n_numbers = sum(target.column.kind == "number" for target in tree.targets)
    shapes: dict[str, tuple[int, ...]] = dict.fromkeys(ARRAY_TYPES, (tree.n_nodes,))
    shapes |= dict.fromkeys(("level_code", "level_branch"), (int(tree.n_levels.sum()),))
    shapes |= dict.fromkeys(("class_rows", "class_weights"), (tree.n_nodes, n_classes))
    shapes |= dict.fromkeys(("mean", "spread"), (tree.n_nodes, n_numbers))
    shapes["value"] = (tree.n_nodes, n_classes + n_numbers)
    shapes["life_table"] = tree.life_table.shape
    for name, width in OPTIONAL_WIDTHS.items():
        shapes[name] = (tree.n_nodes, width if getattr(tree, name).size else 0)
    for name, shape in shapes.items():
        yield getattr(tree, name).shape == shape, f'"{name}" has the wrong length'
        yield np.isfinite(getattr(tree, name)), f'"{name}" holds a number that is not finite'


def _shape(tree: TreeData) -> Checks:
    yield (tree.n_children == 0) | (tree.n_children >= 2), "a node has a single or no real branch"
    yield tree.n_children.sum() == tree.n_nodes - 1, "the branches do not add up to the nodes"
    yield tree.first_child > np.arange(tree.n_nodes), "a node cannot be reached from the root"


def _questions(tree: TreeData) -> Checks:
    split, route = tree.n_children > 0, tree.missing_branch
    yield np.isin(tree.test, list(Test)) & np.isin(tree.mark, list(Mark)), "a code is unknown"
    yield (tree.test != Test.LEAF) == split, "a leaf has branches, or a question has none"
    known = (tree.column >= 0) & (tree.column < len(tree.schema.columns))
    yield np.where(split, known, tree.column == -1), "a node tests a column that does not exist"
    is_category = np.array([column.is_category for column in tree.schema.columns])
    by_level = tree.test == Test.LEVELS
    yield by_level == (split & is_category[tree.column]), "a test does not suit its column"
    yield by_level | (tree.n_children <= 2), "a cut has more than two branches"
    yield (route >= BLEND) & (route < np.maximum(tree.n_children, 1)), "gaps have no route"
    yield (route == 0) | split, "a leaf routes gaps"
    yield (route == 1) | (tree.test != Test.PRESENCE), "a test for gaps sends them astray"
    is_whole = np.array([column.whole for column in tree.schema.columns])[tree.column]
    yield (tree.threshold % 1 == 0) | ~is_whole, "a cut of whole numbers is not whole"
    is_temporal = np.array([column.is_temporal for column in tree.schema.columns])
    for node in np.flatnonzero((tree.test == Test.CUT) & is_temporal[tree.column]):
        yield tree.threshold[node] % 1 == 0, "a date or time is not whole"
        decode_cell(tree.asked(node), tree.threshold[node])  # in range


def _levels(tree: TreeData) -> Checks:
    by_level = tree.test == Test.LEVELS
    yield np.where(by_level, tree.n_levels > 0, tree.n_levels == 0), "a level table is misplaced"
    owner = np.repeat(np.arange(tree.n_nodes), tree.n_levels)
    known = np.array([len(column.levels) for column in tree.schema.columns])[tree.column]
    yield (tree.level_code >= 0) & (tree.level_code < known[owner]), "a level does not exist"
    yield (np.diff(tree.level_code) > 0) | (np.diff(owner) > 0), "levels are out of order"
    branch = tree.level_branch
    yield (branch >= 0) & (branch < tree.n_children[owner]), "a level has no branch"
    blends = by_level & (tree.missing_branch == BLEND)
    yield (tree.n_levels == known) | ~blends, "a blending node leaves out a level"


def _annotations(tree: TreeData) -> Checks:
    nodes = [each.node for each in tree.annotations]
    yield [0 <= node < tree.n_nodes for node in nodes], "an annotation's node does not exist"
    yield np.diff(nodes) > 0, "annotations are out of order"
    yield not nodes or len(tree.targets) == 1, "a tree of several targets has annotations"
    yield [not tree.n_children[node] for node in tree.overruled], "a split has a decision"


def _statistics(tree: TreeData) -> Checks:
    for name in (
        "rows",
        "weight",
        "class_rows",
        "class_weights",
        "spread",
        "impurity",
        "effective",
    ):
        yield getattr(tree, name) >= 0, f'"{name}" is negative'
    yield np.diff(tree.quartiles) >= 0, "quartiles are out of order"
    yield tree.outcome.has_quartiles or not tree.quartiles.size, "classes have quartiles"
    yield tree.significance * [1, -1][: tree.significance.shape[1]] >= 0, "a p-value is over 1"
    yield (tree.rows[0] > 0) and (tree.weight[0] > 0), "the root is empty"
    split = tree.n_children > 0
    for amounts in (tree.rows, tree.weight):
        below = np.bincount(tree.parent[1:], amounts[1:], tree.n_nodes)
        yield np.isclose(below, amounts, atol=0) | ~split, "children do not add up to their parent"
    yield tree.settings.reworked or (tree.weight > 0) | ~split, "an empty node is split"
    yield from tree.outcome.faults()


def _settings(tree: TreeData) -> Checks:
    settings, n_classes = tree.settings, tree.class_rows.shape[1]

    if settings.costs is not None:
        sizes = {len(settings.costs), *map(len, settings.costs)}
        fits = sizes == {n_classes} and n_classes and len(tree.targets) == 1
        yield fits, "the costs do not match the classes"
        yield np.array(settings.costs) >= 0, "a cost is negative"
    if settings.class_weight is not None:
        yield len(settings.class_weight) == n_classes, "class weights do not match the classes"
    yield settings.positive in (None, *range(n_classes)), "the positive class does not exist"
    if (cutoff := settings.cutoff) is not None:
        fits = 0 <= cutoff.flagged < n_classes and n_classes > 1 and len(tree.targets) == 1
        yield fits and 0 <= cutoff.chance <= 1, "the cut-off is impossible"
    yield set(settings.set_aside) <= set(range(len(tree.schema.columns))), "a column is unknown"
    if settings.monotonic_cst is not None:
        fits = len(settings.monotonic_cst) == len(tree.schema.columns)
        yield fits, "the monotonic constraints do not match the columns"
