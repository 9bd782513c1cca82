"""The flags of the commands that learn, and the parameters that they stand for."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from hornbeam.cli.flags import AsJson, check_outputs
from hornbeam.cli.messages import note
from hornbeam.errors import HornbeamError
from hornbeam.settings import Algorithm, CriterionName, Settings, Task
from hornbeam.wording import flag_of

# The flags that only some learners take, each with its parameter.
PARAMETERS = {
    name: {"max_leaves": "max_leaf_nodes", "cost": "costs", "first_split": "forced_splits"}.get(
        name, name
    )
    for name in (
        *("criterion", "max_leaves", "min_samples_split", "min_samples_leaf", "prune_by"),
        *("thresholds", "search", "shrinkage", "cost", "first_split", "confidence", "min_cases"),
    )
}

_problem = partial(Option, rich_help_panel="What to learn")
_method = partial(Option, rich_help_panel="How to learn")


@dataclass(frozen=True)
class ProblemFlags:
    """What to predict, from what, and within what size."""

    target: Annotated[
        str | None, _problem(metavar="COLUMN", help="The column to predict. Default: the last.")
    ] = None
    task: Annotated[
        Task | None,
        _problem(help="Default: classification for text, or for at most 20 whole numbers."),
    ] = None
    drop: Annotated[
        list[str] | None, _problem(metavar="COLUMN", help="Leave this column out. Repeat for more.")
    ] = None
    keep: Annotated[
        list[str] | None,
        _problem(metavar="COLUMN", help="Learn from a column that seems only to name the rows."),
    ] = None
    weight: Annotated[
        str | None,
        _problem(metavar="COLUMN", help="The column that says how much each row counts."),
    ] = None
    group: Annotated[
        str | None,
        _problem(metavar="COLUMN", help="Rows that share this column's value stay in one fold."),
    ] = None
    max_depth: Annotated[
        int | None, _method(min=1, metavar="N", help="The most questions on any path.")
    ] = None
    max_leaves: Annotated[int | None, _method(min=2, metavar="N", help="The most leaves.")] = None
    cost: Annotated[
        list[str] | None,
        _method(
            metavar="TRUE:PREDICTED=COST", help="What one kind of mistake costs; others cost 1."
        ),
    ] = None
    seed: Annotated[
        int, _method(min=0, max=2**32 - 1, metavar="N", help="Seeds the folds. Default: 0.")
    ] = 0
    jobs: Annotated[
        int | None, _method(metavar="N", help="Threads to use. Default: every core.")
    ] = None

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise HornbeamError("--jobs cannot be 0. Leave it out to use every core.")


@dataclass(frozen=True)
class LearningFlags(ProblemFlags):
    """How to learn. A flag that was not given is None, so that a misplaced one can be refused."""

    algorithm: Annotated[Algorithm | None, _method(help="Default: cart.")] = None
    criterion: Annotated[
        CriterionName | None, _method(help="What a split lowers. Default: gini or squared_error.")
    ] = None
    min_samples_split: Annotated[
        str | None, _method(metavar="N", help="Split no node of fewer rows; a count or a fraction.")
    ] = None
    min_samples_leaf: Annotated[
        str | None, _method(metavar="N", help="Make no leaf of fewer rows; a count or a fraction.")
    ] = None
    prune: Annotated[
        Literal["cv", "1se", "holdout", "none"] | None,
        _method(help="How to choose the size. Default: cv, unless depth or leaves are limited."),
    ] = None
    prune_by: Annotated[
        Literal["error", "impurity"] | None,
        _method(help="Default: error. Use impurity for probabilities and rare classes."),
    ] = None
    thresholds: Annotated[
        Literal["round", "midpoint", "observed"] | None,
        _method(help="Where a cut goes between two values. Default: round."),
    ] = None
    search: Annotated[
        Literal["greedy", "lookahead"] | None,
        _method(help="Default: greedy. Lookahead needs --max-depth or --max-leaves."),
    ] = None
    shrinkage: Annotated[
        str | None, _method(metavar="N|cv", help="Pull small leaves towards their ancestors.")
    ] = None
    first_split: Annotated[
        str | None, _method(metavar="COLUMN[=CUT]", help="Force the first question.")
    ] = None
    confidence: Annotated[
        float | None, _method(metavar="X", help="For c45: lower prunes more. Default: 0.25.")
    ] = None
    min_cases: Annotated[
        int | None,
        _method(min=1, metavar="N", help="For c45: the rows that two branches need. Default: 2."),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, others in self.unsuited(self.learner_name).items():
            flag = f"--prune {self.prune}" if name == "prune" else flag_of(name)
            raise HornbeamError(
                f"{flag} does not apply to --algorithm {self.learner_name}; "
                f"it is for {' and '.join(others)}."
            )
        if self.prune_by and not self.pruning:
            raise HornbeamError("--prune-by does nothing without pruning. Add --prune cv.")
        if self.search == "lookahead" and not self.is_limited:
            raise HornbeamError("--search lookahead needs --max-depth or --max-leaves.")
        if self.confidence is not None and not 0 < self.confidence <= 0.5:
            raise HornbeamError("--confidence must be above 0 and at most 0.5.")

    @property
    def learner_name(self) -> str:
        return self.algorithm or Settings().algorithm

    def unsuited(self, algorithm: str) -> dict[str, list[str]]:
        """The flags given that an algorithm does not take, each with the algorithms that do."""
        needs = {name: each for name, each in PARAMETERS.items() if getattr(self, name) is not None}
        needs |= {} if self.prune in (None, "none") else {"prune": "cv"}
        takers = {name: algorithms_with(parameter) for name, parameter in needs.items()}
        return {name: others for name, others in takers.items() if algorithm not in others}

    @property
    def cross_validates(self) -> bool:
        return self.learner_name in algorithms_with("cv")

    @property
    def is_limited(self) -> bool:
        return self.max_depth is not None or self.max_leaves is not None

    @property
    def pruning(self) -> str | None:
        """The `prune` parameter, for a learner that cross-validates."""
        if self.prune is None:
            return None if self.is_limited else "cv"
        return None if self.prune == "none" else self.prune

    def tell_defaults(self) -> None:
        """Name the flags that were assumed, where Python's estimators would assume otherwise."""
        taken = [] if self.thresholds else ["--thresholds round"]
        if self.prune is None and self.pruning:
            taken.append("--prune cv")
        if taken and self.cross_validates:
            note(f"Using {' and '.join(taken)}.")


@dataclass(frozen=True)
class ResultFlags:
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="Save the tree in this file.")
    ] = None
    report: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a report, as one HTML page.")
    ] = None
    no_score: Annotated[
        bool, Option("--no-score", help="Skip the held-out score, which needs more trees grown.")
    ] = False
    depth: Annotated[
        int | None, Option(min=0, metavar="N", help="Print the tree down to this depth.")
    ] = None
    as_json: AsJson = False

    def check(self, data: Path) -> None:
        if "-" in (str(self.output), str(self.report)):
            raise HornbeamError("The tree is printed to standard output; name a file to save in.")
        check_outputs([self.output, self.report], [data])


def algorithms_with(parameter: str) -> list[str]:
    from hornbeam.learners.registry import LEARNERS
    from hornbeam.outcomes.registry import OUTCOMES

    return [
        name
        for name, learner in LEARNERS.items()
        if any(parameter in learner.parameters(outcome) for outcome in OUTCOMES)
    ]
