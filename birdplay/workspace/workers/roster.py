"""A cluster's workers as they come and go, and which of them plays the next task."""

import contextlib
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from birdplay.errors import ServerError

_GLANCE_SECONDS = 0.1
_SECONDS_WITHOUT_WORKERS = 30


@dataclass(eq=False)
class Worker:
    address: str
    threads: int
    ticket: str = field(default_factory=lambda: secrets.token_hex(8))
    """Names our shift on it."""
    tasks: int = 0
    reserved: bool = False
    lost: bool = False
    preparing: threading.Lock = field(default_factory=threading.Lock)
    cache: str = ""
    """Blank until it has been briefed."""
    databases: set[tuple[str, str]] = field(default_factory=set)


class Roster:
    """Safe for many threads."""

    def __init__(self) -> None:
        self._workers: dict[str, Worker] = {}
        self._changed = threading.Condition()
        self._waiting_to_be_alone = 0
        self._last_seen = time.monotonic()

    @property
    def workers(self) -> list[Worker]:
        with self._changed:
            return [each for each in self._workers.values() if not each.lost]

    def update(self, threads: Mapping[str, int]) -> None:
        """From the scheduler's list. A worker that was lost and is still listed begins anew."""
        with self._changed:
            for address, worker in self._workers.items():
                worker.lost |= address not in threads
            known = {each.address: each for each in self.workers}
            self._workers = {at: known.get(at) or Worker(at, n) for at, n in threads.items()}
            if threads:
                self._last_seen = time.monotonic()
            self._changed.notify_all()

    @contextlib.contextmanager
    def taken(self, alone: bool, check: Callable[[], None]) -> Iterator[Worker]:
        """The least busy. A task that is to be `alone` on its worker goes before the others."""
        with self._changed:
            self._waiting_to_be_alone += alone
            try:
                while not (worker := self._free(alone)):
                    check()
                    if time.monotonic() > self._last_seen + _SECONDS_WITHOUT_WORKERS:
                        raise ServerError(
                            "The cluster has lost all of its workers, and none has come back "
                            f"within {_SECONDS_WITHOUT_WORKERS} s."
                        )
                    self._changed.wait(_GLANCE_SECONDS)
            finally:
                self._waiting_to_be_alone -= alone
            worker.tasks, worker.reserved = worker.tasks + 1, alone
        try:
            yield worker
        finally:
            with self._changed:
                worker.tasks, worker.reserved = worker.tasks - 1, False
                self._changed.notify_all()

    def _free(self, alone: bool) -> Worker | None:
        if self._waiting_to_be_alone and not alone:
            return None
        free = [e for e in self.workers if not e.reserved and e.tasks < (1 if alone else e.threads)]
        return min(free, key=lambda each: each.tasks / each.threads, default=None)
