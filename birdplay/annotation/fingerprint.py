"""Tell a dataset that was imported again from another one that has taken its name."""

import hashlib
from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel, ConfigDict

from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.task import Task


class _Task(BaseModel):
    requests: str
    gold: str
    """Blank while it is withheld."""

    @classmethod
    def of(cls, task: Task) -> Self:
        phases = [task.phase(number + 1) for number in range(task.phase_count)]
        golds = [text for each in phases for text in each.gold]
        return cls(
            requests=_hash(task.query, *(each.request for each in phases)),
            gold=_hash(*golds) if golds else "",
        )

    def fits(self, other: Self) -> bool:
        return self.requests == other.requests and len({self.gold, other.gold} - {""}) < 2


class _Database(BaseModel):
    data: str
    schema_text: str
    knowledge: str

    @classmethod
    def of(cls, database: Database) -> Self:
        return cls(
            data=database.dumps_digest,
            schema_text=_hash(database.schema_text),
            knowledge=_hash(*sorted(f"{e.id} {e.knowledge}" for e in database.knowledge)),
        )

    def fits(self, other: Self) -> bool:
        # Two dumps of one database need not be equal byte for byte.
        same = self.data == other.data or self.schema_text == other.schema_text
        return same and self.knowledge == other.knowledge


class Fingerprint(BaseModel):
    """Hashes of all that annotations depend on. It is stored, so fields may only be added."""

    model_config = ConfigDict(frozen=True)

    tasks: dict[str, _Task]
    databases: dict[str, _Database]

    @classmethod
    def of(cls, dataset: Dataset) -> Self:
        return cls(
            tasks={task.key: _Task.of(task) for task in dataset.tasks},
            databases={each.name.lower(): _Database.of(each) for each in dataset.databases},
        )

    def fits(self, other: Self) -> bool:
        """One may have more tasks, gold or databases than the other, but nothing that differs."""
        tasks = self.tasks.keys() & other.tasks.keys()
        databases = self.databases.keys() & other.databases.keys()
        return (
            bool(tasks if self.tasks or other.tasks else databases)
            and _nested(self.tasks, other.tasks)
            and _nested(self.databases, other.databases)
            and all(self.tasks[key].fits(other.tasks[key]) for key in tasks)
            and all(self.databases[name].fits(other.databases[name]) for name in databases)
        )


def _nested(first: Mapping[str, object], second: Mapping[str, object]) -> bool:
    return first.keys() <= second.keys() or first.keys() >= second.keys()


def _hash(*texts: str) -> str:
    return hashlib.sha256(repr([each.split() for each in texts]).encode()).hexdigest()[:16]
