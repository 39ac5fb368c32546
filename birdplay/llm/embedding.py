"""A model for embeddings, whether it is on a server or on this computer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from birdplay.llm.client import CallContext


@dataclass(frozen=True)
class EmbeddingModel:
    name: str
    address: str
    """Blank for a local one."""
    embed: Callable[[Sequence[str], CallContext], list[list[float]]]
