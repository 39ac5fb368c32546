"""A part of a dataset's tasks, by id, database, category and difficulty."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from birdplay.errors import InputError
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task, easiest_first
from birdplay.tasks.task_file import TaskIndex, some


@dataclass(frozen=True)
class Selection:
    """A part of a dataset. What is None does not narrow it."""

    tasks: Sequence[str] | None = None
    databases: Sequence[str] | None = None
    categories: Sequence[str] | None = None
    difficulties: Sequence[str] | None = None
    limit: int | None = None

    def __post_init__(self) -> None:
        """One name in place of a list would be read letter by letter."""
        for name, value in vars(self).items():
            if isinstance(value, str):
                object.__setattr__(self, name, [value])

    def of(self, dataset: Dataset) -> list[Task]:
        return self._narrowed(dataset.tasks, dataset.task, dataset.name)

    def among(self, tasks: Sequence[Task], whose: str) -> list[Task]:
        """Of tasks that are not a dataset's. The errors begin with `whose`."""
        index = TaskIndex(tasks)

        def find(name: str) -> Task:
            if task := index.find(name):
                return task
            known = some(map(index.short_name, tasks))
            raise InputError(f"{whose} has no task {name}. It has: {known}.")

        return self._narrowed(tasks, find, whose)

    def _narrowed(
        self, whole: Sequence[Task], find: Callable[[str], Task], whose: str
    ) -> list[Task]:
        named = whole if self.tasks is None else (find(str(name)) for name in self.tasks)
        tasks = list({task.key: task for task in named}.values())
        if not tasks:
            raise InputError(
                f"{whose} has no tasks." if self.tasks is None else "No task is named."
            )
        filters = (self.databases, self.categories, self.difficulties)
        for noun, wanted in zip(FACETS, filters, strict=True):
            known = _values(whole, noun)
            folded = {each.casefold() for each in wanted or ()}
            if unknown := folded - {each.casefold() for each in known}:
                has = f"It has {some(known)}." if known else "Its tasks have none."
                raise InputError(f"{whose} has no {noun} {min(unknown)}. {has}")
            tasks = [t for t in tasks if wanted is None or FACETS[noun](t).casefold() in folded]
        if self.limit is not None and self.limit < 1:
            raise InputError(f"The limit must be 1 or more, not {self.limit}.")
        if not tasks:
            raise InputError("No task fits all of the filters.")
        return tasks[: self.limit]


WHOLE = Selection()
FACETS: dict[str, Callable[[Task], str]] = {
    "database": lambda task: task.selected_database,
    "category": lambda task: task.category.strip().capitalize(),
    "difficulty": lambda task: task.difficulty_tier.strip().capitalize(),
}


def facet_values(dataset: Dataset, noun: str) -> list[str]:
    return _values(dataset.tasks, noun)


def _values(tasks: Sequence[Task], noun: str) -> list[str]:
    return sorted(set(filter(None, map(FACETS[noun], tasks))), key=easiest_first)
