"""The SDK's own client, driven from tests that are not asynchronous."""

import contextlib
import subprocess

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from birdplay.serving.mcp_server import Offer, mcp_server, only_connection
from birdplay.session.actions import Mode
from birdplay.workspace.episodes.terms import RunTerms
from tests.support import birdplay_command, environment


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def start(self, tool, /, timeout=30, **args):
        """Gives a future."""
        return self.portal.start_task_soon(self.client.call_tool, tool, args, timeout)

    def call(self, tool, /, **args):
        return self.start(tool, **args).result()

    def data(self, tool, /, **args):
        result = self.call(tool, **args)
        assert not result.is_error, text(result)
        return result.structured_content

    def tools(self):
        return {each.name: each for each in self.portal.call(self.client.list_tools).tools}


def text(result):
    return result.content[0].text


@contextlib.contextmanager
def connected(server, **how):
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, **how)) as client,
    ):
        yield Agent(portal, client)


def in_process(workspace, dataset, *, carry_on=False, **terms):
    offer = Offer(workspace.episodes, RunTerms(dataset, **terms), carry_on)
    return connected(mcp_server(Mode(offer.terms.mode), only_connection(offer)), mode="legacy")


def over_stdio(home, *arguments, **how):
    program, *args = birdplay_command("mcp", *arguments)
    return connected(
        StdioServerParameters(command=program, args=args, env=environment(home)), **how
    )


def over_http(address, token, **how):
    client = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60)
    return connected(streamable_http_client(address, http_client=client), **how)


@contextlib.contextmanager
def on_a_port(home, *arguments):
    """Gives the address and the token that the command prints."""
    command = birdplay_command("mcp", *arguments, "--port", 0)
    with subprocess.Popen(command, env=environment(home), stdout=subprocess.PIPE, text=True) as run:
        try:
            yield [run.stdout.readline().split()[1] for _ in range(2)]
        finally:
            run.terminate()
