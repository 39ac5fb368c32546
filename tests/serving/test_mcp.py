"""What an MCP client is told, with the SDK's client and the server in one process."""

import pytest
from mcp.shared.exceptions import MCPError

from birdplay.session.actions import PRICES
from tests.model_server import error, says
from tests.serving.mcp_clients import in_process, text
from tests.support import eventually, task

GOLD = "SELECT name FROM items WHERE 'secret' > ''"
NAMES, PRICED = "SELECT name FROM items", "SELECT price FROM items"
FOLLOW_UP = {"query": "And their prices?", "sol_sql": [PRICED]}


@pytest.fixture(scope="module")
def shop(add_dataset):
    return add_dataset(task(gold=GOLD, follow_up=FOLLOW_UP), task("t2"), task("no_gold", None))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("birdplay.serving.mcp_server.WAIT_SECONDS", 0.0)


def test_the_tools_are_those_of_the_mode_with_their_prices(workspace, shop):
    with in_process(workspace, shop) as agent:
        tools = agent.tools()
    assert list(tools) == ["next_task", *PRICES]
    for tool, price in PRICES.items():
        assert (f"Costs {price:g} bird-coin" if price else "Free") in tools[tool].description
    assert tools["get_column_meaning"].input_schema["required"] == ["table_name", "column_name"]
    with in_process(workspace, shop, mode="c") as agent:
        assert list(agent.tools()) == ["next_task", "submit_sql", "ask_user", "give_up"]
        assert "items" in text(agent.call("next_task"))
        refused = agent.call("execute_sql", sql=NAMES)
    assert refused.is_error and "only ask the user and submit" in text(refused)


def test_a_client_that_never_asks_for_a_task_leaves_no_run(workspace, shop):
    before = len(workspace.runs.all())
    with in_process(workspace, shop) as agent:
        early = agent.call("get_schema")
    assert early.is_error and "Call next_task first" in text(early)
    assert len(workspace.runs.all()) == before


def test_a_whole_run_is_charged_scored_and_summed_up(workspace, shop):
    with in_process(workspace, shop, name="mine") as agent:
        first = agent.call("next_task")
        assert "Show me the things." in text(first) and "left: 12]" in text(first)
        said = [first, agent.call("execute_sql", sql=NAMES), agent.call("submit_sql", sql=NAMES)]
        assert "cherry" in text(said[1]) and "And their prices?" in text(said[2])
        said.append(again := agent.call("next_task"))
        assert "not finished" in text(again) and "cherry" in text(again)
        assert again.structured_content["budget_left"] == 8
        assert again.structured_content["request"] == "And their prices?"
        said.append(agent.call("submit_sql", sql=PRICED))
        assert "Call next_task" in text(said[-1])
        assert agent.call("get_schema").is_error
        assert agent.data("next_task")["task"] == "t2"
        said += [agent.call("give_up"), agent.call("next_task"), agent.call("next_task")]
    for last in said[-3:]:
        assert "No tasks are left. Tasks played: 2. Skipped" in text(last) and not last.is_error
    run = workspace.runs.get(said[-1].structured_content["standing"]["run"])
    assert (run.player, run.left) == ("Outside agent (mine)", 0)
    assert [each.reward for each in run.results] == [1, 0, 0]
    everything = "".join(each.model_dump_json() for each in said)
    for secret in ("'secret'", "List the name of every item", str(workspace.home)):
        assert secret not in everything


def test_each_trial_is_a_task_of_its_own(workspace, add_dataset):
    with in_process(workspace, add_dataset(task()), trials=2) as agent:
        for trial in range(2):
            assert agent.data("next_task")["trial"] == trial
            agent.data("submit_sql", sql=NAMES)
        assert agent.data("next_task")["standing"]["played"] == 2


@pytest.mark.parametrize(
    ("tool", "args", "cause"),
    [
        ("submit", {"sql": NAMES}, "There is no tool submit. Did you mean submit_sql?"),
        ("execute_sql", {"query": NAMES}, "takes the args sql"),
        ("execute_sql", {"sql": 1}, "string"),
        ("execute_sql", {"sql": " "}, "empty"),
        ("ask_user", {"question": "?" * 100_000}, "limit"),
    ],
)
def test_a_bad_call_is_a_tool_error_and_is_free(workspace, shop, tool, args, cause):
    with in_process(workspace, shop) as agent:
        agent.call("next_task")
        result = agent.call(tool, **args)
        assert result.is_error and cause in text(result)
        assert agent.data("get_schema", random_string="x")["budget_left"] == 11


def test_parallel_calls_are_taken_in_order_and_never_overspend(workspace, shop):
    with in_process(workspace, shop, patience=0) as agent:
        calls = [agent.start("next_task"), agent.start("next_task")]
        calls += [agent.start("execute_sql", sql=NAMES) for _ in range(8)]
        first, second, *steps = (each.result().structured_content for each in calls)
    assert first["episode"] == second["episode"]
    assert [each["budget_left"] for each in steps] == [5, 4, 3, 2, 1, 0, 0, 0]
    assert [each["accepted"] for each in steps] == [True] * 6 + [False] * 2


def test_a_call_that_timed_out_is_charged_once_when_it_is_made_again(workspace, shop):
    slow = "SELECT pg_sleep(0.6)"
    with in_process(workspace, shop) as agent:
        agent.call("next_task")
        with pytest.raises(MCPError):
            agent.start("execute_sql", timeout=0.2, sql=slow).result()
        assert agent.data("execute_sql", sql=slow)["budget_left"] == 11


def test_a_question_waits_for_a_person(workspace, shop):
    with in_process(workspace, shop, user="person") as agent:
        session = workspace.session(agent.data("next_task")["episode"])
        asked = agent.start("ask_user", question="Which things?")
        assert eventually(lambda: session.view().awaited)
        session.user.reply("The fruit.")
        assert text(asked.result()) == "The fruit.\n[Bird-coins left: 10]"


def test_an_answer_that_comes_after_the_client_gave_up_waiting_is_paid_for_once(workspace, shop):
    with in_process(workspace, shop, user="person") as agent:
        session = workspace.session(agent.data("next_task")["episode"])
        with pytest.raises(MCPError):
            agent.start("ask_user", timeout=0.5, question="Which things?").result()
        agent.tools()  # The server has read the cancellation by now.
        session.user.reply("The fruit.")
        step = agent.data("ask_user", question="Which things?")
    assert (step["observation"], step["budget_left"]) == ("The fruit.", 10)


def test_an_agent_can_wait_again_and_misses_no_answer(workspace, shop, impatient):
    with in_process(workspace, shop, user="person") as agent:
        session = workspace.session(agent.data("next_task")["episode"])
        for _ in range(2):
            assert agent.data("ask_user", question="Which things?")["waiting"]
        assert "same question" in text(agent.call("next_task"))
        session.user.reply("The fruit.")
        reworded = agent.call("ask_user", question="Which things, please?")
        assert reworded.is_error and "not made" in text(reworded) and "The fruit." in text(reworded)
        assert agent.data("ask_user", question="Which fruit?")["budget_left"] == 10
        session.end()
        ended = agent.call("ask_user", question="Which fruit?")
        assert "the host ended the session" in text(ended) and "Call next_task" in text(ended)
        agent.data("next_task")
        agent.data("ask_user", question="Anybody there?")
        assert agent.data("give_up")["finished"]


def test_a_model_user_who_is_down_costs_nothing_and_is_asked_again(workspace, shop, model_server):
    with in_process(workspace, shop, user="model:big") as agent:
        agent.call("next_task")
        model_server.will(error(400, "No."))
        down = agent.call("ask_user", question="Which things?")
        assert down.is_error and "127.0.0.1" not in text(down)
        model_server.will(says('{"route": "UNA"}'))
        assert agent.data("ask_user", question="Which things?")["budget_left"] == 10


def test_carrying_on_takes_only_an_unheld_run_on_the_same_terms(workspace, shop, name):
    def run_of(**terms):
        with in_process(workspace, shop, **{"name": name, "carry_on": True} | terms) as agent:
            return agent.data("next_task")["run"]

    first = run_of()
    workspace.episodes.let_go(first)
    others = [run_of(carry_on=False), run_of(name="another"), run_of(patience=1), run_of(trials=2)]
    assert first not in others
    assert [run_of() == first for _ in range(2)] == [True, False]


def test_a_client_that_connects_for_each_call_keeps_its_task(workspace, shop, name):
    calls = [("next_task", {}), ("get_schema", {}), ("submit_sql", {"sql": NAMES})]
    run = ""
    for tool, args in calls:
        with in_process(workspace, shop, name=name, carry_on=True) as agent:
            told = agent.data(tool, **args)
        workspace.episodes.let_go(run := told.get("run", run))
    assert (told["reward"], told["budget_left"]) == (0.7, 8)


def test_a_removed_run_is_followed_by_a_new_one(workspace, shop):
    with in_process(workspace, shop) as agent:
        run = agent.data("next_task")["run"]
        workspace.episodes.let_go(run)
        workspace.runs.remove(run)
        assert "begin a new one" in text(agent.call("get_schema"))
        assert agent.data("next_task")["run"] != run


def test_play_can_find_the_agent_and_the_task_that_waits(
    open_workspace, workspace, shop, impatient
):
    watching = open_workspace().watching
    with in_process(workspace, shop, user="person") as agent:
        view = agent.data("next_task")
        agent.call("ask_user", question="Which things?")
        found = watching.connected()[0]
        assert (found.run, found.played, found.tasks) == (view["run"], 0, 2)
        assert (found.at_hand.session, found.at_hand.awaits_person) == (view["episode"], True)
        agent.call("give_up")
        assert watching.progress(found.run).at_hand is None
        agent.call("next_task")
    workspace.episodes.let_go(found.run)
    assert found.run not in [each.run for each in watching.connected()]
    assert watching.progress(found.run).at_hand.task == "t2"
