"""The inside of the process in which untrusted SQL meets a SQLite file.

One call of a function such as `instr` can run for hours, and nothing in its process can stop it.
So SQLite gets a process that can be killed. It imports nothing slow.
"""

import marshal
import math
import re
import sqlite3
import sys
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

from birdplay.db import undecodable
from birdplay.db.sqlite.space import note_temporary_files
from birdplay.db.subprocesses import restrain, set_alarm

_CELL_OVERHEAD_BYTES = 16
_STEPS_BETWEEN_GLANCES = 10_000
_SECONDS_BETWEEN_NOTES = 0.1
_MOST_PROBES = 200
_LOOKING_PRAGMAS = re.compile(
    r"(table|index|foreign_key|function|collation)_\w+|\w+_check|data_version"
)
# These outlast their statement, so a shared reader has none. Yet others can name a file.
_SETTING_PRAGMAS = re.compile(
    r"(defer_)?foreign_keys|case_sensitive_like|recursive_triggers|user_version"
)
_CULPRIT = re.compile(r'near "(.+)": syntax error|no such \w+: (.+)|ambiguous column name: (.+)')


def _authorise(writable: bool, action: int, first: str | None, *_: str | None) -> int:
    name = (first or "").lower()
    if action == sqlite3.SQLITE_ATTACH:
        allowed = first == ""  # VACUUM attaches a nameless file, and VACUUM INTO a named one.
    elif action == sqlite3.SQLITE_PRAGMA:
        allowed = bool(
            _LOOKING_PRAGMAS.fullmatch(name) or (writable and _SETTING_PRAGMAS.fullmatch(name))
        )
    else:
        allowed = True
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _open(path: str, mode: str, longest_value: int) -> sqlite3.Connection:
    writable = mode == "write"
    address = Path(path).as_uri() + ("?mode=rw" if writable else "?immutable=1")
    connection = sqlite3.connect(address, uri=True, isolation_level=None, cached_statements=0)
    connection.text_factory = undecodable.spelled
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, longest_value)
    connection.execute("PRAGMA synchronous = OFF" if writable else "PRAGMA query_only = ON")
    # Some builds overwrite what is deleted, so that a DROP would need room for a journal of it.
    connection.execute("PRAGMA secure_delete = OFF")
    connection.execute(f"PRAGMA reverse_unordered_selects = {int(mode == 'reversed')}")
    connection.set_authorizer(partial(_authorise, writable))
    return connection


def _run(connection: sqlite3.Connection, job: dict[str, Any]) -> dict[str, Any]:
    deadline = time.monotonic() + job["seconds"]
    connection.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_GLANCES)
    started = time.perf_counter()
    cursor = connection.execute(job["sql"])
    executed = time.perf_counter()
    rows: list[tuple[Any, ...]] = []
    count = size = 0
    for count, row in enumerate(cursor, 1):
        size += sum(_size(cell) for cell in row)
        if count <= job["rows"] and size <= job["size"]:
            rows.append(row)
        elif not job["drain"]:
            break
    names = cursor.description and [column[0] for column in cursor.description]
    cursor.close()
    seconds = (executed - started, time.perf_counter() - started)
    (changes,) = connection.execute("SELECT changes()").fetchone()
    return {"names": names, "rows": rows, "count": count, "changes": changes, "seconds": seconds}


def _size(cell: object) -> int:
    return _CELL_OVERHEAD_BYTES + (len(cell) if isinstance(cell, str | bytes) else 0)


def _position(connection: sqlite3.Connection, sql: str, message: str) -> int | None:
    """Python does not pass on where SQLite stumbled, but the message names the token."""
    if not (culprit := _CULPRIT.match(message)):
        return None
    token = next(filter(None, culprit.groups()))
    pattern = rf"(?<!\w){re.escape(token)}(?!\w)" if token[0].isalnum() else re.escape(token)
    places = list(re.finditer(pattern, sql, re.IGNORECASE))[:_MOST_PROBES]
    for place in places if culprit[1] else ():
        try:
            connection.execute(f"EXPLAIN {sql[: place.end()]}")
        except sqlite3.Error as error:
            if str(error) == message:
                return place.start()
    return places[0].start() if places else None


def _keep_noting(note: Path, busy: threading.Event, noting: threading.Lock) -> None:
    while busy.wait():
        time.sleep(_SECONDS_BETWEEN_NOTES)
        with noting:
            note_temporary_files(note)


def main() -> None:
    path, mode, note, memory, longest_value, longest_file = sys.argv[1:]
    restrain(int(memory), int(longest_file))
    connection = _open(path, mode, int(longest_value))
    busy, noting = threading.Event(), threading.Lock()
    threading.Thread(target=_keep_noting, args=(Path(note), busy, noting), daemon=True).start()
    while True:
        try:
            job = marshal.load(sys.stdin.buffer)
        except EOFError:
            return
        set_alarm(math.ceil(job["seconds"]) + 5)
        busy.set()
        try:
            if job["path"] != path:
                before, connection = connection, _open(job["path"], mode, int(longest_value))
                path = job["path"]
                before.close()
            reply = _run(connection, job)
        except MemoryError:
            reply = {"error": "out of memory", "code": "SQLITE_NOMEM", "position": None}
        except (sqlite3.Error, UnicodeError) as error:
            position = _position(connection, job["sql"], str(error))
            code = getattr(error, "sqlite_errorname", "")
            reply = {"error": str(error), "code": code, "position": position}
        set_alarm(0)
        busy.clear()
        with noting:
            note_temporary_files(Path(note))
        marshal.dump(reply | {"in_transaction": connection.in_transaction}, sys.stdout.buffer)
        sys.stdout.buffer.flush()
