import csv
import io
import secrets

import pytest

from birdplay import InputError
from birdplay.db import downloads
from birdplay.db.changes import Change
from birdplay.db.formatting import formatted
from tests.support import eventually, task

MANY = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"


@pytest.fixture(scope="module")
def shop(add_either):
    return add_either(task())


@pytest.fixture
def owner():
    return secrets.token_hex(4)


@pytest.fixture
def console(workspace, shop, owner):
    return workspace.console(shop, "shop", owner)


def last(console, sql):
    return console.run(sql).batch.results[-1][1]


def count(console):
    return int(last(console, "SELECT count(*) FROM items").rows[0][0])


def test_writes_are_private_and_last_until_reset(workspace, shop, console):
    assert count(console) == 3 and not console.history.changes()
    ran = console.run("DELETE FROM items WHERE id = 1; CREATE TABLE notes (a int)")
    assert [result.row_count for _, result in ran.batch.results] == [1, None]
    assert [table.name for table in ran.tables] == ["items", "notes"]
    assert (count(console), count(workspace.console(shop, "shop", "another"))) == (2, 3)
    assert len(workspace.sql(shop, "shop", "SELECT * FROM items").rows) == 3
    console.reset()
    assert count(console) == 3 and len(console.history.latest(10)) == 4


def test_another_process_finds_the_same_changes(open_workspace, shop, console, owner):
    console.run("DELETE FROM items WHERE id = 1; SELECT nothing; DELETE FROM items")
    console.run("BEGIN; DELETE FROM items; SELECT nothing")
    console.run("ROLLBACK")
    console.run("BEGIN; DELETE FROM items; ROLLBACK")
    console.run("BEGIN; DELETE FROM items WHERE id = 2")
    other = open_workspace().console(shop, "shop", owner)
    assert count(console) == count(other) == 1
    other.reset()
    assert count(console) == 3


def test_a_truncated_result_and_a_cancel_lose_nothing(console):
    console.run("CREATE TEMP TABLE mine AS SELECT 7 AS a, random() AS r")
    drawn = last(console, "SELECT r FROM mine").rows
    assert last(console, MANY.format("i")).truncated
    assert last(console, "SELECT r FROM mine").rows == drawn
    job = console.start(f"DELETE FROM items WHERE id = 1; {MANY.format('count(*)')}")
    assert eventually(lambda: job.seconds > 1.5)
    job.cancel()
    assert job.result().batch.results[-1][1].error == "Cancelled."
    assert (count(console), last(console, "SELECT a FROM mine").rows) == (2, (("7",),))


@pytest.mark.parametrize(
    ("sql", "place"),
    [
        ("SELECT 1;\n-- note\nSELECT 'é😀', nope FROM items", (3, 14)),
        ("SELECT 1; SELECT a, b,\n  , c", (2, 3)),
        ("SELECT 1;\n  INSERT INTO items (id) VALUES (1)", (2, 3)),
        ("SELECT 1", None),
        ("-- only this", None),
    ],
)
def test_an_error_has_its_line_and_column(console, sql, place):
    assert console.run(sql).error_place == place


def test_a_plan_runs_nothing(console):
    plan = console.explain("SELECT 1; DELETE FROM items WHERE name = 'apple'").plan
    assert any("items" in node.name and node.meaning == "reads every row" for node in plan)
    assert console.explain("\nSELECT nope").error_place == (2, 8)
    assert console.explain("ANALYZE DELETE FROM items").plan is None
    assert count(console) == 3


def test_a_query_that_writes_through_a_function_is_a_change(workspace, open_workspace, owner):
    console = workspace.console("demo", "cafe", owner)
    console.run("CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM order_lines'")
    console.run("SELECT wipe()")
    other = open_workspace().console("demo", "cafe", owner)
    assert last(other, "SELECT count(*) FROM order_lines").rows == (("0",),)


def test_a_failed_insert_uses_up_its_number_again(workspace, open_workspace, owner):
    console = workspace.console("demo", "cafe", owner)
    console.run("CREATE TABLE t (id serial, a int CHECK (a > 0)); INSERT INTO t (a) VALUES (0)")
    console.run("INSERT INTO t (a) VALUES (1)")
    assert last(open_workspace().console("demo", "cafe", owner), "TABLE t").rows == (("2", "1"),)


def test_a_count_of_changed_rows_leaves_out_a_triggers(workspace, add_sqlite):
    trigger = "CREATE TABLE log (a); CREATE TRIGGER t AFTER UPDATE ON items BEGIN INSERT INTO log VALUES (1); END;"
    assert (
        workspace.sql(add_sqlite(task()), "shop", f"{trigger} UPDATE items SET price = 1").status
        == "UPDATE 3"
    )


def test_changes_that_cannot_be_made_again_ask_for_a_reset(console):
    console.history.add("x", "", False, [Change("DROP TABLE nothing")])
    with pytest.raises(InputError, match="Reset"):
        count(console)
    console.reset()
    assert count(console) == 3


def test_a_column_is_profiled(workspace, shop):
    explorer = workspace.explore(shop, "shop")
    (table,) = explorer.tables()
    profile = explorer.profile(table, "price")
    assert (profile.rows, profile.nulls, profile.distinct) == (3, 0, 2)
    assert [(float(value), n) for value, n in profile.common] == [(1.5, 2), (4, 1)]
    assert list(map(float, profile.range)) == [1.5, 4]


def test_a_type_with_no_order_is_profiled_without_a_range(workspace):
    explorer = workspace.explore("demo", "windfarm")
    profile = explorer.profile(next(t for t in explorer.tables() if t.name == "sites"), "ppa")
    assert (profile.rows, profile.nulls, profile.range) == (7, 1, None)


def test_a_download_keeps_every_value_and_no_formula(workspace):
    result = workspace.sql(
        "demo",
        "cafe",
        """SELECT -1.50 AS "=a", 1e30::numeric + 0.1 AS "=a", '=1+1', '-x', 'a"b,\nc', '', NULL, true""",
    )
    text = downloads.as_csv(result).decode("utf-8-sig")
    header, row = csv.reader(io.StringIO(text, newline=""))
    assert header[:2] == ["'=a", "'=a"] and text.endswith(',"",,"true"\r\n')
    assert row[:5] == ["-1.50", "1" + "0" * 30 + ".1", "'=1+1", "'-x", 'a"b,\nc']
    assert downloads.as_json(result)["rows"][0][1:3] == [row[1], "=1+1"]
    odd = workspace.sql(
        "demo",
        "cafe",
        "SELECT interval '-1 day', '[1.10000000000000000001]'::jsonb, '{\"a\": 0.5}'::json",
    )
    assert downloads.as_json(odd)["rows"] == [["-1 days", "[1.10000000000000000001]", {"a": 0.5}]]
    assert b'\n"-1 days"' in downloads.as_csv(odd)


@pytest.mark.parametrize(
    ("sql", "laid_out"),
    [
        ("select a::int, b->>'from' from t where c", "SELECT a::int, b->>'from'\nFROM t\nWHERE c"),
        ("-- why\nselect 1;select 2; -- end", "-- why\nSELECT 1;\n\nSELECT 2;\n\n-- end"),
        ("select 'never closed from x", "select 'never closed from x"),
        ("DO $$ begin select 'a'  from t; end $$", "DO $$ begin select 'a'  from t; end $$"),
    ],
)
def test_formatting_changes_only_the_layout(sql, laid_out):
    assert formatted(sql, "postgres") == laid_out
