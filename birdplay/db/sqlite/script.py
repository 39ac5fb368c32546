"""The inside of the process that makes a SQLite file from untrusted SQL, such as `.dump` writes.

It prints nothing if all went well, and otherwise the script's number, the line and the fault.
"""

import json
import re
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from mmap import ACCESS_READ, mmap
from pathlib import Path

from birdplay.db.subprocesses import restrain, set_alarm

# The lexer takes a step for each token, which a dump of millions of rows cannot afford.
_BLANK = re.compile(rb"(?s)(?>[\s;]++|--[^\n]*+|/\*.*?(?:\*/|\Z))*+")
_UP_TO_SEMICOLON = re.compile(
    rb"""(?sx) (?> [^;'"`\[/-]++ | '[^']*+'? | "[^"]*+"? | `[^`]*+`? | \[[^\]]*+\]?
                 | --[^\n]*+ | /\*.*?(?:\*/|\Z) | [/-] )*+ ;?"""
)
_LINE = re.compile(rb"[^\n]*+")
_SKIPPED = re.compile(
    r"""(?ix) select\b
    | \.(?:mode|headers?|echo|print|width|nullvalue|timer|bail|dbconfig|quit|exit)\b
    | (?:create\s+table(?:\s+if\s+not\s+exists)? | insert\s+into) \s+ "?sqlite_stat\d\b
    | create\s+table(?:\s+if\s+not\s+exists)? \s+ "?sqlite_sequence\b"""
)
_TRIGGER = re.compile(rb"(?i)create\s+(?:temp\w*\s+)?trigger\b")
_INFINITY = re.compile(r"""('[^']*'|"[^"]*")|\bInf\b""")
_NO_TABLE = re.compile(r"no such table: (?:main\.)?(.*)")
_SHADOW_EXISTS = re.compile(r"""table (['"])(.+)_[a-z]+\1 already exists""")
_VIRTUAL = "SELECT sql FROM sqlite_master WHERE name = ? AND sql LIKE 'CREATE VIRTUAL%'"
# The others tune a connection or name files. Virtual tables are dumped through writable_schema.
_PRAGMAS = re.compile(
    r"(defer_)?foreign_keys|writable_schema|user_version|page_size|data_version|table_\w+"
)
_ESCAPE = re.compile(r"\\(?:\\|u?([0-9a-fA-F]{4})|\+([0-9a-fA-F]{6})|U([0-9a-fA-F]{8}))")
_NO_OTHER_FILE = "a dump may neither open nor write another file, nor load code"


class _Fault(Exception):
    """Its arguments are a place in the script, and what is wrong there."""


def _authorise(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    if action == sqlite3.SQLITE_PRAGMA and not _PRAGMAS.fullmatch((first or "").lower()):
        return sqlite3.SQLITE_IGNORE
    # VACUUM attaches a nameless file, and VACUUM INTO a named one.
    attaches = action == sqlite3.SQLITE_ATTACH and first != ""
    loads = action == sqlite3.SQLITE_FUNCTION and second in ("load_extension", "fts3_tokenizer")
    return sqlite3.SQLITE_DENY if attaches or loads else sqlite3.SQLITE_OK


def _unistr(text: str) -> str:
    """SQLite 3.50 dumps line breaks through this function, which older ones lack."""
    return _ESCAPE.sub(lambda m: chr(int(m[m.lastindex], 16)) if m.lastindex else "\\", text)


def _statements(script: mmap) -> Iterator[tuple[int, str]]:
    def past(pattern: re.Pattern[bytes], position: int) -> int:
        found = pattern.match(script, position)
        assert found
        return found.end()

    end = 0
    while (start := past(_BLANK, end)) < len(script):
        end = past(_LINE if script[start] == ord(".") else _UP_TO_SEMICOLON, start)
        if _TRIGGER.match(script, start):
            while end < len(script) and not sqlite3.complete_statement(script[start:end].decode()):
                end = past(_UP_TO_SEMICOLON, end)
        yield start, script[start:end].decode()


def _execute(connection: sqlite3.Connection, sql: str) -> None:
    try:
        connection.execute(sql).close()
    except sqlite3.OperationalError as error:
        shadow = _SHADOW_EXISTS.fullmatch(str(error))
        if str(error) == "no such column: Inf":  # Some dumps write infinity so.
            sql = _INFINITY.sub(lambda found: found[1] or "9e999", sql)
        elif shadow and (virtual := connection.execute(_VIRTUAL, [shadow[2]]).fetchall()):
            _only_declare(connection, shadow[2], virtual[0][0])
        else:
            raise
        connection.execute(sql).close()


def _only_declare(connection: sqlite3.Connection, name: str, sql: str) -> None:
    """An older Python's dump creates a virtual table, and then also the tables that hold its data.

    Only those have its rowids, so the virtual table makes way for them.
    """
    connection.execute('DROP TABLE "{}"'.format(name.replace('"', '""')))
    connection.execute("PRAGMA writable_schema = ON")
    connection.execute("INSERT INTO sqlite_master VALUES ('table', ?, ?, 0, ?)", [name, name, sql])
    connection.execute("PRAGMA writable_schema = OFF")


def _needs_no_rows(connection: sqlite3.Connection, error: sqlite3.Error) -> bool:
    """Python's dumps fill tables that are not there: a virtual one's rows are in other tables."""
    table = _NO_TABLE.match(str(error))
    return table is not None and bool(
        table[1] == "sqlite_sequence" or connection.execute(_VIRTUAL, [table[1]]).fetchone()
    )


def _run(connection: sqlite3.Connection, script: mmap, too_large: str) -> None:
    start = 0
    for start, sql in _statements(script):
        if _SKIPPED.match(sql):
            continue
        if sql.startswith("."):
            raise _Fault(start, f"the sqlite3 command {sql.split()[0]} is not run in a dump")
        if script[start : start + 27] == b"ROLLBACK; -- due to errors\n":
            raise _Fault(start, "sqlite3 could not read all of the database. Try its .recover")
        try:
            _execute(connection, sql)
        except MemoryError:
            raise _Fault(start, "this statement needs too much memory") from None
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorname", "")
            if code == "SQLITE_AUTH" or str(error).startswith("not authorized"):
                raise _Fault(start, _NO_OTHER_FILE) from None
            if code in ("SQLITE_FULL", "SQLITE_IOERR_WRITE"):
                raise _Fault(start, too_large) from None
            if not _needs_no_rows(connection, error):
                cut = (
                    ""
                    if sqlite3.complete_statement(sql)
                    else ", and the file ends in mid-statement"
                )
                raise _Fault(start, f"{' '.join(str(error)[:300].split())}{cut}") from None
    if connection.in_transaction:
        raise _Fault(start, "the file ends before its COMMIT, so it seems to be cut short")


def main() -> None:
    database, seconds, memory, size, *scripts = sys.argv[1:]
    restrain(int(memory), int(size))
    set_alarm(int(seconds))
    too_large = f"the database outgrows its limit of {int(size) >> 20:,} MiB, or the disk is full"
    with closing(
        sqlite3.connect(database, isolation_level=None, cached_statements=0)
    ) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("PRAGMA journal_mode = MEMORY")
        connection.execute(f"PRAGMA max_page_count = {int(size) // 4096}")
        connection.create_function("unistr", 1, _unistr, deterministic=True)
        connection.set_authorizer(_authorise)
        for number, path in enumerate(scripts):
            with (
                Path(path).open("rb") as file,
                mmap(file.fileno(), 0, access=ACCESS_READ) as script,
            ):
                try:
                    _run(connection, script, too_large)
                except _Fault as fault:
                    place, problem = fault.args
                    steps = range(0, place, 1 << 20)
                    breaks = sum(
                        script[at : min(at + (1 << 20), place)].count(b"\n") for at in steps
                    )
                    print(json.dumps([number, breaks + 1, problem]))
                    return
