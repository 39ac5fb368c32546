"""Step, run and stop the automatic players of a session."""

from dataclasses import dataclass

import streamlit as st

from birdplay.errors import BirdplayError, CancelledError, ConflictError, OutageError
from birdplay.jobs import Job
from birdplay.players.registry import agent_of, user_of
from birdplay.session.events import Seat
from birdplay.session.view import AgentView
from birdplay.workspace.access.allowed import AnySession

# A script moves at once, which is faster than anybody can read.
_SCRIPTED_PACE = 0.7


@dataclass
class Autoplay:
    """One tab's controls. While it is `running`, play goes on after each of a person's answers."""

    session: AnySession
    running: bool
    job: Job | None = None
    problem: str | None = None
    by_hand: bool = False
    """Step or Stop has been pressed in this tab."""

    @classmethod
    def of(cls, session: AnySession) -> "Autoplay":
        key = f"autoplay:{session.id}"
        if key not in st.session_state:
            # A reload must not set a stopped or paused model going again.
            view = session.view()
            st.session_state[key] = cls(
                session, user_of(view.seats.user).external and view.position == 1
            )
        autoplay: Autoplay = st.session_state[key]
        autoplay._settle()
        return autoplay

    def buttons(self, view: AgentView) -> None:
        idle = self.job is None and self.session.awaits_automatic_player()
        st.button("Step", icon=":material/skip_next:", disabled=not idle, on_click=self._step)
        st.button(
            "Retry" if view.state.pause and idle else "Run",
            key="autoplay-run",
            icon=":material/play_arrow:",
            type="primary",
            disabled=self.running or self.job is not None,
            on_click=self._run,
        )
        st.button(
            "Stop",
            icon=":material/stop:",
            disabled=not (self.running or self.job),
            on_click=self._stop,
        )

    def _settle(self) -> None:
        ended, self.job = self.job, None
        if ended and ended.wait(0) and ended.failed:
            self.running = False
            # A pause is in the log, and the others are somebody's own doing.
            try:
                ended.result()
            except (OutageError, CancelledError, ConflictError):
                pass
            except BirdplayError as error:
                self.problem = str(error)
        self.job = ended if ended and not ended.wait(0) else self.session.job()
        self.running |= not self.by_hand and self._awaits_a_person()
        if self.running and not self.job and self.session.awaits_automatic_player():
            self._start(once=False)

    def _start(self, *, once: bool) -> None:
        by_model = agent_of(self.session.view().seats.agent).uses_model
        self.problem = None
        self.job = self.session.run_in_background(once=once, pace=0 if by_model else _SCRIPTED_PACE)

    def _awaits_a_person(self) -> bool:
        view = self.session.view()
        return view.state.turn is Seat.USER and user_of(view.seats.user).external

    def _step(self) -> None:
        self.by_hand = True
        self._start(once=True)

    def _run(self) -> None:
        self.running = True

    def _stop(self) -> None:
        self.running, self.by_hand = False, True
        if self.job:
            self.job.cancel()
