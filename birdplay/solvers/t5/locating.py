"""Find the folder of a T5 from its name, and check it, all without importing torch."""

import importlib.util
import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from birdplay.errors import FileError, InputError, did_you_mean
from birdplay.extras import needs_extra
from birdplay.solvers.t5.record import RECORD_FILE, record_in
from birdplay.tasks.textfiles import read_text

USUAL_BASE = "google-t5/t5-small"
MODEL_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,62}[A-Za-z0-9_])?")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_OLD_HUB_NAMES = {f"t5-{size}" for size in ("small", "base", "large", "3b", "11b")}
_FAMILY = ("t5", "mt5", "umt5")
_WEIGHTS, _SHARDS = "model.safetensors", "model.safetensors.index.json"
_TOKENIZERS = ("tokenizer.json", "tokenizer_config.json", "spiece.model")
_DOWNLOADED = [
    *("config.json", "generation_config.json", RECORD_FILE, "model*.safetensors", _SHARDS),
    *(*_TOKENIZERS, "special_tokens_map.json", "added_tokens.json", "vocab.json", "merges.txt"),
]


def why_no_t5() -> str | None:
    if all(map(importlib.util.find_spec, ("torch", "transformers", "accelerate"))):
        return None
    return needs_extra("Training or playing a T5", "train")


def trained_folders(trained: Path) -> dict[str, Path]:
    """Those of the home, finished or not, by their names in lower case."""
    return {each.parent.name.lower(): each.parent for each in trained.glob(f"*/{RECORD_FILE}")}


def is_foreign(name: str) -> bool:
    """Whether it could stand for a download, or for a folder that is not the home's."""
    return not MODEL_NAME.fullmatch(name) or name in _OLD_HUB_NAMES or os.path.isdir(name)  # noqa: PTH112


def full_name(name: str, trained: Path) -> str:
    """A name that means the same from any folder. A trained model comes before a folder."""
    if problem := why_no_t5():
        raise InputError(problem)
    known = trained_folders(trained)
    if own := known.get(name.lower()):
        return own.name
    if os.path.isdir(path := os.path.expanduser(name)):  # noqa: PTH111, PTH112 (they never raise)
        return str(Path(path).resolve())
    if name in _OLD_HUB_NAMES:
        return f"google-t5/{name}"
    if _HUB_NAME.fullmatch(name):
        return name
    raise InputError(
        f"{name!r} is no model that was trained here, no folder, and no hub name such as "
        f"{USUAL_BASE}.{did_you_mean(name, (each.name for each in known.values()))}"
    )


def is_on_the_hub(full_name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(full_name))


def locate(name: str, trained: Path) -> Path:
    """The folder of a whole T5, which is downloaded if need be."""
    name = full_name(name, trained)
    folder = _downloaded(name) if is_on_the_hub(name) else trained / name
    if (record := record_in(folder)) and not record.finished:
        raise InputError(f"The training of {name} is not finished. Resume it first.")
    _check_family(name, folder)
    shards = _json(folder / _SHARDS).get("weight_map") if (folder / _SHARDS).is_file() else None
    files = {str(each) for each in shards.values()} if isinstance(shards, dict) else {_WEIGHTS}
    if not all(each.endswith(".safetensors") and (folder / each).is_file() for each in files):
        raise InputError(
            f"{name} has no {_WEIGHTS}. Weights in any other form are not read, since a pickle "
            "can run code. Save them again with a recent transformers."
        )
    if not any((folder / each).is_file() for each in _TOKENIZERS):
        raise InputError(f"{name} has no tokenizer.json. Save its tokenizer in the same folder.")
    return folder


def config_of(folder: Path) -> dict[str, Any]:
    return _json(folder / "config.json")


def _check_family(name: str, folder: Path) -> None:
    if not (folder / "config.json").is_file():
        raise InputError(f"{name} is no model: it has no config.json.")
    if (family := config_of(folder).get("model_type")) not in _FAMILY:
        raise InputError(f"{name} is a model of the type {family}, and not a T5 like {USUAL_BASE}.")


def _json(path: Path) -> dict[str, Any]:
    try:
        return TypeAdapter(dict[str, Any]).validate_json(read_text(path))
    except ValidationError:
        raise FileError(path, "it is not a JSON object.") from None


@cache
def _downloaded(name: str) -> Path:
    """Its configuration comes first, so that no gigabytes are fetched only to be refused."""
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        _check_family(name, Path(hf_hub_download(name, "config.json")).parent)
        return Path(snapshot_download(name, allow_patterns=_DOWNLOADED))
    except InputError:
        raise
    except Exception as error:  # Its HTTP library's errors come through as they are.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(f"{name} is no folder, and cannot be downloaded: {reason}") from None
