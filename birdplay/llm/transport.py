"""Send one request, within a deadline and open to cancelling. No key comes back out of here."""

import asyncio
import json
import os
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal

from birdplay.errors import CancelledError
from birdplay.llm.endpoint import Endpoint

Service = Literal["chat", "embeddings"]
_CONNECT_SECONDS = 10
_GLANCE_SECONDS = 0.05
# Local servers take a stand-in such as "ollama", and that may well be a word of a reply.
_SHORTEST_REAL_KEY = 8


@dataclass(frozen=True)
class Response:
    status: int
    """0 if none came. The text then says why."""
    text: str
    retry_after: float = 0.0
    timed_out: bool = False

    @property
    def complaint(self) -> str:
        """The server's own words for an error, wherever in the body it puts them."""
        try:
            found = json.loads(self.text)
        except (ValueError, RecursionError):
            found = self.text
        found = found[0] if isinstance(found, list) and found else found
        for name in ("error", "detail", "message"):
            found = found.get(name) or found if isinstance(found, dict) else found
        return " ".join(str(found).encode(errors="replace").decode().split())


def send(
    endpoint: Endpoint,
    service: Service,
    body: dict[str, Any],
    seconds: float,
    cancel: threading.Event,
) -> Response:
    """Only the asynchronous client can drop a request midway, which also frees the server.

    It gets a thread of its own, because in a notebook the caller's thread already runs a loop.
    """
    abandoned = threading.Event()

    def stopped() -> bool:
        return cancel.is_set() or abandoned.is_set()

    with ThreadPoolExecutor(1) as thread:
        try:
            watched = _watch(endpoint, service, body, seconds, stopped)
            return thread.submit(asyncio.run, watched).result()
        finally:
            abandoned.set()


async def _watch(
    endpoint: Endpoint,
    service: Service,
    body: dict[str, Any],
    seconds: float,
    stopped: Callable[[], bool],
) -> Response:
    request = asyncio.create_task(_request(endpoint, service, body))
    await asyncio.sleep(0)  # The library is imported now, and that is not the server's time.
    # The library's own limit is for each read, so a server that trickles would never reach it.
    deadline = time.monotonic() + seconds
    while not request.done():
        if stopped():
            raise CancelledError
        if time.monotonic() > deadline:
            return Response(0, f"did not answer within {seconds:g} s", timed_out=True)
        await asyncio.wait([request], timeout=_GLANCE_SECONDS)
    return request.result()


async def _request(endpoint: Endpoint, service: Service, body: dict[str, Any]) -> Response:
    import openai  # It takes longer to import than all the rest.

    key = endpoint.key.get_secret_value()
    # The library would send these to any address, and they may hold another server's key.
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    headers: dict[str, Any] = {line.partition(":")[0].strip(): openai.omit for line in custom}
    headers = {name: value for name, value in headers.items() if name.lower() != "authorization"}
    async with openai.AsyncOpenAI(
        base_url=endpoint.address,
        api_key=key or "none",  # Given no key, the library would send the environment's.
        default_headers=headers | {"Authorization": f"Bearer {key or 'none'}"},
        max_retries=0,
        timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
    ) as client:
        resource = client.chat.completions if service == "chat" else client.embeddings
        try:
            response = (await resource.with_raw_response.create(**body)).http_response
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError:
            return Response(0, "cannot be reached, or dropped the connection")
    text = response.text
    if len(key) >= _SHORTEST_REAL_KEY:
        for spelling in (key, json.dumps(key)[1:-1], key.replace("/", r"\/")):
            text = text.replace(spelling, "[key]")
        if response.status_code != 200:  # An error may quote just the start of it.
            text = re.sub(rf"{re.escape(key[:_SHORTEST_REAL_KEY])}[\w*./-]*", "[key]", text)
    return Response(response.status_code, text, _seconds(response.headers.get("retry-after", "")))


def _seconds(header: str) -> float:
    return float(header) if header.replace(".", "", 1).isdecimal() else 0.0
