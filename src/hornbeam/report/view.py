"""What a kind of target has to show in a report. Each kind is a subclass of `View`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from hornbeam.arrays import ratio
from hornbeam.evaluation.scores import Evaluation, Fold, summarise
from hornbeam.outcomes.base import Predictions
from hornbeam.presentation.registry import wording_of
from hornbeam.rendering.figures.registry import style_of
from hornbeam.rendering.figures.style import Pieces
from hornbeam.report.assessment import Assessment
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted, percent, to_scale

FEW_ROWS = 10  # in a leaf


@dataclass(frozen=True)
class NodeCard:
    """A node at a glance."""

    outcome: str
    colour: str
    rows: str
    pieces: Pieces = field(default_factory=list)  # of its bar, as shares of the whole
    rate: str = ""  # under the outline's heading
    reading: str = ""  # on a leaf's card, where there is no heading
    chance: str = ""  # if that, and not the rate, is what the bar's line decides on
    test: str = ""  # a split's p-value, or that a user chose it
    name: str = ""
    is_overruled: bool = False


@dataclass(frozen=True)
class Lead:
    """The first thing to say of a tree that ranks. If it is judged by that alone, it has bars."""

    clause: str
    measure: str = ""
    bars: list[tuple[str, str, float]] = field(default_factory=list)  # label, figure and length


class View(ABC):
    """A tree and its test in the page's words, with the names and colours of its pictures.

    One loss leads a report: the error rate, the cost of mistakes or the typical error.
    """

    over_folds = "the tests’ average"  # what the score of several folds is
    rate_measure = "How often it is right"  # where the loss is a share
    css_class: ClassVar[str]

    mark: float | None = None  # where the bars have a line
    is_rate = False  # the loss is a share of the rows
    shows_rates = False  # segments are ranked by a share, and not by an amount
    rated: int | None = None  # the class whose rate says more of a leaf than its decision does

    def __init__(self, test: Assessment) -> None:
        self.test, self.tree, self.style = test, test.tree, style_of(test.tree)
        self.wording = wording_of(test.tree)
        self.target, self.by_weight = self.style.target, self.wording.by_weight

    # Nodes

    def card(self, node: int) -> NodeCard:
        rows = counted(round(self.tree.rows[node], 1), "row")
        bar = self.bar(node) if self.tree.weight[node] else ()
        decided, style = self.tree.decision[node, 0], self.style
        return replace(
            NodeCard(style.outcome(decided), style.decision_colour(decided), rows, *bar),
            chance=style.chance(node),
            test=self.wording.chosen_by(node) or self.wording.significance(node),
            name=self.tree.names.get(node, ""),
            is_overruled=node in self.tree.overruled,
        )

    @abstractmethod
    def bar(self, node: int) -> tuple[Pieces, str, str]:
        """The last three fields of a card."""

    @abstractmethod
    def in_sentence(self, decision: float) -> str:
        """An encoded prediction among other words."""

    @abstractmethod
    def support(self, node: int) -> str:
        """What follows a node's prediction in its panel."""

    @abstractmethod
    def contents(self, nodes: list[int]) -> Iterator[dict[str, Any]]:
        """For each node, the fields of its panel that show its targets."""

    @abstractmethod
    def diagram_parts(self) -> dict[str, Any]:
        """For the templates: the bars' `heading`, `caption` and any `key`."""

    @abstractmethod
    def page_parts(self) -> dict[str, Any]:
        """For the templates: the `confusion`, `residuals` or `curves`."""

    @abstractmethod
    def script_parts(self) -> dict[str, Any]:
        """What the page's script needs to predict a row."""

    # Rules

    @abstractmethod
    def rule_note(self) -> str:
        """What a word in the table of rules means."""

    @abstractmethod
    def in_training(self, leaf: int) -> str:
        """How a rule did on its training rows."""

    @abstractmethod
    def on_rows(self, rows: Predictions) -> str:
        """How it did on others."""

    def is_unsteady(self, leaf: int, rows: Predictions) -> bool:
        """Whether other trees' predictions for its rows mostly differ from its own."""
        return False

    # Scores

    @property
    @abstractmethod
    def loss_name(self) -> str: ...

    @abstractmethod
    def losses(self, result: Evaluation) -> tuple[float, float]:
        """The tree's loss, and the baseline's."""

    def loss_of(self, folds: Sequence[Fold]) -> float:
        """The loss that the curve of size shows."""
        return self.losses(summarise(folds, in_detail=False))[0]

    @property
    def curve_name(self) -> str:
        return self.loss_name

    @property
    def by_ranking(self) -> bool:
        """Whether the tree is judged by how it ranks rows, and not by its loss."""
        return False

    def ranking(self) -> Lead | None:
        """How well it ranks rows, where that comes before its loss."""
        return None

    def lead_could_be_luck(self) -> bool:
        """Whether the loss saved on each row averages less than two of its standard errors."""
        rows, errors = self.test.predictions, self.tree.outcome.errors
        saved = (errors(rows.truth, rows.cheapest) - errors(rows.truth, rows.predicted))[:, 0]
        saved, shares = saved / (np.abs(saved).max() or 1), rows.weights / rows.weights.sum()
        lead = shares @ saved
        return bool(lead < 2 * np.linalg.norm(ratio(shares * (saved - lead), rows.copies() ** 0.5)))

    def as_loss(self, error: Any) -> Any:
        """The loss that goes with a mean of `Outcome.errors`."""
        return error

    def remembered_loss(self, tree: TreeData) -> float:
        """The loss on the training rows, from what the leaves keep of them."""
        return float(self.as_loss(tree.outcome.training_error(tree.leaves)))

    def loss_text(self, loss: float) -> str:
        return percent(loss, 1) if self.is_rate else to_scale(loss, loss)

    @abstractmethod
    def claim(self, figure: str) -> str:
        """The leading measure as a clause."""

    @abstractmethod
    def constant(self) -> str:
        """The baseline's one answer."""

    @abstractmethod
    def rough_score(self, score: float) -> str: ...

    @abstractmethod
    def scores(self, result: Evaluation) -> dict[str, str]:
        """A column of the table of scores."""

    @abstractmethod
    def baselines(self, result: Evaluation) -> dict[str, str]: ...

    @abstractmethod
    def remembered_scores(self) -> dict[str, str]:
        """Training scores without the training rows."""

    def decision(self) -> str:
        """What a cut-off does to the rows that are scored."""
        return ""

    def caveats(self) -> Iterator[str]:
        """Warnings about the result that only this kind of target can need."""
        yield from ()
