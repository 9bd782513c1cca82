"""The work of `hornbeam explain`."""

import sys
from pathlib import Path

from hornbeam.candidates.replay import Replay
from hornbeam.cli.flags import ReadingFlags
from hornbeam.cli.inputs import read_sample
from hornbeam.cli.messages import note, say, say_json, warn
from hornbeam.errors import HornbeamError
from hornbeam.explanation import reasons
from hornbeam.explanation.changes import what_if
from hornbeam.explanation.ranking import Ranker
from hornbeam.explanation.steps import steps_of
from hornbeam.model.file import load
from hornbeam.presentation.registry import wording_of
from hornbeam.presentation.terminal import Screen
from hornbeam.rendering.explanations import sentences_text, steps_text
from hornbeam.tree.data import single_target

IN_A_WALK = 10  # candidates at each node
IN_FULL = 5  # at one node, this many candidates show their branches
ALTERNATIVES = 3


def print_row(
    model: Path, data: Path, reading: ReadingFlags, number: int, to: str | None, fixed: list[str],
    most: int | None, as_json: bool,
) -> None:  # fmt: skip
    tree = single_target(load(model), "explain")
    table = read_sample(tree, data, reading, labels="ignored", every_column=False).X
    if number >= len(table):
        rows = f"rows 0 to {len(table) - 1}" if len(table) else "no rows"
        raise HornbeamError(f"There is no row {number}; {data} has {rows}.")
    cells = table.slice(number, 1)
    found = reasons.explain(tree, cells)
    goal = None if to is None else wording_of(tree).read_goal(to)
    others = what_if(tree, cells, goal, fixed, most=most or ALTERNATIVES)
    if as_json:
        remark = None if others else str(others)
        say_json({"row": number, **vars(found), "what_if": others, "what_if_note": remark})
        return
    changes = ["The smallest changes:", *(f"  {each}" for each in others)]
    lines = [f"Row {number}", *found.lines], changes if others else [str(others)]
    say("\n\n".join(sentences_text(part, Screen.of(sys.stdout).width) for part in lines))


def print_growth(
    model: Path, data: Path, reading: ReadingFlags, node: int | None, every: bool,
    most: int | None, depth: int | None, as_json: bool,
) -> None:  # fmt: skip
    tree = single_target(load(model), "explain")
    sample = read_sample(tree, data, reading, labels="required")
    replay = Replay.of(tree, sample.X, sample.y, sample.weights, sample.groups)
    if replay.difference is not None:
        warn(f"{replay.difference} The candidates are this table's, not the learner's.")
    elif replay.n_held_out:
        note(f"Left out the {replay.n_held_out:,} rows that were held out for pruning.")
    ranker = Ranker(replay)
    every = every or ranker.lists_every_split
    if not every:
        note("Showing each column's best split; --all lists every split.")
        most = most or (IN_A_WALK if node is None else None)
    nodes = None if node is None else [node]
    steps = steps_of(ranker, nodes, most=most, every=every, max_depth=depth)
    if as_json:
        found = {"steps": list(steps)} if node is None else vars(next(steps))
        say_json({"training_data": replay.difference is None, **found})
        return
    width, in_full = Screen.of(sys.stdout).width, 0 if node is None else IN_FULL
    for at, block in enumerate(steps_text(tree, steps, width, in_full=in_full)):
        say(f"\n{block}" if at else block)
