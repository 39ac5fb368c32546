"""No SQL can fill the disk, on either engine."""

import shutil

import pytest

from birdplay import ServerError, Workspace
from tests.support import SHOP, cluster_of, eventually, task, write_dataset, write_sqlite_dataset

MIB = 1 << 20
NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000)"
WIDE = f"'{'x' * 1000}'"
ENDLESS = f"{NUMBERS} SELECT a.i + b.i + c.i AS i, {WIDE} AS filler FROM n a, n b, n c"


def filling(table, mib):
    """A table of about that size."""
    rows = f"{NUMBERS} SELECT {WIDE} AS filler FROM n a, n b WHERE a.i <= {int(mib * 0.9)}"
    return f"CREATE TABLE {table} AS {rows}"


def error_of(console, sql):
    return console.run(sql).batch.results[-1][1].error


def used(workspace):
    return cluster_of(workspace)._disk_used()


@pytest.fixture(scope="module")
def shop(add_either):
    return add_either(task())


@pytest.fixture(params=["postgres", "sqlite"])
def crowded(request, tmp_path):
    """A home of its own, whose database takes some 40 MiB, with room for that many more."""

    def leave_room(mib):
        cluster_of(workspace).disk._total = used(workspace) + mib * MIB

    script = f"{SHOP} {filling('ballast', 42)};"
    if request.param == "postgres":
        source = write_dataset(tmp_path / "source", [task()], {"shop.sql": script})
    else:
        source = write_sqlite_dataset(tmp_path / "source", [task()], script)
    with Workspace(tmp_path / "home") as workspace:
        workspace.import_dataset(source, "big")
        yield workspace, leave_room


@pytest.mark.parametrize(
    "sql",
    [
        f"CREATE TABLE huge AS {ENDLESS}",
        f"CREATE TEMP TABLE huge AS {ENDLESS}",
        f"BEGIN; INSERT INTO items (name) SELECT filler FROM ({ENDLESS}) AS rows_",
        f"{ENDLESS} ORDER BY 1 DESC",
        ";".join(filling(f"t{number}", 4) for number in range(30)),
    ],
    ids=["table", "temporary table", "insert", "sort", "many small"],
)
def test_sql_is_stopped_at_the_limit_and_its_space_comes_back(open_workspace, shop, sql):
    workspace = open_workspace(copy_disk_mib=16)
    result = workspace.sql(shop, "shop", sql)
    assert "disk limit of" in result.error and not result.timed_out
    cluster = cluster_of(workspace)
    own = cluster.new_name().rsplit("_", 1)[0]

    def left():
        sizes = "SELECT sum(pg_database_size(oid)) FROM pg_database WHERE starts_with(datname, %s)"
        temporary = cluster.query("SELECT sum(size) FROM pg_ls_tmpdir()")[0][0] or 0
        files = sum(path.stat().st_size for path in cluster.folder.glob(f"sqlite/{own}*"))
        return (cluster.query(sizes, own)[0][0] or 0) + temporary + files

    assert eventually(lambda: left() < 10 * MIB)


def test_a_console_keeps_its_work_and_can_free_space(open_workspace, shop, name):
    console = open_workspace(copy_disk_mib=40).console(shop, "shop", name)
    assert error_of(console, f"DELETE FROM items WHERE id = 1; {filling('first', 35)}") is None
    assert "disk limit of" in error_of(console, filling("second", 35))
    assert console.run("SELECT count(*) FROM items").batch.results[-1][1].rows == (("2",),)
    assert [table.name for table in console.tables()] == ["first", "items"]
    assert error_of(console, f"DROP TABLE first; {filling('second', 35)}") is None


def test_a_submission_that_fills_its_copy_is_an_error_of_its_own(open_workspace, shop):
    session = open_workspace(copy_disk_mib=16).start_session(shop, "t1")
    step = session.act("execute_sql", sql=f"CREATE TABLE huge AS {ENDLESS}")
    assert "disk limit of" in step.observation and step.cost == 1


def test_a_database_larger_than_the_limit_can_be_rewritten_whole(crowded):
    workspace, _ = crowded
    cluster_of(workspace).disk._each = 8 * MIB
    console = workspace.console("big", "shop", "me")
    assert error_of(console, "UPDATE ballast SET filler = upper(filler); VACUUM") is None


def test_all_copies_together_are_limited_and_nobody_is_charged(crowded):
    workspace, leave_room = crowded
    first, second = (workspace.console("big", "shop", each) for each in ("first", "second"))
    assert error_of(first, filling("mine", 60)) is error_of(second, "DELETE FROM items") is None
    leave_room(10)
    with pytest.raises(ServerError, match="BIRDPLAY_TOTAL_DISK_MIB"):
        second.run(f"DROP TABLE items; CREATE TABLE huge AS {ENDLESS}")
    assert error_of(first, "SELECT count(*) FROM mine") is None
    assert second.run("SELECT count(*) FROM items").batch.results[-1][1].rows == (("0",),)
    session = workspace.start_session("big", "t1")
    with pytest.raises(ServerError, match="no room"):
        session.act("execute_sql", sql=f"{ENDLESS} ORDER BY 1 DESC")
    assert not session.view().steps


def test_idle_copies_make_way_for_new_ones_and_come_back_whole(crowded):
    workspace, leave_room = crowded
    consoles = [workspace.console("big", "shop", str(number)) for number in range(6)]
    assert error_of(consoles[0], "SELECT 1") is None
    leave_room(100)
    for number, console in enumerate(consoles):
        assert error_of(console, f"UPDATE items SET price = {number}") is None
    assert len(workspace._runtime.sandboxes._entries) < len(consoles)
    for number, console in enumerate(consoles):
        rows = console.run(f"SELECT count(*) FROM items WHERE price = {number}").batch.results
        assert rows[-1][1].rows == (("3",),)


def test_the_last_of_the_disk_is_kept_for_peoples_work(open_workspace, shop, monkeypatch):
    workspace = open_workspace()
    monkeypatch.setattr("birdplay.db.disk.MIN_FREE_BYTES", shutil.disk_usage(workspace.home).total)
    assert workspace.sql(shop, "shop", "DELETE FROM items").error is None
    with pytest.raises(ServerError, match="Free some space"):
        workspace.sql(shop, "shop", f"CREATE TABLE huge AS {ENDLESS}")


def test_a_dump_cannot_fill_the_disk_either(open_workspace, name, tmp_path):
    workspace = open_workspace(total_disk_mib=1)
    source = write_dataset(tmp_path, [task()], {"shop.sql": f"CREATE TABLE huge AS {ENDLESS};"})
    with pytest.raises(ServerError, match="BIRDPLAY_TOTAL_DISK_MIB"):
        workspace.import_dataset(source, name)
