"""Carry out what was clicked, typed or selected, in the order in which it was done."""

import secrets
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from birdplay.annotation import answers, edits
from birdplay.annotation.draft import Status
from birdplay.annotation.kinds import KINDS, KNOWLEDGE
from birdplay.annotation.splices import Splice
from birdplay.errors import BirdplayError, InputError
from birdplay.jobs import Job
from birdplay.runs.transcript import Transcript
from birdplay.session.events import Seat, Seats
from birdplay.workspace.access.guest import AnyWorkspace
from birdplay.workspace.annotate.overlay import ADDITIONS, CHOICES, DRAFT
from birdplay.workspace.annotate.queue import Filter
from birdplay.workspace.annotate.task_editor import TaskEditor
from components.annotate import management
from components.annotate.blind import require_visible
from components.annotate.database_handler import DatabaseHandler, named
from components.annotate.tab_state import (
    DESCRIBE,
    GOLD,
    MARK,
    REQUEST,
    REVIEW,
    RUNNING_GOLD,
    WRITE,
    TabState,
)
from components.widgets import autosave_form, clicks, live
from components.widgets.autosave_form import Act, Command

KIND_KEYS = dict(zip((kind for kind in KINDS if kind != KNOWLEDGE), "1234567890qwe", strict=True))
UNDO_KEYS: dict[str, Command] = {
    **dict.fromkeys(("z", "ctrl+z"), ("undo",)),
    **dict.fromkeys(("y", "ctrl+y", "ctrl+shift+z"), ("redo",)),
}
_EVERYWHERE: dict[str, Command] = {
    **UNDO_KEYS,
    "d": ("finish", Status.DONE),
    "s": ("finish", Status.SKIPPED),
    "n": ("turn", 1),
    "p": ("turn", -1),
}
NEW_READING = ".meaning textarea:placeholder-shown"
NEW_REQUEST = ".autofocus textarea"
NEW_ENTRY = ".prefilled textarea"
_MARKING: dict[str, Command] = {
    **{key: ("label", "set_kind", "", kind) for kind, key in KIND_KEYS.items()},
    "c": ("label", "toggle_critical", ""),
    "m": ("label", "toggle_mask", ""),
    "a": ("focus", NEW_READING, "label", "add_reading", ""),
    **dict.fromkeys(("x", "delete"), ("label", "remove", "")),
    "t": ("focus", ".clarification textarea"),
    "j": ("step", 1),
    "k": ("step", -1),
    "enter": ("mark",),
    "r": ("point",),
    "escape": ("deselect",),
}
_OF_A_LABEL = (
    edits.set_kind,
    edits.toggle_critical,
    edits.toggle_mask,
    edits.write_label,
    edits.add_reading,
    edits.write_reading,
    edits.remove_reading,
    edits.remove,
)
_OF_AN_ANSWER = (
    answers.add_answer,
    answers.write_answer,
    answers.add_question,
    answers.remove_answer,
)
_OF_A_DRAFT = (edits.toggle_needed, edits.make_interactive)
# A reload sends again the commands that were never acknowledged. These are dropped then.
_NOT_REPEATED = ("go", "turn", "step", "select", "mark", "point", "play", "ask", "delete")
_OF_THE_TASK = ("task", "label", "entry", "case", "table", "trial", "phase", "check")


def keys(view: str) -> dict[str, Command]:
    return _EVERYWHERE | _MARKING if view == MARK else _EVERYWHERE


def document_of(view: str) -> str:
    """The kind of document that undo and redo work on."""
    return {DESCRIBE: ADDITIONS, REVIEW: CHOICES}.get(view, DRAFT)


def carry_out(workspace: AnyWorkspace, tab_state: TabState) -> list[int]:
    """Gives the steps that have been received. A rerun can cut in only at a call to Streamlit."""
    acts, query = autosave_form.acts(), tab_state.query or st.query_params.to_dict()
    if (click := clicks.picked()) and "task" in tab_state.at:
        acts.append(Act(tab_state.tab, 0, tab_state.at, ("hide", *click[1])))
    if fresh := [act for act in acts if act.step not in tab_state.handled]:
        tab_state.problem = tab_state.news = ""
        tab_state.query = query
    for act in fresh:
        tab_state.handled |= {act.step} - {0}
        if act.tab == tab_state.tab or act.command[0] not in _NOT_REPEATED:
            _attempt(workspace, tab_state, act, query)
    if tab_state.query is not None:
        wanted = {name: each for name, each in query.items() if each}
        if wanted != dict(st.query_params):
            st.query_params.from_dict(wanted)
        tab_state.query = None
    return [act.step for act in acts]


def _attempt(workspace: AnyWorkspace, tab_state: TabState, act: Act, query: dict[str, str]) -> None:
    try:
        team = workspace.annotations(act.at["dataset"])
        if act.at.get("set", team.id) != team.id:
            raise InputError("The dataset or its annotations were replaced, so that was not saved.")
        if act.command[0] == "resolve":
            _resolve(workspace, tab_state, query, mine=act.command[1])
        elif "task" in act.at:
            editor = team.editor(act.at["task"], act.at["annotator"])
            _Handler(workspace, team, editor, tab_state, act, query).do(*act.command)
        else:
            shared = team.database_editor(act.at["database"], act.at["annotator"])
            DatabaseHandler(workspace, team, shared, tab_state, act, query).do(*act.command)
    except InputError as error:
        tab_state.problem = str(error)
    except BirdplayError as error:
        tab_state.refused.append(act)
        tab_state.refusal = str(error)


def _resolve(
    workspace: AnyWorkspace, tab_state: TabState, query: dict[str, str], *, mine: bool
) -> None:
    refused, tab_state.refused = tab_state.refused, []
    for act in refused if mine else ():
        _attempt(workspace, tab_state, act._replace(step=0, at=act.at | {"seen": {}}), query)


@dataclass(frozen=True)
class _Handler(DatabaseHandler):
    editor: TaskEditor

    def _edit(self, change: Any, *args: Any) -> None:
        self.editor.edit(change, *args, hand=self._hand())

    def _new_label(self) -> str:
        self.query["label"] = secrets.token_hex(3)
        return self.query["label"]

    def _chosen(self) -> str:
        if self.query.get("task") != self.editor.key or not self.query.get("label"):
            raise InputError("Choose an ambiguity first, or mark one.")
        return self.query["label"]

    def _do_go(self, changes: dict[str, str]) -> None:
        if "task" in changes:
            self.query.update(dict.fromkeys(_OF_THE_TASK, ""))
        if changes.keys() & {"task", "view"}:
            self.state.selection = {}
        self.query.update(changes)

    def _do_turn(self, step: int) -> bool:
        within = Filter(*(self.query.get(name, "") for name in ("status", "database", "words")))
        if key := self.team.neighbour(self.editor.key, self.editor.annotator, within, step):
            self._do_go({"task": key})
        else:
            self.state.news = f"This is the {'last' if step > 0 else 'first'} task in the queue."
        return bool(key)

    def _do_finish(self, status: str, then_new: bool = False) -> None:
        """With `then_new`, it leads to a new task on the same database, not along the queue."""
        self._edit(edits.set_status, Status(status))
        if status == Status.DONE and (faults := self._faults()):
            self.state.problem = f"It is done, but will not be exported. {' '.join(faults)}"
        elif then_new:
            database, name = self.editor.task.selected_database, self.editor.annotator
            self._do_go({"task": self.team.new_task(database, name, reuse=True).key, "view": ""})
            self.state.news = f"{self.editor.task.instance_id} is {status}. This is a new task."
        elif status != Status.DRAFT:
            onward = self._do_turn(1)
            last = " It was the last in the queue." * (not onward)
            self.state.news = f"{self.editor.task.instance_id} is {status}.{last}"

    def _do_delete(self) -> None:
        self.team.delete_task(self.editor.key, self.editor.annotator)
        self._do_go({"task": "", "view": ""})

    def _faults(self) -> list[str]:
        """A slow gold is not waited for. The export runs it all the same."""
        editor = self.editor
        found = live.Slow.of("annotate").get(RUNNING_GOLD, editor.results_key, editor.gold_faults)
        return editor.draft.faults + (found if isinstance(found, list) else [])

    def _do_step(self, step: int) -> None:
        if ids := [each.id for each in self.editor.draft.labels][::step]:
            here = ids.index(chosen) if (chosen := self.query.get("label")) in ids else -1
            self.query["label"] = ids[(here + 1) % len(ids)]

    def _do_select(self, text: str, start: int, end: int) -> None:
        whole = self.editor.draft.request if text == REQUEST else self.editor.draft.gold
        self.state.selection[text] = edits.whole_words((start, end), whole)
        if len(self.state.selection) == 2:
            self._do_mark()

    def _do_deselect(self) -> None:
        if not self.state.selection:
            self.query["label"] = ""
        self.state.selection = {}

    def _do_mark(self) -> None:
        if selection := self.state.selection:
            self._do_add(selection.get(REQUEST), selection.get(GOLD))

    def _do_add(self, span: Any = None, sql_span: Any = None) -> None:
        self.state.selection = {}
        self._edit(edits.mark, self._new_label(), span, sql_span)

    def _do_point(self) -> None:
        if selection := self.state.selection:
            self._edit(edits.point, self._chosen(), selection.get(REQUEST), selection.get(GOLD))
            self.state.selection = {}

    def _do_label(self, name: str, label: str, *args: Any) -> None:
        self._edit(named(_OF_A_LABEL, name), label or self._chosen(), *args)

    def _do_write(self, field: str, value: Any) -> None:
        self.state.selection = {}
        self._edit(edits.write, field, value, [Splice(*each) for each in self.act.splices])

    def _do_edit(self, name: str, *args: Any) -> None:
        self._edit(named(_OF_A_DRAFT, name), *args)
        if name == edits.make_interactive.__name__:
            self._do_go({"view": WRITE})

    def _do_check(self, name: str, phase: int, *args: Any) -> None:
        management.carry_out(self.editor, self.query, self._hand(), name, phase, *args)

    def _do_answer(self, name: str, *args: Any) -> None:
        self._edit(named(_OF_AN_ANSWER, name), *args)

    def _do_need(self, field: str, entry: int | str) -> None:
        if entry != "":
            self._edit(edits.toggle_needed, field, int(entry))

    def _do_hide(self, entry: int | str) -> None:
        if entry != "":
            goes = any(each.only_hides(int(entry)) for each in self.editor.draft.labels)
            self.editor.toggle_hidden(self._new_label(), int(entry), self._hand())
            if goes:
                self.state.news = "It is shown again, and its label is gone. Undo brings both back."

    def _do_suggestion(self, id_: str, accepted: bool) -> None:
        questions = self.editor.questions(attempt_of(self.workspace, self.query))
        offers = [*self.editor.suggestions(), *(each.label for each in questions)]
        if not (label := next((each for each in offers if each.id == id_), None)):
            raise InputError("That suggestion is no longer there.")
        if accepted:
            self._edit(edits.accept, label, self._new_label())
        else:
            self._edit(edits.dismiss, label)

    def _do_copy(self, annotator: str, id_: str) -> None:
        if theirs := self.editor.others().get(annotator):
            label = self.editor.draft.adopted(theirs.label(id_), theirs)
            self._edit(edits.add, label.but(id=self._new_label()), "Copied")

    def _do_ask(self) -> None:
        if self.state.asking:
            self.state.asking.cancel()
        else:
            self.state.asking = Job(partial(self.editor.ask_model, tab=self.state.tab))

    def _do_add_needed_entry(self, field: str) -> None:
        if (id_ := self._do_add_entry()) is not None:
            self._edit(edits.toggle_needed, field, id_)
            self._do_go({"view": DESCRIBE})

    def _do_settle(self, row: str | None, whose: str) -> None:
        self.team.settle(self.editor.key, self.editor.annotator, row, whose, self._hand(CHOICES))

    def _do_undo(self) -> None:
        if (kind := self._undoable()) == ADDITIONS:
            super()._do_undo()
        else:
            self.editor.documents[kind].undo(self._hand(kind))

    def _do_redo(self) -> None:
        self.editor.documents[kind := self._undoable()].redo(self._hand(kind))

    def _undoable(self) -> str:
        if self.act.at["view"] == REVIEW:
            self.team.review(self.editor.key, self.editor.annotator)  # It refuses a blind reader.
        return document_of(self.act.at["view"])

    def _do_restore(self, version: int) -> None:
        self.editor.document.restore(version, self._hand())

    def _do_play(self, seat: str) -> None:
        session = self.editor.play(Seat(seat))
        self.state.session = {"session": session.id}
        if seat == Seat.USER:
            self.state.session["user"] = session.key(Seat.USER)


def attempt_of(workspace: AnyWorkspace, query: dict[str, str]) -> tuple[Transcript, Seats] | None:
    """The attempt from which the Debug page has led here, if it has."""
    if not query.get("case"):
        return None
    case = workspace.debugger.case(query["case"])
    require_visible(workspace, case.attempt.session)
    return case.transcript, case.seats
