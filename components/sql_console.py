"""The SQL page: an editor on a private copy of a database, with its tables and its history."""

import secrets
from dataclasses import dataclass, field

import streamlit as st

from birdplay.db.catalog import Table
from birdplay.errors import BirdplayError
from birdplay.jobs import Job
from birdplay.tasks.knowledge import meanings_by_column
from birdplay.workspace.console import Console, Ran
from birdplay.workspace.workspace import Workspace
from components import live
from components.cards import completions, table_list
from components.database_choice import database_choice
from components.editor import Editor, EditorButton, Marker, Toolbar
from components.sql_compare import compare_tab
from components.sql_results import chart_tab, result_tab
from components.text import ago, counted, empty_state, html, note, show, tag

_RESULT, _CHART, _COMPARE, _HISTORY = _TABS = "Result", "Chart", "Compare", "History"
_PATIENT_SECONDS = 1.5
_SHOWN_RUNS = 50


@dataclass
class _Desk:
    """What one tab knows of one console."""

    key: str = field(default_factory=lambda: secrets.token_hex(4))
    job: Job | None = None
    ran: Ran | None = None
    marker: Marker | None = None
    tables: list[Table] | None = None
    problem: str | None = None


def sql_console(workspace: Workspace) -> None:
    first, second, third = st.columns([1, 1, 3], vertical_alignment="bottom")
    dataset, database = database_choice(workspace, first, second)
    console = workspace.console(dataset.name, database.name, _owner())
    desk: _Desk = st.session_state.setdefault(f"desk:{console.history.console}", _Desk())
    editor = Editor(f"sql-{desk.key}", console.history.draft, console.history.save_draft)
    editor.receive(lambda tool, sql, _: _act(console, desk, editor, tool, sql))
    if linked := st.query_params.pop("sql", None):
        _recall(console, editor, linked)
    _settle(console, desk)
    changed = any(not each.failed for each in console.history.changes())
    with (
        third,
        st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"),
    ):
        state = "It holds your changes." if changed else "You have changed nothing."
        show(
            html(
                '<div class="bp-quiet bp-right" id="copy">Your own copy, on {}. {}</div>',
                database.dialect.label,
                state,
            )
        )
        with st.popover("Reset", disabled=not console.history.changes()):
            st.write("Undo every change to your copy? Your history is kept.")
            st.button("Yes, reset", on_click=lambda: _reset(console, desk))
    if desk.tables is None and not desk.job:
        with st.spinner("Preparing the database…"):
            desk.tables = (
                _tables(console, desk) if changed else workspace.tables(dataset.name, database.name)
            )
    left, right = st.columns([3, 1])
    with right:
        listed = table_list(desk.tables or [], meanings_by_column(database.meanings))
        show(html('<div class="bp-scroll bp-side">{}</div>', listed))
    with left:
        editor.draw(_toolbar(desk))
    with st.container(key="notices"):
        clock = st.container(horizontal=True, vertical_alignment="center")
        if desk.job:
            clock.button("Cancel", on_click=desk.job.cancel)
        if desk.problem:
            show(note(desk.problem, "fail"))
    result, chart, compare, history = st.tabs(_TABS, key="sql-tab", on_change="rerun")
    if history.open:
        with history:
            _history(console, editor)
    elif compare.open:
        with compare:
            compare_tab(workspace, desk.ran)
    else:
        with result if result.open else chart:
            (result_tab if result.open else chart_tab)(desk.ran)
    if job := desk.job:
        with clock:
            live.watch(lambda: job.wait(0), job, "Running…")
    elif compare.open:
        live.Slow.of("compare").watch(clock)


def _owner() -> str:
    """It stands in the URL, so that a reload finds the same copy."""
    owner = st.query_params.get("copy") or st.session_state.get("copy") or secrets.token_hex(8)
    st.session_state["copy"] = owner
    if st.query_params.get("copy") != owner:
        st.query_params["copy"] = owner
    return owner


def _act(console: Console, desk: _Desk, editor: Editor, tool: str, sql: str) -> None:
    if tool == "format":
        editor.replace(console.formatted(sql))
    elif console.job():
        st.toast("Your last SQL is still running, so this was not sent.")
    else:
        desk.job, desk.problem = console.start(sql, explain=tool == "explain"), None
        if tool == "explain" or st.session_state.get("sql-tab") == _HISTORY:
            st.session_state["sql-tab"] = _RESULT


def _settle(console: Console, desk: _Desk) -> None:
    job = desk.job = desk.job or console.job()
    if job is None or not job.wait(max(0, _PATIENT_SECONDS - job.seconds)):
        return
    desk.job = None
    try:
        ran = job.result()
    except BirdplayError as error:
        desk.problem = str(error)
        return
    assert isinstance(ran, Ran)
    desk.ran, desk.tables = ran, desk.tables if ran.tables is None else ran.tables
    desk.marker = Marker(ran.sql, *ran.error_place) if ran.error_place else None


def _tables(console: Console, desk: _Desk) -> list[Table]:
    try:
        return console.tables()
    except BirdplayError as error:  # Reset must stay within reach.
        desk.problem = str(error)
        return []


def _reset(console: Console, desk: _Desk) -> None:
    desk.job = desk.ran = desk.marker = desk.tables = desk.problem = None
    try:
        console.reset()
    except BirdplayError as error:
        desk.problem = str(error)


def _toolbar(desk: _Desk) -> Toolbar:
    busy = desk.job is not None
    buttons = [
        EditorButton("run", "Run", disabled=busy, primary=True),
        EditorButton(
            "explain", "Explain", "The plan of the last statement, which is not run", busy
        ),
        EditorButton("format", "Format"),
    ]
    hint = "Ctrl+Enter runs · Tab completes a name"
    return Toolbar(buttons, "run", hint, completions(desk.tables or []), 0, desk.marker)


def _recall(console: Console, editor: Editor, sql: str) -> None:
    console.shelve_draft()
    editor.replace(sql)


def _history(console: Console, editor: Editor) -> None:
    runs = console.history.latest(_SHOWN_RUNS)
    if not runs:
        empty_state("What you run is kept here.")
    with st.container(key="history", gap="xsmall"):
        for run in runs:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.button(
                    "Edit",
                    key=f"recall:{run.id}",
                    on_click=_recall,
                    args=(console, editor, run.sql),
                )
                show(
                    html(
                        '<div class="bp-name bp-one-line">{}</div>'
                        '<div class="bp-one-line">{}{}</div>',
                        run.sql[:300],
                        tag(run.outcome, "first fail" if run.failed else "first"),
                        tag(ago(run.at)),
                    )
                )
        if len(runs) == _SHOWN_RUNS:
            st.caption(f"These are the last {counted(_SHOWN_RUNS, 'run')}.")
