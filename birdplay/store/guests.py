"""A class in the store: its rules, its guests, and whose session is whose."""

import json
import secrets
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import BaseModel, Field

from birdplay.session.events import Seat
from birdplay.store.file import StoreFile

_LEGIBLE = "abcdefghjkmnpqrstuvwxyz23456789"
_GUEST = "id, name, pass, model_calls, signed_out, has_allowance"
_TAKE_A_LATECOMERS_PLACE = (
    "UPDATE class "
    "SET body = json_set(body, '$.latecomers', json_extract(body, '$.latecomers') - 1) "
    "WHERE json_extract(body, '$.latecomers') > 0"
)


def new_secret() -> str:
    return secrets.token_hex(16)


def new_join_key() -> str:
    """It is typed from a projector: 59 bits."""
    return _legible(3)


def _legible(groups: int) -> str:
    """Short, and with no look-alikes."""
    return "-".join("".join(secrets.choice(_LEGIBLE) for _ in range(4)) for _ in range(groups))


class Rules(BaseModel, frozen=True):
    """It is stored, so a field may be added but never changed."""

    join_key: str = Field(default_factory=new_join_key, repr=False)
    host_key: str = Field(default_factory=new_secret, repr=False)
    gold: bool = False
    """Whether guests may see gold and hidden knowledge outside a debrief."""
    model_calls: int = 0
    """How many requests each guest may make."""
    class_calls: int = 5_000
    """How many all guests together may make, under whatever names they have joined."""
    latecomers: int = 0
    """How many more may join after calls have begun, and still have that allowance."""


class Guest(NamedTuple):
    id: str
    name: str
    key: str | None
    model_calls: int
    signed_out: str | None = None
    """When, in ISO form."""
    has_allowance: bool = True
    """Whether they may make the model calls that the rules allow."""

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
        """None if the name is taken.

        Nothing tells a newcomer from a guest who has spent their calls and joins again. So once
        calls have begun, an allowance takes one of the places that the host has left for it.
        """
        with self._store.transaction() as store:
            if store.execute(
                "SELECT 1 FROM guests WHERE folded = ?", (name.casefold(),)
            ).fetchone():
                return None
            begun = store.execute("SELECT 1 FROM guests WHERE model_calls").fetchone()
            allowed = not begun or store.execute(_TAKE_A_LATECOMERS_PLACE).rowcount > 0
            guest = Guest(secrets.token_hex(8), name, new_secret(), 0, has_allowance=allowed)
            store.execute(
                "INSERT INTO guests (id, name, folded, pass, has_allowance) VALUES (?, ?, ?, ?, ?)",
                (guest.id, name, name.casefold(), guest.key, allowed),
            )
        return guest

    def give_allowance(self, guest: str) -> None:
        self._store.write("UPDATE guests SET has_allowance = 1 WHERE id = ?", guest)

    def code(self, guest: str) -> str:
        """What they type beside their name to come back: 39 bits."""
        query = "SELECT code FROM guests WHERE id = ?"
        if not self._store.value(query, guest):
            statement = "UPDATE guests SET code = ? WHERE id = ? AND code IS NULL"
            self._store.write(statement, _legible(2), guest)
        return str(self._store.value(query, guest))

    def forget_code(self, guest: str) -> None:
        self._store.write("UPDATE guests SET code = NULL WHERE id = ?", guest)

    def count_guess(self, guest: str, most: int) -> bool:
        """False once the `most` have been made in this minute."""
        return self._store.write(
            "UPDATE guests SET guesses = guesses * (guessed_in = ?1) + 1, guessed_in = ?1 "
            "WHERE id = ?2 AND (guessed_in != ?1 OR guesses < ?3)",
            *(int(time.time() // 60), guest, most),
        )

    def sign_out(self, guest: str) -> None:
        statement = "UPDATE guests SET pass = NULL, signed_out = ? WHERE id = ? AND pass NOT NULL"
        self._store.write(statement, datetime.now(UTC).isoformat(), guest)

    def renew_key(self, guest: str) -> None:
        statement = "UPDATE guests SET pass = ?, signed_out = NULL WHERE id = ?"
        self._store.write(statement, new_secret(), guest)

    def spend_call(self, guest: str, rules: Rules) -> bool:
        """A call is counted before it is made, so that no number of tabs can exceed the cap."""
        return self._store.write(
            "UPDATE guests SET model_calls = model_calls + 1 "
            "WHERE id = ? AND model_calls < ? AND has_allowance AND pass NOT NULL "
            "AND (SELECT sum(model_calls) FROM guests) < ?",
            *(guest, rules.model_calls, rules.class_calls),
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
