"""HTML for a notebook's output, which takes the notebook's own styles."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape

_ALIGNED = {"<": "text-align: left", ">": "text-align: right; white-space: nowrap"}


def output(*parts: str) -> str:
    """The classes stop MathJax from reading the text between two dollar signs as a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def paragraph(sentences: Iterable[object]) -> str:
    text = " ".join(map(str, sentences))
    return text and f"<p>{escape(text)}</p>"


def numbered(entries: Iterable[object]) -> str:
    items = "".join(f"<li>{escape(str(each))}</li>" for each in entries)
    return items and f"<ol>{items}</ol>"


def picture(svg: str) -> str:
    """As an image, since notebooks strip the markup of an SVG that stands in the page itself."""
    source = f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"
    return f'<img src="{source}" alt="The tree" style="max-width: 100%">'


def table(header: Sequence[str], rows: Iterable[Sequence[str]], sides: Sequence[str]) -> str:
    """`sides` has "<" for a column of text, and ">" for one of figures."""

    def line(tag: str, cells: Sequence[str]) -> str:
        pairs = zip(cells, sides, strict=True)
        parts = (f'<{tag} style="{_ALIGNED[side]}">{escape(cell)}</{tag}>' for cell, side in pairs)
        return f"<tr>{''.join(parts)}</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>"
