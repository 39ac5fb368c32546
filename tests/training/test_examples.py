"""What `birdplay export training` writes."""

import errno
import json
from unittest import mock

import pytest

from birdplay import InputError
from birdplay.tasks import textfiles
from tests.model_server import calls, error, says
from tests.support import read_jsonl, run_birdplay, task

GOLD = "SELECT Name\n  FROM items -- All of them\nWHERE name <> 'Red  Apple'"
FOLLOW_UP = {"query": "And their prices?", "sol_sql": ["SELECT price FROM items"]}


@pytest.fixture(scope="module")
def shop(add_sqlite):
    return add_sqlite(task(gold=GOLD), task("t2", "SELECT 2", query="Zwei Äpfel."), task("t3", ""))


def export(workspace, dataset, out, *options):
    return run_birdplay(workspace.home, "export", "training", dataset, "--out", out, *options)


def test_the_command_writes_t5_pairs_with_their_ids_apart(workspace, shop, tmp_path):
    out, ids = tmp_path / "new" / "a.jsonl", tmp_path / "new" / "a.ids.jsonl"
    done = json.loads(export(workspace, shop, out, "--json").stdout)
    assert (done["examples"], done["ids"]) == (2, str(ids))
    assert done["warnings"][0].startswith("Left out 1 of 3 tasks. A task without gold")
    schema = "schema: | shop | items : id , name , price"
    assert read_jsonl(out) == [
        {
            "input": f"List the name of every item. ; {schema}",
            "target": "select name from items where name <> 'Red  Apple'",
        },
        {"input": f"Zwei Äpfel. ; {schema}", "target": "select 2"},
    ]
    assert read_jsonl(ids) == [{"database": "shop", "task": each} for each in ("t1", "t2")]


@pytest.mark.parametrize(
    ("source", "evidence"), [("shop", False), ("demo", False), ("bird", False), ("bird", True)]
)
def test_a_chat_is_what_a_model_is_sent_and_a_reply_that_passes(
    workspace, model_server, request, source, evidence
):
    dataset = request.getfixturevalue(source) if source != "demo" else source
    dataset = getattr(dataset, "dataset", dataset)
    part = {"databases": ["superhero"] if source == "bird" else None, "limit": 2}
    lines = workspace.training_examples(dataset, format="chat", evidence=evidence, **part).lines
    model_server.will(*(says(line["messages"][-1]["content"]) for line in lines))
    run = workspace.run(
        dataset, agent="model:m", mode="single", evidence=evidence, workers=1, **part
    )
    assert [e["messages"] for e in model_server.requests] == [e["messages"][:-1] for e in lines]
    assert [each.solved for each in run.results] == [True, True]


def test_a_chat_has_the_gold_as_it_was_written(workspace, shop):
    line = workspace.training_examples(shop, format=" Chat").lines[0]
    assert list(line) == ["messages"]
    assert line["messages"][-1] == {"role": "assistant", "content": f"```sql\n{GOLD}\n```"}


def test_nothing_is_replaced_or_half_written(workspace, shop, tmp_path):
    (tmp_path / "a.ids.jsonl").write_text("mine")
    for out, options, message in [
        ("a.jsonl", [], "a.ids.jsonl: it exists already"),
        ("a.ids.jsonl/b", [], "cannot be written"),
        ("b", ["--format", "chats"], "Did you mean chat?"),
        ("b", ["--tasks", "t3"], "without gold SQL"),
        ("b", ["--run", "nope"], "There is no run nope"),
    ]:
        done = export(workspace, shop, tmp_path / out, *options)
        assert (done.returncode, message in done.stderr) == (2, True), done.stderr

    def fills_the_disk(path, content):
        if path.name == "b":
            raise OSError(errno.ENOSPC, "No space left on device")
        textfiles.write_whole(path, content)

    with mock.patch("birdplay.importing.exporter.write_whole", fills_the_disk):
        assert "Free some space" in export(workspace, shop, tmp_path / "b").stderr
    assert [(e.name, e.read_text()) for e in tmp_path.iterdir()] == [("a.ids.jsonl", "mine")]


def test_withheld_gold_is_written_only_once_that_is_confirmed(workspace, alien, tmp_path):
    out = tmp_path / "a.jsonl"
    refused = export(workspace, alien.dataset, out)
    assert (refused.returncode, "Confirm with --withheld-gold" in refused.stderr) == (2, True)
    with pytest.raises(InputError, match="withheld_gold=True"):
        workspace.training_examples(alien.dataset).zipped("a.jsonl")
    for answer in (False, True):
        assert not list(tmp_path.iterdir())
        with mock.patch("sys.stdin"), mock.patch("typer.confirm", return_value=answer):
            export(workspace, alien.dataset, out)
    export(workspace, alien.dataset, tmp_path / "b.jsonl", "--withheld-gold")
    assert len(read_jsonl(out)) == len(read_jsonl(tmp_path / "b.jsonl")) == 2
    assert not workspace.training_examples("demo").withheld


def test_gold_stays_withheld_when_its_tables_are_renamed(workspace, alien, name):
    workspace.morphs.names(alien.dataset, name, model=False)
    assert workspace.training_examples(name).withheld


def single_turns(workspace, server, shop, *answers, **options):
    server.will(*(says(each) if isinstance(each, str) else each for each in answers))
    options = {"tasks": ["t2"], "trials": len(answers), "workers": 1} | options
    return workspace.run(shop, agent="model:m", mode="single", **options)


def test_each_distinct_failure_is_rejected_once(workspace, model_server, shop, tmp_path):
    right, wrong = ["SELECT 2", "SELECT 1 + 1"], ["SELECT 3", "SELECT nothing"]
    answers = wrong[0], right[0], wrong[0], right[1], wrong[1], error(400, "Down.")
    run = single_turns(workspace, model_server, shop, *answers)
    assert export(workspace, shop, tmp_path / "a.jsonl", "--run", run.id).returncode == 0
    assert read_jsonl(tmp_path / "a.jsonl") == [
        {
            "prompt": model_server.requests[0]["messages"],
            "chosen": [{"role": "assistant", "content": f"```sql\n{chosen}\n```"}],
            "rejected": [{"role": "assistant", "content": f"```sql\n{rejected}\n```"}],
        }
        for chosen, rejected in zip(right, wrong, strict=True)
    ]
    ids = read_jsonl(tmp_path / "a.ids.jsonl")
    assert [(each["chosen_trial"], each["rejected_trial"]) for each in ids] == [(1, 0), (3, 4)]


def test_a_pair_of_sessions_begins_where_they_part(workspace, model_server, add_sqlite):
    name = add_sqlite(task(follow_up=FOLLOW_UP))
    opening = calls("get_schema"), calls("submit_sql", sql="SELECT name FROM items")
    model_server.will(
        *opening, calls("give_up"), *opening, calls("submit_sql", sql=FOLLOW_UP["sol_sql"][0])
    )
    run = workspace.run(name, agent="model:m", trials=2, workers=1)
    examples, sent = workspace.training_examples(name, run=run), model_server.requests[-1]
    (line,), (id_,) = examples.lines, examples.ids
    assert [e["content"] for e in line["prompt"]] == [e["content"] or "" for e in sent["messages"]]
    assert line["tools"] == sent["tools"]
    tools = [
        e["tool_calls"][0]["function"]["name"] for e in (*line["chosen"], *line["rejected"][:1])
    ]
    assert tools == ["submit_sql", "give_up"]
    assert (id_["chosen_reward"], id_["rejected_reward"]) == (1, 0.7)


def test_a_run_that_gives_no_pair_says_why(workspace, model_server, shop):
    once = single_turns(workspace, model_server, shop, "SELECT 2")
    alike = single_turns(workspace, model_server, shop, "SELECT 3", "SELECT 4")
    for dataset, options, message in [
        (shop, {"run": once}, "one trial of each task"),
        (shop, {"run": alike}, "earn differently"),
        (shop, {"run": alike, "format": "t5"}, "no t5 form"),
        (shop, {"run": alike, "evidence": True}, "was given no evidence"),
        ("demo", {"run": alike}, f"is of {shop}, not demo"),
    ]:
        with pytest.raises(InputError, match=message):
            workspace.training_examples(dataset, **options)
