"""The SQL page: an editor on a private copy of a database, with its tables and its history."""

import re
import secrets
from dataclasses import dataclass
from functools import partial

import streamlit as st

from birdplay.db.catalog import Table
from birdplay.db.changes import Transaction
from birdplay.db.selection import Selection
from birdplay.errors import BirdplayError
from birdplay.jobs import Job
from birdplay.tasks.knowledge import meanings_by_column
from birdplay.workspace.access.guest import AnyWorkspace
from birdplay.workspace.data.console import Console, Ran
from components.shell import cookies
from components.shell.database_choice import database_choice
from components.shell.page import SQL
from components.sql.chart import chart_tab
from components.sql.compare import compare_tab
from components.sql.results import result_tab, run_notices
from components.text import ago, counted, empty_state, html, note, show, tag
from components.widgets import live
from components.widgets.cards import completions, table_list
from components.widgets.editor import Editor, EditorButton, Marker, Toolbar

_RESULT, _CHART, _COMPARE, _HISTORY = _TABS = "Result", "Chart", "Compare", "History"
_WAIT_SECONDS = 1.5
_SHOWN_RUNS = 50
_TRANSACTIONS = {
    Transaction.OPEN: "A transaction is open. Its changes can be undone until you commit.",
    Transaction.FAILED: "The open transaction has failed. Nothing else runs until you roll back.",
}


@dataclass
class _TabState:
    """What one tab knows of one console."""

    job: Job | None = None
    ran: Ran | None = None
    marker: Marker | None = None
    tables: list[Table] | None = None
    problem: str | None = None


def sql_console(workspace: AnyWorkspace) -> None:
    first, second, third = st.columns([1, 1, 3], vertical_alignment="bottom")
    dataset, database = database_choice(workspace, first, second)
    with third:
        owner, own = _owner(workspace)
    console = workspace.console(dataset.name, database.name, owner)
    tab: _TabState = st.session_state.setdefault(f"tab:{console.history.console}", _TabState())
    editor = Editor(console.history.console, console.history.draft, console.history.save_draft)
    editor.receive(lambda tool, *_: _act(console, tab, editor, tool))
    if linked := st.query_params.pop("sql", None):
        _recall(console, editor, linked)
    _collect_result(console, tab)
    changed = console.changed
    with (
        third,
        st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"),
    ):
        state = "It holds your changes." if changed else "You have changed nothing."
        whose = "Your own copy" if owner == own else "The link’s copy"
        about = f"{whose}, on {database.dialect.label}. {state}"
        show(html('<div class="bp-quiet bp-right" id="copy">{}</div>', about))
        if owner != own:
            st.page_link(SQL, label="Your own copy", query_params={"copy": own})
        with st.popover("Reset", disabled=not console.history.changes()):
            st.write("Undo every change to your copy? Your history is kept.")
            st.button("Yes, reset", on_click=lambda: _reset(console, tab))
    if tab.tables is None and not tab.job:
        with st.spinner("Preparing the database…"):
            tab.tables = _tables(console, tab) if changed else None
            if tab.tables is None:
                tab.tables = workspace.tables(dataset.name, database.name)
    left, right = st.columns([3, 1])
    with right:
        listed = table_list(tab.tables or [], meanings_by_column(database.meanings))
        show(html('<div class="bp-scroll bp-side">{}</div>', listed))
    with left:
        editor.draw(_toolbar(tab))
    with st.container(key="notices"):
        clock = st.container(horizontal=True, vertical_alignment="center")
        if tab.job:
            clock.button("Cancel", on_click=tab.job.cancel)
        if tab.problem:
            show(note(tab.problem, "fail"))
        elif tab.ran and not tab.job:
            run_notices(tab.ran)
        _transaction(console, tab)
    result, chart, compare, _ = tabs = st.tabs(_TABS, key="sql-tab", on_change="rerun")
    with next(each for each in tabs if each.open):
        if result.open:
            result_tab(tab.ran)
        elif chart.open:
            chart_tab(tab.ran)
        elif compare.open:
            compare_tab(workspace, tab.ran)
        else:
            _history(console, editor)
    if job := tab.job:
        with clock:
            live.watch(lambda: job.wait(0), job, "Running…")
    elif compare.open:
        live.Slow.of("compare").watch(clock)


def _owner(workspace: AnyWorkspace) -> tuple[str, str]:
    """The key of the copy that is shown, and that of the browser's own. A link can name another."""
    if workspace.guest:
        return "", ""
    linked, state = st.query_params.get("copy", ""), st.session_state
    # A browser with no copy yet makes the linked one its own.
    first = linked if re.fullmatch(r"[\w-]+", linked, re.ASCII) else secrets.token_hex(8)
    own = cookies.recall("copy") or state.setdefault("first-copy", first)
    cookies.remember("copy", own, first_wins=True)
    if not linked:
        state["unlinked-copy"] = own
    # Another tab may turn out to have given the browser a copy before this one did.
    owner = own if linked in ("", state.get("unlinked-copy")) else linked
    if linked != owner:
        st.query_params["copy"] = owner
    return owner, own


def _act(console: Console, tab: _TabState, editor: Editor, tool: str) -> None:
    if tool == "format":
        editor.replace(console.formatted(editor.selection.text))
    else:
        _start(console, tab, editor.selection, explain=tool == "explain")


def _start(console: Console, tab: _TabState, sql: str | Selection, explain: bool = False) -> None:
    if console.job():
        st.toast("Your last SQL is still running, so this was not sent.")
        return
    tab.job, tab.problem = console.start(sql, explain=explain), None
    if explain or st.session_state.get("sql-tab") == _HISTORY:
        st.session_state["sql-tab"] = _RESULT


def _transaction(console: Console, tab: _TabState) -> None:
    if not (transaction := console.transaction):
        return
    failed = transaction is Transaction.FAILED
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        show(html('<div class="bp-note" id="transaction">{}</div>', _TRANSACTIONS[transaction]))
        for label, sql, barred in (("Commit", "COMMIT", failed), ("Roll back", "ROLLBACK", False)):
            st.button(
                label, on_click=_start, args=(console, tab, sql), disabled=barred or bool(tab.job)
            )


def _collect_result(console: Console, tab: _TabState) -> None:
    job = tab.job = tab.job or console.job()
    if job is None or not job.wait(max(0, _WAIT_SECONDS - job.seconds)):
        return
    tab.job = None
    try:
        ran = job.result()
    except BirdplayError as error:
        tab.ran, tab.problem = None, str(error)
        return
    assert isinstance(ran, Ran)
    tab.ran, tab.tables = ran, tab.tables if ran.tables is None else ran.tables
    tab.marker = Marker(ran.selection.text, *ran.error_place) if ran.error_place else None


def _tables(console: Console, tab: _TabState) -> list[Table] | None:
    try:
        return console.tables()
    except BirdplayError as error:  # Reset must stay within reach.
        tab.problem = str(error)
        return []


def _reset(console: Console, tab: _TabState) -> None:
    tab.job = tab.ran = tab.marker = tab.tables = tab.problem = None
    try:
        console.reset()
    except BirdplayError as error:
        tab.problem = str(error)


def _toolbar(tab: _TabState) -> Toolbar:
    busy = tab.job is not None
    buttons = [
        EditorButton("run", "Run", disabled=busy, primary=True),
        EditorButton(
            "explain", "Explain", "The plan of the last statement, which is not run", busy
        ),
        EditorButton("format", "Format", selects=False),
    ]
    hint = "Ctrl+Enter runs the selection, or all · Tab completes a name"
    return Toolbar(buttons, "run", hint, completions(tab.tables or []), 0, tab.marker)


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
                recall = partial(_recall, console, editor, run.sql)
                st.button("Edit", key=f"recall:{run.id}", on_click=recall)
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
