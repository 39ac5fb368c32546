"""Load a T5 and let it write. Importing this imports torch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
import transformers

from birdplay.errors import InputError
from birdplay.settings import MAX_INPUT_TOKENS, MAX_TARGET_TOKENS
from birdplay.solvers.t5.locating import config_of

# By these, a configuration can have other code or other files loaded.
_NOT_HEEDED = ("auto_map", "transformers_weights", "quantization_config", "implementation")


class Written(NamedTuple):
    sql: str
    input_tokens: int
    output_tokens: int
    input_was_cut: bool
    ended: bool
    """Whether the model ended the text itself."""


@dataclass(frozen=True)
class Network:
    model: Any
    tokenizer: Any

    @classmethod
    def load(cls, folder: Path) -> Self:
        """The folder has been checked by `locate`. It yields only weights and a vocabulary."""
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        heeded = {k: v for k, v in config_of(folder).items() if not k.endswith(_NOT_HEEDED)}
        safely = {"local_files_only": True, "trust_remote_code": False}
        try:
            config = transformers.AutoConfig.for_model(**heeded)
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, config=config, **safely)
            model, loading = transformers.AutoModelForSeq2SeqLM.from_pretrained(
                folder,
                config=config,
                use_safetensors=True,
                dtype=torch.float32,
                output_loading_info=True,
                **safely,
            )
        except Exception as error:  # A damaged file raises the errors of several libraries.
            reason = " ".join(str(error).split())
            raise InputError(f"The model in {folder} cannot be loaded: {reason}") from None
        if missing := loading["missing_keys"]:
            raise InputError(f"The model in {folder} lacks weights, such as {min(missing)}.")
        if None in (tokenizer.pad_token_id, tokenizer.eos_token_id):
            raise InputError(f"The tokenizer in {folder} lacks a token for padding or for the end.")
        start = getattr(config, "decoder_start_token_id", None)
        config = model.config
        config.decoder_start_token_id = tokenizer.pad_token_id if start is None else start
        config.pad_token_id, config.eos_token_id = tokenizer.pad_token_id, tokenizer.eos_token_id
        # Greedy, whatever its makers prefer: a ban on repeats, for one, would break SQL.
        longest = model.generation_config.max_new_tokens or MAX_TARGET_TOKENS
        model.generation_config = transformers.GenerationConfig(
            max_new_tokens=min(longest, MAX_TARGET_TOKENS),
            decoder_start_token_id=config.decoder_start_token_id,
            pad_token_id=config.pad_token_id,
            eos_token_id=config.eos_token_id,
        )
        return cls(model, tokenizer)

    def on_best_device(self) -> Self:
        self.model.to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        return self

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Whole, each with the token that ends it."""
        encoded = self.tokenizer(list(texts), add_special_tokens=False)["input_ids"]
        return [[*ids, self.tokenizer.eos_token_id] for ids in encoded]

    def decode(self, ids: Sequence[int]) -> str:
        # The clean-up would take the spaces from before punctuation, inside literals too.
        plainly = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        known = len(self.tokenizer)  # A T5 has spare rows of embeddings.
        return str(self.tokenizer.decode([each for each in ids if each < known], **plainly)).strip()

    def write(
        self, inputs: Sequence[str], stop: Callable[[], bool] = lambda: False
    ) -> list[Written]:
        """As one batch. Once `stop` holds, what has been written so far is given."""
        encoded = self.encode(inputs)
        batch = self.tokenizer.pad({"input_ids": list(map(cut, encoded))}, return_tensors="pt")
        rows = self.model.generate(
            **batch.to(self.model.device),
            use_cache=True,
            stopping_criteria=[lambda ids, *_, **__: ids.new_full((len(ids),), stop()).bool()],
        )
        return list(map(self._written, encoded, rows[:, 1:].tolist()))

    def _written(self, given: list[int], row: list[int]) -> Written:
        ended = self.tokenizer.eos_token_id in row
        own = row[: row.index(self.tokenizer.eos_token_id) + 1] if ended else row
        was_cut = len(given) > MAX_INPUT_TOKENS
        return Written(self.decode(own), len(cut(given)), len(own), was_cut, ended)


def cut(ids: list[int]) -> list[int]:
    """An input is cut on the right, and keeps the token that ends it."""
    return [*ids[:-1][: MAX_INPUT_TOKENS - 1], ids[-1]]
