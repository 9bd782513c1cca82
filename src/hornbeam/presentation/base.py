"""What a kind of target has to put into words. Each kind is a subclass of `Wording`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np

from hornbeam.arrays import Array, Flags, Floats
from hornbeam.codes import Mark
from hornbeam.errors import quoted
from hornbeam.presentation.terminal import CLASS_COLOURS, Screen
from hornbeam.table.dataset import Dataset
from hornbeam.tree.data import TreeData
from hornbeam.wording import amount, counted, figure, p_value, series

if TYPE_CHECKING:
    from hornbeam.evaluation.scores import Evaluation, Fold

Goal: TypeAlias = tuple[Callable[[Array], Flags], str]  # a test of predictions, and its words
BY_HAND = "This decision was set by hand."
CHOSEN_BY = {Mark.FORCED: "forced", Mark.BY_HAND: "by hand"}


@dataclass(frozen=True)
class PrintedColumn:
    """One column beside a printed tree's nodes."""

    title: str
    cell: Callable[[int], str]
    side: str = ">"
    leaves_only: bool = False


@dataclass(frozen=True)
class Wording(ABC):
    """One tree's nodes and scores as text. The options are those of `export_text`."""

    noun: ClassVar[str]  # for what a row's target is
    metric: ClassVar[str]
    rate_heading: ClassVar[str]  # in a check for drift
    expected_name: ClassVar[str]  # for the output that ranks the rows
    ranking_name: ClassVar[str]
    interval_name: ClassVar[str]
    unkept: ClassVar[str] = "The means and spreads"  # by some of scikit-learn's trees
    bulk: ClassVar[str] = "rows"  # what a segment has a share of
    exposure_name: ClassVar[str] = "exposure"

    tree: TreeData
    screen: Screen = field(default_factory=Screen)
    decimals: int | None = None
    show_weights: bool = False
    has_bars: bool = True

    # Sentences

    @abstractmethod
    def prediction(self, prediction: Any, node: int = 0) -> str:
        """A label, or a number rounded to suit the spread at `node`."""

    def conclusion(self, prediction: Any, node: int = 0) -> str:
        """The same, with what it is if the target's name does not say."""
        return self.prediction(prediction, node)

    @property
    def subject(self) -> str:
        """What is predicted."""
        return self.tree.targets[0].name

    @property
    def scale_name(self) -> str:
        """What the predicted figures are of."""
        return self.subject

    @property
    def exported(self) -> str:
        """What an exported program predicts, to follow "Predicts"."""
        return quoted(self.subject)

    def significance(self, node: int) -> str:
        """`p = 0.041`, at a split that was tested."""
        return p_value(float(self.tree.significance[node, 1])) if self.tree.is_tested(node) else ""

    def leaf_title(self, leaf: int) -> str:
        """`Leaf 4`, or `Leaf 4 ("Subprime")`."""
        name = self.tree.segment_names.get(leaf)
        return f"Leaf {leaf}" + ("" if name is None else f" ({quoted(name)})")

    def chosen_by(self, node: int) -> str:
        """A word for a split that a user chose; empty for any other node."""
        is_split = self.tree.n_children[node] > 0
        return CHOSEN_BY.get(self.tree.mark[node], "") if is_split else ""

    def cuts_by_hand(self, leaf: int) -> str:
        """A sentence on the splits above a leaf that were made by hand, if there are any."""
        tree = self.tree
        above = tree.path(leaf)[:-1] if tree.settings.edited else []
        names = {tree.asked(node).name: None for node in above if tree.mark[node] == Mark.BY_HAND}
        return f"Split by hand on {series(list(names))}." if names else ""

    @property
    def origin(self) -> str:
        """`learnt from 891 rows`."""
        settings, rows = self.tree.settings, counted(round(self.tree.rows[0]), "row")
        if settings.recounted:
            return f"{'shaped by hand and ' * settings.edited}recounted on {rows}"
        return f"shaped by hand on {rows}" if settings.edited else f"learnt from {rows}"

    @property
    def guesses(self) -> str:
        """A sentence on what an imported tree could not know, if there is anything."""
        if not self.tree.settings.guessed_statistics:
            return ""
        return f"{self.unkept} are estimates, since scikit-learn does not keep them."

    def without_rows(self, node: int) -> str:
        """How a node that no row reached gets its prediction, to follow "it"."""
        tree = self.tree
        if node in tree.overruled:
            return "follows the decision set by hand"
        is_inherited = np.array_equal(tree.value[node], tree.value[tree.parent[node]])
        return "follows the node above" if is_inherited else "keeps its earlier prediction"

    @abstractmethod
    def observation(self, node: int) -> str:
        """What training saw at a node: `96% "Adelie"`, or `mean 3.2, sd 0.5`."""

    @abstractmethod
    def overview(self, data: Dataset | None = None) -> str:
        """Some rows' targets in brief, or else those of training: `30% bad`."""

    @abstractmethod
    def loss_name(self) -> str:
        """What pruning lowers."""

    @abstractmethod
    def loss_saved(self, saved: float) -> str:
        """By how much lookahead's subtree beat the greedy one, to follow "this split"."""

    @abstractmethod
    def goal(self, to: Any, now: Any) -> Goal:
        """What `what_if` is to aim for."""

    def read_goal(self, text: str) -> Any:
        """That aim, from the command line."""
        return text

    def kind_of(self, prediction: Any) -> Any:
        """Predictions of one kind are not worth offering as different alternatives."""
        return prediction

    @property
    def by_weight(self) -> str:
        return " by weight" * self.tree.settings.by_weight

    def evidence(self, node: int) -> str:
        if self.tree.rows[node] == 0:
            return f"no training rows, so it {self.without_rows(node)}"
        return f"{counted(self.tree.rows[node], 'row')}, {self.observation(node)}"

    def adjustment(self, node: int) -> str:
        """Why a node's prediction is not simply what its rows show; empty if it is."""
        return BY_HAND if node in self.tree.overruled else self._own_adjustment(node)

    def ruling(self, node: int) -> str:
        """Why a node decides as it does from its outputs, if that needs saying."""
        return BY_HAND if node in self.tree.overruled else self.overruling(self.tree.value[node])

    def leans(self, node: int, by: float = 1e-9) -> bool:
        """Whether a node's outputs differ from its rows' own, and were not set by hand."""
        tree = self.tree
        moved = np.abs(tree.value[node] - tree.observed[node]).max() > by * tree.outcome.scale
        return bool(moved and tree.weight[node] and node not in tree.overruled)

    def _own_adjustment(self, node: int) -> str:
        settings, said = self.tree.settings, []
        if by_median := settings.criterion == "absolute_error":
            said.append("The prediction is based on the median, not the mean.")
        if self.leans(node):
            if settings.shrinkage:
                said.append("Shrinkage pulls the prediction towards the nodes above.")
            elif settings.guide:
                if self.leans(node, by=0.005):  # enough to be seen
                    said.append("The prediction leans from these rows towards the guide's.")
            elif settings.monotonic_cst and not by_median:
                said.append("A monotonic constraint holds the prediction back.")
        return " ".join(said)

    def overruling(self, outputs: Floats) -> str:
        """Why costs or a cut-off decide as they do from a row of outputs, if that needs saying."""
        return ""

    def distribution(self, node: int) -> str:
        """A sentence on a node's quartiles, if it has any."""
        return ""

    def impurity(self, node: int) -> str:
        """A node's impurity, with the arithmetic that gives it if that is worth showing."""
        return figure(float(self.tree.impurity[node])) + self.tree.outcome.criterion.unit

    # Scores

    @abstractmethod
    def score(self, score: float) -> str: ...

    @abstractmethod
    def rate(self, rate: float) -> str:
        """A class's rate, or a mean."""

    def output_name(self, focus: int) -> str:
        """`chance of "bad"`, or `prediction`."""
        return "prediction"

    def shift(self, change: float) -> str:
        """A rise or fall of such a figure, with its sign."""
        return ("-" if change < 0 else "+") + self.rate(abs(change))

    @abstractmethod
    def rate_name(self, focus: int) -> str:
        """The heading for such figures: `bad`, or `mean`."""

    @abstractmethod
    def rate_title(self, focus: int) -> str:
        """The same, where there is room: `Rate of "bad"`, or `Mean price`."""

    @abstractmethod
    def rate_in_words(self, rate: float, focus: int) -> str:
        """`5.2% "bad"`, or `mean price 170`."""

    @abstractmethod
    def total_name(self, focus: int) -> str:
        """What gains are shares of: `the "bad" rows`, or `the total price`."""

    @property
    @abstractmethod
    def cell_format(self) -> str:
        """How a spreadsheet is to show a `rate`."""

    def tick(self, rate: float) -> str:
        """A round `rate` on an axis."""
        return f"{rate:z,.10g}"

    def quartiles(self, quartiles: Iterable[float] | None) -> str:
        return "-" if quartiles is None else " / ".join(map(self.rate, quartiles))

    def counted_columns(self) -> dict[str, tuple[str, Callable[[Any], str]]]:
        """For further fields of a `Segment`: each one's heading, and how its figures are shown."""
        return {}

    def leaf_prediction(self, prediction: Any) -> str:
        return str(prediction)

    @abstractmethod
    def score_sentence(self, result: "Evaluation", folds: "Sequence[Fold]", extent: str) -> str:
        """The held-out score beside the baseline's. `extent` says on how many rows."""

    def verdict(self, result: "Evaluation", folds: "Sequence[Fold]", extent: str) -> list[str]:
        """Lines on what the held-out rows showed, with the gist in the first."""
        first, *rest = self.score_sentence(result, folds, extent).split("\n")
        no_better = " That is no better than the baseline." * (not self.is_better(result))
        return [first + no_better * (not self.warning(result)), *rest]

    def is_better(self, result: "Evaluation") -> bool:
        """Whether the tree beats the baseline."""
        return result.mean > result.baseline

    def warning(self, result: "Evaluation") -> str:
        """What must be said before anything else, if the result is bad enough."""
        return ""

    @abstractmethod
    def score_tables(self, result: "Evaluation") -> Iterator[list[str]]:
        """The details of an evaluation, as blocks of lines."""

    # The columns of a printed tree

    @abstractmethod
    def columns(self) -> Iterator[PrintedColumn]:
        """Those after the count of rows and the weight, for a tree with one target."""

    @abstractmethod
    def target_column(self, at: int) -> PrintedColumn:
        """The one column for each of several targets."""

    def size_columns(self) -> Iterator[PrintedColumn]:
        yield PrintedColumn("rows", lambda node: amount(self.tree.rows[node]))
        if self.is_weighted:
            yield PrintedColumn("weight", lambda node: amount(self.tree.weight[node]))

    def footnotes(self) -> Iterator[str]:
        """What the columns need said of them."""
        yield from ()

    def when_folded(self, node: int) -> str:
        """What a folded node adds to its count of leaves."""
        return ""

    def colour(self, node: int, target: int = 0) -> str:
        return CLASS_COLOURS[0]

    @cached_property
    def is_weighted(self) -> bool:
        return not np.allclose(self.tree.weight, self.tree.rows, rtol=1e-9, atol=0)

    def bars(self, shares: Floats) -> PrintedColumn:
        def bar(node: int) -> str:
            is_drawn = self.has_bars and self.tree.weight[node] > 0
            return self.screen.meter(shares[node], self.colour(node)) if is_drawn else ""

        return PrintedColumn("", bar, "<", leaves_only=True)
