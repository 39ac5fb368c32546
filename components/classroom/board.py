"""The live board: each guest's progress, coins and questions."""

from collections.abc import Iterable

import streamlit as st
from markupsafe import Markup

from birdplay.session.events import Seat
from birdplay.session.rules import Ending
from birdplay.workspace.classroom.board import CAUTIONS, Board, Standing, Try
from birdplay.workspace.classroom.service import Classroom
from birdplay.workspace.play.seating import is_for_two
from components.classroom.choice import chosen_assignment, chosen_task
from components.shell.auth import check_pass
from components.shell.page import PLAY
from components.text import counted, empty_state, figures, html, joined, quiet, show, table, tag
from components.widgets.clicks import link

_SECONDS = 2


def live_board(room: Classroom) -> None:
    """Call it last. Only the board is drawn again, so the host can type beside it."""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        assignment = chosen_assignment(room, "Everything that was played")
        task = (chosen_task(assignment) or 0) if assignment else 0
        spoilers = _spoilers()

    @st.fragment(run_every=_SECONDS)
    def draw() -> None:
        check_pass()
        if (board := room.board(assignment, task)).standings:
            show(_board(board, spoilers, one_task=assignment is not None))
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
    about += tag("no model calls", "fail") * bool(guest.key and not guest.has_allowance)
    if not standing.sessions:
        return (
            html("{}{}", guest.name, about),
            quiet("Not started") + remark_tags(standing.remarks),
            "",
            "",
            "",
            "",
        )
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
        progress_tag(best) + which + _remarks(standing, best),
        coins * (not best.started.handed_in),
        f"{view.state.reward:.1f}",
        len(standing.questions),
        html('<div class="bp-one-line" title="{0}">{0}</div>', asked),
    )


def _remarks(standing: Standing, best: Try) -> Markup:
    tries = standing.tries
    said = tag(f"try {tries.index(best) + 1} of {len(tries)}") * (len(tries) > 1)
    said += remark_tags(standing.remarks)
    if tries[-1] is not best and not tries[-1].view.state.finished:
        said += html(" {}", _watch("trying again", tries[-1]))
    return said


def remark_tags(remarks: Iterable[str]) -> Markup:
    return joined(tag(each, "fail" * (each in CAUTIONS)) for each in remarks)


def _other_part(session: Try) -> str:
    if session.seat is Seat.USER:
        return f"User for {session.partner}" if session.partner else "User"
    return "In a pair" if is_for_two(session.started.seats) else "Watching"


def _watch(label: str, session: Try) -> Markup:
    return link(label, PLAY, f"session={session.session}&watch=1")


def progress_tag(try_: Try) -> Markup:
    state = try_.view.state
    if try_.started.handed_in and state.ending is Ending.STOPPED:
        return tag("Partly solved", "first") if state.reward else tag("Not solved", "first fail")
    if ending := state.ending:
        tone = "pass" if ending is Ending.SOLVED else "fail"
        return tag(ending.replace("_", " ").capitalize(), f"first {tone}")
    return tag("Paused" if state.pause else f"Phase {state.phase}", "first")
