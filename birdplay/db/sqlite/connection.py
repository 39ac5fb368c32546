"""Run untrusted SQL on a SQLite file, with the limits on time, rows and disk inside."""

import contextlib
import marshal
import subprocess
import threading
import time
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Literal

from birdplay.db import lexer
from birdplay.db.connection import NO_STATEMENT, TIME_UP, Connection
from birdplay.db.cores import on_every_core
from birdplay.db.disk import OverQuotaError, Quota
from birdplay.db.installation import zone_variables
from birdplay.db.priority import Priority
from birdplay.db.result import Limits, Result
from birdplay.db.sqlite import cells
from birdplay.db.subprocesses import bare_environment, python_command
from birdplay.errors import CancelledError
from birdplay.settings import MAX_PROCESS_BYTES, MAX_RESULT_BYTES
from birdplay.tasks.dataset import Dialect

_POLL_SECONDS = 0.05
# The process stops most SQL by itself, and then stays usable.
_GRACE_SECONDS = 1.0
_MOST_ERROR_CHARACTERS = 2_000
_IDLE_ENDINGS = ("commit", "rollback", "end")


class SqliteConnection(Connection):
    dialect = Dialect.SQLITE

    @on_every_core()
    def __init__(
        self,
        path: Path,
        time_zone: str,
        mode: Literal["write", "read", "reversed"],
        quota: Quota,
        note: Path,
    ) -> None:
        """`reversed` reads as well, but scans backwards wherever no order is asked for.

        The size of its temporary files is kept in `note`, and they lie in that folder.
        """
        self.database = str(path)
        self.path = path.resolve()
        """A reader may be given another file between two runs."""
        self.time_zone = time_zone
        self._quota = quota
        self._note = note
        self._in_transaction = False
        self._replies: SimpleQueue[dict[str, Any] | None] = SimpleQueue()
        # No one file can pass the quota, even between two measurements.
        limits = (MAX_PROCESS_BYTES, MAX_RESULT_BYTES, path.stat().st_size + int(quota.allowance))
        self._process = subprocess.Popen(
            python_command("birdplay.db.sqlite.worker", self.path, mode, note, *limits),
            env=bare_environment()
            | zone_variables(time_zone)
            | {"SQLITE_TMPDIR": str(note.parent)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self.priority = Priority(self._process.pid)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def closed(self) -> bool:
        return self._process.poll() is not None

    @property
    def in_transaction(self) -> bool:
        return self._in_transaction and not self.closed

    def close(self) -> None:
        self._process.kill()
        self._listener.join()
        with contextlib.suppress(OSError), self._process:
            self._note.unlink(missing_ok=True)

    def execute(self, text: str, limits: Limits) -> Result:
        if self.closed:
            return Result(error="The connection to the database has been closed.")
        if "\0" in text:
            return Result(error="The SQL holds a NUL character, which SQLite does not allow.")
        deadline = time.monotonic() + limits.seconds
        statements = lexer.split(text, self.dialect)
        result = Result(error=NO_STATEMENT)
        for statement in statements:
            if statement.outline in _IDLE_ENDINGS and not self.in_transaction:
                result = Result(status=statement.outline.upper())  # As PostgreSQL has it.
                continue
            drain = limits.drain or statement is not statements[-1] or not statement.may_be_read
            left = replace(limits, seconds=deadline - time.monotonic(), drain=drain)
            if (result := self._statement(statement, left)).error:
                break
        return result

    def _statement(self, statement: lexer.Statement, limits: Limits) -> Result:
        reply = self._exchange(statement.text.encode(errors="replace").decode(), limits)
        if isinstance(reply, Result):
            return reply
        if reply.get("code") == "SQLITE_IOERR_WRITE":  # The limit on one file's length.
            self.close()
            return self._quota.failure
        self._in_transaction = reply["in_transaction"]
        if "error" in reply:
            if reply["code"] == "SQLITE_INTERRUPT":
                return TIME_UP
            position = None if reply["position"] is None else statement.start + reply["position"]
            error = reply["error"][:_MOST_ERROR_CHARACTERS]
            error += ". Other files, and most PRAGMAs, are out of reach here." * (
                reply["code"] == "SQLITE_AUTH"
            )
            return Result(error=error, sqlstate=reply["code"], error_position=position)
        verb = statement.tokens[0].upper()
        if reply["names"] is None:
            counted = verb in ("INSERT", "UPDATE", "DELETE", "REPLACE", "WITH")
            status = f"{verb} {reply['changes']}" if counted else verb
            return Result(status=status, row_count=reply["changes"] if counted else None)
        columns, rows = cells.as_text(reply["names"], reply["rows"])
        truncated = reply["count"] > len(rows)
        count = reply["count"] if limits.drain or not truncated else None
        return Result(columns, rows, truncated, count, status=verb, inner_seconds=reply["seconds"])

    def _exchange(self, sql: str, limits: Limits) -> dict[str, Any] | Result:
        """The process's reply, or the result of its having none."""
        assert self._process.stdin
        seconds = max(0.0, limits.seconds)
        job = {"sql": sql, "path": str(self.path), "seconds": seconds}
        caps = {"rows": limits.rows, "size": limits.size, "drain": limits.drain}
        deadline = (began := time.monotonic()) + seconds + _GRACE_SECONDS
        with contextlib.suppress(OSError):  # The listener will say that the process has gone.
            self._process.stdin.write(marshal.dumps(job | caps))
            self._process.stdin.flush()
        self._quota.begin()
        usable = False
        try:
            while True:
                if limits.cancel and limits.cancel.is_set():
                    raise CancelledError
                if time.monotonic() > deadline:
                    return TIME_UP
                self._quota.glance()
                self.priority.consider(time.monotonic() - began)
                with contextlib.suppress(Empty):
                    if (reply := self._replies.get(timeout=_POLL_SECONDS)) is None:
                        return Result(error="The SQL needed more memory than it may have.")
                    self._quota.end()
                    usable = True
                    return reply
        except OverQuotaError:
            return self._quota.failure
        finally:
            if not usable:
                self.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with contextlib.suppress(EOFError, ValueError, OSError):
            while True:
                self._replies.put(marshal.load(self._process.stdout))
        self._replies.put(None)
