"""What running SQL gives, and the limits under which it runs."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from birdplay.settings import MAX_QUERY_ROWS, MAX_RESULT_BYTES

TextRow = tuple[str | None, ...]
MOST_MEMO_CHARACTERS = 250_000
"""Converted cells take many times the memory of their text, so a larger result keeps none."""


class Column(NamedTuple):
    name: str
    type_oid: int


@dataclass(frozen=True)
class Limits:
    seconds: float
    rows: int = MAX_QUERY_ROWS
    size: int = MAX_RESULT_BYTES
    drain: bool = False
    """Count the rows past the cap and let the SQL finish, so that its errors and writes happen."""
    cancel: threading.Event | None = None
    gentle: bool = False
    """At the row cap, ask the SQL to stop and keep the connection, though that may take longer."""


@dataclass(frozen=True)
class Result:
    """The last statement's result, each cell as the server spelled it, or the error."""

    columns: tuple[Column, ...] | None = None
    """None when the statement is not one that returns rows."""
    rows: tuple[TextRow, ...] = ()
    truncated: bool = False
    row_count: int | None = None
    """Rows returned or changed, kept or not; None when that is unknown."""
    status: str = ""
    error: str | None = None
    sqlstate: str | None = None
    error_position: int | None = None
    """Where in the text that was sent the error lies, counting characters from 0."""
    timed_out: bool = False
    seconds: float = 0.0
    inner_seconds: tuple[float, float] | None = None
    """SQLite's own time for the last statement: until its first row, and until its last."""
    private: bool = False
    """Whether the SQL needed a private clone, and so may have written."""
    sql: tuple[str, ...] = ()
    """What was run. It is noted only on results that people hold, for the metrics to read."""

    @cached_property
    def memo(self) -> dict[Hashable, Any]:
        """What has been worked out from its cells. A changed copy begins without it."""
        return {}

    def first(self, count: int | None) -> "Result":
        """With only so many of its rows, or for None with all."""
        whole = count is None or len(self.rows) <= count
        return self if whole else replace(self, rows=self.rows[:count])

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns or ()]

    @property
    def type_oids(self) -> list[int]:
        return [column.type_oid for column in self.columns or ()]
