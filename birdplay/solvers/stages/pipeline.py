"""A solver that is a fixed flow of stages, as in the figure of a paper."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from birdplay.errors import CancelledError, ServerError
from birdplay.session.trace import Trace
from birdplay.solvers.problem import Problem
from birdplay.solvers.solver import Answer, Context, Solver
from birdplay.solvers.stages.calls import CallCapError
from birdplay.solvers.stages.flow import Flow
from birdplay.solvers.stages.options import PipelineOptions
from birdplay.solvers.stages.recorder import Recorder
from birdplay.solvers.stages.records import Ending
from birdplay.solvers.stages.trace import PipelineTrace

if TYPE_CHECKING:
    from birdplay.db.catalog import Table


@dataclass(frozen=True)
class PipelineContext(Context):
    play: Callable[[Problem, int], PipelineTrace]
    """Plays and stores this answer's trace, given its seed. One that was cut short goes on."""


class Pipeline(Solver):
    method: str
    """Its name in its paper, such as DIN-SQL."""
    summary: str = ""
    """A sentence on how it works, for whoever chooses among the methods."""
    options: type[PipelineOptions] = PipelineOptions
    needs_model = False
    only_reads = has_candidates = True
    without_embeddings = ""
    """If it uses embeddings: a clause on what it does when no model for them is set up."""

    def stages(self, flow: Flow) -> None:
        """Its answer is that of its last `Choice`, or else its one candidate."""
        raise NotImplementedError

    def calls(self, options: Any, tables: Sequence["Table"]) -> tuple[int, int]:
        """The fewest and the most that it takes for one question on those tables."""
        raise NotImplementedError

    def stand_ins(self, options: Any, model: str) -> list[str]:
        """A sentence for each part of the paper's that something else replaces."""
        found: list[str] = options.stand_ins(model)
        return found

    @property
    def disclaimer(self) -> str:
        return (
            f"This is birdplay’s implementation of {self.method}, with prompts of its own. "
            "Its scores are not comparable with the published ones."
        )

    def solve(self, problem: Problem, context: Context) -> Answer:
        assert isinstance(context, PipelineContext)
        trace = context.play(problem, context.seed)
        chosen = trace.chosen
        groups = [sorted(group, key=lambda each: each != chosen) for group in trace.votes]
        groups.sort(key=lambda group: chosen not in group)
        queries = [[each.sql for each in group] for group in groups]
        reference = Trace(kind="pipeline", id=trace.id)
        return Answer(trace.sql, self.outcome(trace), reference, trace.usage, queries)

    def play(self, recorder: Recorder) -> None:
        """A cancel or an outage raises. However it ends, every reply is stored."""
        try:
            self.stages(Flow(recorder))
        except CallCapError:
            recorder.end(Ending.CALL_CAP)
        except ServerError as error:
            recorder.end(Ending.OUTAGE, str(error))
            raise
        except (CancelledError, KeyboardInterrupt, SystemExit):
            recorder.context.cancel.set()
            recorder.end(Ending.CANCELLED)
            raise
        else:
            recorder.end(Ending.FINISHED)

    def outcome(self, trace: PipelineTrace) -> str:
        count = len(trace.candidates)
        wrote = {0: "no SQL", 1: "one query"}.get(count, f"{count} candidates")
        way = ", ".join(each.name for each in trace.stages if not each.skipped)
        return f"{self.method} wrote {wrote}. Its stages: {way}. {trace.why_stopped or ''}".strip()
