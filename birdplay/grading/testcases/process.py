"""Run a phase's test cases, which are code, in a process of their own.

The process gets no connection and no password. It sends its SQL here, and that runs in the
session that ran the submission, under the same role and limits.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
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
from birdplay.db.subprocesses import bare_environment, python_command
from birdplay.errors import CancelledError
from birdplay.settings import MAX_PROCESS_BYTES
from birdplay.tasks.task import Phase


class Failure(NamedTuple):
    reason: str
    assertion: str | None = None
    timed_out: bool = False


class TestProcess:
    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(
            prefix="birdplay-test-", ignore_cleanup_errors=True
        )
        self._process = subprocess.Popen(
            python_command("birdplay.grading.testcases.scope"),
            cwd=self._folder.name,
            env=bare_environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._finished = threading.Event()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self._kill()
        with contextlib.suppress(OSError), self._process:
            pass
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
        threading.Thread(target=self._guard, args=(deadline, limits), daemon=True).start()
        request = self._exchange(
            {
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
            request = self._exchange(_portable(answer))
        if limits.cancel and limits.cancel.is_set():
            raise CancelledError
        if time.monotonic() >= deadline:
            reason = f"The test cases were stopped at their time limit of {limits.seconds:g} s."
            return Failure(reason, timed_out=True)
        if not request:
            return Failure("The test cases ended their own process.")
        reason = request["failure"]
        return Failure(reason, request.get("assertion") or None) if reason else None

    def _exchange(self, message: dict[str, Any]) -> dict[str, Any] | None:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()
            return dict(json.loads(self._process.stdout.readline()))
        except (OSError, ValueError):
            return None

    def _guard(self, deadline: float, limits: Limits) -> None:
        while not self._finished.wait(0.05):
            if time.monotonic() >= deadline or (limits.cancel and limits.cancel.is_set()):
                self._kill()
                return

    def _kill(self) -> None:
        with contextlib.suppress(OSError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)


def _portable(result: Result) -> dict[str, Any]:
    fields = ("columns", "rows", "row_count", "error", "sqlstate", "timed_out")
    try:
        kind: type[Exception] = psycopg.errors.lookup(result.sqlstate or "")
    except KeyError:
        kind = psycopg.DatabaseError
    kinds = [each.__name__ for each in kind.__mro__ if issubclass(each, psycopg.Error)]
    return {"error_kinds": kinds, **{name: getattr(result, name) for name in fields}}
