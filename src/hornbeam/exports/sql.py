"""A tree as one SELECT statement."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from hornbeam.errors import HornbeamError
from hornbeam.exports.branches import Branch, Cases, as_cases, expectations, headline
from hornbeam.exports.dialects import Dialect, find_dialect, refuse_twins
from hornbeam.exports.sql_blending import Blend, Lines, greatest, indented, total
from hornbeam.exports.sql_conditions import sql_columns
from hornbeam.outcomes.base import TIE
from hornbeam.presentation.cutoff import cutoff_rule
from hornbeam.table.cells import plain
from hornbeam.tree.data import TreeData, single_target


def export_sql(
    model: Any,
    dialect: str = "duckdb",
    table: str | Sequence[str] = "data",
    *,
    probabilities: bool = False,
    leaf: bool = False,
    keep: str | Sequence[str] = "*",
) -> str:
    """A SELECT that gives each row of `table` a `prediction`, the same as `predict` would.

    `dialect` is "duckdb", "sqlite", "postgres", "mysql", "bigquery", "snowflake", "spark" or
    "sqlserver". `table` is a name such as "sales.orders", or a list of the name's parts.
    `probabilities` adds a column `probability_<class>` for each class, and `leaf` adds the leaf's
    number, with its `segment` if leaves have names. `keep` names the table's columns to return
    beside them; "*" is all of them.

    >>> print(export_sql(model, "postgres", "customers", keep=["id"]))
    """
    tree, engine = single_target(model, "SQL"), find_dialect(dialect)
    if probabilities:
        tree.outcome.require_chances()
    parts = table.split(".") if isinstance(table, str) else table
    source = ".".join(map(engine.name, parts or [""]))
    kept = [keep] if isinstance(keep, str) else list(keep)
    query = _Query(tree, engine, source, None if isinstance(keep, str) and keep == "*" else kept)
    lines = query.blended(probabilities, leaf) if tree.blends else query.plain(probabilities, leaf)
    remarks = filter(None, [headline(tree), cutoff_rule(tree), *expectations(tree)])
    sql = "\n".join([*map(engine.remark, remarks), *lines]) + "\n"
    if len(sql) > engine.max_characters:
        raise HornbeamError(
            f"This query has {len(sql):,} characters, and {engine.title} takes at most "
            f"{engine.max_characters:,}. Cut the tree back with prune, or leave out probabilities."
        )
    return sql


class _Query:
    def __init__(
        self, tree: TreeData, dialect: Dialect, source: str, kept: list[str] | None
    ) -> None:
        self.tree, self.dialect, self.source, self.kept = tree, dialect, source, kept
        self.columns = sql_columns(tree, dialect)
        self.chances = dialect.aliases([f"probability_{label}" for label in tree.classes])
        is_taken = "segment" in map(str.lower, tree.schema.names if kept is None else kept)
        self.segment = "segment_name" if is_taken else "segment"
        self.segments = {leaf: dialect.label(name) for leaf, name in tree.segment_names.items()}

    def plain(self, probabilities: bool, leaf: bool) -> Lines:
        """Every row reaches one leaf, so each output is a CASE."""
        tree, dialect, block = self.tree, self.dialect, as_cases(self.tree)
        predictions, values = tree.prediction.tolist(), tree.value.tolist()
        outputs = {"prediction": self._case(block, lambda n: dialect.label(predictions[n]), True)}
        for at, name in enumerate(self.chances if probabilities else ()):
            chances = [value[at] for value in values]
            outputs[name] = self._case(block, lambda n, c=chances: dialect.number(c[n]))  # type: ignore[misc]
        if leaf:
            outputs["leaf"] = self._case(block, str)
        if leaf and self.segments:
            outputs[self.segment] = self._case(block, lambda n: self.segments.get(n, "NULL"))
        self._refuse_clashes(list(outputs))
        note = "-- NULL, NaN and unknown categories pass only the tests that allow for NULL."
        return [note] * bool(block.cases) + self._select(self.kept, outputs, self.source)

    def blended(self, probabilities: bool, leaf: bool) -> Lines:
        """A first step adds up the leaves that a row reaches, and a second decides."""
        tree, dialect = self.tree, self.dialect
        blend = Blend(tree, dialect, self.columns)
        names = self.chances or ["prediction"]
        sums = {name: blend.average(tree.value[:, at]) for at, name in enumerate(names)}
        outputs = {"prediction": self._decision()} if tree.is_classifier else {}
        heaviest = partial(blend.heaviest_leaf, "leaf_share")
        overruled = tree.overruled if tree.is_classifier else {}
        if needs_leaf := leaf or bool(overruled):
            sums["leaf_share"] = blend.heaviest_share()
        if by_hand := {n: dialect.label(plain(tree.prediction[n])) for n in overruled}:
            *decided, end = heaviest(lambda n: by_hand.get(n, "NULL"))
            either = [*decided, f"{end},  -- set by hand", *outputs["prediction"]]
            outputs["prediction"] = ["COALESCE(", *indented(either), ")"]
        if leaf:
            outputs["leaf"] = heaviest(str)
        if leaf and self.segments:
            outputs[self.segment] = heaviest(lambda n: self.segments.get(n, "NULL"))
        self._refuse_clashes([*sums, *outputs], read_too=needs_leaf)
        asked_for = names if probabilities or not tree.is_classifier else []
        if self.kept is not None:  # in the same order as for a tree that does not blend
            passed_on = {name: [dialect.name(name)] for name in asked_for}
            outputs = {"prediction": []} | passed_on | outputs
        carried = self.kept
        if needs_leaf and carried is not None:
            carried = list(dict.fromkeys(carried + [c.column.name for c in self.columns.values()]))
        step = "blended" if "blended" not in self.source.lower() else "weighed"
        return [
            "-- With NULL, NaN or an unknown category (each ELSE), a row is shared among branches.",
            f"WITH {step} AS {dialect.materialized}(",
            *indented(self._select(carried, sums, self.source)),
            ")",
            *self._select(self.kept, outputs, step),
        ]

    def _decision(self) -> Lines:
        """The first class that is, within the margin for ties, no worse than any later one."""
        dialect, costs = self.dialect, self.tree.settings.costs
        chances = [dialect.name(name) for name in self.chances]
        merits, allowance = [[chance] for chance in chances], f"- {dialect.number(TIE)}"
        if costs is not None:
            allowance = f"* {dialect.number(1 + TIE)}"
            merits = [
                total([[f"{dialect.number(-c)} * {p}"] for c, p in zip(row, chances, strict=True)])
                for row in zip(*costs, strict=True)
            ]
        labels = [dialect.label(label) for label in self.tree.classes]
        lines = []
        if (cutoff := self.tree.settings.cutoff) is not None:
            at, least = cutoff.flagged, dialect.number(cutoff.chance - TIE)
            lines.append(f"WHEN {chances[at]} >= {least} THEN {labels[at]}  -- the cut-off")
            del labels[at], merits[at]
        for at, label in enumerate(labels[:-1]):
            best = _one_line(greatest(dialect, merits[at + 1 :]))
            own = _one_line(merits[at])
            lines.append(f"WHEN {own} >= ({best}) {allowance} THEN {label}")
        return ["CASE", *indented([*lines, f"ELSE {labels[-1]}"]), "END"] if lines else labels

    def _case(
        self, block: Cases, outcome: Callable[[int], str], numbered: bool = False, depth: int = 1
    ) -> Lines:
        def ending(leaf: int) -> str:
            return outcome(leaf) + f"  -- leaf {leaf}" * numbered

        def cases(block: Cases, above: list[Branch]) -> Lines:
            lines = []
            for branch, inner in block.cases:
                when = f"WHEN {self._all_of([*above, branch])} THEN"
                if inner.cases and depth < self.dialect.max_nesting:
                    lines += [when, *indented(self._case(inner, outcome, numbered, depth + 1))]
                else:  # at the engine's limit, inner tests repeat the outer ones instead
                    lines += [*cases(inner, [*above, branch]), f"{when} {ending(inner.otherwise)}"]
            return lines

        if not block.cases:
            return [outcome(block.otherwise)]
        return ["CASE", *indented([*cases(block, []), f"ELSE {ending(block.otherwise)}"]), "END"]

    def _all_of(self, branches: list[Branch]) -> str:
        tests = [self.columns[branch.condition.column].takes(branch) for branch in branches]
        bracket = "({})" if len(tests) > 1 else "{}"
        return " AND ".join(
            bracket.format(" OR ".join(any_of)) if len(any_of) > 1 else any_of[0]
            for any_of in tests
        )

    def _select(self, kept: list[str] | None, outputs: dict[str, Lines], source: str) -> Lines:
        items = [["*"]] if kept is None else [[self.dialect.name(name)] for name in kept]
        for name, (*lines, last) in outputs.items():
            alias = self.dialect.name(name) if name in self.chances else name
            items.append([*lines, last if last == alias else f"{last} AS {alias}"])
        listed = [line for *lines, last in items[:-1] for line in (*lines, f"{last},")]
        return ["SELECT", *indented([*listed, *items[-1]]), f"FROM {source}"]

    def _refuse_clashes(self, outputs: list[str], read_too: bool = False) -> None:
        passed_on = self.tree.schema.names if self.kept is None else self.kept
        read = [column.column.name for column in self.columns.values()] if read_too else []
        inputs = {self.dialect.name_key(name): name for name in (*passed_on, *read)}
        advice = "Rename one, or name the columns to keep."
        refuse_twins(self.dialect, [*inputs.values(), *outputs], advice)


def _one_line(lines: Lines) -> str:
    """Lines that hold no comment, joined."""
    parts = [line.lstrip(" ") for line in lines]
    joined = parts[0]
    for part in parts[1:]:
        joined += part if joined.endswith("(") or part.startswith(")") else f" {part}"
    return joined
