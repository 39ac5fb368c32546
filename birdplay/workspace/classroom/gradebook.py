"""The gradebook: the boards of an assignment's tasks side by side, or a course's assignments."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from birdplay.session import rules
from birdplay.session.actions import Mode
from birdplay.session.assignment import AssignedTask, Assignment
from birdplay.store.guests import Guest
from birdplay.tasks.task import Task
from birdplay.workspace.classroom.board import Board, Standing

FIGURES = ("best", "first", "tries", "coins", "questions")


@dataclass(frozen=True)
class Mark:
    """One student's figures for a task, or their sums. None is not 0: nothing was attempted."""

    best: float | None = None
    first: float | None = None
    tries: int = 0
    coins: float | None = None
    """Spent in all the tries. c-Interact and answer files have none."""
    questions: int | None = None
    remarks: tuple[str, ...] = ()

    @classmethod
    def of(cls, standing: Standing) -> Self:
        if not (tries := standing.attempts):
            return cls(remarks=standing.remarks)
        played = [each for each in tries if not each.started.handed_in]
        return cls(
            max(each.view.state.reward for each in tries),
            tries[0].view.state.reward,
            len(tries),
            _sum(each.spent for each in played if each.started.mode is Mode.AGENTIC),
            _sum(len(each.questions) for each in played),
            standing.remarks,
        )

    @classmethod
    def total(cls, marks: Sequence[Self]) -> Self:
        best, first, tries, coins, questions = (
            _sum(getattr(each, figure) for each in marks) for figure in FIGURES
        )
        return cls(best, first, tries or 0, coins, questions)


class Column(NamedTuple):
    name: str
    possible: float
    """The greatest reward that it pays."""
    key: str
    """Its task's key, or its assignment's id."""


@dataclass(frozen=True)
class Row:
    guest: Guest
    marks: tuple[Mark, ...]
    """One for each column."""

    @property
    def student(self) -> str:
        return self.guest.name

    @property
    def total(self) -> Mark:
        return Mark.total(self.marks)


@dataclass(frozen=True)
class Gradebook:
    name: str
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    """By name."""
    is_course: bool = False
    """Whether its columns are assignments, and not tasks."""

    @classmethod
    def of_assignment(
        cls,
        assignment: Assignment,
        boards: Mapping[AssignedTask, Board],
        tasks: Mapping[AssignedTask, Task],
    ) -> Self:
        """`tasks` lacks those whose dataset has been removed."""
        columns = (
            Column(name, _possible(tasks.get(each), boards[each]), each.key)
            for each, name in zip(assignment.tasks, task_names(assignment), strict=True)
        )
        lines = zip(*(boards[each].standings for each in assignment.tasks), strict=True)
        rows = (Row(line[0].guest, tuple(map(Mark.of, line))) for line in lines)
        return cls(assignment.name, tuple(columns), tuple(rows))

    @classmethod
    def of_course(cls, books: Mapping[str, Self], guests: Sequence[Guest]) -> Self:
        """Each of the `books`, by its assignment's id, becomes one column."""
        names = _told_apart([each.name for each in books.values()])
        columns = map(Column, names, (each.possible for each in books.values()), books)
        totals = [{row.guest.id: row.total for row in each.rows} for each in books.values()]
        rows = (
            Row(guest, tuple(each.get(guest.id, Mark()) for each in totals))
            for guest in guests
            if any(guest.id in each for each in totals)
        )
        return cls("Course", tuple(columns), tuple(rows), is_course=True)

    @property
    def possible(self) -> float:
        return _sum(each.possible for each in self.columns) or 0.0

    def mark(self, student: str, column: str) -> Mark:
        """By their names. One that is not there is a `KeyError`."""
        marks = {each.student: each.marks for each in self.rows}[student]
        return dict(zip((each.name for each in self.columns), marks, strict=True))[column]


def task_names(assignment: Assignment) -> list[str]:
    """Each task's id, with its database or its dataset where that alone would not tell it."""
    tasks = assignment.tasks
    ways = [e.name for e in tasks], [e.task for e in tasks], [e.key for e in tasks]
    return [next(w[at] for w in ways if w.count(w[at]) == 1) for at in range(len(tasks))]


def _told_apart(names: Sequence[str]) -> list[str]:
    return [
        f"{name} ({names[: at + 1].count(name)})" if names.count(name) > 1 else name
        for at, name in enumerate(names)
    ]


def _possible(task: Task | None, board: Board) -> float:
    copies = (try_.started.task for each in board.standings for try_ in each.sessions)
    phases = task.phase_count if (task := task or next(copies, None)) else 0
    return _sum(rules.pay(Mode.AGENTIC, phase + 1, 0) for phase in range(phases)) or 0.0


def _sum(figures: Iterable[float | None]) -> Any:
    given = [each for each in figures if each is not None]
    return round(sum(given), 2) if given else None
