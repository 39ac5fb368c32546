"""Lead a session's link to the seat that it is for."""

from urllib.parse import urlencode

import streamlit as st

from birdplay.errors import InputError
from birdplay.players.registry import agent_of
from birdplay.session.events import Seat
from birdplay.workspace.access.allowed import AnySession
from birdplay.workspace.access.guest import AnyWorkspace, GuestWorkspace
from birdplay.workspace.workspace import Workspace
from components.annotate.blind import require_visible
from components.play.agent_seat import agent_seat
from components.play.outside import outside_session
from components.play.own_seat import remember_seat
from components.play.user_seat import user_seat
from components.shell.auth import guest_workspace, is_shared
from components.shell.page import PLAY, page_link
from components.text import html, show

_ROLES = {
    "agent": "Gets the vague request, asks questions and writes the SQL.",
    "user": "Knows what is really wanted, and answers. Keep this link from the agent.",
}


def take_seat(workspace: AnyWorkspace, session_id: str) -> None:
    query = st.query_params
    if not isinstance(workspace, GuestWorkspace) and _is_outside(workspace, session_id):
        key, own = query.get("user", ""), workspace.seated_session(session_id, Seat.USER)
        _checked(own, key)
        outside_session(workspace, own, seated=bool(key))
        return
    if invite := query.get("invite"):
        _lobby(_checked(workspace.session(session_id), invite), invite, shared=is_shared())
        return
    key = query.get("user", "")
    # The bare link leads a guest to the seat that they have, and not into their partner's.
    guest = guest_workspace()
    if guest and not (key or "agent" in query) and guest.seat_in(session_id) is Seat.USER:
        key = guest.session(session_id).key(Seat.USER)
    seat = Seat.USER if key else Seat.AGENT
    session = _checked(
        workspace.seated_session(session_id, seat, key or query.get("agent", "")), key
    )
    require_visible(workspace, session.id)
    watching = "watch" in query and not guest
    if not watching:
        remember_seat(session, seat)
    if key or watching or not agent_of(session.seats.agent).external:
        user_seat(workspace.seated_session(session_id, Seat.USER, key), watching=watching)
    else:
        agent_seat(workspace, session)


def _is_outside(workspace: Workspace, session_id: str) -> bool:
    """Whether somebody's own program plays it, through MCP, HTTP or Python."""
    started = workspace.seated_session(session_id, Seat.USER).started
    return bool(started.run) and agent_of(started.seats.agent).external


def _checked(session: AnySession, key: str) -> AnySession:
    if key and not session.admits(Seat.USER, key):
        raise InputError("This link to the user’s seat is incomplete, or is another session’s.")
    return session


def _lobby(session: AnySession, invite: str, *, shared: bool) -> None:
    st.header("One link for each seat", anchor=False)
    st.write("Take one seat, and send the other link to the other person.")
    keys = {"agent": session.key(Seat.AGENT) * shared, "user": invite}
    for column, (seat, role) in zip(st.columns(2, border=True), _ROLES.items(), strict=True):
        query = {"session": session.id} | ({seat: keys[seat]} if keys[seat] else {})
        with column:
            show(html("<b>The {}</b><div>{}</div>", seat, role))
            st.code(f"{st.context.url}?{urlencode(query)}", None, wrap_lines=True)
            page_link(PLAY, f"Take the {seat}’s seat", "arrow_forward", **query)
    st.caption(
        "Anybody who has joined the class can open them."
        if shared
        else "Another tab or browser on this computer can open them. For other computers, see the "
        "Class page."
    )
