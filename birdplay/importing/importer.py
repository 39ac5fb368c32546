"""Copy a checked source into the home, load its databases, and report what came in."""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from birdplay.db import catalog
from birdplay.db.sandboxes import Sandboxes
from birdplay.db.templates import collation_warning
from birdplay.errors import FileError
from birdplay.importing.library import MANIFEST_FILE, Library, Manifest
from birdplay.importing.source import Source
from birdplay.tasks import layout
from birdplay.tasks.dataset import Database, Dataset, Obstacle
from birdplay.tasks.knowledge import meanings_by_column
from birdplay.tasks.task_file import some


@dataclass(frozen=True)
class DatabaseReport:
    name: str
    engine: str
    tables: int
    columns: int
    rows: int


@dataclass(frozen=True)
class ImportReport:
    dataset: str
    tasks: int
    databases: list[DatabaseReport]
    warnings: list[str]


def import_source(
    source: Source, name: str, library: Library, sandboxes: Sandboxes, *, trust_tests: bool
) -> ImportReport:
    reports, warnings = [], list(source.task_file.warnings)
    with library.adding(name, sandboxes.templates) as folder:
        records = source.task_file.records.values()
        lines = [json.dumps(record, ensure_ascii=False) + "\n" for record in records]
        (folder / layout.TASKS_FILE).write_text("".join(lines), encoding="utf-8")
        for files, database in source.databases:
            with sandboxes.open(database) as snapshot:
                tables = [table for table in catalog.read_tables(snapshot) if not table.is_view]
                if not tables:
                    raise FileError(files.dumps[0].parent, "these dumps create no table.")
                counts = {table.sql_name: catalog.count_rows(snapshot, table) for table in tables}
                _copy(files, database.schema_text or catalog.schema_text(snapshot), folder)
            columns = sum(len(table.columns) for table in tables)
            reports.append(
                DatabaseReport(
                    database.name, "postgres", len(tables), columns, sum(counts.values())
                )
            )
            warnings += _database_warnings(database, tables, counts)
            warnings += filter(None, [collation_warning(sandboxes.templates.collation(database))])
        digests = {database.name: database.dumps_digest for _, database in source.databases}
        manifest = Manifest(trust_tests=trust_tests, dumps_digests=digests)
        (folder / MANIFEST_FILE).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
        # Reading the copy back proves that it will open.
        dataset = Dataset.read(name, folder, trust_tests=trust_tests, digests=digests)
    warnings += obstacle_warnings(dataset)
    return ImportReport(name, len(dataset.tasks), reports, list(dict.fromkeys(warnings)))


def obstacle_warnings(dataset: Dataset) -> list[str]:
    held_up: dict[Obstacle, list[str]] = defaultdict(list)
    for task in dataset.tasks:
        name = dataset.index.short_name(task)
        first = dataset.obstacles(task)
        for obstacle in first:
            held_up[obstacle].append(name)
        for obstacle in dataset.obstacles(task, task.phase_count):
            if obstacle not in first:
                held_up[obstacle].append(f"{name} (follow-up)")
    absent = dict.fromkeys(
        task.selected_database
        for task in dataset.tasks
        if Obstacle.NO_DATABASE in dataset.obstacles(task)
    )
    advice = {
        Obstacle.NO_GOLD: "No gold, so these tasks can be explored but not graded (see --gold)",
        Obstacle.NO_DATABASE: f"No dumps were found for the database {some(absent, 50)}, "
        "so these tasks cannot be played (see --dumps)",
        Obstacle.UNTRUSTED_TESTS: "Test cases are not trusted, so these tasks cannot be graded "
        "(see --trust-tests)",
    }
    return [f"{advice[obstacle]}: {some(names)}." for obstacle, names in held_up.items()]


def _copy(files: layout.DatabaseFiles, schema_text: str, folder: Path) -> None:
    name = files.name
    own = folder / name
    dumps = folder / layout.DUMPS_FOLDER / f"{name}{layout.TEMPLATE_SUFFIX}"
    own.mkdir()
    dumps.mkdir(parents=True)
    (own / f"{name}{layout.SCHEMA_SUFFIX}").write_text(schema_text, encoding="utf-8")
    copies = [(dump, dumps / dump.name) for dump in files.dumps]
    if files.knowledge:
        copies.append((files.knowledge, own / f"{name}{layout.KNOWLEDGE_SUFFIX}"))
    if files.meanings:
        copies.append((files.meanings, own / f"{name}{layout.MEANINGS_SUFFIX}"))
    for original, copy in copies:
        shutil.copyfile(original, copy)


def _database_warnings(
    database: Database, tables: list[catalog.Table], counts: dict[str, int]
) -> Iterator[str]:
    described = re.findall(
        r'(?im)^CREATE TABLE\s+(?:\w+\.)?"?([^"(\n]+?)"?\s*\(', database.schema_text
    )
    described += [table for table, _ in meanings_by_column(database.meanings)]
    loaded = {table.name.lower() for table in tables}
    if absent := sorted({name.lower() for name in described} - loaded):
        yield f"{database.name}: described, but made by no dump: {some(absent)}."
    if empty := [name for name, rows in counts.items() if not rows]:
        yield f"{database.name}: tables with no rows: {some(empty)}."
    if not database.knowledge:
        yield f"{database.name}: no knowledge base ({database.name}{layout.KNOWLEDGE_SUFFIX})."
