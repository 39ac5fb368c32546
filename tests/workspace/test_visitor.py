import contextlib
import io
import json
import sqlite3
import stat
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from birdplay import InputError, Workspace
from birdplay.db.installation import client_programs
from birdplay.errors import NotAllowedError
from birdplay.importing.uploads import saved
from birdplay.llm.client import CallContext
from birdplay.llm.endpoint import Role
from birdplay.workspace.access.visitor import for_visitor
from tests.model_server import KEY, ModelServer, says
from tests.support import SHOP, task, write_dataset, write_sqlite


@pytest.fixture
def visitor(workspace):
    return for_visitor(workspace)


def upload(name, content):
    (file := io.BytesIO(content)).name = name
    return file


def zipped(folder):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path in folder.rglob("*"):
            archive.write(path, path.relative_to(folder.parent))
    return upload("set.zip", buffer.getvalue())


@pytest.mark.parametrize(
    "deed",
    [
        lambda w, sent, own: w.import_dataset(own, "x"),
        lambda w, sent, own: w.import_dataset(str(own.parent), "x"),
        lambda w, sent, own: w.import_dataset(sent.parent / ".." / "..", "x"),
        lambda w, sent, own: w.import_dataset(sent, "x", trust_tests=True),
        lambda w, sent, own: w.import_dataset(sent, "x", tasks=own),
        lambda w, sent, own: w.import_dataset(sent, "x", gold=own),
        lambda w, sent, own: w.import_dataset(sent, "x", dumps=own),
        lambda w, sent, own: w.import_dataset(None, "x", server=f"host={own.parent}"),
        lambda w, sent, own: w.export_dataset("demo", own.parent / "out"),
        lambda w, sent, own: w.grade("demo", own),
        lambda w, sent, own: w.compare(sent, own),
        lambda w, sent, own: w.runs.import_file(own),
        lambda w, sent, own: w.trees.import_file(own),
        lambda w, sent, own: w.annotations("demo").import_file(own, "Ann"),
        lambda w, sent, own: w.annotations("demo").export(own.parent / "out"),
        lambda w, sent, own: w.models.choose(Role.EMBEDDINGS, model=f" LOCAL: {own.parent}"),
        lambda w, sent, own: w.classroom.rules(),
    ],
)
def test_what_takes_the_host_link(visitor, tmp_path, deed):
    own = write_sqlite(tmp_path / "own.db")
    with (
        saved([upload("sent.db", own.read_bytes())]) as sent,
        pytest.raises(NotAllowedError, match="takes the host link"),
    ):
        deed(visitor, sent, own)
    assert list(tmp_path.iterdir()) == [own] and "x" not in visitor.dataset_names()


def by_type(_, where: Path | str): ...
def by_name(_, notes_file: str): ...
def untyped(_, where): ...
def several(_, *given: Path): ...


@pytest.mark.parametrize("method", [by_type, by_name, untyped, several])
def test_a_new_method_that_takes_a_path_takes_only_an_upload(
    workspace, visitor, tmp_path, monkeypatch, method
):
    def holders(of):
        team = of.annotations("demo")
        sessions = of.start_session("demo", "cafe_1"), *of.recent_sessions(1)
        return of, of.runs, of.morphs, of.models, team, team.editor("cafe_1", "Ann"), *sessions

    for each in holders(workspace):
        monkeypatch.setattr(type(each), "novel", method, raising=False)
    with saved([upload("sent.txt", b"")]) as sent:
        for each in holders(visitor):
            each.novel(str(sent))
            with pytest.raises(NotAllowedError, match="Naming a path"):
                each.novel(str(tmp_path))


def test_a_stored_key_goes_only_where_the_host_sends_it(tmp_path, model_server):
    with Workspace(tmp_path) as host, ModelServer() as elsewhere:
        models = for_visitor(host).models
        host.models.choose(Role.AGENT, model="big", address=model_server.address, key="sk-hosts")
        refused = (
            {"address": elsewhere.address},
            {"address": ""},
            {"key": KEY},
            {"remember": True},
        )
        for change in refused:
            with pytest.raises(NotAllowedError, match="host link"):
                models.choose(Role.AGENT, model="big", **change)
        with pytest.raises(NotAllowedError, match="host link"):
            models.forget_key(Role.AGENT)
        models.choose(Role.AGENT, model="small", temperature=1)
        model_server.will(says("Hello."))
        host.models.client(Role.AGENT).sample([], CallContext(), n=1)
        assert (model_server.keys, model_server.requests[0]["model"]) == (
            ["Bearer sk-hosts"],
            "small",
        )
        assert not elsewhere.requests


def test_a_visitor_can_give_a_first_key(tmp_path):
    with Workspace(tmp_path) as host:
        for_visitor(host).models.choose(Role.USER, model="big", key=KEY)
        assert host.models.endpoint(Role.USER).key.get_secret_value() == KEY


def test_an_upload_that_claims_trust_is_played_without_its_code(visitor, tmp_path, name):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\ndef test_case(*_): pass"
    tested = task("tested", category="Management", test_cases=[code], trust_tests=True)
    folder = write_dataset(tmp_path / "set", [task(), tested])
    manifest = {"version": 1, "trust_tests": True, "dumps_digests": {}}
    (folder / "birdplay.json").write_text(json.dumps(manifest))
    with saved([zipped(folder)]) as path:
        visitor.import_dataset(path, name)
    with pytest.raises(NotAllowedError):
        visitor.import_dataset(path, "later")
    visitor.check(name)
    results = visitor.run(name, agent="oracle").results
    assert [each.phases_passed for each in results] == [1, 0]
    assert not visitor.dataset(name).trust_tests and not (tmp_path / "ran").exists()


def test_an_uploaded_dump_cannot_take_its_rows_from_another_file(workspace, visitor, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("my secret\n\\.\n")
    cluster, dump = workspace._runtime.sandboxes.cluster, tmp_path / "notes"
    cluster.command("CREATE DATABASE {}", database := cluster.new_name())
    with cluster.admin() as admin:
        server = psycopg.conninfo.make_conninfo(
            admin.info.dsn, password=admin.info.password, dbname=database
        )
    with psycopg.connect(server) as connection:
        connection.execute("CREATE TABLE notes AS SELECT 'mine' AS line")
    program = next(iter(client_programs("pg_dump")))
    subprocess.run([program, "-Fd", "-Z0", "-f", dump, "-d", server], check=True)
    cluster.drop_database(database)
    with saved([zipped(dump)]) as path:
        assert visitor.import_dataset(path, "honest-notes").databases[0].rows == 1

    def string(text):
        return len(text).to_bytes(4, "little") + text.encode()

    (rows,) = dump.glob("[0-9]*.dat")
    toc = (dump / "toc.dat").read_bytes()
    (dump / "toc.dat").write_bytes(toc.replace(string(rows.name), string("../" * 20 + str(secret))))
    with saved([zipped(dump)]) as path, pytest.raises(InputError, match="files outside"):
        visitor.import_dataset(path, "stolen-notes")


def test_a_dump_cannot_read_a_file_through_the_server(visitor, tmp_path):
    dump = f"{SHOP}; CREATE TABLE notes (line text); COPY notes FROM '{tmp_path}/secret.txt';"
    refusal = r"^a\.sql, line.*(permission denied|superuser)"
    with pytest.raises(InputError, match=refusal), saved([upload("a.sql", dump.encode())]) as path:
        visitor.import_dataset(path, "x")


def test_a_sqlite_journal_cannot_have_another_file_deleted(visitor, tmp_path):
    (thesis := tmp_path / "thesis.txt").write_text("Years of work")
    database = write_sqlite(tmp_path / "fruit.db")
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("BEGIN")
        connection.execute("CREATE TABLE unfinished (a)")
        journal = (tmp_path / "fruit.db-journal").read_bytes()
    named = str(thesis).encode()
    pointer = bytes(4) + named + len(named).to_bytes(4) + sum(named).to_bytes(4) + journal[:8]
    files = [
        upload("fruit.db", database.read_bytes()),
        upload("fruit.db-journal", journal + pointer),
    ]
    with saved(files) as path, contextlib.suppress(InputError):
        visitor.import_dataset(path, "journalled")
    assert thesis.exists() and "journalled" not in visitor.dataset_names()


def test_a_databases_name_cannot_lead_out_of_the_home(visitor, tmp_path):
    question = {"question_id": 1, "db_id": str(tmp_path / "x"), "question": "?", "SQL": "SELECT 1"}
    files = [
        upload("mini_dev_postgresql.json", json.dumps([question]).encode()),
        upload("BIRD_dev.sql", SHOP.encode()),
    ]
    with saved(files) as path, contextlib.suppress(InputError):
        visitor.import_dataset(path, "astray")
    assert not list(tmp_path.iterdir())


def test_the_store_that_holds_the_host_link_is_for_its_owner_alone(tmp_path):
    tmp_path.chmod(0o755)
    with Workspace(tmp_path) as host:
        host.classroom.rules()
        files = list(tmp_path.glob("birdplay.sqlite*"))
        assert [stat.S_IMODE(each.stat().st_mode) for each in files] == [0o600] * 3
