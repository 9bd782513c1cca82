"""The two measures of how mixed some labels are, for working examples by hand."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from hornbeam.errors import HornbeamError, HornbeamTypeError, quoted
from hornbeam.outcomes.classes import Classes
from hornbeam.table.cells import is_missing


def gini(labels: Iterable[Any]) -> float:
    """The chance that two labels drawn at random, with replacement, differ.

    >>> gini(["yes", "yes", "no", "no"])
    0.5
    """
    return split_impurity([labels], "gini")


def entropy(labels: Iterable[Any]) -> float:
    """The bits that it takes, on average, to name one of the labels.

    >>> round(entropy(["yes", "yes", "no", "no", "no"]), 3)
    0.971
    """
    return split_impurity([labels], "entropy")


def split_impurity(groups: Iterable[Iterable[Any]], criterion: str = "gini") -> float:
    """The mean impurity of some groups of labels, each weighted by its size.

    `criterion` is "gini" or "entropy". An empty group adds nothing.

    >>> split_impurity([["yes", "no"], ["no", "no"]])
    0.25
    """
    if criterion not in tuple(Classes.criteria):
        raise HornbeamError(f'criterion must be "gini" or "entropy", not {quoted(criterion)}.')
    if not isinstance(groups, Iterable):
        raise HornbeamTypeError(f"Expected a list of groups of labels, not {quoted(groups)}.")
    each = groups.values() if isinstance(groups, Mapping) else groups
    counts = [np.array(_class_sizes(labels), float) for labels in each]
    total = sum(sizes.sum() for sizes in counts) or 1
    impurity = Classes.criteria[criterion].of_weights
    return float(sum(sizes.sum() / total * impurity(sizes) for sizes in counts))


def _class_sizes(labels: Any) -> list[int]:
    # Text, dicts and tables can be iterated over too, but not label by label.
    is_flat = len(getattr(labels, "shape", (0,))) == 1
    if isinstance(labels, str | Mapping) or not isinstance(labels, Iterable) or not is_flat:
        shown = quoted(labels) if is_flat else "a table"
        raise HornbeamTypeError(f"Expected a list or column of labels, not {shown}.")
    try:
        sizes = Counter(labels.to_pylist() if hasattr(labels, "to_pylist") else labels)
    except TypeError:
        raise HornbeamTypeError(
            "Each label must be a single value, not a list. Pass the target column alone."
        ) from None
    if any(map(is_missing, sizes)):
        raise HornbeamError("A label is missing. Leave those rows out.")
    return sorted(sizes.values())
