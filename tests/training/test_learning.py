"""A tiny T5 learns a few tasks by heart, and plays. A trainer takes seconds to start, so one serves all."""

import json
import shutil
from unittest import mock

import pytest

from birdplay.errors import InputError, NotAllowedError
from birdplay.reporting import facts
from birdplay.reporting.leaderboard import Leaderboard
from birdplay.workspace.access.visitor import for_visitor
from birdplay.workspace.runs.plans import Plan
from tests.support import SHOP, run_birdplay, task, write_dataset

DUMPS = {
    "shop.sql": f"""{SHOP} CREATE TABLE "Towns" ("Name" text);
    INSERT INTO "Towns" VALUES ('New  York City'), ('Zoë'), ('Zoe');"""
}
KNOWLEDGE = [{"id": 0, "knowledge": "Cheap", "definition": "Under 2.", "children_knowledge": -1}]
TAUGHT = [
    task("cheap", "SELECT name FROM items WHERE price<=1.5", query="Which items are cheap?"),
    task("town", """SELECT "Name" FROM "Towns" WHERE "Name" = 'New  York City'""", query="Big?"),
    task("zoe", """SELECT "Name" FROM "Towns" WHERE "Name" ~ '^Zoë'""", query="Find Zoë's one."),
    task(
        "write",
        "UPDATE items SET price = 2; DELETE FROM items WHERE id = 1",
        query="Change 2, drop 1.",
        category="Management",
        test_cases=[
            "def test_case(pred_sqls, sol_sqls, db_name, conn):\n"
            "    rows, _, _ = execute_queries(['SELECT sum(price) FROM items'], db_name, conn)\n"
            "    assert rows[0][0] == 4\n"
        ],
    ),
]
LEFT_OUT = [
    task("long", f"SELECT {' + '.join(['id'] * 400)} FROM items", query="Add up."),
    task("garbled", "SELECT '</s>'", query="End it."),
    task("no_gold", None, query="Who knows?"),
]
UNSEEN = task("other", "SELECT max(price) * 7 FROM items", query="What is seven times the most?")


@pytest.fixture(scope="module")
def dataset(add_dataset):
    return add_dataset(*TAUGHT, *LEFT_OUT, UNSEEN, dumps=DUMPS, knowledge=KNOWLEDGE)


@pytest.fixture(scope="module")
def trained(workspace, dataset, tiny_t5):
    ids = ",".join(each["instance_id"] for each in TAUGHT + LEFT_OUT)
    settings = ("--steps", 200, "--learning-rate", 0.01, "--evidence", "--json")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")  # On a busy machine, threads wait for each other.
        arguments = ("train", dataset, "--base", tiny_t5, "--name", "Tiny", "--tasks", ids)
        done = run_birdplay(workspace.home, *arguments, *settings)
    assert done.returncode == 0, done.stderr
    yield json.loads(done.stdout) | {"stderr": done.stderr}
    workspace.training.remove("Tiny")


@pytest.fixture(autouse=True, scope="module")
def one_thread(tiny_t5):
    import torch

    torch.set_num_threads(1)


def rewards(run):
    return {each.task: each.reward for each in run.results}


def test_it_learns_and_says_what_it_was_not_taught(trained):
    assert (trained["model"], trained["steps"]) == ("Tiny", 200)
    assert trained["last_loss"] < 0.1 < 3 < trained["first_loss"]
    assert trained["validation_ex"] == 1
    assert (trained["too_long"], trained["long_targets"], trained["garbled_targets"]) == (1, 1, 1)
    assert trained["training_tasks"] == [f"shop/{each['instance_id']}" for each in TAUGHT]
    assert set("<`{}^~\\ë") <= set(trained["added_tokens"])
    for said in ("without gold", "shop/long", "shop/garbled", "Nothing is held out", "Step 200"):
        assert said in trained["stderr"]


def test_the_folder_has_safetensors_and_no_pickle(workspace, trained, tiny_t5):
    suffixes = {each.suffix for each in (workspace.home / "models" / "Tiny").rglob("*")}
    assert suffixes == {".json", ".safetensors"}
    record = workspace.training.get("tiny")
    assert (record.settings.base, record.settings.learning_rate) == (str(tiny_t5), 0.01)
    assert record.best_step == 200
    assert workspace.training.agents()["t5:Tiny"].label == "Fine-tuned T5 (Tiny)"


def test_it_passes_them_through_the_run_command_and_they_are_scored_apart(
    workspace, dataset, trained
):
    ids = ",".join(each["instance_id"] for each in [*TAUGHT, UNSEEN])
    arguments = ("run", dataset, "--agent", "t5:tiny", "--mode", "single", "--tasks", ids)
    (run,) = json.loads(run_birdplay(workspace.home, *arguments, "--json").stdout)["runs"]
    assert run["agent"] == "t5:Tiny"
    assert [each["reward"] for each in run["results"]] == [1, 1, 1, 1, 0]
    assert run["summary"]["by_exposure"] == {
        "trained": {"tasks": 4, "reward": 1},
        "unseen": {"tasks": 1, "reward": 0},
    }
    stored = workspace.runs.get(run["run"])
    assert stored.title == "T5 (Tiny) · Single turn · not held out"
    assert facts.headline(stored)["Trained on (4)"] == "100.0%"
    assert "seen some of these tasks" in Leaderboard.of([stored]).apart[0][1]
    assert workspace.regrade(stored, dataset).summary["by_exposure"]["trained"]["tasks"] == 4
    printed = run_birdplay(workspace.home, *arguments)
    assert "Seen in training" in printed.stdout
    assert "trained on 4 of these tasks" in printed.stderr


def test_it_decodes_in_batches_and_reads_as_it_was_trained(workspace, dataset, trained):
    import transformers

    model = transformers.T5ForConditionalGeneration
    with mock.patch.object(
        model, "generate", autospec=True, side_effect=model.generate
    ) as generate:
        run = workspace.run(dataset, agent="t5:Tiny", mode="single", tasks=["cheap"], trials=16)
    assert run.reward == 1
    assert run.usage.calls == 16 > generate.call_count
    tokenizer = transformers.AutoTokenizer.from_pretrained(workspace.home / "models" / "Tiny")
    read = tokenizer.decode(generate.call_args.kwargs["input_ids"][0])
    assert read.startswith("Which items are cheap? ; evidence: Cheap: Under 2.; schema: | shop")


def test_a_copy_of_its_folder_knows_its_tasks_under_other_names(workspace, trained, tmp_path, name):
    renamed = [each | {"instance_id": f"x{n}"} for n, each in enumerate([*TAUGHT[1:3], UNSEEN])]
    workspace.import_dataset(write_dataset(tmp_path / "again", renamed, DUMPS), name)
    copy = shutil.copytree(workspace.home / "models" / "Tiny", tmp_path / "copy")
    run = workspace.run(name, agent=f"t5:{copy}", mode="single")
    assert [each.exposure for each in run.results] == ["trained", "trained", "unseen"]
    assert rewards(run) == {"x0": 1, "x1": 1, "x2": 0}

    (planned,) = workspace.runs.plan(Plan(name, f"t5:{copy}", mode="single"))
    record = workspace.training.get("Tiny")
    record.model_copy(update={"at": planned.at}).write(copy)
    with pytest.raises(InputError, match="trained anew"):
        workspace.resume(planned)


@pytest.mark.parametrize("mode", ["a", "c"])
def test_in_a_session_it_submits_once(workspace, trained, add_dataset, mode):
    plain = [each | {"amb_user_query": each["query"]} for each in (TAUGHT[1], UNSEEN)]
    run = workspace.run(add_dataset(*plain, dumps=DUMPS), agent="t5:Tiny", mode=mode)
    assert [each.ending for each in run.results] == ["solved", "gave_up"]
    assert not run.comparable


def test_it_plays_on_processes(workspace, dataset, trained):
    run = workspace.run(dataset, agent="t5:Tiny", mode="single", tasks=["zoe"], scheduler="local")
    assert run.summary["by_exposure"] == {"trained": {"tasks": 1, "reward": 1}}


def test_its_name_is_not_taken_again(workspace, dataset, trained, tiny_t5):
    with pytest.raises(InputError, match="already a model Tiny"):
        workspace.train(dataset, base=tiny_t5, name="TINY")
    (listed,) = [
        each
        for each in json.loads(run_birdplay(workspace.home, "trained", "--json").stdout)["models"]
        if each["model"] == "Tiny"
    ]
    assert listed["state"] == "finished"


def test_a_visitor_plays_trained_models_and_names_no_folder_or_download(
    workspace, dataset, trained, tiny_t5
):
    visitor = for_visitor(workspace)
    assert visitor.run(dataset, agent="t5:Tiny", mode="single", tasks=["zoe"]).reward == 1
    for foreign in (str(tiny_t5), "someone/t5", "t5-11b", ".."):
        for call in (
            lambda name: visitor.run(dataset, agent=f" T5: {name}", mode="single"),
            lambda name: visitor.runs.plan(Plan(dataset, f"t5:{name}")),
            lambda name: visitor.start_session(dataset, "zoe", agent=f"t5:{name}"),
            lambda name: visitor.training.plan(dataset, base=name, name="theirs"),
            lambda name: visitor.train(dataset, base=name, name="theirs"),
        ):
            with pytest.raises(NotAllowedError, match="host link"):
                call(foreign)
