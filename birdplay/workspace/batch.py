"""Play many tasks, one after another."""

from collections.abc import Callable, Iterator, Sequence

from birdplay.errors import InputError, ModelError, ModelReplyError
from birdplay.players.driver import why_unplayable
from birdplay.runs.played import PlayedTask
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task
from birdplay.workspace.session import Session

_MOST_OUTAGES_IN_A_ROW = 3


def chosen_tasks(dataset: Dataset, wanted: Sequence[str] | None, agent: str) -> list[Task]:
    """Each once. A run in which none could be played is refused."""
    named = dataset.tasks if wanted is None else map(dataset.task, wanted)
    tasks = list({task.key: task for task in named}.values())
    if not tasks:
        raise InputError("No task is named.")
    reasons = [_why_skipped(dataset, task, agent) for task in tasks]
    if all(reasons):
        raise InputError(f"No task can be played. {tasks[0].key}: {reasons[0]}")
    return tasks


def play_tasks(
    dataset: Dataset, tasks: Sequence[Task], agent: str, start: Callable[[Task], Session]
) -> Iterator[PlayedTask]:
    """One outage only pauses its session. A server that stays down stops the run."""
    reasons = [_why_skipped(dataset, task, agent) for task in tasks]
    most_outages = min(reasons.count(None), _MOST_OUTAGES_IN_A_ROW)
    outages = 0
    for task, reason in zip(tasks, reasons, strict=True):
        if reason:
            yield PlayedTask.skipped(task, reason)
            continue
        session = start(task)
        try:
            session.run()
            outages = 0
        except ModelError as error:
            outages = 0 if isinstance(error, ModelReplyError) else outages + 1
        yield PlayedTask.of(session.id, session.view())
        if outages == most_outages:
            return


def _why_skipped(dataset: Dataset, task: Task, agent: str) -> str | None:
    obstacles = dataset.obstacles(task)
    return obstacles[0].explanation if obstacles else why_unplayable(agent, task)
