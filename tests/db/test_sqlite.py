import threading

import pytest

from birdplay.db import downloads, lexer
from birdplay.db.result import Limits
from birdplay.errors import CancelledError
from tests.support import python_test, task

FOR_EVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
ONE_LONG_CALL = "SELECT instr(printf('%.*c', 9000000, 'a'), printf('%.*c', 4000000, 'a') || 'b')"


@pytest.fixture(scope="module")
def shop(add_sqlite):
    return add_sqlite(task())


@pytest.fixture
def sql(workspace, shop):
    return lambda text, **options: workspace.sql(shop, "shop", text, **options)


@pytest.mark.parametrize(
    "write",
    [
        "DELETE FROM items",
        "WITH x AS (SELECT 1) DELETE FROM items",
        "CREATE TEMP TABLE items AS SELECT 1",
        "BEGIN; DROP TABLE items",
        "DELETE FROM items; VACUUM",
        "PRAGMA case_sensitive_like = ON",
    ],
)
def test_a_write_runs_and_is_discarded(sql, write):
    assert sql(write).error is None
    assert sql("SELECT count(*) FROM items WHERE name LIKE '%A%'").rows == (("2",),)


@pytest.mark.parametrize(
    "text",
    [
        "ATTACH '{}' AS other",
        "ATTACH '{}' || '' AS other",
        "VACUUM INTO '{}'",
        "PRAGMA temp_store_directory = '{}'",
        "SELECT load_extension('{}')",
        "EXPLAIN PRAGMA query_only = OFF -- {}",
    ],
)
def test_no_sql_reaches_another_file(sql, tmp_path, text):
    assert "authoriz" in sql(text.format(tmp_path / "other.db")).error
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", [FOR_EVER.format("count(*)"), ONE_LONG_CALL])
def test_the_time_limit_holds(sql, text):
    assert sql(text, timeout=0.3).error == "The SQL was stopped at its time limit of 0.3 s."
    assert sql("SELECT 1").rows == (("1",),)


def test_rows_and_values_are_capped(sql):
    result = sql(FOR_EVER.format("i"))
    assert (len(result.rows), result.truncated) == (10_000, True)
    assert "too big" in sql("SELECT zeroblob(900000000)").error


def test_a_query_can_be_cancelled(workspace, shop):
    cancel = threading.Event()
    threading.Timer(0.2, cancel.set).start()
    database = workspace.dataset(shop).databases[0]
    with workspace._runtime.sandboxes.open(database) as snapshot, pytest.raises(CancelledError):
        snapshot.run([FOR_EVER.format("count(*)")], Limits(60, cancel=cancel))


def test_each_cell_keeps_its_own_type(sql):
    result = sql(
        "VALUES (1, 9007199254740993, CAST(x'ff61' AS text)), ('1', 0.5, NULL), (x'00', 1, '')"
    )
    assert downloads.as_json(result)["rows"] == [
        [1, 9007199254740993, "⟨FF⟩a"],
        ["1", 0.5, None],
        ["\\x00", 1, ""],
    ]


@pytest.mark.parametrize(
    ("text", "statements"),
    [
        ("SELECT `a;b`, [c;d]; -- e;\nSELECT ';'", ["SELECT `a;b`, [c;d];", "SELECT ';'"]),
        (
            "CREATE TRIGGER t AFTER DELETE ON a BEGIN SELECT 1; END; ;END",
            ["CREATE TRIGGER t AFTER DELETE ON a BEGIN SELECT 1; END;", "END"],
        ),
        ("SELECT 1 /* /* */; SELECT 'open", ["SELECT 1 /* /* */;", "SELECT 'open"]),
        ("SELECT 1 /* open", ["SELECT 1"]),
        ("-- nothing", []),
    ],
)
def test_statements_are_cut_by_sqlites_rules(text, statements):
    assert [each.text for each in lexer.split(text, "sqlite")] == statements


def test_a_management_task_plays_through_both_phases(workspace, add_sqlite):
    cheap = python_test(
        "rows, _, _ = execute_queries('SELECT max(price) FROM items', db_name, conn)",
        "assert rows == [(2.5,)]",
        "assert conn.execute('SELECT name FROM items WHERE id = ?', [1]).fetchone() == ('apple',)",
        "import sqlite3",
        "try: conn.execute('INSERT INTO items (id) VALUES (1)'); assert False",
        "except sqlite3.IntegrityError: pass",
    )
    name = add_sqlite(
        task(
            gold="UPDATE items SET price = 2.5",
            category="Management",
            test_cases=[cheap],
            preprocess_sql=["INSERT INTO items VALUES (4, 'date', 9)"],
            follow_up={
                "query": "Sum?",
                "category": "Query",
                "sol_sql": "SELECT sum(price) FROM items",
            },
        )
    )
    session = workspace.start_session(name, "t1")
    assert session.act("submit_sql", sql="SELECT 1").failed
    session.act("submit_sql", sql="UPDATE `items` SET price = 5 / 2.0")
    session.act("submit_sql", sql="SELECT 10")
    assert session.view().state.reward == 1.0
    assert session.events()[0].server_version.startswith("SQLite")


def test_a_full_text_table_can_be_read(workspace, add_sqlite):
    name = add_sqlite(
        task(), script="CREATE VIRTUAL TABLE f USING fts5(a); INSERT INTO f VALUES ('red fox')"
    )
    assert workspace.sql(name, "shop", "SELECT a FROM f WHERE f MATCH 'fox'").rows == (
        ("red fox",),
    )


def test_the_catalogue_has_keys_in_any_spelling(workspace, add_sqlite):
    script = """CREATE TABLE "Order" (Id integer PRIMARY KEY, "it's (x)");
    CREATE TABLE line (o REFERENCES "ORDER", "group" int); CREATE VIEW v AS SELECT * FROM gone"""
    order, line = workspace.tables(add_sqlite(task(), script=script), "shop")
    assert [column.sql_name for column in order.columns] == ["Id", '"it\'s (x)"']
    assert [(c.sql_name, c.target) for c in line.columns] == [
        ("o", ('"Order"', "Id")),
        ('"group"', None),
    ]
