"""The top of a case on the Debug page: what it is, the way to its neighbours, and why it failed."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from birdplay.debugging.case import Case
from birdplay.debugging.diagnosis import Diagnosis
from birdplay.debugging.misreading import Misreading
from birdplay.errors import BirdplayError
from birdplay.grading.findings import Evidence
from birdplay.players.registry import player_of
from birdplay.session.events import Seat
from birdplay.workspace.access.guest import AnyWorkspace
from birdplay.workspace.runs.debugger import OWN_SESSIONS
from components.debug.actions import fork_form
from components.debug.attempts import filters, query_of_url, visible_cases
from components.play.transcript import trace_link
from components.shell.page import ANNOTATE, DEBUG
from components.text import html, joined, quiet, show, tag
from components.widgets.clicks import link

Found = Diagnosis | BirdplayError | None
Faults = list[Evidence] | BirdplayError | None


def top_bar(workspace: AnyWorkspace, case: Case) -> int:
    """Gives the phase that is chosen."""
    attempt, phase = case.attempt, case.phase
    players = (player_of(case.seats.of(seat), seat).title for seat in Seat if case.seats.of(seat))
    source = case.run.title if case.run else " · ".join([case.mode.label, *players])
    parent = link("the original", DEBUG, f"case={case.parent}") if case.parent else None
    trace = next((turn.trace for turn in reversed(case.transcript.turns) if turn.trace), None)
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
                html(" · {}", trace_link(trace)) if trace else "",
                _annotate_link(case),
            )
        )
        if case.phase == 2:
            phase = st.segmented_control(
                "Phase",
                (1, 2),
                default=2,
                required=True,
                format_func="Phase {}".format,
                key=f"phase:{case.id}",
                label_visibility="collapsed",
            )
        if not workspace.debugger.obstacle(case, 1):
            with st.popover("Fork", icon=":material/call_split:"):
                fork_form(workspace, case)
        st.html(str(_neighbours(workspace, case)), width="content")
    return phase


def _annotate_link(case: Case) -> Markup:
    if not (case.dataset and (task := case.transcript.task)):
        return Markup()
    query = urlencode({"dataset": case.dataset, "task": task.key, "case": case.id})
    return html(" · {}", link("Annotate or dispute it", ANNOTATE, query))


def _neighbours(workspace: AnyWorkspace, case: Case) -> Markup:
    """Among what the list showed, or else among the case's own run."""
    query, kept = replace(query_of_url(), failed=False), {}
    if not filters():
        kept = {"run": case.run.id if case.run else OWN_SESSIONS}
        query = replace(query, run=kept["run"])
    listed = [each.attempt for each in visible_cases(workspace, query)]
    here = next((n for n, each in enumerate(listed) if each.case == case.id), -1)
    before = [each for each in listed[: max(here, 0)] if each.failed][-1:]
    after = [each for each in listed[here + 1 :] if each.failed][:1]
    links = [
        link(label, DEBUG, filters(**kept, case=found[0].case))
        if found
        else html("<span>{}</span>", label)
        for label, found in (("← Previous", before), ("Next failure →", after))
    ]
    links.insert(1, link("List", DEBUG, filters(**kept)))
    return html('<nav class="bp-steps">{}</nav>', joined(links))


def headline(
    case: Case,
    phase: int,
    found: Found,
    faults: Faults,
    misreadings: Sequence[Misreading],
    *,
    edited: bool,
) -> Markup:
    """What is None is still being worked out."""
    passed, sentence = case.passed(phase), case.sentence(phase)
    more = [*(each.sentence for each in misreadings), *case.attempt.flags]
    if isinstance(found, Diagnosis):
        if edited or (case.was_judged(phase) and found.verdict.passed == passed):
            passed, sentence = found.verdict.passed, found.sentence
        else:
            more.insert(0, f"Graded again just now: {found.sentence}")
    tone, mark = ("pass", "✓ ") if passed else ("fail", "✗ ")
    if edited and not isinstance(found, Diagnosis):
        tone, mark, sentence = "", "", str(found or "Grading…")
    details = [detail for _, detail in faults] if isinstance(faults, list) else [str(faults or "")]
    return html(
        '<div class="bp-note bp-verdict {}" role="status">{}'
        '<div class="bp-text" id="why">{}{}{}</div>{}{}</div>',
        tone,
        _soundness(faults),
        mark,
        "Your edit: " if edited else "The follow-up: " * (phase == 2),
        sentence,
        joined(html('<div class="bp-text">{}</div>', each) for each in more),
        joined(map(quiet, details)),
    )


def _soundness(faults: Faults) -> Markup:
    if not isinstance(faults, list):
        return tag("Checking the task…" if faults is None else "The task was not checked")
    if any(kind.is_fatal for kind, _ in faults):
        return tag("The task is broken", "broken")
    if faults:
        return tag(f"The task is flawed: {faults[0][0].label}")
    return tag("No fault found in the task")
