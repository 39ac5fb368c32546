import pytest

from birdplay import Workspace
from birdplay.annotation import describing
from birdplay.errors import NotAllowedError
from birdplay.session.events import Seat
from birdplay.workspace.classroom.board import Board
from tests.support import task

RIGHT = "SELECT name FROM items"


@pytest.fixture
def lesson(room, add_dataset):
    """A dataset of its own, whose task t1 is set."""
    room.assign(dataset := add_dataset(task("t1"), task("t2")), "t1", "a", 3)
    return dataset


def latest(room):
    return room.board(room.assignments()[0])


@pytest.fixture
def unset(room, add_dataset):
    """Guests can be the user, or watch an agent, only on a task that is not set."""
    room.allow(gold=True)
    return add_dataset(task("t1"), task("t2"))


def played_by(room, *guests):
    ids = {each.guest.id for each in guests}
    return Board([each for each in room.board().standings if each.guest.id in ids])


def rewards(board):
    return [each.best and each.best.view.state.reward for each in board.standings]


def solved(guest, dataset, name="t1", **terms):
    (session := guest.start_session(dataset, name, **terms)).act("submit_sql", sql=RIGHT)
    return session


def test_the_board_follows_the_task_since_it_was_set(workspace, room, join):
    ann, bo = join("Ann"), join("Bo")
    bo.start_session("demo", "cafe_3")
    room.assign("demo", "cafe_3", "a", 3)
    bo.start_session("demo", "cafe_1")
    ann.start_session("demo", "cafe_3").end()
    session = ann.start_session("demo", "cafe_3")
    latest(room)
    session.act("ask_user", question="When are the busy hours?")
    session.act("submit_sql", sql=workspace.dataset("demo").task("cafe_3").sol_sql[0])
    first, second = (board := latest(room)).standings
    assert (len(first.tries), first.questions) == (2, ["When are the busy hours?"])
    assert (first.best.session, first.best.on_other_terms, second.best) == (session.id, False, None)
    assert first.best.view.state.budget_left == first.best.view.budget - 5
    assert list(board.totals.values()) == [2, 1, 1, 1, 1]
    assert [count for _, count in board.topics] == [1]


def test_another_try_can_only_improve_a_result(room, join, lesson):
    ann = join()
    ann.start_session(lesson, "t1").act("ask_user", question="Which things?")
    best, totals = solved(ann, lesson), latest(room).totals
    again = ann.start_session(lesson, "t1")
    for move in (lambda: again.act("get_schema"), lambda: again.act("submit_sql", sql=RIGHT)):
        move()
        (line,) = (board := latest(room)).standings
        assert (line.best.session, line.best.knew_gold) == (best.id, False)
        assert (board.totals, line.questions) == (totals, ["Which things?"])
    ann.start_session(lesson, "t1").end()
    assert rewards(latest(room)) == [0.7]


def test_a_pass_after_a_debrief_says_so(room, join, lesson):
    (ann := join()).start_session(lesson, "t1").end()
    room.assign(lesson, "t1")
    solved(ann, lesson)
    assert latest(room).standings[0].best.knew_gold


def test_a_task_that_is_ended_or_set_again_keeps_its_results(workspace, room, join, lesson):
    ann, bo = join("Ann"), join("Bo")
    solved(ann, lesson)
    unfinished = bo.start_session(lesson, "t1")
    room.unassign()
    assert rewards(latest(room)) == [0.7, 0]
    room.assign(lesson, "t2", "a", 3)
    unfinished.act("submit_sql", sql=RIGHT)
    assert rewards(latest(room)) == [None, None]
    assert rewards(room.board(room.assignments()[1])) == [0.7, 0]
    room.assign(lesson, "t1", "c", 1)
    with Workspace(workspace.home) as restarted:
        board = latest(restarted.classroom)
    assert rewards(board) == [0.7, 0] and not board.standings[0].best.on_other_terms
    assert [each.name for each in room.assignments()] == ["t1", "t2"]


def test_with_no_task_chosen_every_task_keeps_its_best_try(room, join, lesson):
    solved(ann := join(), lesson)
    ann.start_session(lesson, "t1")
    ann.start_session(lesson, "t2")
    lines = [each.best.view for each in room.board().standings if each.guest.id == ann.guest.id]
    assert [(each.task, each.state.reward) for each in lines] == [("t2", 0), ("t1", 0.7)]


def test_those_who_are_signed_out_stay_on_their_own_lessons_board(room, join, lesson):
    ann, bo = join("Ann"), join("Bo")
    solved(ann, lesson)
    for each in (ann, bo):
        room.sign_out(each.guest)
    assert rewards(latest(room)) == [0.7, None]
    room.assign(lesson, "t2", "a", 3)
    assert not latest(room).standings


@pytest.mark.parametrize("way_out", ["signed out", "given a new link", "left"])
def test_what_a_guest_has_open_can_do_nothing_once_they_are_out(
    workspace, room, join, unset, way_out
):
    ann = join()
    session, as_user = (ann.start_session(unset, "t1", user=u) for u in ("scripted", "person"))
    as_user.act("ask_user", question="Which?")
    console, editor = ann.console(unset, "shop", ""), ann.annotations(unset).editor("t1", "")
    if way_out == "left":
        ann.leave()
    else:
        room.sign_out(ann.guest)
    if way_out == "given a new link":
        room.readmit(ann.guest)
    deeds = [
        lambda: session.act("ask_user", question="One more?"),
        lambda: session.act("submit_sql", sql=RIGHT),
        lambda: session.save_draft("SELECT 1"),
        session.end,
        lambda: as_user.user.reply("These."),
        lambda: console.run("DELETE FROM items"),
        lambda: editor.describe(describing.add_entry),
        lambda: ann.start_session(unset, "t2"),
        lambda: ann.sql(unset, "shop", "SELECT 1"),
        lambda: ann.seats("model", "scripted"),
    ]
    for deed in deeds:
        with pytest.raises(NotAllowedError, match="signed out"):
            deed()
    assert [len(workspace.session(each.id).events()) for each in (session, as_user)] == [1, 2]


@pytest.mark.parametrize("starter", [0, 1, None])
def test_each_of_a_pair_is_credited_with_their_own_seat(workspace, room, join, unset, starter):
    agent, user = pair = join("Ann"), join("Bo")
    began = (workspace if starter is None else pair[starter]).start_session(
        unset, "t1", user="person"
    )
    keys = {seat: began.key(seat) for seat in Seat}
    users = user.seated_session(began.id, Seat.USER, keys[Seat.USER])
    agents = agent.seated_session(began.id, Seat.AGENT, keys[Seat.AGENT])
    agents.act("ask_user", question="Which things?")
    users.user.reply("All.")
    for intrusion in (
        lambda: users.act("submit_sql", sql=RIGHT),
        lambda: user.seated_session(began.id, Seat.AGENT, keys[Seat.AGENT]),
    ):
        with pytest.raises(NotAllowedError, match=f"{agent.guest.name} has the agent’s seat"):
            intrusion()
    agents.act("submit_sql", sql=RIGHT)
    user.seated_session(began.id, Seat.AGENT, keys[Seat.AGENT])
    first, second = (board := played_by(room, *pair)).standings
    assert (rewards(board), first.questions, second.questions) == (
        [0.7, None],
        ["Which things?"],
        [],
    )
    assert (first.best.partner, second.sessions[0].partner) == (user.guest.name, agent.guest.name)
    assert list(board.totals.values()) == [2, 2, 1, 1, 1]
    assert [each.seat_in(began.id) for each in pair] == [Seat.AGENT, Seat.USER]


def test_a_seat_that_was_opened_by_mistake_goes_to_the_partner(room, join, unset):
    ann, bo = join("Ann"), join("Bo")
    session = ann.start_session(unset, "t1", user="person")
    key = session.key(Seat.AGENT)
    for seat in Seat:
        ann.seated_session(session.id, seat)
    bo.seated_session(session.id, Seat.AGENT, key).act("submit_sql", sql=RIGHT)
    assert rewards(played_by(room, ann, bo)) == [None, 0.7]


def test_nobody_is_credited_with_an_automatic_agents_moves(room, join, unset):
    (
        session := (ann := join()).start_session(unset, "t1", agent="oracle")
    ).run_in_background().result()
    assert session.view().state.reward == 0.7
    assert rewards(board := played_by(room, ann)) == [None] and not board.totals["Passed phase 1"]


def test_a_class_is_scored_strictly(workspace, join, add_dataset):
    gold = "SELECT count( DISTINCT price) FROM items"
    dataset = add_dataset(task(gold=gold, scoring="interact"))

    def passes(who, sql):
        return not who.start_session(dataset, "t1").act("submit_sql", sql=sql).failed

    wrong, right = "SELECT count(price) FROM items", "SELECT count(DISTINCT price) FROM items"
    assert passes(workspace, wrong)
    assert [passes(join(), each) for each in (wrong, right)] == [False, True]


def test_an_error_shows_a_guest_no_path_and_no_address(workspace, join, model_server):
    messages = {
        f"The store {workspace.home}/birdplay.sqlite is full.": "The store [hidden] is full.",
        f"The model server at {model_server.address} is down.": "The model server at [hidden] is down.",
        'connection to server at "db" (10.0.0.5), port 5432 failed': "connection to server at [hidden] failed",
        'on socket "/tmp/x/.s.PGSQL.5432" failed': 'on socket "[hidden]" failed',
        r"C:\Users\me\a.sql, line 3": "[hidden], line 3",
        "No task cafe/cafe_9 in price / 2 or a/b/c.": "No task cafe/cafe_9 in price / 2 or a/b/c.",
    }
    assert list(map(join().retold, messages)) == list(messages.values())
