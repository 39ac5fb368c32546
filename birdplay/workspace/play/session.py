"""One stored session: read it, act in it, and keep its editor's draft."""

import contextlib
import hashlib
import secrets
import threading
from typing import TYPE_CHECKING

from birdplay.debugging.explanation import Explanation
from birdplay.errors import CancelledError, ConflictError, InputError, OutageError
from birdplay.jobs import Job
from birdplay.llm.client import CallContext
from birdplay.players.agents.kind import AgentKind
from birdplay.players.driver import Driver
from birdplay.players.registry import player_of, user_of
from birdplay.runs.attempts import case_id
from birdplay.session import rules
from birdplay.session.actions import Action, Tool
from birdplay.session.answers import record_answer
from birdplay.session.debrief import Debrief, debrief
from birdplay.session.events import Asked, CutShort, Entry, Event, GaveUp, Refused, Seat, Withdrawn
from birdplay.session.referee import Referee
from birdplay.session.review import PhaseReview, review
from birdplay.session.view import AgentView, Step, describe_move
from birdplay.solvers.solver import Context
from birdplay.store.sessions import StoredLog
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.gold import with_later_gold
from birdplay.workspace.access.redaction import Redaction
from birdplay.workspace.play.agent_context import agent_context
from birdplay.workspace.play.agent_seat import AgentSeat
from birdplay.workspace.play.last_try import explain_last_try
from birdplay.workspace.play.log_reader import LogReader
from birdplay.workspace.play.seating import is_for_two
from birdplay.workspace.play.user_seat import UserSeat

if TYPE_CHECKING:
    from birdplay.players.users.scripted.user import ScriptedUser
    from birdplay.workspace.services import Services


class Session:
    """Holds nothing but a copy of the log: any number of these can share one session."""

    def __init__(self, session_id: str, log: StoredLog, services: "Services") -> None:
        self.id = session_id
        self._log = log
        self._services = services
        self._scripts: dict[int, ScriptedUser] = {}
        self._gold_checked_at = ""
        if not (started := log.start()):
            raise InputError(f"There is no session {session_id} in this home.")
        self._reader = LogReader(log, started)
        self.seats, self.owner = started.seats, started.owner
        self.started = started
        """It holds the gold, so it is not for the agent's eyes."""

    def key(self, seat: Seat) -> str:
        """The secret in the link that invites a person into the seat, or blank if it has none."""
        key = self.started.user_key
        if seat is Seat.USER or not key:
            return key
        return hashlib.sha256(key.encode()).hexdigest()[:16] if is_for_two(self.seats) else ""

    def admits(self, seat: Seat, key: str) -> bool:
        return bool(key) and secrets.compare_digest(key.encode(), self.key(seat).encode())

    def position(self) -> int:
        """The length of the log."""
        return self._reader.length()

    def state(self) -> rules.State:
        return self._reader.state()

    def events(self) -> list[Event]:
        """The whole log. It holds the gold, so it is not for the agent's eyes."""
        return self._reader.events()

    def view(self) -> AgentView:
        """All that the agent may see. It needs no server, nor even the dataset."""
        database = self._database()
        view = self._reader.view(database)
        # A crash may have come between a question and its answer. Looking never calls a model.
        user = user_of(view.seats.user)
        scripted = not (user.external or user.uses_model)
        if database and view.awaited and scripted and not view.state.pause:
            with contextlib.suppress(ConflictError, OutageError):
                self._driver().let_user_answer(view, threading.Event())
            return self._reader.view(database)
        return view

    def act(self, tool: str, /, **args: str) -> Step:
        """Use a tool as the agent. A step that the rules refuse is not accepted, and is free."""
        return self.perform(Action.of(tool, **args), secrets.token_hex(8))

    def act_in_background(self, action: Action, action_id: str, position: int) -> Job:
        """Act on the view whose `position` this is, unless another action is under way.

        Repeating an `action_id` does nothing. The job fails with `ConflictError` if the session
        has moved on.
        """
        return self._services.jobs.start(
            self.id, lambda cancel: self.perform(action, action_id, position, cancel)
        )

    def step(self) -> bool:
        """Let the automatic players make one move, with its answer. False if it is not their turn.

        An outage of a model pauses the session and raises `ServerError`. Calling again retries.
        """
        return self._step(threading.Event())

    def run(self, *, cancel: threading.Event | None = None) -> None:
        """Take steps until the session ends, or it is a person's turn."""
        cancel = cancel or threading.Event()
        while self._step(cancel):
            pass

    def run_in_background(self, *, once: bool = False, pace: float = 0.0) -> Job:
        """`run`, or `step` if `once`. A move comes at least `pace` seconds after the last."""

        def work(cancel: threading.Event) -> None:
            while self._step(cancel) and not once and self.awaits_automatic_player():
                if cancel.wait(pace):
                    raise CancelledError

        return self._services.jobs.start(self.id, work)

    def awaits_automatic_player(self) -> bool:
        turn = self.state().turn
        return turn is not None and not player_of(self.seats.of(turn), turn).external

    def withdraw(self) -> None:
        """Take back a question that an automatic user has not answered."""
        if (seen := self.view()).awaited and not user_of(seen.seats.user).external:
            with contextlib.suppress(ConflictError):
                record_answer(self._log, seen.awaited.position, Withdrawn())

    def end(self, ending: CutShort = "stopped", why: str = "") -> None:
        """End the session from outside the agent's seat. What was earned is kept."""
        if job := self.job():
            job.cancel()
        stopped = GaveUp(action=Action.of(Tool.GIVE_UP), ending=ending, why=why)
        while not rules.replay(self.started, events := self.events()).finished:
            with contextlib.suppress(ConflictError):
                self._log.append(len(events), Entry("end", stopped))

    @property
    def agent(self) -> AgentSeat:
        redaction = Redaction(self._services.runtime.settings.home, self._services.models)
        return AgentSeat(self.view, self.act, redaction)

    @property
    def user(self) -> UserSeat:
        """It holds the secret brief, so it is not for the agent's eyes."""
        return UserSeat(self.view, self._driver)

    def job(self) -> Job | None:
        """The action under way, if there is one."""
        return self._services.jobs.running(self.id)

    def obstacle(self) -> str | None:
        """Why this phase takes no submissions, or None if it does."""
        try:
            return self._referee().obstacle(self.state())
        except InputError as error:
            return str(error)

    def phase_is_broken(self) -> bool:
        """Whether this phase's own gold fails its verdict. That may take as long as the gold."""
        if self.obstacle() or self.started.own_question:
            return False
        return self._services.runtime.grader.fault(self._referee().setup(self.state())) is not None

    def review(self) -> list[PhaseReview]:
        """The gold and the strict verdicts, once the session has ended."""
        self._require_end()
        self._database()  # Another tab may have ended it with gold that this one has not seen.
        return review(self.started, self.events())

    def debrief(self) -> Debrief:
        """Where the coins went, and what was asked or missed, once the session has ended."""
        self._require_end()
        return debrief(self.started, self.events(), self.view(), self._database())

    def explain(self, cancel: threading.Event | None = None) -> Explanation | None:
        """What is wrong with the last try, once the session has ended. None if it was right."""
        self._require_end()
        if self.started.own_question:
            return None
        return explain_last_try(self._referee(), self.events(), self.view(), cancel)

    def draft(self) -> str:
        return self._log.draft()

    def save_draft(self, text: str) -> None:
        self._log.save_draft(text)

    def _referee(self) -> Referee:
        dataset = self._services.library.open(self.started.dataset)
        if dataset.digest != self._gold_checked_at:
            self._take_later_gold(dataset)
            self._gold_checked_at = dataset.digest
        return Referee.of(self.started, dataset, self._services.runtime)

    def _take_later_gold(self, dataset: Dataset) -> None:
        """An open session's copy of its task gains it. A run keeps the terms that it began on."""
        was = self.started
        task = with_later_gold(was.task, dataset.index.find(was.task.key))
        if task is was.task or was.run or was.annotator or was.own_question:
            return
        gained = was.model_copy(update={"task": task, "digest": dataset.digest})
        while not rules.replay(was, events := self.events()).finished:
            if self._log.replace_start(gained, len(events)):
                break
        self.started = self._log.start() or was
        self._reader = LogReader(self._log, self.started)
        self._scripts.clear()

    def _require_end(self) -> None:
        if not self.state().finished:
            raise InputError("The gold stays hidden until the session has ended.")

    def _database(self) -> Database | None:
        try:
            return self._referee().described
        except InputError:
            return None

    def _driver(self) -> Driver:
        referee, models = self._referee(), self._services.models
        return Driver(self._log, self.started, referee, models, self._scripts, self._context)

    def _context(self, agent: AgentKind, view: AgentView, call: CallContext) -> Context:
        return agent_context(
            self._services,
            agent,
            self.seats.options,
            self.started.task,
            self._referee().database,
            call,
            seed=self.started.seed,
            trace_id=case_id(self.id, len(view.steps)),
            session=self.id,
            run=self.started.run or "",
        )

    def _step(self, cancel: threading.Event) -> bool:
        seen = self.view()
        if not self.awaits_automatic_player():
            return False
        if seen.state.turn is Seat.AGENT:
            self._driver().let_agent_move(seen, cancel)
        self._let_user_answer(cancel)
        return True

    def _let_user_answer(self, cancel: threading.Event) -> None:
        if (seen := self.view()).awaited and not user_of(seen.seats.user).external:
            self._driver().let_user_answer(seen, cancel)

    def perform(
        self,
        action: Action,
        action_id: str,
        position: int | None = None,
        cancel: threading.Event | None = None,
    ) -> Step:
        """Repeating an `action_id` does nothing, and gives the step that it first made."""
        seen = self.view()
        if self._reader.position_of(action_id) is None:
            if position not in (None, seen.position):
                raise ConflictError
            if seen.state.finished:
                ended = Refused(action=action, reason=rules.ENDED)
                return describe_move(ended, seen.state, seen.state, seen.position)
            # Giving up needs no dataset, so even a session that has lost its own can end.
            giving_up = action.tool is Tool.GIVE_UP
            move = (
                GaveUp(action=action)
                if giving_up
                else self._referee().perform(seen.state, action, cancel)
            )
            if cancel and cancel.is_set():
                raise CancelledError
            self._log.append(seen.position, Entry(action_id, move))
            if isinstance(move, Asked):
                try:
                    self._let_user_answer(cancel or threading.Event())
                except CancelledError:
                    self.withdraw()
                    raise
        steps = self.view().steps
        logged_at = self._reader.position_of(action_id)
        return next(step for step in reversed(steps) if step.position == logged_at)
