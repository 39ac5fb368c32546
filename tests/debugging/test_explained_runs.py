import json
import threading

import pytest

from birdplay import InputError
from birdplay.errors import CancelledError
from birdplay.runs.gist import fail_alike
from tests.support import run_birdplay, task, write_jsonl

DEAR = "SELECT name FROM items WHERE price > 2"
TASKS = [task(name, DEAR) for name in ("right", "lucky", "wrong", "missing")]
ANSWERS = {"right": DEAR, "lucky": DEAR.replace(">", ">="), "wrong": DEAR.replace(">", "<")}


@pytest.fixture
def grade(workspace, tmp_path):
    def grade_(dataset, answers=ANSWERS, on=workspace):
        records = [{"instance_id": name, "sql": sql} for name, sql in answers.items()]
        return on.grade(dataset, write_jsonl(tmp_path / "answers.jsonl", records))

    return grade_


@pytest.fixture
def run(add_sqlite, grade):
    return grade(add_sqlite(*TASKS))


def as_json(workspace, *arguments):
    return json.loads(run_birdplay(workspace.home, *arguments, "--json").stdout)


def test_the_club(workspace, data, name):
    workspace.import_dataset(data / "brought" / "club", name)
    run = workspace.grade(name, data / "brought" / "predictions" / "official.json")
    results = as_json(workspace, "explain", run.id)["results"]
    kinds = [[edit["kind"] for edit in each["edits"]] for each in results]
    assert kinds == [[], ["literal"], ["arithmetic"], [], [], ["columns"]]
    assert [each["task"] for each in results if each["lucky"] and each["witness"]] == ["0"]
    said = ["luck", "`'Leeds'`", "integer division", "a NULL sorts", "as text", "as a string"]
    assert all(part in each["sentence"] for part, each in zip(said, results, strict=True))


def test_the_command_and_the_report(workspace, run):
    assert as_json(workspace, "report", run.id)["summary"]["lucky"] is None
    right, lucky, wrong, missing = as_json(workspace, "explain", run.id)["results"]
    assert (right["sentence"], right["lucky"], right["witness"]) == ("It passes.", False, [])
    assert (lucky["official"], lucky["lucky"], lucky["repaired_sql"]) == (True, True, None)
    assert (wrong["official"], wrong["repaired_sql"]) == (False, DEAR)
    assert [(e["kind"], e["old"], e["new"]) for e in wrong["edits"]] == [("operator", "<", ">")]
    assert missing["sentence"] == "The file has no prediction for this task."
    summary = as_json(workspace, "report", run.id)["summary"]
    assert (summary["lucky"], summary["explained"]["kinds"]) == (1, {"operator": 1})
    assert summary["official"] == run.summary["official"]
    assert "1 of 2 passes was lucky." in run_birdplay(workspace.home, "report", run.id).stdout
    text = run_birdplay(workspace.home, "explain", run.id).stdout
    assert "Task wrong: Repaired (operator)" in text and lucky["witness"][0].rstrip(";") in text


def test_some_tasks_only(workspace, run):
    assert [each.task for each in workspace.explain(run.id, tasks=["shop/wrong"])] == ["wrong"]
    assert workspace.explanations.left(run) == 3
    assert "Only 1 of 4 tasks" in run_birdplay(workspace.home, "report", run.id).stdout
    with pytest.raises(InputError, match=r"has no task wrng\. Did you mean wrong"):
        workspace.explain(run, tasks=["wrng"])


def test_a_cancelled_job_stores_nothing_half_made_and_goes_on(workspace, run):
    (cancel := threading.Event()).set()
    with pytest.raises(CancelledError):
        workspace.explanations.of_run(run.id, cancel=cancel)
    assert workspace.runs.explanations(run) == {}
    job = workspace.explanations.start(run.id)
    assert job.wait(60) and (job.problem, job.progress.done, job.progress.total) == (None, 4, 4)
    assert workspace.explanations.left(run) == 0


def test_they_go_with_their_run(workspace, run):
    workspace.explain(run)
    workspace.runs.remove(run.id)
    assert workspace._store.read("SELECT 1 FROM explanations WHERE run = ?", run.id) == []


def test_they_are_not_used_once_the_gold_has_changed(workspace, run, tmp_path):
    workspace.explain(run)
    gold = write_jsonl(tmp_path / "gold.jsonl", [{"instance_id": "lucky", "sol_sql": ["SELECT 1"]}])
    workspace.add_gold(run.dataset, gold, replace=True)
    kept = workspace.runs.explanations(run).values()
    assert {each.task for each in kept} == {"right", "wrong", "missing"}
    assert workspace.runs.get(run.id).summary["lucky"] == 0
    (again,) = workspace.explain(run, tasks=["lucky"])
    assert "gold has changed" in again.warning


def test_a_removed_dataset_keeps_what_was_stored_and_says_why_there_is_no_more(workspace, run):
    (before,) = workspace.explain(run, tasks=["wrong"])
    workspace.remove_dataset(run.dataset)
    right, _, wrong, _ = workspace.explain(run)
    assert wrong == before and right.official and not right.lucky
    assert right.sentence == (
        f"It passes. Its dataset, {run.dataset}, has been removed, so no SQL can be run."
    )


def test_runs_fail_alike_by_their_result_or_by_their_repair(workspace, run, grade):
    def gist(sql):
        return workspace.explain(grade(run.dataset, {"wrong": sql}), tasks=["wrong"])[0].gist

    first = gist(ANSWERS["wrong"])
    assert fail_alike([first, gist("SELECT name FROM items WHERE id IN (2, 1)")])
    assert fail_alike([first, gist(DEAR.replace(">", "="))])
    assert not fail_alike([first, gist("SELECT id FROM items WHERE price > 2")])
    assert not fail_alike([first, None])


def test_a_time_out_is_said_and_not_run_again(add_sqlite, grade, open_workspace):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    hasty = open_workspace(sql_timeout=0.3)
    run = grade(add_sqlite(task()), {"t1": endless}, on=hasty)
    (found,) = hasty.explain(run)
    assert (found.conclusion, found.repaired_sql) == ("timeout", None)
    assert found.sentence.startswith("The SQL ran out of time")


def test_a_played_run_speaks_of_the_phase_that_failed(workspace, add_sqlite):
    follow_up = {"query": "And the dear ones?", "sol_sql": [DEAR]}
    dataset = add_sqlite(task(gold=DEAR, follow_up=follow_up))
    (found,) = workspace.explain(workspace.run(dataset, agent="oracle"))
    assert (found.sentence, found.gist.passes) == ("It passes both phases.", 2)
    session = workspace.start_session(dataset, "t1")
    for name in ("lucky", "wrong"):
        session.act("submit_sql", sql=ANSWERS[name])
    session.end()
    case = workspace.debugger.case(session.id)
    first, second = (workspace.debugger.explain(case, phase) for phase in (1, 2))
    assert (first.lucky, second.repaired_sql) == (True, DEAR)


def test_an_imported_run_with_no_dataset(workspace, data):
    file = min((data / "official-runs").glob("*.json"))
    found = workspace.explain(workspace.runs.import_file(file))
    assert {each.conclusion for each in found} <= {"not_graded", "no_answer"}
    assert any("imported without its dataset" in each.sentence for each in found)


def test_bytes_that_are_not_utf_8_can_be_stored(workspace, add_sqlite, grade):
    script = "CREATE TABLE t (a text); INSERT INTO t VALUES (CAST(x'52656ee9' AS text));"
    dataset = add_sqlite(task(gold="SELECT a FROM t"), script=script)
    run = grade(dataset, {"t1": "SELECT a FROM t WHERE a = 'Rene'"})
    (found,) = workspace.explain(run)
    assert "never holds `'Rene'`" in found.sentence
    assert list(workspace.runs.explanations(run).values()) == [found]
