"""The `conn` that a test case is given: the part of psycopg2's and sqlite3's that tests use."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cache
from itertools import islice
from types import ModuleType
from typing import Any, NamedTuple, Self

from birdplay.db.values import Row, python_rows

Reply = dict[str, Any]
_Values = Sequence[Any] | Mapping[str, Any] | None
_PLACEHOLDER = re.compile(r"""'[^']*'|"[^"]*"|(\?)|:(\w+)""")


class Error(Exception):
    def __init__(self, reply: Reply) -> None:
        super().__init__(reply["error"])
        self.pgerror: str = reply["error"]
        self.pgcode: str | None = reply["sqlstate"]
        self.timed_out: bool = reply["timed_out"]


@cache
def _error_class(name: str) -> type[Error]:
    return Error if name == "Error" else type(name, (Error,), {})


class StandIn(ModuleType):
    """What `import psycopg2` gives a test: the exceptions, to catch by name."""

    def __getattr__(self, name: str) -> object:
        if name == "errors":
            return self
        if not name[0].isupper():
            raise AttributeError(f"psycopg2.{name} is not available to a test case.")
        return _error_class(name)


class Description(NamedTuple):
    name: str
    type_code: int


def rows_of(reply: Reply) -> list[Row] | None:
    """None for a statement that is not one that returns rows."""
    if reply["error"]:
        kinds: list[type] = [_error_class(name) for name in reply["error_kinds"]]
        if (code := reply["sqlstate"] or "").startswith("SQLITE_"):
            import sqlite3

            kinds.append(
                sqlite3.IntegrityError if "CONSTRAINT" in code else sqlite3.OperationalError
            )
        raise type(kinds[0].__name__, tuple(kinds), {})(reply)
    if reply["columns"] is None:
        return None
    return python_rows([oid for _, oid in reply["columns"]], reply["rows"])


class Connection:
    closed = 0

    def __init__(self, ask: Callable[[Reply], Reply], sqlite: bool) -> None:
        self.sqlite = sqlite
        self.autocommit = False
        self._ask = ask
        self._in_transaction = False

    def perform(self, sql: str) -> list[Row] | None:
        """Run and commit, as the official helpers do."""
        self._in_transaction = False
        return rows_of(self._ask({"sql": sql, "commit": True}))

    def send(self, sql: str) -> Reply:
        if not self.autocommit and not self._in_transaction:
            self._ask({"sql": "BEGIN", "commit": False})
            self._in_transaction = True
        return self._ask({"sql": sql, "commit": False})

    def cursor(self) -> "Cursor":
        return Cursor(self)

    def execute(self, sql: str, values: _Values = None) -> "Cursor":
        return self.cursor().execute(sql, values)

    def commit(self) -> None:
        self.perform("COMMIT")

    def rollback(self) -> None:
        self.perform("ROLLBACK")

    def close(self) -> None:
        self.rollback()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        self.perform("ROLLBACK" if error_type else "COMMIT")


class Cursor:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.description: list[Description] | None = None
        self.rowcount = -1
        self._rows: Iterator[Row] = iter(())

    def execute(self, sql: str, values: _Values = None) -> Self:
        if self.connection.sqlite:
            sql = _bound_for_sqlite(sql, values) if values else sql
        elif isinstance(values, Mapping):
            sql %= {name: _literal(value) for name, value in values.items()}
        elif values:
            sql %= tuple(map(_literal, values))
        reply = self.connection.send(sql)
        self._rows = iter(rows_of(reply) or ())
        self.description = reply["columns"] and [Description(*each) for each in reply["columns"]]
        self.rowcount = -1 if reply["row_count"] is None else reply["row_count"]
        return self

    def executemany(self, sql: str, rows: Sequence[Sequence[Any]]) -> None:
        for values in rows:
            self.execute(sql, values)

    def fetchone(self) -> Row | None:
        return next(self._rows, None)

    def fetchmany(self, size: int = 1) -> list[Row]:
        return list(islice(self._rows, size))

    def fetchall(self) -> list[Row]:
        return list(self._rows)

    def close(self) -> None:
        self._rows = iter(())

    def __iter__(self) -> Iterator[Row]:
        return self._rows

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _bound_for_sqlite(sql: str, values: Sequence[Any] | Mapping[str, Any]) -> str:
    in_order = iter(values)

    def bound(found: re.Match[str]) -> str:
        if not found.lastindex:
            return found[0]
        value = values[found[2]] if isinstance(values, Mapping) else next(in_order)
        plain = value is None or isinstance(value, int | float)
        return _literal(value) if plain else "'" + str(value).replace("'", "''") + "'"

    return _PLACEHOLDER.sub(bound, sql)


def _literal(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, int | float | Decimal):
        return f" {value}"
    if isinstance(value, tuple):
        return f"({', '.join(map(_literal, value))})"
    if isinstance(value, list):
        return f"ARRAY[{', '.join(map(_literal, value))}]" if value else "'{}'"
    text = json.dumps(value) if isinstance(value, dict) else str(value)
    return " E'" + text.replace("\\", "\\\\").replace("'", "''") + "'"
