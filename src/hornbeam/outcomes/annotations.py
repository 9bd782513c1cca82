"""What a person has added to a tree's nodes: names, and decisions that overrule the tree's own."""

from msgspec import Struct


class Annotation(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    node: int
    name: str | None = None
    decision: float | None = None  # a class's position, or a number; only ever at a leaf
