import pytest

from birdplay import InputError
from birdplay.players.agents.matching import likeliest
from tests.support import task

THREE = "The three that we sold the most of, with the best seller first. There is room for three."
TOP = [THREE, "The five that sold the most", "The one that sold the most"]
RAISE = ["Add 50 cents to the price of each.", "Ten percent more", "One euro more"]
SOLD = [
    "Add up the quantities, but only of orders that were paid. Refunded and cancelled ones don’t count as sold.",
    "Everything that was ordered, whatever became of it",
    "Everything that was not cancelled",
]
HOURS = [
    "I mean our Morning Rush, from seven o’clock until just before nine.",
    "Lunchtime, from twelve to two",
]


@pytest.mark.parametrize(
    ("answer", "meanings", "expected"),
    [
        (THREE, TOP, 0),
        ("top 3 please", TOP, 0),
        ("Five, with the best seller first.", TOP, 1),
        ("Only one.", TOP, 2),
        ("The ones that sold the most.", [THREE, TOP[1]], None),
        ("Whatever you think is best.", TOP, None),
        ("Three or five.", ["The three best", "The five best"], None),
        ("Sorry, I can’t answer that. Ask me about one thing.", TOP, None),
        ("fifty cents", RAISE, 0),
        ("10%", RAISE, 1),
        ("a euro", RAISE, 2),
        ("", RAISE, None),
        ("I don't know the names, just give me the top three", TOP, 0),
        ("raise by 50%", RAISE, 1),
        ("add $0.50", RAISE, 0),
        ("Exclude refunds and cancellations", SOLD, 0),
        ("Only paid orders.", SOLD, 0),
        ("only the paid ones", SOLD, 0),
        ("Only count orders that were paid for, please", SOLD, 0),
        ("all orders", SOLD, 1),
        ("all but the cancelled ones", SOLD, 2),
        ("only the best one", TOP, 2),
        ("the top 7", TOP, None),
        ("Count everything, even refunds", SOLD, 1),
        ("07:00 to 09:00", HOURS, 0),
        ("lunchtime", HOURS, 1),
        ("The same", ["The same", "The same"], None),
    ],
)
def test_an_answer_points_to_a_meaning_or_to_none(answer, meanings, expected):
    assert likeliest(answer, meanings) == (
        [expected] if isinstance(expected, int) else expected or list(range(len(meanings)))
    )


def play(workspace, answer, *, task="cafe_4", mode="a", seed=0):
    session = workspace.start_session(
        "demo", task, agent="scripted", user="person", mode=mode, seed=seed
    )
    session.run()
    while question := session.view().state.open_question:
        session.user.reply(answer(question) or session.user.suggestions()[0])
        session.run()
    return session.view()


@pytest.mark.parametrize("mode", "ac")
def test_it_passes_on_true_answers_in_other_words(workspace, mode):
    view = play(workspace, lambda q: "fifty cents" if "a bit" in q else None, mode=mode)
    assert view.state.reward == 1.0


def test_a_misleading_answer_makes_it_fail(workspace):
    view = play(workspace, lambda q: "Oh, 10 percent." if "a bit" in q else None)
    submission = next(step for step in view.steps if step.tool == "submit_sql")
    assert "“up a bit” (from the answer): Ten percent more" in submission.thought
    assert (view.state.reward, view.state.ending) == (0, "gave_up")


def test_vague_answers_leave_it_guessing(workspace):
    views = [play(workspace, lambda _: "Use your judgement.", seed=seed) for seed in range(6)]
    assert all("did not settle it" in view.steps[4].thought for view in views)
    assert len({view.steps[4].args["sql"] for view in views}) > 1
    assert sum(view.state.reward for view in views) < 3


def moves(workspace, **terms):
    session = workspace.start_session("demo", "cafe_2", agent="scripted", **terms)
    session.run()
    return [(step.tool, *step.args.values()) for step in session.view().steps]


def questions(workspace, **terms):
    return [move[1] for move in moves(workspace, **terms) if move[0] == "ask_user"]


def test_it_pays_to_read_and_keeps_coins_for_both_submissions(workspace):
    tools = [move[0] for move in moves(workspace, patience=0)]
    assert tools[:5] == [
        "get_schema",
        "get_all_knowledge_definitions",
        "ask_user",
        "ask_user",
        "submit_sql",
    ]


def test_it_asks_as_much_as_it_may_in_an_order_that_only_the_seed_changes(workspace):
    everything = questions(workspace, patience=7)
    assert len(everything) == 4
    assert questions(workspace, mode="c", patience=0) == everything[:3]
    assert questions(workspace, patience=7, max_questions=1) == everything[:1]
    assert questions(workspace, max_questions=0) == []
    firsts = {questions(workspace, max_questions=1, seed=seed)[0] for seed in range(8)}
    assert "How should the rows be sorted?" in firsts and len(firsts) > 2


def test_a_seed_repeats(workspace):
    assert moves(workspace, seed=5, max_questions=0) == moves(workspace, seed=5, max_questions=0)


def test_it_refuses_a_task_that_has_no_readings(workspace, add_dataset):
    session = workspace.start_session(add_dataset(task()), "t1", agent="scripted")
    with pytest.raises(InputError, match="chooses among readings"):
        session.run()


def test_the_oracle_joins_several_statements_and_gives_up_where_there_is_no_gold(
    workspace, add_dataset
):
    several = ["CREATE TEMP TABLE t AS SELECT 1 AS n -- first", "SELECT n FROM t;"]
    name = add_dataset(task(sol_sql=several, follow_up={"query": "And now?"}))
    session = workspace.start_session(name, "t1", agent="oracle")
    session.run()
    assert (session.view().state.reward, session.view().state.ending) == (0.7, "gave_up")


def test_the_oracle_user_tells_the_clear_request_in_place_of_a_refusal(workspace):
    session = workspace.start_session("demo", "cafe_1", user="oracle")
    assert "highest Units Sold" in session.act("ask_user", question="Lovely day?").observation
