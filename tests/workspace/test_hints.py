import re

import pytest

from birdplay.errors import NotAllowedError
from birdplay.workspace.access import class_session
from tests.support import task

GOLD = "SELECT name FROM items WHERE price >= 2 ORDER BY price DESC"
FAULTS = {
    "SELECT name FROM items WHERE price < 2 ORDER BY price DESC": "Look at the WHERE clause.",
    "SELECT name FROM items ORDER BY price DESC": "Look at the WHERE clause.",
    "SELECT id FROM items WHERE price >= 2 ORDER BY price DESC": "Look at the SELECT list.",
    "SELECT id FROM items WHERE price < 2 ORDER BY price DESC": "the SELECT list and at the WHERE",
    f"{GOLD} LIMIT 0": "how many rows you keep",
    "SELECT 1": "",
}


@pytest.fixture(scope="module")
def dataset(add_dataset):
    return add_dataset(task("t1", GOLD))


@pytest.fixture
def practice(room, dataset):
    return room.create_assignment("Practice", [(dataset, "t1")], hints=True)


@pytest.mark.parametrize(("sql", "named"), FAULTS.items())
def test_a_hint_names_the_clause_and_nothing_of_the_gold(join, practice, dataset, sql, named):
    (session := join().start_session(dataset, "t1")).act("submit_sql", sql=sql)
    assert named in (text := session.take_hint())
    assert not re.search(r"name|items|price|DESC|[\d<>=]", text)


def test_hints_are_counted_over_all_tries_and_recorded(room, join, practice, dataset):
    ann, offers = join(), []
    for _ in range(4):
        session = ann.start_session(dataset, "t1")
        assert session.hint_offer() is None
        session.act("submit_sql", sql="SELECT name FROM items")
        offers.append(session.hint_offer())
        if offers[-1].left:
            assert session.take_hint() == session.take_hint() == session.hint_offer().text
    assert offers == [("", 3), ("", 2), ("", 1), ("", 0)]
    with pytest.raises(NotAllowedError, match="taken your 3 hints"):
        session.take_hint()
    (line,) = room.board(practice).standings
    assert [each.hints for each in line.tries] == [1, 1, 1, 0]
    assert session.view().state.budget_left == session.view().budget - 3


def test_no_hint_helps_where_it_is_not_allowed_or_not_counted(room, join, dataset):
    earlier = (ann := join()).start_session(dataset, "t1")
    room.create_assignment("Practice", [(dataset, "t1")], hints=True)
    during = ann.start_session(dataset, "t1")
    for each in (earlier, during):
        each.act("submit_sql", sql="SELECT name FROM items")
    assert during.hint_offer() and not earlier.hint_offer()
    room.create_assignment("Exam", [(dataset, "t1")])
    with pytest.raises(NotAllowedError, match="allows them"):
        during.take_hint()


def test_a_search_that_runs_out_of_time_still_gives_words(join, practice, dataset, monkeypatch):
    monkeypatch.setattr(class_session, "MAX_HINT_SECONDS", 0)
    (session := join().start_session(dataset, "t1")).act("submit_sql", sql="SELECT name FROM items")
    assert "No one clause" in session.take_hint()
