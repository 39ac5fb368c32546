"""One task of a run, as the outside agent who plays it holds it."""

import contextlib
import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from birdplay.errors import ConflictError
from birdplay.session.actions import Action
from birdplay.session.observations import ENDINGS
from birdplay.session.view import AgentView, Step
from birdplay.settings import MAX_MODEL_TURNS
from birdplay.workspace.episodes.errors import TakenError
from birdplay.workspace.play.agent_seat import AgentSeat

if TYPE_CHECKING:
    from birdplay.workspace.episodes.held_run import HeldRun, Sitting


class Episode:
    """Safe for many threads. Every call counts as a sign of life, and none gives a secret."""

    def __init__(self, run: "HeldRun", sitting: "Sitting") -> None:
        self._run, self._sitting, self._session = run, sitting, sitting.session
        self.id, self.run, self.trial = sitting.session.id, run.id, sitting.trial

    @property
    def seat(self) -> AgentSeat:
        return AgentSeat(self._view, self._act_anew, self._run.redaction)

    def view(self) -> AgentView:
        return self.seat.view()

    def act(self, action: Action, action_id: str = "") -> Step:
        """Repeating an `action_id` is free, and gives the same step.

        A question to a person is still `waiting` if they have not answered.
        """
        logged_as = f"agent-{action_id or secrets.token_hex(8)}"
        return self.reply(self._playing(self._perform, action, logged_as))

    def reply(self, step: Step) -> Step:
        """The step as it stands now. A model user who had an outage is asked again."""
        return self._playing(self._answered, step) if step.waiting else step

    def _view(self) -> AgentView:
        view = self._session.view()
        if view.state.finished:
            self._run.finish(self._sitting)
        else:
            self._run.touch(self._sitting)
        return view

    def _act_anew(self, tool: str, /, **args: str) -> Step:
        return self.act(Action.of(tool, **args))

    def _playing(self, work: Callable[..., Step], *args: object) -> Step:
        with self._run.redaction.errors(), self._sitting.acting:
            self._run.touch(self._sitting)
            try:
                step = work(*args)
            finally:
                self._sitting.touched = time.monotonic()
            if step.ending:
                self._run.finish(self._sitting)
            return step

    def _perform(self, action: Action, action_id: str) -> Step:
        step = self._session.perform(action, action_id, cancel=self._run.closing)
        if (step.tool, step.args) != (action.tool, action.args):
            raise TakenError(
                f"That id was used for another action, {step.tool}. Give each action its own id, "
                "and repeat one only to retry. Nothing was charged."
            )
        # Refusals are free, so nothing else would end an agent that is stuck on one.
        if not (step.accepted or step.ending):
            view = self._session.view()
            refused = sum(not each.accepted for each in view.steps)
            if refused >= MAX_MODEL_TURNS and not view.awaited:
                self._session.end("out_of_turns")
                self._run.finish(self._sitting)
        return step

    def _answered(self, asked: Step) -> Step:
        with contextlib.suppress(ConflictError):
            self._session.run(cancel=self._run.closing)
        view = self._session.view()
        step = next(each for each in view.steps if each.position == asked.position)
        if step.waiting and (ending := view.state.ending):
            said = ENDINGS[ending]
            return replace(step, waiting=False, accepted=False, observation=said, ending=ending)
        return step
