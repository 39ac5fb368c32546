"""Draw an open tab again when its connection comes back, before the person's next click.

Streamlit does not, and a restarted app knows none of the tab's widgets until it has drawn them.
"""

import secrets
import time

import streamlit as st

from components.text import ASSETS

_watcher = st.components.v2.component(
    "birdplay_reconnect", js=(ASSETS / "reconnect.js").read_text(encoding="utf-8")
)


def redraw_on_reconnect() -> None:
    with st.container(key="unseen-reconnect"):
        _watcher(
            key="reconnect",
            data={"visit": visit(), "run": time.time()},
            on_back_change=lambda: None,
        )


def visit() -> str:
    """It changes when the app has forgotten the tab, as it does in a restart."""
    return str(st.session_state.setdefault("visit", secrets.token_hex(4)))
