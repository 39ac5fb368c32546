"""A guest's assignments, with their progress, and the way on to the next task."""

import streamlit as st
from markupsafe import Markup

from birdplay.session.assignment import AssignedTask, Assignment
from birdplay.session.view import AgentView
from birdplay.workspace.access.guest import GuestWorkspace
from birdplay.workspace.classroom.coursework import Progress, TaskProgress
from components.classroom.news import latest_news
from components.classroom.terms import term_tags
from components.play.own_seat import session_link
from components.play.start import start_task
from components.shell.auth import guest_workspace
from components.shell.page import HOME, PLAY, page_link
from components.shell.switching import switch_page
from components.text import heading, html, note, quiet, show, tag
from components.widgets.local_time import local_time

_NO_CALLS = (
    "You joined after the class began to call models, so you can play only with a scripted user "
    "until the host gives you calls. The host’s page says that you are waiting."
)


def open_assignments() -> None:
    """Only the first lists its tasks at once, so that the page stays in reach."""
    if not (guest := guest_workspace()):
        return
    if guest.waits_for_calls:
        show(note(_NO_CALLS))
    for place, each in enumerate(guest.assignments()):
        with st.container(border=True, key=f"class-task-{each.id}", gap="xsmall"):
            if each.is_live_task:
                _live_task(guest, guest.progress(each))
            else:
                _assignment(guest, guest.progress(each), listed=not place)


def closed_assignments() -> None:
    if (guest := guest_workspace()) and (closed := guest.assignments(closed=True)):
        box = st.expander(f"Closed assignments ({len(closed)})", key="closed", on_change="rerun")
        for each in closed if box.open else ():
            with box.container(gap="xsmall"):
                progress = guest.progress(each)
                show(_summary(progress))
                _tasks(guest, progress)


def next_task(session_id: str, view: AgentView) -> bool:
    """The way on from a debrief. False unless the session is of an assignment that is open."""
    guest, assignment = guest_workspace(), _assignment_of(session_id)
    if not (guest and assignment and assignment.is_open):
        return False
    progress = guest.progress(assignment)
    task = AssignedTask(dataset=view.dataset, task=f"{view.database}/{view.task}")
    following = progress.next_task(task)
    if following and st.button("Next task", type="primary", icon=":material/arrow_forward:"):
        _go_on(guest, assignment, following)
    if view.state.phases_passed < view.state.phase_count and st.button("Try again"):
        _start(guest, assignment, task)
    page_link(HOME, "Your list", "checklist")
    return True


def late_notice(session_id: str) -> None:
    """For a session that is still under way."""
    if (found := _assignment_of(session_id)) and found.closes and not found.is_open:
        closed = f"“{found.name}” closed on {local_time(found.closes)}."
        kept = "What you earned until then is kept, and later moves do not count."
        show(note(f"{closed} {kept} Finish for practice, or give up, to see the debrief."))


def _assignment_of(session_id: str) -> Assignment | None:
    """It is asked at every move, and read again only when there is news."""
    if not (guest := guest_workspace()):
        return None
    given, state = (session_id, latest_news()), st.session_state
    if state.get("assignment-of", [None])[0] != given:
        state["assignment-of"] = given, guest.assignment_of(session_id)
    found: Assignment | None = state["assignment-of"][1]
    return found


def _live_task(guest: GuestWorkspace, progress: Progress) -> None:
    assignment, (task,) = progress
    kept = quiet(f"Your best reward, {task.reward:.1f}, stays on the board.") * bool(task.reward)
    with st.container(horizontal=True, vertical_alignment="center"):
        show(
            heading("The class’s task")
            + html('<div class="bp-text">{}</div>{}', _request(task), kept)
        )
        if not task.request:
            return
        label = "See your debrief" if task.finished else "Resume it" if task.session else "Play it"
        if st.button(label, type="primary", key=f"go:{assignment.id}"):
            _go_on(guest, assignment, task)
        if task.finished and st.button("Try again", key=f"again:{assignment.id}"):
            _start(guest, assignment, task.task)


def _assignment(guest: GuestWorkspace, progress: Progress, *, listed: bool) -> None:
    assignment = progress.assignment
    with st.container(horizontal=True, vertical_alignment="center"):
        show(_summary(progress))
        listed = st.toggle("Tasks", listed, key=f"listed:{assignment.id}")
        if following := progress.next_task():
            label = "Continue" if any(each.session for each in progress.tasks) else "Start"
            if st.button(
                label, type="primary", key=f"go:{assignment.id}", icon=":material/play_arrow:"
            ):
                _go_on(guest, assignment, following)
    if listed:
        _tasks(guest, progress)


def _summary(progress: Progress) -> Markup:
    assignment, tasks = progress
    return html(
        '<div class="bp-text"><b>{}</b>{}</div>'
        '<div class="bp-quiet">{} of {} done · reward {}</div>',
        assignment.name,
        term_tags(assignment),
        sum(each.done for each in tasks),
        len(tasks),
        f"{sum(each.reward for each in tasks):.1f}",
    )


def _tasks(guest: GuestWorkspace, progress: Progress) -> None:
    assignment = progress.assignment
    for number, each in enumerate(progress.tasks, 1):
        key = f"{assignment.id}:{each.task.key}"
        with st.container(horizontal=True, vertical_alignment="center", key=f"set-task-{key}"):
            line = '<div class="bp-text">{}. <b>{}</b> {}{}</div>'
            show(html(line, number, each.task.name, _request(each), _status(each)))
            playable = assignment.is_open and each.request
            label = "Review" if each.finished else "Resume" if each.session else "Play"
            if (each.session or playable) and _button(label, key):
                _go_on(guest, assignment, each)
            again = playable and each.finished and not each.solved
            if again and _button("Try again", key):
                _start(guest, assignment, each.task)


def _button(label: str, key: str) -> bool:
    icon = {"Review": "description", "Try again": "replay"}.get(label, "play_arrow")
    return st.button(label, key=f"{label}:{key}", type="tertiary", icon=f":material/{icon}:")


def _request(task: TaskProgress) -> str:
    return task.request or "This task is no longer in its dataset."


def _status(task: TaskProgress) -> Markup:
    if not task.session:
        return Markup()
    reward = f"reward {task.reward:.1f}"
    said = "Solved" if task.solved else "Finished" if task.finished else "Under way"
    tries = tag(f"{task.tries} tries") * (task.tries > 1)
    return (
        tag(f"{said}, {reward}" if task.done or task.reward else said, "pass" * task.solved) + tries
    )


def _go_on(guest: GuestWorkspace, assignment: Assignment, task: TaskProgress) -> None:
    if task.session:
        switch_page(PLAY, session_link(guest.session(task.session)))
    _start(guest, assignment, task.task)


def _start(guest: GuestWorkspace, assignment: Assignment, task: AssignedTask) -> None:
    terms = assignment.terms
    start_task(guest, task.dataset, task.task, terms.seats, terms.mode, terms.patience)
