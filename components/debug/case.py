"""One case on the Debug page: why it failed, the evidence, and an editor to put it right."""

from functools import partial

import streamlit as st

from birdplay.db.grid import Grid
from birdplay.debugging.case import Case
from birdplay.debugging.diagnosis import Diagnosis
from birdplay.debugging.explanation import Explanation
from birdplay.errors import BirdplayError
from birdplay.grading.verdict import Cause, Outcome
from birdplay.session.actions import Mode
from birdplay.workspace.access.guest import AnyWorkspace
from components.debug.actions import label_form
from components.debug.golds import regrade_note
from components.debug.header import chosen_phase, top_bar
from components.debug.headline import Faults, Found, headline
from components.debug.tab_state import TabState
from components.debug.timeline import timeline
from components.play.debrief import ambiguity_table
from components.text import empty_state, heading, html, quiet, show
from components.widgets import differences
from components.widgets.cards import completions
from components.widgets.editor import EditorButton, Toolbar
from components.widgets.explanations import stages_table, witness_tables
from components.widgets.live import Slow
from components.widgets.result_grid import grid_markup
from components.widgets.scores import scores_markup

_TABS = ("Result", "SQL", "Timeline", "Ambiguities", "Metrics")
_GOLD_ROWS = 50
_GLANCE = 0.1
"""Seconds that the page waits for what it can be drawn without."""
_REWRITTEN = "The gold was rewritten in the same way. These are the results of both rewrites."


def debug_case(workspace: AnyWorkspace, case: Case) -> None:
    debugger, slow = workspace.debugger, Slow.of("debug")
    tab = TabState.of(case, phase := chosen_phase(workspace, case))
    editor, submitted = tab.editor, tab.submitted
    editor.receive(tab.act)
    top_bar(workspace, case, phase)
    obstacle, edited, trial = debugger.obstacle(case, phase), tab.edited, (tab.key, tab.tries)
    found: Found = BirdplayError(obstacle) if obstacle else None
    faults: Faults = BirdplayError(obstacle) if obstacle else None
    readings = None
    if not case.sql(phase) and edited is None:
        found = found or BirdplayError("Nothing was submitted. Write some SQL, and grade it.")
    elif not obstacle:
        found = slow.get("Grading…", trial, partial(debugger.diagnose, case, phase, edited))
    problem = ""
    if isinstance(found, Diagnosis):
        work = partial(debugger.explain, case, phase, tab.explained)
        made = slow.get("Explaining…", (tab.key, tab.repairs), work, _GLANCE)
        tab.explanation = made if isinstance(made, Explanation) else None
        if isinstance(made, BirdplayError):
            problem = f"It has not been explained. {made}"
    if isinstance(found, Diagnosis) and phase == 1:
        tried = partial(debugger.misreadings, case, found)
        readings = slow.get("Trying other readings…", trial, tried, _GLANCE)
    if found and not obstacle:
        checked = partial(debugger.faults, case, phase)
        faults = slow.get("Checking the task…", tab.key, checked, _GLANCE)
    known = readings if isinstance(readings, tuple) else ()
    show(headline(case, phase, found, faults, known, tab, problem))
    regrade_note(case)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        request = case.transcript.request if phase == 1 else case.transcript.follow_up
        show(html('<div class="bp-request bp-text" tabindex="0">{}</div>', request))
        if not obstacle:
            editor.draw(_toolbar(workspace, case, tab))
        clock = st.container(horizontal=True, vertical_alignment="center", key="clock")
        label_form(workspace, case)
    with right:
        tabs = st.tabs(_TABS, key="debug-tab", on_change="rerun", default=_TABS[2 * bool(obstacle)])
        result, sql, steps, ambiguities, metrics = tabs
        with next(each for each in tabs if each.open), st.container(key="evidence", gap="xsmall"):
            if result.open:
                _evidence(found, tab, f"{trial}")
            elif sql.open:
                _sql(workspace, case, phase, submitted if edited is None else edited)
            elif steps.open:
                timeline(case)
            elif ambiguities.open:
                _ambiguities(case)
            elif metrics.open:
                _metrics(workspace, case, phase, found, trial)
    slow.watch(clock)


def _toolbar(workspace: AnyWorkspace, case: Case, tab: TabState) -> Toolbar:
    grade = EditorButton("grade", "Grade again", "The stored attempt stays as it is", primary=True)
    restore = EditorButton("restore", "Restore", "Back to what was submitted", selects=False)
    buttons = [grade, restore] if tab.submitted else [grade]
    key = f"names:{case.dataset}/{case.attempt.database}"
    if key not in st.session_state:
        st.session_state[key] = completions(workspace.tables(case.dataset, case.attempt.database))
    words = st.session_state[key]
    return Toolbar(buttons, "grade", "Ctrl+Enter grades", words, 0, highlights=tab.highlights())


def _evidence(found: Found, tab: TabState, key: str) -> None:
    """A witness takes the place of the results on the real data, which are the same."""
    explanation = tab.explanation
    if explanation and explanation.witness:
        show(witness_tables(explanation.witness))
        return
    if explanation and explanation.stages:
        show(stages_table(explanation.stages) + heading("The results"))
    _result(found, key)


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
