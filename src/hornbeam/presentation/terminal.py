"""Text for terminals: harmless, aligned by display width, in colour or ASCII as they allow."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TextIO

# Control characters, line separators, and the marks that reorder the text around them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOUR = re.compile("\x1b\\[[0-9;]*m")
# A line breaks neither inside a quoted value, nor after "or", a sign or a count of others.
_WORD = re.compile(r' *(?:(?:or|[<>]=?) )?(?:"[^"]*"| others|[^ ])+')
_EIGHTHS = " ▏▎▍▌▋▊▉"
_ASCII = str.maketrans(
    {"├": "|", "└": "`", "│": "|", "─": "-", "█": "#", "·": ".", "±": "+/-", "×": "x", "²": "^2"}
    | {"…": "...", "→": "->", "←": "<-", "−": "-", "χ": "chi"}
)
NARROWEST_WORDS = 30  # cells
DIM = "2"
# Blue, orange, green, pink, yellow and sky blue, which stay apart for colour-blind readers.
CLASS_COLOURS = tuple(f"38;5;{code}" for code in (32, 208, 36, 175, 178, 117))


@dataclass(frozen=True)
class Screen:
    """What the place that text is going to can show."""

    width: int = 100
    colour: bool = False
    encoding: str = "utf-8"
    is_terminal: bool = False  # so that a line wider than `width` would break

    @classmethod
    def of(cls, stream: TextIO | None) -> "Screen":
        encoding = getattr(stream, "encoding", None) or "utf-8"
        if not getattr(stream, "isatty", bool)():
            return cls(encoding=encoding)
        colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(shutil.get_terminal_size().columns, colour, encoding, is_terminal=True)

    @classmethod
    def for_strings(cls) -> "Screen":
        """For text that a function returns: the same on any terminal, and safe to print."""
        return cls(encoding=cls.of(sys.stdout).encoding)

    @property
    def unicode(self) -> bool:
        return self.encoding.lower().startswith("utf")

    def show(self, value: object) -> str:
        """A user's text, harmless, with what this screen cannot show written as escapes."""
        return harmless(value).encode(self.encoding, "backslashreplace").decode(self.encoding)

    def spell(self, text: str) -> str:
        """The text with our own signs in ASCII, where nothing else can be shown."""
        return text if self.unicode else text.translate(_ASCII)

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style and text else text

    def table(self, header: list[str], rows: Iterable[list[str]], sides: str) -> list[str]:
        """Aligned lines under a dim header."""
        title, *lines = aligned([header, *rows], sides)
        return [self.paint(title, DIM), *lines]

    def wordy_table(
        self, header: list[str], rows: Sequence[list[str]], sides: str, left_out: int = 0
    ) -> list[str]:
        """A table of users' text, whose last column wraps. Empty if there are no rows."""
        header, *rows = (list(map(self.show, row)) for row in (header, *rows))
        before = max(
            map(display_width, aligned([[*row[:-1], "|"] for row in (header, *rows)], sides))
        )
        lines = []
        for *cells, words in rows:
            first, *rest = wrapped(words, max(self.width - before - 1, NARROWEST_WORDS))
            lines += [[*cells, first], *([*[""] * len(cells), f"  {line}"] for line in rest)]
        more = [f"and {left_out:,} more"] * (left_out > 0)
        return [*self.table(header, lines, sides), *more] if rows else []

    def paragraphs(self, texts: Iterable[str]) -> list[str]:
        """Sentences that may hold users' text, each on its own lines."""
        return [line for text in texts for line in wrapped(self.show(self.spell(text)), self.width)]

    def meter(self, share: float, style: str = "", cells: int = 10) -> str:
        """A horizontal bar that is `share` full."""
        share = min(max(share, 0.0), 1.0)
        whole, part = divmod(round(share * cells * 8), 8)
        if self.unicode:
            filled = "█" * whole + _EIGHTHS[part].strip()
        else:
            filled = "#" * round(share * cells)
        return self.paint(filled, style) + self.paint(self.spell("·" * (cells - len(filled))), DIM)


def harmless(value: object) -> str:
    """A user's text with its control characters written out, as in `\\x1b`."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(value))


def display_width(text: str) -> int:
    """The terminal cells that text takes: two for a Chinese character, none for a colour."""
    text = _COLOUR.sub("", text)
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Rows of cells as lines. `sides` has a `<` or `>` for each column.

    Rows may stop short, and a row of one cell may run on under the other columns.
    """
    sizes = [[display_width(cell) for cell in row] for row in rows]
    measured = [row for row in sizes if len(row) > 1] or sizes
    widths = [
        max((row[at] for row in measured if at < len(row)), default=0) for at in range(len(sides))
    ]
    lines = []
    for row, row_sizes in zip(rows, sizes, strict=True):
        cells = [
            cell + " " * (width - size) if side == "<" else " " * (width - size) + cell
            for cell, size, width, side in zip(row, row_sizes, widths, sides, strict=False)
            if width or cell
        ]
        lines.append("  ".join(cells).rstrip())
    return lines


def spaced(parts: Iterable[Sequence[str]]) -> str:
    """Groups of lines, with a blank line between those that have any."""
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def wrapped(text: str, width: int) -> list[str]:
    """Text broken at spaces into lines of at most `width` cells; a longer word stays whole."""
    if display_width(text) <= width:
        return [text]
    first, *words = _WORD.findall(text) or [text]
    lines = [first]
    for word in words:
        if display_width(lines[-1] + word) <= width:
            lines[-1] += word
        else:
            lines.append(word.lstrip(" "))
    return lines
