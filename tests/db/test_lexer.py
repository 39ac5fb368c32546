import pytest
from hypothesis import given
from hypothesis import strategies as st

from birdplay.db.lexer import split

STATEMENTS = [
    "SELECT 'a;b', \"c;d\";",
    r"SELECT E'it\'s;', 'ends in \';",
    "SELECT 1 /* a /* nested; */ comment; */ + 2;",
    "SELECT 1 -- no; end\n+ 2;",
    "DO $x$ BEGIN PERFORM $$;$$; END $x$;",
    "SELECT a$b$c FROM t;",
    "CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2);",
    "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;",
]


@given(st.lists(st.sampled_from(STATEMENTS)), st.sampled_from(["", "\n", " ; ", "-- ;\n", "/*;*/"]))
def test_statements_come_back_as_they_were_joined(statements, gap):
    assert [each.text for each in split(gap.join(statements))] == statements


@given(st.text("'\"$;/*-\\()eE \nx", max_size=30))
def test_any_text_splits_into_pieces_of_itself(text):
    assert all(text[each.start : each.end] == each.text for each in split(text))


@pytest.mark.parametrize(
    ("text", "expected"), [("((select 1))", True), ("/* c */ WITH", True), ("commit", False)]
)
def test_only_a_query_may_be_a_read(text, expected):
    assert split(text)[0].may_be_read is expected
