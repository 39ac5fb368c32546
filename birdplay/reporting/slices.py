"""The ways to cut a run into parts. A chart's mark and the list behind it are cut alike."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import urlencode

from birdplay.debugging.explanation import Conclusion
from birdplay.runs.attempt import Attempt, mean_by_task
from birdplay.runs.failures import RunFailure
from birdplay.runs.run import Run
from birdplay.tasks.task import easiest_first

_MANY_JOINS = 4
LUCKY, GOLD_AT_FAULT = "Lucky", "Gold at fault"
ANY_RIGHT, MAJORITY_RIGHT = "One is right", "The majority is right"
STAGES = (
    "Played",
    "Submitted in phase 1",
    "Passed phase 1",
    "Submitted the follow-up",
    "Passed the follow-up",
)


class Facet(StrEnum):
    TRAINING = "training"
    DATABASE = "database"
    CATEGORY = "category"
    DIFFICULTY = "difficulty"
    AMBIGUITY = "ambiguity"
    JOINS = "joins"
    FAILURE = "failure"
    EDIT = "edit"
    LUCK = "luck"
    STAGE = "stage"
    ACTION = "action"
    OVERLAP = "overlap"
    LOSS = "loss"
    CANDIDATES = "candidates"

    @property
    def label(self) -> str:
        return _LABELS.get(self, self.value.capitalize())

    @property
    def is_trait(self) -> bool:
        """Whether it tells of the task, and not of how the attempt went."""
        return self in _TRAITS

    def of(self, attempt: Attempt) -> Iterable[str]:
        """The parts that it is in, if any. An attempt that was skipped has only a cause."""
        if not attempt.gradable and self is not Facet.FAILURE:
            return ()
        return filter(None, _VALUES[self](attempt))


_TRAITS = (
    Facet.TRAINING,
    Facet.DATABASE,
    Facet.CATEGORY,
    Facet.DIFFICULTY,
    Facet.AMBIGUITY,
    Facet.JOINS,
)
_LABELS = {
    Facet.TRAINING: "Seen in training",
    Facet.AMBIGUITY: "Ambiguity type",
    Facet.JOINS: "Join count",
    Facet.FAILURE: "Cause",
    Facet.EDIT: "Repair",
    Facet.LUCK: "Passes",
    Facet.ACTION: "Paid for",
    Facet.OVERLAP: "EXP and EXR",
    Facet.LOSS: "Where it was lost",
}


def _joins(attempt: Attempt) -> list[str]:
    count = attempt.traits.joins
    if count is None:
        return []
    if count >= _MANY_JOINS:
        return [f"{_MANY_JOINS}+ joins"]
    return [f"{count} join{'s' * (count != 1)}"]


def _edits(attempt: Attempt) -> list[str]:
    """The kinds of edit that a failure needs, or else why it has none."""
    if not (attempt.failed and (gist := attempt.gist)):
        return []
    if attempt.failure is RunFailure.FOLLOW_UP_NOT_REACHED:
        return [attempt.failure_label]
    kinds = [kind.capitalize() for kind in gist.kinds] or [Conclusion(gist.conclusion).label]
    return kinds + [GOLD_AT_FAULT] * gist.gold_at_fault


def _stages(attempt: Attempt) -> list[str]:
    passed, submitted = attempt.phases_passed, attempt.submitted
    reached = (
        attempt.gradable,
        submitted >= 1 or passed >= 1,
        passed >= 1,
        (submitted >= 2 and passed >= 1) or passed >= 2,
        passed >= 2,
    )
    return [stage for stage, is_reached in zip(STAGES, reached, strict=True) if is_reached]


def _overlaps(attempt: Attempt) -> list[str]:
    scored = attempt.scores.techniques.items() if attempt.scores else ()
    return [overlap_part(t.label, o.exp, o.exr) for t, o in scored if o.f1 is not None]


def _losses(attempt: Attempt) -> list[str]:
    return [found.loss.label] if (found := attempt.diagnosis) and found.loss else []


def _candidates(attempt: Attempt) -> list[str]:
    any_right = bool(attempt.judgement and attempt.judgement.upper_bound)
    majority = bool(attempt.diagnosis and attempt.diagnosis.majority)
    return [ANY_RIGHT] * any_right + [MAJORITY_RIGHT] * majority


def overlap_part(technique: str, exp: float | None, exr: float | None) -> str:
    return f"{exp:.2f} and {exr:.2f} ({technique})"


_VALUES: dict[Facet, Callable[[Attempt], Iterable[str]]] = {
    Facet.TRAINING: lambda each: [each.exposure.label] if each.exposure else [],
    Facet.DATABASE: lambda each: [each.database],
    Facet.CATEGORY: lambda each: [each.traits.category],
    Facet.DIFFICULTY: lambda each: [each.traits.difficulty],
    Facet.AMBIGUITY: lambda each: each.traits.ambiguities,
    Facet.JOINS: _joins,
    Facet.FAILURE: lambda each: [each.failure_label],
    Facet.EDIT: _edits,
    Facet.LUCK: lambda each: [LUCKY] if each.gist and each.gist.lucky else [],
    Facet.STAGE: _stages,
    Facet.ACTION: lambda each: each.spent_by_label,
    Facet.OVERLAP: _overlaps,
    Facet.LOSS: _losses,
    Facet.CANDIDATES: _candidates,
}


@dataclass(frozen=True)
class Part:
    name: str
    attempts: list[Attempt]

    @property
    def reward(self) -> float:
        return mean_by_task(self.attempts, lambda each: each.reward)

    @property
    def task_count(self) -> int:
        return len({each.key for each in self.attempts})


def parts(run: Run, facet: Facet) -> list[Part]:
    """By name, or from easy to hard."""
    found = defaultdict(list)
    for attempt in run.results:
        for name in facet.of(attempt):
            found[name].append(attempt)
    names = sorted(found, key=easiest_first)
    return [Part(name, found[name]) for name in names]


def tasks_of(run: Run, facet: Facet | None = None, value: str = "", *, failed: bool = False) -> str:
    """The query string with which the Debug page lists the run's tasks, or one part of them."""
    part = {"by": facet.value, "is": value} if facet else {}
    return urlencode({"run": run.id, **part, "show": "failed" if failed else "all"})


class JoinCount(NamedTuple):
    """One system's attempts at the queries with so many joins, on one side of a mutation."""

    mutation: str
    runs: Sequence[str]
    side: str
    joins: int

    @classmethod
    def in_link(cls, given: Mapping[str, str]) -> "JoinCount | None":
        mutation, runs, side, joins = (given.get(name, "") for name in cls._fields)
        is_whole = mutation and runs and joins.isdecimal()
        return cls(mutation, tuple(runs.split(",")), side, int(joins)) if is_whole else None

    @property
    def link(self) -> str:
        """The query string with which the Debug page lists them."""
        return urlencode(self._asdict() | {"runs": ",".join(self.runs), "show": "all"})

    @property
    def label(self) -> str:
        joins = f"{self.joins} join{'s' * (self.joins != 1)}"
        return f"{self.mutation}: {self.side.lower()} queries with {joins}"


def traits_of(run: Run) -> list[Facet]:
    """Those that its tasks have."""
    return [facet for facet in _TRAITS if any(any(facet.of(each)) for each in run.results)]


def breakdowns(run: Run) -> dict[Facet, list[Part]]:
    return {facet: parts(run, facet) for facet in traits_of(run)}
