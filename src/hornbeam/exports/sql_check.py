"""Running a tree's SQL in DuckDB, and comparing its answers with the tree's own."""

import duckdb
import numpy as np
import pyarrow as pa

from hornbeam.arrays import Ints
from hornbeam.errors import HornbeamError
from hornbeam.exports.sql import export_sql
from hornbeam.outcomes.base import TIE
from hornbeam.tree.data import TreeData


def disagreeing_rows(tree: TreeData, table: pa.Table, probabilities: bool, leaf: bool) -> Ints:
    """The positions of the rows for which any output of the query is not the tree's."""
    query = export_sql(tree, "duckdb", probabilities=probabilities, leaf=leaf, keep=[])
    cells = tree.encode(table)
    if not table.num_columns:  # a lone leaf reads none, but DuckDB needs one
        table = pa.table({"row": np.arange(len(cells))})
    with duckdb.connect() as connection:
        connection.register("data", table)
        try:
            found = connection.execute(query).fetchnumpy()
        except duckdb.Error as error:
            reason = str(error).splitlines()[0]
            raise HornbeamError(f"DuckDB cannot run the query on this table. {reason}") from None
    expected = [tree.predict_encoded(cells)]
    expected += list(tree.chances_encoded(cells).T) if probabilities else []
    expected += [tree.router.leaves(cells)] if leaf else []
    if leaf and tree.segment_names:
        expected.append(np.array([tree.segment_names.get(at) for at in expected[-1]], object))
        found["segment"] = np.array(found["segment"].tolist(), object)  # with None for NULL
    slack = TIE * np.abs(tree.value).max() if tree.blends else 0  # sums may be in another order
    differs = [
        ~(np.abs(ours - theirs) <= slack) if ours.dtype.kind == "f" else ours != theirs
        for ours, theirs in zip(expected, found.values(), strict=True)
    ]
    return np.flatnonzero(np.any(differs, axis=0))
