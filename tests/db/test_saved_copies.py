import secrets

import pytest

from tests.db.test_console import last
from tests.support import SHOP, task

DRAWN = "SELECT * FROM drawn ORDER BY 1"


@pytest.fixture(scope="module")
def shop(add_either):
    return add_either(task())


@pytest.fixture
def pair(workspace, open_workspace, shop):
    """A console, and the same one after a restart."""
    owner = secrets.token_hex(4)
    return [home.console(shop, "shop", owner) for home in (workspace, open_workspace())]


def files(workspace):
    return set(workspace.home.glob("copies/*/*"))


@pytest.mark.parametrize(
    "runs",
    [
        ["CREATE TABLE drawn AS SELECT random() AS r", "INSERT INTO drawn VALUES (7)"],
        ["CREATE TABLE drawn (r float DEFAULT (random()))", "INSERT INTO drawn DEFAULT VALUES"],
        ["BEGIN; CREATE TABLE drawn AS SELECT random() AS r", "COMMIT"],
        ["CREATE TABLE drawn AS SELECT random() AS r; BEGIN; INSERT INTO drawn VALUES (7)"],
        [
            "CREATE TEMP TABLE t AS SELECT random(); CREATE TABLE drawn AS SELECT * FROM t",
            "DROP TABLE t",
        ],
    ],
)
def test_drawn_values_are_the_same_after_a_restart_until_reset(workspace, pair, runs):
    (console, restarted), others = pair, files(workspace)
    for sql in ["DROP TABLE items; CREATE TABLE first AS SELECT random() AS r", *runs]:
        ran = console.run(sql)
        assert not ran.error and not ran.batch.notices
    ran = restarted.run(DRAWN)
    assert ran.last_rows.rows == last(console, DRAWN).rows and not ran.batch.notices
    assert [table.name for table in restarted.tables()] == ["drawn", "first"]
    assert len(files(workspace) - others) == 1
    restarted.reset()
    assert files(workspace) == others and not console.run("SELECT * FROM items").error


def test_the_databases_own_default_counts_and_sequences_and_settings_go_on(
    workspace, open_workspace, add_dataset
):
    dump = f"{SHOP} ALTER TABLE items ADD at timestamptz DEFAULT clock_timestamp();"
    name = add_dataset(task(), dumps={"a.sql": dump})
    console = workspace.console(name, "shop", "owner")
    console.run("SET TimeZone = 'Asia/Tokyo'; INSERT INTO items (name) VALUES ('fig')")
    restarted = open_workspace().console(name, "shop", "owner")
    assert last(restarted, "TABLE items").rows == last(console, "TABLE items").rows
    assert last(restarted, "INSERT INTO items DEFAULT VALUES RETURNING id").rows == (("5",),)


def test_sql_that_gives_the_same_again_needs_no_file(workspace, pair):
    others = files(workspace)
    pair[0].run("UPDATE items SET price = 1; SELECT random(), replace(name, 'a', 'b') FROM items")
    assert files(workspace) == others


@pytest.mark.parametrize("sql", ["CREATE TEMP TABLE", "BEGIN; CREATE TABLE"])
def test_what_cannot_be_saved_comes_back_with_a_notice(pair, sql):
    console, restarted = pair
    console.run(f"{sql} drawn AS SELECT random() AS r")
    ran = restarted.run(DRAWN)
    assert len(ran.last_rows.rows) == 1 and "made again" in ran.batch.notices[0]
    assert not restarted.run(DRAWN).batch.notices


def test_a_lost_file_leaves_the_sql(workspace, pair):
    (console, restarted), others = pair, files(workspace)
    console.run("CREATE TABLE drawn AS SELECT random() AS r")
    (files(workspace) - others).pop().unlink()
    ran = restarted.run(DRAWN)
    assert len(ran.last_rows.rows) == 1 and "made again" in ran.batch.notices[0]


def test_a_removed_dataset_takes_its_files_along_and_no_others(workspace, pair, add_either):
    pair[0].run("CREATE TABLE drawn AS SELECT random() AS r")
    others, name = files(workspace), add_either(task())
    for owner in ("one", "an/other"):
        workspace.console(name, "shop", owner).run("CREATE TABLE drawn AS SELECT random() AS r")
    assert len(files(workspace) - others) == 2
    workspace.remove_dataset(name)
    assert files(workspace) == others
