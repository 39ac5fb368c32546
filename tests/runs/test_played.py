import json

import pytest

from birdplay import InputError
from tests.model_server import calls, error, says
from tests.support import run_birdplay, task

CAFE = ["cafe_1", "cafe_2", "cafe_3", "cafe_4"]


@pytest.mark.parametrize("mode", "ac")
def test_the_oracle_earns_everything_and_questions_help_the_scripted_agent(workspace, mode):
    def reward(agent="scripted", tasks=(*CAFE, "cafe_5", "windfarm_1"), **terms):
        return workspace.run("demo", agent=agent, mode=mode, tasks=tasks, **terms).summary["reward"]

    assert reward("oracle") == 1.0
    assert reward(max_questions=0) < reward(patience=0) < reward(patience=7, tasks=None) == 1.0


def test_a_run_is_stored_and_its_sessions_stay_off_the_recent_list(workspace):
    own = workspace.start_session("demo", "cafe_1")
    run = workspace.run("demo", agent=" Oracle", tasks=["cafe_1", "cafe/cafe_1"])
    assert workspace.played_run(run.id) == run and run.summary["tasks"] == 1
    assert workspace.session(run.results[0].session).view().state.reward == 1.0
    assert workspace.recent_sessions(1)[0].id == own.id


def test_a_task_that_cannot_be_played_counts_as_zero(workspace, add_dataset):
    name = add_dataset(task(), task("t2", gold=None))
    run = workspace.run(name, agent="oracle")
    assert (run.summary["phase1"], run.summary["endings"]) == (0.5, {"solved": 1, "skipped": 1})
    assert "1 of 2 tasks was skipped" in run.warnings[0]
    with pytest.raises(InputError, match=r"No task can be played.*readings"):
        workspace.run(name, agent="scripted")


def test_one_outage_pauses_one_task(workspace, model_server):
    model_server.will(error(404, "Gone"), calls("give_up"))
    run = workspace.run("demo", agent="model:big", tasks=CAFE)
    assert run.summary["endings"] == {"paused": 1, "gave_up": 3}
    assert "Gone" in run.warnings[0] and run.summary["usage"]["calls"] == 4


def test_a_server_that_stays_down_stops_the_run_but_a_bad_model_does_not(workspace, model_server):
    model_server.will(error(404, "Gone"))
    arguments = ("--agent", "model:big", "--patience", "0,3", "--workers", "1", "--json")
    printed = run_birdplay(workspace.home, "run", "demo", *arguments)
    (run,) = json.loads(printed.stdout)["runs"]
    assert (printed.returncode, len(run["results"]), len(model_server.requests)) == (2, 3, 3)
    assert "has stopped" in printed.stderr
    model_server.will(says("Hello."))
    run = workspace.run("demo", agent="model:big", tasks=CAFE)
    assert run.summary["endings"] == {"paused": 4}
    assert (run.summary["failures"], run.left) == ({"unusable_replies": 4}, 0)


def test_the_command_sweeps_patience(workspace):
    arguments = ("--agent", "scripted", "--patience", "0, 7", "--tasks", "cafe_1,cafe_2")
    printed = run_birdplay(workspace.home, "run", "demo", *arguments, "--mode", "c", "--json")
    runs = json.loads(printed.stdout)["runs"]
    assert [run["patience"] for run in runs] == [0, 7]
    summary = workspace.played_run(runs[1]["run"]).summary
    assert runs[1]["summary"] == summary
    assert [summary[key] for key in ("tasks", "reward", "phase1", "phase2")] == [2, 1, 1, 1]
    assert "Scripted agent" in run_birdplay(workspace.home, "run", "demo", *arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--agent person", "must be scripted, oracle, model:NAME, t5:NAME, one-shot:NAME"),
        ("--agent scriptd", "Did you mean scripted?"),
        ("--agent search:scripted --rolouts 2", "--rollouts"),
        ("--agent search:scripted --rollouts 0", "rollouts: Input should be greater"),
        ("--agent oracle --user person", "The user must be"),
        ("--agent model:big", "OPENAI_API_KEY"),
        ("--agent model", "No model is named"),
        ("--agent oracle --patience 3,many", "--patience takes"),
        ("--agent oracle --max-questions -1", "0 or more"),
        ("--agent oracle --tasks cafe_1,tea", "no task tea"),
        ("--agent oracle --tasks ,", "No task is named"),
        ("--agent oracle --database bar", "no database bar. It has cafe"),
        ("--agent oracle --tasks cafe_1 --category management", "No task fits"),
        ("--agent oracle --limit 0", "1 or more"),
        ("--agent oracle --workers 0", "from 1 to 32"),
        (
            "--agent oracle --mode single --cot",
            "In a single turn, the agent oracle has no option cot",
        ),
        ("--resume nothing", "no run nothing"),
        ("", "Name a dataset and an --agent"),
    ],
)
def test_the_command_names_what_is_wrong(workspace, arguments, cause):
    printed = run_birdplay(workspace.home, "run", "demo", *arguments.split())
    assert (printed.returncode, printed.stdout) == (2, "") and cause in printed.stderr
