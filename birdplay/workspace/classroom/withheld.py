"""Which tasks and which knowledge the open assignments keep from guests, in any dataset."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from birdplay.errors import InputError, NotAllowedError
from birdplay.importing.library import Library
from birdplay.session.assignment import AssignedTask, Assignment
from birdplay.session.events import Seats
from birdplay.store.assignments import StoredAssignments
from birdplay.store.file import StoreFile
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.knowledge import KnowledgeEntry
from birdplay.tasks.knowledge_use import use_of
from birdplay.tasks.lineage import root_of
from birdplay.tasks.task import Task


class Withheld:
    """What the `assignments` withhold. `datasets` has those of theirs that still exist."""

    def __init__(self, assignments: Sequence[Assignment], datasets: Mapping[str, Dataset]) -> None:
        self.assignments = assignments
        self.lost: set[AssignedTask] = set()
        """The set tasks that are no longer in their datasets."""
        self._marks: dict[str, Assignment] = {}
        self._requests: set[str] = set()
        self._hiders: dict[str, dict[int, Assignment]] = defaultdict(dict)
        self._knowledge: dict[str, Sequence[KnowledgeEntry]] = {}
        self._definitions: set[str] = set()
        self._databases: set[str] = set()
        self._shown: dict[str, tuple[Dataset, Dataset]] = {}
        for assignment in assignments:
            for each in assignment.tasks:
                self._marks[_plain(each.task)] = assignment
                self._databases.add(each.task.partition("/")[0].lower())
                source = datasets.get(each.dataset)
                if source and (task := source.index.find(each.task)):
                    self._add(assignment, task, source.described(task.selected_database))
                else:
                    self.lost.add(each)

    def by(self, task: Task) -> Assignment | None:
        """The assignment that has this task or a copy of it, or hides knowledge that it needs."""
        return self._of_copy(task) or self._hider(task, self._needed(task))

    def require_shown(self, task: Task) -> None:
        if assignment := self.by(task):
            raise NotAllowedError(
                f"That would give away a task of “{assignment.name}”, so it is withheld until "
                "that assignment closes."
            )

    def why_not_on(self, task: AssignedTask, mode: str, patience: int, seats: Seats) -> str | None:
        """Why it cannot be started on these terms."""
        holding = [each for each in self.assignments if task in each.tasks]
        allowed = [(each.terms.mode, each.terms.patience, each.terms.seats) for each in holding]
        if not holding or (mode, patience, seats) in allowed:
            return None
        return (
            f"{task.name} is in “{holding[0].name}”, and until that closes it is played only as "
            "the host set it. Start it from your list, at the top of Home or Play."
        )

    def spoils(self, task: Task) -> bool:
        """Whether merely playing it tells more than the set task does.

        A copy in other words may be the clear request itself.
        """
        if self._of_copy(task):
            return _plain(task.request) not in self._requests
        return bool(self._hider(task, self._needed(task) - task.deleted_knowledge))

    def sets_task_on(self, database: str) -> bool:
        return database.lower() in self._databases

    def hides_knowledge_of(self, database: str) -> bool:
        return database.lower() in self._hiders

    def entries(self, database: Database, task: Task | None = None) -> list[KnowledgeEntry]:
        """The hidden ones. A `task` that is being played keeps those that it needs."""
        if not self._hiders:
            return []
        needed = use_of(task, database.knowledge).needed if task else ()
        hidden = self._hiders.get(database.name.lower(), ())
        return [
            each
            for each in database.knowledge
            if (each.id in hidden or each.definition in self._definitions) and each.id not in needed
        ]

    def without_entries(self, dataset: Dataset, task: Task | None = None) -> Dataset:
        def shown(database: Database) -> Database:
            hidden = self.entries(database, task)
            kept = tuple(each for each in database.knowledge if each not in hidden)
            return replace(database, knowledge=kept) if hidden else database

        if not any(self.entries(e, task) for e in (*dataset.databases, *dataset.without_data)):
            return dataset
        return replace(
            dataset,
            databases=tuple(map(shown, dataset.databases)),
            without_data=tuple(map(shown, dataset.without_data)),
        )

    def shown_of(self, dataset: Dataset) -> Dataset:
        if not self.assignments:
            return dataset
        if (known := self._shown.get(dataset.name)) is None or known[0] is not dataset:
            tasks = tuple(each for each in dataset.tasks if not self.by(each))
            known = dataset, replace(self.without_entries(dataset), tasks=tasks)
            self._shown[dataset.name] = known
        return known[1]

    def _add(self, assignment: Assignment, task: Task, database: Database) -> None:
        self._marks |= dict.fromkeys(_marks(task), assignment)
        self._requests.add(_plain(task.request))
        for entry in database.knowledge:
            if entry.id in task.deleted_knowledge:
                self._hiders[database.name.lower()][entry.id] = assignment
                self._knowledge[database.name.lower()] = database.knowledge
                self._definitions |= {entry.definition} - {""}

    def _of_copy(self, task: Task) -> Assignment | None:
        marks = _marks(task) if self._marks else ()
        return next(filter(None, map(self._marks.get, marks)), None)

    def _needed(self, task: Task) -> frozenset[int]:
        knowledge = self._knowledge.get(task.selected_database.lower())
        return use_of(task, knowledge).needed if knowledge else task.deleted_knowledge

    def _hider(self, task: Task, ids: frozenset[int]) -> Assignment | None:
        hiders = self._hiders.get(task.selected_database.lower(), {})
        return next(filter(None, map(hiders.get, sorted(ids))), None)


class Withholding:
    """Asking costs one small read of the store, so every call that a guest makes can ask."""

    def __init__(self, store: StoreFile, library: Library) -> None:
        self._stored, self._library = StoredAssignments(store), library
        self._known: tuple[object, Withheld] = None, Withheld((), {})

    def now(self) -> Withheld:
        version, withheld = self._known
        news = self._stored.news()
        if version != (news, _digests(self._datasets(withheld.assignments))):
            datasets = self._datasets(assignments := self._stored.open())
            self._known = (news, _digests(datasets)), (withheld := Withheld(assignments, datasets))
        return withheld

    def _datasets(self, assignments: Sequence[Assignment]) -> dict[str, Dataset]:
        found = {}
        for name in {each.dataset for assignment in assignments for each in assignment.tasks}:
            with contextlib.suppress(InputError):
                found[name] = self._library.open(name)
        return found


def _digests(datasets: Mapping[str, Dataset]) -> dict[str, str]:
    return {name: each.digest for name, each in datasets.items()}


def _marks(task: Task) -> Iterator[str]:
    """A task that shares any of these with another is a copy of it."""
    golds = ("".join(task.phase(n + 1).gold) for n in range(task.phase_count))
    texts = task.key, root_of(task).key, task.query, *golds
    return filter(None, map(_plain, texts))


def _plain(text: str) -> str:
    return "".join(text.casefold().replace(";", "").split())
