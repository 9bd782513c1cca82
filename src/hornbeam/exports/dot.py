"""A tree in Graphviz's DOT language."""

import os
from collections.abc import Iterable
from typing import Any, Literal, TextIO

from hornbeam.atomic import replacing
from hornbeam.exports.diagrams import BLENDING_NOTE, Box, boxes
from hornbeam.rendering import palette
from hornbeam.rendering.figures.registry import style_of
from hornbeam.rendering.figures.style import Style
from hornbeam.tree.data import single_target

LONGEST_PIECE = 2_000  # characters; dot reads at most 16,384 bytes between two quotes
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})


def export_graphviz(
    decision_tree: Any,
    out_file: str | os.PathLike[str] | TextIO | None = None,
    *,
    max_depth: int | None = None,
    feature_names: Iterable[Any] | None = None,
    class_names: Iterable[Any] | bool | None = None,
    label: Literal["all", "root", "none"] = "all",
    filled: bool = True,
    leaves_parallel: bool = False,
    impurity: bool = False,
    node_ids: bool = True,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = True,
    special_characters: bool = False,
    precision: int | None = None,
    fontname: str = "helvetica",
    fill_colors: Iterable[Any] | None = None,
) -> str | None:
    """The tree as DOT text; or None, having written it to `out_file`, a path or an open file.

    The keywords are scikit-learn's. `leaves_parallel` puts all leaves on one line, `rotate` lays
    the tree out from left to right, and `special_characters` writes ≤ for <=. The others mean what
    they do in `plot_tree`.

    >>> graphviz.Source(export_graphviz(model, max_depth=3))
    """
    style = style_of(single_target(decision_tree, "export_graphviz"), locals())
    drawn = list(boxes(style, max_depth, special_characters))
    lines = _defaults(style, fontname, rotate)
    lines += [statement for box in drawn for statement in _statements(style, box)]
    if leaves_parallel:
        lines.append(f"{{rank=same; {'; '.join(str(box.node) for box in drawn if box.colour)}}}")
    text = "\n".join(["digraph Tree {", *(f"  {line};" for line in lines), "}\n"])
    if out_file is None:
        return text
    if isinstance(out_file, str | os.PathLike):
        with replacing(out_file) as draft:
            draft.write_text(text, encoding="utf-8")
    else:
        out_file.write(text)
    return None


def _defaults(style: Style, fontname: str, rotate: bool) -> list[str]:
    font = f'fontname={_string(fontname)}, fontcolor="{palette.INK}"'
    note = f", fontsize=11, label={_string(BLENDING_NOTE)}" if style.tree.blends else ""
    shape = "filled,rounded" if style.rounded else "filled"
    return [
        f"graph [rankdir={'LR' if rotate else 'TB'}, ordering=out, {font}{note}]",
        f'node [shape=box, style="{shape}", color="{palette.LINE}", fillcolor=white, {font}]',
        f'edge [arrowhead=none, color="{palette.LINE}", fontsize=12, {font}]',
    ]


def _statements(style: Style, box: Box) -> list[str]:
    paint = ""
    if box.colour is not None:
        paint = ", penwidth=2"
        if style.filled:
            paint += f', color="{box.colour}", fillcolor="{palette.tint(box.colour)}"'
    statements = [f"{box.node} [label={_string(*box.lines)}{paint}]"]
    if box.answer:
        width = 1 + 5 * style.tree.rows[box.node] / style.tree.rows[0]
        padded = _string(*(f"  {line}  " for line in box.answer))  # clear of the edge's own line
        statements.append(f"{box.parent} -> {box.node} [label={padded}, penwidth={width:.1f}]")
    return statements


def _string(*lines: str) -> str:
    """Lines of text as a DOT string, in which & would start an entity and \\ an escape."""
    text = "\n".join(lines)
    pieces = (text[at : at + LONGEST_PIECE] for at in range(0, len(text) or 1, LONGEST_PIECE))
    return " + ".join(f'"{piece.translate(_ESCAPES)}"' for piece in pieces)
