"""What MCP adds to a step, in pings to the same server, over stdio and over HTTP.

The client is the SDK's own. A ping is the protocol's empty call.
"""

import asyncio
import contextlib
import os
import subprocess
import sys
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from benchmarks.outside_agents import steps
from birdplay import Workspace

_TOKEN = "benchmark"
_ARGUMENTS = [
    *("-m", "birdplay", "mcp", "alien", "--tasks", steps.TASK),
    *("--patience", str(steps.PATIENCE), "--trials", "100"),
]


def measure(workspace: Workspace) -> bool:
    settings = {"HOME": str(workspace.home), "API_TOKEN": _TOKEN, "API_RATE": "1000000"}
    environment = os.environ | {f"BIRDPLAY_{name}": value for name, value in settings.items()}
    print(" Over stdio")
    stdio = StdioServerParameters(command=sys.executable, args=_ARGUMENTS, env=environment)
    met = _compare(workspace, stdio)
    print(" Over HTTP")
    command = [sys.executable, *_ARGUMENTS, "--port", "0"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().split()[1]
            client = httpx2.AsyncClient(headers={"Authorization": f"Bearer {_TOKEN}"}, timeout=60)
            transport = streamable_http_client(address, http_client=client)
            return _compare(workspace, transport) and met
        finally:
            server.terminate()


def _compare(workspace: Workspace, server: Any) -> bool:
    """The client runs on this thread, so that no call pays for a hop to another."""
    ready, done = asyncio.Event(), asyncio.Event()
    client = Client(server, mode="legacy")  # Later versions of the protocol have no ping.

    async def hold() -> None:
        async with client:
            ready.set()
            await done.wait()

    def act(tool: str, args: dict[str, str]) -> None:
        assert not wait(client.call_tool(tool, args)).is_error

    def start() -> steps.Act:
        wait(client.call_tool("give_up"))
        act("next_task", {})
        return act

    with contextlib.closing(asyncio.new_event_loop()) as loop:
        wait, held = loop.run_until_complete, loop.create_task(hold())
        try:
            wait(asyncio.wait_for(ready.wait(), 60))
            return steps.compare(workspace, lambda: wait(client.session.send_ping()), start)
        finally:
            done.set()
            wait(held)
