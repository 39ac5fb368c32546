"""One stored session: read it, act in it, and keep its editor's draft."""

import contextlib
import secrets
import threading

from birdplay.errors import CancelledError, ConflictError, InputError
from birdplay.grading.engine import Engine
from birdplay.importing.library import Library
from birdplay.jobs import Job, Jobs
from birdplay.players.driver import let_user_answer
from birdplay.session import rules
from birdplay.session.actions import Action, Tool
from birdplay.session.events import Entry, Event, GaveUp, Refused, Started
from birdplay.session.referee import Referee
from birdplay.session.review import PhaseReview, review
from birdplay.session.view import AgentView, Step, agent_view, describe_move
from birdplay.store.sessions import StoredLog


class Session:
    """Holds nothing but a copy of the log: any number of these can share one session."""

    def __init__(
        self, session_id: str, log: StoredLog, library: Library, engine: Engine, jobs: Jobs
    ) -> None:
        self.id = session_id
        self._log = log
        self._library = library
        self._engine = engine
        self._jobs = jobs
        self._entries = log.read()
        if not self._entries or not isinstance(started := self._entries[0].event, Started):
            raise InputError(f"There is no session {session_id} in this home.")
        self._started = started

    def events(self) -> list[Event]:
        """The whole log. It holds the gold, so it is not for the agent's eyes."""
        known = self._entries
        self._entries = entries = known + self._log.read(len(known))
        return [entry.event for entry in entries]

    def view(self) -> AgentView:
        """All that the agent may see. It needs no server, nor even the dataset."""
        database = None
        with contextlib.suppress(InputError):
            database = self._referee().database
            # A crash may have come between a question and its answer.
            with contextlib.suppress(ConflictError):
                let_user_answer(self._log, self._started, self.events(), database)
        return agent_view(self._started, self.events(), database)

    def act(self, tool: str, /, **args: str) -> Step:
        """Use a tool as the agent. A step that the rules refuse is not accepted, and is free."""
        return self._perform(Action.of(tool, **args), secrets.token_hex(8), None, None)

    def act_in_background(self, action: Action, action_id: str, position: int) -> Job:
        """Act on the view whose `position` this is, unless another action is under way.

        Repeating an `action_id` does nothing. The job fails with `ConflictError` if the session
        has moved on.
        """
        return self._jobs.start(
            self.id, lambda cancel: self._perform(action, action_id, position, cancel)
        )

    def job(self) -> Job | None:
        """The action under way, if there is one."""
        return self._jobs.running(self.id)

    def obstacle(self) -> str | None:
        """Why this phase takes no submissions, or None if it does."""
        try:
            dataset = self._referee().dataset
        except InputError as error:
            return str(error)
        obstacles = dataset.obstacles(self._started.task, self._state().phase)
        return obstacles[0].explanation if obstacles else None

    def phase_is_broken(self) -> bool:
        """Whether this phase's own gold fails its verdict. That may take as long as the gold."""
        if self.obstacle():
            return False
        return self._engine.grader.fault(self._referee().stage(self._state())) is not None

    def review(self) -> list[PhaseReview]:
        """The gold and the strict verdicts, once the session has ended."""
        if not self._state().finished:
            raise InputError("The gold stays hidden until the session has ended.")
        return review(self._started, self.events())

    def draft(self) -> str:
        return self._log.draft()

    def save_draft(self, text: str) -> None:
        self._log.save_draft(text)

    def _state(self) -> rules.State:
        return rules.replay(self._started, self.events())

    def _referee(self) -> Referee:
        return Referee.of(self._started, self._library.open(self._started.dataset), self._engine)

    def _perform(
        self, action: Action, action_id: str, position: int | None, cancel: threading.Event | None
    ) -> Step:
        seen = self.view()
        if self._position_of(action_id) is None:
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
        steps = self.view().steps
        logged_at = self._position_of(action_id)
        return next(step for step in steps if step.position == logged_at)

    def _position_of(self, action_id: str) -> int | None:
        ids = [entry.action_id for entry in self._entries]
        return ids.index(action_id) if action_id in ids else None
