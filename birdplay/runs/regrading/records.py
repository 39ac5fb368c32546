"""What a regrade keeps of its parent and its golds. It is stored, so fields are only added."""

from collections.abc import Iterable

from pydantic import BaseModel

from birdplay.tasks.task import Task

OWN_GOLD = "The dataset"


class AcceptedGold(BaseModel, frozen=True):
    """One of the golds of a phase. An answer passes if it matches any."""

    task: str
    """The task's key."""
    phase: int = 1
    sql: tuple[str, ...]
    source: str
    """Such as “Ann’s dispute”, or the name of a file."""
    reason: str = ""
    order: bool | None = None
    """Whether the order of rows counts, where the gold's own text settles that."""
    tests: tuple[str, ...] = ()
    """The phase's check queries with the results that this gold gives."""

    def in_task(self, task: Task) -> Task:
        goal = task.follow_up if self.phase == 2 and task.follow_up else task
        ordered = {} if self.order is None else {"order": self.order}
        conditions = goal.conditions.model_copy(update=ordered)
        tests = self.tests or goal.test_cases
        own = {"sol_sql": self.sql, "conditions": conditions, "test_cases": tests}
        return task.model_copy(
            update=own if goal is task else {"follow_up": goal.model_copy(update=own)}
        )


def with_each_gold(task: Task, golds: Iterable[AcceptedGold], phase: int) -> list[Task]:
    """The task once for each gold of the phase, or as it is if the phase has none."""
    return [each.in_task(task) for each in golds if each.phase == phase] or [task]


class Before(BaseModel, frozen=True):
    """How an attempt stood in the parent. It is copied, so that a regrade outlives its parent."""

    case: str
    reward: float
    failure: str = ""
    """Its label."""
    judged_by: str = ""
    """The sources of the golds that judge it now, unless those are the dataset's."""


class Regrade(BaseModel, frozen=True):
    parent: str
    dataset_digest: str
    """The run's own digest covers the accepted golds as well, so it may be no dataset's."""
    played_digest: str
    """Of the dataset on which the answers were first given."""
    sources: tuple[str, ...] = ()
    """Where the accepted golds came from."""
