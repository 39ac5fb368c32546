"""One case on the Debug page: why it failed, the evidence, and an editor to put it right."""

import secrets
from dataclasses import dataclass, field, replace
from functools import partial

import streamlit as st
from markupsafe import Markup

from birdplay.db.grid import Grid
from birdplay.debugging.case import Case
from birdplay.debugging.diagnosis import Diagnosis
from birdplay.errors import BirdplayError
from birdplay.grading.verdict import Cause, Outcome
from birdplay.players import names
from birdplay.runs.run import RunMode
from birdplay.session.events import Seat
from birdplay.workspace.debugger import OWN_SESSIONS
from birdplay.workspace.workspace import Workspace
from components import differences
from components.cards import completions
from components.debrief import ambiguity_table
from components.debug_actions import fork_form, label_form
from components.debug_list import filters, query_of_url
from components.editor import Editor, EditorButton, Toolbar
from components.live import Slow
from components.picks import link
from components.result_grid import grid_markup
from components.scores import scores_markup
from components.shell import DEBUG
from components.text import empty_state, heading, html, joined, quiet, show, tag
from components.timeline import timeline

_TABS = ("Result", "SQL", "Timeline", "Ambiguities", "Metrics")
_GOLD_ROWS = 50
_Found = Diagnosis | BirdplayError | None


@dataclass
class _Bench:
    """What one tab has tried on one phase of a case. None of it is stored."""

    draft: str
    key: str = field(default_factory=lambda: secrets.token_hex(4))
    edited: str | None = None
    """What is graded in place of the submission."""
    tries: int = 0


def debug_case(workspace: Workspace, case: Case) -> None:
    debugger, slow = workspace.debugger, Slow.of("debug")
    phase = _top_bar(workspace, case)
    submitted = "\n;\n".join(case.sql(phase))
    bench: _Bench = st.session_state.setdefault(f"bench:{case.id}:{phase}", _Bench(submitted))
    editor = Editor(f"debug-{bench.key}", lambda: bench.draft, lambda t: setattr(bench, "draft", t))

    def act(tool: str, sql: str, _: int) -> None:
        bench.edited, bench.tries = sql if tool == "grade" else None, bench.tries + 1
        if tool == "restore":
            editor.replace(submitted)

    editor.receive(act)
    obstacle, edited, trial = debugger.obstacle(case, phase), bench.edited, (bench.key, bench.tries)
    found: _Found = BirdplayError(obstacle) if obstacle else None
    faults: list[str] | BirdplayError | None = BirdplayError(obstacle) if obstacle else None
    if not obstacle:
        if case.sql(phase) or edited is not None:
            found = slow.get("Grading…", trial, partial(debugger.diagnose, case, phase, edited))
        faults = slow.get("Checking the task…", bench.key, partial(debugger.faults, case, phase))
    show(_headline(case, phase, found, edited is not None, faults))
    left, right = st.columns([2, 3], gap="medium")
    with left:
        request = case.transcript.request if phase == 1 else case.transcript.follow_up
        show(html('<div class="bp-request bp-text" tabindex="0">{}</div>', request))
        if not obstacle:
            editor.draw(_toolbar(workspace, case, bool(submitted)))
        clock = st.container(horizontal=True, vertical_alignment="center", key="clock")
        label_form(workspace, case)
    with right:
        tabs = st.tabs(_TABS, key="debug-tab", on_change="rerun", default=_TABS[2 * bool(obstacle)])
        result, sql, steps, ambiguities, metrics = tabs
        with next(tab for tab in tabs if tab.open), st.container(key="evidence", gap="xsmall"):
            if result.open:
                _result(found, f"{trial}")
            elif sql.open:
                _sql(workspace, case, phase, submitted if edited is None else edited, found)
            elif steps.open:
                timeline(case)
            elif ambiguities.open:
                _ambiguities(case)
            elif metrics.open:
                _metrics(workspace, case, phase, found, trial)
    slow.watch(clock)


def _top_bar(workspace: Workspace, case: Case) -> int:
    attempt, phase = case.attempt, case.phase
    players = (names.label(case.seats.of(seat), seat) for seat in Seat)
    source = case.run.title if case.run else " · ".join([case.mode.label, *players])
    parent = link("the original", DEBUG, f"case={case.parent}") if case.parent else None
    with st.container(horizontal=True, vertical_alignment="center"):
        show(
            html(
                '<div class="bp-title bp-one-line">{}{}{}</div><div class="bp-quiet">{}{}</div>',
                attempt.task,
                tag(attempt.database) if attempt.database else "",
                tag(f"reward {attempt.reward:g}"),
                source,
                html(" · a fork of {}", parent) if parent else "",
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


def _neighbours(workspace: Workspace, case: Case) -> Markup:
    """Among what the list showed, or else among the case's own run."""
    query, kept = replace(query_of_url(), failed=False), {}
    if not filters():
        kept = {"run": case.run.id if case.run else OWN_SESSIONS}
        query = replace(query, run=kept["run"])
    listed = [each.attempt for each in workspace.debugger.find(query)]
    here = next((n for n, each in enumerate(listed) if each.case == case.id), -1)
    before = [each for each in listed[: max(here, 0)] if each.failure][-1:]
    after = [each for each in listed[here + 1 :] if each.failure][:1]
    links = [
        link(label, DEBUG, filters(**kept, case=found[0].case))
        if found
        else html("<span>{}</span>", label)
        for label, found in (("← Previous", before), ("Next failure →", after))
    ]
    links.insert(1, link("List", DEBUG, filters(**kept)))
    return html('<nav class="bp-steps">{}</nav>', joined(links))


def _headline(
    case: Case, phase: int, found: _Found, edited: bool, faults: list[str] | BirdplayError | None
) -> Markup:
    passed, sentence = phase <= case.attempt.phases_passed, case.sentence(phase)
    more = list(case.attempt.flags)
    if isinstance(found, Diagnosis):
        if edited or (case.was_judged(phase) and found.verdict.official == passed):
            passed, sentence = found.verdict.official, found.sentence
        else:
            more.append(f"Graded again just now: {found.sentence}")
        more += [each.sentence for each in found.misreadings]
    elif edited:
        passed, sentence = False, str(found or "Grading…")
    if not isinstance(faults, list):
        more += [str(faults)] * bool(faults)
        task = tag("Checking the task…" if faults is None else "The task was not checked")
    else:
        task = tag("The task is broken", "broken") if faults else tag("No fault found in the task")
    return html(
        '<div class="bp-note bp-verdict {}" role="status">{}'
        '<div class="bp-text" id="why">{} {}{}</div>{}</div>',
        "pass" if passed else "fail",
        task,
        "✓" if passed else "✗",
        "Your edit: " * edited,
        sentence,
        joined(html('<div class="bp-text">{}</div>', each) for each in more)
        + joined(quiet(each) for each in (faults if isinstance(faults, list) else ())),
    )


def _toolbar(workspace: Workspace, case: Case, submitted: bool) -> Toolbar:
    buttons = [
        EditorButton("grade", "Grade again", "The stored attempt stays as it is", primary=True)
    ]
    buttons += [EditorButton("restore", "Restore", "Back to what was submitted")] * submitted
    key = f"names:{case.dataset}/{case.attempt.database}"
    if key not in st.session_state:
        st.session_state[key] = completions(workspace.tables(case.dataset, case.attempt.database))
    return Toolbar(buttons, "grade", "Ctrl+Enter grades", st.session_state[key], 0)


def _result(found: _Found, key: str) -> None:
    if not isinstance(found, Diagnosis):
        empty_state(str(found or "There is no result yet. SQL that you grade shows its own here."))
        return
    verdict, gold = found.verdict, found.examined.gold
    if (
        verdict.error
        or verdict.cause is Cause.TEST_FAILED
        or verdict.outcome is Outcome.BROKEN_TASK
    ):
        said = filter(None, (verdict.error, verdict.detail))
        show(html('<div class="bp-note bp-code">{}</div>', "\n".join(said)))
    if verdict.assertion:
        assertion = html('<div class="bp-code" id="assertion">{}</div>', verdict.assertion)
        show(heading("The assertion that failed") + assertion)
    if found.effects:
        differences.effects(*found.effects)
    elif found.alignment:
        differences.aligned_results(found.alignment, key)
    elif gold and gold.rows:
        show(grid_markup(Grid.of(gold, _GOLD_ROWS, shortened=True), "The gold’s first rows", "low"))


def _sql(workspace: Workspace, case: Case, phase: int, sql: str, found: _Found) -> None:
    clauses = workspace.debugger.clauses(case, phase, sql)
    if not clauses and sql:
        show(html('<div class="bp-note bp-code">{}</div>', sql))
    differences.clause_diff(clauses)
    if isinstance(found, Diagnosis) and found.verdict.cause is Cause.GRADER_REWRITE:
        rewritten = html('<div class="bp-code">{}</div>', "\n".join(found.verdict.compared_sql))
        show(heading("What the official grader ran") + rewritten)


def _ambiguities(case: Case) -> None:
    if not (task := case.transcript.task):
        empty_state("The task’s labels are not known.")
    elif case.mode is RunMode.SINGLE:
        empty_state("A single turn gets the clear query, so there was nothing to ask.")
    else:
        if task.query:
            show(heading("What the user meant") + html('<div class="bp-text">{}</div>', task.query))
        ambiguity_table(
            sorted(case.ambiguities, key=lambda e: (e.status == "asked", not e.critical))
        )


def _metrics(workspace: Workspace, case: Case, phase: int, found: _Found, trial: object) -> None:
    if not isinstance(found, Diagnosis):
        _result(found, "")
        return
    debugger = workspace.debugger
    scores = Slow.of("debug").get(
        "Scoring…", trial, lambda c: debugger.scores(case, phase, found, c)
    )
    if isinstance(scores, BirdplayError):
        empty_state(str(scores))
    elif scores:
        show(scores_markup(scores))
