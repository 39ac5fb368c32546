import json
import shutil

import pytest

from birdplay import InputError
from tests.spider.zoo import LISTING, ROWS, TABLES, graded, questions, write_json, write_spider
from tests.support import write_sqlite

NAMES = "SELECT name FROM pet"
BY_KEY = "SELECT {} FROM pet JOIN keeper ON kpr = id"


def golds(workspace, dataset):
    return [sql for each in workspace.dataset(dataset).tasks for sql in each.sol_sql]


def test_a_zip_imports_with_hardness_names_and_keys(workspace, name, tmp_path):
    folder = write_spider(tmp_path / "spider_data")
    absent = questions(f"{NAMES} EXCEPT {NAMES}", database="farm")
    write_json(folder / "dev.json", [*absent, *questions(NAMES)])
    zipped = shutil.make_archive(tmp_path / "spider", "zip", tmp_path, folder.name)
    (warning,) = workspace.import_dataset(zipped, name).warnings
    assert "No data was found for the database farm" in warning
    dataset = workspace.dataset(name)
    assert [(each.key, each.difficulty_tier) for each in dataset.tasks] == [
        ("farm/0", "Hard"),
        ("zoo/1", "Easy"),
    ]
    assert dataset.tasks[1].model_extra == {"evidence": ""}
    zoo = dataset.database("zoo")
    assert zoo.meanings["zoo|pet|kpr"] == "The “keeper id” of “pet”."
    assert "PRIMARY KEY (pid),\n    FOREIGN KEY (kpr) REFERENCES Keeper(id)" in zoo.schema_text
    assert workspace.tables(name, "zoo")[1].columns[-1].references == "Keeper(id)"


def test_each_split_finds_its_own_tables_and_databases(workspace, name, tmp_path, tmp_path_factory):
    write_spider(tmp_path, NAMES)
    write_json(tmp_path / "train_spider.json", questions("SELECT kind FROM pet"))
    write_json(tmp_path / "test.json", questions("SELECT age FROM keeper"))
    write_json(tmp_path / "test_tables.json", [LISTING | {"table_names": ["warden", "pet"]}])
    write_sqlite(tmp_path / "test_database/zoo/zoo.sqlite", f"{TABLES}{ROWS}DELETE FROM Pet;")
    found = []
    zipped = shutil.make_archive(tmp_path_factory.mktemp("zip") / "spider", "zip", tmp_path)
    ways = (tmp_path, None), (tmp_path / "train_spider.json", None), (zipped, "test.json")
    for number, (path, tasks) in enumerate(ways):
        report = workspace.import_dataset(path, own := f"{name}{number}", tasks=tasks)
        meaning = workspace.dataset(own).database("zoo").meanings["zoo|keeper|age"]
        found.append((*golds(workspace, own), report.databases[0].rows, "warden" in meaning))
    assert found == [
        (NAMES, 6, False),
        ("SELECT kind FROM pet", 6, False),
        ("SELECT age FROM keeper", 3, True),
    ]


def test_a_set_made_from_spider_is_found_by_what_it_holds(workspace, name, tmp_path):
    write_spider(tmp_path).joinpath("dev.json").unlink()
    own = {"db_id": "zoo", "SpiderSynQuestion": "Which animals?", "type": 3}
    unparsed = "SELECT YEAR(CURDATE()) - age FROM keeper"
    write_json(tmp_path / "Spider-DK.json", [own | {"query": NAMES}, own | {"query": unparsed}])
    (warning,) = workspace.import_dataset(tmp_path, name).warnings
    assert warning.endswith("is an exact match: 1.")
    first = workspace.dataset(name).tasks[0]
    assert (first.request, first.type) == ("Which animals?", 3)
    run = graded(workspace, name, tmp_path, NAMES, "SELECT 2020 - age FROM keeper")
    assert (run.reward, run.metrics["exact_match"]) == (1, 1)
    write_json(tmp_path / "other.json", questions(NAMES))
    with pytest.raises(InputError, match=r"several files hold tasks \(other.json, Spider-DK.json"):
        workspace.import_dataset(tmp_path, f"{name}2")


def test_loose_files_with_no_tables_use_the_keys_of_the_database(workspace, name, tmp_path):
    write_sqlite(tmp_path / "zoo.sqlite", TABLES.replace("kpr integer", "kpr REFERENCES keeper"))
    write_json(tmp_path / "dev.json", questions(BY_KEY.format("id")))
    workspace.import_dataset(tmp_path, name)
    assert graded(workspace, name, tmp_path, BY_KEY.format("kpr")).metrics["exact_match"] == 1


def test_the_folder_that_unpacking_puts_around_it_imports(workspace, name, tmp_path):
    (write_spider(tmp_path / "spider_data", NAMES) / "dev_gold.sql").write_text(f"{NAMES}\tzoo")
    (tmp_path / "__MACOSX").mkdir()
    workspace.import_dataset(tmp_path, name)
    assert golds(workspace, name) == [NAMES]


@pytest.mark.parametrize("part", ["database", "database/zoo"])
def test_its_databases_import_alone_whatever_drafts_lie_beside(workspace, name, tmp_path, part):
    (write_spider(tmp_path) / "database/zoo/schema.sql").write_text("CREATE TABLE `a` (b int);")
    workspace.import_dataset(tmp_path / part, name)
    assert len(workspace.sql(name, "zoo", NAMES).rows) == 3


def test_the_gold_may_come_in_its_own_file(workspace, name, tmp_path):
    write_spider(tmp_path)
    write_json(tmp_path / "dev.json", [{"db_id": "zoo", "question": "Well?"}])
    (tmp_path / "dev_gold.sql").write_text(f"{NAMES}\tzoo\n")
    workspace.import_dataset(tmp_path, name, gold=tmp_path / "dev_gold.sql")
    (only,) = workspace.dataset(name).tasks
    assert (only.sol_sql, only.difficulty_tier, only.scoring) == ((NAMES,), "Easy", "spider")


@pytest.mark.parametrize("file", ["test_gold.sql", "test.json"])
def test_gold_that_comes_later_brings_its_hardness(workspace, name, tmp_path, file):
    gold = f"{NAMES} WHERE pid ! = 1 ORDER BY pid"
    workspace.import_dataset(write_spider(tmp_path, ""), name)
    session = workspace.start_session(name, "0")
    (tmp_path / "test_gold.sql").write_text(f"{gold}\tzoo\n")
    write_json(tmp_path / "test.json", questions(gold))
    reports = [workspace.add_gold(name, tmp_path / file) for _ in range(2)]
    (only,) = workspace.dataset(name).tasks
    assert (only.difficulty_tier, only.conditions.order) == ("Medium", True)
    assert [each.unchanged for each in reports] == [0, 1]
    session = workspace.session(session.id)
    session.agent.act("submit_sql", sql="SELECT name FROM pet WHERE pid > 1")
    assert session.view().state.phases_passed == 1


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("tables.json", [LISTING | {"foreign_keys": [[9, 99]]}], "tables.json.* a key of zoo"),
        ("tables.json", [LISTING | {"table_names_original": []}], "a table that is not listed"),
        ("dev.json", [*questions(NAMES), {"db_id": "zoo"}], "dev.json: in question 1, the field"),
        ("database/zoo/more.sqlite", "text", "more.sqlite: this is not a SQLite database"),
    ],
)
def test_a_fault_is_named_and_nothing_is_kept(workspace, name, tmp_path, file, content, message):
    (write_spider(tmp_path, NAMES) / file).write_text(json.dumps(content))
    with pytest.raises(InputError, match=message):
        workspace.import_dataset(tmp_path, name)
    assert name not in workspace.dataset_names()


def test_it_runs_on_postgres_without_its_suite(workspace, name, tmp_path):
    write_spider(tmp_path, 'SELECT name, pid FROM pet WHERE kind = "dog"', suite=[""])
    warnings = workspace.import_dataset(tmp_path, name, engine="postgres").warnings
    assert any("test suite was left out" in each for each in warnings)
    run = graded(workspace, name, tmp_path, "SELECT pid, name FROM pet WHERE kind = 'dog'")
    assert (run.reward, "exact_match" in run.metrics) == (1, False)
