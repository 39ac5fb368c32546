"""Trials are played apart, reproduce from their seed, and survive all that is done to a run."""

import json

import pytest

from birdplay import InputError
from birdplay.debugging.side_by_side import first_difference, lined_up, sentence
from birdplay.llm.endpoint import Role
from birdplay.runs.reliability import ALIKE_TRIALS
from birdplay.runs.transcript import Turn
from birdplay.workspace.runs.debugger import Query
from tests.model_server import calls, error, says
from tests.support import run_birdplay, task

RIGHT, WRONG = "SELECT name FROM items", "SELECT price FROM items"
LABEL = {
    "term": "things",
    "sql_snippet": "name",
    "clarification": "Titles.",
    "readings": [{"meaning": "Numbers.", "sql_snippet": "price"}],
}


@pytest.fixture(scope="module")
def vague(add_dataset):
    ambiguity = {"critical_ambiguity": [LABEL]}
    return add_dataset(*(task(f"t{n}", user_query_ambiguity=ambiguity) for n in range(3)))


@pytest.fixture(scope="module")
def guessed(workspace, vague):
    return workspace.run(vague, agent="scripted", max_questions=0, trials=4)


def outcomes(run):
    return [(each.task, each.trial, each.reward) for each in run.results]


def test_a_seed_reproduces_a_run_whose_first_trial_is_the_run_with_no_trials(
    workspace, vague, guessed
):
    terms = {"agent": "scripted", "max_questions": 0}
    assert outcomes(workspace.run(vague, trials=4, workers=1, **terms)) == outcomes(guessed)
    assert outcomes(workspace.run(vague, **terms)) == outcomes(guessed)[:3]
    assert guessed.summary["flaky"] and guessed.title.startswith("Scripted agent")
    other = workspace.run(vague, trials=4, seed=1, tasks=["t0"], **terms)
    attempts = [each for run in (guessed, other) for each in run.results if each.task == "t0"]
    assert len({workspace.session(each.session).started.seed for each in attempts}) == 8


@pytest.mark.parametrize(
    "terms",
    [
        {"agent": "model:big"},
        {"agent": "model:big", "user": "model:big", "mode": "c"},
        {"agent": "model:big", "mode": "single"},
        {"agent": "search:big", "mode": "single", "rollouts": 1},
    ],
    ids=["agent", "user", "single turn", "search"],
)
def test_no_two_trials_send_the_same_request(workspace, add_dataset, model_server, terms):
    """So neither birdplay nor a cache in front of the server can answer one with another's."""

    def answer(request):
        if "tools" not in request:
            return says(
                '{"note": "none"}' if "response_format" in request else f"<sql>{RIGHT}</sql>"
            )
        asked = any(each["role"] == "tool" for each in request["messages"])
        return calls("submit_sql", sql=RIGHT) if asked else calls("ask_user", question="Which?")

    def sent(trials):
        model_server.requests.clear()
        run = workspace.run(name, trials=trials, **terms)
        assert sum(each.usage.calls for each in run.results) == len(model_server.requests)
        assert all(each.usage.calls and each.finished for each in run.results)
        return [json.dumps(each, sort_keys=True) for each in model_server.requests]

    name = add_dataset(task())
    model_server.will(answer)
    once, thrice = sent(1), sent(3)
    assert set(once) < set(thrice) and len(set(thrice)) == len(thrice)
    assert sorted(sent(3)) == sorted(thrice)


def test_a_server_that_refuses_a_seed_is_still_asked_for_each_trial(
    workspace, add_dataset, model_server
):
    replies = iter([RIGHT, WRONG, RIGHT])
    model_server.will(
        lambda request: (
            error(400, "Unknown name seed") if "seed" in request else says(next(replies))
        )
    )
    run = workspace.run(add_dataset(task()), agent="model:big", mode="single", trials=3, workers=1)
    assert [each.reward for each in run.results] == [1, 0, 1]


def test_trials_at_temperature_0_are_said_to_be_alike(workspace, add_dataset, model_server):
    model_server.will(says(RIGHT))
    name, terms = add_dataset(task()), {"agent": "model:big", "mode": "single"}
    assert workspace.run(name, trials=2, **terms).warnings == [ALIKE_TRIALS]
    assert workspace.run(name, **terms).warnings == []
    command = ("run", name, "--agent", "model:big", "--mode", "single", "--trials", "2")
    done = run_birdplay(workspace.home, *command)
    assert done.stderr.count("temperature 0") == 1 and "1 task, 2 trials each" in done.stdout
    try:
        workspace.models.choose(
            Role.AGENT, model="big", address=model_server.address, temperature=1
        )
        assert workspace.run(name, trials=2, **terms).warnings == []
    finally:
        (workspace.home / "models.json").unlink()


def test_resuming_plays_only_the_trials_that_are_left(workspace, add_dataset, model_server):
    model_server.will(says(RIGHT), says(WRONG), says(RIGHT), error(401, "No."))
    name = add_dataset(task("t1"), task("t2"))
    run = workspace.run(name, agent="model:big", mode="single", trials=4, workers=1)
    assert (run.left, run.summary["pass_at"], run.summary["flaky"]) == (5, {"1": 0.5}, [])
    seeds = [each["seed"] for each in model_server.requests[3:]]
    model_server.requests.clear()
    model_server.will(says(RIGHT))
    (run,) = workspace.runs.play(run.id, workers=1)
    assert [each["seed"] for each in model_server.requests[:3]] == seeds
    assert len(model_server.requests) == 5
    assert (run.summary["pass_all"]["4"], run.summary["flaky"]) == (0.5, ["t2"])


def test_exports_regrades_and_parts_keep_the_trials(workspace, vague, guessed, tmp_path):
    (tmp_path / "run.json").write_bytes(workspace.runs.as_adk(guessed))
    names = ("tasks", "trials", "reward", "reward_interval", "pass_at", "pass_all", "flaky")
    for made in (
        workspace.runs.import_file(tmp_path / "run.json"),
        workspace.regrade(guessed, vague),
    ):
        assert outcomes(made) == outcomes(guessed)
        assert [made.summary[n] for n in names] == [guessed.summary[n] for n in names]
    part = workspace.report(guessed, limit=2)
    assert (part.summary["tasks"], len(part.results)) == (2, 8)
    assert "2 of the run’s 3 tasks" in part.warnings[0]
    assert (guessed.summary["scored_strictly"], part.summary["scored_strictly"]) == (3, 2)
    explained = workspace.explain(guessed, tasks=["t1"])
    assert [(each.task, each.trial) for each in explained] == [("t1", n) for n in range(4)]


def test_a_label_can_be_of_one_trial(workspace, guessed):
    workspace.label(guessed, "t1", "gold", trial=2)
    assert [list(workspace.labels(guessed, trial=n)) for n in (1, 2, None)] == [[], ["t1"], ["t1"]]
    with pytest.raises(InputError, match="no trial 4"):
        workspace.label(guessed, "t1", "gold", trial=4)


def test_the_terminal_the_report_and_debug_name_the_flaky_tasks(workspace, guessed):
    flaky = guessed.summary["flaky"]
    printed = run_birdplay(workspace.home, "report", guessed.id).stdout
    for text in (printed, workspace.runs.as_html(guessed).decode()):
        assert "pass^k" in text and f"Flaky: {len(flaky)}." in text and "4 trials" in text
    report = json.loads(run_birdplay(workspace.home, "report", guessed.id, "--json").stdout)
    assert report["breakdowns"]["database"][0]["n"] == 3
    assert report["summary"]["pass_at"] == guessed.summary["pass_at"]
    found = workspace.debugger.find(Query(run=guessed.id, flaky=True))
    assert [each.attempt.task for each in found] == [name for name in flaky for _ in range(4)]


@pytest.mark.parametrize("trials", [0, -1, 257, 2.5, "3"])
def test_a_wrong_number_of_trials_is_refused(workspace, vague, trials):
    with pytest.raises(InputError, match="trials must be from 1 to 256"):
        workspace.run(vague, agent="scripted", trials=trials)


def steps(text):
    """A word is a step: a letter for its tool, one for its argument, and then its reply."""
    return [
        Turn(tool=w[0], args={"a": w[1]}, observation=w[2:], thought=text) for w in text.split()
    ]


@pytest.mark.parametrize(
    ("left", "right", "rows", "first", "said"),
    [
        ("g1 a1 s1", "g1 a1 s1", "gg aa ss", None, "the same steps"),
        ("g1 a1 s1", "g1 s2", "gg a- ss", 1, "step 2, where they act differently"),
        ("a1x s1", "a1y s2", "aa ss", 0, "step 1, where the same action got another reply"),
        ("e1 s1", "e1 e1 s1", "ee -e ss", 1, "step 2"),
        ("a1 a2 s1", "a2 a1 s1", "aa aa ss", 0, "step 1"),
        ("", "s1", "-s", 0, "step 1"),
    ],
)
def test_two_trials_are_lined_up(left, right, rows, first, said):
    found = lined_up(steps(left), steps(right))
    assert " ".join("".join(t.tool if t else "-" for t in row) for row in found) == rows
    assert first_difference(found) == first and said in sentence(found)
