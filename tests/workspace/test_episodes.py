"""An outside agent's episodes, through the service that every door shares."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from birdplay.errors import InputError, ModelError
from birdplay.reporting.leaderboard import Leaderboard
from birdplay.session.actions import Action
from birdplay.tasks.selection import Selection
from birdplay.workspace.episodes.errors import BusyError, TakenError, UnknownError
from birdplay.workspace.episodes.terms import RunTerms
from tests.model_server import error
from tests.support import eventually, python_test, run_birdplay, task

RIGHT = Action.of("submit_sql", sql="SELECT name FROM items")
LOOK, QUIT = Action.of("get_schema"), Action.of("give_up")
ASK = Action.of("ask_user", question="Which things?")
FOLLOW_UP = {"query": "And how many?", "sol_sql": ["SELECT count(*) FROM items"]}
DELETE = "DELETE FROM items"


@pytest.fixture(scope="module")
def dataset(add_dataset):
    emptied = python_test("assert 'DELETE' in pred_sqls[0]")
    return add_dataset(
        task("one"),
        task("goldless", None),
        task("two", follow_up=FOLLOW_UP),
        task("write", DELETE, category="Management", test_cases=[emptied], follow_up=FOLLOW_UP),
    )


@pytest.fixture
def episodes(open_workspace):
    return open_workspace().episodes


def terms(dataset, *tasks, **more):
    return RunTerms(dataset, selection=Selection(tasks or None), **more)


def test_what_an_agent_plays_is_an_ordinary_run(workspace, episodes, dataset):
    run = episodes.begin(terms(dataset, "one", "goldless", "two", name=" my\tagent ", trials=2))
    played = []
    while episode := episodes.start(run):
        played.append((episode.view().task, episode.trial))
        episode.act(RIGHT)
        episode.seat.act("give_up")
    assert played == [("one", 0), ("two", 0), ("one", 1), ("two", 1)]
    stored, standing = workspace.played_run(run), episodes.standing(run)
    assert (stored.player, stored.left) == ("Outside agent (my agent)", 0)
    assert [each.reward for each in stored.results] == [0.7, 0, 0.7] * 2
    assert (standing.played, standing.skipped, standing.reward) == (4, 2, stored.reward)
    assert stored.results[0].scores and not workspace.runs.under_way(stored)
    assert workspace.debugger.case(stored.results[3].case).transcript.turns[0].passed


def test_finished_runs_of_outside_agents_are_ranked(workspace, episodes, dataset):
    runs = [episodes.begin(terms(dataset, "one", name=name)) for name in "abc"]
    for run, action in zip(runs, (QUIT, RIGHT), strict=False):
        episodes.start(run).act(action)
    board = Leaderboard.of([workspace.played_run(each) for each in runs])
    assert [each.id for each in board.rankings[0]] == [runs[1], runs[0]]
    assert [why for _, why in board.apart] == ["Not finished"]
    with pytest.raises(InputError, match="only that agent can carry it on"):
        workspace.runs.play(runs[2])


def test_the_view_gives_the_request_at_hand_and_a_step_what_it_earned(episodes, dataset):
    episode = episodes.start(episodes.begin(terms(dataset, "two")))
    assert (episode.view().phase_request, episode.view().follow_up) == ("Show me the things.", None)
    first = episode.act(RIGHT)
    assert (episode.view().phase_request, first.earned, first.ending) == (
        "And how many?",
        0.7,
        None,
    )
    last = episode.seat.act("submit_sql", sql="SELECT 3::bigint")
    assert (last.earned, last.reward, last.ending) == (0.3, 1.0, "solved")


def test_a_repeated_id_is_charged_once_and_cannot_stand_for_another_action(episodes, dataset):
    episode = episodes.start(episodes.begin(terms(dataset, "one")))
    with ThreadPoolExecutor(8) as pool:
        steps = list(pool.map(lambda _: episodes.episode(episode.id).act(LOOK, "start"), range(8)))
    assert steps == [steps[0]] * 8 and len(episode.view().steps) == 1
    with pytest.raises(TakenError, match="another action"):
        episode.act(RIGHT, "start")
    last = episode.act(RIGHT, "end")
    again = episodes.episode(episode.id)
    assert (again.act(LOOK, "start"), again.act(RIGHT, "end")) == (steps[0], last)
    assert not again.act(LOOK).accepted


def test_agents_that_start_at_once_get_different_episodes(episodes, dataset):
    run = episodes.begin(terms(dataset, "one", "two", trials=4))
    with ThreadPoolExecutor(10) as pool:
        started = list(pool.map(lambda n: episodes.start(run, start_id=str(n)), range(10)))
    assert len({each.id for each in started if each}) == 8 and started.count(None) == 2
    first = next(n for n, each in enumerate(started) if each)
    assert episodes.start(run, start_id=str(first)).id == started[first].id
    with pytest.raises(TakenError, match="another episode"):
        episodes.start(run, trial=3 - started[first].trial, start_id=str(first))


def test_a_start_that_is_retried_after_a_restart_gives_the_same_episode(open_workspace, dataset):
    first = open_workspace()
    run = first.episodes.begin(terms(dataset, "one", "two", trials=2))
    before = [first.episodes.start(run, start_id=each, shared=True).id for each in "ab"]
    first.close()
    episodes = open_workspace().episodes
    with pytest.raises(TakenError, match="another episode"):
        episodes.start(run, "two", start_id="a")
    after = [episodes.start(run, start_id=each, shared=True).id for each in "bab"]
    assert after == [before[1], *before] and list(episodes.standing(run).open) == before
    episodes.episode(before[0]).act(QUIT)
    anew = [episodes.start(run, start_id="a").id for _ in range(2)]
    assert anew[0] == anew[1] not in before


def test_a_restart_gives_no_fresh_budget_and_no_second_try(workspace, open_workspace, dataset):
    first = open_workspace()
    run = first.episodes.begin(terms(dataset, "one", "two"))
    first.episodes.start(run).act(QUIT)
    passed = (episode := first.episodes.start(run)).act(RIGHT, "a")
    with pytest.raises(InputError, match="under way already"):
        open_workspace().episodes.start(run)
    first.episodes.close()
    stored = workspace.played_run(run)
    assert (stored.left, stored.reward) == (1, 0.35)
    assert (stored.results[1].failure_label, stored.summary["outages"]) == ("Left open", 0)
    (warning,) = stored.warnings
    assert f"carry it on, by the id {run}" in warning
    episodes = open_workspace().episodes
    assert episodes.standing(run).open == (episode.id,)
    with pytest.raises(TakenError, match="cannot be started again"):
        episodes.start(run, "one")
    assert episodes.episode(episode.id).act(RIGHT, "a") == passed
    assert episodes.start(run, "two").view().state.budget_left == passed.budget_left
    episodes.episode(episode.id).act(QUIT)
    assert (episodes.start(run), workspace.played_run(run).warnings) == (None, [])


def test_workers_that_share_a_run_get_each_others_episodes_last(episodes, dataset):
    run = episodes.begin(terms(dataset, "one", "two"))
    episodes.start(run).act(LOOK)
    episodes.let_go(run)
    views = [episodes.start(run, shared=True).view() for _ in range(2)]
    assert [(each.task, len(each.steps)) for each in views] == [("two", 0), ("one", 1)]
    assert episodes.start(run, shared=True) is None


def test_an_abandoned_episode_expires_with_what_it_earned_and_frees_its_copy(
    open_workspace, dataset
):
    own = open_workspace(episode_timeout=1)
    run = own.episodes.begin(terms(dataset, "write"))
    episode = own.episodes.start(run)
    episode.seat.act("submit_sql", sql=DELETE)
    seen = episode.seat.act("execute_sql", sql="SELECT count(*), current_database() FROM items")
    ((count, copy),) = seen.grid.rows
    exists = f"SELECT 1 FROM pg_database WHERE datname = '{copy}'"
    assert count == "0" and own.sql(dataset, "shop", exists).rows
    assert eventually(lambda: not own.sql(dataset, "shop", exists).rows)
    (attempt,) = own.played_run(run).results
    assert (attempt.ending, attempt.reward) == ("expired", 0.7)
    assert episode.act(LOOK).ending == "expired"
    with pytest.raises(TakenError):
        own.episodes.start(run, "write")


def test_a_person_answers_from_another_process_or_ends_it(workspace, episodes, dataset):
    run = episodes.begin(terms(dataset, "one", user="person"))
    episode = episodes.start(run)
    assert (asked := episode.act(ASK)).waiting
    workspace.session(episode.id).user.reply("Their names.")
    assert episode.reply(asked).observation == "Their names."
    asked = episode.act(ASK)
    workspace.session(episode.id).end()
    assert eventually(lambda: not episodes.standing(run).left)
    assert episode.reply(asked).ending == "stopped"
    assert workspace.played_run(run).title.endswith("a person as the user")


def test_no_command_offers_to_resume_an_outside_agents_run(workspace, episodes, dataset):
    run = episodes.begin(terms(dataset, "one"))
    refused = run_birdplay(workspace.home, "run", "--resume", run)
    assert "only that agent" in refused.stderr and "--resume" not in refused.stderr


def test_a_wait_for_the_user_is_not_held_against_the_agent(open_workspace, dataset):
    own = open_workspace(episode_timeout=0.2)
    run = own.episodes.begin(terms(dataset, "one", user="person"))
    asked = (episode := own.episodes.start(run)).act(ASK)
    assert eventually(lambda: own.played_run(run).results)
    own.session(episode.id).user.reply("Their names.")
    assert asked.waiting and own.played_run(run).left == 1
    assert own.session(episode.id).view().state.ending is None


def test_a_retry_asks_a_model_user_again_after_an_outage(
    model_server, monkeypatch, open_workspace, dataset
):
    monkeypatch.setenv("OPENAI_MODEL", "big")
    model_server.will(error(401, "No."))
    episodes = open_workspace().episodes
    episode = episodes.start(episodes.begin(terms(dataset, "one", user="model")))
    for _ in range(2):
        asked_before = len(model_server.requests)
        with pytest.raises(ModelError) as raised:
            episode.act(ASK, "q")
        assert len(model_server.requests) > asked_before
    assert model_server.address not in str(raised.value)
    assert episode.view().state.budget_left == episode.view().budget


def test_a_request_to_stop_ends_the_open_episodes_and_frees_the_run(
    workspace, open_workspace, dataset
):
    episodes = open_workspace(episode_timeout=4).episodes
    run = episodes.begin(terms(dataset, "one", "two"))
    episode = episodes.start(run)
    workspace.runs.cancel(run)
    assert eventually(lambda: not workspace.runs.under_way(workspace.played_run(run)))
    assert episode.view().state.ending == "stopped"
    workspace.runs.remove(run)
    with pytest.raises(UnknownError):
        episodes.start(run)
    with pytest.raises(UnknownError):
        episodes.episode(episode.id)


def test_an_agent_that_is_stuck_on_refusals_runs_out_of_turns(episodes, dataset, monkeypatch):
    monkeypatch.setattr("birdplay.workspace.episodes.episode.MAX_MODEL_TURNS", 3)
    episode = episodes.start(episodes.begin(terms(dataset, "one", mode="c")))
    assert [episode.act(LOOK).ending for _ in range(4)] == [None, None, None, "out_of_turns"]


def test_only_so_many_episodes_are_open_at_once(episodes, dataset, monkeypatch):
    monkeypatch.setattr("birdplay.workspace.episodes.service.MAX_OPEN_EPISODES", 1)
    run = episodes.begin(terms(dataset))
    first = episodes.start(run)
    with pytest.raises(BusyError):
        episodes.start(run)
    first.act(QUIT)
    assert episodes.start(run).view().task == "two"


def test_what_cannot_be_started_is_named(workspace, episodes, dataset):
    run = episodes.begin(terms(dataset, "one", "goldless"))
    for given, why in [
        (("two",), "not among this run’s tasks"),
        (("goldless",), "cannot be played"),
        (("absent",), "no task absent"),
        (("one", 1), "from 0 to 0"),
    ]:
        with pytest.raises(InputError, match=why):
            episodes.start(run, *given)
    for bad in ({"mode": "single"}, {"trials": 0}, {"name": "x" * 61}, {"user": "nobody"}):
        with pytest.raises(InputError):
            episodes.check(terms(dataset, **bad))
    played = workspace.run(dataset, agent="oracle", tasks=["one"])
    with pytest.raises(UnknownError):
        episodes.start(played.id)
    with pytest.raises(UnknownError):
        episodes.episode(played.results[0].case)
