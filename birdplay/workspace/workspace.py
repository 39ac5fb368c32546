"""Open a home folder, and hand out its datasets, sessions and runs."""

import atexit
import os
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Self

from birdplay.db import catalog
from birdplay.db.result import Limits, Result
from birdplay.errors import InputError
from birdplay.grading.engine import Engine
from birdplay.importing.importer import ImportReport, import_source
from birdplay.importing.library import Library
from birdplay.importing.source import read_source
from birdplay.jobs import Jobs
from birdplay.runs.predictions import GradedRun, Keys, grade_predictions, read_predictions
from birdplay.session import rules
from birdplay.session.actions import Mode
from birdplay.session.events import Entry, Seats, Started
from birdplay.settings import (
    DEFAULT_PATIENCE,
    MAX_PATIENCE,
    MAX_SECONDS,
    MAX_SQL_CHARACTERS,
    load_settings,
)
from birdplay.store.file import StoreFile
from birdplay.store.runs import load_run, save_run
from birdplay.store.sessions import StoredLog, recent_sessions
from birdplay.tasks.dataset import Dataset, Obstacle
from birdplay.workspace.session import Session

_PathLike = str | os.PathLike[str]


class Workspace:
    """A home folder and its PostgreSQL server, which starts on first need. Safe for many threads.

    `home` and `postgres` default to `BIRDPLAY_HOME` and `BIRDPLAY_POSTGRES`.
    """

    def __init__(self, home: _PathLike | None = None, *, postgres: str | None = None) -> None:
        self._settings = load_settings(home=home, postgres=postgres)
        self.home = self._settings.home
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._store = StoreFile(self.home / "birdplay.sqlite")
            self._library = Library(self.home / "datasets")
        except OSError as error:
            raise InputError(
                f"{self.home} cannot be birdplay's home ({error.strerror}). Set BIRDPLAY_HOME."
            ) from None
        self._jobs = Jobs()
        self._engine = Engine(self._settings)
        atexit.register(self.close)

    def close(self) -> None:
        """Drop this process's clones, and stop the embedded server if nobody else uses it."""
        atexit.unregister(self.close)
        self._jobs.cancel_all()
        self._engine.close()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def server_version(self) -> str:
        """The version of PostgreSQL, which is started or reached if it has not been yet."""
        return self._engine.sandboxes.cluster.version

    def dataset_names(self) -> list[str]:
        return self._library.names()

    def dataset(self, name: str) -> Dataset:
        return self._library.open(name)

    def import_dataset(
        self,
        path: _PathLike,
        name: str,
        *,
        tasks: _PathLike | None = None,
        gold: _PathLike | None = None,
        dumps: _PathLike | None = None,
        trust_tests: bool = False,
    ) -> ImportReport:
        """Import a folder in the official layout. After an error, nothing of it remains."""
        self._library.check_new(name)
        source = read_source(Path(path), *(Path(p) if p else None for p in (tasks, gold, dumps)))
        return import_source(
            source, name, self._library, self._engine.sandboxes, trust_tests=trust_tests
        )

    def remove_dataset(self, name: str) -> None:
        """Its sessions stay, and can be read but not played on."""
        self._library.remove(name, self._engine.sandboxes.templates)

    def tables(self, dataset: str, database: str) -> list[catalog.Table]:
        """The tables and views of the live catalogue."""
        found = self.dataset(dataset).database(database)
        with self._engine.sandboxes.open(found) as snapshot:
            return catalog.read_tables(snapshot)

    def sql(self, dataset: str, database: str, sql: str, *, timeout: float | None = None) -> Result:
        """Run any SQL and discard its effects. If it fails, the result holds the error."""
        seconds = self._settings.sql_timeout if timeout is None else timeout
        if not 0 < seconds <= MAX_SECONDS:
            raise InputError(f"The time limit must be above 0 and at most {MAX_SECONDS:,} seconds.")
        if len(sql) > MAX_SQL_CHARACTERS:
            raise InputError(f"The SQL is over the limit of {MAX_SQL_CHARACTERS:,} characters.")
        found = self.dataset(dataset).database(database)
        with self._engine.sandboxes.open(found) as snapshot:
            return snapshot.run([sql], Limits(seconds))

    def start_session(
        self,
        dataset: str,
        task: str,
        *,
        mode: str = "a",
        patience: int = DEFAULT_PATIENCE,
        agent: str = "person",
    ) -> Session:
        """Begin a session with the scripted user. `agent` is recorded as who holds that seat."""
        if mode not in list(Mode):
            raise InputError(f"The mode must be a or c, not {mode}.")
        if not 0 <= patience <= MAX_PATIENCE:
            raise InputError(f"Patience must be from 0 to {MAX_PATIENCE}, not {patience}.")
        source = self.dataset(dataset)
        chosen = source.task(task)
        if Obstacle.NO_DATABASE in source.obstacles(chosen):
            raise InputError(f"{chosen.key} cannot be played. {Obstacle.NO_DATABASE.explanation}")
        database = source.database(chosen.selected_database)
        started = Started(
            dataset=source.name,
            digest=source.digest,
            dumps_digest=database.dumps_digest,
            task=chosen,
            mode=Mode(mode),
            patience=patience,
            budget=rules.starting_budget(chosen, Mode(mode), patience),
            seats=Seats(agent=agent),
            server_version=self.server_version(),
            collation=self._engine.sandboxes.templates.collation(database),
        )
        session_id = _new_id()
        StoredLog(self._store, session_id).append(0, Entry("start", started))
        return self.session(session_id)

    def session(self, session_id: str) -> Session:
        log = StoredLog(self._store, session_id)
        return Session(session_id, log, self._library, self._engine, self._jobs)

    def recent_sessions(self, most: int = 10) -> list[Session]:
        return [self.session(each) for each in recent_sessions(self._store, most)]

    def grade(
        self,
        dataset: str,
        predictions: _PathLike,
        *,
        keys: Keys = "id",
        on_progress: Callable[[int, int], object] | None = None,
    ) -> GradedRun:
        """Grade a file of `pred_sqls` and store the run. `on_progress` gets done and total."""
        source = self.dataset(dataset)
        read = read_predictions(Path(predictions), source, keys)
        run = grade_predictions(_new_id(), self._engine, source, read, on_progress)
        save_run(self._store, run)
        return run

    def graded_run(self, run_id: str) -> GradedRun:
        if run := load_run(self._store, run_id):
            return run
        raise InputError(f"There is no run {run_id}.")


def _new_id() -> str:
    """Too long to guess, since a session's link is all that it takes to open it."""
    return secrets.token_hex(8)


_shared: list[Workspace] = []
_sharing = threading.Lock()


def shared_workspace() -> Workspace:
    """The one workspace of the app's process, which `birdplay serve` and every page use."""
    with _sharing:
        if not _shared:
            _shared.append(Workspace())
        return _shared[0]
