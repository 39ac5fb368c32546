"""The task that the host has set, as a guest sees it."""

import streamlit as st

from birdplay.workspace.access.guest import AnyWorkspace, GuestWorkspace
from components.play.own_seat import session_link
from components.play.start import start_task
from components.shell.page import PLAY
from components.text import heading, html, quiet, show
from components.widgets import live

_SECONDS = 3


def class_task(workspace: AnyWorkspace) -> None:
    if not isinstance(workspace, GuestWorkspace) or not (set_ := workspace.assignment()):
        return
    if not (task := workspace.class_task(set_)):
        return
    session, reward = workspace.session(task.session) if task.session else None, task.reward
    kept = quiet(f"Your best reward, {reward:.1f}, stays on the board.") * bool(reward)
    with st.container(border=True, horizontal=True, vertical_alignment="center", key="class-task"):
        show(
            heading("The class’s task")
            + html('<div class="bp-text">{}</div>{}', task.request, kept)
        )
        if session:
            finished = session.view().state.finished
            if st.button("See your debrief" if finished else "Resume it", type="primary"):
                st.switch_page(PLAY, query_params=session_link(session))
            starting = finished and st.button("Try again")
        else:
            starting = st.button("Play it", type="primary", icon=":material/play_arrow:")
        if starting:
            first, terms = set_.tasks[0], set_.terms
            start_task(
                workspace, first.dataset, first.task, terms.seats, terms.mode, terms.patience
            )


def watch_class_task(workspace: AnyWorkspace) -> None:
    """Call it last."""
    if isinstance(workspace, GuestWorkspace):
        shown = workspace.assignment()
        with st.container(key="unseen"):
            live.watch(lambda: workspace.assignment() != shown, every=_SECONDS)
