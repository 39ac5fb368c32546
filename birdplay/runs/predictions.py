"""Grade predictions against one phase of a dataset's tasks."""

import threading
from collections.abc import Callable

from birdplay.db.templates import collation_warning
from birdplay.grading.grader import Grader
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.rules.registry import rules_of, scored_strictly
from birdplay.grading.runtime import Runtime
from birdplay.grading.verdict import Outcome, Verdict
from birdplay.parallel import for_each
from birdplay.runs import failures
from birdplay.runs.attempt import SKIPPED
from birdplay.runs.attempts import Record, case_id, of_one_shot
from birdplay.runs.failures import RunFailure
from birdplay.runs.matching import Predictions
from birdplay.runs.measures import scores_of
from birdplay.runs.run import Run
from birdplay.runs.transcript import Turn
from birdplay.session.actions import Mode
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import storable


def grade_predictions(
    run_id: str,
    source: str,
    runtime: Runtime,
    dataset: Dataset,
    predictions: Predictions,
    on_progress: Callable[[int, int], object] | None = None,
    cancel: threading.Event | None = None,
) -> tuple[Run, list[Record]]:
    tasks = predictions.tasks

    def grade(position: int, stop: threading.Event) -> Record:
        case, task = case_id(run_id, position), tasks[position]
        texts = predictions.by_task.get(task.key, ())
        return graded(case, runtime.grader, dataset, task, texts, predictions.phase, stop)

    records = for_each(range(len(tasks)), grade, on_progress, cancel)
    first = dataset.databases[0] if dataset.databases else None
    version, collation = runtime.sandboxes.describe(first) if first else ("", "")
    warning = collation_warning(collation) if first and first.dumps else None
    run = Run(
        id=run_id,
        kind="graded",
        source=source,
        dataset=dataset.name,
        digest=dataset.digest,
        server_version=version,
        collation=collation,
        mode=Mode.SINGLE,
        tasks=tuple(task.key for task in tasks),
        scored_strictly=scored_strictly(dataset, tasks),
        rules=tuple(rules_of(dataset, tasks)),
        phase=predictions.phase,
        notes=(*map(storable, predictions.warnings), *filter(None, [warning])),
    )
    return run, records


def graded(
    case: str,
    grader: Grader,
    dataset: Dataset,
    task: Task,
    texts: tuple[str, ...],
    phase: int,
    cancel: threading.Event,
) -> Record:
    """A follow-up is graded on the state that phase 1's gold leaves."""
    turn, scores = None, None
    if phase > task.phase_count:
        verdict = Verdict(outcome=Outcome.NO_GOLD, detail="It has no follow-up.")
    elif obstacles := obstacles_of(dataset, task, phase):
        verdict = Verdict(outcome=Outcome(obstacles[0].value), detail=obstacles[0].explanation)
    elif not texts:
        verdict = Verdict(outcome=Outcome.MISSING)
    else:
        setup = PhaseSetup.of_gold(dataset.database(task.selected_database), task, phase)
        examined = grader.examine(setup, texts, cancel)
        verdict, scores = examined.verdict, scores_of(examined, setup.phase)
        turn = Turn.graded(texts, verdict).model_copy(update={"phase": phase})
        if not any(texts) and not verdict.passed:  # BIRD's evaluator lets a blank match no rows.
            verdict, turn, scores = Verdict(outcome=Outcome.MISSING), None, None
    failure = failures.of_verdict(verdict)
    record = of_one_shot(
        case, task, dataset, turn, phase, verdict=verdict, failure=failure, scores=scores
    )
    if failure is not RunFailure.NOT_PLAYED:
        return record
    skipped = record.with_(ending=SKIPPED, problem=verdict.detail).attempt
    return Record(skipped, record.transcript.model_copy(update={"ungraded_sql": texts}))
