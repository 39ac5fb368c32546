"""Find an outside agent's session, and follow the agent from one task to the next."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from birdplay.session.events import Seat
from birdplay.workspace.access.guest import AnyWorkspace, GuestWorkspace
from birdplay.workspace.episodes.watching import OpenTask, Progress
from birdplay.workspace.play.session import Session
from birdplay.workspace.workspace import Workspace
from components.play.user_seat import user_seat
from components.shell.page import DASHBOARD, PLAY, page_link
from components.shell.switching import switch_page
from components.text import html, show, tag
from components.widgets import live

_SECONDS = 2.0
_SEAT = "Take the user’s seat"


@contextmanager
def connected_agents(workspace: AnyWorkspace) -> Iterator[None]:
    """Lists them for the host, above what is drawn within. One appears as soon as it plays."""
    if isinstance(workspace, GuestWorkspace):
        yield
        return
    watching = workspace.watching
    shown = watching.connected()
    with st.container(gap="xsmall", key="agents" if shown else "unseen-no-agents"):
        for each in shown:
            _connected(each)
    place = st.container(key="unseen-agents")
    yield
    with place:
        live.watch(lambda: watching.connected() != shown, every=_SECONDS)


def outside_session(workspace: Workspace, session: Session, *, seated: bool) -> None:
    """It is watched, unless the person is `seated` as its user. Nobody gets the agent's seat."""
    run, query = session.started.run or "", st.query_params
    finished, following = session.state().finished, "follow" in query
    progress = workspace.watching.progress(run)
    onward = progress.at_hand if finished else None
    if onward and following:
        switch_page(PLAY, _link(onward, seated) | {"last": session.id})
    with st.container(horizontal=True, vertical_alignment="center", key="outside-agent"):
        show(html("<b>{}</b>{}{}", progress.agent, _played(progress), _doing(progress)))
        if not finished and (last := query.get("last")):
            _last_task(workspace.session(last))
        if onward:
            page_link(PLAY, "The agent’s next task", "arrow_forward", **_link(onward, seated))
        if not (finished or seated) and (key := session.key(Seat.USER)):
            page_link(PLAY, _SEAT, "record_voice_over", session=session.id, user=key, follow="1")
        if progress.played:
            page_link(DASHBOARD, "Its run", view="One run", run=run)
        if progress.played < progress.tasks:
            st.toggle(
                "Follow",
                following,
                key=f"follow:{session.id}:{following}",
                help="When a task ends, go to the agent’s next one.",
                on_change=_switch_following,
            )
    place = st.container(key="unseen-agent")
    user_seat(session, watching=not seated)
    with place:
        live.watch(lambda: workspace.watching.progress(run) != progress, every=_SECONDS / 2)


def _switch_following() -> None:
    if st.query_params.pop("follow", None) is None:
        st.query_params["follow"] = "1"


def _connected(progress: Progress) -> None:
    task = progress.at_hand
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        show(
            html(
                "<b>{}</b> is playing {}{}{}",
                progress.agent,
                f"{progress.dataset} · {task.task}" if task else progress.dataset,
                _played(progress),
                _doing(progress),
            )
        )
        if task and task.user_key:
            page_link(PLAY, _SEAT, "record_voice_over", **_link(task, seated=True))
        if task:
            page_link(PLAY, "Watch", "visibility", **_link(task, seated=False))


def _played(progress: Progress) -> str:
    return tag(f"{progress.played:,} of {progress.tasks:,} played")


def _doing(progress: Progress) -> str:
    if progress.played == progress.tasks:
        return tag("Finished", "pass")
    if not progress.connected:
        return tag("Not connected", "fail")
    if not progress.at_hand:
        return tag("Between tasks")
    return tag("Waiting for the user", "scripted") if progress.at_hand.awaits_person else ""


def _last_task(session: Session) -> None:
    label = f"Last task: reward {session.state().reward:.1f}"
    page_link(PLAY, label, "history", session=session.id)


def _link(task: OpenTask, seated: bool) -> dict[str, str]:
    return {"session": task.session, "follow": "1"} | ({"user": task.user_key} if seated else {})
