"""Give a T5's tokenizer what SQL needs, and find the texts that still do not fit it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import tokenizers
import transformers

from birdplay.settings import MAX_INPUT_TOKENS, MAX_TARGET_TOKENS
from birdplay.solvers.t5.network import Network
from birdplay.solvers.t5.record import Misfits
from birdplay.training.folder import Example

_LACKING = "<`{}^~\\"


def extended(network: Network, texts: Iterable[str]) -> tuple[Network, list[str]]:
    """With a token for each character that T5 lacks or the texts have, and those that are new."""
    characters = sorted({*_LACKING, *"".join(texts)} - {" "})
    tokenizer = network.tokenizer
    described = json.loads(tokenizer.backend_tokenizer.to_str()) if tokenizer.is_fast else None
    if described and described["model"]["type"] == "Unigram":
        known = tokenizer.get_vocab()
        added = [each for each in characters if each not in known]
        tokenizer = _with_pieces(tokenizer, described, added)
    else:
        encoded = zip(characters, network.encode(characters), strict=True)
        added = [each for each, ids in encoded if tokenizer.unk_token_id in ids[:-1]]
        tokenizer.add_tokens(added)
    if len(tokenizer) > network.model.get_input_embeddings().num_embeddings:
        network.model.resize_token_embeddings(len(tokenizer))
    return Network(network.model, tokenizer), added


def misfits(network: Network, examples: Sequence[Example]) -> Misfits:
    def unfit(texts: Mapping[str, str], most: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
        encoded = dict(zip(texts, network.encode([*texts.values()]), strict=True))
        too_long = (key for key, ids in encoded.items() if len(ids) > most)
        garbled = (key for key, ids in encoded.items() if network.decode(ids) != texts[key])
        return tuple(too_long), tuple(garbled)

    inputs = unfit({each.key: each.input for each in examples}, MAX_INPUT_TOKENS)
    targets = unfit({each.key: each.target for each in examples}, MAX_TARGET_TOKENS)
    return Misfits(
        long_inputs=inputs[0],
        garbled_inputs=inputs[1],
        long_targets=targets[0],
        garbled_targets=targets[1],
    )


def _with_pieces(tokenizer: Any, described: dict[str, Any], characters: list[str]) -> Any:
    """The characters become ordinary pieces, and nothing is normalised.

    An "added token" would gain a space after it, as in `< =`. Normalising would turn `m²` into
    `m2`, and two spaces into one, inside literals too.
    """
    vocabulary = described["model"]["vocab"]
    rarest = min(score for _, score in vocabulary)
    beyond = (each for each in described["added_tokens"] if each["id"] >= len(vocabulary))
    earlier = [each["content"] for each in sorted(beyond, key=lambda each: each["id"])]
    vocabulary += [[piece, rarest] for piece in (*earlier, *characters)]
    backend = tokenizers.Tokenizer.from_str(json.dumps(described | {"normalizer": None}))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    backend.decoder = tokenizers.decoders.Metaspace()
    # T5's own class would put its pre-tokenizer back whenever it is loaded.
    return transformers.TokenizersBackend(
        tokenizer_object=backend,
        eos_token=tokenizer.eos_token,
        pad_token=tokenizer.pad_token,
        unk_token=tokenizer.unk_token,
        model_input_names=["input_ids", "attention_mask"],
    )
