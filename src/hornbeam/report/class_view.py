"""Classes in a report: their rates at each node, accuracy or cost, and a confusion matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from hornbeam.errors import quoted
from hornbeam.evaluation.gains import TOP
from hornbeam.evaluation.scores import Evaluation, Fold
from hornbeam.evaluation.separation import Separation, separation_of
from hornbeam.outcomes.base import TIE, Predictions, mean_of
from hornbeam.outcomes.classes import cost_factors
from hornbeam.presentation.classes import ClassWording, scale_end
from hornbeam.presentation.cutoff import cutoff_rule
from hornbeam.rendering.figures.style import Pieces
from hornbeam.rendering.palette import class_colour
from hornbeam.report.assessment import Assessment
from hornbeam.report.view import FEW_ROWS, Lead, View
from hornbeam.wording import amount, counted, percent

MOST_CLASSES = 26
NAMED_COLUMNS = 4
PANEL_CLASSES = 8
LEGEND_CLASSES = 24  # beyond this, colours repeat too closely to be looked up
FEWER_ERRORS = 0.9  # of the baseline's; a tree that makes more is for ranking, not for deciding
THINNEST_PIECE = 0.005
RIGHT, COST, AUC = "Right (accuracy)", "Cost per row", "Ranking (AUC; 1 is perfect)"


@dataclass(frozen=True)
class Confusion:
    names: list[str]
    # Each true class: its name, its cells (rows, "right" or "wrong", shade), and its share right.
    lines: list[tuple[str, list[tuple[int, str, float]], str]]
    numbered: bool


class ClassView(View):
    css_class, shows_rates = "classes", True

    def __init__(self, test: Assessment) -> None:
        super().__init__(test)
        self.classes, self.focus = self.style.classes, self.style.focus
        self.costs, self.order = self.tree.settings.costs, self.tree.targets[0].shown
        self.cutoff, self.is_rate = self.tree.settings.cutoff, not self.costs
        self.rated = self.focus if self.cutoff or self.tree.overruled else self.style.by_rate
        self.axis, self._scale_end = self.style.axis([]), 1.0
        if self.rated is not None:  # bars of one rate can end early
            highest = max(self.tree.observed[:, self.rated].max(), self.axis.threshold or 0)
            self._scale_end = scale_end(float(highest))
        if self.axis.threshold is not None:
            self.mark = self.axis.threshold / self._scale_end

    @cached_property
    def separation(self) -> Separation | None:
        has_rates = self.focus is not None and self.tree.n_leaves > 1
        return separation_of(self.test.folds, self.focus) if has_rates else None

    @cached_property
    def by_ranking(self) -> bool:
        """Where one class is rare, accuracy can hardly beat the baseline however good the tree."""
        if self.separation is None or not self.separation.is_clear:
            return False
        if self.cutoff or self.costs:
            return self.cutoff is not None
        loss, baseline = self.losses(self.test.result)
        return self.style.by_rate is not None or loss > FEWER_ERRORS * baseline

    def ranking(self) -> Lead | None:
        if (found := self.separation) is None or self.focus is None:
            return None
        end, held, rows = (wording := ClassWording(self.tree)).capture(found, self.focus)
        return Lead(
            wording.ranking(found),
            f"How many of {rows} {end} hold",
            [
                (label, percent(share), share)
                for label, share in zip(("The tree", "Picking at random"), (held, TOP), strict=True)
            ],
        )

    def loss_of(self, folds: Sequence[Fold]) -> float:
        found = separation_of(folds, self.focus) if self.by_ranking else None
        return super().loss_of(folds) if found is None else 1 - found.auc

    @property
    def curve_name(self) -> str:
        return "Pairs ranked wrongly" if self.by_ranking else self.loss_name

    def rule_note(self) -> str:
        unsteady = "“Unsteady” means that those trees mostly gave them another answer."
        is_compared = self.test.by_other_trees and self.rated is None
        return cutoff_rule(self.tree) or unsteady * is_compared

    def bar(self, node: int) -> tuple[Pieces, str, str]:
        rates, focus = self.tree.observed[node], self.focus
        right = self.style.rate(rates[self.tree.decision[node, 0]])
        if focus is None:
            seen = [at for at in self.order if rates[at] >= THINNEST_PIECE]
            return [(rates[at], class_colour(at)) for at in seen], right, f"{right} right"
        if self.rated is not None:
            pieces = [(rates[focus] / self._scale_end, class_colour(focus))]
        else:
            order = sorted(self.order, key=lambda at: at != focus)
            pieces = [(rates[at], class_colour(at)) for at in order]
        return pieces, self.style.rate(rates[focus]), self.style.share_of(focus, node)

    def in_sentence(self, decision: float) -> str:
        """`"bad"`, or `Survived = 0`."""
        label = self.tree.classes[int(decision)]
        return quoted(label) if isinstance(label, str) else self.classes[int(decision)]

    def support(self, node: int) -> str:
        chance = self.tree.value[node, self.tree.decision[node, 0]]
        return f", with a chance of {percent(chance)}{self.by_weight}."

    def contents(self, nodes: list[int]) -> Iterator[dict[str, Any]]:
        for rows in self.tree.class_rows[nodes]:
            shares = rows / (rows.sum() or 1)
            order = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows)].tolist()
            if self.tree.targets[0].order:
                order[:PANEL_CLASSES] = sorted(order[:PANEL_CLASSES], key=self.order.index)
            lines = [
                (self.classes[at], class_colour(at), amount(round(rows[at], 1)), shares[at])
                for at in order[:PANEL_CLASSES]
            ]
            rest = [
                f"{self.classes[at]} {amount(round(rows[at], 1))}" for at in order[PANEL_CLASSES:]
            ]
            yield {"classes": lines, "other_classes": rest}

    def page_parts(self) -> dict[str, Any]:
        return {"confusion": _confusion(self.test, self.classes)}

    def diagram_parts(self) -> dict[str, Any]:
        heading = "Mix of classes, and share right"
        if self.focus is not None:
            heading = f"Share {self.classes[self.focus]}"
        caption = f"Bars show the mix of classes among the training rows{self.by_weight}."
        if self.rated is not None:
            caption = (
                f"Bars show the share of {self.in_sentence(self.rated)} among the training rows"
                f"{self.by_weight}, from 0% to {100 * self._scale_end:g}%."
            )
        if (rated := self.style.by_rate) is not None:
            decided = self.in_sentence(self.tree.decision[self.tree.leaves[0], 0])
            caption += f" Every leaf predicts {decided}, so go by the rates."
        if self.focus is not None and self.mark is not None:
            cause, verb = ("cut-off", "reaches") if self.cutoff else ("costs", "passes")
            caption += (
                f" Given the {cause}, a leaf predicts {self.in_sentence(self.focus)} once its "
                f"chance {verb} the upright line, at {self.axis.threshold_text}."
            )
        legend = [(self.classes[at], self.style.class_colours[at]) for at in self.order]
        return {
            "heading": heading + self.by_weight,
            "caption": caption,
            "key": legend if len(legend) <= LEGEND_CLASSES and rated is None else [],
        }

    def script_parts(self) -> dict[str, Any]:
        tree = self.tree
        # Only a blend is decided in the browser, so only then does it need every digit.
        chances = tree.value if tree.blends else tree.value.round(5)
        return {
            "outcome": tree.decision[:, 0].tolist(),
            "chances": [{at: p for at, p in enumerate(row) if p} for row in chances.tolist()],
            "share": tree.share.tolist() if tree.blends else None,
            "costs": self.costs,
            "cutoff": self.cutoff
            and {
                "flagged": self.cutoff.flagged,
                "least": self.cutoff.chance - TIE,
                "words": cutoff_rule(tree),
            },
            "tie": TIE,
        }

    def in_training(self, leaf: int) -> str:
        if self.rated is not None:
            return self.style.split_remark(leaf) + self.by_weight
        rate = self.tree.observed[leaf, self.tree.decision[leaf, 0]]
        return f"{percent(rate)} right{self.by_weight}"

    def on_rows(self, rows: Predictions) -> str:
        truth, predicted, weights = rows.truth, rows.predicted, rows.weights
        if (rated := self.rated) is not None:
            return f"{self.style.rate(mean_of(truth == rated, weights))} {self.classes[rated]}"
        return f"{percent(mean_of(truth == predicted, weights))} right"

    def is_unsteady(self, leaf: int, rows: Predictions) -> bool:
        return mean_of(rows.predicted == self.tree.decision[leaf, 0], rows.copies()) < 0.5

    @property
    def loss_name(self) -> str:
        return COST if self.costs else "Error rate"

    def losses(self, result: Evaluation) -> tuple[float, float]:
        if self.costs:
            return result.cost or 0.0, result.baseline_cost or 0.0
        return 1 - result.mean, 1 - result.baseline

    def claim(self, figure: str) -> str:
        if self.costs:
            return f"its mistakes cost {figure} per row"
        return f"it is right {figure} of the time"

    def constant(self) -> str:
        rows = self.test.predictions
        if len(answers := np.unique(rows.cheapest if self.costs else rows.zero_rule)) > 1:
            return f"the {'cheapest' if self.costs else 'commonest'} class"
        return self.in_sentence(answers[0])

    def rough_score(self, score: float) -> str:
        return percent(score)

    def scores(self, result: Evaluation) -> dict[str, str]:
        figures = {RIGHT: percent(result.mean, 1)}
        if self.costs:
            figures[COST] = self.loss_text(self.losses(result)[0])
        if self.focus is not None and result.per_class:
            name, score = self.in_sentence(self.focus), result.per_class[self.focus]
            for words, share in (
                (f"Share of {name} found (recall)", score.recall),
                (f"Right when it says {name} (precision)", score.precision),
            ):
                figures[words] = "–" if share is None else percent(share, 1)
        return figures if result.auc is None else figures | {AUC: f"{result.auc:.3f}"}

    def baselines(self, result: Evaluation) -> dict[str, str]:
        # With costs the baseline is the cheapest answer, which need not be the most often right.
        if self.costs:
            return {COST: self.loss_text(self.losses(result)[1]), AUC: "0.500"}
        return {RIGHT: percent(result.baseline, 1), AUC: "0.500"}

    def remembered_scores(self) -> dict[str, str]:
        right = self.tree.outcome.training_score(self.tree.leaves, weighted=True)
        return {RIGHT: percent(right, 1), COST: self.loss_text(self.remembered_loss(self.tree))}

    def decision(self) -> str:
        if self.cutoff is None:
            return ""
        rows, at = self.test.predictions, self.cutoff.flagged
        share = percent(mean_of(rows.predicted == at, rows.weights))
        said = f"The cut-off flags {share} of the {self.test.rows_name}s"
        recall = (self.test.result.per_class or [])[at].recall
        found = (
            ""
            if recall is None
            else f", and finds {percent(recall)} of {self.wording.total_name(at)}"
        )
        return f"{said}{found}."

    def caveats(self) -> Iterator[str]:
        if self.cutoff and (scores := self.test.result.per_class):
            if (precision := scores[self.cutoff.flagged].precision) is not None and precision < 0.5:
                yield (
                    f"Of the {self.test.rows_name}s that it flags, {percent(1 - precision)} are "
                    f"not {self.in_sentence(self.cutoff.flagged)}."
                )
        elif self.by_ranking:
            yield "Go by the segments’ rates, which say more than their predicted classes do."
        else:
            yield from self._worst_class()

    def _worst_class(self) -> Iterator[str]:
        missed = [
            (score.recall, score.rows, at)
            for at, score in enumerate(self.test.result.per_class or ())
            if score.recall is not None and score.recall < 2 / 3 and score.rows >= FEW_ROWS
        ]
        if missed and self.tree.n_leaves > 1:
            (recall, rows, at), factors = min(missed), cost_factors(self.tree.settings)
            is_cheap = self.costs and factors[at] < factors.max()
            why = ", the price of avoiding costlier mistakes" if is_cheap else ""
            yield (
                f"Of the {counted(rows, self.test.rows_name)} whose {self.target} is "
                f"{quoted(self.tree.classes[at])}, it gets "
                f"{f'only {percent(recall)}' if recall else 'none'} right{why}."
            )


def _confusion(test: Assessment, classes: list[str]) -> Confusion:
    """Rows, never weights. The rarest of very many classes share a line."""
    n_classes = len(test.tree.classes)
    truth = test.predictions.truth[:, 0].astype(int)
    predicted = test.predictions.predicted[:, 0].astype(int)
    copies = test.predictions.copies().astype(int)
    sizes = np.bincount(truth + 1, copies, n_classes + 1)[1:]
    largest = set(np.argsort(-sizes, kind="stable")[:MOST_CLASSES].tolist())
    shown = [at for at in test.tree.targets[0].shown if at in largest]
    names = [classes[at] for at in shown]
    if len(shown) < n_classes:
        names.append(f"{n_classes - len(shown):,} other classes")
    place = np.full(n_classes + 1, len(shown))
    place[shown], place[-1] = np.arange(len(shown)), len(names)  # -1 is a class new to the tree
    counts = np.zeros((len(names) + 1, len(names)), int)
    np.add.at(counts, (place[truth], place[predicted]), copies)
    right = np.bincount(place[truth], copies * (truth == predicted), len(counts))

    lines = []
    for at, name in enumerate([*names, "Not seen in training"][: len(names) + (truth < 0).any()]):
        total = counts[at].sum()
        cells = []
        for said, rows in enumerate(counts[at].tolist()):
            shade = round(0.1 + 0.4 * (rows / (total or 1)), 2)
            cells.append((rows, "right" if said == at < len(shown) else "wrong", shade))
        lines.append((name, cells, percent(right[at] / total) if total else "–"))
    return Confusion(names, lines, numbered=len(names) > NAMED_COLUMNS)
