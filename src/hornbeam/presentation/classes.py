"""Classes in words and in tables of text."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hornbeam.arrays import Floats
from hornbeam.errors import quoted
from hornbeam.outcomes.base import TIE
from hornbeam.outcomes.classes import Classes, growth_factors
from hornbeam.presentation.base import Goal, PrintedColumn, Wording
from hornbeam.presentation.terminal import CLASS_COLOURS, display_width
from hornbeam.table.cells import class_code
from hornbeam.table.dataset import Dataset
from hornbeam.tree.data import TreeData
from hornbeam.wording import amount, counted, exact_percent, of_class, percent

if TYPE_CHECKING:
    from hornbeam.evaluation.scores import Evaluation, Fold
    from hornbeam.evaluation.separation import Separation

FEW_CLASSES = 4  # up to this many, each class has a column of its own
SCALE_ENDS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
COMMON = 0.6  # of the rows
MOST_TERMS = 6  # in the arithmetic of a node's impurity


class ClassWording(Wording):
    noun, metric, rate_heading = "class", "accuracy", "right"
    unkept = "The counts of each class"
    expected_name, ranking_name, interval_name = "chance", "AUC", "Wilson's"

    def prediction(self, prediction: Any, node: int = 0) -> str:
        return quoted(prediction)

    def observation(self, node: int) -> str:
        tree, decided, places = self.tree, self.tree.decision[node, 0], 0
        is_of_rates = self.is_unanimous or tree.settings.guide or tree.settings.positive is not None
        if is_of_rates and (positive := tree.outcome.positive) is not None:
            decided, places = positive, self._places
        rate, chance = (
            percent(each[node, decided], places) for each in (tree.observed, tree.value)
        )
        predicted = "" if chance == rate else f"; predicted chance {chance}"
        return f"{of_class(rate, tree.classes[decided])}{self.by_weight}{predicted}"

    def overview(self, data: Dataset | None = None) -> str:
        tree, classes = self.tree, counted(len(self.tree.classes), "class", "classes")
        if (positive := tree.outcome.positive) is None:
            return classes
        if data is None:
            rate = tree.outcome.moments(positive).mean[0]
        else:
            rate = np.average(data.y[:, 0] == positive, weights=data.weights)
        verb = "" if isinstance(label := tree.classes[positive], str) else "are "
        share = f"{percent(rate, places_for(rate))} {verb}{self.screen.show(label)}"
        share += " by weight" * tree.settings.weighted
        return share if len(tree.classes) == 2 else f"{classes}, {share}"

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
        label = self.tree.classes[class_code(self.tree.targets[0], to)]
        return lambda predictions: predictions == label, quoted(label)

    def _own_adjustment(self, node: int) -> str:
        said, chances = super()._own_adjustment(node), self.tree.value[node]
        return f"{said} {self.overruling(chances)}".strip()

    def overruling(self, outputs: Floats) -> str:
        tree, cutoff = self.tree, self.tree.settings.cutoff
        if not (cutoff or tree.settings.costs):
            return ""
        decided, likeliest = int(tree.decide(outputs[None])[0, 0]), int(outputs.argmax())
        is_likeliest = outputs[decided] >= outputs[likeliest] - TIE
        if cutoff and (
            cutoff.flagged == decided or (cutoff.flagged == likeliest and not is_likeliest)
        ):
            label, least = quoted(tree.classes[cutoff.flagged]), exact_percent(cutoff.chance)
            side = "reaches" if cutoff.flagged == decided else "is below"
            return f"The chance of {label} {side} the cut-off of {least}."
        if is_likeliest:
            return ""
        return f"{quoted(tree.classes[likeliest])} is likelier, but predicting it would cost more."

    def impurity(self, node: int) -> str:
        """`1 - (5/14)² - (9/14)² = 0.459`."""
        settings = self.tree.settings
        weights = self.tree.class_weights[node] * growth_factors(settings)
        if not 1 < np.count_nonzero(weights) <= MOST_TERMS:
            return super().impurity(node)
        shares = [f"{amount(weight)}/{amount(weights.sum())}" for weight in weights if weight]
        return f"{Classes.criteria[settings.criterion].formula(shares)} = {super().impurity(node)}"

    def score(self, score: float | None) -> str:
        return "-" if score is None else percent(score, 1)

    def rate(self, rate: float) -> str:
        return percent(rate, max(1, self._places))

    def output_name(self, focus: int) -> str:
        return f"chance of {quoted(self.tree.classes[focus])}"

    def shift(self, change: float) -> str:
        return f"{100 * change:+.1f} points"

    def tick(self, rate: float) -> str:
        return exact_percent(round(rate, 10) + 0.0)

    def rate_name(self, focus: int) -> str:
        return self._title(focus)

    def rate_title(self, focus: int) -> str:
        label = self.tree.classes[focus]
        return f"Rate of {quoted(label) if isinstance(label, str) else self._title(focus)}"

    def rate_in_words(self, rate: float, focus: int) -> str:
        return of_class(self.rate(rate), self.tree.classes[focus])

    def total_name(self, focus: int) -> str:
        return self._rows_of(focus)

    @property
    def cell_format(self) -> str:
        return self.rate(0)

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

    def verdict(self, result: "Evaluation", folds: "Sequence[Fold]", extent: str) -> list[str]:
        """A rate is judged by how it ranks. Accuracy follows, unless it would only mislead."""
        from hornbeam.evaluation.separation import separation_of

        positive, accuracy = self.tree.outcome.positive, self.score_sentence(result, folds, extent)
        is_accurate = result.mean > result.baseline
        needs_ranking = positive is not None or not is_accurate
        if not needs_ranking or (found := separation_of(folds, positive)) is None:
            has_costs = self.tree.settings.costs is not None
            return accuracy.split("\n") if has_costs else super().verdict(result, folds, extent)
        rows = counted(result.rows, "held-out row") if extent else "held-out rows"
        lines = accuracy.split("\n")
        misleads = found.is_clear and (not is_accurate or self.is_unanimous)
        return [f"On {rows}, {self.ranking(found)}.", *lines[misleads:]]

    def ranking(self, found: "Separation") -> str:
        """`the top 20% hold 48% of the "bad" rows (AUC 0.73 ± 0.02)`."""
        area = f"AUC {found.auc:.2f}" + ("" if found.spread is None else f" ± {found.spread:.2f}")
        if found.is_useless:
            return f"the tree ranks no better than the baseline ({area})"
        luck = "" if found.is_clear else ", which could be luck"
        if (positive := self.tree.outcome.positive) is None:
            return f"the tree ranks the classes with {area}{luck}"
        end, share, rows = self.capture(found, positive)
        return f"{end} hold {percent(share)} of {self.screen.show(rows)} ({area}){luck}"

    def capture(self, found: "Separation", positive: int) -> tuple[str, float, str]:
        """An end of the ranking, and its share of some rows: for a common class, the others."""
        from hornbeam.evaluation.gains import TOP

        if self.tree.observed[0, positive] <= COMMON:
            return f"the top {percent(TOP)}", found.in_top, self._rows_of(positive)
        others = self._rows_of(1 - positive) if len(self.tree.classes) == 2 else "the other rows"
        return f"the bottom {percent(TOP)}", found.in_bottom, others

    def _rows_of(self, position: int) -> str:
        """`the "bad" rows`, or `the rows with Survived=1`."""
        label = self.tree.classes[position]
        return (
            f"the {quoted(label)} rows"
            if isinstance(label, str)
            else f"the rows with {self._title(position)}"
        )

    @cached_property
    def is_unanimous(self) -> bool:
        """Whether the leaves differ in their rates alone."""
        decisions = self.tree.decision[self.tree.leaves, 0]
        has_rates = self.tree.outcome.positive is not None and self.tree.n_leaves > 1
        return has_rates and not self.tree.overruled and bool((decisions == decisions[0]).all())

    def _always(self, answers: list[Floats], otherwise: str) -> str:
        if len(np.unique(answers)) > 1:
            return f"always the {otherwise} class"
        return f"always {self.screen.show(quoted(self.tree.classes[int(answers[0][0])]))}"

    def score_tables(self, result: "Evaluation") -> Iterator[list[str]]:
        """The confusion matrix, or its commonest mistakes if it is too wide; then each class."""
        screen, confusion, classes = self.screen, result.confusion or [], result.per_class or []
        order = self.tree.targets[0].shown
        classes = [classes[at] for at in order]
        confusion = [[confusion[true][said] for said in order] for true in order]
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
        positive = tree.outcome.positive
        told = tree.decision[:, 0] if positive is None else positive
        observed, predicted = tree.observed[nodes, told], tree.value[nodes, told]
        if positive is not None:
            yield self._rates(self._title(positive), observed)
            yield self.bars(observed / (scale_end(observed.max()) if tree.n_leaves > 1 else 1))
            if observed[0] and tree.n_leaves > 1:
                lifts = [
                    f"{x:.1f}" * bool(w)
                    for x, w in zip(observed / observed[0], tree.weight, strict=True)
                ]
                yield PrintedColumn("lift", lifts.__getitem__, leaves_only=True)
        elif n_classes > FEW_CLASSES:
            yield from (self._rates("right", observed, leaves_only=True), self.bars(observed))
        else:
            yield from (
                self._rates(self._title(at), tree.observed[:, at]) for at in tree.targets[0].shown
            )
            yield self.bars(observed)
        last = [PrintedColumn("predicts", self._label, "<", True)] * (not self.is_unanimous)
        if not np.allclose(predicted, observed):  # it stands by what it is the chance of
            chance = PrintedColumn(
                "chance", lambda n: percent(predicted[n], self._places), ">", True
            )
            last.insert(len(last) if positive is None else 0, chance)
        yield from last

    def footnotes(self) -> Iterator[str]:
        tree = self.tree
        if self.is_unanimous and len(tree.targets) == 1:
            label = self.screen.show(quoted(tree.classes[tree.decision[tree.leaves[0], 0]]))
            yield f"Every leaf predicts {label}, so go by the rates."
        if tree.settings.cutoff is not None:
            from hornbeam.evaluation.counts import NodeCounts
            from hornbeam.presentation.cutoff import cutoff_sentences

            yield from self.screen.paragraphs(cutoff_sentences(NodeCounts.of(tree)))
        if tree.settings.guide and tree.n_leaves > 1 and not np.allclose(tree.value, tree.observed):
            yield '"chance" is the rate to expect in new rows, allowing for luck in small leaves.'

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
        if self.is_unanimous:
            return CLASS_COLOURS[(self.tree.outcome.positive or 0) % len(CLASS_COLOURS)]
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
        return rate_places(self.tree) if self.decimals is None else self.decimals


def rate_places(tree: TreeData) -> int:
    """Enough decimals to tell the rates of a rare class apart."""
    positive = tree.outcome.positive
    return 0 if positive is None else places_for(float(tree.observed[0, positive]))


def places_for(rate: float) -> int:
    return int(rate < 0.1) + int(rate < 0.005)


def scale_end(highest: float) -> float:
    """Where bars of rates end: at 100%, or sooner if they would all be too short to compare."""
    return next((end for end in SCALE_ENDS if 0 < highest < end), 1.0)
