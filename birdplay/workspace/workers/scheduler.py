"""Where a run is played: on threads, on processes of this computer, or on a Dask cluster."""

import contextlib
import importlib.util
import math
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from birdplay.errors import InputError, did_you_mean
from birdplay.extras import needs_extra
from birdplay.players.registry import agent_of
from birdplay.runs.attempts import Record
from birdplay.settings import DEFAULT_WORKERS, MAX_CLUSTER_WORKERS, MAX_WORKERS
from birdplay.workspace.runs.task_runner import TaskRunner

LOCAL = "local"
_THREADS = "threads"
_PROTOCOLS = ("tcp", "tls", "ws", "wss")

Play = Callable[[TaskRunner, int], Record]


def why_no_processes() -> str | None:
    if all(map(importlib.util.find_spec, ("distributed", "cryptography"))):
        return None
    return needs_extra("A run on processes or a cluster", "dask")


@dataclass(frozen=True)
class Scheduler:
    name: str
    """Blank for threads, `local` for processes, or else an address."""
    workers: int | None
    """How many tasks are played at once. None leaves that to the scheduler."""

    @classmethod
    def of(cls, scheduler: str | None, workers: int | None) -> Self:
        name = _tidied(scheduler or "")
        most = MAX_WORKERS if name in ("", LOCAL) else MAX_CLUSTER_WORKERS
        if workers is not None and not 1 <= workers <= most:
            raise InputError(f"The workers must be from 1 to {most}, not {workers}.")
        if name and (problem := why_no_processes()):
            raise InputError(problem)
        return cls(name, workers)

    def check(self) -> None:
        """That a cluster can be used, so that no run is stored for one that cannot."""
        if self.name not in ("", LOCAL):
            from birdplay.workspace.workers.connection import connected

            with connected(self.name, threading.Event()) as connection:
                connection.check_versions()

    @contextlib.contextmanager
    def opened(
        self, runners: Sequence[TaskRunner], cancel: threading.Event
    ) -> Iterator[tuple[Play, int]]:
        """Gives what plays one task, and how many threads should call it at once."""
        if not self.name or not runners:
            usual = max((agent_of(each.run.agent).at_once for each in runners), default=1)
            yield lambda runner, position: runner.play(position), self.workers or usual
            return
        from birdplay.workspace.workers.briefing import Briefing
        from birdplay.workspace.workers.local import local_cluster

        briefing = Briefing.of(runners, local=self.name == LOCAL)
        with contextlib.ExitStack() as stack:
            at_once, home, started = self.workers, None, None
            if self.name == LOCAL:
                cores = _cores()
                at_once = at_once or min(max(DEFAULT_WORKERS, cores), MAX_WORKERS)
                processes = min(at_once, cores, max(each.run.left for each in runners))
                settings, threads = runners[0].services.runtime.settings, at_once / processes
                cluster = local_cluster(settings, processes, math.ceil(threads))
                home, started = stack.enter_context(cluster)
            # Dask is slow to import, so that is done while the processes start.
            from birdplay.workspace.workers.connection import connected
            from birdplay.workspace.workers.dispatcher import Dispatcher

            address, security = started() if started else (self.name, None)
            connection = stack.enter_context(connected(address, cancel, security))
            dispatcher = Dispatcher(connection, briefing, home)
            yield dispatcher.play, at_once or min(connection.threads, MAX_CLUSTER_WORKERS)


def _cores() -> int:
    """It heeds a container's limit."""
    from dask.system import CPU_COUNT

    return int(CPU_COUNT)


def _tidied(scheduler: str) -> str:
    if not isinstance(scheduler, str):
        raise InputError(
            "The scheduler is local or an address, such as a cluster’s scheduler_address."
        )
    if (name := scheduler.strip().lower()) in ("", _THREADS, LOCAL):
        return LOCAL if name == LOCAL else ""
    with contextlib.suppress(ValueError):
        parts = urlsplit(name if "://" in name else f"//{name}")
        plain = parts.path in ("", "/") and "@" not in parts.netloc
        if plain and parts.hostname and parts.port and parts.scheme in ("", *_PROTOCOLS):
            return name.rstrip("/")
    raise InputError(
        "The scheduler must be local, threads or a Dask scheduler’s address, such as "
        f"tcp://head:8786, not {scheduler!r}.{did_you_mean(name, (LOCAL, _THREADS))}"
    )
