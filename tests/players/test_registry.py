"""Players' names and options, what an agent is handed, and records from before the trace."""

import inspect
import json
from unittest import mock

import pytest
from pydantic import create_model

from birdplay import InputError, Workspace
from birdplay.cli import run_commands
from birdplay.players.agents.kind import AgentKind, Decision
from birdplay.players.registry import AGENTS
from birdplay.runs.run import Run
from birdplay.runs.transcript import Turn
from birdplay.session.actions import Action
from birdplay.session.events import EVENT
from birdplay.session.trace import Trace
from birdplay.solvers.options import Options
from tests.model_server import calls, says
from tests.support import task

GOLD = "SELECT name FROM items"


@pytest.mark.parametrize(
    ("players", "message"),
    [
        ({"agent": "scriptd"}, "Did you mean scripted?"),
        ({"agent": "serch:big"}, "Did you mean search?"),
        ({"user": "orcale"}, "Did you mean oracle?"),
        ({"agent": "oracle:big"}, "not 'oracle:big'."),
        ({"agent": "one-shot:scripted"}, "not 'one-shot:scripted'."),
        ({"agent": ""}, "not ''."),
    ],
)
def test_a_misspelt_player_starts_no_session(workspace, players, message):
    with pytest.raises(InputError) as refused:
        workspace.start_session("demo", "cafe_1", **players)
    assert str(refused.value).endswith(message)


def test_any_agent_takes_the_documented_defaults(workspace, add_dataset):
    usual = {"evidence": False, "cot": False, "rollouts": None}
    assert workspace.run(add_dataset(task()), agent="oracle", **usual).options == {}


def test_no_option_may_have_the_name_of_a_parameter_of_run():
    names = {
        n for run in (Workspace.run, run_commands.run) for n in inspect.signature(run).parameters
    }
    for name in names - {"self", "options", "context", "as_json"}:
        with pytest.raises(InputError, match=f"Mine cannot have an option {name}"):
            create_model("Mine", __base__=Options, **{name: (int, 0)})


def test_a_script_is_stopped_only_by_its_refused_moves(workspace, add_dataset, monkeypatch):
    monkeypatch.setattr("birdplay.players.driver.MAX_MODEL_TURNS", 3)

    class Reader(AgentKind):
        def decide(self, view, context):
            return Decision(Action.of("get_schema"))

    with mock.patch.dict(AGENTS, reader=Reader("reader", "", "")):
        session = workspace.start_session(add_dataset(task()), "t1", agent="reader", patience=0)
        session.run()
    view = session.view()
    assert [step.accepted for step in view.steps[:-1]] == [True] * 6 + [False] * 3
    assert view.state.ending == "out_of_turns"


def test_an_agent_that_needs_no_gold_is_handed_no_secret(workspace, add_dataset):
    class Prying(AgentKind):
        def decide(self, view, context):
            assert not context.database.knowledge and not context.database.meanings
            context.answer_key()

    known = {"knowledge": [{"id": 0, "knowledge": "A"}], "meanings": {"shop|items|name": "B"}}
    with mock.patch.dict(AGENTS, prying=Prying("prying", "", "")):
        session = workspace.start_session(add_dataset(task(), **known), "t1", agent="prying")
        with pytest.raises(InputError, match="no answer key"):
            session.step()


@pytest.mark.parametrize("mode", ["a", "c"])
def test_one_shot_writes_from_what_the_agent_has_learnt(workspace, add_dataset, model_server, mode):
    label = {"term": "things", "sql_snippet": "name", "clarification": "The fruits’ names."}
    labels = {"critical_ambiguity": [label]}
    name = add_dataset(task(gold=GOLD, query="A secret.", user_query_ambiguity=labels))
    asks = calls("ask_user", question="What do you mean by things?")
    model_server.will(asks, calls("submit_sql", sql="SELECT 'draft'"), says(GOLD))
    run = workspace.run(name, agent="one-shot:m", mode=mode, cot=True)
    prompt = model_server.requests[-1]["messages"][0]["content"]
    assert "The fruits’ names." in prompt and "step by step" in prompt and "secret" not in prompt
    assert run.rate(1) == 1 and run.title.endswith("chain of thought · not comparable")


def test_a_single_turn_is_told_the_path_of_each_json_field(workspace, add_dataset, model_server):
    fields = {"size": {"width": "In cm."}, "colour": "Its name."}
    meanings = {"shop|items|name": {"column_meaning": "Facts.", "fields_meaning": fields}}
    name = add_dataset(task(gold=GOLD, query="The names."), meanings=meanings)
    model_server.will(says(GOLD))
    workspace.run(name, agent="model:m", mode="single")
    prompt = " ".join(model_server.requests[-1]["messages"][0]["content"].split())
    assert '"items|name": "Facts. size: size.width: In cm. colour: Its name."' in prompt


def test_an_older_record_still_leads_to_its_tree():
    move = {"kind": "asked", "action": {"tool": "ask_user", "args": {"question": "Why?"}}}
    for given, trace in (("a1", Trace(id="a1")), ("", None)):
        event = EVENT.validate_json(json.dumps(move | {"tree": given}))
        assert event.trace == EVENT.validate_json(EVENT.dump_json(event)).trace == trace
        assert Turn.model_validate({"tool": "submit_sql", "tree": given}).trace == trace


def test_an_older_session_keeps_its_rollouts(workspace):
    started = workspace.start_session("demo", "cafe_1", agent="search:scripted").started
    older = started.model_dump(mode="json") | {"rollouts": 2}
    assert EVENT.validate_json(json.dumps(older)).seats.options == {"rollouts": 2}


@pytest.mark.parametrize(
    ("agent", "options", "terms"),
    [
        ("model:m", {"cot": True, "rollouts": None}, ["with evidence", "chain of thought"]),
        ("search:m", {"cot": False, "rollouts": 3}, ["3 rollouts", "with evidence"]),
    ],
)
def test_an_older_run_keeps_its_options(agent, options, terms):
    blank = dict.fromkeys(("id", "dataset", "digest", "server_version", "user"), "")
    older = blank | {"agent": agent, "mode": "single", "tasks": [], "evidence": True} | options
    run = Run.model_validate_json(json.dumps(older))
    assert run.terms == Run.model_validate_json(run.model_dump_json()).terms == terms
