import pytest
from hypothesis import given
from hypothesis import strategies as st

from birdplay.db.clauses import diff_clauses, diff_lines
from birdplay.db.result import Column, Result
from birdplay.debugging.alignment import Mark, align
from birdplay.tasks.dataset import Dialect

TEXT, NUMERIC = 25, 1700


def result(names, *rows, oid=TEXT):
    return Result(tuple(Column(name, oid) for name in names), tuple(map(tuple, rows)))


def marks(answer, gold, ordered=False):
    return [
        (line.mark, line.gold, line.answer)
        for line in align(answer, gold, 2, ordered=ordered).lines
    ]


def test_rows_are_missing_extra_or_changed_in_the_golds_order():
    gold, answer = result("kv", "a1", "b2", "c3"), result("kv", "a1", "x9", "c4")
    assert marks(answer, gold) == [
        ("same", 0, 0),
        ("extra", None, 1),
        ("missing", 1, None),
        ("changed", 2, 2),
    ]
    assert align(answer, gold, 2, ordered=False).differing_columns == ["v"]


def test_only_the_fewest_rows_count_as_moved_and_only_if_order_counts():
    gold, answer = result("k", *"abcd"), result("k", *"bcda")
    assert [mark for mark, *_ in marks(answer, gold, True)] == ["moved", "same", "same", "same"]
    assert {mark for mark, *_ in marks(answer, gold)} == {"same"}


@pytest.mark.parametrize(
    ("gold", "answer", "moved"),
    [
        ("abc", "cba", "ac"),
        ("abcde", "edcba", "abde"),
        ("abcde", "decab", "abde"),
        ("abcdef", "fbcdea", "af"),
        ("abc", "xyzcba", "ac"),
        ("aabcc", "ccbaa", "aacc"),
    ],
)
def test_a_row_that_keeps_its_place_is_not_marked_as_moved(gold, answer, moved):
    found = marks(result("k", *answer), result("k", *gold), True)
    assert "".join(gold[row] for mark, row, _ in found if mark == "moved") == moved


@given(st.permutations("abcdefg"))
def test_the_rows_that_are_not_moved_are_in_order_and_include_those_in_place(answer):
    lines = marks(result("k", *answer), result("k", *"abcdefg"), True)
    kept = [theirs for mark, _, theirs in lines if mark == "same"]
    assert kept == sorted(kept) and {a for _, g, a in lines if g == a} <= set(kept)


def test_columns_pair_by_their_values_whatever_their_names():
    found = align(result("xyz", "1aq", "2bq"), result("kv", "a1", "b2"), 2, ordered=True)
    assert found.columns == ((0, 1), (None, 2), (1, 0))
    assert (found.extra_columns, found.counts) == (["z"], {Mark.SAME: 2})


def test_numbers_differ_only_at_the_places_that_are_compared():
    gold, answer = result("n", ["1.001"], oid=NUMERIC), result("n", ["1.002"], oid=NUMERIC)
    assert [align(answer, gold, p, ordered=False).lines[0].mark for p in (2, None)] == [
        "same",
        "changed",
    ]


def test_rows_that_differ_only_in_case_pair_with_each_other():
    assert marks(result("k", *"ab"), result("k", *"BA")) == [("changed", 0, 1), ("changed", 1, 0)]


def test_of_two_long_definitions_only_what_differs_is_kept():
    found = diff_lines("view", "SELECT a,\n  b - x\nFROM t", "SELECT a,\n b - y\nFROM t")
    assert (found.answer[-1], found.gold[-1], found.gold[0].text) == (
        ("x", True),
        ("y", True),
        "b -",
    )


def test_ten_thousand_changed_rows_are_paired_by_their_keys():
    gold = result("kv", *((str(n), str(n % 7)) for n in range(10_000)))
    answer = result("kv", *((str(n), "x") for n in reversed(range(10_000))))
    assert marks(answer, gold) == [("changed", n, 9_999 - n) for n in range(10_000)]


@st.composite
def results(draw):
    names = draw(st.text("abc", max_size=3))
    row = st.tuples(*[st.sampled_from(["x", "y", "z", None])] * len(names))
    return result(names, *draw(st.lists(row, max_size=6)))


@given(results(), results(), st.booleans())
def test_every_row_and_column_is_shown_once(answer, gold, ordered):
    found = align(answer, gold, 2, ordered=ordered)
    for side, each in (("gold", gold), ("answer", answer)):
        for parts, count in ((found.lines, len(each.rows)), (found.columns, len(each.names))):
            shown = [getattr(part, side) for part in parts]
            assert sorted(n for n in shown if n is not None) == list(range(count))


def differing(answer, gold):
    return {
        each.label: tuple(
            "".join(p.text for p in side if p.differs) for side in (each.answer, each.gold)
        )
        for each in diff_clauses(answer, gold, Dialect.POSTGRES)
        if not each.same
    }


@pytest.mark.parametrize(
    ("answer", "gold", "expected"),
    [
        ("select A -- why\nfrom t;", "SELECT a FROM T", {}),
        (
            "SELECT p.a, pets.b FROM people p JOIN pets ON p.id = pets.own WHERE p.c = 1",
            "SELECT T1.a, T2.b FROM people AS T1 INNER JOIN pets AS T2 ON T1.id = T2.own "
            "WHERE T1.c = 2",
            {"WHERE": ("1", "2")},
        ),
        (
            "SELECT x.a FROM t x JOIN u y ON x.id = y.id",
            "SELECT x.a FROM t y JOIN u x ON y.id = x.id",
            {"SELECT": ("x", "x")},
        ),
        (
            "SELECT x.a FROM t x JOIN t y ON x.up = y.id",
            "SELECT q.a FROM t p JOIN t q ON p.up = q.id",
            {"SELECT": ("x", "q")},
        ),
        (
            "SELECT a FROM t WHERE b = 'X'",
            "SELECT a FROM t WHERE b = 'x'",
            {"WHERE": ("'X'", "'x'")},
        ),
        ("SELECT a FROM t", "SELECT a FROM t order  by a", {"ORDER BY": ("", "order  by a")}),
        (
            "SELECT (SELECT 1 FROM u) FROM t",
            "SELECT (SELECT 1 FROM v) FROM t",
            {"SELECT": ("u", "v")},
        ),
        ("SELECT a IS DISTINCT FROM b", "SELECT a IS DISTINCT FROM c", {"SELECT": ("b", "c")}),
        (
            "WITH a AS (SELECT 1), b AS (SELECT 2 WHERE x) SELECT 3",
            "WITH a AS (SELECT 1), b AS (SELECT 2 WHERE y) SELECT 4",
            {"b · WHERE": ("x", "y"), "SELECT": ("3", "4")},
        ),
        (
            "DELETE FROM t; UPDATE u SET a = 1",
            "DELETE FROM t; UPDATE u SET a = 2",
            {"Statement 2 · SET": ("1", "2")},
        ),
        ("SELECT 'open FROM t", "SELECT 1", {"SELECT": ("'open FROM t", "1")}),
    ],
)
def test_only_the_clauses_that_differ_are_marked(answer, gold, expected):
    assert differing(answer, gold) == expected


WORDS = [
    "SELECT",
    "FROM",
    "WITH",
    "RECURSIVE",
    "AS",
    "(",
    ")",
    ",",
    ";",
    "a",
    "b",
    "'x'",
    "$$",
    "DO",
    "SHOW",
    "EXECUTE",
    "ORDER",
    "BY",
    "UNION",
]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join)


@given(TEXTS, TEXTS)
def test_no_word_of_any_text_is_lost_or_doubled(answer, gold):
    def letters(text):
        return sorted(text.replace(";", "").replace(" ", ""))

    clauses = diff_clauses(answer, gold, Dialect.POSTGRES)
    for side, text in (("answer", answer), ("gold", gold)):
        assert letters("".join(p.text for each in clauses for p in getattr(each, side))) == letters(
            text
        )
