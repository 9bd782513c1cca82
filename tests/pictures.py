"""Tables with awkward labels, and ways to measure what a figure shows."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from hornbeam.rendering.figures.fonts import CJK_FONTS

HOSTILE = ["Leeds, UK", "O'Fallon", "</script>", "$5 to $9", "[red]", "=1+1", r"\alpha_{", "_x"]
WORDS = {
    "long": "a rather long label that somebody typed into a spreadsheet, number {}",
    "unbroken": "WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW{}",
    "chinese": "客户过去十二个月的平均信用卡消费金额与还款记录{}",
}


def need_chinese_font():
    if not any(font.name in CJK_FONTS for font in fontManager.ttflist):
        pytest.skip("needs a Chinese font, such as Noto Sans CJK")


def labelled_table(pattern, n_classes, rows=300):
    """Noise, which grows a tree of any size, with every name and level made from the pattern."""
    if pattern == WORDS["chinese"]:
        need_chinese_font()
    random = np.random.default_rng(0)
    names = np.array([pattern.format(at) for at in range(30)])
    X = pd.DataFrame(
        {
            names[0]: np.where(random.random(rows) < 0.1, np.nan, random.normal(0, 1e6, rows)),
            names[1]: random.choice(names[:3], rows),
            names[2]: random.choice(names[:12], rows),
            names[3]: pd.Timestamp("2024") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
        }
    )
    y = random.choice(names[:n_classes], rows) if n_classes else random.normal(0, 1e7, rows)
    return X, pd.Series(y, name=names[-1])


def new_axes():
    """Axes that pyplot knows nothing of."""
    return Figure().add_subplot()


def boxes(labels):
    """Each label's left, bottom, right and top in pixels, as Matplotlib's renderer measures it."""
    renderer = labels[0].figure._get_renderer()
    return np.array([label.get_window_extent(renderer).extents for label in labels])


def assert_legible(labels):
    """No two labels overlap, and all lie inside their figure."""
    left, bottom, right, top = boxes(labels).T
    across = np.minimum.outer(right, right) - np.maximum.outer(left, left)
    up = np.minimum.outer(top, top) - np.maximum.outer(bottom, bottom)
    pairs = np.argwhere(np.triu((across > 0) & (up > 0), 1))
    assert not len(pairs), f"overlapping: {[texts([labels[a], labels[b]]) for a, b in pairs]}"
    page = labels[0].figure.bbox
    clipped = (left < 0) | (bottom < 0) | (right > page.x1) | (top > page.y1)
    assert not clipped.any(), f"clipped: {texts(labels[at] for at in np.flatnonzero(clipped))}"


def texts(labels):
    return [label.get_text() for label in labels]


def prose(labels):
    """The labels as one text, in which a sentence can be found wherever its lines broke."""
    return " ".join(" ".join(texts(labels)).split())
