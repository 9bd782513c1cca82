"""Whether a finished tree still suits new rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from hornbeam.arrays import Flags, Floats
from hornbeam.codes import Metric
from hornbeam.errors import HornbeamError, nearest, quoted
from hornbeam.evaluation.counts import NodeCounts
from hornbeam.evaluation.limits import DEFAULT_LIMITS, Limit, apply_limit, exceeds, refuse_bad_limit
from hornbeam.evaluation.rate_drift import Comparison
from hornbeam.evaluation.scores import try_on
from hornbeam.outcomes.base import chance_share_change
from hornbeam.table.cells import as_level
from hornbeam.table.dataset import Dataset, Extras, completed, target_and_beside, weighed
from hornbeam.table.encoding import UnknownLevel
from hornbeam.table.events import with_events
from hornbeam.table.frames import remark_on_row_labels
from hornbeam.table.targets import encode_labels
from hornbeam.tree.conditions import walk
from hornbeam.tree.data import TreeData, single_target
from hornbeam.tree.rows import encode_rows
from hornbeam.wording import series

Given = dict[str, float | None]  # each limit, by its argument's name

NEED_LABELS = (
    "min_score",
    "max_score_drop",
    "max_rate_change",
    "max_ranking_drop",
    "max_overall_change",
)


@dataclass(frozen=True)
class UnknownCategory:
    """A category or a class that training never saw, and the known one most like it."""

    column: str
    value: Any
    rows: int
    near_match: str | None


@dataclass(frozen=True)
class ColumnChange:
    """Shares of rows. `out_of_range` is beyond training's least or greatest value.

    That and `training_missing` are None for a tree that `from_sklearn` made without its rows.
    """

    column: str
    training_missing: float | None
    missing: float
    unknown: float
    out_of_range: float | None


@dataclass(frozen=True)
class LeafChange:
    """A leaf's share of all rows, and its rate: how often its class is right, or its mean target.

    A rate is None where no labelled row came. The positive rates are those of the class that the
    tree shows, if there is one.
    """

    leaf: int
    prediction: Any
    rows: float  # fractional where C4.5 shared them
    training_share: float
    share: float
    training_rate: float | None
    rate: float | None
    training_positive_rate: float | None = None
    positive_rate: float | None = None
    moved: bool = False  # its rate is past `max_rate_change`


@dataclass(frozen=True, kw_only=True)
class Check:
    """What `check` found. It is true if every limit was kept."""

    passed: bool
    rows: int
    labelled_rows: int
    metric: Metric
    score: float | None  # None without labels
    training_score: float
    baseline: float | None  # of always giving training's commonest class, or its mean
    limits: list[Limit]
    unknown: list[UnknownCategory]
    columns: list[ColumnChange]  # those that the tree asks about
    leaves: list[LeafChange]  # in the order of the printed tree
    moved: list[int] = field(default_factory=list)  # the leaves whose rates did, furthest first
    ranking_metric: Literal["auc", "correlation"] | None = None
    ranking: float | None = None  # None without labels that differ, or with one leaf
    training_ranking: float | None = None
    rate: float | None = None  # of the positive class among all labelled rows, or their mean
    training_rate: float | None = None

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        verdict = f"The check {'passed' if self.passed else 'failed'} on {self.rows:,} rows."
        if self.score is not None:
            name = self.metric.capitalize()
            verdict += f" {name} {self.score:z.3f}, against {self.training_score:z.3f} in training."
        lines = [verdict, *(str(limit) for limit in self.limits if not limit.passed)]
        if self.moved:
            lines.append(f"Segments that moved: {series(list(map(str, self.moved)), 20)}.")
        return "\n".join(lines)


def check(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    frequency: Any = None,
    exposure: Any = None,
    event: Any = None,
    min_score: float | None = None,
    max_score_drop: float | None = None,
    max_unknown: float | None = None,
    max_missing_change: float | None = None,
    max_share_change: float | None = None,
    max_rate_change: float | None = None,
    max_ranking_drop: float | None = None,
    max_overall_change: float | None = None,
) -> Check:
    """Compare new rows with those that the tree learnt from, and score it if there are labels.

    A limit that is given holds exactly, and `math.inf` lifts it. The defaults below are widened
    where chance alone could pass them. Giving `max_rate_change` lifts the default of
    `max_overall_change`; giving `max_score_drop` as well lifts that of `max_ranking_drop`.

    >>> result = check(model, X_new, y_new, min_score=0.9)
    >>> result.passed, pandas.DataFrame(result.leaves)

    Args:
        y: The labels. Rows whose label is missing count in all but the score and the rates.
        sample_weight: Counts in the score and the rates.
        frequency, exposure, event: As for `fit`.
        min_score: The least accuracy, R2, D2 or concordance. By default there is none.
        max_score_drop: How far the score may fall below that on the training rows; 0.1.
        max_unknown: The share of a column's rows that may hold unknown categories; 0.05.
        max_missing_change: How far a column's share of gaps may move; 0.1.
        max_share_change: How far the share of all rows that reach a node may move; 0.15.
        max_rate_change: How far a leaf's rate may move, or its mean in standard deviations of the
            training target, or its events as a multiple of the overall rate; a quarter of the rate.
        max_ranking_drop: How far the AUC may fall below that on the training rows, or for numbers
            the correlation of the target with the tree's ranking; 0.05.
        max_overall_change: Like `max_rate_change`, for all the rows together.
    """
    tree = single_target(model, "check")
    arguments = locals()
    given = {name: arguments[name] for name in ("min_score", *DEFAULT_LIMITS)}
    for name, limit in given.items():
        refuse_bad_limit(name, limit)
    cells, unknown = tree.encode_quietly(X)
    remark_on_row_labels(X, y, sample_weight, *(extras := Extras(frequency, exposure, event)))
    if not len(cells):
        raise HornbeamError("The table has no rows to check.")
    data, new_classes = _partly_labelled(tree, cells, y, sample_weight, extras)
    labelled, n_rows = ~np.isnan(data.y).any(axis=1) & (data.row_weights() > 0), data.n_rows

    weighted = sample_weight is not None
    if data.frequency is not None:
        unknown = _with_copies(unknown, tree, X, data.frequency)
    columns = column_changes(tree, data, unknown)
    old = np.array([tree.rows, *tree.outcome.rates(weighted)])
    rows, new = new_rates(tree, data, labelled)
    training_score = tree.outcome.training_score(tree.leaves, weighted)
    score = baseline = compared = None
    moved: list[int] = []
    limits = [*_column_limits(tree, columns, n_rows, given), *_share_limits(tree, rows, given)]
    if labelled.any():
        tested = try_on(tree, None, data, np.flatnonzero(labelled))
        score, baseline, by_chance = tree.outcome.new_score(tested, training_score, weighted)
        limits[:0] = _score_limits(score, training_score, by_chance + _optimism(tree), given)
        compared = Comparison(tree, NodeCounts.of_rows(tree, data.take(labelled)), weighted)
        changes = compared.leaf_changes(old, new, given["max_rate_change"])
        limits += [*_leaf_limit(*changes, given), *_limits_of_rates(compared, given)]
        moved = _moved(*changes)
    elif any(given[name] not in (None, np.inf) for name in NEED_LABELS):
        raise HornbeamError("A limit on the score or on rates needs labels, and no row has one.")
    return Check(
        passed=all(limit.passed for limit in limits),
        rows=n_rows,
        labelled_rows=int(data.copies() @ labelled),
        metric=tree.outcome.metric,
        score=score,
        training_score=training_score,
        baseline=baseline,
        limits=limits,
        unknown=unknown_categories(unknown + new_classes),
        columns=columns,
        leaves=list(_leaf_changes(tree, rows, old, new, compared, set(moved))),
        moved=moved,
        ranking_metric=tree.outcome.ranking_metric,
        **({} if compared is None else compared.figures()),
    )


def _partly_labelled(
    tree: TreeData, cells: Floats, y: Any, weights: Any, extras: Extras
) -> tuple[Dataset, list[UnknownLevel]]:
    """The rows, with NaN in `y` where a label is missing; and the classes that are new."""
    target, new_classes = tree.targets[0], list[UnknownLevel]()
    if y is None:
        truth = completed(np.full((len(cells), 1), np.nan), target, extras)
    else:
        y, beside = target_and_beside(y, extras, target.task)
        labels, new_classes = encode_labels(y, len(cells), target)
        truth = with_events(labels[:, None], target, beside)
    data = weighed(Dataset(tree.schema, tree.targets, cells, truth), weights, extras.frequency)
    return tree.outcome.aligned(data), new_classes


def _with_copies(
    unknown: list[UnknownLevel], tree: TreeData, X: Any, frequency: Floats
) -> list[UnknownLevel]:
    """Unknown categories, counted by the rows that each stands for."""
    rows, counted = encode_rows(tree, X), []
    for level in unknown:
        at = tree.schema.position(level.column.name)
        is_own = rows.cells[:, at] == rows.columns[at].codes[as_level(level.value)]
        counted.append(replace(level, rows=int(frequency @ is_own)))
    return [level for level in counted if level.rows]


def _optimism(tree: TreeData) -> float:
    """How much better the training score is than the cross-validated one, where that is known."""
    for row in tree.pruning_table if tree.outcome.is_pruned_by_error else ():
        if row.splits == tree.n_leaves - 1 and row.cv_error > row.relative_error:
            return tree.outcome.optimism(row.cv_error - row.relative_error)
    return 0.0


def _score_limits(
    score: float, training: float, by_chance: Floats, given: Given
) -> Iterator[Limit]:
    if (least := given["min_score"]) is not None:
        yield Limit("min_score", "", score, float(least), bool(score >= least))
    yield apply_limit(given, "max_score_drop", training - score, by_chance, [""])


def _column_limits(
    tree: TreeData, columns: list[ColumnChange], n_rows: int, given: Given
) -> Iterator[Limit]:
    if not columns:
        return
    places = [f"column {quoted(each.column)}" for each in columns]
    new, unknown = np.transpose([(each.missing, each.unknown) for each in columns])
    if any(tree.schema.columns[at].is_category for at in tree.used_columns):
        places_of_unknown = places if unknown.any() else [""] * len(places)
        # One stray row is no alarm, however small the table.
        yield apply_limit(given, "max_unknown", unknown, 1 / n_rows, places_of_unknown)
    if tree.settings.guessed_profile:
        if given["max_missing_change"] not in (None, np.inf):
            raise HornbeamError("This tree came without its rows, so training's gaps are unknown.")
        return
    old = np.array([each.training_missing for each in columns])
    by_chance = chance_share_change(old, tree.rows[0], new, n_rows)
    yield apply_limit(given, "max_missing_change", abs(new - old), by_chance, places)


def _share_limits(tree: TreeData, rows: Floats, given: Given) -> Iterator[Limit]:
    """Every node counts, since a shift that is spread over many leaves shows only above them."""
    if tree.n_nodes > 1:
        old, new = tree.rows[1:] / tree.rows[0], rows[1:] / rows[0]
        by_chance = chance_share_change(old, tree.rows[0], new, rows[0])
        places = [f"node {node}" for node in range(1, tree.n_nodes)]
        yield apply_limit(given, "max_share_change", abs(new - old), by_chance, places)


def _leaf_limit(found: Floats, allowed: Floats, given: Given) -> Iterator[Limit]:
    if len(leaves := np.flatnonzero(np.isfinite(found))):
        places = [f"leaf {leaf}" for leaf in leaves]
        yield apply_limit(given, "max_rate_change", found[leaves], allowed[leaves], places)


def _moved(found: Floats, allowed: Floats) -> list[int]:
    leaves = np.flatnonzero(exceeds(found, allowed))
    return leaves[np.argsort(allowed[leaves] / found[leaves], kind="stable")].tolist()  # type: ignore[no-any-return]


def _limits_of_rates(compared: Comparison, given: Given) -> list[Limit]:
    """Their defaults give way to limits of the user's own that cover the same ground."""
    has_own = {"max_overall_change": given["max_rate_change"] is not None}
    has_own["max_ranking_drop"] = None not in (given["max_score_drop"], given["max_rate_change"])
    limits = [*compared.ranking_limit(given), *compared.overall_limit(given)]
    return [each for each in limits if given[each.name] is not None or not has_own[each.name]]


def _leaf_changes(
    tree: TreeData,
    rows: Floats,
    old: Floats,
    new: Floats,
    compared: Comparison | None,
    moved: set[int],
) -> Iterator[LeafChange]:
    predictions, rates = tree.prediction.tolist(), np.full((4, tree.n_nodes), np.nan)
    rates[:2] = old[1], new[1]
    if (positive := tree.outcome.positive) is not None:
        both = compared.moments(positive) if compared else [tree.outcome.moments(positive, False)]
        for at, groups in enumerate(both, 2):
            rates[at] = np.where(groups.weight > 0, groups.mean, np.nan)
    for leaf in (visit.node for visit in walk(tree) if not tree.n_children[visit.node]):
        shares = float(tree.rows[leaf] / tree.rows[0]), float(rows[leaf] / rows[0])
        own: Any = (None if np.isnan(x) else float(x) for x in rates[:, leaf])
        count = float(rows[leaf]) if tree.blends else int(rows[leaf])
        yield LeafChange(leaf, predictions[leaf], count, *shares, *own, moved=leaf in moved)  # type: ignore[misc]


def unknown_categories(
    levels: list[UnknownLevel], most_matched: int = 100
) -> list[UnknownCategory]:
    """The commonest first. Finding near matches is slow, so the rarest of many go without."""
    return [
        UnknownCategory(
            level.column.name,
            level.value,
            level.rows,
            nearest(level.value, level.column.levels) if rank < most_matched else None,
        )
        for rank, level in enumerate(sorted(levels, key=lambda level: -level.rows))
    ]


def column_changes(
    tree: TreeData, data: Dataset, unknown: list[UnknownLevel]
) -> list[ColumnChange]:
    changes, profile, n_rows, copies = [], tree.profile, data.n_rows, data.copies()
    for at in tree.used_columns:
        column, values = tree.schema.columns[at], data.values[:, at].astype(np.float64)
        strange = sum(level.rows for level in unknown if level.column.name == column.name)
        gaps = int(copies @ np.isnan(values)) - strange
        outside = (values < profile.low[at]) | (values > profile.high[at])
        beyond = 0.0 if column.is_category else float(copies @ outside / n_rows)
        old, far = (None, None) if tree.settings.guessed_profile else (profile.missing[at], beyond)
        changes.append(ColumnChange(column.name, old, gaps / n_rows, strange / n_rows, far))
    return changes


@np.errstate(invalid="ignore")
def new_rates(tree: TreeData, data: Dataset, is_labelled: Flags) -> tuple[Floats, Floats]:
    """The rows that reach each node; and lines of each leaf's labelled rows, rate and variance."""
    sums, outcome, copies = np.zeros((5, tree.n_nodes)), tree.outcome, data.copies()
    truth = outcome.growth_targets(data.y)[:, 0]
    weights = np.where(is_labelled, data.row_weights() * outcome.exposures(data.y), 0)
    for row, leaf, share in tree.router.reach_in_batches(data.values):
        centre, rate = outcome.row_rates(truth[row], leaf)
        excess = np.where(is_labelled[row], rate - centre[leaf], 0)
        arrived, weight = share * copies[row], share * weights[row]
        amounts = arrived, arrived * is_labelled[row], weight, weight * excess, weight * excess**2
        sums += [np.bincount(leaf, amount, tree.n_nodes) for amount in amounts]
    rows, labelled, weight, total, squares = sums
    variance = np.maximum(squares / weight - (total / weight) ** 2, 0)
    return tree.sum_below(rows), np.array([labelled, centre + total / weight, variance])
