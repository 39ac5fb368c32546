"""The workspace as one guest may use it. What is not for guests raises `NotAllowedError`."""

import secrets
from dataclasses import replace
from typing import Any

from birdplay.debugging.case import Case
from birdplay.errors import NotAllowedError
from birdplay.session.events import Seat
from birdplay.store.guests import Assignment, Guest
from birdplay.tasks.dataset import Dataset
from birdplay.workspace.annotations import Annotations
from birdplay.workspace.console import Console
from birdplay.workspace.debugger import OWN_SESSIONS, Debugger, Found, Query
from birdplay.workspace.guest_parts import GuestModels, GuestParts, host_only
from birdplay.workspace.layers import Layers
from birdplay.workspace.session import Session
from birdplay.workspace.workspace import Workspace


class _HostOnly:
    __getattr__ = host_only


class GuestWorkspace(Workspace):
    _parts: GuestParts
    _seated: Session | None = None
    close = import_dataset = export_dataset = remove_dataset = check = host_only
    grade = graded_run = host_only

    def __init__(self, host: Workspace, guest: Guest) -> None:
        vars(self).update(vars(host))
        self._host, self._class, self.guest = host, host.classroom.stored, guest
        self.models = GuestModels(host.models, self._class, guest)
        own = host._parts
        self._parts = GuestParts(
            own.store,
            own.runs,
            own.trees,
            own.library,
            own.engine,
            self.models,
            own.jobs,
            self._class,
            guest,
        )
        closed: Any = _HostOnly()
        self.runs = self.searches = self.morphs = self.classroom = closed
        self.debugger = _GuestDebugger(self._parts, closed, closed)

    @property
    def sees_gold(self) -> bool:
        return self._class.rules().gold

    @property
    def calls_models(self) -> bool:
        return self._class.rules().model_calls > 0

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
        return _GuestAnnotations(self._parts, self.visible_dataset(dataset))

    def console(self, dataset: str, database: str, owner: str) -> Console:
        """A guest has one copy of each database, and no link leads to another's."""
        return super().console(dataset, database, f"guest {self._parts.guest.id}")

    def seated_session(self, session_id: str, seat: Seat, key: str = "") -> Session:
        """A seat's `key` is an invitation. That to a session of the host's also opens the brief."""
        if self._seated is None or self._seated.id != session_id:
            if not self._parts.may_open(session_id) and _invites(
                self._host.session(session_id), seat, key
            ):
                self._class.let_in(self._parts.guest.id, session_id)
            # It is kept, so that each rerun reads only the new end of its log.
            self._seated = self.session(session_id)
        session, started = self._seated, self._seated.started
        if (
            seat is Seat.USER
            and self._parts.shows_secrets(started)
            and not session.view().state.finished
        ):
            if started.owner:
                self._parts.require_gold()
            elif not _invites(session, seat, key):
                raise NotAllowedError("It takes the link to the user’s seat to open that.")
        return session

    def assignment(self) -> Assignment | None:
        return self._class.rules().assignment

    def assigned_session(self, assignment: Assignment) -> Session | None:
        """The guest's latest on the class's task."""
        found = self._class.sessions(self._parts.guest.id, 1, assignment)
        return self.session(found[0][0]) if found else None


def _invites(session: Session, seat: Seat, key: str) -> bool:
    secret = session.user.key if seat is Seat.USER else session.agent_key
    return bool(secret) and secrets.compare_digest(key.encode(), secret.encode())


class _GuestDebugger(Debugger):
    def find(self, query: Query) -> list[Found]:
        self._parts.require_gold()
        return super().find(replace(query, run=OWN_SESSIONS))

    def case(self, case_id: str) -> Case:
        self._parts.require_gold()
        return super().case(self._parts.session(case_id).id)


class _GuestAnnotations(Annotations):
    _parts: GuestParts
    set_blind = gather = export = zipped = import_file = host_only

    def annotator(self, name: str) -> str:
        return self._parts.guest.name

    def _layers(self) -> Layers:
        sees_gold = self._parts.stored_class.rules().gold
        return replace(super()._layers(), only_by="" if sees_gold else self._parts.guest.name)
