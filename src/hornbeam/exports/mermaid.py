"""A tree as a Mermaid flowchart, which GitHub, GitLab and many wikis draw."""

import re
import warnings
from typing import Any

from hornbeam.exports.diagrams import BLENDING_NOTE, boxes
from hornbeam.rendering import palette
from hornbeam.rendering.figures.registry import style_of
from hornbeam.tree.data import single_target

# Mermaid's maxEdges and maxTextSize, which only the page that draws a chart can raise.
MAX_EDGES = 500
MAX_CHARACTERS = 50_000

_SPECIAL = re.compile(
    r"""
    ["\#$&*:;<>@\[\\\]`{|}~]         # a label is read as HTML, Markdown, TeX and icon names
    | (?<![^\W_])_ | _(?![^\W_])     # emphasis, unless within a word
    | ^[-+=\s] | (?<=\d)[.)](?!\S)   # lists
    | %(?=%) | (?<=direction)\s      # "%%" and "direction TB" count even within quotes
    """,
    re.VERBOSE,
)
# Mermaid acts on these even when they are escaped, so an invisible joiner goes inside them. The
# last two are its own stand-ins for the ends of an escape.
_STUBBORN = re.compile(r"\\(?=n)|\$(?=\$)|:(?=fa-)|ﬂ(?=°)|¶(?=ß)")
_JOINER = "\u2060"


def export_mermaid(model: Any, *, max_depth: int | None = None, rotate: bool = False) -> str:
    """The text of a flowchart, to paste into a `mermaid` block of a Markdown page.

    Splits at `max_depth` are folded, and `rotate` lays the tree out from left to right. A chart
    larger than Mermaid draws by default brings a warning.

    >>> print(export_mermaid(model, max_depth=3))
    """
    tree = single_target(model, "export_mermaid")
    drawn = list(boxes(style_of(tree), max_depth))
    lines = []
    by_colour: dict[str, list[str]] = {}
    for box in drawn:
        arrow = f"n{box.parent} -->|{_label(box.answer)}| " if box.answer else ""
        opening, closing = "()" if box.colour else "[]"
        lines.append(f"{arrow}n{box.node}{opening}{_label(box.lines)}{closing}")
        if box.colour:
            by_colour.setdefault(box.colour, []).append(f"n{box.node}")
    if tree.blends:
        lines += [f"note[{_label([BLENDING_NOTE])}]", "style note fill:none,stroke:none"]
    for at, (colour, nodes) in enumerate(by_colour.items()):
        paint = f"fill:{palette.tint(colour)},stroke:{colour},color:{palette.INK}"
        lines += [f"classDef c{at} {paint}", f"class {','.join(nodes)} c{at}"]
    text = "\n  ".join([f"flowchart {'LR' if rotate else 'TD'}", *lines]) + "\n"
    if len(drawn) - 1 > MAX_EDGES or len(text) > MAX_CHARACTERS:
        warnings.warn(
            f"This chart has {len(drawn) - 1:,} edges and {len(text):,} characters, and by default "
            f"Mermaid draws at most {MAX_EDGES} and {MAX_CHARACTERS:,}. Limit the depth.",
            stacklevel=2,
        )
    return text


def _label(lines: list[str]) -> str:
    parted = (_STUBBORN.sub(rf"\g<0>{_JOINER}", line) for line in lines)
    escaped = (_SPECIAL.sub(lambda found: f"#{ord(found[0])};", line) for line in parted)
    return f'"{"<br>".join(escaped)}"'
