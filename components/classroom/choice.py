"""Choose the assignment, and the task, that a tab of the Class page shows. The URL keeps both."""

import re

import streamlit as st

from birdplay.session.assignment import Assignment
from birdplay.workspace.classroom.gradebook import task_names
from birdplay.workspace.classroom.service import Classroom
from components.shell.url import in_url

BOARD_OF = "of"
STUDENT, COLUMN, TRY = "student", "column", "try"
"""They name a cell of the gradebook, and the try in it that is shown."""
NO_ASSIGNMENT = "There is no assignment yet. Make one under Assignments."
_ALL, _TASK = "all", "task"


def chosen_assignment(room: Classroom, all_of_them: str = "") -> Assignment | None:
    """At first it is the one that was opened last. None is the choice `all_of_them`."""
    if not (known := {each.id: each for each in room.assignments()}):
        return None

    def label(key: str) -> str:
        each = known.get(key)
        return f"{each.name}{' · closed' * (not each.is_open)}" if each else all_of_them

    options = [*known, *[_ALL] * bool(all_of_them)]
    chosen = st.selectbox(
        "Assignment",
        options,
        format_func=label,
        label_visibility="collapsed",
        width=260,
        **in_url(BOARD_OF, options, resets=(_TASK, STUDENT, COLUMN, TRY)),
    )
    return known.get(chosen)


def chosen_task(assignment: Assignment, all_of_them: str = "") -> int | None:
    """Its place. None is the choice `all_of_them`, which comes first."""
    if len(names := task_names(assignment)) == 1:
        return 0
    options = [*[_ALL] * bool(all_of_them), *names]
    chosen = st.selectbox(
        "Task shown",
        options,
        format_func=lambda each: each if each in names else all_of_them,
        label_visibility="collapsed",
        width=200,
        **in_url(_TASK, options),
    )
    return names.index(chosen) if chosen in names else None


def file_name(title: str, ending: str) -> str:
    return re.sub(r"[^\w.]+", "-", f"{title} {ending}").strip("-.")
