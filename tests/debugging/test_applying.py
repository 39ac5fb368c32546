from itertools import permutations

import pytest

from birdplay.debugging.applying import placed
from birdplay.debugging.repair.edit import Edit, Splice

SQL = "SELECT '🐦', name FROM people WHERE age > 60 AND city = 'oslo'"


def edit(old, new):
    start = SQL.index(old) if old else len(SQL)
    span = (start, start + len(old))
    splices = (Splice(span=span, text=new),)
    return Edit(kind="filter", old=old, new=new, clause="WHERE", span=span, splices=splices)


EDITS = (edit(">", ">="), edit("'oslo'", "'Oslo'"), edit("", " ORDER BY 1"), edit("", " LIMIT 1"))
REPAIRED = "SELECT '🐦', name FROM people WHERE age >= 60 AND city = 'Oslo' ORDER BY 1 LIMIT 1"


def test_edits_apply_in_any_order_and_the_marks_of_the_others_stay_right():
    for order in permutations(range(len(EDITS))):
        text = SQL
        for count, number in enumerate(order):
            found = placed(EDITS, SQL, REPAIRED, text)
            assert found.holds
            assert {n for n, each in enumerate(found.places) if each.applied} == set(order[:count])
            for each, place in zip(EDITS[:2], found.places, strict=False):
                assert place.applied or text[slice(*place.span)] == each.old
            text = found.places[number].result
        assert text == REPAIRED


@pytest.mark.parametrize(
    "typed",
    [
        f"-- {SQL}\n{SQL}",
        f"/* {SQL} */ {SQL}",
        SQL.replace("name", "name, 1 > 2"),
        SQL.replace(" ", "\r\n  "),
        SQL.lower(),
    ],
)
def test_what_was_typed_elsewhere_is_kept(typed):
    place = placed(EDITS, SQL, REPAIRED, typed).places[0]
    at = typed.rindex(">")
    assert (place.span, place.result) == ((at, at + 1), f"{typed[:at]}>={typed[at + 1 :]}")


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        (SQL.replace("age", "height"), 0),
        (SQL.replace("60", "59"), 0),
        (SQL.replace(">", "<="), 0),
        (SQL.replace("WHERE", "-- WHERE"), 0),
        (SQL.replace("oslo", "Bergen"), 1),
        (SQL + " LIMIT 5", 3),
        (SQL + " -- why", 3),
        (SQL + ";", 3),
        ("", 0),
    ],
)
def test_an_edit_whose_place_was_typed_in_is_not_offered(typed, number):
    found = placed(EDITS, SQL, REPAIRED, typed)
    assert not found.holds and found.places[number] == (False, None, None)


def test_an_edit_that_only_adds_is_marked_on_the_word_before():
    assert SQL[slice(*placed(EDITS, SQL, REPAIRED, SQL).places[3].span)] == "'oslo'"


def test_edits_that_do_not_add_up_are_applied_one_at_a_time():
    edits = (edit(" WHERE age > 60 AND city = 'oslo'", ""), edit("", " AND id = 1"))
    repaired = "SELECT '🐦', name FROM people WHERE id = 1"
    first, second = placed(edits, SQL, repaired, SQL).places
    assert second.result == f"{SQL} AND id = 1"
    after = placed(edits, SQL, repaired, first.result)
    assert not after.holds and after.places[1].result is None
