"""What a workspace is made of, for the classes that it hands out to share."""

import secrets
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from birdplay.db import catalog
from birdplay.db.priority import CROWDED
from birdplay.errors import InputError
from birdplay.grading.runtime import Runtime
from birdplay.importing.library import Library
from birdplay.jobs import Jobs
from birdplay.llm.models import Models
from birdplay.metrics.scores import Embedder
from birdplay.players.registry import agent_of, user_of
from birdplay.session import rules
from birdplay.session.events import Entry, Started
from birdplay.store.explanations import StoredExplanations
from birdplay.store.file import StoreFile
from birdplay.store.runs import StoredRuns
from birdplay.store.sessions import StoredLog, recent_sessions
from birdplay.store.traces import StoredTraces
from birdplay.store.trees import StoredTrees
from birdplay.tasks.dataset import Database, Dataset
from birdplay.tasks.task import Task
from birdplay.workspace.data.comparing import embedder_of
from birdplay.workspace.play.seating import Terms, is_for_two
from birdplay.workspace.play.session import Session
from birdplay.workspace.traces.runner import PipelineRunner
from birdplay.workspace.trees.runner import TreeRunner

ONLY_A_PERSON = (
    "Its database was not imported, so an automatic agent has nothing to work on. "
    "A person can still read it and ask the user."
)


def new_id() -> str:
    """Too long to guess, since a session's link is all that it takes to open it."""
    return secrets.token_hex(8)


@dataclass(frozen=True)
class Services:
    store: StoreFile
    runs: StoredRuns
    trees: StoredTrees
    library: Library
    runtime: Runtime
    models: Models
    jobs: Jobs

    @cached_property
    def tree_runner(self) -> TreeRunner:
        return TreeRunner(self.trees, self.library, self.runtime, self.models, self.embedder)

    @cached_property
    def pipeline_runner(self) -> PipelineRunner:
        return PipelineRunner(StoredTraces(self.store), self.tree_runner)

    @cached_property
    def explanations(self) -> StoredExplanations:
        return StoredExplanations(self.store, self.library)

    @cached_property
    def _tables(self) -> dict[tuple[str, frozenset[str]], list[catalog.Table]]:
        return {}

    def tables(self, database: Database) -> list[catalog.Table]:
        """Its catalogue as it was imported, before any task has changed it."""
        key = database.dumps_digest, database.own_tables
        if key not in self._tables:
            with self.runtime.sandboxes.open(database) as snapshot:
                self._tables[key] = catalog.read_tables(snapshot, database.own_tables)
        return self._tables[key]

    def require_gold(self) -> None:
        """Only a guest can lack the right to see it."""

    def may_open(self, session_id: str) -> bool:
        return True

    def recent(self, most: int) -> list[str]:
        return recent_sessions(self.store, most)

    def session(self, session_id: str) -> Session:
        return Session(session_id, StoredLog(self.store, session_id), self)

    def started(self, source: Dataset, task: Task, terms: Terms) -> Started:
        database = source.described(task.selected_database)
        has_data = database.has_data
        if not has_data and not agent_of(terms.seats.agent).external:
            raise InputError(f"{task.key} cannot be played. {ONLY_A_PERSON}")
        version, collation = self.runtime.sandboxes.describe(database) if has_data else ("", "")
        return Started(
            dataset=source.name,
            digest=source.digest,
            dumps_digest=database.dumps_digest,
            task=task,
            mode=terms.mode,
            patience=terms.patience,
            budget=rules.starting_budget(task, terms.mode, terms.patience),
            seats=terms.seats,
            dialect=database.dialect,
            server_version=version,
            collation=collation,
            seed=terms.seed,
            max_questions=terms.max_questions,
            user_key=new_id() if user_of(terms.seats.user).external else "",
            # While the app is shared, two people in one session are a pair of the class.
            strictly=CROWDED.is_set() and is_for_two(terms.seats),
        )

    def begin(self, started: Started, more: Sequence[Entry] = (), session_id: str = "") -> Session:
        return self.session(self.create(started, more, session_id))

    def create(self, started: Started, more: Sequence[Entry], session_id: str) -> str:
        session_id = session_id or new_id()
        StoredLog(self.store, session_id).create([Entry("start", started), *more])
        return session_id

    def embedder(self, cancel: threading.Event) -> Embedder | str:
        """Or the reason why there is none."""
        return embedder_of(self.runtime.settings.home, self.models, cancel)
