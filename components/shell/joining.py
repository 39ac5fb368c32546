"""The forms with which a stranger joins the class, or comes back to it."""

from collections.abc import Callable

import streamlit as st

from birdplay.errors import InputError, NotAllowedError
from birdplay.settings import MAX_NAME_CHARACTERS
from birdplay.workspace.classroom.service import Classroom
from components.text import html, note, show

JUST_JOINED = "just-joined"


def stranger(room: Classroom, key: str, why: str) -> str | None:
    """Their pass, once they have one. `why` says why they have none now."""
    if not room.may_join(key):
        _hero(
            "This birdplay is for one class",
            f"{why}If you are new, open the join link that the host gave you. If you are the host, "
            "your link is in the terminal that runs birdplay.",
        )
        return _coming_back(room)
    _hero("Join the class", "The host will see your name, your sessions and your questions.")
    with st.form("join", border=False, width=420):
        name = st.text_input("Your name", max_chars=MAX_NAME_CHARACTERS)
        if given := _submitted("Join", lambda: room.join(key, name).key):
            st.session_state[JUST_JOINED] = True
    return given or _coming_back(room)


def _coming_back(room: Classroom) -> str | None:
    with (
        st.expander("Been here before? Come back with your code", width=420),
        st.form("back", border=False),
    ):
        name = st.text_input("The name that you joined with", max_chars=MAX_NAME_CHARACTERS)
        code = st.text_input(
            "Your code", max_chars=MAX_NAME_CHARACTERS, placeholder="abcd-2345", autocomplete="off"
        )
        return _submitted("Come back", lambda: room.come_back(name, code).key)


def _submitted(label: str, enter: Callable[[], str | None]) -> str | None:
    try:
        return enter() if st.form_submit_button(label, type="primary") else None
    except (InputError, NotAllowedError) as error:
        show(note(str(error), "fail"))
        return None


def _hero(title: str, text: str) -> None:
    show(html('<div class="bp-hero"><h1>{}</h1><p>{}</p></div>', title, text))
