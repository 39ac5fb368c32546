"""A session from the agent's seat: the conversation on the left, the work on the right."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from birdplay.db.catalog import Table
from birdplay.errors import InputError
from birdplay.jobs import Job
from birdplay.players.registry import user_of
from birdplay.session.actions import Action, Mode, Tool
from birdplay.session.events import Seat
from birdplay.session.rules import TRIES_A_PHASE
from birdplay.session.view import AgentView
from birdplay.settings import MAX_QUESTION_CHARACTERS
from birdplay.workspace.access.allowed import AnySession
from birdplay.workspace.access.guest import AnyWorkspace
from components.classroom.coursework import late_notice
from components.play.agent_work import result
from components.play.debrief import debrief
from components.play.hint import hint
from components.play.knowledge_panel import knowledge_panel
from components.play.moves import Moves, send, tab_memory
from components.play.schema_panel import schema_panel
from components.play.status_bar import pause_notice, status_bar
from components.play.transcript import transcript
from components.shell.auth import check_pass
from components.text import amount, empty_state, note, show
from components.widgets import live
from components.widgets.cards import completions
from components.widgets.drafts import kept
from components.widgets.editor import Editor, EditorButton, Toolbar
from components.widgets.parts import part
from components.widgets.posted_drafts import DraftSaver

_RESULT, _SCHEMA, _KNOWLEDGE = "Result", "Schema", "Knowledge"
_BROKEN = (
    "This phase is a broken task: not even its gold SQL passes. A submission that passes still "
    "pays; any other ends the session, and you keep what you have earned."
)


def agent_seat(workspace: AnyWorkspace, session: AnySession) -> None:
    """A move draws the seat again, and not the page around it."""
    part(lambda: _seat(workspace, session))


def _seat(workspace: AnyWorkspace, session: AnySession) -> None:
    def act(tool: str, sql: str, position: int) -> None:
        send(session, Action.of(tool, sql=sql), position)
        if tool == Tool.EXECUTE_SQL:
            st.session_state["wanted-panel"] = _RESULT

    check_pass()
    if "saver" not in (memory := tab_memory(session)):
        memory["saver"] = DraftSaver(session.save_draft)
    editor = Editor(f"sql-{session.id}", session.draft, session.save_draft, saver=memory["saver"])
    editor.receive(act)
    moves = Moves.settle(session)
    view = moves.view
    _status_bar(moves)
    if view.state.finished:
        debrief(session, view, Seat.AGENT)
        return
    left, right = st.columns([2, 3], gap="medium")
    with left:
        transcript(view, Seat.AGENT)
        _question_box(moves)
    with right:
        tables = _bought_tables(workspace, session, view)
        obstacle = session.obstacle()
        editor.draw(_toolbar(moves, tables, obstacle))
        with st.container(key="notices"):
            clock = _progress(moves.job) if moves.job else None
            _notices(moves, obstacle)
            late_notice(session.id)
            if view.state.failures and not moves.job:
                hint(session)
            check = _phase_check(moves, obstacle)
            unchecked = not check.wait(0)
            if announced := _found_broken(check):
                show(note(_BROKEN, "fail"))
        _panels(moves, tables)
    partnered = user_of(view.seats.user).external

    def changed() -> bool:
        moved = partnered and session.position() != view.position
        return moved or _found_broken(check) != announced

    if (job := moves.job) and clock:
        with clock:
            live.watch(lambda: job.wait(0), job, "Running for")
    elif partnered or unchecked:
        with st.container(key="unseen"):
            live.watch(changed)


def _status_bar(moves: Moves) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        status_bar(moves.view)
        if not moves.view.state.finished:
            with st.popover("Give up"):
                st.write("End the session, and keep what you have earned?")
                moves.button("Yes, give up", Tool.GIVE_UP)


def _question_box(moves: Moves) -> None:
    def ask() -> None:
        question = st.session_state["question"] or ""
        moves.send(Tool.ASK_USER, question=question)
        st.session_state[sent] = question, moves.view.position

    sent = f"question:{moves.session.id}"
    if sent in st.session_state and not moves.job:
        question, position = st.session_state.pop(sent)
        # One that was refused, cancelled or overtaken goes back into the box.
        if not any(
            step.tool is Tool.ASK_USER and step.accepted and step.position >= position
            for step in moves.view.steps
        ):
            st.session_state["question"] = question
    kept(sent).chat_input(
        moves.view.refusal(Tool.ASK_USER)
        or moves.label("Ask the user about one thing", Tool.ASK_USER),
        key="question",
        max_chars=MAX_QUESTION_CHARACTERS,
        disabled=bool(moves.blocked(Tool.ASK_USER)),
        on_submit=ask,
    )


def _bought_tables(
    workspace: AnyWorkspace, session: AnySession, view: AgentView
) -> Sequence[Table]:
    if view.acquired.schema is None:
        return []
    if "tables" not in (memory := tab_memory(session)):
        try:
            memory["tables"] = workspace.tables(view.dataset, view.database)
        except InputError:
            return []  # The database is absent, which the notice under the editor says.
    return list(memory["tables"])


def _toolbar(moves: Moves, tables: Sequence[Table], obstacle: str | None) -> Toolbar:
    view = moves.view

    def button(label: str, tool: Tool, blocked: str | None = None) -> EditorButton:
        blocked = blocked or moves.blocked(tool)
        return EditorButton(tool, label, blocked or "", bool(blocked), tool is Tool.SUBMIT_SQL)

    submit = moves.label("Submit", Tool.SUBMIT_SQL)
    if view.mode is Mode.CONVERSATIONAL:
        submit += f" · try {view.state.failures + 1} of {TRIES_A_PHASE}"
        buttons = []
        hint = phone_hint = "" if view.state.has_submitted else "Submitting ends your questions"
    else:
        if view.state.budget_left <= view.price(Tool.SUBMIT_SQL):
            submit = "Submit · your last move"
        buttons = [button(moves.label("Run", Tool.EXECUTE_SQL), Tool.EXECUTE_SQL)]
        hint = "Ctrl+Enter runs · Tab completes a name"
        phone_hint = f"{amount(view.state.budget_left, view.mode)} left"
    buttons.append(button(submit, Tool.SUBMIT_SQL, obstacle))
    words = dict(completions(tables))
    if not tables:
        words = {column: "column" for _, column in view.acquired.meanings}
        words |= {table: "table" for table, _ in view.acquired.meanings}
    return Toolbar(
        buttons, Tool.EXECUTE_SQL, hint, list(words.items()), view.position, phone_hint=phone_hint
    )


def _notices(moves: Moves, obstacle: str | None) -> None:
    view = moves.view
    if view.awaited and not moves.job and not user_of(view.seats.user).external:
        # The seat's own view hides the model's address, which the host needs to mend it.
        pause_notice(moves.session.view().state.pause or "The user has not answered.")
        with st.container(horizontal=True, gap="xsmall"):
            st.button("Retry", type="primary", on_click=moves.retry)
            st.button("Withdraw the question", on_click=moves.withdraw)
    elif moves.problem:
        show(note(moves.problem, "fail"))
    if obstacle:
        asking = " You can still ask the user." * bool(view.unavailable)
        show(note(f"You cannot submit in this phase. {obstacle}{asking}"))


def _progress(job: Job) -> DeltaGenerator:
    """Draws the Cancel button, and gives the place beside it for the running time."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Cancel", on_click=job.cancel)
        return st.container()


def _phase_check(moves: Moves, obstacle: str | None) -> Job:
    """Finds whether the phase is broken, and so readies the gold for the first submission."""
    key, memory = f"check:{moves.view.state.phase}:{obstacle}", tab_memory(moves.session)
    if key not in memory:
        memory[key] = Job(lambda _: moves.session.phase_is_broken())
    check: Job = memory[key]
    return check


def _found_broken(check: Job) -> bool:
    return check.wait(0) and not check.failed and bool(check.result())


def _panels(moves: Moves, tables: Sequence[Table]) -> None:
    if wanted := st.session_state.pop("wanted-panel", None):
        st.session_state["panel"] = wanted
    agentic = moves.view.mode is Mode.AGENTIC
    labels = [_SCHEMA, _KNOWLEDGE, _RESULT] if agentic else [_SCHEMA, _KNOWLEDGE]
    schema, knowledge, *others = st.tabs(
        labels, key="panel", on_change="rerun", bind="query-params"
    )
    if schema.open:
        with schema:
            schema_panel(moves, tables)
    elif knowledge.open:
        with knowledge:
            knowledge_panel(moves)
    else:
        with others[0]:
            _last_result(moves.view)


def _last_result(view: AgentView) -> None:
    runs = [step for step in view.steps if step.tool is Tool.EXECUTE_SQL and step.accepted]
    if runs:
        result(runs[-1])
    else:
        empty_state("Run some SQL to see its result. Any changes that it makes are discarded.")
