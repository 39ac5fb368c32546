"""The workspace as one guest may use it. What it does not list is closed to them."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from birdplay.db.result import Result
from birdplay.debugging.case import Case
from birdplay.errors import NotAllowedError
from birdplay.metrics.scores import Scores
from birdplay.players.player import Player
from birdplay.runs.attempts import Record
from birdplay.session.actions import Mode
from birdplay.session.assignment import AssignedTask
from birdplay.session.events import Seat, Seats
from birdplay.settings import DEFAULT_PATIENCE
from birdplay.store.assignments import StoredAssignments
from birdplay.store.guests import Guest
from birdplay.tasks.dataset import Dataset
from birdplay.workspace.access.allowed import (
    AllowList,
    GuestAnnotations,
    GuestDebugger,
    GuestSession,
    for_guest,
    giving_session,
)
from birdplay.workspace.access.guest_annotations import ClassAnnotations
from birdplay.workspace.access.guest_services import HOST_ONLY, GuestServices
from birdplay.workspace.classroom.coursework import Coursework
from birdplay.workspace.classroom.withheld import Withheld
from birdplay.workspace.data.console import Console
from birdplay.workspace.data.service import Datasets
from birdplay.workspace.play.seating import is_for_two
from birdplay.workspace.play.service import Sessions, TaskCard
from birdplay.workspace.play.session import Session
from birdplay.workspace.runs.debugger import OWN_SESSIONS, Debugger, Found, Query
from birdplay.workspace.workspace import Workspace


class GuestWorkspace(AllowList):
    def __init__(
        self, host: Workspace, guest: Guest, on_signed_out: Callable[[], None] = lambda: None
    ) -> None:
        """`on_signed_out` is called before each refusal for that reason."""
        self._services = services = GuestServices.of(host._services, guest, on_signed_out)
        self._class, self._assignments = (
            services.stored_class,
            StoredAssignments(host._services.store),
        )
        coursework = for_guest(services, Coursework(services, host.classroom.boards, guest))
        self._datasets = datasets = for_guest(services, _Datasets(services))
        sessions = for_guest(services, _Sessions(services, host))
        debugger = _Debugger(services, host.runs, host.trees)
        self.guest = guest
        self.retold = services.redaction.text
        self.debugger = GuestDebugger(for_guest(services, debugger, gold=True))
        self.dataset_names = datasets.dataset_names
        self.dataset = datasets.dataset
        self.explore = datasets.explore
        self.tables = datasets.tables
        self.sql = datasets.sql
        self.seats = sessions.seats
        self.task_cards = sessions.task_cards
        self.is_hidden = sessions.is_hidden
        self.start_session = giving_session(sessions.start_session)
        self.start_own_question = giving_session(sessions.start_own_question)
        self.session = giving_session(sessions.session)
        self.seated_session = giving_session(sessions.seated_session)
        self.recent_sessions = cast(Callable[..., list[GuestSession]], sessions.recent_sessions)
        self.assignments = coursework.assignments
        self.assignment_of = coursework.assignment_of
        self.progress = coursework.progress

    @property
    def sees_gold(self) -> bool:
        return self._class.rules().gold

    @property
    def waits_for_calls(self) -> bool:
        """Whether guests may call models, but they joined too late to have any calls."""
        me = self._class.holder(self.guest.key or "")
        return bool(me and not me.has_allowance and self._class.rules().model_calls)

    def may_seat(self, player: Player, *, own_question: bool = False) -> bool:
        return not self._services.why_unseatable(player, own_words=own_question)

    def annotations(self, dataset: str) -> GuestAnnotations:
        with self._services.redaction.errors():
            team = ClassAnnotations(self._services, _Datasets(self._services).dataset(dataset))
        return GuestAnnotations(for_guest(self._services, team))

    def console(self, dataset: str, database: str, owner: str) -> Console:
        """A guest has one copy of each database, and no link leads to another's."""
        return self._datasets.console(dataset, database, f"guest {self._services.guest.id}")

    def compare(
        self,
        gold: Result,
        predicted: Result,
        *,
        ignore_extra_columns: bool = False,
        cancel: threading.Event | None = None,
    ) -> Scores:
        """A guest may compare only results, since a path would name a file of the host's."""
        if not (isinstance(gold, Result) and isinstance(predicted, Result)):
            raise NotAllowedError(HOST_ONLY)
        return self._datasets.compare(
            gold, predicted, ignore_extra_columns=ignore_extra_columns, cancel=cancel
        )

    def news(self) -> tuple[int, int]:
        """It changes when an assignment is set, edited or closed. It is cheap enough to poll."""
        self._services.store.require_pass()
        return self._assignments.news()

    def code(self, *, renew: bool = False) -> str:
        """With their name, it lets them in again on any browser."""
        if renew:
            self._class.forget_code(self._services.guest.id)
        return self._class.code(self._services.guest.id)

    def seat_in(self, session_id: str) -> Seat | None:
        """Their seat in a session for two. If they have both, it is the one taken last."""
        holders = self._class.seats(session_id).items()
        return next(
            (s for s, each in reversed(holders) if each.id == self._services.guest.id), None
        )

    def leave(self) -> None:
        """Their other tabs, and any link in the history, stop working. Their code stays."""
        self._class.renew_key(self._services.guest.id)


AnyWorkspace = Workspace | GuestWorkspace
"""What a page that is open to guests is written against."""


class _Datasets(Datasets):
    _services: GuestServices

    def dataset(self, name: str) -> Dataset:
        """Unless guests may see gold, it lacks its tasks and the knowledge that they hide.

        It always lacks what open assignments withhold.
        """
        whole = super().dataset(name)
        dataset = self._services.withholding.now().shown_of(whole)
        if self._services.stored_class.rules().gold:
            return dataset
        hidden = {
            (t.selected_database.lower(), n) for t in whole.tasks for n in t.deleted_knowledge
        }
        databases = (
            replace(
                d, knowledge=tuple(e for e in d.knowledge if (d.name.lower(), e.id) not in hidden)
            )
            for d in dataset.databases
        )
        return replace(dataset, tasks=(), databases=tuple(databases), without_data=())


class _Sessions(Sessions):
    _services: GuestServices
    _seated: Session | None = None

    def __init__(self, services: GuestServices, host: Workspace) -> None:
        super().__init__(services)
        self._host = host

    def start_session(
        self,
        dataset: str,
        task: str,
        *,
        mode: str = "a",
        patience: int = DEFAULT_PATIENCE,
        agent: str = "person",
        user: str = "scripted",
        **more: Any,
    ) -> Session:
        """A task that is set is played on its terms, or more patience would buy a better grade."""
        source, seats = self._services.library.open(dataset), self.seats(agent, user)
        chosen = AssignedTask(dataset=source.name, task=source.task(task).key)
        if refusal := self._services.withholding.now().why_not_on(chosen, mode, patience, seats):
            raise NotAllowedError(refusal)
        return super().start_session(
            dataset, task, mode=mode, patience=patience, agent=agent, user=user, **more
        )

    def task_cards(
        self,
        dataset: str,
        words: str = "",
        agent: str = "person",
        mode: Mode = Mode.AGENTIC,
        patience: int = DEFAULT_PATIENCE,
    ) -> list[TaskCard]:
        withheld, source = self._services.withholding.now(), self._services.library.open(dataset)
        spoiling = {each.key for each in source.tasks if withheld.spoils(each)}

        def on_terms(card: TaskCard) -> TaskCard:
            task = AssignedTask(dataset=source.name, task=card.key)
            refusal = withheld.why_not_on(task, mode, patience, Seats(agent=agent))
            return card._replace(refusal=card.refusal or refusal)

        cards = super().task_cards(dataset, words, agent, mode, patience)
        return [on_terms(each) for each in cards if each.key not in spoiling]

    def seated_session(self, session_id: str, seat: Seat, key: str = "") -> Session:
        """A seat's `key` lets the guest in. In the host's sessions, the user's opens the brief."""
        services = self._services
        if self._seated is None or self._seated.id != session_id:
            if not services.may_open(session_id) and self._host.session(session_id).admits(
                seat, key
            ):
                services.stored_class.let_in(services.guest.id, session_id)
            # It is kept, so that each rerun reads only the new end of its log.
            self._seated = self.session(session_id)
        session = self._seated
        if (seat is Seat.AGENT and not is_for_two(session.seats)) or session.view().state.finished:
            return session
        if seat is Seat.USER:
            services.require_brief(session, key)
        services.sit(session, seat)
        return session


class _Debugger(Debugger):
    _services: GuestServices
    _withheld: Withheld | None = None

    def find(self, query: Query) -> list[Found]:
        return super().find(replace(query, run=OWN_SESSIONS, mark=None, among=""))

    def case(self, case_id: str) -> Case:
        self._services.withholding.now().require_shown(self._services.session(case_id).started.task)
        return super().case(case_id)

    def _record(self, session_id: str) -> Record | None:
        if (withheld := self._services.withholding.now()) is not self._withheld:
            self._withheld, self._ended = withheld, {}
        record = super()._record(session_id)
        return (
            None
            if record and record.transcript.task and withheld.by(record.transcript.task)
            else record
        )
