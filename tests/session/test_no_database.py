"""A task whose database was not imported can be read, and its user asked."""

import json
import shutil

import pytest

from birdplay import InputError, Workspace
from tests.support import run_birdplay, task, write_dataset, write_jsonl

TERM = {"term": "things", "sql_snippet": "name", "clarification": "The fruit that we sell."}
LABELLED = task(user_query_ambiguity={"critical_ambiguity": [TERM]})


@pytest.mark.parametrize("mode", ["a", "c"])
def test_asking_costs_and_what_needs_the_database_is_refused_for_free(
    workspace, tmp_path, name, mode
):
    workspace.import_dataset(write_jsonl(tmp_path / "tasks.jsonl", [LABELLED]), name)
    actions = [
        {"tool": "submit_sql", "args": {"sql": "SELECT 1"}},
        {"tool": "execute_sql", "args": {"sql": "SELECT 1"}},
        {"tool": "get_schema"},
        {"tool": "ask_user", "args": {"question": "What do you mean by things?"}},
    ]
    script = write_jsonl(tmp_path / "script.txt", actions)
    nowhere = f"host={tmp_path}/no-server"
    command = ("play", name, "t1", "--script", script, "--mode", mode, "--json")
    done = run_birdplay(workspace.home, *command, postgres=nowhere)
    *refused, asked = (played := json.loads(done.stdout))["steps"]
    assert [(each["accepted"], each["budget_left"]) for each in refused] == [
        (False, played["budget"])
    ] * 3
    assert "database shop, which was not imported" in refused[0]["observation"]
    assert (asked["observation"], asked["budget_left"] < played["budget"]) == (
        TERM["clarification"],
        True,
    )


def test_descriptions_are_kept_and_the_session_plays_on_once_the_dumps_come(
    workspace, tmp_path, name
):
    knowledge = [{"id": 0, "knowledge": "Fruit"}, {"id": 1, "knowledge": "Secret"}]
    hiding = LABELLED | {"knowledge_ambiguity": [{"term": "Secret", "deleted_knowledge": 1}]}
    whole = write_dataset(tmp_path / "whole" / "set", [hiding], knowledge=knowledge)
    public = shutil.copytree(whole, tmp_path / "public", ignore=lambda *_: ["postgre_table_dumps"])
    assert workspace.import_dataset(public, name).databases == []
    session = workspace.start_session(name, "t1")
    assert json.loads(session.act("get_all_external_knowledge_names").observation) == ["Fruit"]
    with pytest.raises(InputError, match="automatic agent has nothing to work on"):
        workspace.start_session(name, "t1", agent="oracle")
    workspace.export_dataset(name, tmp_path / "out" / "set")
    assert (tmp_path / "out" / "set" / "shop" / "shop_kb.jsonl").read_text().count("Fruit") == 1
    workspace.remove_dataset(name)
    workspace.import_dataset(whole, name)
    session.act("submit_sql", sql="SELECT name FROM items")
    assert session.view().state.reward == 0.7


@pytest.mark.parametrize("file", ["full_without_gold.jsonl", "archeology_data.jsonl"])
def test_the_users_of_the_public_samples_answer(workspace, data, name, file):
    workspace.import_dataset(data / "task-samples" / file, name)
    for each in workspace.dataset(name).tasks:
        session = workspace.start_session(name, each.key)
        for ambiguity in each.ambiguities[:1]:
            step = session.act("ask_user", question=f"What do you mean by {ambiguity.term}?")
            assert step.accepted and step.cost == 2
        session.end()
        assert len(session.debrief().ambiguities) == len(each.ambiguities)
        assert workspace.debugger.obstacle(workspace.debugger.case(session.id), 1)


def test_a_question_costs_nothing_while_the_server_of_its_database_is_down(
    workspace, add_dataset, tmp_path
):
    begun = workspace.start_session(add_dataset(LABELLED | {"instance_id": "new"}), "new")
    with Workspace(workspace.home, postgres=f"host={tmp_path}/no-server") as cut_off:
        session = cut_off.session(begun.id)
        asked = session.act("ask_user", question="What do you mean by things?")
        assert "while the database server is down" in asked.observation
        assert session.view().state.budget_left == session.view().budget
