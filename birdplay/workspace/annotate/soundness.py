"""Why a finished task may not be exported, judged by running it on its database."""

import threading

from birdplay.grading import label_checks
from birdplay.grading.findings import NOTHING, PASSES_UNTOUCHED
from birdplay.grading.obstacles import obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task

_NO_DATABASE = "Its edited gold cannot be run, since its database was not imported."


def faults_of(
    runtime: Runtime, dataset: Dataset, task: Task, source: Task | None, cancel: threading.Event
) -> list[str]:
    """`source` is the dataset's own version of the task, if it has one."""
    numbers = range(1, task.phase_count + 1)
    if not (database := dataset.find_database(task.selected_database)):
        same = source and all(task.phase(n).gold == source.phase(n).gold for n in numbers)
        return [] if same else [_NO_DATABASE]
    found = []
    for number in numbers:
        had = set(label_checks.of_knowledge(source, number, database)) if source else set()
        unknown = label_checks.of_knowledge(task, number, database)
        said = [detail for kind, detail in unknown if (kind, detail) not in had]
        if task.sol_sql and task.phase(number).gold:
            setup = PhaseSetup.of_gold(database, task, number)
            # Code cannot be mended here, so it judges only a gold that was edited.
            own = source and source.phase(number).gold == setup.phase.gold
            judged = not obstacles_of(dataset, task, number) and not (own and setup.phase.code)
            said += filter(None, [_fault(runtime, setup, judged, cancel)])
        found += ["The follow-up: " * (number == 2) + each for each in said]
        if said:
            break  # The follow-up begins where the first phase ends.
    return found


def _fault(
    runtime: Runtime, setup: PhaseSetup, judged: bool, cancel: threading.Event
) -> str | None:
    """The gold must run, and if it is `judged`, pass its own verdict."""
    fault = runtime.grader.fault(setup, cancel) if judged else None
    if judged and not fault:
        idle = setup.phase.checks and runtime.grader.grade(setup, NOTHING, cancel).passed
        return PASSES_UNTOUCHED if idle else None
    error = setup.run(runtime.sandboxes, setup.phase.gold, runtime.grader.limits(cancel)).error
    return f"The gold SQL does not run. {error}" if error else fault
