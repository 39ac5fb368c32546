"""Offer `next_task` and the agent's tools over the Model Context Protocol."""

import asyncio
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from birdplay.errors import CancelledError
from birdplay.jobs import Job
from birdplay.players.prompts import prompt
from birdplay.serving import forms
from birdplay.serving.mcp_player import NEXT_TASK, McpPlayer, Reply
from birdplay.serving.threads import Threads
from birdplay.session.actions import Mode
from birdplay.settings import MAX_NAME_CHARACTERS, MAX_OPEN_EPISODES
from birdplay.workspace.episodes.service import Episodes
from birdplay.workspace.episodes.terms import RunTerms

WAIT_SECONDS = 25.0
"""How long one call waits for a person. Many clients give a call up after 30 or 60 seconds."""
_POLL_SECONDS = 0.1
_NEXT_TASK = (
    "Begin the next task, and get its request and budget. Call it first, and after each task "
    "ends. During a task it shows that task again, with your steps so far. Free."
)

Context = ServerRequestContext[Any, Any]


class Connection:
    """A client's calls, made one at a time in the order in which they came."""

    def __init__(self, player: McpPlayer, threads: Threads) -> None:
        self._player, self._threads = player, threads
        # A call that is cancelled gives up its turn, while its thread is still playing.
        self._turn, self._playing = asyncio.Lock(), threading.Lock()
        self._calls = 0
        self.used = time.monotonic()

    async def call(self, tool: str, args: dict[str, Any]) -> Reply:
        """If it is cancelled, a step under way is still taken, and is owed to the client."""
        self.used = time.monotonic()
        deadline = self.used + WAIT_SECONDS
        async with self._turn:
            self._calls += 1
            play = partial(self._play, self._calls, tool, args)
            while (reply := await self._threads.run(play)).waiting and time.monotonic() < deadline:
                await asyncio.sleep(_POLL_SECONDS)
            self._player.delivered()
            return reply

    async def leave(self) -> None:
        await self._threads.run(self._leave)

    def _play(self, number: int, tool: str, args: dict[str, Any]) -> Reply:
        with self._playing:
            if number != self._calls:
                raise CancelledError
            return self._player.call(tool, args)

    def _leave(self) -> None:
        with self._playing:
            self._player.leave()


@dataclass(frozen=True)
class Offer:
    """What each client is given: a run of its own, on these terms."""

    episodes: Episodes
    terms: RunTerms
    carry_on: bool = False
    """It takes up an unfinished run on the same terms, if there is one."""
    _threads: Threads = field(default_factory=lambda: Threads(MAX_OPEN_EPISODES))

    def connect(self, context: Context, name: str = "") -> Connection:
        """Unless it has been named, the agent is called what its client calls itself."""
        client = context.session.client_params
        name = name or self.terms.name or (client.client_info.name if client else "")
        name = "".join(filter(str.isprintable, name))[:MAX_NAME_CHARACTERS]
        terms = replace(self.terms, name=name)
        return Connection(McpPlayer(self.episodes, terms, carry_on=self.carry_on), self._threads)


def mcp_server(mode: Mode, connection_of: Callable[[Context], Connection]) -> Server[Any]:
    listed = types.ListToolsResult(tools=_tools(mode))
    schemas = {tool.name: tool.input_schema for tool in listed.tools}

    async def list_tools(context: Context, _: object) -> types.ListToolsResult:
        return listed

    async def call_tool(context: Context, call: types.CallToolRequestParams) -> dict[str, Any]:
        """The SDK checks the result, so a model of it would only be built to be taken apart."""
        reply = await connection_of(context).call(call.name, call.arguments or {})
        content = [{"type": "text", "text": reply.text}]
        result = {"resultType": "complete", "content": content, "isError": reply.is_error}
        return result | {"structuredContent": reply.data} if reply.data else result

    server = Server(
        "birdplay",
        version=version("birdplay"),
        instructions=prompt("outside", rules=prompt(f"outside_{mode.value}")),
        get_tool_input_schema=schemas.get,
        on_list_tools=list_tools,
    )
    server.add_request_handler("tools/call", types.CallToolRequestParams, call_tool)
    return server


def only_connection(offer: Offer) -> Callable[[Context], Connection]:
    """For a server with one client."""
    only: list[Connection] = []

    def connection_of(context: Context) -> Connection:
        if not only:
            only.append(offer.connect(context))
        return only[0]

    return connection_of


def serve_stdio(offer: Offer) -> None:
    """Until the client closes its end. Meanwhile all else that is printed goes to stderr."""

    async def serve() -> None:
        server = mcp_server(Mode(offer.terms.mode), only_connection(offer))
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    # The SDK's read of stdin cannot be cancelled, so on this thread it would outlast a signal.
    Job(lambda _: asyncio.run(serve())).result()


def _tools(mode: Mode) -> list[types.Tool]:
    """None changes anything outside the game, so a client has no cause to warn of one."""
    hints = types.ToolAnnotations(destructive_hint=False, open_world_hint=False)
    offered = [(NEXT_TASK, _NEXT_TASK, {"type": "object", "properties": {}})]
    offered += [(each.name.value, each.description, each.parameters) for each in forms.tools(mode)]
    return [
        types.Tool(name=name, description=description, input_schema=schema, annotations=hints)
        for name, description, schema in offered
    ]
