import pytest

from birdplay.grading.needed_columns import needed_columns
from tests.support import task

SCRIPT = """
CREATE TABLE book (id int, name text, "Unit Price" real, doc text);
CREATE TABLE loan (id int, book_id int, reader text);
"""


@pytest.fixture(scope="module")
def read(workspace, add_dataset, add_sqlite):
    names = add_dataset(task(), dumps={"a.sql": SCRIPT}), add_sqlite(task(), script=SCRIPT)
    databases = [workspace.dataset(name).database("shop") for name in names]
    return lambda sql: [
        needed_columns([sql], each.dialect, workspace._services.tables(each)) for each in databases
    ]


@pytest.mark.parametrize(
    ("sql", "wanted"),
    [
        ("SELECT Name FROM BOOK", {"book": "name"}),
        ("SELECT count(*) FROM book;", {"book": ""}),
        ("SELECT * FROM loan", {"loan": "id,book_id,reader"}),
        ('SELECT "Unit Price" AS id FROM book ORDER BY id', {"book": '"Unit Price"'}),
        ("SELECT reader FROM book JOIN loan USING (id)", {"book": "id", "loan": "id,reader"}),
        (
            "SELECT name FROM book loan WHERE EXISTS (SELECT * FROM loan l WHERE book_id = loan.id)",
            {"book": "id,name", "loan": "book_id"},
        ),
        ("WITH book AS (SELECT * FROM loan) SELECT reader FROM book", {"loan": "reader"}),
        ("SELECT n FROM (SELECT name AS n FROM book) t", {"book": "name"}),
        ("SELECT name FROM book UNION SELECT reader FROM loan", {"book": "name", "loan": "reader"}),
        ("SELECT length(doc -> 'a') FROM book", {"book": "doc"}),
        ("SELECT 1 FROM book GROUP BY name HAVING max(id) > 1", {"book": "id,name"}),
        ('SELECT rank() OVER (ORDER BY id) FROM book WHERE name = "Sea"', {"book": "id,name"}),
        ("SELECT 1", {}),
    ],
)
def test_a_column_is_found_through_any_scope(read, sql, wanted):
    for found in read(sql):
        assert {table: ",".join(columns) for table, columns in found.items()} == wanted


@pytest.mark.parametrize("sql", ["SELECT FROM (", "DELETE FROM book", ""])
def test_what_is_no_query_has_no_answer(read, sql):
    assert read(sql) == [None, None]
