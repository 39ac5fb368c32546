"""The dataset that a mutation starts from. It is only ever read."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from birdplay.db import catalog
from birdplay.db.result import Limits, Result
from birdplay.errors import InputError
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.rules.registry import rule_of
from birdplay.grading.runtime import Runtime
from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.replies import Reply
from birdplay.morph.records import JoinGraph, Wording
from birdplay.players.agents.model import MODEL
from birdplay.tasks import fields, layout
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.readings import gold_text
from birdplay.tasks.task import Task
from birdplay.tasks.task_file import read_tasks, some
from birdplay.tasks.textfiles import Record

_T = TypeVar("_T")
Progress = Callable[[int, int], object] | None


@dataclass
class Source:
    dataset: Dataset
    folder: Path
    runtime: Runtime
    client: ModelClient | None
    context: CallContext

    @property
    def cancel(self) -> threading.Event:
        return self.context.cancel

    @property
    def model(self) -> str:
        return MODEL.with_model(self.client.endpoint.model).name if self.client else ""

    @cached_property
    def tasks(self) -> list[Task]:
        """Those whose database is here."""
        dataset = self.dataset
        if found := [t for t in dataset.tasks if dataset.find_database(t.selected_database)]:
            return found
        raise InputError(f"The dataset {dataset.name} has no task with a database to mutate.")

    @property
    def databases(self) -> list[Database]:
        used = {task.selected_database.lower() for task in self.tasks}
        return [each for each in self.dataset.databases if each.name.lower() in used]

    @property
    def warnings(self) -> tuple[str, ...]:
        names = (task.selected_database for task in self.dataset.tasks)
        if not (absent := [name for name in names if not self.dataset.find_database(name)]):
            return ()
        which = f"{len(absent):,} tasks of {some(dict.fromkeys(absent))}"
        return (f"Left out, since their database was not imported: {which}.",)

    @cached_property
    def records(self) -> dict[str, Record]:
        """The tasks as their file spells them, by key, and each with the rule that scores it.

        The default rule goes by the database's names, which a mutation may change.
        """
        records = read_tasks(self.folder / layout.TASKS_FILE).records
        for task in self.tasks:
            if not task.scoring.strip():
                fields.put(records[task.key], ["scoring"], rule_of(self.database(task), task).name)
        return records

    def database(self, task: Task) -> Database:
        return self.dataset.database(task.selected_database)

    def tables(self, database: Database) -> list[catalog.Table]:
        """All that its SQL can reach, and not only its own."""
        with self.runtime.sandboxes.open(database) as snapshot:
            return catalog.read_tables(snapshot)

    def ask(self, prompt: str, read: Callable[[Reply], _T]) -> _T:
        """The model's reply, as `read` made it. Only for a source that has a `client`."""
        assert self.client
        return self.client.ask(prompt, read, self.context)

    def run(self, setup: PhaseSetup, texts: tuple[str, ...], limits: Limits) -> Result:
        return setup.run(self.runtime.sandboxes, texts, limits)


def own_tables(database: Database, tables: list[catalog.Table]) -> list[catalog.Table]:
    own = database.own_tables
    return [t for t in tables if not t.is_view and (not own or t.name.lower() in own)]


def wording(task: Task, graph: JoinGraph | None = None) -> Wording:
    return Wording(question=task.request, sql=gold_text(task, 1), graph=graph or JoinGraph())
