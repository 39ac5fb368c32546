"""Run a phase's test cases, which are code, in a process of their own.

The process gets no connection and no password. It sends its SQL here, and that runs in the
session that ran the submission, under the same role and limits.
"""

import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import psycopg

from birdplay.db.connection import Connection
from birdplay.db.installation import zone_variables
from birdplay.db.result import Limits, Result
from birdplay.errors import CancelledError
from birdplay.grading.testcases.host import Host
from birdplay.settings import MAX_PROCESS_BYTES
from birdplay.tasks.task import Phase


class Failure(NamedTuple):
    reason: str
    assertion: str | None = None
    timed_out: bool = False


class TestProcess:
    """For one run. Whatever the tests start ends with it."""

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(
            prefix="birdplay-test-", ignore_cleanup_errors=True
        )
        self._host = Host.take()
        self._finished, self._reusable = threading.Event(), True
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        if self._reusable:
            self._host.give_back()
        else:
            self._host.close()
        self._folder.cleanup()

    def run(
        self,
        phase: Phase,
        submission: Sequence[str],
        result: Result,
        connection: Connection,
        limits: Limits,
    ) -> Failure | None:
        """Why the first failing test failed, or None if all pass within `limits.seconds`."""
        deadline = time.monotonic() + limits.seconds
        self._reusable = False
        guard = threading.Thread(target=self._guard, args=(deadline, limits), daemon=True)
        guard.start()
        request = self._host.begin(
            {
                "folder": self._folder.name,
                "tests": phase.tests,
                "environment": zone_variables(connection.time_zone),
                "pred_sqls": submission,
                "sol_sqls": phase.gold,
                "db_name": connection.database,
                "dialect": connection.dialect,
                "result": _portable(result),
                "seconds": limits.seconds,
                "memory": MAX_PROCESS_BYTES,
            }
        )
        while request and "sql" in request:
            left = replace(limits, seconds=deadline - time.monotonic())
            if request["commit"]:
                answer = connection.run([request["sql"]], left)
            else:
                answer = connection.execute(request["sql"], left)
            request = self._host.exchange(_portable(answer))
        if limits.cancel and limits.cancel.is_set():
            raise CancelledError
        if time.monotonic() >= deadline:
            reason = f"The test cases were stopped at their time limit of {limits.seconds:g} s."
            return Failure(reason, timed_out=True)
        if not request or "failure" not in request:
            return Failure("The test cases ended their own process.")
        self._finished.set()
        guard.join()  # Or it could kill the host's next copy.
        self._reusable = True
        reason = request["failure"]
        return Failure(reason, request.get("assertion") or None) if reason else None

    def _guard(self, deadline: float, limits: Limits) -> None:
        while not self._finished.wait(0.05):
            if time.monotonic() >= deadline or (limits.cancel and limits.cancel.is_set()):
                self._host.kill()


def _portable(result: Result) -> dict[str, Any]:
    fields = ("columns", "rows", "row_count", "error", "sqlstate", "timed_out")
    try:
        kind: type[Exception] = psycopg.errors.lookup(result.sqlstate or "")
    except KeyError:
        kind = psycopg.DatabaseError
    kinds = [each.__name__ for each in kind.__mro__ if issubclass(each, psycopg.Error)]
    return {"error_kinds": kinds, **{name: getattr(result, name) for name in fields}}
