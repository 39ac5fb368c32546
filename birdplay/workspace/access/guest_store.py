"""The store as one guest may use it: only while they are signed in, and only from their seat."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator

from birdplay.errors import NotAllowedError
from birdplay.session.events import Answer, Entry, GaveUp, Move, Seat
from birdplay.store.file import StoreFile
from birdplay.store.guests import Guest
from birdplay.store.sessions import StoredLog
from birdplay.workspace.access.redaction import Redaction


class GuestStore(StoreFile):
    """An open tab keeps its sessions and task editors, so the pass is checked at each use."""

    def __init__(
        self, host: StoreFile, guest: Guest, redaction: Redaction, on_signed_out: Callable[[], None]
    ) -> None:
        vars(self).update(vars(host))
        self._guest, self._redaction, self._on_signed_out = guest, redaction, on_signed_out

    def require_pass(self) -> None:
        with self._redaction.errors():
            admitted = super().read("SELECT 1 FROM guests WHERE pass = ?", self._guest.key)
        if not admitted:
            self._on_signed_out()
            raise NotAllowedError("You have been signed out, and your work is kept.")

    def read(self, query: str, *values: object) -> list[sqlite3.Row]:
        self.require_pass()
        with self._redaction.errors():
            return super().read(query, *values)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        self.require_pass()
        with self._redaction.errors(), super().transaction() as store:
            yield store


class SeatedLog(StoredLog):
    """Whoever makes a move must have its seat, and so is the one who is credited with it."""

    def __init__(self, store: StoreFile, session: str, sit: Callable[[Seat], None]) -> None:
        super().__init__(store, session)
        self._sit = sit

    def append(self, position: int, entry: Entry) -> None:
        event = entry.event
        ends_it_for_both = isinstance(event, GaveUp) and event.ending == "stopped"
        if isinstance(event, Move | Answer) and not ends_it_for_both:
            self._sit(Seat.AGENT if isinstance(event, Move) else Seat.USER)
        super().append(position, entry)
