"""Let the automatic players take their turns."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from birdplay.errors import CancelledError, ConflictError, InputError, OutageError, ServerError
from birdplay.llm.client import CallContext
from birdplay.llm.models import Models
from birdplay.llm.reasoning import Reasoning
from birdplay.players.agents.kind import AgentKind
from birdplay.players.registry import agent_of, user_of
from birdplay.players.users.scripts import script_of
from birdplay.session import seeds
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
from birdplay.solvers.solver import Context

if TYPE_CHECKING:
    from birdplay.players.users.scripted.user import ScriptedUser

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Driver:
    log: EventLog
    started: Started
    referee: Referee
    models: Models
    scripts: dict[int, "ScriptedUser"]
    """By phase. Each takes a while to make, so the caller keeps them from turn to turn."""
    agent_context: Callable[[AgentKind, AgentView, CallContext], Context]

    def let_agent_move(self, view: AgentView, cancel: threading.Event) -> None:
        agent = agent_of(view.seats.agent)
        if reason := agent.why_unplayable(self.started.task):
            raise InputError(reason)
        move: Move
        # A model rereads the steps from before a fork, so they count against it. A script costs
        # nothing to run and the budget bounds its accepted moves, so only its refused ones count.
        turns = sum(agent.uses_model or not (step.accepted or step.by) for step in view.steps)
        if turns >= MAX_MODEL_TURNS:
            move = GaveUp(action=Action.of(Tool.GIVE_UP), ending="out_of_turns")
        else:
            with self._calling(Seat.AGENT, view, cancel) as call:
                context = self.agent_context(agent, view, call)
                decided = agent.decide(
                    view, replace(context, reasonings=self._reasonings)
                )._asdict()
                move = self.referee.perform(view.state, decided.pop("action"), cancel)
                if cancel.is_set():
                    raise CancelledError
            usage = call.meter.usage if call.meter.usage.calls else None
            move = move.model_copy(update=decided | {"usage": usage})
        self.log.append(view.position, Entry(f"move-{view.position}", move))

    def let_user_answer(self, view: AgentView, cancel: threading.Event) -> None:
        if view.awaited:
            with self._calling(Seat.USER, view, cancel) as call:
                reply = self._reply(view, call)
            record_answer(self.log, view.awaited.position, reply)

    def script(self, phase: int) -> "ScriptedUser":
        """What the user knows in a phase."""
        if phase not in self.scripts:
            database, runtime = self.referee.described, self.referee.runtime
            self.scripts[phase] = script_of(self.started.task, database, phase, runtime)
        return self.scripts[phase]

    def _reasonings(self) -> dict[int, Reasoning]:
        return {
            position: event.reasoning
            for position, (_, event) in enumerate(self.log.read())
            if isinstance(event, Move) and event.reasoning
        }

    def _reply(self, view: AgentView, call: CallContext) -> Replied | Withdrawn:
        user = user_of(view.seats.user)
        try:
            return user.answer(view, self.script(view.state.phase), self.models, call)
        except Exception as error:
            if user.uses_model:
                raise
            _log.exception("The scripted user cannot read the task %s.", self.started.task.key)
            reason = "The scripted user failed on this question, by a fault of birdplay’s own."
            if isinstance(error, ServerError):
                reason = "The scripted user cannot answer while the database server is down."
            # An automatic agent would only ask again, and end with a score that is not its own.
            if not agent_of(view.seats.agent).external:
                raise OutageError(reason) from error
            return Withdrawn(reason=f"{reason} Nothing was charged.")

    @contextlib.contextmanager
    def _calling(
        self, seat: Seat, view: AgentView, cancel: threading.Event
    ) -> Iterator[CallContext]:
        """A failure pauses the session, with a record of what the model used until then."""
        seed = self.started.seed if self.started.run else 0  # A fork must sample anew.
        seeded = seeds.of_request(seed, self.started.task.key, view.position)
        context = CallContext(cancel, seed=seeded)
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
