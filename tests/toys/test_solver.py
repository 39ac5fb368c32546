"""A solver that one file adds to the table takes the agent's seat in every mode."""

import json
import runpy
from pathlib import Path
from unittest import mock

import pytest

from birdplay.solvers.registry import SOLVERS
from tests.model_server import calls
from tests.support import run_birdplay, task

GOLD = "SELECT id FROM items"


@pytest.fixture(autouse=True)
def toy():
    with mock.patch.dict(SOLVERS):
        runpy.run_path(str(Path(__file__).with_name("solver.py")))
        yield


@pytest.fixture
def shop(add_dataset):
    asked = {"query": "The items’ ids.", "amb_user_query": "The items."}
    return add_dataset(task(gold=GOLD, **asked), task("t2", query="Fruit.", amb_user_query="Hm."))


@pytest.mark.parametrize("mode", ["a", "c"])
def test_it_writes_what_a_model_submits(workspace, shop, model_server, mode):
    model_server.will(calls("submit_sql", sql="SELECT 'draft'"))
    session = workspace.start_session(shop, "t1", agent="lookup:m", mode=mode)
    session.run()
    assert [step.args["sql"] for step in session.view().steps] == [GOLD]
    assert session.view().state.phases_passed == 1


def test_where_it_finds_nothing_the_agent_submits_its_own(workspace, shop):
    session = workspace.start_session(shop, "t2", agent="lookup:oracle")
    session.run()
    assert session.view().steps[0].thought.startswith("I submit my own.")


def test_the_command_line_offers_it_and_plays_a_single_turn(workspace, shop):
    assert "lookup:NAME" in run_birdplay(workspace.home, "run", "--help").stdout
    arguments = ("run", shop, "--agent", "lookup:oracle", "--mode", "single", "--json")
    (run,) = json.loads(run_birdplay(workspace.home, *arguments).stdout)["runs"]
    assert [each["failure"] for each in run["results"]] == [None, "unusable_replies"]
    assert workspace.played_run(run["run"]).player == "Scripted oracle agent with lookup"
