"""Let through only requests that have the token, within the limits of size and rate."""

import math
import secrets
import time
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from birdplay.errors import InputError
from birdplay.settings import MAX_REQUEST_BYTES, MIN_TOKEN_CHARACTERS, Settings
from birdplay.sharing import is_private

_BURST_SECONDS = 5
_TOO_LARGE = f"The request is larger than the limit of {MAX_REQUEST_BYTES:,} bytes."


def token_for(settings: Settings, host: str) -> str:
    """The one that is set, or else a new one."""
    if not settings.api_token:
        return secrets.token_hex(24)
    token = settings.api_token.get_secret_value().strip()
    if not (token and token.isascii() and token.isprintable()):
        raise InputError("BIRDPLAY_API_TOKEN must be of printable ASCII characters.")
    if len(token) < MIN_TOKEN_CHARACTERS and not is_private(host):
        raise InputError(
            f"Other computers can reach {host}, so BIRDPLAY_API_TOKEN must have at least "
            f"{MIN_TOKEN_CHARACTERS} characters. Unset it, and birdplay makes one."
        )
    return token


def refusal(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    # A message may quote half of a surrogate pair from the request.
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status, headers)


class Gate:
    """ASGI middleware for a server that listens on `host`. The `public` paths need no token."""

    def __init__(
        self, app: ASGIApp, token: str, *, host: str, rate: float, public: Collection[str] = ()
    ) -> None:
        self._app, self._token, self._public = app, token.encode(), public
        self._loopback = is_private(host)
        self._rate, self._burst = rate, rate * _BURST_SECONDS
        self._allowance, self._counted_at = self._burst, time.monotonic()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if refused := self._refusal(scope["path"], Headers(scope=scope)):
            return await refused(scope, receive, send)
        body, more = b"", True
        while more:
            message = await receive()
            if message["type"] == "http.disconnect":
                return None
            body, more = body + message["body"], message.get("more_body", False)
            if len(body) > MAX_REQUEST_BYTES:
                return await refusal(413, _TOO_LARGE)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send)

    def _refusal(self, path: str, headers: Headers) -> JSONResponse | None:
        host = headers.get("host", "")
        # Otherwise a web page could reach the server by pointing its own name at this machine.
        if self._loopback and not is_private(_name_in(host)):
            return refusal(403, "This server answers only to localhost, 127.0.0.1 and [::1].")
        if (origin := headers.get("origin")) and origin.partition("://")[2] != host:
            return refusal(403, "This server takes no requests from other web pages.")
        if path not in self._public:
            scheme, _, token = headers.get("authorization", "").partition(" ")
            known = secrets.compare_digest(token.strip().encode("latin-1"), self._token)
            if not known or scheme.lower() != "bearer":
                problem = "Send the server’s token, in the header Authorization: Bearer TOKEN."
                return refusal(401, problem, {"WWW-Authenticate": "Bearer"})
            # Only now, so that a stranger cannot use up the agent's allowance.
            if seconds := self._seconds_to_wait():
                problem = f"The limit is {self._rate:g} requests a second. Nothing was charged."
                return refusal(429, problem, {"Retry-After": str(math.ceil(seconds))})
        if int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return refusal(413, _TOO_LARGE)
        return None

    def _seconds_to_wait(self) -> float:
        now = time.monotonic()
        gained, self._counted_at = (now - self._counted_at) * self._rate, now
        self._allowance = min(self._burst, self._allowance + gained)
        if self._allowance < 1:
            return (1 - self._allowance) / self._rate
        self._allowance -= 1
        return 0.0


def _name_in(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
