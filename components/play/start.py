"""Start a session from any page, and go to it."""

import random
from collections.abc import Callable

import streamlit as st

from birdplay.session.events import Seats
from birdplay.tasks.task import Task
from birdplay.workspace.play.seating import is_for_two
from birdplay.workspace.play.session import Session
from birdplay.workspace.workspace import Workspace
from components.shell.page import PLAY


def start_task(
    workspace: Workspace, dataset: str, task: Task, seats: Seats, mode: str, patience: int
) -> None:
    """The seed is new each time, so that a scripted agent does not always ask and guess alike."""
    enter_session(
        lambda: workspace.start_session(
            dataset,
            task.key,
            mode=mode,
            patience=patience,
            agent=seats.agent,
            user=seats.user,
            seed=random.randrange(1_000_000),
        )
    )


def enter_session(start: Callable[[], Session]) -> None:
    """Two people are first shown a link for each seat."""
    with st.spinner("Preparing the database…"):
        session = start()
    seats = session.view().seats
    invite = {"invite": session.user.key} if is_for_two(seats) else {}
    st.switch_page(PLAY, query_params={"session": session.id, **invite})
