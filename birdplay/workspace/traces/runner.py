"""Play a pipeline with its database and models, and store its trace as it goes."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any

from birdplay.db import catalog
from birdplay.errors import InputError, ModelError
from birdplay.grading.rules.spider import Spider
from birdplay.llm.client import CallContext, ModelClient
from birdplay.llm.endpoint import Role
from birdplay.metrics.scores import Embedder
from birdplay.players.agents.kind import AgentKind
from birdplay.players.agents.oracle import ORACLE
from birdplay.players.agents.scripted_stages import ScriptedStages
from birdplay.players.registry import agent_of
from birdplay.solvers.problem import Problem
from birdplay.solvers.registry import SOLVERS
from birdplay.solvers.solver import Context
from birdplay.solvers.stages.calls import ServedModels, StageModel
from birdplay.solvers.stages.environment import Environment
from birdplay.solvers.stages.outputs import Kind
from birdplay.solvers.stages.pipeline import Pipeline, PipelineContext
from birdplay.solvers.stages.recorder import Recorder
from birdplay.solvers.stages.records import Ending
from birdplay.solvers.stages.trace import PipelineTrace
from birdplay.store.traces import StoredTraces
from birdplay.tasks.task import Task
from birdplay.workspace.trees.runner import TreeRunner

_DATABASES_REMEMBERED = 32


@dataclass
class PipelineRunner:
    """Safe for many threads, each with a trace of its own."""

    traces: StoredTraces
    search: TreeRunner
    """A pipeline opens its database, and indexes its values, as the search does."""

    def for_pipeline(
        self, context: Context, trace_id: str, agent: AgentKind, **owner: str
    ) -> PipelineContext:
        """The same context, able to play the stored trace of that id, or else a new one."""

        def play(problem: Problem, seed: int) -> PipelineTrace:
            if (stored := self.traces.get(trace_id)) and stored.problem == problem:
                trace = stored.copied()
            else:
                options = context.options.model_dump(mode="json")
                trace = new_trace(trace_id, agent, problem, options, seed, **owner)
            self.play(trace, context.call)
            return trace

        return PipelineContext(**vars(context), play=play)

    def play(
        self, trace: PipelineTrace, context: CallContext, changed: Callable[[], None] = lambda: None
    ) -> None:
        """`changed` is called after each save, from any thread."""

        def save(copy: PipelineTrace) -> None:
            self.traces.put(copy)
            changed()

        with self.recording(trace, context, save) as recorder:
            if agent_of(trace.model).uses_model:
                said = spelling_stands_in(pipeline_of(trace), self.search.embedder(context.cancel))
                trace.stand_ins = tuple(dict.fromkeys([*trace.stand_ins, *said]))
            pipeline_of(trace).play(recorder)

    @contextlib.contextmanager
    def recording(
        self, trace: PipelineTrace, context: CallContext, save: Callable[[PipelineTrace], None]
    ) -> Iterator[Recorder]:
        """What a `Flow` is made from, for a whole pipeline or for one of its stages."""
        options = pipeline_of(trace).options.model_validate(trace.options)
        with self.opened(trace, context.cancel) as database:
            yield Recorder(trace, options, self._model(trace, database), database, context, save)

    def check(self, trace: PipelineTrace) -> None:
        """Raises if its database or its model is missing."""
        self.search.database(trace.problem)
        if (agent := agent_of(trace.model)).uses_model:
            self.search.models.client(Role.AGENT, agent.model)
        else:
            self._answer_key(trace)

    @contextlib.contextmanager
    def opened(self, trace: PipelineTrace, cancel: threading.Event) -> Iterator[Environment]:
        search, problem = self.search, trace.problem
        database, setup = search.database(problem), search.setup(problem)
        state = database.dumps_digest, database.own_tables, repr(setup and setup.steps)
        facts, task = self._facts(state), search.task(problem)

        @cache
        def embedder() -> Embedder | None:
            # A script must give the same trace on every machine, and call nothing.
            found = search.embedder(cancel) if agent_of(trace.model).uses_model else ""
            return None if isinstance(found, str) else found

        with search.opened(problem, cancel) as (snapshot, limits):
            if "tables" not in facts:
                facts["tables"] = catalog.read_tables(snapshot, database.own_tables)
            yield Environment(
                snapshot,
                limits,
                catalog.with_listed_keys(facts["tables"], database.spider_schema),
                lambda: search.index(database, limits),
                embedder,
                bool(database.spider_schema or (task and task.scoring == Spider.name)),
                facts,
            )

    @cached_property
    def _facts(self) -> Callable[[object], dict[object, Any]]:
        return lru_cache(_DATABASES_REMEMBERED)(lambda _state: {})

    def _model(self, trace: PipelineTrace, environment: Environment) -> StageModel:
        if not (agent := agent_of(trace.model)).uses_model:
            knowledge = self.search.database(trace.problem).knowledge
            known = knowledge, trace.problem, environment.tables
            return ScriptedStages(self._answer_key(trace), *known, oracle=agent is ORACLE)

        @cache
        def client(model: str) -> ModelClient:
            try:
                return self.search.models.client(Role.AGENT, model.strip() or agent.model)
            except InputError as error:  # A key that was not remembered is gone after a restart.
                raise ModelError(str(error)) from None

        return ServedModels(client)

    def _answer_key(self, trace: PipelineTrace) -> Task:
        if not (task := self.search.task(trace.problem)):
            raise InputError("A scripted pipeline needs a task’s readings. Use a model.")
        if reason := agent_of(trace.model).why_unplayable(task):
            raise InputError(f"{reason} Use a model.")
        return task


def pipeline_of(trace: PipelineTrace) -> Pipeline:
    if not isinstance(found := SOLVERS.get(trace.pipeline), Pipeline):
        raise InputError(f"There is no pipeline {trace.pipeline} here, so it cannot be run.")
    return found


def writes_one(trace: PipelineTrace) -> bool:
    """Then no stage chooses, and a second candidate could never be the answer."""
    return trace.ending is Ending.FINISHED and all(e.kind is not Kind.CHOICE for e in trace.stages)


def stand_ins(agent: AgentKind, options: dict[str, Any]) -> list[str]:
    """For an agent whose solver is a pipeline."""
    pipeline = agent.solver
    assert isinstance(pipeline, Pipeline)
    if not agent.uses_model:
        return [f"No model plays: every reply is written by the {agent.chooser.title.lower()}."]
    return pipeline.stand_ins(pipeline.options.model_validate(options), f"prompted {agent.model}")


def spelling_stands_in(pipeline: Pipeline, embedder: Embedder | str) -> list[str]:
    """A sentence if the pipeline wants embeddings, and has none."""
    if not pipeline.without_embeddings or not isinstance(embedder, str):
        return []
    return [f"No model for embeddings is set up, so {pipeline.without_embeddings}."]


def new_trace(
    trace_id: str,
    agent: AgentKind,
    problem: Problem,
    options: dict[str, Any],
    seed: int,
    session: str = "",
    run: str = "",
) -> PipelineTrace:
    assert agent.solver
    return PipelineTrace(
        id=trace_id,
        pipeline=agent.solver.name,
        model=agent.chooser.name,
        options=options,
        seed=seed,
        stand_ins=tuple(stand_ins(agent, options)),
        problem=problem,
        session=session,
        run=run,
    )
