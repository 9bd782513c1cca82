"""The files that `hornbeam segments` writes."""

from pathlib import Path

import pyarrow as pa

from hornbeam.evaluation.segments import OF_EVENTS
from hornbeam.presentation.segments import SegmentTable
from hornbeam.rendering.workbook import QUARTILES, segment_record, write_workbook
from hornbeam.table.arrow import forgo_pandas
from hornbeam.table.files.writing import is_workbook, table_writer


def write_segments(table: SegmentTable, output: Path, model: Path, data: Path | None) -> None:
    if is_workbook(output):
        rows = "Those of training, as the model keeps them"
        if data is not None:
            rows = "Standard input" if str(data) == "-" else data.name
        write_workbook(table, output, {"Model": model.name, "Rows counted": rows})
        return
    forgo_pandas()
    rows_of_file = pa.Table.from_pylist(list(map(segment_record, table.segments)))
    if not table.counts.tree.outcome.has_quartiles:
        rows_of_file = rows_of_file.drop_columns(list(QUARTILES))
    counted = table.wording.counted_columns()
    rows_of_file = rows_of_file.drop_columns([name for name in OF_EVENTS if name not in counted])
    with table_writer(output) as write:
        write(rows_of_file)
