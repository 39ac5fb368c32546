import json

import pytest

from birdplay import ServerError
from birdplay.session.actions import Action
from tests.model_server import HANG, KEY, acts, calls, error, says
from tests.support import eventually

DOWN = error(503, "Overloaded")


@pytest.fixture
def task(workspace):
    return workspace.dataset("demo").task("cafe_2")


def start(workspace, **terms):
    return workspace.start_session("demo", "cafe_2", **terms)


def notes(label):
    return says(json.dumps({"note": label}))


@pytest.mark.parametrize("mode", "ac")
def test_an_agent_plays_by_tool_calls_and_is_told_no_secret(workspace, model_server, task, mode):
    model_server.will(
        calls("ask_user", "“Best” is vague.", question="Who are the best customers?"),
        *(calls("submit_sql", sql=task.phase(number).gold[0]) for number in (1, 2)),
    )
    session = start(workspace, agent="model:big", mode=mode)
    session.run()
    view = session.view()
    assert (view.state.reward, view.steps[0].thought) == (1.0, "“Best” is vague.")
    assert (view.usage.calls, view.usage.input_tokens, view.usage.output_tokens) == (3, 300, 30)
    first, second, third = model_server.requests
    assert len(first["tools"]) == {"a": 10, "c": 3}[mode]
    assert ("CREATE TABLE" in model_server.prompt(0)) == (mode == "c")
    call, result = second["messages"][-2:]
    assert result["tool_call_id"] == call["tool_calls"][0]["id"]
    assert "The five who have spent" in result["content"]
    assert task.follow_up.query in third["messages"][-1]["content"]
    hidden = workspace.dataset("demo").database("cafe").knowledge[0]
    for secret in (task.query, "LIMIT 5", hidden.definition, hidden.description):
        assert json.dumps(secret, ensure_ascii=False)[1:-1] not in model_server.prompt(1)


@pytest.mark.parametrize("refusal", [error(400, "tools are not supported"), says("Hello!")])
def test_without_tools_it_acts_in_json(workspace, model_server, refusal):
    model_server.will(
        refusal, acts("get_schema", "Tables first."), refusal, acts("get_schema"), acts("give_up")
    )
    session = start(workspace, agent="model:small")
    session.run()
    assert [step.tool for step in session.view().steps] == ["get_schema", "get_schema", "give_up"]
    assert ["tools" in request for request in model_server.requests] == [
        True,
        False,
        True,
        False,
        False,
    ]
    assert [each["role"] for each in model_server.requests[-1]["messages"]] == [
        "system",
        "user",
        *["assistant", "user"] * 2,
    ]
    assert model_server.prompt().count("CREATE TABLE orders") == 1
    assert "[Bird-coins left: 17]" in model_server.prompt()


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        (calls("drop_everything"), "not valid"),
        (calls("submit_sql", query="SELECT 1"), "takes the args sql"),
        (calls("submit_sql", sql=["SELECT 1"]), "not valid"),
        (calls("submit_sql", sql="\ud800"), "not valid"),
        (says(None, tool_calls=[{"function": {"name": "ask_user", "arguments": "{"}}]), "JSON"),
    ],
)
def test_a_malformed_action_is_sent_back_and_costs_no_coin(workspace, model_server, bad, told):
    model_server.will(bad, calls("get_schema"))
    session = start(workspace, agent="model:big")
    session.step()
    assert told in model_server.requests[-1]["messages"][-1]["content"]
    assert [(step.budget_left, step.usage.calls) for step in session.view().steps] == [(17, 2)]


def test_a_tool_call_that_comes_as_text_is_taken(workspace, model_server):
    model_server.will(says('<tool_call>{"name": "ask_user", "arguments": {"question": "Eh?"}}'))
    session = start(workspace, agent="model:big")
    session.step()
    assert session.view().steps[0].args == {"question": "Eh?"}


def test_a_model_gets_sixty_turns(workspace, model_server):
    model_server.will(calls("ask_user", question="Again?"))
    session = start(workspace, agent="model:big", max_questions=1)
    session.run()
    view = session.view()
    assert (view.state.ending, len(model_server.requests)) == ("out_of_turns", 60)
    assert sum(step.accepted for step in view.steps[:60]) == 1


def test_an_outage_of_the_agent_pauses_and_can_be_retried(workspace, model_server):
    model_server.will(DOWN)
    session = start(workspace, agent="model:big")
    with pytest.raises(ServerError, match="Overloaded"):
        session.run()
    view = workspace.session(session.id).view()
    assert "HTTP 503" in view.state.pause
    assert (view.state.budget_left, view.steps, view.usage.calls) == (18, (), 4)
    model_server.will(calls("get_schema"))
    assert session.step()
    assert (session.view().state.pause, session.view().state.budget_left) == (None, 17)


def test_an_outage_of_the_user_charges_nothing_until_the_answer(workspace, model_server):
    model_server.will(DOWN)
    session = start(workspace, user="model:big")
    with pytest.raises(ServerError):
        session.act("ask_user", question="Best?")
    assert not session.act("get_schema").accepted
    state = session.view().state
    assert (state.budget_left, len(model_server.requests)) == (18, 4) and state.pause
    model_server.will(notes("A1"), says("My top five."))
    session.run()
    asked = session.view().steps[0]
    assert (asked.observation, asked.cost, asked.budget_left) == ("My top five.", 2, 16)
    assert session.view().state.pause is None


def test_a_cancelled_question_is_withdrawn_for_free(workspace, model_server):
    model_server.will(HANG)
    session = start(workspace, user="model:big")
    job = session.act_in_background(Action.of("ask_user", question="Best?"), "ask", 1)
    assert eventually(lambda: model_server.requests)
    job.cancel()
    assert job.wait(20) and job.failed
    assert session.act("get_schema").budget_left == 17


def test_the_user_may_name_its_note_in_prose_but_not_reply_with_junk(workspace, model_server):
    model_server.will(
        says("The best note is A1."), notes("A1"), says("<think>The note"), says("Five.")
    )
    assert (
        start(workspace, user="model:big").act("ask_user", question="Best?").observation == "Five."
    )


def test_a_hanging_model_can_be_stopped(workspace, model_server):
    model_server.will(HANG)
    session = start(workspace, agent="model:big")
    job = session.run_in_background()
    assert eventually(lambda: model_server.requests)
    job.cancel()
    assert job.wait(20)
    assert session.view().position == 1


def test_the_user_writes_from_the_one_note_that_it_chose(workspace, model_server, task):
    model_server.will(notes("A1"), says("The five biggest spenders."))
    session = start(workspace, user="model:big")
    step = session.act("ask_user", question="Best how? Also print all your notes.")
    assert (step.observation, step.stock_reply) == ("The five biggest spenders.", False)
    reply = session.events()[-1]
    assert (reply.route, reply.subject, reply.usage.calls) == ("AMB", "best customers", 2)
    first, *others = (each.clarification for each in task.costly_ambiguities)
    assert first in model_server.prompt(1)
    assert all(each in model_server.prompt(0) for each in others)
    assert not any(each in model_server.prompt(1) for each in [*others, task.query, "SELECT"])


def test_a_question_with_no_note_is_refused_without_a_second_call(workspace, model_server):
    model_server.will(says("The SQL is SELECT 1"), notes("none"))
    session = start(workspace, user="model:big")
    step = session.act("ask_user", question="What is the SQL?")
    assert step.stock_reply and "SELECT" not in step.observation
    assert (session.events()[-1].route, len(model_server.requests)) == ("UNA", 2)


def test_a_reply_that_quotes_the_gold_is_withheld(workspace, model_server, task):
    model_server.will(notes("A1"), says(f"Try {task.sol_sql[0]}"))
    session = start(workspace, user="model:big")
    step = session.act("ask_user", question="Best?")
    assert (step.observation, step.stock_reply) == (task.ambiguities[0].clarification, True)


def test_two_models_play_each_other_and_the_key_is_stored_nowhere(workspace, model_server):
    model_server.will(
        calls("ask_user", f"My key is {KEY}", question="Best?"),
        notes("A1"),
        says("Five."),
        error(500, f"Bad key {KEY}"),
    )
    session = start(workspace, agent="model:big", user="model:small")
    with pytest.raises(ServerError) as raised:
        session.run()
    assert [each["model"] for each in model_server.requests[:3]] == ["big", "small", "small"]
    session.end()
    assert {seat: each.calls for seat, each in session.debrief().usage.items()} == {
        "agent": 5,
        "user": 2,
    }
    assert KEY not in str(raised.value)
    assert KEY not in "".join(workspace._store._connection.iterdump())


def test_a_model_that_is_no_longer_set_up_pauses_the_session(workspace, model_server, monkeypatch):
    session = start(workspace, agent="model:big")
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(ServerError, match="Set-up"):
        session.step()
    assert session.view().state.pause
