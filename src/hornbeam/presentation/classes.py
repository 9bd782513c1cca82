"""Classes in words and in tables of text."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam.arrays import Array, Floats
from hornbeam.errors import not_found, quoted
from hornbeam.outcomes.base import TIE
from hornbeam.outcomes.classes import Classes, cost_factors
from hornbeam.presentation.base import Goal, PrintedColumn, Wording
from hornbeam.presentation.terminal import CLASS_COLOURS, display_width
from hornbeam.table.cells import level_code
from hornbeam.wording import amount, counted, of_class, percent

if TYPE_CHECKING:
    from hornbeam.evaluation.scores import Evaluation, Fold

FEW_CLASSES = 4  # up to this many, each class has a column of its own
MOST_TERMS = 6  # in the arithmetic of a node's impurity


class ClassWording(Wording):
    noun, metric, rate_heading = "class", "accuracy", "right"

    def prediction(self, prediction: Any, node: int = 0) -> str:
        return quoted(prediction)

    def observation(self, node: int) -> str:
        tree, decided = self.tree, self.tree.decision[node, 0]
        rate, chance = percent(tree.observed[node, decided]), percent(tree.value[node, decided])
        predicted = "" if chance == rate else f"; predicted chance {chance}"
        return f"{of_class(rate, tree.classes[decided])}{self.by_weight}{predicted}"

    def overview(self, y: Floats | None = None) -> str:
        if len(classes := self.tree.classes) != 2:
            return counted(len(classes), "class", "classes")
        rows = self.tree.class_rows[0] if y is None else np.bincount(y.astype(int), minlength=2)
        rate, label = rows.min() / rows.sum(), classes[rarer_class(rows)]
        verb = "" if isinstance(label, str) else "are "
        return f"{percent(rate, 0 if rate >= 0.05 else 2)} {verb}{self.screen.show(label)}"

    def loss_name(self) -> str:
        if self.tree.settings.sized_by == "impurity":
            return "impurity"
        return "errors" if self.tree.settings.costs is None else "cost of errors"

    def loss_saved(self, saved: float) -> str:
        settings = self.tree.settings
        if settings.prune_by == "impurity":
            return f"lowers the leaves' total of weight × impurity by {amount(saved)}"
        if settings.costs is None and not settings.by_weight:
            return f"makes {counted(saved, 'fewer training error')}"
        what = "weight" if settings.costs is None else "cost"
        return f"lowers the {what} of the training errors by {amount(saved)}"

    def goal(self, to: Any, now: Any) -> Goal:
        if (code := level_code(self.tree.targets[0].column, to)) is None:
            raise not_found("class", to, self.tree.classes)
        label = self.tree.classes[code]
        return lambda predictions: predictions == label, quoted(label)

    def adjustment(self, node: int) -> str:
        said, chances = super().adjustment(node), self.tree.value[node]
        if self.tree.settings.costs and chances[self.tree.decision[node, 0]] < chances.max() - TIE:
            likeliest = quoted(self.tree.classes[int(chances.argmax())])
            said += f" {likeliest} is likelier, but predicting it would cost more."
        return said.lstrip()

    def impurity(self, node: int) -> str:
        """`1 - (5/14)² - (9/14)² = 0.459`."""
        settings = self.tree.settings
        weights = self.tree.class_weights[node] * cost_factors(settings)
        if not 1 < np.count_nonzero(weights) <= MOST_TERMS:
            return super().impurity(node)
        shares = [f"{amount(weight)}/{amount(weights.sum())}" for weight in weights if weight]
        return f"{Classes.criteria[settings.criterion].formula(shares)} = {super().impurity(node)}"

    def score(self, score: float | None) -> str:
        return "-" if score is None else percent(score, 1)

    def rate(self, rate: float) -> str:
        return self.score(rate)

    def score_sentence(self, result: "Evaluation", folds: "Sequence[Fold]", extent: str) -> str:
        spread = f" ± {100 * result.spread:.1f}" * (len(folds) > 1)
        commonest = self._always([fold.zero_rule for fold in folds], "commonest")
        said = f"Held-out accuracy {self.score(result.mean)}{spread}{extent}; "
        said += f"{commonest} gets {self.score(result.baseline)}."
        if self.tree.settings.costs is None:
            return said
        cheapest = self._always([fold.cheapest for fold in folds], "cheapest")
        said += f"\nHeld-out cost {result.cost:,.4g} a row; "
        return f"{said}{cheapest} costs {result.baseline_cost:,.4g}."

    def _always(self, answers: list[Floats], otherwise: str) -> str:
        if len(np.unique(answers)) > 1:
            return f"always the {otherwise} class"
        return f"always {self.screen.show(quoted(self.tree.classes[int(answers[0][0])]))}"

    def score_tables(self, result: "Evaluation") -> Iterator[list[str]]:
        """The confusion matrix, or its commonest mistakes if it is too wide; then each class."""
        screen, confusion, classes = self.screen, result.confusion or [], result.per_class or []
        labels = [screen.show(each.label) for each in classes]
        rows = [[label, *map(amount, row)] for label, row in zip(labels, confusion, strict=True)]
        unit = ", by weight" * isinstance(confusion[0][0], float)
        matrix = screen.table([f"true \\ predicted{unit}", *labels], rows, "<" + ">" * len(labels))
        if display_width(matrix[0]) <= screen.width:
            yield matrix
        else:
            mistakes = [
                (count, true, predicted)
                for true, row in zip(labels, confusion, strict=True)
                for predicted, count in zip(labels, row, strict=True)
                if count and true != predicted
            ]
            mistakes.sort(key=lambda mistake: -mistake[0])
            rows = [[true, predicted, amount(count)] for count, true, predicted in mistakes[:10]]
            yield screen.table(["true", "predicted", f"commonest mistakes{unit}"], rows, "<<>")
        rows = [
            [label, f"{each.rows:,}", self.score(each.precision), self.score(each.recall)]
            for label, each in zip(labels, classes, strict=True)
        ]
        yield screen.table(["class", "rows", "precision", "recall"], rows, "<>>>")
        auc = "" if result.auc is None else f"AUC {result.auc:.3f}. "
        constant = f"the cheapest constant answer {result.baseline_cost:.4g}"
        yield [f"{auc}Cost {result.cost:.4g} a row; {constant}."]

    def size_columns(self) -> Iterator[PrintedColumn]:
        yield from super().size_columns()
        if self.show_weights:
            weights = self.tree.class_weights
            yield PrintedColumn(
                "weights", lambda node: f"[{', '.join(map(amount, weights[node]))}]"
            )

    def columns(self) -> Iterator[PrintedColumn]:
        tree, nodes, n_classes = self.tree, np.arange(self.tree.n_nodes), len(self.tree.classes)
        # Two classes are told by the rate of one; more, by the rate of the class predicted.
        focus = rarer_class(tree.class_rows[0])
        told = focus if n_classes == 2 else tree.decision[:, 0]
        observed, predicted = tree.observed[nodes, told], tree.value[nodes, told]
        if n_classes > FEW_CLASSES:
            yield self._rates("right", observed, leaves_only=True)
        else:
            for at in [focus] if n_classes == 2 else range(n_classes):
                yield self._rates(self._title(at), tree.observed[:, at])
        yield self.bars(observed)
        yield PrintedColumn("predicts", self._label, "<", leaves_only=True)
        if not np.allclose(predicted, observed):
            title = f"chance of {self._title(focus)}" if n_classes == 2 else "chance"
            yield PrintedColumn(
                title, lambda n: percent(predicted[n], self._places), leaves_only=True
            )

    def target_column(self, at: int) -> PrintedColumn:
        rates, picks = self.tree.observed[:, self.tree.class_slices[at]], self.tree.decision[:, at]

        def cell(node: int) -> str:
            rate = percent(rates[node, picks[node]], self.decimals or 0)
            return f"{self._label(node, at)} ({rate})"

        return PrintedColumn(self.tree.targets[at].name, cell, "<", leaves_only=True)

    def when_folded(self, node: int) -> str:
        """Where classes have no columns of their own, it would otherwise say nothing."""
        if len(self.tree.targets) > 1 or len(self.tree.classes) <= FEW_CLASSES:
            return ""
        rates = self.tree.observed[node]
        return f", {percent(rates.max())} {self.screen.show(self._title(int(rates.argmax())))}"

    def colour(self, node: int, target: int = 0) -> str:
        return CLASS_COLOURS[int(self.tree.decision[node, target]) % len(CLASS_COLOURS)]

    def _rates(self, title: str, rates: Floats, leaves_only: bool = False) -> PrintedColumn:
        def cell(node: int) -> str:
            return percent(rates[node], self._places) if self.tree.weight[node] else "-"

        return PrintedColumn(title + " by weight" * self.is_weighted, cell, leaves_only=leaves_only)

    def _label(self, node: int, target: int = 0) -> str:
        label = self.tree.targets[target].classes[self.tree.decision[node, target]]
        return self.screen.paint(self.screen.show(label), self.colour(node, target))

    def _title(self, position: int) -> str:
        """A bare 1 or True would not say what it is a rate of."""
        label = self.tree.classes[position]
        return label if isinstance(label, str) else f"{self.tree.targets[0].name}={label}"

    @cached_property
    def _places(self) -> int:
        """Enough decimals to show the rarer of two classes."""
        rate = self.tree.observed[0].min() if len(self.tree.classes) == 2 else 1
        return int(rate < 0.05) + int(rate < 0.005) if self.decimals is None else self.decimals


def rarer_class(rows: Array) -> int:
    """Of two classes, the one whose rate is shown: the rarer, or else the second."""
    return int(rows[-1] <= rows[0])
