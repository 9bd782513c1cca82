"""The model file: versioned JSON that runs no code. docs/model-file.md describes it."""

import hashlib
import json
from dataclasses import replace
from typing import Any

import msgspec
import numpy as np
from msgspec import NODEFAULT, structs

from hornbeam.errors import MAX_MODEL_BYTES, HornbeamError
from hornbeam.outcomes.annotations import Annotation
from hornbeam.outcomes.base import LIFE_COLUMNS, OPTIONAL_WIDTHS
from hornbeam.settings import PruningRow, Settings
from hornbeam.table.cells import plain
from hornbeam.table.schema import Convention, Profile, Schema, Target
from hornbeam.tree.data import ARRAY_TYPES, TreeData
from hornbeam.tree.validation import first_fault
from hornbeam.version import __version__

FORMAT = "hornbeam-tree"
FORMAT_VERSION = 2

_MATRICES = ("class_rows", "class_weights", "mean", "spread", "value", *OPTIONAL_WIDTHS)
_OPTIONAL = (*OPTIONAL_WIDTHS, "life_table")
_JSON_TYPES: dict[type, Any] = {np.float64: list[float], np.bool_: list[bool]}
_Nodes = msgspec.defstruct(
    "_Nodes",
    [
        (name, _JSON_TYPES.get(dtype, list[int]), [] if name in _OPTIONAL else NODEFAULT)
        for name, dtype in ARRAY_TYPES.items()
    ],
    forbid_unknown_fields=True,
)


class _Stamp(msgspec.Struct):
    """What every version of the format begins with."""

    format: str
    version: int


class _About(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    schema: Schema
    targets: tuple[Target, ...]
    settings: Settings
    profile: Profile
    pruning_table: tuple[PruningRow, ...]
    annotations: tuple[Annotation, ...] = ()


class _File(_Stamp, forbid_unknown_fields=True):
    written_by: str
    checksum: str
    about: Any
    nodes: msgspec.Raw


def to_json(tree: TreeData) -> bytes:
    about = _About(*(getattr(tree, name) for name in _About.__struct_fields__))
    try:
        plain_about = msgspec.json.decode(msgspec.json.encode(about, enc_hook=plain))
    except UnicodeEncodeError as error:
        raise HornbeamError(f"Cannot save {error.object!a}: it is not valid Unicode.") from None
    nodes = {name: getattr(tree, name).ravel().tolist() for name in ARRAY_TYPES}
    nodes = {name: each for name, each in nodes.items() if each or name not in _OPTIONAL}
    file = _File(
        FORMAT,
        FORMAT_VERSION,
        f"hornbeam {__version__}",
        _checksum(plain_about, tree),
        plain_about,
        msgspec.Raw(msgspec.json.encode(nodes)),
    )
    return msgspec.json.encode(file) + b"\n"


def decode_tree(text: bytes, name: str) -> TreeData:
    """The tree in a model file's bytes, checked. `name` is the file's, for messages."""
    try:
        stamp = msgspec.json.decode(text, type=_Stamp)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        raise HornbeamError(f"{name} is not a Hornbeam model, or is damaged: {error}.") from None
    if stamp.format != FORMAT or stamp.version < 1:
        raise HornbeamError(f"{name} is not a Hornbeam model.")
    if stamp.version > FORMAT_VERSION:
        raise HornbeamError(
            f"{name} has format version {stamp.version}, from a newer Hornbeam; this one reads up "
            f"to version {FORMAT_VERSION}. Upgrade Hornbeam to open it."
        )
    try:
        file = msgspec.json.decode(text, type=_File)
        tree = _tree_of(file)
        fault = first_fault(tree)
        if fault is None and file.checksum != _checksum(file.about, tree):
            fault = "its content does not match its checksum"
    except (msgspec.MsgspecError, ValueError, OverflowError, RecursionError) as error:
        fault = str(error)
    if fault is not None:
        raise HornbeamError(f"{name} is damaged or was edited: {fault}. Fit and save it again.")
    return _from_format_1(tree) if stamp.version == 1 else tree


def _from_format_1(tree: TreeData) -> TreeData:
    """What format 2 adds has defaults, but its columns each know the markers of --missing."""
    if not (markers := tree.settings.missing_markers):
        return tree
    from hornbeam.table.files.numbers import ranges_of

    written = Convention(missing=markers, missing_ranges=ranges_of(markers))
    columns = tuple(structs.replace(each, convention=written) for each in tree.schema.columns)
    return replace(tree, schema=structs.replace(tree.schema, columns=columns))


def _tree_of(file: _File) -> TreeData:
    about = msgspec.convert(file.about, _About)
    nodes = msgspec.json.decode(file.nodes, type=_Nodes)
    arrays: dict[str, Any] = {
        name: np.array(getattr(nodes, name), dtype) for name, dtype in ARRAY_TYPES.items()
    }
    n_nodes = len(arrays["n_children"])
    if n_nodes == 0:
        raise ValueError("it has no nodes")
    for name in _MATRICES:
        arrays[name] = arrays[name].reshape(n_nodes, len(arrays[name]) // n_nodes)
    arrays["life_table"] = arrays["life_table"].reshape(-1, LIFE_COLUMNS)
    return TreeData(**structs.asdict(about), **arrays)


def _checksum(about: Any, tree: TreeData) -> str:
    """Covers the values and not their layout, so that a reindented file still opens."""
    digest = hashlib.sha256(json.dumps(about, sort_keys=True).encode())
    for name in ARRAY_TYPES:
        digest.update(getattr(tree, name).astype("<f8").tobytes())
    return digest.hexdigest()


def refuse_oversize(size: int, name: str) -> None:
    if size > MAX_MODEL_BYTES:
        raise HornbeamError(
            f"{name} takes {size / 2**20:,.0f} MiB; the limit for a model file is "
            f"{MAX_MODEL_BYTES // 2**20:,} MiB."
        )
