"""Draw an open tab again when its connection comes back, before the person's next click.

Streamlit does not, and a restarted app knows none of the tab's widgets until it has drawn them.
"""

import secrets
import time

import streamlit as st

from components.shell.scripts import script

_watcher = script("reconnect")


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
