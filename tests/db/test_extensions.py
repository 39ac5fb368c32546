"""Dumps that use PostgreSQL's extensions. The first of these tests downloads them for real."""

import http.server
import logging
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg.conninfo import make_conninfo

from birdplay import InputError, ServerError, Workspace
from birdplay.db import contrib, extensions
from birdplay.db.installation import EXTENSIONS_FOLDER, bundled_programs
from birdplay.errors import CancelledError
from tests.support import SHOP, cluster_of, postmaster_of, task, write_dataset, write_jsonl

ACCOUNTS = """
CREATE SCHEMA extensions;
CREATE EXTENSION IF NOT EXISTS "uuid-ossp" WITH SCHEMA extensions;
CREATE EXTENSION IF NOT EXISTS citext WITH SCHEMA extensions;
CREATE EXTENSION pgcrypto; CREATE EXTENSION pg_trgm; CREATE EXTENSION hstore;
CREATE TABLE accounts (
    id uuid PRIMARY KEY DEFAULT extensions.uuid_generate_v4(), login extensions.citext UNIQUE,
    bio text, tags hstore, secret text DEFAULT crypt('x', gen_salt('bf', 4)));
CREATE INDEX ON accounts USING gin (bio gin_trgm_ops);
CREATE INDEX ON accounts USING gist (tags);
INSERT INTO accounts (login, bio, tags) VALUES ('Ada', 'engines', 'a=>1'), ('bob', NULL, NULL);
"""
ADA = """SELECT login, tags -> 'a' FROM accounts
WHERE login = 'ADA' AND bio % 'engine' AND secret = crypt('x', secret)"""
FOUND = (("Ada", "1"),)


@pytest.fixture(scope="module")
def accounts(add_dataset):
    gold = "SELECT id, login, tags FROM accounts WHERE login = 'ADA'"
    return add_dataset(task(gold=gold), dumps={"a.sql": ACCOUNTS})


@pytest.fixture(scope="module")
def fetched(workspace, accounts):
    return cluster_of(workspace).folder / EXTENSIONS_FOLDER


@pytest.fixture(scope="module")
def server(workspace, accounts):
    """A database of somebody's own, for pg_dump to read."""
    cluster = cluster_of(workspace)
    with cluster.admin() as admin:
        dsn = make_conninfo(admin.info.dsn, password=admin.info.password, dbname="club")
    cluster.command("CREATE DATABASE club")
    subprocess.run([bundled_programs() / "psql", dsn, "-qc", ACCOUNTS], check=True)
    yield dsn
    cluster.drop_database("club")


@pytest.fixture
def channel(monkeypatch):
    """A channel on loopback that answers with `body`, and is silent while that is None."""
    ended = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.set()
            if server.body is None:
                ended.wait()
                return
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.body)

    monkeypatch.setattr(contrib, "_of_the_system", dict)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.body = threading.Event(), None
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        ended.set()
        server.shutdown()


def test_the_types_work_in_queries_explore_and_grading(workspace, accounts):
    assert workspace.sql(accounts, "shop", ADA).rows == FOUND
    explorer = workspace.explore(accounts, "shop")
    (table,) = explorer.tables()
    assert [column.type for column in table.columns][1:4] == ["citext", "text", "hstore"]
    assert explorer.profile(table, "login").range == ("Ada", "bob")
    assert explorer.profile(table, "tags").common == [('"a"=>"1"', 1)]
    assert workspace.run(accounts, agent="oracle").summary["phase1"] == 1


def test_a_private_copy_keeps_its_drawn_ids_over_a_restart(workspace, open_workspace, accounts):
    ran = workspace.console(accounts, "shop", "me").run(
        "INSERT INTO accounts (login) VALUES ('Cy') RETURNING id"
    )
    again = open_workspace().console(accounts, "shop", "me")
    later = again.run("SELECT id FROM accounts WHERE login = 'CY'")
    assert later.last_rows.rows == ran.last_rows.rows and not later.batch.notices
    assert "duplicate key" in again.run("INSERT INTO accounts (login) VALUES ('ADA')").error


@pytest.mark.parametrize(
    "options", [["--clean", "--if-exists"], ["--format=custom"], ["--table=accounts"], None]
)
def test_what_pg_dump_writes_imports(workspace, server, tmp_path, name, options):
    """A dump of one table does not create the extensions that it uses."""
    path = options and tmp_path / "club.dump"
    if options:
        subprocess.run([bundled_programs() / "pg_dump", server, *options, "-f", path], check=True)
    report = workspace.import_dataset(path, name, server=None if options else server)
    assert not report.warnings
    assert workspace.sql(name, report.databases[0].name, ADA).rows == FOUND


def test_a_dump_of_one_schema_gets_what_its_indexes_and_searches_rest_on(workspace, add_dataset):
    dump = """CREATE TABLE stays (room int, days daterange, EXCLUDE USING gist (room WITH =, days WITH &&));
    CREATE TEXT SEARCH CONFIGURATION fr (COPY = simple);
    ALTER TEXT SEARCH CONFIGURATION fr ALTER MAPPING FOR word WITH public.unaccent, simple;"""
    name = add_dataset(task(), dumps={"a.sql": dump})
    assert workspace.sql(name, "shop", "SELECT to_tsvector('fr', 'Été')").rows == (("'ete':1",),)
    with pytest.raises(InputError, match='type "geometry" does not exist'):
        add_dataset(task(), dumps={"a.sql": "CREATE TABLE t (a citext, b geometry);"})


def test_every_allowed_extension_loads_and_the_server_has_no_other(workspace, add_dataset):
    created = "".join(f'CREATE EXTENSION "{name}";' for name in extensions.ALLOWED)
    name = add_dataset(task(), dumps={"a.sql": f"DO $$ BEGIN {created} END $$; {SHOP}"})
    used = (
        "SELECT unaccent('é'), levenshtein('a', 'b'), nlevel('a.b'), uniq('{1,1}'), cube_dim('1')"
    )
    assert workspace.sql(name, "shop", used).rows == (("e", "1", "2", "{1}", "1"),)
    offered = cluster_of(workspace).query("SELECT name FROM pg_available_extensions")
    assert {each for (each,) in offered} - {"plpgsql", "vector"} == extensions.ALLOWED


@pytest.mark.parametrize(
    ("extension", "cause"),
    [
        *((each, "can reach files") for each in ("file_fdw", "dblink", "adminpack", "plpython3u")),
        *((each, "does not offer") for each in ("postgis", "vector")),
    ],
)
def test_other_extensions_are_refused(workspace, add_dataset, accounts, extension, cause):
    create = f"CREATE EXTENSION IF NOT EXISTS {extension} WITH SCHEMA public;"
    with pytest.raises(InputError, match=f"line 2: .*{cause}.* out of the dump"):
        add_dataset(task(), dumps={"a.sql": f"\n{create}{SHOP}"})
    assert cause in workspace.sql(accounts, "shop", create).error


def test_a_module_cannot_be_called_but_through_its_extension(workspace, accounts):
    for sql in (
        "CREATE FUNCTION f(int) RETURNS int AS '$libdir/hstore', 'hstore_in' LANGUAGE c",
        "LOAD 'hstore'",
    ):
        assert workspace.sql(accounts, "shop", sql).sqlstate == "42501"


def test_an_extension_that_only_watches_a_server_is_left_out(workspace, tmp_path, name):
    (tmp_path / "a.sql").write_text(f"{SHOP}\nCREATE EXTENSION IF NOT EXISTS pg_stat_statements;")
    (warning,) = workspace.import_dataset(tmp_path / "a.sql", name).warnings
    assert "pg_stat_statements was left out" in warning


def test_a_home_gets_them_while_in_use_and_keeps_them(fetched, channel, tmp_path, monkeypatch):
    monkeypatch.setenv("BIRDPLAY_CONDA_FORGE", channel.address)
    (dump := tmp_path / "a.sql").write_text(ACCOUNTS)
    with Workspace(home := tmp_path / "home") as workspace:
        console, server = workspace.console("demo", "cafe", "me"), postmaster_of(workspace)
        console.run("BEGIN; CREATE TEMP TABLE mine AS SELECT pg_backend_pid()")
        assert not channel.asked.is_set()

        channel.body = b"A hotel's log-in page"
        with pytest.raises(ServerError, match=r"conda-forge .*checksum.* Connect to the internet"):
            workspace.import_dataset(dump, "a")
        assert workspace.dataset_names() == ["demo"]

        creating = task(gold="CREATE EXTENSION IF NOT EXISTS fuzzystrmatch; SELECT soundex('Ada')")
        report = workspace.import_dataset(write_dataset(tmp_path / "tasks", [creating]), "tasks")
        assert any(
            "creates an extension" in each and "checksum" in each for each in report.warnings
        )

        workspace.import_dataset(write_dataset(tmp_path / "bare", [task(gold=None)]), "bare")
        report = workspace.add_gold("bare", write_jsonl(tmp_path / "gold.jsonl", [creating]))
        assert ["checksum" in each for each in report.warnings] == [True]

        shutil.copytree(fetched, cluster_of(workspace).folder / EXTENSIONS_FOLDER)
        workspace.import_dataset(dump, "a")
        assert postmaster_of(workspace) == server
        assert workspace.run("tasks", agent="oracle").summary["phase1"] == 1
        assert console.run("SELECT m = ROW(pg_backend_pid()) FROM mine m").last_rows.rows == (
            ("t",),
        )
        installation = cluster_of(workspace)._embedded.data.parents[1]
    for lost in [*installation.glob("programs-*"), installation / "server"]:
        shutil.rmtree(lost)
    with Workspace(home) as workspace:
        assert workspace.sql("a", "a", ADA).rows == FOUND


def test_a_download_says_so_and_can_be_cancelled_as_can_the_wait_for_it(channel, tmp_path, caplog):
    first, second = (contrib.Contrib(tmp_path, channel.address) for _ in range(2))
    cancels = threading.Event(), threading.Event()
    with caplog.at_level(logging.INFO), ThreadPoolExecutor() as executor:
        downloading = executor.submit(first.fetch, cancels[0])
        assert channel.asked.wait(20)
        waiting = executor.submit(second.fetch, cancels[1])
        assert "from conda-forge (9 MB)" in contrib.download_notice()
        for cancel, work in ((cancels[1], waiting), (cancels[0], downloading)):
            cancel.set()
            assert isinstance(work.exception(), CancelledError)
    assert len(caplog.messages) == 1 and not contrib.download_notice()
    assert not (tmp_path / EXTENSIONS_FOLDER).exists()


def test_with_no_download_the_systems_postgresql_16_gives_them(fetched, tmp_path, monkeypatch):
    monkeypatch.setattr(contrib, "_SYSTEM_PROGRAMS", ())
    monkeypatch.setenv("PATH", str(tmp_path))
    source = contrib.Contrib(tmp_path, (tmp_path / "no channel").as_uri())
    with pytest.raises(ServerError, match="or install PostgreSQL 16"):
        source.fetch(threading.Event())
    said = ("PostgreSQL 16.4", fetched / "lib/postgresql", fetched / "share/postgresql")
    (tmp_path / "pg_config").write_text("#!/bin/sh\n" + "".join(f"echo '{e}'\n" for e in said))
    (tmp_path / "pg_config").chmod(0o755)
    source.fetch(threading.Event())
    copy = tmp_path / EXTENSIONS_FOLDER
    assert {p.relative_to(copy) for p in copy.rglob("*")} == {
        p.relative_to(fetched) for p in fetched.rglob("*")
    }
