import itertools

import pytest

from birdplay.db.dump import dump_warnings, read_dump
from birdplay.errors import FileError
from tests.support import SHOP, task

MOOD = "CREATE TYPE public.mood AS ENUM ('ok');\n"
PARENT = f"""\\restrict key
SET transaction_timeout = 0;
SELECT pg_catalog.set_config('search_path', '', false);
{MOOD}CREATE TABLE public.parent (id int, name text, favourite int, mood public.mood);
ALTER TABLE public.parent OWNER TO root;
COPY public.parent (id, name, favourite) FROM stdin;
1\tJosé; 'x\t7
\\.
ALTER TABLE ONLY public.parent ADD PRIMARY KEY (id);
ALTER TABLE ONLY public.parent ADD FOREIGN KEY (favourite) REFERENCES public.child (id);
GRANT ALL ON public.parent TO somebody;
"""
CHILD = f"""DROP TYPE IF EXISTS mood CASCADE;
{MOOD}CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES parent);
INSERT INTO child VALUES (7, 1);
"""
VIEW = (
    "CREATE VIEW family AS SELECT name, mood, child.id FROM parent JOIN child ON parent = parent.id"
)


def family(workspace, name):
    return workspace.sql(name, "shop", "TABLE family").rows


@pytest.mark.parametrize("order", list(itertools.permutations([PARENT, CHILD, VIEW])), ids=range(6))
def test_dumps_load_in_any_order_with_their_keys(workspace, add_dataset, order):
    name = add_dataset(task(), dumps={f"{number}.sql": text for number, text in enumerate(order)})
    assert family(workspace, name) == (("José; 'x", None, "7"),)
    assert "foreign key" in workspace.sql(name, "shop", "DELETE FROM child").error


@pytest.mark.parametrize(
    "saved",
    [
        PARENT.replace("\n", "\r\n").encode("utf-16"),
        PARENT.encode("cp1252"),
        PARENT.replace("\n", "\n\n").encode("utf-8-sig"),
    ],
    ids=["windows", "cp1252", "blank lines"],
)
def test_a_dump_loads_however_it_was_saved(workspace, add_dataset, saved):
    name = add_dataset(task(), dumps={"P.SQL": saved, "c.sql": CHILD, "v.sql": VIEW})
    assert family(workspace, name) == (("José; 'x", None, "7"),)


def test_a_russian_dump_keeps_its_letters_and_says_how_it_was_read(
    workspace, add_dataset, tmp_path
):
    dump = "CREATE TABLE towns (name text);\nINSERT INTO towns VALUES ('Самара'), ('Пермь');"
    name = add_dataset(task(), dumps={"towns.sql": dump.encode("cp1251")})
    assert workspace.sql(name, "shop", "TABLE towns").rows == (("Самара",), ("Пермь",))
    (tmp_path / "towns.sql").write_bytes(dump.encode("cp1251"))
    assert "read as cp1251" in next(dump_warnings([tmp_path / "towns.sql"]))


@pytest.mark.parametrize(
    ("declaration", "encoding", "text"),
    [
        ("SET client_encoding = 'WIN1250';", "cp1250", "ń"),
        ("SET NAMES 'WIN1251';", "cp1251", "Москва"),
        ("SELECT pg_catalog.set_config('client_encoding', 'KOI8R', false);", "koi8-r", "Тверь"),
        ("set client_encoding to latin1;", "latin-1", "Ã©"),
        ("SET NAMES 'KOI8R';", "koi8-r", "я"),
        ("\\encoding LATIN9", "iso8859-15", "€"),
        ("SET client_encoding = 'SJIS';", "cp932", "①"),
        ("SET client_encoding = 'SQL_ASCII';", "utf-8", "é"),
        ("SET client_encoding = 'LATIN1';", "utf-8-sig", "é"),
        ("SET client_encoding = 'LATIN1';", "utf-16", "é"),
    ],
)
def test_the_encoding_that_a_dump_declares_wins(tmp_path, declaration, encoding, text):
    path = tmp_path / "a.sql"
    path.write_bytes(f"-- A dump\r\n{declaration}\r\nSELECT '{text}';\r\n".encode(encoding))
    assert list(read_dump(path))[-1].text.rstrip(";") == f"SELECT '{text}'"
    assert not list(dump_warnings([path]))


def test_a_dump_that_is_not_in_its_declared_encoding_is_refused(tmp_path):
    (tmp_path / "a.sql").write_bytes(b"SET client_encoding = 'UTF8';\nSELECT 'caf\xe9';")
    with pytest.raises(FileError, match=r"line 2: the text is not in utf8"):
        list(read_dump(tmp_path / "a.sql"))


def test_a_whole_database_dump_stays_in_its_own_database(workspace, add_dataset):
    dump = f"DROP DATABASE postgres;\nCREATE DATABASE x;\n\\connect x\nBEGIN;{SHOP}COMMIT;"
    assert (
        len(workspace.sql(add_dataset(task(), dumps={"all.sql": dump}), "shop", "TABLE items").rows)
        == 3
    )


@pytest.mark.parametrize(
    ("dump", "problem"),
    [
        (
            "CREATE TABLE t (a int);\nCOPY t FROM stdin;\n1\nx\n\\.\n",
            "line 4: invalid input syntax",
        ),
        (
            "CREATE TABLE t (a int);\nCOPY t FROM stdin;\n1\n",
            "line 2: the rows of this COPY never end",
        ),
        ("\n\nCREATE TABLE t (\n  a int,,\n  b int);", "line 4: syntax error"),
        ("CREATE TABLE t (a int REFERENCES absent);", 'line 1: relation "absent" does not exist'),
        ("\n\\! true\n", r"line 2: the psql command \\! is not run"),
        ("CREATE TABLE t (a text);\nCOPY t FROM PROGRAM 'true';", "line 2: permission denied"),
        ("CREATE EXTENSION postgis;", "line 1: .* not offer the extension postgis"),
    ],
)
def test_a_fault_names_its_dump_and_line(add_dataset, dump, problem):
    with pytest.raises(FileError, match=rf"bad\.sql, {problem}"):
        add_dataset(task(), dumps={"bad.sql": dump, "items.sql": SHOP})


def test_an_ordinary_pg_dump_loads(workspace, add_dataset, data):
    name = add_dataset(task(), dumps={"all.sql": (data / "northwind/northwind.sql").read_bytes()})
    assert len(workspace.tables(name, "shop")) == 14
