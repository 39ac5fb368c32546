"""Serve an ASGI app on a socket, and stop it without cutting a reply short."""

import asyncio
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

_GRACE_SECONDS = 5
# An agent may think for minutes between steps, and a client's next request can cross a close.
_KEEP_ALIVE_SECONDS = 3600


class Server(uvicorn.Server):
    """`stopping` is called first at the end, to bring the requests under way to an end."""

    def __init__(self, app: ASGIApp, stopping: Callable[[], None]) -> None:
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)
        self._stopping = stopping

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await asyncio.to_thread(self._stopping)
        await super().shutdown(sockets)
