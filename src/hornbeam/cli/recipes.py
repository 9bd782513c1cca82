"""From the learning flags to a recipe.

Names and labels in a flag may hold the signs of its grammar, as `<=50K` does, so each is matched
against the table's own rather than split blindly.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from hornbeam.cli.learning import LearningFlags, ProblemFlags
from hornbeam.codes import DEFAULT_ALGORITHM, Task
from hornbeam.errors import HornbeamError, not_found, quoted
from hornbeam.learners.recipe import Recipe
from hornbeam.learners.registry import LEARNERS
from hornbeam.outcomes.registry import outcome_for, outcome_of
from hornbeam.table.cells import level_code
from hornbeam.table.events import KEYWORDS
from hornbeam.table.files.names import find_column
from hornbeam.table.schema import Column
from hornbeam.table.targets import LARGEST
from hornbeam.tuning.search import Tuning


def recipe_for(
    flags: ProblemFlags, task: Task, classes: Sequence[Any], columns: Sequence[str]
) -> Recipe:
    """What `fit`'s flags ask for; or, given only those that `tune` has too, a search."""
    given: dict[str, Any] = {"max_depth": flags.max_depth, "max_leaf_nodes": flags.max_leaves}
    given |= {"random_state": flags.seed, "n_jobs": flags.jobs, "positive": flags.positive}
    given["costs"] = flags.cost and parse_costs(flags.cost, classes)
    kind: type[Recipe] = Tuning
    learner, outcome = LEARNERS[DEFAULT_ALGORITHM], outcome_for(task)
    if isinstance(flags, LearningFlags):
        kind, learner = Recipe, LEARNERS[flags.learner_name]
        if flags.criterion and task not in KEYWORDS:  # those have one criterion, Poisson's
            outcome, given["criterion"] = outcome_of(flags.criterion), flags.criterion
        given |= {
            name: getattr(flags, name)
            for name in ("prune_by", "search", "confidence", "min_cases", "alpha")
        }
        given |= {
            "min_samples_split": parse_size("--min-samples-split", flags.min_samples_split, 2),
            "min_samples_leaf": parse_size("--min-samples-leaf", flags.min_samples_leaf, 1),
            "shrinkage": parse_shrinkage(flags.shrinkage),
            "forced_splits": parse_first_split(flags.first_split, columns),
            "prune": flags.pruning if flags.cross_validates else flags.prune != "none",
            "thresholds": flags.thresholds or "round",
        }
    known = learner.all_parameters(outcome)
    return kind(learner, outcome, {k: v for k, v in given.items() if k in known and v is not None})


def parse_costs(entries: Sequence[str], classes: Sequence[Any]) -> dict[tuple[Any, Any], float]:
    """`TRUE:PREDICTED=COST` entries as the estimators' `costs`."""

    labels = Column("", "category", tuple(classes))
    costs: dict[tuple[Any, Any], float] = {}
    for entry in entries:
        pair, _, amount = entry.rpartition("=")
        if ":" not in pair or not 0 <= _number(amount) <= LARGEST:
            raise HornbeamError(
                f"--cost takes TRUE:PREDICTED=COST, with COST from 0 to 1e90, not {quoted(entry)}."
            )
        for sides in _cuts(pair, ":"):
            true, predicted = (level_code(labels, side) for side in sides)
            if true is not None and predicted is not None:
                break
        else:
            raise not_found("class", sides[true is not None], classes)
        if costs.setdefault((classes[true], classes[predicted]), float(amount)) != float(amount):
            raise HornbeamError(f"--cost gives two different costs for {quoted(pair)}.")
    return costs


def parse_first_split(text: str | None, columns: Sequence[str]) -> dict[str, Any] | None:
    """`COLUMN[=CUT]` as the estimators' `forced_splits`."""
    if text is None:
        return None
    return dict(zip(("column", "threshold"), column_and_rest(text, columns), strict=True))


def column_and_rest(text: str, columns: Sequence[str]) -> tuple[str, str | None]:
    """The two parts of `COLUMN[=REST]`."""
    for name, rest in [(text, None), *_cuts(text, "=")]:
        with suppress(HornbeamError):
            return find_column(name, columns), rest
    raise not_found("column", text.partition("=")[0], columns)


def parse_size(flag: str, text: str | None, least: int) -> float | None:
    """A count of rows, or a fraction of the table."""
    if text is None:
        return None
    size = _number(text)
    if size >= least and size.is_integer():
        return int(size)
    if 0 < size < 1:
        return size
    raise HornbeamError(
        f"{flag} takes a count of at least {least} or a fraction below 1, not {quoted(text)}."
    )


def parse_shrinkage(text: str | None) -> float | str | None:
    if text is None or text == "cv":
        return text
    if not 0 <= _number(text) < math.inf:
        raise HornbeamError(f"--shrinkage takes a number of at least 0, or cv, not {quoted(text)}.")
    return float(text)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def _cuts(text: str, sign: str) -> Iterator[tuple[str, str]]:
    """Every way to cut the text in two at a sign."""
    return ((text[:at].strip(), text[at + 1 :].strip()) for at, c in enumerate(text) if c == sign)
