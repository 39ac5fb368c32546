"""Make a run of a file of results, with or without its dataset."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from birdplay.errors import FileError
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.runtime import Runtime
from birdplay.metrics.scores import Scores
from birdplay.parallel import for_each
from birdplay.players.agents.model import MODEL
from birdplay.players.registry import agent_of
from birdplay.runs.attempt import PAUSED, SKIPPED, with_trials
from birdplay.runs.attempts import Record, case_id, summed_up
from birdplay.runs.claimed_tasks import asks_otherwise, tasks_of
from birdplay.runs.claims import Claim, ResultFile, recount
from birdplay.runs.failures import RunFailure
from birdplay.runs.measures import scores_of
from birdplay.runs.run import Run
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
    tasks: list[Task | None] = [None] * len(claims)
    if dataset:
        _check_ids(claims, dataset, path)
        tasks = tasks_of(file, dataset)

    def record(position: int, stop: threading.Event) -> Record:
        claim, task, case = claims[position], tasks[position], case_id(run_id, position)
        return _record(case, claim, file, task, dataset, runtime, stop)

    records = for_each(range(len(claims)), record, on_progress, cancel)
    keys = tuple(each.attempt.key for each in records)
    records = [each.with_(trial=n) for each, (_, n) in zip(records, with_trials(keys), strict=True)]
    notes = [*map(storable, file.notes), *_notes(claims, tasks, dataset)]
    if repeats := [key for key, count in Counter(keys).items() if count > 1]:
        notes.append(f"Tasks that come more than once, and so have trials: {some(repeats)}.")
    run = Run(
        id=run_id,
        kind="imported",
        source=storable(file.source or path.name),
        dataset=dataset.name if dataset else "",
        digest=dataset.digest if dataset else "",
        agent=_player(file.agent),
        user=_player(file.user),
        mode=mode,
        patience=_patience(records, mode) if file.patience is None else file.patience,
        tasks=keys,
        phase=file.phase,
        unpaid=file.unpaid,
        notes=tuple(notes),
    )
    return run, records


def _check_ids(claims: list[Claim], dataset: Dataset, path: Path) -> None:
    """A crashed task's line names no database, and is kept all the same."""
    for claim in claims:
        named = claim.position is None and not claim.error
        if named and len(dataset.index.matches(claim.task, claim.database)) > 1:
            problem = f"the id {claim.task} is ambiguous, and its result names no database."
            raise FileError(path, problem)


def _notes(claims: list[Claim], tasks: list[Task | None], dataset: Dataset | None) -> Iterator[str]:
    pairs = list(zip(claims, tasks, strict=True))
    unknown = [claim for claim, task in pairs if task is None]
    if dataset and unknown:
        yield (
            f"{len(unknown)} of {len(claims)} tasks are not in {dataset.name}, so they can be read "
            f"but not graded again: {some(claim.task for claim in unknown)}."
        )
    if any(claim.position is not None for claim in unknown):
        yield "The file gives no ids, so a task that no dataset names goes by its position, from 0."
    if other := [t.instance_id for claim, t in pairs if t and asks_otherwise(claim, t)]:
        yield f"Tasks found by position, whose request in the file is another: {some(other)}."


def _with_gold(claim: Claim, task: Task) -> Claim:
    """The ADK's oracle submits only the first of a phase's texts."""
    turns = tuple(
        turn.model_copy(update={"args": {"sql": gold[0]}}) if gold else turn
        for phase, turn in enumerate(claim.transcript.turns, 1)
        for gold in [task.phase(phase).gold]
    )
    return replace(claim, transcript=claim.transcript.model_copy(update={"turns": turns}))


def _record(
    case: str,
    claim: Claim,
    file: ResultFile,
    task: Task | None,
    dataset: Dataset | None,
    runtime: Runtime,
    cancel: threading.Event,
) -> Record:
    claim = _with_gold(claim, task) if task and claim.submits_gold else claim
    counted = recount(claim, file.mode, file.phase)
    transcript, dialect, scores = counted.transcript, Dialect.POSTGRES, None
    known = task or transcript.task
    phases = claim.phases
    if known and not transcript.submissions(2):
        phases = min(phases, known.phase_count)
    if task and dataset:
        request = transcript.request or task.request
        reached = file.phase + counted.phases_passed > 1 and task.phase_count == 2
        told = reached and (file.mode is not Mode.SINGLE or file.phase == 2)
        follow_up = transcript.follow_up or (task.phase(2).request if told else "")
        transcript = transcript.model_copy(
            update={"task": task, "request": request, "follow_up": follow_up}
        )
        if database := dataset.find_database(task.selected_database):
            dialect = database.dialect
            transcript, scores = _regraded(transcript, task, file.phase, dataset, runtime, cancel)
    given: dict[str, Any] = {
        "case": case,
        "task": task.instance_id if task else claim.task,
        "database": task.selected_database if task else claim.database,
        "ending": "solved" if counted.phases_passed >= phases else "failed",
        "reward": counted.reward,
        "reported_reward": claim.reward,
        "phases_passed": counted.phases_passed,
        "flags": counted.flags,
        "scores": scores,
        "usage": claim.usage,
        "only_read": not (task and dataset and not obstacles_of(dataset, task)),
    }
    if claim.error:
        given |= {"ending": PAUSED, "problem": claim.error, "failure": RunFailure.OUTAGE}
    elif claim.skipped:
        given |= {"ending": SKIPPED, "problem": claim.skipped, "failure": RunFailure.NOT_PLAYED}
    return summed_up(transcript, dialect, phases, file.phase, **given)


def _regraded(
    transcript: Transcript,
    task: Task,
    first: int,
    dataset: Dataset,
    runtime: Runtime,
    cancel: threading.Event,
) -> tuple[Transcript, Scores | None]:
    """With our verdict on the submission that decided each phase, and the scores of the first."""
    turns, scores = list(transcript.turns), None
    for phase in range(first, task.phase_count + 1):
        if (turn := transcript.decisive(phase)) and not obstacles_of(dataset, task, phase):
            setup = transcript.setup(dataset.database(task.selected_database), task, phase)
            examined = runtime.grader.examine(setup, turn.sql, cancel)
            graded = turn.model_copy(update={"verdict": examined.verdict})
            turns = [graded if each is turn else each for each in turns]
            scores = scores_of(examined, setup.phase) if phase == first else scores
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
