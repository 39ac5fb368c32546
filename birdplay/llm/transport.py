"""Send a request from any thread, open to cancelling. The openai library retries it."""

import threading
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from birdplay.errors import CancelledError
from birdplay.llm.endpoint import Endpoint
from birdplay.llm.responses import Response

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

Service = Literal["chat", "embeddings"]
_POLL_SECONDS = 0.1
_starting = threading.Lock()


@dataclass(frozen=True)
class Request:
    endpoint: Endpoint
    service: Service
    body: dict[str, Any]
    timeout: float
    """For each try. The waits between tries do not count."""
    cancel: threading.Event
    admit: Callable[[], None]
    """It is called before each try that the server may charge for, and may raise to forbid it."""
    settles: Callable[[Response], bool]
    """It is given what came of each try, and says whether that is the last."""


def send(request: Request) -> Response:
    """What came of the last try.

    Only the asynchronous client can drop a request or a wait midway, which also frees the server.
    """
    from asyncio import run_coroutine_threadsafe  # These are slow to import.

    from birdplay.llm import openai_client

    with _starting:
        sending = run_coroutine_threadsafe(openai_client.Tries(request).run(), _loop())
    try:
        while not wait([sending], _POLL_SECONDS).done:
            if request.cancel.is_set():
                raise CancelledError
        return sending.result()
    finally:
        sending.cancel()


@cache
def _loop() -> "AbstractEventLoop":
    """On a thread of its own, because in a notebook the caller's thread already runs a loop."""
    from asyncio import new_event_loop

    loop = new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return loop
