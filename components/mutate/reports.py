"""The Dashboard's view of a mutation: where each system breaks."""

from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.reporting import figures as plots
from birdplay.reporting.facts import with_trial
from birdplay.reporting.morphs import MorphReport, Pair, solved
from birdplay.runs.attempt import Attempt
from birdplay.workspace.workspace import Workspace
from components.dashboard.run_forms import OPEN_FORM, new_run
from components.shell.page import DEBUG, MUTATE, page_link
from components.shell.url import in_url
from components.text import empty_state, heading, html, quiet, show, table
from components.widgets.charts import chart
from components.widgets.clicks import link
from components.widgets.pager import one_page
from components.widgets.run_names import run_name

_PAGE = 100
_METHOD = (
    "A system is one player on one set of terms. EX is whether phase 1 was passed. Outages, broken "
    "tasks and tasks that could not be played are left out."
)


def mutation_reports(workspace: Workspace) -> None:
    if not (known := workspace.morphs.all()):
        empty_state(
            "No mutation yet. Make harder variants of a dataset, and see where a system breaks."
        )
        page_link(MUTATE, "Mutate a dataset")
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        dataset = st.selectbox(
            "Mutation",
            known,
            format_func=lambda each: f"{known[each].mutation}, made of {known[each].source}",
            label_visibility="collapsed",
            width=300,
            **in_url("mutation", list(known)),
        )
        report = workspace.morphs.report(dataset)
        runs = {run.id: run for run in report.runs}
        chosen = st.multiselect(
            "Runs",
            runs,
            format_func=lambda each: run_name(runs[each]),
            placeholder="Or choose runs to count as one system",
            label_visibility="collapsed",
        )
        if st.button("Run a player on these", type="secondary" if report.systems else "primary"):
            st.session_state[OPEN_FORM] = "mutation"
        page_link(MUTATE, "Open", mutation=dataset)
        page_link(MUTATE, "Study", "science", mutation=dataset, view="Study")
    if report.mutation.is_unchecked:
        st.caption(report.mutation.soundness)
    _report(workspace.morphs.report(dataset, chosen) if chosen else report)
    if st.session_state.get(OPEN_FORM) == "mutation":
        new_run(workspace, report.mutation)


def _report(report: MorphReport) -> None:
    blocks = [
        heading(title) + (table(header, rows, "bp-scores") if rows else quiet(report.advice))
        for title, (header, rows) in report.tables().items()
    ]
    if figure := report.mutation.kind == "joins" and plots.ex_by_join_count(report):
        left, right = st.columns(2, gap="medium")
        left.html(str(blocks.pop(0)))
        with right:
            chart(figure, "joins")
    for block in blocks:
        show(block)
    show(quiet(_METHOD))
    _queries(report)


def _queries(report: MorphReport) -> None:
    joins = report.mutation.kind == "joins"
    groups = ((s.title, s.deltas() if joins else s.first_solved()) for s in report.systems)
    pairs = [(title, each) for title, group in groups for own in group.values() for each in own]
    if not (pairs := sorted((p for p in pairs if joins or p[1].delta), key=lambda p: p[1].delta)):
        return
    with (bar := st.container(horizontal=True, vertical_alignment="center")):
        title = "Each expanded query, the losses first" if joins else "The tasks that were lost"
        show(heading(title))
    rows = (_row(*each) for each in one_page(bar, "Queries", pairs, _PAGE, f"pairs:{len(pairs)}"))
    header = ("Task", "Variant", "System", "Before", "After", "ΔEX", "Request")
    listed = table(header, rows, "bp-cases")
    show(html('<div class="bp-scroll bp-report" tabindex="0">{}</div>', listed))


def _row(system: str, pair: Pair) -> tuple[object, ...]:
    request = html('<div class="bp-one-line">{}</div>', pair.before.request)
    delta = f"{pair.delta:+}".replace("+0", "0").replace("-", "−")
    before, after = _outcome(pair.before), _outcome(pair.after)
    name = with_trial(pair.after.task, pair.after, pair.trials)
    return name, pair.variant.name.capitalize(), system, before, after, delta, request


def _outcome(attempt: Attempt) -> Markup:
    label, tone = ("Solved", "pass") if solved(attempt) else ("Failed", "fail")
    return link(label, DEBUG, urlencode({"case": attempt.case}), f"bp-tag first {tone}")
