"""Send a person's actions to their session, each exactly once."""

import hashlib
from dataclasses import dataclass

import streamlit as st

from birdplay.errors import BirdplayError
from birdplay.jobs import Job
from birdplay.session.actions import Action, Tool
from birdplay.session.view import AgentView
from birdplay.workspace.session import Session
from components.text import amount

# Most actions end within this time, and are then drawn with no progress message before them.
_PATIENT_SECONDS = 1.0
_REPEATABLE = (Tool.EXECUTE_SQL, Tool.SUBMIT_SQL, Tool.ASK_USER)


@dataclass(frozen=True)
class Moves:
    session: Session
    view: AgentView
    job: Job | None
    """The action that is still under way."""
    problem: str | None
    """Why the last action did not happen."""

    @classmethod
    def settle(cls, session: Session) -> "Moves":
        """Wait a moment for the action under way, then read the session."""
        job, problem = session.job(), None
        if job and job.wait(_PATIENT_SECONDS):
            session.job()
            try:
                job.result()
            except BirdplayError as error:
                problem = str(error)
            job = None
        return cls(session, session.view(), job, problem)

    def send(self, tool: Tool, position: int | None = None, **args: str) -> None:
        """`position` is that of the view in the browser, which may be a moment behind this one."""
        action = Action.of(tool, **args)
        position = self.view.position if position is None else position
        # The same action on the same view is a repeat, and a look-up is never worth two prices.
        identity = f"{position if tool in _REPEATABLE else ''}:{action.model_dump_json()}"
        action_id = hashlib.sha256(identity.encode()).hexdigest()[:16]
        self.session.act_in_background(action, action_id, self.view.position)

    def blocked(self, tool: Tool) -> str | None:
        return "Your last action is still under way." if self.job else self.view.refusal(tool)

    def label(self, text: str, tool: Tool) -> str:
        price = self.view.price(tool)
        return f"{text} · {amount(price, self.view.mode)}" if price else text

    def button(self, text: str, tool: Tool, *, enabled: bool = True, **args: str) -> None:
        """It stays in its place once used, so that a double click cannot land on another."""
        st.button(
            self.label(text, tool),
            key=f"use:{tool}",
            on_click=lambda: self.send(tool, None, **args),
            disabled=not enabled or bool(self.blocked(tool)),
            help=self.view.refusal(tool) if enabled else None,
        )
