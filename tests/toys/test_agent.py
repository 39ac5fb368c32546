"""An agent that one file adds to the table is offered and seated, with its options."""

import json
import runpy
from pathlib import Path
from unittest import mock

import pytest

from birdplay import InputError
from birdplay.players.registry import AGENTS
from birdplay.reporting.leaderboard import Leaderboard
from tests.support import run_birdplay, task

GOLD = "SELECT name FROM items"


@pytest.fixture(autouse=True)
def toy():
    with mock.patch.dict(AGENTS):
        runpy.run_path(str(Path(__file__).with_name("agent.py")))
        yield


@pytest.fixture
def shop(add_dataset):
    return add_dataset(task(gold=GOLD))


@pytest.mark.parametrize("mode", ["a", "c"])
def test_it_plays_with_its_option(workspace, shop, mode):
    run = workspace.run(shop, agent="fixed", mode=mode, query=GOLD)
    assert run.rate(1) == 1 and run.title.startswith("Scripted fixed agent")
    assert run.title.endswith(f"query {GOLD}")


def test_a_session_gives_it_the_default_and_a_fork_keeps_what_was_given(workspace, shop):
    session = workspace.start_session(shop, "t1", agent="fixed")
    session.run()
    assert {step.args["sql"] for step in session.view().steps} == {"SELECT 1"}
    run = workspace.run(shop, agent="fixed", query="SELECT 2")
    fork = workspace.debugger.fork(workspace.debugger.case(run.results[0].case), 0, agent="fixed")
    assert fork.step() and fork.view().steps[0].args["sql"] == "SELECT 2"


def test_what_it_cannot_do_is_refused(workspace, shop):
    with pytest.raises(InputError, match="plays no single turns"):
        workspace.run(shop, agent="fixed", mode="single")
    with pytest.raises(InputError, match="Did you mean query"):
        workspace.run(shop, agent="fixed", qeury=GOLD)
    with pytest.raises(InputError, match="oracle has no option query"):
        workspace.run(shop, agent="oracle", query=GOLD)


def test_the_command_line_offers_it_and_its_option(workspace, shop):
    helped = " ".join(run_birdplay(workspace.home, "run", "--help").stdout.split())
    assert "fixed" in helped and "Default: SELECT 1." in helped
    ran = run_birdplay(workspace.home, "run", "--query", GOLD, shop, "--agent", "fixed", "--json")
    assert json.loads(ran.stdout)["runs"][0]["summary"]["phase1"] == 1


def test_its_records_open_once_it_has_left_the_table(workspace, shop):
    played = workspace.run(shop, agent="fixed", query=GOLD)
    del AGENTS["fixed"]
    run = workspace.played_run(played.id)
    assert run.title.startswith("Agent (fixed)") and run.title.endswith(f"query {GOLD}")
    assert workspace.debugger.case(run.results[0].case).transcript.turns[0].passed
    assert "not known" in Leaderboard.of([run]).apart[0][1]
