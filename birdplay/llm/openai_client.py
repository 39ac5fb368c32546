"""The openai library's client, with each of its tries watched. No key comes back out of here.

The library times the retries: it reads Retry-After, backs off and sleeps. It has one count for
every kind of failure and reads no body, so what is worth another try is decided here.
"""

import asyncio
import contextlib
import json
import os
import re
import sys
import time
from collections.abc import Awaitable
from contextvars import ContextVar
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2
import openai
from openai.lib import rate_limit_retry_budget
from socksio import SOCKSError

from birdplay.errors import ModelError
from birdplay.llm import waits
from birdplay.llm.responses import Response
from birdplay.settings import MAX_RATE_LIMIT_SECONDS

if TYPE_CHECKING:
    from birdplay.llm.transport import Request

_CONNECT_SECONDS = 10
_MOST_FAILURES = 4
_MOST_TIME_OUTS = 2
# Local servers take a stand-in such as "ollama", and that may well be a word of a reply.
_SHORTEST_REAL_KEY = 8
_THIS_COMPUTER = re.compile(r"(.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|::1?")
_tries: ContextVar["Tries"] = ContextVar("tries")


class _SettledError(Exception):
    """Ends the library's retries."""


class Tries:
    """Those of one request."""

    def __init__(self, request: "Request") -> None:
        self._request, endpoint = request, request.endpoint
        self._key = endpoint.key.get_secret_value()
        custom_headers = os.environ.get("OPENAI_CUSTOM_HEADERS", "")
        self._client = _client(endpoint.address, self._key, custom_headers)
        self._last = Response(0, "cannot be reached")
        self._failures = self._time_outs = 0
        self._has_waited = False

    async def run(self) -> Response:
        _tries.set(self)
        chat = self._request.service == "chat"
        resource = self._client.chat.completions if chat else self._client.embeddings
        try:
            with (
                rate_limit_retry_budget(MAX_RATE_LIMIT_SECONDS),
                contextlib.suppress(_SettledError),
            ):
                await resource.with_raw_response.create(**self._request.body)
        except openai.APIStatusError:
            return replace(self._last, waited_out=self.rate_limited and self._has_waited)
        return self._last

    async def admit(self) -> None:
        if self._last.status != 429:  # The try that it turned away was admitted, and was free.
            await asyncio.to_thread(self._request.admit)

    async def watch(self, sending: Awaitable[httpx2.Response]) -> httpx2.Headers:
        """Raises unless the try is worth another. The headers say when that is due."""
        started, headers = time.monotonic(), httpx2.Headers()
        try:
            # The library's own limit is for each read, which a server that trickles never reaches.
            async with asyncio.timeout(self._request.timeout):
                await (answer := await sending).aread()
            headers = answer.headers
            last = Response(answer.status_code, self._without_key(answer))
        except TimeoutError:
            last = Response(0, f"did not answer within {self._request.timeout:g} s", timed_out=True)
        except (httpx2.RequestError, SOCKSError):
            last = Response(0, _unreachable(self._request.endpoint.address))
        self._last = last = replace(
            last,
            status=last.meant_status,
            seconds=time.monotonic() - started,
            retry_after=headers.get("retry-after", ""),
        )
        # Reading a long reply here would hold up every other request.
        if await asyncio.to_thread(self._request.settles, last):
            raise _SettledError
        self._failures += last.status != 429
        self._time_outs += last.timed_out
        spent = self._failures == _MOST_FAILURES or self._time_outs == _MOST_TIME_OUTS
        if spent or not last.is_transient:
            raise _SettledError
        hints = {name: headers.get(name) for name in ("retry-after-ms", "x-should-retry")}
        hints["retry-after"] = last.delay
        return httpx2.Headers({name: hint for name, hint in hints.items() if hint})

    @property
    def rate_limited(self) -> bool:
        return self._last.status == 429

    def announce(self, retry: openai.RetryEvent) -> None:
        self._has_waited = True
        waits.announce(self._request.cancel, retry.planned_delay, rate_limited=self.rate_limited)

    def _without_key(self, answer: httpx2.Response) -> str:
        text, key = answer.text, self._key
        if len(key) >= _SHORTEST_REAL_KEY:
            for spelling in (key, json.dumps(key)[1:-1], key.replace("/", r"\/")):
                text = text.replace(spelling, "[key]")
            if answer.status_code != 200 or '"error"' in text:  # It may quote just the start.
                text = re.sub(rf"{re.escape(key[:_SHORTEST_REAL_KEY])}[\w*./-]*", "[key]", text)
        return text


class _Watched(openai.DefaultAsyncHttpxClient):
    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """The library is given only what it is to retry: a rate limit, or any other failure."""
        await (tries := _tries.get()).admit()
        hints = await tries.watch(super().send(request, **options))
        return httpx2.Response(429 if tries.rate_limited else 503, headers=hints, request=request)


@lru_cache(maxsize=16)
def _client(address: str, key: str, custom_headers: str) -> openai.AsyncOpenAI:
    """Making one reads every trusted certificate, which costs many times what a request does."""
    # The library would send these to any address, and they may hold another server's key.
    custom = (line.partition(":")[0].strip() for line in custom_headers.splitlines())
    headers: dict[str, Any] = {n: openai.omit for n in custom if n.lower() != "authorization"}
    try:
        # With a transport of its own, a client ignores the environment's proxies.
        http = _Watched(
            transport=httpx2.AsyncHTTPTransport(limits=openai.DEFAULT_CONNECTION_LIMITS)
            if _is_local(address)
            else None
        )
    except (ValueError, httpx2.InvalidURL):
        # The library's message quotes the proxy's address, which may hold a password.
        raise ModelError(
            "The proxy in ALL_PROXY, HTTPS_PROXY or HTTP_PROXY cannot be used. Its address must "
            "be a URL that begins with http://, https://, socks5:// or socks5h://."
        ) from None
    return openai.AsyncOpenAI(
        base_url=address,
        api_key=key or "none",  # Given no key, the library would send the environment's.
        default_headers=headers | {"Authorization": f"Bearer {key or 'none'}"},
        max_retries=sys.maxsize,
        on_retry=lambda retry: _tries.get().announce(retry),
        timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
        http_client=http,
    )


def _is_local(address: str) -> bool:
    """A proxy would look for such a server on its own computer, and hand it the key."""
    return bool(_THIS_COMPUTER.fullmatch(urlsplit(address).hostname or ""))


def _unreachable(address: str) -> str:
    parts = urlsplit(address)
    proxied = {parts.scheme, "all"} & getproxies().keys() and not _is_local(address)
    if proxied and not proxy_bypass(parts.netloc):
        return "cannot be reached through this computer’s proxy. To go round it, use NO_PROXY"
    return "cannot be reached, or dropped the connection"
