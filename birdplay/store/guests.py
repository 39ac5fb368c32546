"""A class in the store: its rules, its guests, and whose session is whose."""

import json
import secrets
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import BaseModel, Field

from birdplay.session.events import Seat
from birdplay.store.file import StoreFile

_LEGIBLE = "abcdefghjkmnpqrstuvwxyz23456789"
_GUEST = "id, name, pass, model_calls, signed_out"


def new_secret() -> str:
    return secrets.token_hex(16)


def new_join_key() -> str:
    """It is typed from a projector, so it is short and has no look-alikes: 59 bits."""
    return "-".join("".join(secrets.choice(_LEGIBLE) for _ in range(4)) for _ in range(3))


class Rules(BaseModel, frozen=True):
    """It is stored, so a field may be added but never changed."""

    join_key: str = Field(default_factory=new_join_key, repr=False)
    host_key: str = Field(default_factory=new_secret, repr=False)
    gold: bool = False
    """Whether guests may see gold and hidden knowledge outside a debrief."""
    model_calls: int = 0
    """How many requests each guest may make."""


class Guest(NamedTuple):
    id: str
    name: str
    key: str | None
    model_calls: int
    signed_out: str | None = None
    """When, in ISO form."""

    def was_in(self, since: datetime) -> bool:
        return bool(self.key or (self.signed_out or "") >= since.isoformat())


class GuestSessionRow(NamedTuple):
    guest: str
    session: str
    task: str
    """As `AssignedTask.key`. Blank for a draft or an own question."""
    updated: str
    hints: int


class StoredClass:
    def __init__(self, store: StoreFile) -> None:
        self._store = store

    def rules(self) -> Rules:
        body = self._store.value("SELECT body FROM class")
        return Rules.model_validate_json(body) if body else self.change(lambda rules: rules)

    def change(self, change: Callable[[Rules], Rules]) -> Rules:
        with self._store.transaction() as store:
            row = store.execute("SELECT body FROM class").fetchone()
            rules = change(Rules.model_validate_json(row[0]) if row else Rules())
            store.execute("REPLACE INTO class VALUES (1, ?)", (rules.model_dump_json(),))
        return rules

    def guests(self) -> list[Guest]:
        query = f"SELECT {_GUEST} FROM guests ORDER BY folded"
        return [Guest(*row) for row in self._store.read(query)]

    def holder(self, key: str) -> Guest | None:
        rows = self._store.read(f"SELECT {_GUEST} FROM guests WHERE pass = ?", key)
        return Guest(*rows[0]) if rows else None

    def add(self, name: str) -> Guest | None:
        """None if the name is taken."""
        guest = Guest(secrets.token_hex(8), name, new_secret(), 0)
        statement = "INSERT OR IGNORE INTO guests (id, name, folded, pass) VALUES (?, ?, ?, ?)"
        added = self._store.write(statement, guest.id, name, name.casefold(), guest.key)
        return guest if added else None

    def sign_out(self, guest: str) -> None:
        statement = "UPDATE guests SET pass = NULL, signed_out = ? WHERE id = ? AND pass NOT NULL"
        self._store.write(statement, datetime.now(UTC).isoformat(), guest)

    def renew_key(self, guest: str) -> None:
        statement = "UPDATE guests SET pass = ?, signed_out = NULL WHERE id = ?"
        self._store.write(statement, new_secret(), guest)

    def spend_call(self, guest: str, cap: int) -> bool:
        """A call is counted before it is made, so that no number of tabs can exceed the cap."""
        return self._store.write(
            "UPDATE guests SET model_calls = model_calls + 1 "
            "WHERE id = ? AND model_calls < ? AND pass NOT NULL",
            *(guest, cap),
        )

    def let_in(self, guest: str, session: str) -> None:
        self._store.write(
            "INSERT OR IGNORE INTO guest_sessions SELECT ?, session, CASE "
            "WHEN json_extract(body, '$.annotator') != '' OR json_extract(body, '$.own_question') "
            "THEN '' ELSE json_extract(body, '$.dataset') || '/' "
            "|| json_extract(body, '$.task.selected_database') || '/' "
            "|| json_extract(body, '$.task.instance_id') END "
            "FROM events WHERE session = ? AND position = 0",
            *(guest, session),
        )

    def is_in(self, guest: str, session: str) -> bool:
        query = "SELECT 1 FROM guest_sessions WHERE guest = ? AND session = ?"
        return bool(self._store.read(query, guest, session))

    def seats(self, session: str) -> dict[Seat, Guest]:
        """Of a session for two, in the order in which they were taken."""
        query = (
            f"SELECT seat, {_GUEST} FROM guest_seats s JOIN guests ON id = guest "
            "WHERE session = ? ORDER BY s.rowid"
        )
        return {Seat(seat): Guest(*guest) for seat, *guest in self._store.read(query, session)}

    def take_seat(self, guest: str, session: str, seat: Seat, *, instead_of: str = "") -> bool:
        """False if anybody else has it, other than the guest whom they come `instead_of`."""
        return self._store.write(
            "INSERT INTO guest_seats VALUES (?, ?, ?) ON CONFLICT (session, seat) "
            "DO UPDATE SET guest = excluded.guest WHERE guest IN (excluded.guest, ?)",
            *(session, seat, guest, instead_of),
        )

    def sessions(self, guest: str, most: int = -1) -> list[tuple[str, str]]:
        """Each with the time of its last move, the latest first."""
        query = (
            "SELECT id, updated FROM guest_sessions JOIN sessions ON id = session "
            "WHERE guest = ? ORDER BY updated DESC LIMIT ?"
        )
        return [(id_, at) for id_, at in self._store.read(query, guest, most)]

    def played(self, tasks: Sequence[str] | None, guest: str = "") -> list[GuestSessionRow]:
        """The sessions on the `tasks`, or with None on any. Of one `guest`, or else of all."""
        conditions = {
            "AND task IN (SELECT value FROM json_each(?))": tasks is not None and json.dumps(tasks),
            "AND guest = ?": guest,
        }
        given = {condition: value for condition, value in conditions.items() if value}
        query = (
            "SELECT guest, id, task, updated, (SELECT count(*) FROM hints h WHERE h.session = id) "
            f"FROM guest_sessions g JOIN sessions ON id = g.session {' '.join(given)}"
        )
        return [GuestSessionRow(*row) for row in self._store.read(query, *given.values())]
