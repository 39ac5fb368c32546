"""One case on the Debug page: why it failed, the evidence, and an editor to put it right."""

import secrets
from dataclasses import dataclass, field
from functools import partial

import streamlit as st

from birdplay.db.grid import Grid
from birdplay.debugging.case import Case
from birdplay.debugging.diagnosis import Diagnosis
from birdplay.errors import BirdplayError
from birdplay.grading.verdict import Cause, Outcome
from birdplay.session.actions import Mode
from birdplay.tasks.readings import one_text
from birdplay.workspace.access.guest import AnyWorkspace
from components.debug.actions import label_form
from components.debug.header import Faults, Found, headline, top_bar
from components.debug.timeline import timeline
from components.play.debrief import ambiguity_table
from components.text import empty_state, heading, html, quiet, show
from components.widgets import differences
from components.widgets.cards import completions
from components.widgets.editor import Editor, EditorButton, Toolbar
from components.widgets.live import Slow
from components.widgets.result_grid import grid_markup
from components.widgets.scores import scores_markup

_TABS = ("Result", "SQL", "Timeline", "Ambiguities", "Metrics")
_GOLD_ROWS = 50
_REWRITTEN = "The gold was rewritten in the same way. These are the results of both rewrites."


@dataclass
class _TabState:
    """What one tab has tried on one phase of a case. None of it is stored."""

    draft: str
    key: str = field(default_factory=lambda: secrets.token_hex(4))
    edited: str | None = None
    """What is graded in place of the submission."""
    tries: int = 0


def debug_case(workspace: AnyWorkspace, case: Case) -> None:
    debugger, slow = workspace.debugger, Slow.of("debug")
    phase = top_bar(workspace, case)
    submitted = one_text(case.sql(phase))
    tab: _TabState = st.session_state.setdefault(f"tab:{case.id}:{phase}", _TabState(submitted))
    editor = Editor(
        f"debug:{case.id}:{phase}",
        lambda: tab.draft,
        lambda t: setattr(tab, "draft", t),
        stored=False,
    )

    def act(tool: str, sql: str, _: int) -> None:
        tab.edited, tab.tries = sql if tool == "grade" else None, tab.tries + 1
        if tool == "restore":
            editor.replace(submitted)

    editor.receive(act)
    obstacle, edited, trial = debugger.obstacle(case, phase), tab.edited, (tab.key, tab.tries)
    found: Found = BirdplayError(obstacle) if obstacle else None
    faults: Faults = BirdplayError(obstacle) if obstacle else None
    readings = None
    if not case.sql(phase) and edited is None:
        found = found or BirdplayError("Nothing was submitted. Write some SQL, and grade it.")
    elif not obstacle:
        found = slow.get("Grading…", trial, partial(debugger.diagnose, case, phase, edited))
    if isinstance(found, Diagnosis) and phase == 1:
        readings = slow.get(
            "Trying other readings…", trial, partial(debugger.misreadings, case, found)
        )
    if found and not obstacle:
        faults = slow.get("Checking the task…", tab.key, partial(debugger.faults, case, phase))
    known = readings if isinstance(readings, tuple) else ()
    show(headline(case, phase, found, faults, known, edited=edited is not None))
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
                _sql(workspace, case, phase, submitted if edited is None else edited)
            elif steps.open:
                timeline(case)
            elif ambiguities.open:
                _ambiguities(case)
            elif metrics.open:
                _metrics(workspace, case, phase, found, trial)
    slow.watch(clock)


def _toolbar(workspace: AnyWorkspace, case: Case, submitted: bool) -> Toolbar:
    grade = EditorButton("grade", "Grade again", "The stored attempt stays as it is", primary=True)
    restore = EditorButton("restore", "Restore", "Back to what was submitted", selects=False)
    buttons = [grade, restore] if submitted else [grade]
    key = f"names:{case.dataset}/{case.attempt.database}"
    if key not in st.session_state:
        st.session_state[key] = completions(workspace.tables(case.dataset, case.attempt.database))
    return Toolbar(buttons, "grade", "Ctrl+Enter grades", st.session_state[key], 0)


def _result(found: Found, key: str) -> None:
    if not isinstance(found, Diagnosis):
        empty_state(str(found or "Grading…"))
        return
    verdict, gold = found.verdict, found.examined.gold
    broken = verdict.outcome is Outcome.BROKEN_TASK
    if verdict.error or verdict.cause is Cause.TEST_FAILED or broken:
        said = filter(None, (verdict.error, verdict.detail))
        show(html('<div class="bp-note bp-code">{}</div>', "\n".join(said)))
    if verdict.assertion:
        assertion = html('<div class="bp-code" id="assertion">{}</div>', verdict.assertion)
        show(heading("The assertion that failed") + assertion)
    if verdict.cause is Cause.GRADER_REWRITE:
        rewritten = html('<div class="bp-code">{}</div>', "\n".join(verdict.compared_sql))
        remark = quiet(verdict.detail or _REWRITTEN)
        show(heading("What the official grader ran") + rewritten + remark)
    if found.effects:
        differences.effects(*found.effects, found.disagreements)
    elif found.alignment:
        differences.aligned_results(found.alignment, key)
    elif gold and gold.rows:
        show(grid_markup(Grid.of(gold, _GOLD_ROWS, shortened=True), "The gold’s first rows", "low"))


def _sql(workspace: AnyWorkspace, case: Case, phase: int, sql: str) -> None:
    clauses = workspace.debugger.clauses(case, phase, sql)
    if not clauses and sql:
        show(html('<div class="bp-note bp-code">{}</div>', sql))
    differences.clause_diff(clauses)


def _ambiguities(case: Case) -> None:
    if not (task := case.transcript.task):
        empty_state("The task’s labels are not known.")
    elif case.mode is Mode.SINGLE:
        empty_state("In a single turn there is nobody to ask.")
    else:
        if task.query:
            show(heading("What the user meant") + html('<div class="bp-text">{}</div>', task.query))
        worst_first = sorted(case.ambiguities, key=lambda e: (e.status == "asked", not e.critical))
        ambiguity_table(worst_first)


def _metrics(workspace: AnyWorkspace, case: Case, phase: int, found: Found, trial: object) -> None:
    if not isinstance(found, Diagnosis):
        _result(found, "")
        return
    work = partial(workspace.debugger.scores, case, phase, found)
    scores = Slow.of("debug").get("Scoring…", trial, work)
    if isinstance(scores, BirdplayError):
        empty_state(str(scores))
    elif scores:
        show(scores_markup(scores))
