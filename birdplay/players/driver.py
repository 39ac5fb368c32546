"""Let the automatic players take their turns."""

import contextlib
import logging
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from birdplay.errors import (
    CancelledError,
    ConflictError,
    InputError,
    ModelError,
    OutageError,
    ServerError,
)
from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.endpoint import Role
from birdplay.llm.models import Models
from birdplay.players import names
from birdplay.players.agents.kind import Agent
from birdplay.players.agents.model import ModelAgent
from birdplay.players.agents.oracle import OracleAgent, oracle_reply
from birdplay.players.agents.scripted import ScriptedAgent, has_readings
from birdplay.players.agents.solver import Search, SearchingAgent
from birdplay.session.actions import Action, Tool
from birdplay.session.answers import record_answer
from birdplay.session.events import (
    Entry,
    EventLog,
    GaveUp,
    Move,
    Paused,
    Replied,
    Seat,
    Started,
    Withdrawn,
)
from birdplay.session.referee import Referee
from birdplay.session.view import AgentView
from birdplay.settings import MAX_MODEL_TURNS
from birdplay.tasks.task import Task

if TYPE_CHECKING:
    from birdplay.players.scripted_user.user import ScriptedUser

_log = logging.getLogger(__name__)


def why_unplayable(agent: str, task: Task) -> str | None:
    """Why an agent that works from an answer key cannot play the task, or None if it can."""
    agent = names.without_search(agent)
    if agent in (names.SCRIPTED, names.ORACLE) and not task.sol_sql:
        return f"The {agent} agent needs gold SQL, and this has none."
    if agent == names.SCRIPTED and not has_readings(task):
        return "The scripted agent chooses among readings, and this task has none."
    return None


@dataclass(frozen=True)
class Driver:
    log: EventLog
    started: Started
    referee: Referee
    models: Models
    scripts: dict[int, "ScriptedUser"]
    """By phase. Each takes a while to make, so the caller keeps them from turn to turn."""
    search: Search

    def let_agent_move(self, view: AgentView, cancel: threading.Event) -> None:
        move: Move
        if names.model_of(view.seats.agent) is not None and len(view.steps) >= MAX_MODEL_TURNS:
            move = GaveUp(action=Action.of(Tool.GIVE_UP), ending="out_of_turns")
        else:
            with self._context(Seat.AGENT, view, cancel) as context:
                action, thought, tree = self._agent().decide(view, context)
                move = self.referee.perform(view.state, action, cancel)
                if cancel.is_set():
                    raise CancelledError
            usage = context.meter.usage if context.meter.usage.calls else None
            move = move.model_copy(update={"thought": thought, "usage": usage, "tree": tree})
        self.log.append(view.position, Entry(f"move-{view.position}", move))

    def let_user_answer(self, view: AgentView, cancel: threading.Event) -> None:
        if view.awaited is None:
            return
        reply: Replied | Withdrawn
        if names.model_of(view.seats.user) is None:
            with self._context(Seat.USER, view, cancel):
                reply = self._scripted_reply(view)
        else:
            from birdplay.players.model_user import ModelUser

            with self._context(Seat.USER, view, cancel) as context:
                user = ModelUser(self._client(Seat.USER), self.script(view.state.phase))
                reply = user.answer(view, context)
            reply = reply.model_copy(update={"usage": context.meter.usage})
        record_answer(self.log, view.awaited.position, reply)

    def script(self, phase: int) -> "ScriptedUser":
        """What the user knows in a phase."""
        from birdplay.players.scripted_user.user import ScriptedUser  # sqlglot is slow to import.

        if phase not in self.scripts:
            self.scripts[phase] = ScriptedUser(self.started.task, self.referee.database, phase)
        return self.scripts[phase]

    def _scripted_reply(self, view: AgentView) -> Replied | Withdrawn:
        try:
            reply = self.script(view.state.phase).answer(view.state.open_question or "")
        except Exception as error:
            _log.exception("The scripted user cannot read the task %s.", self.started.task.key)
            reason = "The scripted user failed on this question, by a fault of birdplay’s own."
            # An automatic agent would only ask again, and end with a score that is not its own.
            if names.is_automatic(view.seats.agent):
                raise OutageError(reason) from error
            return Withdrawn(reason=f"{reason} Nothing was charged.")
        if view.seats.user == names.ORACLE:
            return oracle_reply(self.started.task, view.state.phase, reply)
        return reply

    def _agent(self) -> Agent:
        name = self.started.seats.agent
        if reason := why_unplayable(name, self.started.task):
            raise InputError(reason)
        agent = self._chooser(names.without_search(name))
        return SearchingAgent(agent, self.search) if names.searches(name) else agent

    def _chooser(self, name: str) -> Agent:
        task = self.started.task
        if name == names.SCRIPTED:
            return ScriptedAgent(task, self.started.seed)
        return OracleAgent(task) if name == names.ORACLE else ModelAgent(self._client(Seat.AGENT))

    def _client(self, seat: Seat) -> ModelClient:
        model = names.model_of(self.started.seats.of(seat)) or ""
        try:
            return self.models.client(Role(seat), model)
        except InputError as error:  # A key that was not remembered is gone after a restart.
            raise ModelError(str(error)) from None

    @contextlib.contextmanager
    def _context(
        self, seat: Seat, view: AgentView, cancel: threading.Event
    ) -> Iterator[CallContext]:
        """A failure pauses the session, with a record of what the model used until then."""
        context = CallContext(cancel)
        try:
            yield context
        except (ServerError, CancelledError) as error:
            usage = context.meter.usage
            if isinstance(error, OutageError) or usage.calls:
                stopped = isinstance(error, CancelledError)
                reason = "The model was stopped midway." if stopped else str(error)
                paused = Paused(seat=seat, reason=reason, usage=usage)
                with contextlib.suppress(ConflictError):
                    self.log.append(view.position, Entry(f"pause-{view.position}", paused))
            raise
