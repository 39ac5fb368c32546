"""Read predictions in either official form, and match them to tasks."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from birdplay.errors import FileError, InputError
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import FileRecord, Task
from birdplay.tasks.task_file import TaskReference, some
from birdplay.tasks.textfiles import Record, read_records, validate

Keys = Literal["id", "position"]
_Entry = tuple[tuple[str, ...], str]
"""The SQL, of which there may be none, and the database that it names."""
_SEPARATOR = "----- bird -----"
_LINE_FIELDS = {"pred_sqls", "instance_id"}
# The official harness's only mark of follow-up SQL, as in sql_results_fu_debug.jsonl.
_FOLLOW_UP_NAME = re.compile(r"_fu(?![a-z])", re.IGNORECASE)


class _Prediction(FileRecord):
    pred_sqls: tuple[str, ...] = ()

    @field_validator("pred_sqls", mode="before")
    @classmethod
    def _only_texts(cls, value: Any) -> list[str]:
        values = value if isinstance(value, list) else [value]
        return [each for each in values if isinstance(each, str)]


@dataclass(frozen=True)
class Predictions:
    by_task: dict[str, tuple[str, ...]]
    warnings: list[str]
    phase: int = 1


@dataclass(frozen=True)
class _Reading:
    """A keyed file, with its keys taken in one way."""

    by_task: dict[str, tuple[str, ...]]
    strays: list[str]
    clash: str | None
    """A prediction that names another database than its task's."""


def read_predictions(
    path: Path, dataset: Dataset, keys: Keys | None, phase: int | None = None
) -> Predictions:
    """With no `phase`, the file's name tells it."""
    if phase not in (None, 1, 2):
        raise InputError(f"The phase must be 1 or 2, not {phase}.")
    read = _read(path, dataset, keys)
    follow_ups = any(task.phase_count == 2 for task in dataset.tasks)
    if phase == 2 and not follow_ups:
        raise InputError(f"No task of {dataset.name} has a follow-up, so there is no phase 2.")
    if phase is None and follow_ups and _FOLLOW_UP_NAME.search(f"{path.parent.name}/{path.name}"):
        note = (
            "The name of the file or its folder has _fu, so it was graded against the follow-ups."
        )
        return Predictions(read.by_task, [*read.warnings, note], 2)
    return replace(read, phase=phase or 1)


def _read(path: Path, dataset: Dataset, keys: Keys | None) -> Predictions:
    records = list(read_records(path))
    names = {name.strip().lower() for _, record in records for name in record}
    if len(records) == 1 and names and names.isdisjoint(_LINE_FIELDS):
        return _of_object(records[0][1], path, dataset, keys)
    return _of_lines(records, path, dataset, keys or "id")


def _of_lines(
    records: list[tuple[int, Record]], path: Path, dataset: Dataset, keys: Keys
) -> Predictions:
    by_task: dict[str, tuple[str, ...]] = {}
    lines: dict[str, int] = {}
    strays = []
    for position, (line, record) in enumerate(records):
        if "pred_sqls" not in (name.strip().lower() for name in record):
            raise FileError(path, "the field pred_sqls is missing.", line)
        texts = validate(_Prediction, record, path, line).pred_sqls
        if keys == "id":
            reference = validate(TaskReference, record, path, line)
            task = dataset.index.resolve(reference, path, line)
            if task is None:
                strays.append(reference.instance_id)
                continue
        elif position < len(dataset.tasks):
            task = dataset.tasks[position]
        else:
            raise FileError(path, f"{dataset.name} has only {len(dataset.tasks)} tasks.", line)
        if by_task.setdefault(task.key, texts) != texts:
            raise FileError(path, f"line {lines[task.key]} has other SQL for {task.key}.", line)
        lines.setdefault(task.key, line)
    if not by_task:
        raise FileError(path, f"no line holds a prediction for a task of {dataset.name}.")
    return Predictions(by_task, [f"Ids that match no task: {some(strays)}."] if strays else [])


def _of_object(record: Record, path: Path, dataset: Dataset, keys: Keys | None) -> Predictions:
    """BIRD-SQL's form. Nothing in it says whether its keys are ids or positions."""
    if all(isinstance(value, dict | list) for value in record.values()):
        first = next(iter(record))
        raise FileError(path, f"the prediction {first} is not a text, and there is no pred_sqls.")
    entries = {key.strip(): _sql_and_database(value) for key, value in record.items()}
    by_id: dict[str, list[Task]] = {}
    for task in dataset.tasks:
        # Both copies of a repeated question have the id that it had in its file.
        by_id.setdefault(str(getattr(task, "question_id", task.instance_id)), []).append(task)
    by_position = {str(number): [task] for number, task in enumerate(dataset.tasks)}
    readings = {"id": _reading(entries, by_id), "position": _reading(entries, by_position)}
    chosen = keys or _infer(readings, path)
    reading = readings[chosen]
    if reading.clash or not reading.by_task:
        problem = reading.clash or f"no key is the {chosen} of a task of {dataset.name}"
        raise FileError(path, f"{problem}. Are these another dataset's predictions?")
    warnings = [f"Keys that match no task: {some(reading.strays)}."] if reading.strays else []
    if keys is None and any(
        each.by_task not in ({}, reading.by_task) for each in readings.values()
    ):
        warnings.append(f"The keys were taken for {chosen}s, as only that fits. --keys can say so.")
    return Predictions(reading.by_task, warnings)


def _infer(readings: dict[str, _Reading], path: Path) -> str:
    tests: list[Callable[[_Reading], object]] = [
        lambda each: not each.clash and not each.strays,
        lambda each: not each.clash and each.by_task,
    ]
    for fits in tests:
        fitting = [name for name, each in readings.items() if fits(each)]
        if len(fitting) > 1 and readings["id"].by_task != readings["position"].by_task:
            raise FileError(
                path,
                "its keys could be ids or positions, and the two pair it with different tasks. "
                "Say which, with --keys id or --keys position.",
            )
        if fitting:
            return fitting[0]
    return "position" if readings["position"].by_task else "id"


def _reading(entries: dict[str, _Entry], tasks: dict[str, list[Task]]) -> _Reading:
    by_task: dict[str, tuple[str, ...]] = {}
    clash = None
    for key, (sql, database) in entries.items():
        fitting = [
            t for t in tasks.get(key, ()) if database.lower() in ("", t.selected_database.lower())
        ]
        by_task |= {task.key: sql for task in fitting}
        if key in tasks and not fitting:
            own = tasks[key][0].selected_database
            clash = clash or f"the prediction {key} is for {database}, but that task is on {own}"
    return _Reading(by_task, [key for key in entries if key not in tasks], clash)


def _sql_and_database(value: Any) -> _Entry:
    if not isinstance(value, str):
        return (), ""  # BIRD's baseline stores 0 for a failure, and others store null.
    sql, _, database = value.partition(_SEPARATOR)
    return (sql.strip(),), database.strip()
