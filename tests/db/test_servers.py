"""The life of the embedded server, and manners on an existing one."""

import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest

from birdplay import InputError, ServerError, Workspace
from birdplay.db.watchdog import is_alive
from tests.support import birdplay_command, cluster_of, environment, eventually, postmaster_of

COUNT = "SELECT count(*) FROM orders"
BUSY = "SELECT datname FROM pg_stat_activity WHERE query LIKE 'DELETE%%pg_sleep%%'"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("a home with spaces and $igns")


@pytest.fixture
def start_writer():
    started = []

    def start(home):
        command = birdplay_command(
            "sql", "demo", "cafe", "DELETE FROM order_lines; SELECT pg_sleep(50)"
        )
        started.append(subprocess.Popen(command, env=environment(home)))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def test_the_server_is_shared_and_stops_with_its_last_user(home):
    with ThreadPoolExecutor() as executor, Workspace(home) as last:
        with Workspace(home) as first:
            server, same = executor.map(postmaster_of, [first, last])
            assert server == same
        assert last.sql("demo", "cafe", COUNT).rows == (("400",),)
    assert not is_alive(server)


def test_the_server_stops_when_its_last_user_is_killed(home, start_writer):
    with Workspace(home) as workspace:
        server, writer = postmaster_of(workspace), start_writer(home)
        assert eventually(lambda: cluster_of(workspace).query(BUSY))
    assert is_alive(server)
    writer.kill()
    assert eventually(lambda: not is_alive(server))


def test_the_clone_of_a_killed_process_is_swept_and_that_of_a_live_one_is_not(
    workspace, start_writer
):
    cluster, writer = cluster_of(workspace), start_writer(workspace.home)
    ((clone,),) = eventually(lambda: cluster.query(BUSY))
    cluster.sweep()
    assert clone in cluster.databases()
    writer.kill()
    writer.wait()
    with Workspace(workspace.home) as next_start:
        next_start.server_version()
        assert eventually(lambda: clone not in cluster.databases())
    roles = "SELECT rolname FROM pg_roles WHERE starts_with(rolname, %s)"
    assert cluster.query(roles, clone.rsplit("_", 1)[0]) == []


def test_a_killed_server_is_started_again_and_nobody_is_charged(home):
    with Workspace(home) as workspace, ThreadPoolExecutor() as executor:
        session, server = workspace.start_session("demo", "cafe_1"), postmaster_of(workspace)
        acting = executor.submit(
            session.act, "execute_sql", sql="DELETE FROM order_lines; SELECT pg_sleep(50)"
        )
        assert eventually(lambda: cluster_of(workspace).query(BUSY))
        for process in [server, *server.children()]:
            process.kill()
        with pytest.raises(ServerError):
            acting.result()
        step = session.act("execute_sql", sql=COUNT)
        assert (step.observation, step.budget_left) == ("count\n400", session.view().budget - 1)


def test_nobody_else_can_reach_the_embedded_server(workspace):
    cluster = cluster_of(workspace)
    with cluster.admin() as admin:
        dsn, folder = admin.info.dsn, Path(admin.info.host)
    assert cluster.query("SHOW listen_addresses") == [("",)]
    assert (
        stat.S_IMODE(folder.stat().st_mode) == stat.S_IMODE(cluster.folder.stat().st_mode) == 0o700
    )
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(dsn, password="guess")


if sys.platform == "linux":

    def test_a_query_cannot_take_the_machines_memory(workspace):
        result = workspace.sql(
            "demo", "cafe", "SELECT repeat('x', 600000000), repeat('y', 600000000)"
        )
        assert "out of memory" in result.error


def test_an_existing_server_keeps_only_our_template_and_its_owner(
    workspace, existing_server, tmp_path
):
    def everything():
        query = (
            "SELECT datname, datacl::text FROM pg_database UNION SELECT rolname, '' FROM pg_roles"
        )
        ours = cluster_of(workspace).prefix
        return {row for row in cluster_of(workspace).query(query) if not row[0].startswith(ours)}

    before = everything()
    with Workspace(tmp_path, postgres=existing_server) as guest:
        session = guest.start_session("demo", "cafe_4")
        for number in (1, 2):
            session.act(
                "submit_sql", sql=guest.dataset("demo").task("cafe_4").phase(number).gold[0]
            )
        assert session.view().state.reward == 1.0
        assert guest.sql("demo", "cafe", "SELECT pg_sleep(50)", timeout=0.2).timed_out
        prefix = cluster_of(guest).prefix
    assert before <= everything()
    assert sorted(name.removeprefix(prefix)[:8] for name, _ in everything() - before) == [
        "owner",
        "template",
    ]
    assert not (tmp_path / "postgres" / "embedded").exists()


def test_a_role_without_the_rights_is_told_which(workspace, existing_server, tmp_path):
    cluster_of(workspace).command("ALTER ROLE teacher NOCREATEROLE")
    with (
        Workspace(tmp_path, postgres=existing_server) as guest,
        pytest.raises(ServerError, match="CREATEROLE"),
    ):
        guest.server_version()


def test_a_bad_address_is_reported_without_its_password(tmp_path):
    for address, error in [
        ("hunter2 nonsense", InputError),
        (f"host={tmp_path} password=hunter2", ServerError),
    ]:
        with (
            Workspace(tmp_path, postgres=address) as guest,
            pytest.raises(error, match="BIRDPLAY_POSTGRES") as raised,
        ):
            guest.server_version()
        assert "hunter2" not in str(raised.value)
