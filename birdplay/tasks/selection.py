"""A part of a dataset's tasks, by id, database, category and difficulty."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from birdplay.errors import InputError
from birdplay.tasks.dataset import Dataset
from birdplay.tasks.task import Task, easiest_first
from birdplay.tasks.task_file import some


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
        named = dataset.tasks if self.tasks is None else map(dataset.task, self.tasks)
        tasks = list({task.key: task for task in named}.values())
        if not tasks:
            raise InputError(
                f"{dataset.name} has no tasks." if self.tasks is None else "No task is named."
            )
        filters = (self.databases, self.categories, self.difficulties)
        for noun, wanted in zip(FACETS, filters, strict=True):
            known = facet_values(dataset, noun)
            folded = {each.casefold() for each in wanted or ()}
            if unknown := folded - {each.casefold() for each in known}:
                has = f"It has {some(known)}." if known else "Its tasks have none."
                raise InputError(f"{dataset.name} has no {noun} {min(unknown)}. {has}")
            tasks = [t for t in tasks if wanted is None or FACETS[noun](t).casefold() in folded]
        if self.limit is not None and self.limit < 1:
            raise InputError(f"The limit must be 1 or more, not {self.limit}.")
        if not tasks:
            raise InputError("No task fits all of the filters.")
        return tasks[: self.limit]


FACETS: dict[str, Callable[[Task], str]] = {
    "database": lambda task: task.selected_database,
    "category": lambda task: task.category.strip().capitalize(),
    "difficulty": lambda task: task.difficulty_tier.strip().capitalize(),
}


def facet_values(dataset: Dataset, noun: str) -> list[str]:
    return sorted(set(filter(None, map(FACETS[noun], dataset.tasks))), key=easiest_first)
