"""The tasks of a dataset that can be learnt from, and the input and target that each gives a T5."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from birdplay.db import lexer
from birdplay.db.catalog import Table
from birdplay.errors import InputError
from birdplay.players import problems
from birdplay.solvers.t5.input_text import input_text
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.task import Task
from birdplay.training.target_text import target_text

Tables = Callable[[Database], Sequence[Table]]


@dataclass(frozen=True)
class Pair:
    task: Task
    input: str
    target: str


@dataclass(frozen=True)
class Usable:
    """Some tasks, parted by whether they give an example."""

    tasks: Sequence[Task]
    left_out: Mapping[str, int]
    """How many give none, by the reason."""

    @property
    def warnings(self) -> list[str]:
        count = len(self.tasks) + sum(self.left_out.values())
        return [f"Left out {n:,} of {count:,} tasks. {why}" for why, n in self.left_out.items()]


def usable(dataset: Dataset, tasks: Sequence[Task]) -> Usable:
    """An `InputError` if none of them is."""
    reasons = [why_unusable(dataset, task) for task in tasks]
    left_out = Counter(filter(None, reasons))
    if kept := [task for task, why in zip(tasks, reasons, strict=True) if not why]:
        return Usable(kept, left_out)
    which = "task" if len(tasks) == len(dataset.tasks) else "chosen task"
    raise InputError(f"No {which} of {dataset.name} gives an example. {' '.join(left_out)}")


def why_unusable(dataset: Dataset, task: Task) -> str | None:
    """An example is a single turn: the clear query of the first phase, with its gold."""
    if not (database := dataset.find_database(task.selected_database)):
        return "A task whose database was not imported has no schema to show."
    if not any(lexer.split(text, database.dialect) for text in task.sol_sql):
        return "A task without gold SQL has no answer to teach."
    if not task.query.strip():
        return "A task with only a vague request would teach a model to guess."
    return None


def pair_of(dataset: Dataset, task: Task, tables: Tables, *, evidence: bool) -> Pair:
    """The task must be usable."""
    database = dataset.database(task.selected_database)
    problem = problems.of_task(dataset, task, evidence=evidence)
    text = input_text(problem, tables(database), evidence=evidence)
    return Pair(task, text, target_text(task.sol_sql, database.dialect))
