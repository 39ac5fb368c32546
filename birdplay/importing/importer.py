"""Copy a checked source into the home, load its databases, and report what came in."""

import json
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from birdplay.db import catalog, overlay
from birdplay.db.dump import dump_warnings
from birdplay.db.result import Limits
from birdplay.db.templates import collation_warning
from birdplay.errors import FileError
from birdplay.grading.runtime import Runtime
from birdplay.importing import other_tasks
from birdplay.importing.exporter import Copier
from birdplay.importing.library import Manifest
from birdplay.importing.readers.reader import Source, tidy_name
from birdplay.importing.report import Change, DatabaseReport, ImportReport, database_warnings
from birdplay.importing.task_extensions import add_extensions_for
from birdplay.importing.to_postgres import write_dump
from birdplay.importing.unpacking import Scratch
from birdplay.parallel import for_each
from birdplay.settings import MAX_GRADED_ROWS
from birdplay.tasks import layout
from birdplay.tasks.dataset import Database, digest_files
from birdplay.tasks.descriptions import read_descriptions
from birdplay.tasks.knowledge import read_meanings
from birdplay.tasks.layout import DatabaseFiles
from birdplay.tasks.task import Task
from birdplay.tasks.textfiles import jsonl


@dataclass
class _Loaded:
    files: DatabaseFiles
    database: Database
    report: DatabaseReport
    warnings: list[str]
    changes: list[Change] = field(default_factory=list)


@dataclass
class Importer:
    source: Source
    runtime: Runtime
    scratch: Scratch
    to_postgres: bool
    trust_tests: bool

    def write(
        self,
        name: str,
        folder: Path,
        on_progress: Callable[[int, int], object] | None,
        cancel: threading.Event | None,
    ) -> ImportReport:
        task_file = self.source.task_file
        digests = {data: digest_files(data) for data in {f.data for f in self.source.databases}}
        read = [
            (files, Database.read(files, digests[files.data])) for files in self.source.databases
        ]
        loaded = for_each(read, lambda each, stop: self._import(*each, stop), on_progress, cancel)
        copier = Copier()
        for each in loaded:
            _copy(each.files, each.database, folder, copier)
        for files in self.source.without_data:
            database = Database.read(files)
            # Its name will be a folder's, and may have come from a task file alone.
            if tidy_name(files.name) == files.name and (
                database.schema_text or database.knowledge or database.meanings
            ):
                _copy(files, database, folder, copier)
        if task_file.records:
            (folder / layout.TASKS_FILE).write_bytes(jsonl(task_file.records.values()))
        for other in () if self.to_postgres else self.source.other_tasks:
            (folder / other_tasks.FOLDER).mkdir(exist_ok=True)
            copier(other, folder / other_tasks.FOLDER / other.name)
        manifest = Manifest(
            trust_tests=self.trust_tests,
            dumps_digests={each.database.name: each.database.dumps_digest for each in loaded},
            from_sqlite=tuple(
                f.name for f in self.source.databases if f.sqlite and self.to_postgres
            ),
            repeats=tuple(task_file.repeats),
        )
        summary = manifest.write(folder)
        changed = [change for each in loaded for change in each.changes]
        warnings = [*task_file.warnings, *(warning for each in loaded for warning in each.warnings)]
        warnings += [
            f"The result of {c.task} (phase {c.phase}) changed. {c.detail}" for c in changed
        ]
        warnings += summary.warnings
        reports = [each.report for each in loaded]
        return ImportReport(name, summary.tasks, reports, list(dict.fromkeys(warnings)), changed)

    def _import(self, files: DatabaseFiles, database: Database, cancel: threading.Event) -> _Loaded:
        if not (self.to_postgres and files.sqlite):
            return self._load(files, database, cancel)
        from birdplay.importing import translation  # sqlglot is slow to import.

        with self.runtime.sandboxes.open(database) as snapshot:
            tables = catalog.read_tables(snapshot)
        dump = self.scratch.place(f"{files.name}.sql", f"{files.sqlite} (as SQL)")
        lost = [f"{files.name}: {each}" for each in write_dump(files.sqlite, tables, dump)]
        if files.test_suite:
            lost.append(f"{files.name}: its test suite was left out, as that runs only on SQLite.")
        files = replace(
            files, dumps=(dump,), sqlite=None, schema=None, spider_schema=None, test_suite=()
        )
        loaded = self._load(files, Database.read(files), cancel)
        loaded.warnings += lost
        names = {column.name.lower() for table in tables for column in table.columns}
        limits = Limits(self.runtime.settings.sql_timeout, MAX_GRADED_ROWS, cancel=cancel)
        for key, task in self.source.task_file.tasks.items():
            if task.selected_database.lower() == files.name.lower():
                record = self.source.task_file.records[key] = translation.translated(task, names)
                sides = [(database, task), (loaded.database, Task.model_validate(record))]
                loaded.changes += translation.changes(self.runtime, sides, self.trust_tests, limits)
        return loaded

    def _load(self, files: DatabaseFiles, database: Database, cancel: threading.Event) -> _Loaded:
        sandboxes = self.runtime.sandboxes
        seen: list[_Loaded] = []

        def inspect(source: catalog.Source) -> None:
            seen.append(self._inspect(files, database, source))

        if files.dumps:
            sandboxes.templates.ensure(database, cancel, inspect)
        if not seen:
            with sandboxes.open(database) as snapshot:
                inspect(snapshot)
        (loaded,) = seen
        loaded.warnings += [f"{files.name}: {each}" for each in dump_warnings(files.dumps)]
        if files.dumps and self.source.task_file.tasks:
            collation = sandboxes.templates.collation(database)
            loaded.warnings += filter(None, [collation_warning(collation)])
            tasks = self.source.task_file.tasks.values()
            loaded.warnings += add_extensions_for(tasks, database, sandboxes, cancel)
        return loaded

    def _inspect(self, files: DatabaseFiles, database: Database, source: catalog.Source) -> _Loaded:
        everything = catalog.read_tables(source)
        database = self._described(files, database, everything)
        own = database.own_tables
        tables = [t for t in everything if not t.is_view and (not own or t.name.lower() in own)]
        if not tables:
            place = files.data[0] if len(files.data) == 1 else files.data[0].parent
            raise FileError(
                place, "it holds no table." if files.sqlite else "these dumps create no table."
            )
        counts = {table.sql_name: catalog.count_rows(source, table) for table in tables}
        warnings = database_warnings(database, everything, counts, self.source.needs_knowledge)
        columns = sum(len(table.columns) for table in tables)
        report = DatabaseReport(
            database.name, database.dialect.value, len(tables), columns, sum(counts.values())
        )
        schema_text = database.schema_text or catalog.schema_text(
            source, own, database.spider_schema
        )
        return _Loaded(files, replace(database, schema_text=schema_text), report, list(warnings))

    def _described(
        self, files: DatabaseFiles, database: Database, tables: list[catalog.Table]
    ) -> Database:
        """Adds meanings from its description files, or else from the catalogue's comments."""
        columns = {t.name.lower(): {c.name.lower() for c in t.columns} for t in tables}
        own = database.own_tables & columns.keys()
        candidates = {name: each for name, each in columns.items() if not own or name in own}
        described = read_descriptions(files.descriptions, candidates)
        if self.source.shares_a_dump:
            own = own or frozenset(described.keys() & columns.keys())
        described = described or overlay.comments(tables)
        meanings = {
            f"{database.name.lower()}|{table}|{column}": meaning
            for table, each in described.items()
            for column, meaning in each.items()
            if meaning and "|" not in table + column
        }
        return replace(
            database, meanings=database.meanings or {**meanings}, own_tables=frozenset(own)
        )


def _copy(files: DatabaseFiles, database: Database, folder: Path, copier: Copier) -> None:
    name = files.name
    own = folder / name
    own.mkdir()
    written = {layout.SCHEMA_SUFFIX: database.schema_text}
    if database.own_tables:
        written[layout.TABLES_SUFFIX] = "".join(f"{t}\n" for t in sorted(database.own_tables))
    if database.stated_time_zone:
        written[layout.TIME_ZONE_SUFFIX] = f"{database.stated_time_zone}\n"
    # If the file of meanings is empty, they come from the descriptions or the comments.
    own_meanings = files.meanings if files.meanings and read_meanings(files.meanings) else None
    if database.meanings and not own_meanings:
        written[layout.MEANINGS_SUFFIX] = json.dumps(
            database.meanings, indent=2, ensure_ascii=False
        )
    for suffix, text in written.items():
        (own / f"{name}{suffix}").write_text(text, encoding="utf-8")
    copied = {
        layout.KNOWLEDGE_SUFFIX: files.knowledge,
        layout.MEANINGS_SUFFIX: own_meanings if database.meanings else files.meanings,
        f"{layout.TEMPLATE_SUFFIX}.sqlite": files.sqlite,
        layout.SPIDER_SCHEMA_SUFFIX: files.spider_schema,
        **{f"{layout.TEST_SUITE_SUFFIX}/{path.name}": path for path in files.test_suite},
    }
    for suffix, original in copied.items():
        if original:
            (target := own / f"{name}{suffix}").parent.mkdir(exist_ok=True)
            copier(original, target)
    dumps = folder / layout.DUMPS_FOLDER / f"{name}{layout.TEMPLATE_SUFFIX}"
    for dump in files.dumps:
        dumps.mkdir(parents=True, exist_ok=True)
        copier(
            dump,
            dumps
            / (dump.name if dump.suffix.lower() == ".sql" else f"{dump.name}.sql").lstrip("."),
        )
