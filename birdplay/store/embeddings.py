"""Embeddings that have been paid for once. They have a file of their own, which may be deleted."""

import contextlib
import hashlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from birdplay.errors import ModelError, ServerError
from birdplay.tasks.textfiles import storable

_SAVED_AT_ONCE = 512


@dataclass(frozen=True)
class CachedEmbedder:
    path: Path
    model: str
    """With its server, since two may give one name to different models."""
    compute: Callable[[Sequence[str]], list[list[float]]]

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        texts = list(map(storable, texts))
        keys = {text: hashlib.sha256(f"{self.model}\0{text}".encode()).digest() for text in texts}
        found: dict[str, bytes] = {}
        with self._open() as cache:
            for text, key in keys.items():
                for (vector,) in cache.execute("SELECT vector FROM vectors WHERE key = ?", (key,)):
                    found[text] = vector
            unknown = [text for text in keys if text not in found]
            for start in range(0, len(unknown), _SAVED_AT_ONCE):
                batch = unknown[start : start + _SAVED_AT_ONCE]
                vectors = [np.array(each, np.float32) for each in self.compute(batch)]
                if not all(np.isfinite(each).all() for each in vectors):
                    raise ModelError("The model sent embeddings that are not finite numbers.")
                found.update(zip(batch, (each.tobytes() for each in vectors), strict=True))
                with cache:
                    rows = [(keys[text], found[text]) for text in batch]
                    cache.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)
        if len(set(map(len, found.values()))) > 1:
            raise ModelError(
                f"The model’s embeddings vary in length. Delete {self.path} and retry."
            )
        return np.array([np.frombuffer(found[text], np.float32) for text in texts])

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(sqlite3.connect(self.path, timeout=30)) as cache:
                cache.execute("CREATE TABLE IF NOT EXISTS vectors (key PRIMARY KEY, vector)")
                yield cache
        except sqlite3.Error as error:
            raise ServerError(f"{self.path} cannot be used ({error}). It may be deleted.") from None
