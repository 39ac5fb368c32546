"""For a projector: what the class missed, its commonest faults, and what asking paid."""

from collections.abc import Iterable

import streamlit as st
from markupsafe import Markup

from birdplay.workspace.classroom.summary import MANY_QUESTIONS, Summary
from birdplay.workspace.workspace import Workspace
from components.classroom.choice import NO_ASSIGNMENT, chosen_assignment, chosen_task
from components.text import counted, empty_state, html, joined, quiet, show
from components.widgets.explanations import with_code
from components.widgets.live import Watched

_MOST_SHOWN = 6


def summary(workspace: Workspace) -> None:
    room = workspace.classroom
    bar = st.container(horizontal=True, vertical_alignment="center")
    with bar:
        if not (assignment := chosen_assignment(room)):
            empty_state(NO_ASSIGNMENT)
            return
        task = chosen_task(assignment, "All tasks")
        # It is not in the URL, so that no reload or old link puts the gold on the wall.
        key = f"reveal:{assignment.id}:{task}"
        with st.spinner("Reading the sessions…"):
            found = room.summary(assignment, task, reveal=st.session_state.get(key, False))
        if found.withholds or st.session_state.get(key):
            st.toggle("Reveal the answers", key=key, help="Students can still play this.")
        st.button("Refresh", icon=":material/refresh:", type="tertiary")
        explaining = Watched.of(workspace.jobs, f"faults:{assignment.id}")
        waiting = found.unexplained and not explaining.running
        if waiting and (not explaining.problem or st.button("Explain the other faults")):
            explaining.start(
                lambda cancel, progress: room.explain_faults(
                    assignment, on_progress=progress, cancel=cancel
                )
            )
        if explaining.running:
            explaining.draw("Explaining faults…")
    if found.students:
        show(_panels(found, one_task=task is not None))
    else:
        empty_state("Nobody has attempted this yet. The summary fills as the class plays.")
    explaining.watch()


def _panels(found: Summary, *, one_task: bool) -> Markup:
    missed = (
        _bar(
            each.term,
            f"{each.missed} of {each.of}",
            each.missed / each.of,
            " · ".join(filter(None, [each.task * (not one_task), each.meaning])),
        )
        for each in found.missed[:_MOST_SHOWN]
    )
    faults = (
        _bar(
            each.label,
            f"{each.students} of {found.students}",
            each.students / found.students,
            each.example or ", ".join(each.tasks) * (not one_task),
        )
        for each in found.faults[:_MOST_SHOWN]
    )
    asking = (
        _bar(
            counted(each.questions, "question") + " or more" * (each.questions == MANY_QUESTIONS),
            f"{each.reward:.2f}",
            each.reward,
            counted(each.results, "result"),
            "pass",
        )
        for each in found.asking
    )
    panels = [
        _panel("Missed ambiguities", "Students who did not ask", missed, "None could be missed."),
        _panel("Commonest faults", "Students who had each", faults, "No answer was wrong."),
        _panel(
            "Did asking pay?", "Mean best reward on a task", asking, "Nothing was played out yet."
        ),
    ]
    return html('<div class="bp-projector {}">{}</div>', "one" * one_task, joined(panels))


def _panel(title: str, measure: str, bars: Iterable[Markup], instead: str) -> Markup:
    drawn = joined(bars) or html('<div class="bp-empty">{}</div>', instead)
    return html("<section><h2>{}</h2>{}{}</section>", title, quiet(measure), drawn)


def _bar(label: str, figure: str, share: float, detail: str, tone: str = "fail") -> Markup:
    return html(
        '<article><div><span>{}</span><b>{}</b></div><div class="bp-meter {}">'
        '<div style="width: {}%"></div></div><div class="bp-brief" title="{}">{}</div></article>',
        label,
        figure,
        tone,
        round(100 * share),
        detail,
        with_code(detail),
    )
