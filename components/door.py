"""Find out who is at the browser, before any page is drawn. Only a shared app asks."""

from typing import NoReturn

import streamlit as st

from birdplay.errors import InputError
from birdplay.settings import MAX_NAME_CHARACTERS
from birdplay.sharing import announce, is_private, public_address
from birdplay.workspace.guest import GuestWorkspace
from birdplay.workspace.workspace import Workspace
from components.text import ASSETS, html, note, show

PASS = "pass"
_GUEST, _LEFT = "guest-workspace", "left"
_keeper = st.components.v2.component(
    "birdplay_pass", js=(ASSETS / "pass.js").read_text(encoding="utf-8")
)


def admit(workspace: Workspace) -> Workspace:
    """The workspace as the visitor may use it. For a stranger, the page stops here."""
    room = workspace.classroom
    if not room.address:
        # `streamlit run` can listen anywhere, without `birdplay serve` knowing.
        if is_private(listening := st.get_option("server.address") or "0.0.0.0"):
            return workspace
        room.share(public_address(listening, st.get_option("server.port")))
        announce(room.links())
    # Cookies do not tell ports apart, and two apps may share a machine.
    cookie = f"birdplay-{st.get_option('server.port')}"
    stored = st.context.cookies.get(cookie, "")
    given = [st.query_params.pop(name) for name in ("host", "guest") if name in st.query_params]
    # The cookies are those of the moment when the tab connected.
    left = _LEFT in st.session_state
    for key in filter(None, [*given, st.session_state.get(PASS), stored * (not left)]):
        if visitor := _visitor(workspace, key):
            st.query_params.pop("join", None)
            if key != stored or left:
                _keep(cookie, key)
            return visitor
    if left:
        _keep(cookie, "")
    return _stranger(workspace)


def leave_button() -> None:
    """For a computer that the next person will use too."""

    def leave() -> None:
        st.session_state.clear()
        st.session_state[_LEFT] = True

    if PASS in st.session_state:
        with st.popover("Leave", type="tertiary", icon=":material/logout:"):
            way = "a link of your own from the host" if is_guest() else "the host link"
            st.write(f"This browser forgets you. Your work is kept, and coming back takes {way}.")
            st.button("Yes, leave", on_click=leave)


def _keep(cookie: str, key: str) -> None:
    with st.container(key="unseen-pass"):
        _keeper(data={"name": cookie, "key": key})


def is_guest() -> bool:
    return _GUEST in st.session_state


def sees_gold() -> bool:
    return not is_guest() or bool(st.session_state[_GUEST].sees_gold)


def _visitor(workspace: Workspace, key: str) -> Workspace | None:
    room, state = workspace.classroom, st.session_state
    guest = None if room.is_host(key) else room.guest(key)
    if not (guest or room.is_host(key)):
        return None
    if state.get(PASS, key) != key:
        state.clear()  # What a tab holds was read with another person's rights.
    state[PASS] = key
    if guest and _GUEST not in state:
        state[_GUEST] = GuestWorkspace(workspace, guest)
    visitor: Workspace = state[_GUEST] if guest else workspace
    return visitor


def _stranger(workspace: Workspace) -> NoReturn:
    key = st.query_params.get("join", "")
    if not workspace.classroom.may_join(key):
        show(
            html(
                '<div class="bp-hero"><h1>This birdplay is for one class</h1><p>{}Open the join '
                "link that the host gave you, and then this page again. If you are the host, your "
                "link is in the terminal that runs birdplay.</p></div>",
                "That link is incomplete, or no longer valid. " * bool(key),
            )
        )
        st.stop()
    show(
        html(
            '<div class="bp-hero"><h1>Join the class</h1>'
            "<p>The host will see your name, your sessions and your questions.</p></div>"
        )
    )
    with st.form("join", border=False, width=420):
        name = st.text_input("Your name", max_chars=MAX_NAME_CHARACTERS)
        if st.form_submit_button("Join", type="primary"):
            try:
                guest = workspace.classroom.join(key, name)
            except InputError as error:
                show(note(str(error), "fail"))
            else:
                st.session_state[PASS] = guest.key
                st.rerun()
    st.stop()
