"""The host's list of assignments, and the quick way to set one task live."""

import streamlit as st

from birdplay.errors import InputError
from birdplay.session.actions import SESSION_MODES
from birdplay.session.assignment import Assignment
from birdplay.settings import DEFAULT_PATIENCE, MAX_PATIENCE
from birdplay.workspace.classroom.service import Classroom
from birdplay.workspace.workspace import Workspace
from components.classroom.assignment_form import EDITED, assignment_form, closing_time, settable
from components.classroom.choice import BOARD_OF
from components.classroom.terms import term_tags
from components.text import counted, empty_state, html, note, quiet, show


def live_task(workspace: Workspace) -> None:
    room = workspace.classroom
    if now := next((each for each in room.assignments() if each.is_live_task), None):
        with st.container(horizontal=True, vertical_alignment="center"):
            show(html("<div>The class’s task is <b>{}</b>{}</div>", now.name, term_tags(now)))
            if st.button("End it, or set another", help="Its debriefs then show the gold."):
                room.unassign()
                st.rerun()
        return
    columns = st.columns([2, 6, 2, 1.6, 2], vertical_alignment="bottom")
    dataset = workspace.dataset(columns[0].selectbox("Dataset", workspace.dataset_names()))
    tasks = settable(dataset)
    task = columns[1].selectbox("Task", tasks, format_func=tasks.__getitem__)
    mode = columns[2].selectbox("Mode", SESSION_MODES, format_func=lambda each: each.label)
    patience = columns[3].number_input("Patience", 0, MAX_PATIENCE, DEFAULT_PATIENCE)
    clicked = columns[4].button("Set the task", type="primary", disabled=not tasks, width="stretch")
    if clicked and task:
        with st.spinner("Preparing the database…"):
            room.assign(dataset.name, task, mode, patience)
        st.query_params.pop(BOARD_OF, None)
        st.rerun()


def assignments(workspace: Workspace) -> None:
    room = workspace.classroom
    found = sorted(room.assignments(), key=lambda each: not each.is_open)
    if edited := st.query_params.get(EDITED):
        assignment_form(workspace, next((each for each in found if each.id == edited), None))
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("New assignment", type="primary", icon=":material/add:"):
            _edit("new")
        show(quiet("While one is open, guests cannot see the gold of its tasks anywhere."))
    if not found:
        empty_state("None yet. An assignment is a list of tasks, played live or as homework.")
    for each in found:
        _line(room, each)
    if removed := room.assignments(removed=True):
        with st.expander(f"Removed ({len(removed)})"):
            for each in removed:
                with st.container(horizontal=True, vertical_alignment="center"):
                    _summary(each)
                    if st.button("Bring it back", key=f"restore:{each.id}"):
                        room.restore_assignment(each)
                        st.rerun()


def _edit(id_: str) -> None:
    st.session_state.pop(f"tasks:{id_}", None)
    st.query_params[EDITED] = id_
    st.rerun()


def _summary(assignment: Assignment) -> None:
    names = ", ".join(each.name for each in assignment.tasks)
    show(
        html(
            '<div><b>{}</b>{}</div><div class="bp-quiet bp-one-line">{}: {}</div>',
            assignment.name,
            term_tags(assignment),
            counted(len(assignment.tasks), "task"),
            names,
        )
    )


def _line(room: Classroom, assignment: Assignment) -> None:
    key = assignment.id
    with st.container(border=True, key=f"assignment-{key}"):
        summary, actions = st.columns([3, 2], vertical_alignment="center")
    with summary:
        _summary(assignment)
    with actions.container(horizontal=True, horizontal_alignment="right", gap="xsmall"):
        if st.button("Edit", key=f"edit:{key}"):
            _edit(key)
        _opening(room, assignment)
        if assignment.is_open:
            with st.popover("Close"):
                st.write("Later moves will not count, and its debriefs will show the gold.")
                if st.button("Close it now", key=f"close:{key}"):
                    room.close_assignment(assignment)
                    st.rerun()
        elif st.button(
            "Remove", key=f"remove:{key}", help="It can be brought back, with its results."
        ):
            room.remove_assignment(assignment)
            st.rerun()


def _opening(room: Classroom, assignment: Assignment) -> None:
    is_open, closes = assignment.is_open, assignment.closes
    # With a new key, the popover is shut once its change is made.
    key = f"{assignment.id}:{closes}"
    label = "Reopen" if not is_open else "Extend" if closes else "Set a time"
    with st.popover(label, key=f"opening:{key}"):
        if not is_open:
            st.write("Its gold has been on show since it closed. The board marks who could see it.")
        chosen = closing_time(key, closes if is_open else None, live=False)
        if st.button("Save" if is_open else "Reopen it", key=f"open:{key}", type="primary"):
            try:
                room.open_assignment(assignment, closes=chosen)
            except InputError as error:
                show(note(str(error), "fail"))
            else:
                st.rerun()
