"""The live board: each guest's progress, coins and questions."""

import streamlit as st
from markupsafe import Markup

from birdplay.session.view import AgentView
from birdplay.store.guests import Assignment
from birdplay.workspace.classroom import Board, Standing
from birdplay.workspace.workspace import Workspace
from components.door import PASS
from components.picks import link
from components.shell import PLAY
from components.text import counted, empty_state, figures, html, joined, quiet, show, table, tag

_SECONDS = 2


def live_board(workspace: Workspace) -> None:
    """Call it last. Only the board is drawn again, so the host can type beside it."""
    room = workspace.classroom
    spoilers = _spoilers()

    @st.fragment(run_every=_SECONDS)
    def draw() -> None:
        if not room.is_host(st.session_state.get(PASS, "")):
            st.rerun()
        if (board := room.board()).standings:
            show(_board(board, spoilers, assigned=room.rules().assignment))
        else:
            empty_state("Nobody has joined yet. Give the class the link above.")

    draw()


def _spoilers() -> bool:
    """The choice outlasts a visit to another page, and a reload."""
    state = st.session_state
    usual = state.get("shows-questions", st.query_params.get("questions") != "hidden")
    shown = st.toggle(
        "Show the questions", usual, key="spoilers", help="On a projector, they give the task away."
    )
    state["shows-questions"] = shown
    if shown:
        st.query_params.pop("questions", None)
    elif "questions" not in st.query_params:
        st.query_params["questions"] = "hidden"
    return shown


def _board(board: Board, spoilers: bool, *, assigned: Assignment | None) -> Markup:
    topics = joined(tag(f"{topic}: {count}") for topic, count in board.topics)
    header = ("Guest", "Progress", "Left", "Reward", "Asked", "Their questions" * spoilers)
    rows = (_row(each, spoilers, assigned) for each in board.standings)
    return joined(
        [
            figures({name: f"{count:,}" for name, count in board.totals.items()}),
            html('<div class="bp-gap">Asked about{}</div>', topics)
            * bool(topics and spoilers and assigned),
            table(header, rows, "bp-cases bp-class"),
        ]
    )


def _row(standing: Standing, spoilers: bool, assigned: Assignment | None) -> tuple[object, ...]:
    guest, view = standing.guest, standing.view
    calls = tag(counted(guest.model_calls, "model call")) * bool(guest.model_calls)
    if view is None:
        return html("{}{}", guest.name, calls), quiet("Not started"), "", "", "", ""
    left, unit = view.state.allowance
    share = round(100 * view.state.budget_left / (view.budget or 1))
    coins = html(
        '<div class="bp-meter"><div style="width: {}%"></div></div>{}', share, counted(left, unit)
    )
    which = tag(f"try {standing.tries}") * (standing.tries > 1) if assigned else tag(view.task)
    which += tag("on other terms", "fail") * bool(assigned and standing.departs_from(assigned))
    asked = " · ".join(reversed(standing.questions)) * spoilers
    return (
        link(guest.name, PLAY, f"session={standing.session}&watch=1") + calls,
        _progress(view) + which,
        coins,
        f"{view.state.reward:.1f}",
        len(standing.questions),
        html('<div class="bp-one-line" title="{0}">{0}</div>', asked),
    )


def _progress(view: AgentView) -> Markup:
    if ending := view.state.ending:
        return tag(
            ending.replace("_", " ").capitalize(),
            "first pass" if ending == "solved" else "first fail",
        )
    return tag("Paused" if view.state.pause else f"Phase {view.state.phase}", "first")
