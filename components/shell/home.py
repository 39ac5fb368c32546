"""The parts of the Home page."""

import streamlit as st

from birdplay.players.registry import player_of
from birdplay.session.actions import Mode
from birdplay.session.events import Seat, Seats
from birdplay.session.view import AgentView
from birdplay.settings import DEFAULT_PATIENCE
from birdplay.tasks.dataset import DEMO
from birdplay.workspace.access.guest import AnyWorkspace
from components.annotate.blind import is_visible
from components.play.own_seat import own_seat, session_link
from components.play.start import start_task
from components.shell.page import PLAY, page_link
from components.text import ago, counted, html, joined, show, tag

_PAGE_SIZE = 8
_STEPS = {
    "1 · Get a vague request": "“Who are our best customers?” The user knows what they mean. "
    "You don’t, and some of the knowledge that you need is missing.",
    "2 · Spend your bird-coins": "The schema costs 1, running SQL costs 1, and a question to the "
    "user costs 2. There are never enough to do everything.",
    "3 · Submit, for 3 coins": "PostgreSQL runs your SQL, and the result is checked against what "
    "the user meant. A pass earns 0.7, and a follow-up worth 0.3 more.",
}


def introduction(workspace: AnyWorkspace) -> None:
    show(
        html(
            '<div class="bp-hero"><h1>People never say quite what they mean.<br>'
            "<span>Can you write their SQL anyway?</span></h1>"
            "<p>Take either seat in a BIRD-Interact session, on a live PostgreSQL database. "
            "A script can take the other, so you need no model and no key.</p></div>"
        )
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        seats = None
        if st.button("Play a first task", type="primary", icon=":material/play_arrow:"):
            seats = Seats(agent="person", user="scripted")
        if workspace.sees_gold:
            if st.button("Be the user", icon=":material/record_voice_over:"):
                seats = Seats(agent="scripted", user="person")
            if st.button("Watch two scripts", icon=":material/visibility:"):
                seats = Seats(agent="scripted", user="scripted")
        page_link(PLAY, "Choose a task", "search")
    if seats:
        # One that is set for a class may be closed to these seats.
        cards = workspace.task_cards(DEMO, agent=seats.agent)
        task = min(cards, key=lambda each: bool(each.refusal)).key
        start_task(workspace, DEMO, task, seats, Mode.AGENTIC, DEFAULT_PATIENCE)


def how_it_works() -> None:
    cards = joined(html("<div><b>{}</b>{}</div>", *step) for step in _STEPS.items())
    show(html('<div class="bp-cards">{}</div>', cards))


def recent_sessions(workspace: AnyWorkspace) -> None:
    st.subheader("Recent sessions", anchor=False)
    most = st.session_state.get("sessions-shown", _PAGE_SIZE)
    sessions = workspace.recent_sessions(most + 1)
    if not sessions:
        st.caption("None yet. Every move is saved, so you can leave a session and come back to it.")
    for session in (each for each in sessions[:most] if is_visible(workspace, each.id)):
        view, owner = session.view(), "" if workspace.guest else session.owner
        watching = bool(owner) and not own_seat(session)
        summary, link = st.columns([8, 1], vertical_alignment="center")
        with summary:
            show(
                html(
                    '<div><b>{} · {}</b>{}{}{}{}{}</div><div class="bp-quiet bp-one-line">{}</div>',
                    view.dataset,
                    view.task,
                    tag(f"By {owner}") if owner else "",
                    tag(view.mode.label),
                    tag(_players(view.seats)),
                    tag(_progress(view), "pass" if view.state.ending == "solved" else ""),
                    tag(ago(view.updated)),
                    view.request,
                )
            )
        query = {"session": session.id, "watch": "1"} if watching else session_link(session)
        link.page_link(
            PLAY,
            label="Review" if view.state.finished else "Watch" if watching else "Resume",
            icon=":material/arrow_forward:",
            icon_position="right",
            query_params=query,
        )
    if len(sessions) > most:
        more = {"sessions-shown": most + 2 * _PAGE_SIZE}
        st.button("Show older sessions", on_click=lambda: st.session_state.update(more))


def _players(seats: Seats) -> str:
    players = (player_of(seats.of(seat), seat) for seat in Seat)
    automatic = [each.title for each in players if not each.external]
    return " · ".join(automatic) or "Two people"


def _progress(view: AgentView) -> str:
    if view.state.finished and view.own_question:
        return "Accepted" if view.state.reward else "Not accepted"
    if view.state.pause:
        return "Paused"
    if view.state.finished:
        return f"Finished, reward {view.state.reward:.1f}"
    return f"Phase {view.state.phase}, {counted(*view.state.allowance)} left"
