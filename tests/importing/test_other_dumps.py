"""SQLite's dumps, which import, and those of other systems, which are told what to do."""

import gzip
import sqlite3
import threading
import zipfile
from contextlib import closing

import pytest

from birdplay import InputError
from birdplay.errors import CancelledError
from birdplay.importing.dialects import dialect_of
from tests.support import SHOP, write_sqlite

NOTES = "SELECT id, body FROM notes ORDER BY id"
ROWS = (("1", "it's; né"), ("2", "a\nb"))
SHELL = r"""PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, body TEXT);
INSERT INTO notes VALUES(1,'it''s; né');
INSERT INTO notes VALUES(2,replace('a\nb','\n',char(10)));
ANALYZE sqlite_schema;
INSERT INTO sqlite_stat1 VALUES('notes',NULL,'2');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('notes',2);
CREATE TRIGGER keep AFTER DELETE ON notes BEGIN SELECT CASE 1 WHEN 1 THEN ';' END; SELECT 2; END;
COMMIT;
"""
SQLITE = {
    "shell": SHELL,
    "a newer shell": SHELL.replace(r"replace('a\nb','\n',char(10))", r"unistr('a\u000ab')").replace(
        "DELETE FROM",
        "PRAGMA writable_schema=ON;\nCREATE TABLE IF NOT EXISTS sqlite_sequence(name,seq);\nDELETE FROM",
    ),
    "DB Browser": """BEGIN TRANSACTION;
CREATE TABLE IF NOT EXISTS "notes" (
\t"id"\tINTEGER,
\t"body"\tTEXT,
\tPRIMARY KEY("id")
);
INSERT INTO "notes" ("id","body") VALUES (1,'it''s; né'),
 (2,'a
b');
COMMIT;
""",
    "DB Browser, with the first definitions": """BEGIN TRANSACTION;
DROP TABLE IF EXISTS "notes";
CREATE TABLE IF NOT EXISTS notes (id integer, body blob);
INSERT INTO "notes" VALUES (1,'it''s; né'), (2,'a\nb');
COMMIT;""",
    "brackets": """/* Notes */ .headers on
DROP TABLE IF EXISTS [notes];
CREATE TABLE [notes] ([id] INTEGER NOT NULL, [body] NVARCHAR(160));
INSERT INTO [notes] VALUES (1, 'it''s; né'); INSERT INTO [notes] VALUES (2, 'a\nb')""",
}
MYSQL = """-- MySQL dump 10.13  Distrib 8.0.36
/*!50503 SET NAMES utf8mb4 */;
DROP TABLE IF EXISTS `notes`;
CREATE TABLE `notes` (`id` int NOT NULL, `body` blob) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4;
INSERT INTO `notes` VALUES (1,'it\\'s PRAGMA x; $$');
"""
SQL_SERVER = """USE [Shop]
GO
/****** Object:  Table [dbo].[Notes] ******/
CREATE TABLE [dbo].[Notes]([Id] [int] NOT NULL) ON [PRIMARY]
GO
"""
FOREIGN = [
    ("a.sql", MYSQL.encode() + b"INSERT INTO `notes` VALUES (2,_binary '\xff\xd8\0');", "MySQL"),
    ("a.sql.gz", gzip.compress(MYSQL.encode()), "MySQL"),
    ("a.sql", b"# Don't edit\nCREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY);", "MySQL"),
    ("a.sql", b"CREATE DATABASE shop;\nUSE shop;\nCREATE TABLE t (id INT);", "MySQL"),
    ("a.sql", b"INSERT INTO `t` VALUES (1);", "MySQL"),
    ("a.sql", b"DELIMITER $$\nCREATE PROCEDURE p() BEGIN END$$", "MySQL"),
    ("a.sql", b"CREATE TABLE t (id INT UNSIGNED NOT NULL);", "MySQL"),
    ("a.sql", b"CREATE TABLE t (id INT, size ENUM('s', 'm'));", "MySQL"),
    ("a.sql", b"CREATE TABLE t (name NVARCHAR(9), born DATETIME2);", "SQL Server"),
    ("a.sql", SQL_SERVER.replace("\n", "\r\n").encode("utf-16"), "SQL Server"),
    ("a.sql", b"USE shop;\nCREATE TABLE t (id INT PRIMARY KEY IDENTITY(1, 1));", "SQL Server"),
    ("a.sql", b"CREATE TABLE t (id INT)\nGO\nINSERT t VALUES (1)\nGO", "SQL Server"),
    ("a.bak", b"TAPE\0\0\3\0\x8c\0".ljust(1024, b"\0"), "SQL Server"),
    ("a.bak", b"MSSQLBAK\2\0\0\0", "SQL Server"),
    ("a.sql", b'CREATE TABLE "HR"."T" ("ID" NUMBER(6,0), "N" VARCHAR2(20 BYTE));', "Oracle"),
    ("a.dmp", b"\3\3iEXPORT:V11.02.00\nDHR\n", "Oracle"),
]
WORDS = "ENGINE=InnoDB `x` int AUTO_INCREMENT [dbo].[x];\nGO\nPRAGMA x; VARCHAR2(9); USE x;"


def bring(workspace, tmp_path, name, content, **options):
    path = tmp_path / "notes.sql"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return workspace.import_dataset(path, name, **options)


def engines(report):
    return [(each.name, each.engine) for each in report.databases]


@pytest.mark.parametrize("dump", SQLITE.values(), ids=SQLITE)
def test_a_dump_of_sqlite_becomes_a_sqlite_database(workspace, tmp_path, name, dump):
    report = bring(workspace, tmp_path, name, dump)
    assert (engines(report), report.warnings) == ([("notes", "sqlite")], [])
    assert workspace.sql(name, "notes", NOTES).rows == ROWS


def test_powershells_dump_goes_to_postgres_too(workspace, tmp_path, name):
    saved = SHELL.replace("\n", "\r\n").encode("utf-16")
    report = bring(workspace, tmp_path, name, saved, engine="postgres")
    assert engines(report) == [("notes", "postgres")]
    assert workspace.sql(name, "notes", NOTES).rows == ROWS


@pytest.mark.parametrize(
    ("module", "row", "found"),
    [
        ("fts5(body)", "(rowid, body) VALUES (7, 'oat milk')", "notes MATCH 'milk'"),
        ("fts4(body)", "(rowid, body) VALUES (7, 'oat milk')", "notes MATCH 'milk'"),
        ("rtree(id, low, high)", "VALUES (7, 1, 2)", "low < 2"),
    ],
)
def test_an_older_pythons_dump_keeps_the_rowids_of_a_virtual_table(
    workspace, tmp_path, name, module, row, found
):
    create = f"CREATE VIRTUAL TABLE notes USING {module}"
    with closing(sqlite3.connect(":memory:")) as source:
        source.executescript(f"{create}; INSERT INTO notes {row}; CREATE TABLE notes_b (c)")
        lines = [each for each in source.iterdump() if "writable_schema" not in each]
    bring(workspace, tmp_path, name, "\n".join(f"{create};" if create in e else e for e in lines))
    assert workspace.sql(name, "notes", f"SELECT rowid FROM notes WHERE {found}").rows == (("7",),)


def test_pythons_dump_keeps_infinity_and_a_full_text_index(workspace, tmp_path, name):
    with closing(sqlite3.connect(":memory:")) as source:
        source.executescript(
            "CREATE TABLE a (b); INSERT INTO a VALUES (x'00ff'), (-9e999), ('Inf');"
            "CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('oat milk')"
        )
        bring(workspace, tmp_path, name, "\n".join(source.iterdump()))
    assert workspace.sql(name, "notes", "SELECT * FROM notes('milk')").rows == (("oat milk",),)
    assert workspace.sql(name, "notes", "SELECT b FROM a").rows == (
        ("\\x00ff",),
        ("-inf",),
        ("Inf",),
    )


def test_sql_that_fits_both_runs_on_the_engine_that_is_chosen(workspace, tmp_path, name):
    dump = "BEGIN TRANSACTION;\nCREATE TABLE t (a int);\nINSERT INTO t VALUES (1);\nCOMMIT;"
    assert engines(bring(workspace, tmp_path, name, dump)) == [("notes", "postgres")]
    report = bring(workspace, tmp_path, f"{name}b", dump, engine="sqlite")
    assert engines(report) == [("notes", "sqlite")]


def test_sqlite_is_found_in_folders_and_archives(workspace, tmp_path, name):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("a/data.sql", "INSERT INTO notes VALUES (3, 'c');")
        archive.writestr("a/schema.sql.gz", gzip.compress(SHELL.encode()))
        archive.writestr("b/b.db.gz", gzip.compress(write_sqlite(tmp_path / "b").read_bytes()))
        archive.writestr("c/c.sql", SHOP)
    report = workspace.import_dataset(tmp_path / "all.zip", name)
    assert engines(report) == [("a", "sqlite"), ("b", "sqlite"), ("c", "postgres")]
    assert report.databases[0].rows == 3


def test_dumps_of_both_engines_make_no_database(workspace, tmp_path, name):
    (tmp_path / "a.sql").write_text(SHELL)
    (tmp_path / "b.sql").write_text(f"SET client_encoding = 'UTF8';{SHOP}")
    with pytest.raises(InputError, match=r"a\.sql: .* SQLite, and b\.sql is one of PostgreSQL"):
        workspace.import_dataset(tmp_path, name)


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n;"


@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("ATTACH '{}' AS other;", "line 3: .* another file"),
        ("VACUUM INTO '{}';", "line 3: .* another file"),
        (".output {}", r"line 3: the sqlite3 command \.output is not run"),
        ("INSERT INTO t VALUES (load_extension('{}'));", "line 3: .* load code"),
        ("BEGIN;\nINSERT INTO t VALUES (1);\n", "line 4: .* cut short"),
        ("INSERT INTO t VALUES ('a", "line 3: .* mid-statement"),
        ("BEGIN;\nROLLBACK; -- due to errors\n", "line 4: .* could not read all"),
        (f"INSERT INTO t {ENDLESS.format('zeroblob(9999)')}", "line 3: .* limit of 1 MiB"),
    ],
)
def test_a_bad_dump_of_sqlite_is_stopped(open_workspace, tmp_path, name, ending, cause):
    dump = f"PRAGMA foreign_keys=OFF;\nCREATE TABLE t (a);\n{ending.format(tmp_path / 'made')}"
    with pytest.raises(InputError, match=rf"notes\.sql, {cause}"):
        bring(open_workspace(copy_disk_mib=1), tmp_path, name, dump)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.sql"]


def test_an_endless_dump_of_sqlite_ends_by_a_cancel_or_the_limit(open_workspace, tmp_path, name):
    dump, cancel = f"{SHELL}CREATE TABLE t AS {ENDLESS.format('count(*)')}", threading.Event()
    threading.Timer(0.3, cancel.set).start()
    with pytest.raises(CancelledError):
        bring(open_workspace(), tmp_path, name, dump, cancel=cancel)
    with pytest.raises(InputError, match=r"stopped after 0\.3 s"):
        bring(open_workspace(sql_timeout=0.3), tmp_path, name, dump)


@pytest.mark.parametrize(("file", "content", "system"), FOREIGN, ids=range(len(FOREIGN)))
def test_another_systems_dump_is_named_wherever_it_lies(
    workspace, tmp_path, name, file, content, system
):
    (folder := tmp_path / "folder").mkdir()
    (folder / file).write_bytes(content)
    with zipfile.ZipFile(tmp_path / "packed.zip", "w") as archive:
        archive.writestr(file, content)
        archive.writestr("README.txt", "Our data")
    for path in (folder / file, folder, tmp_path / "packed.zip"):
        with pytest.raises(InputError, match=rf"{file}.*: this is a .*{system}.* CSV .* pg_dump"):
            workspace.import_dataset(path, name)


def test_a_bacpac_is_named(workspace, tmp_path, name):
    with zipfile.ZipFile(tmp_path / "a.bacpac", "w") as archive:
        for member in ("model.xml", "Origin.xml"):
            archive.writestr(member, "<a/>")
    with pytest.raises(InputError, match="SQL Server"):
        workspace.import_dataset(tmp_path / "a.bacpac", name)


@pytest.mark.parametrize(
    "sql",
    [
        f"/* {WORDS} */ /*!40101 SET NAMES utf8 */; -- MySQL dump `x`\nCREATE TABLE t (a int);",
        f"CREATE TABLE t (a text); INSERT INTO t VALUES ('it''s {WORDS}'), (E'it\\'s {WORDS}');",
        f"CREATE TABLE t (a text); COPY t FROM stdin;\n{WORDS}\n\\.\n",
        f'CREATE TABLE "{WORDS}" (a text); COMMENT ON TABLE t IS $x${WORDS}$x$;',
        "CREATE TABLE cars (engine text, auto_increment int, autoincrement int, pragma text,\ngo\nint);",
        "CREATE VIEW v AS SELECT tags[1]\ngo\nFROM cars WHERE (a) AND engine = memory;",
        "CREATE TABLE t (a int GENERATED ALWAYS AS IDENTITY (START 1), b int[]);",
    ],
)
def test_postgresql_that_holds_the_words_of_others_is_not_mistaken(tmp_path, sql):
    (tmp_path / "a.sql").write_text(sql)
    assert dialect_of(tmp_path / "a.sql") in (None, "postgres")


def test_the_dumps_that_people_brought(workspace, data, name):
    dumps = data / "brought" / "dumps"
    (notes,) = workspace.import_dataset(dumps / "sqlite_dump.sql", name).databases
    assert (notes.engine, notes.tables, notes.rows) == ("sqlite", 1, 1)
    workspace.import_dataset(dumps / "cp1251.sql", f"{name}b")
    assert workspace.sql(f"{name}b", "cp1251", "TABLE cities").rows[0][0] == "Москва"
    with pytest.raises(InputError, match="MySQL"):
        workspace.import_dataset(dumps / "mysql.sql", f"{name}c")
