"""Which column of a training file plays which part, by the flags or by a guess that is told."""

import re
import shlex
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from hornbeam.cli.learning import ProblemFlags
from hornbeam.cli.messages import note, warn
from hornbeam.cli.recipes import column_and_rest, parse_first_split
from hornbeam.errors import HornbeamError, quoted
from hornbeam.table.arrow import is_numeric, to_numpy
from hornbeam.table.dataset import Extras
from hornbeam.table.files.blocks import ROW_WEIGHT
from hornbeam.table.files.identifiers import row_naming_columns
from hornbeam.table.files.names import find_column, find_columns
from hornbeam.table.files.options import ReadOptions
from hornbeam.tree.data import TreeData
from hornbeam.wording import listed

_OF_COUNTS = re.compile(r"freq(uency|uencies)?|counts?|n", re.IGNORECASE)


@dataclass(frozen=True)
class Roles:
    """What the flags make of a file's columns."""

    target: str
    weight: str | None
    group: str | None
    beside: Extras  # the names of those columns
    event_label: str | None
    aside: set[str]  # with all those but the target, the columns that are dropped

    @classmethod
    def of(cls, names: list[str], flags: ProblemFlags) -> "Roles":
        event, label = (None, None) if flags.event is None else column_and_rest(flags.event, names)
        given = {"--weight": flags.weight, "--frequency": flags.frequency}
        given |= {"--exposure": flags.exposure, "--event": event}
        found = {flag: None if x is None else find_column(x, names) for flag, x in given.items()}
        for one, other in combinations(found, 2):
            if found[one] and found[one] == found[other]:
                raise HornbeamError(f"{one} and {other} cannot both name {quoted(found[one])}.")
        weight, *beside = found.values()
        group = None if flags.group is None else find_column(flags.group, names)
        aside = {*find_columns(flags.drop or (), names), *filter(None, (weight, group, *beside))}
        if ROW_WEIGHT in set(names) - aside:
            weight, aside = weight or ROW_WEIGHT, aside | {ROW_WEIGHT}
        target = _choose_target(flags.target, names, aside)
        return cls(target, weight, group, Extras(*beside), label, aside)

    def features(self, table: Any, flags: ProblemFlags, options: ReadOptions) -> Any:
        """The columns to learn from."""
        names, unusable = table.column_names, {self.target, *self.aside}
        wanted = find_columns([*(flags.keep or ()), *options.categorical], names)
        for flag, entries in (("--ordered", flags.ordered), ("--monotone", flags.monotone)):
            for name, _ in (column_and_rest(entry, names) for entry in entries or ()):
                if (flag, name) == ("--ordered", self.target):
                    continue
                if name in unusable:
                    raise HornbeamError(f"{flag} needs {quoted(name)} among the tree's columns.")
                wanted.append(name)
        if forced := parse_first_split(getattr(flags, "first_split", None), names):
            if (first := forced["column"]) in unusable:
                raise HornbeamError(
                    f"--first-split needs {quoted(first)} among the tree's columns."
                )
            wanted.append(first)
        if not (X := _without_row_names(_without(table, unusable), wanted)).num_columns:
            raise HornbeamError(
                f"Apart from {quoted(self.target)}, no column is left to learn from."
            )
        return X

    def offer_frequency(self, table: Any) -> None:
        """Counts that are taken for weights, or for one more column, give a different tree."""
        if self.beside.frequency:
            return
        name, *others = [x for x in table.column_names if is_numeric(table[x])] or [""]
        if self.weight and _are_counts(table[self.weight]):
            name = quoted(self.weight)
            note(
                f"{name} holds whole numbers. If each row stands for that many, use --frequency "
                f"{name}: limits, tests and folds count rows, not weights."
            )
        elif (
            name not in self.aside
            and not others
            and _OF_COUNTS.fullmatch(name)
            and _are_counts(table[name])
        ):
            note(f"If {quoted(name)} counts the cases in each row, add --frequency {quoted(name)}.")

    def doubt_event(self) -> None:
        if (name := self.beside.event) and self.event_label is None and "censor" in name.lower():
            warn(
                f"1 in {quoted(name)} is read as an event. If it means censored, pass --event "
                f"{shlex.quote(f'{name}=0')}."
            )

    def stamp(self, tree: TreeData, options: ReadOptions) -> TreeData:
        """The tree with a record of the flags that later commands reuse."""
        return tree.with_settings(
            weight_column=self.weight,
            frequency_column=self.beside.frequency,
            group_column=self.group,
            missing_markers=options.missing,
            encoding=options.encoding,
        )


def _are_counts(cells: Any) -> bool:
    distinct = to_numpy(cells.unique(), float)
    return bool((distinct % 1 == 0).all() and distinct.min() >= 0 and distinct.max() > 1)


def _choose_target(given: str | None, names: list[str], aside: set[str]) -> str:
    if given is not None:
        if (target := find_column(given, names)) in aside:
            raise HornbeamError(
                f"{quoted(target)} is the target, so --drop, --weight and --group cannot name "
                "it, nor can --frequency, --exposure and --event."
            )
        return target
    free = [name for name in names if name not in aside]
    if not free:
        raise HornbeamError("No column is left to predict.")
    note(f"Predicting the last column, {quoted(free[-1])}; --target chooses another.")
    return free[-1]


def _without_row_names(X: Any, wanted: list[str]) -> Any:
    naming = [name for name in row_naming_columns(X) if name not in wanted]
    if naming:
        note(
            f"Left out {listed(naming)}, which only {'names' if len(naming) == 1 else 'name'} "
            f"the rows; --keep {quoted(naming[0])} keeps {'it' if len(naming) == 1 else 'one'}."
        )
    return _without(X, set(naming))


def _without(table: Any, names: set[str]) -> Any:
    """Arrow's own `drop_columns` copies the whole schema for each column that it drops."""
    return table.select([at for at, name in enumerate(table.column_names) if name not in names])
