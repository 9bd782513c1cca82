"""`hornbeam tune`."""

import sys
from collections.abc import Sequence
from typing import Annotated, Any

from typer import Option

from hornbeam.cli.flags import DataPath, ReadingFlags
from hornbeam.cli.learning import ProblemFlags, ResultFlags
from hornbeam.presentation.terminal import CLASS_COLOURS, Screen, aligned
from hornbeam.wording import counted

LARGE = 5_000  # rows, from which the search is repeated for one hold-out and not five folds
MOST_SIZES = 16


def tune(
    data: DataPath,
    results: ResultFlags,
    problem_flags: ProblemFlags,
    reading: ReadingFlags,
    trials: Annotated[bool, Option("--trials", help="List everything that was tried.")] = False,
) -> None:
    """Search for the best tree within a size."""
    results.check(data)
    from hornbeam.cli.advice import advise
    from hornbeam.cli.training import deliver, open_file
    from hornbeam.tuning.search import Tuning

    training, lines = open_file(data, problem_flags, reading), []
    assert isinstance(training.recipe, Tuning)
    tree, _, tried, sizes = training.recipe.search(training.table)
    if winner := next((trial for trial in tried if trial.chosen), None):  # none for one row
        lines.append(f"Best of {counted(len(tried), 'trial')}: {winner.description}.")
        if trials:
            lines += ["", *_trial_lines(tried)]
        lines += ["", *_size_lines(sizes, tree.n_leaves)]
    tree = training.roles.stamp(tree, training.options)
    deliver(training, tree, results, LARGE, lines, trials=tried, sizes=sizes)
    advise(tree, problem_flags.max_leaves, tuned=True)


def _error(row: Any) -> str:
    return Screen.of(sys.stdout).spell(f"{row.cv_error:.3f} ± {row.cv_se:.3f}")


def _trial_lines(trials: Sequence[Any]) -> list[str]:
    rows = [
        [trial.description, f"{trial.leaves:,}", _error(trial), "chosen" * trial.chosen]
        for trial in trials
    ]
    return aligned([["tried", "leaves", "relative error"], *rows], "<>><")


def _size_lines(sizes: Sequence[Any], chosen_leaves: int) -> list[str]:
    """Error against size. A long table keeps its first rows, where each leaf buys most."""
    import numpy as np

    sizes = sorted(sizes, key=lambda row: row.leaves)
    chosen = min(range(len(sizes)), key=lambda at: abs(sizes[at].leaves - chosen_leaves))
    spread_out = np.geomspace(1, len(sizes), MOST_SIZES).round().astype(int) - 1
    kept = range(len(sizes)) if len(sizes) <= MOST_SIZES else sorted({*spread_out, chosen})
    screen, worst = Screen.of(sys.stdout), max(row.cv_error for row in sizes) or 1
    rows = [
        [
            f"{sizes[at].leaves:,}",
            _error(sizes[at]),
            screen.meter(sizes[at].cv_error / worst, CLASS_COLOURS[0], cells=30),
            "chosen" * int(at == chosen),
        ]
        for at in kept
    ]
    return aligned([["leaves", "relative error"], *rows], ">><<")
