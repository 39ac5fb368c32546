import csv
import html
import io
import json
import threading
from functools import partial

import pytest

from birdplay.errors import CancelledError, InputError
from birdplay.store.guests import Guest
from birdplay.workspace.classroom.board import Boards
from birdplay.workspace.classroom.grade_files import as_csv
from birdplay.workspace.classroom.gradebook import Column, Gradebook, Mark, Row
from tests.importing.test_answers import written
from tests.support import run_birdplay, task

RIGHT, PRICES, WRONG = "SELECT name FROM items", "SELECT price FROM items", "SELECT 1"
FOLLOW_UP = {"query": "And their prices?", "sol_sql": [PRICES]}


@pytest.fixture(scope="module")
def dataset(add_dataset):
    return add_dataset(task("t1"), task("t2", follow_up=FOLLOW_UP), task("t3"))


@pytest.fixture
def week(room, dataset, name):
    yield room.create_assignment(f"Week {name}", [(dataset, "t1"), (dataset, "t2")])
    for each in room.assignments():
        room.remove_assignment(each)


def play(guest, dataset, name, *submissions, ask=0, **terms):
    session = guest.start_session(dataset, name, **terms)
    for _ in range(ask):
        session.act("ask_user", question="Which things?")
    for sql in submissions:
        session.act("submit_sql", sql=sql)
    return session


def marks(room, assignment, guest):
    rows = room.gradebook(assignment).rows
    return next(each for each in rows if each.guest.id == guest.guest.id).marks


def test_a_cell_adds_up_a_students_tries(room, join, dataset, week):
    ann, bo, cy = join("Ann"), join("Bo"), join("Cy")
    play(ann, dataset, "t2")
    play(ann, dataset, "t2", WRONG, ask=1).end()
    play(ann, dataset, "t2", RIGHT, PRICES, ask=2)
    play(ann, dataset, "t2", RIGHT)
    play(ann, dataset, "t1", RIGHT)
    play(bo, dataset, "t1", ask=1)
    play(cy, dataset, "t1")
    book = room.gradebook(week.name)
    assert [each[:2] for each in book.columns] == [("t1", 0.7), ("t2", 1.0)]
    assert [each.marks for each in book.rows] == [
        (Mark(0.7, 0.7, 1, 3, 0), Mark(1.0, 0, 3, 18, 3)),
        (Mark(0, 0, 1, 2, 1), Mark()),
        (Mark(), Mark()),
    ]
    assert [each.total for each in book.rows[::2]] == [Mark(1.7, 0.7, 4, 21, 3), Mark()]


def test_a_session_is_read_again_only_when_it_has_moved(room, join, dataset, week, monkeypatch):
    moving = play(ann := join(), dataset, "t1", WRONG)
    play(ann, dataset, "t2", WRONG)
    room.gradebook(week)
    read, real = [], Boards._read
    monkeypatch.setattr(Boards, "_read", lambda *given: read.append(given[1]) or real(*given))
    moving.act("submit_sql", sql=RIGHT)
    assert (room.gradebook(week).rows[0].total.best, room.board(week).totals["Finished"]) == (
        0.7,
        1,
    )
    assert read == [moving.id]


def test_late_work_is_noted_and_a_task_counts_for_the_assignment_then_open(
    room, join, dataset, week
):
    ann, bo, cy = join("Ann"), join("Bo"), join("Cy")
    under_way = play(ann, dataset, "t2", RIGHT)
    room.close_assignment(week)
    under_way.act("submit_sql", sql=PRICES)
    play(bo, dataset, "t1", RIGHT)
    resit = room.create_assignment("Resit", [(dataset, "t1")])
    play(cy, dataset, "t1", RIGHT)
    late = ("late work not counted",)
    assert marks(room, week, ann)[1] == Mark(0.7, 0.7, 1, 3, 0, late)
    assert (marks(room, week, bo)[0], marks(room, week, cy)[0]) == (Mark(remarks=late), Mark())
    assert (marks(room, resit, bo), marks(room, resit, cy)[0].best) == ((Mark(),), 0.7)
    course = room.gradebook()
    assert [each[:2] for each in course.columns[-2:]] == [(week.name, 1.7), ("Resit", 0.7)]
    assert [[e.best for e in marks(room, None, who)[-2:]] for who in (ann, bo, cy)] == [
        [0.7, None],
        [None, None],
        [None, 0.7],
    ]


def test_results_outlast_their_dataset(workspace, room, join, add_dataset, tmp_path, week):
    lost = room.create_assignment("Lost", [(gone := add_dataset(task("t1")), "t1")])
    play(ann := join(), gone, "t1", "SELECT price FROM items", RIGHT)
    workspace.remove_dataset(gone)
    assert (marks(room, lost, ann)[0].best, room.gradebook(lost).possible) == (0.7, 0.7)
    room.explain_faults(lost)
    assert [each.label for each in room.summary(lost).faults] == ["Other values"]
    with pytest.raises(InputError, match="has been removed"):
        room.handout(lost)
    with pytest.raises(InputError, match="has been removed"):
        room.mark_answers(lost, written(tmp_path, {"Bo_t1.sql": RIGHT}))


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def test_csv_keeps_names_as_text_and_tells_nothing_from_zero():
    names = ["=1+1", "007", "-5", "1e5", "March 1", "TRUE", 'Zoë "Z", Jr', "May", "R2D2"]
    cells = Mark(0, 0, 1, 3, 0, ("late",)), Mark()
    rows = tuple(Row(Guest(name, name, None, 0), cells) for name in names)
    book = Gradebook("Week 1", (Column("t1", 0.7, ""), Column("@t2", 1, "")), rows)
    header, *lines = rows_of(content := as_csv(book))
    assert content.startswith(b"\xef\xbb\xbf")
    assert [each[0] for each in lines] == [f"'{each}" for each in names[:6]] + names[6:]
    line = dict(zip(header, lines[0], strict=True))
    wanted = "Possible", "Total best", "t1 best", "t1 coins", "'@t2 best", "Remarks"
    assert [line[each] for each in wanted] == ["1.7", "0", "0", "3", "", "t1: late"]
    assert rows_of(as_csv(book, "moodle"))[1:3] == [["'=1+1", "0", "", "0"], ["007", "0", "", "0"]]
    assert as_csv(book, "canvas").splitlines()[:3] == [
        b'"Student","ID","SIS User ID","SIS Login ID","Section","Week 1"',
        b'"Points Possible",,,,,1.7',
        b'"\'=1+1",,,,,0',
    ]


def test_answer_files_are_marked_once_and_for_one_assignment(
    workspace, room, join, dataset, week, tmp_path, name
):
    ann = join("Ann")
    both = f"-- t2\n{RIGHT}\n-- follow-up\n{PRICES}"
    files = {
        f"{ann.guest.name.upper()}.sql": f"-- t1\n{RIGHT}\n-- t1 follow-up\n{RIGHT}\n{both}",
        f"{name}/t2.sql": WRONG,
        f"{name}/t2_followup.sql": PRICES,
        f"{name}/t3.sql": RIGHT,
    }
    room.close_assignment(week)
    other = room.create_assignment("Other", [(dataset, "t1")])
    path, before = written(tmp_path, files), room.gradebook(week)
    planned = room.match_answers(week, path)
    assert (planned.newcomers, len(planned.answers), room.gradebook(week)) == ([name], 3, before)
    assert [each.reason for each in planned.left_out] == [
        "t1 has no follow-up.",
        "t3 is not a task of this assignment.",
    ]
    done = room.mark_answers(week, path)
    assert [each.reward for each in done.answers] == [0.7, 1.0, 0]
    assert not room.mark_answers(week, path).unmarked
    assert marks(room, week, ann)[1] == Mark(1, 1, 1, remarks=("handed in",))
    assert marks(room, other, ann) == (Mark(),)
    steps = workspace.session(done.answers[2].session).view().steps
    assert [(e.args.get("sql"), e.accepted) for e in steps[:2]] == [(WRONG, True), (PRICES, False)]
    room.mark_answers(week, written(tmp_path, {f"{name}/t2.sql": RIGHT}))
    assert room.gradebook(week).mark(name, "t2") == Mark(1, 0, 2, remarks=("handed in",))


def test_who_a_name_in_the_files_is_need_be_said_only_once(room, join, week, tmp_path):
    ann = join("Ann").guest.name
    path = written(tmp_path, {f"{ann} Lee_t1.sql": RIGHT})
    assert room.match_answers(week, path).students == [(f"{ann} Lee",) * 2 + (True, [ann], False)]
    room.mark_answers(week, path, students={f"{ann} Lee": ann})
    again = room.mark_answers(week, path)
    assert (again.newcomers, again.unmarked, again.answers[0].student) == ([], [], ann)


def test_a_fork_repeats_no_cost_and_inherits_no_automatic_pass(room, join, dataset, week):
    room.close_assignment(week)
    room.allow(gold=True)
    ann, bo = join("Ann"), join("Bo")
    watched = bo.start_session(dataset, "t2", agent="oracle")
    watched.run_in_background().result()
    (own := play(ann, dataset, "t2", RIGHT, ask=1)).end()
    for guest, session in ((ann, own), (bo, watched)):
        first_pass = next(n for n, e in enumerate(session.view().steps) if e.follow_up)
        fork = guest.debugger.fork(guest.debugger.case(session.id), first_pass + 1)
        fork.act("submit_sql", sql=PRICES)
    lines = {e.guest.id: Mark.of(e) for e in room.board().standings}
    assert lines[ann.guest.id] == Mark(1, 0.7, 2, 8, 1, ("had seen the gold",))
    assert lines[bo.guest.id] == Mark()


def test_a_marking_is_undone_with_the_students_that_only_it_brought(
    room, join, dataset, week, tmp_path, name
):
    play(ann := join("Ann"), dataset, "t1", WRONG)
    idle, before = join("Idle"), room.gradebook(week)
    known = (ann.guest.name, idle.guest.name, f"{name} Kept", f"{name} Stray")
    wrong = written(tmp_path / "wrong", {f"{each}/t1.sql": RIGHT for each in known})
    room.mark_answers(week, wrong)
    room.mark_answers(week, written(tmp_path, {f"{name} Kept/t2.sql": RIGHT}))
    marked = room.gradebook(week)
    later, first = room.markings(week)
    assert (len(first.sessions), later.students) == (4, [f"{name} Kept"])
    room.undo_marking(first)
    book = room.gradebook(week)
    assert {each.student for each in book.rows} == set(known[:3])
    assert (book.mark(known[0], "t1").best, book.mark(known[2], "t2").best) == (0, 0.7)
    room.mark_answers(week, wrong)
    assert [e.marks for e in room.gradebook(week).rows] == [e.marks for e in marked.rows]
    for each in room.markings(week):
        room.undo_marking(each)
    assert room.gradebook(week) == before


def test_marking_is_strict_and_a_cancel_stores_nothing(room, add_dataset, tmp_path, week, name):
    gold = "SELECT count( DISTINCT price) FROM items"
    strict = room.create_assignment("Strict", [(add_dataset(task(gold=gold)), "t1")])
    files = {f"{name} a.sql": "SELECT count(price) FROM items", f"{name} b.sql": gold}
    path, guests, cancel = written(tmp_path, files), room.guests(), threading.Event()
    with pytest.raises(CancelledError):
        room.mark_answers(strict, path, on_progress=lambda *_: cancel.set(), cancel=cancel)
    assert room.guests() == guests
    assert [each.reward for each in room.mark_answers(strict, path).answers] == [0, 0.7]


def test_the_handout_gives_nothing_away(workspace, room, week):
    demo = workspace.dataset("demo")
    whole = room.create_assignment("<b>All</b>", [("demo", each.key) for each in demo.tasks])
    page = " ".join(html.unescape(source := room.handout(whole).decode()).split())

    def holds(text):
        return " ".join(text.split()) in page

    assert "<b>All</b>" not in source and "http" not in source and "\\frac" not in source
    for each in demo.tasks:
        knowledge = demo.database(each.selected_database).knowledge
        hidden = [f"{e.knowledge}.</b>" for e in knowledge if e.id in each.deleted_knowledge]
        secrets = [each.query, *each.sol_sql, *each.phase(2).gold, *hidden]
        secrets += (e.clarification for e in each.costly_ambiguities if len(e.clarification) > 40)
        assert holds(each.request) and not list(filter(holds, secrets))
    assert holds("CREATE TABLE customers") and holds("Item Margin.</b>")
    assert b"Follow-up." not in room.handout(whole, follow_ups=False)


def test_the_summary_counts_students_and_keeps_the_gold_until_it_may_go(
    workspace, room, join, week
):
    hours = room.create_assignment("Hours", [("demo", "cafe_3")])
    chosen = workspace.dataset("demo").task("cafe_3")
    ann, bo, cy = join("Ann"), join("Bo"), join("Cy")
    session = play(ann, "demo", "cafe_3")
    session.act("ask_user", question="When are the busy hours?")
    session.act("submit_sql", sql=chosen.sol_sql[0])
    limited = f"{chosen.sol_sql[0].rstrip().rstrip(';')} LIMIT 1"
    play(bo, "demo", "cafe_3", limited, "SELECT nothing")
    play(cy, "demo", "cafe_3", limited)
    before = room.summary(hours)
    assert [each[2:4] for each in before.missed if "busy" in each.term] == [(2, 3)]
    assert (before.asking, before.unexplained) == ([(0, 2, 0), (1, 1, 0.7)], 1)
    assert before.faults == [("Missing rows", 2, ["cafe_3"], "")]
    room.explain_faults(hours)
    after, revealed = room.summary(hours), room.summary(hours, reveal=True)
    assert (after.faults, after.unexplained) == ([("How many rows to keep", 2, ["cafe_3"], "")], 0)
    assert not any(each.meaning for each in after.missed) and ann.guest.name not in repr(revealed)
    assert all(each.meaning for each in revealed.missed) and "LIMIT" in revealed.faults[0].example
    assert room.summary(room.close_assignment(hours)) == revealed


def test_the_commands_mark_print_and_export(workspace, room, week, tmp_path, name):
    birdplay = partial(run_birdplay, workspace.home)
    path = written(tmp_path, {f"{name}_t1.sql": RIGHT})
    assert f"New to the class: {name}" in birdplay("mark", week.name, path, "--preview").stdout
    assert json.loads(birdplay("mark", week.name, path, "--json").stdout)["marked"] == 1
    out = tmp_path / "grades.csv"
    book = json.loads(birdplay("gradebook", week.id, "--out", out, "--json").stdout)
    assert [each["best"] for each in book["students"][-1]["marks"]] == [0.7, None]
    assert rows_of(out.read_bytes())[-1][:3] == [name, "1.7", "0.7"]
    birdplay("handout", week.name, "--out", page := tmp_path / "week.html")
    assert "And their prices?" in page.read_text("utf-8")
