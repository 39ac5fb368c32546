"""Read a file of `pred_sqls` and grade it against phase 1 of every task of a dataset."""

import os
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from birdplay.db.templates import collation_warning
from birdplay.errors import FileError
from birdplay.grading.engine import Engine
from birdplay.grading.grader import Grader, Stage
from birdplay.grading.verdict import Outcome, Verdict
from birdplay.settings import MAX_SQL_CHARACTERS
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import FileRecord, Task
from birdplay.tasks.task_file import TaskReference, some
from birdplay.tasks.textfiles import read_records, validate

Keys = Literal["id", "position"]
_THREADS = min(4, os.cpu_count() or 1)


class _Prediction(FileRecord):
    pred_sqls: tuple[str, ...] = ()

    @field_validator("pred_sqls", mode="before")
    @classmethod
    def _one_is_a_list(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value


@dataclass(frozen=True)
class Predictions:
    by_task: dict[str, tuple[str, ...]]
    warnings: list[str]


class GradedTask(BaseModel):
    model_config = ConfigDict(frozen=True)

    task: str
    database: str
    sql: tuple[str, ...]
    verdict: Verdict


class GradedRun(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    id: str
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    dataset: str
    digest: str
    server_version: str
    collation: str
    results: tuple[GradedTask, ...]
    warnings: tuple[str, ...]

    @property
    def summary(self) -> dict[str, Any]:
        """Shares are of every task of the dataset, as the official scores are."""
        verdicts = [result.verdict for result in self.results]
        return {
            "tasks": len(verdicts),
            "official": sum(verdict.official for verdict in verdicts) / len(verdicts),
            "strict": sum(verdict.strict for verdict in verdicts) / len(verdicts),
            "outcomes": dict(Counter(verdict.outcome.value for verdict in verdicts)),
        }


def read_predictions(path: Path, dataset: Dataset, keys: Keys) -> Predictions:
    by_task: dict[str, tuple[str, ...]] = {}
    lines: dict[str, int] = {}
    strays = []
    for position, (line, record) in enumerate(read_records(path)):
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


def grade_predictions(
    run_id: str,
    engine: Engine,
    dataset: Dataset,
    predictions: Predictions,
    on_progress: Callable[[int, int], object] | None = None,
) -> GradedRun:
    cancel = threading.Event()

    def grade(task: Task) -> GradedTask:
        return _grade(engine.grader, dataset, task, predictions.by_task.get(task.key, ()), cancel)

    results = []
    with ThreadPoolExecutor(_THREADS) as executor:
        try:
            for result in executor.map(grade, dataset.tasks):
                results.append(result)
                if on_progress:
                    on_progress(len(results), len(dataset.tasks))
        finally:
            cancel.set()  # After Ctrl+C, the queries under way must not be waited for.
    collations = [engine.sandboxes.templates.collation(each) for each in dataset.databases[:1]]
    return GradedRun(
        id=run_id,
        dataset=dataset.name,
        digest=dataset.digest,
        server_version=engine.sandboxes.cluster.version,
        collation="".join(collations),
        results=tuple(results),
        warnings=(*predictions.warnings, *filter(None, map(collation_warning, collations))),
    )


def _grade(
    grader: Grader, dataset: Dataset, task: Task, texts: tuple[str, ...], cancel: threading.Event
) -> GradedTask:
    if obstacles := dataset.obstacles(task):
        verdict = Verdict(outcome=Outcome(obstacles[0].value), detail=obstacles[0].explanation)
    elif not texts:
        verdict = Verdict(outcome=Outcome.MISSING)
    elif sum(map(len, texts)) > MAX_SQL_CHARACTERS:
        error = f"The SQL is longer than the limit of {MAX_SQL_CHARACTERS:,} characters."
        verdict = Verdict(outcome=Outcome.ERROR, error=error)
    else:
        stage = Stage.first(dataset.database(task.selected_database), task)
        verdict = grader.grade(stage, texts, cancel)
    name = dataset.index.short_name(task)
    return GradedTask(task=name, database=task.selected_database, sql=texts, verdict=verdict)
