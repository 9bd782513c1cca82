"""A kind of table whose rows stay on the workers of a Dask cluster. `table` is the way in.

1. Each partition is read once, encoded on its own and kept on its worker's disk (`partition`).
2. The partitions' levels and classes are merged (`agreement`), and all are binned alike (`binned`).
3. The client searches the large nodes from summed histograms and contested rows (`shards`).
4. Each small subtree is sent to one worker, which grows it with the ordinary engine (`subtrees`).
5. A last pass sums up the leaves (`growing`).

Every pass is a pure function of the partitions and of what the client sends (`workers`). Workers
only remember results, so whatever is lost with one is worked out again on another.
"""

from hornbeam.errors import HornbeamError

try:
    import dask.dataframe  # noqa: F401
    import distributed  # noqa: F401
except ImportError as error:
    raise HornbeamError('Clusters need Dask: pip install "hornbeam[dask]".') from error
