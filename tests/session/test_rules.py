import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from birdplay.grading.verdict import Verdict
from birdplay.session import rules
from birdplay.session.actions import SESSION_MODES, Action, Mode, Tool
from birdplay.session.events import Asked, GaveUp, Observed, Replied, Submitted
from birdplay.tasks.task import Task
from tests.support import task

SUBMIT = Action.of("submit_sql", sql="SELECT 1")
ACTIONS = {
    "ask": Action.of("ask_user", question="Why?"),
    "run": Action.of("execute_sql", sql="SELECT 1"),
    "names": Action.of("get_all_external_knowledge_names"),
    "quit": Action.of("give_up"),
    **dict.fromkeys(["pass", "wrong", "broken_task"], SUBMIT),
}


def after(state, action, outcome="wrong"):
    if rules.refusal(state, action):
        return state
    if action.tool is Tool.ASK_USER:
        return rules.apply(
            rules.apply(state, Asked(action=action)), Replied(text="So.", route="UNA")
        )
    if action.tool is Tool.SUBMIT_SQL:
        return rules.apply(state, Submitted(action=action, verdict=Verdict(outcome=outcome)))
    if action.tool is Tool.GIVE_UP:
        return rules.apply(state, GaveUp(action=action))
    return rules.apply(state, Observed(action=action, observation=""))


def play(mode, budget, moves, phases=2):
    state = rules.State(Mode(mode), phases, budget)
    for move in moves.split():
        state = after(state, ACTIONS[move], move)
    return state.budget_left, state.reward, state.ending


@pytest.mark.parametrize(
    ("mode", "budget", "moves", "expected"),
    [
        ("a", 18, "ask run names", (14.5, 0, None)),
        ("a", 18, "wrong wrong pass wrong pass", (3, 1.0, "solved")),
        ("a", 1.5, "ask", (1.5, 0, None)),
        ("a", 1, "run names", (0, 0, None)),
        ("a", 1, "run pass", (0, 0.7, "out_of_coins")),
        ("a", 3, "pass pass", (0, 0.7, "out_of_coins")),
        ("a", 3.5, "pass pass", (0, 1.0, "solved")),
        ("a", 3, "wrong pass", (0, 0, "out_of_coins")),
        ("a", 18, "pass broken_task pass", (12, 0.7, "broken_task")),
        ("a", 18, "pass quit run", (15, 0.7, "gave_up")),
        ("c", 2, "ask ask ask run names", (0, 0, None)),
        ("c", 0, "pass pass", (0, 1.0, "solved")),
        ("c", 2, "wrong ask pass ask pass", (2, 0.8, "solved")),
        ("c", 2, "pass wrong pass", (2, 0.9, "solved")),
        ("c", 2, "wrong pass wrong pass", (2, 0.7, "solved")),
        ("c", 2, "wrong wrong pass", (2, 0, "out_of_tries")),
        ("c", 2, "pass wrong wrong", (2, 0.7, "out_of_tries")),
    ],
)
def test_balance_reward_and_ending(mode, budget, moves, expected):
    assert play(mode, budget, moves) == expected


def test_a_task_without_a_follow_up_ends_after_phase_1():
    assert play("a", 12, "pass", phases=1) == (9, 0.7, "solved")


def test_the_budget_counts_critical_and_knowledge_ambiguities():
    labels = {"critical_ambiguity": [{}, {}], "non_critical_ambiguity": [{}]}
    chosen = Task.model_validate(task(user_query_ambiguity=labels, knowledge_ambiguity=[{}]))
    assert [rules.starting_budget(chosen, mode, 3) for mode in SESSION_MODES] == [18, 6]


@given(st.sampled_from(SESSION_MODES), st.integers(0, 30), st.lists(st.sampled_from(list(ACTIONS))))
def test_coins_only_fall_and_no_phase_pays_twice(mode, budget, moves):
    state = rules.State(mode, 2, budget)
    for move in moves:
        before, state = state, after(state, ACTIONS[move], move)
        assert 0 <= state.budget_left <= before.budget_left
        assert before.reward <= state.reward <= (0, 0.7, 1.0)[state.phases_passed]
        assert state == before or not before.finished


def test_the_official_transcripts_give_the_same_balance_at_every_step(data):
    file = json.loads((data / "official-runs/a_interact_samples.json").read_text("utf-8"))
    transcripts = file.get("results") or file["samples"]
    assert len(transcripts) == 10
    for transcript in transcripts:
        steps = transcript["tool_trajectory"]
        state = rules.State(Mode.AGENTIC, 2, steps[0]["budget_before"])
        for step in steps:
            action = Action.of(step["tool"], **step["args"])
            assert rules.refusal(state, action) is None
            state = after(state, action, "pass" if "correct!" in step["result"] else "wrong")
            assert state.budget_left == max(0, step["budget_after"])
            assert state.finished or step["budget_after"] != -1
        assert state.reward == transcript["total_reward"]
