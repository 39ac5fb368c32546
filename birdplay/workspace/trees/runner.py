"""Grow a tree with its database and model, and store it as it grows."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from birdplay.db import catalog
from birdplay.db.result import Limits
from birdplay.db.snapshot import Snapshot
from birdplay.errors import CancelledError, InputError
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.grading.runtime import Runtime
from birdplay.importing.library import Library
from birdplay.llm.client import CallContext
from birdplay.llm.endpoint import Role
from birdplay.llm.models import Models
from birdplay.metrics.scores import Embedder
from birdplay.players.agents.oracle import ORACLE
from birdplay.players.agents.scripted_proposer import ScriptedProposer
from birdplay.players.registry import agent_of
from birdplay.runs.attempts import case_id
from birdplay.settings import MAX_GRADED_ROWS
from birdplay.solvers.alpha_sql.action_model import ServedModel
from birdplay.solvers.alpha_sql.actions import Action
from birdplay.solvers.alpha_sql.records import Node, SearchSettings
from birdplay.solvers.alpha_sql.solver import SearchContext
from birdplay.solvers.alpha_sql.tree import Tree
from birdplay.solvers.problem import Problem
from birdplay.solvers.solver import Context
from birdplay.store.trees import StoredTrees
from birdplay.tasks.dataset import Database
from birdplay.tasks.task import Task

if TYPE_CHECKING:
    from birdplay.solvers.alpha_sql.mcts import Environment
    from birdplay.solvers.stages.value_index import ValueIndex

_SECONDS_BETWEEN_SAVES = 0.5


@dataclass
class TreeRunner:
    """Safe for many threads, each with a tree of its own."""

    trees: StoredTrees
    library: Library
    runtime: Runtime
    models: Models
    embedder: Callable[[threading.Event], Embedder | str]
    _indexing: threading.Lock = field(default_factory=threading.Lock)
    _last_index: tuple[str, "ValueIndex"] | None = None

    def for_search(self, context: Context, tree_id: str, model: str, **owner: str) -> SearchContext:
        """The same context, able to grow the stored tree of that id, or else a new one."""

        def grow_tree(problem: Problem, settings: SearchSettings) -> Tree:
            if stored := self.trees.get(tree_id):
                tree = stored.copied()
            else:
                fields = {"id": tree_id, "model": model, "problem": problem, "settings": settings}
                self.trees.put(tree := Tree.model_validate(fields | owner))
            self.grow(tree, context.call)
            return tree

        return SearchContext(**vars(context), grow_tree=grow_tree)

    def grow(
        self, tree: Tree, context: CallContext, changed: Callable[[], None] = lambda: None
    ) -> None:
        """However it ends, every completed expansion and rollout is stored."""
        from birdplay.solvers.alpha_sql import mcts  # NumPy and SciPy are slow to import.

        model = self.action_model(tree)
        before, due = tree.usage, -math.inf
        own = CallContext(context.cancel)

        def save(always: bool = False) -> None:
            nonlocal due
            if (started := time.monotonic()) >= due or always:
                tree.usage = before + own.meter.usage
                self.trees.put(tree)
                # A large tree takes long to write, and is written less often.
                due = started + max(_SECONDS_BETWEEN_SAVES, 100 * (time.monotonic() - started))

        def step() -> None:
            save()
            changed()

        with self._environment(tree.problem, context.cancel) as environment:
            # A script must give the same tree on every machine, and call nothing.
            if isinstance(model, ServedModel):
                tree.max_tokens = model.client.endpoint.max_tokens
                if not isinstance(embedder := self.embedder(context.cancel), str):
                    environment = replace(environment, embedder=embedder)
            elif said := [node.text for node in tree.nodes if node.action is Action.HINT]:
                from birdplay.workspace.trees.hints import read_hint

                read = {each: read_hint(model, each, environment) for each in said}
                model = replace(model, hints=read)
            try:
                mcts.grow(tree, model, environment, own, step)
            finally:
                context.meter.add(own.meter.usage)
                save(always=True)

    def explain_hint(self, tree: Tree, hint: Node) -> None:
        """Write on the node what a script makes of it. Raises if that is nothing."""
        if isinstance(script := self.action_model(tree), ScriptedProposer):
            from birdplay.workspace.trees import hints

            with self._environment(tree.problem, threading.Event()) as environment:
                found = hints.read_hint(script, hint.text, environment)
            hints.check_understood(script, found.followed)
            hint.followed, hint.not_understood = tuple(found.followed), tuple(found.not_understood)

    @contextlib.contextmanager
    def _environment(self, problem: Problem, cancel: threading.Event) -> Iterator["Environment"]:
        from birdplay.solvers.alpha_sql.mcts import Environment

        database = self.database(problem)
        with self.opened(problem, cancel) as (snapshot, limits):
            tables = catalog.read_tables(snapshot, database.own_tables)
            yield Environment(snapshot, limits, tables, self.index(database, limits))

    def action_model(self, tree: Tree) -> ServedModel | ScriptedProposer:
        agent = agent_of(tree.model)
        if agent.uses_model:
            return ServedModel(self.models.client(Role.AGENT, agent.model))
        if not (task := self.task(tree.problem)):
            raise InputError("A scripted search needs a task’s readings. Use a model.")
        if reason := agent.why_unplayable(task):
            raise InputError(f"{reason} Use a model.")
        return ScriptedProposer(task, self.database(tree.problem).knowledge, oracle=agent is ORACLE)

    def database(self, problem: Problem) -> Database:
        database = self.library.open(problem.dataset).database(problem.database)
        if database.dumps_digest != problem.dumps_digest:
            raise InputError(f"The database {database.name} is not the one that was searched.")
        return database

    def task(self, problem: Problem) -> Task | None:
        return self.library.open(problem.dataset).task(problem.task) if problem.task else None

    def setup(self, problem: Problem) -> PhaseSetup | None:
        """None for a free question."""
        database = self.database(problem)
        if not (task := self.task(problem)):
            return None
        if problem.phase == 1:
            return PhaseSetup.first(database, task)
        return PhaseSetup.second(database, task, problem.accepted)

    @contextlib.contextmanager
    def opened(
        self, problem: Problem, cancel: threading.Event
    ) -> Iterator[tuple[Snapshot, Limits]]:
        steps = setup.steps if (setup := self.setup(problem)) else ()
        seconds = self.runtime.settings.sql_timeout
        with self.runtime.sandboxes.open(self.database(problem), *steps) as snapshot:
            yield snapshot, Limits(seconds, MAX_GRADED_ROWS, cancel=cancel, gentle=True)

    def forget_values(self) -> None:
        """Remove the value indexes of the databases that no dataset has any longer."""
        in_use = set(self.library.digests_in_use())
        for path in self._index_folder.glob("*.npz"):
            if path.name.partition(".")[0] not in in_use:
                path.unlink(missing_ok=True)

    @property
    def _index_folder(self) -> Path:
        return self.runtime.settings.home / "values"

    def index(self, database: Database, limits: Limits) -> "ValueIndex":
        from birdplay.solvers.stages.value_index import ValueIndex

        # Several databases can share one dump.
        name = f"{database.dumps_digest}.{case_id(str(sorted(database.own_tables)), 0)}.npz"
        while not self._indexing.acquire(timeout=0.1):
            if limits.cancel and limits.cancel.is_set():
                raise CancelledError
        try:
            if not self._last_index or self._last_index[0] != name:
                with self.runtime.sandboxes.open(database) as snapshot:
                    tables = catalog.read_tables(snapshot, database.own_tables)
                    index = ValueIndex.cached(self._index_folder / name, snapshot, tables, limits)
                self._last_index = name, index
            return self._last_index[1]
        finally:
            self._indexing.release()
