import gzip
import shutil
import sqlite3
import subprocess
import threading
import zipfile
from contextlib import closing

import pytest
from psycopg.conninfo import make_conninfo

from birdplay import InputError
from birdplay.db.installation import bundled_programs
from birdplay.errors import CancelledError
from tests.support import SHOP, cluster_of, task, write_dataset, write_sqlite


@pytest.fixture(scope="module")
def server(workspace):
    """The address of a database that is not birdplay's, beside a working copy that differs."""
    cluster = cluster_of(workspace)
    with cluster.admin() as admin:
        dsn = make_conninfo(admin.info.dsn, password=admin.info.password)
    for name, more in (
        ("shop_template", "COMMENT ON COLUMN items.price IS 'In euros'"),
        ("shop", "DELETE FROM items"),
    ):
        cluster.command("CREATE DATABASE {}", name)
        client("psql", make_conninfo(dsn, dbname=name), "-c", SHOP + more)
    yield dsn
    for name in ("shop_template", "shop"):
        cluster.drop_database(name)


def client(program, dsn, *arguments):
    command = [bundled_programs() / program, f"--dbname={dsn}", *arguments]
    return subprocess.run(command, check=True, capture_output=True).stdout


def sizes(report):
    return [(each.name, each.engine, each.tables, each.rows) for each in report.databases]


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("shop.sql", ["--create", "--clean"]),
        ("shop.sql.gz", ["--compress=1"]),
        ("shop.dump", ["--format=custom"]),
        ("shop.sql", ["--format=custom"]),
        ("shop.tar", ["--format=tar"]),
        ("shop", ["--format=directory"]),
    ],
)
def test_every_format_of_pg_dump_imports(workspace, server, tmp_path, name, file, options):
    client(
        "pg_dump",
        make_conninfo(server, dbname="shop_template"),
        *options,
        f"--file={tmp_path / file}",
    )
    report = workspace.import_dataset(tmp_path / file, name)
    assert (report.tasks, sizes(report), report.warnings) == (0, [("shop", "postgres", 1, 3)], [])
    assert workspace.dataset(name).databases[0].meanings == {"shop|items|price": "In euros"}


def test_a_server_is_copied_and_left_untouched(workspace, server, tmp_path, name):
    report = workspace.import_dataset(None, name, server=server)
    assert sizes(report) == [("shop", "postgres", 1, 3)]
    workspace.console(name, "shop", "me").run("DROP TABLE items")
    assert (
        client(
            "psql",
            make_conninfo(server, dbname="shop_template"),
            "-Atc",
            "SELECT count(*) FROM items",
        )
        == b"3\n"
    )
    named = workspace.import_dataset(None, f"{name}b", server=make_conninfo(server, dbname="shop"))
    assert sizes(named) == [("shop", "postgres", 1, 0)]
    folder = write_dataset(tmp_path, [task()])
    shutil.rmtree(folder / "postgre_table_dumps")
    workspace.import_dataset(folder, f"{name}c", server=server)
    assert workspace.run(f"{name}c", agent="oracle").summary["phase1"] == 1


def test_a_password_is_never_quoted(workspace, server, name):
    for dsn in (make_conninfo(server, password="hunter2"), "hunter2 nonsense"):
        with pytest.raises(InputError, match="server") as raised:
            workspace.import_dataset(None, name, server=dsn)
        assert "hunter2" not in str(raised.value)


def test_a_folder_is_one_database_and_a_folder_of_folders_is_several(workspace, tmp_path, name):
    for path in ("all/b_template/items.sql", "all/A b/items.SQL"):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(SHOP)
    (tmp_path / "all/A b/more.sql.gz").write_bytes(gzip.compress(b"CREATE TABLE more AS SELECT 1"))
    write_sqlite(tmp_path / "all/c.db")
    assert sizes(workspace.import_dataset(tmp_path / "all/A b", name)) == [
        ("A b", "postgres", 2, 4)
    ]
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "all")
    assert sizes(workspace.import_dataset(archive, f"{name}b")) == [
        ("A b", "postgres", 2, 4),
        ("b", "postgres", 1, 3),
        ("c", "sqlite", 1, 3),
    ]


def test_a_sqlite_file_brings_its_log_and_is_not_changed(workspace, tmp_path, name):
    path = write_sqlite(tmp_path / "live.data")
    with closing(sqlite3.connect(path)) as open_elsewhere:
        open_elsewhere.executescript("PRAGMA journal_mode = WAL; DELETE FROM items WHERE id = 1")
        before = {each: each.stat().st_mtime_ns for each in tmp_path.iterdir()}
        assert sizes(workspace.import_dataset(path, name)) == [("live", "sqlite", 1, 2)]
        assert {each: each.stat().st_mtime_ns for each in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("a.sql.gz", gzip.compress(b"SELECT 1;\nnonsense;"), r"a\.sql\.gz \(unpacked\), line 2"),
        ("a.sql.gz", gzip.compress(SHOP.encode())[:-9], "cannot be unpacked"),
        ("a.dump", b"PGDMP\x01", r"a\.dump: cannot be read"),
        ("a.sqlite", b"Hello", "not a SQLite database"),
        ("a.db", b"SQLite format 3\0" + b"\1" * 200, "damaged"),
        ("a.zip", b"PK\x03\x04", "cannot be unpacked"),
        ("a.sql", b"SELECT 1;", "create no table"),
        ("a.sql", b"BEGIN;\nSELECT 1;\nROLLBACK;", "line 3: .* cannot roll back"),
        ("a.tar", b"a.sql".ljust(257, b"\0") + b"ustar", "not made by pg_dump"),
        ("a.sql", b"\\! touch here\n", r"line 1: the psql command \\!"),
        ("a.sql", b"CREATE TABLE t (a text); COPY t FROM PROGRAM 'id';", "permission denied"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_leaves_nothing(workspace, tmp_path, name, file, content, cause):
    (tmp_path / file).write_bytes(content)
    with pytest.raises(InputError, match=cause) as raised:
        workspace.import_dataset(tmp_path / file, name)
    assert str(tmp_path / file) in str(raised.value)
    assert name not in workspace.dataset_names()


def test_policies_hide_no_row_and_doubtful_dumps_are_warned_of(workspace, tmp_path, name):
    (tmp_path / "a.sql").write_text(
        f"""--\n-- PostgreSQL database dump\nCREATE DATABASE a;\nCREATE DATABASE b;{SHOP}
ALTER DATABASE a SET search_path TO x; CREATE POLICY p ON items TO nobody USING (false);
ALTER TABLE items ENABLE ROW LEVEL SECURITY; ALTER TABLE items FORCE ROW LEVEL SECURITY;
CREATE PUBLICATION everything FOR ALL TABLES;"""
    )
    report = workspace.import_dataset(tmp_path / "a.sql", name)
    assert report.databases[0].rows == 3
    for warning, cause in zip(report.warnings, ("cut short", "search_path", "merged"), strict=True):
        assert cause in warning


def test_an_archive_cannot_write_outside_its_folder(workspace, tmp_path, name):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../../../../../shop.sql", SHOP)
    assert sizes(workspace.import_dataset(tmp_path / "a.zip", name)) == [("shop", "postgres", 1, 3)]
    assert not (workspace.home / "shop.sql").exists()


def test_a_slow_load_can_be_cancelled(workspace, tmp_path, name):
    (tmp_path / "a.sql").write_text(f"{SHOP} SELECT pg_sleep(600);")
    cancel = threading.Event()
    threading.Timer(1, cancel.set).start()
    with pytest.raises(CancelledError):
        workspace.import_dataset(tmp_path / "a.sql", name, cancel=cancel)
    assert name not in workspace.dataset_names()


def test_northwind_imports(workspace, data, name):
    assert sizes(workspace.import_dataset(data / "northwind", name)) == [
        ("northwind", "postgres", 14, 3362)
    ]


@pytest.mark.parametrize("source", ["demo", "bare", "sqlite"])
def test_an_export_imports_as_the_same_dataset(workspace, add_sqlite, tmp_path, name, source):
    if source == "bare":
        workspace.import_dataset(write_sqlite(tmp_path / "own.db"), source := f"{name}a")
    elif source == "sqlite":
        source = add_sqlite(task(remark={"kept": "é"}))
    workspace.export_dataset(source, tmp_path / "out")
    workspace.import_dataset(tmp_path / "out", name)
    old, new = workspace.dataset(source), workspace.dataset(name)
    assert (new.tasks, new.digest) == (old.tasks, old.digest)
    with pytest.raises(InputError, match="there already"):
        workspace.export_dataset(source, tmp_path / "out")
