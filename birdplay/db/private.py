"""A copy of a database that keeps one person's changes, and the SQL that they run on it."""

import logging
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from birdplay.db import lexer
from birdplay.db.changes import Change, Transaction, has_written, transaction_after
from birdplay.db.connection import NO_STATEMENT, Connection, name_limit, remaining
from birdplay.db.lexer import VOLATILE
from birdplay.db.result import Limits, Result
from birdplay.db.saved_copies import DEFINITIONS, SavedCopies
from birdplay.db.snapshot import Copy
from birdplay.errors import CancelledError, ServerError
from birdplay.tasks.dataset import Dialect

_log = logging.getLogger(__name__)

_WRITES = frozenset(
    {"insert", "update", "delete", "merge", "into", "set_config", "nextval", "setval"}
)
_ENDINGS = frozenset({"commit", "end", "rollback", "abort"})
_DISK_FULL = ("53100", "SQLITE_FULL")
_TEMPORARY = re.compile(r"(?i)\b(temp|temporary|pg_temp|declare|set_config)\b")
_TEMPORARY_OBJECTS = {
    Dialect.SQLITE: "SELECT 1 FROM sqlite_temp_master",
    Dialect.POSTGRES: "SELECT FROM pg_depend WHERE refobjid = pg_my_temp_schema() AND refobjid > 0",
}
_DEFINING = re.compile(r"(?i)\b(default|function|procedure|trigger|view|rule|prepare)\b")
_UNSAVED = "Values from now() or random() could not be saved, and will change in a restart."
_REDRAWN = (
    "Your copy was made again from your SQL. Values from now() or random() are new where they "
    "were not saved: in an open transaction, or while you had temporary tables."
)
# A transaction or a savepoint gets a number of its own when it first writes, and locks it.
_WRITERS = (
    "SELECT count(*) FROM pg_catalog.pg_locks "
    "WHERE locktype = 'transactionid' AND pid = pg_catalog.pg_backend_pid()"
)
_HAS_WRITTEN = "SELECT pg_current_xact_id_if_assigned() IS NOT NULL"
_MARK, _RELEASE = "SAVEPOINT birdplay_query", "RELEASE birdplay_query"
_UNDO = f"ROLLBACK TO birdplay_query; {_RELEASE}"
_FAIL = "SELECT 1 / 0"
_QUICK = Limits(seconds=30)


@dataclass
class Batch:
    """What came of one text."""

    results: list[tuple[lexer.Statement, Result]] = field(default_factory=list)
    """Up to the first error."""
    changes: list[Change] = field(default_factory=list)
    """The statements that would bring another copy to the same state."""
    notices: list[str] = field(default_factory=list)
    """What happened that the results do not show."""


class Private:
    def __init__(self, new_copy: Callable[[], Copy]) -> None:
        self._new_copy = new_copy
        self._copy: Copy | None = None
        self._connection: Connection | None = None
        self._made: list[Change] = []
        self._volatile_schema = False
        self._redrawn = False

    @property
    def transaction(self) -> Transaction:
        return transaction_after(self._made)

    def disconnect(self) -> None:
        if self._connection:
            self._connection.close()

    def drop(self) -> None:
        self.disconnect()
        copy, self._copy, self._connection, self._made = self._copy, None, None, []
        self._redrawn = False
        if copy:
            copy.drop()

    def catch_up(self, changes: Sequence[Change], saved: SavedCopies, limits: Limits) -> str | None:
        """Come to the state after just these changes. Gives the error, if one of them fails."""
        # Temporary tables and an open transaction go with their connection, which a time-out or
        # a cancel ends.
        lost = self._connection and self._connection.closed
        if list(changes[: len(self._made)]) != self._made or (
            lost and (self.transaction or self._may_have_temporary_tables())
        ):
            self.drop()
        count, path = saved.latest(changes)
        if path and count > len(self._made):
            try:
                self._restore(path, changes[:count], limits)
                if not self._repeat(changes, limits):
                    return None
            except (ServerError, OSError) as error:
                _log.warning("A saved copy cannot be read, so its SQL is run again: %s", error)
                self.drop()
        return self._repeat(changes, limits)

    def run(self, text: str, saved: SavedCopies, limits: Limits) -> Batch:
        """Outside a transaction each statement commits by itself. One that is left open stays so.

        A cancel is one more error, as earlier statements stand.
        """
        connection, batch, started = self._connected(), Batch(), time.monotonic()
        statements = lexer.split(text, connection.dialect)
        if not statements:
            return Batch([(lexer.Statement("", 0, 0, ()), Result(error=NO_STATEMENT))])
        batch.notices += [_REDRAWN] * self._redrawn
        self._redrawn = False
        with connection.watched():
            connection.prepare(limits)
            for statement in statements:
                if Change(statement.text).is_control:
                    started += self._save(batch, saved, limits)
                before = self.transaction
                result = self._step(connection, statement, batch, limits, started)
                if result.error:
                    break
        if result.sqlstate in _DISK_FULL or (before and _was_stopped(connection, result)):
            self.drop()
        self._save(batch, saved, limits)
        return batch

    def ask(self, query: str, limits: Limits) -> Result:
        """Run one query of our own making. It changes nothing, and fails no transaction."""
        connection = self._connected()
        guarded = self.transaction is Transaction.OPEN and connection.dialect is Dialect.POSTGRES
        with connection.watched():
            if guarded:
                connection.execute(_MARK, _QUICK)
            result = name_limit(connection.execute(query, limits), limits)
            if guarded:
                connection.execute(_UNDO, _QUICK)
        return result

    def _step(
        self,
        connection: Connection,
        statement: lexer.Statement,
        batch: Batch,
        limits: Limits,
        started: float,
    ) -> Result:
        before, began = self.transaction, time.monotonic()
        result, changed = _run(connection, statement, remaining(limits, started), before)
        result = replace(name_limit(result, limits), seconds=time.monotonic() - began)
        batch.results.append((statement, result))
        change = _change(connection, statement, result, before)
        if change.transaction is Transaction.FAILED:
            connection.execute(_FAIL, _QUICK)  # The error may have been the client's.
        if changed and not (change.is_control or change.is_setting):
            change = change._replace(volatile=self._is_volatile(change))
        if changed or change.transaction is not before:
            batch.changes.append(change)
            self._made.append(change)
        batch.notices += _notices(statement, result, before, change.transaction)
        return result

    def _is_volatile(self, change: Change) -> bool:
        defined = (each.sql for each in self._made if _DEFINING.search(each.sql))
        return self._volatile_schema or any(map(VOLATILE.search, (change.sql, *defined)))

    def _save(self, batch: Batch, saved: SavedCopies, limits: Limits) -> float:
        """Save the copy if its SQL would not give the same values again. Gives the time taken."""
        started = time.monotonic()
        if not (self._copy and self._connection and batch.changes) or self.transaction:
            return 0
        if not any(each.volatile for each in self._made[saved.latest(self._made)[0] :]):
            return 0
        # A file cannot hold temporary tables, so only the SQL can bring those back.
        if self._may_have_temporary_tables() and (
            self._connection.closed
            or self._connection.execute(_TEMPORARY_OBJECTS[self._connection.dialect], _QUICK).rows
        ):
            return 0
        try:
            saved.save(self._copy, self._made, limits.seconds)
        except ServerError as error:
            batch.notices.append(f"{_UNSAVED} {error}")
        return time.monotonic() - started

    def _may_have_temporary_tables(self) -> bool:
        return any(_TEMPORARY.search(each.sql) for each in self._made)

    def _restore(self, path: Path, changes: Sequence[Change], limits: Limits) -> None:
        self.drop()
        self._copy = self._new_copy()
        self._copy.restore(path, limits.seconds)
        self._made = list(changes)

    def _repeat(self, changes: Sequence[Change], limits: Limits) -> str | None:
        connection, missing = self._connected(), changes[len(self._made) :]
        self._redrawn |= has_written([each for each in missing if each.volatile or each.is_control])
        try:
            with connection.watched():
                for change in missing:
                    if error := _run_again(connection, change, limits):
                        return error
                    self._made.append(change)
        finally:
            if len(self._made) < len(changes):
                self.drop()
        return None

    def _connected(self) -> Connection:
        self._copy = self._copy or self._new_copy()
        if self._connection is None or self._connection.closed:
            self.disconnect()
            self._connection = self._copy.connect()
            defined = self._connection.execute(DEFINITIONS[self._connection.dialect], _QUICK).rows
            self._volatile_schema = any(VOLATILE.search(sql or "") for (sql,) in defined)
            # A setting that was made in a transaction ends as that did.
            for change in self._made:
                if change.is_setting or change.is_control:
                    _run_again(self._connection, change, _QUICK)
                elif change.failed:
                    _run_again(self._connection, change._replace(sql=_FAIL), _QUICK)
        return self._connection


def _run_again(connection: Connection, change: Change, limits: Limits) -> str | None:
    """Gives the error, if it had none the first time."""
    connection.prepare(limits)
    error = connection.execute(change.sql, replace(limits, rows=0, drain=True)).error
    if change.transaction is Transaction.FAILED:
        connection.execute(_FAIL, _QUICK)
    elif change.failed and not change.transaction and connection.in_transaction:
        connection.execute("ROLLBACK", _QUICK)
    return error if connection.closed or not change.failed else None


def _run(
    connection: Connection, statement: lexer.Statement, limits: Limits, transaction: Transaction
) -> tuple[Result, bool]:
    """The result, and whether the statement may have changed anything."""
    writes = not statement.may_be_read or not _WRITES.isdisjoint(map(str.lower, statement.tokens))
    # Stopping at the row cap would undo a write.
    limits = replace(limits, drain=writes, gentle=True)
    try:
        if writes or connection.dialect is Dialect.SQLITE or transaction is Transaction.FAILED:
            result = connection.execute(statement.text, limits)
            return result, writes and not (_is_mistyped(result) or _was_stopped(connection, result))
        return _query(connection, statement.text, limits, nested=bool(transaction))
    except CancelledError:
        return Result(error="Cancelled."), False


def _query(connection: Connection, text: str, limits: Limits, nested: bool) -> tuple[Result, bool]:
    """A query can write through a function, and only PostgreSQL knows whether it did."""
    if nested:
        writers = connection.execute(f"{_MARK}; {_WRITERS}", _QUICK).rows
        result = connection.execute(text, limits)
        if result.error:
            return result, False
        wrote = not result.truncated and connection.execute(_WRITERS, _QUICK).rows != writers
        connection.execute(_UNDO if result.truncated else _RELEASE, _QUICK)
        return result, wrote
    connection.execute("BEGIN", _QUICK)
    result = connection.execute(text, limits)
    whole = not result.error and not result.truncated
    wrote = whole and connection.execute(_HAS_WRITTEN, _QUICK).rows == (("t",),)
    ending = "COMMIT" if whole else "ROLLBACK"
    if connection.in_transaction and (ended := connection.execute(ending, _QUICK)).error:
        return ended, False
    return result, wrote


def _is_mistyped(result: Result) -> bool:
    state = result.sqlstate or ""
    return state in ("SQLITE_ERROR", "25P02") or state.startswith("42")


def _was_stopped(connection: Connection, result: Result) -> bool:
    """By a limit or a cancel. Such a statement is never run again."""
    return connection.closed or result.timed_out or result.sqlstate in _DISK_FULL


def _change(
    connection: Connection, statement: lexer.Statement, result: Result, before: Transaction
) -> Change:
    """How the statement is run again, and the transaction that it leaves."""
    fails = bool(result.error) and connection.dialect is Dialect.POSTGRES
    if _was_stopped(connection, result):
        return Change(_FAIL, True, Transaction.FAILED if before and fails else before)
    after = Transaction.FAILED if fails else Transaction.OPEN
    return Change(
        statement.text, bool(result.error), after if connection.in_transaction else Transaction.NONE
    )


def _notices(
    statement: lexer.Statement, result: Result, before: Transaction, after: Transaction
) -> list[str]:
    verb = statement.tokens[0].lower()
    if result.error:
        return ["The error rolled the transaction back."] if before and not after else []
    if verb in _ENDINGS and not before:
        return [
            f"No transaction was open, so {verb.upper()} did nothing. "
            "Without BEGIN, each statement commits by itself."
        ]
    if verb in ("commit", "end") and before is Transaction.FAILED:
        return ["The transaction had failed, so it was rolled back, and nothing was committed."]
    return []
