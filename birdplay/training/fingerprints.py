"""Know a task again in any dataset, whatever its id and its database are called there."""

import hashlib

from birdplay.runs.attempt import Exposure
from birdplay.solvers.t5.record import ModelRecord
from birdplay.tasks.dataset import Dataset, Dialect
from birdplay.tasks.task import Task
from birdplay.training.target_text import target_text


def fingerprints(dataset: Dataset, task: Task) -> list[str]:
    """Two tasks are one if they share any: its gold may have been corrected, or its words."""
    database = dataset.find_database(task.selected_database)
    gold = target_text(task.sol_sql, database.dialect if database else Dialect.POSTGRES)
    question = " ".join((task.query or task.request).casefold().split())
    parts = [(question, task.selected_database), (question, gold), (task.key, gold)]
    texts = ("\0".join(each).rstrip("; ") for each in parts if all(each))
    return [hashlib.sha256(text.encode()).hexdigest()[:12] for text in texts]


def exposures(record: ModelRecord, dataset: Dataset, tasks: list[Task]) -> dict[str, Exposure]:
    """What the model has seen of each task, by its key."""
    trained, validated = set(record.trained_on), set(record.validated_on)

    def of(task: Task) -> Exposure:
        if not trained.isdisjoint(own := fingerprints(dataset, task)):
            return Exposure.TRAINED
        return Exposure.UNSEEN if validated.isdisjoint(own) else Exposure.VALIDATED

    return {task.key: of(task) for task in tasks}
