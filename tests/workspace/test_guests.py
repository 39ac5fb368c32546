import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from birdplay import InputError, Session, Workspace
from birdplay.annotation import describing
from birdplay.errors import ModelError, NotAllowedError
from birdplay.llm.client import CallContext
from birdplay.llm.endpoint import Role
from birdplay.llm.models import Models
from birdplay.players.registry import USERS, choices
from birdplay.players.users.kinds import UserKind
from birdplay.session.actions import Action
from birdplay.session.events import Seat
from birdplay.settings import MAX_GUEST_JOBS
from birdplay.sharing import is_private, public_address
from birdplay.workspace.access.allowed import OPEN_MEMBERS
from birdplay.workspace.access.guest import GuestWorkspace
from birdplay.workspace.annotate.service import Annotations
from birdplay.workspace.runs.debugger import Debugger, Query
from tests.model_server import says
from tests.support import cluster_of, eventually, task


def test_only_this_machines_own_names_are_private():
    assert all(map(is_private, ("127.0.0.1", "LOCALHOST", "::1")))
    assert not any(map(is_private, ("0.0.0.0", "::", "", "127.0.0.2", "example.org")))
    assert public_address("fe80::1", 80) == "http://[fe80::1]:80"
    assert "0.0.0.0" not in public_address("0.0.0.0", 80)


def test_each_secret_opens_only_its_own_door_and_outlasts_a_restart(workspace, room, join):
    rules, guest = room.rules(), join().guest
    with Workspace(workspace.home) as again:
        doors = again.classroom.is_host, again.classroom.may_join, again.classroom.guest
        keys = rules.host_key, rules.join_key, guest.key, "", "é\ud800"
        assert [[bool(door(key)) for key in keys].count(True) for door in doors] == [1, 1, 1]
        assert all(door(key) for door, key in zip(doors, keys, strict=False))
    room.renew_links()
    assert room.guest(guest.key) and not room.is_host(rules.host_key)
    with pytest.raises(NotAllowedError, match="no longer valid"):
        room.join(rules.join_key, "Late")
    room.sign_out(guest)
    room.readmit(guest)
    assert not room.guest(guest.key)


def test_a_name_is_given_out_once(room, join):
    guest = join("Zoë").guest
    for taken in (f"  {guest.name.upper()} ", "", "a\0b", "x" * 61):
        with pytest.raises(InputError, match=r"already|1 to 60"):
            room.join(room.rules().join_key, taken)


def test_a_guest_cannot_take_an_annotators_name(workspace, room, add_dataset, name):
    workspace.annotations(add_dataset(task())).new_task("shop", name)
    with pytest.raises(InputError, match="already"):
        room.join(room.rules().join_key, name)


@pytest.mark.parametrize(
    "deed",
    [
        lambda w: w.import_dataset("/etc", "x"),
        lambda w: w.remove_dataset("demo"),
        lambda w: w.export_dataset("demo", "out"),
        lambda w: w.check("demo"),
        lambda w: w.grade("demo", "file"),
        lambda w: w.run("demo", agent="scripted"),
        lambda w: w.search("demo", "cafe_1"),
        lambda w: w.start_session("demo", "cafe_1", agent="search:scripted"),
        lambda w: w.morphs.names("demo", "x"),
        lambda w: w.models.choose(Role.AGENT, address="http://127.0.0.1:1/v1"),
        lambda w: w.classroom.rules(),
        lambda w: w.annotations("demo").set_blind(False),
        lambda w: w.annotations("demo").import_file("file", "x"),
        lambda w: w.annotations("demo").gather(),
        lambda w: w.last_check("demo"),
        lambda w: w.compare("gold.csv", "predicted.csv"),
        lambda w: w.start_session("demo", "cafe_1").started,
    ],
)
def test_what_is_the_hosts_alone(room, join, deed):
    room.allow(gold=True, model_calls=5)
    with pytest.raises(NotAllowedError, match="Only the host"):
        deed(join())


HELD = [
    lambda w: w.start_session("demo", "cafe_1").agent,
    lambda w: w.start_own_question("demo", "cafe", "How many?").user,
    lambda w: w.explore("demo", "cafe"),
    lambda w: w.console("demo", "cafe", "own"),
    lambda w: w.annotations("demo").editor("cafe_1", "Ann"),
    lambda w: w.annotations("demo").editor("cafe_4", "Ann").checks(),
    lambda w: w.annotations("demo").database_editor("cafe", "Ann"),
]


def test_each_member_of_what_a_guest_holds_has_been_decided_on(workspace):
    """List a new one in `OPEN_MEMBERS` if guests may use it, and here if they may not."""
    closed = set()
    held = [way(workspace) for way in HELD]
    public = {type(each): {name for name in dir(each) if name[0] != "_"} - closed for each in held}
    assert public == {kind: set(names.split()) for kind, names in OPEN_MEMBERS.items()}


@pytest.mark.parametrize("gold", [False, True])
@pytest.mark.parametrize("calls", [0, 5])
def test_a_guest_is_offered_just_the_players_that_they_can_seat(
    room, join, model_server, monkeypatch, gold, calls
):
    monkeypatch.setenv("OPENAI_MODEL", "big")
    monkeypatch.setitem(USERS, "remote", UserKind("remote", "Remote", "Remote", external=True))
    room.allow(gold=gold, model_calls=calls)
    guest, seated = join(), set()
    for seat in Seat:
        for name, player in choices(seat).items():
            with contextlib.suppress(NotAllowedError):
                guest.start_session("demo", "cafe_1", **{seat: name})
                seated.add(f"{seat} {name}")
            assert guest.may_seat(player) == (f"{seat} {name}" in seated)
    needs_gold = {"agent scripted", "agent oracle", "user person", "user oracle", "user remote"}
    expected = {"agent person", "user scripted"} | (needs_gold if gold else set())
    if calls:
        expected |= {"user model", "agent model"} if gold else {"user model"}
    assert seated == expected


def test_a_member_that_is_added_to_the_hosts_objects_is_closed(workspace, room, join, monkeypatch):
    room.allow(gold=True, model_calls=5)
    for kind in (Workspace, Annotations, Debugger, Models, Session, *OPEN_MEMBERS):
        monkeypatch.setattr(kind, "novel", lambda _: "gold", raising=False)
    ways = [
        lambda w: w,
        lambda w: w.annotations("demo"),
        lambda w: w.debugger,
        lambda w: w.models,
        lambda w: w.start_session("demo", "cafe_1"),
        lambda w: w.annotations("demo").editor("cafe_1", "Ann").play(Seat.AGENT),
        *HELD,
    ]
    for way in ways:
        assert way(workspace).novel() == "gold"
        with pytest.raises(NotAllowedError, match="Only the host"):
            way(join()).novel()


def test_an_answer_key_plays_no_further_once_gold_is_forbidden(room, join):
    room.allow(gold=True)
    session = join().start_session("demo", "cafe_1", agent="oracle")
    room.allow(gold=False)
    for peek in (lambda: session.run_in_background().result(), lambda: session.user):
        with pytest.raises(NotAllowedError, match="keeps for the debrief"):
            peek()
    assert not session.view().steps


def test_a_session_is_its_players_and_the_hosts(workspace, room, join):
    room.allow(gold=True)
    ann, bo = join(), join()
    sessions = ann.start_session("demo", "cafe_1"), workspace.start_session("demo", "cafe_1")
    for session in sessions:
        session.end()
        for door in (bo.session, bo.debugger.case, lambda id_: bo.seated_session(id_, Seat.AGENT)):
            with pytest.raises(NotAllowedError, match="another person’s session"):
                door(session.id)
    own = sessions[0].id
    assert [each.id for each in ann.recent_sessions()] == [own] and not bo.recent_sessions()
    assert [each.attempt.case for each in ann.debugger.find(Query())] == [own]
    assert workspace.session(own).started.owner == ann.guest.name
    fork = ann.debugger.fork(ann.debugger.case(own), 0)
    assert ann.session(fork.id).owner == ann.guest.name


def test_a_seats_link_lets_a_guest_into_that_seat_alone(workspace, join):
    agent, user = join(), join()
    session = workspace.start_session("demo", "cafe_1", user="person")
    with pytest.raises(NotAllowedError):
        agent.seated_session(session.id, Seat.AGENT, "guess")
    agent.seated_session(session.id, Seat.AGENT, session.key(Seat.AGENT)).act(
        "ask_user", question="Top?"
    )
    with pytest.raises(NotAllowedError, match="user’s seat"):
        agent.seated_session(session.id, Seat.USER, session.key(Seat.AGENT))
    user.seated_session(session.id, Seat.USER, session.key(Seat.USER)).user.reply("Three.")
    assert agent.session(session.id).view().steps[0].observation == "Three."


def test_the_gold_waits_for_the_debrief_unless_the_host_allows_it(workspace, room, join):
    guest = join()
    session = guest.start_session("demo", "cafe_3")
    session.end()
    assert session.review()[0].gold
    peeks = [
        lambda: guest.start_session("demo", "cafe_1", agent="oracle"),
        lambda: guest.start_session("demo", "cafe_1", user="oracle"),
        lambda: guest.start_session("demo", "cafe_1", user="person"),
        lambda: guest.debugger.case(session.id),
        lambda: guest.debugger.find(Query()),
        lambda: guest.annotations("demo").editor("cafe_1", ""),
    ]
    for peek in peeks:
        with pytest.raises(InputError, match=r"keeps for the debrief|has no task"):
            peek()
    hidden = workspace.dataset("demo").task("cafe_3").deleted_knowledge
    shown = {each.id for each in guest.dataset("demo").database("cafe").knowledge}
    assert hidden and shown and not hidden & shown
    room.allow(gold=True)
    assert all(peek() for peek in peeks)


def test_a_guest_annotates_under_their_own_name_and_sees_only_their_own_tasks(
    workspace, join, add_dataset
):
    dataset, (ann, bo) = add_dataset(task()), (join(), join())
    editor = ann.annotations(dataset).new_task("shop", "Somebody else")
    assert editor.annotator == ann.guest.name
    assert [each.task.key for each in ann.annotations(dataset).queue("")] == [editor.key]
    assert bo.annotations(dataset).queue("") == []
    workspace.annotations(dataset).editor("t1", "Host").describe(describing.add_entry)
    assert not ann.annotations(dataset).editor(editor.key, "").entries
    assert len(workspace.annotations(dataset).queue("Host")) == 2
    with pytest.raises(NotAllowedError):
        editor.describe(describing.add_entry)


def test_guests_never_share_a_copy(join):
    ann, bo = (each.console("demo", "cafe", "the same link") for each in (join(), join()))
    ann.run("DELETE FROM order_lines")
    assert bo.run("SELECT count(*) FROM order_lines").batch.results[0][1].rows == (("900",),)


def test_model_calls_stop_at_the_cap(room, join, model_server, monkeypatch):
    monkeypatch.setenv("OPENAI_MODEL", "big")
    model_server.will(says("Hello."))
    guest, other = join(), join()
    with pytest.raises(NotAllowedError, match="not allowed guests"):
        guest.start_session("demo", "cafe_1", user="model")
    room.allow(model_calls=3)
    with pytest.raises(NotAllowedError, match="only the user’s model"):
        guest.start_session("demo", "cafe_1", user="model:dearer")

    def call(who):
        try:
            return bool(who._services.models.client(Role.AGENT).sample([], CallContext(), n=1))
        except ModelError:
            return False

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(call, [guest] * 8)) == len(model_server.requests) == 3
    session = guest.start_session("demo", "cafe_1", user="model")
    with pytest.raises(ModelError, match="used your 3 model calls"):
        session.act("ask_user", question="Which?")
    assert session.view().state.budget_left == session.view().budget
    assert len(model_server.requests) == 3 and call(other)


def test_in_a_class_slow_sql_gives_way_and_is_not_held_against_the_next(workspace, monkeypatch):
    monkeypatch.setattr("birdplay.db.priority.CROWDED", crowded := threading.Event())
    monkeypatch.setattr("birdplay.db.priority._PATIENT_SECONDS", 0.1)

    def niceness(seconds):
        busy = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        with ThreadPoolExecutor() as pool:
            running = pool.submit(workspace.sql, "demo", "cafe", f"SELECT pg_sleep({seconds})")
            ((pid,),) = eventually(lambda: cluster_of(workspace).query(busy))
            lowered = eventually(lambda: psutil.Process(pid).nice() == 19, seconds / 2)
        assert not running.result().error
        return lowered

    crowded.set()
    assert niceness(2)
    crowded.clear()
    assert not niceness(2)


def test_a_guest_has_only_a_few_actions_under_way_in_all_their_tabs(join, workspace):
    ann, slow = join(), Action.of("execute_sql", sql="SELECT pg_sleep(60)")

    def act(guest, action):
        session = GuestWorkspace(workspace, guest.guest).start_session("demo", "cafe_1")
        return session.act_in_background(action, "first", 1)

    jobs = [act(ann, slow) for _ in range(MAX_GUEST_JOBS)]
    asleep = "SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    assert eventually(lambda: len(cluster_of(workspace).query(asleep)) == len(jobs))
    with pytest.raises(InputError, match="under way in other tabs"):
        act(ann, slow).result()
    assert act(join(), Action.of("get_schema")).result().accepted
    for job in jobs:
        job.cancel()
        assert job.wait(10)
    assert act(ann, Action.of("get_schema")).result().accepted
