"""Keep a widget's value in the URL, so that a link or a reload finds the page as it was.

Streamlit's own `bind="query-params"` suits only a name that no other page uses. On leaving the
page, it removes that name from the next page's URL too.
"""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.shell.scripts import script

_history = script("history")


def keep_history_short() -> None:
    """However often a click has the URL written, it adds one entry to the browser's history."""
    with st.container(key="unseen-history"):
        _history(key="browser-history")


def in_url(
    name: str, options: Sequence[str] | None = None, usual: str = "", resets: Sequence[str] = ()
) -> dict[str, Any]:
    """Arguments for the widget. A change to it removes the parameters that it `resets`."""
    key, wanted = f"choice:{name}", st.query_params.get(name, usual)
    if options and wanted not in options:
        wanted = usual if usual in options else options[0]
    st.session_state[key] = wanted

    def changed() -> None:
        kept = {each: text for each, text in st.query_params.items() if each not in (name, *resets)}
        value = st.session_state[key]
        st.query_params.from_dict(kept | ({name: value} if value else {}))

    return {"key": key, "on_change": changed}


def open_tab(labels: Sequence[str], name: str = "view") -> tuple[str, DeltaGenerator]:
    """Draws the tabs, and gives the one that is open. The others need not be filled."""
    tabs = st.tabs(labels, **in_url(name, labels))
    return next(each for each in zip(labels, tabs, strict=True) if each[1].open)
