"""What the bars above a tree and a trace share: the ways to other pages, Stop and Remove."""

from collections.abc import Callable

import streamlit as st

from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.stages.trace import PipelineTrace
from birdplay.workspace.workspace import Workspace
from components.play.own_seat import session_link
from components.shell.page import DEBUG, PLAY, SEARCH, page_link
from components.widgets import clicks

STOP = "stop"
"""The kind of pick that the Stop button reports."""


def links(workspace: Workspace, work: Tree | PipelineTrace, method: str) -> None:
    if work.run:
        page_link(DEBUG, "Open in Debug", case=work.session or work.id)
    elif work.session:
        page_link(PLAY, "Its session", **session_link(workspace.session(work.session)))
    page_link(SEARCH, "Run another", "arrow_back", **_start(work, method))


def stop_button() -> None:
    """Each step of the work draws the page again, and that can lose a plain button's click."""
    st.html(str(clicks.pick("Stop", STOP, style="bp-stop")), width="content")


def remove_button(
    work: Tree | PipelineTrace, method: str, noun: str, remove: Callable[[str], None]
) -> None:
    with st.popover("Remove", key=f"remove:{work.id}"):
        if st.button(f"Yes, remove this {noun}"):
            remove(work.id)
            st.query_params.from_dict(_start(work, method))
            st.rerun()


def _start(work: Tree | PipelineTrace, method: str) -> dict[str, str]:
    task = {"task": work.problem.subject} if work.problem.task else {}
    return {"method": method, "dataset": work.problem.dataset, **task}
