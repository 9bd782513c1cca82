"""An automatic tree's splits, beside those that its training rows alone would suggest."""

from collections.abc import Sequence
from dataclasses import replace

from hornbeam.candidates.cart import CartSearch
from hornbeam.candidates.search import Contenders
from hornbeam.growing.nodes import Node, Split
from hornbeam.settings import BUILT_IN_GUIDE


class AutoSearch(CartSearch):
    def contenders(self, node: Node, every: bool, most: int | None) -> Contenders:
        found, aside = super().contenders(node, every, most), self.settings.set_aside
        splits = [
            replace(each, objection="its column was set aside") if each.column in aside else each
            for each in found.splits
        ]
        return replace(found, splits=splits)

    def other_grounds(self) -> str:
        if not self.settings.guided:
            return ""
        return (
            f"It was chosen to follow the predictions of {self._guide}, for the training rows and "
            "for blends of them. The figures here are those of the training rows alone."
        )

    def why_not_best(self) -> str:
        return (
            "The automatic tree gives up a little gain for rounder cuts, and for larger leaves "
            "where the target is noisy."
        )

    def why_pruned(self) -> str:
        if self.settings.guide is None:
            return "Its subtree did not earn its leaves, judged by cross-validation and by size."
        return f"Its subtree did not earn its leaves, judged against {self._guide}."

    def why_no_split(self, splits: Sequence[Split], best: Split | None) -> str | None:
        if self.tree.n_leaves == 1 and self.settings.guide in (None, BUILT_IN_GUIDE):
            return "no pattern in these rows is clearly more than chance."
        return "no split here was among the most useful." if best else None

    @property
    def _guide(self) -> str:
        name = self.settings.guide
        return "a forest-based guide" if name == BUILT_IN_GUIDE else f"the guide, a {name}"
