"""A model's solver asks where its candidates disagree, over HTTP."""

import json

import pytest

from birdplay import ServerError
from birdplay.session.inquiry import inquiries
from tests.model_server import HANG, calls, error, says
from tests.search.served import NOTHING_PREPARED, answering, tagged, text_of
from tests.support import eventually, task

ONE, TWO, THREE = (f"SELECT name FROM items WHERE id = {n}" for n in (1, 2, 3))
WHICH = "By “the things”, do you mean the first one or the second?"
QUESTION = {"rival": "B", "about": "the things", "question": WHICH}
SIGNS = {"question": "You may put one question", "ruling": "goes against this answer"}


def sent(server, kind):
    return [text_of(each) for each in server.requests if SIGNS[kind] in text_of(each)]


def letter_of(sql, prompt):
    return prompt.partition(f":\n```sql\n{sql}\n")[0][-1]


def contradicting(*queries):
    return lambda prompt: {"contradicted": [letter_of(each, prompt) for each in queries]}


def playing(server, question=QUESTION, ruling="Hm.", **replies):
    """Unless it is told otherwise, its search has two results: ONE and TWO."""
    replies = NOTHING_PREPARED | {"generation": tagged(ONE), "revision": tagged(TWO)} | replies

    def answer(request):
        if "tools" in request:
            return calls("submit_sql", sql="SELECT 'draft'")
        for kind, given in (("question", question), ("ruling", ruling)):
            if SIGNS[kind] in text_of(request):
                given = given(text_of(request)) if callable(given) else given
                if isinstance(given, dict):
                    return says(f"Here:\n```json\n{json.dumps(given)}\n```")
                return says(given) if isinstance(given, str) else given
        return answering(**replies)(request)

    server.will(answer)


@pytest.fixture(scope="module")
def shop(add_either):
    label = {"term": "the things", "sql_snippet": "id = 2", "clarification": "Just the second."}
    labels = {"critical_ambiguity": [label]}
    return add_either(
        task(gold=f"{TWO} /* secret */", query="Secret.", user_query_ambiguity=labels)
    )


@pytest.fixture
def start(workspace, shop):
    return lambda **terms: workspace.start_session(shop, "t1", agent="search:m", **terms)


def moves(session):
    return [next(iter(step.args.values())) for step in session.view().steps]


def until_submitted(session):
    while not session.state().has_submitted:
        session.step()
    return list(inquiries(session.view().steps).values())


@pytest.mark.parametrize("mode", ["a", "c"])
def test_the_answer_rules_a_candidate_out(workspace, start, model_server, mode):
    playing(model_server, ruling=contradicting(ONE))
    session = start(mode=mode)
    session.step()
    searched = len(model_server.requests)
    session = workspace.session(session.id)
    (inquiry,) = until_submitted(session)
    assert moves(session) == [WHICH, TWO] and session.state().reward == 0.7
    assert len(model_server.requests) == searched + 1
    assert session.view().usage.calls == searched + 1
    (question,) = inquiry.questions
    assert "Just the second." in question.answer
    assert [inquiry.groups[rank].sql for rank in question.ruled_out] == [ONE]
    assert inquiry.groups[inquiry.submitted].sql == TWO
    (asking,), (weighing,) = sent(model_server, "question"), sent(model_server, "ruling")
    assert "B, in WHERE:" in asking and "Just the second." not in asking
    assert "Just the second." in weighing
    assert "secret" not in json.dumps(model_server.requests).lower()


def test_an_answer_that_fits_no_candidate_is_solved_with(start, model_server):
    def writes(sql):
        return lambda prompt: tagged(TWO if "Just the second." in prompt else sql)

    ruling = contradicting(ONE, THREE)
    playing(model_server, ruling=ruling, generation=writes(ONE), revision=writes(THREE))
    (first,) = until_submitted(session := start())
    assert moves(session) == [WHICH, TWO]
    assert (first.left, first.submitted) == ([], None) and "solved again" in first.outcome
    assert session.view().steps[1].trace.id != first.trace.id


@pytest.mark.parametrize(
    "question",
    [
        "I would rather not.",
        "",
        {"question": ""},
        {"question": ["What?"]},
        {"question": "Do you want WHERE id = 1?"},
        {"question": "Is query A right, or query B?"},
        {"question": "Should I go by item_id?"},
        {"question": "Which one? " * 500},
    ],
)
def test_with_no_fair_question_the_winner_is_submitted(workspace, start, model_server, question):
    playing(model_server, question)
    (inquiry,) = until_submitted(session := start())
    assert moves(session) == [workspace.trees.get(inquiry.trace.id).sql]
    assert (inquiry.questions, inquiry.submitted) == ((), 0)


@pytest.mark.parametrize(
    "ruling", ["Hm.", {"contradicted": []}, {"contradicted": "A"}, {"contradicted": ["A", "Q", 1]}]
)
def test_an_answer_that_settles_nothing_is_not_asked_for_again(start, model_server, ruling):
    reworded = iter([WHICH, WHICH.upper(), "What are the things?", WHICH])
    playing(model_server, lambda _: QUESTION | {"question": next(reworded)}, ruling)
    (inquiry,) = until_submitted(session := start())
    assert moves(session) == [WHICH, inquiry.groups[0].sql] and inquiry.left == [0, 1]


def test_two_refusals_end_the_asking(start, model_server):
    chat = iter(["Will it rain tomorrow?", "Who won the cup?", "Do you like jazz?"])
    playing(model_server, lambda _: {"question": next(chat)}, {"contradicted": []})
    (inquiry,) = until_submitted(start(patience=7))
    assert [each.answer[:5] for each in inquiry.questions] == ["Sorry"] * 2


def test_a_withdrawn_question_rules_nothing_out(workspace, shop, model_server):
    playing(model_server, ruling=contradicting(ONE, TWO))
    session = workspace.start_session(shop, "t1", agent="search:m", user="model:u")
    model_server.will(
        lambda request, usual=model_server._answers[0]: (
            error(404, "Gone") if request["model"] == "u" else usual(request)
        )
    )
    with pytest.raises(ServerError):
        session.step()
    session.withdraw()
    (inquiry,) = until_submitted(session)
    assert inquiry.left == [0, 1] and not sent(model_server, "ruling")


def test_an_outage_pauses_and_the_search_is_not_paid_for_again(start, model_server):
    session = start()
    for question, ruling in ((error(404, "Gone"), ""), (QUESTION, error(404, "Gone"))):
        playing(model_server, question, ruling)
        with pytest.raises(ServerError):
            session.run()
    playing(model_server, ruling=contradicting(ONE))
    session.run()
    assert moves(session) == [WHICH, TWO]
    assert sum("JSON list" in text_of(each) for each in model_server.requests) == 1


def test_it_keeps_coins_for_both_submissions(workspace, add_dataset, model_server):
    playing(model_server, ruling=contradicting(ONE))
    name = add_dataset(task(gold=TWO), task("t2", TWO, follow_up={"query": "?", "sol_sql": ONE}))
    for task_id, asked in (("t1", 1), ("t2", 0)):
        session = workspace.start_session(name, task_id, agent="search:m", patience=0)
        (inquiry,) = until_submitted(session)
        assert len(inquiry.questions) == asked
    assert "needed for submitting" in inquiry.outcome


@pytest.mark.parametrize("terms", [{"max_questions": 0}, {"guess": True}])
def test_no_question_is_worded_that_may_not_be_asked(workspace, shop, model_server, terms):
    playing(model_server)
    run = workspace.run(shop, agent="search:m", mode="c", rollouts=2, **terms)
    assert run.results[0].questions == 0 and not sent(model_server, "question")


def test_a_model_does_not_take_over_a_script_s_candidates(workspace, model_server):
    session = workspace.start_session("demo", "cafe_1", agent="search:scripted", mode="c")
    session.step()
    session.end()
    model_server.will(calls("give_up"))
    workspace.debugger.fork(workspace.debugger.case(session.id), 1, agent="search:m").run()
    assert len(model_server.requests) == 1 and "SELECT" not in model_server.prompt().split("#")[-1]


def test_a_tree_that_a_session_is_growing_is_under_way_and_can_be_stopped(
    workspace, model_server, start
):
    model_server.will(calls("submit_sql", sql="SELECT 'draft'"), HANG)
    session, trees = start(mode="c"), workspace.trees
    job = session.run_in_background()
    assert eventually(lambda: len(model_server.requests) > 1)
    (tree,) = (each for each in trees.all() if each.session == session.id)
    assert trees.under_way(tree.id)
    trees.cancel(tree.id)
    assert job.wait(30) and not trees.under_way(tree.id)
    assert trees.get(tree.id).why_stopped == "The search was stopped."
