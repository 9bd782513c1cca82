"""The editor's server. It answers only this machine, and only those who have its token."""

import logging
import secrets
import socket
from collections.abc import Callable
from typing import Any

import msgspec
import waitress
from flask import Flask, Response, request
from werkzeug.exceptions import Forbidden, HTTPException

from hornbeam.editor import page
from hornbeam.editor.downloads import download
from hornbeam.editor.requests import Request, Step
from hornbeam.editor.workspace import Workspace
from hornbeam.errors import HornbeamError

LOOPBACK = "127.0.0.1"
LARGEST_REQUEST = 2**22  # bytes
POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{}'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
STALE = "The tree was changed in another tab. Here it is, as it now stands."
NOT_DONE = " What you asked for was not done."


class StaleError(HornbeamError):
    """A page spoke of a tree that has changed since."""


def app_for(work: Workspace, port: int, token: str) -> Flask:
    app, (frame, script_hash) = Flask(__name__, static_folder=None), page.frame(work)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    hosts = [name + f":{port}" * (port != 80) for name in (LOOPBACK, "localhost")]

    @app.before_request
    def refuse_strangers() -> None:
        """Any site can make a browser call this port, or point a name of its own at it."""
        host = request.headers.get("Host")
        if host not in hosts or request.headers.get("Origin") not in (None, f"http://{host}"):
            raise Forbidden("The editor answers only its own page, on this machine.")
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            raise Forbidden("Open the whole address that hornbeam edit printed, with its token.")

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = POLICY.format(script_hash)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> Response:
        return Response(error.description, error.code, mimetype="text/plain")

    # A step that cannot be taken is an ordinary answer, which a browser should not log as a fault.
    @app.errorhandler(HornbeamError)
    def explanation(error: HornbeamError) -> dict[str, Any]:
        view = page.content(work, 0, None) if isinstance(error, StaleError) else {}
        return view | {"error": str(error)}

    @app.errorhandler(msgspec.MsgspecError)
    def nonsense(error: msgspec.MsgspecError) -> tuple[dict[str, Any], int]:
        return {"error": f"The request makes no sense: {error}."}, 400

    def asked() -> Request:
        found = msgspec.json.decode(request.get_data(), type=Request)
        is_first_view = (request.path, found.revision) == ("/view", -1)
        if found.revision != work.revision and not is_first_view:
            raise StaleError(STALE if request.path in ("/view", "/preview") else STALE + NOT_DONE)
        return found

    def changed(change: Callable[[], tuple[int, str]]) -> dict[str, Any]:
        asked()
        node, said = change()
        return page.content(work, node, None) | {"message": said}

    @app.get("/")
    def show() -> bytes:
        return frame.encode(errors="xmlcharrefreplace")

    @app.post("/view")
    def view() -> dict[str, Any]:
        found = asked()
        return page.content(work, found.node, found.column)

    @app.post("/preview")
    def preview() -> dict[str, Any]:
        return page.preview(work, _step_of(asked()))

    @app.post("/step")
    def step() -> dict[str, Any]:
        found = asked()
        node, said = work.take(taken := _step_of(found))
        column = found.column if taken.action in ("name", "decide") else None
        return page.content(work, node, column) | {"message": said}

    @app.post("/undo")
    def undo() -> dict[str, Any]:
        return changed(work.step_back)

    @app.post("/redo")
    def redo() -> dict[str, Any]:
        return changed(work.step_forward)

    @app.post("/save")
    def save() -> dict[str, Any]:
        found, said = asked(), work.save()
        return page.content(work, found.node, found.column) | {"message": said}

    @app.post("/export")
    def export() -> Response:
        found = asked()
        content = download(work, found.format, found.dialect)
        return Response(content, mimetype="application/octet-stream")

    return app


def serve(work: Workspace, listener: socket.socket, on_ready: Callable[[str], None]) -> None:
    """Until Ctrl-C. With one thread, requests take turns, and the draft needs no lock."""
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    in_memory = {"inbuf_overflow": LARGEST_REQUEST, "outbuf_overflow": 2**30}
    server = waitress.create_server(
        app_for(work, port, token),
        sockets=[listener],
        threads=1,
        max_request_body_size=LARGEST_REQUEST,
        **in_memory,
    )
    page.content(work, 0, None)  # so that the first view finds the table prepared
    on_ready(f"http://{LOOPBACK}:{port}/?token={token}")
    server.run()


def _step_of(found: Request) -> Step:
    if found.step is None:
        raise HornbeamError("The request has no step.")
    return found.step
