"""Lead a session's link to the seat that it is for."""

from urllib.parse import urlencode

import streamlit as st

from birdplay.errors import InputError
from birdplay.players import names
from birdplay.session.events import Seat
from birdplay.workspace.session import Session
from birdplay.workspace.workspace import Workspace
from components.agent_seat import agent_seat
from components.shell import PLAY, session_link
from components.text import html, show
from components.user_seat import user_seat

_ROLES = {
    "agent": "Gets the vague request, asks questions and writes the SQL.",
    "user": "Knows what is really wanted, and answers. Keep this link from the agent.",
}


def take_seat(workspace: Workspace, session_id: str) -> None:
    invite, key = st.query_params.get("invite"), st.query_params.get("user")
    if given := invite or key:
        session = workspace.seated_session(session_id, Seat.USER, given)
    else:
        session = workspace.seated_session(session_id, Seat.AGENT, st.query_params.get("agent", ""))
    watching = "watch" in st.query_params and not workspace.guest
    if given and not session.user.admits(given):
        raise InputError("This link to the user’s seat is incomplete, or is another session’s.")
    if invite:
        _lobby(session, shared=bool(workspace.guest or workspace.classroom.address))
    elif key or watching or names.is_automatic(session.started.seats.agent):
        session_link(session, as_user=bool(key))
        user_seat(workspace.seated_session(session_id, Seat.USER, key or ""), watching=watching)
    else:
        agent_seat(workspace, session)


def _lobby(session: Session, *, shared: bool) -> None:
    st.header("One link for each seat", anchor=False)
    st.write("Take one seat, and send the other link to the other person.")
    keys = {"agent": session.agent_key * shared, "user": session.user.key}
    for column, (seat, role) in zip(st.columns(2, border=True), _ROLES.items(), strict=True):
        query = {"session": session.id} | ({seat: keys[seat]} if keys[seat] else {})
        with column:
            show(html("<b>The {}</b><div>{}</div>", seat, role))
            st.code(f"{st.context.url}?{urlencode(query)}", None, wrap_lines=True)
            st.page_link(
                PLAY,
                label=f"Take the {seat}’s seat",
                icon=":material/arrow_forward:",
                query_params=query,
            )
    st.caption(
        "Anybody who has joined the class can open them."
        if shared
        else "Another tab or browser on this computer can open them. For other computers, see the "
        "Class page."
    )
