"""Tables for the report's tests, and a way to read a page without a browser."""

from collections import defaultdict
from html.parser import HTMLParser

import numpy as np
import pandas as pd

DESKTOP, PHONE = 1280, 360


def mixed_table(rows=400, seed=0):
    """Columns of every kind, each with gaps; a numeric target, and three classes cut from it."""
    rng = np.random.default_rng(seed)
    size, colour, sold = rng.normal(size=rows), rng.integers(4, size=rows), rng.random(rows) < 0.5
    grade, day, second, wait = (rng.integers(high, size=rows) for high in (3, 300, 10**7, 900))
    X = pd.DataFrame(
        {
            "size": size.round(2),
            "colour": np.array(["red", "green", "blue", "grey"])[colour],
            "grade": pd.Categorical.from_codes(grade, ["low", "middle", "high"], ordered=True),
            "sold": pd.array(sold, dtype="boolean"),
            "day": (pd.Timestamp("1969-08-01") + pd.to_timedelta(day, unit="D")).date,
            "seen": pd.Timestamp("2024-01-01") + pd.to_timedelta(second, unit="s"),
            "wait": pd.to_timedelta(wait, unit="min"),
        }
    )
    parts = size > 0, colour % 2, grade > 0, sold, day > 150, second > 5e6, wait > 450
    amount = sum(part * 1.0 for part in parts) + rng.normal(0, 0.2, rows)
    classes = np.array(["few", "some", "many"])[np.digitize(amount, [3.3, 4.4])]
    X = X.mask(rng.random(X.shape) < 0.08)
    return X, pd.Series(amount, name="amount"), pd.Series(classes, name="kind")


def type_into(field, text):
    """Replace a number by keyboard, since in Firefox `fill` adds to what is there."""
    field.press("Control+a")
    field.press("Backspace")
    field.press_sequentially(text)


def scrolls_sideways(page):
    return page.evaluate("(it => it.scrollWidth > it.clientWidth)(document.documentElement)")


class Page(HTMLParser):
    """The words within each element that has an id, and the cells of the tables there."""

    UNCLOSED = ("meta", "link", "input")

    def __init__(self, path):
        super().__init__()
        self.source = path.read_text(encoding="utf-8")
        self.tables, self._words, self._open = defaultdict(list), defaultdict(list), []
        self.feed(self.source)
        assert not self._open

    def __getitem__(self, name):
        return " ".join(" ".join(self._words[name]).split())

    def handle_starttag(self, tag, attributes):
        if tag not in self.UNCLOSED:
            self._open.append((tag, dict(attributes).get("id")))
        for _, name in self._open:
            if name and tag == "tr":
                self.tables[name].append([])
            elif name and tag in ("td", "th"):
                self.tables[name][-1].append("")

    def handle_endtag(self, tag):
        assert self._open.pop()[0] == tag

    def handle_data(self, text):
        in_cell = any(tag in ("td", "th") for tag, _ in self._open)
        for _, name in self._open:
            self._words[name].append(text)
            if name and in_cell:
                row = self.tables[name][-1]
                row[-1] = f"{row[-1]} {text.strip()}".strip()
