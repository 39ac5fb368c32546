"""Have a worker play a task, and store what comes back. If the worker dies, another plays it."""

import logging
import threading
from collections import defaultdict
from pathlib import Path

from birdplay.errors import ServerError
from birdplay.runs.attempt import PAUSED
from birdplay.runs.attempts import Record, case_id, skipped
from birdplay.runs.failures import RunFailure
from birdplay.store.cases import CaseRows
from birdplay.tasks.dataset import Database
from birdplay.workspace.runs.task_runner import TaskRunner
from birdplay.workspace.workers.briefing import Briefing
from birdplay.workspace.workers.connection import Connection, WorkerLostError
from birdplay.workspace.workers.files import Parcel
from birdplay.workspace.workers.roster import Worker
from birdplay.workspace.workers.worker import Shift

_log = logging.getLogger(__name__)

_MOST_DEATHS = 3
_MOST_TRIES = 10
_KILLS_WORKERS = "Its worker died each time that it was played, perhaps for want of memory."


class Dispatcher:
    """Safe for many threads. Workers that are given a `home` are local, and read our files."""

    def __init__(self, connection: Connection, briefing: Briefing, home: Path | None) -> None:
        self._connection, self._briefing, self._home = connection, briefing, home
        self._sending: dict[tuple[str, str], threading.Lock] = defaultdict(threading.Lock)

    def play(self, runner: TaskRunner, position: int) -> Record:
        """After a death a task plays alone, so that one which kills takes no other along."""
        deaths = 0
        for _ in range(_MOST_TRIES):
            self._connection.check()
            with self._connection.roster.taken(deaths > 0, self._connection.check) as worker:
                playing = False
                try:
                    self._prepare(worker, runner, position)
                    playing = True
                    if record := self._play(worker, runner, position):
                        return record
                except WorkerLostError:
                    if playing:
                        key = runner.run.tasks[position]
                        _log.info("The worker %s was lost while it played %s.", worker.address, key)
                    worker.lost, deaths = True, deaths + playing
            if deaths == _MOST_DEATHS:
                return _outage(runner, position)
        raise ServerError(
            f"The workers at {self._connection.address} keep dying before they can play, or "
            "their scheduler cannot reach them. Their logs should say why."
        )

    def _play(self, worker: Worker, runner: TaskRunner, position: int) -> Record | None:
        """None if the session has moved on here meanwhile, as when the host has ended it."""
        store, run = runner.services.store, runner.run.id
        before = CaseRows.read(store, case_id(run, position))
        reply = self._connection.play(worker, before.case, run, position, before)
        if reply.rows and not reply.rows.write(store, len(before.events)):
            return None
        record: Record = reply.result(worker.address)
        return record

    def _prepare(self, worker: Worker, runner: TaskRunner, position: int) -> None:
        dataset = runner.dataset
        database = dataset.find_database(dataset.task(runner.run.tasks[position]).selected_database)
        with worker.preparing:
            if worker.lost:
                raise WorkerLostError
            if not worker.cache:
                self._connection.check_version(worker, local=bool(self._home))
                private = self._connection.is_private(worker)
                briefing = self._briefing if private else self._briefing.without_keys()
                worker.cache = self._connection.begin(worker, briefing, self._home)
            if (
                database
                and not self._home
                and (dataset.name, database.name) not in worker.databases
            ):
                self._send(worker, dataset.name, database)
                worker.databases.add((dataset.name, database.name))

    def _send(self, worker: Worker, dataset: str, database: Database) -> None:
        """Only to the first of the workers that share a cache, and only if that lacks it."""
        parcel, call = Parcel.of(database), self._connection.call
        with self._sending[worker.cache, parcel.digest]:
            while not call(worker, Shift.find, dataset, database.name, parcel):
                _log.info("Sending the database %s to %s.", database.name, worker.address)
                for name, piece in parcel.pieces(database):
                    call(worker, Shift.receive, parcel, name, piece)
                call(worker, Shift.finish, parcel)


def _outage(runner: TaskRunner, position: int) -> Record:
    run, dataset = runner.run, runner.dataset
    key = run.tasks[position]
    record = skipped(case_id(run.id, position), dataset.task(key), dataset, _KILLS_WORKERS)
    trial = run.tasks[:position].count(key)
    return record.with_(ending=PAUSED, failure=RunFailure.OUTAGE, trial=trial)
