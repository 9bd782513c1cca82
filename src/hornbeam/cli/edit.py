"""`hornbeam edit`."""

import errno
import socket
import threading

from hornbeam.cli.flags import DataPath, EditFlags, ReadingFlags, check_model_output
from hornbeam.cli.learning import ProblemFlags
from hornbeam.cli.messages import note, say
from hornbeam.errors import HornbeamError


def edit(data: DataPath, flags: EditFlags, problem: ProblemFlags, reading: ReadingFlags) -> None:
    """Shape a tree by hand in a browser: choose its splits, and name and decide its segments.

    The page is served to this machine alone, until Ctrl-C. Each step is kept in MODEL.draft, so
    the same command takes up where it stopped.
    """
    check_model_output(flags.output, [data, flags.test])
    if flags.model and flags.from_root:
        raise HornbeamError("Give --model or --from-root, not both.")
    with _listening(flags.port) as listener:
        from hornbeam import progress
        from hornbeam.cli.opening import open_workspace
        from hornbeam.editor.server import serve

        work = open_workspace(data, flags, problem, reading)
        with progress.reported_to(None):
            serve(work, listener, lambda address: _announce(address, flags.no_browser))
    if not work.is_saved and work.history:
        note("The latest steps are not saved as a model. Run the command again to go on.")


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        why = (
            "is in use" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        )
        raise HornbeamError(
            f"Port {port} {why}. Choose another with --port, or leave that out to get a free one."
        ) from None


def _announce(address: str, no_browser: bool) -> None:
    note("The editor is at this address, until Ctrl-C:")
    say(address)
    if not no_browser:
        import webbrowser

        # Some browsers return only once they are closed, and they need the server first.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
