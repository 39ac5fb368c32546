"""Find the dataset, task and database on which a past attempt's SQL can be run again."""

from birdplay.debugging.case import Case
from birdplay.errors import InputError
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
