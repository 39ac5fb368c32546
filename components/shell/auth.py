"""Find out who is at the browser, before any page is drawn. Only a shared app turns people away."""

from functools import cache
from typing import NoReturn
from urllib.parse import urlsplit

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from birdplay.sharing import announce, host_link, is_private, public_address
from birdplay.workspace.access.guest import AnyWorkspace, GuestWorkspace
from birdplay.workspace.access.visitor import for_visitor
from birdplay.workspace.workspace import Workspace, shared_workspace
from components.shell import cookies
from components.shell.joining import stranger
from components.text import GUEST, quiet, show

PASS = "pass"
_PASS_DAYS = 30
_LEFT = "left"
"""Why this tab has lost its pass. It is blank if they pressed Leave."""
_BAD_LINK = "That link is incomplete, or no longer valid. "
_SIGNED_OUT = (
    "You have been signed out, and your work is kept. To go on with it, come back with your code, "
    "or ask the host for a link of your own. "
)


def admit(workspace: Workspace) -> AnyWorkspace:
    """The workspace as the visitor may use it. For a stranger, the page stops here."""
    room, state = workspace.classroom, st.session_state
    # `streamlit run` can listen anywhere, without `birdplay serve` knowing.
    if not room.address and not is_private(_listening()):
        room.share(_own_address())
        announce(room.links())
    # Cookies do not tell ports apart, and two apps may share a machine.
    cookie = str(st.get_option("server.port"))
    stored = cookies.sent(cookie)
    given = [st.query_params.pop(name) for name in ("host", "guest") if name in st.query_params]
    left = _LEFT in state
    for key in filter(None, [*given, state.get(PASS), stored * (not left)]):
        if holder := _holder(workspace, key):
            st.query_params.pop("join", None)
            if key != stored or left:
                cookies.remember(cookie, key, days=_PASS_DAYS)
            return holder
    if PASS in state:
        _forget(_SIGNED_OUT)
    if state.get(_LEFT) == "":
        cookies.remember(cookie, "", days=0)
    if room.address:
        _stranger(workspace, bad_link=bool(given))
    # A web page can point a name of its own at this machine, and so reach its loopback port.
    if not is_private(urlsplit(f"//{st.context.headers.get('Host', 'localhost')}").hostname or ""):
        takes_the_host_link("Reaching birdplay under another name than localhost")
        st.stop()
    if given:
        st.toast(_BAD_LINK)
    return for_visitor(workspace)


def check_pass() -> None:
    """For a fragment, which runs without its page, and so without `admit`."""
    room, key = shared_workspace().classroom, st.session_state.get(PASS)
    if key and not (room.is_host(key) or room.guest(key)):
        st.rerun()


def takes_the_host_link(what: str) -> None:
    """Say so on the page, and show the link where only the host can read it."""
    _print_host_link(shared_workspace().classroom.rules().host_key)
    where = "It is in the terminal that runs birdplay: open it once in this browser."
    show(quiet(f"{what} takes the host link. {where}"))


@cache
def _print_host_link(key: str) -> None:
    announce({"host": host_link(_own_address(), key, "Set-up")})


def leave_button() -> None:
    """For a computer that the next person will use too."""

    def leave() -> None:
        if guest := guest_workspace():
            guest.leave()
        _forget("")

    if PASS in st.session_state:
        with st.popover("Leave", type="tertiary", icon=":material/logout:"):
            way = "your name and your code, so note that first" if is_guest() else "the host link"
            st.write(f"This browser forgets you. Your work is kept, and coming back takes {way}.")
            st.button("Yes, leave", on_click=leave)


def guest_workspace() -> GuestWorkspace | None:
    guest: GuestWorkspace | None = st.session_state.get(GUEST)
    return guest


def is_guest() -> bool:
    return GUEST in st.session_state


def is_host() -> bool:
    return PASS in st.session_state and not is_guest()


def is_shared() -> bool:
    return bool(shared_workspace().classroom.address)


def sees_gold() -> bool:
    return not (guest := guest_workspace()) or guest.sees_gold


def _listening() -> str:
    return str(st.get_option("server.address") or "0.0.0.0")


def _own_address() -> str:
    return public_address(_listening(), st.get_option("server.port"))


def _forget(why: str) -> None:
    st.session_state.clear()
    st.session_state[_LEFT] = why


def _holder(workspace: Workspace, key: str) -> AnyWorkspace | None:
    room, state = workspace.classroom, st.session_state
    guest = room.guest(key) if room.address else None
    if not (guest or room.is_host(key)):
        return None
    if state.get(PASS, key) != key:
        state.clear()  # What a tab holds was read with another person's rights.
    state[PASS] = key
    if guest and GUEST not in state:
        state[GUEST] = GuestWorkspace(workspace, guest, on_signed_out=_start_over)
    return guest_workspace() or workspace


def _start_over() -> None:
    """A widget's callback runs before its page, where nothing would catch the refusal."""
    if get_script_run_ctx(suppress_warning=True):
        st.rerun()


def _stranger(workspace: Workspace, *, bad_link: bool) -> NoReturn:
    key = st.query_params.get("join", "")
    why = _BAD_LINK if key or bad_link else st.session_state.get(_LEFT, "")
    if given := stranger(workspace.classroom, key, why):
        st.session_state[PASS] = given
        st.rerun()
    st.stop()
