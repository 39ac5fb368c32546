import json
import re
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from birdplay import Env, InputError, ServerError
from birdplay.session.actions import PRICES
from birdplay.settings import MAX_MODEL_TURNS
from tests.model_server import error, says
from tests.support import ROOT, cluster_of, environment, eventually, python_test, task

NAMES, COUNT = "SELECT name AS gold_sql FROM items", "SELECT count(*) AS gold_sql FROM items"
REQUEST = "Zeig mir die Früchte 🍎, bitte."


def submit(sql):
    return {"tool": "submit_sql", "args": {"sql": sql}}


@pytest.fixture(scope="module")
def dataset(add_dataset):
    follow_up = {"query": "How many?", "sol_sql": [COUNT]}
    gone = python_test("assert execute_queries('SELECT 1 FROM items', db_name, conn)[0] == []")
    return add_dataset(
        task("t1", NAMES, amb_user_query=REQUEST, query="clear_query", follow_up=follow_up),
        task("t2", NAMES),
        task(
            "write",
            "DELETE FROM items",
            category="Management",
            test_cases=[gone],
            follow_up=follow_up,
        ),
        task("no_gold", None),
    )


@pytest.fixture
def make(workspace, dataset):
    opened = []

    def make(source=dataset, **terms):
        opened.append(Env(source, home=workspace.home, **{"store": False, **terms}))
        return opened[-1]

    yield make
    for each in opened:
        each.close()


@pytest.mark.parametrize(("mode", "store"), [("a", True), ("c", False)])
def test_gymnasiums_checker_has_nothing_to_say(make, mode, store):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(mode=mode, store=store))


def test_reward_comes_as_it_is_earned_and_the_text_is_enough_to_play(make):
    env = make()
    opening, info = env.reset(options={"task": "t1"})
    assert REQUEST in opening and opening in env.observation_space and info["request"] == REQUEST
    assert all(f"- {tool}(" in opening for tool in PRICES)
    assert "Costs 3 bird-coins" in opening and opening.endswith("[Bird-coins left: 12]")
    steps = [
        env.step(json.dumps(submit("SELECT 1"))),
        env.step(submit("SELECT name FROM items")),
        env.step(submit("SELECT 3")),
        env.step(submit("SELECT 3")),
    ]
    assert [each[1:4] for each in steps] == [
        (0, False, False),
        (0.7, False, False),
        (0.3, True, False),
        (0, True, False),
    ]
    assert "How many?" in steps[1][0] and steps[1][4]["request"] == "How many?"
    assert [(each[4]["budget_left"], each[4]["reward"]) for each in steps[1:3]] == [
        (6, 0.7),
        (3, 1),
    ]
    assert "How many?" not in str([opening, info, steps[0]])
    assert not any(each in str([opening, info, steps]) for each in ("gold_sql", "clear_query"))


@pytest.mark.parametrize(
    "action",
    [
        "",
        "SELECT 1",
        "[" * 100_000,
        '["submit_sql"]',
        '{"tool": "guess"}',
        '{"tool": "submit_sql", "args": {"sql": "\\ud800"}}',
        {"tool": "submit_sql", "args": {"sql": 1}},
        {"tool": "get_schema", "args": {"tool": "x"}},
        {1: 2},
        {"name": "submit_sql", "arguments": "SELECT 1"},
        {"function": None},
        '<think>{"tool": "give_up"}',
        b"\xff",
        None,
    ],
    ids=lambda action: repr(action)[:30],
)
def test_a_malformed_action_is_a_free_refusal(make, action):
    env = make()
    env.reset(seed=1)
    observation, *outcome, info = env.step(action)
    assert observation.encode().startswith(b"Refused, at no cost.")
    assert (outcome, info["accepted"], info["budget_left"]) == ([0, False, False], False, 12)


CALL = {"name": "submit_sql", "arguments": json.dumps({"sql": NAMES})}


@pytest.mark.parametrize(
    "action",
    [
        f'I will submit.\n```json\n{json.dumps(submit(NAMES))}\n```\nThen {{"tool": "give_up"}}',
        f'<think>Or {{"tool": "give_up"}}?</think>{{"rows": 3}} {json.dumps(submit(NAMES))}',
        f"<tool_call>{json.dumps(CALL | {'arguments': {'sql': NAMES}})}</tool_call>",
        CALL,
        {"id": "call1", "type": "function", "function": CALL},
        {"tool": "submit_sql", "name": "mine", "args": CALL["arguments"]},
    ],
    ids=range(6),
)
def test_an_action_is_read_as_models_write_it(make, action):
    env = make()
    env.reset(options={"task": "t2"})
    assert env.step(action)[1:3] == (0.7, True)


@pytest.mark.parametrize(("mode", "coins"), [("a", "Bird-coins left: 10. "), ("c", "")])
def test_a_limit_on_questions_is_told(make, mode, coins):
    env = make(mode=mode, max_questions=1)
    assert env.reset(options={"task": "t2"})[0].endswith("Questions left: 1]")
    answer = env.step({"tool": "ask_user", "args": {"question": "Which things?"}})[0]
    assert answer.endswith(f"[{coins}Questions left: 0]")


def test_it_is_made_by_its_id_and_renders_as_text(workspace, dataset):
    terms = {"dataset": dataset, "home": workspace.home, "store": False, "render_mode": "ansi"}
    made = gymnasium.make("birdplay/Env-v0", max_episode_steps=2, **terms)
    with gymnasium.wrappers.RecordEpisodeStatistics(made) as env:
        env.reset(options={"task": "t1"})
        env.step(submit(NAMES))
        *_, truncated, info = env.step("?")
        assert (truncated, info["episode"]["r"]) == (True, 0.7)
        assert REQUEST in env.render() and "Request at hand: How many?" in env.render()


def test_endless_refusals_truncate(workspace, make):
    env = make(store=True)
    env.reset(seed=0)
    ends = [env.step(["?", submit(" ")][n % 2])[2:4] for n in range(MAX_MODEL_TURNS)]
    assert ends == [(False, False)] * (MAX_MODEL_TURNS - 1) + [(False, True)]
    assert workspace.played_run(env.run_id).summary["endings"] == {"out_of_turns": 1}
    env.reset()
    assert env.step("?")[2:4] == (False, False)


def test_a_seed_settles_the_tasks_and_only_playable_ones_are_drawn(make):
    def drawn(env, seed):
        return [env.reset(seed=None if n else seed)[1]["task"] for n in range(20)]

    assert drawn(env := make(), 1) == drawn(make(), 1) != drawn(env, 2)
    assert set(drawn(env, 1)) == set(env.tasks) == {"t1", "t2", "write"}


def test_without_store_nothing_is_written(workspace, make):
    rows = partial(
        workspace._store.value, "SELECT (SELECT count(*) FROM events) + (SELECT count(*) FROM runs)"
    )
    before, env = rows(), make()
    env.reset(options={"task": "t2"})
    assert env.step(submit(NAMES))[2]
    env.close()
    assert (rows(), env.run_id) == (before, None)


def test_stored_episodes_are_a_run_in_which_repeats_are_trials(workspace, make):
    env = make(store=True, name="Mine")
    for name, sql in (("t2", NAMES), ("t1", NAMES), ("t2", "SELECT 1"), ("t1", None)):
        env.reset(options={"task": name})
        if sql:
            env.step(submit(sql))
    with pytest.raises(InputError, match="under way"):
        workspace.runs.remove(env.run_id)
    env.close()
    run = workspace.played_run(env.run_id)
    assert [(e.task, e.trial, e.ending, e.reward) for e in run.results] == [
        ("t2", 0, "solved", 0.7),
        ("t1", 0, "gave_up", 0.7),
        ("t2", 1, "gave_up", 0),
    ]
    assert (run.player, run.left, run.summary["flaky"]) == ("Outside agent (Mine)", 0, ["t2"])
    assert (run.summary["metrics"]["ex"], run.scored_strictly) == (pytest.approx(2 / 3), 3)
    assert workspace.debugger.case(run.results[2].case).transcript.turns[0].args == {
        "sql": "SELECT 1"
    }
    workspace.runs.remove(run.id)


@pytest.mark.parametrize(
    "tries", [[NAMES], ["SELECT 1", NAMES], [f"{NAMES} LIMIT 1"], ["nonsense"]]
)
def test_an_episode_is_recorded_as_any_other_agents_is(workspace, dataset, make, tries):
    env = make(store=True)
    env.reset(options={"task": "t1"})
    for sql in tries:
        env.step(submit(sql))
    env.close()
    other = workspace.run(
        dataset, agent=lambda seat: [seat.act("submit_sql", sql=e) for e in tries], tasks=["t1"]
    )
    ours, theirs = (
        run.results[0].model_dump(exclude={"case", "session"})
        for run in (workspace.played_run(env.run_id), other)
    )
    assert ours == theirs and ours["scores"]


def test_a_split_shares_no_database_and_no_filter_moves_one(make):
    train, test = (make("demo", split=each) for each in ("train", "test"))
    assert {name.split("_")[0] for name in test.tasks} == {"windfarm"}
    assert sorted(train.tasks + test.tasks) == sorted(make("demo").tasks)
    assert set(make("demo", split="test", categories=["Query"]).tasks) < set(test.tasks)
    with pytest.raises(InputError, match="outside this environment’s split"):
        train.reset(options={"task": test.tasks[0]})


@pytest.mark.parametrize(
    ("deed", "said"),
    [
        (lambda make: make(split="train"), "all on one"),
        (lambda make: make("demo", split="dev"), "train or test"),
        (lambda make: make("demo", split="test", test_share=20), "between 0 and 1"),
        (lambda make: make(mode="single"), "a or c"),
        (lambda make: make(patience="3"), "from 0 to 100, not '3'"),
        (lambda make: make(patience=2.5), "from 0 to 100, not 2.5"),
        (lambda make: make(user="person"), "A person cannot"),
        (lambda make: make(render_mode="human"), "ansi or None"),
        (lambda make: make("absent"), "no dataset absent"),
        (lambda make: make().step("{}"), "Call reset first"),
        (lambda make: make().reset(options={"task": "no_gold"}), "cannot be played"),
        (lambda make: make().reset(options={"tsk": "t1"}), "no option tsk"),
        (lambda make: ((env := make()).close(), env.reset()), "closed"),
    ],
)
def test_misuse_is_named(make, deed, said):
    with pytest.raises(InputError, match=said):
        deed(make)


def test_a_question_can_be_asked_again_after_an_outage(make, model_server):
    env, ask = make(user="model:m"), {"tool": "ask_user", "args": {"question": "Which things?"}}
    env.reset(seed=0)
    model_server.will(error(500, "Down."))
    with pytest.raises(ServerError):
        env.step(ask)
    model_server.will(says('{"route": "UNA"}'))
    assert env.step(ask)[4]["budget_left"] == 10


def test_threads_are_isolated_and_copies_go_with_their_episodes(workspace, make):
    def play(number):
        env = envs[number]
        env.reset(options={"task": "write"})
        env.step(submit(f"DELETE FROM items; CREATE TABLE own AS SELECT {number} AS n"))
        seen = env.step({"tool": "execute_sql", "args": {"sql": "SELECT n FROM own"}})[0]
        return seen.splitlines()[1], env.step(submit("SELECT 0"))[4]["reward"]

    databases, envs = cluster_of(workspace).databases, [make() for _ in range(3)]
    before = set(databases())
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(play, range(3))) == [("0", 1), ("1", 1), ("2", 1)]
    assert eventually(lambda: set(databases()) <= before)
    envs[0].close()
    envs[1].reset(options={"task": "t2"})
    assert envs[1].step(submit(NAMES))[1] == 0.7 and set(databases()) - before
    for env in envs:
        env.close()
    assert set(databases()) <= before


@pytest.mark.parametrize(
    "vector",
    [gymnasium.vector.SyncVectorEnv, partial(gymnasium.vector.AsyncVectorEnv, context="spawn")],
)
def test_vector_envs_work_with_their_defaults(workspace, dataset, vector):
    envs = vector([partial(Env, dataset, home=workspace.home, store=False, tasks=["t1"])] * 2)
    try:
        openings, _ = envs.reset(seed=0)
        observations, rewards, *_, infos = envs.step((submit(NAMES), "?"))
    finally:
        envs.close()
    assert type(openings) is tuple and all(REQUEST in each for each in openings)
    assert [each[:7] for each in observations] == ["Phase 1", "Refused"]
    assert (list(rewards), list(infos["phase"])) == ([0.7, 0], [2, 1])


def test_importing_birdplay_imports_no_gymnasium():
    subprocess.run(
        [sys.executable, "-c", "import sys, birdplay; assert 'gymnasium' not in sys.modules"],
        check=True,
    )


def test_the_example_plays(workspace):
    command = [sys.executable, ROOT / "examples" / "env_agent.py"]
    done = subprocess.run(
        command, env=environment(workspace.home), capture_output=True, text=True, check=True
    )
    assert "cafe_3 earned 0.7" in done.stdout
    assert workspace.runs.all()[0].player == "Outside agent (Scripted example)"


def test_the_docs_examples_run(workspace, monkeypatch, capsys):
    monkeypatch.setenv("BIRDPLAY_HOME", str(workspace.home))
    page = (ROOT / "docs" / "python-agents.md").read_text("utf-8")
    for example in re.findall(r"```python(.*?)```", page, re.DOTALL):
        exec(example, {"__name__": "mine"})
    printed = capsys.readouterr().out
    assert "Python agent (mine.agent) {" in printed and "Phase 1 failed" in printed
