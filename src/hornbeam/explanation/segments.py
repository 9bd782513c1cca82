"""The public `segments`."""

from collections.abc import Iterable
from typing import Any, Literal

from hornbeam.errors import not_found
from hornbeam.evaluation.counts import NodeCounts
from hornbeam.evaluation.segments import Segment
from hornbeam.presentation.segments import SegmentTable
from hornbeam.presentation.terminal import Screen
from hornbeam.table.dataset import Extras
from hornbeam.tree.data import single_target
from hornbeam.wording import Listing

ORDERS = "rate", "prediction"


class Segments(Listing[Segment]):
    """A list that shows as a table. It keeps that table, and none of the rows that were counted."""

    def __init__(self, entries: Iterable[Segment] = (), text: str = "", html: str = "") -> None:
        super().__init__(entries)
        self.text, self.html = text, html

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html


def segments(
    model: Any,
    X: Any = None,
    y: Any = None,
    positive: Any = None,
    sample_weight: Any = None,
    *,
    order: Literal["rate", "prediction"] = "rate",
    frequency: Any = None,
    exposure: Any = None,
    event: Any = None,
) -> list[Segment]:
    """A line for each leaf, highest first, with its size, its rate or mean, and its lift.

    >>> print(segments(model, X_test, y_test))
    >>> pandas.DataFrame(segments(model))

    Args:
        X, y: The rows to count; by default training's. Without `y` there are sizes but no rates.
        positive: The class whose rate is given; by default the one that the tree shows, or else
            the rarest.
        sample_weight: Counts in every figure but `rows`.
        order: By the "rate" in the rows counted, or by the tree's "prediction", as a cut-off goes.
        frequency, exposure, event: As for `fit`.
    """
    tree = single_target(model, "segments")
    counts = NodeCounts.of(tree, X, y, sample_weight, Extras(frequency, exposure, event))
    table = segment_table(counts, positive, order)
    hint = "the list holds them all"
    return Segments(table.segments, table.text(Screen.for_strings(), hint), table.html(hint))


def segment_table(counts: NodeCounts, positive: Any, order: str) -> SegmentTable:
    if order not in ORDERS:
        raise not_found("order", order, ORDERS)
    return SegmentTable(counts, counts.tree.outcome.focus(positive), order == "prediction")
