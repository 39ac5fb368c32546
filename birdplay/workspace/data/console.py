"""A person's private copy of a database, which keeps their changes until it is reset."""

import contextlib
import hashlib
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from birdplay.db import catalog, lexer, plans
from birdplay.db.changes import Transaction, has_written, transaction_after
from birdplay.db.private import Batch, Private
from birdplay.db.result import Limits, Result
from birdplay.db.saved_copies import SavedCopies
from birdplay.db.selection import Selection
from birdplay.errors import InputError
from birdplay.grading.runtime import Runtime
from birdplay.jobs import Job, Jobs
from birdplay.settings import MAX_SQL_CHARACTERS
from birdplay.store.history import StoredHistory
from birdplay.tasks.dataset import Database

_RECENT_RUNS = 20


@dataclass(frozen=True)
class Ran:
    selection: Selection
    batch: Batch
    plan: list[plans.Node] | None = None
    tables: list[catalog.Table] | None = None
    """The catalogue afterwards, if the SQL may have changed it."""

    @property
    def sql(self) -> str:
        return self.selection.sql

    @property
    def error(self) -> str | None:
        return self.batch.results[-1][1].error

    @property
    def last_rows(self) -> Result | None:
        """The last result that has columns. A run that failed has none."""
        found = [result for _, result in self.batch.results if result.columns]
        return found[-1] if found and self.plan is None and not self.error else None

    @property
    def error_place(self) -> tuple[int, int] | None:
        """The error's line and column in the whole text, from 1, or else its statement's start."""
        statement, result = self.batch.results[-1]
        if not result.error or not statement.text:
            return None
        return self.selection.place(statement.start + (result.error_position or 0))


@dataclass(frozen=True)
class Console:
    """The changes are kept as SQL, and run again if the copy has been dropped meanwhile.

    Where that would give other values, the copy itself is saved too.
    """

    database: Database
    history: StoredHistory
    _runtime: Runtime
    _jobs: Jobs

    @property
    def transaction(self) -> Transaction:
        return transaction_after(self.history.changes())

    @property
    def changed(self) -> bool:
        return has_written(self.history.changes())

    def run(self, text: str | Selection, cancel: threading.Event | None = None) -> Ran:
        selection = Selection(text) if isinstance(text, str) else text
        sql = selection.sql
        limits = self._limits(sql, cancel)
        with self._copy(limits) as copy:
            batch = copy.run(sql, self._saved, limits)
            last = batch.results[-1][1]
            self.history.add(sql, summary(last), bool(last.error), batch.changes)
            self._saved.keep_latest(self.history.changes())
        return Ran(selection, batch, tables=self.tables() if batch.changes else None)

    def explain(self, text: str | Selection, cancel: threading.Event | None = None) -> Ran:
        """The plan of the last statement. Nothing is run."""
        selection = Selection(text) if isinstance(text, str) else text
        sql = selection.sql
        limits, dialect = self._limits(sql, cancel), self.database.dialect
        if not (statements := lexer.split(sql, dialect)):
            raise InputError("There is no SQL statement to explain.")
        with self._copy(limits) as copy:
            result, plan = plans.explain(statements[-1], dialect, lambda sql: copy.ask(sql, limits))
        return Ran(selection, Batch([(statements[-1], result)]), plan)

    def start(self, sql: str | Selection, *, explain: bool = False) -> Job:
        """In the background, unless something is under way on this copy already."""
        work = self.explain if explain else self.run
        return self._jobs.start(self.history.console, lambda cancel: work(sql, cancel))

    def job(self) -> Job | None:
        return self._jobs.running(self.history.console)

    def tables(self) -> list[catalog.Table] | None:
        """None while a transaction keeps them from being read."""
        # A query of ours straight after BEGIN would make it too late for SET TRANSACTION.
        changes = self.history.changes()
        opening = takewhile(lambda change: change.transaction, reversed(changes))
        if self.transaction is Transaction.FAILED or (
            self.transaction and not has_written(list(opening))
        ):
            return None
        limits = Limits(self._runtime.settings.sql_timeout, rows=1_000_000)
        with self._copy(limits) as copy:
            return catalog.tables_by(lambda sql: copy.ask(sql, limits), self.database.dialect)

    def formatted(self, sql: str) -> str:
        from birdplay.db.formatting import formatted

        return sql if len(sql) > MAX_SQL_CHARACTERS else formatted(sql, self.database.dialect)

    def shelve_draft(self) -> None:
        """Put the editor's text into the history, before something else takes its place."""
        draft = self.history.draft()
        if draft.strip() and all(run.sql != draft for run in self.history.latest(_RECENT_RUNS)):
            self.history.add(draft, "Not run", False, [])

    def reset(self) -> None:
        if job := self.job():
            job.cancel()
        with self._runtime.sandboxes.private(self.database, self.history.console) as copy:
            self.history.forget_changes()
            self._saved.keep_latest([])
            copy.drop()

    @property
    def _saved(self) -> SavedCopies:
        settings = self._runtime.settings
        folder = saved_copies_of(self.history.console, settings.home)
        return SavedCopies(folder, settings.total_disk_mib << 20)

    def _limits(self, sql: str, cancel: threading.Event | None) -> Limits:
        if len(sql) > MAX_SQL_CHARACTERS:
            raise InputError(f"The SQL is over the limit of {MAX_SQL_CHARACTERS:,} characters.")
        return Limits(self._runtime.settings.sql_timeout, cancel=cancel)

    @contextlib.contextmanager
    def _copy(self, limits: Limits) -> Iterator[Private]:
        with self._runtime.sandboxes.private(self.database, self.history.console) as copy:
            if error := copy.catch_up(self.history.changes(), self._saved, limits):
                raise InputError(
                    f"Your changes could not be made again, so Reset is needed. {error}"
                )
            yield copy


def saved_copies_of(console: str, home: Path) -> Path:
    return home / "copies" / hashlib.sha256(console.encode()).hexdigest()[:24]


def summary(result: Result) -> str:
    if result.error:
        return result.error.splitlines()[0]
    if result.columns is None:
        return result.status
    rows = f"{len(result.rows):,} row{'s' * (len(result.rows) != 1)}"
    if result.truncated and result.row_count is not None:
        return f"{result.row_count:,} rows"
    return f"More than {rows}" if result.truncated else rows
