import json

import pytest

from birdplay import InputError
from birdplay.errors import FileError
from tests.support import run_birdplay, task, write_jsonl


@pytest.fixture
def answer(workspace, tmp_path):
    """Grade the gold for the tasks that are `right`, and something else for the others."""

    def grade(dataset, *right, file="system.jsonl"):
        records = [
            {
                "instance_id": t.instance_id,
                "pred_sqls": t.sol_sql if t.instance_id in right else ["SELECT -1"],
            }
            for t in workspace.dataset(dataset).tasks
        ]
        return workspace.grade(dataset, write_jsonl(tmp_path / file, records)).id

    return grade


def test_expansions_are_set_against_their_seeds(workspace, add_library, name, answer):
    golds = (
        "SELECT reader FROM loan",
        f"SELECT name, '{name}' FROM book b JOIN review r ON b.id = r.book_id",
    )
    source = add_library(task("a", golds[0]), task("b", golds[1]))
    mutation = workspace.morphs.joins(source, name, max_queries=3, filter="sqlmorph")
    assert [each.task for each in mutation.candidates if each.task] == [
        "a_j000",
        "b_j000",
        "b_j001",
    ]
    answer(source, "b")
    answer(name, "a_j000", "b_j001")
    summary = json.loads(run_birdplay(workspace.home, "morph", "report", name, "--json").stdout)
    (system,) = summary["systems"]
    assert system["ex_by_joins"] == {
        "source": [{"joins": 0, "tasks": 1, "ex": 0}, {"joins": 1, "tasks": 1, "ex": 1}],
        "expanded": [{"joins": 1, "tasks": 1, "ex": 1}, {"joins": 2, "tasks": 2, "ex": 0.5}],
    }
    assert [each["delta_ex"] for each in system["queries"]] == [1, -1, 0]
    assert system["delta_ex"] == {"kept": 0}
    assert summary["structure"][1] == pytest.approx(
        {
            "queries": "Kept",
            "count": 3,
            "nodes": 8 / 3,
            "edges": 5 / 3,
            "degree": 11 / 9,
            "cycles": 0,
            "shapes": 2,
        }
    )
    assert "50.0% of 2" in run_birdplay(workspace.home, "morph", "report", name).stdout


def test_a_drop_counts_only_the_tasks_first_solved(workspace, add_library, name, answer):
    source = add_library(*(task(each, f"SELECT name, '{name}' FROM book") for each in "abcde"))
    workspace.morphs.names(source, name)
    first = answer(source, *"abcd")
    answer(f"{name}-schema", *"abce")
    other = answer(name, "a", "e", file="other.jsonl")
    drops = {s.title: s.summary["drops"] for s in workspace.morphs.report(name).systems}
    assert drops == {
        "Predictions (system.jsonl) · Single turn": {
            "original_nl_new_sql": {"first_solved": 4, "drop": 0.25}
        },
        "Predictions (other.jsonl) · Single turn": {},
    }
    (chosen,) = workspace.morphs.report(f"{name}-question", [first, other]).systems
    assert chosen.summary["drops"] == {"new_nl_new_sql": {"first_solved": 4, "drop": 0.75}}
    with pytest.raises(InputError, match="is on neither"):
        workspace.morphs.report(name, [answer(add_library(task(gold="SELECT 2")))])


def test_the_scripted_agent_guesses_alike_in_every_variant(workspace, add_library, name):
    label = {
        "term": "book names",
        "sql_snippet": "name",
        "clarification": "Titles.",
        "readings": [{"meaning": "Numbers.", "sql_snippet": "id"}],
    }
    tasks = [
        task(
            f"t{number}",
            "SELECT name FROM book",
            amb_user_query=f"List the book names of {name}.",
            user_query_ambiguity={"critical_ambiguity": [label]},
        )
        for number in range(12)
    ]
    source = add_library(*tasks, engine="sqlite")
    workspace.morphs.names(source, name)
    workspace.morphs.joins(name, f"{name}-joined", max_isomorphic=99)
    assert workspace.dataset(name).tasks[0].ambiguities[0].term != "book names"
    for dataset in (source, name, f"{name}-joined"):
        workspace.run(dataset, agent="scripted", mode="single")
    (drop,) = workspace.morphs.report(name).systems[0].summary["drops"].values()
    assert drop["drop"] == 0 and 0 < drop["first_solved"] < 12
    queries = workspace.morphs.report(f"{name}-joined").systems[0].summary["queries"]
    assert {each["delta_ex"] for each in queries} == {0}
    runs = [
        workspace.run(each, agent="scripted", mode="single", trials=3) for each in (source, name)
    ]
    (system,) = workspace.morphs.report(name, [run.id for run in runs]).systems
    (drop,) = system.summary["drops"].values()
    assert runs[0].summary["flaky"]
    assert drop == {"drop": 0, "first_solved": pytest.approx(12 * runs[0].reward, abs=0.01)}


def test_a_mutation_is_found_by_any_of_its_datasets_that_is_left(workspace, add_library, name):
    source = add_library(task(gold="SELECT name FROM book"))
    made = workspace.morphs.names(source, name)
    workspace.remove_dataset(name)
    assert workspace.morphs.get(f"{name}-schema") == made
    assert list(workspace.morphs.datasets(made).values()) == made.datasets[1:]
    with pytest.raises(InputError, match=f"No mutation made the dataset {source}"):
        workspace.morphs.get(source)
    path = workspace._library.folder(f"{name}-question") / "morph.json"
    path.write_text('{"version": 2}')
    with pytest.raises(FileError, match="a newer birdplay"):
        workspace.morphs.get(f"{name}-question")
    workspace.morphs.remove(made)
    assert not set(made.datasets) & set(workspace.dataset_names())


def test_the_commands_name_what_is_wrong(workspace, add_dataset, name, tmp_path):
    (path := tmp_path / "names.json").write_text('{"shop.items": 3}')
    for arguments, message in [
        (["names", "demo", "--name", name, "--renames", path], "names.json, line 1: the new name"),
        (["joins", "demo", "--name", name, "--model", "a", "--no-model"], "not both"),
        (["joins", "demo", "--name", name, "--filter", "x"], "'sound' or 'sqlmorph'"),
        (["joins", "demo", "--name", "a/b"], "cannot name a dataset"),
        (["joins", "nothing", "--name", name], "There is no dataset nothing"),
    ]:
        done = run_birdplay(workspace.home, "morph", *arguments)
        assert done.returncode == 2 and message in done.stderr
    path.write_text('{"SHOP.Items": "Goods", "shop.items.name": null}', encoding="utf-16")
    done = run_birdplay(
        workspace.home, "morph", "names", add_dataset(task()), "--name", name, "--renames", path
    )
    assert "seeded rules" in done.stdout
    assert workspace.dataset(name).tasks[0].sol_sql == ("SELECT name FROM goods",)
