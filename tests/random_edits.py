"""Steps of editing, drawn at random. Many cannot be taken."""

import warnings

import numpy as np

from hornbeam import HornbeamError
from hornbeam.table.cells import decode_cell

NAMES = ["O'Neil's", 'a "b"\n\\', "</script><b>", "=1+1", "新しい", "-- 100%s {0}"]
ACTIONS = ["split", "split", "best", "move", "move", "collapse", "grow", "name", "decide"]


def pick(rng, options):
    return options[rng.integers(len(options))]


def random_cut(tree, at, rng):
    column = tree.schema.columns[at]
    if column.is_category:
        return {"levels": [level for level in column.levels if rng.random() < 0.5]}
    low, high = tree.profile.low[at], tree.profile.high[at]
    return {"threshold": decode_cell(column, low + (high - low) * rng.integers(11) / 10)}


def random_step(tree, rng):
    """A method's name, its arguments and its keywords."""
    action, node = pick(rng, ACTIONS), int(rng.integers(tree.n_nodes))
    at, gaps = (
        int(rng.integers(len(tree.schema.columns))),
        pick(rng, [None, None, "first", "second"]),
    )
    if action == "best":
        return "split", (node, tree.schema.names[at]), {"missing": pick(rng, [gaps, "apart"])}
    if action == "split":
        return action, (node, at), random_cut(tree, at, rng) | {"missing": gaps}
    if action == "move":
        return action, (node,), random_cut(tree, tree.column[node], rng) | {"missing": gaps}
    if action == "decide":
        return action, (node, pick(rng, [*(tree.classes or [0.5, 7]), None])), {}
    more = {"name": [pick(rng, [*NAMES, None])], "grow": [pick(rng, [None, 2, 5])]}
    return action, (node, *more.get(action, [])), {}


def try_step(draft, rng):
    """The action that was taken; None if it was refused."""
    action, arguments, keywords = random_step(draft.tree, rng)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "No row reaches|.*folds")
            warnings.simplefilter("error", RuntimeWarning)
            getattr(draft, action)(*arguments, **keywords)
    except HornbeamError:
        return None
    return action


def edited(draft, seed, n_steps=12):
    """The tree after some steps, with at least one name and one decision."""
    rng = np.random.default_rng(seed)
    for _ in range(n_steps):
        try_step(draft, rng)
    draft.name(int(pick(rng, draft.tree.leaves)), pick(rng, NAMES))
    draft.decide(int(pick(rng, draft.tree.leaves)), pick(rng, draft.tree.classes or [2.5]))
    return draft.tree
