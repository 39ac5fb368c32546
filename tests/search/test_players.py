"""`search:NAME` in runs and in sessions."""

import pytest

from birdplay import InputError, ServerError
from birdplay.players.registry import agent_of
from birdplay.reporting import top_k
from tests.model_server import calls, error, says
from tests.search.served import NOTHING_PREPARED, action_of, answering, tagged, text_of
from tests.support import task

ONE, TWO, THREE = (f"SELECT name FROM items WHERE id = {n}" for n in (1, 2, 3))


def playing(*moves, **replies):
    left = list(moves)
    return lambda request: left.pop(0) if "tools" in request else answering(**replies)(request)


@pytest.mark.parametrize(
    ("given", "label"),
    [
        ("Search: Scripted", "Scripted agent with search"),
        ("search:oracle", "Scripted oracle agent with search"),
        ("search:qwen:7b", "Model agent (qwen:7b) with search"),
        ("search:model:big", "Model agent (big) with search"),
        ("search:model:scripted", "Model agent (scripted) with search"),
    ],
)
def test_only_a_model_is_called_one(workspace, model_server, given, label):
    assert agent_of(workspace.seats(given, "scripted").agent).title == label
    with pytest.raises(InputError, match="The user must be"):
        workspace.seats("scripted", given)


def test_a_run_has_top_k_and_the_upper_bound_beside_one_shot(workspace, add_either, model_server):
    change = task("m", "DELETE FROM items", category="Management")
    name = add_either(task("a", ONE), task("b", TWO), task("c", THREE), task("d", THREE), change)
    model_server.will(answering(**NOTHING_PREPARED, generation=tagged(ONE), revision=tagged(TWO)))
    run = workspace.run(name, agent="search:m", mode="single", rollouts=2)
    scores = run.summary["search"]
    assert (scores["tasks"], scores["top2"], scores["top5"], scores["upper_bound"]) == (
        4,
        *[0.5] * 3,
    )
    assert scores["top1"] == run.reward * 5 / 4 == 0.25
    assert "only reads" in run.results[-1].problem and run.models["agent"].temperature == 0.8
    assert run.usage.calls == len(model_server.requests)
    assert top_k.row(run, workspace.runs.all())[:3] == ("4", "not run", "25.0%")
    model_server.will(says(THREE))
    workspace.run(name, agent="model:m", mode="single")
    assert top_k.row(run, workspace.runs.all())[1] == "50.0%"
    assert b"Upper bound" in workspace.runs.as_html(run)

    (turn,) = workspace.debugger.case(run.results[0].case).transcript.turns
    assert len(workspace.trees.get(turn.trace.id).rollouts) == 2
    workspace.runs.remove(run.id)
    with pytest.raises(InputError, match="no tree"):
        workspace.trees.get(turn.trace.id)


def test_a_question_that_fails_stays_in_the_run(workspace, shop, model_server):
    for reply, failure in (("Hm.", "unusable_replies"), ("<sql>SELECT no</sql>", "error")):
        model_server.will(answering(**NOTHING_PREPARED, generation=reply, revision=reply))
        run = workspace.run(shop, agent="search:m", mode="single", rollouts=1)
        assert (run.results[0].failure, run.search_scores["upper_bound"]) == (failure, 0)


def test_a_resumed_run_goes_on_with_its_tree(workspace, shop, model_server):
    model_server.will(*[answering()] * 6, error(404, "Gone"))
    run = workspace.run(shop, agent="search:m", mode="single", rollouts=2)
    assert run.results[0].failure == "outage"
    model_server.will(answering())
    (run,) = workspace.runs.play(run.id)
    assert run.reward == 1 and [action_of(r) for r in model_server.requests].count("rephrase") == 1


def test_an_agent_searches_over_what_it_has_learnt(workspace, add_dataset, model_server):
    label = {"term": "things", "sql_snippet": "name", "clarification": "The fruits’ names."}
    record = task(
        query="A secret.",
        user_query_ambiguity={"critical_ambiguity": [label]},
        follow_up={"query": "And the first?", "sol_sql": ONE},
    )
    knowledge = [{"id": 0, "knowledge": "Bought"}, {"id": 1, "knowledge": "Secret entry"}]
    name = add_dataset(record, knowledge=knowledge, meanings={"shop|items|name": "A secret."})
    draft = calls("submit_sql", sql="SELECT 'draft'")

    def written(prompt):
        return tagged(ONE if "And the first?" in prompt else "SELECT name FROM items")

    moves = (
        calls("ask_user", question="What do you mean by things?"),
        calls("get_knowledge_definition", knowledge_name="Bought"),
        draft,
        draft,
    )
    model_server.will(playing(*moves, generation=written, revision=written, rephrase=""))
    session = workspace.start_session(name, "t1", agent="search:m")
    while session.view().state.phase == 1:
        session.step()
    step, searches = session.view().steps[-1], workspace.trees
    prompts = [text_of(each) for each in model_server.requests if action_of(each) == "generation"]
    assert all("The fruits’ names." in each and "Bought" in each for each in prompts)
    assert not any("secret" in each.lower() for each in prompts)
    assert step.usage.calls == searches.get(step.trace.id).usage.calls + 1
    assert "stay hidden" in searches.why_unjudged(searches.get(step.trace.id))
    for forbidden in (
        lambda: searches.copy(step.trace.id),
        lambda: workspace.debugger.case(f"{step.trace.id}-0"),
    ):
        with pytest.raises(InputError, match="session has ended"):
            forbidden()
    session.run()
    assert session.view().state.reward == 1
    assert all(
        searches.judge(searches.get(each.trace.id)).top(1) for each in session.view().steps[2:]
    )


def test_a_write_is_submitted_as_it_is_and_an_outage_only_pauses(workspace, shop, model_server):
    write = "WITH one AS (SELECT 1) DELETE FROM items"
    model_server.will(
        calls("submit_sql", sql=write), calls("submit_sql", sql=ONE), error(404, "Gone")
    )
    session = workspace.start_session(shop, "t1", agent="search:m")
    with pytest.raises(ServerError):
        session.run()
    (step,) = session.view().steps
    assert (step.args["sql"], step.trace) == (write, None) and "Gone" in session.view().state.pause


def test_the_scripted_agent_searches_with_the_answers_that_it_got(workspace):
    def reward(most):
        terms = {"max_questions": most, "rollouts": 4, "tasks": ["cafe_1", "cafe_2", "cafe_4"]}
        return workspace.run("demo", agent="search:scripted", patience=7, **terms).reward

    assert reward(0) < reward(None) == 1


def test_rollouts_are_only_for_a_search(workspace):
    with pytest.raises(InputError, match="agent scripted has no option rollouts"):
        workspace.run("demo", agent="scripted", rollouts=3)
