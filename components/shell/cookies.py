"""What the browser remembers from page to page, through reloads and restarts."""

from urllib.parse import unquote

import streamlit as st

from components.shell.scripts import script

_keeper = script("cookie")


def sent(name: str) -> str:
    """The cookie as it was at the moment when the tab connected."""
    return unquote(st.context.cookies.get(f"birdplay-{name}", ""))


def recall(name: str) -> str:
    """What the tab has remembered since it connected comes first."""
    found = (st.session_state.get(f"birdplay-{name}") or {}).get("found")
    return str(found or st.session_state.get(f"cookie:{name}") or sent(name))


def remember(name: str, value: str, *, days: int = 365, first_wins: bool = False) -> None:
    """With `first_wins`, a value that another tab has stored meanwhile is recalled in its place."""
    key = f"birdplay-{name}"
    st.session_state[f"cookie:{name}"] = value
    with st.container(key=f"unseen-{key}"):
        _keeper(
            key=key,
            data={"name": key, "value": value, "days": days, "firstWins": first_wins},
            on_found_change=lambda: None,
        )
