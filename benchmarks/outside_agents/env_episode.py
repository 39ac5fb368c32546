"""A whole scripted episode through `Env`, against its bare SQL.

The episode is alien's task 5: it reads the schema and a definition, asks the user, runs two
queries, and submits the answers to both phases. Its bare SQL is those four statements, each run
once and fetched on an open psycopg connection to a copy of the same database. Every round asks
another question and sends other text, so that no cache of answers could help. The golds have been
graded before, as they have for all but a task's first episode.
"""

import json
import secrets
import statistics
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle
from pathlib import Path
from typing import Any

import psycopg

from benchmarks.setting import Server
from birdplay import Env, Workspace

TARGET = 2.0
TASK = "5"
_ROUNDS = 60
_QUESTIONS = Path(__file__).parent.parent / "replies" / "alien.jsonl"
Script = list[dict[str, Any]]


def scripts(workspace: Workspace) -> Iterator[Script]:
    task = workspace.dataset("alien").task(TASK)
    first, second = (task.phase(number).gold[0] for number in (1, 2))
    asked = map(json.loads, _QUESTIONS.read_text("utf-8").splitlines())
    for question in cycle(e["question"] for e in asked if (e["task"], e["phase"]) == (TASK, 1)):
        yield [
            _action("get_schema"),
            _action("get_knowledge_definition", knowledge_name="Signal Stability Metric (SSM)"),
            _action("ask_user", question=question),
            _sql("execute_sql", "SELECT ModType, count(*) FROM Signals GROUP BY 1"),
            _sql("execute_sql", first),
            _sql("submit_sql", first),
            _sql("submit_sql", second),
        ]


def play(env: Env, script: Script) -> None:
    env.reset(options={"task": TASK})
    if sum(env.step(json.dumps(action))[1] for action in script) != 1:
        raise SystemExit("A right answer was not accepted.")


def measure(workspace: Workspace) -> bool:
    met = True
    with closing(_connection(workspace)) as connection:
        for store in (False, True):
            with Env("alien", home=workspace.home, store=store) as env:
                bare, ours = _medians(connection, env, scripts(workspace))
            met &= store or ours <= TARGET * bare
            print(
                f"store={store}: bare SQL {bare:.1f} ms, the episode {ours:.1f} ms, "
                f"{ours / bare:.2f} times as long" + f" (target {TARGET:g})" * (not store)
            )
    return met


def _medians(connection: psycopg.Connection, env: Env, left: Iterator[Script]) -> list[float]:
    """In milliseconds. The two sides take turns."""
    rounds = []
    for _ in range(_ROUNDS):
        script, started = next(left), time.perf_counter()
        for sql in filter(None, (action["args"].get("sql") for action in script)):
            connection.execute(sql).fetchall()
        between = time.perf_counter()
        play(env, script)
        rounds.append((between - started, time.perf_counter() - between))
    return [statistics.median(side) * 1000 for side in zip(*rounds, strict=True)]


def _connection(workspace: Workspace) -> psycopg.Connection:
    sandboxes = workspace._runtime.sandboxes
    template = sandboxes.templates.ensure(workspace.dataset("alien").database("alien"))
    copy = sandboxes.cluster.copy_database(template, sandboxes.cluster.size(template))
    return psycopg.connect(dbname=copy, autocommit=True, **Server(workspace).login)


def _action(tool: str, **args: str) -> dict[str, Any]:
    return {"tool": tool, "args": args}


def _sql(tool: str, sql: str) -> dict[str, Any]:
    return _action(tool, sql=f"/* {secrets.token_hex(8)} */ {sql}")
