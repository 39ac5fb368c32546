"""Lead a session's link to the seat that it is for."""

from urllib.parse import urlencode

import streamlit as st

from birdplay.errors import InputError
from birdplay.players import names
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


def take_seat(workspace: Workspace, session: Session) -> None:
    invite, key = st.query_params.get("invite"), st.query_params.get("user")
    if (given := invite or key) and not session.user.admits(given):
        raise InputError("This link to the user’s seat is incomplete, or is another session’s.")
    if invite:
        _lobby(session)
    elif key or names.is_automatic(session.view().seats.agent):
        session_link(session, as_user=bool(key))
        user_seat(session)
    else:
        agent_seat(workspace, session)


def _lobby(session: Session) -> None:
    st.header("One link for each seat", anchor=False)
    st.write("Take one seat, and send the other link to the other person.")
    own = {"session": session.id}
    for column, (seat, role) in zip(st.columns(2, border=True), _ROLES.items(), strict=True):
        query = own | {"user": session.user.key} if seat == "user" else own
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
        "Another tab or browser on this computer can open them. For another computer, birdplay "
        "must be served with `--host`, and anybody who can reach it can then open it."
    )
