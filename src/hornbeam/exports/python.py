"""A tree as a Python module that needs only the standard library."""

import keyword
import math
import re
import unicodedata
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from hornbeam.exports.branches import Branch, Cases, as_cases, expectations, headline, open_branches
from hornbeam.exports.python_readers import READERS, spelling_of
from hornbeam.outcomes.base import TIE
from hornbeam.table.cells import decode_cell
from hornbeam.table.schema import Column
from hornbeam.table.spelling import reader_of
from hornbeam.tree.conditions import Condition
from hornbeam.tree.data import TreeData, single_target
from hornbeam.wording import printable

_PREDICT = '''
def predict(row):
    """The prediction for a dict of column names and values. None or NaN is a gap."""
    return PREDICTIONS[apply(row)]
'''

_PREDICT_PROBA = '''
def predict_proba(row):
    """Each class's probability."""
    return dict(zip(CLASSES, PROBABILITIES[apply(row)]))
'''

_BLENDED_CLASS = '''
def predict(row):
    """The prediction for a dict of column names and values. None or NaN is a gap."""
{by_hand}    chances = list(predict_proba(row).values())
{cutoff}    merits = {merits}
    best = max(merits)
    return next(label for label, merit in zip(CLASSES, merits) if merit >= {enough})


def predict_proba(row):
    """Each class's probability."""
    chances = dict.fromkeys(CLASSES, 0.0)
    for leaf, share in _leaves(row).items():
        for label, chance in zip(CLASSES, PROBABILITIES[leaf]):
            chances[label] += share * chance
    return chances
'''

_BLENDED_NUMBER = '''
def predict(row):
    """The prediction for a dict of column names and values. None or NaN is a gap."""
    return sum(share * PREDICTIONS[leaf] for leaf, share in _leaves(row).items())
'''

_BLENDED_LEAVES = '''
def apply(row):
    """The number of the leaf that holds most of the row."""
    leaves = _leaves(row)
    return max(leaves, key=lambda leaf: round(leaves[leaf], 12))


def _leaves(row):
    """The row's share in each leaf. With a gap or an unknown category it enters every branch."""
    leaves, reached = {}, [(0, 1.0)]
    for node, share in reached:
        if node in QUESTIONS:
            reached += [(child, share * part) for child, part in QUESTIONS[node](row).items()]
        else:
            leaves[node] = share
    return leaves
'''

_SEGMENT = '''
def segment(row):
    """The name of the row's segment; None if it has none."""
    return SEGMENTS.get(apply(row))
'''

_BY_HAND = """\
    leaf = apply(row)
    if leaf in BY_HAND:
        return BY_HAND[leaf]
"""
_CUTOFF = """\
    if chances[{at}] >= {least!r}:  # the cut-off
        return CLASSES[{at}]
"""
_BARRED = '\n    merits[{at}] = float("-inf")'
_EXPECTED_GAINS = "[-sum(p * cost for p, cost in zip(chances, costs)) for costs in zip(*COSTS)]"
_NAMES_IN_USE = ("row", "date", "datetime", "time", "timedelta", "written_number", "written_moment")


def export_python(model: Any) -> str:
    """The source of a module that predicts as the tree does, with no dependencies.

    The module has `predict(row)`, `apply(row)` and, for classes, `predict_proba(row)`; if leaves
    have names, `segment(row)` too. A row is a dict from column names to values.

    >>> Path("penguin_tree.py").write_text(export_python(model), encoding="utf-8")
    """
    tree = single_target(model, "Python code")
    writer = _Writer(tree)
    readers = [READERS[_reader(tree.schema.columns[at])] for at in tree.used_columns]
    readers += filter(None, (spelling_of(tree.schema.columns[at]) for at in tree.used_columns))
    definitions = dict.fromkeys(source for sources, _ in readers for source in sources)
    # Escaped, since the target's name could otherwise end the docstring.
    about = "\n\n".join([headline(tree), *map(printable, expectations(tree))])
    docstring = about.replace("\\", "\\\\").replace('""', '"\\"')
    opening = [f'"""{docstring}"""', _imports(name for _, names in readers for name in names)]
    parts = ["\n\n".join(filter(None, opening))]
    parts += writer.blended() if tree.blends else writer.plain()
    if names := {leaf: _literal(name) for leaf, name in tree.segment_names.items()}:
        parts.insert(2, _SEGMENT)
        parts[-1] += "\n" + _table("SEGMENTS", names)
    return "\n\n\n".join(part.strip("\n") for part in (*parts, *definitions)) + "\n"


class _Writer:
    def __init__(self, tree: TreeData) -> None:
        self.tree = tree
        self.variables = _variable_names(tree)
        self.predictions = tree.prediction.tolist()
        self.leaves = tree.leaves.tolist()

    def plain(self) -> list[str]:
        body = ['"""The number of the leaf that the row reaches."""']
        body += [*map(self._reading, self.tree.used_columns), ""]
        functions = [_PREDICT, _PREDICT_PROBA] if self.tree.is_classifier else [_PREDICT]
        apply = _function("apply", body + self._tests(as_cases(self.tree)))
        return [*functions, apply, self._tables(with_predictions=True)]

    def blended(self) -> list[str]:
        tree, costs = self.tree, self.tree.settings.costs
        questions = open_branches(tree)
        tables = self._tables(with_predictions=not tree.is_classifier)
        tables += "\n" + _table("QUESTIONS", {node: f"_node_{node}" for node in questions})
        merits, enough, first = "chances", f"best - {TIE!r}", ""
        if costs is not None:
            tables += f"\nCOSTS = {costs!r}  # by true class, then predicted class"
            merits, enough = _EXPECTED_GAINS, f"best * {1 + TIE!r}"
        if (cutoff := tree.settings.cutoff) is not None:
            first = _CUTOFF.format(at=cutoff.flagged, least=cutoff.chance - TIE)
            merits += _BARRED.format(at=cutoff.flagged)
        if decided := {leaf: _literal(self.predictions[leaf]) for leaf in tree.overruled}:
            tables += "\n" + _table("BY_HAND", decided)
        of_classes = _BLENDED_CLASS.format(
            by_hand=_BY_HAND * bool(decided), cutoff=first, merits=merits, enough=enough
        )
        predict = of_classes if tree.is_classifier else _BLENDED_NUMBER
        functions = (self._question(node, branches) for node, branches in questions.items())
        return [predict, _BLENDED_LEAVES, *functions, tables]

    def _tests(self, block: Cases) -> list[str]:
        lines = []
        for branch, inner in block.cases:
            lines += [f"if {self._takes(branch)}:", *(f"    {x}" for x in self._tests(inner))]
        outcome = self.predictions[block.otherwise]
        note = printable(outcome) if self.tree.is_classifier else f"{outcome:.6g}"
        return [*lines, f"return {block.otherwise}  # {note}"]

    def _question(self, node: int, branches: list[Branch]) -> str:
        """A function that gives the share of a row for each child of a node."""
        lines = [self._reading(int(self.tree.column[node]))]
        for branch in branches:
            if branch.condition.admits_values:
                test = self._admits(branch.condition, maybe_gap=True)
                lines += [f"if {test}:", f"    return {{{branch.node}: 1.0}}"]
        shares = {branch.node: branch.gap_share for branch in branches if branch.gap_share}
        return _function(f"_node_{node}", [*lines, f"return {shares!r}"])

    def _reading(self, at: int) -> str:
        column = self.tree.schema.columns[at]
        reader = _reader(column)
        levels = f", {_set(column.levels)}" if reader == "category" else ""
        cell = f"row[{_literal(column.name)}]"
        if found := reader_of(column):
            keywords = (f"{name}={_literal(value)}" for name, value in found[1].items())
            cell = f"{found[0].__name__}({cell}, {', '.join(keywords)})"
        cell = f"_{reader}({cell}{levels})"
        if aliases := {alias: column.levels[code] for alias, code in column.aliases.items()}:
            cell = f"_aliased({cell}, {aliases!r})"
        return f"{self.variables[at]} = {cell}"

    def _takes(self, branch: Branch) -> str:
        condition, name = branch.condition, self.variables[branch.condition.column]
        if not condition.gaps:
            return self._admits(condition, branch.gaps_arrive)
        if condition.levels is not None:  # so gaps and unknown categories pass
            return self._among(condition.column, branch.other_levels, negated=True)
        if not condition.admits_values:
            return f"{name} is None"
        return f"{name} is None or {self._admits(condition, maybe_gap=False)}"

    def _admits(self, condition: Condition, maybe_gap: bool) -> str:
        if condition.levels is not None:
            return self._among(condition.column, condition.levels)
        column, name = self.tree.schema.columns[condition.column], self.variables[condition.column]
        signs = (">=", "<") if self.tree.strict else (">", "<=")
        bounds = zip(signs, (condition.low, condition.high), strict=True)
        tests = [f"{name} {sign} {_bound(column, x)}" for sign, x in bounds if math.isfinite(x)]
        return " and ".join([f"{name} is not None"] * (maybe_gap or not tests) + tests)

    def _among(self, at: int, codes: frozenset[int], negated: bool = False) -> str:
        levels = [self.tree.schema.columns[at].levels[code] for code in sorted(codes)]
        if len(levels) == 1:
            return f"{self.variables[at]} {'!=' if negated else '=='} {_literal(levels[0])}"
        return f"{self.variables[at]} {'not in' if negated else 'in'} {_set(levels)}"

    def _tables(self, with_predictions: bool) -> str:
        tree, tables = self.tree, []
        if with_predictions:
            outcomes = {leaf: _literal(self.predictions[leaf]) for leaf in self.leaves}
            tables.append(_table("PREDICTIONS", outcomes))
        if tree.is_classifier:
            chances = {leaf: repr(tree.value[leaf].tolist()) for leaf in self.leaves}
            tables.append(f"CLASSES = [{', '.join(map(_literal, tree.classes))}]")
            tables.append(_table("PROBABILITIES", chances))
        return "\n".join(tables)


def _reader(column: Column) -> str:
    if not column.is_category:
        return column.kind
    types = {type(level) for level in column.levels}
    return "text" if types == {str} else "boolean" if types == {bool} else "category"


def _variable_names(tree: TreeData) -> dict[int, str]:
    """A variable for each column, as near to the column's own name as Python allows."""
    names: dict[int, str] = {}
    taken = {*_NAMES_IN_USE, *keyword.kwlist}
    for at in tree.used_columns:
        normal = unicodedata.normalize("NFKC", tree.schema.columns[at].name)
        name = re.sub(r"\W+", "_", normal).strip("_")
        if not name.isidentifier():
            name = f"column_{name}" if name.isascii() and name else f"column_{at}"
        if name in taken:
            name += "_value"
        while name in taken:
            name += f"_{at}"
        names[at] = name
        taken.add(name)
    return names


def _bound(column: Column, threshold: float) -> str:
    value = decode_cell(column, threshold)
    if column.kind == "number":
        return repr(value + 0.0).removesuffix(".0")
    return repr(value.replace(tzinfo=None) if column.utc else value).removeprefix("datetime.")


def _literal(value: object) -> str:
    text = repr(value)
    return f'"{text[1:-1]}"' if isinstance(value, str) and '"' not in value else text


def _set(values: Iterable[object]) -> str:
    listed = ", ".join(map(_literal, values))
    return f"{{{listed}}}" if listed else "()"


def _table(name: str, entries: dict[int, str]) -> str:
    return "\n".join([f"{name} = {{", *(f"    {k}: {v}," for k, v in entries.items()), "}"])


def _function(name: str, body: list[str]) -> str:
    return "\n".join([f"def {name}(row):", *(f"    {line}" if line else "" for line in body)])


def _imports(dotted_names: Iterable[str]) -> str:
    parts = sorted({tuple(name.split(".")) for name in dotted_names})
    whole = [f"import {each[0]}" for each in parts if len(each) == 1]
    pairs = groupby((each for each in parts if len(each) > 1), key=lambda pair: pair[0])
    some = [f"from {module} import {', '.join(x for _, x in group)}" for module, group in pairs]
    return "\n".join([*whole, *some])
