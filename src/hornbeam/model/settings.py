"""Where pickles of release 0.1 look for the rows of a pruning table."""

from hornbeam.settings import PruningRow, Settings

__all__ = ["PruningRow", "Settings"]
