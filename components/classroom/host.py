"""The host's page: the join link, and the tabs for assignments, results and access."""

from urllib.parse import urlsplit

import streamlit as st

from birdplay.sharing import is_private
from birdplay.workspace.classroom.service import Classroom
from birdplay.workspace.workspace import Workspace
from components.classroom.access import access, latecomers
from components.classroom.assignments import assignments, live_task
from components.classroom.board import live_board
from components.classroom.gradebook import GRADEBOOK, gradebook
from components.classroom.hand_in import hand_in
from components.classroom.qr_code import qr_code_button
from components.classroom.summary import summary
from components.shell.auth import PASS, is_host, is_shared
from components.shell.url import open_tab
from components.text import ASSETS, quiet

_BOARD, _SUMMARY, _ACCESS = "Board", "Summary", "Access"
_TABS = {
    "Assignments": assignments,
    GRADEBOOK: gradebook,
    _SUMMARY: summary,
    "Hand in": hand_in,
}
"""They need no class to be connected."""
_RENEWED = "renewed"


def classroom(workspace: Workspace) -> None:
    st.html(ASSETS / "results.css")
    if not is_shared():
        _unshared(workspace)
        return
    room = workspace.classroom
    address = _address(room)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Class", anchor=False, width="content")
        st.html(str(quiet("Join at")), width="content")
        st.code(room.links(address)["join"], None, width="content")
        qr_code_button(room.links(address)["join"])
    view, tab = open_tab([_BOARD, *_TABS, _ACCESS])
    with tab:
        if view != _SUMMARY:  # It names nobody.
            latecomers(room)
        if view == _BOARD:
            live_task(workspace)
            live_board(room)
        elif view == _ACCESS:
            access(room, address)
        else:
            _TABS[view](workspace)


def _unshared(workspace: Workspace) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.header("Class", anchor=False, width="content")
        st.markdown(
            "Only this computer can reach birdplay now. To let a class in, stop it and serve it "
            "again with `birdplay share`, which prints a join link and a host link."
        )
        if not is_host():
            return
        _host_link(room := workspace.classroom)
    view, tab = open_tab([*[_BOARD] * bool(room.guests()), *_TABS])
    with tab:
        if view == _BOARD:
            live_board(room)
        else:
            _TABS[view](workspace)


def _host_link(room: Classroom) -> None:
    if st.button("Renew the host link", help="Any other browser that holds it loses it."):
        st.session_state[PASS] = room.renew_links().host_key
        st.session_state[_RENEWED] = True
        st.rerun()
    if st.session_state.pop(_RENEWED, False):
        st.toast("The host link is renewed, and only this browser holds it.")


def _address(room: Classroom) -> str:
    """The address in the host's browser, which holds behind a proxy too, unless it is loopback."""
    own = urlsplit(st.context.url or "")
    return (
        room.address if is_private(own.hostname or "localhost") else f"{own.scheme}://{own.netloc}"
    )
