"""One trace: what it is, the gold's word on it, its flow, and the stage that is open."""

from functools import partial
from typing import TypeVar

import streamlit as st
from markupsafe import Markup

from birdplay.errors import BirdplayError
from birdplay.solvers.stages.summaries import PURPOSES
from birdplay.solvers.stages.trace import PipelineTrace, Stage
from birdplay.workspace.traces.judging import Review
from birdplay.workspace.traces.service import Traces
from birdplay.workspace.workspace import Workspace
from components.search import bar
from components.search.start import errors_shown, proposer_tag
from components.shell.url import open_tab
from components.text import ASSETS, counted, html, joined, note, quiet, show, tag
from components.traces import ends
from components.traces.calls import calls_panel
from components.traces.editing import edit_panel
from components.traces.flow import flow_markup
from components.traces.outputs import output_markup
from components.traces.shown import (
    ANSWER,
    ASKED,
    CALLS,
    OUTPUT,
    QUESTION,
    TITLES,
    VIEWS,
    Shown,
    spent,
)
from components.traces.start import method_of, open_trace
from components.widgets import clicks, live

_T = TypeVar("_T")


def trace_page(workspace: Workspace, trace_id: str) -> None:
    traces, slow = workspace.traces, live.Slow.of("trace")
    if clicks.picked() == (bar.STOP, []):
        traces.cancel(trace_id)
    # In this order, so that a pipeline which ends meanwhile is drawn once more.
    under_way, revision = traces.under_way(trace_id), traces.revision(trace_id)
    trace, waiting = traces.get(trace_id), traces.waiting(trace_id)
    original = traces.original(trace)
    review, tables = None, None
    if not under_way:
        review = _review(traces, trace, slow, "Asking the gold…")
        tables = slow.get("Reading the schema…", trace.problem, partial(traces.tables, trace))
    inquiry = traces.inquiry(trace)
    shown = Shown(trace, under_way, _ready(review), _ready(tables) or (), original, inquiry)
    here = _open_stage(shown)
    st.html(ASSETS / "trace.css")
    with st.container(key="trace-page"):
        _top_bar(workspace, shown)
        show(html('<div class="bp-question bp-text" tabindex="0">{}</div>', trace.problem.question))
        show(_headline(traces, shown, waiting, review))
        left, right = st.columns([5, 7], gap="medium")
    with left, st.container(key="trace-flow"):
        show(flow_markup(shown, here))
    with right:
        show(_stage_title(shown, here))
        if stage := trace.stage(here):
            _stage_panel(traces, shown, stage)
        else:
            with st.container(key=f"trace-end-{shown.parts.index(here)}"):
                if here == QUESTION:
                    show(joined(ends.question_markup(shown)))
                elif here == ASKED and inquiry:
                    show(ends.asked_markup(shown, inquiry))
                else:
                    doing = "Judging the original…"
                    earlier = _review(traces, original, slow, doing) if original else None
                    show(joined(ends.answer_markup(shown, _ready(earlier))))
        clock = st.container(horizontal=True, vertical_alignment="center", key="clock")
    slow.watch(clock)

    def changed() -> bool:
        moved = traces.revision(trace_id) != revision or not traces.under_way(trace_id)
        return moved or traces.waiting(trace_id) != waiting

    if under_way:
        live.watch(changed)


def _review(
    traces: Traces, trace: PipelineTrace, slow: live.Slow, doing: str
) -> Review | BirdplayError | None:
    if reason := traces.why_unjudged(trace):
        return BirdplayError(reason)
    basis = trace.id, traces.revision(trace.id), traces.gold_version(trace)
    return slow.get(doing, basis, partial(traces.review, trace))


def _ready(found: _T | BirdplayError | None) -> _T | None:
    return None if isinstance(found, BirdplayError) else found


def _open_stage(shown: Shown) -> str:
    """Unless the URL names one, the stage that is at work, and in the end the answer."""
    if (wanted := st.query_params.get("stage")) and wanted in shown.parts:
        return wanted
    at_work = (each.name for each in shown.trace.stages if each.output is None)
    return next(at_work, ANSWER) if shown.under_way else ANSWER


def _top_bar(workspace: Workspace, shown: Shown) -> None:
    traces, trace = workspace.traces, shown.trace
    calls = counted(sum(len(each.calls) for each in trace.stages), "call")
    method = method_of(trace.pipeline)
    is_own, go_on = not (trace.session or trace.run), False
    with st.container(horizontal=True, vertical_alignment="center"):
        show(
            html(
                '<div class="bp-title bp-one-line">{} on {}{}{}{}</div>',
                method,
                trace.problem.subject,
                proposer_tag(trace.model),
                tag(f"Running: {calls}", "pass") if shown.under_way else tag(calls),
                tag("edited copy") if trace.edited_from else "",
            )
        )
        bar.links(workspace, trace, method)
        if shown.under_way:
            bar.stop_button()
        elif is_own:
            if trace.why_stopped:
                go_on = st.button("Continue", icon=":material/play_arrow:", type="primary")
            bar.remove_button(trace, method, "trace", traces.remove)
    if go_on:
        with errors_shown():
            traces.play_in_background(trace.id)
            open_trace(trace.id)


def _headline(
    traces: Traces, shown: Shown, waiting: str, review: Review | BirdplayError | None
) -> Markup:
    trace = shown.trace
    if shown.under_way:
        return note(waiting or "Each stage appears as it begins. Click one to look inside.")
    if stopped := traces.stopped_by(trace.id) or trace.why_stopped:
        return note(f"{stopped} Every reply so far is kept.", "fail")
    if not isinstance(review, Review):
        return note(str(review or "The gold is judging the candidates."))
    found, vote = review.diagnosis, ""
    if len(trace.votes) > 1 and review.right:
        also = " too" * (found.majority == (found.loss is None))
        vote = f" A majority vote would be {'right' if found.majority else 'wrong'}{also}."
    is_right, headline = shown.answer in review.right, f"{found.headline}."
    if is_right != (found.loss is None):
        headline = f"{'✓ Right' if is_right else '✗ Wrong'} after asking the user. Before that:"
    return html(
        '<div class="bp-note {}" id="diagnosis" role="status"><b>{}</b> {}{} {}</div>',
        "pass" if is_right else "fail",
        headline,
        found.sentence,
        vote,
        shown.link("See where", found.stages[0]) if found.stages else "",
    )


def _stage_title(shown: Shown, here: str) -> Markup:
    names = shown.parts
    place, stage = names.index(here), shown.trace.stage(here)
    view = {"view": CALLS} if st.query_params.get("view") == CALLS else {}
    steps = (
        shown.link(label, names[there], "", **view)
        if there in range(len(names))
        else html("<span>{}</span>", label)
        for label, there in (("← Stage before", place - 1), ("Stage after →", place + 1))
    )
    return html(
        '<div class="bp-stage-title"><b id="stage">{}</b><span class="bp-quiet">{}</span>'
        '<nav class="bp-steps">{}</nav></div>{}',
        TITLES.get(here, here),
        spent(stage) if stage else "",
        joined(steps),
        quiet(PURPOSES[stage.kind]) if stage else "",
    )


def _stage_panel(traces: Traces, shown: Shown, stage: Stage) -> None:
    view, tab = open_tab(VIEWS)
    # A key of its own, so that each begins at its top, and no form keeps another stage's text.
    key = f"trace-stage-{shown.trace.id}-{shown.trace.stages.index(stage)}-{VIEWS.index(view)}"
    with tab, st.container(key=key, gap="xsmall"):
        if view == OUTPUT:
            unread = [n for n, call in enumerate(stage.calls) if call.problem]
            if unread and not stage.edited:
                said = f"{len(unread):,} of its {len(stage.calls):,} replies could not be read."
                first = shown.call_link("See the first", stage, unread[0])
                show(html('<div class="bp-note fail">{} {}</div>', said, first))
            show((note(stage.note) if stage.note else Markup()) + output_markup(shown, stage))
        elif view == CALLS:
            calls_panel(shown, stage)
        else:
            edit_panel(traces, shown, stage)
