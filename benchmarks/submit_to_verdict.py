"""Time from a right submission to its verdict: birdplay against the official way of resetting.

Both sides use one server and one template, and take turns. The official side is a lower bound on
the harness: its three resets by `psql`, `dropdb` and `createdb`, its queries and its comparison,
without its HTTP services. Ours is a whole `Session.act`, with the strict verdict and the write to
the store.
"""

import argparse
import secrets
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import Any

import psycopg2

from benchmarks.setting import Server, with_alien
from birdplay import Workspace
from birdplay.grading import official
from birdplay.grading.cleaning import clean
from birdplay.tasks.task import Phase

TARGETS = {"5": 8.0, "M_1": 2.0}


class OfficialWay:
    def __init__(self, workspace: Workspace) -> None:
        sandboxes = workspace._runtime.sandboxes
        self._template = sandboxes.templates.ensure(workspace.dataset("alien").database("alien"))
        self._working, self._snapshot = sandboxes.cluster.new_name(), sandboxes.cluster.new_name()
        self._server = Server(workspace)

    def submit(self, phase: Phase, sql: str) -> bool:
        self._reset(self._working, self._template)
        with closing(self._connect()) as connection:
            passed = self._judge(connection, phase, sql)
        # A pass is then replayed on a fresh copy, which is kept as the start of phase 2.
        self._reset(self._working, self._template)
        with closing(self._connect()) as connection:
            _rows(connection, [sql])
        self._reset(self._snapshot, self._working)
        return passed

    def _judge(self, connection: Any, phase: Phase, sql: str) -> bool:
        _rows(connection, [sql])
        if not phase.tests:
            given, wanted = (
                official.normalise(_rows(connection, list(map(clean, side))))
                for side in ([sql], phase.gold)
            )
            return official.matches(given, wanted, ordered=phase.conditions.order)
        for source in phase.tests:
            scope: dict[str, Any] = {
                "execute_queries": lambda text, *_: (_rows(connection, [text]), None, False)
            }
            exec(source, scope)
            scope["test_case"]([sql], phase.gold, self._working, connection)
        return True

    def _connect(self) -> Any:
        return psycopg2.connect(dbname=self._working, **self._server.login)

    def _reset(self, database: str, template: str) -> None:
        end = f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '{database}'"
        self._server.run("psql", "--no-psqlrc", "--dbname=postgres", "--command", end)
        self._server.run("dropdb", "--if-exists", database)
        self._server.run("createdb", "--template", template, database)


def _rows(connection: Any, texts: Sequence[str]) -> list[Any]:
    with connection, connection.cursor() as cursor:
        for text in texts:
            cursor.execute(text)
        return list(cursor.fetchmany(official.COMPARED_ROWS)) if cursor.description else []


def _timed(submit: Callable[[], bool]) -> float:
    time.sleep(0.3)  # Lets the other side's clean-up end, so that neither pays for it.
    started = time.perf_counter()
    if not submit():
        sys.exit("A right answer was not accepted.")
    return (time.perf_counter() - started) * 1000


def measure(workspace: Workspace, task: str, rounds: int) -> tuple[list[float], list[float]]:
    phase = workspace.dataset("alien").task(task).phase(1)
    baseline = OfficialWay(workspace)
    theirs, ours = [], []
    for _ in range(rounds):
        # Other text each time, so that no cache of answers could help.
        sql = f"/* {secrets.token_hex(8)} */ {phase.gold[0]}"
        theirs.append(_timed(partial(baseline.submit, phase, sql)))
        session = workspace.start_session("alien", task)
        ours.append(_timed(lambda: not session.act("submit_sql", sql=sql).failed))  # noqa: B023
    return theirs, ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    arguments = with_alien(parser)
    missed = False
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        workspace.import_dataset(arguments.folder, "alien", trust_tests=True)
        print(f"PostgreSQL {workspace.server_version()}, medians of {arguments.rounds} rounds")
        for task, target in TARGETS.items():
            theirs, ours = measure(workspace, task, arguments.rounds)
            ratio = statistics.median(theirs) / statistics.median(ours)
            missed = missed or ratio < target
            print(
                f"task {task}: official way {statistics.median(theirs):.0f} ms, "
                f"birdplay {statistics.median(ours):.0f} ms (its first: {ours[0]:.0f} ms), "
                f"{ratio:.1f} times faster (target {target:g})"
            )
    sys.exit(missed)


if __name__ == "__main__":
    main()
