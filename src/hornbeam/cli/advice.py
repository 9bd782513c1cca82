"""Notes on a tree that is not what its user will have hoped for, and what to try."""

import shlex
from pathlib import Path

from hornbeam.cli.messages import note
from hornbeam.cli.summary import is_auto, may_split
from hornbeam.errors import quoted
from hornbeam.learners.auto import why_set_aside
from hornbeam.learners.registry import learner_of
from hornbeam.table.schema import Column
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted, series

MANY_LEVELS = 20
MANY_LEAVES = 12
UNREADABLE_LEAVES = 32
MOST_SUSPECTS = 4


def advise(tree: TreeData, asked_leaves: int | None, *, tuned: bool = False) -> None:
    if is_auto(tree):
        _advise_automatic(tree)
        return
    learner = learner_of(tree.settings)
    is_guarded = tuned or learner.by_ratio or learner.by_tests
    wide = [] if is_guarded else _many_levels(tree)
    if tree.n_leaves == 1:
        note(_why_one_leaf(tree, tuned, wide))
    elif asked_leaves and tree.n_leaves < asked_leaves:
        reason = "Cross-validation prefers"
        if tree.settings.prune == "holdout":
            reason = "Pruning on held-out rows left"
        elif tree.settings.prune is None and not tuned:
            reason = "Growth stopped at"
        note(f"{reason} {tree.n_leaves:,} leaves, though --max-leaves allows {asked_leaves:,}.")
    if tree.n_leaves > 1 and _takes_costs(tree):
        _tell_if_unanimous(tree)
    if tree.n_leaves > 1 and wide:
        note(_many_levels_advice(wide))
    if not tuned and tree.settings.prune == "cv":
        _offer_one_standard_error(tree)
    if tree.n_leaves > UNREADABLE_LEAVES and not asked_leaves and tree.settings.prune:
        note("For a tree small enough to read, try --max-leaves 16, or hornbeam auto.")


def offer_cutoff(tree: TreeData, saved: Path | None) -> None:
    """Where a tree of rates never predicts its positive class, say how to act on it."""
    positive = tree.outcome.positive
    if positive is None or tree.n_leaves == 1 or positive in tree.decision[tree.leaves, 0]:
        return
    model = "MODEL" if saved is None else shlex.quote(str(saved))
    way = "save the tree with -o, then run" if saved is None else "run"
    note(
        f"No segment predicts {quoted(tree.classes[positive])}. To flag the likeliest, {way}: "
        f"hornbeam cutoff {model} --top 20%"
    )


def _advise_automatic(tree: TreeData) -> None:
    for column in (tree.schema.columns[at] for at in tree.settings.set_aside):
        name = quoted(column.name)
        note(f"Set aside {name}, {why_set_aside(column)}; --keep {name} keeps it.")
    if tree.n_leaves > 1:
        return
    if not may_split(tree):
        note(_why_one_leaf(tree, False, []))
        return
    said = {
        "The test of chance counts rows, whatever their weights.": tree.settings.weighted,
        "A pattern has to hold from one group to another.": tree.settings.group_column,
        "More rows or other columns may show a pattern.": True,
        "To see the splits that may be only luck, try hornbeam fit --max-depth 2.": True,
    }
    note(" ".join(sentence for sentence, applies in said.items() if applies))


def _takes_costs(tree: TreeData) -> bool:
    return learner_of(tree.settings).takes(tree, "costs")


def _why_one_leaf(tree: TreeData, tuned: bool, wide: list[Column]) -> str:
    if tree.outcome.is_pure(0):
        return "The tree is one leaf, since every row has the same target."
    if may_split(tree) and tree.significance.size:
        return "hornbeam explain --node 0 shows each column's test; a higher --alpha asks for less."
    if not may_split(tree) or (tree.settings.prune is None and not tuned):
        return "The tree is one leaf, since no column can split the rows within the limits given."
    automatic = "hornbeam auto looks for segments that differ, even where no prediction changes."
    if wide:
        return f"Pruning left only the root. {_many_levels_advice(wide)} {automatic}"
    tips = []
    if _takes_costs(tree):
        by_impurity = tree.settings.prune_by == "error" and not tuned
        tips.append("--prune-by impurity or " * by_impurity + "--cost if a class is rare")
    tips.append("fit " * tuned + "--prune none --max-depth 3 to see the weak splits")
    return (
        f"Pruning left only the root: no split was worth keeping. {automatic} "
        f"Or try {', or '.join(tips)}."
    )


def _tell_if_unanimous(tree: TreeData) -> None:
    decisions = set(tree.decision[tree.n_children == 0, 0].tolist())
    if len(decisions) == 1 and not tree.settings.costs:
        note(
            f"Every leaf predicts {quoted(tree.classes[decisions.pop()])}, though their rates "
            "differ. If some mistakes are worse than others, say so with --cost."
        )


def _many_levels(tree: TreeData) -> list[Column]:
    """A column with few rows to each level wins splits by chance, which pruning then undoes."""
    was_cut_to_root = tree.n_leaves == 1 and tree.settings.prune is not None
    columns, most = tree.schema.columns, max(MANY_LEVELS, tree.rows[0] ** 0.5)
    suspects = columns if was_cut_to_root else [columns[at] for at in tree.used_columns]
    wide = (each for each in suspects if len(each.levels) > most and not each.ordered)
    return sorted(wide, key=lambda column: -len(column.levels))[:MOST_SUSPECTS]


def _many_levels_advice(wide: list[Column]) -> str:
    sizes = series([f"{quoted(each.name)} has {len(each.levels):,} categories" for each in wide])
    flags = " ".join(f"--drop {quoted(each.name)}" for each in wide)
    return (
        f"{sizes}, so {'it' if len(wide) == 1 else 'they'} can win splits by chance. "
        f"Try {flags}, or hornbeam tune, which allows for that."
    )


def _offer_one_standard_error(tree: TreeData) -> None:
    if tree.n_leaves <= MANY_LEAVES or not tree.pruning_table:
        return
    best = min(tree.pruning_table, key=lambda row: row.cv_error)
    near = (row for row in tree.pruning_table if row.cv_error <= best.cv_error + best.cv_se)
    leaves = 1 + min(row.splits for row in near)
    if 1 < leaves <= tree.n_leaves / 2:
        note(f"--prune 1se gives {counted(leaves, 'leaf', 'leaves')}, with about the same error.")
