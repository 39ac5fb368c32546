"""The real TRL trains a tiny random model for a step on each kind of exported file."""

import json
import math
from importlib.resources import files

import pytest

from tests.model_server import calls, says
from tests.support import task

GOLD = "SELECT name FROM items"
TINY = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Both libraries would report their use to Hugging Face."""
    pytest.importorskip("trl")
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.fixture(scope="module")
def shop(add_sqlite):
    return add_sqlite(task(), task("t2", "SELECT id FROM items"))


@pytest.fixture
def load(tmp_path):
    import datasets

    def load_(examples):
        path = tmp_path / "train.jsonl"
        path.write_bytes(examples) if isinstance(examples, bytes) else examples.write(path)
        return datasets.load_dataset(
            "json", data_files=str(path), split="train", cache_dir=str(tmp_path / "cache")
        )

    return load_


@pytest.fixture
def train(tmp_path):
    """Gives the texts that the trainer made of the first example, by their columns."""
    import tokenizers
    import transformers
    import trl

    def train_(method, dataset, template="qwen3", **more):
        model = tokenizers.Tokenizer(tokenizers.models.BPE())
        model.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
        model.decoder = tokenizers.decoders.ByteLevel()
        alphabet = tokenizers.pre_tokenizers.ByteLevel.alphabet()
        trainer = tokenizers.trainers.BpeTrainer(initial_alphabet=alphabet, show_progress=False)
        model.train_from_iterator([json.dumps(dataset.to_list())], trainer)
        tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_object=model, eos_token="<|im_end|>", pad_token="<|pad|>"
        )
        tokenizer.chat_template = (files(trl) / "chat_templates" / f"{template}.jinja").read_text()
        config = transformers.LlamaConfig(vocab_size=len(tokenizer), **TINY)
        transformers.LlamaForCausalLM(config).save_pretrained(tmp_path / "tiny")
        settings = getattr(trl, f"{method}Config")(
            tmp_path / "out",
            max_steps=1,
            max_length=None,
            use_cpu=True,
            bf16=False,
            save_strategy="no",
            report_to=[],
            **more,
        )
        trainer = getattr(trl, f"{method}Trainer")(
            str(tmp_path / "tiny"), args=settings, train_dataset=dataset, processing_class=tokenizer
        )
        assert 0 < trainer.train().training_loss < math.inf
        first = trainer.train_dataset[0]
        return {name: tokenizer.decode(ids) for name, ids in first.items() if name.endswith("_ids")}

    return train_


def test_t5_pairs(workspace, shop, load, train):
    dataset = load(workspace.training_examples(shop))
    texts = train("SFT", dataset.rename_columns({"input": "prompt", "target": "completion"}))
    assert texts["input_ids"].endswith(f"id , name , price{GOLD.lower()}<|im_end|>")


def test_chats(workspace, shop, load, train):
    chats = load(workspace.training_examples(shop, format="chat"))
    texts = train("SFT", chats, assistant_only_loss=True)
    assert f"```sql\n{GOLD}\n```<|im_end|>" in texts["input_ids"]


def sessions(workspace, server, shop):
    asks = calls("ask_user", question="Which?")
    server.will(asks, calls("give_up"), asks, calls("submit_sql", "By name.", sql=GOLD))
    return workspace.run(shop, agent="model:m", tasks=["t1"], trials=2, workers=1)


def test_the_chats_of_a_run(workspace, model_server, shop, load, train):
    run = sessions(workspace, model_server, shop)
    text = train("SFT", load(workspace.runs.export(run, "chat").content))["input_ids"]
    assert '{"name": "ask_user", "arguments": {"question": "Which?"}}' in text
    assert '"name": "get_schema"' in text
    assert "null" not in text


def test_pairs_of_single_turns(workspace, model_server, shop, load, train):
    model_server.will(says("SELECT 1"), says(GOLD))
    run = workspace.run(shop, agent="model:m", mode="single", tasks=["t1"], trials=2, workers=1)
    texts = train("DPO", load(workspace.training_examples(shop, run=run)))
    assert (GOLD in texts["chosen_ids"], "SELECT 1" in texts["rejected_ids"]) == (True, True)


@pytest.mark.parametrize("template", ["qwen2_5", "qwen3"])
def test_pairs_of_sessions(workspace, model_server, shop, load, train, template):
    run = sessions(workspace, model_server, shop)
    texts = train("DPO", load(workspace.training_examples(shop, run=run)), template)
    assert '"arguments": {"question": "Which?"}}' in texts["prompt_ids"]
    assert f'"arguments": {{"sql": "{GOLD}"}}}}' in texts["chosen_ids"]
    assert '"give_up", "arguments": {}}' in texts["rejected_ids"]
    assert "null" not in texts["prompt_ids"]
