import time
from datetime import timedelta, timezone

import pytest

from birdplay import Workspace
from birdplay.errors import InputError, NotAllowedError
from birdplay.session.actions import Action, Mode
from birdplay.session.assignment import Assignment, Period, now
from birdplay.session.events import Observed
from tests.support import task

NAMES, PRICES = "SELECT name FROM items", "SELECT price FROM items"


@pytest.fixture(scope="module")
def dataset(add_dataset):
    follow_up = {"query": "And their prices?", "sol_sql": [PRICES]}
    return add_dataset(
        task("t1", follow_up=follow_up), task("t2", PRICES), task("t3"), task("goldless", None)
    )


@pytest.fixture
def homework(room, dataset):
    tasks = [(dataset, name) for name in ("t2", "t1", "t3")]
    return room.create_assignment("Week 1", tasks, closes=now() + timedelta(days=7))


def best(room, assignment, guest, place=1):
    lines = room.board(assignment, place).standings
    return next(each.best for each in lines if each.guest.id == guest.guest.id)


def test_a_guest_goes_through_the_list_in_its_order(join, homework, dataset):
    ann = join()
    assert ann.assignments() == [homework] and ann.progress(homework).next_task().task.name == "t2"
    (first := ann.start_session(dataset, "t2")).act("submit_sql", sql=PRICES)
    (second := ann.start_session(dataset, "t1")).act("submit_sql", sql=NAMES)
    progress = ann.progress(homework)
    assert [(e.session, e.reward, e.solved, e.done) for e in progress.tasks] == [
        (first.id, 0.7, True, True),
        (second.id, 0.7, False, False),
        (None, 0, False, False),
    ]
    following = [progress.next_task(each).task.name for each in homework.tasks]
    assert following == ["t1", "t3", "t1"]
    assert ann.assignment_of(first.id) == homework
    assert ann.assignment_of(ann.start_session("demo", "cafe_1").id) is None


def test_moves_count_until_the_clock_closes_it(room, join, homework, dataset):
    ann = join()
    (session := ann.start_session(dataset, "t1")).act("submit_sql", sql=NAMES)
    closes = room.open_assignment(homework, closes=now() + timedelta(seconds=0.5)).closes
    news = ann.news()
    time.sleep(max(0, (closes - now()).total_seconds()))
    assert ann.news() != news and not ann.assignments() and ann.assignments(closed=True)
    session.act("submit_sql", sql=PRICES)
    ann.start_session(dataset, "t3").act("submit_sql", sql=NAMES)
    counted = best(room, homework, ann)
    assert (session.view().state.reward, counted.view.state.reward, counted.late) == (1, 0.7, True)
    room.open_assignment(homework)
    assert best(room, homework, ann).view.state.reward == 0.7 and not best(room, homework, ann, 2)


def test_a_move_counts_from_when_it_was_made_however_long_it_ran():
    opens = now()
    period = Period(
        opens=opens, closes=opens + timedelta(seconds=60), mode=Mode.AGENTIC, patience=3
    )
    assignment = Assignment(id="a", name="A", tasks=(), periods=(period,))

    def move(ended, seconds):
        at, action = opens + timedelta(seconds=ended), Action.of("get_schema")
        return Observed(action=action, observation="", at=at, seconds=seconds)

    assert assignment.counted([move(1, 0), move(65, 6), move(66, 1), move(67, 0)]) == 2


def test_a_session_that_waited_goes_on_once_it_is_reopened(room, join, homework, dataset):
    (session := (ann := join()).start_session(dataset, "t1")).act("submit_sql", sql=NAMES)
    room.close_assignment(homework)
    room.open_assignment(homework, closes=now() + timedelta(days=1))
    session.act("submit_sql", sql=PRICES)
    found = best(room, homework, ann)
    assert (found.view.state.reward, found.late, found.knew_gold) == (1, False, False)


def test_a_second_try_is_marked_only_if_the_gold_was_on_show(room, join, homework, dataset):
    ann, bo = join("Ann"), join("Bo")
    for each in (ann, bo):
        each.start_session(dataset, "t1").end()
    room.edit_assignment(homework, patience=3, mode="c")
    ann.start_session(dataset, "t1", mode="c").act("submit_sql", sql=NAMES)
    room.close_assignment(homework)
    room.open_assignment(homework)
    bo.start_session(dataset, "t1", mode="c").act("submit_sql", sql=NAMES)
    assert [best(room, homework, each).knew_gold for each in (ann, bo)] == [False, True]


def test_no_change_loses_a_result(workspace, room, join, homework, dataset):
    (ann := join()).start_session(dataset, "t1").act("submit_sql", sql=NAMES)
    kept = best(room, homework, ann)
    changes = [
        lambda: room.edit_assignment("Week 1", name="Week one", patience=9, hints=True),
        lambda: room.open_assignment(homework, closes=now() + timedelta(days=30)),
        lambda: room.edit_assignment(homework, tasks=[(dataset, "t2")]),
        lambda: room.edit_assignment(homework, tasks=homework.tasks),
        lambda: room.close_assignment(homework),
        lambda: room.edit_assignment(homework, mode="c"),
        lambda: room.remove_assignment(homework),
    ]
    for change in changes:
        news = ann.news()
        assert change() and ann.news() != news
    assert not (room.assignments() or ann.assignments() or ann.assignments(closed=True))
    assert not room.restore_assignment(homework.id).is_open
    with Workspace(workspace.home) as restarted:
        assert best(restarted.classroom, "Week one", ann) == kept
    assert room.assignment(homework).terms.model_dump(include={"mode", "patience"}) == {
        "mode": "c",
        "patience": 9,
    }


def test_a_set_task_is_played_only_on_its_terms(room, join, homework, dataset):
    ann = join()
    for terms in ({"patience": 100}, {"mode": "c"}):
        with pytest.raises(NotAllowedError, match="only as the host set it"):
            ann.start_session(dataset, "t1", **terms)
        refused = {each.name for each in ann.task_cards(dataset, **terms) if each.refusal}
        assert refused == {"t1", "t2", "t3"}
    assert not any(each.refusal for each in ann.task_cards(dataset))
    patient = room.create_assignment("Patient", [(dataset, "t1")], patience=100)
    (session := ann.start_session(dataset, "t1", patience=100)).act("submit_sql", sql=NAMES)
    assert best(room, homework, ann) is None and ann.progress(homework).tasks[1].reward == 0
    assert best(room, patient, ann, 0).view.state.reward == 0.7
    assert ann.assignment_of(session.id) == patient
    assert ann.assignment_of(ann.start_session(dataset, "t1").id) == homework


def test_a_removed_dataset_leaves_a_guest_their_tries_but_no_gold(
    workspace, room, join, add_dataset
):
    room.create_assignment("Lost", [(dataset := add_dataset(task()), "t1")])
    (session := (ann := join()).start_session(dataset, "t1")).act("submit_sql", sql=NAMES)
    workspace.remove_dataset(dataset)
    again = ann.session(session.id)
    assert (again.view().state.reward, again.withheld_by()) == (0.7, "Lost")
    with pytest.raises(NotAllowedError, match="withheld"):
        again.review()


def test_a_live_task_leaves_homework_open(room, join, homework, dataset):
    room.assign(dataset, "t1")
    live = room.assign(dataset, "t3")
    assert join().assignments() == [live, homework]
    room.unassign()
    assert [each for each in room.assignments() if each.is_open] == [homework]


def test_a_closing_time_is_one_moment_in_every_zone(room, homework):
    there = (now() + timedelta(days=1)).astimezone(timezone(timedelta(hours=5, minutes=45)))
    for given in (there, there.astimezone().replace(tzinfo=None)):
        assert room.open_assignment(homework, closes=given).closes == there


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": " "}, "A name takes"),
        ({"tasks": []}, "1 to 100 tasks"),
        ({"tasks": ["t1"]}, "with its dataset"),
        ({"tasks": [("demo", "absent")]}, "absent"),
        ({"closes": now()}, "has passed"),
        ({"patience": -1}, "Patience must be"),
        ({"user": "person"}, "scripted or a model"),
        ({"user": "oracle"}, "scripted or a model"),
        ({"user": "model"}, "once guests may call"),
    ],
)
def test_a_bad_assignment_is_refused_whole(
    room, dataset, options, message, model_server, monkeypatch
):
    monkeypatch.setenv("OPENAI_MODEL", "big")
    with pytest.raises(InputError, match=message):
        room.create_assignment(**{"name": "Bad", "tasks": [(dataset, "t1")]} | options)
    assert not room.assignments()


def test_a_task_with_no_gold_cannot_be_set(room, dataset):
    with pytest.raises(InputError, match="goldless cannot be set"):
        room.create_assignment("Bad", [(dataset, "t1"), (dataset, "goldless")])


def test_an_assignment_outlasts_its_dataset(workspace, room, join, add_dataset):
    assignment = room.assign(dataset := add_dataset(task()), "t1")
    (ann := join()).start_session(dataset, "t1").act("submit_sql", sql=NAMES)
    (ended := ann.start_session(dataset, "t1")).end()
    workspace.remove_dataset(dataset)
    (line,) = ann.progress(room.edit_assignment(assignment, tasks=assignment.tasks)).tasks
    assert (line.request, line.reward, ended.withheld_by()) == ("", 0.7, "t1")
