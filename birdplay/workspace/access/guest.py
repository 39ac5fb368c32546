"""The workspace as one guest may use it. What is not for guests raises `NotAllowedError`."""

import contextlib
import secrets
from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from birdplay.debugging.case import Case
from birdplay.errors import InputError, NotAllowedError
from birdplay.llm.endpoint import Role
from birdplay.session.assignment import Assignment
from birdplay.session.events import Seat
from birdplay.sharing import without_places
from birdplay.store.guests import Guest, StoredClass
from birdplay.tasks.dataset import Dataset
from birdplay.workspace.access.guest_services import GuestModels, GuestServices, host_only
from birdplay.workspace.access.guest_store import GuestStore
from birdplay.workspace.annotate.overlay import Overlay
from birdplay.workspace.annotate.service import Annotations
from birdplay.workspace.classroom.board import Standing
from birdplay.workspace.data.console import Console
from birdplay.workspace.play.seating import is_for_two
from birdplay.workspace.play.session import Session
from birdplay.workspace.runs.debugger import OWN_SESSIONS, Debugger, Found, Query
from birdplay.workspace.workspace import Workspace


class _HostOnly:
    __getattr__ = host_only


class GuestWorkspace(Workspace):
    _services: GuestServices
    _store: GuestStore
    _seated: Session | None = None
    close = import_dataset = export_dataset = remove_dataset = check = host_only
    grade = graded_run = host_only

    def __init__(
        self, host: Workspace, guest: Guest, on_signed_out: Callable[[], None] = lambda: None
    ) -> None:
        """`on_signed_out` is called before each refusal for that reason."""
        vars(self).update(vars(host))
        self._store = GuestStore(host._store, guest, on_signed_out)
        self._host, self._class, self.guest = host, StoredClass(self._store), guest
        self.models = GuestModels(host.models, self._class, guest)
        shared = {each.name: getattr(host._services, each.name) for each in fields(host._services)}
        own: dict[str, Any] = shared | {"store": self._store, "models": self.models}
        self._services = GuestServices(**own, stored_class=self._class, guest=guest)
        closed: Any = _HostOnly()
        self.runs = self.trees = self.morphs = self.classroom = closed
        self.debugger = _GuestDebugger(self._services, closed, closed)

    @property
    def sees_gold(self) -> bool:
        return self._class.rules().gold

    @property
    def calls_models(self) -> bool:
        return self._class.rules().model_calls > 0

    def dataset(self, name: str) -> Dataset:
        self._store.require_pass()
        return super().dataset(name)

    def visible_dataset(self, name: str) -> Dataset:
        dataset = self.dataset(name)
        if self.sees_gold:
            return dataset
        hidden = {
            (t.selected_database.lower(), n) for t in dataset.tasks for n in t.deleted_knowledge
        }
        databases = (
            replace(
                d, knowledge=tuple(e for e in d.knowledge if (d.name.lower(), e.id) not in hidden)
            )
            for d in dataset.databases
        )
        return replace(dataset, tasks=(), databases=tuple(databases))

    def annotations(self, dataset: str) -> Annotations:
        return _GuestAnnotations(self._services, self.visible_dataset(dataset))

    def console(self, dataset: str, database: str, owner: str) -> Console:
        """A guest has one copy of each database, and no link leads to another's."""
        return super().console(dataset, database, f"guest {self._services.guest.id}")

    def seated_session(self, session_id: str, seat: Seat, key: str = "") -> Session:
        """A seat's `key` is an invitation. That to a session of the host's also opens the brief."""
        if self._seated is None or self._seated.id != session_id:
            if not self._services.may_open(session_id) and _invites(
                self._host.session(session_id), seat, key
            ):
                self._class.let_in(self._services.guest.id, session_id)
            # It is kept, so that each rerun reads only the new end of its log.
            self._seated = self.session(session_id)
        session, started = self._seated, self._seated.started
        for_two = is_for_two(started.seats)
        if (seat is Seat.AGENT and not for_two) or session.view().state.finished:
            return session
        if seat is Seat.USER and self._services.shows_secrets(started):
            if started.owner:
                self._services.require_gold()
            elif not _invites(session, seat, key):
                raise NotAllowedError("It takes the link to the user’s seat to open that.")
        self._services.sit(session, seat)
        return session

    def assignment(self) -> Assignment | None:
        return self._class.rules().assignment

    def standing(self, assignment: Assignment) -> Standing:
        """Their own line on the board."""
        boards = self._host.classroom.boards
        return boards.standing(self._services.guest, self._class.times_set(assignment))

    def owns(self, session: Session) -> bool:
        return session.started.owner == self._services.guest.name

    def seat_in(self, session_id: str) -> Seat | None:
        """Of a session for two. If they have both, it is the one that they took last."""
        holders = self._class.seats(session_id).items()
        return next(
            (s for s, each in reversed(holders) if each.id == self._services.guest.id), None
        )

    def leave(self) -> None:
        """Their other tabs, and any link in the browser's history, stop working too."""
        self._class.renew_key(self._services.guest.id)

    def retold(self, error: str) -> str:
        """Without the host's paths and servers."""
        places = [str(self.home)]
        with contextlib.suppress(InputError):  # It may be the very error that is to be shown.
            places += [self.models.endpoint(role).address for role in Role]
        return without_places(error, places)


def _invites(session: Session, seat: Seat, key: str) -> bool:
    secret = session.user.key if seat is Seat.USER else session.agent_key
    return bool(secret) and secrets.compare_digest(key.encode(), secret.encode())


class _GuestDebugger(Debugger):
    def find(self, query: Query) -> list[Found]:
        self._services.require_gold()
        return super().find(replace(query, run=OWN_SESSIONS))

    def case(self, case_id: str) -> Case:
        self._services.require_gold()
        return super().case(self._services.session(case_id).id)


class _GuestAnnotations(Annotations):
    _services: GuestServices
    set_blind = gather = export = zipped = import_file = take_up = set_aside = host_only

    def annotator(self, name: str) -> str:
        return self._services.guest.name

    def _overlay(self) -> Overlay:
        sees_gold = self._services.stored_class.rules().gold
        return replace(super()._overlay(), only_by="" if sees_gold else self._services.guest.name)
