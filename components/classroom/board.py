"""The live board: each guest's progress, coins and questions."""

import streamlit as st
from markupsafe import Markup

from birdplay.session.assignment import Assignment
from birdplay.session.events import Seat
from birdplay.session.view import AgentView
from birdplay.workspace.classroom.board import Board, Standing, Try
from birdplay.workspace.classroom.service import Classroom
from birdplay.workspace.play.seating import is_for_two
from components.shell.auth import check_pass
from components.shell.page import PLAY
from components.shell.url import in_url
from components.text import counted, empty_state, figures, html, joined, quiet, show, table, tag
from components.widgets.clicks import link

BOARD_OF = "of"
_SECONDS = 2
_EVERY_TASK = "all"


def live_board(room: Classroom) -> None:
    """Call it last. Only the board is drawn again, so the host can type beside it."""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        assignment = _chosen_assignment(room)
        spoilers = _spoilers()

    @st.fragment(run_every=_SECONDS)
    def draw() -> None:
        check_pass()
        if (board := room.board(assignment)).standings:
            show(_board(board, spoilers, one_task=assignment is not None))
        else:
            empty_state("Nobody has joined yet. Give the class the link above.")

    draw()


def _chosen_assignment(room: Classroom) -> Assignment | None:
    """At first it is the task that was set last, even if that has ended."""
    known = {each.id: each for each in room.assignments()}
    if not known:
        return None

    def label(key: str) -> str:
        if not (each := known.get(key)):
            return "Everything that was played"
        return f"{each.name}{' · ended' * (not each.is_open)}"

    options = [*known, _EVERY_TASK]
    chosen = st.selectbox(
        "Board of",
        options,
        format_func=label,
        label_visibility="collapsed",
        width=300,
        **in_url(BOARD_OF, options),
    )
    return known.get(chosen)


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


def _board(board: Board, spoilers: bool, *, one_task: bool) -> Markup:
    topics = joined(tag(f"{topic}: {count}") for topic, count in board.topics)
    header = ("Guest", "Progress", "Left", "Reward", "Asked", "Their questions" * spoilers)
    rows = (_row(each, spoilers, one_task) for each in board.standings)
    return joined(
        [
            figures({name: f"{count:,}" for name, count in board.totals.items()}),
            html('<div class="bp-gap">Asked about{}</div>', topics)
            * bool(topics and spoilers and one_task),
            table(header, rows, "bp-cases bp-class"),
        ]
    )


def _row(standing: Standing, spoilers: bool, one_task: bool) -> tuple[object, ...]:
    guest, best = standing.guest, standing.best
    about = tag("signed out") * (not guest.key)
    about += tag(counted(guest.model_calls, "model call")) * bool(guest.model_calls)
    if not standing.sessions:
        return html("{}{}", guest.name, about), quiet("Not started"), "", "", "", ""
    shown = best or standing.sessions[-1]
    name = _watch(guest.name, shown) + about
    which = tag(shown.view.task) * (not one_task)
    if not best:
        return name, tag(_other_part(shown), "first") + which, "", "", "", ""
    view = best.view
    left, unit = view.state.allowance
    share = round(100 * view.state.budget_left / (view.budget or 1))
    coins = html(
        '<div class="bp-meter"><div style="width: {}%"></div></div>{}', share, counted(left, unit)
    )
    asked = " · ".join(reversed(standing.questions)) * spoilers
    return (
        name,
        _progress(view) + which + _remarks(standing, best),
        coins,
        f"{view.state.reward:.1f}",
        len(standing.questions),
        html('<div class="bp-one-line" title="{0}">{0}</div>', asked),
    )


def _remarks(standing: Standing, best: Try) -> Markup:
    tries = standing.tries
    remarks = [
        tag(f"try {tries.index(best) + 1} of {len(tries)}") * (len(tries) > 1),
        tag(f"agent, with {best.partner}") * bool(best.partner),
        tag("on other terms", "fail") * best.on_other_terms,
        tag("had seen the gold", "fail") * (best.knew_gold and best.view.state.reward > 0),
    ]
    remarks += [tag(_other_part(e)) for e in standing.sessions if e.seat is Seat.USER and e.partner]
    if tries[-1] is not best and not tries[-1].view.state.finished:
        remarks.append(html(" {}", _watch("trying again", tries[-1])))
    return joined(remarks)


def _other_part(session: Try) -> str:
    if session.seat is Seat.USER:
        return f"User for {session.partner}" if session.partner else "User"
    return "In a pair" if is_for_two(session.started.seats) else "Watching"


def _watch(label: str, session: Try) -> Markup:
    return link(label, PLAY, f"session={session.session}&watch=1")


def _progress(view: AgentView) -> Markup:
    if ending := view.state.ending:
        tone = "pass" if ending == "solved" else "fail"
        return tag(ending.replace("_", " ").capitalize(), f"first {tone}")
    return tag("Paused" if view.state.pause else f"Phase {view.state.phase}", "first")
