"""The code with which a guest comes back, on another day or another device."""

import streamlit as st

from components.shell.auth import guest_workspace
from components.shell.joining import JUST_JOINED
from components.text import html, show


def first_sight_of_code() -> None:
    """Once it is put away it is only behind a button, where no neighbour reads it."""
    if (guest := guest_workspace()) and st.session_state.get(JUST_JOINED):
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            show(
                html(
                    '<div>Your code is <b id="code">{}</b>. Note it down: '
                    "with your name, it lets you back in on any device.</div>",
                    guest.code(),
                )
            )
            st.button("I have noted it", on_click=lambda: st.session_state.pop(JUST_JOINED, None))


def code_button() -> None:
    if not (guest := guest_workspace()):
        return
    box = st.popover(
        "Your code", type="tertiary", icon=":material/key:", key="own-code", on_change="rerun"
    )
    if box.open:
        with box:
            st.write("With your name, it lets you back in on any device. Keep it to yourself.")
            place = st.empty()
            renew = st.button("Make a new code", help="The old one stops working.")
            place.code(guest.code(renew=renew), None)
