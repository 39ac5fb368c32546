"""The caller's connection to a Dask cluster. No wait on it outlasts a cancel or a loss."""

import asyncio
import contextlib
import logging
import pickle
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError as FutureCancelledError
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import psutil
from distributed import Client, KilledWorker

from birdplay.errors import CancelledError, InputError, ServerError
from birdplay.jobs import Job
from birdplay.llm import waits
from birdplay.settings import MAX_WORKERS
from birdplay.workspace.workers import worker as remote
from birdplay.workspace.workers.roster import Roster, Worker
from birdplay.workspace.workers.version import fingerprint

_CONNECT_SECONDS = 5
_GLANCE_SECONDS = 0.1
_POLL_SECONDS = 0.5
_HEARTBEAT_SECONDS = 2
_SILENCE_SECONDS = 60
_STOPPING_SECONDS = 10


class WorkerLostError(Exception):
    """It died, was restarted, or cannot be reached."""


class _RemoteError(ServerError):
    """Our code on a worker returns its errors, so this one kept that code from being loaded."""


@dataclass(frozen=True)
class _Call:
    """Loading it makes the call. A scheduler loads every task, and need not have birdplay."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


class Connection:
    """Safe for many threads."""

    def __init__(self, client: Any, address: str, cancel: threading.Event) -> None:
        self._client, self.address, self._cancel = client, address, cancel
        self.roster = Roster()
        self._closed, self._answered = threading.Event(), time.monotonic()
        self._tickets: list[str] = []
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def threads(self) -> int:
        return sum(each.threads for each in self.roster.workers) or 1

    def wait_for_workers(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while not self.roster.workers:
            self.check()
            if time.monotonic() > deadline:
                raise ServerError(
                    f"The cluster at {self.address} has no workers. Start some, as with: "
                    f"dask worker {self.address}"
                )
            time.sleep(0.01)

    def check(self) -> None:
        if self._cancel.is_set():
            raise CancelledError
        self._check_scheduler()

    def check_versions(self) -> None:
        with ThreadPoolExecutor(MAX_WORKERS) as pool:
            for checked in [pool.submit(self.check_version, e) for e in self.roster.workers]:
                with contextlib.suppress(WorkerLostError):
                    checked.result()

    def check_version(self, worker: Worker, *, local: bool = False) -> None:
        has = "another birdplay than this computer"
        try:
            if self._run(worker, fingerprint) == fingerprint():
                return
        except _RemoteError as error:
            has = "no birdplay" if "No module named 'birdplay'" in str(error) else has
        if local:
            raise InputError(
                "birdplay’s files have changed since it was started. Start it again, so that it "
                "and its processes play alike."
            )
        raise InputError(
            f"The worker {worker.address} has {has}. Install this very version there, with the "
            "extra called dask, and restart the worker."
        )

    def is_private(self, worker: Worker) -> bool:
        """Whether what is sent to it is encrypted, or never leaves this computer."""
        return all(map(_is_private, (self._client.scheduler.address, worker.address)))

    def begin(self, worker: Worker, *arguments: Any) -> Any:
        self._tickets.append(worker.ticket)
        return _value(worker, self._run(worker, remote.begin, worker.ticket, *arguments))

    def call(self, worker: Worker, method: Callable[..., Any], *arguments: Any) -> Any:
        """A method of the worker's shift. The scheduler passes it on, and keeps nothing of it."""
        return _value(worker, self._run(worker, remote.call, worker.ticket, method, *arguments))

    def play(self, worker: Worker, name: str, *arguments: Any) -> remote.Reply:
        """As a task of Dask's. After a cancel, the worker has a while to return what it has."""
        call = pickle.dumps(_Call(remote.play, (worker.ticket, *arguments)))
        key = f"birdplay-{name}-{worker.ticket}-{time.monotonic_ns()}"
        futures = []

        def result() -> Any:
            futures.append(
                self._client.submit(pickle.loads, call, key=key, workers=[worker.address])
            )
            return futures[0].result()

        job = Job(lambda _: _or_lost(result))
        try:
            try:
                return _reply(self._wait(worker, job, self._cancel.is_set))
            except CancelledError:
                cancel = remote.call, worker.ticket, remote.Shift.cancel
                Job(lambda _: self._client.run(*cancel, workers=[worker.address]))
                deadline = time.monotonic() + _STOPPING_SECONDS
                return _reply(self._wait(worker, job, lambda: time.monotonic() > deadline))
        finally:
            if futures and not job.wait(0):
                Job(lambda _: futures[0].cancel())

    def close(self) -> None:
        if self._tickets and self._client.status == "running":
            Job(lambda _: self._tell_all(remote.end)).wait(_STOPPING_SECONDS)
        self._closed.set()
        Job(lambda _: self._client.close()).wait(_CONNECT_SECONDS)

    def _tell_all(self, function: Callable[..., Any]) -> list[Any]:
        return list(self._client.run(function, list(self._tickets), on_error="ignore").values())

    def _beat(self) -> None:
        """Keeps the workers' shifts alive, and shows their waits for a model as our own."""
        for shifts in self._tell_all(remote.hear):
            for seconds, rate_limited in shifts:
                if seconds:
                    waits.announce(self._cancel, seconds, rate_limited=rate_limited)

    def _run(self, worker: Worker, function: Callable[..., Any], *arguments: Any) -> Any:
        def run() -> Any:
            return self._client.run(function, *arguments, workers=[worker.address])[worker.address]

        return self._wait(worker, Job(lambda _: _or_lost(run)), self._cancel.is_set)

    def _wait(self, worker: Worker, job: Job, given_up: Callable[[], bool]) -> Any:
        while not job.wait(_GLANCE_SECONDS):
            if given_up():
                raise CancelledError
            self._check_scheduler()
            if worker.lost:
                raise WorkerLostError
        if job.failed:
            self._check_scheduler()
        return job.result()

    def _check_scheduler(self) -> None:
        silent = time.monotonic() > self._answered + _SILENCE_SECONDS
        if silent or self._client.status != "running":
            raise ServerError(f"The connection to the scheduler at {self.address} was lost.")

    def _watch(self) -> None:
        beaten = time.monotonic()
        while not self._closed.is_set():
            # If the scheduler has gone, whoever waits notices its silence.
            with contextlib.suppress(Exception):
                self.roster.update(self._client.nthreads())
                self._answered = time.monotonic()
            if self._tickets and time.monotonic() > beaten + _HEARTBEAT_SECONDS:
                Job(lambda _: self._beat())
                beaten = time.monotonic()
            self._closed.wait(_POLL_SECONDS)


@contextlib.contextmanager
def connected(address: str, cancel: threading.Event, security: Any = None) -> Iterator[Connection]:
    """With no `security`, the credentials are those of Dask's own configuration."""
    seconds = _SILENCE_SECONDS if security else _CONNECT_SECONDS  # Our own can only be busy.
    with _quiet():
        # Made in two steps, so that one which fails can be closed. Left to the garbage collector,
        # it may be closed on the next one's thread, where it waits for a lock that that one holds.
        client: Any = Client.__new__(Client)
        try:
            Client.__init__(  # type: ignore[no-untyped-call]
                client, address, timeout=seconds, security=security, set_as_default=False
            )
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            with contextlib.suppress(Exception):
                client.close()
            raise ServerError(_unreachable(address, error)) from None
        with contextlib.closing(Connection(client, address, cancel)) as connection:
            connection.wait_for_workers(seconds)
            yield connection


def _unreachable(address: str, error: Exception) -> str:
    if "ssl" in f"{error} {error.__cause__!r}".lower():
        return (
            f"The scheduler at {address} cannot be reached over TLS. Check the certificates "
            "that Dask’s configuration names under distributed.comm.tls."
        )
    return f"No Dask scheduler answered at {address}. Is it running, and is that its port?"


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """Dask logs a traceback for each loss, which birdplay mends or reports in a sentence."""
    with contextlib.ExitStack() as undo:
        for logger in map(logging.getLogger, ("distributed", "distributed.client")):
            if logger.level != logging.CRITICAL:
                undo.callback(logger.setLevel, logger.level)
                logger.setLevel(logging.CRITICAL)
        yield


def _or_lost(work: Callable[[], Any]) -> Any:
    try:
        return work()
    except (OSError, KilledWorker, asyncio.CancelledError, FutureCancelledError) as error:
        raise WorkerLostError from error
    except Exception as error:
        raise _RemoteError(f"A worker failed: {type(error).__name__}: {error}") from error


def _reply(sent: bytes) -> remote.Reply:
    if not sent:
        raise WorkerLostError
    reply: remote.Reply = pickle.loads(sent)
    return reply


def _value(worker: Worker, sent: bytes) -> Any:
    return _reply(sent).result(worker.address)


def _is_private(address: str) -> bool:
    parts = urlsplit(address)
    if parts.scheme in ("tls", "wss", "inproc"):
        return True
    own = {each.address for card in psutil.net_if_addrs().values() for each in card}
    try:
        found = {str(each[4][0]) for each in socket.getaddrinfo(parts.hostname, None)}
    except OSError:
        return False
    return all(each in own or each.startswith("127.") for each in found)
