"""Send a person's actions to their session, each exactly once."""

import hashlib
from dataclasses import dataclass
from typing import Any

import streamlit as st

from birdplay.errors import BirdplayError
from birdplay.jobs import Job
from birdplay.session.actions import Action, Tool
from birdplay.session.view import AgentView, Step
from birdplay.workspace.access.allowed import AnySession
from components.text import amount

# Most actions end within this time, and are then drawn with no progress message before them.
_PATIENT_SECONDS = 1.5
_QUEUE_SECONDS = 3.0
_MEMORY = "memory-of-session"
_REPEATABLE = (Tool.EXECUTE_SQL, Tool.SUBMIT_SQL, Tool.ASK_USER)


def tab_memory(session: AnySession) -> dict[str, Any]:
    """What this tab keeps about a session, until it opens another."""
    if st.session_state.get(_MEMORY, [None])[0] != session.id:
        st.session_state[_MEMORY] = session.id, {}
    memory: dict[str, Any] = st.session_state[_MEMORY][1]
    return memory


def _sent(session: AnySession) -> dict[str, Any]:
    """The `id` and the `job` of this tab's last action."""
    sent: dict[str, Any] = tab_memory(session).setdefault("sent", {})
    return sent


def send(session: AnySession, action: Action, position: int) -> None:
    """`position` is that of the view on which the person acted."""
    # The same action on the same view is a repeat, and a look-up is never worth two prices.
    identity = f"{position if action.tool in _REPEATABLE else ''}:{action.model_dump_json()}"
    action_id = hashlib.sha256(identity.encode()).hexdigest()[:16]
    # A quick person acts again before their last action is drawn. That is no other tab's doing.
    sent = _sent(session)
    if (last := sent.get("job")) and not last.wait(0):
        if sent.get("id") == action_id:
            return
        if not last.wait(_QUEUE_SECONDS):
            st.toast("Your last action is still under way, so this one was not sent.")
            return
    if last and not last.failed and isinstance(step := last.result(), Step):
        position = max(position, step.next_position)
    sent.update(id=action_id, job=session.act_in_background(action, action_id, position))


@dataclass(frozen=True)
class Moves:
    session: AnySession
    view: AgentView
    job: Job | None
    """The action that is still under way."""
    problem: str | None
    """Why the last action did not happen."""

    @classmethod
    def settle(cls, session: AnySession) -> "Moves":
        """Wait a moment for the action under way, then read the session."""
        sent = _sent(session)
        # After a reload, the job is one that an earlier page started.
        job = sent["job"] = session.job() or sent.get("job")
        if job and not job.wait(_PATIENT_SECONDS):
            return cls(session, session.agent.view(), job, None)
        problem = None
        try:
            if job:
                job.result()
        except BirdplayError as error:
            problem = str(error)
        except Exception:
            sent["job"] = None  # The page shows a fault of ours once, and then works again.
            raise
        return cls(session, session.agent.view(), None, problem)

    def send(self, tool: Tool, **args: str) -> None:
        send(self.session, Action.of(tool, **args), self.view.position)

    def retry(self) -> None:
        """Put the open question to the model in the user's seat again."""
        _sent(self.session).update(id=None, job=self.session.run_in_background())

    def withdraw(self) -> None:
        _sent(self.session).clear()
        self.session.withdraw()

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
            on_click=lambda: self.send(tool, **args),
            disabled=not enabled or bool(self.blocked(tool)),
            help=self.view.refusal(tool) if enabled else None,
        )
