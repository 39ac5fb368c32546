"""Write tasks as the official harness reads them. It is stricter than birdplay about their form."""

import copy
from collections.abc import Sequence
from typing import Any

from birdplay.tasks import fields
from birdplay.tasks.official_ids import OWN_ID_FIELD, ids_of
from birdplay.tasks.task import FollowUp, Phase, Task
from birdplay.tasks.textfiles import Record


def official_records(records: Sequence[Record]) -> list[Record]:
    tasks = [Task.model_validate(record) for record in records]
    ids, written = ids_of(tasks), copy.deepcopy(list(records))
    for task, record in zip(tasks, written, strict=True):
        if task.amb_user_query:
            _complete(record, task)
        if task.key in ids:
            _put(record, "instance_id", ids[task.key])
            record[OWN_ID_FIELD] = task.instance_id
    return written


def _complete(record: Record, task: Task) -> None:
    """The harness looks these up with no default, and takes a lone text for a list of letters."""
    for name in ("instance_id", "selected_database", "amb_user_query"):
        _put(record, name, getattr(task, name))
    for name in ("sol_sql", "preprocess_sql", "clean_up_sqls"):
        _put(record, name, list(getattr(task, name)))
    _ensure(_ensure(record, "user_query_ambiguity", {}), "critical_ambiguity", [])
    for each, read in zip(
        _ensure(record, "knowledge_ambiguity", []), task.knowledge_ambiguity, strict=True
    ):
        if len(read.deleted_knowledge) < 2:
            _put(each, "deleted_knowledge", next(iter(read.deleted_knowledge), None))
    _ensure(_ensure(record, "conditions", {}), "distinct", False)
    _complete_tests(record, task, task.phase(1))
    if task.follow_up and task.phase_count == 2:
        _complete_tests(_ensure(record, "follow_up", {}), task.follow_up, task.phase(2))


def _complete_tests(record: Record, goal: Task | FollowUp, phase: Phase) -> None:
    """The ADK runs them unless the category is exactly Query, which is its default."""
    if goal.test_cases:
        _put(record, "test_cases", list(goal.test_cases))
        _put(record, "category", "Management" if phase.tests else "Query")


def _put(record: Record, name: str, value: object) -> None:
    """Under exactly that name, whatever letter case the record had for it."""
    for other in [key for key in record if key != name and key.strip().lower() == name]:
        del record[other]
    record[name] = value


def _ensure(record: Record, name: str, default: Any) -> Any:
    _put(record, name, fields.get(record, [name]) or default)
    return record[name]
