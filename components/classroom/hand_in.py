"""Work that is done away from birdplay: print the handout, and mark the files that come back."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

import streamlit as st
from markupsafe import Markup

from birdplay.errors import InputError
from birdplay.importing.answers.folder import AnswerFiles
from birdplay.importing.uploads import Upload, saved
from birdplay.jobs import Progress
from birdplay.session.assignment import Assignment
from birdplay.settings import MAX_TEXT_FILE_BYTES
from birdplay.workspace.classroom.marking import Handed, Marking
from birdplay.workspace.classroom.service import Classroom
from birdplay.workspace.workspace import Workspace
from components.classroom.choice import BOARD_OF, NO_ASSIGNMENT, chosen_assignment, file_name
from components.classroom.gradebook import GRADEBOOK
from components.shell.page import CLASS
from components.text import (
    counted,
    empty_state,
    heading,
    html,
    joined,
    literal,
    note,
    quiet,
    show,
    table,
    tag,
)
from components.widgets.clicks import link
from components.widgets.live import Watched
from components.widgets.local_time import browser_zone, local_time

_FORMS = (
    "A folder for each student, files such as Ann Lee_cafe_3.sql, one file for each student with "
    "headings such as -- cafe_3, or the zip from Moodle or Canvas. You see what was matched first."
)
_UPLOADS: dict[str, Literal[True, "directory"]] = {"Files or a zip": True, "A folder": "directory"}


def hand_in(workspace: Workspace) -> None:
    room, state = workspace.classroom, st.session_state
    with st.container(horizontal=True, vertical_alignment="center"):
        if not (assignment := chosen_assignment(room)):
            empty_state(NO_ASSIGNMENT)
            return
        _handout(room, assignment)
    held = f"answers:{assignment.id}"
    watched = Watched.of(workspace.jobs, f"mark:{assignment.id}")
    if isinstance(watched.result, AnswerFiles):
        state[held], watched.result = watched.result, None
    elif isinstance(watched.result, Marking):
        state.pop(held, None)
        show(_marked(watched.result))
    watched.draw("Marking…" if held in state else "Reading the files…")
    if watched.running:
        watched.watch()
    elif held in state:
        _preview(room, assignment, held, watched)
    else:
        _uploads(room, assignment, watched)
        _markings(room, assignment, watched)


def _handout(room: Classroom, assignment: Assignment) -> None:
    button = st.container(width="content")
    follow_ups = st.toggle(
        "With the follow-ups", True, help="In a session, one is shown only after a right answer."
    )
    try:
        page = room.handout(assignment, follow_ups=follow_ups, zone=browser_zone())
    except InputError as error:
        show(note(str(error), "fail"))
        return
    button.download_button(
        "Download the handout",
        page,
        file_name(assignment.name, "handout.html"),
        "text/html",
        help="Open it in a browser to print it. It holds no gold and no hidden knowledge.",
        icon=":material/print:",
        on_click="ignore",
    )


def _uploads(room: Classroom, assignment: Assignment, watched: Watched) -> None:
    show(heading("Mark answer files") + quiet(_FORMS))
    files: list[Upload] = []
    for column, (label, kind) in zip(st.columns(2), _UPLOADS.items(), strict=True):
        files += column.file_uploader(
            label, accept_multiple_files=kind, max_upload_size=MAX_TEXT_FILE_BYTES >> 20
        )
    if st.button("Match the files", type="primary", disabled=not files):
        watched.start(lambda cancel, _: _read(room, assignment, files, cancel))
        st.rerun()


def _markings(room: Classroom, assignment: Assignment, watched: Watched) -> None:
    if markings := room.markings(assignment):
        show(heading("Marked so far"))
    for each in markings:
        what = f"{local_time(each.at)}: {counted(len(each.sessions), 'answer')}"
        with st.container(horizontal=True, vertical_alignment="center"):
            with st.popover("Undo", key=f"undo:{each.at}"):
                st.write(
                    "These answers leave the gradebook, and so do students who are known only "
                    "from them. You can mark the files again."
                )
                if st.button("Undo this marking", key=f"undone:{each.at}"):
                    room.undo_marking(each)
                    watched.result = None
                    st.rerun()
            show(html('<div class="bp-one-line">{} of {}</div>', what, ", ".join(each.students)))


def _read(
    room: Classroom, assignment: Assignment, files: Sequence[Upload], cancel: threading.Event
) -> AnswerFiles:
    with saved(files, nested=True) as folder:
        return room.read_answers(assignment, folder, cancel=cancel)


def _preview(room: Classroom, assignment: Assignment, held: str, watched: Watched) -> None:
    files: AnswerFiles = st.session_state[held]
    bar = st.container(horizontal=True, vertical_alignment="center")
    left, right = st.columns([3, 2], gap="medium")
    try:
        planned = room.match_answers(assignment, files)
        with right:
            if chosen := _who_is_who(room, planned):
                planned = room.match_answers(assignment, files, students=chosen)
    except InputError as error:
        del st.session_state[held]
        watched.problem = str(error)
        st.rerun()

    def mark(cancel: threading.Event, progress: Progress) -> Marking:
        return room.mark_answers(
            assignment, files, students=chosen, on_progress=progress, cancel=cancel
        )

    with bar:
        count = len(planned.unmarked)
        if st.button(f"Mark {counted(count, 'answer')}", type="primary", disabled=not count):
            watched.start(mark)
            st.rerun()
        if st.button("Choose other files"):
            del st.session_state[held]
            watched.problem = None
            st.rerun()
        show(quiet(f"Nothing is stored yet. {_counts(planned)}"))
    with left:
        show(heading("Matched") + _matched(planned))
    with right:
        show(_left_out(planned))


def _who_is_who(room: Classroom, planned: Marking) -> dict[str, str]:
    """A name that the class lacks may still be that of a member who has no file."""
    matched = {each.name for each in planned.students}
    absent = [each.name for each in room.guests() if each.name not in matched]
    if not absent or not (
        unsure := [e for e in planned.students if e.is_new or e.recalled or not e.name]
    ):
        return {}
    show(heading("Who is this?"))
    chosen = {}
    with st.container(key="who-is-who", gap="xsmall"):
        for each in sorted(unsure, key=lambda each: not each.near):
            usual = f"{each.name}, as before" if each.recalled else "Left out"
            usual = "A new student" if each.is_new else usual
            perhaps = f", perhaps {' or '.join(each.near)}" * bool(each.near)
            if name := st.selectbox(
                literal(each.in_files + perhaps),
                list(dict.fromkeys([*each.near, *absent])),
                index=None,
                placeholder=usual,
                key=f"who:{each.in_files}",
            ):
                chosen[each.in_files] = name
    return chosen


def _counts(marking: Marking) -> str:
    before, new = len(marking.answers) - len(marking.unmarked), len(marking.newcomers)
    return (
        f"The files hold answers of {counted(len({e.student for e in marking.answers}), 'student')}"
        + f", {new:,} of them new to the class" * bool(new)
        + f". {counted(before, 'answer')} had been marked already" * bool(before)
        + "."
    )


def _matched(marking: Marking) -> Markup:
    by_student: dict[str, list[Handed]] = defaultdict(list)
    for each in marking.answers:
        by_student[each.student].append(each)
    if not by_student:
        return html(
            '<div class="bp-empty">{}</div>', "No file was matched to a student and a task."
        )
    newcomers = set(marking.newcomers)
    rows = (
        (html("{}{}", name, tag("new") * (name in newcomers)), joined(map(_answer, own)))
        for name, own in by_student.items()
    )
    return html(
        '<div class="bp-scroll deep">{}</div>', table(("Student", "Answers"), rows, "bp-facts")
    )


def _answer(answer: Handed) -> Markup:
    label = answer.task + " + follow-up" * (len(answer.sql) > 1)
    label += ", marked before" * answer.marked_before
    files = " and ".join(answer.origin.files)
    return html(
        '<span title="{}">{}</span> ',
        files,
        tag(label, "first" + " pass" * (not answer.marked_before)),
    )


def _left_out(marking: Marking) -> Markup:
    rows = joined(
        html('<tr><td><div class="bp-name">{}</div>{}</td></tr>', *each)
        for each in marking.left_out
    )
    listed = html(
        '<div class="bp-scroll bp-left-out"><table class="bp-list">{}</table></div>', rows
    )
    said = (heading(f"Left out: {len(marking.left_out):,}") + listed) * bool(marking.left_out)
    return said + joined(map(quiet, marking.warnings))


def _marked(marking: Marking) -> Markup:
    passed = sum(bool(each.reward) for each in marking.unmarked)
    way = link("Open the gradebook", CLASS, f"view={GRADEBOOK}&{BOARD_OF}={marking.assignment.id}")
    said = (
        f"Marked {counted(len(marking.unmarked), 'answer')}, of which {passed:,} earned a reward."
    )
    return html(
        '<div class="bp-note pass bp-gap" role="status">{} {}</div>', said, way
    ) + _left_out(marking)
