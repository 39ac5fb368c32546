"""Runs in the store: each one's header, its attempts, and their transcripts."""

import sqlite3
from collections.abc import Iterable, Sequence

from birdplay.runs.attempts import Record
from birdplay.runs.predictions import GradedRun
from birdplay.runs.run import Attempt, Run
from birdplay.runs.transcript import Transcript
from birdplay.store.file import StoreFile
from birdplay.tasks.textfiles import storable


class StoredRuns:
    """Safe for many threads. A run is read again only once it has changed."""

    def __init__(self, store: StoreFile) -> None:
        self._store = store
        self._read: dict[str, tuple[int, Run]] = {}

    def add(
        self, runs: Iterable[tuple[Run, Sequence[Record]]], graded: GradedRun | None = None
    ) -> None:
        """All or nothing. A run that is there already stays as it is."""
        with self._store.transaction() as store:
            if graded:
                store.execute(
                    "INSERT INTO runs VALUES (?, ?)", (graded.id, graded.model_dump_json())
                )
            for run, records in runs:
                header = (run.id, run.model_dump_json(exclude={"results"}))
                if store.execute(
                    "INSERT OR IGNORE INTO run_headers VALUES (?, ?, 0)", header
                ).rowcount:
                    for position, record in enumerate(records):
                        _put(store, run.id, position, record)

    def put(self, run: str, position: int, record: Record) -> None:
        with self._store.transaction() as store:
            _put(store, run, position, record)
            store.execute("UPDATE run_headers SET revision = revision + 1 WHERE id = ?", (run,))

    def remove(self, run: str) -> None:
        """With its sessions, trees and labels."""
        sessions = "SELECT id FROM sessions WHERE run = ?"
        with self._store.transaction() as store:
            for statement in (
                "DELETE FROM labels WHERE id IN (SELECT id FROM attempts WHERE run = ?)",
                f"DELETE FROM events WHERE session IN ({sessions})",
                "DELETE FROM sessions WHERE run = ?",
                "DELETE FROM trees WHERE run = ?",
                "DELETE FROM run_headers WHERE id = ?",
                "DELETE FROM runs WHERE id = ?",
            ):
                store.execute(statement, (run,))
        self._read.pop(run, None)

    def ids(self) -> list[str]:
        """The newest first."""
        return [
            id_ for (id_,) in self._store.read("SELECT id FROM run_headers ORDER BY rowid DESC")
        ]

    def get(self, run: str) -> Run | None:
        rows = self._store.read(
            "SELECT revision, body FROM run_headers WHERE id = ?", storable(run)
        )
        if not rows:
            return None
        revision, header = rows[0]
        known = self._read.get(run)
        if known is None or known[0] != revision:
            results = tuple(self.attempts(run).values())
            known = revision, Run.model_validate_json(header).with_results(results)
            self._read[run] = known
        return known[1]

    def attempts(self, run: str) -> dict[int, Attempt]:
        """By their tasks' positions in the run."""
        query = "SELECT position, body FROM attempts WHERE run = ? ORDER BY position"
        return {n: Attempt.model_validate_json(body) for n, body in self._store.read(query, run)}

    def run_of(self, case: str) -> str | None:
        rows = self._store.read("SELECT run FROM attempts WHERE id = ?", storable(case))
        return str(rows[0][0]) if rows else None

    def transcript(self, case: str) -> Transcript:
        """Of an attempt that has no session."""
        rows = self._store.read("SELECT body FROM transcripts WHERE attempt = ?", case)
        return Transcript.model_validate_json(rows[0][0]) if rows else Transcript(request="")

    def search(self, words: Sequence[str], run: str | None) -> set[str]:
        """The cases that hold every one of the case-folded `words`."""
        text = "coalesce(words, '') || ' ' || coalesce(note, '')"
        conditions = [f"instr({text}, ?)"] * len(words) + ["run = ?"] * bool(run)
        rows = self._store.read(
            "SELECT attempts.id FROM attempts LEFT JOIN transcripts ON attempt = attempts.id "
            "LEFT JOIN (SELECT id, casefold(note) AS note FROM labels) USING (id) "
            f"WHERE {' AND '.join(conditions) or 'true'}",
            *map(storable, words),
            *filter(None, [run]),
        )
        return {case for (case,) in rows}

    def graded(self, run: str) -> GradedRun | None:
        rows = self._store.read("SELECT body FROM runs WHERE id = ?", run)
        return GradedRun.model_validate_json(rows[0][0]) if rows else None

    def graded_without_header(self) -> list[GradedRun]:
        """Those that a store of format 1 holds."""
        query = "SELECT body FROM runs WHERE id NOT IN (SELECT id FROM run_headers)"
        return [GradedRun.model_validate_json(body) for (body,) in self._store.read(query)]


def _put(store: sqlite3.Connection, run: str, position: int, record: Record) -> None:
    attempt, transcript = record
    store.execute("DELETE FROM attempts WHERE run = ? AND position = ?", (run, position))
    store.execute(
        "INSERT INTO attempts VALUES (?, ?, ?, ?)",
        (attempt.case, run, position, attempt.model_dump_json(exclude_defaults=True)),
    )
    body = None if attempt.session else transcript.model_dump_json(exclude_defaults=True)
    words = record.words.replace("\0", " ")
    store.execute("INSERT INTO transcripts VALUES (?, ?, ?)", (attempt.case, words, body))
