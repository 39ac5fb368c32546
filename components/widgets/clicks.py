"""Let a person click on names and links in our own HTML, and on the nodes of a graph."""

from pathlib import Path

import streamlit as st
from markupsafe import Markup

from components.shell.page import Page
from components.shell.scripts import script
from components.text import html

_listener = script("clicks")


def pick(label: str, kind: str, *numbers: int, style: str = "") -> Markup:
    what = " ".join(map(str, (kind, *numbers)))
    return html('<button class="bp-pick {}" data-pick="{}">{}</button>', style, what, label)


def picked() -> tuple[str, list[int]] | None:
    """The kind and the numbers of a new click. Call it before the widgets that it may change."""
    report = (st.session_state.get("picks") or {}).get("pick")
    if not report or report == st.session_state.get("last-pick"):
        return None
    st.session_state["last-pick"] = report
    kind, *numbers = report["what"].split()
    return kind, list(map(int, numbers))


def link(label: str, page: Page, query: str, style: str = "") -> Markup:
    """Empty for somebody who may not open the page."""
    if page.refusal():
        return Markup()
    return html('<a class="bp-link {}" href="{}?{}">{}</a>', style, Path(page).stem, query, label)


def wants_svg() -> bool:
    """Whether the SVG of a chart has been asked for on this page."""
    return bool((st.session_state.get("picks") or {}).get("plotly"))


def listen() -> None:
    with st.container(key="unseen-picks"):
        _listener(key="picks", on_pick_change=lambda: None, on_plotly_change=lambda: None)
        if wants_svg():
            # Plotly makes a chart's SVG, and Streamlit loads it only with a chart of its own.
            st.plotly_chart({"data": [{"type": "bar"}]})
