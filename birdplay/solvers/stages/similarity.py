"""How alike two texts are: by their embeddings, or else by their spelling."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from birdplay.metrics.scores import Embedder
from birdplay.settings import MAX_EMBEDDED_CHARACTERS


def cosines(
    rows: Sequence[str], columns: Sequence[str], embedder: Embedder | None
) -> NDArray[np.float64]:
    """From 0 to 1, for each text of `rows` with each of `columns`."""
    if not (rows and columns):
        return np.zeros((len(rows), len(columns)))
    if embedder is None:
        # Embeddings of unrelated texts are not at right angles either, and cosines get multiplied.
        return (1 + _shared_grams(rows, columns)) / 2
    vectors = embedder.embed([each[:MAX_EMBEDDED_CHARACTERS] for each in (*rows, *columns)])
    vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return np.array(vectors[: len(rows)] @ vectors[len(rows) :].T, np.float64).clip(0)


def nearest(scores: NDArray[np.float64], most: int) -> list[int]:
    """The places of the highest scores of each row, each place once and in order."""
    return sorted(set(np.argsort(-scores, axis=1, kind="stable")[:, :most].ravel().tolist()))


def _shared_grams(rows: Sequence[str], columns: Sequence[str]) -> NDArray[np.float64]:
    """The cosines of the texts' sets of 3-grams."""
    others = list(map(_grams, columns))
    return np.array(
        [
            [len(own & other) / (len(own) * len(other) or 1) ** 0.5 for other in others]
            for own in map(_grams, rows)
        ]
    )


def _grams(text: str) -> set[str]:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())
    return {f" {word} "[start : start + 3] for word in words for start in range(len(word))}
