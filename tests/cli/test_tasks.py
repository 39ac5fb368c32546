import json
from dataclasses import asdict

import pytest

from tests.support import run_birdplay, task, write_sqlite


def listed(workspace, *arguments):
    # Nothing listens there, so a command that reached for PostgreSQL would fail.
    nowhere = f"host={workspace.home}/no-server"
    done = run_birdplay(workspace.home, "tasks", *arguments, "--json", postgres=nowhere)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["tasks"]


def test_the_list_is_the_same_in_python_and_gives_no_gold_away(workspace):
    found = listed(workspace, "demo")
    assert found == [asdict(each) for each in workspace.tasks("demo")]
    first = workspace.dataset("demo").tasks[0]
    assert found[0] == {
        "task": "cafe_1",
        "database": "cafe",
        "category": "Query",
        "difficulty": first.difficulty_tier,
        "request": first.amb_user_query,
        "has_gold": True,
        "has_database": True,
        "phases": 2,
    }
    said = run_birdplay(workspace.home, "tasks", "demo").stdout
    assert said.endswith("30 tasks.\n") and "SELECT" not in said


def test_the_list_takes_the_subsets_of_a_run(workspace):
    found = listed(workspace, "demo", "--database", "CAFE", "--category", "management")
    own = workspace.tasks("demo", databases=["cafe"], categories="Management")
    assert [each["task"] for each in found] == [each.task for each in own] and len(own) == 2
    found = listed(workspace, "demo", "--tasks", "cafe_3, cafe_2", "--limit", "1")
    assert [each["task"] for each in found] == ["cafe_3"]


def test_one_task_is_shown_in_full(workspace):
    whole, shown = workspace.dataset("demo").task("cafe_3"), workspace.task("demo", "cafe_3")
    assert listed(workspace, "demo", "cafe_3") == [asdict(shown)]
    said = " ".join(run_birdplay(workspace.home, "tasks", "demo", "cafe_3").stdout.split())
    first = whole.ambiguities[0]
    for text in (whole.query, first.clarification, *whole.sol_sql, *whole.follow_up.sol_sql):
        assert " ".join(text.split()) in said


def test_a_task_says_what_it_lacks_and_its_text_drives_no_terminal(workspace, add_sqlite):
    name = add_sqlite(task(gold=None), task(selected_database="zoo", amb_user_query="\x1b[2J Hi"))
    assert [(e["task"], e["has_gold"], e["has_database"]) for e in listed(workspace, name)] == [
        ("shop/t1", False, True),
        ("zoo/t1", True, False),
    ]
    for more in ((), ("zoo/t1",)):
        said = run_birdplay(workspace.home, "tasks", name, *more).stdout
        assert "no database" in said and r"\x1b[2J Hi" in said


def test_a_bare_database_has_no_tasks(workspace, tmp_path, name):
    workspace.import_dataset(write_sqlite(tmp_path / "a.db"), name)
    assert listed(workspace, name) == []
    assert run_birdplay(workspace.home, "tasks", name).stdout == "0 tasks.\n"


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        (["nope"], "There is no dataset nope"),
        (["demo", "cafe_99"], "has no task cafe_99"),
        (["demo", "--database", "zoo"], "has no database zoo"),
    ],
)
def test_a_wrong_name_is_refused(workspace, arguments, refusal):
    done = run_birdplay(workspace.home, "tasks", *arguments)
    assert done.returncode == 2 and refusal in done.stderr
