"""Tell a broken task from a hard one, before anybody plays it."""

import contextlib
import re
import threading
from collections.abc import Callable, Iterator, Sequence

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from birdplay.db import catalog
from birdplay.db.result import Limits, Result
from birdplay.db.sandboxes import SetupError
from birdplay.db.snapshot import Snapshot
from birdplay.grading import label_checks
from birdplay.grading.findings import (
    NOTHING,
    PASSES_UNTOUCHED,
    CheckReport,
    Evidence,
    Finding,
    Kind,
)
from birdplay.grading.grader import NO_RESULT
from birdplay.grading.obstacles import Obstacle, obstacles_of
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.result_checks import ResultChecks
from birdplay.grading.runtime import Runtime
from birdplay.grading.sort_checks import SortChecks
from birdplay.parallel import for_each
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.task import Task

_BY_RERUNNING = (Kind.PLAN_DEPENDENT, Kind.GOLD_REWRITTEN)


def check(
    runtime: Runtime,
    dataset: Dataset,
    warnings: Sequence[str],
    on_progress: Callable[[int, int], object] | None = None,
    cancel: threading.Event | None = None,
) -> CheckReport:
    empty = {database.name: _empty_tables(runtime, database) for database in dataset.databases}

    def check_task(task: Task, stop: threading.Event) -> list[Finding]:
        found = [(1, each) for each in label_checks.of_labels(task, dataset)]
        if Obstacle.NO_DATABASE not in obstacles_of(dataset, task):
            database = dataset.database(task.selected_database)
            found += check_phases(runtime, dataset, task, stop, empty[database.name])
        return [
            Finding(
                database=task.selected_database,
                task=task.instance_id,
                phase=number,
                kind=kind,
                detail=detail,
            )
            for number, (kind, detail) in found
        ]

    findings = [
        Finding(database=database.name, task=None, phase=None, kind=kind, detail=detail)
        for database in dataset.databases
        for kind, detail in _of_database(database, empty[database.name])
    ]
    for found in for_each(dataset.tasks, check_task, on_progress, cancel):
        findings += found
    lacking = {Obstacle.NO_GOLD, Obstacle.NO_DATABASE}
    return CheckReport(
        findings=tuple(findings),
        warnings=tuple(warnings),
        tasks=len(dataset.tasks),
        checked=sum(lacking.isdisjoint(obstacles_of(dataset, task)) for task in dataset.tasks),
    )


def check_phases(
    runtime: Runtime,
    dataset: Dataset,
    task: Task,
    cancel: threading.Event,
    empty: Sequence[catalog.Table] | None = None,
) -> list[tuple[int, Evidence]]:
    """What running the golds shows, by phase. The `empty` tables are looked up unless given."""
    if empty is None:
        empty = _empty_tables(runtime, dataset.database(task.selected_database))
    return [
        (number, each)
        for number in range(1, task.phase_count + 1)
        for each in _of_phase(runtime, dataset, task, number, empty, cancel)
    ]


def check_phase(
    runtime: Runtime, dataset: Dataset, task: Task, number: int, cancel: threading.Event
) -> list[Evidence]:
    """What is wrong with one phase. Warnings are left out."""
    found = _of_phase(runtime, dataset, task, number, (), cancel)
    return [(kind, detail) for kind, detail in found if not kind.is_warning]


def _empty_tables(runtime: Runtime, database: Database) -> list[catalog.Table]:
    with runtime.sandboxes.open(database) as snapshot:
        tables = catalog.read_tables(snapshot, database.own_tables)
        return [table for table in tables if not table.is_view and _is_empty(snapshot, table)]


def _is_empty(snapshot: Snapshot, table: catalog.Table) -> bool:
    result = snapshot.run([f"SELECT 1 FROM {table.quoted} LIMIT 1"], Limits(seconds=60))
    return not result.error and not result.rows


def _of_database(database: Database, empty: Sequence[catalog.Table]) -> Iterator[Evidence]:
    for table in empty:
        yield Kind.EMPTY_TABLE, f"The table {table.sql_name} has no rows."
    known = {entry.id for entry in database.knowledge}
    for entry in database.knowledge:
        if unknown := ", ".join(map(str, sorted(set(entry.builds_on) - known))):
            yield (
                Kind.UNKNOWN_KNOWLEDGE,
                f"“{entry.knowledge}” builds on unknown entries: {unknown}.",
            )


def _of_phase(
    runtime: Runtime,
    dataset: Dataset,
    task: Task,
    number: int,
    empty: Sequence[catalog.Table],
    cancel: threading.Event,
) -> Iterator[Evidence]:
    database = dataset.database(task.selected_database)
    setup = PhaseSetup.of_gold(database, task, number)
    phase = setup.phase
    yield from label_checks.of_knowledge(task, number, database)
    in_text = list(label_checks.of_text(phase, database.dialect))
    yield from in_text
    if not phase.gold or not task.sol_sql:
        return
    limits = runtime.grader.limits(cancel)
    kinds = {kind for kind, _ in in_text}
    try:
        with runtime.sandboxes.open(database, *setup.steps) as snapshot:
            if not phase.tests:
                yield from _of_tables(snapshot, phase.gold, empty)
            result = snapshot.run(phase.gold, limits)
            if result.error:
                yield Kind.GOLD_ERROR, result.error
                return
            if not phase.tests:
                if not result.rows:
                    yield Kind.GOLD_EMPTY, _why_empty(result, setup)
                if result.columns:
                    yield from SortChecks(snapshot, phase.gold, result, limits)
                if not result.rows:
                    return
                found = ResultChecks(snapshot, phase, setup.rule, result, limits)
                # A result that moves with the clock would differ at any second run.
                moving = Kind.READS_CLOCK in kinds
                yield from (each for each in found if not moving or each[0] not in _BY_RERUNNING)
    except SetupError as error:
        if number == 1:  # Otherwise phase 1 has been found at fault already.
            yield Kind.GOLD_ERROR, str(error)
        return
    if failure := runtime.grader.clean_up_failure(database, setup.gold_steps):
        yield Kind.GOLD_ERROR, failure
        return
    gradable = not obstacles_of(dataset, task, number) and Kind.TEST_ERROR not in kinds
    if gradable and (fault := runtime.grader.fault(setup, cancel)):
        crashed = phase.code and not re.search(r"Test \d+ raised AssertionError", fault)
        yield Kind.TEST_ERROR if crashed else Kind.GOLD_FAILS_GRADER, fault
    elif gradable and phase.checks and runtime.grader.grade(setup, NOTHING, cancel).passed:
        yield Kind.PASSES_UNTOUCHED, PASSES_UNTOUCHED


def _why_empty(gold: Result, setup: PhaseSetup) -> str:
    if gold.columns is None:
        return f"No answer can pass. {NO_RESULT}"
    if setup.rule.empty_passes:
        return "The gold returns no rows, so any empty answer passes."
    return "The gold returns no rows, so no answer can pass."


def _of_tables(
    snapshot: Snapshot, gold: Sequence[str], empty: Sequence[catalog.Table]
) -> Iterator[Evidence]:
    read: set[str] = set()
    for text in gold if empty else ():
        with contextlib.suppress(SqlglotError, RecursionError):
            for tree in filter(None, sqlglot.parse(text, read=snapshot.dialect.value)):
                read |= {table.name.lower() for table in tree.find_all(exp.Table)}
    for table in empty:
        # The task's preparation may have filled it.
        if table.name.lower() in read and _is_empty(snapshot, table):
            yield Kind.EMPTY_TABLE, f"The gold reads {table.sql_name}, which has no rows."
