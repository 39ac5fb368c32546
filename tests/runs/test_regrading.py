"""A stored run's answers are scored against other golds, as a new run."""

import csv
import io
import json
import threading

import pytest

from birdplay import InputError
from birdplay.errors import CancelledError
from birdplay.reporting.leaderboard import Leaderboard
from tests.model_server import calls
from tests.support import python_test, run_birdplay, task, write_jsonl

CHEAP = "SELECT name FROM items WHERE price < 2"
DEAR = "SELECT name FROM items WHERE price > 2"
ALL = "SELECT name FROM items"
COUNT, SUM = "SELECT count(*) FROM items", "SELECT sum(id) FROM items"


@pytest.fixture
def grade(workspace, tmp_path):
    def grade_(dataset, **answers):
        lines = [{"instance_id": id_, "pred_sqls": [sql]} for id_, sql in answers.items()]
        return workspace.grade(dataset, write_jsonl(tmp_path / "answers.jsonl", lines))

    return grade_


@pytest.fixture
def play(workspace, model_server):
    def play_(dataset, *tries, mode="c"):
        model_server.will(*(calls("submit_sql", sql=sql) for sql in tries), calls("give_up"))
        return workspace.run(dataset, agent="model:big", mode=mode)

    return play_


def two_phases(gold=CHEAP, follow_up=COUNT, **fields):
    return task(gold=gold, follow_up={"query": "How many?", "sol_sql": [follow_up]}, **fields)


def flips(run):
    return {each.task: (each.before.reward, each.reward) for each in run.flipped}


def said(run):
    return " ".join(run.warnings)


def table(workspace, run):
    return list(csv.DictReader(io.StringIO(workspace.runs.as_csv(run).decode("utf-8-sig"))))


def test_a_dispute_flips_tasks_both_ways_and_leaves_the_parent(workspace, add_either, grade):
    name = add_either(*(task(id_, CHEAP) for id_ in ("up", "down", "same")))
    parent = workspace.runs.get(grade(name, up=DEAR, down=CHEAP, same=CHEAP).id)
    for id_ in ("up", "down"):
        workspace.annotations(name).dispute(id_, "Ann", "It asks for the dear ones.", DEAR)
    printed = run_birdplay(workspace.home, "regrade", parent.id, "--disputes", "--json")
    found = json.loads(printed.stdout)
    assert (found["parent"], found["summary"]["passed"], found["warnings"]) == (parent.id, 2, [])
    assert [(e["task"], e["before"], e["reward"], e["judged_by"]) for e in found["flipped"]] == [
        ("up", 0, 1, "Ann’s dispute"),
        ("down", 1, 0, "Ann’s dispute"),
    ]
    assert workspace.runs.get(parent.id) == parent
    case = workspace.debugger.case(found["flipped"][1]["case"])
    assert workspace.debugger.diagnose(case, 1).examined.gold.rows == (("cherry",),)
    assert workspace.debugger.diagnose(case, 1, DEAR).verdict.passed
    up, down, _ = workspace.explain(found["run"])
    assert (up.passed, down.passed, down.warning) == (True, False, "")
    assert flips(workspace.regrade(parent, disputes=True, keep_gold=True)) == {"up": (0, 1)}
    text = run_birdplay(workspace.home, "regrade", parent.id, "--disputes").stdout
    assert "1 task earns more and 1 less" in text and parent.id in text


def test_an_answer_passes_by_any_of_conflicting_disputes(workspace, add_sqlite, grade):
    name = add_sqlite(task("a", CHEAP), task("b", CHEAP), task("c", CHEAP))
    parent, team = grade(name, a=ALL, b=CHEAP, c=CHEAP), workspace.annotations(name)
    team.dispute("a", "Ann", "Dear.", DEAR)
    team.dispute("a", "Bo", "All.", ALL)
    team.dispute("a", "Cy", "All of them.", f"{ALL};")
    team.dispute("b", "Ann", "A slip.", "SELECT nope FROM items")
    team.dispute("c", "Ann", "It looks odd.")
    run = workspace.regrade(parent, disputes=True)
    assert flips(run) == {"a": (0, 1)}
    assert run.flipped[0].before.judged_by == "Bo’s dispute, Cy’s dispute"
    conflict, broken, bare = run.warnings
    assert "disagree" in conflict and conflict.endswith(": a.")
    assert "no such column: nope" in broken and broken.endswith(": b.")
    assert "no corrected SQL" in bare and bare.endswith(": c.")
    case = workspace.debugger.case(run.flipped[0].case)
    edits = [workspace.debugger.diagnose(case, 1, sql).verdict.passed for sql in (DEAR, CHEAP)]
    assert edits == [True, False]
    assert workspace.debugger.explain(case, 1, DEAR).passed
    assert table(workspace, run)[0]["gold"] == ALL
    timed = workspace.runs.measure(run.id, ves=True, repeats=1)
    assert timed.results[0].speed.executing > 0


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("gold.jsonl", json.dumps({"instance_id": "b", "sol_sql": [DEAR]})),
        (
            "several.json",
            json.dumps([{"instance_id": "b", "sol_sql": sql} for sql in (ALL, DEAR)]),
        ),
        (
            "tasks.disputes.jsonl",
            json.dumps({"instance_id": "b", "sol_sql": CHEAP, "corrected_sql": DEAR}),
        ),
        ("by_id.json", json.dumps({"b": DEAR})),
        ("sheet.csv", f"instance_id;SQL\r\nb;{DEAR}\r\n"),
        ("sheet_of_gold.csv", f"task,gold\r\nb,{DEAR}\r\n"),
        ("corrected.csv", f"instance_id,sol_sql,corrected_sql\r\nb,{CHEAP},{DEAR}\r\n"),
        ("gold.sql", f"{CHEAP}\tshop\n{DEAR}\tshop\n"),
    ],
)
def test_a_file_of_gold_is_read_as_people_keep_it(
    workspace, add_sqlite, grade, tmp_path, file, text
):
    parent = grade(add_sqlite(task("a", CHEAP), task("b", CHEAP)), a=CHEAP, b=DEAR)
    (tmp_path / file).write_text(text, encoding="utf-8-sig")
    run = workspace.regrade(parent, gold=tmp_path / file)
    assert (flips(run), run.reward) == ({"b": (0, 1)}, 1)
    assert run.flipped[0].before.judged_by == file


def test_a_revised_dataset_may_lack_a_task_reword_one_and_bring_gold(workspace, add_sqlite, grade):
    old = add_sqlite(task("gone", CHEAP), task("fixed", CHEAP), task("late", None))
    parent = grade(old, gone=CHEAP, fixed=DEAR, late=ALL)
    new = add_sqlite(task("new"), task("late", ALL), task("fixed", DEAR, query="The dear ones."))
    run = workspace.regrade(parent, new)
    assert (flips(run), run.summary["tasks"]) == ({"fixed": (0, 1), "late": (0, 1)}, 2)
    assert f"{new} lacks them: gone." in said(run) and "was answered: fixed." in said(run)
    assert run.digest == workspace.dataset(new).digest
    assert not workspace.regrade(run, old, keep_gold=True).flipped
    back = workspace.regrade(run, old)
    assert [each.failure for each in back.results] == ["values", "not_played"]


def test_other_rows_under_the_same_gold_are_graded_again(workspace, add_sqlite, grade):
    parent = grade(add_sqlite(task(gold=CHEAP)), t1="SELECT name FROM items WHERE id < 3")
    script = "CREATE TABLE items (id, name, price); INSERT INTO items VALUES (7, 'fig', 1);"
    assert flips(workspace.regrade(parent, add_sqlite(task(gold=CHEAP), script=script))) == {
        "t1": (1, 0)
    }


@pytest.mark.parametrize(
    ("mode", "tries", "corrected", "rewards", "failure"),
    [
        ("c", [ALL, CHEAP, COUNT], {1: ALL}, (0.8, 1.0), None),
        ("c", [ALL, DEAR], {1: ALL}, (0, 0.7), "follow_up_not_reached"),
        ("c", [ALL, DEAR], {1: DEAR}, (0, 0.5), "follow_up_not_reached"),
        ("a", [ALL, DEAR], {1: DEAR}, (0, 0.7), "follow_up_not_reached"),
        ("c", [CHEAP, COUNT], {1: DEAR}, (1.0, 0), "values"),
        ("c", [CHEAP, ALL, SUM], {2: SUM}, (0.7, 0.9), None),
        ("a", [CHEAP, COUNT], {2: SUM}, (1.0, 0.7), "values"),
        ("c", [ALL, CHEAP], {1: ALL}, (0.5, 0.7), "no_submission"),
    ],
)
def test_a_conversation_is_paid_by_the_try_that_passes_now(
    workspace, add_sqlite, play, tmp_path, mode, tries, corrected, rewards, failure
):
    parent = play(name := add_sqlite(two_phases()), *tries, mode=mode)
    for phase, sql in corrected.items():
        workspace.annotations(name).dispute("t1", "Ann", "Wrong.", sql, phase=phase)
    run = workspace.regrade(parent, disputes=True)
    assert (flips(run), run.results[0].failure) == ({"t1": rewards}, failure)
    assert "conversation was not replayed" in run.warnings[0]
    assert (run.left, run.usage, run.results[0].spent) == (0, parent.usage, parent.results[0].spent)
    (tmp_path / "run.json").write_bytes(workspace.runs.as_adk(run))
    imported = workspace.runs.import_file(tmp_path / "run.json", name)
    assert (imported.reward, imported.results[0].flags) == (rewards[1], ())
    workspace.runs.remove(parent.id)
    undone = workspace.regrade(run)
    assert (flips(undone), undone.parent) == ({"t1": rewards[::-1]}, run.id)
    assert "not carried over" in said(undone)


def test_a_single_turn_and_an_imported_run_are_regraded(workspace, add_sqlite, play, tmp_path):
    name = add_sqlite(two_phases())
    single = workspace.run(name, agent="oracle", mode="single")
    (tmp_path / "run.json").write_bytes(workspace.runs.as_adk(play(name, DEAR, CHEAP, COUNT)))
    bare = workspace.runs.import_file(tmp_path / "run.json")
    workspace.annotations(name).dispute("t1", "Ann", "Wrong.", DEAR)
    run = workspace.regrade(single, disputes=True)
    assert (flips(run), run.warnings) == ({"t1": (1, 0)}, [])
    with pytest.raises(InputError, match="It has no dataset"):
        workspace.regrade(bare)
    assert not workspace.regrade(bare, name).flipped
    assert flips(workspace.regrade(bare, name, disputes=True)) == {"t1": (0.8, 1.0)}


def test_a_follow_up_is_judged_on_what_the_try_that_passes_wrote(workspace, add_either, play):
    def deleting(left):
        test = python_test(f"assert execute_queries('{COUNT}', db_name, conn)[0] == [({left},)]")
        follow_up = {"query": "How many?", "sol_sql": [COUNT], "category": "Query"}
        gold = f"DELETE FROM items WHERE id > {left}"
        return add_either(
            task(gold=gold, category="Management", test_cases=[test], follow_up=follow_up)
        )

    tries = "DELETE FROM items WHERE id > 1", "DELETE FROM items WHERE id > 2", "SELECT 2"
    parent = play(name := deleting(2), *tries, mode="a")
    assert flips(workspace.regrade(parent, deleting(1))) == {"t1": (1.0, 0.7)}
    workspace.annotations(name).dispute("t1", "Ann", "One is left.", tries[0])
    run = workspace.regrade(parent, disputes=True)
    assert not run.flipped and "Its test cases fail Ann’s dispute" in said(run)


def test_only_runs_with_the_same_golds_are_ranked_together(workspace, add_sqlite, grade):
    name = add_sqlite(task(gold=CHEAP))
    parents = [grade(name, t1=CHEAP), grade(name, t1=DEAR)]
    workspace.annotations(name).dispute("t1", "Ann", "Dear.", DEAR)
    first, second = (workspace.regrade(each, disputes=True) for each in parents)
    either = workspace.regrade(parents[0], disputes=True, keep_gold=True)
    board = Leaderboard.of([*parents, first, second, either])
    assert board.rankings == [parents, [second, first]]
    assert board.apart == [(either, "No other run has these golds and terms")]
    assert workspace.runs.compare(second, first).rewards == (1, 0)
    assert workspace.runs.compare(second, parents[1]).rewards == (1, 0)
    with pytest.raises(InputError, match="same gold"):
        workspace.runs.compare(second, parents[0])


def test_what_cannot_be_regraded_is_refused_and_stores_nothing(
    workspace, add_sqlite, grade, tmp_path
):
    parent = grade(name := add_sqlite(task()), t1=ALL)
    assert "Nobody has disputed" in said(workspace.regrade(parent, disputes=True))
    count, stop = len(workspace.runs.all()), threading.Event()
    stray = write_jsonl(tmp_path / "gold.jsonl", [{"instance_id": "x", "sol_sql": ALL}])
    for options, cause in [
        ({"dataset": "demo"}, "demo has none of this run’s tasks"),
        ({"dataset": add_sqlite(task(gold=None))}, "can grade none.*no gold"),
        ({"gold": stray}, "gold.jsonl: it has no gold for any task"),
        ({"gold": tmp_path / "absent.json"}, "no such file"),
    ]:
        with pytest.raises(InputError, match=cause):
            workspace.regrade(parent, **options)
    stop.set()
    with pytest.raises(CancelledError):
        workspace.regrader.regrade(parent.id, cancel=stop)
    workspace.remove_dataset(name)
    printed = run_birdplay(workspace.home, "regrade", parent.id)
    assert (
        printed.returncode == 2
        and "was removed" in printed.stderr
        and "--dataset" in printed.stderr
    )
    assert len(workspace.runs.all()) == count
