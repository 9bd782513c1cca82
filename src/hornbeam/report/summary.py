"""The opening sentences, the caveats and the table of scores, each saying which rows it is of."""

from collections.abc import Iterator
from dataclasses import dataclass

from hornbeam.evaluation.scores import summarise
from hornbeam.presentation.registry import wording_of
from hornbeam.report.about import costs_in_words
from hornbeam.report.assessment import Assessment, Basis
from hornbeam.report.view import FEW_ROWS, View
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted, percent, series

SMALL_TEST = 100  # rows
READABLE_LEAVES = 50


@dataclass(frozen=True)
class Summary:
    sentences: tuple[str, str, str]
    other_caveats: list[str]
    measure: str
    bars: list[tuple[str, str, float]]  # a label, its figure, and the bar's length
    basis: str
    method: str
    rows_judged: str
    score_headings: list[str]
    scores: list[tuple[str, list[str]]]


def summary_of(view: View) -> Summary:
    test, tree, losses = view.test, view.tree, view.losses(view.test.result)
    if view.is_rate:
        measure, lengths = view.rate_measure, [1 - loss for loss in losses]
        figures = [percent(share, 1) for share in lengths]
    else:
        measure, figures = f"{view.loss_name} (lower is better)", list(map(view.loss_text, losses))
        lengths = [loss / (max(losses) or 1) for loss in losses]
    labels = ["The tree", f"Always {view.constant()}"]
    bars = list(zip(labels, figures, lengths, strict=True))
    if view.by_ranking and (lead := view.ranking()):
        measure, bars = lead.measure, lead.bars
    costs = f"Costs are {costs_in_words(tree, 2)}. " if tree.settings.costs else ""
    main_caveat, *other_caveats = caveats(view)
    headings, scores = _score_table(view)
    return Summary(
        sentences=(
            f"{view.wording.warning(test.result)} {_purpose(test)}".lstrip(),
            f"{_performance(view, *figures)} {view.decision()}".strip(),
            main_caveat,
        ),
        other_caveats=other_caveats,
        measure=measure,
        bars=bars,
        basis=costs + describe_basis(test),
        method=_method(view),
        rows_judged=_rows_judged(test),
        score_headings=headings,
        scores=scores,
    )


def _purpose(test: Assessment) -> str:
    tree = test.tree
    subject = wording_of(tree).exported
    choices = series([str(tree.classes[at]) for at in tree.targets[0].shown], conjunction="or")
    if len(tree.classes) > 4:
        choices = f"one of {len(tree.classes):,} classes"
    subject += f" ({choices})" if choices else ""
    rows = counted(test.data.present().n_rows if test.is_training_table else tree.rows[0], "row")
    origin = wording_of(tree).origin if tree.settings.reworked else f"learnt from {rows}"
    if tree.n_leaves == 1:
        return f"This tree, {origin}, gives every row the same prediction of {subject}."
    shares = tree.importances()
    ranked = sorted(tree.used_columns, key=lambda at: -shares[at])
    names = [tree.schema.columns[at].name for at in ranked]
    if len(names) > 4:
        names[3:] = [counted(len(names) - 3, "other column")]
    return (
        f"This tree predicts {subject} from {series(names)}, with "
        f"{counted(tree.n_leaves, 'rule')} {origin}."
    )


def _performance(view: View, own: str, baseline: str) -> str:
    test = view.test
    opening = {
        Basis.TRAINING: "On its own training rows",
        Basis.LEARNER: "Tested on rows held out from training",
        Basis.SETTINGS: "Grown again with its saved settings and tested on held-out rows",
        Basis.NEW_ROWS: f"On a different table of {counted(test.result.rows, 'row')}",
    }[test.basis]
    claim = f"{view.claim(own)}, against {baseline} for always predicting {view.constant()}."
    if (lead := view.ranking()) is None:
        return f"{opening}, {claim}"
    return f"{opening}, {lead.clause}" + ("." if view.by_ranking else f"; {claim}")


def _rows_judged(test: Assessment) -> str:
    if test.by_other_trees:
        return f"The {counted(test.result.rows, 'held-out prediction')}"
    return f"The {counted(test.result.rows, test.rows_name)}"


def describe_basis(test: Assessment) -> str:
    rows, n_folds = counted(test.result.rows, "row"), len(test.folds)
    if test.basis is Basis.NEW_ROWS:
        return "Scores are from new rows."
    if test.basis is Basis.TRAINING:
        return "Scores are from training rows only."
    source = f"{n_folds}-fold cross-validation" if n_folds > 1 else f"a hold-out test on {rows}"
    return f"Scores are from {source}{' of the saved settings' * (test.basis is Basis.SETTINGS)}."


def _method(view: View) -> str:
    test = view.test
    rows, n_folds = counted(test.result.rows, "row"), len(test.folds)
    if test.basis is Basis.TRAINING:
        said = "Every figure here comes from the rows that the tree learnt from."
    elif test.basis is Basis.NEW_ROWS:
        said = (
            f"The tree itself predicted these {rows}, which are not its training table. That is a "
            "fair test if none of them was used in training or in choosing the tree."
        )
    else:
        said = "This tree saw every row, so it cannot be tested on them. Instead, "
        if n_folds > 1:
            said += f"{n_folds} more trees were grown, each tested on rows that it had not seen. "
        else:
            said += f"another was grown without {rows}, and tested on them. "
        said += (
            "Every choice, such as the size, was made afresh each time."
            if test.basis is Basis.LEARNER
            else "The saved settings were used; if those were picked by trying many on these same "
            "rows, the score is somewhat optimistic."
        )
    if n_folds > 1:
        said += f" {view.wording.metric.capitalize()} is {view.over_folds}."
    if test.data.is_weighted:
        said += " Scores count each row by its weight."
    if test.tree.settings.prune == "holdout" and not test.tree.settings.reworked:
        said += " The nodes count only the rows that grew the tree, not those that pruned it."
    return said


def _score_table(view: View) -> tuple[list[str], list[tuple[str, list[str]]]]:
    """A line for each measure; a column for held-out rows, the baseline, and training rows."""
    test = view.test
    first = "Held out" if test.by_other_trees else "New rows"
    own = view.scores(test.result)
    columns = {
        "Training rows" if test.basis is Basis.TRAINING else first: own,
        "Baseline": view.baselines(test.result),
    }
    if test.by_other_trees:
        columns["Training rows"] = view.scores(summarise([test.on_training]))
    elif test.basis is Basis.NEW_ROWS:
        columns["Training rows"] = view.remembered_scores()
    lines = [(name, [column.get(name, "–") for column in columns.values()]) for name in own]
    if len(scores := test.result.scores) > 1:
        ends = " to ".join(map(view.rough_score, (min(scores), max(scores))))
        lines.insert(1, ("Worst and best fold", [ends, *[""] * (len(columns) - 1)]))
    return list(columns), lines


def caveats(view: View) -> list[str]:
    found = [*_of_the_test(view.test), *_of_the_result(view), *_of_the_tree(view.tree)]
    return found or [
        "The rules describe patterns in this data, not causes, and hold only while new cases "
        "resemble it."
    ]


def _of_the_test(test: Assessment) -> Iterator[str]:
    if test.basis is Basis.TRAINING:
        cause = f", because {test.doubt}" if test.doubt else ""
        yield f"No rows were held out to test it{cause}, so expect it to do worse on new rows."
    elif test.doubt:
        yield test.doubt
    if strangers := int(test.data.copies() @ (test.data.strata < 0)):
        yield (
            f"The table has {counted(strangers, 'row')} of classes that training never saw, "
            "which the tree can only get wrong."
        )


def _of_the_result(view: View) -> Iterator[str]:
    test, tree, result = view.test, view.tree, view.test.result
    (loss, baseline), on_rows = view.losses(result), f"on {test.rows_name}s"
    by_chance = (tree.settings.guide or tree.significance.size) and not tree.settings.edited
    if tree.n_leaves == 1 and by_chance:
        yield "It asks no question, since no split was clearly more than chance."
    elif tree.n_leaves == 1:
        yield "It asks no question; more rows, other columns or less pruning may find one."
    elif view.by_ranking:
        pass  # a tree that ranks well is not to be condemned for its errors
    elif loss >= baseline:
        yield f"It does no better than that baseline {on_rows}, so do not rely on its rules."
    elif test.basis is not Basis.TRAINING and view.lead_could_be_luck():
        yield f"Its lead over that baseline {on_rows} is small enough to be luck."

    yield from view.caveats()
    own = view.remembered_loss(tree)
    if test.by_other_trees:
        own = view.losses(summarise([test.on_training], in_detail=False))[0]
    if loss - own > 0.25 * baseline > 0:
        if test.by_other_trees:
            yield "It does far better on its training rows, so some of its rules only fit noise."
        elif test.basis is Basis.NEW_ROWS:
            yield "It did far better in training: it has fitted noise, or these rows differ."
    if result.rows < SMALL_TEST:
        yield f"With only {counted(result.rows, test.rows_name)} to judge by, the score is rough."
    if test.unknown_cells:
        yield (
            f"Categories that training never saw fill {counted(test.unknown_cells, 'cell')}, "
            "and are treated as missing."
        )


def _of_the_tree(tree: TreeData) -> Iterator[str]:
    if tree.n_leaves > READABLE_LEAVES:
        yield (
            f"With {tree.n_leaves:,} rules it is too large to check by eye; the curve under "
            "“Would a smaller tree do?” shows what fewer would lose."
        )
    if tree.n_leaves > 1 and (thin := int((tree.rows[tree.n_children == 0] < FEW_ROWS).sum())):
        yield (
            f"Of its {tree.n_leaves:,} rules, {thin:,} {'rests' if thin == 1 else 'rest'} on fewer "
            f"than {FEW_ROWS} training rows and may not hold for new cases."
        )
