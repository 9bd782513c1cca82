"""The editor for tests: a real server in a process of its own, or its app in this one."""

import json
from contextlib import contextmanager
from dataclasses import fields

from cli_support import start

from hornbeam.cli.flags import EditFlags, ReadingFlags
from hornbeam.cli.learning import ProblemFlags
from hornbeam.cli.opening import open_workspace
from hornbeam.editor.server import app_for

PORT, TOKEN = 8123, "secret"


@contextmanager
def served(*arguments, **options):
    """Yields the process and the address that it printed."""
    with start("edit", *arguments, "--no-browser", **options) as server:
        try:
            address = server.stdout.readline().strip()
            assert address, server.stderr.read()
            yield server, address
        finally:
            server.kill()


class Tab:
    """Asks the app as the page does, and remembers the revision that it last saw."""

    def __init__(self, work):
        self.work, self.revision = work, -1
        self.client = app_for(work, PORT, TOKEN).test_client()
        self.ask("view")

    def post(self, path, body, token=TOKEN, **headers):
        address = f"http://127.0.0.1:{PORT}/{path}?token={token}"
        return self.client.post(address, data=json.dumps(body), headers=headers)

    def ask(self, path, **body):
        response = self.post(path, {"revision": self.revision, **body})
        assert response.status_code == 200, response.text
        if not response.is_json:
            return response.data
        self.revision = response.json.get("revision", self.revision)
        return response.json

    def step(self, action, node, **more):
        return self.ask("step", step={"action": action, "node": node, **more})


def opened(data, output, **flags):
    own = {each.name: flags.pop(each.name) for each in fields(EditFlags) if each.name in flags}
    return Tab(
        open_workspace(data, EditFlags(output, **own), ProblemFlags(**flags), ReadingFlags())
    )
