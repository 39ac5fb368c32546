"""What an experiment with a model finds for one task. It is stored, so fields are only added."""

from collections.abc import Set
from enum import StrEnum
from typing import Any, NamedTuple, Self

from pydantic import BaseModel

from birdplay.llm.usage import Usage
from birdplay.metrics.bird import harmonic_mean
from birdplay.tasks.lineage import Variant

_MOST_NAMED = 20


class Linker(StrEnum):
    FULL = "full"
    TCSL = "tcsl"
    SCSL = "scsl"

    @property
    def label(self) -> str:
        return "Full schema" if self is Linker.FULL else self.upper()


class LinkScores(NamedTuple):
    precision: float
    recall: float
    f1: float
    fpr: float
    """The share of the kept columns that are not needed."""
    slr: float
    """1 if no needed column was missed."""


class Finding(BaseModel, frozen=True):
    task: str
    """Its key."""
    question: str
    usage: Usage = Usage()
    unreadable: int = 0
    """How many of the model's replies could not be read."""

    @property
    def identity(self) -> tuple[str, ...]:
        return (self.task,)


class Linked(Finding, frozen=True):
    """The columns that one linker kept, against those that the gold needs, as `table.column`."""

    variant: Variant
    linker: Linker
    needed: tuple[str, ...]
    missed: tuple[str, ...]
    kept: int
    extra: tuple[str, ...]
    """The first few that were kept and are not needed."""

    @classmethod
    def of(cls, needed: Set[str], kept: Set[str], **fields: Any) -> Self:
        missed, extra = sorted(needed - kept), sorted(kept - needed)[:_MOST_NAMED]
        named = {"needed": sorted(needed), "missed": missed, "extra": extra, "kept": len(kept)}
        return cls.model_validate(fields | named)

    @property
    def identity(self) -> tuple[str, ...]:
        return self.task, self.variant, self.linker

    @property
    def scores(self) -> LinkScores:
        """A linker that kept nothing has neither precision nor false positives."""
        right = len(self.needed) - len(self.missed)
        precision, recall = right / (self.kept or 1), right / len(self.needed)
        wrong = (self.kept - right) / (self.kept or 1)
        f1 = harmonic_mean(precision, recall)
        return LinkScores(precision, recall, f1, wrong, float(not self.missed))


class Controlled(Finding, frozen=True):
    """DIN-SQL on an expanded question, and then on its seed's question with the same links."""

    joins: int
    seed: str
    seed_question: str
    links: tuple[str, ...]
    expanded_sql: str
    expanded_ex: int
    control_sql: str
    control_ex: int


class Estimate(NamedTuple):
    """What an experiment has yet to do. What is stored is not done again."""

    tasks: int
    left: int
    calls: int

    def __str__(self) -> str:
        if not self.left:
            return f"Nothing is left to do. Tasks done: {self.tasks:,}."
        calls = f"{self.calls:,}" if self.calls else "none"
        return f"Tasks to do: {self.left:,} of {self.tasks:,}. Calls to a model: {calls}."
