import csv
import json
import shutil

import pytest

from birdplay import InputError
from tests.support import run_birdplay, task, write_jsonl

TASKS = ["cafe_1", "cafe_3", "cafe_6"]


def harness_line(*steps, **fields):
    history = [
        {"thought": "Hm.", "action": action, "observation": seen, "reward": reward}
        for action, seen, reward in steps
    ]
    original = task(follow_up={"query": "Count them.", "sol_sql": ["SELECT count(*) FROM items"]})
    return {"original_data": original, "total_budget": 12, "interaction_history": history, **fields}


LINE = harness_line(
    ('ask("Which \\"things\\"?")', "The items.", 0),
    ('submit("SELECT name FROM items")', "Phase 1 SQL Correct!", 0.7),
    ('submit("SELECT count(*) + 1 FROM items")', "Submitted SQL failed in Phase 2.", 0),
    phase1_completed=True,
    phase2_completed=False,
)


def test_the_official_files_are_counted_again_by_the_rules(workspace, data):
    def imported(mode):
        path = data / "official-runs" / f"{mode}_interact_samples.json"
        return json.loads(run_birdplay(workspace.home, "import-run", path, "--json").stdout)

    agentic, conversational = imported("a"), imported("c")
    sessions = agentic["sessions"] + conversational["sessions"]
    differing = [
        (each["task"], each["reported_reward"], each["reward"])
        for each in sessions
        if each["reward"] != pytest.approx(each["reported_reward"])
    ]
    assert (len(sessions), differing, agentic["warnings"]) == (20, [("alien_8", 1.4, 0.7)], [])
    assert {each.partition(":")[0] for each in conversational["warnings"]} == {"alien_8", "alien_2"}
    for each in sessions:
        case = workspace.debugger.case(each["case"])
        assert case.phase == (2 if case.attempt.phases_passed else 1)
        assert case.transcript.request and "bird-coins" not in case.transcript.request
        assert case.sql(case.phase)[0] and "without its dataset" in workspace.debugger.obstacle(
            case, 1
        )


def test_results_given_as_a_dataset_point_to_importing_a_run(workspace, tmp_path, name):
    run = workspace.run("demo", agent="oracle", tasks=["cafe_1"])
    (folder := tmp_path / "results").mkdir()
    (adk := folder / "eval.json").write_bytes(workspace.runs.export(run, "adk").content)
    harness = write_jsonl(folder / "results.jsonl", [LINE])
    packed = shutil.make_archive(tmp_path / "all", "zip", folder)
    for path in (adk, harness, folder, packed):
        done = run_birdplay(workspace.home, "import", path, "--name", "of_results")
        assert done.returncode and "with birdplay import-run" in done.stderr
    line = task(pred_sqls=["SELECT"], status="failed", error_msg="")
    judged = write_jsonl(tmp_path / "judged.jsonl", [line])
    done = run_birdplay(workspace.home, "import", judged, "--name", name)
    assert not done.returncode and "with birdplay import-run" in done.stderr
    tasks = write_jsonl(tmp_path / "tasks.jsonl", [{"query": "Which?"}])
    assert "instance_id is missing" in run_birdplay(workspace.home, "import", tasks).stderr


def test_a_task_that_comes_again_is_its_next_trial(workspace, tmp_path):
    other = LINE | {"original_data": task("t2")}
    run = workspace.runs.import_file(write_jsonl(tmp_path / "results.jsonl", [LINE, other, LINE]))
    assert [(each.task, each.trial) for each in run.results] == [("t1", 0), ("t2", 0), ("t1", 1)]


def test_the_paper_harness_is_read_with_or_without_its_dataset(workspace, add_dataset, tmp_path):
    path = write_jsonl(tmp_path / "results.jsonl", [LINE])
    alone = workspace.runs.import_file(path)
    joined = workspace.runs.import_file(path, add_dataset(LINE["original_data"]))
    assert [(run.reward, run.warnings) for run in (alone, joined)] == [(0.7, [])] * 2
    assert [run.results[0].failure for run in (alone, joined)] == ["unknown", "values"]
    case = workspace.debugger.case(joined.results[0].case)
    assert [turn.budget_left for turn in case.transcript.turns] == [10, 7, 4]
    assert case.transcript.turns[0].args == {"question": 'Which "things"?'}
    assert workspace.debugger.diagnose(case, 2, "SELECT 3").verdict.official
    fork = workspace.debugger.fork(case, 2).view()
    assert (fork.state.phase, fork.state.budget_left) == (2, 7)
    assert fork.steps[0].observation == "The items."


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_another_encoding_and_blank_lines_change_nothing(workspace, tmp_path, encoding):
    path = tmp_path / "results.jsonl"
    path.write_bytes(f"\r\n{json.dumps(LINE)}\r\n\r\n".encode(encoding))
    assert workspace.runs.import_file(path).reward == 0.7


@pytest.mark.parametrize("mode", ["a", "c", "single"])
def test_an_export_imports_as_the_same_run(workspace, tmp_path, mode):
    run = workspace.run("demo", agent="scripted", mode=mode, patience=0, tasks=TASKS)
    path = tmp_path / "run.json"
    assert run_birdplay(workspace.home, "export", "run", run.id, "--out", path).returncode == 0
    again = workspace.runs.import_file(path, "demo")
    fields = {"task", "reward", "phases_passed", "questions", "spent", "failure", "scores"}
    assert [e.model_dump(include=fields) for e in again.results] == [
        e.model_dump(include=fields) for e in run.results
    ]
    assert (again.warnings, again.player, again.patience) == ([], run.player, run.patience)


def test_csv_keeps_text_inert_and_no_file_is_overwritten(workspace, tmp_path):
    run = workspace.run("demo", agent="oracle", tasks=["cafe_1"])
    workspace.debugger.label(workspace.debugger.case(run.results[0].case), "gold", '=1+1, "x"\ny')
    command = ("export", "run", run.id, "--out", tmp_path / "run.CSV")
    assert run_birdplay(workspace.home, *command).returncode == 0
    with (tmp_path / "run.CSV").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert [row[name] for name in ("task", "reward", "label")] == ["cafe_1", "1.0", "gold"]
    assert row["note"] == '\'=1+1, "x"\ny'
    assert "exists already" in run_birdplay(workspace.home, *command).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mode": "a-interact", "results": []}', "holds no results"),
        ('{"mode": "z", "results": [{}]}', "mode must be"),
        ('{"mode": "a", "results": [{"task_id": "t"}, {}]}', "result 2 has neither"),
        ('{"instance_id": "t1", "pred_sqls": []}', "yet to be graded"),
        (json.dumps(LINE) + '\n{"original_data": 3}', "line 2"),
        ("[1, 2", "results.json"),
    ],
)
def test_a_bad_file_is_named_and_leaves_nothing(workspace, tmp_path, text, cause):
    (path := tmp_path / "results.json").write_text(text)
    before = len(workspace.runs.all())
    with pytest.raises(InputError, match=cause):
        workspace.runs.import_file(path)
    assert len(workspace.runs.all()) == before


def test_tasks_that_cannot_be_run_here_stay_out_of_the_metrics(workspace, add_dataset, tmp_path):
    solved = harness_line(('submit("SELECT name FROM items")', "Your SQL is correct.", 0.7))
    lines = [solved | {"original_data": task(name)} for name in ("t1", "stray")]
    run = workspace.runs.import_file(write_jsonl(tmp_path / "r", lines), add_dataset(task()))
    assert (run.reward, run.metrics["ex"], run.summary["failures"]) == (0.7, 1, {})
    (tmp_path / "again").write_bytes(workspace.runs.as_adk(run))
    assert workspace.runs.import_file(tmp_path / "again").reward == 0.7


def test_a_skipped_task_is_still_one_after_an_export(workspace, add_dataset, tmp_path):
    run = workspace.run(add_dataset(task(), task("t2", gold=None)), agent="oracle")
    (tmp_path / "run").write_bytes(workspace.runs.as_adk(run))
    assert workspace.runs.import_file(tmp_path / "run").summary["failures"] == {"not_played": 1}


def test_a_single_turn_is_paid_once(workspace, tmp_path):
    calls = [{"tool": "submit_sql", "result": f"Phase {n} correct!"} for n in (1, 2)]
    results = [{"task_id": "t", "error": False, "tool_trajectory": calls}]
    run = workspace.runs.import_file(
        write_jsonl(tmp_path / "r", [{"mode": "single", "results": results}])
    )
    assert (run.reward, run.summary["outages"]) == (1, 0) and "does not have" in run.warnings[0]
