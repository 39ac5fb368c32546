"""Send a request from any thread, open to cancelling. The openai library retries it."""

import threading
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

from birdplay.errors import CancelledError
from birdplay.llm.endpoint import Endpoint
from birdplay.llm.responses import Response

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop, TimerHandle

Service = Literal["chat", "embeddings"]
_POLL_SECONDS = 0.1
_starting = threading.Lock()
_under_way: dict[futures.Future[Response], threading.Event] = {}
"""Each request, with its cancel."""
_timer: "TimerHandle | None" = None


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
        _under_way[sending] = request.cancel
        if len(_under_way) == 1:
            _loop().call_soon_threadsafe(_loop().call_later, _POLL_SECONDS, _drop_cancelled)
    try:
        return sending.result()
    except futures.CancelledError:
        raise CancelledError from None
    finally:
        sending.cancel()
        with _starting:
            del _under_way[sending]


def _drop_cancelled() -> None:
    """One timer looks after them all: hundreds of threads that each polled would choke Python."""
    global _timer
    if _timer:
        _timer.cancel()
    watched = _under_way.copy()
    for sending, cancel in watched.items():
        if cancel.is_set():
            sending.cancel()
    _timer = _loop().call_later(_POLL_SECONDS, _drop_cancelled) if watched else None


@cache
def _loop() -> "AbstractEventLoop":
    """On a thread of its own, because in a notebook the caller's thread already runs a loop."""
    from asyncio import new_event_loop

    loop = new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return loop
