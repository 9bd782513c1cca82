"""Fonts, and how much room a piece of text takes in them."""

import re
import warnings
from bisect import bisect_right
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from matplotlib import get_cachedir, rcParams
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

from hornbeam.presentation.terminal import harmless
from hornbeam.wording import series

SLACK = 1.05  # on a screen, letters snap to pixels and a line comes out a little wider
MOST_LINES = 8
LONGEST = 1_000  # letters; measuring a whole essay would take long

# These have the same widths, so an SVG file keeps its layout with whichever its reader has.
LATIN = ("Arial", "Liberation Sans", "Helvetica")
BUNDLED = "DejaVu Sans"
CJK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans SC", "Source Han Sans SC", "PingFang SC"),
    *("Hiragino Sans GB", "Microsoft YaHei", "Malgun Gothic", "WenQuanYi Zen Hei"),
    "Arial Unicode MS",
)
_NOT_IN_XML = {0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}
_WORDS = re.compile(r'[≤≥<>]? *(?:"[^"]*",?|[^ _]+_*|_+) *| +')


def text_style(text: str, size: float, bold: bool = False) -> dict[str, Any]:
    """Matplotlib's keywords for a text that must be shown as it is, dollar signs and all."""
    return {
        "fontfamily": list(_families(text)),
        "fontsize": size,
        "fontweight": "bold" if bold else "normal",
        "parse_math": False,
        "usetex": False,
    }


def text_width(text: str, size: float, bold: bool = False) -> float:
    """The width of one line, in points."""
    return SLACK * size * _width_in_ems(text, _families(text), bold)


def wrap(text: str, size: float, bold: bool, width: float, most: int = MOST_LINES) -> list[str]:
    """Lines no wider than `width`, broken between words if possible. Beyond `most`, an ellipsis."""

    def too_wide(line: str) -> bool:
        return text_width(line.rstrip(), size, bold) > width

    def fitting(word: str, ending: str = "") -> int:
        lengths = range(1, min(len(word), int(width)) + 1)
        return max(1, bisect_right(lengths, False, key=lambda n: too_wide(word[:n] + ending)))

    text = harmless(text if len(text) <= LONGEST else f"{text[:LONGEST]}…")
    text = text.translate(_NOT_IN_XML)
    if not too_wide(text):
        return [text]
    lines = [""]
    waiting = _WORDS.findall(text)[::-1]
    while waiting and len(lines) <= most:
        word = waiting.pop()
        if not too_wide(lines[-1] + word):
            lines[-1] += word
        elif lines[-1]:
            lines.append("")
            waiting.append(word)
        else:
            end = fitting(word)
            end = word.rfind(" ", 1, end) + 1 or end
            lines[-1] = word[:end]
            waiting += [word[end:]] if word[end:] else []
    if len(lines) > most:
        last = lines[most - 1] + "".join(waiting[-1:])
        lines[most - 1 :] = [last[: fitting(last, "…")].rstrip() + "…"]
    return [line.rstrip() for line in lines]


def warn_of_missing_glyphs(texts: Iterable[str]) -> None:
    """One warning for a whole picture, in place of Matplotlib's one for each glyph."""
    missing = sorted({each for text in texts for each in _without_glyphs(text, _families(text))})
    if missing:
        warnings.warn(
            f"No installed font has {series(missing, 3)}, so boxes may show instead. Install one "
            "that does (Noto Sans CJK for Chinese, Japanese and Korean) and delete Matplotlib's "
            f'font cache in {get_cachedir()}, or name one in rcParams["font.family"].',
            stacklevel=2,
        )
        codes = "|".join(str(ord(each)) for each in missing)
        warnings.filterwarnings("ignore", f"Glyph ({codes}) ")


def _without_glyphs(text: str, families: tuple[str, ...]) -> set[str]:
    letters = {letter for letter in text if not letter.isascii()}
    for family in families if letters else ():
        font = get_font(findfont(FontProperties(family=[family])))
        letters = {letter for letter in letters if not font.get_char_index(ord(letter))}
    return letters


def _families(text: str) -> tuple[str, ...]:
    """The font that the user has set in Matplotlib, if any, and then ours."""
    family = rcParams["font.family"]
    if family == ["sans-serif"]:
        family = [name for name in rcParams["font.sans-serif"][:1] if name != BUNDLED]
    wide = CJK_FONTS if any(letter >= "\u2e80" for letter in text) else ()
    return _installed((*family, *LATIN, BUNDLED, *wide), len(fontManager.ttflist))


@lru_cache
def _installed(families: tuple[str, ...], n_fonts: int) -> tuple[str, ...]:
    """The families that Matplotlib has. `n_fonts` renews the answer when a user adds a font."""
    known = {font.name for font in fontManager.ttflist} | {"serif", "monospace"}
    return (*(name for name in families if name in known), "sans-serif")


@lru_cache(maxsize=20_000)
def _width_in_ems(text: str, families: tuple[str, ...], bold: bool) -> float:
    font = FontProperties(family=list(families), weight="bold" if bold else "normal", size=100)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # drawing it warns again
        return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] / 100
