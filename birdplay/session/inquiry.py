"""What a solver asked about its candidates. It is stored, so fields are only added."""

from collections.abc import Iterator, Sequence
from string import ascii_uppercase
from typing import TYPE_CHECKING, Self

from pydantic import BaseModel

from birdplay.session.actions import Tool
from birdplay.session.trace import Trace

if TYPE_CHECKING:
    from birdplay.session.view import Step

LETTERS = ascii_uppercase
"""What the groups are called, by rank."""


class Group(BaseModel, frozen=True):
    """The candidates that give one result."""

    sql: str
    """The one that stands for them all."""
    votes: int


class Question(BaseModel, frozen=True):
    about: str
    """The point of disagreement, in the user's words."""
    between: tuple[int, int]
    """The ranks of two groups that differ on that point."""
    text: str
    answer: str = ""
    ruled_out: tuple[int, ...] | None = None
    """The ranks of the groups that the answer contradicts. None until it has been weighed."""
    reason: str = ""


class Inquiry(BaseModel, frozen=True):
    """Each move holds it as it then stood."""

    trace: Trace
    scripted: bool
    """A script worded the questions and weighed the answers, and no model."""
    groups: tuple[Group, ...]
    """By rank: the solver's own choice is the first."""
    questions: tuple[Question, ...] = ()
    outcome: str = ""
    """Why it asked no more, and what it did then. Blank while it goes on."""

    @property
    def ruled_out(self) -> set[int]:
        return {rank for each in self.questions for rank in each.ruled_out or ()}

    @property
    def left(self) -> list[int]:
        return sorted(set(range(len(self.groups))) - self.ruled_out)

    @property
    def submitted(self) -> int | None:
        return self.left[0] if self.outcome and self.left else None

    def with_question(self, question: Question) -> Self:
        return self.model_copy(update={"questions": (*self.questions, question)})

    def with_last(self, **fields: object) -> Self:
        """The same, with those fields of its last question."""
        *earlier, last = self.questions
        return self.model_copy(update={"questions": (*earlier, last.model_copy(update=fields))})

    def ended(self, outcome: str) -> Self:
        return self.model_copy(update={"outcome": outcome})


def inquiries(steps: Sequence["Step"]) -> dict[str, Inquiry]:
    """Each as it stands after the steps, by the id of its trace."""
    return {each.trace.id: each for step in steps for each in _after(step)}


def _after(step: "Step") -> Iterator[Inquiry]:
    """A move is stored before the user answers it."""
    for each in step.inquiries:
        is_answered = step.tool is Tool.ASK_USER and step.accepted and not each.outcome
        yield each.with_last(answer=step.observation) if is_answered else each


def lettered(ranks: Sequence[int]) -> str:
    """Such as "A, C and D"."""
    *most, last = (LETTERS[rank] for rank in ranks)
    return f"{', '.join(most)} and {last}" if most else last
