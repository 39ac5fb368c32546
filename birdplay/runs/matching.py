"""Match a file's predictions to a dataset's tasks, by id or by position."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, get_args

from birdplay.errors import FileError, InputError
from birdplay.options import KEYS
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import TaskReference, some

Keys = Literal["id", "position"]
# The official harness's only mark of follow-up SQL, as in sql_results_fu_debug.jsonl.
_FOLLOW_UP_NAME = re.compile(r"_fu(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Prediction:
    sql: tuple[str, ...]
    """Empty where the model gave none."""
    key: str = ""
    database: str = ""
    """Both are blank where the file names none."""
    line: int = 0


@dataclass(frozen=True)
class PredictionFile:
    entries: list[Prediction]
    keys: Keys | None
    """How its form is usually matched. None where a key may be an id or a position."""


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


def match(
    file: PredictionFile, path: Path, dataset: Dataset, keys: Keys | None, phase: int | None = None
) -> Predictions:
    """With no `phase`, the file's name tells it."""
    if phase not in (None, 1, 2):
        raise InputError(f"The phase must be 1 or 2, not {phase}.")
    if keys not in (None, *get_args(Keys)):
        raise InputError(f"The keys must be id or position, not {keys}.")
    if file.keys:
        read = _of_lines(file.entries, path, dataset, keys or file.keys)
    else:
        read = _of_object(file.entries, path, dataset, keys)
    follow_ups = any(task.phase_count == 2 for task in dataset.tasks)
    if phase == 2 and not follow_ups:
        raise InputError(f"No task of {dataset.name} has a follow-up, so there is no phase 2.")
    if phase is None and follow_ups and _FOLLOW_UP_NAME.search(f"{path.parent.name}/{path.name}"):
        note = (
            "The name of the file or its folder has _fu, so it was graded against the follow-ups."
        )
        return Predictions(read.by_task, [*read.warnings, note], 2)
    return replace(read, phase=phase or 1)


def _of_lines(entries: list[Prediction], path: Path, dataset: Dataset, keys: Keys) -> Predictions:
    by_task: dict[str, tuple[str, ...]] = {}
    lines: dict[str, int] = {}
    strays = []
    for position, entry in enumerate(entries):
        texts, line = entry.sql, entry.line
        if keys == "id":
            if not entry.key:
                raise FileError(path, "the field instance_id is missing.", line)
            reference = TaskReference(instance_id=entry.key, selected_database=entry.database)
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


def _of_object(
    entries: list[Prediction], path: Path, dataset: Dataset, keys: Keys | None
) -> Predictions:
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
        warnings.append(f"The keys were taken for {chosen}s, as only that fits.")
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
                f"Say which, with {KEYS('id')} or {KEYS('position')}.",
            )
        if fitting:
            return fitting[0]
    return "position" if readings["position"].by_task else "id"


def _reading(entries: list[Prediction], tasks: dict[str, list[Task]]) -> _Reading:
    by_task: dict[str, tuple[str, ...]] = {}
    clash = None
    for entry in entries:
        key, database = entry.key, entry.database
        fitting = [
            t for t in tasks.get(key, ()) if database.lower() in ("", t.selected_database.lower())
        ]
        by_task |= {task.key: entry.sql for task in fitting}
        if key in tasks and not fitting:
            own = tasks[key][0].selected_database
            clash = clash or f"the prediction {key} is for {database}, but that task is on {own}"
    return _Reading(by_task, [each.key for each in entries if each.key not in tasks], clash)
