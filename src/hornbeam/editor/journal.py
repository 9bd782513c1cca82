"""The file beside the model that keeps a draft's steps, so that an editor can resume."""

from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np

from hornbeam.atomic import replacing
from hornbeam.editor.requests import Step
from hornbeam.errors import HornbeamError
from hornbeam.table.dataset import Dataset

SUFFIX = ".draft"


class Entries(msgspec.Struct, forbid_unknown_fields=True):
    """The first two are fingerprints of what the command was given, and the trees are models."""

    rows: str
    origin: str
    start: msgspec.Raw
    automatic: msgspec.Raw = msgspec.Raw(b"null")
    steps: tuple[Step, ...] = ()
    n_undone: int = 0  # of the steps, from the end
    saved: str = ""  # the fingerprint of the model that was last saved
    is_saved: bool = False  # that model is the tree as it stands


class Journal:
    """It remembers what the file last held, and so notices a second editor of the same model."""

    def __init__(self, output: Path) -> None:
        self.path = output.with_name(output.name + SUFFIX)
        self._seen = self._content()

    def resumable(self, rows: str, origin: str) -> Entries | None:
        """What an earlier run on these rows left. Other work that was never saved is an error."""
        if self._seen is None:
            return None
        try:
            entries = msgspec.json.decode(self._seen, type=Entries)
        except (msgspec.MsgspecError, ValueError, RecursionError) as error:
            raise self.unusable(f"is not a draft, or is damaged: {error}") from None
        if entries.rows == rows and origin in (entries.origin, entries.saved):
            return entries
        if entries.is_saved or len(entries.steps) == entries.n_undone:
            return None
        other = "other rows" if entries.rows != rows else "another start, or other flags"
        raise self.unusable(f"holds steps that were never saved, made with {other}")

    def unusable(self, why: str) -> HornbeamError:
        return HornbeamError(f"{self.path} {why}. Delete it to start afresh, or choose another -o.")

    def refuse_if_changed(self) -> None:
        if self._content() not in (self._seen, None):
            raise HornbeamError(
                f"Another editor has changed {self.path.name}. Use that one, or stop both and run "
                "the command again."
            )

    def write(self, entries: Entries) -> None:
        content = msgspec.json.encode(entries)
        with replacing(self.path) as written:
            written.write_bytes(content)
        self._seen = content

    def _content(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None


def fingerprint(content: bytes) -> str:
    return sha256(content).hexdigest()


def fingerprint_of_rows(*tables: Dataset | None) -> str:
    digest = sha256()
    for data in filter(None, tables):
        digest.update(repr([data.schema.bare(), *(each.bare() for each in data.targets)]).encode())
        for cells in (data.values, data.y, data.row_weights(), data.copies()):
            digest.update(np.where(np.isnan(cells), np.inf, cells).astype("<f8").tobytes())
    return digest.hexdigest()
