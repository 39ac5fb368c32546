"""Documents that keep every version, can be undone, and are never overwritten unseen."""

import json
import sqlite3
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from birdplay.annotation.revision import Hand, Revision
from birdplay.errors import ConflictError, InputError
from birdplay.store.file import StoreFile
from birdplay.tasks.textfiles import Record

_AT = "dataset = ? AND kind = ? AND subject = ? AND annotator = ?"
_COLUMNS = "version, at, summary, tab, step, undo_to, redo_to, body"
_PAUSE_IN_TYPING = timedelta(seconds=30)
_OVERTAKEN = "This was changed in another tab, so your change was not saved."
Parts = Callable[[Record], Mapping[Hashable, object]]
"""Splits a body into what can be changed apart."""


class Place(NamedTuple):
    annotation_set: str
    kind: str
    subject: str = ""
    annotator: str = ""


class Change(NamedTuple):
    body: Record
    summary: str
    typing: bool = False


@dataclass(frozen=True)
class Document:
    """Safe for many threads and processes."""

    _store: StoreFile
    place: Place

    def latest(self) -> Revision:
        return next(iter(self.history(1)), Revision())

    def history(self, most: int = -1) -> list[Revision]:
        """The newest first."""
        query = f"SELECT {_COLUMNS} FROM revisions WHERE {_AT} ORDER BY version DESC LIMIT ?"
        return list(map(Revision.of, self._store.read(query, *self.place, most)))

    def change(
        self, make: Callable[[Record], Change], hand: Hand, parts: Parts | None = None
    ) -> None:
        """`make` gets the present body, and must not use the store.

        With `parts`, another tab's unseen change stands in the way only if it is to the same part.
        """
        with self._store.transaction() as store:
            if last := self._admit(store, hand._replace(seen=None) if parts else hand):
                change = make(last.body)
                theirs = self._unseen_parts(store, hand, parts) if parts else set()
                if parts and theirs and theirs & _differing(parts(last.body), parts(change.body)):
                    raise ConflictError(_OVERTAKEN)
                self._put(store, last, change, hand)

    def undo(self, hand: Hand) -> None:
        with self._store.transaction() as store:
            if (last := self._admit(store, hand)) and last.undo_to is not None:
                target = self._version(store, last.undo_to)
                change = Change(target.body, "Undid a change")
                self._append(store, last, change, hand, target.undo_to, last.version)

    def redo(self, hand: Hand) -> None:
        with self._store.transaction() as store:
            if (last := self._admit(store, hand)) and last.redo_to is not None:
                target = self._version(store, last.redo_to)
                change = Change(target.body, "Redid a change")
                self._append(store, last, change, hand, last.version, target.redo_to)

    def restore(self, version: int, hand: Hand) -> None:
        with self._store.transaction() as store:
            if last := self._admit(store, hand):
                change = Change(self._version(store, version).body, "Went back to an older version")
                self._put(store, last, change, hand)

    @staticmethod
    def change_all(store: StoreFile, changes: Mapping[Place, tuple[int, Change]]) -> None:
        """All or none. Each comes with the version that it was made on."""
        with store.transaction() as connection:
            for place, (seen, change) in changes.items():
                document, hand = Document(store, place), Hand(seen=seen)
                if last := document._admit(connection, hand):
                    document._put(connection, last, change, hand)

    def _put(self, store: sqlite3.Connection, last: Revision, change: Change, hand: Hand) -> None:
        if change.body == last.body:
            return
        undo_to: int | None = last.version
        goes_on = change.typing and (last.tab, last.summary) == (hand.tab, change.summary)
        if goes_on and hand.tab and datetime.now(UTC) - last.at < _PAUSE_IN_TYPING:
            query = f"DELETE FROM revisions WHERE {_AT} AND version = ?"
            store.execute(query, (*self.place, last.version))
            undo_to = last.undo_to
        self._append(store, last, change, hand, undo_to)

    def _append(
        self,
        store: sqlite3.Connection,
        last: Revision,
        change: Change,
        hand: Hand,
        undo_to: int | None,
        redo_to: int | None = None,
    ) -> None:
        head = last.version + 1, datetime.now(UTC).isoformat(), change.summary, hand.tab, hand.step
        store.execute(
            f"INSERT INTO revisions VALUES ({', '.join('?' * 12)})",
            (*self.place, *head, undo_to, redo_to, json.dumps(change.body)),
        )

    def _admit(self, store: sqlite3.Connection, hand: Hand) -> Revision | None:
        """The latest version, or None if this step has been made."""
        repeated, overtaken, version = store.execute(
            "SELECT max(tab = ? AND step >= ?), max((tab <> ? OR tab = '') AND version > ?), "
            f"max(version) FROM revisions WHERE {_AT}",
            (hand.tab, hand.step, hand.tab, hand.seen, *self.place),
        ).fetchone()
        if repeated and hand.step:
            return None
        if overtaken:
            raise ConflictError(_OVERTAKEN)
        return self._version(store, version or 0)

    def _unseen_parts(self, store: sqlite3.Connection, hand: Hand, parts: Parts) -> set[Hashable]:
        if hand.seen is None:
            return set()
        query = f"SELECT {_COLUMNS} FROM revisions WHERE {_AT} AND version"
        at = *self.place, hand.seen
        # The version that was seen may have given way to the typing that went on from it.
        seen = store.execute(f"{query} <= ? ORDER BY version DESC", at).fetchone()
        since = map(Revision.of, store.execute(f"{query} > ? ORDER BY version", at))
        return {
            part
            for before, after in pairwise([Revision.of(seen) if seen else Revision(), *since])
            if after.tab != hand.tab or not after.tab
            for part in _differing(parts(before.body), parts(after.body))
        }

    def _version(self, store: sqlite3.Connection, version: int) -> Revision:
        query = f"SELECT {_COLUMNS} FROM revisions WHERE {_AT} AND version = ?"
        if row := store.execute(query, (*self.place, version)).fetchone():
            return Revision.of(row)
        if version:
            raise InputError(f"There is no version {version}.")
        return Revision()


def _differing(old: Mapping[Hashable, object], new: Mapping[Hashable, object]) -> set[Hashable]:
    return {part for part in old.keys() | new.keys() if old.get(part) != new.get(part)}


def latest_revisions(
    store: StoreFile, annotation_set: str, kind: str, subject: str | None = None
) -> dict[Place, Revision]:
    """Of every document of a kind, or of those on one subject, in the order they were begun."""
    rows = store.read(
        f"SELECT subject, annotator, {_COLUMNS} FROM revisions JOIN ("
        "  SELECT dataset, kind, subject, annotator, max(version) AS version, min(at) AS begun"
        f"  FROM revisions WHERE dataset = ? AND kind = ? {'AND subject = ?' * bool(subject)}"
        "  GROUP BY subject, annotator"
        ") USING (dataset, kind, subject, annotator, version) ORDER BY begun",
        *filter(None, (annotation_set, kind, subject)),
    )
    return {Place(annotation_set, kind, *row[:2]): Revision.of(row[2:]) for row in rows}


def last_change(store: StoreFile, annotation_set: str) -> str:
    """It moves on with every change to any document of the set."""
    query = "SELECT count(*), max(at) FROM revisions WHERE dataset = ?"
    return repr(tuple(store.read(query, annotation_set)[0]))


def annotators(store: StoreFile) -> list[str]:
    """Of every dataset."""
    query = "SELECT DISTINCT annotator FROM revisions WHERE annotator <> ''"
    return sorted((name for (name,) in store.read(query)), key=str.casefold)
