"""Start a pipeline, or choose a trace that is stored."""

import streamlit as st
from markupsafe import Markup

from birdplay.players.registry import PROPOSERS
from birdplay.solvers.options import schemas
from birdplay.solvers.registry import SOLVERS
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.solvers.stages.trace import TraceSummary
from birdplay.workspace.traces.service import Traces
from birdplay.workspace.workspace import Workspace
from components.search.start import errors_shown, proposer_tag
from components.search.subject import ORACLE_NOTE, Subject, is_seated
from components.shell.page import SEARCH
from components.text import ago, heading, html, joined, note, quiet, show, tag
from components.widgets.clicks import link
from components.widgets.option_fields import option_fields
from components.widgets.pager import one_page

_PAGE_SIZE = 10
_SCRIPTS = {
    "scripted": "The script guesses among the task’s readings, and makes slips. The stages and the "
    "SQL are real. Another seed gives other guesses.",
    "oracle": ORACLE_NOTE,
}


def method_of(pipeline: str) -> str:
    return solver.method if isinstance(solver := SOLVERS.get(pipeline), Pipeline) else pipeline


def open_trace(trace_id: str) -> None:
    st.query_params.from_dict({"trace": trace_id})
    st.rerun()


def pipeline_form(workspace: Workspace, pipeline: Pipeline, subject: Subject) -> None:
    traces = workspace.traces
    first, second, third = st.columns([2, 2, 1])
    player = first.selectbox(
        "Replies by", subject.players, format_func=lambda n: PROPOSERS[n].label
    )
    model = second.text_input("Model", placeholder="That of Set-up", disabled=player != "model")
    seed = third.number_input("Seed", 0, 10**9, 0)
    player += f":{model.strip()}" * (player == "model" and bool(model.strip()))
    agent = f"{pipeline.name}:{player}" if player != "model" else pipeline.name
    options = option_fields(schemas(pipeline.options), uses_model=player not in _SCRIPTS)
    if not is_seated(workspace, subject, player):
        return
    with errors_shown():
        calls = traces.expected_calls(subject.dataset, subject.database, agent, **options)
        show(note(calls) + quiet(_SCRIPTS.get(player, "")))
        if st.button(f"Run {pipeline.method}", type="primary", icon=":material/play_arrow:"):
            if subject.task:
                where = subject.dataset, subject.task
                trace = traces.plan(*where, agent, vague=subject.is_vague, seed=seed, **options)
            else:
                asked = subject.dataset, subject.database, subject.question
                trace = traces.plan_question(*asked, agent, seed=seed, **options)
            traces.play_in_background(trace.id)
            open_trace(trace.id)


def stored_traces(traces: Traces) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        show(heading("Your traces"))
        place = st.container(width="content")
        listed = one_page(place, "Traces", traces.all(), _PAGE_SIZE, "traces")
    empty = (
        "None yet. Every trace is kept, even one that is stopped. A run’s are opened from Debug."
    )
    show(joined(map(_row, listed)) or quiet(empty))


def _row(each: TraceSummary) -> Markup:
    return html(
        '<div class="bp-one-line">{}{}{}{}{}</div>'
        '<div class="bp-quiet bp-one-line bp-gap">{}</div>',
        link(f"{method_of(each.pipeline)} on {each.subject}", SEARCH, f"trace={each.id}"),
        proposer_tag(each.model),
        tag("edited") if each.edited_from else "",
        tag("in a session") if each.session else "",
        tag(ago(each.at)),
        each.question,
    )
