"""One cell of the gradebook: a student's tries at a task, beside the transcript of one of them."""

from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.session.actions import Mode, Tool
from birdplay.session.events import Seat
from birdplay.session.view import AgentView, Step
from birdplay.workspace.classroom.board import KNEW_GOLD, OTHER_TERMS, Standing, Try
from birdplay.workspace.classroom.gradebook import task_names
from birdplay.workspace.workspace import Workspace
from components.classroom.board import progress_tag, remark_tags
from components.classroom.choice import BOARD_OF, COLUMN, STUDENT, TRY
from components.play.transcript import transcript
from components.shell.page import CLASS, DEBUG, PLAY, page_link
from components.text import html, joined, note, quiet, show, table, tag
from components.widgets.clicks import link
from components.widgets.local_time import local_time

_HEADER = "Try", "Began", "Result", "Reward", "Coins", "Asked", ""


def tries(workspace: Workspace, back: str) -> bool:
    """False, with nothing drawn, if the URL names no cell that holds a session."""
    query = st.query_params
    if not (standing := _standing(workspace)):
        return False
    if not (sessions := [*standing.sessions, *standing.too_late]):
        return False
    usual = standing.best or sessions[0]
    shown = next((each for each in sessions if each.session == query.get(TRY)), usual)
    view = workspace.session(shown.session).view()
    left, right = st.columns([3, 2], gap="medium")
    with left:
        show(
            html(
                '<a class="bp-link" href="{}">← The gradebook</a>'
                '<div class="bp-title bp-text">{} · {}</div>',
                back,
                standing.guest.name,
                query[COLUMN],
            )
            + table(_HEADER, (_row(standing, each, shown) for each in sessions), "bp-tries")
        )
        if origin := shown.started.handed_in:
            show(quiet(f"Handed in as {' and '.join(origin.files)}."))
        if shown.late:
            show(
                note(
                    "What was done after the closing time is in the transcript, but earns nothing."
                )
            )
        with st.container(horizontal=True):
            label = "Open its debrief" if view.state.finished else "Watch it"
            page_link(PLAY, label, session=shown.session, watch="1")
            page_link(DEBUG, "Debug it", case=shown.session)
        show(_submissions(view))
    with right, st.container(key="graded-transcript"):
        transcript(view, None)
    return True


def _submissions(view: AgentView) -> Markup:
    """The latest first."""

    def block(step: Step) -> Markup:
        verdict = tag("wrong", "fail") if step.failed else tag("right", "pass")
        title = html("Phase {}{}", step.phase, verdict) if step.accepted else "Not graded"
        return html('<b>{}</b><div class="bp-code bp-block">{}</div>', title, step.args["sql"])

    return joined(block(each) for each in reversed(view.steps) if each.tool is Tool.SUBMIT_SQL)


def _standing(workspace: Workspace) -> Standing | None:
    room, query = workspace.classroom, st.query_params
    assignment = next((e for e in room.assignments() if e.id == query.get(BOARD_OF)), None)
    if not assignment or query.get(COLUMN) not in (names := task_names(assignment)):
        return None
    standings = room.board(assignment, names.index(query[COLUMN])).standings
    return next((each for each in standings if each.guest.id == query[STUDENT]), None)


def _row(standing: Standing, try_: Try, shown: Try) -> tuple[object, ...]:
    counted = [each.session for each in standing.attempts]
    origin, counts = try_.started.handed_in, try_.session in counted
    name = f"Try {counted.index(try_.session) + 1}" if counts else "Not counted"
    query = urlencode({**st.query_params, TRY: try_.session})
    return (
        link(name, CLASS, query, "here" * (try_ is shown)),
        local_time(try_.started.at),
        progress_tag(try_),
        f"{try_.view.state.reward:.1f}",
        f"{try_.spent:g}" if try_.started.mode is Mode.AGENTIC and not origin else "",
        "" if origin else len(try_.questions),
        _remarks(standing, try_),
    )


def _remarks(standing: Standing, try_: Try) -> Markup:
    origin = try_.started.handed_in
    said = {
        "handed in": origin,
        "after closing": not try_.counted,
        "went on after closing": try_.counted and try_.late,
        "only opened": not (try_.has_moves or try_.late),
        "as the user": try_.seat is Seat.USER,
        "watched": try_.seat is None,
        f"with {try_.partner}": try_.partner,
        "a fork": try_.started.parent,
        OTHER_TERMS: try_.on_other_terms,
        KNEW_GOLD: try_.knew_gold,
        f"{try_.hints} hint{'s' * (try_.hints > 1)}": try_.hints,
    }
    best = tag("best", "pass") * (try_ is standing.best and len(standing.attempts) > 1)
    return joined([best, remark_tags(remark for remark, holds in said.items() if holds)])
