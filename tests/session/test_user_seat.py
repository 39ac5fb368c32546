import pytest

from birdplay import ConflictError, InputError
from tests.model_server import calls
from tests.support import task


@pytest.fixture
def session(workspace):
    return workspace.start_session("demo", "cafe_2", user="person")


def test_the_brief_marks_each_term_and_holds_no_sql(session):
    brief = session.user.brief()
    pieces = list(brief.marked_request())
    assert "".join(text for text, _ in pieces) == brief.request
    assert [(text, terms[0].number) for text, terms in pieces if terms] == [
        ("best customers", 1),
        ("spent", 2),
    ]
    assert [term.critical for term in brief.terms] == [True, True, True, False]
    assert [entry.knowledge for entry in brief.hidden_knowledge] == ["Line Value"]
    assert "Net Spend" in brief.clear_request and "SELECT" not in repr(brief)


def test_terms_may_overlap_or_be_absent(workspace, add_dataset):
    labels = [{"term": "me THE"}, {"term": "the things"}, {"term": "thing"}, {"term": ""}]
    name = add_dataset(task(user_query_ambiguity={"critical_ambiguity": labels}))
    brief = workspace.start_session(name, "t1", user="person").user.brief()
    assert [(text, [t.number for t in terms]) for text, terms in brief.marked_request()] == [
        ("Show ", []),
        ("me ", [1]),
        ("the", [1, 2]),
        (" things", [2]),
        (".", []),
    ]


def test_a_question_waits_and_is_charged_with_its_answer(workspace, session):
    step = session.act("ask_user", question="Who are the best customers?")
    assert (step.waiting, step.observation, step.budget_left) == (True, "", 18)
    assert not session.act("get_schema").accepted and not session.step()
    workspace.session(session.id).user.reply("  The top five.\n", to=step.position)
    answered = session.view().steps[0]
    assert (answered.observation, answered.cost, answered.next_position) == ("The top five.", 2, 4)


def test_a_second_answer_is_refused(session):
    first = session.act("ask_user", question="Best?").position
    session.user.reply("Five.")
    with pytest.raises(InputError, match="no question"):
        session.user.reply("Ten.")
    session.act("ask_user", question="Spent?")
    with pytest.raises(ConflictError):
        session.user.reply("Ten.", to=first)
    assert session.view().state.open_question == "Spent?"


@pytest.mark.parametrize(("text", "cause"), [(" \n", "empty"), ("x" * 10**6, "limit")])
def test_a_bad_reply_leaves_the_question_open(session, text, cause):
    session.act("ask_user", question="Best?")
    with pytest.raises(InputError, match=cause):
        session.user.reply(text)
    assert session.view().awaited


def test_the_debrief_tells_asked_from_refused_and_missed(session):
    session.act("get_schema")
    session.act("ask_user", question="What do you mean by best customers?")
    session.user.reply(session.user.suggestions()[0])
    session.act("ask_user", question="What does spent mean?")
    session.user.refuse()
    session.act("ask_user", question="How should I sort them?")
    session.user.reply("Biggest first.")
    session.act("submit_sql", sql="SELECT 1")
    with pytest.raises(InputError, match="hidden"):
        session.debrief()
    session.end()
    debrief = session.debrief()
    assert session.view().state.ending == "stopped"
    assert debrief.spent == {
        "Schema and knowledge": 1,
        "Questions": 6,
        "Trying SQL": 0,
        "Submissions": 3,
    }
    assert [each.status for each in debrief.ambiguities] == ["asked", "refused", "missed", "asked"]
    assert [(each.route, each.source) for each in debrief.exchanges] == [
        ("AMB", "a suggestion from the clarification"),
        ("UNA", ""),
        ("AMB", "their own words"),
    ]
    assert [each.knowledge for each in debrief.hidden_knowledge] == ["Line Value"]


@pytest.mark.parametrize("mode", "ac")
def test_an_own_question_is_judged_by_its_asker(workspace, model_server, mode):
    model_server.will(
        calls("ask_user", question="All of them?"),
        calls("submit_sql", sql="SELECT count(*) FROM customers"),
        calls("submit_sql", sql="SELECT count(*) FROM orders"),
    )
    session = workspace.start_own_question(
        "demo", "CAFE", "How many orders?", agent="model:big", mode=mode
    )
    session.run()
    assert session.user.suggestions() == []
    with pytest.raises(InputError, match="no submission"):
        session.user.judge(True)
    session.user.reply("Yes.")
    session.run()
    session.user.judge(False, "Those are customers.")
    session.run()
    assert "rejected the result. They said: Those are customers." in model_server.prompt()
    assert session.view().awaited.grid.rows == (("400",),)
    session.user.judge(True)
    assert session.view().state.ending == "solved"


def test_sql_that_fails_never_reaches_the_asker_and_writes_are_discarded(workspace):
    session = workspace.start_own_question("demo", "cafe", "Clear the lines.")
    assert session.obstacle() is None and not session.phase_is_broken()
    assert "SQL error" in session.act("submit_sql", sql="DELETE nothing").observation
    assert session.act("submit_sql", sql="DELETE FROM order_lines").waiting
    session.user.judge(True)
    assert workspace.sql("demo", "cafe", "SELECT 1 FROM order_lines LIMIT 1").rows


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"question": " "}, "empty"),
        ({"database": "bar"}, "no database bar"),
        ({"agent": "scripted"}, "needs gold"),
        ({"agent": "robot"}, "must be person, scripted"),
        ({"agent": "model:big"}, "Set-up"),
    ],
)
def test_an_own_question_is_checked(workspace, arguments, cause):
    with pytest.raises(InputError, match=cause):
        workspace.start_own_question("demo", **{"database": "cafe", "question": "?", **arguments})


def test_only_a_person_answers_by_hand(workspace):
    with pytest.raises(InputError, match="held by scripted"):
        workspace.start_session("demo", "cafe_1").user.reply("Hello.")
