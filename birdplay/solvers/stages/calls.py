"""Make a pipeline's calls: all at once where the server can take that, and under a cap."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

from birdplay.errors import CancelledError, ModelError
from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.replies import Reply
from birdplay.settings import DEFAULT_CALLS_AT_ONCE, MAX_CALLS_AT_ONCE
from birdplay.solvers.stages.script import Script

_Read_co = TypeVar("_Read_co", covariant=True)
_Done = TypeVar("_Done")
_OPEN = threading.Semaphore(MAX_CALLS_AT_ONCE)
"""For all the pipelines of this process, since each call holds a connection."""


@dataclass(frozen=True)
class Ask(Generic[_Read_co]):
    prompt: str
    read: Callable[[Reply], _Read_co]
    """It raises `UnusableReplyError`, and the stage is then given None."""
    script: Callable[[Script], str]
    """The reply where there is no model. It goes through `read` like any other."""
    label: str = ""
    """It tells the calls that go at once apart."""
    temperature: float = 0.0
    model: str = ""
    """Blank for the pipeline's own."""


class StageModel(Protocol):
    def name(self, ask: Ask[object]) -> str: ...

    def reply(self, ask: Ask[object], seed: int, stage_seed: int, context: CallContext) -> Reply:
        """Safe for many threads."""


@dataclass(frozen=True)
class ServedModels:
    client: Callable[[str], ModelClient]
    """By a model's name, or by a blank for the pipeline's own."""

    def name(self, ask: Ask[object]) -> str:
        return self.client(ask.model).endpoint.model

    def reply(self, ask: Ask[object], seed: int, stage_seed: int, context: CallContext) -> Reply:
        messages = [{"role": "user", "content": ask.prompt}]
        client = self.client(ask.model)
        return client.sample(messages, context, n=1, seed=seed, temperature=ask.temperature)[0]


class CallCapError(Exception):
    pass


def capped(context: CallContext, most: int) -> CallContext:
    """The same context, in which a call past the `most` raises `CallCapError`."""
    permits = threading.Semaphore(most)

    def admit() -> None:
        if not permits.acquire(blocking=False):
            raise CallCapError

    return replace(context, admit=admit)


class Throttle:
    """Lets so many calls go at once, and only a few after one has failed in a crowd.

    A small server queues what it cannot take, until the last in the queue time out.
    """

    def __init__(self, at_once: int, cancel: threading.Event) -> None:
        self._most = at_once
        self._cancel = cancel
        self._changed = threading.Condition()
        self._under_way = self._peak = 0
        self._failure: ModelError | None = None

    def call(self, work: Callable[[], _Done]) -> _Done:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._under_way < self._most)
                self._under_way += 1
                self._peak, most = max(self._peak, self._under_way), self._most
            try:
                with _OPEN:
                    if self._cancel.is_set():
                        raise CancelledError
                    if self._failure:  # The calls that waited would only fail in turn.
                        raise self._failure
                    return work()
            except ModelError as error:
                if min(most, self._peak) <= DEFAULT_CALLS_AT_ONCE:
                    self._failure = error
                    raise
                self._most = DEFAULT_CALLS_AT_ONCE
            finally:
                with self._changed:
                    self._under_way -= 1
                    self._changed.notify()


def at_once(works: Sequence[Callable[[], _Done]], cancel: threading.Event) -> list[_Done]:
    """If one fails, the others still finish, so that what has been paid for is kept."""
    if len(works) < 2:
        return [work() for work in works]
    with ThreadPoolExecutor(min(len(works), MAX_CALLS_AT_ONCE)) as pool:
        try:
            futures = [pool.submit(work) for work in works]
            return [each.result() for each in futures]
        except (KeyboardInterrupt, SystemExit):
            cancel.set()  # The calls under way must not be waited for.
            raise
