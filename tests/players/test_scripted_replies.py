"""The scripted user's replies on the demo, with its real data, with and without written answers."""

import pytest

from benchmarks.replies.__main__ import without_written_answers
from birdplay.players.users.scripted.user import ScriptedUser
from birdplay.players.users.scripts import script_of
from birdplay.session.debrief import Exchange, report_on
from birdplay.session.events import Route
from birdplay.tasks.task import WrittenAnswer


@pytest.fixture
def ask(workspace):
    def reply(name, question, *, phase=1, written=False):
        demo = workspace.dataset("demo")
        task = demo.task(name) if written else without_written_answers(demo.task(name))
        database = demo.database(task.selected_database)
        return script_of(task, database, phase, workspace._runtime).answer(question)

    return reply


@pytest.mark.parametrize("written", [False, True])
@pytest.mark.parametrize(
    ("name", "phase", "question", "opening", "words"),
    [
        (
            "cafe_5",
            1,
            "Some customers have no email on file. Should I still list them?",
            "No.",
            "out",
        ),
        (
            "cafe_3",
            1,
            "Is that a total over all time or an average per day?",
            "The former.",
            "total",
        ),
        ("cafe_3", 1, "Do weekends count too?", "Yes.", "weekends"),
        (
            "windfarm_3",
            2,
            "If the lead time is in weeks, should I count 7 days a week or 5?",
            "The former.",
            "calendar",
        ),
    ],
)
def test_a_yes_or_no_question_gets_one_and_a_choice_gets_its_choice(
    ask, written, name, phase, question, opening, words
):
    text = ask(name, question, phase=phase, written=written).text
    assert text.startswith(opening) and words in text.lower()
    assert "substring" not in text


@pytest.mark.parametrize(
    ("name", "question", "opening"),
    [
        ("cafe_1", "Should I count refunded orders?", "No."),
        ("cafe_1", "Should I leave out refunded orders?", "Yes."),
        ("cafe_1", "Should I count only paid orders?", "Yes."),
        ("cafe_1", "Should I count only app orders?", "No."),
        ("cafe_3", "Should I count refunded orders?", "Yes."),
        ("cafe_3", "Should I leave out weekends?", "No."),
        ("cafe_5", "Does somebody with exactly 12 orders count?", "Yes."),
        ("cafe_4", "Is an item exactly on the cutoff included?", "No."),
        ("cafe_2", "Do you want the district shown as well?", "No."),
        ("windfarm_2", "Does a job that is on hold count?", "Yes."),
        # To keep a row from a DELETE is to leave it out.
        ("windfarm_4", "Should I keep alarms with no end logged?", "Yes."),
        ("windfarm_4", "Should I delete alarms with no end logged?", "No."),
        # Only the data says that Fernhill is a branch.
        ("vetclinic_7", "Should I include Fernhill?", "No."),
    ],
)
def test_the_yes_or_the_no_follows_the_gold_and_the_way_of_asking(ask, name, question, opening):
    assert ask(name, question).text.startswith(opening)


@pytest.mark.parametrize(
    "question", ["Refunded orders don’t count?", "Should I count orders that were not refunded?"]
)
def test_a_question_with_a_negation_gets_the_fact_alone(ask, question):
    assert ask("cafe_1", question).text.startswith("Add up the quantities, but only of orders")


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("vetclinic_2", "Do cancelled visits count?"),
        ("windfarm_8", "Should I include Torrin Head?"),
    ],
)
def test_a_value_that_never_gets_through_the_gold_is_not_said_to_count(ask, name, question):
    assert "none of those that count is" in ask(name, question, phase=2).text


@pytest.mark.parametrize(
    ("name", "phase", "question", "opening"),
    [
        ("windfarm_5", 1, "Is the kind the model, the manufacturer or the drivetrain?", "Go by"),
        ("vetclinic_11", 2, "Does a load of exactly 1.3 stay out?", "Yes."),
        (
            "cafe_2",
            1,
            "If they got their money back, does it count towards what they spent?",
            "No.",
        ),
    ],
)
def test_three_options_and_idioms_get_no_wrong_opening(ask, name, phase, question, opening):
    assert ask(name, question, phase=phase).text.startswith(opening)


def test_two_values_joined_by_or_are_no_choice(ask):
    assert ask("cafe_2", "Do app or phone orders count?").text.startswith("Yes.")
    assert ask("cafe_2", "Only app orders, or phone ones too?").text.startswith("The latter.")


def test_a_column_that_is_offered_for_showing_is_not_taken_for_a_filter(ask):
    assert not ask("windfarm_3", "Should I show the supplier lead time too?").text.startswith("Yes")


def test_it_says_what_it_took_an_unclear_question_to_be_about(ask):
    assert ask("cafe_5", "Should I include staff?").text.startswith("I take that to be about which")


def test_a_follow_up_can_ask_again_about_a_term_that_it_still_uses(ask):
    reply = ask("cafe_5", "What do you mean by loyal customers?", phase=2)
    assert (reply.route, "twelve" in reply.text) == ("LOC", True)


def test_a_written_answer_is_given_to_other_words_and_counts_for_its_term(workspace):
    demo = workspace.dataset("demo")
    answers = (
        WrittenAnswer(
            questions=["Do employees count?", "Are staff left out?"], answer="Staff count."
        ),
        WrittenAnswer(questions=["By post or by phone?"], answer="By email.", term="reach them"),
        WrittenAnswer(questions=["What about VIPs?"], answer=demo.task("cafe_5").sol_sql[0]),
    )
    task = demo.task("cafe_5").model_copy(update={"written_answers": answers})
    user = ScriptedUser(task, demo.database("cafe"), 1)
    assert "Staff count." in user.answer("Should I exclude our workers?").text
    reply = user.answer("Will you phone them, or use the post?")
    assert (reply.route, reply.subject, reply.source) == ("AMB", "reach them", "a written answer")
    assert "SELECT" not in user.answer("What about VIPs?").text


def test_no_question_of_the_demo_buys_two_terms_or_recites_the_gold(workspace):
    demo = workspace.dataset("demo")
    for task in demo.tasks:
        user = ScriptedUser(without_written_answers(task), demo.database(task.selected_database), 1)
        secrets = {each.clarification for each in task.costly_ambiguities}
        for each in task.written_answers:
            text = user.answer(" ".join(each.questions[:2])).text
            assert sum(secret in text for secret in secrets) < 2 and not user.gives_away(text)


def test_sessions_of_one_task_share_what_the_user_knows(workspace):
    demo, runtime = workspace.dataset("demo"), workspace._runtime
    task, database = demo.task("cafe_1"), demo.database("cafe")
    first = script_of(task, database, 1, runtime)
    assert script_of(task.model_copy(), database, 1, runtime) is first
    assert script_of(without_written_answers(task), database, 1, runtime) is not first


@pytest.mark.parametrize("question", ["What is the complexity measure?", "What is the MCS?"])
def test_the_debrief_counts_a_formula_given_under_another_question(workspace, alien, question):
    session = workspace.start_session("alien", "5")
    session.act("ask_user", question=question)
    session.end()
    found = {each.term: (each.kind, each.status) for each in session.debrief().ambiguities}
    assert (
        found["complexity measure"][1] == found["Modulation Complexity Score (MCS)"][1] == "asked"
    )
    assert found["signal details"][1] == found["quality ratio"][1] == "missed"
    assert found["missing values"] == ("", "missed") and "null" not in found


@pytest.mark.parametrize(
    ("question", "status"), [("Who counts as loyal?", "asked"), ("What is a Regular?", "missed")]
)
def test_a_term_that_is_answered_with_its_hidden_entry_was_asked(workspace, question, status):
    told = Exchange(question, "Twelve paid orders.", Route.AMB, "Regular", "", 1)
    reports = report_on(workspace.dataset("demo").task("cafe_5"), [told])
    assert {each.term: each.status for each in reports}["loyal customers"] == status


@pytest.mark.parametrize("written", [False, True])
@pytest.mark.parametrize(
    ("name", "phase", "question", "false_opening"),
    [
        ("windfarm_5", 1, "By kind do you mean model, manufacturer or drivetrain?", "The "),
        ("vetclinic_7", 2, "Does a missing answer about reminders count as not agreed?", "No."),
        ("windfarm_1", 2, "Torrin Head has no turbines yet. Can I leave it out?", "No."),
    ],
)
def test_a_reply_does_not_open_with_a_verdict_on_another_claim(
    ask, name, phase, question, false_opening, written
):
    reply = ask(name, question, phase=phase, written=written)
    assert reply.route is not Route.UNA
    assert not reply.text.startswith(false_opening)
