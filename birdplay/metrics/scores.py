"""The scores of one prediction. They are stored with runs, so a field may only be added."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Protocol

from pydantic import BaseModel

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

NEEDS_A_MODEL = "It needs a model for embeddings. Name one on the Set-up page."
NOT_ASKED_FOR = "It needs a model for embeddings, which a run calls only on request."


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """A row for each text. Raises `ServerError` if the model is out of order."""


class Technique(StrEnum):
    EXECUTION = "execution_accuracy"
    EXACT_EXACT = "exact_column_and_exact_cell"
    EXACT_PARTIAL = "exact_column_and_partial_cell"
    SEMANTIC_EXACT = "semantic_column_and_exact_cell"
    SEMANTIC_PARTIAL = "semantic_column_and_partial_cell"
    VALUE_SETS = "no_column_and_partial_cell"
    UNIFIED = "unified_column_and_semantic_row"

    @property
    def needs_embeddings(self) -> bool:
        return "semantic" in self.value

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Technique.EXECUTION: "All or nothing",
    Technique.EXACT_EXACT: "Columns by name, whole rows",
    Technique.EXACT_PARTIAL: "Columns by name, partial rows",
    Technique.SEMANTIC_EXACT: "Columns by meaning, whole rows",
    Technique.SEMANTIC_PARTIAL: "Columns by meaning, partial rows",
    Technique.VALUE_SETS: "Any column, partial rows",
    Technique.UNIFIED: "All columns, rows by meaning",
}


class Overlap(BaseModel, frozen=True):
    """SQLMorph's precision and recall of cells, and their harmonic mean. Or why there are none."""

    exp: float | None = None
    exr: float | None = None
    f1: float | None = None
    note: str | None = None
    exp_without_penalty: float | None = None
    """If extra columns did not count against it. Scores of the first releases lack it."""


class Scores(BaseModel, frozen=True, extra="allow"):
    """Any further metric's score is kept under its name, even once that metric is gone."""

    ex: int
    soft_f1: float
    techniques: dict[Technique, Overlap]

    def get(self, name: str) -> Any:
        """None if it was not measured."""
        return vars(self)[name] if name in vars(self) else (self.model_extra or {}).get(name)


class Speed(BaseModel, frozen=True):
    """Gold's time over the prediction's, or 0 for a wrong one."""

    executing: float = 0.0
    fetching: float = 0.0


class NotScoredError(Exception):
    """A technique cannot be used on these results. The message says why."""
