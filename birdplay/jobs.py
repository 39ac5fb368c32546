"""Run slow work on a thread of its own, so that a page can watch it and cancel it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass

from birdplay.db.cores import on_every_core
from birdplay.errors import CancelledError
from birdplay.llm import waits


@dataclass
class Progress:
    """Call it as work gets done."""

    done: int = 0
    total: int = 0

    def __call__(self, done: int, total: int) -> None:
        self.total, self.done = total, done


class Job:
    def __init__(
        self, work: Callable[[threading.Event], object], progress: Progress | None = None
    ) -> None:
        self.progress = progress or Progress()
        self._cancel = threading.Event()
        self._future: Future[object] = Future()
        self._started = time.monotonic()
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def waiting(self) -> str:
        """A sentence while a model server makes it wait, and otherwise a blank."""
        return waits.notice(self._cancel)

    @property
    def failed(self) -> bool:
        return self._future.done() and self._future.exception() is not None

    @property
    def problem(self) -> str | None:
        """The error that ended it, unless that was a cancel."""
        error = self._future.exception() if self._future.done() else None
        if error is None or isinstance(error, CancelledError):
            return None
        return str(error) or repr(error)

    def wait(self, seconds: float) -> bool:
        """Whether the work has ended, within `seconds`."""
        return bool(wait([self._future], seconds).done)

    def cancel(self) -> None:
        self._cancel.set()

    def result(self) -> object:
        """What the work returned. If it raised, so does this."""
        return self._future.result()

    @on_every_core()
    def _run(self, work: Callable[[threading.Event], object]) -> None:
        try:
            self._future.set_result(work(self._cancel))
        except Exception as error:
            self._future.set_exception(error)


class Jobs:
    """At most one job at a time under each key. A reloaded page finds its job again by the key."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()

    def start(
        self, key: str, work: Callable[[threading.Event], object], progress: Progress | None = None
    ) -> Job:
        """Start `work`, unless a job is still running under `key`; that one is then returned."""
        with self._lock:
            self._jobs = {each: job for each, job in self._jobs.items() if not job.wait(0)}
            if key not in self._jobs:
                self._jobs[key] = Job(work, progress)
            return self._jobs[key]

    def running(self, key: str) -> Job | None:
        job = self._jobs.get(key)
        return job if job and not job.wait(0) else None

    def cancel_all(self) -> None:
        running = list(self._jobs.values())
        for job in running:
            job.cancel()
        for job in running:
            job.wait(2)
