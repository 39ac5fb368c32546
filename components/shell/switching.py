"""Go to another page, even if the browser asks for the old one just then.

`st.switch_page` sends the new query first and the new page after it. A timer or a draft that
causes a rerun meanwhile takes the tab back to the old page, with the old query or the new one.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass

import streamlit as st

_LAG_SECONDS = 5
"""How far a busy browser may be behind the app."""


@dataclass
class _Switch:
    origin: str
    target: str
    query: dict[str, str]
    at: float
    under_way: bool = True


def switch_page(target: str, query: Mapping[str, str] | None = None) -> None:
    origin = st.session_state.get("page", "")
    switch = _Switch(origin, target, dict(query or {}), time.monotonic())
    st.session_state["switch"] = switch
    st.switch_page(target, query_params=switch.query)


def finish_switch(shown: str) -> None:
    """Every page begins with this."""
    st.session_state["page"] = shown
    switch: _Switch | None = st.session_state.get("switch")
    if not switch or time.monotonic() - switch.at > _LAG_SECONDS:
        return
    under_way, switch.under_way = switch.under_way, False
    query = st.query_params.to_dict()
    if shown == switch.target and switch.query.items() <= query.items():
        if not under_way:  # From its second run on, a link may lead back with the same query.
            del st.session_state["switch"]
    elif shown == switch.origin and (under_way or (query and query == switch.query)):
        st.switch_page(switch.target, query_params=switch.query)
