"""Start a session from any page, and go to it."""

import random
from collections.abc import Callable

import streamlit as st

from birdplay.session.events import Seat, Seats
from birdplay.workspace.access.allowed import AnySession
from birdplay.workspace.access.guest import AnyWorkspace
from birdplay.workspace.play.seating import is_for_two
from components.shell.page import PLAY
from components.shell.switching import switch_page


def start_task(
    workspace: AnyWorkspace, dataset: str, task: str, seats: Seats, mode: str, patience: int
) -> None:
    """The seed is new each time, so that a scripted agent does not always ask and guess alike."""
    enter_session(
        lambda: workspace.start_session(
            dataset,
            task,
            mode=mode,
            patience=patience,
            agent=seats.agent,
            user=seats.user,
            seed=random.randrange(1_000_000),
        )
    )


def enter_session(start: Callable[[], AnySession]) -> None:
    """Two people are first shown a link for each seat."""
    with st.spinner("Preparing the database…"):
        session = start()
    st.session_state.pop("panel", None)  # The last session's Result would be empty in this one.
    invite = {"invite": session.key(Seat.USER)} if is_for_two(session.seats) else {}
    switch_page(PLAY, {"session": session.id, **invite})
