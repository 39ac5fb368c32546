"""Gather what several threads ask of one model, and have it answered in batches."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from birdplay.errors import CancelledError

_T = TypeVar("_T")
BATCH = 16
_LINGER_SECONDS = 0.05


@dataclass(frozen=True)
class _Request(Generic[_T]):
    text: str
    cancel: threading.Event
    reply: Future[tuple[_T, float]] = field(default_factory=Future)


class Batcher(Generic[_T]):
    """It has no thread of its own: whoever finds the model idle runs the next batch."""

    def __init__(self, answer: Callable[[Sequence[str], Callable[[], bool]], Sequence[_T]]) -> None:
        """`answer` gets the texts, and a way to learn that nobody waits for them any more."""
        self._answer = answer
        self._waiting: deque[_Request[_T]] = deque()
        self._turn = threading.Lock()

    def ask(self, text: str, cancel: threading.Event) -> tuple[_T, float]:
        """The answer, and its share of the seconds that its batch took."""
        self._waiting.append(request := _Request[_T](text, cancel))
        while not request.reply.done() and not cancel.is_set():
            if self._turn.acquire(timeout=_LINGER_SECONDS):
                try:
                    if not request.reply.done():
                        self._run(self._gathered())
                finally:
                    self._turn.release()
        if cancel.is_set():
            raise CancelledError
        return request.reply.result()

    def _gathered(self) -> list[_Request[_T]]:
        seen = 0
        while seen < (seen := len(self._waiting)) < BATCH:  # For as long as more keep coming.
            time.sleep(_LINGER_SECONDS)
        taken = [self._waiting.popleft() for _ in range(min(seen, BATCH))]
        return [each for each in taken if not each.cancel.is_set()]

    def _run(self, batch: list[_Request[_T]]) -> None:
        if not batch:
            return
        began = time.monotonic()
        try:
            answers = self._answer(
                [each.text for each in batch], lambda: all(each.cancel.is_set() for each in batch)
            )
        except BaseException as error:  # Every thread of the batch must hear of it.
            for each in batch:
                each.reply.set_exception(error)
            return
        for each, answer in zip(batch, answers, strict=True):
            each.reply.set_result((answer, (time.monotonic() - began) / len(batch)))
