"""A dataset that is ready to play: its tasks, and each database's dumps and descriptions."""

import hashlib
import zoneinfo
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

from birdplay.errors import FileError, InputError
from birdplay.tasks import benchmark, layout
from birdplay.tasks.knowledge import KnowledgeEntry, Meaning, read_knowledge, read_meanings
from birdplay.tasks.lineage import Lineage
from birdplay.tasks.spider_schema import SpiderSchema
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import TaskIndex, read_tasks, some
from birdplay.tasks.textfiles import read_text

DEFAULT_TIME_ZONE = "UTC"
DEMO = "demo"
DEMO_FOLDER = Path(__file__).parent / DEMO


class Dialect(StrEnum):
    """The engine that a database runs on, by sqlglot's name for it."""

    POSTGRES = "postgres"
    SQLITE = "sqlite"

    @property
    def label(self) -> str:
        return "PostgreSQL" if self is Dialect.POSTGRES else "SQLite"


@dataclass(frozen=True)
class Database:
    name: str
    dumps: tuple[Path, ...]
    dumps_digest: str
    schema_text: str
    knowledge: tuple[KnowledgeEntry, ...]
    meanings: dict[str, Meaning]
    sqlite: Path | None = None
    """The file that stands in for dumps. The digest is then its own."""
    own_tables: frozenset[str] = frozenset()
    """In lower case, where several databases share one dump. Empty means all."""
    stated_time_zone: str = ""
    """The zone that its own file names, or blank if it has no such file."""
    test_suite: tuple[Path, ...] = ()
    """Further SQLite files with other rows, on each of which an answer must pass as well."""
    spider_schema: SpiderSchema | None = None

    @cached_property
    def time_zone(self) -> str:
        """The zone in which its dumps are loaded and its SQL runs."""
        official = benchmark.is_official(self.name, self.schema_text)
        default = benchmark.OFFICIAL_TIME_ZONE if official else DEFAULT_TIME_ZONE
        return self.stated_time_zone or default

    @cached_property
    def is_official_or_demo(self) -> bool:
        known = (self.name, self.schema_text)
        return benchmark.is_official(*known) or benchmark.is_demo(*known)

    @cached_property
    def fingerprint(self) -> int:
        """Of all its fields, as a key within this process."""
        return hash(repr(self))

    @property
    def has_data(self) -> bool:
        return bool(self.dumps_digest)

    @property
    def dialect(self) -> Dialect:
        return Dialect.SQLITE if self.sqlite else Dialect.POSTGRES

    @classmethod
    def read(cls, files: layout.DatabaseFiles, dumps_digest: str | None = None) -> "Database":
        return cls(
            name=files.name,
            dumps=files.dumps,
            dumps_digest=(dumps_digest or digest_files(files.data)) if files.data else "",
            schema_text=read_text(files.schema) if files.schema else "",
            knowledge=read_knowledge(files.knowledge) if files.knowledge else (),
            meanings=read_meanings(files.meanings) if files.meanings else {},
            sqlite=files.sqlite,
            own_tables=frozenset(
                read_text(files.tables).lower().splitlines() if files.tables else ()
            ),
            stated_time_zone=_read_time_zone(files.time_zone) if files.time_zone else "",
            test_suite=files.test_suite,
            spider_schema=SpiderSchema.read(files.spider_schema) if files.spider_schema else None,
        )


@dataclass(frozen=True)
class Dataset:
    name: str
    tasks: tuple[Task, ...]
    databases: tuple[Database, ...]
    trust_tests: bool
    repeats: tuple[str, ...] = ()
    """The keys of the tasks whose id came twice in the file that was imported."""
    lineage: Lineage | None = None
    """If a mutation made it."""
    without_data: tuple[Database, ...] = ()
    """Those that came with descriptions, but with neither dumps nor a SQLite file."""

    @classmethod
    def read(
        cls, name: str, folder: Path, *, trust_tests: bool, digests: dict[str, str] | None = None
    ) -> "Dataset":
        """Read a folder that birdplay wrote. Known `digests` save reading the dumps."""
        digests = digests or {}
        databases = [
            Database.read(
                layout.find_database(folder, each, [folder / layout.DUMPS_FOLDER]),
                digests.get(each),
            )
            for each in layout.described_databases(folder)
        ]
        path = folder / layout.TASKS_FILE
        tasks = read_tasks(path).tasks.values() if path.exists() else ()
        present, absent = (
            tuple(e for e in databases if e.has_data is has) for has in (True, False)
        )
        return cls(name, tuple(tasks), present, trust_tests, without_data=absent)

    @cached_property
    def digest(self) -> str:
        """Changes whenever anything that a score depends on does.

        Written answers are left out. Like the scripted user's own wording, they can get better
        without parting a dataset from its runs and annotations.
        """
        answers: dict[str, Any] = {"written_answers": True, "follow_up": {"written_answers": True}}
        parts = [e.model_dump_json(exclude_defaults=True, exclude=answers) for e in self.tasks]
        for database in self.databases:
            parts += [database.dumps_digest, database.schema_text, repr(database.meanings)]
            parts += [entry.model_dump_json(exclude_defaults=True) for entry in database.knowledge]
            parts += filter(None, [database.stated_time_zone])
            parts += [each.model_dump_json() for each in [database.spider_schema] if each]
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()

    @cached_property
    def index(self) -> TaskIndex:
        return TaskIndex(self.tasks)

    def task(self, name: str) -> Task:
        if found := self.index.find(name):
            return found
        known = some(map(self.index.short_name, self.tasks)) or "none"
        raise InputError(f"The dataset {self.name} has no task {name}. It has: {known}.")

    def search(self, text: str) -> list[Task]:
        """The tasks that hold every word of `text` in what an agent may see of them."""
        wanted = text.casefold().split()

        def visible(task: Task) -> str:
            return f"{task.key} {task.category} {task.difficulty_tier} {task.request}".casefold()

        found = [task for task in self.tasks if all(word in visible(task) for word in wanted)]
        return sorted(found, key=lambda task: task.instance_id.casefold() not in wanted)

    def database(self, name: str) -> Database:
        if found := self.find_database(name):
            return found
        known = some(database.name for database in self.databases) or "none"
        raise InputError(f"The dataset {self.name} has no database {name}. It has: {known}.")

    def described(self, name: str) -> Database:
        """As much of the database as was imported, which may be nothing but its name."""
        known = (e for e in self.databases + self.without_data if e.name.lower() == name.lower())
        return next(known, None) or Database(name, (), "", "", (), {})

    def find_database(self, name: str) -> Database | None:
        return next((each for each in self.databases if each.name.lower() == name.lower()), None)


def time_zone_named(name: str) -> str:
    """The IANA name in its own letter case."""
    wanted = name.strip().lower()
    # The machine's own zone is listed as `localtime`, and would differ from one to the next.
    for known in zoneinfo.available_timezones() - {"localtime"}:
        if known.lower() == wanted:
            return known
    raise InputError(f"There is no time zone “{name.strip()}”. Name one such as Europe/Berlin.")


def _read_time_zone(path: Path) -> str:
    text = read_text(path)
    try:
        return time_zone_named(text)
    except InputError as error:
        raise FileError(path, str(error)) from None


def digest_files(paths: Iterable[Path]) -> str:
    whole = hashlib.sha256()
    for path in paths:
        try:
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise FileError(path, f"cannot be read ({error.strerror}).") from None
    return whole.hexdigest()
