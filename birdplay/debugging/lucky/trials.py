"""Run SQL on changed rows in one private copy, and roll each change back."""

import time
from collections.abc import Sequence
from dataclasses import replace

from birdplay.db.connection import Connection
from birdplay.db.result import Limits, Result, TextRow
from birdplay.debugging.lucky.rows import Changes, Row, preconditions, statements
from birdplay.debugging.lucky.schema import Relation
from birdplay.errors import CancelledError
from birdplay.tasks.dataset import Dialect

_SHARE_OF_ONE_RUN = 0.25


class OutOfTimeError(Exception):
    pass


class Trials:
    def __init__(self, connection: Connection, limits: Limits) -> None:
        """`limits.seconds` is for all of them together."""
        self.dialect = connection.dialect
        self._connection = connection
        self._limits = limits
        self._deadline = time.monotonic() + limits.seconds
        self._base: Changes = ()
        self._made: Changes | None = None
        """What stands on top of the base. None when that has to be rolled back."""
        self._asked: dict[str, Sequence[TextRow]] = {}

    def start_from(self, base: Changes) -> None:
        """Every later run sees these changes, before its own."""
        self._execute("ROLLBACK")
        self._base, self._made, self._asked = base, None, {}

    def run(self, sql: str, changes: Changes = (), *, writes: bool = False) -> Result:
        if not self._connection.in_transaction and (begun := self._begin()).error:
            return begun
        steps = []
        if writes or changes != self._made:
            steps = ["ROLLBACK TO trial", *statements(changes)]
            if self.dialect is Dialect.POSTGRES and not writes:
                steps.append("SET LOCAL transaction_read_only = on")
        result = self._execute(";\n".join([*steps, sql]))
        self._made = None if writes or result.error else changes
        return result

    def ask(self, sql: str, changes: Changes = ()) -> Sequence[TextRow]:
        """The rows of a query that only guides the search, so that one that fails has none."""
        if changes:
            return self.run(sql, changes).rows
        if sql not in self._asked:
            self._asked[sql] = self.run(sql).rows
        return self._asked[sql]

    def rows(self, relation: Relation, where: str, most: int) -> list[Row]:
        names = ", ".join(column.sql_name for column in relation.columns)
        found = self.ask(
            f"SELECT {names} FROM {relation.table.sql_name} AS t WHERE {where} "
            f"ORDER BY {relation.row_id('t')} LIMIT {most}"
        )
        return [Row(relation, cells) for cells in found]

    def keep_the_keys(self, changes: Changes) -> bool:
        """Whether each of them, in its turn, changes one row and breaks no constraint."""
        done: Changes = ()
        for change in changes:
            holds = " AND ".join(preconditions(change)) or "1 = 1"
            if not self.run(f"SELECT 1 WHERE {holds}", done).rows:
                return False
            done += (change,)
        return True

    def _begin(self) -> Result:
        steps = ["BEGIN", *statements(self._base), "SAVEPOINT trial"]
        if self.dialect is Dialect.POSTGRES:
            # The server's own time-out ends a slow run and keeps the connection. Ours would not.
            longest = round(self._limits.seconds * _SHARE_OF_ONE_RUN * 1000)
            steps[1:1] = ["SET CONSTRAINTS ALL IMMEDIATE", f"SET statement_timeout = {longest}"]
        if (result := self._execute(";\n".join(steps))).error:
            self._execute("ROLLBACK")
        self._made = None
        return result

    def _execute(self, sql: str) -> Result:
        if self._limits.cancel and self._limits.cancel.is_set():
            raise CancelledError
        left = self._deadline - time.monotonic()
        if left <= 0 or self._connection.closed:
            raise OutOfTimeError
        if self.dialect is Dialect.SQLITE:
            left = min(left, self._limits.seconds * _SHARE_OF_ONE_RUN)
        return self._connection.execute(sql, replace(self._limits, seconds=left))
