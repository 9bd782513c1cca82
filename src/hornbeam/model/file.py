"""Saving and loading trees. Pickles of release 0.1 look for `from_json` here."""

import os
from pathlib import Path
from typing import Any

from hornbeam.atomic import replacing
from hornbeam.errors import HornbeamError
from hornbeam.model.tree import Tree, from_json
from hornbeam.tree.data import as_tree
from hornbeam.tree.file import refuse_oversize, to_json

__all__ = ["from_json", "load", "save"]


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted estimator's tree, or a `Tree`, as JSON that later releases can open.

    An earlier file at `path` stays whole if this fails.

    >>> hornbeam.save(model, "penguins.json")
    """
    text = to_json(as_tree(model))
    refuse_oversize(len(text), "This tree")
    with replacing(path) as draft:
        draft.write_bytes(text)


def load(path: str | os.PathLike[str]) -> Tree:
    """The `Tree` in a model file. Opening one runs none of its content as code.

    >>> hornbeam.load("penguins.json").predict(X)

    Raises:
        HornbeamError: The file cannot be read, is damaged or edited, or has a newer format.
    """
    try:
        refuse_oversize(Path(path).stat().st_size, str(path))
        text = Path(path).read_bytes()
    except OSError as error:
        raise HornbeamError(f"Cannot read {path}: {error.strerror}.") from None
    return from_json(text, str(path))
