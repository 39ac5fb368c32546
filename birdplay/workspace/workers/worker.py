"""What runs on a worker: take a briefing, receive databases, and play tasks."""

import asyncio
import logging
import os
import pickle
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from birdplay.errors import BirdplayError, CancelledError, InputError, ServerError, trouble
from birdplay.grading.runtime import Runtime
from birdplay.importing.library import Library
from birdplay.jobs import Jobs
from birdplay.llm import waits
from birdplay.llm.endpoint import Endpoint, Role
from birdplay.llm.models import Models
from birdplay.players.registry import agent_of
from birdplay.runs.attempts import Record
from birdplay.settings import Settings, load_settings
from birdplay.store.cases import CaseRows, MemoryStore
from birdplay.store.runs import StoredRuns
from birdplay.store.trees import StoredTrees
from birdplay.tasks.dataset import Dataset
from birdplay.workspace.runs.python_runner import PythonRunner
from birdplay.workspace.runs.task_runner import TaskRunner
from birdplay.workspace.services import Services
from birdplay.workspace.workers.briefing import Briefing, major, parts
from birdplay.workspace.workers.files import Cache, Parcel

_SILENCE_SECONDS = 120
_CLOSING_SECONDS = 5


@dataclass(frozen=True, repr=False)
class Reply:
    """An error travels as its class and message, since not every one can be pickled."""

    value: Any = None
    error: tuple[type[BirdplayError], str] | None = None
    rows: CaseRows | None = None
    """What was stored of a task, however it ended."""

    def result(self, worker: str) -> Any:
        if not self.error:
            return self.value
        kind, message = self.error
        if kind is CancelledError:
            raise CancelledError
        kind = InputError if issubclass(kind, InputError) else ServerError
        raise kind(f"The worker {worker} cannot go on. {message}")


class _Datasets(Library):
    def __init__(self, datasets: dict[str, Dataset]) -> None:
        self.datasets = datasets

    def open(self, name: str) -> Dataset:
        return self.datasets[name]


class _CallersModels(Models):
    """A key that was withheld is the worker's own, if it has one for the same address."""

    def __init__(self, briefing: Briefing, home: Path, timeout: float) -> None:
        super().__init__(home, timeout)
        self.trained, self._endpoints = briefing.trained, dict(briefing.endpoints)
        own = Models(home, timeout)
        for (role, model), endpoint in briefing.endpoints.items():
            if endpoint.address in briefing.withheld:
                offered = own.endpoint(role)
                if not offered.key or offered.address != endpoint.address:
                    raise InputError(
                        f"It has no key for {endpoint.address}, and yours is not sent over a "
                        "network without TLS. Give the cluster a tls:// address, or give its "
                        "workers OPENAI_BASE_URL and OPENAI_API_KEY."
                    )
                self._endpoints[role, model] = endpoint.model_copy(update={"key": offered.key})

    def endpoint(self, role: Role, model: str = "") -> Endpoint:
        return self._endpoints.get((role, model)) or Endpoint()


class Shift:
    """One caller's use of one worker. Safe for many threads."""

    def __init__(self, ticket: str, briefing: Briefing, home: Path | None) -> None:
        if lacking := sorted(briefing.parts - parts()):
            raise InputError(
                f"It lacks {', '.join(lacking)}. What a script adds to birdplay’s tables exists "
                "only in that script’s process, so play this run on threads."
            )
        # A local worker shares the terminal of its caller, which tells of its waits.
        logging.getLogger(waits.__name__).disabled = bool(home)
        own = load_settings()
        # Machines may share a folder, but not a server's files.
        home = home or own.home / "workers" / socket.gethostname()
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings = Settings(**own.model_dump() | briefing.settings | {"home": home})
        self.heard = time.monotonic()
        self.cache = Cache(home / "databases", ticket)
        self._runs, self._postgres = dict(briefing.runs), briefing.postgres
        self._agent = _unpickled(briefing.agent)
        self._library = _Datasets(dict(briefing.datasets))
        self._cancel, self._changed, self._playing = threading.Event(), threading.Condition(), 0
        store = MemoryStore()
        self._services = Services(
            store,
            StoredRuns(store),
            StoredTrees(store),
            self._library,
            Runtime(settings),
            _CallersModels(briefing, home, settings.model_timeout),
            Jobs(),
        )

    def begin(self) -> str:
        """Gives a name that the workers who share its cache have in common."""
        for run, _ in self._runs.values():
            agent_of(run.agent).checked(self._services.models)
        if self._postgres:
            own = major(self._services.runtime.sandboxes.cluster.version)
            if own != self._postgres:
                raise InputError(
                    f"It has PostgreSQL {own}, and this computer {self._postgres}, so results "
                    "could differ. Give both the same with BIRDPLAY_POSTGRES."
                )
        return f"{socket.gethostname()}:{self.cache.folder}"

    def find(self, dataset: str, database: str, parcel: Parcel) -> bool:
        """Whether it has the database's files, which its tasks then use."""
        if not self.cache.has(parcel):
            return False

        def placed(held: Dataset) -> Dataset:
            if held.name != dataset:
                return held
            own = (
                self.cache.placed(e, parcel) if e.name == database else e for e in held.databases
            )
            return replace(held, databases=tuple(own))

        with self._changed:
            self._runs = {id_: (run, placed(held)) for id_, (run, held) in self._runs.items()}
            self._library.datasets[dataset] = placed(self._library.open(dataset))
        return True

    def receive(self, parcel: Parcel, name: str, piece: bytes) -> None:
        self.cache.receive(parcel, name, piece)

    def finish(self, parcel: Parcel) -> None:
        self.cache.finish(parcel)

    def play(self, run_id: str, position: int, before: CaseRows) -> Reply:
        store, (run, dataset) = self._services.store, self._runs[run_id]
        terms = self._services, run, dataset, self._cancel
        runner = PythonRunner(*terms, self._agent) if self._agent else TaskRunner(*terms)

        def work() -> Record:
            before.write(store)
            return runner.play(position)

        with self._changed:
            self._playing += 1
        try:
            reply = _reply(work)
            (rows := CaseRows.read(store, before.case)).remove(store)
            return replace(reply, rows=rows)
        finally:
            with self._changed:
                self._playing -= 1
                self._changed.notify_all()

    def hear(self) -> tuple[float, bool]:
        """Gives what is left of its wait for a model server."""
        self.heard = time.monotonic()
        return waits.left(self._cancel)

    def cancel(self) -> None:
        self._cancel.set()

    def close(self) -> None:
        self.cancel()
        with self._changed:
            self._changed.wait_for(lambda: not self._playing, _CLOSING_SECONDS)
        self._services.runtime.close()
        self.cache.close()


_shifts: dict[str, Shift] = {}


async def call(ticket: str, method: Callable[..., Any], *arguments: Any) -> bytes:
    """A method of a shift, on a thread, so that the worker goes on answering its scheduler."""
    if not (shift := _shifts.get(ticket)):
        return b""
    return pickle.dumps(await asyncio.to_thread(_reply, lambda: method(shift, *arguments)))


def play(ticket: str, run_id: str, position: int, before: CaseRows) -> bytes:
    """Like `call`, it gives nothing if the worker has been restarted since its briefing."""
    if not (shift := _shifts.get(ticket)):
        return b""
    return pickle.dumps(shift.play(run_id, position, before))


async def begin(ticket: str, briefing: Briefing, home: Path | None) -> bytes:
    def work() -> str:
        shift = _shifts[ticket] = Shift(ticket, briefing, home)
        threading.Thread(target=_outlast, args=(ticket, shift), daemon=True).start()
        return shift.begin()

    return pickle.dumps(await asyncio.to_thread(_reply, work))


async def hear(tickets: list[str]) -> list[tuple[float, bool]]:
    return [shift.hear() for shift in filter(None, map(_shifts.get, tickets))]


async def end(tickets: list[str]) -> None:
    for ticket in tickets:
        await asyncio.to_thread(_end, ticket)


def _end(ticket: str) -> None:
    if shift := _shifts.pop(ticket, None):
        shift.close()


def _outlast(ticket: str, shift: Shift) -> None:
    """A caller that was killed must not leave its keys and its server on the worker."""
    while ticket in _shifts and time.monotonic() < shift.heard + _SILENCE_SECONDS:
        time.sleep(1)
    _end(ticket)


def _reply(work: Callable[[], object]) -> Reply:
    """Dask would log an error, and keep it with its task."""
    try:
        return Reply(work())
    except BirdplayError as error:
        return Reply(error=(type(error), str(error)))
    except OSError as error:
        place = f"{os.fspath(error.filename)}: " if error.filename else ""
        return Reply(error=(ServerError, f"{place}{trouble(error)}."))
    except Exception as error:
        return Reply(error=(ServerError, f"{type(error).__name__}: {error}"))


def _unpickled(forms: tuple[bytes, ...]) -> Any:
    problem = None
    for form in forms:
        try:
            return pickle.loads(form)
        except Exception as error:  # Importing a module may raise anything.
            problem = problem or error
    if problem:
        raise InputError(f"It cannot load the agent ({problem}). Install what that needs there.")
    return None
