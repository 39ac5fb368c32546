"""How often a run's tasks pass over their trials: pass@k, pass^k and the flaky tasks."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from math import comb
from operator import attrgetter
from statistics import fmean
from typing import Any

from birdplay.runs.attempt import Attempt, by_task

ALIKE_TRIALS = (
    "The agent’s model is at temperature 0, so its trials may be alike, and pass^k then says "
    "little of how reliable it is."
)
_solved = attrgetter("solved")


@dataclass(frozen=True)
class TaskTrials:
    """The finished trials of one task, of which there is at least one."""

    attempts: list[Attempt]
    passes: int

    @classmethod
    def of(cls, attempts: list[Attempt]) -> "TaskTrials":
        return cls(attempts, sum(map(_solved, attempts)))

    @property
    def first(self) -> Attempt:
        return self.attempts[0]

    @property
    def task(self) -> str:
        return self.first.task

    def reward(self, most: int | None = None) -> float:
        """The mean of its first trials, rounded so that equal means compare as equal."""
        return round(fmean(each.reward for each in self.attempts[:most]), 9)

    @property
    def is_flaky(self) -> bool:
        return 0 < self.passes < len(self.attempts)

    @property
    def contrast(self) -> tuple[Attempt, Attempt]:
        """If it is flaky, its first pass and its first failure."""
        return max(self.attempts, key=_solved), min(self.attempts, key=_solved)

    def pass_at(self, k: int) -> float:
        """The chance that at least one of k trials passes."""
        return 1 - comb(len(self.attempts) - self.passes, k) / comb(len(self.attempts), k)

    def pass_all(self, k: int) -> float:
        """The chance that all of k trials pass."""
        return comb(self.passes, k) / comb(len(self.attempts), k)


@dataclass(frozen=True)
class Reliability:
    """A trial that an outage stopped is left out, since as a failure it would make a task flaky."""

    tasks: list[TaskTrials]

    @classmethod
    def of(cls, attempts: Iterable[Attempt]) -> "Reliability":
        finished = by_task(each for each in attempts if each.finished)
        return cls(list(map(TaskTrials.of, finished.values())))

    @cached_property
    def ks(self) -> range:
        """Those that every task has trials enough for, so that each point is of the same tasks."""
        played = [len(each.attempts) for each in self.tasks if each.first.gradable]
        return range(1, min(played, default=0) + 1)

    @cached_property
    def pass_at(self) -> dict[int, float]:
        return self._curve(TaskTrials.pass_at)

    @property
    def pass_all(self) -> dict[int, float]:
        return self._curve(TaskTrials.pass_all)

    @property
    def flaky(self) -> dict[str, TaskTrials]:
        """By id, or by key if the id is in several databases."""
        ids = Counter(each.task for each in self.tasks)
        return {e.first.key if ids[e.task] > 1 else e.task: e for e in self.tasks if e.is_flaky}

    @property
    def flaky_attempts(self) -> list[Attempt]:
        return [attempt for each in self.flaky.values() for attempt in each.attempts]

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "pass_at": {str(k): share for k, share in self.pass_at.items()},
            "pass_all": {str(k): share for k, share in self.pass_all.items()},
            "flaky": list(self.flaky),
        }

    def _curve(self, chance: Callable[[TaskTrials, int], float]) -> dict[int, float]:
        return {
            k: round(fmean(chance(each, k) if each.passes else 0 for each in self.tasks), 6)
            for k in self.ks
        }
