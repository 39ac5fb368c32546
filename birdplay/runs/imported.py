"""Make a run of a file of results, with or without its dataset."""

import threading
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from birdplay.errors import FileError
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.runtime import Runtime
from birdplay.metrics.scores import Scores
from birdplay.parallel import for_each
from birdplay.players.agents.model import MODEL
from birdplay.players.registry import agent_of
from birdplay.runs.attempts import Record, case_id, summed_up
from birdplay.runs.claims import Claim, ResultFile, recount
from birdplay.runs.failures import RunFailure
from birdplay.runs.measures import scores_of
from birdplay.runs.run import PAUSED, SKIPPED, Run, with_trials
from birdplay.runs.transcript import Transcript
from birdplay.session import rules
from birdplay.session.actions import Mode
from birdplay.tasks.dataset import Dataset, Dialect
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import some
from birdplay.tasks.textfiles import storable


def import_run(
    run_id: str,
    path: Path,
    file: ResultFile,
    dataset: Dataset | None,
    runtime: Runtime,
    on_progress: Callable[[int, int], object] | None = None,
    cancel: threading.Event | None = None,
) -> tuple[Run, list[Record]]:
    """Rewards follow the file's verdicts. With a dataset, our grader adds causes and metrics."""
    claims, mode = file.claims, file.mode
    if not claims:
        raise FileError(path, "it holds no results.")
    tasks = [_task_of(claim, dataset, path) for claim in claims]

    def record(position: int, stop: threading.Event) -> Record:
        claim, task, case = claims[position], tasks[position], case_id(run_id, position)
        return _record(case, claim, mode, task, dataset, runtime, stop)

    records = for_each(range(len(claims)), record, on_progress, cancel)
    keys = tuple(each.attempt.key for each in records)
    records = [each.with_(trial=n) for each, (_, n) in zip(records, with_trials(keys), strict=True)]
    unknown = [claim.task for claim, task in zip(claims, tasks, strict=True) if task is None]
    notes = []
    if dataset and unknown:
        notes.append(
            f"{len(unknown)} of {len(claims)} tasks are not in {dataset.name}, so they can be read "
            f"but not graded again: {some(unknown)}."
        )
    if repeats := [key for key, count in Counter(keys).items() if count > 1]:
        notes.append(f"Tasks that come more than once, and count each time: {some(repeats)}.")
    run = Run(
        id=run_id,
        kind="imported",
        source=storable(path.name),
        dataset=dataset.name if dataset else "",
        digest=dataset.digest if dataset else "",
        agent=_player(file.agent),
        user=_player(file.user),
        mode=mode,
        patience=_patience(records, mode) if file.patience is None else file.patience,
        tasks=keys,
        notes=tuple(notes),
    )
    return run, records


def _task_of(claim: Claim, dataset: Dataset | None, path: Path) -> Task | None:
    found = dataset.index.matches(claim.task, claim.database) if dataset else []
    if len(found) > 1 and not claim.error:
        raise FileError(
            path, f"the id {claim.task} is ambiguous, and its result names no database."
        )
    return found[0] if len(found) == 1 else None


def _record(
    case: str,
    claim: Claim,
    mode: Mode,
    task: Task | None,
    dataset: Dataset | None,
    runtime: Runtime,
    cancel: threading.Event,
) -> Record:
    counted = recount(claim, mode)
    transcript, dialect, scores = counted.transcript, Dialect.POSTGRES, None
    known = task or transcript.task
    phases = claim.phases
    if known and not transcript.submissions(2):
        phases = min(phases, known.phase_count)
    if task and dataset:
        request = transcript.request or task.request
        transcript = transcript.model_copy(update={"task": task, "request": request})
        if database := dataset.find_database(task.selected_database):
            dialect = database.dialect
            transcript, scores = _regraded(transcript, task, dataset, runtime, cancel)
    given: dict[str, Any] = {
        "case": case,
        "task": claim.task,
        "database": task.selected_database if task else claim.database,
        "ending": "solved" if counted.phases_passed >= phases else "failed",
        "reward": counted.reward,
        "reported_reward": claim.reward,
        "phases_passed": counted.phases_passed,
        "flags": counted.flags,
        "scores": scores,
        "only_read": not (task and dataset and not obstacles_of(dataset, task)),
    }
    if claim.error:
        given |= {"ending": PAUSED, "problem": claim.error, "failure": RunFailure.OUTAGE}
    elif claim.skipped:
        given |= {"ending": SKIPPED, "problem": claim.skipped, "failure": RunFailure.NOT_PLAYED}
    return summed_up(transcript, dialect, phases, **given)


def _regraded(
    transcript: Transcript, task: Task, dataset: Dataset, runtime: Runtime, cancel: threading.Event
) -> tuple[Transcript, Scores | None]:
    """With our verdict on the submission that decided each phase, and the scores of the first."""
    turns, scores = list(transcript.turns), None
    for phase in range(1, task.phase_count + 1):
        if (turn := transcript.decisive(phase)) and not obstacles_of(dataset, task, phase):
            setup = transcript.setup(dataset.database(task.selected_database), task, phase)
            examined = runtime.grader.examine(setup, turn.sql, cancel)
            graded = turn.model_copy(update={"verdict": examined.verdict})
            turns = [graded if each is turn else each for each in turns]
            scores = scores_of(examined, setup.phase) if phase == 1 else scores
    return transcript.model_copy(update={"turns": tuple(turns)}), scores


def _player(name: str) -> str:
    name = " ".join(name.split())
    return MODEL.with_model(name).name if name and agent_of(name).external else name


def _patience(records: list[Record], mode: Mode) -> int | None:
    """The one patience that gives every known task its budget, if there is one."""
    if mode is Mode.SINGLE:
        return None
    levels = {
        (each.budget - rules.starting_budget(each.task, mode, 0))
        / (2 if mode is Mode.AGENTIC else 1)
        for _, each in records
        if each.task and each.budget is not None
    }
    level = levels.pop() if len(levels) == 1 else -1.0
    return int(level) if level >= 0 and level.is_integer() else None
