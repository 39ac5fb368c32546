"""All that is decided before a trainer starts, and what is made of its checkpoints."""

import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from birdplay.errors import CancelledError, InputError
from birdplay.solvers.t5.batching import BATCH, Batcher
from birdplay.solvers.t5.locating import locate
from birdplay.solvers.t5.record import ModelRecord, TrainingSettings
from birdplay.tasks.task import Task
from birdplay.training import schedule
from birdplay.training.fingerprints import exposures, fingerprints
from birdplay.training.folder import Example, ModelFolder
from birdplay.training.pairs import Pair
from birdplay.training.validation import split
from tests.conftest import NO_HUB
from tests.support import environment, run_birdplay, task


def pairs(**sizes):
    return [
        Pair(Task(instance_id=str(n), selected_database=name, query="?"), "?", f"select {n // 2}")
        for name, size in sizes.items()
        for n in range(size)
    ]


def databases(found):
    return {each.task.selected_database for each in found}


def record(**fields):
    settings = TrainingSettings(dataset="demo", base="a/b", steps=fields.pop("given", None))
    usual = {"name": "m", "digest": "", "training_tasks": (), "validation_tasks": (), "steps": 100}
    return ModelRecord(settings=settings, held_out="nothing", **usual | fields)


@pytest.mark.parametrize(
    "sizes",
    [{"a": 1, "b": 1}, {"a": 90, "b": 3}, {"a": 3, "b": 90}, dict.fromkeys("abcdefghijkl", 300)],
)
def test_whole_databases_are_held_out_and_never_most_tasks(sizes):
    training, validation, held_out = split(pairs(**sizes), bool, hold_out=True)
    assert held_out == "databases"
    assert 0 < len(validation) <= 200
    assert databases(training).isdisjoint(databases(validation))
    assert len(training) >= sum(sizes.values()) / 2


def test_one_database_gives_up_a_tenth_and_keeps_tasks_with_one_gold_together():
    training, validation, held_out = split(pairs(a=100), bool, hold_out=True)
    assert (len(training), len(validation), held_out) == (90, 10, "tasks")
    assert {each.target for each in training}.isdisjoint(each.target for each in validation)


@pytest.mark.parametrize(
    ("sizes", "hold_out"), [({"a": 1}, True), ({"a": 49}, True), ({"a": 60, "b": 5}, False)]
)
def test_a_few_tasks_are_all_taught(sizes, hold_out):
    assert split(given := pairs(**sizes), bool, hold_out=hold_out) == (given, given, "nothing")


def test_tasks_that_cannot_be_graded_are_taught_and_never_held_out():
    assert split(given := pairs(a=5, b=5), lambda _: False, hold_out=True) == (given, [], "nothing")


def test_the_last_of_the_best_checkpoints_is_kept(tmp_path):
    found = record(checkpoint=40, validations=[(10, 0.5), (20, 0.5), (30, 0.25), (40, 0)])
    folder = ModelFolder(tmp_path)
    for step in (10, 20, 30, 40, 50):
        folder.checkpoint(step).mkdir(parents=True)
        for file in ("model.safetensors", "optimizer.pt"):
            (folder.checkpoint(step) / file).write_text(str(step))
    folder.drop_checkpoints(found)
    assert sorted(each.name[-2:] for each in folder.work.iterdir()) == ["20", "40", "50"]
    assert folder.finish(found).validation_ex == 0.5
    assert {each.name for each in tmp_path.iterdir()} == {"birdplay.json", "model.safetensors"}
    assert (tmp_path / "model.safetensors").read_text() == "20"


@pytest.mark.parametrize(
    ("scores", "given", "stops"),
    [
        ([0.2, 0.2, 0.1, 0, 0, 0.2], None, True),
        ([0.2, 0.2, 0.1, 0, 0], None, False),
        ([0.2, 0.3, 0.1, 0, 0, 0], None, False),
        ([0] * 8, None, False),
        ([0.2, 0, 0, 0, 0, 0], 100, False),
    ],
)
def test_it_stops_after_five_validations_without_gain(scores, given, stops):
    assert schedule.is_over(record(validations=list(enumerate(scores)), given=given)) is stops


def test_a_task_is_known_by_any_two_of_its_question_gold_and_place(workspace):
    demo = workspace.dataset("demo")
    first, second, third = demo.tasks[:3]
    model = record(trained_on=fingerprints(demo, first), validated_on=fingerprints(demo, second))

    def seen(original, **changes):
        (found,) = exposures(model, demo, [original.model_copy(update=changes)]).values()
        return found

    assert [seen(first), seen(second), seen(third)] == ["trained", "validated", "unseen"]
    assert seen(first, instance_id="7", selected_database="renamed") == "trained"
    assert (
        seen(first, instance_id="7", sol_sql=("SELECT 1",), query=first.query.upper()) == "trained"
    )
    assert seen(first, query="In other words?") == "trained"
    assert seen(first, selected_database="other", sol_sql=("SELECT 1",)) == "unseen"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--name", "../up"), "cannot name a model"),
        (("--name", "a/b"), "cannot name a model"),
        (("--steps", 0), "steps"),
        (("--learning-rate", "nan"), "learning_rate"),
        (("--batch", 0), "batch"),
        (("--accumulate", 3), "cannot be taken in 3 equal parts"),
        (("--base", "nowhere"), "no folder, and no hub name"),
        (("--base", "/no/such/folder"), "no folder, and no hub name"),
        (("--tasks", "t2"), "without gold"),
        (("--tasks", "t9"), "no task t9"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(workspace, shop, tiny_t5, name, arguments, said):
    done = run_birdplay(
        workspace.home, "train", shop, "--base", tiny_t5, "--name", name, *arguments
    )
    assert done.returncode == 2
    assert said in done.stderr
    assert not (workspace.home / "models" / name).exists()


@pytest.fixture(scope="module")
def shop(add_sqlite):
    return add_sqlite(task("t1"), task("t2", None))


@pytest.fixture
def copy(tiny_t5, tmp_path):
    return shutil.copytree(tiny_t5, tmp_path / "copy")


def configure(folder, **fields):
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | fields))


def shard_as_pickle(folder):
    (folder / "model.safetensors").rename(folder / "a.bin")
    (folder / "model.safetensors.index.json").write_text('{"weight_map": {"w": "a.bin"}}')


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "pickle"),
        (shard_as_pickle, "pickle"),
        (lambda f: configure(f, model_type="gpt2"), "type gpt2, and not a T5"),
        (lambda f: (f / "config.json").unlink(), "no config.json"),
        (lambda f: (f / "config.json").write_text("["), "not a JSON object"),
        (lambda f: [each.unlink() for each in f.glob("tokenizer*")], "no tokenizer.json"),
        (lambda f: (f / "model.safetensors").write_text("cut"), "cannot be loaded"),
        (lambda f: configure(f, num_layers=3), "lacks weights"),
    ],
)
def test_a_folder_that_is_no_whole_t5_is_refused(copy, damage, said):
    from birdplay.solvers.t5.network import Network

    damage(copy)
    with pytest.raises(InputError, match=said):
        Network.load(locate(str(copy), copy))


def test_a_folders_own_code_and_decoding_are_ignored(copy):
    from birdplay.solvers.t5.network import Network

    (copy / "own.py").write_text(f"open({str(copy / 'ran')!r}, 'w')")
    classes = ("AutoConfig", "AutoModelForSeq2SeqLM", "AutoTokenizer")
    configure(copy, auto_map=dict.fromkeys(classes, "own.Own"), transformers_weights="own.bin")
    (copy / "generation_config.json").write_text('{"num_beams": 4, "no_repeat_ngram_size": 2}')
    decoding = Network.load(copy).model.generation_config
    assert not (copy / "ran").exists()
    assert not (decoding.num_beams or decoding.no_repeat_ngram_size)


def test_a_base_that_cannot_be_downloaded_is_named(tiny_t5, tmp_path):
    with (
        mock.patch("huggingface_hub.constants.HF_HUB_OFFLINE", True),
        pytest.raises(InputError, match="nobody/nothing is no folder, and cannot be downloaded"),
    ):
        locate("nobody/nothing", tmp_path)


def test_sql_survives_the_real_t5_tokenizer_once_it_is_extended(tiny_t5, tmp_path):
    import transformers

    from birdplay.solvers.t5.network import Network, cut
    from birdplay.training import vocabulary

    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained("google-t5/t5-small")
    except OSError:
        pytest.skip(NO_HUB)
    targets = ["select `a b` where x<=3 or y <> 2", "select 'Zoë  m² 北京 , x .' ~ '^\\d{2}'"]
    examples = [Example(key=each, input="a " * 1100, target=each) for each in targets]
    before = Network(Network.load(tiny_t5).model, tokenizer)
    assert vocabulary.misfits(before, examples).garbled_targets == tuple(targets)
    after, _ = vocabulary.extended(before, targets)
    after.tokenizer.save_pretrained(tmp_path)
    after.model.save_pretrained(tmp_path)
    after = Network.load(tmp_path)
    found = vocabulary.misfits(after, examples)
    assert (found.garbled_targets, found.long_inputs) == ((), tuple(targets))
    assert after.encode(["select name from users"]) == before.encode(["select name from users"])
    assert cut(after.encode(["a " * 1100])[0])[1023:] == [tokenizer.eos_token_id]


@pytest.mark.parametrize(("family", "kind"), [("t5", "bytes"), ("mt5", "pairs"), ("umt5", "pairs")])
def test_other_t5s_and_tokenizers_are_extended_too(tiny_t5, tmp_path, family, kind):
    import tokenizers
    import transformers

    from birdplay.solvers.t5.network import Network
    from birdplay.training import vocabulary

    tokenizer = transformers.ByT5Tokenizer()
    if kind == "pairs":
        known = {each: n for n, each in enumerate(["<pad>", "</s>", "<unk>", *"a1 ="])}
        backend = tokenizers.Tokenizer(tokenizers.models.BPE(known, [], unk_token="<unk>"))
        backend.decoder = tokenizers.decoders.Fuse()
        special = {"pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>"}
        tokenizer = transformers.TokenizersBackend(tokenizer_object=backend, **special)
    sizes = {"vocab_size": len(tokenizer), "d_model": 8, "d_ff": 8, "num_layers": 1}
    config = transformers.AutoConfig.for_model(family, **sizes)
    transformers.AutoModelForSeq2SeqLM.from_config(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    network, _ = vocabulary.extended(Network.load(locate(str(tmp_path), tmp_path)), ["`ë` <= 1"])
    assert not vocabulary.misfits(
        network, [Example(key="k", input="a", target="`ë` <= 1")]
    ).warnings
    assert network.write(["`ë`"], stop=lambda: True)[0].output_tokens == 1


def test_threads_share_batches_and_each_gets_its_own_answer():
    sizes, full = [], threading.Event()

    def answer(texts, _):
        sizes.append(len(texts))
        full.wait()
        return [each.upper() for each in texts]

    batcher, texts = Batcher(answer), [f"t{n}" for n in range(40)]
    with ThreadPoolExecutor(40) as pool:
        asked = pool.map(lambda text: batcher.ask(text, threading.Event())[0], texts)
        full.set()
        assert list(asked) == [each.upper() for each in texts]
    assert (sum(sizes), 1 < max(sizes) <= BATCH) == (40, True)


def test_a_cancel_stops_the_decoding():
    cancel = threading.Event()

    def answer(texts, stop):
        assert not stop()
        cancel.set()
        return [stop()]

    with pytest.raises(CancelledError):
        Batcher(answer).ask("?", cancel)


def test_without_the_extra_the_commands_say_how_to_get_it(workspace):
    with mock.patch.dict(sys.modules, torch=None):
        for arguments in (("train", "--base", "a/b", "--name", "m"), ("run", "--agent", "t5:a/b")):
            done = run_birdplay(workspace.home, *arguments, "demo")
            assert done.returncode == 2
            assert "birdplay[train]" in done.stderr


def test_the_app_plans_a_training_without_importing_torch(workspace, shop, tiny_t5, name):
    code = f"""
import sys, birdplay, birdplay.cli.commands
with birdplay.Workspace() as workspace:
    workspace.training.plan({shop!r}, base={str(tiny_t5)!r}, name={name!r})
    workspace.training.agents()
    workspace.training.remove({name!r})
print({{"torch", "transformers", "accelerate"}} & set(sys.modules))
"""
    found = subprocess.check_output([sys.executable, "-c", code], env=environment(workspace.home))
    assert found.strip() == b"set()"
