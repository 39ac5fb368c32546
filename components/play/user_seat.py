"""A session from the user's seat, which is also where automatic players are watched from."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from birdplay.errors import BirdplayError
from birdplay.players.registry import agent_of, player_of, user_of
from birdplay.players.users.brief import Brief
from birdplay.session.events import Seat
from birdplay.session.view import AgentView, Step
from birdplay.settings import MAX_QUESTION_CHARACTERS
from birdplay.workspace.access.allowed import AnySession
from components.play.agent_work import latest_work, work
from components.play.autoplay import Autoplay
from components.play.brief_panel import brief_panel
from components.play.debrief import debrief
from components.play.status_bar import pause_notice, status_bar
from components.play.transcript import transcript
from components.text import heading, html, note, show, tag
from components.widgets import live
from components.widgets.drafts import kept

_PROBLEM = "user-problem"


def user_seat(session: AnySession, *, watching: bool = False) -> None:
    """A host who is only `watching` makes no move, and sets no player going."""
    autoplay = Autoplay(session, False, session.job()) if watching else Autoplay.of(session)
    job, view = autoplay.job, session.view()
    playing = user_of(view.seats.user).external and not watching
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        status_bar(view)
        if not view.state.finished:
            with st.popover("End session"):
                st.write("End the session for both seats, and see the debrief?")
                st.button("Yes, end it", on_click=_guarded(session.end))
    if view.state.finished:
        debrief(session, view, Seat.USER if playing else None)
        return
    left, right = st.columns([2, 3], gap="medium")
    with left:
        transcript(view, Seat.USER if playing else None)
        if playing:
            _reply_box(session, view)
    with right:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            if watching:
                show(tag(f"Watching {session.owner or 'a session'}", "first"))
            elif not agent_of(view.seats.agent).external:
                autoplay.buttons(view)
            clock = st.container()
        with st.container(key="brief-and-work"):
            with st.container(key="notices"):
                if problem := st.session_state.pop(_PROBLEM, autoplay.problem):
                    show(note(problem, "fail"))
                if view.state.pause and not job:
                    pause_notice(view.state.pause)
                if playing:
                    _turn(session, view, idle=not job)
            _panels(session, view, watching)
    mover = view.state.turn or Seat.AGENT
    with clock:
        live.watch(
            lambda: session.position() != view.position or session.job() is not job,
            job,
            f"{player_of(view.seats.of(mover), mover).title} is working…",
        )


def _guarded(act: Callable[[], None]) -> Callable[[], None]:
    """A callback runs before the page does, where nothing would catch its error."""

    def callback() -> None:
        try:
            act()
        except BirdplayError as error:
            st.session_state[_PROBLEM] = str(error)

    return callback


def _reply_box(session: AnySession, view: AgentView) -> None:
    asked = view.awaited if view.state.open_question is not None else None

    def reply() -> None:
        text = st.session_state["reply"] or ""
        try:
            session.user.reply(text, to=asked.position if asked else -1)
        except BirdplayError:
            st.session_state["reply"] = text
            raise

    kept(f"reply:{session.id}").chat_input(
        "Answer in your own words" if asked else "You can answer when the agent asks",
        key="reply",
        max_chars=MAX_QUESTION_CHARACTERS,
        disabled=asked is None,
        on_submit=_guarded(reply),
    )


def _turn(session: AnySession, view: AgentView, idle: bool) -> None:
    if view.awaited is None:
        if agent_of(view.seats.agent).external:
            show(note("It is the agent’s turn. Their moves appear here as they make them."))
        elif idle and not view.state.pause:
            show(note("It is the agent’s turn. Press Step or Run."))
        return
    with st.container(border=True, key="turn", gap="xsmall"):
        if view.state.open_proposal:
            _judgement(session, view.awaited)
        else:
            _suggestions(session, view.awaited)


def _suggestions(session: AnySession, asked: Step) -> None:
    """Keys hold the position, so that a double click cannot answer the next question too."""
    user, to = session.user, asked.position
    suggestions = user.suggestions()
    with st.container(horizontal=True, vertical_alignment="center"):
        ways = "Write an answer, or send a suggestion." if suggestions else "Write an answer."
        show(html("<b>Your turn.</b> {}", ways))
        st.button("Refuse", key=f"refuse:{to}", on_click=_guarded(lambda: user.refuse(to=to)))
    for number, text in enumerate(suggestions):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            show(html('<div class="bp-note bp-text">{}</div>', text))
            send = _guarded(partial(user.reply, text, to=to))
            st.button("Send", key=f"suggestion:{to}:{number}", on_click=send)


def _judgement(session: AnySession, proposal: Step) -> None:
    to = proposal.position

    def judge(accepted: bool) -> Callable[[], None]:
        return _guarded(lambda: session.user.judge(accepted, st.session_state[f"why:{to}"], to=to))

    show(html("<b>Your turn.</b> Is this what you asked for?"))
    with (
        st.form(f"judge:{to}", border=False, enter_to_submit=False),
        st.container(horizontal=True, gap="xsmall"),
    ):
        kept(f"why:{session.id}:{to}").text_input(
            "Comment",
            key=f"why:{to}",
            placeholder="If not, tell the agent what is wrong",
            max_chars=MAX_QUESTION_CHARACTERS,
            label_visibility="collapsed",
        )
        st.form_submit_button("Reject", on_click=judge(False))
        st.form_submit_button("Accept", type="primary", on_click=judge(True))
    work(proposal)


def _panels(session: AnySession, view: AgentView, watching: bool) -> None:
    if view.own_question:
        if not view.state.open_proposal:
            show(heading("The agent’s latest work"))
            latest_work(view)
        return
    # A host may watch on a projector, where the brief would give the task away.
    labels = ["Secret brief", "The agent’s latest work"]
    brief, latest = st.tabs(labels, default=labels[watching], key=f"panels-{watching}")
    with brief:
        brief_panel(_brief(session, view))
    with latest:
        latest_work(view)


def _brief(session: AnySession, view: AgentView) -> Brief:
    key = f"brief:{session.id}:{view.state.phase}"
    if key not in st.session_state:
        st.session_state[key] = session.user.brief()
    brief: Brief = st.session_state[key]
    return brief
