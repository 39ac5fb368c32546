"""The hint on a wrong answer, where its assignment allows one."""

import streamlit as st

from birdplay.workspace.access.allowed import AnySession, GuestSession
from components.text import heading, html, show


def hint(session: AnySession) -> None:
    if not (isinstance(session, GuestSession) and (offer := session.hint_offer())):
        return
    text, place = offer.text, st.empty()
    if not text and offer.left:
        label, icon = f"Take a hint · {offer.left} left", ":material/lightbulb:"
        about = (
            "It names the clause at fault. It costs no coins, and the host sees that you took it."
        )
        if place.button(label, icon=icon, help=about):
            with place, st.spinner("Looking for the fault…"):
                text = session.take_hint()
    if text:
        with place:
            show(html('<div class="bp-note" id="hint">{}{}</div>', heading("Hint"), text))
