"""A copy of a database that keeps one person's changes, and the SQL that they run on it."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from birdplay.db import lexer
from birdplay.db.connection import NO_STATEMENT, Connection, name_limit, remaining
from birdplay.db.result import Limits, Result
from birdplay.db.snapshot import Copy
from birdplay.errors import CancelledError
from birdplay.tasks.dataset import Dialect

_WRITES = frozenset({"insert", "update", "delete", "merge", "replace", "into", "set_config"})
_TEMPORARY = re.compile(r"(?i)\b(temp|temporary|prepare|set_config)\b")
_SETTING = re.compile(r"(?i)(set|reset|pragma)\b")
_HAS_WRITTEN = "SELECT pg_current_xact_id_if_assigned() IS NOT NULL"
_QUICK = Limits(seconds=30)


class Change(NamedTuple):
    sql: str
    failed: bool = False
    """Even so it may have used up a sequence's numbers, or on SQLite have kept some rows."""


@dataclass
class Batch:
    """What came of one text."""

    results: list[tuple[lexer.Statement, Result]] = field(default_factory=list)
    """Up to the first error."""
    changes: list[Change] = field(default_factory=list)
    """The statements that would bring another copy to the same state."""
    left_open: bool = False
    """Whether a transaction had to be ended: committed, or after an error rolled back."""


class Private:
    def __init__(self, new_copy: Callable[[], Copy]) -> None:
        self._new_copy = new_copy
        self._copy: Copy | None = None
        self._connection: Connection | None = None
        self._made: list[Change] = []

    def disconnect(self) -> None:
        if self._connection:
            self._connection.close()

    def drop(self) -> None:
        self.disconnect()
        copy, self._copy, self._connection, self._made = self._copy, None, None, []
        if copy:
            copy.drop()

    def catch_up(self, changes: Sequence[Change], limits: Limits) -> str | None:
        """Come to the state after just these changes. Gives the error, if one of them fails."""
        # Temporary tables go with their connection, which a time-out or a cancel ends.
        lost = self._connection and self._connection.closed
        if list(changes[: len(self._made)]) != self._made or (
            lost and any(_TEMPORARY.search(each.sql) for each in self._made)
        ):
            self.drop()
        connection = self._connected()
        quiet = replace(limits, rows=0, drain=True)
        try:
            with connection.watched():
                for change in changes[len(self._made) :]:
                    if (error := connection.execute(change.sql, quiet).error) and not change.failed:
                        return error
                    self._made.append(change)
        finally:
            if len(self._made) < len(changes):
                self.drop()
        return None

    def run(self, text: str, limits: Limits) -> Batch:
        """Each statement commits by itself. A cancel is one more error, as earlier ones stand."""
        connection, batch, started = self._connected(), Batch(), time.monotonic()
        statements = lexer.split(text, connection.dialect)
        if not statements:
            return Batch([(lexer.Statement("", 0, 0, ()), Result(error=NO_STATEMENT))])
        with connection.watched():
            connection.prepare(limits)
            began = False
            for statement in statements:
                before = time.monotonic()
                result, changed = _run(connection, statement, remaining(limits, started))
                result = replace(name_limit(result, limits), seconds=time.monotonic() - before)
                batch.results.append((statement, result))
                batch.changes += [Change(statement.text, bool(result.error))] * changed
                if result.error:
                    break
                began = connection.in_transaction
            if began:
                _end_transaction(connection, batch)
        self._made += batch.changes
        return batch

    def ask(self, query: str, limits: Limits) -> Result:
        """Run one query of our own making, which changes nothing."""
        connection = self._connected()
        with connection.watched():
            return name_limit(connection.execute(query, limits), limits)

    def _connected(self) -> Connection:
        self._copy = self._copy or self._new_copy()
        if self._connection is None or self._connection.closed:
            self.disconnect()
            self._connection = self._copy.connect()
            for change in self._made:
                if _SETTING.match(change.sql):
                    self._connection.execute(change.sql, _QUICK)
        return self._connection


def _run(connection: Connection, statement: lexer.Statement, limits: Limits) -> tuple[Result, bool]:
    """The result, and whether the statement may have changed anything."""
    writes = not statement.may_be_read or not _WRITES.isdisjoint(map(str.lower, statement.tokens))
    # Stopping at the row cap would undo a write, or a transaction.
    limits = replace(limits, drain=writes or connection.in_transaction, gentle=True)
    # A query can write through a function, and only the server knows whether it did.
    watching = not limits.drain and connection.dialect is Dialect.POSTGRES
    try:
        if watching:
            connection.execute("BEGIN", _QUICK)
        result = connection.execute(statement.text, limits)
    except CancelledError:
        return Result(error="Cancelled."), False
    if not watching:
        mistyped = result.sqlstate == "SQLITE_ERROR" or (result.sqlstate or "").startswith("42")
        return result, limits.drain and not (mistyped or result.timed_out or connection.closed)
    whole = not result.error and not result.truncated
    wrote = whole and connection.execute(_HAS_WRITTEN, _QUICK).rows == (("t",),)
    ending = "COMMIT" if whole else "ROLLBACK"
    if connection.in_transaction and (ended := connection.execute(ending, _QUICK)).error:
        return ended, False
    return result, wrote


def _end_transaction(connection: Connection, batch: Batch) -> None:
    statement, last = batch.results[-1]
    ended = connection.execute("ROLLBACK" if last.error else "COMMIT", _QUICK)
    if ended.error and not last.error:
        batch.results[-1] = (statement, ended)
    if connection.in_transaction:
        connection.execute("ROLLBACK", _QUICK)
    batch.changes.append(Change("ROLLBACK" if last.error or ended.error else "COMMIT"))
    batch.left_open = True
