"""What a guest holds in place of the host's objects.

Whatever is allowed is listed here, so a member that is added to the host's is closed to guests.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, ParamSpec, TypeVar, cast

from birdplay.debugging.case import Case
from birdplay.errors import NotAllowedError
from birdplay.session.events import Seat
from birdplay.tasks.dataset import Database, Dataset
from birdplay.workspace.access.class_session import ClassSession
from birdplay.workspace.access.guard import guarded, is_service
from birdplay.workspace.access.guest_services import HOST_ONLY, GuestServices
from birdplay.workspace.annotate.check_editor import CheckEditor
from birdplay.workspace.annotate.database_editor import DatabaseEditor
from birdplay.workspace.annotate.service import Annotations
from birdplay.workspace.annotate.task_editor import TaskEditor
from birdplay.workspace.data.console import Console
from birdplay.workspace.data.explorer import Explorer
from birdplay.workspace.play.agent_seat import AgentSeat
from birdplay.workspace.play.session import Session
from birdplay.workspace.play.user_seat import UserSeat
from birdplay.workspace.runs.debugger import Debugger

_T = TypeVar("_T")
_P = ParamSpec("_P")
_DESCRIBING = """key annotator documents revisions additions database entries require_database
    describe add_entry remove_entry undo_description"""
OPEN_MEMBERS: dict[type, str] = {
    AgentSeat: "view act",
    UserSeat: "brief suggestions reply refuse judge",
    Explorer: "database tables row_count sample examples profile",
    Console: """database history transaction changed run explain start job tables formatted
        shelve_draft reset""",
    DatabaseEditor: _DESCRIBING,
    TaskEditor: f"""{_DESCRIBING} author document draft task dataset dialect knowledge_use
        results_key can_be_made_interactive others edit toggle_hidden suggestions model ask_model
        questions label_findings phase_findings gold_faults advice failing_readings result compare
        play checks reply unanswered""",
    CheckEditor: "phase state_key proposal_key effect proposed accept update prove unnoticed",
}
"""Each of these is made for one person, from what they may see, and so keeps its own type."""


class _ClosedError(NotAllowedError, AttributeError):
    pass


class AllowList:
    if not TYPE_CHECKING:  # mypy would take it to allow any name.

        def __getattr__(self, name: str) -> NoReturn:
            raise _ClosedError(HOST_ONLY)


class GuestSession(AllowList):
    def __init__(self, services: GuestServices, session: ClassSession) -> None:
        self._services, self._session = services, session
        self._open = allowed = for_guest(services, session)
        self.id, self.seats, self.owner = session.id, session.seats, session.owner
        self.agent = allowed.agent
        self.view = self.agent.view
        self.act = self.agent.act
        self.act_in_background = allowed.act_in_background
        self.awaits_automatic_player = allowed.awaits_automatic_player
        self.run_in_background = allowed.run_in_background
        self.job = allowed.job
        self.position = allowed.position
        self.admits = allowed.admits
        self.withdraw = allowed.withdraw
        self.end = allowed.end
        self.obstacle = allowed.obstacle
        self.phase_is_broken = allowed.phase_is_broken
        self.review = allowed.review
        self.debrief = allowed.debrief
        self.explain = allowed.explain
        self.withheld_by = allowed.withheld_by
        self.hint_offer = allowed.hint_offer
        self.take_hint = allowed.take_hint
        self.draft = allowed.draft
        self.save_draft = allowed.save_draft

    def key(self, seat: Seat) -> str:
        """Blank unless the seat is theirs, or theirs to give away."""
        return self._open.key(seat) if self._services.has_key(self._session, seat) else ""

    @property
    def user(self) -> UserSeat:
        self._services.require_brief(self._session)
        return self._open.user


class GuestAnnotations(AllowList):
    def __init__(self, allowed: Annotations) -> None:
        self.id, self.dataset = allowed.id, allowed.dataset
        self.version, self.blind = allowed.version, allowed.blind
        self.annotator = allowed.annotator
        self.editor = allowed.editor
        self.database_editor = allowed.database_editor
        self.annotated = allowed.annotated
        self.new_task = allowed.new_task
        self.delete_task = allowed.delete_task
        self.deleted_tasks = allowed.deleted_tasks
        self.restore_task = allowed.restore_task
        self.queue = allowed.queue
        self.neighbour = allowed.neighbour
        self.progress = allowed.progress
        self.reviews = allowed.reviews
        self.review = allowed.review
        self.agreement = allowed.agreement
        self.faults = allowed.faults
        self.settle = allowed.settle


class GuestDebugger(AllowList):
    def __init__(self, allowed: Debugger) -> None:
        self.find = allowed.find
        self.case = allowed.case
        self.obstacle = allowed.obstacle
        self.diagnose = allowed.diagnose
        self.explain = allowed.explain
        self.misreadings = allowed.misreadings
        self.faults = allowed.faults
        self.clauses = allowed.clauses
        self.scores = allowed.scores
        self.label = allowed.label
        self.fork = giving_session(allowed.fork)


AnySession = Session | GuestSession
AnyAnnotations = Annotations | GuestAnnotations


def for_guest(services: GuestServices, held: _T, *, gold: bool = False) -> _T:
    """Each call checks the guest's pass, and with `gold` their right to see gold too.

    What it returns is replaced by what a guest may hold of it.
    """
    listed = OPEN_MEMBERS.get(type(held))

    def through(method: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
        if method is not getattr:
            (services.require_gold if gold else services.store.require_pass)()
        elif listed is not None and args[1] not in listed.split():
            raise _ClosedError(HOST_ONLY)
        with services.redaction.errors():
            for each in (held, *args, *options.values()):
                _require_shown(services, each)
            return _narrowed(services, method(*args, **options))

    return guarded(held, through)


def giving_session(method: Callable[_P, Session]) -> Callable[_P, GuestSession]:
    """Tells mypy what `for_guest` makes of a session."""
    return cast(Callable[_P, GuestSession], method)


def _require_shown(services: GuestServices, held: object) -> None:
    """A tab may hold a case or an editor from before its task was set."""
    if isinstance(held, Case) and held.transcript.task:
        services.withholding.now().require_shown(held.transcript.task)
    elif isinstance(held, TaskEditor) and held.author != services.guest.name:
        services.withholding.now().require_shown(held._overlay.tasks[held.key])


def _narrowed(services: GuestServices, found: object) -> object:
    match found:
        case list():
            return [_narrowed(services, each) for each in found]
        case ClassSession():
            return GuestSession(services, found)
        case Database():
            return _without_paths(found)
        case Dataset():
            return replace(found, databases=tuple(map(_without_paths, found.databases)))
    if type(found) in OPEN_MEMBERS:
        return for_guest(services, found)
    if is_service(found):
        raise NotAllowedError(HOST_ONLY)
    return found


def _without_paths(database: Database) -> Database:
    sqlite = database.sqlite and Path(database.sqlite.name)
    return replace(database, dumps=(), sqlite=sqlite, test_suite=())
