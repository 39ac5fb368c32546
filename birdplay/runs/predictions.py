"""Grade predictions against one phase of every task of a dataset."""

import threading
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from birdplay.db.templates import collation_warning
from birdplay.grading.grader import Grader
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.grading.verdict import Outcome, Verdict
from birdplay.metrics.scores import Scores
from birdplay.parallel import for_each
from birdplay.runs.measures import scores_of
from birdplay.runs.prediction_file import Predictions
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task


class GradedTask(BaseModel):
    model_config = ConfigDict(frozen=True)

    task: str
    database: str
    sql: tuple[str, ...]
    verdict: Verdict
    metrics: Scores | None = None


class GradedRun(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    id: str
    at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    dataset: str
    digest: str
    server_version: str
    collation: str
    phase: int = 1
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
            "passed": sum(verdict.passed for verdict in verdicts),
            "gradable": sum(v.judged or v.outcome is Outcome.MISSING for v in verdicts),
            "outcomes": dict(Counter(verdict.outcome.value for verdict in verdicts)),
        }


def grade_predictions(
    run_id: str,
    runtime: Runtime,
    dataset: Dataset,
    predictions: Predictions,
    on_progress: Callable[[int, int], object] | None = None,
) -> GradedRun:
    def grade(task: Task, cancel: threading.Event) -> GradedTask:
        return _grade(runtime.grader, dataset, task, predictions, cancel)

    results = for_each(dataset.tasks, grade, on_progress)
    first = dataset.databases[0] if dataset.databases else None
    version, collation = runtime.sandboxes.describe(first) if first else ("", "")
    warning = collation_warning(collation) if first and first.dumps else None
    return GradedRun(
        id=run_id,
        dataset=dataset.name,
        digest=dataset.digest,
        server_version=version,
        collation=collation,
        phase=predictions.phase,
        results=tuple(results),
        warnings=(*predictions.warnings, *filter(None, [warning])),
    )


def _grade(
    grader: Grader, dataset: Dataset, task: Task, predictions: Predictions, cancel: threading.Event
) -> GradedTask:
    """A follow-up is graded on the state that phase 1's gold leaves."""
    texts, phase, metrics = predictions.by_task.get(task.key, ()), predictions.phase, None
    if phase > task.phase_count:
        verdict = Verdict(outcome=Outcome.NO_GOLD, detail="It has no follow-up.")
    elif obstacles := dataset.obstacles(task, phase):
        verdict = Verdict(outcome=Outcome(obstacles[0].value), detail=obstacles[0].explanation)
    elif not texts:
        verdict = Verdict(outcome=Outcome.MISSING)
    else:
        setup = PhaseSetup.of_gold(dataset.database(task.selected_database), task, phase)
        examined = grader.examine(setup, texts, cancel)
        verdict, metrics = examined.verdict, scores_of(examined, setup.phase)
    name, database = dataset.index.short_name(task), task.selected_database
    return GradedTask(task=name, database=database, sql=texts, verdict=verdict, metrics=metrics)
