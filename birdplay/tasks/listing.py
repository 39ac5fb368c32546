"""A task as it is listed, and as it is shown in full."""

from dataclasses import dataclass
from typing import Self

from birdplay.tasks.bird_sql import evidence_of
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.selection import FACETS, Selection
from birdplay.tasks.task import Task


@dataclass(frozen=True)
class TaskSummary:
    """It gives nothing away to somebody who is going to play the task."""

    task: str
    """Its id, or `database/id` where the id repeats."""
    database: str
    category: str
    difficulty: str
    request: str
    has_gold: bool
    has_database: bool
    phases: int

    @classmethod
    def of(cls, dataset: Dataset, task: Task) -> "TaskSummary":
        return TaskSummary(
            task=dataset.index.short_name(task),
            database=task.selected_database,
            category=FACETS["category"](task),
            difficulty=FACETS["difficulty"](task),
            request=task.request,
            has_gold=bool(task.sol_sql),
            has_database=bool(dataset.find_database(task.selected_database)),
            phases=task.phase_count,
        )


@dataclass(frozen=True)
class LabelledTerm:
    term: str
    kind: str
    critical: bool
    clarification: str
    sql_snippet: str


@dataclass(frozen=True)
class TaskDetails(TaskSummary):
    clear_request: str
    evidence: str
    ambiguities: list[LabelledTerm]
    gold: list[str]
    follow_up: str
    follow_up_gold: list[str]

    @classmethod
    def of(cls, dataset: Dataset, task: Task) -> Self:
        second = task.phase(2) if task.phase_count == 2 else None
        costly = task.costly_ambiguities
        return cls(
            **vars(TaskSummary.of(dataset, task)),
            clear_request=task.query,
            evidence=evidence_of(task),
            ambiguities=[
                LabelledTerm(e.term, e.kind, e in costly, e.clarification, e.sql_snippet)
                for e in task.ambiguities
            ],
            gold=list(task.sol_sql),
            follow_up=second.request if second else "",
            follow_up_gold=list(second.gold) if second else [],
        )


def summaries(dataset: Dataset, selection: Selection) -> list[TaskSummary]:
    """A bare database has none, which is no error."""
    return [TaskSummary.of(dataset, e) for e in (selection.of(dataset) if dataset.tasks else ())]
