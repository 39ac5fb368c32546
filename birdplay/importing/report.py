"""What an import brought in, and what it has to warn of."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from birdplay.db.catalog import Table
from birdplay.db.overlay import mismatches
from birdplay.grading.obstacles import Obstacle, obstacles_of
from birdplay.tasks import layout
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.task_file import some


@dataclass(frozen=True)
class DatabaseReport:
    name: str
    engine: str
    tables: int
    columns: int
    rows: int


@dataclass(frozen=True)
class Change:
    """A gold whose result on PostgreSQL is not what it was on SQLite."""

    task: str
    phase: int
    detail: str


@dataclass(frozen=True)
class ImportReport:
    dataset: str
    tasks: int
    databases: list[DatabaseReport]
    warnings: list[str]
    changed: list[Change] = field(default_factory=list)


def obstacle_warnings(dataset: Dataset) -> list[str]:
    blocked: dict[Obstacle, list[str]] = defaultdict(list)
    for task in dataset.tasks:
        name = dataset.index.short_name(task)
        first = obstacles_of(dataset, task)
        for obstacle in first:
            blocked[obstacle].append(name)
        for obstacle in obstacles_of(dataset, task, task.phase_count):
            if obstacle not in first:
                blocked[obstacle].append(f"{name} (follow-up)")
    absent = dict.fromkeys(
        task.selected_database
        for task in dataset.tasks
        if Obstacle.NO_DATABASE in obstacles_of(dataset, task)
    )
    advice = {
        Obstacle.NO_GOLD: "No gold, so these tasks can be explored but not graded until the "
        "dataset is given their gold file",
        Obstacle.NO_DATABASE: f"No data was found for the database {some(absent, 50)}, "
        "so these tasks can be read and their user asked, but no SQL run, "
        "until they are imported with their dumps",
        Obstacle.UNTRUSTED_TESTS: "Test cases are not trusted, so these tasks cannot be graded "
        "until their gold is added, or they are imported, with trust in their test cases",
        Obstacle.UNKNOWN_RULE: "The scoring rule is unknown, so these tasks cannot be graded",
    }
    return [f"{advice[obstacle]}: {some(names)}." for obstacle, names in blocked.items()]


def database_warnings(
    database: Database, tables: Sequence[Table], counts: dict[str, int], needs_knowledge: bool
) -> Iterator[str]:
    odd = mismatches(database, tables)
    if odd.absent_tables:
        yield f"{database.name}: described, but made by no dump: {some(odd.absent_tables)}."
    if empty := [name for name, rows in counts.items() if not rows]:
        yield f"{database.name}: tables with no rows: {some(empty)}."
    if odd.absent_columns:
        yield f"{database.name}: described, but no such column: {some(odd.absent_columns)}."
    if needs_knowledge and not database.knowledge:
        yield f"{database.name}: no knowledge base ({database.name}{layout.KNOWLEDGE_SUFFIX})."
