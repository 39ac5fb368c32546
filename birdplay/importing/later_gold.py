"""Merge gold into a dataset that was imported without it, or refuse it whole."""

import re
import threading
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from birdplay.db import catalog, lexer
from birdplay.db.result import Limits
from birdplay.errors import FileError, InputError
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.importing.gold_file import gold_in
from birdplay.importing.readers.spider_questions import settled_by
from birdplay.importing.task_extensions import add_extensions_for
from birdplay.options import REPLACE, TRUST_TESTS
from birdplay.parallel import for_each
from birdplay.tasks import fields
from birdplay.tasks.dataset import DEMO, Dataset
from birdplay.tasks.gold import AS_FOR_SQLITE, Gold, gold_of
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import some, unmatched_warnings
from birdplay.tasks.textfiles import Record, encoding_warnings

_HAS_NO_PLAN = re.compile(
    r"(create|alter|drop|do|call|grant|revoke|comment|truncate|refresh|copy|set|show|pragma"
    r"|explain|analyze|vacuum|reindex|cluster|begin|lock|prepare)\b"
)
_BROKEN_SHARE = 0.25
"""A published set has a few broken golds. With more than this, they are for another database."""


@dataclass(frozen=True)
class GoldReport:
    dataset: str
    merged: int
    """The tasks that the file has gold for."""
    unchanged: int
    """Those of them that had this very gold already."""
    replaced: list[str]
    unmatched: list[str]
    warnings: list[str]

    @property
    def sentence(self) -> str:
        return (
            f"{self.dataset} has this gold for {self.merged:,} task{'s' * (self.merged != 1)}."
            + f" {self.unchanged:,} had it already." * bool(self.unchanged)
            + f" It replaced that of {some(self.replaced)}." * bool(self.replaced)
        )


def refuse_unless_imported(dataset: Dataset) -> None:
    if dataset.name == DEMO:
        raise InputError(f"{DEMO} is built in, and has all its gold.")
    if not dataset.tasks:
        raise InputError(f"{dataset.name} has no tasks to add gold to.")
    if origin := dataset.lineage:
        raise InputError(
            f"{dataset.name} is a mutation, whose SQL differs from its source's. "
            f"Add the gold to {origin.source}, and mutate that again."
        )


@dataclass
class GoldMerge:
    """It changes `records`, which are the dataset's by key, and nothing on disk."""

    dataset: Dataset
    records: dict[str, Record]
    from_sqlite: Collection[str]
    """The databases that were copied from SQLite, whose gold is translated."""
    path: Path
    runtime: Runtime
    _columns: dict[str, set[str]] = field(default_factory=dict)

    def merge(
        self,
        *,
        trust_tests: bool | None,
        may_replace: bool,
        on_progress: Callable[[int, int], object] | None,
        cancel: threading.Event | None,
    ) -> tuple[Dataset, GoldReport]:
        given, unmatched = gold_in(self.path, self.dataset)
        pairs = [(old, self._merged(old, given.get(old.key, {}))) for old in self.dataset.tasks]
        changed = [(old, new) for old, new in pairs if old is not new]
        name = self.dataset.index.short_name
        replaced = [name(o) for o, n in changed if not gold_of(o).items() <= gold_of(n).items()]
        if replaced and not may_replace:
            raise FileError(
                self.path,
                f"these tasks have other gold already: {some(replaced)}. Nothing was changed. "
                f"To take this file's in its place, use {REPLACE}.",
            )
        trusted = self._trust(changed, trust_tests)
        warnings = [*encoding_warnings(self.path), *unmatched_warnings(self.path, unmatched)]
        if self._columns:
            warnings.append(
                f"The gold of {some(self._columns)} was translated from SQLite to PostgreSQL, "
                "where its results may differ."
            )
        # Unchanged gold counts too, so that adding it again makes up for a failed download.
        with_gold = [new for _, new in pairs if new.key in given]
        for database in self.dataset.databases:
            if database.dumps:
                stop = cancel or threading.Event()
                warnings += add_extensions_for(with_gold, database, self.runtime.sandboxes, stop)
        new_sql = [new for old, new in changed if new.sol_sql != old.sol_sql]
        warnings += self._faults(new_sql, on_progress, cancel)
        after = replace(self.dataset, tasks=tuple(new for _, new in pairs), trust_tests=trusted)
        unchanged = len(given) - len(changed)
        return after, GoldReport(after.name, len(given), unchanged, replaced, unmatched, warnings)

    def _merged(self, task: Task, gold: Gold) -> Task:
        """The task itself if the gold is nothing new."""
        record, had = dict(self.records[task.key]), gold_of(task)
        for path, value in gold.items():
            original = (*path[:-1], AS_FOR_SQLITE)
            if _same(value, had.get(path, ())):
                continue
            if path[-1] == "sol_sql" and self._is_from_sqlite(task):
                if _same(value, fields.get(record, original) or ()):
                    continue
                fields.put(record, original, list(value))
                value = tuple(self._translated(task, str(sql)) for sql in value)
            fields.put(record, path, list(value))
        database = self.dataset.find_database(task.selected_database)
        if database and database.spider_schema and record != self.records[task.key]:
            record |= settled_by(
                ";".join(Task.model_validate(record).sol_sql), database.spider_schema
            )
        if record == self.records[task.key]:
            return task
        self.records[task.key] = record
        return Task.model_validate(record)

    def _is_from_sqlite(self, task: Task) -> bool:
        database = self.dataset.find_database(task.selected_database)
        return bool(
            database and (database.name in self.from_sqlite or hasattr(task, AS_FOR_SQLITE))
        )

    def _translated(self, task: Task, sql: str) -> str:
        from birdplay.importing.translation import translate  # sqlglot is slow to import.

        database = self.dataset.database(task.selected_database)
        if database.name not in self._columns:
            with self.runtime.sandboxes.open(database) as snapshot:
                tables = catalog.read_tables(snapshot)
            self._columns[database.name] = {c.name.lower() for t in tables for c in t.columns}
        return translate(sql, self._columns[database.name])

    def _trust(self, changed: list[tuple[Task, Task]], asked: bool | None) -> bool:
        """Trust that was given to other code does not pass to this file's.

        But a dataset that has no test case yet can only have been trusted for those to come.
        """
        dataset = self.dataset
        new = [dataset.index.short_name(n) for o, n in changed if _tests(n) - _tests(o)]
        awaited = asked is None and not any(map(_tests, dataset.tasks))
        if dataset.trust_tests and new and not (asked or awaited):
            raise FileError(
                self.path,
                f"it brings new test cases, which are code, for {some(new)}. {dataset.name} runs "
                "its test cases, so nothing was changed. If you trust these too, "
                f"use {TRUST_TESTS}.",
            )
        return bool(asked or dataset.trust_tests)

    def _faults(
        self,
        tasks: list[Task],
        on_progress: Callable[[int, int], object] | None,
        cancel: threading.Event | None,
    ) -> list[str]:
        """Each query is planned and not run, so this is quick however slow the gold is."""
        queries = [task for task in tasks if self._has_a_plan(task)]
        errors = zip(queries, for_each(queries, self._error, on_progress, cancel), strict=True)
        if not (failed := [(task, error) for task, error in errors if error]):
            return []
        names = [self.dataset.index.short_name(task) for task, _ in failed]
        task, error = failed[0]
        engine = self.dataset.database(task.selected_database).dialect.label
        first = f"That of {names[0]} gives: {error.splitlines()[0].rstrip('.')}."
        if len(failed) == len(queries) or len(failed) > max(1, _BROKEN_SHARE * len(queries)):
            raise FileError(
                self.path,
                f"{len(failed):,} of its {len(queries):,} new queries cannot run on this dataset, "
                f"which is on {engine}. {first} Is this the gold for another engine, or another "
                "set? Nothing was changed.",
            )
        return [f"Gold that cannot run on {engine}: {some(names)}. {first}"]

    def _has_a_plan(self, task: Task) -> bool:
        if not (database := self.dataset.find_database(task.selected_database)):
            return False
        statements = [each for sql in task.sol_sql for each in lexer.split(sql, database.dialect)]
        return len(statements) == 1 and not _HAS_NO_PLAN.match(statements[0].outline)

    def _error(self, task: Task, cancel: threading.Event) -> str | None:
        setup = PhaseSetup.first(self.dataset.database(task.selected_database), task)
        limits = Limits(self.runtime.settings.sql_timeout, cancel=cancel)
        text = "\n".join(task.sol_sql)
        result = setup.run(self.runtime.sandboxes, [f"EXPLAIN {text}"], limits)
        return None if result.timed_out else result.error


def _tests(task: Task) -> set[str]:
    return {*task.phase(1).code, *task.phase(2).code}


def _same(first: Collection[object], second: Collection[object]) -> bool:
    """Mail may change line ends, and the space and the semicolon at the end."""
    ours, theirs = (
        [str(text).strip().rstrip("; ").splitlines() for text in each] for each in (first, second)
    )
    return ours == theirs
