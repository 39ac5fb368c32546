"""Write a trace from many threads, and store each reply before anything is built on it."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from birdplay.errors import CancelledError
from birdplay.llm.client import CallContext
from birdplay.llm.usage import Meter
from birdplay.session.seeds import derived
from birdplay.solvers.stages.calls import Ask, ServedModels, StageModel, Throttle, at_once, capped
from birdplay.solvers.stages.environment import Environment
from birdplay.solvers.stages.options import PipelineOptions
from birdplay.solvers.stages.outputs import Candidates, Kind, Output
from birdplay.solvers.stages.records import Ending, Trial
from birdplay.solvers.stages.trace import Call, PipelineTrace, Stage
from birdplay.solvers.stages.trials import Trials
from birdplay.tasks.textfiles import storable

_Done = TypeVar("_Done")
KEPT_ROWS = 20


class Recorder:
    def __init__(
        self,
        trace: PipelineTrace,
        options: PipelineOptions,
        model: StageModel,
        environment: Environment,
        context: CallContext,
        save: Callable[[PipelineTrace], None],
    ) -> None:
        self.trace, self.options, self.environment = trace, options, environment
        self.context, self._admit = context, capped(context, options.max_calls).admit
        # A script makes nobody wait, and its replies cost nothing to make again.
        self._is_served = isinstance(model, ServedModels)
        self._model, self._save = model, save
        self._throttle = Throttle(options.calls_at_once, context.cancel)
        self._trials = Trials(
            list(trace.results.values()), environment.snapshot, environment.limits, KEPT_ROWS
        )
        self._writing, self._querying, self._saving = (threading.Lock() for _ in range(3))
        self._changes = self._saved = 0
        self._reached: set[str] = set()
        self._replies = {
            (stage.name, call.round, call.label): call
            for stage in trace.stages
            for call in stage.calls
        }
        trace.ending, trace.trouble = None, ""

    def begin(self, name: str, kind: Kind, after: tuple[str, ...], place: tuple[int, ...]) -> Stage:
        with self._writing:
            assert name not in self._reached, f"Two stages are named {name}."
            self._reached.add(name)
            if not (stage := self.trace.stage(name)):
                self.trace.stages.append(stage := Stage(name=name, kind=kind))
            if stage.output is None:
                stage.note, stage.skipped = "", False
            stage.after, stage.place = after, place
            self.trace.stages.sort(key=lambda each: each.place)
        self._store()
        return stage

    def finish(self, stage: Stage, output: Output, calls: list[Call], seconds: float) -> None:
        with self._writing:
            stage.output, stage.calls, stage.seconds = output, calls, seconds
            stage.so_far = None

    def cut_short(self, stage: Stage, so_far: Candidates | None) -> None:
        with self._writing:
            stage.so_far, stage.note = so_far, ""

    def end(self, ending: Ending, trouble: str = "") -> None:
        with self._writing:
            trace = self.trace
            trace.ending, trace.trouble = ending, trouble
            if ending is Ending.FINISHED:  # After an edit, it may have taken another way.
                trace.stages = [each for each in trace.stages if each.name in self._reached]
        self._store()

    def at_once(self, works: Sequence[Callable[[], _Done]]) -> list[_Done]:
        if self._is_served:
            return at_once(works, self.context.cancel)
        return [work() for work in works]

    def call(self, stage: Stage, ask: Ask[object], round_: int, stage_seed: int) -> Call:
        """The one that is stored, if it had the same prompt."""
        model, text = self._model.name(ask), storable(ask.prompt)
        with self._writing:
            prompt = self.trace.keep_prompt(text)
        earlier = self._replies.get((stage.name, round_, ask.label))
        if earlier and (earlier.prompt, earlier.model) == (prompt, model):
            return earlier
        self._admit()  # Once, or a crowd that a server turns away would use up the cap.
        own, seed = replace(self.context, meter=Meter()), derived(stage_seed, round_, ask.label)
        try:
            reply = self._throttle.call(
                lambda: self._model.reply(replace(ask, prompt=text), seed, stage_seed, own)
            )
        finally:
            self.context.meter.add(own.meter.usage)
            with self._writing:
                self.trace.usage += own.meter.usage
        call = Call(
            label=ask.label,
            round=round_,
            model=model,
            temperature=ask.temperature,
            seed=seed,
            prompt=prompt,
            reply=storable(reply.text),
            reasoning=storable(reply.reasoning),
            cut_off=reply.cut_off,
            usage=own.meter.usage,
        )
        with self._writing:
            stage.calls = [*(each for each in stage.calls if each is not earlier), call]
        if self._is_served:
            self._store()
        return call

    def results(self, texts: Sequence[str]) -> list[Trial]:
        """Each distinct query is run once, so a replay sees the rows that were first seen."""
        if new := [each for each in texts if each not in self.trace.results]:
            with self._querying:
                found = [self._trials.known[place] for place in self._trials.of(new)]
            if self.context.cancel.is_set():  # A query that was cut short has no result.
                raise CancelledError
            with self._writing:
                self.trace.results.update(zip(new, found, strict=True))
        return [self.trace.results[each] for each in texts]

    def _store(self) -> None:
        """Replies that arrive during one save share the next."""
        with self._writing:
            self._changes = wanted = self._changes + 1
        with self._saving:
            if self._saved < wanted:
                with self._writing:
                    changes, trace = self._changes, self.trace
                    parts = {
                        "stages": [each.model_copy() for each in trace.stages],
                        "results": dict(trace.results),
                        "passages": list(trace.passages),
                    }
                    copy = trace.model_copy(update=parts)
                self._save(copy)
                self._saved = changes
