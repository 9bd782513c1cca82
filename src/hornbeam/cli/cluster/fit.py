"""`hornbeam fit --cluster`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pyarrow as pa
from distributed import Client

from hornbeam import progress
from hornbeam.cli.cluster.connecting import connected, data_files, read_options, refuse
from hornbeam.cli.flags import ReadingFlags, check_outputs
from hornbeam.cli.learning import LearningFlags, ResultFlags
from hornbeam.cli.messages import note
from hornbeam.cli.recipes import recipe_for
from hornbeam.cli.roles import Roles
from hornbeam.cli.summary import target_sentence
from hornbeam.cli.training import Training
from hornbeam.cli.training_file import as_target, checked_weights, task_of
from hornbeam.cluster.predicting import condense
from hornbeam.cluster.table import ClusterTable, spread_table
from hornbeam.cluster.workers import results_of
from hornbeam.errors import MAX_CLASSES, HornbeamError, quoted
from hornbeam.evaluation.scores import SCORING_PARTS, Evaluation, Fold, summarise
from hornbeam.learners.registry import LEARNERS
from hornbeam.settings import HISTOGRAM_CRITERIA
from hornbeam.table.arrow import Cells
from hornbeam.table.dataset import Dataset
from hornbeam.table.events import KEYWORDS
from hornbeam.table.files.names import find_columns
from hornbeam.table.files.options import ReadOptions
from hornbeam.table.files.pieces import Piece, cut_into_pieces
from hornbeam.table.files.reader import read
from hornbeam.tree.data import TreeData
from hornbeam.wording import counted

SAMPLE_ROWS = 50_000  # at least this many of the first rows tell which columns only name rows


@dataclass(frozen=True)
class ReadingPlan:
    """How every worker is to take its pieces apart."""

    options: ReadOptions
    unused: tuple[str, ...]
    columns: list[str]
    target: str
    weight: str | None
    label_type: Any = None  # of classes that are stored as numbers


class ClusterTraining(Training):
    table: ClusterTable

    def score(self, large: int, in_detail: bool) -> tuple[Evaluation, list[Fold]] | None:
        """Always by one hold-out, and in brief, since the rows stay on the workers."""
        with progress.task("Scoring on held-out rows", 0):
            if (parts := self.table.hold_out(SCORING_PARTS, self.seed)) is None:
                return None
            tree = self.recipe.learn(parts[0])
            seen, tested = (
                np.concatenate(part.sum_over_parts(partial(condense, tree))) for part in parts
            )
            training = Dataset(tree.schema, tree.targets, seen[:, :0], seen[:, :1], seen[:, 2])
            constants, no_rows = tree.outcome.constants(training), np.empty(0, int)
            fold = Fold(
                tested[:, :1], tested[:, 1:2], tested[:, 2], *constants, tree=tree, rows=no_rows
            )
            n_rows = parts[1].sum_over_parts(len)
            return replace(summarise([fold], in_detail=False), rows=n_rows), [fold]

    def describe(self, tree: TreeData) -> str:
        return target_sentence(tree)


@contextmanager
def open_files(
    address: str, data: Path, results: ResultFlags, learning: LearningFlags, reading: ReadingFlags
) -> Iterator[Training]:
    """Spread some Parquet files over a cluster, which holds them until the block ends."""
    _refuse_unsupported(results, learning)
    options, files = read_options(reading), data_files(data)
    check_outputs([results.output], files)
    pieces = cut_into_pieces(files)
    sample = _first_rows(pieces, options, learning)
    roles = Roles.of(sample.column_names, learning)
    unused = find_columns(learning.drop or (), sample.column_names)
    columns = roles.features(sample, learning, options).column_names
    plan = ReadingPlan(options, tuple(unused), columns, roles.target, roles.weight)
    if learning.pruning == "cv":
        note("Using --prune holdout, since a cluster does not cross-validate.")
        learning = replace(learning, prune="holdout")
    learning.tell_defaults()
    with connected(address, learning.jobs) as client:
        values = _target_values(client, pieces, plan, sample[roles.target], learning)
        n_rows = sum(piece.n_rows for piece in pieces)
        labels = as_target(values, task := task_of(values, roles.target, learning, n_rows))
        if labels.type != values.type:
            plan = replace(plan, label_type=labels.type)
        recipe = recipe_for(learning, task, labels.to_pylist(), columns)

        def parts(work: Any) -> list[Any]:
            return [dask.delayed(_Reader(work, each, plan).run)() for each in pieces]

        with spread_table(recipe, parts) as table:
            if absent := n_rows - table.census.n_rows:
                cause = f"no {quoted(roles.target)}" + " or of weight zero" * bool(roles.weight)
                note(f"Left out {counted(absent, 'row')} with {cause}.")
            yield ClusterTraining(recipe, table, roles, options, learning.seed)


def _refuse_unsupported(results: ResultFlags, learning: LearningFlags) -> None:
    criterion = learning.criterion
    refuse(
        {
            f"--algorithm {learning.algorithm}": not LEARNERS[learning.learner_name].on_clusters,
            f"--criterion {criterion}": criterion not in (None, *HISTOGRAM_CRITERIA),
            f"--prune {learning.prune}": learning.prune in ("cv", "1se"),
            "--search lookahead": learning.search == "lookahead",
            "--shrinkage cv": learning.shrinkage == "cv",
            "--first-split": learning.first_split is not None,
            "--monotone": bool(learning.monotone),
            "--ordered": bool(learning.ordered),
            "--group": learning.group is not None,
            "--frequency": learning.frequency is not None,
            "--exposure": learning.exposure is not None,
            "--event": learning.event is not None,
            f"--task {learning.task}": learning.task in KEYWORDS,
            "--report": results.report is not None,
        }
    )


def _first_rows(pieces: list[Piece], options: ReadOptions, flags: LearningFlags) -> pa.Table:
    tables: list[pa.Table] = []
    notes: list[str] = []
    for piece in pieces:
        found = read(piece.path, piece.options(options), flags.drop or ())
        tables.append(found.table)
        notes += found.notes
        if sum(map(len, tables)) >= SAMPLE_ROWS:
            break
    for text in dict.fromkeys(notes):
        note(text)
    try:
        return pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        raise HornbeamError(f"The files disagree on a column's type: {error}.") from None


def _target_values(
    client: Client, pieces: list[Piece], plan: ReadingPlan, sample: Cells, flags: LearningFlags
) -> Cells:
    """The target's different values, or enough of them to show that they are not classes."""
    found = [_distinct(sample)]
    if len(found[0]) <= MAX_CLASSES and flags.task != "regression":
        # Text is classes whatever its values, which only --cost needs to know beforehand.
        is_stored = pa.types.is_integer(sample.type) or pa.types.is_floating(sample.type)
        if is_stored or flags.cost or not len(found[0]):
            tasks = client.map(_distinct_in, pieces, plan=plan, is_stored=is_stored, pure=False)
            found += results_of("Reading the target", tasks)
    tables = [pa.table({"y": each}) for each in found]
    try:
        values = _distinct(pa.concat_tables(tables, promote_options="permissive")["y"])
    except pa.ArrowException:
        raise HornbeamError(f"The files disagree on the type of {quoted(plan.target)}.") from None
    if not len(values):
        raise HornbeamError(f"No row has a value in the target column {quoted(plan.target)}.")
    return values


def _distinct_in(piece: Piece, plan: ReadingPlan, is_stored: bool) -> Cells:
    if is_stored:
        return _distinct(piece.numbers(plan.target, plan.options))
    return _distinct(_table_of(piece, plan)[plan.target])


def _distinct(cells: Cells) -> Cells:
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    return pa.array(cells.drop_null().unique()[: MAX_CLASSES + 1].to_pylist(), cells.type)


def _table_of(piece: Piece, plan: ReadingPlan) -> pa.Table:
    return read(piece.path, piece.options(plan.options), plan.unused).table


@dataclass(frozen=True)
class _Reader:
    """Hands one piece's X, y and weights to `work`, on a worker."""

    work: Any
    piece: Piece
    plan: ReadingPlan

    def run(self) -> Any:
        plan, table = self.plan, _table_of(self.piece, self.plan)
        if table[plan.target].null_count:
            table = table.filter(table[plan.target].is_valid())
        y, weights = table.select([plan.target]), None
        if plan.label_type is not None:
            y = y.set_column(0, y.field(0).with_type(plan.label_type), y[0].cast(plan.label_type))
        try:
            if plan.weight and table[plan.weight].unique().to_pylist() in ([], [0]):
                weights = table[plan.weight].to_numpy()  # a piece may weigh nothing
            elif plan.weight:
                weights = checked_weights(table[plan.weight], plan.weight)
            return self.work(table.select(plan.columns), y, weights)
        except HornbeamError as error:
            raise HornbeamError(f"{self.piece.path}: {error}") from None
