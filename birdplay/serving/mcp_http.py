"""Serve MCP over streamable HTTP, where each client has a run of its own."""

import asyncio
import time

from mcp import types
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.shared.exceptions import MCPError
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from birdplay.serving.mcp_server import Connection, Context, Offer, mcp_server
from birdplay.session.actions import Mode

PATH = "/mcp"
_FORGOTTEN_SECONDS = 24 * 3600


class McpApp:
    """An ASGI app. A client is known by `?agent=NAME` in its address, or else by its session."""

    def __init__(self, offer: Offer) -> None:
        self._offer = offer
        self._connections: dict[tuple[str, str], Connection] = {}
        self._server = mcp_server(Mode(offer.terms.mode), self._connection_of)
        self._server.add_request_handler("server/discover", types.RequestParams, self._discover)
        self._app = self._server.streamable_http_app(streamable_http_path=PATH, json_response=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A client that is killed says no goodbye, but its stream of notifications breaks."""
        await self._app(scope, receive, send)
        if scope.get("method") in ("GET", "DELETE"):
            name, _ = key = _key(Request(scope))
            if connection := self._connections.get(key):
                if scope["method"] == "DELETE" and not name:
                    del self._connections[key]
                await asyncio.shield(connection.leave())

    async def _discover(self, context: Context, _: object) -> types.DiscoverResult:
        """Later versions have no sessions, so nothing would tell two clients apart."""
        return types.DiscoverResult(
            supported_versions=list(HANDSHAKE_PROTOCOL_VERSIONS),
            capabilities=self._server.get_capabilities(),
        )

    def _connection_of(self, context: Context) -> Connection:
        assert context.request
        name, session = key = _key(context.request)
        if not (name or session):
            problem = "This client has no session. Give it a name in the address, as in"
            raise MCPError(types.INVALID_REQUEST, f"{problem} {PATH}?agent=NAME.")
        if key not in self._connections:
            since = time.monotonic() - _FORGOTTEN_SECONDS
            self._connections = {k: e for k, e in self._connections.items() if e.used > since}
            self._connections[key] = self._offer.connect(context, name)
        return self._connections[key]


def _key(request: Request) -> tuple[str, str]:
    name = request.query_params.get("agent", "").strip()
    return name, "" if name else request.headers.get(MCP_SESSION_ID_HEADER, "")
