"""What the page can ask for. Columns, levels and classes come as their positions."""

from typing import Any, Literal

from msgspec import Struct

from hornbeam.editing.draft import Draft
from hornbeam.errors import HornbeamError
from hornbeam.tree.data import TreeData


class Step(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A call of one of `Draft`'s methods."""

    action: Literal["split", "move", "collapse", "grow", "name", "decide"]
    node: int
    column: int | None = None
    threshold: str | None = None
    levels: tuple[int, ...] | None = None
    missing: str | None = None
    leaves: int | None = None
    without: tuple[int, ...] = ()
    text: str | None = None  # a name, or a number to predict
    label: int | None = None

    def cut(self, tree: TreeData) -> tuple[Any, Any, Any]:
        """The threshold, the levels and the route for gaps."""
        known = _one_of(tree.schema.columns, self.column).levels
        levels = None if self.levels is None else [_one_of(known, code) for code in self.levels]
        return self.threshold, levels, self.missing

    def take(self, draft: Draft) -> None:
        match self.action:
            case "split":
                draft.split(self.node, self.column, *self.cut(draft.tree))
            case "move":
                draft.move(self.node, *self.cut(draft.tree))
            case "collapse":
                draft.collapse(self.node)
            case "grow":
                draft.grow(self.node, self.leaves, without=self.without)
            case "name":
                draft.name(self.node, self.text)
            case "decide" if self.label is not None:
                draft.decide(self.node, _one_of(draft.tree.classes, self.label))
            case "decide":
                draft.decide(self.node, (self.text or "").strip() or None)


class Request(Struct, frozen=True, forbid_unknown_fields=True):
    """`revision` is that of the tree that the page was showing, and `node` is selected there."""

    revision: int = -1
    node: int = 0
    column: int | None = None
    step: Step | None = None
    format: str = ""  # of an export
    dialect: str = "duckdb"


def _one_of(known: tuple[Any, ...], position: int | None) -> Any:
    if position is None or not 0 <= position < len(known):
        raise HornbeamError("The page named a column, a level or a class that the tree lacks.")
    return known[position]
