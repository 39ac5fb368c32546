"""Find the dataset, task and database on which a past attempt's SQL can be run again."""

import threading
from collections.abc import Sequence

from birdplay.debugging.case import Case
from birdplay.errors import InputError
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.runs.regrading.judging import best_of
from birdplay.runs.regrading.records import with_each_gold
from birdplay.session.referee import Referee
from birdplay.tasks.gold import with_later_gold
from birdplay.workspace.services import Services


def referee_of(services: Services, case: Case) -> Referee:
    if not case.dataset:
        raise InputError("It was imported without its dataset, so no SQL can be run for it.")
    if not (task := case.transcript.task):
        raise InputError(f"Its task is not in {case.dataset}, so no SQL can be run for it.")
    dataset = services.library.open(case.dataset)
    task = with_later_gold(task, dataset.index.find(task.key))
    return Referee.of_task(task, case.transcript.dumps_digest, dataset, services.runtime)


def setup_for(
    referee: Referee, case: Case, phase: int, texts: Sequence[str], cancel: threading.Event | None
) -> PhaseSetup:
    """Where a regrade accepted several golds, with the one by which the `texts` fare best."""
    tasks = with_each_gold(referee.task, case.transcript.golds, phase)
    setups = [case.transcript.setup(referee.database, task, phase) for task in tasks]
    place = best_of(referee.runtime.grader, setups, texts, cancel)[0] if len(setups) > 1 else 0
    return setups[place]
