"""Narrow a stored run to some of its tasks, for a report or an export."""

from birdplay.errors import InputError
from birdplay.grading.rules.registry import rules_of, scored_strictly
from birdplay.runs.attempt import Attempt
from birdplay.runs.run import Run
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.selection import Selection
from birdplay.tasks.task import Task


def subset(run: Run, selection: Selection, dataset: Dataset | None) -> Run:
    """The `dataset` is as the run knew it. With none, only an attempt says what a task is like."""
    attempts = {each.key: each for each in run.results}
    known = {task.key: task for task in dataset.tasks} if dataset else {}
    tasks = [known.get(key) or _as_task(key, attempts.get(key)) for key in dict.fromkeys(run.tasks)]
    chosen = {task.key: task for task in selection.among(tasks, f"The run {run.id}")}
    keys = tuple(key for key in run.tasks if key in chosen)
    planned = [chosen[key] for key in keys]
    results = tuple(each for each in run.results if each.key in chosen)
    note = f"This is of {len(chosen):,} of the run’s {run.task_count:,} tasks."
    fields = {
        "tasks": keys,
        "results": results,
        "tested": run.tested and sum(bool(task.phase(run.phase).tests) for task in planned),
        "scored_strictly": min(run.scored_strictly, len(keys)),
        "notes": (note, *run.notes),
    }
    if dataset and run.scored_strictly:
        fields["scored_strictly"] = scored_strictly(dataset, planned)
        fields["rules"] = tuple(rules_of(dataset, planned))
    return run.model_copy(update=fields)


def earning(run: Run, least: float) -> Run:
    """Only its attempts that earned the `least` or more."""
    if not (kept := tuple(each for each in run.results if round(each.reward, 6) >= least)):
        best = max((each.reward for each in run.results), default=0)
        raise InputError(
            f"No attempt of the run {run.id} earned at least {least:g}. The best earned {best:g}."
        )
    note = (
        f"This is of the {len(kept):,} of the run’s {len(run.tasks):,} attempts that earned at "
        f"least {least:g}, so its scores are not the run’s."
    )
    fields = {
        "tasks": tuple(each.key for each in kept),
        "results": kept,
        "tested": run.tested and sum(each.traits.by_tests for each in kept),
        "scored_strictly": min(run.scored_strictly, len(kept)),
        "notes": (note, *run.notes),
    }
    return run.model_copy(update=fields)


def _as_task(key: str, attempt: Attempt | None) -> Task:
    database, _, instance_id = key.partition("/")
    return Task.model_construct(
        instance_id=instance_id,
        selected_database=database,
        category=attempt.traits.category if attempt else "",
        difficulty_tier=attempt.traits.difficulty if attempt else "",
    )
