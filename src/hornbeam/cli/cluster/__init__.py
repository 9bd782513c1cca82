"""`fit` and `predict` with `--cluster`."""

import hornbeam.cluster  # noqa: F401 (it says how to install Dask)
