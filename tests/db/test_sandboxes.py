import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from birdplay.db.result import Limits
from birdplay.db.sandboxes import SetupStep
from birdplay.errors import CancelledError
from birdplay.settings import MAX_QUERY_ROWS
from tests.support import cluster_of, eventually, own_objects, task

FINGERPRINT = """
SELECT (SELECT string_agg(i::text, ';') FROM items i), (SELECT last_value FROM items_id_seq),
       (SELECT count(*) FROM pg_class), (SELECT count(*) FROM pg_largeobject_metadata),
       (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'), current_setting('TimeZone')
"""


@pytest.fixture(scope="module")
def shop(add_dataset):
    return add_dataset(task())


@pytest.fixture
def run(workspace, shop):
    return lambda sql, **options: workspace.sql(shop, "shop", sql, **options)


def running(workspace, text):
    query = "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND strpos(query, %s) > 0"
    return cluster_of(workspace).query(query, text)[0][0]


def test_reads_run_on_the_shared_copy(run):
    first, second = run("SELECT current_database()"), run("TABLE items; SELECT current_database()")
    assert (first.rows, first.private, second.private) == (second.rows, False, False)


def test_a_write_runs_once_on_a_clone_and_the_last_statement_counts(run):
    result = run("INSERT INTO items (name) VALUES ('d'); SELECT count(*), max(id) FROM items")
    assert (result.rows, result.private) == ((("4", "4"),), True)


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM items",
        "WITH gone AS (DELETE FROM items RETURNING 1) SELECT count(*) FROM gone",
        "SELECT nextval('items_id_seq')",
        "SELECT * INTO other FROM items",
        "SELECT lo_create(0)",
        "SELECT pg_advisory_lock(1), set_config('TimeZone', 'Asia/Tokyo', false)",
        "EXPLAIN ANALYZE UPDATE items SET price = 0",
        "COMMIT; BEGIN READ WRITE; TRUNCATE items; COMMIT",
        "SELECT set_config('transaction_read_only', 'off', false); SELECT setval('items_id_seq', 9)",
        "DO $$ BEGIN DELETE FROM items; COMMIT; END $$",
        "DROP SCHEMA public CASCADE; CREATE SCHEMA mine",
        "DROP OWNED BY CURRENT_USER CASCADE",
        "SET ROLE NONE; ALTER ROLE SESSION_USER PASSWORD 'x'; ALTER ROLE SESSION_USER SET TimeZone = 'CET'",
        "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;"
        "CREATE TRIGGER t BEFORE UPDATE ON items FOR EACH ROW EXECUTE FUNCTION f()",
        "VACUUM FULL items",
    ],
)
def test_any_change_works_and_leaves_no_trace(run, sql):
    before = run(FINGERPRINT).rows
    assert run(sql).error is None
    assert eventually(lambda: run(FINGERPRINT).rows == before)
    assert run(f"SET work_mem = '1MB'; {FINGERPRINT}").rows == before


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT pg_read_file('PG_VERSION')",
        "SELECT pg_ls_dir('.')",
        "SELECT lo_import('PG_VERSION')",
        "COPY items TO '/dev/null'",
        "COPY items TO PROGRAM 'true'",
        "SELECT rolpassword FROM pg_authid",
        "CREATE DATABASE mine",
        "CREATE ROLE mine",
        "SET ROLE birdplay",
        "ALTER SYSTEM SET fsync = on",
        "SET temp_file_limit = -1",
        "DROP DATABASE {template}",
        "ALTER DATABASE {template} ALLOW_CONNECTIONS true",
    ],
)
def test_nothing_outside_the_sandbox_is_within_reach(workspace, shop, run, sql):
    template = workspace._runtime.sandboxes.templates.ensure(workspace.dataset(shop).databases[0])
    assert run(sql.format(template=template)).sqlstate == "42501"


def test_a_sandbox_role_can_connect_to_its_own_database_only(run):
    others = """SELECT datname FROM pg_database WHERE datallowconn AND datname <> current_database()
                AND has_database_privilege(session_user, oid, 'CONNECT')"""
    assert run(others).rows == run(f"RESET ALL; {others}").rows == ()


def test_one_player_can_neither_read_nor_end_the_sql_of_another(workspace, run):
    with ThreadPoolExecutor() as executor:
        other = executor.submit(run, "SELECT pg_sleep(1.5), 'sec' || 'ret'")
        assert eventually(lambda: running(workspace, "pg_sleep(1.5)"))
        for start in ("", "SELECT set_config('role', 'none', false);"):
            assert "ret'" not in str(run(f"{start} SELECT query FROM pg_stat_activity").rows)
            others = "FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND datname IS NOT NULL"
            assert run(f"{start} SELECT pg_terminate_backend(pid) {others}").sqlstate == "42501"
        assert other.result().rows == (("", "secret"),)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT pg_sleep(601)",
        "SET statement_timeout = 0; SELECT pg_sleep(601)",
        "DO $$ BEGIN LOOP BEGIN PERFORM pg_sleep(601); EXCEPTION WHEN query_canceled THEN END; END LOOP; END $$",
        "DO $$ BEGIN LOOP RAISE NOTICE 'pg_sleep(601)'; END LOOP; END $$",
    ],
)
def test_no_sql_outlasts_its_time_limit(workspace, run, sql):
    result = run(sql, timeout=0.3)
    assert (result.timed_out, result.error) == (
        True,
        "The SQL was stopped at its time limit of 0.3 s.",
    )
    assert eventually(lambda: not running(workspace, "pg_sleep(601)"))


def test_a_query_that_turns_out_to_write_gets_no_second_time_limit(run):
    assert run("SELECT pg_sleep(0.6); SELECT nextval('items_id_seq')", timeout=1).timed_out


def test_cancelling_ends_the_sql_on_the_server(workspace, shop):
    cancel = threading.Event()
    threading.Timer(0.2, cancel.set).start()
    database = workspace.dataset(shop).databases[0]
    with pytest.raises(CancelledError), workspace._runtime.sandboxes.open(database) as snapshot:
        snapshot.run(["SELECT pg_sleep(602)"], Limits(600, cancel=cancel))
    assert eventually(lambda: not running(workspace, "pg_sleep(602)"))


@pytest.mark.parametrize(
    ("rows", "truncated"), [(MAX_QUERY_ROWS, False), (MAX_QUERY_ROWS + 1, True), (10**12, True)]
)
def test_rows_past_the_cap_are_dropped_and_announced(run, rows, truncated):
    result = run(f"SELECT generate_series(1, {rows})")
    assert (len(result.rows), result.truncated, result.error) == (MAX_QUERY_ROWS, truncated, None)


def test_wide_rows_are_capped_by_their_size(run):
    result = run("SELECT repeat('x', 10000000) FROM generate_series(1, 5000)")
    assert (len(result.rows), result.truncated) == (6, True)


def test_a_big_result_on_the_way_does_not_stop_later_statements(run):
    result = run("DELETE FROM items; SELECT generate_series(1, 20000); SELECT count(*) FROM items")
    assert (result.rows, result.truncated) == ((("0",),), False)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT 1;\nSELECT nothing", 'column "nothing" does not exist\nLINE 2'),
        ("-- only a comment", "no SQL statement"),
        ("SELECT 1\0; DROP TABLE items", "NUL"),
        ("COPY items FROM stdin", "not supported"),
        ("COPY items TO stdout", "not supported"),
        ("CREATE EXTENSION dblink", "can reach files or the network"),
        ("SELECT 'open", "unterminated"),
        ("SET ROLE NONE; SELECT pg_terminate_backend(pg_backend_pid())", "terminating connection"),
    ],
)
def test_sql_that_fails_gives_its_error_and_harms_nothing(run, sql, message):
    assert message in run(sql).error
    assert run("SELECT count(*) FROM items").rows == (("3",),)


def test_many_players_write_at_once_without_meeting(run):
    def write(number):
        return run(f"UPDATE items SET price = price + {number}; SELECT max(price) FROM items").rows

    with ThreadPoolExecutor(8) as executor:
        assert list(executor.map(write, range(8))) == [((f"{4 + n}.00",),) for n in range(8)]


def test_clones_do_not_pile_up_behind_a_slow_janitor(workspace, run, monkeypatch):
    monkeypatch.setattr("birdplay.db.sandboxes._LONGEST_BACKLOG", 2)
    cluster, caught_up = cluster_of(workspace), threading.Event()
    before = len(cluster.databases())
    workspace._runtime.sandboxes._chores.put(caught_up.wait)
    try:
        for _ in range(6):
            assert not run("CREATE TABLE extra ()").error
        assert len(cluster.databases()) <= before + 3  # The backlog, and the template.
    finally:
        caught_up.set()


def test_idle_copies_and_their_roles_are_removed(open_workspace, shop):
    workspace = open_workspace(idle_timeout=0.5)
    with workspace._runtime.sandboxes.open(
        workspace.dataset(shop).databases[0], SetupStep("s", ("DELETE FROM items",))
    ) as snapshot:
        assert snapshot.run(["TABLE items"], Limits(9)).rows == ()
        assert snapshot.run(["DROP TABLE items"], Limits(9)).status == "DROP TABLE"
        assert own_objects(cluster_of(workspace))
    assert eventually(lambda: own_objects(cluster_of(workspace)) == [])
    assert len(workspace.sql(shop, "shop", "TABLE items").rows) == 3


def test_only_so_many_idle_states_are_kept(open_workspace, shop, monkeypatch):
    monkeypatch.setattr("birdplay.db.sandboxes.MAX_IDLE_SNAPSHOTS", most := 4)
    workspace = open_workspace()
    for number in range(most + 3):
        step = SetupStep("s", (f"SELECT {number}",))
        with workspace._runtime.sandboxes.open(workspace.dataset(shop).databases[0], step):
            pass
    # A database and a role each.
    assert eventually(lambda: len(own_objects(cluster_of(workspace))) == 2 * most)
