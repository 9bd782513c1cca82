"""The templates, styles and scripts from which the report and the editor make their pages."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

import numpy as np
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from jinja2.ext import Extension
from markupsafe import Markup

from hornbeam.wording import amount, counted, percent

PACKAGE = "hornbeam.report"


def static(package: str, *names: str) -> Markup:
    folder = files(package) / "static"
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


def shared_style() -> Markup:
    return static(PACKAGE, "theme.css", "page.css", "tables.css", "tree.css")


def hash_of(script: str) -> str:
    """By which a page's policy allows that script and no other."""
    return b64encode(sha256(script.encode()).digest()).decode()


class _Unindent(Extension):
    """Drops the templates' own indentation, which would be repeated for every node."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return "\n".join(line.lstrip() for line in source.splitlines())


@cache
def environment(package: str) -> Environment:
    """A package's templates, and then the report's."""
    found = Environment(
        extensions=[_Unindent],
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(PACKAGE)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    found.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    found.filters |= {
        "amount": amount,
        "counted": counted,
        "percent": percent,
        "position": lambda share: f"{100 * np.clip(share, 0, 1):.3g}%",
        "whole": "{:,}".format,
    }
    return found
