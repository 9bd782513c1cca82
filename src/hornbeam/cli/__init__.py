"""The command line: arguments, messages and exit codes.

`--help` imports each command's module and its flags, so those import NumPy, and the modules that
do the work, only inside their functions.
"""

from hornbeam.cli.app import main

__all__ = ["main"]
