"""Open a home folder, and hand out its datasets, sessions and runs."""

import atexit
import contextlib
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from birdplay.db import catalog
from birdplay.db.result import Limits, Result
from birdplay.errors import FileError, InputError
from birdplay.grading.findings import CheckReport
from birdplay.grading.runtime import Runtime
from birdplay.importing.exporter import export_folder
from birdplay.importing.importer import Importer
from birdplay.importing.library import Library
from birdplay.importing.report import ImportReport, obstacle_warnings
from birdplay.importing.source import Request, read_source
from birdplay.importing.unpacking import Scratch
from birdplay.jobs import Jobs
from birdplay.llm.models import Models
from birdplay.metrics.scores import Scores
from birdplay.metrics.table import Table
from birdplay.metrics.table_file import read_table
from birdplay.players import names
from birdplay.players.driver import why_unplayable
from birdplay.runs.prediction_file import Keys, read_predictions
from birdplay.runs.predictions import GradedRun, grade_predictions
from birdplay.runs.run import Run
from birdplay.session.events import Seat, Seats
from birdplay.settings import (
    DEFAULT_PATIENCE,
    DEFAULT_WORKERS,
    MAX_SECONDS,
    MAX_SQL_CHARACTERS,
    load_settings,
)
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.store.checks import load_check, save_check
from birdplay.store.file import StoreFile
from birdplay.store.guests import Guest
from birdplay.store.history import StoredHistory
from birdplay.store.runs import StoredRuns
from birdplay.store.trees import StoredTrees
from birdplay.tasks.dataset import Dataset, Dialect, Obstacle
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import storable
from birdplay.workspace.annotate.service import Annotations
from birdplay.workspace.classroom.service import Classroom
from birdplay.workspace.data.console import Console
from birdplay.workspace.data.explorer import Explorer
from birdplay.workspace.data.morphs import Morphs
from birdplay.workspace.play.seating import Terms, both_seated, seated
from birdplay.workspace.play.session import Session
from birdplay.workspace.play.user_seat import checked_text
from birdplay.workspace.runs.debugger import Debugger
from birdplay.workspace.runs.plans import Plan, Selection
from birdplay.workspace.runs.service import Runs
from birdplay.workspace.services import Services, new_id
from birdplay.workspace.trees.service import Trees

_PathLike = str | os.PathLike[str]
_Progress = Callable[[int, int], object] | None
_STORE_FILE = "birdplay.sqlite"
_OWN_QUESTION = "own question"


class Workspace:
    """A home folder and its PostgreSQL server, which starts on first need. Safe for many threads.

    `home` and `postgres` default to `BIRDPLAY_HOME` and `BIRDPLAY_POSTGRES`.
    """

    guest: Guest | None = None
    """None for the host, and for a visitor at this computer."""

    def __init__(self, home: _PathLike | None = None, *, postgres: str | None = None) -> None:
        self._settings = load_settings(home=home, postgres=postgres)
        self.home = self._settings.home
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._store = StoreFile(self.home / _STORE_FILE)
            self._library = Library(self.home / "datasets")
        except OSError as error:
            raise InputError(
                f"{self.home} cannot be birdplay's home ({error.strerror}). Set BIRDPLAY_HOME."
            ) from None
        self.models = Models(self.home, self._settings.model_timeout)
        self.jobs = Jobs()
        self._runtime = Runtime(self._settings)
        self._services = Services(
            self._store,
            StoredRuns(self._store),
            StoredTrees(self._store),
            self._library,
            self._runtime,
            self.models,
            self.jobs,
        )
        self.runs = Runs(self._services)
        self.trees = Trees(self._services)
        self.debugger = Debugger(self._services, self.runs, self.trees)
        self.morphs = Morphs(self._services, self.runs)
        self.classroom = Classroom(self._services)
        atexit.register(self.close)

    def close(self) -> None:
        """Drop this process's clones, and stop the embedded server if nobody else uses it."""
        atexit.unregister(self.close)
        self.jobs.cancel_all()
        self._runtime.close()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def sees_gold(self) -> bool:
        return True

    @property
    def calls_models(self) -> bool:
        return True

    def server_version(self) -> str:
        """The version of PostgreSQL, which is started or reached if it has not been yet."""
        return self._runtime.sandboxes.cluster.version

    def dataset_names(self) -> list[str]:
        return self._library.names()

    def dataset(self, name: str) -> Dataset:
        return self._library.open(name)

    def visible_dataset(self, name: str) -> Dataset:
        """For a guest who may not see gold, it lacks its tasks and the knowledge that they hide."""
        return self.dataset(name)

    def import_dataset(
        self,
        path: _PathLike | None,
        name: str,
        *,
        tasks: _PathLike | None = None,
        gold: _PathLike | None = None,
        dumps: _PathLike | None = None,
        trust_tests: bool = False,
        engine: str | None = None,
        server: str | None = None,
        scoring: str | None = None,
        time_zone: str | None = None,
        on_progress: _Progress = None,
        cancel: threading.Event | None = None,
    ) -> ImportReport:
        """Import a dataset or a bare database. After an error, nothing of it remains."""
        if engine not in (None, *Dialect):
            raise InputError(f"The engine must be postgres or sqlite, not {engine}.")
        self._library.check_new(name)
        path, tasks, gold, dumps = (Path(p) if p else None for p in (path, tasks, gold, dumps))
        # Merely opening and closing the store's file would cost this process its locks on it.
        if path and path.resolve() in (self.home, self.home / _STORE_FILE):
            raise InputError(f"{path} is birdplay's own home or store, and no dataset.")
        dialect = Dialect(engine) if engine else None
        request = Request(path, tasks, gold, dumps, dialect, server, scoring or "", time_zone)
        with self._library.adding(name, self._runtime.sandboxes.templates) as (folder, spare):
            scratch = Scratch(spare)
            try:
                source = read_source(request, scratch)
                importer = Importer(
                    source, self._runtime, scratch, engine == Dialect.POSTGRES, trust_tests
                )
                return importer.write(name, folder, on_progress, cancel)
            except InputError as error:
                error.args = (scratch.retold(str(error)),)
                raise

    def export_dataset(self, name: str, out: _PathLike) -> None:
        """Write the official layout into a new or empty folder."""
        export_folder(self._library.folder(name), Path(out))

    def check(
        self, dataset: str, *, on_progress: _Progress = None, cancel: threading.Event | None = None
    ) -> CheckReport:
        """Find the tasks that are broken, and keep the findings for `last_check`."""
        from birdplay.runs.check import check  # sqlglot is slow to import.

        with self._library.using(dataset) as source:
            report = check(self._runtime, source, obstacle_warnings(source), on_progress, cancel)
        save_check(self._store, source, report)
        return report

    def last_check(self, dataset: str) -> CheckReport | None:
        """None if the dataset, as it now is, has not been checked."""
        return load_check(self._store, self.dataset(dataset))

    def annotations(self, dataset: str) -> Annotations:
        """The labels, new tasks and disputes that people have laid over a dataset."""
        return Annotations(self._services, self.dataset(dataset))

    def explore(self, dataset: str, database: str) -> Explorer:
        return Explorer(self.visible_dataset(dataset).database(database), self._runtime)

    def console(self, dataset: str, database: str, owner: str) -> Console:
        """The `owner`'s private copy of a database. Any secret text will do for a name."""
        source = self.dataset(dataset)
        found = source.database(database)
        history = StoredHistory(
            self._store, f"{owner}/{source.name}/{found.name}/{found.dumps_digest}"
        )
        return Console(found, history, self._runtime, self.jobs)

    def remove_dataset(self, name: str) -> None:
        """Its sessions stay, and can be read but not played on. So do its annotations."""
        with contextlib.suppress(FileError):  # A dataset that cannot be read can still be removed.
            self.annotations(name)  # It records which dataset its annotations were made on.
        self._library.remove(name, self._runtime.sandboxes.templates)
        self._services.tree_runner.forget_values()

    def tables(self, dataset: str, database: str) -> list[catalog.Table]:
        """The tables and views of the live catalogue."""
        return self.explore(dataset, database).tables()

    def sql(self, dataset: str, database: str, sql: str, *, timeout: float | None = None) -> Result:
        """Run any SQL and discard its effects. If it fails, the result holds the error."""
        seconds = self._settings.sql_timeout if timeout is None else timeout
        if not 0 < seconds <= MAX_SECONDS:
            raise InputError(f"The time limit must be above 0 and at most {MAX_SECONDS:,} seconds.")
        if len(sql) > MAX_SQL_CHARACTERS:
            raise InputError(f"The SQL is over the limit of {MAX_SQL_CHARACTERS:,} characters.")
        found = self.dataset(dataset).database(database)
        with self._runtime.sandboxes.open(found) as snapshot:
            return snapshot.run([sql], Limits(seconds))

    def seats(self, agent: str, user: str) -> Seats:
        """The players by their full names. One that is unknown or not set up is an `InputError`."""
        return both_seated(agent, user, self.models)

    def start_session(
        self,
        dataset: str,
        task: str,
        *,
        mode: str = "a",
        patience: int = DEFAULT_PATIENCE,
        agent: str = "person",
        user: str = "scripted",
        seed: int = 0,
        max_questions: int | None = None,
    ) -> Session:
        """An `agent` that is not an automatic player is only a label for whoever calls `act`."""
        with contextlib.suppress(InputError):
            agent = seated(agent, Seat.AGENT, self.models)
        seats = Seats(agent=agent, user=seated(user, Seat.USER, self.models))
        terms = Terms.of(seats, mode, patience, seed, max_questions)
        source = self.dataset(dataset)
        chosen = source.task(task)
        if Obstacle.NO_DATABASE in source.obstacles(chosen):
            raise InputError(f"{chosen.key} cannot be played. {Obstacle.NO_DATABASE.explanation}")
        return self._services.begin(self._services.started(source, chosen, terms))

    def start_own_question(
        self,
        dataset: str,
        database: str,
        question: str,
        *,
        mode: str = "a",
        patience: int = DEFAULT_PATIENCE,
        agent: str = "person",
    ) -> Session:
        """Begin a session with no gold, in which a person is the user and judges the answer."""
        seats = self.seats(agent, names.PERSON)
        terms = Terms.of(seats, mode, patience)
        source = self.dataset(dataset)
        if not (question := checked_text(question)):
            raise InputError("The question is empty.")
        task = Task(
            instance_id=_OWN_QUESTION,
            selected_database=source.database(database).name,
            amb_user_query=question,
        )
        if reason := why_unplayable(seats.agent, task):
            raise InputError(reason)
        started = self._services.started(source, task, terms)
        return self._services.begin(started.model_copy(update={"own_question": True}))

    def session(self, session_id: str) -> Session:
        return self._services.session(session_id)

    def seated_session(self, session_id: str, seat: Seat, key: str = "") -> Session:
        """For a page that is to show it from that seat."""
        return self.session(session_id)

    def recent_sessions(self, most: int = 10) -> list[Session]:
        return [self.session(each) for each in self._services.recent(most)]

    def grade(
        self,
        dataset: str,
        predictions: _PathLike,
        *,
        keys: Keys | None = None,
        phase: int | None = None,
        on_progress: _Progress = None,
    ) -> GradedRun:
        """Grade a file of predictions and store the run. `on_progress` gets done and total."""
        with self._library.using(dataset) as source:
            read = read_predictions(Path(predictions), source, keys, phase)
            run = grade_predictions(new_id(), self._runtime, source, read, on_progress)
        self.runs.add_graded(run, source, storable(Path(predictions).name))
        return run

    def graded_run(self, run_id: str) -> GradedRun:
        if run := self._services.runs.graded(run_id):
            return run
        raise InputError(f"There is no run {run_id}.")

    def run(
        self,
        dataset: str,
        *,
        agent: str,
        user: str = "scripted",
        mode: str = "a",
        patience: int = DEFAULT_PATIENCE,
        max_questions: int | None = None,
        tasks: Sequence[str] | None = None,
        seed: int = 0,
        evidence: bool = False,
        cot: bool = False,
        rollouts: int | None = None,
        workers: int = DEFAULT_WORKERS,
        on_progress: _Progress = None,
    ) -> Run:
        """Let automatic players play the tasks, by default all. It is stored after each task."""
        plan = Plan(
            dataset,
            agent,
            user,
            mode,
            (patience,),
            Selection(tasks),
            max_questions,
            seed,
            evidence,
            cot,
            rollouts,
        )
        self.runs.check_workers(workers)
        (run,) = self.runs.plan(plan)
        return self.runs.play(run.id, workers=workers, on_progress=on_progress)[0]

    def played_run(self, run_id: str) -> Run:
        return self.runs.get(run_id)

    def search(
        self,
        dataset: str,
        task: str,
        *,
        model: str = "scripted",
        vague: bool = False,
        on_progress: _Progress = None,
        **settings: int,
    ) -> Tree:
        """Search for a task's query, and store the tree. See `SearchSettings` for the rest."""
        tree = self.trees.plan(dataset, task, model=model, vague=vague, **settings)
        return self.trees.grow(tree.id, on_progress=on_progress)

    def compare(
        self,
        gold: Result | _PathLike,
        predicted: Result | _PathLike,
        *,
        ignore_extra_columns: bool = False,
        cancel: threading.Event | None = None,
    ) -> Scores:
        """Score one result against another. Each is a result of `sql`, or a CSV or JSON file."""
        from birdplay.metrics.comparison import compare  # NumPy is slow to import.

        wanted, given = (
            Table.of(each) if isinstance(each, Result) else read_table(Path(each))
            for each in (gold, predicted)
        )
        if wanted is None:
            raise InputError("The gold’s query failed, so there is nothing to compare with.")
        embedder = self._services.embedder(cancel or threading.Event())
        return compare(wanted, given, embedder, ignore_extra_columns=ignore_extra_columns)


_shared: list[Workspace] = []
_sharing = threading.Lock()


def shared_workspace() -> Workspace:
    """The one workspace of the app's process, which `birdplay serve` and every page use."""
    with _sharing:
        if not _shared:
            _shared.append(Workspace())
        return _shared[0]
