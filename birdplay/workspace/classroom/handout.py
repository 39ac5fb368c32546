"""An assignment as one HTML file to print. It is made only of what an agent may see."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from birdplay.players.users.scripted.formulas import plain
from birdplay.session.assignment import Assignment
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.knowledge import flattened, meanings_by_column
from birdplay.tasks.task import Task

_PAGE_CHARACTERS = 105


@dataclass(frozen=True)
class _Request:
    name: str
    database: str
    request: str
    follow_up: str


@dataclass(frozen=True)
class _Reference:
    name: str
    engine: str
    tables: list[str]
    meanings: dict[str, list[tuple[str, str]]]
    knowledge: list[tuple[str, str, str]]


def handout(
    assignment: Assignment,
    tasks: Sequence[tuple[str, Dataset, Task]],
    hiding: Collection[tuple[Dataset, Task]],
    *,
    numbered: bool,
    follow_ups: bool,
    zone: tzinfo | None,
) -> bytes:
    """`tasks` come with their names. An entry that any of `hiding` hides is printed for none."""
    hidden: dict[tuple[str, str], set[int]] = defaultdict(set)
    for dataset, task in hiding:
        hidden[dataset.name, task.selected_database.lower()] |= task.deleted_knowledge
    databases = {
        (d.name, t.selected_database.lower()): d.described(t.selected_database) for _, d, t in tasks
    }
    names = [name for _, name in databases]

    def title(dataset: str, database: str) -> str:
        return f"{database} ({dataset})" if names.count(database.lower()) > 1 else database

    requests = [
        _Request(
            name,
            title(dataset.name, task.selected_database),
            task.request,
            task.phase(2).request if follow_ups and task.phase_count == 2 else "",
        )
        for name, dataset, task in tasks
    ]
    template = (files(__package__) / "handout.html").read_text(encoding="utf-8")
    page = Environment(autoescape=True, undefined=StrictUndefined).from_string(template)
    closes = assignment.closes if assignment.is_open else None
    return page.render(
        title=assignment.name,
        due=closes and f"{closes.astimezone(zone):%A %d %B %Y, %H:%M %Z}",
        requests=requests,
        numbered=numbered,
        databases=[
            _reference(title(key[0], e.name), e, hidden[key]) for key, e in databases.items()
        ],
    ).encode()


def _reference(name: str, database: Database, hidden: Collection[int]) -> _Reference:
    meanings = defaultdict(list)
    for (table, column), meaning in meanings_by_column(database.meanings).items():
        meanings[table].append((column, " ".join(filter(None, flattened(meaning)))))
    knowledge = [
        (each.knowledge, plain(each.description), plain(each.definition))
        for each in database.knowledge
        if each.id not in hidden
    ]
    first, *others = database.schema_text.split("\nCREATE ")
    tables = [
        _printable(each) for each in (first, *(f"CREATE {e}" for e in others)) if each.strip()
    ]
    return _Reference(name, database.dialect.label, tables, meanings, knowledge)


def _printable(table: str) -> str:
    """Rows that are wider than the page cannot be read once they are folded."""
    definition, _, rows = table.partition("\nFirst 3 rows:")
    fits = all(len(line) <= _PAGE_CHARACTERS for line in rows.splitlines())
    return (table if fits else definition).strip()
