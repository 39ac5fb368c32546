"""Send one request, within a deadline and open to cancelling. No key comes back out of here."""

import json
import os
import re
import threading
import time
from concurrent.futures import wait
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, Literal

from birdplay.errors import CancelledError
from birdplay.llm.endpoint import Endpoint

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

    from openai import AsyncOpenAI

Service = Literal["chat", "embeddings"]
_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.1
# Local servers take a stand-in such as "ollama", and that may well be a word of a reply.
_SHORTEST_REAL_KEY = 8
_starting = threading.Lock()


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
    """Only the asynchronous client can drop a request midway, which also frees the server."""
    from asyncio import run_coroutine_threadsafe  # It is slow to import.

    key = endpoint.key.get_secret_value()
    with _starting:
        client = _client(endpoint.address, key, os.environ.get("OPENAI_CUSTOM_HEADERS", ""))
        request = run_coroutine_threadsafe(_request(client, key, service, body), _loop())
    # The library's own limit is for each read, so a server that trickles would never reach it.
    deadline = time.monotonic() + seconds
    try:
        while not wait([request], _POLL_SECONDS).done:
            if cancel.is_set():
                raise CancelledError
            if time.monotonic() > deadline:
                advice = "Try again, or raise BIRDPLAY_MODEL_TIMEOUT"
                return Response(0, f"did not answer within {seconds:g} s. {advice}", timed_out=True)
        return request.result()
    finally:
        request.cancel()


@cache
def _loop() -> "AbstractEventLoop":
    """On a thread of its own, because in a notebook the caller's thread already runs a loop."""
    from asyncio import new_event_loop

    loop = new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return loop


@lru_cache(maxsize=16)
def _client(address: str, key: str, custom_headers: str) -> "AsyncOpenAI":
    """Making one reads every trusted certificate, which costs many times what a request does."""
    import openai  # It takes longer to import than all the rest.

    # The library would send these to any address, and they may hold another server's key.
    custom = (line.partition(":")[0].strip() for line in custom_headers.splitlines())
    headers: dict[str, Any] = {n: openai.omit for n in custom if n.lower() != "authorization"}
    return openai.AsyncOpenAI(
        base_url=address,
        api_key=key or "none",  # Given no key, the library would send the environment's.
        default_headers=headers | {"Authorization": f"Bearer {key or 'none'}"},
        max_retries=0,
        timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
    )


async def _request(
    client: "AsyncOpenAI", key: str, service: Service, body: dict[str, Any]
) -> Response:
    import openai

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
