"""Tell a guest, on any page, when an assignment is set, changed or closed."""

import streamlit as st

from birdplay.session.assignment import Assignment
from components.classroom.terms import timing
from components.shell.auth import guest_workspace
from components.text import literal
from components.widgets import live

_SECONDS = 3
_NEWS, _OPEN = "class-news", "open-assignments"


def tell_news() -> None:
    """Call it before the page is drawn, so that nothing can slip between that and `watch_news`."""
    guest, state = guest_workspace(), st.session_state
    if not guest or (news := guest.news()) == state.get(_NEWS):
        return
    now = {each.id: each for each in guest.assignments()}
    before: dict[str, Assignment] = state.get(_OPEN, now)
    state[_NEWS], state[_OPEN] = news, now
    for id_ in before | now:
        if words := _change(before.get(id_), now.get(id_)):
            st.toast(literal(words), icon=":material/school:", duration="long")


def latest_news() -> object:
    """It is the same for as long as no assignment has changed."""
    return st.session_state.get(_NEWS)


def watch_news() -> None:
    """Call it last."""
    if guest := guest_workspace():
        shown, waiting = latest_news(), guest.waits_for_calls
        with st.container(key="unseen-news"):
            live.watch(
                lambda: guest.news() != shown or (waiting and not guest.waits_for_calls),
                every=_SECONDS,
            )


def _change(was: Assignment | None, now: Assignment | None) -> str:
    if was and now:
        if was.closes != now.closes:
            return f"“{now.name}” has a new time. {timing(now)}."
        return f"“{now.name}” has a new task." * bool(set(now.tasks) - set(was.tasks))
    if now:
        return f"The host has set “{now.name}”. Find it on Home."
    return f"“{was.name}” has closed." if was else ""
