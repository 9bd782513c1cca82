"""The flags of the commands that learn, and the parameters that they stand for."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from hornbeam.cli.flags import OUTPUT, check_outputs, json_switch, option, switch
from hornbeam.cli.messages import note
from hornbeam.codes import DEFAULT_ALGORITHM, Algorithm, ChosenCriterion, Task
from hornbeam.errors import HornbeamError
from hornbeam.wording import flag_of, series

# The flags whose parameters have other names.
_RENAMED = {"max_leaves": "max_leaf_nodes", "cost": "costs", "first_split": "forced_splits"}
_RENAMED |= {"monotone": "monotonic_cst"}
_OF_SOME_LEARNERS = (
    *("criterion", "max_leaves", "min_samples_split", "min_samples_leaf", "prune_by"),
    *("thresholds", "search", "shrinkage", "cost", "first_split", "confidence", "min_cases"),
    *("monotone", "ordered", "alpha"),
)

_problem = partial(option, rich_help_panel="What to learn")
_method = partial(option, rich_help_panel="How to learn")


@dataclass(frozen=True)
class ProblemFlags:
    """What to predict, from what, and within what size."""

    target: str | None = _problem("The column to predict. Default: the last.", "COLUMN")
    task: Task | None = _problem(
        "Default: classification for text, or for at most 20 whole numbers."
    )
    positive: str | None = _problem("The class whose rate is shown. Default: the rarer.", "LABEL")
    ordered: list[str] | None = _problem(
        "Keep a column's categories in order, lowest first. Repeat for more.", "COLUMN[=A,B,C]"
    )
    drop: list[str] | None = _problem("Leave this column out. Repeat for more.", "COLUMN")
    keep: list[str] | None = _problem(
        "Learn from a column that seems only to name the rows.", "COLUMN"
    )
    weight: str | None = _problem("The column that says how much each row counts.", "COLUMN")
    frequency: str | None = _problem(
        "The column that says how many rows each stands for.", "COLUMN"
    )
    exposure: str | None = _problem(
        "Predict a rate: the target counts events, and this is their time at risk.", "COLUMN"
    )
    event: str | None = _problem(
        "Predict survival: the target is a time, and this says if the event came then.",
        "COLUMN[=VALUE]",
    )
    group: str | None = _problem("Rows that share this column's value stay in one fold.", "COLUMN")
    max_depth: int | None = _method("The most questions on any path.", "N", min=1)
    max_leaves: int | None = _method("The most leaves.", "N", min=2)
    cost: list[str] | None = _method(
        "What one kind of mistake costs; others cost 1.", "TRUE:PREDICTED=COST"
    )
    monotone: list[str] | None = _method(
        "The rate, or the mean, may only rise or only fall with this column.", "COLUMN=up|down"
    )
    seed: int = _method(
        "Seeds all that is random. Default: 0.", "N", min=0, max=2**32 - 1, default=0
    )
    jobs: int | None = _method("Threads to use. Default: every core.", "N")

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise HornbeamError("--jobs cannot be 0. Leave it out to use every core.")


@dataclass(frozen=True)
class LearningFlags(ProblemFlags):
    """How to learn. A flag that was not given is None, so that a misplaced one can be refused."""

    algorithm: Algorithm | None = _method("Default: cart. ctree splits by tests of significance.")
    criterion: ChosenCriterion | None = _method(
        "What a split lowers. Default: gini or squared_error."
    )
    min_samples_split: str | None = _method(
        "Split no node of fewer rows; a count or a fraction.", "N"
    )
    min_samples_leaf: str | None = _method(
        "Make no leaf of fewer rows; a count or a fraction.", "N"
    )
    prune: Literal["cv", "1se", "holdout", "none"] | None = _method(
        "How to choose the size. Default: cv, unless depth or leaves are limited."
    )
    prune_by: Literal["error", "impurity"] | None = _method(
        "Default: error. Use impurity for probabilities and rare classes."
    )
    thresholds: Literal["round", "midpoint", "observed"] | None = _method(
        "Where a cut goes between two values. Default: round."
    )
    search: Literal["greedy", "lookahead"] | None = _method(
        "Default: greedy. Lookahead needs --max-depth or --max-leaves."
    )
    shrinkage: str | None = _method("Pull small leaves towards their ancestors.", "N|cv")
    first_split: str | None = _method("Force the first question.", "COLUMN[=CUT]")
    confidence: float | None = _method("For c45: lower prunes more. Default: 0.25.", "X")
    min_cases: int | None = _method(
        "For c45: the rows that two branches need. Default: 2.", "N", min=1
    )
    alpha: float | None = _method(
        "For ctree: the p-value that a split must beat. Default: 0.05.", "X"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, others in self.unsuited(self.learner_name).items():
            flag = f"--prune {self.prune}" if name == "prune" else flag_of(name)
            raise HornbeamError(
                f"{flag} does not apply to --algorithm {self.learner_name}; "
                f"it is for {series(others)}."
            )
        if self.prune_by and not self.pruning:
            raise HornbeamError("--prune-by does nothing without pruning. Add --prune cv.")
        if self.search == "lookahead" and not self.is_limited:
            raise HornbeamError("--search lookahead needs --max-depth or --max-leaves.")
        is_free = (
            self.search == "lookahead" or self.shrinkage not in (None, "0") or self.first_split
        )
        if self.monotone and is_free:
            raise HornbeamError(
                "--monotone cannot be kept under --search lookahead, --shrinkage or --first-split."
            )
        if self.confidence is not None and not 0 < self.confidence <= 0.5:
            raise HornbeamError("--confidence must be above 0 and at most 0.5.")
        if self.alpha is not None and not 0 < self.alpha <= 1:
            raise HornbeamError("--alpha must be above 0 and at most 1, such as 0.05.")

    @property
    def learner_name(self) -> str:
        return self.algorithm or DEFAULT_ALGORITHM

    def unsuited(self, algorithm: str) -> dict[str, list[str]]:
        """The flags given that an algorithm does not take, each with the algorithms that do."""
        given = (name for name in _OF_SOME_LEARNERS if getattr(self, name) is not None)
        needs = {name: _RENAMED.get(name, name) for name in given}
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
    output: Path | None = option("Save the tree in this file.", "MODEL", names=OUTPUT)
    report: Path | None = option("Also write a report, as one HTML page.", "FILE")
    no_score: bool = switch("Skip the held-out score, which needs more trees grown.")
    depth: int | None = option("Print the tree down to this depth.", "N", min=0)
    as_json: bool = json_switch()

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
