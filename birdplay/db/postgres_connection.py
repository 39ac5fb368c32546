"""Run untrusted SQL on PostgreSQL, with the limits on time, rows and disk inside it."""

import contextlib
import selectors
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace

import psycopg
from psycopg import pq
from psycopg.pq.abc import PGresult

from birdplay.db import extensions, lexer
from birdplay.db.connection import NO_STATEMENT, TIME_UP, Connection, name_limit, remaining
from birdplay.db.disk import OverQuotaError, Quota
from birdplay.db.priority import Priority, yield_to_pages
from birdplay.db.result import Column, Limits, Result, TextRow
from birdplay.errors import CancelledError
from birdplay.tasks.dataset import Dialect

_POLL_SECONDS = 0.1
_MOST_ERROR_CHARACTERS = 2_000
_CELL_OVERHEAD_BYTES = 16
_COPYING = (pq.ExecStatus.COPY_IN, pq.ExecStatus.COPY_OUT, pq.ExecStatus.COPY_BOTH)


class _TimeUpError(Exception):
    pass


@dataclass
class _Rows:
    """One statement's rows, kept while they fit the limits and counted after that."""

    limits: Limits
    kept: list[TextRow] = field(default_factory=list)
    count: int = 0
    size: int = 0

    @property
    def truncated(self) -> bool:
        return self.count > len(self.kept)

    def add(self, row: PGresult) -> None:
        full = self.truncated or self.count >= self.limits.rows
        self.count += 1
        yield_to_pages(self.count)
        if full:
            return
        cells = [row.get_value(0, index) for index in range(row.nfields)]
        self.size += sum(len(cell or b"") + _CELL_OVERHEAD_BYTES for cell in cells)
        if self.size <= self.limits.size:
            self.kept.append(tuple(None if cell is None else _text(cell) for cell in cells))


class PostgresConnection(Connection):
    """A connection under a role of its own.

    SQL can change its own `statement_timeout` and PL/pgSQL can catch a cancel, so the only way
    that we stop it is `end_backend`, after which the connection is closed for good.
    """

    dialect = Dialect.POSTGRES

    def __init__(
        self,
        connection: psycopg.Connection,
        time_zone: str,
        quota: Quota,
        end_backend: Callable[[], None],
        outage_check: Callable[["PostgresConnection"], AbstractContextManager[None]],
        *,
        local: bool = False,
    ) -> None:
        self._priority = Priority(connection.info.backend_pid if local else None)
        self._quota = quota
        self._outage_check = outage_check
        self._connection = connection
        self._pg = connection.pgconn
        self._end_backend = end_backend
        self.database = connection.info.dbname
        self.time_zone = time_zone
        self.lost = False
        """Whether the server went without a word, which no SQL can make it do."""
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._pg.socket, selectors.EVENT_READ)

    @property
    def closed(self) -> bool:
        return self._connection.closed

    @property
    def in_transaction(self) -> bool:
        return not self.closed and self._pg.transaction_status != pq.TransactionStatus.IDLE

    def close(self) -> None:
        self._selector.close()
        self._connection.close()

    def watched(self) -> AbstractContextManager[None]:
        return self._outage_check(self)

    def prepare(self, limits: Limits) -> Result:
        return Result() if self.in_transaction else self.execute(_backstop(limits), limits)

    def begin_reading(self, limits: Limits, waiting: Limits | None = None) -> Result:
        """For SQL that will have those `limits`. This step has them too, or those of `waiting`."""
        # Once a transaction has run a query, it can no longer be made writable.
        return self.execute(f"BEGIN READ ONLY; {_backstop(limits)}; SELECT", waiting or limits)

    def read(self, statements: Sequence[str], limits: Limits) -> Result:
        """Run single statements in a read-only transaction that they cannot end, then undo it."""
        started = time.monotonic()
        result = Result() if self.in_transaction else self.begin_reading(limits)
        for number, statement in enumerate(statements, 1):
            if result.error:
                break
            left = remaining(limits, started, drain=limits.drain or number < len(statements))
            result = self.execute(statement, left, single=True)
        seconds = time.monotonic() - started
        for reset in ("ROLLBACK", "DISCARD ALL"):
            if self._priority.lowered or (not self.closed and self.execute(reset, limits).error):
                self.close()
        return replace(name_limit(result, limits), seconds=seconds)

    def execute(self, text: str, limits: Limits, *, single: bool = False) -> Result:
        """Send one text as it is. With `single`, the server refuses more than one statement."""
        if self.closed:
            return Result(error="The connection to the database has been closed.")
        if "\0" in text:
            return Result(error="The SQL holds a NUL character, which PostgreSQL does not allow.")
        try:
            if single:
                self._pg.send_query_params(text.encode(errors="replace"), None)
            else:
                self._pg.send_query(text.encode(errors="replace"))
            # One row at a time: a batch of rows could be of any size.
            self._pg.set_single_row_mode()
            self._quota.begin()
            result = self._collect(text, limits)
            # Measuring takes longer than most statements, and our own setting writes nothing.
            if not self.closed and text != _backstop(limits):
                self._quota.end()
            if "temp_file_limit" in (result.error or "") and result.sqlstate == "53400":
                raise OverQuotaError
            return result
        except OverQuotaError:
            self._abandon()
            return self._quota.failure
        except _TimeUpError:
            self._abandon()
            return TIME_UP
        except psycopg.OperationalError:
            self.close()
            self.lost = True
            return Result(error="The connection to the database was lost.")
        except BaseException:
            self._abandon()
            raise

    def _collect(self, text: str, limits: Limits) -> Result:
        result = Result(error=NO_STATEMENT)
        rows = _Rows(limits)
        finished = 0
        stop_at_cap: bool | None = None
        for part in (parts := self._parts(limits)):
            status = part.status
            if status == pq.ExecStatus.SINGLE_TUPLE:
                rows.add(part)
                if rows.truncated and stop_at_cap is None:
                    stop_at_cap = not limits.drain and finished + 1 >= len(lexer.split(text))
                if stop_at_cap:
                    self._stop(parts, limits)
                    return Result(_columns(part), tuple(rows.kept), truncated=True)
            elif status in (pq.ExecStatus.TUPLES_OK, pq.ExecStatus.COMMAND_OK):
                returns_rows = status == pq.ExecStatus.TUPLES_OK
                result = Result(
                    columns=_columns(part) if returns_rows else None,
                    rows=tuple(rows.kept),
                    truncated=rows.truncated,
                    row_count=rows.count if returns_rows else part.command_tuples,
                    status=_text(part.command_status),
                )
                rows, finished, stop_at_cap = _Rows(limits), finished + 1, None
            elif status in _COPYING:
                self._abandon()
                return Result(error="COPY to or from the client is not supported here.")
            elif status == pq.ExecStatus.FATAL_ERROR:
                result = _failure(part)
                if part.error_field(pq.DiagnosticField.SEVERITY_NONLOCALIZED) != b"ERROR":
                    self._abandon()
                    break
        return result

    def _parts(self, limits: Limits) -> Iterator[PGresult]:
        deadline = time.monotonic() + limits.seconds
        while self._pg.flush():
            self._wait(deadline, limits, 0.001)
        while True:
            while self._pg.is_busy():
                self._wait(deadline, limits, _POLL_SECONDS)
            part = self._pg.get_result()
            if part is None:
                return
            yield part

    def _wait(self, deadline: float, limits: Limits, longest: float) -> None:
        if limits.cancel and limits.cancel.is_set():
            raise CancelledError
        left = deadline - time.monotonic()
        if left <= 0:
            raise _TimeUpError
        self._quota.glance()
        self._priority.consider(limits.seconds - left)
        self._selector.select(min(left, longest))
        self._pg.consume_input()
        # libpq would otherwise queue the SQL's notifications without bound.
        while self._pg.notifies():
            pass

    def _stop(self, parts: Iterator[PGresult], limits: Limits) -> None:
        if limits.gentle:
            with contextlib.suppress(_TimeUpError):
                self._connection.cancel_safe()
                deque(parts, maxlen=0)
                return
        self._abandon()

    def _abandon(self) -> None:
        self.close()
        self._end_backend()


def _backstop(limits: Limits) -> str:
    """Ends ordinary SQL even if this process is killed before it can."""
    return f"SET statement_timeout = {round((limits.seconds + 5) * 1000)}"


def _text(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")


def _columns(part: PGresult) -> tuple[Column, ...]:
    return tuple(Column(_text(part.fname(i)), part.ftype(i)) for i in range(part.nfields))


def _failure(part: PGresult) -> Result:
    message = _text(part.error_message[:_MOST_ERROR_CHARACTERS]).removeprefix("ERROR:").strip()
    if extension := extensions.absent_from(message):
        message = extensions.why_absent(extension)
    position = part.error_field(pq.DiagnosticField.STATEMENT_POSITION)
    return Result(
        error=message,
        sqlstate=_text(part.error_field(pq.DiagnosticField.SQLSTATE)),
        error_position=int(position) - 1 if position else None,
    )
