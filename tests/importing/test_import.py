import json
import shutil

import pytest

from birdplay import InputError
from birdplay.importing.report import DatabaseReport
from tests.support import SHOP, cluster_of, task, write_dataset, write_jsonl


def test_the_public_dataset_reports_its_size(alien):
    assert (alien.tasks, alien.databases) == (
        3,
        [DatabaseReport("alien", "postgres", 11, 136, 10_912)],
    )
    assert any("No gold" in warning and "alien_1" in warning for warning in alien.warnings)


def test_a_failed_import_leaves_nothing(workspace, tmp_path, name):
    folder = write_dataset(
        tmp_path, [task(), task(selected_database="zoo")], {"a.sql": f"-- {name}{SHOP}"}
    )
    (folder / "postgre_table_dumps/zoo_template.sql").write_text("CREATE TABLE t (a nonsense);")

    def everything():
        templates = [each for each in cluster_of(workspace).databases() if "template" in each]
        return sorted(templates), sorted(workspace.home.glob("datasets/*/"))

    before = everything()
    with pytest.raises(InputError, match=r"zoo_template\.sql, line 1"):
        workspace.import_dataset(folder, name)
    assert everything() == before


def test_a_dataset_needs_neither_its_source_nor_its_template_afterwards(
    workspace, open_workspace, tmp_path, name
):
    workspace.import_dataset(
        write_dataset(tmp_path / "d", [task()], {"a.sql": f"-- {name}{SHOP}"}), name
    )
    shutil.rmtree(tmp_path / "d")
    template = workspace._runtime.sandboxes.templates.ensure(workspace.dataset(name).databases[0])
    cluster_of(workspace).drop_database(template)
    assert len(open_workspace().sql(name, "shop", "TABLE items").rows) == 3


def test_each_task_that_cannot_be_graded_is_listed_with_its_reason(workspace, tmp_path, name):
    tasks = [
        task("fine"),
        task("bare", None),
        task("half", follow_up={"query": "And?"}),
        task("lost", selected_database="../zoo"),
        task("code", category="Management", test_cases=["x"]),
    ]
    warnings = "\n".join(workspace.import_dataset(write_dataset(tmp_path, tasks), name).warnings)
    for expected in (
        "their gold file: bare, half (follow-up).",
        "their dumps: lost.",
        "trust in their test cases: code.",
    ):
        assert expected in warnings
    with pytest.raises(InputError, match="database was not imported"):
        workspace.start_session(name, "lost", agent="oracle")


def test_names_are_found_in_any_case_and_dumps_beside_the_folder(workspace, tmp_path, name):
    folder = write_dataset(
        tmp_path / "set", [task(gold=None)], knowledge=[{"id": 0, "knowledge": "K"}]
    )
    (folder / "postgre_table_dumps").rename(tmp_path / "postgre_table_dumps")
    (folder / "bird_interact_data.jsonl").rename(folder / "Tasks.JSONL")
    (folder / "shop/shop_kb.jsonl").rename(folder / "shop/SHOP_KB.jsonl")
    (folder / "shop").rename(folder / "Shop")
    gold = write_jsonl(folder / "gold.jsonl", [{"instance_id": "t1", "sol_sql": "SELECT 1"}])
    assert workspace.import_dataset(folder, name, gold=gold).databases[0].rows == 3
    dataset = workspace.dataset(name.upper())
    assert (dataset.task("t1").sol_sql, len(dataset.databases[0].knowledge)) == (("SELECT 1",), 1)


def test_a_missing_dump_and_an_empty_table_are_warned_of(workspace, tmp_path, name):
    folder = write_dataset(tmp_path, [task()], {"a.sql": "CREATE TABLE hollow (a int);"})
    (folder / "shop/shop_schema.txt").write_text(
        'CREATE TABLE "Lost" (\n);\nCREATE TABLE hollow (\n);'
    )
    warnings = workspace.import_dataset(folder, name).warnings
    assert warnings[:2] == [
        "shop: described, but made by no dump: lost.",
        "shop: tables with no rows: hollow.",
    ]


@pytest.mark.parametrize("bad", ["demo", "Demo", "../up", "", ".hidden", "a b", "x" * 65])
def test_an_unusable_name_is_refused(workspace, tmp_path, bad):
    with pytest.raises(InputError, match="name"):
        workspace.import_dataset(write_dataset(tmp_path, [task()]), bad)


def test_a_dataset_is_never_overwritten(workspace, add_dataset, tmp_path):
    name = add_dataset(task("first"))
    with pytest.raises(InputError, match="already"):
        workspace.import_dataset(write_dataset(tmp_path, [task("second")]), name)
    assert workspace.dataset(name).tasks[0].instance_id == "first"


def test_the_digest_follows_the_content(workspace, add_dataset):
    a, b, c = (workspace.dataset(add_dataset(task(gold=sql))).digest for sql in "AAB")
    assert a == b != c


def test_an_empty_file_of_meanings_does_not_hide_the_dumps_comments(workspace, add_dataset):
    dump = "CREATE TABLE items (name text); COMMENT ON COLUMN items.name IS 'What it is called.';"
    (database,) = workspace.dataset(add_dataset(task(), dumps={"a.sql": dump})).databases
    assert database.meanings == {"shop|items|name": "What it is called."}


def test_the_guessed_encoding_of_a_task_file_is_named(workspace, name, tmp_path):
    request = "Покажите все товары из Москвы."
    file = write_dataset(tmp_path, []) / "bird_interact_data.jsonl"
    file.write_text(json.dumps(task(amb_user_query=request), ensure_ascii=False), "cp1251")
    report = workspace.import_dataset(tmp_path, name)
    assert workspace.dataset(name).tasks[0].request == request
    assert any("was read as cp1251" in each for each in report.warnings)
