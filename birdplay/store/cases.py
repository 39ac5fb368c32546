"""Carry the session, the trees and the traces of one case from a store to another."""

import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from birdplay.runs.attempts import case_id
from birdplay.store.file import StoreFile

_Rows = list[tuple[Any, ...]]
_LENGTH = "SELECT count(*) FROM events WHERE session = ?"


class MemoryStore(StoreFile):
    """A store that ends with its process."""

    def __init__(self) -> None:
        self._path = Path(":memory:")
        self._connection = self._reader = self._connect()
        self._lock = self._reading = threading.Lock()
        self._migrate()

    def close(self) -> None:
        with self._lock:
            self._connection.close()


@dataclass(frozen=True)
class CaseRows:
    """As they are stored, since both stores are of one birdplay."""

    case: str
    sessions: _Rows
    events: _Rows
    trees: _Rows
    traces: _Rows

    @classmethod
    def read(cls, store: StoreFile, case: str) -> Self:
        def rows(table: str, column: str, *ids: str) -> _Rows:
            query = f"SELECT * FROM {table} WHERE {column} = ? ORDER BY rowid"
            return [tuple(row) for each in ids for row in store.read(query, each)]

        events = rows("events", "session", case)
        # A single turn's tree has the case's id, and a session may have one for each step.
        ids = case, *(case_id(case, step) for step in range(len(events)))
        trees, traces = rows("trees", "id", *ids), rows("traces", "id", *ids)
        return cls(case, rows("sessions", "id", case), events, trees, traces)

    def write(self, store: StoreFile, known: int = 0) -> bool:
        """All or nothing. False if the store's log no longer has just the `known` events."""
        with store.transaction() as connection:
            if connection.execute(_LENGTH, [self.case]).fetchone()[0] != known:
                return False
            connection.executemany(
                "INSERT INTO sessions VALUES (?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET updated = excluded.updated",
                self.sessions,
            )
            connection.executemany("INSERT INTO events VALUES (?, ?, ?, ?)", self.events[known:])
            connection.executemany("REPLACE INTO trees VALUES (?, ?, ?, ?, ?)", self.trees)
            connection.executemany("REPLACE INTO traces VALUES (?, ?, ?, ?, ?, ?)", self.traces)
        return True

    def remove(self, store: StoreFile) -> None:
        with store.transaction() as connection:
            connection.execute("DELETE FROM events WHERE session = ?", [self.case])
            connection.execute("DELETE FROM sessions WHERE id = ?", [self.case])
            connection.executemany("DELETE FROM trees WHERE id = ?", (e[:1] for e in self.trees))
            connection.executemany("DELETE FROM traces WHERE id = ?", (e[:1] for e in self.traces))
