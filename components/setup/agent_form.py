"""Choose the terms on which an outside agent plays, and show the lines that connect it."""

import secrets
from typing import Any

import streamlit as st

from birdplay.errors import InputError
from birdplay.players.registry import USERS
from birdplay.session.actions import SESSION_MODES
from birdplay.settings import DEFAULT_PATIENCE, MAX_PATIENCE, MAX_TRIALS
from birdplay.tasks.selection import Selection
from birdplay.workspace.episodes.terms import RunTerms
from birdplay.workspace.workspace import Workspace
from components.setup.agent_lines import API_PORT, Lines
from components.shell.page import DASHBOARD, PLAY, page_link
from components.text import note, show

_USERS = {
    "scripted": USERS["scripted"].label,
    "model": USERS["model"].label,
    "person": "You, on Play",
}
_OWN_KEY = (
    "The agent’s server is a process of its own. It finds the user’s key only if that is "
    "remembered under Models, or is in its own environment."
)


def agent_form(workspace: Workspace) -> None:
    st.caption(
        "An agent that you built plays by the same rules and for the same coins as any other. "
        "Choose what it is to play, and paste the lines on the right."
    )
    left, right = st.columns([1, 2], gap="large")
    with left:
        lines = _terms(workspace)
    with right:
        selection = Selection(lines.tasks or None)
        try:
            workspace.episodes.check(
                RunTerms(lines.dataset, user=lines.user, mode=lines.mode, selection=selection)
            )
        except InputError as error:
            show(note(str(error), "fail"))
            return
        tabs = st.tabs(list(_DOORS), on_change="rerun", **_kept("door"))
        door, tab = next(each for each in zip(_DOORS, tabs, strict=True) if each[1].open)
        with tab:
            _DOORS[door](lines)
            if lines.user == "model":
                st.caption(_OWN_KEY)


def _terms(workspace: Workspace) -> Lines:
    name = st.selectbox("Dataset", workspace.dataset_names(), **_kept("dataset"))
    dataset = workspace.dataset(name)
    ids = [dataset.index.short_name(task) for task in dataset.tasks]
    tasks = st.multiselect("Tasks", ids, placeholder=f"All {len(ids):,}", **_kept("tasks"))
    first, second = st.columns(2)
    mode = first.selectbox(
        "Mode", SESSION_MODES, format_func=lambda each: each.label, **_kept("mode")
    ).value
    user = second.selectbox("User", _USERS, format_func=_USERS.__getitem__, **_kept("user"))
    patience = first.number_input(
        "Patience",
        0,
        MAX_PATIENCE,
        DEFAULT_PATIENCE,
        help="More gives a larger budget.",
        **_kept("patience"),
    )
    trials = second.number_input(
        "Trials", 1, MAX_TRIALS, help="How often each task is played.", **_kept("trials")
    )
    carry_on = st.checkbox(
        "Carry on after a restart",
        help="An MCP client that connects again takes up its unfinished run, with the budget that "
        "it had left. Otherwise each connection begins a new run.",
        **_kept("carry-on"),
    )
    page_link(PLAY, "Watch it or answer it on Play")
    page_link(DASHBOARD, "Read its run on the Dashboard")
    return Lines(workspace.home, name, mode, user, patience, trials, tuple(tasks), carry_on)


def _kept(name: str) -> dict[str, Any]:
    """A widget's arguments that keep its value in the URL."""
    return {"key": f"own-{name}", "bind": "query-params"}


def _mcp(lines: Lines) -> None:
    st.write("Put this in your client’s MCP settings. The client starts birdplay by itself.")
    st.code(lines.mcp_config(), "json", wrap_lines=True)
    st.write("Then tell your agent:")
    st.code("Play birdplay’s tasks until none is left. Begin with next_task.", None)


def _mcp_on_a_port(lines: Lines) -> None:
    st.write("Run this in a terminal. Each client that connects gets a run of its own.")
    st.code(lines.mcp_port_command(_token()), "bash", wrap_lines=True)
    st.write("Put this in your client’s MCP settings.")
    st.code(lines.mcp_port_config(_token()), "json", wrap_lines=True)


def _http(lines: Lines) -> None:
    st.write(f"Run this in a terminal. It describes its requests at `127.0.0.1:{API_PORT}/docs`.")
    st.code(lines.api_command(_token()), "bash", wrap_lines=True)
    st.write("Then send it JSON, from any language.")
    st.code(lines.api_requests(_token()), "python", wrap_lines=True)


def _python(lines: Lines) -> None:
    if lines.user == "person":
        show(
            note("A person can answer an agent over MCP or HTTP. For Python, choose another user.")
        )
        return
    st.write("To score an agent, write it as a function.")
    st.code(lines.python_function(), "python", wrap_lines=True)
    st.write("To train one, use the Gymnasium environment.")
    st.code(lines.python_env(), "python", wrap_lines=True)


def _token() -> str:
    """Made for this tab. It opens nothing until a server is started with it."""
    return str(st.session_state.setdefault("agent-token", secrets.token_hex(16)))


_DOORS = {"MCP": _mcp, "MCP on a port": _mcp_on_a_port, "HTTP": _http, "Python": _python}
