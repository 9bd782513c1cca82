"""`hornbeam explain`: one node's candidates, one row's reasons, or every step of growth."""

import sys
from dataclasses import dataclass
from typing import Any

from hornbeam.cli.flags import DataPath, ModelPath, ReadingFlags, json_switch, option, switch
from hornbeam.cli.messages import note, say, say_json, warn
from hornbeam.errors import HornbeamError, refuse_first
from hornbeam.presentation.terminal import Screen

IN_A_WALK = 10  # candidates at each node
IN_FULL = 5  # at one node, this many candidates show their branches
ALTERNATIVES = 3


@dataclass(frozen=True)
class ExplainFlags:
    node: int | None = option("Show the splits that competed at node N.", "N", min=0)
    row: int | None = option(
        "Give the reasons for row N's prediction. The first row is 0.", "N", min=0
    )
    steps: bool = switch("Walk through the growth, from root to leaves.")
    every: bool = switch("List every split, not just each column's best.", names=["--all"])
    most: int | None = option(
        "Show at most N candidates a node, or N changes to a row.", "N", min=1
    )
    depth: int | None = option("With --steps: go no deeper than this.", "N", min=0)
    to: str | None = option(
        "With --row: the class, number or range LOW..HIGH to aim for.", "OUTCOME"
    )
    fixed: list[str] | None = option(
        "With --row: a column not to change. Repeat for more.", "COLUMN"
    )
    contributions: bool = switch("With --row: give each column's Shapley value.")
    as_json: bool = json_switch()

    def __post_init__(self) -> None:
        has_row = self.row is not None
        n_asked = sum([self.node is not None, has_row, self.steps])
        mistakes = {
            "Give one of --node N, --row N and --steps.": n_asked != 1,
            "--to and --fixed go with --row.": not has_row and (self.to is not None or self.fixed),
            "--contributions goes with --row.": self.contributions and not has_row,
            "--depth goes with --steps.": self.depth is not None and not self.steps,
            "--all goes with --node or --steps.": self.every and has_row,
        }
        refuse_first(mistakes)


def explain(model: ModelPath, data: DataPath, reading: ReadingFlags, flags: ExplainFlags) -> None:
    """Explain a node's split, a row's prediction, or the whole growth.

    --node and --steps need the table that the tree was fitted on. --row takes any table.
    """
    from hornbeam.cli.inputs import read_sample
    from hornbeam.model.file import load
    from hornbeam.tree.data import single_target

    tree = single_target(load(model), "explain")
    if flags.row is None:
        _print_growth(tree, read_sample(tree, data, reading, labels="required"), flags)
        return
    table = read_sample(tree, data, reading, labels="ignored", every_column=False).X
    if flags.row >= len(table):
        rows = f"rows 0 to {len(table) - 1}" if len(table) else "no rows"
        raise HornbeamError(f"There is no row {flags.row}; {data} has {rows}.")
    _print_row(tree, table.slice(flags.row, 1), flags)


def _print_row(tree: Any, cells: Any, flags: ExplainFlags) -> None:
    from hornbeam.explanation import changes, reasons
    from hornbeam.presentation.registry import wording_of
    from hornbeam.rendering.explanations import sentences_text

    found = reasons.explain(tree, cells, contributions=flags.contributions)
    goal = None if flags.to is None else wording_of(tree).read_goal(flags.to)
    others = changes.what_if(tree, cells, goal, flags.fixed, most=flags.most or ALTERNATIVES)
    if flags.as_json:
        remark = None if others else str(others)
        say_json({"row": flags.row, **vars(found), "what_if": others, "what_if_note": remark})
        return
    listed = ["The smallest changes:", *(f"  {each}" for each in others)]
    lines = [f"Row {flags.row}", *found.lines], listed if others else [str(others)]
    say("\n\n".join(sentences_text(part, Screen.of(sys.stdout).width) for part in lines))


def _print_growth(tree: Any, sample: Any, flags: ExplainFlags) -> None:
    from hornbeam.candidates.replay import Replay
    from hornbeam.explanation.ranking import Ranker
    from hornbeam.explanation.steps import steps_of
    from hornbeam.learners.registry import learner_of
    from hornbeam.rendering.explanations import steps_text

    replay = Replay.of(tree, sample.X, sample.y, sample.weights, sample.groups, sample.extras)
    if replay.difference is not None:
        warn(f"{replay.difference} The candidates are this table's, not the learner's.")
    elif replay.n_held_out:
        note(f"Left out the {replay.n_held_out:,} rows that were held out for pruning.")
    ranker, node, most = Ranker(replay), flags.node, flags.most
    every = flags.every or ranker.lists_every_split
    if not (every or learner_of(tree.settings).by_tests):
        note("Showing each column's best split; --all lists every split.")
        most = most or (IN_A_WALK if node is None else None)
    nodes = None if node is None else [node]
    steps = steps_of(ranker, nodes, most=most, every=every, max_depth=flags.depth)
    if flags.as_json:
        found = {"steps": list(steps)} if node is None else vars(next(steps))
        say_json({"training_data": replay.difference is None, **found})
        return
    width, in_full = Screen.of(sys.stdout).width, 0 if node is None else IN_FULL
    for at, block in enumerate(steps_text(tree, steps, width, in_full=in_full)):
        say(f"\n{block}" if at else block)
