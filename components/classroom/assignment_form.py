"""The form in which the host makes or edits an assignment."""

from datetime import datetime, time, timedelta

import streamlit as st

from birdplay.errors import InputError
from birdplay.grading.obstacles import obstacles_of
from birdplay.players.registry import USERS, user_of
from birdplay.session.actions import SESSION_MODES
from birdplay.session.assignment import AssignedTask, Assignment
from birdplay.settings import DEFAULT_PATIENCE, MAX_HINTS, MAX_NAME_CHARACTERS, MAX_PATIENCE
from birdplay.tasks.dataset import Dataset
from birdplay.workspace.workspace import Workspace
from components.text import empty_state, html, note, quiet, show
from components.widgets.local_time import browser_zone

EDITED = "edit"
_LIVE, _HOMEWORK = "Live, until you close it", "Homework, with a closing time"
_USUAL_DAYS, _USUAL_TIME = 7, time(23, 59)


def settable(dataset: Dataset) -> dict[str, str]:
    """The label of each task that can be set, by its key."""
    return {
        task.key: f"{dataset.index.short_name(task)}: {task.request[:150]}"
        for task in dataset.tasks
        if not obstacles_of(dataset, task)
    }


def closing_time(key: str, present: datetime | None = None, *, live: bool) -> datetime | None:
    """None if it is to be live. The time is read in the browser's zone."""
    if st.radio("When", [_LIVE, _HOMEWORK], int(not live), key=f"when:{key}") == _LIVE:
        return None
    zone = browser_zone()
    usual = datetime.combine(datetime.now(zone) + timedelta(_USUAL_DAYS), _USUAL_TIME)
    shown = present.astimezone(zone) if present else usual
    with st.container(horizontal=True):
        day = st.date_input("Closes on", shown.date(), key=f"day:{key}", format="YYYY-MM-DD")
        hour = st.time_input("At", shown.time(), key=f"hour:{key}")
    show(quiet(f"In your time zone, {zone}. Each student sees it in their own."))
    return datetime.combine(day, hour, zone)


def assignment_form(workspace: Workspace, was: Assignment | None) -> None:
    room, key = workspace.classroom, was.id if was else "new"
    left, right = st.columns([2, 3], gap="large")
    with right:
        tasks = _tasks(workspace, f"tasks:{key}", was)
    with left:
        name = st.text_input("Name", was.name if was else "", MAX_NAME_CHARACTERS)
        closes = None if was else closing_time(key, live=False)
        with st.container(horizontal=True):
            mode = st.selectbox(
                "Mode",
                SESSION_MODES,
                SESSION_MODES.index(was.terms.mode) if was else 0,
                lambda each: each.label,
            )
            usual = was.terms.patience if was else DEFAULT_PATIENCE
            patience = st.number_input("Patience", 0, MAX_PATIENCE, usual)
            user = _user(was)
        hints = st.toggle(
            "Allow hints",
            bool(was and was.hints),
            help=f"After a wrong answer, a student can learn which clause is at fault, {MAX_HINTS} "
            "times for each task. A hint never gives the fix, and the gradebook counts them.",
        )
        with st.container(horizontal=True):
            saving = st.button("Save" if was else "Set the assignment", type="primary")
            leaving = st.button("Cancel")
        if saving:
            try:
                with st.spinner("Preparing the databases…"):
                    if was:
                        room.edit_assignment(
                            was,
                            name=name,
                            tasks=tasks,
                            mode=mode,
                            patience=patience,
                            user=user,
                            hints=hints,
                        )
                    else:
                        room.create_assignment(
                            name,
                            tasks,
                            closes=closes,
                            mode=mode,
                            patience=patience,
                            user=user,
                            hints=hints,
                        )
            except InputError as error:
                show(note(str(error), "fail"))
                return
    if saving or leaving:
        del st.query_params[EDITED]
        st.rerun()


def _user(was: Assignment | None) -> str:
    users = {each.label: each.name for each in USERS.values() if not each.tells_secrets}
    if was:
        users[user_of(was.terms.user).label] = was.terms.user
    names = list(users.values())
    return users[st.selectbox("User", users, names.index(was.terms.user) if was else 0)]


def _tasks(workspace: Workspace, key: str, was: Assignment | None) -> list[AssignedTask]:
    """They may come from several datasets. The list is in the order in which they were chosen."""
    state, names = st.session_state, workspace.dataset_names()
    chosen = state.setdefault(key, [each.key for each in was.tasks] if was else [])
    first = was.tasks[0].dataset if was and was.tasks[0].dataset in names else names[0]
    narrow, wide = st.columns([1, 3])
    dataset = workspace.dataset(narrow.selectbox("Dataset", names, names.index(first)))
    offered = {f"{dataset.name}/{task}": label for task, label in settable(dataset).items()}

    def add() -> None:
        chosen.extend(filter(None, [state["added-task"]]))
        state["added-task"] = None

    wide.selectbox(
        "Add a task",
        [each for each in offered if each not in chosen],
        None,
        lambda each: offered.get(each, each),
        key="added-task",
        on_change=add,
        placeholder="Choose one, or type to search",
    )
    if not chosen:
        empty_state("No tasks yet. Add them above, in the order in which they are to be played.")
    tasks = [AssignedTask(dataset=d, task=t) for d, _, t in (e.partition("/") for e in chosen)]
    with st.container(gap=None):
        for place, task in enumerate(tasks):
            _line(workspace, chosen, place, task)
    if was:
        show(quiet("A task that you take out keeps its results, and has them again if put back."))
    return tasks


def _line(workspace: Workspace, chosen: list[str], place: int, task: AssignedTask) -> None:
    try:
        request = workspace.dataset(task.dataset).task(task.task).request
    except InputError:
        request = f"It is no longer in {task.dataset}."
    text, up, out = st.columns([12, 1, 1], vertical_alignment="center", gap=None)
    with text:
        show(html('<div class="bp-one-line">{}. <b>{}</b> {}</div>', place + 1, task.name, request))
    up.button(
        ":material/arrow_upward:",
        key=f"up:{task.key}",
        help="Move it up",
        type="tertiary",
        disabled=not place,
        on_click=lambda: chosen.insert(place - 1, chosen.pop(place)),
    )
    out.button(
        ":material/close:",
        key=f"out:{task.key}",
        help="Take it out",
        type="tertiary",
        on_click=lambda: chosen.remove(task.key) if task.key in chosen else None,
    )
