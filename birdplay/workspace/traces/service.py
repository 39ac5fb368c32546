"""The traces of a workspace: start a pipeline, watch it, stop it, and edit a stage and run on."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from birdplay.db.catalog import Table
from birdplay.errors import InputError
from birdplay.jobs import Job
from birdplay.llm.client import CallContext
from birdplay.llm.usage import Usage
from birdplay.players import problems
from birdplay.players.agents.kind import AgentKind
from birdplay.players.registry import agent_kinds, agent_of, checked_options, parse
from birdplay.session.inquiry import Inquiry
from birdplay.solvers.problem import Problem
from birdplay.solvers.stages import editing
from birdplay.solvers.stages.outputs import Candidates, Output
from birdplay.solvers.stages.pipeline import Pipeline
from birdplay.solvers.stages.recorder import KEPT_ROWS
from birdplay.solvers.stages.trace import PipelineTrace, TraceSummary
from birdplay.solvers.stages.trials import Trials
from birdplay.workspace.play.seating import seated
from birdplay.workspace.play.user_seat import checked_text
from birdplay.workspace.runs.expected_calls import calls_for_a_question
from birdplay.workspace.services import Services, new_id
from birdplay.workspace.traces.background import BackgroundSolver
from birdplay.workspace.traces.judging import Judge, Review, in_play, inquiry_of
from birdplay.workspace.traces.runner import new_trace, writes_one


class Traces(BackgroundSolver):
    """A trace that it hands out is shared, and must not be changed."""

    def __init__(self, services: Services) -> None:
        super().__init__(services, "pipeline")
        self._runner = services.pipeline_runner
        self._stored = self._runner.traces

    def all(self) -> list[TraceSummary]:
        """The newest first. Those of runs are reached from their tasks."""
        return self._stored.summaries()

    def get(self, trace_id: str) -> PipelineTrace:
        if trace := self._stored.get(trace_id):
            return trace
        raise InputError(f"There is no trace {trace_id} in this home.")

    def revision(self, trace_id: str) -> int:
        return self._stored.revision(trace_id)

    def original(self, trace: PipelineTrace) -> PipelineTrace | None:
        """The trace of which it is an edited copy, unless that has been removed."""
        return self._stored.get(trace.edited_from) if trace.edited_from else None

    def tables(self, trace: PipelineTrace, cancel: threading.Event | None = None) -> list[Table]:
        """The whole schema, as the pipeline found it."""
        with self._runner.opened(trace, cancel or threading.Event()) as database:
            return list(database.tables)

    def expected_calls(self, dataset: str, database: str, pipeline: str, **options: Any) -> str:
        """A sentence on the calls that one question on that database will take."""
        agent = self._agent(pipeline)
        checked = checked_options(agent, options, single=False)
        found = self._services.library.open(dataset).database(database)
        return calls_for_a_question(agent, checked, self._services.tables(found))

    def plan(
        self,
        dataset: str,
        task: str,
        pipeline: str,
        *,
        vague: bool = False,
        seed: int = 0,
        **options: Any,
    ) -> PipelineTrace:
        """Store a trace with no stage yet. The `pipeline` is named as an agent: `din:scripted`."""
        source = self._services.library.open(dataset)
        if (found := source.task(task)).is_management:
            raise InputError(
                f"{found.instance_id} changes the database, and a pipeline only reads."
            )
        return self._plan(problems.of_task(source, found, vague=vague), pipeline, seed, options)

    def plan_question(
        self,
        dataset: str,
        database: str,
        question: str,
        pipeline: str,
        *,
        seed: int = 0,
        **options: Any,
    ) -> PipelineTrace:
        source = self._services.library.open(dataset)
        if not (question := checked_text(question)):
            raise InputError("The question is empty.")
        problem = problems.of_question(source, source.database(database), question)
        return self._plan(problem, pipeline, seed, options)

    def play(
        self,
        trace_id: str,
        *,
        on_change: Callable[[], object] = lambda: None,
        cancel: threading.Event | None = None,
    ) -> PipelineTrace:
        """Go through the stages that are not finished. No call that is stored is made again."""
        context = CallContext(cancel or threading.Event())
        self._check_is_own(trace_id)
        with self._lease(trace_id).taken() as asked_to_stop:
            trace = self.get(trace_id).copied()

            def changed() -> None:
                if asked_to_stop():
                    context.cancel.set()
                on_change()

            with self._services.library.using(trace.problem.dataset):
                self._runner.play(trace, context, changed)
        return trace

    def play_in_background(self, trace_id: str) -> Job:
        """An error that can be foreseen is raised now, and not in the job."""
        self._check_is_own(trace_id)
        self._runner.check(self.get(trace_id))
        return self._start(trace_id, lambda cancel: self.play(trace_id, cancel=cancel))

    def edit(self, trace_id: str, stage: str, output: Output) -> PipelineTrace:
        """Store a copy in which the stage has that output. `play` runs on from there."""
        original = self.get(trace_id)
        if reason := self.why_not_editable(original):
            raise InputError(reason)
        if isinstance(output, Candidates) and len(output.candidates) > 1 and writes_one(original):
            raise InputError("This pipeline writes one query. Rewrite that, instead of adding one.")
        own = {"id": new_id(), "session": "", "run": "", "at": datetime.now(UTC), "usage": Usage()}
        trace = original.copied(**own, edited_from=original.id)
        with self._runner.opened(trace, threading.Event()) as database:
            editing.edit(trace, stage, output, database.tables)
            if isinstance(output, Candidates):
                texts = [each.sql for each in output.candidates if each.sql not in trace.results]
                trials = Trials([], database.snapshot, database.limits, KEPT_ROWS)
                places = zip(texts, trials.of(texts), strict=True)
                trace.results |= {sql: trials.known[place] for sql, place in places}
        self._stored.put(trace)
        return trace

    def why_not_editable(self, trace: PipelineTrace) -> str | None:
        if in_play(self._services, trace):
            return "It can be edited once its session has ended."
        try:
            self._runner.check(trace)
        except InputError as error:
            return str(error)
        return None

    def inquiry(self, trace: PipelineTrace) -> Inquiry | None:
        """What its session's agent asked the user about the candidates, if they disagreed."""
        return inquiry_of(self._services, trace)

    def review(self, trace: PipelineTrace, cancel: threading.Event | None = None) -> Review:
        """What the gold makes of it. The pipeline itself never learns of that."""
        return Judge.of(self._services, trace, cancel).review(trace)

    def remove(self, trace_id: str) -> None:
        self._check_is_own(trace_id)
        with self._lease(trace_id).taken():
            self._stored.remove(trace_id)

    def _plan(self, problem: Problem, name: str, seed: int, given: dict[str, Any]) -> PipelineTrace:
        agent = self._agent(name)
        options = checked_options(agent, given, single=False)
        trace = new_trace(new_id(), agent, problem, options, seed)
        self._runner.check(trace)
        self._stored.put(trace)
        return trace

    def _agent(self, name: str) -> AgentKind:
        kinds = {k: kind for k, kind in agent_kinds().items() if isinstance(kind.solver, Pipeline)}
        return agent_of(seated(parse(name, kinds, "pipeline"), self._services.models))

    def _check_is_own(self, trace_id: str) -> None:
        if (trace := self.get(trace_id)).session or trace.run:
            raise InputError("This trace is a session’s or a run’s. Only a copy can be changed.")
