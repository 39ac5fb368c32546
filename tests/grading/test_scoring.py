"""Which rule scores a task, and in which time zone."""

import json

import pytest

from birdplay.errors import FileError, InputError
from birdplay.grading.rules.registry import rule_of
from birdplay.tasks import layout
from tests.support import SHOP, task, write_dataset, write_jsonl

DISTINCT = "SELECT COUNT( DISTINCT price) FROM items"
RIGHT, WRONG = "SELECT COUNT(DISTINCT price) FROM items", "SELECT COUNT(price) FROM items"


def reward(workspace, dataset, sql):
    session = workspace.start_session(dataset, "t1")
    session.act("submit_sql", sql=sql)
    return session.view().state.reward


def test_on_ones_own_database_right_sql_earns_the_reward_and_wrong_sql_does_not(
    workspace, add_either
):
    own = add_either(task(gold=DISTINCT))
    assert (reward(workspace, own, RIGHT), reward(workspace, own, WRONG)) == (0.7, 0)


def test_the_official_rule_can_be_named(workspace, add_dataset):
    named = add_dataset(task(gold=DISTINCT, scoring=" Interact "))
    assert (reward(workspace, named, RIGHT), reward(workspace, named, WRONG)) == (0, 0.7)


def test_the_demo_keeps_the_official_rule_even_when_exported_and_imported(
    workspace, name, tmp_path
):
    workspace.export_dataset("demo", tmp_path / "out")
    workspace.import_dataset(tmp_path / "out", name)
    copy = workspace.dataset(name)
    assert {rule_of(copy.database(t.selected_database), t).name for t in copy.tasks} == {"interact"}
    assert {each.time_zone for each in copy.databases} == {"UTC"}


def test_an_official_database_has_the_official_rule_and_time_zone(workspace, alien):
    dataset = workspace.dataset("alien")
    database = dataset.database("alien")
    assert (rule_of(database, dataset.tasks[0]).name, database.time_zone) == (
        "interact",
        "Asia/Hong_Kong",
    )


def test_an_official_name_alone_does_not_make_a_database_official(workspace, name, tmp_path):
    (tmp_path / "museum.sql").write_text(SHOP)
    tasks = write_jsonl(tmp_path / "tasks.jsonl", [task(selected_database="museum")])
    workspace.import_dataset(tmp_path / "museum.sql", name, tasks=tasks)
    dataset = workspace.dataset(name)
    database = dataset.database("museum")
    assert (rule_of(database, dataset.tasks[0]).name, database.time_zone) == ("strict", "UTC")


def test_an_unknown_rule_is_refused_with_its_line(workspace, name, tmp_path):
    folder = write_dataset(tmp_path, [task(), task("t2", scoring="wikisql")])
    with pytest.raises(FileError, match=r"line 2: there is no scoring rule “wikisql”.*strict"):
        workspace.import_dataset(folder, name)
    assert name not in workspace.dataset_names()


def test_a_misspelt_rule_is_refused_with_the_nearest(workspace, name, tmp_path):
    with pytest.raises(InputError, match="Did you mean bird_ex"):
        workspace.import_dataset(write_dataset(tmp_path, [task()]), name, scoring="bird-ex")


def test_a_question_keeps_its_evidence_under_any_rule(workspace, add_dataset, name, tmp_path):
    question = {"db_id": "shop", "question": "How many?", "SQL": "SELECT 1"}
    (tmp_path / "dev.json").write_text(json.dumps([question]))
    workspace.import_dataset(tmp_path, name, scoring="strict")
    assert workspace.dataset(name).tasks[0].has_evidence
    assert not workspace.dataset(add_dataset(task(scoring="bird_ex"))).tasks[0].has_evidence


def test_an_unknown_rule_is_refused_among_questions_too(workspace, name, tmp_path):
    question = {"db_id": "shop", "question": "How many?", "SQL": "SELECT 1", "scoring": "wikisql"}
    (tmp_path / "dev.json").write_text(json.dumps([question]))
    with pytest.raises(FileError, match="no scoring rule “wikisql”"):
        workspace.import_dataset(tmp_path, name)


def test_a_stored_task_with_an_unknown_rule_opens_and_is_not_graded(
    workspace, open_workspace, add_dataset, tmp_path
):
    stored = add_dataset(task())
    write_jsonl(workspace.home / "datasets" / stored / layout.TASKS_FILE, [task(scoring="wikisql")])
    file = write_jsonl(tmp_path / "p.jsonl", [{"instance_id": "t1", "pred_sqls": ["SELECT 1"]}])
    (result,) = open_workspace().grade(stored, file).results
    assert (result.verdict.outcome, result.verdict.judged) == ("unknown_rule", False)


def test_a_stated_time_zone_travels_with_the_dataset(workspace, name, tmp_path):
    folder = write_dataset(tmp_path / "in", [task()])
    (folder / "shop" / "Shop_Time_Zone.txt").write_text("europe/berlin\r\n")
    workspace.import_dataset(folder, name)
    workspace.export_dataset(name, tmp_path / "out")
    workspace.import_dataset(tmp_path / "out", f"{name}b")
    assert workspace.dataset(f"{name}b").database("shop").time_zone == "Europe/Berlin"


def test_an_unknown_time_zone_is_refused(workspace, name, tmp_path):
    folder = write_dataset(tmp_path, [task()])
    (folder / "shop" / "shop_time_zone.txt").write_text("Mars/Olympus")
    with pytest.raises(FileError, match=r"shop_time_zone.txt: There is no time zone “Mars"):
        workspace.import_dataset(folder, name)


def test_an_import_can_name_the_rule_and_the_time_zone(workspace, name, tmp_path):
    folder = write_dataset(tmp_path, [task(), task("t2", scoring="strict")])
    workspace.import_dataset(folder, name, scoring="Interact", time_zone="asia/tokyo")
    dataset = workspace.dataset(name)
    (database,) = dataset.databases
    assert [rule_of(database, each).name for each in dataset.tasks] == ["interact", "strict"]
    assert database.time_zone == "Asia/Tokyo"
