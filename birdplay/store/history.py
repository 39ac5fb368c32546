"""What was run on a private copy. That is enough to make the copy again."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import TypeAdapter

from birdplay.db.changes import Change
from birdplay.store.file import StoreFile
from birdplay.tasks.textfiles import storable

_CHANGES = TypeAdapter(list[Change])


@dataclass(frozen=True)
class PastRun:
    id: int
    at: datetime
    sql: str
    outcome: str
    failed: bool


def consoles(store: StoreFile) -> list[str]:
    """The names of all on which SQL has run."""
    return [name for (name,) in store.read("SELECT DISTINCT console FROM console_runs")]


class StoredHistory:
    def __init__(self, store: StoreFile, console: str) -> None:
        self._store = store
        self.console = storable(console)

    def add(self, sql: str, outcome: str, failed: bool, changes: Sequence[Change]) -> None:
        now, listed = datetime.now(UTC).isoformat(), json.dumps(changes) if changes else None
        row = self.console, now, storable(sql), storable(outcome), failed, listed
        self._store.write("INSERT INTO console_runs VALUES (NULL, ?, ?, ?, ?, ?, ?)", *row)

    def latest(self, most: int) -> list[PastRun]:
        query = "SELECT id, at, sql, outcome, failed FROM console_runs WHERE console = ?"
        rows = self._store.read(f"{query} ORDER BY id DESC LIMIT ?", self.console, most)
        return [
            PastRun(id_, datetime.fromisoformat(at), sql, outcome, bool(failed))
            for id_, at, sql, outcome, failed in rows
        ]

    def changes(self) -> list[Change]:
        query = (
            "SELECT changes FROM console_runs WHERE console = ? AND changes NOT NULL ORDER BY id"
        )
        rows = self._store.read(query, self.console)
        return [change for (row,) in rows for change in _CHANGES.validate_python(json.loads(row))]

    def forget_changes(self) -> None:
        self._store.write("UPDATE console_runs SET changes = NULL WHERE console = ?", self.console)

    def draft(self) -> str:
        query = "SELECT draft FROM console_drafts WHERE console = ?"
        return self._store.value(query, self.console) or ""

    def save_draft(self, text: str) -> None:
        self._store.write("REPLACE INTO console_drafts VALUES (?, ?)", self.console, storable(text))
