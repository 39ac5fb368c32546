"""Run blocking work away from an event loop.

An executor's futures cost three times as much, which is most of what a door adds to a quick step.
"""

import asyncio
import contextlib
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, TypeVar

_T = TypeVar("_T")


class Threads:
    """For one event loop. A thread is added whenever all are busy, up to `most`."""

    def __init__(self, most: int) -> None:
        self._most, self._threads, self._busy = most, 0, 0
        self._queue: SimpleQueue[tuple[asyncio.Future[Any], Callable[[], Any]]] = SimpleQueue()

    def run(self, work: Callable[[], _T]) -> asyncio.Future[_T]:
        self._busy += 1
        if self._threads < min(self._busy, self._most):
            threading.Thread(target=self._serve, name="door", daemon=True).start()
            self._threads += 1
        future = asyncio.get_running_loop().create_future()
        self._queue.put((future, work))
        return future

    def _serve(self) -> None:
        while True:
            future, work = self._queue.get()
            try:
                outcome = future.set_result, work()
            except Exception as error:
                outcome = future.set_exception, error
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                future.get_loop().call_soon_threadsafe(self._settle, future, *outcome)

    def _settle(self, future: asyncio.Future[Any], give: Callable[[Any], None], value: Any) -> None:
        self._busy -= 1
        if not future.cancelled():
            give(value)
