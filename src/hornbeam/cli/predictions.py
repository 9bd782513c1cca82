"""The work of `hornbeam predict`."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from hornbeam import progress
from hornbeam.arrays import Floats
from hornbeam.atomic import replacing
from hornbeam.cli.flags import PredictionFlags
from hornbeam.cli.messages import as_json_value, note, warn
from hornbeam.table.arrow import from_texts
from hornbeam.table.encoding import UnknownLevel, unknown_message
from hornbeam.table.files.batches import read_batches
from hornbeam.table.files.options import ReadOptions
from hornbeam.table.files.writing import is_workbook, table_writer
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted


def write_predictions(
    tree: TreeData, data: Path, flags: PredictionFlags, options: ReadOptions
) -> None:
    predictor, output = Predictor(tree, flags), flags.output
    writer = _json_writer(output) if flags.as_json else table_writer(output, raw=flags.raw)
    with writer as write, ExitStack() as stack:
        if output is not None:  # a bar would get mixed up with printed rows
            stack.enter_context(progress.task("Predicting", 0))
        for table in predictor.answers(data, options, note):
            write(table)
    predictor.warn_of_unknown_levels()
    if output is not None:
        note(f"Wrote {counted(predictor.rows, 'prediction')} to {output}.")


class Predictor:
    """Turns batches of rows into batches of results, counting what training never saw."""

    def __init__(self, tree: TreeData, flags: PredictionFlags) -> None:
        self.tree, self.flags, self.rows = tree, flags, 0
        self.unknown: Counter[tuple[str, Any]] = Counter()
        self.reasoner = None
        if flags.why:
            from hornbeam.explanation.reasons import Reasoner

            self.reasoner = Reasoner(tree)

    def answers(
        self, path: Path | str, options: ReadOptions, on_note: Callable[[str], None]
    ) -> Iterator[Any]:
        tree = self.tree
        for batch in read_batches(
            path,
            tree.schema,
            options,
            profile=tree.profile,
            needed=tree.used_columns,
            keep="all" if self.flags.keep_all else self.flags.keep or (),
            on_note=on_note,
        ):
            answers = self._answer(batch.features, batch.kept)
            is_spelt = is_workbook(self.flags.output) and not batch.typed
            yield self._with_spelt(answers, batch.kept.column_names) if is_spelt else answers

    def _with_spelt(self, answers: Any, kept: list[str]) -> Any:
        """Let a workbook have numbers for the kept columns, unless training read them as labels."""
        from hornbeam.table.files.workbooks import SPELT

        labels = {column.name for column in self.tree.schema.columns if column.is_category}
        fields = list(answers.schema)
        for at, name in enumerate(kept):
            fields[at] = fields[at] if name in labels else fields[at].with_metadata(SPELT)
        return pa.Table.from_arrays(answers.columns, schema=pa.schema(fields))

    def _answer(self, features: Any, kept: Any) -> Any:
        """The kept columns and then the results, as an Arrow table."""

        values, unknown = self.tree.encode_quietly(features)
        self.rows += len(values)
        self.unknown.update({(level.column.name, level.value): level.rows for level in unknown})
        results = dict(self._results(values))
        if times := self.flags.at:
            chances = self.tree.survival_encoded(values, times)
            results |= {
                f"survival_{t:.15g}": pa.array(chances[:, at]) for at, t in enumerate(times)
            }
        if self.flags.leaf:
            results["leaf"] = pa.array(self.tree.router.leaves(values), pa.int64())
            if named := self.tree.segment_names:
                of_nodes = pa.array(map(named.get, range(self.tree.n_nodes)), pa.string())
                results["segment"] = of_nodes.take(results["leaf"])
        if self.reasoner is not None:
            results["why"] = from_texts(self.reasoner.short(features))
        names = [_apart(name, results, kept.column_names) for name in kept.column_names]
        return pa.Table.from_arrays([*kept.columns, *results.values()], [*names, *results])

    def _results(self, values: Floats) -> Iterator[tuple[str, Any]]:
        tree = self.tree
        outputs = tree.outputs(values) if self.flags.proba else None
        answers = (
            tree.decisions(values) if outputs is None or tree.overruled else tree.decide(outputs)
        )
        for at, target in enumerate(tree.targets):
            suffix, column = f"_{target.name}" * (len(tree.targets) > 1), pa.array(answers[:, at])
            labels = pa.array(target.classes).take(column) if target.classes else column
            yield f"prediction{suffix}", labels
            if outputs is not None:
                own = outputs[:, tree.class_slices[at]].T
                for label, chances in zip(target.classes, own, strict=True):
                    yield f"probability{suffix}_{label}", pa.array(chances)

    def warn_of_unknown_levels(self) -> None:

        columns = {column.name: column for column in self.tree.schema.columns}
        if self.unknown:
            counts = self.unknown.items()
            warn(unknown_message(UnknownLevel(columns[name], v, n) for (name, v), n in counts))


def _apart(name: str, results: dict[str, Any], others: list[str]) -> str:
    """A kept column's name, changed only if a result has it."""
    renamed = name
    while renamed in results or (renamed != name and renamed in others):
        renamed = f"input_{renamed}"
    return renamed


@contextmanager
def _json_writer(path: Path | None) -> Iterator[Callable[[Any], None]]:
    """Write batches as one JSON array, with an object for each row."""

    with ExitStack() as stack:
        stream = sys.stdout
        if path is not None:
            stream = stack.enter_context(stack.enter_context(replacing(path)).open("w"))
        before = "["

        def write(table: Any) -> None:
            nonlocal before
            for row in table.to_pylist():
                stream.write(f"{before}\n{json.dumps(as_json_value(row), default=str)}")
                before = ","

        yield write
        stream.write("[]\n" if before == "[" else "\n]\n")
