"""A class's assignments in the store."""

import math
import sqlite3
import time
from collections.abc import Callable

from birdplay.errors import InputError
from birdplay.session.assignment import AssignedTask, Assignment
from birdplay.store.file import StoreFile

_ABSENT = "There is no such assignment in this home."


class StoredAssignments:
    def __init__(self, store: StoreFile) -> None:
        self._store = store

    def all(self) -> list[Assignment]:
        """The one that was opened last comes first. Those that were removed are among them."""
        found = self._read("SELECT body FROM assignments")
        return sorted(found, key=lambda each: each.terms.opens, reverse=True)

    def open(self) -> list[Assignment]:
        return self._read("SELECT body FROM assignments WHERE closes > ?", time.time())

    def with_task(self, task: AssignedTask) -> list[Assignment]:
        query = "SELECT body FROM assignments WHERE instr(body, ?)"
        return [each for each in self._read(query, task.model_dump_json()) if task in each.tasks]

    def get(self, id_: str) -> Assignment:
        if not (found := self._read("SELECT body FROM assignments WHERE id = ?", id_)):
            raise InputError(_ABSENT)
        return found[0]

    def news(self) -> tuple[int, int]:
        """It changes whenever an assignment is made, edited or closed, by hand or by the clock."""
        ((revision, count),) = self._store.read(
            "SELECT (SELECT max(revision) FROM assignments), "
            "(SELECT count(*) FROM assignments WHERE closes > ?)",
            time.time(),
        )
        return revision or 0, count

    def add(self, assignment: Assignment) -> Assignment:
        with self._store.transaction() as store:
            return _write(store, assignment)

    def change(self, id_: str, change: Callable[[Assignment], Assignment]) -> Assignment:
        with self._store.transaction() as store:
            row = store.execute("SELECT body FROM assignments WHERE id = ?", (id_,)).fetchone()
            if not row:
                raise InputError(_ABSENT)
            return _write(store, change(Assignment.model_validate_json(row[0])))

    def _read(self, query: str, *values: object) -> list[Assignment]:
        return [Assignment.model_validate_json(row[0]) for row in self._store.read(query, *values)]


def _write(store: sqlite3.Connection, assignment: Assignment) -> Assignment:
    closes = assignment.closes.timestamp() if assignment.closes else math.inf
    store.execute(
        "REPLACE INTO assignments "
        "VALUES (?, ?, (SELECT coalesce(max(revision), 0) + 1 FROM assignments), ?)",
        (assignment.id, closes, assignment.model_dump_json()),
    )
    return assignment
