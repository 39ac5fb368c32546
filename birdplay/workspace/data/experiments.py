"""The study's two experiments that call a model: schema linking, and the context control."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Generic, NamedTuple, TypeVar

from birdplay.db.catalog import Table
from birdplay.errors import InputError
from birdplay.grading.needed_columns import needed_columns
from birdplay.grading.phase_setup import PhaseSetup
from birdplay.llm.client import CallContext
from birdplay.llm.usage import total
from birdplay.morph.records import BUCKETS, Candidate, Mutation
from birdplay.morph.source import Progress
from birdplay.morph.study import linkers
from birdplay.morph.study.records import Controlled, Estimate, Finding, Linked, Linker
from birdplay.parallel import for_each
from birdplay.players import problems
from birdplay.players.agents.kind import AgentKind
from birdplay.players.agents.solver import SolverAgent
from birdplay.settings import MAX_SEARCH_CALLS
from birdplay.solvers.din import pipeline as din
from birdplay.solvers.stages.flow import Flow
from birdplay.solvers.stages.outputs import Columns
from birdplay.solvers.stages.recorder import Recorder
from birdplay.solvers.stages.trace import PipelineTrace, Stage
from birdplay.store.findings import StoredFindings
from birdplay.tasks.dataset import Dataset, Dialect
from birdplay.tasks.lineage import Variant
from birdplay.tasks.task import Task
from birdplay.workspace.services import Services, new_id
from birdplay.workspace.traces.runner import new_trace

_Found = TypeVar("_Found", bound=Finding)
_Done = TypeVar("_Done")
_DIN = din.Din()


class Work(NamedTuple, Generic[_Found]):
    identity: tuple[str, ...]
    """That of its finding, which begins with the task's key."""
    calls: int
    do: Callable[[threading.Event], _Found]


@dataclass(frozen=True)
class Experiment(Generic[_Found]):
    """What was asked for. Whatever is stored of it is not done again."""

    player: AgentKind
    """A model, or the scripted agent."""
    work: Sequence[Work[_Found]]
    stored: StoredFindings[_Found]

    @property
    def _left(self) -> list[Work[_Found]]:
        done = {each.identity for each in self.stored.all().get(self.player.name, ())}
        return [each for each in self.work if each.identity not in done]

    @property
    def estimate(self) -> Estimate:
        left = self._left
        tasks, to_do = (len({each.identity[0] for each in own}) for own in (self.work, left))
        return Estimate(tasks, to_do, sum(each.calls for each in left) * self.player.uses_model)

    def run(self, *, on_progress: Progress = None, cancel: threading.Event | None = None) -> None:
        """After a cancel or an error, all that was finished is kept."""

        def do(work: Work[_Found], stop: threading.Event) -> None:
            self.stored.add(self.player.name, work.do(stop))

        for_each(self._left, do, on_progress, cancel)

    def forget(self) -> None:
        """Remove all that this player has found in this experiment, so that it is done anew."""
        self.stored.remove(self.player.name)


@dataclass(frozen=True)
class Planner:
    services: Services
    player: AgentKind

    def linking(
        self, variants: dict[Variant, Dataset], chosen: Sequence[Linker], limit: int | None
    ) -> list[Work[Linked]]:
        """A task is left out if, in any variant, its gold is no query that reads a column."""
        work: list[Work[Linked]] = []
        for key in (task.key for task in variants[Variant.ORIGINAL].tasks):
            tasks = {variant: dataset.task(key) for variant, dataset in variants.items()}
            needed = {v: self._needed(variants[v], task) for v, task in tasks.items()}
            if not all(needed.values()):
                continue
            for variant, task in tasks.items():
                dataset = variants[variant]
                tables = self.services.tables(dataset.database(task.selected_database))
                link = partial(self._link, dataset, task, variant, needed[variant])
                work += [
                    Work((key, variant, each), linkers.calls(each, tables), partial(link, each))
                    for each in chosen
                ]
            if len(work) == (limit or 0) * len(variants) * len(chosen):
                break
        if not work:
            raise InputError("No task here has a gold query whose columns can be told.")
        return work

    def control(
        self, mutation: Mutation, chosen: Sequence[Candidate], limit: int | None
    ) -> list[Work[Controlled]]:
        source, work, reason = self.services.library.open(mutation.source), [], ""
        for each in chosen:
            dataset = self.services.library.open(mutation.variants[BUCKETS[each.fate]])
            sides = (dataset, dataset.task(each.key)), (source, source.task(each.source))
            if refusals := [why for _, task in sides if (why := self.player.why_unplayable(task))]:
                reason = (
                    f"The stand-in can play none of these tasks, so choose a model. {refusals[0]}"
                )
            else:  # The second time, the links are given.
                work.append(Work((each.key,), 4 + 3, partial(self._control, each, *sides)))
        if not work:
            raise InputError(reason or "There is no expanded task to run the control on.")
        return work[:limit]

    def _needed(self, dataset: Dataset, task: Task) -> set[str]:
        if task.is_management or not task.sol_sql:
            return set()
        database = dataset.database(task.selected_database)
        return _used(tuple(task.sol_sql), database.dialect, tuple(self.services.tables(database)))

    def _link(
        self,
        dataset: Dataset,
        task: Task,
        variant: Variant,
        needed: set[str],
        linker: Linker,
        cancel: threading.Event,
    ) -> Linked:
        trace = self._trace(dataset, task)
        tables = self.services.tables(dataset.database(task.selected_database))
        if self.player.uses_model and linker is not Linker.FULL:
            kept = self._play(trace, cancel, lambda each: linkers.by_model(linker, Flow(each)))
        else:
            kept = linkers.without_model(linker, trace.problem, tables)
        own = {"task": task.key, "question": trace.problem.question, **_cost(trace)}
        return Linked.of(needed, linkers.pairs(kept), variant=variant, linker=linker, **own)

    def _control(
        self,
        candidate: Candidate,
        expanded: tuple[Dataset, Task],
        seed: tuple[Dataset, Task],
        cancel: threading.Event,
    ) -> Controlled:
        first, second = self._trace(*expanded), self._trace(*seed)
        self._play(first, cancel, _DIN.play)
        stage, links = next(first.outputs(Columns))
        second.stages.append(Stage(name=stage.name, kind=stage.kind, output=links, edited=True))
        self._play(second, cancel, _DIN.play)
        assert candidate.after
        return Controlled(
            task=candidate.key,
            question=first.problem.question,
            joins=len(candidate.after.graph.edges),
            seed=candidate.source,
            seed_question=second.problem.question,
            links=(*(f"{t}.{c}" for t, own in links.kept.items() for c in own), *links.links),
            expanded_sql=first.sql or "",
            expanded_ex=self._passes(*expanded, first.sql, cancel),
            control_sql=second.sql or "",
            control_ex=self._passes(*seed, second.sql, cancel),
            **_cost(first, second),
        )

    def _trace(self, dataset: Dataset, task: Task) -> PipelineTrace:
        agent, problem = SolverAgent.of(_DIN, self.player), problems.of_task(dataset, task)
        return new_trace(new_id(), agent, problem, {"max_calls": MAX_SEARCH_CALLS}, 0)

    def _play(
        self, trace: PipelineTrace, cancel: threading.Event, play: Callable[[Recorder], _Done]
    ) -> _Done:
        """The trace is not stored, since there would be thousands."""
        runner = self.services.pipeline_runner
        with runner.recording(trace, CallContext(cancel), lambda _: None) as recorder:
            return play(recorder)

    def _passes(
        self, dataset: Dataset, task: Task, sql: str | None, cancel: threading.Event
    ) -> int:
        setup = PhaseSetup.first(dataset.database(task.selected_database), task)
        grader = self.services.runtime.grader
        return int(bool(sql and grader.examine(setup, (sql,), cancel).verdict.passed))


@lru_cache(maxsize=20_000)
def _used(gold: tuple[str, ...], dialect: Dialect, tables: tuple[Table, ...]) -> set[str]:
    """Two variants have each gold, and a page plans again at every visit."""
    return linkers.pairs(needed_columns(gold, dialect, tables) or {})


def _cost(*traces: PipelineTrace) -> dict[str, Any]:
    calls = [call for trace in traces for stage in trace.stages for call in stage.calls]
    usage = total(each.usage for each in traces)
    return {"usage": usage, "unreadable": sum(bool(each.problem) for each in calls)}
