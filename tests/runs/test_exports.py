"""Runs written out for other tools: pandas, Harbor's trajectories, and chats for fine-tuning."""

import csv
import io
import json
import zipfile

import pandas as pd
import pytest
from atif import Trajectory

from birdplay import Env, InputError
from birdplay.runs.attempt import with_trials
from birdplay.workspace.runs.exports import FORMATS
from tests.model_server import calls, says
from tests.support import read_jsonl, run_birdplay, task, write_jsonl

GOLD, FOLLOW_UP_GOLD = "SELECT name FROM items", "SELECT price FROM items"
FOLLOW_UP = {"query": "And their prices?", "sol_sql": [FOLLOW_UP_GOLD], "category": "Query"}


@pytest.fixture(scope="module")
def shop(add_dataset):
    return add_dataset(
        task(follow_up=FOLLOW_UP), task("t2", "SELECT id FROM items"), task("t3", "")
    )


@pytest.fixture(scope="module")
def scripted(workspace):
    tasks = ["cafe_1", "cafe_2", "cafe_3"]
    return workspace.run(
        "demo", agent="scripted", patience=0, max_questions=1, tasks=tasks, trials=2
    )


def chats(workspace, run, **options):
    content = workspace.runs.export(run, "chat", **options).content
    return [json.loads(line) for line in content.split(b"\n") if line]


def trajectories(workspace, run):
    found = json.loads(workspace.runs.export(run, "atif", suffix="json").content)
    return [Trajectory.model_validate(each) for each in found]


def play(workspace, server, shop, mode="a"):
    server.will(
        calls("ask_user", "I should ask.", question="Which things?"),
        calls("submit_sql", sql="SELECT 1"),
        calls("submit_sql", "Now by name.", sql=GOLD),
        calls("submit_sql", sql=FOLLOW_UP_GOLD),
    )
    return workspace.run(shop, agent="model:m", mode=mode, tasks=["t1"])


@pytest.mark.parametrize("mode", ["a", "c"])
def test_a_chat_is_the_last_request_and_its_reply(workspace, model_server, shop, mode):
    run = play(workspace, model_server, shop, mode)
    (chat,), sent = chats(workspace, run), model_server.requests[-1]
    *prompt, reply = chat["messages"]
    assert set(chat) == {"messages", "tools"}
    assert (prompt, chat["tools"]) == (sent["messages"], sent["tools"])
    assert reply["role"] == "assistant"
    assert json.loads(reply["tool_calls"][0]["function"]["arguments"]) == {"sql": FOLLOW_UP_GOLD}


@pytest.mark.parametrize("cot", [False, True])
def test_a_single_turn_has_the_prompt_that_was_sent(workspace, model_server, shop, cot):
    model_server.will(says(f"By name.\n```sql\n{GOLD}\n```"))
    run = workspace.run(shop, agent="model:m", mode="single", tasks=["t1"], cot=cot)
    reply = {"role": "assistant", "content": "By name.\n\n" * cot + f"```sql\n{GOLD}\n```"}
    sent = model_server.requests[-1]["messages"]
    assert chats(workspace, run) == [{"messages": [*sent, reply]}]
    asked, answered = trajectories(workspace, run)[0].steps
    assert (asked.message, answered.observation) == (sent[0]["content"], None)


def test_a_question_of_bird_sql_has_its_tables_and_evidence(
    workspace, model_server, bird, tmp_path
):
    model_server.will(says("```sql\nSELECT 1\n```"))
    options = {"mode": "single", "databases": ["superhero"], "limit": 1, "evidence": True}
    run = workspace.run(bird.dataset, agent="model:m", **options)
    out = tmp_path / "chat.jsonl"
    run_birdplay(workspace.home, "export", "run", run.id, "--format", "chat", "--out", out)
    assert read_jsonl(out)[0]["messages"][:1] == model_server.requests[-1]["messages"]


def test_a_trajectory_holds_the_moves_and_the_agents_own_tokens(workspace, model_server, shop):
    (found,) = trajectories(workspace, run := play(workspace, model_server, shop))
    system, request, *moves = found.steps
    sent = model_server.requests[-1]["messages"]
    assert [system.message, request.message] == [each["content"] for each in sent[:2]]
    heard = [each.observation.results[0].content for each in moves]
    assert heard[:-1] == [each["content"] for each in sent if each["role"] == "tool"]
    assert [e.tool_calls[0].function_name for e in moves] == ["ask_user", *["submit_sql"] * 3]
    assert (moves[0].message, found.agent.model_name) == ("I should ask.", "m")
    assert found.final_metrics.total_prompt_tokens == 400
    assert found.extra["reward"] == run.results[0].reward == 1
    assert [each.timestamp for each in found.steps] == sorted(e.timestamp for e in found.steps)


def test_a_script_is_not_shown_as_a_model_and_tells_no_secret(workspace, scripted):
    found = trajectories(workspace, scripted)
    assert len({each.trajectory_id for each in found}) == 6
    assert {(each.agent.name, each.agent.model_name) for each in found} == {
        ("Scripted agent", None)
    }
    moves = [step for each in found for step in each.steps[1:]]
    assert {(each.llm_call_count, each.message) for each in moves} == {(0, "")}
    for chat in chats(workspace, scripted):
        assert not any(e["content"] for e in chat["messages"] if e["role"] == "assistant")


@pytest.mark.parametrize("format", ["atif", "chat"])
@pytest.mark.parametrize("mode", ["a", "c"])
def test_nothing_is_written_that_the_agent_did_not_see(workspace, model_server, shop, mode, format):
    model_server.will(calls("submit_sql", sql="SELECT 1"), calls("give_up"))
    run = workspace.run(shop, agent="model:m", mode=mode, tasks=["t1"])
    text = workspace.runs.export(run, format, suffix="jsonl").content.decode()
    assert "SELECT 1" in text and "Show me the things." in text
    assert not [each for each in (GOLD, task()["query"], FOLLOW_UP["query"]) if each in text]


def test_a_move_made_in_the_agents_name_is_left_out(workspace, model_server, shop):
    model_server.will(calls("get_schema"))
    run = workspace.run(shop, agent="model:m", mode="c", tasks=["t1"])
    assert run.results[0].ending == "out_of_turns"
    moves = trajectories(workspace, run)[0].steps[2:]
    assert {each.tool_calls[0].function_name for each in moves} == {"get_schema"}
    with pytest.raises(InputError, match="a tool that a model here is not offered"):
        chats(workspace, run)


@pytest.mark.parametrize("mode", ["a", "c"])
def test_a_regrade_and_an_import_give_the_same_moves(workspace, model_server, shop, tmp_path, mode):
    run = play(workspace, model_server, shop, mode)
    (path := tmp_path / "run.json").write_bytes(workspace.runs.as_adk(run))

    def said(run, roles=("system", "user", "assistant", "tool")):
        return [
            (each["content"], [call["function"] for call in each.get("tool_calls", ())])
            for each in chats(workspace, run)[0]["messages"]
            if each["role"] in roles
        ]

    assert said(workspace.regrade(run, keep_gold=True, dataset=shop)) == said(run)
    imported, own = workspace.runs.import_file(path, shop), ("system", "user", "assistant")
    assert said(imported, own) == said(run, own)
    assert str(said(imported)).count(FOLLOW_UP["query"]) == 1
    alone = workspace.runs.import_file(path)
    assert [e.source for e in trajectories(workspace, alone)[0].steps] == ["user", *["agent"] * 4]
    with pytest.raises(InputError, match="imported without its dataset"):
        chats(workspace, alone)


def test_graded_predictions_are_single_turns(workspace, shop, tmp_path):
    answers = write_jsonl(tmp_path / "p", [{"instance_id": "t1", "pred_sqls": [GOLD]}])
    run = workspace.grade(shop, answers)
    export = workspace.runs.export(run, "chat")
    assert json.loads(export.content)["messages"][1]["content"] == f"```sql\n{GOLD}\n```"
    assert export.warnings == ["Left out 2 of 3 attempts. There is no graded answer."]
    assert trajectories(workspace, run)[0].steps[0].message == task()["query"]
    with pytest.raises(InputError, match="follow-up as a single turn"):
        chats(workspace, workspace.grade(shop, answers, phase=2))


def test_without_its_dataset_only_a_prompt_with_no_schema_is_written(workspace, add_dataset):
    name = add_dataset(task())
    runs = {mode: workspace.run(name, agent="oracle", mode=mode) for mode in ("a", "c", "single")}
    workspace.remove_dataset(name)
    assert all(trajectories(workspace, each) for each in runs.values())
    assert len(chats(workspace, runs.pop("a"))) == 1
    for run in runs.values():
        with pytest.raises(InputError, match="has been removed or replaced"):
            chats(workspace, run)


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_filtered_by_reward(workspace, scripted, format):
    good = [each for each in scripted.results if each.reward >= 0.7]
    assert 0 < len(good) < len(scripted.results)
    export = workspace.runs.export(scripted, format, min_reward=0.7, suffix="jsonl")
    text = export.content.decode("utf-8-sig")
    count = {
        "html": lambda: text.count("<tr data-links="),
        "adk": lambda: len(json.loads(text)["results"]),
        "csv": lambda: len(list(csv.DictReader(io.StringIO(text)))),
    }.get(format, lambda: text.count("\n"))
    assert (list(export.attempts), count()) == (good, len(good))
    with pytest.raises(InputError, match=r"at least 2\. The best earned 1"):
        workspace.runs.export(scripted, format, min_reward=2)


def test_the_name_of_the_file_chooses_what_holds_the_trajectories(workspace, scripted, tmp_path):
    def export(name, *more):
        command = "export", "run", scripted.id, "--format", "atif", "--out", tmp_path / name
        return run_birdplay(workspace.home, *command, *more)

    listed = json.loads(export("a.json", "--json").stdout)["attempts"]
    assert [each["trial"] for each in listed] == [0, 0, 0, 1, 1, 1]
    assert not any(export(name).returncode for name in ("a.jsonl", "a.ZIP", "new/folder"))
    expected = json.loads((tmp_path / "a.json").read_bytes())
    assert read_jsonl(tmp_path / "a.jsonl") == expected
    archive = zipfile.ZipFile(tmp_path / "a.ZIP")
    files = [tmp_path / "new" / "folder" / name for name in archive.namelist()]
    assert [json.loads(each.read_bytes()) for each in files] == expected
    for name in ("a.json", "new/folder"):
        assert "exists already" in export(name).stderr
    assert "The best earned 1" in export("none", "--min-reward", "nan").stderr
    assert "Did you mean chat" in export("none", "--format", "chats").stderr
    assert {each.name for each in tmp_path.iterdir()} == {"a.json", "a.jsonl", "a.ZIP", "new"}


def test_without_a_format_any_name_but_a_table_or_a_report_gets_the_adks(
    workspace, scripted, tmp_path
):
    def export(name):
        return run_birdplay(workspace.home, "export", "run", scripted.id, "--out", tmp_path / name)

    assert "as csv." in export("a.CSV").stdout and "as adk." in export("a.txt").stdout
    assert (tmp_path / "a.txt").read_bytes() == workspace.runs.export(scripted, "adk").content


@pytest.mark.parametrize("last", ["get_schema", "give_up"])
def test_no_export_holds_a_give_up_that_the_agent_never_chose(workspace, shop, last):
    with Env(shop, home=workspace.home, tasks=["t1"]) as env:
        for _ in ("reset", "close"):
            env.reset()
            env.step({"tool": "submit_sql", "args": {"sql": GOLD}})
            env.step({"tool": last})
    returned = workspace.run(
        shop, agent=lambda seat: [seat.act("submit_sql", sql=GOLD), seat.act(last)], tasks=["t1"]
    )
    for run in (workspace.played_run(env.run_id), returned):
        ends = [each["messages"][-1]["tool_calls"][0]["function"] for each in chats(workspace, run)]
        steps = [each.steps[-1].tool_calls[0] for each in trajectories(workspace, run)]
        assert {each["name"] for each in ends} == {e.function_name for e in steps} == {last}


def test_the_answers_to_official_tasks_come_with_a_warning(workspace, alien, scripted):
    run = workspace.run(alien.dataset, agent="oracle", limit=1)
    assert "Do not publish it." in workspace.runs.export(run, "chat").warnings[0]
    assert not workspace.runs.export(scripted, "chat").warnings


def test_a_frame_has_a_typed_row_for_each_task_and_trial(workspace, shop):
    run = workspace.run(shop, agent="oracle", trials=2)
    frame = run.model_copy(update={"results": run.results[:4]}).to_frame()
    keys = list(zip(frame.database + "/" + frame.task, frame.trial, strict=True))
    assert keys == with_trials(run.tasks)
    assert frame.solved.tolist() == [True, True, False, True, False, False]
    assert frame.reward.isna().tolist() == (~frame.gradable).tolist()
    assert frame.official.tolist() == [True, True, pd.NA, True, pd.NA, pd.NA]
    types = frame.dtypes.astype(str)
    assert "object" not in set(types)
    assert types[["trial", "reward", "questions", "official", "task", "ex"]].tolist() == [
        *("int64", "float64", "Int64", "boolean", "string", "float64")
    ]
    assert pd.read_parquet(io.BytesIO(frame.to_parquet())).equals(frame)
