"""A draft that is open in the editor: kept on disk, and guarded against stale pages."""

import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from hornbeam.editing.draft import Draft
from hornbeam.editing.scoring import OPTIMISTIC, Score
from hornbeam.editing.steps import Stage
from hornbeam.editor.journal import Entries, Journal, fingerprint
from hornbeam.editor.requests import Step
from hornbeam.errors import HornbeamError, NotTrainingDataWarning
from hornbeam.evaluation.scores import own_fold
from hornbeam.model.file import save
from hornbeam.report.assessment import Assessment, Basis
from hornbeam.table.dataset import Dataset
from hornbeam.tree.conditions import branch_conditions
from hornbeam.tree.data import TreeData
from hornbeam.tree.file import decode_tree, to_json
from hornbeam.wording import counted, listed


@dataclass(frozen=True)
class Setting:
    """What the command line chose."""

    source: str  # the table's name
    output: Path
    data: Dataset
    test: Dataset | None
    test_source: str = ""  # if the test rows are not held out from the table
    doubt: str = ""  # of those rows


class Workspace(Draft):
    """`revision` counts the changes, so that a page can say which tree it means."""

    def __init__(self, setting: Setting, journal: Journal, entries: Entries) -> None:
        start, name = bytes(entries.start), str(journal.path)
        with warnings.catch_warnings(action="ignore", category=NotTrainingDataWarning):
            super().__init__(decode_tree(start, name), setting.data, setting.test)
        self.setting, self.revision = setting, 0
        self._journal, self._entries = journal, entries
        self.reference_name, self.reference = "at the start", self.score
        if bytes(entries.automatic) != b"null":
            automatic = decode_tree(bytes(entries.automatic), name)
            self.reference_name, self.reference = "automatic", self.score_of(automatic)
        self._resume()
        # Save does not replace unasked a tree that someone shaped in another draft.
        self._replaceable = found = self._on_disk()
        is_own = fingerprint(found) in (entries.origin, entries.saved)
        if not is_own and _is_hand_made(found):
            self._replaceable = b""
        self._saved = (self.tree, found) if found == to_json(self.tree) else None

    # Looking

    def stage(self, node: int) -> Stage:
        return self._stage(node)

    def score_of(self, tree: TreeData) -> Score:
        return self._score_of(tree)

    def assessment(self) -> Assessment:
        rows = self._scorer.data
        folds = [own_fold(self.tree, rows)]
        if not self._scorer.is_test:
            return Assessment(self.tree, rows, Basis.TRAINING, folds)
        guided = f"These rows guided the edits. {OPTIMISTIC}" * self.tree.settings.edited
        doubt = f"{self.setting.doubt} {guided}".strip()
        return Assessment(self.tree, rows, Basis.NEW_ROWS, folds, doubt, can_replay=False)

    def tried(self, step: Step) -> TreeData:
        """The tree that a split or a move would give."""
        stage, cut = self._stage(step.node), step.cut(self.tree)
        with warnings.catch_warnings(action="ignore"):
            if step.action == "move":
                return stage.move(step.node, stage.moved_question(step.node, *cut))[0]
            return stage.split(step.node, stage.question(step.node, step.column or 0, *cut))[0]

    @property
    def previous(self) -> TreeData:
        """The tree before the last step."""
        return self._done[-2].tree if len(self._done) > 1 else self._start

    @property
    def next_redo(self) -> str:
        return self._undone[-1].text if self._undone else ""

    @property
    def is_saved(self) -> bool:
        tree, content = self._saved or (None, b"")
        return tree is self.tree and content == self._on_disk()

    # Changing. Each gives the node to select, and words for what happened.

    def take(self, step: Step) -> tuple[int, str]:
        if step.action == "move":
            branches = self._stage(step.node).moved_question(step.node, *step.cut(self.tree))
            if list(branches) == branch_conditions(self.tree, step.node):
                raise HornbeamError("The cut is there already.")
        steps, undone = (*self._entries.steps[: len(self._done)], step), self._undone.copy()

        def take_back() -> None:
            self._done.pop()
            self._undone = undone

        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            self._change(lambda: step.take(self), take_back, steps)
        remarks = [str(each.message) for each in caught or ()]
        if step.action not in ("name", "decide"):
            remarks.append(_losses(self.previous, self.tree))
        return step.node, " ".join([f"{self._done[-1]}.", *remarks]).strip()

    def step_back(self) -> tuple[int, str]:
        self._change(self.undo, self.redo, self._entries.steps)
        return self._undone[-1].node, f"Undone: {self._undone[-1]}."

    def step_forward(self) -> tuple[int, str]:
        self._change(self.redo, self.undo, self._entries.steps)
        return self._done[-1].node, f"Redone: {self._done[-1]}."

    def save(self) -> str:
        self._journal.refuse_if_changed()
        output, found = self.setting.output, self._on_disk()
        if found not in (self._replaceable, b""):
            self._replaceable = found
            raise HornbeamError(
                f"{output.name} holds other work, which is not from this draft. To replace it, "
                "press Save again."
            )
        save(self.tree, output)
        self._saved = self.tree, (content := to_json(self.tree))
        self._replaceable = content
        self._keep(saved=fingerprint(content))
        is_part = self.setting.test is not None and not self.setting.test_source
        rest = " It counts no held-out row; hornbeam recount can add them." * is_part
        return f"Saved the tree in {output}.{rest}"

    def _on_disk(self) -> bytes:
        return self.setting.output.read_bytes() if self.setting.output.is_file() else b""

    def _change(
        self, change: Callable[[], None], take_back: Callable[[], None], steps: tuple[Step, ...]
    ) -> None:
        """A change that cannot be kept on disk is not made."""
        self._journal.refuse_if_changed()
        change()
        try:
            self._keep(steps=steps, n_undone=len(self._undone))
        except HornbeamError:
            take_back()
            raise
        self.revision += 1

    def _keep(self, **changes: object) -> None:
        self._journal.write(
            entries := structs.replace(self._entries, is_saved=self.is_saved, **changes)
        )
        self._entries = entries

    def _resume(self) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):
                for step in self._entries.steps:
                    step.take(self)
            for _ in range(self._entries.n_undone):
                self.undo()
        except HornbeamError as error:
            why = f"has a step that cannot be taken again ({str(error).rstrip('.')})"
            raise self._journal.unusable(why) from None


def _is_hand_made(model: bytes) -> bool:
    try:
        tree = decode_tree(model, "")
    except HornbeamError:
        return False
    return tree.settings.edited or bool(tree.annotations)


def _losses(before: TreeData, after: TreeData) -> str:
    """A sentence on the names and decisions that went with a step's old leaves, if any did."""
    names = list(Counter(before.names.values()) - Counter(after.names.values()))
    lost = [f"the name{'s' * (len(names) > 1)} {listed(names)}"] * bool(names)
    if n_decisions := len(before.overruled) - len(after.overruled):
        lost.append(f"{counted(n_decisions, 'decision')} set by hand")
    return f"That removed {' and '.join(lost)}; Undo brings that back." if lost else ""
