"""With the gold's word on each query, name the stage at which a pipeline lost the right answer."""

from collections.abc import Callable, Iterable
from enum import StrEnum
from itertools import pairwise

from birdplay.solvers.stages.outputs import Choice, Columns, Groups, Kind
from birdplay.solvers.stages.records import Ending, Record
from birdplay.solvers.stages.schema import Selection
from birdplay.solvers.stages.trace import PipelineTrace, Stage
from birdplay.tasks.task_file import some

_NAMED = 4
Passes = Callable[[str], bool]
Needed = Callable[[], Selection | None]
"""The gold's columns, or None if its SQL cannot be parsed. It is called only if they matter."""


class Loss(StrEnum):
    """In the order of the stages."""

    PRUNED = "pruned"
    NEVER_GENERATED = "never_generated"
    BROKEN = "broken"
    NOT_CHOSEN = "not_chosen"
    CUT_SHORT = "cut_short"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Loss.PRUNED: "A needed column was pruned",
    Loss.NEVER_GENERATED: "Never generated",
    Loss.BROKEN: "Broken by a repair",
    Loss.NOT_CHOSEN: "Generated and not chosen",
    Loss.CUT_SHORT: "Stopped before its last stage",
}


class Diagnosis(Record):
    """It is stored with runs, so fields are only added."""

    loss: Loss | None = None
    """None if the answer is right, whatever went wrong on the way."""
    stages: tuple[str, ...] = ()
    """Where it was lost. One that was never generated was lost by every generator."""
    names: tuple[str, ...] = ()
    """The columns that were pruned, or the candidates that were right."""
    majority: bool = False
    """Whether a majority vote among the candidates would have passed."""
    calls: int = 0
    """Unlike its usage, this counts those that a script answered."""

    @property
    def headline(self) -> str:
        return f"✗ {self.loss.label}" if self.loss else "✓ Right"

    @property
    def sentence(self) -> str:
        stages, names = some(self.stages, _NAMED), some(self.names, _NAMED)
        if 1 < len(self.names) <= _NAMED:
            names = f"{', '.join(self.names[:-1])} and {self.names[-1]}"
        are, them = ("is", "it") if len(self.names) == 1 else ("are", "them")
        match self.loss:
            case Loss.PRUNED:
                return f"The gold needs {names}, and the stage “{stages}” pruned {them}."
            case Loss.NEVER_GENERATED:
                return "No query that was written is right, before or after a repair."
            case Loss.BROKEN:
                return f"The last query that was right was rewritten by the stage “{stages}”."
            case Loss.NOT_CHOSEN:
                right = f"{names} {are} right" if names else "A query is right"
                chooser = f"the stage “{stages}”" if stages else "the vote"
                return f"{right}, but {chooser} preferred another."
            case Loss.CUT_SHORT:
                return "It did not reach its last stage, and has no right answer so far."
        return "The gold accepts its answer."


def diagnose(trace: PipelineTrace, passes: Passes, needed: Needed) -> Diagnosis:
    """The loss is at the last point at which the right answer was still within reach."""

    def is_right(sql: str) -> bool:
        return not trace.results[sql].error and passes(sql)

    def found(loss: Loss | None, stages: Iterable[Stage], names: Iterable[str] = ()) -> Diagnosis:
        majority = any(passes(group[0].sql) for group in trace.votes[:1])
        where = tuple(each.name for each in stages)
        calls = sum(len(each.calls) for each in trace.stages)
        return Diagnosis(
            loss=loss, stages=where, names=tuple(names), majority=majority, calls=calls
        )

    if trace.sql and passes(trace.sql):
        return found(None, ())
    if trace.ending is not Ending.FINISHED:
        return found(Loss.CUT_SHORT, (each for each in trace.stages if each.output is None))
    if right := [each.name for each in trace.candidates if is_right(each.sql)]:
        return found(Loss.NOT_CHOSEN, _passed_over(trace, right), right)
    broken: dict[str, Stage] = {}
    for each in trace.candidates:
        versions = trace.lineage(each.name)
        for (_, before), (stage, _) in pairwise(versions):
            if is_right(before.sql):
                broken[each.name] = stage
    if broken:
        return found(Loss.BROKEN, [max(broken.values(), key=lambda each: each.place)], broken)
    generators = [each for each in trace.stages if each.kind is Kind.GENERATION]
    seen = [_schemas_before(trace, each) for each in generators]
    if seen and all(seen) and (wanted := needed()):
        lacks = [(stage, missing(wanted, _kept(stage))) for own in seen for stage in own]
        last, columns = min(lacks, key=lambda each: len(each[1]))
        if columns:
            return found(Loss.PRUNED, *_first_without(trace, last, columns, wanted))
    return found(Loss.NEVER_GENERATED, generators)


def missing(needed: Selection, kept: Selection) -> list[str]:
    """Each as `table.column`, or as `table` if only its rows are counted. Empty keeps all."""
    if not kept:
        return []
    tables = [table for table, own in needed.items() if not own and table not in kept]
    pairs = ((table, column) for table, own in needed.items() for column in own)
    return [*tables, *(f"{t}.{column}" for t, column in pairs if column not in kept.get(t, ()))]


def _passed_over(trace: PipelineTrace, right: list[str]) -> list[Stage]:
    """The tests or the judge, if they scored every right one lower. None if only a vote chose."""
    for stage, groups in trace.outputs(Groups):
        if not any(name in right for group in groups.groups for name in group):
            return [stage]
    for stage, choice in reversed(list(trace.outputs(Choice))):
        scorers = [each for each in trace.stages if each.kind in (Kind.MATRIX, Kind.TOURNAMENT)]
        best = max(choice.scores.get(name, 0) for name in right)
        is_outscored = best < choice.scores.get(choice.chosen or "", 0) and not stage.edited
        return scorers[-1:] if scorers and is_outscored else [stage]
    return []


def _schemas_before(trace: PipelineTrace, stage: Stage) -> list[Stage]:
    """The nearest stages before it that prune the schema. One that only advises does not."""
    found: dict[str, Stage] = {}
    for each in trace.stages:
        if each.name in stage.after:
            prunes = isinstance(each.output, Columns) and not each.output.advisory
            found |= {own.name: own for own in ([each] if prunes else _schemas_before(trace, each))}
    return list(found.values())


def _first_without(
    trace: PipelineTrace, stage: Stage, columns: list[str], needed: Selection
) -> tuple[list[Stage], list[str]]:
    """The stage that dropped some of the columns for good, and those that it dropped."""
    for earlier in _schemas_before(trace, stage):
        if gone := [each for each in missing(needed, _kept(earlier)) if each in columns]:
            return _first_without(trace, earlier, gone, needed)
    return [stage], columns


def _kept(stage: Stage) -> Selection:
    assert isinstance(stage.output, Columns)
    return stage.output.kept
