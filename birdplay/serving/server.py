"""Serve an ASGI app on a socket, and stop it without cutting a reply short."""

import asyncio
import errno
import os
import socket
from collections.abc import Callable, Sequence

import uvicorn
from starlette.types import ASGIApp

from birdplay.errors import InputError

_GRACE_SECONDS = 5
# An agent may think for minutes between steps, and a client's next request can cross a close.
_KEEP_ALIVE_SECONDS = 3600


def listen(host: str, ports: Sequence[int]) -> socket.socket:
    """On the first of the `ports` that is free. A client can connect from then on."""
    listening = _on_first_free(host, ports, socket.create_server)
    # Otherwise each reply's body would wait 40 ms for its head to be acknowledged.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listening


def free_port(host: str, ports: Sequence[int]) -> int:
    """It is found without listening, which a script that waits for the port would take for us."""
    with _on_first_free(host, ports, _bind) as bound:
        return int(bound.getsockname()[1])


def _bind(address: tuple[str, int], *, family: int) -> socket.socket:
    bound = socket.socket(family)
    try:
        # On Windows this option would let it take a port that is in use.
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        bound.bind(address)
    except OSError:
        bound.close()
        raise
    return bound


def _on_first_free(
    host: str, ports: Sequence[int], take: Callable[..., socket.socket]
) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            return take((host, port), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
    raise InputError(f"Port {ports[0]} is in use. Choose another.")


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
