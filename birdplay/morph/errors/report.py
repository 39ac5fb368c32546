"""The scored mutants of a dataset, and each metric's mean by operator, depth and technique."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel

from birdplay.metrics.metric import Metric
from birdplay.metrics.registry import metrics_for
from birdplay.metrics.scores import Scores
from birdplay.morph.changes import Edit
from birdplay.morph.errors.operators import OPERATORS
from birdplay.tasks.task_file import some


class Header(BaseModel, frozen=True):
    """What a list shows of a report, so that it need not read the mutants."""

    version: Literal[1] = 1
    id: str
    dataset: str
    depth: int
    seed: int
    tasks: int
    """How many were asked for."""
    at: datetime


class ScoredMutant(BaseModel, frozen=True):
    task: str
    operators: tuple[str, ...]
    sql: str
    edits: tuple[Edit, ...]
    """What makes it of the task's gold."""
    passed: bool
    """By the rule that scores the task."""
    rows: int | None
    error: str | None
    """Why it did not run. Its scores are then 0."""
    scores: Scores

    @property
    def ex(self) -> int:
        return self.scores.ex

    @property
    def depth(self) -> int:
        return len(self.operators)

    @property
    def summary(self) -> dict[str, Any]:
        own = self.model_dump(mode="json", exclude={"scores", "edits"})
        notes = {"techniques": {"__all__": {"note", "exp_without_penalty"}}}
        scores = self.scores.model_dump(mode="json", exclude=notes)
        return {**own, "kinds": [OPERATORS[name].kind for name in self.operators], **scores}


class MutatedTask(BaseModel, frozen=True):
    task: str
    database: str
    question: str
    gold: str
    rows: int | None = None
    mutants: tuple[ScoredMutant, ...] = ()
    skipped: str = ""
    """Why it has no mutants."""


@dataclass(frozen=True)
class Group:
    """The mutants behind one row of figures. There is at least one."""

    mutants: Sequence[ScoredMutant]
    metrics: dict[str, Metric]

    @cached_property
    def summary(self) -> dict[str, Any]:
        def mean(metric: Metric) -> Any:
            found = [metric.stored(each.scores, None) for each in self.mutants]
            return None if None in found else metric.aggregate(found)

        return {
            "mutants": len(self.mutants),
            "errors": sum(each.error is not None for each in self.mutants),
            "passed": sum(each.passed for each in self.mutants) / len(self.mutants),
            **{name: mean(metric) for name, metric in self.metrics.items()},
        }


@dataclass(frozen=True)
class ErrorReport:
    header: Header
    tasks: Sequence[MutatedTask]

    @property
    def id(self) -> str:
        return self.header.id

    @cached_property
    def mutants(self) -> list[ScoredMutant]:
        return [mutant for task in self.tasks for mutant in task.mutants]

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """Those that were measured. Nothing is timed."""
        scores = [each.scores for each in self.mutants]
        return {
            name: metric
            for name, metric in metrics_for(scores).items()
            if any(metric.stored(each, None) is not None for each in scores)
        }

    @cached_property
    def dropped(self) -> list[str]:
        """The tasks that SQLMorph's stacked experiment leaves out, since a mutant has EX 1."""
        return [task.task for task in self.tasks if any(each.ex for each in task.mutants)]

    def operators(self, depth: int = 1) -> dict[str, Group]:
        """The mutants with so many errors. Each counts for every one of its operators."""
        stacks = [each for each in self.mutants if each.depth == depth]
        found = {name: [e for e in stacks if name in e.operators] for name in OPERATORS}
        return {name: Group(own, self.metrics) for name, own in found.items() if own}

    def depths(self, *, stacked: bool = False) -> dict[int, Group]:
        """If `stacked`, without the tasks that are `dropped`."""
        dropped = set(self.dropped if stacked else ())
        kept = [each for each in self.mutants if each.task not in dropped]
        found = {n: [e for e in kept if e.depth == n] for n in range(1, self.header.depth + 1)}
        return {depth: Group(own, self.metrics) for depth, own in found.items() if own}

    @property
    def by_operator(self) -> dict[str, dict[str, Any]]:
        """Each operator's figures on its own, and as one of the errors at each depth."""
        levels = {depth: self.operators(depth) for depth in range(1, self.header.depth + 1)}
        return {
            name: {
                **alone.summary,
                "by_depth": {str(n): e[name].summary for n, e in levels.items() if name in e},
            }
            for name, alone in levels[1].items()
        }

    @property
    def by_depth(self) -> dict[str, dict[str, Any]]:
        return _summaries(self.depths())

    @property
    def warnings(self) -> list[str]:
        def said(reason: str, count: int) -> str:
            names = some(task.task for task in self.tasks if task.skipped == reason)
            if count == 1:
                return f"The task {names} has no mutants. {reason}"
            return f"{count:,} tasks have no mutants ({names}), each for this reason: {reason}"

        reasons = Counter(task.skipped for task in self.tasks if task.skipped)
        return [said(reason, count) for reason, count in reasons.items()]

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "report": self.id,
            **self.header.model_dump(include={"dataset", "depth", "seed", "tasks"}),
            "mutants": [each.summary for each in self.mutants],
            "by_operator": self.by_operator,
            "by_depth": self.by_depth,
            "stacked": {"dropped": self.dropped, "by_depth": _summaries(self.depths(stacked=True))},
            "skipped": [{"task": e.task, "reason": e.skipped} for e in self.tasks if e.skipped],
            "warnings": self.warnings,
        }


def _summaries(depths: dict[int, Group]) -> dict[str, dict[str, Any]]:
    return {str(depth): group.summary for depth, group in depths.items()}
