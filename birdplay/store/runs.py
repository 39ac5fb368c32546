"""Runs in the store: each one's header, its attempts, and their transcripts."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from birdplay.runs.attempt import Attempt
from birdplay.runs.attempts import Record
from birdplay.runs.failures import RESUMABLE
from birdplay.runs.run import Run
from birdplay.runs.transcript import Transcript
from birdplay.session.events import Entry
from birdplay.store.file import StoreFile
from birdplay.store.sessions import StoredLog
from birdplay.tasks.textfiles import storable


class Header(NamedTuple):
    run: Run
    """Without its results."""
    attempts: int
    resumable: int

    @property
    def is_unfinished(self) -> bool:
        return self.run.left > self.attempts - self.resumable


class StoredRuns:
    """Safe for many threads. A run is read again only once it has changed."""

    def __init__(self, store: StoreFile) -> None:
        self._store = store
        self._read: dict[str, tuple[int, Run]] = {}

    def add(self, runs: Iterable[tuple[Run, Sequence[Record]]]) -> None:
        """All or nothing."""
        with self._store.transaction() as store:
            for run, records in runs:
                header = run.model_dump_json(exclude={"results"})
                store.execute("INSERT INTO runs VALUES (?, ?, 0)", (run.id, header))
                for record in records:
                    _put(store, run.id, record)

    def put(self, run: str, record: Record) -> None:
        """In place of any attempt at the same task and trial."""
        with self._store.transaction() as store:
            _put(store, run, record)
            # So that a reader knows when its copy is stale.
            store.execute("UPDATE runs SET revision = revision + 1 WHERE id = ?", (run,))

    def grow(self, run: Run, record: Record, log: Sequence[Entry]) -> None:
        """Store a run that has gained a task, with the attempt at that and its session."""
        with self._store.transaction() as store:
            store.execute(
                "INSERT INTO runs VALUES (?, ?, 0) "
                "ON CONFLICT (id) DO UPDATE SET body = excluded.body, revision = revision + 1",
                (run.id, run.model_dump_json(exclude={"results"})),
            )
            StoredLog(self._store, record.attempt.case).insert(store, 0, log)
            _put(store, run.id, record)

    def remove(self, run: str) -> None:
        """With its sessions, trees and labels."""
        sessions = "SELECT id FROM sessions WHERE run = ?"
        with self._store.transaction() as store:
            for statement in (
                "DELETE FROM labels WHERE id IN (SELECT id FROM attempts WHERE run = ?)",
                f"DELETE FROM events WHERE session IN ({sessions})",
                "DELETE FROM sessions WHERE run = ?",
                "DELETE FROM trees WHERE run = ?",
                "DELETE FROM runs WHERE id = ?",
            ):
                store.execute(statement, (run,))
        self._read.pop(run, None)

    def ids(self, **fields: str) -> list[str]:
        """The newest first, of the runs whose header has those `fields`."""
        conditions = " AND ".join(f"json_extract(body, '$.{name}') = ?" for name in fields)
        query = f"SELECT id FROM runs WHERE {conditions or 'true'} ORDER BY rowid DESC"
        return [id_ for (id_,) in self._store.read(query, *fields.values())]

    def headers(self) -> list[Header]:
        """The newest first. No attempt is parsed, which counts when the runs have thousands."""
        rows = self._store.read(
            "SELECT body, (SELECT count(*) FROM attempts WHERE run = runs.id), "
            "(SELECT count(*) FROM attempts WHERE run = runs.id "
            "AND json_extract(attempts.body, '$.failure') IN (?, ?)) "
            "FROM runs ORDER BY rowid DESC",
            *RESUMABLE,
        )
        return [Header(Run.model_validate_json(body), *counts) for body, *counts in rows]

    def get(self, run: str) -> Run | None:
        rows = self._store.read("SELECT revision, body FROM runs WHERE id = ?", storable(run))
        if not rows:
            return None
        revision, header = rows[0]
        known = self._read.get(run)
        if known is None or known[0] != revision:
            bodies = self._store.read("SELECT body FROM attempts WHERE run = ?", run)
            results = (Attempt.model_validate_json(body) for (body,) in bodies)
            known = revision, Run.model_validate_json(header).with_results(results)
            self._read[run] = known
        return known[1]

    def run_of(self, case: str) -> str | None:
        return self._store.value("SELECT run FROM attempts WHERE id = ?", storable(case)) or None

    def transcript(self, case: str) -> Transcript:
        """Of an attempt that has no session."""
        body = self._store.value("SELECT body FROM transcripts WHERE attempt = ?", case)
        return Transcript.model_validate_json(body) if body else Transcript(request="")

    def search(self, words: Sequence[str], run: str | None) -> set[str]:
        """The cases that hold every one of the case-folded `words`."""
        text = "words || ' ' || coalesce(note, '')"
        conditions = [f"instr({text}, ?)"] * len(words) + ["run = ?"] * bool(run)
        rows = self._store.read(
            "SELECT attempts.id FROM attempts JOIN transcripts ON attempt = attempts.id "
            "LEFT JOIN (SELECT id, casefold(note) AS note FROM labels) USING (id) "
            f"WHERE {' AND '.join(conditions) or 'true'}",
            *map(storable, words),
            *filter(None, [run]),
        )
        return {case for (case,) in rows}


def _put(store: sqlite3.Connection, run: str, record: Record) -> None:
    attempt, transcript = record
    place = (run, attempt.key, attempt.trial)
    store.execute("DELETE FROM attempts WHERE run = ? AND task = ? AND trial = ?", place)
    store.execute(
        "INSERT INTO attempts VALUES (?, ?, ?, ?, ?)",
        (attempt.case, *place, attempt.model_dump_json(exclude_defaults=True)),
    )
    body = None if attempt.session else transcript.model_dump_json(exclude_defaults=True)
    words = record.words.replace("\0", " ")
    store.execute("INSERT INTO transcripts VALUES (?, ?, ?)", (attempt.case, words, body))
