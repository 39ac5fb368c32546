import json

import pytest

from tests.support import task, write_jsonl

FOLLOW_UP = {"query": "Count them.", "sol_sql": ["SELECT count(*) FROM items"]}
TASKS = [
    task(f"t{n}", amb_user_query=f"Show me things of kind {n}.", follow_up=FOLLOW_UP)
    for n in range(3)
]
RIGHT = "submit('SELECT name FROM items')"
PASSED = "Your SQL is correct! (Reward: 7 points)\n\nNow, here's a follow-up question: Count them."
FINISHED = "Your SQL is correct! Task completed.\n\nPhase 2 completed with 3 points."


@pytest.fixture(scope="module")
def dataset(add_dataset):
    return add_dataset(*TASKS)


def react_line(idx, *steps, kind=None, total=0):
    history = [
        {
            "thought": "Hm.",
            "action": action,
            "observation": f"{seen}\n\n[SYSTEM NOTE: Remaining action budget: {left}/12]",
            "reward": reward,
            "valid_action": False,
            "budget": {"total_budget": 12, "remaining_budget": left},
            "encode_decode_info": {"encoded_action": "unanswerable()"} if "ask" in action else {},
        }
        for action, seen, reward, left in steps
    ]
    return {
        "idx": idx,
        "observation": [TASKS[idx if kind is None else kind]["amb_user_query"], {}],
        "selected_database": "shop",
        "interaction_history": history,
        "total_reward": total,
        "phase1_completed": total >= 7,
        "phase2_completed": total == 10,
        "token_usage": {"system_input": 90, "system_output": 7, "user_simulator_input": 10},
        "error": None,
    }


def crashed(idx):
    return {
        "idx": idx,
        "error": f"Error processing sample {idx}",
        "total_reward": 0,
        "budget": None,
    }


def test_lines_with_no_id_are_found_by_position(workspace, dataset, tmp_path):
    solved = react_line(
        0,
        ("ask('Which?')", "I cannot say.", 0, 10),
        (RIGHT, PASSED, 7, 7),
        ("submit('SELECT 3", "Error: Invalid action format for User", 7, 7),
        ("submit('SELECT 3')", FINISHED, 10, 4),
        total=10,
    )
    wrong = ("submit('SELECT 1')", "Your SQL is not correct.  Please try again.", 0, -1)
    half = react_line(2, (RIGHT, PASSED, 7, 2), wrong, total=7)
    path = write_jsonl(tmp_path / "log.jsonl", [solved, crashed(1), half])
    run, alone = workspace.runs.import_file(path, dataset), workspace.runs.import_file(path)
    assert [(e.task, e.reward, e.reported_reward, e.failure, e.flags) for e in run.results] == [
        ("t0", 1, 1, None, ()),
        ("t1", 0, 0, "outage", ()),
        ("t2", 0.7, 0.7, "values", ()),
    ]
    assert (run.patience, run.notes, run.usage.input_tokens) == (3, (), 200)
    assert ([each.task for each in alone.results], alone.reward) == (["0", "1", "2"], run.reward)
    transcript = workspace.debugger.case(alone.results[0].case).transcript
    asked = transcript.turns[0]
    assert (asked.observation, asked.route) == ("I cannot say.", "UNA")
    assert transcript.follow_up == "Count them."
    assert [(t.accepted, t.cost, t.phase) for t in transcript.turns] == [
        (True, 2, 1),
        (True, 3, 1),
        (False, 0, 2),
        (True, 3, 2),
    ]


def test_positions_in_another_list_of_tasks_are_not_trusted(workspace, dataset, tmp_path):
    path = write_jsonl(tmp_path / "log.jsonl", [react_line(0, kind=2), crashed(1)])
    run = workspace.runs.import_file(path, dataset)
    assert [each.task for each in run.results] == ["t2", "1"]
    assert "1 of 2 tasks are not in" in run.warnings[0]


def test_a_log_of_nothing_but_crashes_is_a_run_of_outages(workspace, dataset, tmp_path):
    run = workspace.runs.import_file(write_jsonl(tmp_path / "log.jsonl", [crashed(0)]), dataset)
    assert (run.tasks, run.summary["outages"]) == (("shop/t0",), 1)


def test_the_oracle_keeps_its_rewards_and_shows_the_gold(workspace, dataset, tmp_path):
    results = [
        {"instance_id": name, "database": "shop", "has_follow_up": True, "total_reward": reward}
        | {"phase1_passed": reward > 0, "phase2_passed": reward == 1}
        for name, reward in [("t0", 1.0), ("t1", 0.7), ("t2", 0.0)]
    ]
    results.append({"task_id": "t9", "error": "timeout", "total_reward": 0})
    path = write_jsonl(tmp_path / "oracle.json", [{"mode": "oracle", "results": results}])
    for of in (None, dataset):
        run = workspace.runs.import_file(path, of)
        assert [(e.reward, e.flags) for e in run.results] == [(r, ()) for r in (1, 0.7, 0, 0)]
    assert run.player == "Scripted oracle agent"
    assert [each.failure for each in run.results] == [None, "passes_here", "passes_here", "outage"]
    assert workspace.debugger.case(run.results[1].case).sql(2)[0] == FOLLOW_UP["sol_sql"][0]


@pytest.mark.parametrize("mode", ["a", "c"])
def test_a_file_that_names_no_mode_is_known_by_its_steps(workspace, data, tmp_path, mode):
    named = data / "official-runs" / f"{mode}_interact_samples.json"
    bare = {"metrics": {}, "results": json.loads(named.read_text())["samples"]}
    run = workspace.runs.import_file(write_jsonl(tmp_path / "eval.json", [bare]))
    assert (run.mode, run.reward) == (mode, workspace.runs.import_file(named).reward)


@pytest.mark.parametrize(("mode", "second"), [("a", 2), ("c", 2), ("single", 0)])
def test_a_played_run_exports_with_the_figures_of_the_adks_report(workspace, mode, second):
    run = workspace.run("demo", agent="oracle", mode=mode, tasks=["cafe_1", "cafe_M_4"])
    written = json.loads(workspace.runs.as_adk(run))
    shown = ("total_tasks", "average_reward", "phase1_count", "phase2_count")
    assert [written["metrics"][name] for name in shown] == [2, 1, 2, second]
    assert [each["task_id"] for each in written["results"]] == ["cafe_1", "cafe_M_4"]
    assert all(each["elapsed_seconds"] >= 0 for each in written["results"])


@pytest.mark.parametrize("phase", [1, 2])
def test_graded_predictions_export_with_the_figures_of_the_adks_report(workspace, tmp_path, phase):
    demo = workspace.dataset("demo")
    lines = [
        {"instance_id": given, "pred_sqls": demo.task(given).phase(phase).gold}
        for given in ("cafe_1", "cafe_M_4")
    ]
    run = workspace.grade("demo", write_jsonl(tmp_path / "p.jsonl", lines), phase=phase)
    (path := tmp_path / "run.json").write_bytes(workspace.runs.as_adk(workspace.runs.get(run.id)))
    written = json.loads(path.read_text("ascii"))
    metrics, results = written["metrics"], written["results"]
    assert (metrics["total_tasks"], metrics["total_reward"]) == (30, 2)
    assert (metrics[f"phase{phase}_count"], metrics[f"phase{3 - phase}_count"]) == (2, 0)
    assert metrics["average_reward"] == metrics[f"phase{phase}_rate"] == 2 / 30
    assert all(f"{e['total_reward']:.2f}{e['elapsed_seconds']:.1f}" for e in results)
    assert [each["instance_id"] for each in results[2:4]] == ["cafe_3", "cafe_M_4"]
    for of in (None, "demo"):
        again = workspace.runs.import_file(path, of)
        assert (again.tasks, again.phase, again.reward) == (run.tasks, phase, run.reward)
        assert [e.failure for e in again.results] == [e.failure for e in run.results]
        assert not again.warnings
