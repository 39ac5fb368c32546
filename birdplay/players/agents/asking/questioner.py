"""Who words a question about the candidates, and weighs the answer: a model or a script."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from birdplay.session.inquiry import Inquiry, Question
from birdplay.solvers.problem import Problem


class Ruling(NamedTuple):
    ruled_out: Sequence[int]
    reason: str


class Questioner(Protocol):
    """A model that gives no usable reply raises `ModelReplyError`."""

    def question(self, inquiry: Inquiry) -> Question | None:
        """One that has not been asked. None if the user could settle nothing more."""

    def ruling(self, inquiry: Inquiry) -> Ruling:
        """Which of the groups that are left the last answer contradicts."""


def differences(problem: Problem, ours: str, theirs: str) -> dict[str, tuple[str, str]]:
    """Each clause in which two queries differ, as the one and the other have it."""
    from birdplay.db.clauses import differing_clauses  # sqlglot is slow to import.

    return {
        each.label: ("".join(p.text for p in each.answer), "".join(p.text for p in each.gold))
        for each in differing_clauses(ours, theirs, problem.dialect)
    }
