import pytest

from birdplay.errors import FileError, InputError
from birdplay.tasks.knowledge import read_knowledge, read_meanings
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import TaskIndex, merge_gold, read_tasks
from tests.support import task, write_jsonl


def merged(tmp_path, tasks, gold):
    file = read_tasks(write_jsonl(tmp_path / "tasks.jsonl", tasks))
    merge_gold(file, write_jsonl(tmp_path / "gold.jsonl", gold))
    return file


def test_the_files_loose_forms_are_all_read():
    read = Task.model_validate(
        task(
            5,
            sol_sql="SELECT 1",
            clean_up_sql="DROP TABLE t",
            clean_up_sqls=[],
            preprocess_sql=None,
            conditions={"order": None},
            follow_up={},
            category="management",
            test_cases=["x"],
            knowledge_ambiguity=[{"deleted_knowledge": 0}, {"deleted_knowledge": [3, 4]}],
        )
    )
    assert (read.instance_id, read.sol_sql, read.clean_up_sqls) == (
        "5",
        ("SELECT 1",),
        ("DROP TABLE t",),
    )
    assert read.deleted_knowledge == {0, 3, 4}
    assert (read.phase_count, read.conditions.order, read.phase(1).tests) == (1, False, ("x",))


def test_a_task_survives_storage_with_its_unknown_fields():
    original = Task.model_validate(task(Mine={"a": None}, follow_up={"query": "And?", "extra": 1}))
    copy = Task.model_validate_json(original.model_dump_json())
    assert copy == original
    assert (copy.Mine, copy.follow_up.extra) == ({"a": None}, 1)


def test_only_a_management_phase_is_judged_by_its_tests():
    assert Task.model_validate(task(test_cases=["x"])).phase(1).tests == ()


def test_gold_is_merged_by_the_whole_id_into_both_phases(tmp_path):
    tasks = [task("1", None, follow_up={"query": "And?"}), task("M_1", None)]
    gold = {
        "instance_id": 1,
        "sol_sql": "A",
        "external_knowledge": [0],
        "follow_up": {"sol_sql": ["B"]},
    }
    file = merged(tmp_path, tasks, [gold, {"instance_id": "11", "sol_sql": "C"}])
    first = file.tasks["shop/1"]
    assert (first.phase(1).gold, first.phase(2).gold, first.phase(1).knowledge_ids) == (
        ("A",),
        ("B",),
        (0,),
    )
    assert first.phase(2).request == "And?"
    assert file.tasks["shop/M_1"].sol_sql == ()
    assert file.warnings == ["Gold in gold.jsonl that matches no task: 11."]


def test_gold_for_a_repeated_id_needs_its_database(tmp_path):
    tasks = [task("1", None), task("1", None, selected_database="zoo")]
    with pytest.raises(FileError, match=r"line 1: .*ambiguous.*shop, zoo"):
        merged(tmp_path, tasks, [{"instance_id": "1", "sol_sql": "A"}])
    file = merged(
        tmp_path, tasks, [{"instance_id": "1", "selected_database": "ZOO", "sol_sql": "A"}]
    )
    assert [each.sol_sql for each in file.tasks.values()] == [(), ("A",)]


@pytest.mark.parametrize(
    ("gold", "problem"),
    [
        (
            [{"instance_id": "t1", "sol_sql": "A"}, {"instance_id": "t1", "sol_sql": "B"}],
            "line 2: line 1 gives other gold",
        ),
        ([{"instance_id": "other", "sol_sql": "A"}], "no line matches"),
        ([{"sol_sql": "A"}], "line 1: the field instance_id is missing"),
    ],
)
def test_gold_that_cannot_be_merged_is_refused(tmp_path, gold, problem):
    with pytest.raises(FileError, match=problem):
        merged(tmp_path, [task()], gold)


def test_an_unknown_category_is_warned_of(tmp_path):
    file = read_tasks(write_jsonl(tmp_path / "tasks.jsonl", [task(category="Managment")]))
    assert "line 1: the category Managment" in file.warnings[0]


def test_two_different_tasks_cannot_share_a_key(tmp_path):
    with pytest.raises(FileError, match=r"line 2: .*shop/t1.*line 1"):
        read_tasks(write_jsonl(tmp_path / "tasks.jsonl", [task(), task(gold="SELECT 2")]))


def test_a_repeated_id_is_found_by_database_and_id():
    index = TaskIndex(Task.model_validate(task("5", selected_database=each)) for each in "ab")
    assert index.find("b/5").key == "b/5"
    with pytest.raises(InputError, match="a/5, b/5"):
        index.find("5")


def test_the_public_samples_read(data):
    samples = data / "task-samples"
    assert list(read_tasks(samples / "archeology_data.jsonl").tasks) == [
        "archeology/7",
        "archeology/M_3",
    ]
    full = read_tasks(samples / "full_without_gold.jsonl").tasks["solar_panel/solar_panel_1"]
    assert (full.query, full.phase_count, full.conditions.decimal) == ("", 2, 4)
    assert (
        read_knowledge(samples / "archeology_kb.jsonl")[0].knowledge
        == "Scan Resolution Index (SRI)"
    )
    meanings = read_meanings(samples / "credit_column_meaning_base.json")
    assert (
        "mortgagebits" in meanings["credit|expenses_and_assets|propfinancialdata"]["fields_meaning"]
    )
