"""The list of commands, and how each way of ending becomes an exit code."""

import atexit
import gc
import io
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module
from typing import Annotated

import typer

from hornbeam.cli import messages
from hornbeam.cli.flags import SectionedCommand, spread_groups
from hornbeam.cli.messages import showing_progress
from hornbeam.errors import HornbeamError
from hornbeam.version import __version__

# Each is a function of this name in the module of this name.
COMMANDS = (
    *("auto", "fit", "tune", "edit", "recount", "evaluate", "predict"),
    *("show", "segments", "cutoff", "stability", "explain", "check", "export", "report"),
)

COLLECT_AFTER = 200_000  # new objects

BAD_INPUT = 2
CLOSED_PIPE = 141  # what shells report for SIGPIPE
INTERRUPTED = 130  # what shells report for SIGINT
GRACE = 0.4  # seconds for the command to unwind, removing its unfinished files


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code."""
    _prepare_streams()
    if arguments is None:
        # Importing makes many objects that all stay. Walking them, also at exit, only takes time.
        gc.set_threshold(COLLECT_AFTER)
        atexit.register(gc.freeze)
    owns_process = ending_on_ctrl_c() if arguments is None else nullcontext()
    try:
        with owns_process, messages.showing_warnings(), showing_progress():
            code = _run(list(sys.argv[1:] if arguments is None else arguments) or ["--help"])
        sys.stdout.flush()
        return code
    except BrokenPipeError:
        _abandon_output()
        return CLOSED_PIPE
    except typer.TyperException as error:
        messages.error(error.format_message())
    except HornbeamError as error:
        messages.error(str(error))
    except MemoryError:
        messages.error("There is not enough memory. Try fewer rows or columns, or --cluster.")
    except OSError as error:
        messages.error(f"{error.filename or 'Cannot go on'}: {error.strerror or error}.")
        _abandon_output()
    return BAD_INPUT


def _run(arguments: list[str]) -> int:
    app = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,  # Rich's help pages take longer to import than all the rest
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_hornbeam)
    for name in [arguments[0]] if arguments[0] in COMMANDS else COMMANDS:
        command = getattr(import_module(f"hornbeam.cli.{name}"), name)
        app.command(name, cls=SectionedCommand)(spread_groups(command))
    group = typer.main.get_command(app)
    try:
        with group.make_context("hornbeam", arguments) as context:
            group.invoke(context)
    except typer.Exit as ending:
        return ending.exit_code
    return 0


def _print_version(asked: bool) -> None:
    if asked:
        print(f"hornbeam {__version__}")
        raise typer.Exit


def _hornbeam(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Learn one decision tree that a person can read, check and ship.

    Start with: hornbeam auto DATA.csv --target COLUMN
    """


def _prepare_streams() -> None:
    """Printing must not fail on a stream that the shell closed, or that lacks a character."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _abandon_output() -> None:
    """Python flushes its streams as it exits, and would report the same failure again."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def ending_on_ctrl_c() -> Iterator[None]:
    """End the process at Ctrl-C, without waiting for threads that are still at work.

    KeyboardInterrupt alone is not enough: Python holds it back until a call into compiled code
    returns, and some libraries swallow it or turn it into an error of their own.
    """
    heard, told = socket.socketpair()
    told.setblocking(False)
    signal.set_wakeup_fd(told.fileno())  # written to at once, whatever the main thread is doing
    unwound = threading.Event()

    def watch() -> None:
        while numbers := heard.recv(64):
            if signal.SIGINT in numbers:
                unwound.wait(GRACE)
                os._exit(INTERRUPTED)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        unwound.set()
        signal.set_wakeup_fd(-1)
        with heard, told:
            told.shutdown(socket.SHUT_WR)
            watcher.join()
