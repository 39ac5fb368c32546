"""The fields of a task that are withheld from the public files, and arrive by email."""

from birdplay.tasks import fields
from birdplay.tasks.checks import CHECKS_FIELD
from birdplay.tasks.task import FileRecord, Task

FIELDS = ("sol_sql", "test_cases", "external_knowledge")
AS_FOR_SQLITE = "sqlite_sol_sql"
"""Holds the gold as it was before it was translated for PostgreSQL."""
Gold = dict[tuple[str, ...], tuple[str | int, ...]]
"""By each field's path in the record. Empty fields are left out."""


def gold_of(task: FileRecord) -> Gold:
    goals = {(): task, ("follow_up",): getattr(task, "follow_up", None)}
    return {
        (*above, name): value
        for above, goal in goals.items()
        for name in FIELDS
        if (value := getattr(goal, name, ()))
    }


def with_later_gold(task: Task, now: Task | None) -> Task:
    """The task as it is `now`, if that has only gained gold or written answers. Else the copy."""
    if now and _hidden(task) < _hidden(now) and _public(task) == _public(now):
        return now
    return task


def _hidden(task: Task) -> set[object]:
    answered = (number for number in (1, 2) if task.phase(number).written_answers)
    return {*gold_of(task).items(), *answered}


def _public(task: Task) -> object:
    record = task.model_dump()
    # A Spider task's difficulty, and whether order counts, come with its gold.
    with_gold = (CHECKS_FIELD, AS_FOR_SQLITE, "difficulty_tier", "conditions")
    for name in (*FIELDS, *with_gold, "written_answers"):
        fields.put(record, (name,), None)
        fields.put(record, ("follow_up", name), None)
    return record
