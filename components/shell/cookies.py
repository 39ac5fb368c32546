"""What the browser remembers from page to page, through reloads and restarts."""

from urllib.parse import unquote

import streamlit as st

from components.text import ASSETS

_keeper = st.components.v2.component(
    "birdplay_cookie", js=(ASSETS / "cookie.js").read_text(encoding="utf-8")
)


def recall(name: str) -> str:
    """The cookies are those of the moment when the tab connected, so the tab's own come first."""
    key = f"birdplay-{name}"
    found = (st.session_state.get(key) or {}).get("found")
    known = found or st.session_state.get(f"cookie:{name}")
    return str(known or unquote(st.context.cookies.get(key, "")))


def remember(name: str, value: str, *, first_wins: bool = False) -> None:
    """With `first_wins`, a value that another tab has stored meanwhile is recalled in its place."""
    key = f"birdplay-{name}"
    st.session_state[f"cookie:{name}"] = value
    with st.container(key=f"unseen-{key}"):
        _keeper(
            key=key,
            data={"name": key, "value": value, "firstWins": first_wins},
            on_found_change=lambda: None,
        )
