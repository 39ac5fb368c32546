"""Sessions in the store: their logs, and the text in their editors."""

import json
import sqlite3
from collections.abc import Sequence
from functools import lru_cache

from birdplay.errors import ConflictError
from birdplay.session.events import EVENT, Entry, Started
from birdplay.store.file import StoreFile
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import storable


class StoredLog:
    """An `EventLog`. The session comes into being with its first entry."""

    def __init__(self, store: StoreFile, session: str) -> None:
        self._store = store
        self._session = session

    def start(self) -> Started | None:
        """Its first event, or None if there is no such session."""
        rows = self._store.read(
            "SELECT json_extract(body, '$.task'), json_remove(body, '$.task') FROM events "
            "WHERE session = ? AND position = 0",
            self._session,
        )
        for task, rest in rows:
            return Started.model_validate(json.loads(rest) | {"task": _shared_task(task)})
        return None

    def read(self, start: int = 0) -> list[Entry]:
        rows = self._store.read(
            "SELECT action_id, body FROM events WHERE session = ? AND position >= ? "
            "ORDER BY position",
            self._session,
            start,
        )
        return [Entry(action_id, EVENT.validate_json(body)) for action_id, body in rows]

    def append(self, position: int, entry: Entry) -> None:
        with self._store.transaction() as store:
            length, repeats = store.execute(
                "SELECT coalesce((SELECT max(position) + 1 FROM events WHERE session = :id), 0), "
                "EXISTS (SELECT 1 FROM events WHERE session = :id AND action_id = :action)",
                {"id": self._session, "action": entry.action_id},
            ).fetchone()
            if repeats:
                return
            if length != position:
                raise ConflictError
            self.insert(store, position, [entry])

    def create(self, entries: Sequence[Entry]) -> None:
        """All of the first entries, or none."""
        with self._store.transaction() as store:
            self.insert(store, 0, entries)

    def replace_start(self, started: Started, length: int) -> bool:
        """Only if the log still has that `length`, so that none that has just ended is changed."""
        return self._store.write(
            "UPDATE events SET body = ? WHERE session = ? AND position = 0 "
            "AND (SELECT count(*) FROM events WHERE session = ?) = ?",
            *(started.model_dump_json(), self._session, self._session, length),
        )

    def exists(self) -> bool:
        return bool(self._store.read("SELECT 1 FROM sessions WHERE id = ?", self._session))

    def draft(self) -> str:
        return self._store.value("SELECT draft FROM sessions WHERE id = ?", self._session) or ""

    def save_draft(self, text: str) -> None:
        statement = "UPDATE sessions SET draft = ? WHERE id = ?"
        self._store.write(statement, storable(text), self._session)

    def insert(self, store: sqlite3.Connection, position: int, entries: Sequence[Entry]) -> None:
        """From that position on, within a transaction of the caller's."""
        run = first.run if isinstance(first := entries[0].event, Started) else None
        store.execute(
            "INSERT INTO sessions (id, updated, run) VALUES (?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET updated = max(updated, excluded.updated)",
            (self._session, max(each.event.at.isoformat() for each in entries), run),
        )
        store.executemany(
            "INSERT INTO events VALUES (?, ?, ?, ?)",
            (
                (self._session, number, action_id, event.model_dump_json())
                for number, (action_id, event) in enumerate(entries, position)
            ),
        )


@lru_cache(maxsize=64)
def _shared_task(text: str) -> Task:
    """A class has thousands of sessions on a few tasks, and a task is most of a session's start."""
    return Task.model_validate_json(text)


def recent_sessions(store: StoreFile, most: int) -> list[str]:
    """Those of runs are left out, since they would crowd out a person's own."""
    query = "SELECT id FROM sessions WHERE run IS NULL ORDER BY updated DESC LIMIT ?"
    return [id_ for (id_,) in store.read(query, most)]


def sessions_of(store: StoreFile, dataset: str, task: Task, most: int) -> list[str]:
    """The newest first."""
    rows = store.read(
        "SELECT session FROM events WHERE position = 0 "
        "AND json_extract(body, '$.task.instance_id') = ? "
        "AND json_extract(body, '$.task.selected_database') = ? "
        "AND json_extract(body, '$.dataset') = ? ORDER BY json_extract(body, '$.at') DESC LIMIT ?",
        *(task.instance_id, task.selected_database, dataset, most),
    )
    return [id_ for (id_,) in rows]
