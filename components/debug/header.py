"""The top of a case on the Debug page: what it is, and the way to its neighbours."""

from dataclasses import replace
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.debugging.case import Case
from birdplay.players.registry import agent_of, player_of
from birdplay.reporting.slices import Facet
from birdplay.session.events import Seat
from birdplay.session.trace import Trace
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.workspace.access.guest import AnyWorkspace, GuestWorkspace
from birdplay.workspace.runs.debugger import OWN_SESSIONS
from components.debug.actions import fork_form
from components.debug.attempts import filters, query_of, visible_cases
from components.play.transcript import trace_link
from components.shell.page import ANNOTATE, DEBUG
from components.text import ASSETS, html, joined, show, tag
from components.widgets.clicks import link
from components.widgets.trial_links import side_by_side, trial_strip


def chosen_phase(workspace: AnyWorkspace, case: Case) -> int:
    """At first, the one that failed. If none did, or lucky passes are listed, the lucky one."""
    if (key := f"phase:{case.id}") not in st.session_state:
        st.session_state[key] = case.phase
        sought = not case.attempt.failed or query_of(st.query_params).facet is Facet.LUCK
        is_lucky = case.attempt.gist and case.attempt.gist.lucky
        if sought and is_lucky and case.run and not isinstance(workspace, GuestWorkspace):
            found = workspace.runs.explanations(case.run).get(case.id)
            lucky = (each.phase for each in (found.phases if found else ()) if each.lucky)
            st.session_state[key] = next(lucky, case.phase)
    return int(st.session_state[key])


def top_bar(workspace: AnyWorkspace, case: Case, phase: int) -> None:
    attempt = case.attempt
    players = (player_of(case.seats.of(seat), seat).title for seat in Seat if case.seats.of(seat))
    source = case.run.title if case.run else " · ".join([case.mode.label, *players])
    parent = link("the original", DEBUG, f"case={case.parent}") if case.parent else None
    with st.container(horizontal=True, vertical_alignment="center"):
        show(
            html(
                '<div class="bp-title bp-one-line">{}{}{}</div>'
                '<div class="bp-quiet">{}{}{}{}</div>',
                attempt.task,
                tag(attempt.database) if attempt.database else "",
                tag(f"reward {attempt.reward:g}"),
                source,
                html(" · a fork of {}", parent) if parent else "",
                _trace_link(case),
                _annotate_link(case),
            )
        )
        if case.phase == 2 or case.sql(2):
            st.segmented_control(
                "Phase",
                (1, 2),
                required=True,
                format_func="Phase {}".format,
                key=f"phase:{case.id}",
                label_visibility="collapsed",
            )
        if not workspace.debugger.obstacle(case, 1):
            with st.popover("Fork", icon=":material/call_split:"):
                fork_form(workspace, case, phase)
        st.html(str(_neighbours(workspace, case)), width="content")
    if len(case.trials) > 1:
        _trials(case)


def _trials(case: Case) -> None:
    """Side by side, it is shown with a trial that went the other way, if there is one."""
    own, trials = case.attempt, case.trials
    others = (each for each in trials if each.case != own.case)
    other = max(others, key=lambda each: (each.finished, each.solved != own.solved))
    which = "a passing trial" if other.solved else "a failing trial"
    label = f"Side by side with {which if other.solved != own.solved else 'another trial'}"
    pair = (other, own) if other.solved and not own.solved else (own, other)
    strip = trial_strip(trials, own, lambda each: filters(case=each.case))
    st.html(ASSETS / "trials.css")
    show(
        html('<div class="bp-trial-bar">{}{}</div>', strip, link(label, DEBUG, side_by_side(*pair)))
    )


def _trace_link(case: Case) -> Markup:
    """A pipeline that submitted nothing in its single turn has a trace too, under the case's id."""
    trace = next((turn.trace for turn in reversed(case.transcript.turns) if turn.trace), None)
    found = case.attempt.diagnosis
    if found and not trace and isinstance(agent_of(case.seats.agent).solver, Pipeline):
        trace = Trace(kind="pipeline", id=case.id)
    if not (opener := trace_link(trace)):
        return Markup()
    return html(" · {}{}", opener, tag(found.loss.label, "fail") if found and found.loss else "")


def _annotate_link(case: Case) -> Markup:
    if not (case.dataset and (task := case.transcript.task)):
        return Markup()
    query = urlencode({"dataset": case.dataset, "task": task.key, "case": case.id})
    return html(" · {}", link("Annotate or dispute it", ANNOTATE, query))


def _neighbours(workspace: AnyWorkspace, case: Case) -> Markup:
    """Among what the list showed, or else among the case's own run."""
    query, kept = replace(query_of(st.query_params), failed=False), {}
    if not filters():
        kept = {"run": case.run.id if case.run else OWN_SESSIONS}
        query = replace(query, run=kept["run"])
    listed = [each.attempt for each in visible_cases(workspace, query)]
    here = next((n for n, each in enumerate(listed) if each.case == case.id), -1)
    lucky = query.facet is Facet.LUCK
    before = [each for each in listed[: max(here, 0)] if each.failed or lucky][-1:]
    after = [each for each in listed[here + 1 :] if each.failed or lucky][:1]
    onward = "Next lucky pass →" if lucky else "Next failure →"
    links = [
        link(label, DEBUG, filters(**kept, case=found[0].case))
        if found
        else html("<span>{}</span>", label)
        for label, found in (("← Previous", before), (onward, after))
    ]
    links.insert(1, link("List", DEBUG, filters(**kept)))
    return html('<nav class="bp-steps">{}</nav>', joined(links))
