"""What HTTP adds to a step, in empty calls to the same server.

The client is Python's own, on one connection. A heavier one would only make the empty call dearer.
"""

import itertools
import json
import os
import subprocess
import sys
from http.client import HTTPConnection
from typing import Any

from benchmarks.outside_agents import steps
from birdplay import Workspace

_TOKEN = "benchmark"


def measure(workspace: Workspace) -> bool:
    settings = {"HOME": str(workspace.home), "API_TOKEN": _TOKEN, "API_RATE": "1000000"}
    environment = os.environ | {f"BIRDPLAY_{name}": value for name, value in settings.items()}
    command = [sys.executable, "-m", "birdplay", "api", "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().split("//")[1].strip()
            return _compare(workspace, HTTPConnection(address))
        finally:
            server.terminate()


def _compare(workspace: Workspace, connection: HTTPConnection) -> bool:
    ids = itertools.count()

    def call(path: str, **body: object) -> Any:
        method, sent = ("POST", json.dumps(body).encode()) if body else ("GET", None)
        connection.request(method, path, sent, {"Authorization": f"Bearer {_TOKEN}"})
        return json.loads(connection.getresponse().read())

    def start() -> steps.Act:
        run = call("/runs", dataset="alien", patience=steps.PATIENCE)["run"]
        episode = call(f"/runs/{run}/episodes", task=steps.TASK)["episode"]

        def act(tool: str, args: dict[str, str]) -> None:
            assert call(f"/episodes/{episode}/actions", id=next(ids), tool=tool, args=args)[
                "accepted"
            ]

        return act

    return steps.compare(workspace, lambda: call("/health"), start)
