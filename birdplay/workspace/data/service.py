"""The datasets of a home: import, check and export them, and run SQL on their databases."""

import contextlib
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from birdplay.db import catalog
from birdplay.db.result import Limits, Result
from birdplay.errors import CancelledError, FileError, InputError
from birdplay.grading.findings import CheckReport
from birdplay.importing.gold_file import unpacked
from birdplay.importing.importer import Importer
from birdplay.importing.later_gold import GoldMerge, GoldReport, refuse_unless_imported
from birdplay.importing.naming import default_name
from birdplay.importing.official_layout import OfficialLayout
from birdplay.importing.previewing import preview
from birdplay.importing.readers.reader import Request
from birdplay.importing.report import ImportReport, obstacle_warnings
from birdplay.importing.sheets.plan import Choices, Preview
from birdplay.importing.source import read_source
from birdplay.importing.unpacking import Scratch
from birdplay.metrics.scores import Scores
from birdplay.settings import MAX_SECONDS, MAX_SQL_CHARACTERS
from birdplay.store.annotation_sets import use_set
from birdplay.store.checks import load_check, save_check
from birdplay.store.history import StoredHistory, consoles
from birdplay.tasks import layout
from birdplay.tasks.dataset import Dataset, Dialect
from birdplay.tasks.listing import TaskDetails, TaskSummary, summaries
from birdplay.tasks.selection import Selection
from birdplay.tasks.task_file import read_tasks
from birdplay.workspace.annotate.service import Annotations
from birdplay.workspace.annotate.sets import set_of
from birdplay.workspace.data.comparing import compare
from birdplay.workspace.data.console import Console, saved_copies_of
from birdplay.workspace.data.explorer import Explorer
from birdplay.workspace.home import STORE_FILE, PathLike
from birdplay.workspace.services import Services

OnProgress = Callable[[int, int], object] | None


class Datasets:
    def __init__(self, services: Services) -> None:
        self._services = services

    def dataset_names(self) -> list[str]:
        return self._services.library.names()

    def dataset(self, name: str) -> Dataset:
        return self._services.library.open(name)

    def tasks(
        self,
        dataset: str,
        *,
        tasks: Sequence[str] | None = None,
        databases: Sequence[str] | None = None,
        categories: Sequence[str] | None = None,
        difficulties: Sequence[str] | None = None,
        limit: int | None = None,
    ) -> list[TaskSummary]:
        """All of them, or those that fit every list that is given."""
        part = Selection(tasks, databases, categories, difficulties, limit)
        return summaries(self.dataset(dataset), part)

    def task(self, dataset: str, task: str) -> TaskDetails:
        """With its ambiguities and its gold."""
        source = self.dataset(dataset)
        return TaskDetails.of(source, source.task(task))

    def import_dataset(
        self,
        path: PathLike | None,
        name: str | None = None,
        *,
        tasks: PathLike | None = None,
        gold: PathLike | None = None,
        dumps: PathLike | None = None,
        trust_tests: bool = False,
        engine: str | None = None,
        server: str | None = None,
        scoring: str | None = None,
        time_zone: str | None = None,
        dates: str | None = None,
        decimal: str | None = None,
        types: Mapping[str, str] | None = None,
        keys: Sequence[str] | bool = False,
        on_progress: OnProgress = None,
        cancel: threading.Event | None = None,
    ) -> ImportReport:
        """Import a dataset or a bare database. After an error, nothing of it remains.

        The `name` defaults to the file's, and the report gives it. `dates`, `decimal`, `types` and
        `keys` are for spreadsheets.
        """
        if engine not in (None, *Dialect):
            raise InputError(f"The engine must be postgres or sqlite, not {engine}.")
        library, runtime = self._services.library, self._services.runtime
        path, tasks, gold, dumps = (Path(p) if p else None for p in (path, tasks, gold, dumps))
        for given in (path, tasks, gold, dumps):
            self._require_outside(given)
        if name is None:
            name = default_name(path or tasks, server, library.names())
        library.check_new(name)
        dialect = Dialect(engine) if engine else None
        with library.adding(name, runtime.sandboxes.templates) as (folder, spare):
            scratch = Scratch(spare, cancel)
            try:
                request = Request(
                    scratch,
                    path,
                    tasks=tasks,
                    gold=gold,
                    dumps=dumps,
                    engine=dialect,
                    server=server,
                    scoring=scoring or "",
                    time_zone=time_zone,
                    name=name,
                    choices=Choices(dates, decimal, types or {}, keys),
                )
                source = read_source(request, runtime.settings)
                importer = Importer(
                    source, runtime, scratch, engine == Dialect.POSTGRES, trust_tests
                )
                return importer.write(name, folder, on_progress, cancel)
            except InputError as error:
                error.args = (scratch.retold(str(error)),)
                raise

    def preview_import(
        self,
        path: PathLike,
        *,
        dates: str | None = None,
        decimal: str | None = None,
        types: Mapping[str, str] | None = None,
        cancel: threading.Event | None = None,
    ) -> Preview | None:
        """The tables, types and keys that spreadsheets would give. None for any other source."""
        self._require_outside(Path(path))
        choices = Choices(dates, decimal, types or {})
        return preview(Path(path), choices, cancel or threading.Event())

    def _require_outside(self, path: Path | None) -> None:
        """Merely opening and closing the store's file would cost this process its locks on it."""
        home = self._services.runtime.settings.home
        if path and path.resolve() in (home, home / STORE_FILE):
            raise InputError(f"{path} is birdplay's own home or store, and no dataset.")

    def add_gold(
        self,
        dataset: str,
        gold: PathLike,
        *,
        trust_tests: bool | None = None,
        replace: bool = False,
        on_progress: OnProgress = None,
        cancel: threading.Event | None = None,
    ) -> GoldReport:
        """Add the gold in place, all or nothing. Sessions, runs, trees and annotations are kept.

        With `trust_tests` None, new test cases run if the dataset was trusted before it had any.
        """
        library, store, runtime = (
            self._services.library,
            self._services.store,
            self._services.runtime,
        )
        self._require_outside(Path(gold))
        refuse_unless_imported(self.dataset(dataset))
        with library.revising(dataset) as revision:
            before, scratch = revision.dataset, Scratch(revision.scratch, cancel)
            annotation_set = set_of(store, before, revision.folder)
            records = read_tasks(revision.folder / layout.TASKS_FILE).records
            try:
                file = unpacked(Path(gold), scratch)
                merge = GoldMerge(before, records, revision.manifest.from_sqlite, file, runtime)
                after, report = merge.merge(
                    trust_tests=trust_tests,
                    may_replace=replace,
                    on_progress=on_progress,
                    cancel=cancel,
                )
            except InputError as error:
                error.args = (scratch.retold(str(error)),)
                raise
            if cancel and cancel.is_set():
                raise CancelledError
            use_set(store, after, annotation_set)
            report.warnings.extend(revision.write(after, records.values()).warnings)
        return report

    def export_dataset(self, name: str, out: PathLike) -> None:
        """Write the official layout into a new or empty folder."""
        library, runtime = self._services.library, self._services.runtime
        with library.using(name) as source:
            OfficialLayout(library.folder(name), source, lambda: runtime.sandboxes).write(Path(out))

    def remove_dataset(self, name: str) -> None:
        """Its sessions stay, and can be read but not played on. So do its annotations."""
        with contextlib.suppress(FileError):  # A dataset that cannot be read can still be removed.
            self.annotations(name)  # It records which dataset its annotations were made on.
        self._stop_explaining(name)
        self._services.library.remove(name, self._services.runtime.sandboxes.templates)
        self._services.tree_runner.forget_values()
        kept, home = self.dataset_names(), self._services.runtime.settings.home
        for console in consoles(self._services.store):
            if console.rsplit("/", 3)[1] not in kept:
                shutil.rmtree(saved_copies_of(console, home), ignore_errors=True)

    def _stop_explaining(self, dataset: str) -> None:
        """A page starts that unasked, so it must not keep its dataset from being removed."""
        for run_id in self._services.runs.ids():
            job = self._services.jobs.running(f"explain/{run_id}")
            run = job and self._services.runs.get(run_id)
            if job and run and run.dataset.casefold() == dataset.casefold():
                job.cancel()
                job.wait(self._services.runtime.settings.sql_timeout)

    def check(
        self, dataset: str, *, on_progress: OnProgress = None, cancel: threading.Event | None = None
    ) -> CheckReport:
        """Find the tasks that are broken, and keep the findings for `last_check`."""
        from birdplay.runs.check import check  # sqlglot is slow to import.

        with self._services.library.using(dataset) as source:
            report = check(
                self._services.runtime, source, obstacle_warnings(source), on_progress, cancel
            )
        save_check(self._services.store, source, report)
        return report

    def last_check(self, dataset: str) -> CheckReport | None:
        """None if the dataset, as it now is, has not been checked."""
        return load_check(self._services.store, self.dataset(dataset))

    def annotations(self, dataset: str) -> Annotations:
        """The labels, new tasks and disputes that people have laid over a dataset."""
        return Annotations(self._services, self.dataset(dataset))

    def explore(self, dataset: str, database: str) -> Explorer:
        return Explorer(self.dataset(dataset).database(database), self._services.runtime)

    def console(self, dataset: str, database: str, owner: str) -> Console:
        """The `owner`'s private copy of a database. Any secret text will do for a name."""
        source = self.dataset(dataset)
        found = source.database(database)
        history = StoredHistory(
            self._services.store, f"{owner}/{source.name}/{found.name}/{found.dumps_digest}"
        )
        return Console(found, history, self._services.runtime, self._services.jobs)

    def tables(self, dataset: str, database: str) -> list[catalog.Table]:
        """The tables and views of the live catalogue."""
        return self.explore(dataset, database).tables()

    def sql(self, dataset: str, database: str, sql: str, *, timeout: float | None = None) -> Result:
        """Run any SQL and discard its effects. If it fails, the result holds the error."""
        seconds = self._services.runtime.settings.sql_timeout if timeout is None else timeout
        if not 0 < seconds <= MAX_SECONDS:
            raise InputError(f"The time limit must be above 0 and at most {MAX_SECONDS:,} seconds.")
        if len(sql) > MAX_SQL_CHARACTERS:
            raise InputError(f"The SQL is over the limit of {MAX_SQL_CHARACTERS:,} characters.")
        found = self.dataset(dataset).database(database)
        with self._services.runtime.sandboxes.open(found) as snapshot:
            return replace(snapshot.run([sql], Limits(seconds)), sql=(sql,))

    def compare(
        self,
        gold: Result | PathLike,
        predicted: Result | PathLike,
        *,
        ignore_extra_columns: bool = False,
        cancel: threading.Event | None = None,
    ) -> Scores:
        """Score one result against another. Each is a result of `sql`, or a CSV or JSON file."""
        embedder = self._services.embedder(cancel or threading.Event())
        return compare(gold, predicted, embedder, ignore_extra_columns)
