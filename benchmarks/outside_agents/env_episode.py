"""A whole scripted episode through `Env`, against its bare SQL.

Each episode reads the schema and a definition, asks the user, tries a query and its first answer,
and submits the answers to both phases. Every round asks another question and sends other text, so
that no cache of answers could help. The golds have been graded before, as they have for all but a
task's first episode.

Alien's task 5 only reads. Its bare SQL is those four statements, each run once and fetched on an
open psycopg connection. M_1 writes, so its bare SQL also has what no environment can do without:
each of the three writes gets a new copy of the database, and each submission its tests' queries.
"""

import json
import re
import secrets
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import psycopg

from benchmarks.setting import Server
from birdplay import Env, Workspace
from birdplay.tasks.task import Task

TARGET = 2.0
TASK, WRITING = "5", "M_1"
_ROUNDS = {TASK: 60, WRITING: 20}
_TERMS = {
    TASK: "Signal Stability Metric (SSM)",
    WRITING: "Detection Instrument Sensitivity Factor (DISF)",
}
_QUESTIONS = Path(__file__).parent.parent / "replies" / "alien.jsonl"
Script = list[dict[str, Any]]


def scripts(task: Task) -> Iterator[Script]:
    name, (first, second) = task.instance_id, (task.phase(n).gold[0] for n in (1, 2))
    asked = map(json.loads, _QUESTIONS.read_text("utf-8").splitlines())
    for question in cycle(e["question"] for e in asked if (e["task"], e["phase"]) == (name, 1)):
        yield [
            _action("get_schema"),
            _action("get_knowledge_definition", knowledge_name=_TERMS[name]),
            _action("ask_user", question=question),
            _sql("execute_sql", "SELECT ModType, count(*) FROM Signals GROUP BY 1"),
            _sql("execute_sql", first),
            _sql("submit_sql", first),
            _sql("submit_sql", second),
        ]


def play(env: Env, task: str, script: Script) -> None:
    env.reset(options={"task": task})
    if sum(env.step(json.dumps(action))[1] for action in script) != 1:
        raise SystemExit("A right answer was not accepted.")


def measure(workspace: Workspace) -> bool:
    met = True
    with closing(_Bare(workspace)) as bare:
        for name, rounds in _ROUNDS.items():
            task = workspace.dataset("alien").task(name)
            for store in (False, True):
                with Env("alien", home=workspace.home, store=store) as env:
                    sides = partial(bare.play, task), partial(_play_out, env, task)
                    theirs, ours = _medians(scripts(task), rounds, *sides)
                met &= ours <= TARGET * theirs
                print(
                    f"{name}, store={store}: bare SQL {theirs:.1f} ms, the episode {ours:.1f} ms, "
                    f"{ours / theirs:.2f} times as long (target {TARGET:g})"
                )
    return met


class _Bare:
    def __init__(self, workspace: Workspace) -> None:
        sandboxes = workspace._runtime.sandboxes
        self._template = sandboxes.templates.ensure(workspace.dataset("alien").database("alien"))
        self._connect = partial(psycopg.connect, autocommit=True, **Server(workspace).login)
        cluster = sandboxes.cluster
        self._copy = cluster.new_name()
        shared = cluster.copy_database(self._template, cluster.size(self._template))
        self._open = self._connect(dbname=shared)

    def close(self) -> None:
        self._open.close()

    def play(self, task: Task, script: Script) -> None:
        query, tried, first, second = filter(None, (each["args"].get("sql") for each in script))
        if not task.is_management:
            for sql in (query, tried, first, second):
                self._open.execute(sql).fetchall()
            return
        self._open.execute(query).fetchall()
        self._on_a_copy(tried)
        self._on_a_copy(first, *_test_queries(task, 1))
        self._on_a_copy(first, second, *_test_queries(task, 2))

    def _on_a_copy(self, *statements: str) -> None:
        """By the quickest way that PostgreSQL has, which is birdplay's too."""
        copy = self._copy
        self._open.execute(f"CREATE DATABASE {copy} TEMPLATE {self._template} STRATEGY FILE_COPY")
        with self._connect(dbname=copy) as connection:
            for sql in statements:
                connection.execute(sql)
        self._open.execute(f"DROP DATABASE {copy} WITH (FORCE)")


def _play_out(env: Env, task: Task, script: Script) -> None:
    """Copies are dropped in the background, which must count here and not slow the other side."""
    play(env, task.instance_id, script)
    if task.is_management:
        env._practice._services.runtime.sandboxes._chores.put((dropped := threading.Event()).set)
        dropped.wait()


def _medians(left: Iterator[Script], rounds: int, *sides: Callable[[Script], None]) -> list[float]:
    """In milliseconds. The sides take turns."""
    times: list[list[float]] = [[] for _ in sides]
    for _ in range(rounds):
        script = next(left)
        for side, taken in zip(sides, times, strict=True):
            started = time.perf_counter()
            side(script)
            taken.append(time.perf_counter() - started)
    return [statistics.median(each) * 1000 for each in times]


def _test_queries(task: Task, phase: int) -> list[str]:
    return re.findall(r'execute_queries\("(.*?)"', "".join(task.phase(phase).tests))


def _action(tool: str, **args: str) -> dict[str, Any]:
    return {"tool": tool, "args": args}


def _sql(tool: str, sql: str) -> dict[str, Any]:
    return _action(tool, sql=f"/* {secrets.token_hex(8)} */ {sql}")
