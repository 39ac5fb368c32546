"""Which dataset a file is for, and what is shown before it is graded."""

import json
import shlex
import shutil
import threading

import pytest

from birdplay import InputError, Workspace
from birdplay.errors import CancelledError
from tests.importing.test_bird_sql import question, write_bird
from tests.support import run_birdplay, write_jsonl, write_sqlite

DEV = [
    question(0, "SELECT name FROM items"),
    question(1, "SELECT price FROM items"),
    question(2, "SELECT legs FROM animals", "zoo"),
    question(3, "SELECT max(id) FROM items"),
]
MINI = [DEV[2], DEV[0]]


@pytest.fixture
def own(tmp_path):
    """A home of its own, since every dataset in it is a candidate. The source folder is gone."""
    folder = write_bird(tmp_path / "bird", *DEV)
    write_sqlite(folder / "dev_databases/zoo/zoo.sqlite", "CREATE TABLE animals AS SELECT 4 legs")
    for dialect in ("sqlite", "mysql"):
        (folder / f"mini_dev_{dialect}.json").write_text(json.dumps(MINI))
    (folder / "dev_tables.json").write_text('[{"db_id": "shop"}]')
    with Workspace(tmp_path / "home") as workspace:
        workspace.import_dataset(folder)
        shutil.rmtree(folder)
        yield workspace


def written(folder, predictions):
    (path := folder / "my predictions.json").write_text(json.dumps(predictions))
    return path


@pytest.mark.parametrize(
    "predictions",
    [
        {n: f"{q['SQL']}\t----- bird -----\t{q['db_id']}" for n, q in enumerate(MINI)},
        {n: q["SQL"] for n, q in enumerate(MINI)},
        [q["SQL"] for q in MINI],
    ],
    ids=["with databases", "bare keys that are also ids", "a list"],
)
def test_the_commands_that_a_refusal_gives_do_grade_the_file(own, tmp_path, predictions):
    path = written(tmp_path, predictions)
    refused = run_birdplay(own.home, "grade", "bird", path)
    assert refused.returncode == 2 and "They fit mini_dev_sqlite.json" in refused.stderr
    importing, grading = (shlex.split(line)[1:] for line in refused.stderr.splitlines()[-2:])
    assert run_birdplay(own.home, *importing).returncode == 0
    assert json.loads(run_birdplay(own.home, *grading, "--json").stdout)["summary"]["passed"] == 2
    with pytest.raises(InputError, match="They fit the dataset mini_dev_sqlite"):
        own.grade("bird", path)


def test_the_other_task_file_is_offered_until_it_is_imported(own, tmp_path):
    path = written(tmp_path, [q["SQL"] for q in MINI])
    offer = own.grading.preview(path).offer
    assert offer == ("bird", "mini_dev_sqlite.json", 2)
    name = own.grading.import_offered(offer)
    seen = own.grading.preview(path)
    assert (seen.dataset, seen.offer, seen.problem) == (name, None, None)
    assert seen.facts["Tasks matched in order"] == "2 of 2"
    assert [(each.task, each.sql) for each in seen.samples] == [
        ("2", "SELECT legs FROM animals"),
        ("0", "SELECT name FROM items"),
    ]
    own.export_dataset("bird", tmp_path / "out")
    assert not list((tmp_path / "out").rglob("mini_dev*"))


def test_the_first_tasks_of_the_whole_are_not_taken_for_the_other_file(own, tmp_path):
    path = written(tmp_path, {n: q["SQL"] for n, q in enumerate(DEV[:2])})
    assert own.grade("bird", path).summary["passed"] == 2
    assert own.grading.preview(path).offer is None


def test_a_part_that_counts_from_one_is_not_graded_against_the_next_tasks(own, tmp_path):
    path = written(tmp_path, [{"id": n, "sql": q["SQL"]} for n, q in enumerate(DEV[:3], 1)])
    with pytest.raises(InputError, match="count the tasks from 1"):
        own.grade("bird", path)
    assert own.grading.preview(path).dataset == "bird"
    passed = [own.grade("bird", path, keys=keys).summary["passed"] for keys in ("position", "id")]
    assert passed == [3, 0]
    for start, kept in ((1, (0, 2, 3)), (0, (1, 2, 3))):
        path = written(tmp_path, [{"id": n + start, "sql": DEV[n]["SQL"]} for n in kept])
        assert own.grade("bird", path).summary["passed"] == 3


def test_of_datasets_of_one_length_the_one_with_such_sql_is_chosen(own, tmp_path):
    own.import_dataset(write_bird(tmp_path / "a", *DEV[::-1]))
    for name, tasks in (("bird", DEV), ("a", DEV[::-1])):
        assert own.grading.preview(written(tmp_path, [q["SQL"] for q in tasks])).dataset == name


def test_a_file_that_lost_a_line_is_told_so(own, tmp_path):
    seen = own.grading.preview(written(tmp_path, [q["SQL"] for q in DEV[1:]]))
    assert seen.dataset == "bird" and "3 predictions, and bird has 4 tasks" in seen.problem


def test_a_length_alone_is_no_fit(own, tmp_path):
    path = written(tmp_path, ["SELECT title FROM films"] * 4)
    assert own.grading.preview(path).dataset is None
    with pytest.raises(InputError, match=r"for each task\.$"):
        own.grade("demo", path)


def test_predictions_that_are_unlike_their_gold_are_warned_of(own, tmp_path):
    golds = [task.sol_sql[-1] for task in own.dataset("demo").tasks]
    for queries, warned in ((golds, False), (golds[::-1], True)):
        notes = own.grading.preview(written(tmp_path, queries), "demo").notes
        assert any("in another order" in each for each in notes) is warned


def test_a_preview_asks_and_explains_in_place_of_raising(own, tmp_path):
    path = write_jsonl(tmp_path / "p.jsonl", [{"id": 1, "one": "SELECT 1", "two": "SELECT 2"}])
    seen = own.grading.preview(path, "bird")
    assert seen.sql_fields == ["one", "two"] and seen.problem.startswith("p.jsonl: the prediction")
    assert own.grading.preview(path, "bird", sql_field="two").samples[0].sql == "SELECT 2"
    assert "fit no dataset" in own.grading.preview(written(tmp_path, ["SELECT 1"] * 7)).problem
    assert not own.runs.all()


def test_results_are_told_from_predictions(own, tmp_path):
    result = {"task_id": "cafe_1", "total_reward": 0, "tool_trajectory": []}
    path = written(tmp_path, {"mode": "a-interact", "results": [result]})
    seen = own.grading.preview(path)
    assert (seen.are_results, seen.dataset, seen.facts["Tasks matched"]) == (True, "demo", "1 of 1")
    assert own.grading.preview(path, "").dataset is None
    with pytest.raises(InputError, match="these are results"):
        own.grade("demo", path)
    path = written(tmp_path, {"results": [{"question_id": 3, "sql": "SELECT max(id) FROM items"}]})
    assert not own.grading.preview(path).are_results
    with pytest.raises(InputError, match="mode"):
        own.grading.preview(written(tmp_path, {"mode": "b", "results": [result]}))


def test_several_files_of_predictions_are_told_to_come_alone(own, tmp_path):
    (folder := tmp_path / "two").mkdir()
    for name in "ab":
        (folder / f"{name}.txt").write_text("SELECT 1")
    with pytest.raises(InputError, match="one file at a time"):
        own.grading.preview(folder)


def test_grading_that_is_cancelled_keeps_nothing(own, tmp_path):
    (cancel := threading.Event()).set()
    with pytest.raises(CancelledError):
        own.grading.grade("bird", written(tmp_path, [q["SQL"] for q in DEV]), cancel=cancel)
    assert not own.runs.all()
