"""How a pipeline answered one question. It is stored, so a field may be added but never changed."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel, Field

from birdplay.llm.usage import Usage, total
from birdplay.solvers.problem import Problem
from birdplay.solvers.stages.outputs import Candidate, Candidates, Choice, Kind, Output
from birdplay.solvers.stages.passages import Passages
from birdplay.solvers.stages.records import Ending, Record, Trial

_Form = TypeVar("_Form")


class Call(Record):
    """One prompt, and the reply to it."""

    label: str
    """What it was for: a candidate, a column, a test or a pair. It is unique in its round."""
    round: int = 0
    """A stage's calls of one round go at once, and wait for the round before."""
    model: str
    """The model's name, or `scripted` or `oracle`."""
    temperature: float
    seed: int = 0
    prompt: tuple[int, ...]
    """Places in the trace's `passages`."""
    reply: str
    reasoning: str = ""
    cut_off: bool = False
    problem: str = ""
    """Why the reply could not be read."""
    usage: Usage = Usage()


class Stage(BaseModel):
    name: str
    """It is unique in a trace."""
    kind: Kind
    after: tuple[str, ...] = ()
    """The stages that it waited for."""
    place: tuple[int, ...] = ()
    """Its number, and within branches that go at once, its branch and its number there."""
    calls: list[Call] = []
    output: Output | None = None
    """None until it has finished."""
    so_far: Candidates | None = None
    """What it had written when the cap stopped it. These were paid for, and so they count."""
    note: str = ""
    skipped: bool = False
    """The method leaves it out here, and the note says why."""
    edited: bool = False
    """A person wrote its output."""
    seconds: float = 0.0

    @property
    def usage(self) -> Usage:
        return total(call.usage for call in self.calls)


class PipelineTrace(Passages, BaseModel):
    format: Literal["birdplay pipeline trace"] = "birdplay pipeline trace"
    version: Literal[1] = 1
    id: str
    at: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    pipeline: str
    """Its name among the solvers, such as `din`."""
    model: str
    """`scripted`, `oracle` or `model:NAME`."""
    options: dict[str, Any] = {}
    seed: int = 0
    stand_ins: tuple[str, ...] = ()
    """A sentence for each part of the paper's that something else replaces."""
    session: str = ""
    run: str = ""
    edited_from: str = ""
    """The trace of which it is an edited copy."""
    problem: Problem
    ending: Ending | None = None
    """None while it is under way, or if its process was killed."""
    trouble: str = ""
    usage: Usage = Usage()
    """Of the calls that were made for it, and not those that an edited copy took over."""
    stages: list[Stage] = []
    """By their places, so that each comes after those that it waited for."""
    results: dict[str, Trial] = {}
    """By the SQL of each candidate, even where the method itself never runs it."""
    passages: list[str] = []

    def stage(self, name: str) -> Stage | None:
        return next((each for each in self.stages if each.name == name), None)

    def outputs(self, form: type[_Form]) -> Iterator[tuple[Stage, _Form]]:
        given = ((each, each.output or each.so_far) for each in self.stages)
        return ((stage, output) for stage, output in given if isinstance(output, form))

    def later_than(self, stage: Stage) -> list[Stage]:
        """The stages that waited for it, directly or not."""
        found = {stage.name: stage}
        for each in self.stages:
            if found.keys() & each.after:
                found[each.name] = each
        return list(found.values())[1:]

    def lineage(self, name: str) -> list[tuple[Stage, Candidate]]:
        """Each version of a candidate, with the stage that wrote it."""
        found: list[tuple[Stage, Candidate]] = []
        for stage, output in self.outputs(Candidates):
            for each in output.candidates:
                if each.name == name and (not found or found[-1][1].sql != each.sql):
                    found.append((stage, each))
        return found

    @property
    def candidates(self) -> list[Candidate]:
        """Each as the last repair left it."""
        found = (each for _, output in self.outputs(Candidates) for each in output.candidates)
        return list({each.name: each for each in found}.values())

    @property
    def votes(self) -> list[list[Candidate]]:
        """The candidates that run, by result. The largest group is first, and then the earliest."""
        groups: dict[str, list[Candidate]] = {}
        for each in self.candidates:
            if not (result := self.results[each.sql]).error:
                groups.setdefault(result.digest, []).append(each)
        return sorted(groups.values(), key=len, reverse=True)

    @property
    def chosen(self) -> Candidate | None:
        """If no stage has chosen, the winner of a vote, or else the first."""
        named = {each.name: each for each in self.candidates}
        choices = [named[c.chosen] for _, c in self.outputs(Choice) if c.chosen in named]
        return next(iter([*choices[-1:], *(g[0] for g in self.votes), *named.values()]), None)

    @property
    def sql(self) -> str | None:
        return chosen.sql if (chosen := self.chosen) else None

    @property
    def longest_chain(self) -> int:
        """The most calls that had to wait for one another."""
        chains: dict[str, int] = {}
        for stage in self.stages:
            before = max((chains.get(name, 0) for name in stage.after), default=0)
            chains[stage.name] = before + len({call.round for call in stage.calls})
        return max(chains.values(), default=0)

    @property
    def why_stopped(self) -> str | None:
        """For one that is not under way. None if it has been through all its stages."""
        reasons = {
            Ending.CANCELLED: "The pipeline was stopped.",
            Ending.CALL_CAP: "The pipeline reached its cap of calls before its last stage.",
            Ending.OUTAGE: f"An outage stopped the pipeline. {self.trouble}",
        }
        return reasons.get(self.ending) if self.ending else "The pipeline was interrupted."

    def copied(self, **fields: object) -> "PipelineTrace":
        """It shares nothing with this one."""
        return PipelineTrace.model_validate(self.model_dump() | fields)


class TraceSummary(BaseModel):
    """What a list shows, so that it need not read whole traces."""

    id: str
    at: datetime
    dataset: str
    subject: str
    question: str
    pipeline: str
    model: str
    session: str = ""
    edited_from: str = ""

    @classmethod
    def of(cls, trace: PipelineTrace) -> "TraceSummary":
        problem = trace.problem
        own = trace.model_dump(include=set(cls.model_fields))
        return cls(
            **own, dataset=problem.dataset, subject=problem.subject, question=problem.question
        )
