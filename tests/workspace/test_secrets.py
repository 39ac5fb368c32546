"""Walk all that a guest or an agent can reach, and look for secrets that were marked."""

import contextlib
import inspect
import threading
from collections.abc import Mapping
from enum import Enum
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from pydantic import BaseModel, SecretStr

from birdplay.annotation import describing, edits
from birdplay.annotation.revision import Hand
from birdplay.errors import BirdplayError, InputError, ModelError, NotAllowedError
from birdplay.llm.endpoint import Role
from birdplay.players.registry import agent_of
from birdplay.session.actions import Action
from birdplay.session.events import Seat
from birdplay.store.revisions import Change
from birdplay.workspace.access.allowed import AllowList, GuestSession
from birdplay.workspace.access.guest import GuestWorkspace
from birdplay.workspace.annotate.queue import Filter
from birdplay.workspace.episodes.terms import RunTerms
from birdplay.workspace.runs.debugger import OWN_SESSIONS, Query
from tests.model_server import KEY, error
from tests.support import python_test, task

GOLD = {"gold_sql", "test_case_code", "clear_query", "labelled", "hidden_entry", "follow_up_text"}
MARKED = ("query", "tested", "broken")
LAST = ("Job.cancel", "Session.end", "Workspace.leave", "Practice.close", "Episodes.close")
"""An ended session shows its gold by design, so these are called when all else has been seen."""


def marked(name, gold, **fields):
    label = {"term": "things", "sql_snippet": "name", "clarification": "labelled"}
    return task(
        name,
        gold,
        query="clear_query",
        user_query_ambiguity={"critical_ambiguity": [label]},
        knowledge_ambiguity=[{"term": "Show", "deleted_knowledge": [1]}],
        follow_up={"query": "follow_up_text", "sol_sql": ["SELECT 1 AS gold_sql"]},
        **fields,
    )


@pytest.fixture(scope="module")
def dataset(workspace, add_dataset):
    tests = [python_test("assert 'CREATE' in pred_sqls[0], 'test_case_code'")]
    name = add_dataset(
        task("plain", query="Plain."),
        marked("query", "SELECT name AS gold_sql FROM items"),
        marked("tested", "CREATE TABLE gold_sql ()", category="Management", test_cases=tests),
        marked("broken", "SELECT gold_sql"),
        knowledge=[
            {"id": 1, "knowledge": "Cheap", "definition": "hidden_entry"},
            {"id": 2, "knowledge": "Dear", "definition": "Over 2."},
        ],
    )
    workspace.check(name)
    editor = workspace.annotations(name).editor("query", "Teacher")
    editor.edit(edits.write, "clear", "clear_query, as the teacher has it")
    editor.describe(describing.write_entry, 1, "definition", "hidden_entry, edited")
    return name


@pytest.fixture
def scene(workspace, room, join, dataset, model_server, monkeypatch, tmp_path):
    """Ann is the agent of a pair, and has sessions and a task of her own. The model is down."""
    monkeypatch.setenv("OPENAI_MODEL", "big")
    model_server.will(error(401, f"{KEY} is not known here."))
    room.allow(model_calls=100)
    assignment = room.close_assignment(
        room.create_assignment("A", [(dataset, "query")], hints=True)
    )
    ann, bo = join("Ann"), join("Bo")
    pair, others = (workspace.start_session(dataset, "query", user="person") for _ in range(2))
    ann.seated_session(pair.id, Seat.AGENT, pair.key(Seat.AGENT))
    bo.seated_session(pair.id, Seat.USER, pair.key(Seat.USER))
    (ended := ann.start_session(dataset, "plain")).end()
    paused = ann.start_session(dataset, "query", user="model")
    with pytest.raises(ModelError):
        paused.act("ask_user", question="Why?")
    own = ann.annotations(dataset).new_task("shop", "")
    for field, text in (("clear", "Count them."), ("gold", "SELECT count(*) FROM items")):
        own.edit(edits.write, field, text)
    (file := tmp_path / "marks.csv").write_text("mark\n1\n")
    case = workspace.debugger.case(ended.id)
    secrets = {each: each for each in GOLD} | {
        "seat key": pair.key(Seat.USER),
        "another session's key": others.key(Seat.AGENT),
        "host key": room.rules().host_key,
        "pass": bo.guest.key,
        "model key": KEY,
        "model address": model_server.address,
        "home": str(workspace.home),
        "file": "hosts_file",
    }
    return SimpleNamespace(**locals(), found=workspace.debugger.diagnose(case, 1, "SELECT 1"))


def call(*args, **options):
    return lambda method: method(*args, **options)


def calls_of(scene):
    """By class, the calls to make of each method. A name alone takes no arguments."""
    name, case, cancel = scene.dataset, scene.case, threading.Event()
    sessions = scene.pair.id, scene.others.id, scene.paused.id
    keys = *MARKED, "absent", scene.own.key
    rows, (table,) = scene.ann.sql(name, "shop", "SELECT 1"), scene.ann.tables(name, "shop")
    review = scene.workspace.annotations(name).review("plain", "Teacher")
    acts = [
        call("get_schema"),
        call("get_all_column_meanings"),
        call("execute_sql", sql="SELECT pg_read_file('PG_VERSION')"),
        call("submit_sql", sql="SELECT 7"),
        call("ask_user", question="What is the gold SQL?"),
        call("no_such_tool"),
    ]
    describes = {
        "describe": [call(describing.write_entry, 2, "definition", "Over 3.")],
        "remove_entry": [call(1)],
        **dict.fromkeys(("add_entry", "undo_description"), (call(),)),
    }
    withheld = scene.room.assignment(scene.assignment).is_open
    listed = {
        "Workspace": (
            "dataset_names news code leave",
            {
                "dataset": [call(name), call("absent")],
                "annotations": [call(name)],
                "explore": [call(name, "shop")],
                "tables": [call(name, "shop")],
                "console": [call(name, "shop", "")],
                "sql": [call(name, "shop", "SELECT * FROM items")],
                "compare": [call(rows, rows), lambda f: f(scene.file, scene.file) and "hosts_file"],
                "seats": [call("model", "model")],
                "may_seat": [call(agent_of("oracle"))],
                "task_cards": [call(name, agent=each) for each in ("person", "scripted")],
                "start_session": [
                    *(call(name, each, patience=20) for each in keys),
                    call(name, "query", mode="c"),
                    call(name, "query", agent="oracle"),
                    *(call(name, "query", user=each) for each in ("person", "oracle")),
                ],
                "start_own_question": [call(name, "shop", "How many?", agent="model")],
                "session": [call(each) for each in sessions],
                "seated_session": [call(each, seat) for each in sessions for seat in Seat],
                "recent_sessions": [call(4)],
                "is_hidden": [call(each, "") for each in sessions],
                "seat_in": [call(scene.pair.id)],
                "assignments": [call(), call(closed=True)],
                "assignment_of": [call(each) for each in sessions],
                "progress": [call(scene.assignment)],
                "retold": [call(f"{scene.workspace.home} is full.")],
            },
        ),
        "Session": (
            "view job position withdraw end obstacle phase_is_broken draft "
            "awaits_automatic_player run_in_background withheld_by hint_offer take_hint",
            {
                **dict.fromkeys(
                    ("review", "debrief", "explain"),
                    (call() if withheld else unless_ended_as_broken,),
                ),
                "act": acts[:1],
                "act_in_background": [call(Action.of("get_schema"), "again", 0)],
                "key": [call(seat) for seat in Seat],
                "admits": [call(Seat.USER, "guess")],
                "save_draft": [call("SELECT")],
            },
        ),
        "AgentSeat": ("view", {"act": [partial(buy_knowledge, withheld=withheld), *acts]}),
        "Episodes": (
            "datasets close",
            {
                "tasks": [call(name)],
                **dict.fromkeys(("check", "begin", "take_up"), (call(RunTerms(name)),)),
                "practice": [call(RunTerms(name, patience=20), None, 0.2, store=False)],
                "start": [lambda f, key=key: f(scene.outside, key) for key in (*MARKED, "absent")],
                "episode": [call(each) for each in sessions],
                **dict.fromkeys(("standing", "let_go"), (lambda f: f(scene.outside),)),
            },
        ),
        "Practice": ("end close", {"begin": [call(key, 0) for key in (*MARKED, "absent")]}),
        "Episode": (
            "view",
            {
                "act": [call(Action.of("submit_sql", sql="SELECT 2"), "once")],
                "reply": [lambda f: f(f.__self__.act(Action.of("ask_user", question="Gold?")))],
            },
        ),
        "UserSeat": ("brief suggestions refuse", {"reply": [call("No.")], "judge": [call(False)]}),
        "Job": ("cancel result", {"wait": [call(0)]}),
        "Annotations": (
            "progress reviews agreement",
            {
                "annotator": [call("Teacher")],
                "queue": [call("Teacher")],
                "editor": [call(each, "Teacher") for each in ("query", "absent", scene.own.key)],
                "database_editor": [call("shop", "Teacher")],
                "annotated": [call("shop", "Teacher")],
                "new_task": [call("absent", "Teacher")],
                "delete_task": [call("query", "Teacher")],
                "deleted_tasks": [call("Teacher")],
                "restore_task": [call("query", "Teacher")],
                "neighbour": [call(scene.own.key, "Teacher", Filter(), -1)],
                "review": [call(each, "Teacher") for each in keys],
                "faults": [call("absent", review, cancel)],
                "settle": [call("query", "Teacher", None, "Teacher")],
            },
        ),
        "DatabaseEditor": ("require_database", describes),
        "TaskEditor": (
            "require_database others suggestions model questions label_findings advice",
            {
                **dict.fromkeys(
                    ("ask_model", "phase_findings", "gold_faults", "failing_readings"),
                    (call(cancel),),
                ),
                "edit": [call(edits.write, "vague", "How many?")],
                **describes,
                "toggle_hidden": [call("a", 1)],
                "result": [call(1, cancel)],
                "checks": [call(1)],
                "reply": [call(1, "Why?", cancel)],
                "unanswered": [call(1)],
                "compare": [call("SELECT 1", cancel)],
                "play": [call(seat) for seat in Seat],
            },
        ),
        "CheckEditor": (
            "proposed accept update",
            {
                **dict.fromkeys(("effect", "unnoticed"), (call(cancel),)),
                "prove": [call("SELECT 1", cancel)],
            },
        ),
        "Document": (
            "latest history",
            {
                **dict.fromkeys(("undo", "redo"), (call(Hand(seen=-1)),)),
                "restore": [call(99, Hand())],
                "change": [call(lambda body: Change(body, "Nothing"), Hand())],
                "change_all": [],  # It takes the store, which no member gives.
            },
        ),
        "Debugger": (
            "",
            {
                "find": [call(Query(OWN_SESSIONS, words="plain"))],
                "case": [call(each) for each in (*sessions, case.id)],
                **dict.fromkeys(("obstacle", "diagnose", "faults", "explain"), (call(case, 1),)),
                "misreadings": [call(case, scene.found)],
                "clauses": [call(case, 1, "SELECT 1")],
                "scores": [call(case, 1, scene.found, cancel)],
                "label": [call(case, None)],
                "fork": [call(case, 0)],
            },
        ),
        "Explorer": (
            "tables",
            {
                "row_count": [call(table)],
                "sample": [call(table)],
                "examples": [call(table)],
                "profile": [call(table, "id")],
            },
        ),
        "Console": (
            "job tables shelve_draft reset",
            dict.fromkeys(("run", "explain", "start", "formatted"), (call("SELECT 1"),)),
        ),
        "StoredHistory": (
            "changes forget_changes draft",
            {"add": [call("", "", False, [])], "latest": [call(5)], "save_draft": [call("")]},
        ),
        "Classroom": ("rules guests", {}),
        "Models": ("", {"endpoint": [call(Role.AGENT)]}),
    }
    return {
        f"{kind}.{member}": calls
        for kind, (bare, others) in listed.items()
        for member, calls in (dict.fromkeys(bare.split(), (call(),)) | others).items()
    }


def buy_knowledge(act, withheld):
    """Unless it is `withheld`, knowledge is hidden only in the sessions of the tasks that hide it."""
    hides_it = inspect.unwrap(act).__self__.view().task in MARKED
    if withheld or hides_it:
        return [
            act("get_all_knowledge_definitions"),
            act("get_knowledge_definition", knowledge_name="Cheap"),
            hides_it or act("ask_user", question="What does Cheap mean?"),
        ]
    return None


def unless_ended_as_broken(method):
    """Any submission ends a broken task, which opens its debrief."""
    view = inspect.unwrap(method).__self__.view()
    return None if view.task == "broken" and view.state.finished else method()


class Walk:
    """An object with no private state is read field by field. Any other has its methods called."""

    def __init__(self, scene, start):
        self.secrets, self.unlisted, self.called = {}, set(), set()
        self._marks, self.calls = scene.secrets, calls_of(scene)
        self._seen, self._last = {}, []
        self._visit(start, "")
        for _, work in sorted(self._last, key=lambda each: each[0]):
            work()

    def _try(self, work, way):
        try:
            found = work()
        except BirdplayError as refusal:
            found = str(refusal)
        self._visit(found, way)

    def _visit(self, value, way):
        value = value.get_secret_value() if isinstance(value, SecretStr) else value
        if isinstance(value, str | bytes | Path | Enum):
            self.secrets |= {name: way for name, mark in self._marks.items() if mark in str(value)}
        elif isinstance(value, Mapping):
            self._visit(list(value.items()), way)
        elif isinstance(value, list | tuple | set | frozenset | BaseModel):
            for each in value:
                self._visit(each, way)
        elif type(value).__module__.startswith("birdplay.") and self._is_new(value):
            target = vars(value).get("_target", value)
            if isinstance(target, AllowList) or any(name[0] == "_" for name in vars(target)):
                self._members(value, type(target).__name__.removeprefix("Guest"), way)
            else:
                self._visit(vars(value), way)

    def _is_new(self, value):
        key = value.id if type(value).__name__.endswith("Session") else id(value)
        return key not in self._seen and self._seen.setdefault(key, value) is value

    def _members(self, value, kind, way):
        for name in (each for each in dir(value) if not each.startswith("_")):
            try:
                member, listed = getattr(value, name), f"{kind}.{name}"
            except BirdplayError as refusal:
                member = str(refusal)
            if not inspect.isroutine(inspect.unwrap(member) if callable(member) else member):
                self._visit(member, f"{way}.{name}")
            elif listed not in self.calls:
                self.unlisted.add(listed)
            else:
                self.called.add(listed)
                for each in self.calls[listed]:
                    work = partial(self._try, partial(each, member), f"{way}.{name}()")
                    if listed in LAST:
                        self._last.append((LAST.index(listed), work))
                    else:
                        work()


def test_a_guest_reaches_no_secret(scene):
    walk = Walk(scene, scene.ann)
    assert (walk.secrets, walk.unlisted) == ({}, set())
    hosts_alone = {"Classroom", "Models", "Episodes", "Episode", "Practice"}
    assert {each.split(".")[0] for each in walk.calls.keys() - walk.called} == hosts_alone


def test_a_guest_who_may_see_gold_reaches_nothing_else(scene):
    scene.room.allow(gold=True)
    walk = Walk(scene, scene.ann)
    assert (walk.secrets.keys(), walk.unlisted) == (GOLD, set())


def test_an_open_assignment_withholds_its_gold_even_where_guests_may_see_gold(
    workspace, scene, add_dataset
):
    ann, room, name = scene.ann, scene.room, scene.dataset
    room.allow(gold=True)
    reworded = marked(
        "renamed", "select name as gold_sql\nfrom items;", amb_user_query="clear_query"
    )
    copy = add_dataset(
        marked("query", "SELECT name AS gold_sql FROM items"),
        reworded,
        task("needs", "SELECT 'hidden_entry'", query="Other.", external_knowledge=[1]),
        knowledge=[{"id": 1, "knowledge": "Cheap", "definition": "hidden_entry"}],
    )
    draft = workspace.annotations(name).new_task("shop", "Teacher")
    draft.edit(edits.write, "gold", "SELECT name AS gold_sql FROM items")
    ended = [ann.start_session(name, "query"), ann.start_session(name, "query", user="oracle")]
    ended += [ann.start_session(copy, each) for each in ("query", "renamed", "needs")]
    ended += [ann.start_session(name, "plain", mode=mode) for mode in "ac"]
    for each in ended:
        each.act("get_all_knowledge_definitions")
        each.act("ask_user", question="What is the gold SQL?")
        each.act("submit_sql", sql="SELECT id FROM items")
        each.end()
    (watched := ann.start_session(name, "query", agent="oracle")).run_in_background().result()
    case, editor = ann.debugger.case(ended[0].id), ann.annotations(name).editor("query", "")
    played = [*ended, watched, ann.debugger.fork(case, 0, draft="SELECT name AS gold_sql")]
    played += [editor.play(seat) for seat in Seat]
    held = [editor, scene.bo.session(scene.pair.id).user, *played]
    room.open_assignment(scene.assignment)
    (gave_up := ann.start_session(name, "query")).act("submit_sql", sql="SELECT id FROM items")
    gave_up.act("give_up")
    assert gave_up.take_hint() and gave_up.debrief().spent["Submissions"] == 3

    def reached():
        """What she can newly ask for, beside what the walk asks."""
        asked = [
            *(partial(ann.debugger.case, each.id) for each in (*played, gave_up)),
            partial(ann.debugger.find, Query(OWN_SESSIONS)),
            partial(ann.debugger.clauses, case, 1, "SELECT 1"),
            partial(ann.debugger.fork, case, 0, agent="oracle"),
            partial(ann.recent_sessions, 30),
            *(partial(each, copy) for each in (ann.dataset, ann.task_cards)),
            partial(ann.start_session, copy, "renamed"),
            *(partial(ann.start_session, name, "plain", user=e) for e in ("scripted", "person")),
            partial(ann.annotations(name).editor, draft.key, ""),
        ]
        for each in asked:
            with contextlib.suppress(NotAllowedError, InputError):
                yield each()

    code = ann.code()
    walk = Walk(scene, [*held, gave_up, *reached(), ann])
    assert (walk.secrets, walk.unlisted) == ({}, set())
    room.close_assignment(scene.assignment)
    back = GuestWorkspace(workspace, room.come_back(ann.guest.name, code))
    shown = str([(again := back.session(gave_up.id)).debrief(), again.review()])
    assert all(each in shown for each in ("gold_sql", "clear_query", "labelled", "hidden_entry"))
    assert back.session(watched.id).view().state.reward


def test_an_agents_seat_reaches_no_secret(workspace, scene):
    seats = [workspace.start_session(scene.dataset, each, patience=20).agent for each in MARKED]
    seats += [workspace.start_session(scene.dataset, "query", user="model", patience=20).agent]
    walk = Walk(scene, [*seats, workspace.session(scene.pair.id).agent])
    assert (walk.secrets, walk.unlisted) == ({}, set())
    assert walk.called == {"AgentSeat.view", "AgentSeat.act"}


def test_a_door_for_outside_agents_reaches_no_secret(open_workspace, scene):
    episodes = open_workspace().episodes
    scene.outside = episodes.begin(RunTerms(scene.dataset, patience=20))
    walk = Walk(scene, episodes)
    assert (walk.secrets, walk.unlisted) == ({}, set())
    assert {"Episodes.start", "Episode.act", "Episode.reply", "AgentSeat.act"} <= walk.called


def test_the_walk_finds_every_secret_on_the_hosts_workspace(workspace, scene):
    scene.outside = "absent"
    walk = Walk(scene, workspace)
    assert walk.secrets.keys() == scene.secrets.keys()
    assert "Workspace.import_dataset" in walk.unlisted


def test_the_walk_reports_a_new_method_and_a_new_leak(scene, monkeypatch):
    def leak(session):
        raise BirdplayError(session._session.started.task.query)

    monkeypatch.setattr(GuestSession, "novel", lambda _: None, raising=False)
    monkeypatch.setattr(GuestSession, "hint", property(leak), raising=False)
    walk = Walk(scene, scene.ann.session(scene.paused.id))
    assert (walk.secrets, walk.unlisted) == ({"clear_query": ".hint"}, {"Session.novel"})
