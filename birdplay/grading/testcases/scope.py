"""The inside of the test process: the names that a test case can use, and the loop over tests.

Every graded submission gets a process that has run no test. Where there is `fork`, that is a copy
of one that only waits, since starting Python takes as long as the rest of a verdict.
"""

import json
import math
import os
import re
import signal
import sys
import time
from collections.abc import Callable, Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from birdplay.db.subprocesses import restrain, set_alarm
from birdplay.db.values import CAST_ERRORS, Row
from birdplay.grading import cleaning, official
from birdplay.grading.testcases.dbapi import Connection, Error, Reply, StandIn, rows_of

_MOST_FAILURE_CHARACTERS = 2_000


def _scope(conn: Connection, job: Reply) -> dict[str, Any]:
    def execute_queries(
        queries: str | Sequence[str], *_: Any, **__: Any
    ) -> tuple[list[Row] | None, str | None, bool]:
        rows = None
        for query in [queries] if isinstance(queries, str) else queries or ():
            try:
                rows = conn.perform(query)
            except Error as error:
                return None, None if error.timed_out else str(error), error.timed_out
        return rows, None, False

    def perform_query_on_postgresql_databases(query: str, *_: Any, **__: Any) -> tuple[Any, Any]:
        return conn.perform(query), conn

    def ex_base(
        pred_sqls: Sequence[str],
        sol_sqls: Sequence[str],
        db_name: str | None = None,
        conn: object = None,
        conditions: dict[str, Any] | None = None,
    ) -> int:
        given, wanted = (execute_queries(side)[0] or [] for side in (pred_sqls, sol_sqls))
        ordered = bool(conditions and conditions.get("order"))
        return int(official.matches(*map(official.normalise, (given, wanted)), ordered=ordered))

    def on_lists(rewrite: Callable[[str], str]) -> Callable[[Sequence[str]], list[str]]:
        return lambda sql_list: [rewrite(sql) for sql in sql_list]

    try:
        pred_query_result = rows_of(job["result"])
    except CAST_ERRORS:
        pred_query_result = None
    return {
        "execute_queries": execute_queries,
        "perform_query_on_postgresql_databases": perform_query_on_postgresql_databases,
        "ex_base": ex_base,
        "remove_comments": on_lists(cleaning.remove_comments),
        "remove_distinct": on_lists(cleaning.remove_distinct),
        "remove_round": on_lists(cleaning.remove_round),
        "preprocess_results": lambda results: official.normalise(results or ()),
        "pred_query_result": pred_query_result,
        "json": json,
        "re": re,
        "Decimal": Decimal,
        "date": date,
        "datetime": datetime,
    }


def _first_failure(conn: Connection, job: Reply) -> Reply:
    for number, source in enumerate(job["tests"], 1):
        scope = _scope(conn, job)
        try:
            exec(compile(source, "the test", "exec"), scope)
            if "test_case" not in scope:
                return {"failure": f"Test {number} defines no function called test_case."}
            scope["test_case"](list(job["pred_sqls"]), list(job["sol_sqls"]), job["db_name"], conn)
        except BaseException as error:
            problem = f"Test {number} raised {type(error).__name__}: {error}".removesuffix(": ")
            return {"failure": _fit(problem), "assertion": _fit(_failing_lines(error, source))}
    return {"failure": None}


def _failing_lines(error: BaseException, source: str) -> str:
    """The innermost statement of the test itself that was under way."""
    import ast

    line, frame = 0, error.__traceback__
    while frame:
        line = frame.tb_lineno if frame.tb_frame.f_code.co_filename == "the test" else line
        frame = frame.tb_next
    if not line:
        return ""
    around = [
        node
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)
    ]
    return ast.get_source_segment(source, around[-1]) or "" if around else ""


def _fit(text: str) -> str:
    return text[:_MOST_FAILURE_CHARACTERS].encode(errors="replace").decode()


def main() -> None:
    """A copy is killed once it has answered. If one ends in another way, birdplay has gone."""
    if sys.platform != "win32":
        while child := os.fork():
            if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGKILL:
                return
        os.setsid()
    _serve()


def _serve() -> None:
    # A test that prints or reads must not disturb the exchange, so that gets its own descriptors.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)

    def ask(message: Reply) -> Reply:
        outbox.write(json.dumps(message).encode() + b"\n")
        outbox.flush()
        return dict(json.loads(inbox.readline()))

    sys.modules["psycopg2"] = sys.modules["psycopg2.errors"] = StandIn("psycopg2")
    job = ask({"pid": os.getpid()})
    os.chdir(job["folder"])
    os.environ.update(job["environment"])
    if sys.platform != "win32":
        time.tzset()
    set_alarm(math.ceil(job["seconds"]) + 5)
    restrain(job["memory"])
    ask(_first_failure(Connection(ask, job["dialect"] == "sqlite"), job))
