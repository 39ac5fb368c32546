import secrets

import pytest

from birdplay.db.changes import Transaction
from birdplay.db.selection import Selection
from tests.db.test_console import MANY, count, last
from tests.support import eventually, task


@pytest.fixture(scope="module")
def shop(add_either):
    return add_either(task())


@pytest.fixture
def consoles(workspace, open_workspace, shop):
    """The first call gives a console, and each later one the same after a restart."""
    owner, opened = secrets.token_hex(4), []

    def console(**settings):
        home = open_workspace(**settings) if opened or settings else workspace
        opened.append(home.console(shop, "shop", owner))
        return opened[-1]

    return console


@pytest.fixture
def cafe(workspace):
    return workspace.console("demo", "cafe", secrets.token_hex(4))


@pytest.mark.parametrize(("ending", "left"), [("rollback", 3), ("commit", 1)])
def test_a_transaction_lasts_from_run_to_run_and_through_a_restart(consoles, ending, left):
    console = consoles()
    console.run("begin; delete from items where id = 1")
    console.run("delete from items where id = 2")
    assert (console.transaction, count(console), console.changed) == (Transaction.OPEN, 1, True)
    restarted = consoles()
    assert (restarted.transaction, count(restarted)) == (Transaction.OPEN, 1)
    assert not restarted.run(ending).batch.notices
    assert (count(restarted), count(console)) == (left, left)
    assert (console.transaction, console.changed) == (Transaction.NONE, left == 1)


def test_a_rollback_undoes_a_table_and_the_list_of_tables_follows(consoles):
    console = consoles()
    assert len(console.run("BEGIN; CREATE TABLE notes (a int)").tables) == 2
    assert len(console.run("ROLLBACK").tables) == 1


def test_a_rollback_with_nothing_to_undo_says_so(consoles):
    console = consoles()
    console.run("DELETE FROM items")
    (notice,) = console.run("rollback").batch.notices
    assert "ROLLBACK did nothing" in notice and console.changed


@pytest.mark.parametrize("mistake", ["SELECT nope", "SELEC 1", "INSERT INTO items (id) VALUES (3)"])
def test_an_error_does_to_a_transaction_what_the_engine_does(consoles, mistake):
    console = consoles()
    console.run(
        "BEGIN; DELETE FROM items WHERE id = 1; SAVEPOINT s; DELETE FROM items WHERE id = 2"
    )
    assert console.run(mistake).error
    restarted, fails = consoles(), not console.database.sqlite
    for each in (console, restarted):
        assert each.transaction is (Transaction.FAILED if fails else Transaction.OPEN)
        assert bool(each.run("SELECT 1").error) == fails
    restarted.run("ROLLBACK TO s")
    assert (console.transaction, count(console), count(restarted)) == (Transaction.OPEN, 2, 2)
    console.run("ROLLBACK")
    assert count(console) == count(restarted) == 3


def test_a_commit_of_a_failed_transaction_says_that_it_rolled_back(cafe):
    cafe.run("BEGIN; DELETE FROM order_lines; SELECT nope")
    (notice,) = cafe.run("COMMIT").batch.notices
    assert "nothing was committed" in notice and not cafe.changed


@pytest.mark.parametrize("how", ["cancel", "time-out"])
def test_a_stopped_statement_does_not_end_the_transaction(consoles, how):
    console = consoles(sql_timeout=2 if how == "time-out" else 60)
    console.run("BEGIN; DELETE FROM items WHERE id = 1; SAVEPOINT s")
    job = console.start(f"UPDATE items SET price = ({MANY.format('count(*)')})")
    if how == "cancel":
        assert eventually(lambda: job.seconds > 1)
        job.cancel()
    assert job.result().error and console.transaction
    assert not console.run("ROLLBACK TO s; DELETE FROM items WHERE id = 2").error
    assert count(console) == 1
    console.run("ROLLBACK")
    assert count(console) == 3


def test_looking_disturbs_no_transaction_and_is_no_change(consoles):
    console = consoles()
    console.run("BEGIN; DELETE FROM items WHERE id = 1")
    assert last(console, MANY.format("i")).truncated
    assert console.explain("SELECT nope").error
    assert (console.transaction, count(console)) == (Transaction.OPEN, 2)
    assert len(console.history.changes()) == 2


def test_an_isolation_level_can_be_set_in_the_run_after_begin(cafe):
    cafe.run("DELETE FROM order_lines; BEGIN")
    assert not cafe.run("SET TRANSACTION ISOLATION LEVEL SERIALIZABLE").error
    assert last(cafe, "SHOW transaction_isolation").rows == (("serializable",),)


def test_a_query_that_writes_inside_a_transaction_is_a_change(cafe):
    cafe.run("CREATE FUNCTION wipe() RETURNS void LANGUAGE sql AS 'DELETE FROM order_lines'")
    cafe.run("BEGIN; CREATE TABLE t (a int); SELECT 1; SELECT wipe(); SELECT 2; COMMIT")
    queries = [each.sql for each in cafe.history.changes() if each.sql.startswith("SELECT")]
    assert queries == ["SELECT wipe();"]


def test_a_setting_that_was_rolled_back_stays_undone_on_a_new_connection(cafe):
    cafe.run("SET work_mem = '5MB'; BEGIN; SET work_mem = '6MB'; SELECT nope")
    cafe.run("COMMIT")
    assert cafe.run("SELECT pg_terminate_backend(pg_backend_pid())").error
    assert last(cafe, "SHOW work_mem").rows == (("5MB",),)


def test_an_error_that_ends_the_transaction_says_so(workspace, add_sqlite):
    console = workspace.console(add_sqlite(task()), "shop", "owner")
    ran = console.run("BEGIN; DELETE FROM items WHERE id = 1; UPDATE OR ROLLBACK items SET id = 9")
    assert ran.batch.notices == ["The error rolled the transaction back."]
    assert (console.transaction, console.changed, count(console)) == (Transaction.NONE, False, 3)


def test_only_the_selection_runs_and_its_error_is_placed_in_the_whole_text(consoles):
    console, text = (
        consoles(),
        "DELETE FROM items; -- é😀\n  SELECT 1; DROP TABLE items; SELECT nope",
    )
    first, second = text.index("SELECT 1"), text.index("SELECT nope")
    ran = console.run(Selection(text, ((first, first + 9), (second, len(text)))))
    assert (ran.error_place, count(console)) == ((2, 38), 3)
    assert console.history.latest(2)[1].sql == "SELECT 1;\nSELECT nope"
