import os
import shutil
import subprocess
from pathlib import Path

import psycopg
import pytest

from birdplay.db.installation import client_programs
from birdplay.importing.official_dumps import PLACEHOLDER
from birdplay.tasks.official_ids import official_ids
from tests.support import SHOP, python_test, read_jsonl, task, write_jsonl

TASKS = "bird_interact_data.jsonl"


def dumps_of(folder, database):
    return {p.stem: p for p in (folder / "postgre_table_dumps" / f"{database}_template").iterdir()}


@pytest.fixture
def load(workspace):
    """Runs an export's script against the tests' server, and gives a way to query what it made."""
    cluster = workspace._services.runtime.sandboxes.cluster
    ours = [f"{name}{end}" for name in ("shop", "alien") for end in ("", "_template")]
    with cluster.admin() as admin:
        if admin.execute("SELECT 1 FROM pg_database WHERE datname = ANY(%s)", [ours]).fetchall():
            pytest.skip("The server has a database that this test would replace.")
        info = admin.info
        server = {"host": info.host, "port": str(info.port), "user": info.user}
        server["password"] = info.password or "none"
    psql = next(filter(None, map(shutil.which, client_programs("psql"))))
    environment = {f"PG{name.upper()}": value for name, value in server.items()}
    environment["PATH"] = f"{Path(psql).parent}{os.pathsep}{os.environ['PATH']}"

    def run(folder, *options):
        command = ["bash", folder / "load_databases.sh", *options]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    def rows(database, sql):
        with psycopg.connect(**server, dbname=database) as connection:
            return connection.execute(sql).fetchall()

    run.rows = rows
    yield run
    for name in ours:
        cluster.drop_database(name)


def test_ids_get_the_evaluators_mark_and_stay_apart():
    own = ["shop_4", "M_1", "1", "shop_M_2", "2", "new"]
    assert official_ids([*(("shop", each, True) for each in own), ("shop", "q", False)]) == {
        "shop/shop_4": "shop_M_4",
        "shop/M_1": "shop_M_1",
        "shop/1": "shop_M_1_",
        "shop/2": "shop_M_2_",
        "shop/new": "shop_M_new",
    }


def test_results_for_the_exported_demo_import_against_the_demo(workspace, tmp_path):
    workspace.export_dataset("demo", out := tmp_path / "out")
    records = read_jsonl(out / TASKS)
    assert all(("_M_" in e["instance_id"]) == (e["category"] == "Management") for e in records)
    assert {*dumps_of(out, "cafe")} == {"customers", "menu_items", "order_lines", "orders"}
    results = [{"task_id": each["instance_id"], "phase1_passed": True} for each in records[3:6]]
    path = write_jsonl(tmp_path / "results.json", [{"mode": "oracle", "results": results}])
    run = workspace.runs.import_file(path, "demo")
    assert (run.tasks, run.notes) == (("cafe/cafe_4", "cafe/cafe_5", "cafe/cafe_6"), ())
    assert all(each.official for each in run.results)


def test_a_loosely_written_task_comes_out_as_the_harness_wants_it(workspace, add_dataset, tmp_path):
    tests = python_test("assert True")
    loose = task("7", category=" management", test_cases=tests, sol_sql="DELETE FROM items")
    loose |= {"Follow_Up": {"query": "Again.", "sol_sql": "SELECT 1", "test_cases": [tests]}}
    workspace.export_dataset(add_dataset(loose), tmp_path / "out")
    (written,) = read_jsonl(tmp_path / "out" / TASKS)
    assert (written["instance_id"], written["birdplay_id"]) == ("shop_M_7", "7")
    for goal in (written, written["follow_up"]):
        assert (goal["category"], goal["test_cases"]) == ("Management", [tests])
    assert (written["sol_sql"], written["conditions"]) == ([loose["sol_sql"]], {"distinct": False})
    lists = [written[name] for name in ("preprocess_sql", "clean_up_sqls", "knowledge_ambiguity")]
    assert [*lists, written["user_query_ambiguity"]["critical_ambiguity"]] == [[]] * 4


@pytest.mark.parametrize(
    "dumps",
    [
        {"shop.sql": SHOP},
        {"shop.sql": f"CREATE DATABASE elsewhere;\n\\connect elsewhere\n{SHOP}"},
        {"shop.sql": f"BEGIN;{SHOP}ALTER TABLE items OWNER TO nobody;\nCOMMIT;"},
        {"a.sql": "CREATE VIEW dear AS SELECT * FROM items WHERE price > 2;", "b.sql": SHOP},
    ],
)
def test_any_database_loads_by_its_script(workspace, add_dataset, load, tmp_path, dumps):
    workspace.export_dataset(add_dataset(task(), dumps=dumps), out := tmp_path / "out")
    assert list(dumps_of(out, "shop")) == ["items"]
    done = load(out)
    assert (done.returncode, done.stderr) == (0, "")
    for database in ("shop", "shop_template"):
        assert load.rows(database, "SELECT count(*), sum(price)::int FROM items") == [(3, 7)]


def test_an_export_comes_back_as_the_same_dataset_unless_it_was_edited(
    workspace, add_dataset, name, tmp_path
):
    dumps = {"a.sql": SHOP, "b.sql": "CREATE TABLE extra (n int);"}
    first = add_dataset(task(), dumps=dumps)
    digest, session = workspace.dataset(first).digest, workspace.start_session(first, "t1")
    workspace.export_dataset(first, out := tmp_path / "out")
    workspace.remove_dataset(first)
    workspace.import_dataset(out, first)
    assert workspace.dataset(first).digest == digest
    assert "3" in workspace.session(session.id).act("execute_sql", sql="SELECT 1 + 2").observation
    whole = max(dumps_of(out, "shop").values(), key=lambda each: each.stat().st_size)
    whole.write_text(f"{whole.read_text('utf-8')}INSERT INTO public.extra VALUES (7);", "utf-8")
    workspace.import_dataset(out, edited := f"{name}-edited")
    assert list(workspace.sql(edited, "shop", "TABLE extra").rows) == [("7",)]


def test_a_renamed_official_database_is_in_the_files_of_its_old_names(
    workspace, alien, data, load, name, tmp_path
):
    official = dumps_of(data / "bird-interact", "alien")
    workspace.export_dataset("alien", plain := tmp_path / "plain")
    assert {n: p.read_bytes() for n, p in dumps_of(plain, "alien").items()} == {
        n: p.read_bytes() for n, p in official.items()
    }
    assert load(plain).returncode == 0
    workspace.morphs.names("alien", name, model=None)
    renamed = workspace.dataset(name)
    workspace.export_dataset(name, out := tmp_path / "out")
    files = dumps_of(out, "alien")
    assert files.keys() == official.keys()
    assert [n for n, p in files.items() if p.read_bytes() != PLACEHOLDER] == ["observatories"]
    assert "add --replace" in load(out).stderr
    assert load(out, "--replace").stderr == ""
    gold = renamed.task("5").sol_sql[0]
    assert gold != workspace.dataset("alien").task("5").sol_sql[0]
    assert len(load.rows("alien", gold)) == len(workspace.sql(name, "alien", gold).rows) > 0
