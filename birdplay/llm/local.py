"""Embeddings from an ONNX model on this computer. It needs the extra called `embeddings`."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from birdplay.errors import CancelledError, InputError, ModelError
from birdplay.extras import needs_extra
from birdplay.llm.client import CallContext

_PREFIX = "local"
_USUAL_MODEL = "Xenova/all-MiniLM-L6-v2"
_MOST_TOKENS = 256
_AT_ONCE = 32


def local_model(name: str) -> str | None:
    """The hub's name or the folder that `local` or `local:NAME` stands for."""
    prefix, _, model = name.partition(":")
    return (model.strip() or _USUAL_MODEL) if prefix.strip().lower() == _PREFIX else None


def embed_locally(model: str, texts: Sequence[str], context: CallContext) -> list[list[float]]:
    """The mean of each text's tokens, as sentence-transformers models are trained to be read."""
    import numpy as np

    tokenizer, session = _load(model)
    vectors: list[list[float]] = []
    for start in range(0, len(texts), _AT_ONCE):
        if context.cancel.is_set():
            raise CancelledError
        encoded = tokenizer.encode_batch(list(texts[start : start + _AT_ONCE]))
        ids = np.array([each.ids for each in encoded], dtype=np.int64)
        mask = np.array([each.attention_mask for each in encoded], dtype=np.int64)
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = session.run(None, {each.name: offered[each.name] for each in session.get_inputs()})
        vectors += ((states[0] * mask[..., None]).sum(1) / mask.sum(1, keepdims=True)).tolist()
    return vectors


@cache
def _load(model: str) -> tuple[Any, Any]:
    try:
        import onnxruntime
        from tokenizers import Tokenizer

        files = [_file(model, "tokenizer.json"), _file(model, "onnx/model.onnx")]
    except ImportError:
        raise InputError(needs_extra("A local model for embeddings", "embeddings")) from None
    try:
        tokenizer = Tokenizer.from_file(files[0])
        tokenizer.enable_padding()
        tokenizer.enable_truncation(_MOST_TOKENS)
        session = onnxruntime.InferenceSession(files[1], providers=["CPUExecutionProvider"])
        return tokenizer, session
    except Exception as error:  # Neither library has errors of a class of its own.
        raise ModelError(f"The model {model} cannot be loaded: {error}") from None


def _file(model: str, name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if (folder := Path(model).expanduser()).is_dir():
        for path in (folder / name, folder / Path(name).name):
            if path.is_file():
                return str(path)
        raise InputError(f"The model’s folder {folder} has no {name}.")
    try:
        known = try_to_load_from_cache(model, name)
        return known if isinstance(known, str) else hf_hub_download(model, name)
    except Exception as error:  # Its HTTP library's errors come through as they are.
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(f"{model} is no folder, and cannot be downloaded: {reason}") from None
