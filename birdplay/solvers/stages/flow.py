"""Take a question through a pipeline's stages, and record each in its trace.

A pipeline is run again from its start to resume it, or to run on from an edit. A stage that has an
output then just hands it on, and a call whose prompt is unchanged gets the reply that it had.
"""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from birdplay.errors import CancelledError
from birdplay.llm.replies import Reply, UnusableReplyError
from birdplay.session.seeds import derived
from birdplay.solvers.stages.calls import Ask, CallCapError
from birdplay.solvers.stages.environment import Environment
from birdplay.solvers.stages.outputs import Candidate, Candidates, Kind, Output
from birdplay.solvers.stages.recorder import Recorder
from birdplay.solvers.stages.records import Trial
from birdplay.solvers.stages.schema import Examples, Schema
from birdplay.solvers.stages.told import told
from birdplay.solvers.stages.trace import Call, Stage

_Given = ParamSpec("_Given")
_Out = TypeVar("_Out", bound=Output)
_Done = TypeVar("_Done")


class _Within:
    """What a pipeline and each of its stages can see."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self.problem = recorder.trace.problem
        self.database: Environment = recorder.environment
        self.options: Any = recorder.options
        self.told = told(self.problem)
        """For a prompt's `$dialect`, `$knowledge` and `$question`."""

    def schema(self, examples: Examples | None = None) -> Schema:
        return Schema(self.database.tables, self.problem.meanings, examples or {})

    def result(self, candidate: Candidate) -> Trial:
        return self._recorder.results([candidate.sql])[0]


class Flow(_Within):
    """A line of stages, each of which waits for the one before."""

    def __init__(
        self, recorder: Recorder, after: tuple[str, ...] = (), branch: tuple[int, ...] = ()
    ) -> None:
        super().__init__(recorder)
        self._after, self._branch, self._count = after, branch, 0

    def together(self, *branches: Callable[["Flow"], _Done]) -> list[_Done]:
        """The branches go at once, each with a flow of its own, and what follows waits for all."""
        place = self._next_place()
        flows = [Flow(self._recorder, self._after, (*place, n)) for n in range(len(branches))]
        works = [partial(branch, flow) for branch, flow in zip(branches, flows, strict=True)]
        done = self._recorder.at_once(works)
        self._after = tuple(dict.fromkeys(name for flow in flows for name in flow._after))
        return done

    def stage(self, name: str, kind: Kind, work: Callable[["Step"], _Out]) -> _Out:
        recorder, started = self._recorder, time.monotonic()
        if recorder.context.cancel.is_set():
            raise CancelledError
        stage = recorder.begin(name, kind, self._after, self._next_place())
        self._after = (name,)
        if stage.output is None:
            step = Step(recorder, stage)
            output: Output = work(step)
            if isinstance(output, Candidates):
                recorder.results([each.sql for each in output.candidates])
            if step.is_capped:
                recorder.cut_short(stage, output if isinstance(output, Candidates) else None)
                raise CallCapError
            recorder.finish(stage, output, step.calls, time.monotonic() - started)
        return cast(_Out, stage.output)

    def _next_place(self) -> tuple[int, ...]:
        self._count += 1
        return (*self._branch, self._count)


class Step(_Within):
    """One stage at work."""

    def __init__(self, recorder: Recorder, stage: Stage) -> None:
        super().__init__(recorder)
        self.name = stage.name
        self.calls: list[Call] = []
        self.is_capped = False
        """The cap refused one of its calls, so it stays unfinished."""
        self._stage, self._rounds = stage, 0
        self._seed = derived(recorder.trace.seed, self.problem.task, stage.name)
        self.rng = random.Random(self._seed)
        """It gives the same numbers when the stage is resumed, and others in another trial."""

    def note(self, sentence: str) -> None:
        self._stage.note = f"{self._stage.note} {sentence}".strip()

    def skip(self, why: str) -> None:
        self._stage.skipped = True
        self.note(why)

    def ask(self, ask: Ask[_Done]) -> _Done | None:
        """None if the reply cannot be read."""
        return self.ask_all([ask])[0]

    def ask_all(self, asks: Sequence[Ask[_Done]]) -> list[_Done | None]:
        """They go at once. Each needs a label of its own."""
        assert len({each.label for each in asks}) == len(asks)
        works = [partial(self._answered, each, self._rounds) for each in asks]
        answered = self._recorder.at_once(works)
        self._rounds += 1
        self.calls += [call for call, _ in answered if call]
        return [found for _, found in answered]

    def _answered(self, ask: Ask[_Done], round_: int) -> tuple[Call | None, _Done | None]:
        try:
            call = self._recorder.call(self._stage, ask, round_, self._seed)
        except CallCapError:
            self.is_capped = True
            return None, None
        try:
            return call, ask.read(Reply(call.reply, call.reasoning, cut_off=call.cut_off))
        except UnusableReplyError as error:
            return call.model_copy(update={"problem": str(error)}), None


@dataclass(frozen=True)
class StageFunction(Generic[_Given, _Out]):
    """It is written for a `Step`, and called with a `Flow`."""

    name: str
    kind: Kind
    work: Callable[Concatenate[Step, _Given], _Out]

    def named(self, name: str) -> "StageFunction[_Given, _Out]":
        """For a pipeline that has another word for it, or that has it twice."""
        return replace(self, name=name)

    def __call__(self, flow: Flow, /, *given: _Given.args, **named: _Given.kwargs) -> _Out:
        return flow.stage(self.name, self.kind, lambda step: self.work(step, *given, **named))


def stage(
    name: str, kind: Kind
) -> Callable[[Callable[Concatenate[Step, _Given], _Out]], StageFunction[_Given, _Out]]:
    return lambda work: StageFunction(name, kind, work)
