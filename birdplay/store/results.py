"""What a teacher's results add to the store: marked answer files, and explained faults."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, cast

from pydantic import BaseModel

from birdplay.session.assignment import AssignedTask
from birdplay.session.events import Entry, Event, Started
from birdplay.store.file import StoreFile
from birdplay.store.guests import new_secret
from birdplay.store.sessions import StoredLog

HANDED_IN = "handed in"
"""The action id of such a session's first event."""
_AMONG = "IN (SELECT value FROM json_each(?))"


def whole_log(store: StoreFile, session: str) -> tuple[Started, list[Event]]:
    """Unlike a `Session`, it replays nothing, which counts when a class has thousands."""
    log = StoredLog(store, session)
    started = cast(Started, log.start())
    return started, [started, *(each.event for each in log.read(1))]


class Fault(BaseModel, frozen=True):
    """It is stored, so a field may be added but never changed."""

    sentences: dict[str, str] = {}
    """For each kind of edit that the answer needs, what is wrong. It quotes the gold."""


class Marked(NamedTuple):
    """The answers that were marked in one go."""

    at: datetime
    sessions: list[str]
    students: list[str]


class StoredResults:
    def __init__(self, store: StoreFile) -> None:
        self._store = store

    def faults(self, digests: Collection[str]) -> dict[str, Fault]:
        query = f"SELECT digest, body FROM faults WHERE digest {_AMONG}"
        rows = self._store.read(query, json.dumps(list(digests)))
        return {digest: Fault.model_validate_json(body) for digest, body in rows}

    def put_fault(self, digest: str, fault: Fault) -> None:
        self._store.write("REPLACE INTO faults VALUES (?, ?)", digest, fault.model_dump_json())

    def existing(self, sessions: Collection[str]) -> set[str]:
        query = f"SELECT id FROM sessions WHERE id {_AMONG}"
        return {id_ for (id_,) in self._store.read(query, json.dumps(list(sessions)))}

    def signatures(self) -> dict[str, str]:
        """Who each name in answer files was last taken for."""
        rows = self._store.read(
            "SELECT json_extract(body, '$.handed_in.signed_as') AS signed, name FROM events "
            "JOIN guest_sessions USING (session) JOIN guests ON guests.id = guest "
            "WHERE position = 0 AND action_id = ? AND signed != '' ORDER BY events.rowid",
            HANDED_IN,
        )
        return {row[0]: row[1] for row in rows}

    def markings(self, assignment: str) -> list[Marked]:
        """The latest first."""
        rows = self._store.read(
            "SELECT json_extract(body, '$.at'), session, json_extract(body, '$.owner') FROM events "
            "WHERE position = 0 AND action_id = ? "
            "AND json_extract(body, '$.handed_in.assignment') = ? ORDER BY rowid DESC",
            *(HANDED_IN, assignment),
        )
        owners: dict[str, dict[str, str]] = defaultdict(dict)
        for at, session, owner in rows:
            owners[at][session] = owner
        return [
            Marked(datetime.fromisoformat(at), list(own), sorted(set(own.values())))
            for at, own in owners.items()
        ]

    def unmark(self, marked: Marked) -> None:
        """A student who is known only from these answers leaves the class with them."""
        sessions = json.dumps(marked.sessions)
        with self._store.transaction() as store:
            for table in ("hints", "guest_sessions", "events"):
                store.execute(f"DELETE FROM {table} WHERE session {_AMONG}", (sessions,))
            store.execute(f"DELETE FROM sessions WHERE id {_AMONG}", (sessions,))
            store.execute(
                "DELETE FROM guests WHERE from_files AND code IS NULL "
                "AND id NOT IN (SELECT guest FROM guest_sessions)"
            )

    def hand_in(self, logs: Mapping[str, Sequence[Entry]]) -> None:
        """Store all the sessions, by their ids, or none. An owner who is new joins the class."""
        with self._store.transaction() as store:
            for session, entries in logs.items():
                if store.execute("SELECT 1 FROM sessions WHERE id = ?", (session,)).fetchone():
                    continue
                started = cast(Started, entries[0].event)
                task = AssignedTask(dataset=started.dataset, task=started.task.key)
                store.execute(
                    "INSERT OR IGNORE INTO guests (id, name, folded, pass, from_files) "
                    "VALUES (lower(hex(randomblob(8))), ?1, casefold(?1), ?2, 1)",
                    (started.owner, new_secret()),
                )
                StoredLog(self._store, session).insert(store, 0, entries)
                store.execute(
                    "INSERT INTO guest_sessions (guest, session, task) "
                    "SELECT id, ?, ? FROM guests WHERE folded = casefold(?)",
                    (session, task.key, started.owner),
                )
