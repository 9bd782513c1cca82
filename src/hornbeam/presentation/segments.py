"""A table of segments in words, which the terminal, the workbook and the report all share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from hornbeam.evaluation.counts import OVERLAP, NodeCounts
from hornbeam.evaluation.gains import TOP, RankedGroups
from hornbeam.evaluation.segments import Segment, segments_of
from hornbeam.presentation import notebook
from hornbeam.presentation.base import Wording
from hornbeam.presentation.cutoff import cutoff_sentences
from hornbeam.presentation.registry import wording_of
from hornbeam.presentation.terminal import DIM, Screen, aligned, display_width, spaced, wrapped
from hornbeam.wording import amount, counted, percent, series

MOST_PRINTED = 64
FIRST_TO_GO = "share", "lift", "expected", "cumulative", "interval"  # from a narrow terminal


@dataclass(frozen=True)
class SegmentColumn:
    key: str
    title: str
    cell: Callable[[Segment], str]
    side: str = ">"
    is_label: bool = False

    @property
    def heading(self) -> str:
        """The title with a capital, unless it is a user's label."""
        return self.title if self.is_label else self.title.capitalize()


@dataclass(frozen=True)
class SegmentTable:
    counts: NodeCounts
    focus: int
    by_prediction: bool = False

    @cached_property
    def segments(self) -> list[Segment]:
        return segments_of(self.counts, self.focus, self.by_prediction)

    @cached_property
    def wording(self) -> Wording:
        return wording_of(self.counts.tree)

    @cached_property
    def ranking(self) -> RankedGroups:
        """In the order of the tree's predictions, which owes nothing to new rows' labels."""
        tree = self.counts.tree
        return RankedGroups.of(tree.value[tree.leaves, self.focus], self.counts.leaves(self.focus))

    @property
    def has_gains(self) -> bool:
        return self.counts.has_gains(self.focus)

    @property
    def is_in_own_order(self) -> bool:
        """Whether the lines come as the tree would rank them."""
        expected = [each.expected for each in self.segments if each.rows]
        return expected == sorted(expected, reverse=True)

    @property
    def has_decisions(self) -> bool:
        """Whether the leaves differ in something that their expected figures do not show."""
        kinds = {self.wording.kind_of(each.prediction) for each in self.segments}
        return len(kinds) > 1 or (bool(self.counts.tree.overruled) and kinds != {None})

    # Sentences

    def opening(self, with_top: bool = True) -> list[str]:
        counts, wording = self.counts, self.wording
        said = f"{counted(len(self.segments), 'segment')}, counted on {counts.extent}"
        if not counts.has_labels:
            return [f"{said}, without labels.", *cutoff_sentences(counts)]
        overall = float(self.ranking.groups.whole().mean[0])
        said += f" ({wording.rate_in_words(overall, self.focus)})."
        if with_top and self.has_gains and len(self.segments) > 1:
            held, total = percent(float(self.ranking.gain_at(TOP))), wording.total_name(self.focus)
            said += f" The tree's top {percent(TOP)} hold {held} of {total}."
        return [said, *cutoff_sentences(counts)]

    def caveats(self) -> Iterator[str]:
        counts = self.counts
        if leaves := list(map(str, counts.tree.overruled)):
            noun = "segments" if len(leaves) > 1 else "segment"
            yield f"The decision was set by hand in {noun} {series(leaves, 20)}."
        if not counts.has_labels:
            return
        if counts.is_training and len(self.segments) > 1:
            cause = "The segments were chosen on these very rows, so"
            if counts.tree.settings.recounted:
                cause = "If the segments were chosen on any of these rows, then"
            yield (
                f"{cause} the intervals are too narrow, and new rows will differ less from one "
                "segment to another."
            )
        elif counts.may_overlap_training:
            yield OVERLAP
        elif self.has_gains and not self.is_in_own_order:
            yield (
                "These rows' own figures set the order, which differs from the tree's. So the "
                "cumulative figures are a little better than the tree could have promised."
            )
        if counts.is_weighted and not counts.seen.effective.size:
            yield "This model does not say how uneven its weights were; the intervals ignore that."
        if counts.tree.blends and any(each.rows % 1 for each in self.segments):
            yield "A row with a gap is shared among segments, so counts can be fractions."

    def key(self, columns: list[SegmentColumn]) -> Iterator[str]:
        for column in columns:
            if column.key == "share" and self.wording.bulk != "rows":
                yield f"Shares are of the {self.wording.bulk}."
            if column.key == "expected":
                yield f'"{column.title}" is what the tree itself expects of a new row there.'

    # Figures

    def columns(self) -> Iterator[SegmentColumn]:
        """Those after the segment's number and its rule."""
        wording, labelled = self.wording, self.counts.has_labels

        def rate(figure: float | None) -> str:
            return "-" if figure is None else wording.rate(figure)

        def interval(each: Segment) -> str:
            return "-" if each.low is None else f"{rate(each.low).rstrip('%')} to {rate(each.high)}"

        def cumulative(each: Segment) -> str:
            held = "" if each.cumulative_gain is None else f" hold {percent(each.cumulative_gain)}"
            return percent(each.cumulative_share) + held

        yield SegmentColumn("rows", "rows", lambda each: amount(each.rows))
        yield SegmentColumn("share", "share", lambda each: percent(each.share, 1))
        if labelled:
            for key, (title, shown) in wording.counted_columns().items():
                yield SegmentColumn(key, title, partial(_field_text, key, shown))
            name = wording.rate_name(self.focus)
            yield SegmentColumn(
                "rate", name, lambda x: rate(x.rate), ">", name != wording.rate_heading
            )
            yield SegmentColumn("interval", "95% interval", interval)
        if any(each.quartiles for each in self.segments):
            yield SegmentColumn("quartiles", "quartiles", lambda x: wording.quartiles(x.quartiles))
        if self.has_gains:
            yield SegmentColumn(
                "lift", "lift", lambda x: "-" if x.lift is None else f"{x.lift:.1f}"
            )
        yield SegmentColumn("cumulative", "cumulative", cumulative)
        if any(rate(each.expected) != rate(each.rate) for each in self.segments if each.rows):
            yield SegmentColumn("expected", wording.expected_name, lambda x: rate(x.expected))
        if self.has_decisions:
            yield SegmentColumn("prediction", "predicts", lambda each: str(each.prediction), "<")

    def text(self, screen: Screen, how_to_see_all: str) -> str:
        """Each rule stands beside its figures if all have room there, and otherwise under them."""
        shown, columns = self.segments[:MOST_PRINTED], list(self.columns())
        for spared in (None, *FIRST_TO_GO):
            columns = [column for column in columns if column.key != spared]
            rows = [["segment", *(screen.show(column.title) for column in columns)]]
            rows += ([str(x.node), *(screen.show(c.cell(x)) for c in columns)] for x in shown)
            sides = "".join(column.side for column in columns)
            figures = aligned(rows, "<" + sides)
            if not screen.is_terminal or max(map(display_width, figures)) <= screen.width:
                break
        rules = [screen.show(_named_rule(each)) for each in shown]
        if max(map(display_width, figures)) + 2 + max(map(display_width, rules)) <= screen.width:
            header, *rest = (
                [a, rule, *b] for (a, *b), rule in zip(rows, ["rule", *rules], strict=True)
            )
            lines = screen.table(header, rest, "<<" + sides)
        else:
            lines = [screen.paint(figures[0], DIM)]
            for line, rule in zip(figures[1:], rules, strict=True):
                below = wrapped(rule, screen.width - 4)
                lines += [line, *(screen.paint(f"    {part}", DIM) for part in below)]
        if rest_count := len(self.segments) - len(shown):
            lines.append(f"and {rest_count:,} more; {how_to_see_all}")
        notes = [*self.caveats(), *self.key(columns)]
        parts = [screen.paragraphs(self.opening()), lines, screen.paragraphs(notes)]
        return screen.spell(spaced(parts))

    def html(self, how_to_see_all: str) -> str:
        """For a notebook."""
        shown = self.segments[:MOST_PRINTED]
        columns = [
            SegmentColumn("node", "segment", lambda each: str(each.node)),
            SegmentColumn("rule", "rule", _named_rule, "<"),
            *self.columns(),
        ]
        rows = [[column.cell(each) for column in columns] for each in shown]
        table = notebook.table([x.heading for x in columns], rows, [x.side for x in columns])
        notes = [*self.caveats(), *self.key(columns)]
        if rest_count := len(self.segments) - len(shown):
            notes.insert(0, f"There are {rest_count:,} more; {how_to_see_all}.")
        return notebook.output(notebook.paragraph(self.opening()), table, notebook.paragraph(notes))


def _named_rule(segment: Segment) -> str:
    return ": ".join(filter(None, [segment.name, segment.rule]))


def _field_text(key: str, shown: Callable[[Any], str], segment: Segment) -> str:
    return shown(getattr(segment, key)) if segment.rows else "-"
