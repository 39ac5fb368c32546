"""One task as an annotator edits it: its top bar, and the view that is chosen."""

from collections.abc import Iterator

import streamlit as st
from markupsafe import Markup

from birdplay.annotation.draft import Status
from birdplay.annotation.revision import Revision
from birdplay.errors import BirdplayError
from birdplay.session.events import Seat
from birdplay.workspace.annotate.overlay import DRAFT
from birdplay.workspace.annotate.task_editor import TaskEditor
from components.annotate import handlers
from components.annotate import tab_state as views
from components.annotate.answers import answers_view
from components.annotate.context import Context
from components.annotate.descriptions import database_view
from components.annotate.handlers import NEW_REQUEST
from components.annotate.knowledge import knowledge_view
from components.annotate.marking import mark_view
from components.annotate.queue import status_tag
from components.annotate.review import review_view
from components.annotate.saving import floating_notices, saved_and_undo
from components.annotate.tab_state import TabState
from components.annotate.writing import dispute_view, write_view
from components.text import ago, counted, empty_state, html, table, tag
from components.widgets import autosave_form, live
from components.widgets.autosave_form import block, button, row

_SHOWN_VERSIONS = 200
_SHORTCUTS = {
    "1 … 0, Q, W, E": "The type of the chosen ambiguity",
    "C, M": "Critical or not, is_mask",
    "T": "Type its clarification. Esc leaves a field.",
    "A, X": "Add a reading and type it, remove the ambiguity",
    "J, K": "The next ambiguity, the one before",
    "Enter, R, Esc": "With one selection: add it alone, give it to the chosen one, drop it",
    "Z, Y": "Undo, redo",
    "D, S": "Done or skip, and on to the next task",
    "N, P": "The next task, the one before",
}


def task_page(context: Context, received: list[int]) -> None:
    editor, tab_state = context.editor, context.tab_state
    view = given if (given := st.query_params.get("view")) in _VIEWS else views.MARK
    if st.query_params["task"] != editor.key:
        st.query_params["task"] = editor.key
    if tab_state.at.get("task") != editor.key:
        tab_state.selection = {}
    context.note_place("task", view)
    _collect_answer(tab_state)
    autosave_form.listen(tab_state.tab, tab_state.at, handlers.keys(view), received)
    undoable = editor.revisions[handlers.document_of(view)]
    with st.container(key="annotate", gap="xsmall"):
        top = [_top_bar(editor, undoable), _tabs(editor, view), floating_notices(tab_state)]
        context.draw("top", block(top))
        _VIEWS[view](context)
    context.slow.watch(st.container(horizontal=True, vertical_alignment="center", key="clock"))

    def changed() -> bool:
        answered = bool(tab_state.asking and tab_state.asking.wait(0))
        return answered or context.is_stale()

    live.watch(changed)


def _collect_answer(tab_state: TabState) -> None:
    if (job := tab_state.asking) and job.wait(0):
        tab_state.asking = None
        try:
            tab_state.news = f"The model has {counted(int(str(job.result())), 'new suggestion')}."
        except BirdplayError:
            tab_state.problem = job.problem or ""


def _top_bar(editor: TaskEditor, revision: Revision) -> Markup:
    status = editor.draft.status
    tags = tag(editor.task.selected_database) + status_tag(status)
    saved = f"{'Saved as' if editor.revisions[DRAFT].version else 'As'} {editor.annotator}"
    return row(
        [
            button("← Queue", "go", {"task": "", "view": ""}, style="plain"),
            html('<div class="bp-title bp-one-line">{}{}</div>', editor.task.instance_id, tags),
            *saved_and_undo(saved, revision),
            *_ways_to_finish(editor),
            button("←", "turn", -1, key="P", tip="The task before"),
            button("→", "turn", 1, key="N", tip="The next task"),
        ],
        "unbroken",
    )


def _ways_to_finish(editor: TaskEditor) -> Iterator[Markup]:
    """Whoever has written a task is likely to write another."""
    yield button("Skip", "finish", Status.SKIPPED, key="S")
    writes = editor.author == editor.annotator
    if editor.draft.status is Status.DONE:
        yield button("Reopen", "finish", Status.DRAFT)
    else:
        yield button("Done", "finish", Status.DONE, key="D", style="" if writes else "primary")
    if writes:
        yield button(
            "Done, and a new task", "finish", Status.DONE, True, style="primary", focus=NEW_REQUEST
        )


def _tabs(editor: TaskEditor, view: str) -> Markup:
    marked = {views.DISPUTE: " •" * bool(editor.draft.disputes)}
    tabs = (
        button(each + marked.get(each, ""), "go", {"view": each}, style="tab", on=each == view)
        for each in _VIEWS
    )
    keys = html(
        '<details class="bp-keys"><summary class="bp-button plain">Shortcuts</summary>{}</details>',
        table((), _SHORTCUTS.items(), "bp-facts"),
    )
    plays = (button(f"▶ Play as the {seat}", "play", seat, style="plain") for seat in Seat)
    delete = button("Delete", "delete", style="plain", tip="The queue can bring it back")
    own = [delete] if editor.author == editor.annotator else []
    return row([*tabs, Markup('<span class="bp-gap-wide"></span>'), *plays, *own, keys], "bp-tabs")


def _history(context: Context) -> None:
    if not (revisions := context.editor.document.history(_SHOWN_VERSIONS)):
        empty_state("You have changed nothing here yet. Every change will be listed, and kept.")
        return
    rows: list[tuple[object, ...]] = [
        (
            ago(each.at),
            each.summary,
            button("Go back to this", "restore", each.version) if n else "Now",
        )
        for n, each in enumerate(revisions)
    ]
    rows.append(("", "Before your first change", button("Go back to this", "restore", 0)))
    context.draw("history", block([table(("When", "What", ""), rows, "bp-history")], "bp-tall"))


_VIEWS = {
    views.MARK: mark_view,
    views.WRITE: write_view,
    views.ANSWERS: answers_view,
    views.HIDE: knowledge_view,
    views.DESCRIBE: database_view,
    views.DISPUTE: dispute_view,
    views.REVIEW: review_view,
    views.HISTORY: _history,
}
