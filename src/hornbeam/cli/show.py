"""`hornbeam show`."""

import sys
from typing import Annotated

from typer import Option

from hornbeam.cli.flags import AsJson, ModelPath
from hornbeam.cli.messages import say, say_json
from hornbeam.presentation.terminal import Screen


def show(
    model: ModelPath,
    rules: Annotated[bool, Option("--rules", help="Print each leaf as a rule.")] = False,
    depth: Annotated[
        int | None, Option(min=0, metavar="N", help="Fold the tree below this depth.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Print a saved tree, or its rules."""
    from hornbeam.cli import summary
    from hornbeam.model.file import load

    tree = load(model)
    if rules:
        from hornbeam.explanation.rules import rules as rules_of
        from hornbeam.rendering.explanations import rules_text
        from hornbeam.tree.builder import collapse

        tree = collapse(tree, tree.node_depth == depth)
        if as_json:
            say_json(rules_of(tree))
        else:
            say(rules_text(tree, Screen.of(sys.stdout).width).rstrip("\n"))
    elif as_json:
        say_json(summary.tree_record(tree, depth))
    else:
        say(f"{summary.target_sentence(tree)}\n{summary.learner_sentence(tree)}\n")
        say(summary.tree_lines(tree, depth))
