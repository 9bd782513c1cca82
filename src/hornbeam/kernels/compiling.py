"""The decorators that compile every kernel, and where the machine code is kept.

Kernels allocate nothing: Python hands them their work space. That lets them be compiled without
reference counting, which makes both compiling and calling them much quicker. With
`NUMBA_DISABLE_JIT=1` they run as plain Python, and a debugger can step through them.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

from hornbeam.kernels import numba_internals

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def cache_folder() -> Path | None:
    """A writable folder for this exact set of kernels, if there is one.

    Numba notices edits only to a kernel's own file, so the folder is named after all of them.
    """
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    try:
        caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folder = Path(numba.config.CACHE_DIR or caches) / "hornbeam" / digest.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except (OSError, RuntimeError):
        return None
    return folder


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and keep the result on disk."""
    if numba.config.DISABLE_JIT:
        return cast(Function, _interpreted(function))
    folder, usual = cache_folder(), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(folder or usual)
    try:
        return cast(Function, numba_internals.jit_kernel(function, cache=folder is not None))
    finally:
        numba.config.CACHE_DIR = usual


def helper(function: Function, always_inline: bool = False) -> Function:
    """Compile a function that only kernels call. Calling it from Python would crash."""
    if numba.config.DISABLE_JIT:
        return function
    return cast(Function, numba_internals.jit_helper(function, always_inline))


def inlined(function: Function) -> Function:
    """A helper so small or so hot that it is always copied into its callers."""
    return helper(function, always_inline=True)


def _interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel in plain Python, with Numba's silent arithmetic and its `record.field` syntax."""

    def with_fields(value: Any) -> Any:
        if isinstance(value, tuple) and hasattr(value, "_fields"):
            return type(value)(*map(with_fields, value))
        has_fields = isinstance(value, np.ndarray | np.void) and value.dtype.names
        return value.view((np.record, value.dtype)) if has_fields else value

    @wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*map(with_fields, arguments))

    return run
